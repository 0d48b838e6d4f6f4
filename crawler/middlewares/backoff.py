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
from crawler.common.urls import host_of
from crawler.extensions.pacer import Pacer
from crawler.failures import Refused, attempts_of, network_reason
from crawler.pacing.answers import Answer, Kind
from crawler.pacing.backoff import backoff
from crawler.service import Service
from crawler.verdict import answer_of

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
        verdict = self._pacer.judge.verdict_on(request) or answer_of(response)
        if 300 <= response.status < 400 and request.method != "GET":
            request.meta[meta.REDIRECTED_POST] = True
        if (
            response.status < 400 and verdict.kind is not Kind.REFUSED
        ) or meta.ASIDE in request.meta:
            return response
        request.meta[meta.LAST_STATUS] = response.status
        if verdict.kind is Kind.REFUSED:
            if again := self._after_refusal(request, verdict):
                return again
            if answer_of(response).kind is not Kind.REFUSED:
                raise Refused(verdict)
        elif response.status in self._statuses and verdict.kind is not Kind.CHALLENGE:
            return self._retry(request, str(response.status)) or response
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        verdict = self._pacer.judge.verdict_on(request)
        if verdict and verdict.kind is Kind.REFUSED:
            return self._after_refusal(request, verdict)
        if self._is_transient(exception):
            reason = network_reason(exception)
            return None if reason == "tls" else self._retry(request, reason)
        return None

    def _after_refusal(self, request: Request, verdict: Answer) -> Request | None:
        request.meta[meta.REFUSALS] = refusals = request.meta.get(meta.REFUSALS, 0) + 1
        if refusals >= MOST_REFUSALS or request.meta.get("dont_retry"):
            return None
        again = request.copy()
        if refusals > 1 and _can_start_over(request):
            # The redirect may itself have been the refusal, and this page only its notice.
            again = request.replace(url=meta.first_url(request))
            again.meta[meta.SENT] = attempts_of(request)
            for key in [key for key in again.meta if key.startswith("redirect_")]:
                del again.meta[key]
        if verdict.is_bare:  # The host may not have been paused.
            again.meta[meta.DELAY] = backoff(refusals, random.random())
        return self._again(request, again)

    def _is_transient(self, exception: Exception) -> bool:
        # A module that is not loaded has raised nothing, and Twisted's handler is slow to load.
        return any(
            isinstance(exception, load_object(kind))
            for kind in self._exceptions
            if not isinstance(kind, str) or kind.rpartition(".")[0] in sys.modules
        )

    def _retry(self, request: Request, reason: str) -> Request | None:
        assert self.crawler.spider
        if not self._enabled or request.meta.get("dont_retry"):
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


def _can_start_over(request: Request) -> bool:
    """Across hosts, or after a POST, a redirect has dropped part of the first request."""
    hosts = {host_of(url) for url in (request.url, *request.meta.get("redirect_urls", ()))}
    is_whole = len(hosts) == 1 and meta.REDIRECTED_POST not in request.meta
    return is_whole and "redirect_urls" in request.meta
