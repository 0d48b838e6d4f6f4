"""Whether a request is sent again. Pushback belongs to the host, failure to the URL."""

import random
import sys

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import Response
from scrapy.utils.misc import load_object
from scrapy.utils.response import response_status_message

from crawler import meta
from crawler.common.urls import host_of
from crawler.pacing.answers import Answer, Kind
from crawler.pacing.breaker import backoff
from crawler.tasks import may_repeat, task_of
from crawler.verdicts.failures import attempts_of, network_reason

MOST_REFUSALS = 5


class RetryPolicy:
    """A refusal has already paused the host, and spends none of RETRY_TIMES."""

    def __init__(self, crawler: Crawler, *, is_enabled: bool) -> None:
        self._crawler, self.is_enabled = crawler, is_enabled
        self._statuses = {int(status) for status in crawler.settings.getlist("RETRY_HTTP_CODES")}
        self._exceptions = crawler.settings.getlist("RETRY_EXCEPTIONS")

    def may_test(self, request: Request) -> bool:
        """Say whether a request may be sent again only to see what happens."""
        is_barred = request.meta.get("dont_retry") or not may_repeat(request)
        return self.is_enabled and _is_harmless(request) and not is_barred

    def next_try(
        self, request: Request, result: Response | Exception, verdict: Answer | None
    ) -> Request | None:
        """Return the request to send in its place, if any, with the delay in its meta."""
        is_ours = meta.ASIDE in request.meta
        if request.meta.get("dont_retry") and not is_ours:
            return None
        kind = verdict.kind if verdict else None
        # A POST that meets a bare 503 may have been carried out.
        if verdict and kind is Kind.REFUSED and (_is_harmless(request) or not verdict.is_bare):
            return self._after_refusal(request, verdict) if self.is_enabled or is_ours else None
        if not self.is_enabled or kind is Kind.CHALLENGE:
            return None
        if isinstance(result, Response):
            is_followed = 300 <= result.status < 400 and not request.meta.get("dont_redirect")
            reason = response_status_message(result.status)
            is_passing = result.status in self._statuses and not is_followed
        else:
            reason = network_reason(result)
            is_passing = reason != "tls" and self._is_transient(result)
        if not (is_passing and (retry := self._retry(request, reason))):
            return None
        retry.meta[meta.DELAY] = backoff(retry.meta["retry_times"], random.random())
        return retry

    def _after_refusal(self, request: Request, verdict: Answer) -> Request | None:
        request.meta[meta.REFUSALS] = refusals = request.meta.get(meta.REFUSALS, 0) + 1
        if refusals >= MOST_REFUSALS:  # Logs and counts it as Scrapy does.
            spent = request.replace(meta={**request.meta, "retry_times": refusals - 1})
            return self._retry(spent, verdict.form, most=0)
        again = request.replace(dont_filter=True)
        if refusals > 1 and _can_start_over(request):
            # The redirect may itself have been the refusal, and this page only its notice.
            again = again.replace(url=meta.first_url(request))
            again.meta[meta.SENT] = attempts_of(request)
            for key in [key for key in again.meta if key.startswith("redirect_")]:
                del again.meta[key]
        if verdict.is_bare:  # The host may not have been paused.
            again.meta[meta.DELAY] = backoff(refusals, random.random())
        return again

    def _retry(self, request: Request, reason: str, most: int | None = None) -> Request | None:
        assert self._crawler.spider
        return get_retry_request(
            request,
            spider=self._crawler.spider,
            reason=reason,
            max_retry_times=most,
            priority_adjust=request.meta.get("priority_adjust"),
            give_up_log_level=request.meta.get("give_up_log_level"),
        )

    def _is_transient(self, exception: Exception) -> bool:
        # A module that is not loaded has raised nothing, and Twisted's handler is slow to load.
        return any(
            isinstance(exception, load_object(kind))
            for kind in self._exceptions
            if not isinstance(kind, str) or kind.rpartition(".")[0] in sys.modules
        )


def _is_harmless(request: Request) -> bool:
    return request.method in ("GET", "HEAD") or task_of(request) is not None


def _can_start_over(request: Request) -> bool:
    """Across hosts, or after a POST, a redirect has dropped part of the first request."""
    hosts = {host_of(url) for url in (request.url, *request.meta.get("redirect_urls", ()))}
    is_whole = len(hosts) == 1 and meta.REDIRECTED_POST not in request.meta
    return is_whole and meta.is_redirected(request)
