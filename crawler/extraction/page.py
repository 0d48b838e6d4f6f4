"""One answer of a site, as the selectors and detection see it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from crawler.extraction.documents import JsonDocument, parse_document
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.selectors import Selector


@dataclass
class Page:
    url: str  # After any redirect.
    text: str
    declared_json: bool
    encoding: str = "utf-8"
    fetched_at: datetime | None = None  # What "yesterday" counts from; None is now.
    headers: Mapping[str, str] = field(default_factory=dict)  # By their names in lower case.

    def parse(self, items: Selector | None = None) -> HtmlDocument | JsonDocument:
        return parse_document(self.url, self.text, self.declared_json, self.encoding, items)
