"""Fetches the pages that a session needs and the run does not record: a login's, or a form's."""

from typing import Any

from scrapy import Request, Spider
from scrapy.downloadermiddlewares.redirect import MetaRefreshMiddleware, RedirectMiddleware
from scrapy.http import Response

from crawler import meta
from crawler.common.urls import origin_of
from crawler.extensions.lifecycle import Lifecycle
from crawler.extensions.pacer import Pacer
from crawler.fetched import Fetched
from crawler.job.job import Job
from crawler.listing.requests import request_for
from crawler.tasks import Task
from crawler.verdicts.failures import Stopped, download_outcome, status_failure
from crawler.verdicts.judge import Judge
from crawler.verdicts.retries import RetryPolicy


class Visitor:
    """Each request is paced, checked against robots.txt and tried again, like any other."""

    def __init__(
        self, pacer: Pacer, lifecycle: Lifecycle, judge: Judge, retries: RetryPolicy, job: Job
    ) -> None:
        self._pacer, self._lifecycle, self._job = pacer, lifecycle, job
        self._judge, self._retries, self._crawler = judge, retries, pacer.crawler

    async def fetch(self, task: Task, referer: str = "") -> Fetched:
        """Follow it to its page. Raises Stopped."""
        spider: Spider | None = self._crawler.spider
        request = request_for(task, spider, self._job)
        request.meta["dont_cache"] = True
        if origin_of(referer) == origin_of(request.url):
            request.headers["Referer"] = referer
        while not self._lifecycle.is_closing:
            try:
                response = await self._answer_to(request)
                onward = self._redirected(request, response)
            except Stopped:
                raise
            except Exception as error:
                return Fetched.without_answer(request, download_outcome(request, error))
            if onward is None:
                fetched = Fetched.of(request, response)
                fetched.problem = status_failure(response) if response.status >= 300 else None
                return fetched
            request = onward
        raise Stopped

    async def _answer_to(self, request: Request) -> Response:
        while True:
            result: Response | Exception
            try:
                result = await self._pacer.fetch_aside(request, meta.SESSION)
            except Exception as error:
                result = error
            if again := self._retries.next_try(request, result, self._judge.verdict_on(request)):
                request = again
            elif isinstance(result, Exception):
                raise result
            else:
                return result

    def _redirected(self, request: Request, response: Response) -> Request | None:
        """Hop by hop, since a request that has to wait for its host is made anew."""
        request.meta.pop("dont_redirect", None)
        followers: list[type[Any]] = [RedirectMiddleware, MetaRefreshMiddleware]
        for kind in followers:
            if middleware := self._crawler.get_downloader_middleware(kind):
                hop = middleware.process_response(request, response)
                if isinstance(hop, Request):
                    is_leak = hop.body and origin_of(hop.url) != origin_of(request.url)
                    return None if is_leak else hop
        return None
