"""`key`: what makes two rows the same row, within a run and between runs."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from scrapy.exceptions import UsageError

from crawler.changes import links
from crawler.common.calls import with_columns
from crawler.common.text import did_you_mean
from crawler.extraction import extractor
from crawler.job.job import Job
from crawler.job.variables import table
from crawler.ledger.folder import Row, is_filled
from crawler.ledger.records import Note, Record, Topic
from crawler.listing.watching import ShownDates
from crawler.tasks import Task

_ENCODER = json.JSONEncoder(sort_keys=True, default=str)


class RowKey(NamedTuple):
    fields: Sequence[str]
    # Columns that say where a row was found, and so may differ without the row changing.
    ignored: Sequence[str] = ()
    stops_at_known: bool = False
    shares_list: bool = False  # Other shards read other pages of the list, and rows may move there.
    quiet: Sequence[str] = ()  # Columns whose changes are no news.
    has_fixed_columns: bool = False  # The user names them, so all rows of a run have the same.
    idle: Mapping[str, Sequence[str]] = {}  # By column: the parts of its links that do not count.

    def of(self, row: Row) -> bytes | None:
        """Return the row's identity, or None if its key fields are all empty."""
        values = [links.plain(row.get(name), self.idle.get(name, ())) for name in self.fields]
        if not any(map(is_filled, values)):
            return None
        return _digest(["" if value is None else str(value) for value in values])

    def content(self, row: Row) -> Row:
        """Return the values that count when two rows are compared."""
        page = links.page_column(row)
        ignored = [f"input_{name}" if f"input_{name}" in row else name for name in self.ignored]
        return {
            name: links.plain(value, self.idle.get(name, ()))
            for name, value in row.items()
            if value is not None and not (name == page or name in ignored or name in self.quiet)
        }

    def digest(self, row: Row) -> bytes:
        return _digest(sorted(self.content(row).items()))


class Comparison(Record):
    """What a run's comparison with the previous one goes by, and leaves for the next."""

    row_key = Note[list[Any]]([])  # A retry has the key of the run that it continues.
    # A row's identity -> its digest. A further row of that key is filed under identity + digest.
    written = Topic[str]("key")
    compared_rows = Note[int | None](None)
    full_page = Note(0)  # How many rows a page had, when a list last had several pages.
    has_lost_paging = Note(False)
    idle_parts = Note[dict[str, list[str]]]({})  # As in `RowKey.idle`.

    @property
    def key(self) -> RowKey:
        return RowKey(*self.row_key or [()])


def read_key(job: Job, variables: Iterable[str]) -> RowKey | None:
    """`variables` are the columns that a search gives its rows. Raises UsageError."""
    if not job.key:
        return None
    places, fields = [*variables, *["list"] * job.has_categories], table(job.values, "field")
    on_list = {*fields, *places, *(f"input_{name}" for name in places)}
    on_detail = {*table(job.values, "detail"), *(f"{name}_file" for name in job.downloads)}
    known = on_list | on_detail | {"url", "page_url", "detail_url", *job.carry}
    for name in job.key:
        if fields and not (job.finds_items or job.finds_follow) and name not in known:
            raise UsageError(f"key: {name!r} is no field; {did_you_mean(name, known)}")
        if job.stops_at_known and name in on_detail - on_list:
            raise UsageError(f"With stop=known the key must be on the list page; {name} is not.")
    for name in job.ignore:
        if name in job.key:
            raise UsageError(f"ignore: {name!r} is part of the key, so it cannot be ignored.")
        if fields and not (job.finds_items or job.finds_follow) and name not in known | {"text"}:
            raise UsageError(f"ignore: {name!r} is no field; {did_you_mean(name, known)}")
    items, follow = job.extractor.items, job.extractor.follow or job.finds_follow
    # With `items`, the source that `keep` adds is the whole list page's.
    has_page_text = bool(job.keeps_text and items and not follow)
    ignored = [name for name in [*places, *["text"] * has_page_text] if name not in job.key]
    is_by_page = job.shard.of > 1 and job.has_pages and not job.has_searches
    # A file's name comes from its link, which has a column of its own.
    files = [name for field in job.downloads if (name := f"{field}_file") not in job.key]
    return RowKey(
        job.key,
        ignored,
        job.stops_at_known,
        shares_list=is_by_page and bool(items or follow),
        quiet=[*job.ignore, *files],
        has_fixed_columns=bool(fields or job.finds_items or not items),
    )


def listed_values(task: Task, row: extractor.Row) -> Row:
    """Return what is known of a row from its list page alone."""
    return {"detail_url": row.link, **with_columns(row.values, task.columns)}


def key_warnings(key: RowKey | None) -> Iterator[str]:
    if key and key.shares_list:
        yield (
            "Each shard compares only its own pages, so no row is reported as gone, and one that "
            "moves to another shard's page is new there. To watch a list, leave out shard."
        )


class UniqueRows:
    """With `key`, a row that comes again in a run is left out. One that differs is not."""

    def __init__(self, record: Comparison, warn: Callable[[str], None]) -> None:
        self._written, self._key, self._warn = record.written, record.key._replace(quiet=()), warn
        self._shown = ShownDates(record.storage)
        # A row goes into the ledger together with its item, which is recorded a moment later.
        self._passing: dict[str, list[str]] = {}
        self._has_warned = False

    def admits(self, row: Row) -> bool:
        if (names := self._names(row)) is None:
            return True
        name, digest = names
        passing, first = self._passing.get(name, []), self._written[name]
        if digest in (first, *passing) or (first and self._written[name + digest]):
            return False
        if (first or passing) and not self._has_warned:
            self._has_warned, key = True, {field: row.get(field) for field in self._key.fields}
            self._warn(f"Rows that differ have the same key, such as {key}. All are kept.")
        self._passing[name] = [*passing, digest]
        return True

    def note_written(self, row: Row) -> None:
        if names := self._names(row):
            name, digest = names
            self._written[name + digest if self._written[name] else name] = digest
            if others := [each for each in self._passing.pop(name, []) if each != digest]:
                self._passing[name] = others

    def _names(self, row: Row) -> tuple[str, str] | None:
        """Return the row's identity and its digest, as they would be on any page at any time."""
        row, page = row | self._shown.of(row, self._shown.columns_with_ages), links.page_of(row)
        paged = {k: ["page"] for k, value in row.items() if links.names_its_page(value, page)}
        key = self._key._replace(idle=paged) if paged else self._key
        return (identity.hex(), key.digest(row).hex()) if (identity := key.of(row)) else None


def _digest(value: object) -> bytes:
    return hashlib.blake2b(_ENCODER.encode(value).encode(), digest_size=12).digest()
