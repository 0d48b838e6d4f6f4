"""What to take from a list page and from its detail pages."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from crawler.extraction import ExtractionError
from crawler.extraction.documents import HtmlDocument, JsonDocument, parse_document
from crawler.extraction.fields import Field
from crawler.extraction.selectors import Selector


class Page(NamedTuple):
    url: str
    text: str
    declared_json: bool


class Row(NamedTuple):
    values: dict[str, Any]
    link: str | None = None


@dataclass
class Listing:
    rows: list[Row]
    is_json: bool
    list_is_absent: bool = False
    next: str | None = None
    # Only when paging: to know a page that comes again, and one that is not a list at all.
    digest: str = ""
    warning_signs: Sequence[str] = ()


@dataclass(frozen=True)
class Extractor:
    items: Selector | None = None
    fields: tuple[Field, ...] = ()
    follow: Selector | None = None
    details: tuple[Field, ...] = ()
    next: Selector | None = None

    def __post_init__(self) -> None:
        on_list = [self.items, self.follow, self.next, *(field.selector for field in self.fields)]
        for group in (on_list, [field.selector for field in self.details]):
            only_html = [s.text for s in group if s and not s.is_jmespath]
            only_json = [s.text for s in group if s and not s.xpath]
            if only_html and only_json:
                raise ExtractionError(
                    f"{only_json[0]!r} is not valid CSS, and {only_html[0]!r} is not valid "
                    "JMESPath: they cannot both apply to one page"
                )

    @property
    def wants_rows(self) -> bool:
        return bool(self.items or self.fields or self.follow)

    def listing(self, page: Page, paging: bool) -> Listing:
        document = parse_document(*page)
        nodes = document.rows(self.items) if self.items else [document.root]
        rows = [row for node in nodes or () for row in self._rows(document, node, paging)]
        listing = Listing(rows, isinstance(document, JsonDocument), list_is_absent=nodes is None)
        if paging:
            listing.next = document.next_link(self.next)
            listing.warning_signs = document.warning_signs()
            listing.digest = self._digest(document, nodes or [], rows, page)
        return listing

    def detail(self, page: Page) -> dict[str, Any]:
        document = parse_document(*page)
        return {field.name: document.value(field, document.root) for field in self.details}

    def _rows(self, document: HtmlDocument | JsonDocument, node: Any, paging: bool) -> list[Row]:
        values = {field.name: document.value(field, node) for field in self.fields}
        links = document.links(self.follow, node) if self.follow else []
        if self.items:
            return [Row(values if self.fields else document.whole(node), next(iter(links), None))]
        if self.follow:
            return [Row(values, link) for link in dict.fromkeys(links)]
        is_blank = paging and all(value in (None, []) for value in values.values())
        return [] if is_blank else [Row(values)]

    def _digest(
        self, document: HtmlDocument | JsonDocument, nodes: list[Any], rows: list[Row], page: Page
    ) -> str:
        content: object = rows
        if self.items:
            # The fields alone may be alike on pages that differ, such as a column of prices.
            content = rows, [document.whole(node) for node in nodes]
        elif not self.wants_rows:
            content = page.text
        return hashlib.sha256(ascii(content).encode()).hexdigest()[:32]
