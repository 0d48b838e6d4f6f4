"""Reviews a run against the previous one: its columns, its paging, and which rows it has read."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import msgspec

from crawler.changes.differences import Changes, write_changes
from crawler.changes.key import Comparison, RowKey, listed_values
from crawler.changes.known import (
    KnownRows,
    RunRows,
    compared_runs,
    known_after,
    runs_with_known_rows,
)
from crawler.changes.links import idle_parts
from crawler.changes.missing import MissingRows, SecondLook
from crawler.extraction import extractor
from crawler.ledger import failed_file, folder
from crawler.ledger.database import Ledger
from crawler.ledger.folder import Row, earlier_runs, has_failures, is_filled, read_rows
from crawler.ledger.records import RunRecord
from crawler.listing.ending import End, ListRecord, Progress
from crawler.sources.pages import Pages
from crawler.tasks import Task

FULL, EMPTY = 0.5, 0.05  # The shares of rows with a value at which a column counts as such.
MOST_COLUMNS = 100
_BATCH = 50  # Rows. Few, since each may hold its whole page.
SAMPLE_ROWS, SAMPLE_CELL = 5, 200
LINKS_SAMPLED = 5000  # Rows.


@dataclass
class Table:
    fill: dict[str, float] = field(default_factory=dict)
    emptied: dict[str, float] = field(default_factory=dict)  # With the share that each had.
    sample: list[Row] = field(default_factory=list)


def survey_table(
    rows: Iterable[Row], before: Table, *, has_fixed_columns: bool, is_same_source: bool = True
) -> Table:
    """Measure how full each column is, and find those that were full `before` and are now empty.

    With fixed columns, one that is missing was taken out by the user, so it is not reported.
    """
    table, count = Table(), 0
    filled: Counter[str] = Counter()
    # Rows that have the same columns are counted together.
    for names, alike in groupby(rows, tuple):
        while batch := list(islice(alike, _BATCH)):
            for name, cells in zip(names, zip(*map(dict.values, batch), strict=True), strict=True):
                if name in filled or len(filled) < MOST_COLUMNS:
                    filled[name] += len(cells) if all(cells) else sum(map(is_filled, cells))
            for row in batch[: max(SAMPLE_ROWS - count, 0)]:
                table.sample.append({k: _short(v) for k, v in row.items() if k in filled})
            count += len(batch)
    table.fill = {name: round(number / count, 4) for name, number in filled.items()}
    were_full = {k: v for k, v in (before.fill | before.emptied).items() if v >= FULL}
    # Every table has `url`, so that does not make another source's table the same one.
    telling = were_full.keys() - (() if is_same_source else ("url",))
    is_same_table = 2 * len(telling & filled.keys()) >= len(telling)
    if_missing = 0 if is_same_table and not has_fixed_columns and count else 1
    table.emptied = {k: v for k, v in were_full.items() if table.fill.get(k, if_missing) <= EMPTY}
    return table


def _short(value: Any) -> Any:
    is_long = isinstance(value, str | list | dict) and len(str(value)) > SAMPLE_CELL
    return f"{str(value)[:SAMPLE_CELL]}…" if is_long else value


_UNREAD = ("robots", "depth", "ignored")  # Reasons to skip a page that may have rows.
_OPEN_ENDS = ("", End.FAILURE, End.KNOWN, End.OFFSITE, End.EMPTY_RUN)
_SURE_ENDS = (End.TOTAL, End.NO_ROWS)


def _review_paging(ledger: Ledger, previous: Path | None) -> None:
    """Note whether the way to the next page seems broken.

    It does where lists had several pages, and now end after a first one that is as full as ever.
    """
    full_page = lone_page = 0
    is_open = False
    for _, stored in ListRecord(ledger).lists:
        progress = Progress.of(stored)
        is_open |= progress.end in _OPEN_ENDS
        if progress.pages > 1:
            full_page = max(full_page, progress.most_rows)
        elif progress.end not in (*_OPEN_ENDS, *_SURE_ENDS):
            lone_page = max(lone_page, progress.rows)
    own, before = Comparison(ledger), 0
    if previous and RunRecord.of_run(previous).source == ledger.run.source:
        before = Comparison.of_run(previous).full_page
    own.has_lost_paging = not full_page and 0 < before <= lone_page
    own.full_page = full_page or (before if own.has_lost_paging or is_open else 0)


def unread_rows(place: Path, ledger: Ledger, key: RowKey, failed: int) -> Callable[[Row], bool]:
    """Return a test of whether a known row may be on a page that this run did not read.

    A detail page that failed can hold only its own row. Any other page can hold any row.
    """
    is_partial = key.stops_at_known or key.shares_list
    has_open_list = any(_is_open(Progress.of(stored)) for _, stored in ListRecord(ledger).lists)
    if is_partial or has_open_list or Comparison(ledger).has_lost_paging:
        return _any_row
    urls = {line["url"] for line in read_rows(place / folder.SKIPPED) if line["reason"] in _UNREAD}
    keys = set()
    for line in failed_file.read_lines(place / folder.FAILED):
        record = line.record or {}
        state = record.get("task") or record.get("cb_kwargs")  # The latter up to version 2.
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


def _is_open(progress: Progress) -> bool:
    return progress.end in _OPEN_ENDS or bool(progress.shortfall())


def _any_row(row: Row) -> bool:
    return True


def review_columns(
    place: Path, source: str, previous: Path | None, *, has_fixed_columns: bool
) -> Table:
    """Compare with the latest run that had rows."""
    before, is_same_source = Table(), True
    for run in earlier_runs(previous):
        if (table := _table_of(run)).fill:
            before, is_same_source = table, RunRecord.of_run(run).source in (source, "")
            break
    rows = read_rows(place / folder.ITEMS)
    return survey_table(
        rows, before, has_fixed_columns=has_fixed_columns, is_same_source=is_same_source
    )


def review_changes(
    place: Path, ledger: Ledger, previous: Path | None, table: Table, failed: int = 0
) -> Changes | None:
    """Write changes.jsonl for a finished run, if it has a key. `failed` is the ledger's count."""
    _review_paging(ledger, next(compared_runs(previous), None))
    if not (key := Comparison(ledger).key).fields:
        return None
    key = learned_key(key, place, previous)
    Comparison(ledger).idle_parts = {column: list(parts) for column, parts in key.idle.items()}
    with closing(KnownRows(known_after(previous), key)) as known:
        if table.emptied:
            table.emptied = _emptied_in_known_rows(place, key, known, table.emptied)
        may_be_unread = unread_rows(place, ledger, key, failed)
        rows, may_slide = RunRows(place, ledger).items(), SecondLook(ledger).may_have_slid
        changes = write_changes(place, rows, known, table.emptied, may_be_unread, may_slide)
    ledger.run.is_compared = True
    Comparison(ledger).compared_rows = sum(1 for _ in read_rows(place / folder.ITEMS))
    return changes


def known_rows(previous: Path | None, key: RowKey) -> KnownRows:
    idle = Comparison.of_run(previous).idle_parts if previous else {}
    return KnownRows(known_after(previous), key._replace(idle=idle))


def learned_key(key: RowKey, place: Path, previous: Path | None) -> RowKey:
    """Return the key with the idle parts of links, as this run and the previous one show."""
    runs = [place, *islice(compared_runs(previous), 1)]
    samples = (islice(read_rows(run / folder.ITEMS), LINKS_SAMPLED) for run in runs)
    before = Comparison.of_run(runs[1]).idle_parts if runs[1:] else {}
    return key._replace(idle=idle_parts(samples, before))


def second_looks(
    place: Path, ledger: Ledger, previous: Path, missing: MissingRows, failed: int
) -> list[Task]:
    """Return the pages to read again, before any row is called gone."""
    if not missing.has_long_list():
        return []
    key = learned_key(Comparison(ledger).key, place, previous)
    if (may_be_unread := unread_rows(place, ledger, key, failed)) is _any_row:
        return []
    with closing(KnownRows(known_after(previous), key)) as known:
        known.tick_off(read_rows(place / folder.ITEMS))
        return list(missing.tasks(known, may_be_unread))


def needed_runs(previous: Path | None) -> set[Path]:
    """Return the runs that a comparison with `previous` reads, as `retry` and `extract` make."""
    needed, unread = set(), set(runs_with_known_rows(previous))
    has_columns = False
    for run in earlier_runs(previous):
        if has_columns and not unread:
            break
        needed.add(run)
        unread.discard(run)
        has_columns = has_columns or bool(_table_of(run).fill)
    return needed


class KnownPages:
    """For `stop=known`: whether a page holds only rows that the previous run knew."""

    def __init__(self, key: RowKey, previous: Path, pages: Pages) -> None:
        self._key, self._previous, self._pages = key, previous, pages

    @classmethod
    def if_trusted(
        cls, key: RowKey | None, previous: Path | None, pages: Pages
    ) -> "KnownPages | None":
        if key and key.stops_at_known and previous and _has_all_rows(previous):
            return cls(key, previous, pages)
        return None

    def __call__(self, task: Task, rows: list[extractor.Row]) -> bool:
        items = (listed_values(task, row) for row in rows)
        are_known = rows and all(self._rows.get(self._rows.key.of(item)) for item in items)
        return bool(are_known) and self._was_read_to_its_end(task.name)

    def _was_read_to_its_end(self, name: str) -> bool:
        """After a trial of a few pages, known rows say nothing of the pages beyond."""
        run = next(compared_runs(self._previous), self._previous)
        before = Progress.of(ListRecord.of_run(run).lists[name])
        if before.end == End.LAST_NUMBER and self._pages.after(before.end_number or 0) is not None:
            return False
        return not before.shortfall()

    @cached_property
    def _rows(self) -> KnownRows:
        return known_rows(self._previous, self._key)


def _has_all_rows(previous: Path) -> bool:
    """Say whether the known rows have no gaps, so that a page of them vouches for the rest."""
    run = next(compared_runs(previous), None)
    return bool(run and not has_failures(run) and not Comparison.of_run(run).has_lost_paging)


def _table_of(run: Path) -> Table:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return msgspec.convert(json.loads((run / folder.SUMMARY).read_bytes())["table"], Table)
    return survey_table(read_rows(run / folder.ITEMS), Table(), has_fixed_columns=True)


def _emptied_in_known_rows(
    place: Path, key: RowKey, known: KnownRows, emptied: dict[str, float]
) -> dict[str, float]:
    """Leave out the columns that this run's rows never had: it may have read only such rows."""
    had: set[str] = set()
    has_known_row = False
    for row in read_rows(place / folder.ITEMS):
        for old in known.get(key.of(row)):
            has_known_row = True
            had.update(name for name in emptied if is_filled(old.sighting.row.get(name)))
    return {name: share for name, share in emptied.items() if name in had or not has_known_row}
