"""The previous finished run, which a run compares itself with."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crawler.ledger import folder
from crawler.ledger.schema import peek_at_note


def find_previous(own: Path, given: Path | None) -> Path | None:
    """Return the folder of the latest finished run: in PREVIOUS_DIR, or else in our history."""
    place = given or own
    history = history_of(place)
    candidates = history if place.resolve() == own.resolve() else [place, *history]
    return next(filter(is_finished, candidates), None)


def history_of(place: Path) -> list[Path]:
    """Newest first."""
    return sorted(place.glob("history/*"), key=_in_order, reverse=True)


def is_finished(run: Path) -> bool:
    """A run that has reported its changes counts, even if a retry of it was then cut short."""
    return bool(note_of(run, "finished") or note_of(run, "is_compared"))


def earlier_runs(run: Path | None) -> Iterator[Path]:
    """Yield a run, then the one that it was compared with, and so on."""
    met = set()  # Two folders may name each other as PREVIOUS_DIR.
    while run and (run := run.resolve()) not in met:
        met.add(run)
        yield run
        if not (earlier := note_of(run, "previous")):
            return
        beside = run.with_name(Path(earlier).name)  # If both are in history/ by now.
        run = beside if beside.is_dir() else run / earlier


def has_failures(run: Path) -> bool:
    failed = run / folder.FAILED
    return failed.exists() and failed.stat().st_size > 0


def note_of(run: Path, name: str) -> Any:
    return peek_at_note(run / folder.LEDGER, name)


def _in_order(run: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", run.name)]
