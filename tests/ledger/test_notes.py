"""Notes read the same before and after they have reached SQLite."""

import math
from contextlib import closing

import pytest

from crawler.ledger.database import MOST_UNSAVED_NOTES, Ledger


@pytest.mark.parametrize("others", [0, MOST_UNSAVED_NOTES])
@pytest.mark.parametrize("odd", [["\ud800"], [math.inf], [10**30], ["茶\0", None]])
def test_notes_last_only_if_they_are_committed(tmp_path, others, odd):
    with closing(Ledger(tmp_path / "ledger")) as ledger:
        ledger.write_note("a:gone", 1)
        ledger.commit()
        ledger.write_note("a:gone", None)
        ledger.write_note("a:kept", odd)
        assert (ledger.changed, ledger.read_note("a:gone")) == (True, None)
        assert list(ledger.read_notes("a:")) == [("kept", odd)]
        ledger.write_note("last", "")
        ledger.commit()
        for number in range(1 + others):
            ledger.write_note(f"a:{number}", number)
        assert ledger.read_note("a:0") == 0
        ledger.rollback()
        ledger.commit()
    with closing(Ledger(tmp_path / "ledger")) as ledger:
        assert (list(ledger.read_notes("a:")), ledger.read_note("last")) == ([("kept", odd)], "")
