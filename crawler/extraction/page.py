"""One answer of a site, as the selectors and detection see it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from crawler.extraction import ExtractionError
from crawler.extraction.documents import JsonDocument, ScriptRowsDocument
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.selectors import Selector
from crawler.extraction.trees import Markup


@dataclass
class Page:
    url: str  # After any redirect.
    text: str
    declared_json: bool
    encoding: str = "utf-8"
    fetched_at: datetime | None = None  # What "yesterday" counts from; None is now.
    headers: Mapping[str, str] = field(default_factory=dict)  # By their names in lower case.

    def parse(self, items: Selector | None = None) -> HtmlDocument | JsonDocument:
        """Return a document with remarks of its own. The text is parsed only the first time."""
        if not isinstance(self._content, Markup):
            return JsonDocument(self.url, self._content)
        kind = ScriptRowsDocument if items and items.into_json else HtmlDocument
        return kind(self.url, self._content, self.encoding)

    def __getstate__(self) -> dict[str, Any]:
        """A tree cannot be pickled, so a worker process parses the text itself."""
        return {name: value for name, value in vars(self).items() if name != "_content"}

    @cached_property
    def _content(self) -> Any:
        if self.declared_json or self.text[:100].lstrip().startswith(("{", "[")):
            try:
                return json.loads(self.text)
            except (ValueError, RecursionError) as error:
                if self.declared_json:
                    raise ExtractionError(f"The response is not valid JSON: {error}.") from None
        return Markup(self.text)
