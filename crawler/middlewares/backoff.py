"""Takes the place of Scrapy's RetryMiddleware."""

from scrapy import Request
from scrapy.exceptions import ResponseDataLossError
from scrapy.http import Response

from crawler.core import meta
from crawler.core.component import Component
from crawler.core.failures import Refused
from crawler.core.retries import RetryPolicy
from crawler.core.verdict import CUT_SHORT, Judge, answer_of
from crawler.pacing.answers import Answer, Kind


class BackoffMiddleware(Component):
    def __init__(self, judge: Judge, retries: RetryPolicy, *, has_our_scheduler: bool) -> None:
        self._judge, self._retries, self._has_our_scheduler = judge, retries, has_our_scheduler

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if CUT_SHORT in response.flags:
            error = ResponseDataLossError("its body is incomplete or damaged")
            if again := self.process_exception(request, error):
                return again
            raise error
        if meta.ASIDE in request.meta:
            return response
        verdict = self._judge.verdict_on(request) or answer_of(response)
        if 300 <= response.status < 400 and request.method != "GET":
            request.meta[meta.REDIRECTED_POST] = True
        if response.status >= 400 or verdict.kind is Kind.REFUSED:
            request.meta[meta.LAST_STATUS] = response.status
        if again := self._next_try(request, response, verdict):
            return again
        if verdict.kind is Kind.REFUSED and answer_of(response).kind is not Kind.REFUSED:
            raise Refused(verdict)
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if meta.ASIDE in request.meta:
            return None
        return self._next_try(request, exception, self._judge.verdict_on(request))

    def _next_try(
        self, request: Request, result: Response | Exception, verdict: Answer | None
    ) -> Request | None:
        if again := self._retries.next_try(request, result, verdict):
            if self._has_our_scheduler:  # It knows a retry when it sees one.
                again.dont_filter = request.dont_filter
            if again.meta.pop(meta.UNCACHED, False):
                del again.meta["dont_cache"]
        return again
