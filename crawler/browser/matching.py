"""Which of a page's answers hold the rows that it shows. They may write a value differently."""

import html
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from crawler.browser.view import Row
from crawler.detection.choice import selectors_of
from crawler.detection.tables import find_tables
from crawler.extraction import ExtractionError
from crawler.extraction.page import Page
from crawler.job.job import Job

Record = dict[str, Any]
_TAG = re.compile(r"<[^<>]*>")


class Match(NamedTuple):
    """A table in an answer, whose records the page shows in order, from its row `start` on."""

    selectors: dict[str, Any]
    records: list[Record]
    start: int
    shown: int  # Fewer than the records, if the page has yet to show the others.

    @property
    def end(self) -> int:
        return self.start + self.shown

    @property
    def is_whole(self) -> bool:
        return self.shown == len(self.records)


def tables_in(page: Page) -> list[tuple[dict[str, Any], list[Record]]]:
    """Return the selectors and the records of each table in a page."""
    with suppress(ExtractionError):
        every = map(selectors_of, find_tables(page))
        return [(selectors, records_in(page, selectors)) for selectors in every]
    return []


def records_in(page: Page, selectors: dict[str, Any]) -> list[Record]:
    with suppress(ExtractionError):
        return [row.values for row in Job.of(selectors).extractor.listing(page, False).rows]
    return []


def match(selectors: dict[str, Any], records: list[Record], rows: Sequence[Row]) -> Match | None:
    """Find where the rows show some column of the records, in order and with none left out."""
    texts = [_words(" ".join(row)) for row in rows]
    best = 0, 0, 0
    for name in records[0] if records else ():
        cells = [_words(str(record.get(name) or "")) for record in records]
        if 2 * len(set(cells)) <= len(cells):
            continue
        for start in range(len(texts) - 1):
            if all(cell in text for cell, text in zip(cells, texts[start:], strict=False)):
                shown = min(len(cells), len(texts) - start)
                best = max(best, (shown, sum(map(len, cells[:shown])), -start))
    return Match(selectors, records, -best[2], best[0]) if best[0] > 1 else None


def explains(found: Match, rows: Sequence[Row], others: Sequence[Page]) -> bool:
    """Say whether the records have most of what the rows show, and no other answer has the rest."""
    rows = rows[found.start : found.end]
    counts = Counter(piece for row in rows for piece in set(row))
    elsewhere = {_bare(value) for page in others for value in _values_in(page)} - {""}
    varying = missing = rows_from_elsewhere = 0
    for row, record in zip(rows, found.records, strict=False):
        values = set(filter(None, map(_bare, leaves(record).values())))
        pieces = [bare for piece in row if counts[piece] < len(rows) and (bare := _bare(piece))]
        lacking = [p for p in pieces if not any(_is_part(p, value) for value in values)]
        varying, missing = varying + len(pieces), missing + len(lacking)
        figures = {re.sub(r"\D", "", piece).strip("0") for piece in lacking}
        rows_from_elsewhere += not elsewhere.isdisjoint({*lacking, *figures})
    return 2 * missing <= varying and 2 * rows_from_elsewhere <= len(rows)


def leaves(root: Any, path: tuple[str | int, ...] = ()) -> dict[tuple[str | int, ...], Any]:
    """Return each plain value in some JSON, by its path."""
    if not isinstance(root, dict | list):
        return {path: root}
    inner = root.items() if isinstance(root, dict) else enumerate(root)
    return {at: leaf for key, value in inner for at, leaf in leaves(value, (*path, key)).items()}


def json_of(page: Page) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(page.text)
    return None


def _values_in(page: Page) -> Iterator[Any]:
    root = json_of(page)
    yield from _TAG.split(page.text) if root is None else leaves(root).values()


def _words(text: str) -> str:
    """With a space at each end, so that "Item 1" is not in "Item 10"."""
    words = re.findall(r"[^\W_]+", html.unescape(_TAG.sub(" ", text)).casefold())
    return f" {' '.join(words)} "


def _bare(value: Any) -> str:
    """So that 150, 1.5 and "$1.50" are the same."""
    text = _words("" if value is None else str(value)).replace(" ", "")
    return text.strip("0") if text.isdecimal() else text


def _is_part(piece: str, value: str) -> bool:
    if value.isdecimal():
        return value == re.sub(r"\D", "", piece).strip("0") or (len(value) > 2 and value in piece)
    return piece in value or (len(value) > 1 and value in piece)
