"""Fetches pages as `list_pages` would: past robots.txt, the throttle and the check for refusals."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from crawler.core.failures import download_outcome
from crawler.items import SkippedUrl
from crawler.sources.pages import fill
from crawler.spiders.encoding import with_encoding


class InspectSpider(Spider):
    name = "inspect"
    urls: list[str]

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.answers: dict[str, Response | str] = {}  # A page, or why there is none.

    async def start(self) -> AsyncIterator[Request]:
        for url in self.urls:
            state = {"url": url}
            yield Request(fill(url, 1), errback=self._failed, cb_kwargs=state, dont_filter=True)

    def decode(self, response: Response) -> Response:
        return with_encoding(response, None)

    async def finds_content(self, request: Request, response: Response) -> None:
        """There are no selectors to go by yet."""

    def parse(self, response: Response, url: str) -> None:
        self.answers[url] = response

    def _failed(self, failure: Failure) -> None:
        request, error = failure.request, failure.value  # type: ignore[attr-defined]
        assert error
        if isinstance(error, HttpError):
            problem = f"HTTP {error.response.status}."
        elif isinstance(outcome := download_outcome(request, error), SkippedUrl):
            is_robots = outcome.reason == "robots"
            problem = "robots.txt disallows this URL." if is_robots else f"{outcome.reason}."
        else:
            problem = getattr(outcome, "error", "")
        self.answers[request.cb_kwargs["url"]] = problem
