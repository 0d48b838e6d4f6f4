"""The previous finished run, which a run compares itself with."""

import re
from pathlib import Path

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
    return any(peek_at_note(run / folder.LEDGER, note) for note in ("finished", "is_compared"))


def _in_order(run: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", run.name)]
