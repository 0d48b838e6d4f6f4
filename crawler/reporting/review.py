"""Looks over a run's table when it ends: how full its columns are, and what has changed."""

import json
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import msgspec

from crawler.ledger import folder
from crawler.ledger.notes import Notes
from crawler.ledger.previous import earlier_runs, has_failures, note_of
from crawler.ledger.rows import Row, RowKey, is_filled, parse_row, read_rows
from crawler.reporting.changes import Changes, KnownRows, write_changes
from crawler.reporting.columns import Table, survey_table
from crawler.reporting.unread import review_paging, unread_rows


def review_columns(
    place: Path, source: str, previous: Path | None, *, has_fixed_columns: bool
) -> Table:
    """Compare with the latest run that had rows."""
    before, is_same_source = Table(), True
    for run in earlier_runs(previous):
        if (table := _table_of(run)).fill:
            before, is_same_source = table, note_of(run, "source") in (source, None)
            break
    rows = read_rows(place / folder.ITEMS)
    return survey_table(
        rows, before, has_fixed_columns=has_fixed_columns, is_same_source=is_same_source
    )


def review_changes(
    place: Path, notes: Notes, previous: Path | None, table: Table, failed: int = 0
) -> Changes | None:
    """Write changes.jsonl for a finished run, if it has a key. `failed` is the ledger's count."""
    review_paging(notes, next(_compared_runs(previous), None))
    if not notes.row_key:
        return None
    key = RowKey(*notes.row_key)
    with closing(known_rows(previous, key)) as known:
        if table.emptied:
            table.emptied = _emptied_in_known_rows(place, key, known, table.emptied)
        may_be_unread = unread_rows(place, notes, key, failed)
        changes = write_changes(place, key, known, table.emptied, may_be_unread)
    notes.is_compared = True
    notes.compared_rows = sum(1 for _ in read_rows(place / folder.ITEMS))
    return changes


def known_rows(previous: Path | None, key: RowKey) -> KnownRows:
    return KnownRows(_rows_known_after(previous), key)


def has_all_rows(previous: Path) -> bool:
    """Say whether the known rows have no gaps, so that a page of them vouches for the rest."""
    run = next(_compared_runs(previous), None)
    return bool(run and not has_failures(run) and not note_of(run, "has_lost_paging"))


def _compared_runs(previous: Path | None) -> Iterator[Path]:
    """A run that died before it had compared its rows is passed over."""
    for run in earlier_runs(previous):
        if note_of(run, "is_compared") or not note_of(run, "row_key"):
            yield run


def _rows_known_after(previous: Path | None) -> Iterator[Row]:
    """Of two with one key, the first counts."""
    for run in _compared_runs(previous):
        yield from read_rows(run / folder.UNCONFIRMED)
        # A retry that was cut short has added rows that nobody has heard of.
        yield from islice(read_rows(run / folder.ITEMS), note_of(run, "compared_rows"))
        if note_of(run, "row_key") or not (has_failures(run) or note_of(run, "has_lost_paging")):
            return  # Only a run without a key keeps no account of the rows that it missed.


def _table_of(run: Path) -> Table:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return msgspec.convert(json.loads((run / folder.SUMMARY).read_bytes())["table"], Table)
    return survey_table(read_rows(run / folder.ITEMS), Table(), has_fixed_columns=True)


def _emptied_in_known_rows(
    place: Path, key: RowKey, known: KnownRows, emptied: dict[str, float]
) -> dict[str, float]:
    """A run may have read only rows that never had the column."""
    had: set[str] = set()
    has_known_row = False
    for row in read_rows(place / folder.ITEMS):
        if line := known.get(key.of(row)):
            has_known_row, old = True, parse_row(line)
            had.update(name for name in emptied if is_filled(old.get(name)))
    return {name: share for name, share in emptied.items() if name in had or not has_known_row}
