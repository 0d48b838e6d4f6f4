"""Which selectors have matched anything, so that a misspelt one does not pass in silence."""

from collections.abc import Mapping
from typing import Any

from crawler.extraction.extractor import Listing


class Matches:
    def __init__(self) -> None:
        self._matched: dict[str, bool] = {}

    def note_listing(self, listing: Listing) -> None:
        self.note("", {"next": listing.next})
        for row in listing.rows:
            self.note("", {"follow": row.link})
            self.note("field.", row.values)

    def note(self, prefix: str, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            if not self._matched.get(prefix + name):
                self._matched[prefix + name] = value not in (None, [])

    def never_matched(self, arguments: Mapping[str, Any]) -> list[str]:
        # `next=auto` also reads a header, which is not seen here.
        tried = (name for name, selector in arguments.items() if selector != "auto")
        return [name for name in tried if self._matched.get(name) is False]
