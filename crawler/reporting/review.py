"""Looks over a run's table when it ends: how full its columns are, and what has changed."""

import json
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import msgspec

from crawler.ledger import failed_file, folder
from crawler.ledger.notes import Notes, Topic
from crawler.ledger.rows import Row, RowKey, read_rows
from crawler.ledger.schema import peek_at_note
from crawler.listing.ending import End
from crawler.reporting.changes import Changes, KnownRows, write_changes
from crawler.reporting.columns import Table, survey_table

_UNREAD = ("robots", "depth", "ignored")  # Reasons to skip a page that may have rows.
_OPEN_ENDS = ("", End.FAILURE, End.KNOWN, End.OFFSITE, End.EMPTY_RUN)


def review_columns(place: Path, previous: Path | None, *, has_fixed_columns: bool) -> Table:
    before = Table()
    if previous:
        with suppress(OSError, ValueError, KeyError, TypeError):
            summary = json.loads((previous / folder.SUMMARY).read_bytes())
            before = msgspec.convert(summary["table"], Table)
    rows = read_rows(place / folder.ITEMS)
    return survey_table(rows, before, has_fixed_columns=has_fixed_columns)


def review_changes(
    place: Path, notes: Notes, previous: Path | None, table: Table
) -> Changes | None:
    """Write changes.jsonl for a finished run, if it has a key."""
    if not notes.row_key:
        return None
    key = RowKey(*notes.row_key)
    with closing(known_rows(previous, key)) as known:
        if key.stops_at_known or notes.has_dropped_rows or _has_open_list(notes, known):
            changes = write_changes(place, key, known, table.emptied, lambda row: True)
        else:
            changes = write_changes(place, key, known, table.emptied, _on_unread_page(place, key))
    notes.is_compared = True
    return changes


def known_rows(previous: Path | None, key: RowKey) -> KnownRows:
    """A run that died before it had compared its rows is passed over."""
    while previous and _note(previous, "row_key") and not _note(previous, "is_compared"):
        if not (earlier := _note(previous, "previous")):
            return KnownRows(None, key)
        beside = previous.with_name(Path(earlier).name)  # If both are in history/ by now.
        previous = beside if beside.is_dir() else previous / earlier
    return KnownRows(previous, key)


def _note(run: Path, name: str) -> Any:
    return peek_at_note(run / folder.LEDGER, name)


def _has_open_list(notes: Notes, known: KnownRows) -> bool:
    """Say whether some list may have pages that were not read."""
    has_lone_pages_only, most_rows = True, 0
    for _, progress in notes.all(Topic.LIST):
        if progress["end"] in _OPEN_ENDS:
            return True
        is_lone = progress["end"] in (End.NO_NEXT, End.NO_MORE) and progress["pages"] == 1
        has_lone_pages_only &= is_lone or not progress["rows"]
        most_rows = max(most_rows, progress["rows"])
    if not (has_lone_pages_only and most_rows):
        return False
    # A first page as full as ever, and no next one where there were more: `next` may be broken.
    pages, fullest = known.page_sizes()
    return pages > sum(1 for _ in notes.all(Topic.LIST)) and most_rows >= fullest


def _on_unread_page(place: Path, key: RowKey) -> Callable[[Row], bool]:
    """A detail page that failed can hold only its own row. Any other can hold any."""
    urls = {line["url"] for line in read_rows(place / folder.SKIPPED) if line["reason"] in _UNREAD}
    keys = set()
    for line in failed_file.read_lines(place / folder.FAILED):
        state = (line.record or {}).get("cb_kwargs")
        if not (line.record and isinstance(state, dict) and isinstance(state.get("item"), dict)):
            return lambda row: True
        urls.add(line.record["url"])
        keys.add(key.of(state["item"]))

    def is_unread(row: Row) -> bool:
        pages = (row.get(name) for name in ("url", "page_url", "detail_url"))
        return key.of(row) in keys or any(isinstance(url, str) and url in urls for url in pages)

    return is_unread
