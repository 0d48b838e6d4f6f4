"""One answer of a site, as the selectors and detection see it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from crawler.extraction import ExtractionError
from crawler.extraction.documents import (
    Csv,
    CsvDocument,
    Json,
    JsonDocument,
    ScriptRowsDocument,
    read_csv,
)
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.locales import site_time
from crawler.extraction.selectors import Selector
from crawler.extraction.trees import Markup
from crawler.extraction.xml_document import Xml, XmlDocument, is_xml


@dataclass
class Page:
    url: str  # After any redirect.
    text: str
    declared_json: bool
    encoding: str = "utf-8"
    fetched_at: datetime | None = None  # What "yesterday" counts from; None is now.
    headers: Mapping[str, str] = field(default_factory=dict)  # By their names in lower case.
    # Of the list's first page, for a later one whose table rows come without a header.
    column_names: Sequence[str] = ()

    def parse(self, items: Selector | None = None) -> HtmlDocument | JsonDocument:
        """Return a document with remarks of its own. The text is parsed only the first time.

        A text is read as CSV only for `items` that is JMESPath, such as `@`.
        """
        content = self._content
        is_for_data = items is not None and items.xpath is None
        if is_for_data and isinstance(content, Markup) and self._table:
            return CsvDocument(self.url, self._table)
        if isinstance(content, Markup):
            kind = ScriptRowsDocument if items and items.into_json else HtmlDocument
            return kind(self.url, content, self.encoding, self.column_names)
        if isinstance(content, Xml):
            return XmlDocument(self.url, content)
        return JsonDocument(self.url, content, self.column_names)

    @property
    def language(self) -> str:
        """That of an HTML page. Other formats write their values alike in every language."""
        return self._content.language if isinstance(self._content, Markup) else ""

    @property
    def site_time(self) -> datetime:
        """When it was fetched, by the site's clock where that can be known, or else in UTC."""
        return site_time(self.fetched_at or datetime.now(UTC), self.text, self.language)

    def __getstate__(self) -> dict[str, Any]:
        """A tree cannot be pickled, so a worker process parses the text itself."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @cached_property
    def _content(self) -> Markup | Xml | Json:
        if self.declared_json or self.text[:100].lstrip().startswith(("{", "[")):
            try:
                return Json(json.loads(self.text))
            except (ValueError, RecursionError) as error:
                if self.declared_json:
                    raise ExtractionError(f"The response is not valid JSON: {error}.") from None
        if is_xml(self.text, self._media_type):
            return Xml(self.text)
        return Markup(self.text, self.headers.get("content-language", ""))

    @cached_property
    def _table(self) -> Csv | None:
        return read_csv(self.text, self._media_type, self.url)

    @property
    def _media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()
