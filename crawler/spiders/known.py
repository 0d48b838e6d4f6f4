"""`key` and `stop=known`."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from scrapy.exceptions import UsageError

from crawler.common.text import did_you_mean
from crawler.extraction.extractor import Listing
from crawler.ledger.rows import RowKey
from crawler.reporting.changes import KnownRows
from crawler.reporting.review import has_all_rows, known_rows
from crawler.spiders.arguments import Arguments
from crawler.spiders.place import Place
from crawler.spiders.rows import with_columns
from crawler.spiders.variables import each_values, table

SHARED_LIST = (
    "Each shard compares only its own pages, so no row is reported as gone, and one that moves "
    "to another shard's page is new there. To watch a list, leave out shard."
)


def read_key(arguments: Arguments, variables: Iterable[str]) -> RowKey | None:
    """`variables` are the columns that a search gives its rows. Raises UsageError."""
    values = arguments.values
    if values.get("stop", "known") != "known":
        raise UsageError(f"stop: {values['stop']!r} is no way to stop; write stop=known.")
    if "key" not in values:
        return None
    fields, places = (
        each_values("key", values["key"]),
        [*variables, *["list"] * ("lists" in values)],
    )
    on_list, on_detail = (
        {*table(values, "field"), *places, *(f"input_{name}" for name in places)},
        {*table(values, "detail"), "detail_url", *(f"{name}_file" for name in arguments.downloads)},
    )
    known = on_list | on_detail | {"url", "page_url", *arguments.carry}
    for name in fields:
        if table(values, "field") and values.get("items") != "auto" and name not in known:
            raise UsageError(f"key: {name!r} is no field; {did_you_mean(name, known)}")
        if "stop" in values and name in on_detail - on_list - {"detail_url"}:
            raise UsageError(f"With stop=known the key must be on the list page; {name} is not.")
    # With `items`, the source that `keep` adds is the whole list page's.
    has_page_text = {"keep", "items"} <= values.keys() and "follow" not in values
    ignored = [name for name in [*places, *["text"] * has_page_text] if name not in fields]
    is_by_page = arguments.shard.of > 1 and "pages" in values and not arguments.has_searches
    shares_list = is_by_page and bool({"items", "follow"} & values.keys())
    return RowKey(fields, ignored, "stop" in values, shares_list)


class KnownPages:
    """Says whether a page holds only rows that the previous run knew."""

    def __init__(self, key: RowKey, previous: Path) -> None:
        self._key, self._previous = key, previous

    @classmethod
    def if_trusted(cls, key: RowKey | None, previous: Path | None) -> "KnownPages | None":
        if key and key.stops_at_known and previous and has_all_rows(previous):
            return cls(key, previous)
        return None

    def has_all(self, listing: Listing, place: Place) -> bool:
        rows = (
            {"detail_url": row.link, **with_columns(row.values, place.columns)}
            for row in listing.rows
        )
        return bool(listing.rows) and all(self._rows.get(self._key.of(row)) for row in rows)

    @cached_property
    def _rows(self) -> KnownRows:
        return known_rows(self._previous, self._key)
