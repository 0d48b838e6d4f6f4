"""Finds the selectors that give the known columns on a page that has been redesigned."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from crawler.changes.key import RowKey
from crawler.changes.known import known_as_shown
from crawler.changes.redesign import Offers, match_columns
from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Extractor
from crawler.extraction.fields import Field
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector
from crawler.job.job import Job
from crawler.ledger.folder import Row, is_filled

MOST_KNOWN, MOST_PAGES = 2000, 5
_Columns = dict[str, list[Any]]


class Mender:
    """It looks at pages until one shows the selectors to be right, or how to mend them."""

    def __init__(self, previous: Path, key: RowKey | None) -> None:
        self._previous, self._key, self._pages_left = previous, key or RowKey(()), MOST_PAGES

    def __call__(self, job: Job, page: Page) -> dict[str, Any] | None:
        """Return `items` and each `field.NAME`. A column that the page has lost is left out."""
        if not (self._pages_left and job.extractor.items and self._fields(job)):
            return None
        self._pages_left -= 1
        fields = self._fields(job)
        own = {field.name: _values(page, job.extractor.items, field) for field in fields}
        is_filled_as_ever = all(any(map(is_filled, own[name])) for name in self._full(fields))
        if is_filled_as_ever and (
            self._are_known_rows(own) or self._match({n: {n: own[n]} for n in own})
        ):
            self._pages_left = 0
            return None
        from crawler.detection.tables import find_tables  # Slow to load.

        with suppress(ExtractionError):
            for table in find_tables(page):
                if mended := self._mend_from(job, page, table.items, table.fields, own):
                    self._pages_left = 0
                    return mended
        return None

    def _mend_from(
        self, job: Job, page: Page, items: str, candidates: dict[str, str], own: _Columns
    ) -> dict[str, Any] | None:
        """Try one of the page's lists. `own` holds the values that the job's selectors give."""
        rows, fields = Selector.parse("items", items), self._fields(job)
        offers = {
            field.name: {
                name: _values(page, rows, replace(field, selector=Selector.parse(name, selector)))
                for name, selector in candidates.items()
            }
            for field in fields
        }
        if not (matches := self._match(offers)):
            return None
        mended: dict[str, Any] = {"items": items}
        if any(own.values()):  # The rows are still found, so a lost column is reported as empty.
            is_news = any(offers[name][match] != own[name] for name, match in matches.items())
            if not (is_news and self._full(fields) <= matches.keys()):
                return None
            if items == job.values["items"]:
                mended |= {n: v for n, v in job.values.items() if n.startswith("field.")}
        for name, match in matches.items():
            spec, selector = job.values[f"field.{name}"], candidates[match]
            is_table = isinstance(spec, dict)
            mended[f"field.{name}"] = spec | {"selector": selector} if is_table else selector
        for name, selector in candidates.items():  # The columns that are new.
            if selector not in mended.values() and name not in matches.values():
                names = (f"field.{name}" + f"_{n}" * (n > 1) for n in count(1))
                mended[next(n for n in names if n not in job.values | mended)] = selector
        return mended

    def _match(self, offers: Offers) -> dict[str, str] | None:
        return match_columns(self._known, offers, self._key.fields, self._key.quiet)

    def _are_known_rows(self, columns: _Columns) -> bool:
        """The usual case, and quick to see: most of the page's rows are just as they were."""
        known = {str([row.get(name) for name in columns]) for row in self._known}
        rows = [str(list(row)) for row in zip(*columns.values(), strict=False)]
        return 2 * sum(row in known for row in rows) > len(rows)

    def _fields(self, job: Job) -> list[Field]:
        return [field for field in job.extractor.fields if field.name in self._columns]

    def _full(self, fields: Sequence[Field]) -> set[str]:
        rows, names = self._known, (field.name for field in fields)
        return {n for n in names if 2 * sum(is_filled(row.get(n)) for row in rows) >= len(rows)}

    @cached_property
    def _columns(self) -> set[str]:
        return {name for row in self._known for name in row}

    @cached_property
    def _known(self) -> list[Row]:
        return known_as_shown(self._previous, MOST_KNOWN)


def _values(page: Page, items: Selector, field: Field) -> list[Any]:
    """A relative date is given in its words, as the known rows have it."""
    try:
        listing = Extractor(items, (field,)).listing(page, paging=False)
    except ExtractionError:
        return []
    ages = {str(value): text for _, value, text in listing.remarks.ages} if listing.remarks else {}
    return [ages.get(str(value := row.values[field.name]), value) for row in listing.rows]
