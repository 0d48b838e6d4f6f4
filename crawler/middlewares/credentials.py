"""Sends the user's headers and secrets. The rest of the crawl sees only `${VAR}`."""

import logging
from contextlib import suppress

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import DeferredLock

from crawler import meta
from crawler.compat import downloader
from crawler.extensions.lifecycle import Component, Lifecycle
from crawler.extensions.pacer import Pacer
from crawler.fetched import HELD_SECRET, replaced
from crawler.secrets.credentials import Credentials
from crawler.tasks import may_repeat
from crawler.verdicts.failures import Stopped


class CredentialsMiddleware(Component):
    """It sees a response once that is unpacked, and before anything reads or keeps it."""

    def __init__(self, crawler: Crawler, credentials: Credentials) -> None:
        self._crawler, self._credentials, self._secrets = crawler, credentials, credentials.secrets
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._stopped, signals.engine_stopped)

    def process_response(self, request: Request, response: Response) -> Response:
        hide = self._secrets.hide_in_answer
        for name, values in list(response.headers.items()):
            response.headers[name] = [hide(value) for value in values]
        if (body := hide(response.body)) == response.body:
            return response
        return replaced(response, body=body, flags=[*response.flags, HELD_SECRET])

    def _opened(self) -> None:
        downloader.wrap_downloads(self._crawler.engine, self._download)
        for handler in logging.root.handlers:
            handler.addFilter(self._hide_in_log)

    def _stopped(self) -> None:
        for handler in logging.root.handlers:
            handler.removeFilter(self._hide_in_log)

    async def _download(self, request: Request, send: downloader.Send) -> Response:
        if not self._credentials.go_with(request):
            return await send(request)
        filled = self._credentials.filled(request)
        if "%" in filled.url and "%" not in request.url:
            filled.meta["verbatim_url"] = True
        try:
            response = await send(filled)
        except Exception as error:
            hide = self._secrets.hide
            error.args = tuple(hide(a) if isinstance(a, str) else a for a in error.args)
            raise
        if "download_latency" in filled.meta:
            request.meta["download_latency"] = filled.meta["download_latency"]
        return replaced(response, url=request.url, request=None)

    def _hide_in_log(self, record: logging.LogRecord) -> bool:
        """The download handlers name the URL that they were given, as do their errors' causes."""
        hide, message = self._secrets.hide, record.getMessage()
        if (hidden := hide(message)) != message:
            record.msg, record.args = hidden, ()
        if record.exc_info:
            record.exc_text = hide(logging.Formatter().formatException(record.exc_info))
        return True


MOST_REFUSED = 5  # Pages, while none has been served.
_MESSAGE = (
    "The credentials were refused (401 Unauthorized). "
    "Mend them and run the same command again: no page is lost."
)


class UnauthorizedMiddleware(Component):
    """Stops a run whose credentials are refused, and leaves the refused pages pending.

    A 401 is the page's own failure only if a page that was served before is served still.
    """

    def __init__(
        self, pacer: Pacer, lifecycle: Lifecycle, credentials: Credentials, has_our_scheduler: bool
    ) -> None:
        self._pacer, self._lifecycle = pacer, lifecycle
        self._credentials, self._has_our_scheduler = credentials, has_our_scheduler
        self._served: Request | None = None
        self._refused: set[bytes] = set()
        self._one_check = DeferredLock()
        self._checks = 0

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if meta.ASIDE in request.meta or not self._credentials.go_with(request):
            return response
        if response.status != 401:
            is_served = 200 <= response.status < 300 and "cached" not in response.flags
            if is_served and may_repeat(request):
                self._served = request
            return response
        if self._served and not may_repeat(self._served):  # Reading it has shown it to be a scroll.
            self._served = None
        if self._served:
            await self._check_credentials(self._served)
            return response
        page = self._pacer.crawler.request_fingerprinter.fingerprint(request)
        if page in self._refused or len(self._refused) + 1 >= MOST_REFUSED:
            self._stop()
        self._refused.add(page)
        return self._after_the_others(request)

    def _after_the_others(self, request: Request) -> Request:
        dont_filter = request.dont_filter or not self._has_our_scheduler
        again = request.replace(priority=request.priority - 2, dont_filter=dont_filter)
        again.meta[meta.DELAY] = 1
        return again

    async def _check_credentials(self, served: Request) -> None:
        """Raises Stopped unless they still hold. Those who wait for one check share the next."""
        checks_before = self._checks
        await maybe_deferred_to_future(self._one_check.acquire())
        try:
            if self._checks == checks_before and not self._lifecycle.is_closing:
                self._checks += 1
                if await self._status_of(served) == 401:
                    self._stop()
        finally:
            self._one_check.release()
        if self._lifecycle.is_closing:
            raise Stopped

    async def _status_of(self, served: Request) -> int | None:
        kept = {key: value for key, value in served.meta.items() if key not in meta.UNDER_WAY}
        trial = served.replace(meta=kept | {"dont_cache": True})
        with suppress(Exception):  # Then nothing speaks against the credentials.
            return (await self._pacer.fetch_aside(trial, meta.TRIAL)).status
        return None

    def _stop(self) -> None:
        self._lifecycle.stop("credentials_refused", _MESSAGE)
        raise Stopped
