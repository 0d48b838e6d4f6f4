"""The spider middleware nearest to the spider: it sees which callbacks run, and which raise."""

from collections.abc import Iterable
from typing import Any

from scrapy.http import Response

from crawler.core.component import Component
from crawler.core.failures import EXPLAINED
from crawler.extensions.outcomes import Outcomes


class CallbackMiddleware(Component):
    def __init__(self, outcomes: Outcomes) -> None:
        self._outcomes = outcomes

    def process_spider_input(self, response: Response) -> None:
        self._outcomes.reached_callback(response)

    def process_spider_exception(
        self, response: Response, exception: Exception
    ) -> Iterable[Any] | None:
        self._outcomes.raised(response, exception)
        return () if isinstance(exception, EXPLAINED) else None
