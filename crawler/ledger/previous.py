"""The previous finished run, which a run compares itself with."""

import re
from pathlib import Path

from crawler.ledger import folder
from crawler.ledger.schema import peek_at_note


def find_previous(own: Path, given: Path | None) -> Path | None:
    """Return the folder of the latest finished run: in PREVIOUS_DIR, or else in our history."""
    place = given or own
    history = sorted(place.glob("history/*"), key=_in_order, reverse=True)
    candidates = history if place.resolve() == own.resolve() else [place, *history]
    return next((run for run in candidates if peek_at_note(run / folder.LEDGER, "finished")), None)


def _in_order(run: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", run.name)]
