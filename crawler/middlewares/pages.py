"""For `list_pages`: what its selectors find in an answer, and which requests need none."""

import time

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler import meta
from crawler.extensions.lifecycle import Component
from crawler.extraction.workers import Workers
from crawler.fetched import Fetched, with_encoding
from crawler.listing import selecting
from crawler.listing.reader import Reader
from crawler.tasks import Kind, task_of
from crawler.verdicts.failures import Skip
from crawler.verdicts.judge import HAS_CONTENT, NO_CONTENT

LOOK_AGAIN = 0.5  # Seconds, while another row's request is fetching the same file.


class SelectingMiddleware(Component):
    """Parses a page as it arrives, and flags whether it has content. The verdict needs that."""

    def __init__(self, crawler: Crawler, reader: Reader) -> None:
        self._reader = reader
        count = crawler.settings.getint("PARSE_PROCESSES")
        self._workers = Workers(count) if count else None
        if self._workers:
            crawler.signals.connect(self._workers.close, signals.spider_closed)

    async def process_response(self, request: Request, response: Response) -> Response:
        if (task := task_of(request)) is None:
            return response
        job, began = self._reader.job, time.monotonic()
        response = with_encoding(response, job.encoding)
        if not 200 <= response.status < 300:
            return response
        fetched = Fetched.of(request, response)
        if self._workers and (work := selecting.work_for(job, task, fetched)):
            try:
                selecting.note_selected(job, fetched, await self._workers.run(work))
            except Exception as error:  # Reading the page reports it.
                selecting.note_selected(job, fetched, error.with_traceback(None))
        if (has_content := selecting.has_content(job, task, fetched)) is not None:
            response.flags.append(HAS_CONTENT if has_content else NO_CONTENT)
        request.meta[meta.SELECTING_TIME] = time.monotonic() - began
        return response


class UnneededMiddleware(Component):
    """Holds back a page that was asked for ahead of a list's end, and a file's second request."""

    def __init__(self, reader: Reader) -> None:
        self._lists, self._downloads = reader.lists, reader.downloads

    def process_request(self, request: Request) -> Request | None:
        if (task := task_of(request)) is None or meta.ASIDE in request.meta:
            return None
        if task.is_ahead and self._lists.is_past_end(task):
            raise Skip("past_end")
        if task.kind is Kind.FILE and self._downloads.is_settled(task):
            raise Skip("duplicate")
        if task.kind is Kind.FILE and not self._downloads.claim(task):
            return request.replace(meta=request.meta | {meta.DELAY: LOOK_AGAIN})
        return None
