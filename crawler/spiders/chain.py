"""Going from one page of a list to the next: by number in an open range, or by link."""

import logging
from typing import Any, NamedTuple

from scrapy.http import Response

from crawler.extraction.extractor import Listing
from crawler.sources.pages import fill
from crawler.spiders import paging
from crawler.spiders.arguments import Arguments

logger = logging.getLogger(__name__)

# An open range goes on past a page that failed, but not past this many in a row.
MOST_FAILURES_IN_A_ROW = 3


class Link(NamedTuple):
    url: str
    state: dict[str, Any]  # Keyword arguments for the spider's `parse`.


class Chain:
    def __init__(self, arguments: Arguments) -> None:
        self._url, self._values = arguments.url, arguments.values
        self._open_from = arguments.pages.open_from if arguments.pages else None
        self._step = self._open_from[1] if self._open_from else 1

    def first(self) -> Link | None:
        return self._numbered(self._open_from[0]) if self._open_from else None

    def after(
        self, response: Response, listing: Listing, home: str, number: int | None
    ) -> Link | None:
        signs = [*listing.warning_signs]
        if number is not None:
            return self._numbered(number + self._step, usual_signs=signs)
        if "next" not in self._values:
            return None
        auto, cursor = self._values["next"] == "auto", self._values.get("cursor")
        url = paging.next_url(response, listing, auto=auto, cursor=cursor)
        return Link(url, {"home": home, "usual_signs": signs}) if url else None

    def past_failure(self, state: dict[str, Any]) -> Link | None:
        """`state` is that of the page that failed."""
        if (number := state.get("number")) is None:
            return None
        if (failures := state.get("failures", 0) + 1) < MOST_FAILURES_IN_A_ROW:
            signs = state.get("usual_signs")
            return self._numbered(number + self._step, failures=failures, usual_signs=signs)
        logger.warning("The range breaks off at page %d; `retry` goes on from there.", number)
        return None

    def _numbered(self, number: int, **state: Any) -> Link:
        return Link(fill(self._url, number), {"number": number, **state})
