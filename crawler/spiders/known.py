"""`key` and `stop=known`."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from scrapy.exceptions import UsageError

from crawler.common.text import did_you_mean
from crawler.extraction.extractor import Listing
from crawler.ledger import folder
from crawler.ledger.rows import RowKey
from crawler.reporting.changes import KnownRows
from crawler.reporting.review import known_rows
from crawler.spiders.arguments import Arguments
from crawler.spiders.place import Place
from crawler.spiders.variables import each_values, table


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
        {*table(values, "field"), *places},
        {*table(values, "detail"), "detail_url"},
    )
    known = on_list | on_detail | {"url", "page_url", *arguments.carry}
    for name in fields:
        if table(values, "field") and values.get("items") != "auto" and name not in known:
            raise UsageError(f"key: {name!r} is no field; {did_you_mean(name, known)}")
        if "stop" in values and name in on_detail - on_list - {"detail_url"}:
            raise UsageError(f"With stop=known the key must be on the list page; {name} is not.")
    return RowKey(fields, [name for name in places if name not in fields], "stop" in values)


class KnownPages:
    """Says whether a page holds only rows that the previous run knew."""

    def __init__(self, key: RowKey, previous: Path) -> None:
        self._key, self._previous = key, previous

    @classmethod
    def if_trusted(cls, key: RowKey | None, previous: Path | None) -> "KnownPages | None":
        """After a run with failures, known rows do not show that the rest is known too."""
        if not (key and key.stops_at_known and previous):
            return None
        failed = previous / folder.FAILED
        return None if failed.exists() and failed.stat().st_size else cls(key, previous)

    def has_all(self, listing: Listing, place: Place) -> bool:
        rows = ({**place.columns, "detail_url": row.link, **row.values} for row in listing.rows)
        return bool(listing.rows) and all(self._key.of(row) in self._rows for row in rows)

    @cached_property
    def _rows(self) -> KnownRows:
        return known_rows(self._previous, self._key)
