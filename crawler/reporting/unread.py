"""Which of the rows that a run did not find may be on pages that it did not read."""

from collections.abc import Callable
from pathlib import Path

from crawler.ledger import failed_file, folder
from crawler.ledger.notes import Notes, Topic
from crawler.ledger.previous import note_of
from crawler.ledger.rows import Row, RowKey, read_rows
from crawler.listing.ending import End, Progress

_UNREAD = ("robots", "depth", "ignored")  # Reasons to skip a page that may have rows.
_OPEN_ENDS = ("", End.FAILURE, End.KNOWN, End.OFFSITE, End.EMPTY_RUN)
_SURE_ENDS = (End.TOTAL, End.NO_ROWS)


def review_paging(notes: Notes, previous: Path | None) -> None:
    """Note whether the way to the next page seems broken.

    It does where lists had several pages, and now end after a first one that is as full as ever.
    """
    full_page = lone_page = 0
    is_open = False
    for _, stored in notes.all(Topic.LIST):
        progress = Progress(**stored)
        is_open |= progress.end in _OPEN_ENDS
        if progress.pages > 1:
            full_page = max(full_page, progress.most_rows)
        elif progress.end not in (*_OPEN_ENDS, *_SURE_ENDS):
            lone_page = max(lone_page, progress.rows)
    before = 0
    if previous and note_of(previous, "source") == notes.source:
        before = note_of(previous, "full_page") or 0
    notes.has_lost_paging = not full_page and 0 < before <= lone_page
    notes.full_page = full_page or (before if notes.has_lost_paging or is_open else 0)


def unread_rows(place: Path, notes: Notes, key: RowKey, failed: int) -> Callable[[Row], bool]:
    """A detail page that failed can hold only its own row. Any other can hold any."""
    is_partial = key.stops_at_known or key.shares_list or notes.has_dropped_rows
    has_open_list = any(progress["end"] in _OPEN_ENDS for _, progress in notes.all(Topic.LIST))
    if is_partial or has_open_list or notes.has_lost_paging:
        return _any_row
    urls = {line["url"] for line in read_rows(place / folder.SKIPPED) if line["reason"] in _UNREAD}
    keys = set()
    for line in failed_file.read_lines(place / folder.FAILED):
        state = (line.record or {}).get("cb_kwargs")
        if not (line.record and isinstance(state, dict) and isinstance(state.get("item"), dict)):
            return _any_row
        urls.add(line.record["url"])
        keys.add(key.of(state["item"]))
        failed -= 1
    if failed > 0:  # Their lines have been deleted.
        return _any_row

    def is_unread(row: Row) -> bool:
        pages = (row.get(name) for name in ("url", "page_url", "detail_url"))
        return key.of(row) in keys or any(isinstance(url, str) and url in urls for url in pages)

    return is_unread


def _any_row(row: Row) -> bool:
    return True
