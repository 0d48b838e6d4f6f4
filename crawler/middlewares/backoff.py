"""Sends a request again. Pushback belongs to the host, failure to the URL."""

import logging
import random
import sys

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import Response
from scrapy.utils.misc import load_object

from crawler import meta
from crawler.extensions.pacer import Pacer
from crawler.failures import answer_of, network_reason
from crawler.pacing.answers import Kind
from crawler.pacing.backoff import backoff
from crawler.service import Service

MOST_REFUSALS = 5


class BackoffMiddleware(Service):
    """A refusal has already paused the host, and spends none of RETRY_TIMES."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._pacer = Pacer.from_crawler(crawler)
        self._enabled = settings.getbool("RETRY_ENABLED")
        self._statuses = {int(status) for status in settings.getlist("RETRY_HTTP_CODES")}
        self._exceptions = settings.getlist("RETRY_EXCEPTIONS")

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status < 400 or request.meta.get("dont_retry"):
            return response
        request.meta[meta.LAST_STATUS] = response.status
        kind = answer_of(response).kind
        if kind is Kind.REFUSED:
            request.meta[meta.REFUSALS] = refusals = request.meta.get(meta.REFUSALS, 0) + 1
            return self._again(request, request.copy()) if refusals < MOST_REFUSALS else response
        if response.status in self._statuses and kind is not Kind.CHALLENGE:
            return self._retry(request, str(response.status)) or response
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if self._is_transient(exception) and not request.meta.get("dont_retry"):
            reason = network_reason(exception)
            return None if reason == "tls" else self._retry(request, reason)
        return None

    def _is_transient(self, exception: Exception) -> bool:
        # A module that is not loaded has raised nothing, and Twisted's handler is slow to load.
        return any(
            isinstance(exception, load_object(kind))
            for kind in self._exceptions
            if not isinstance(kind, str) or kind.rpartition(".")[0] in sys.modules
        )

    def _retry(self, request: Request, reason: str) -> Request | None:
        assert self.crawler.spider
        if not self._enabled:
            return None
        retry = get_retry_request(
            request,
            spider=self.crawler.spider,
            reason=reason,
            priority_adjust=request.meta.get("priority_adjust"),
            give_up_log_level=logging.DEBUG,  # The outcome is logged instead.
        )
        if retry is None:
            return None
        retry.meta[meta.DELAY] = backoff(retry.meta["retry_times"], random.random())
        return self._again(request, retry)

    def _again(self, request: Request, copy: Request) -> Request:
        # Our scheduler knows a retry when it sees one. Any other would drop it as a duplicate.
        copy.dont_filter = request.dont_filter or not self._pacer.has_scheduler
        if request.meta.pop(meta.UNCACHED, False):
            del copy.meta["dont_cache"], copy.meta[meta.UNCACHED]
        return copy
