"""Stops a run whose credentials are refused, and leaves the refused pages pending."""

from contextlib import suppress

from scrapy import Request
from scrapy.http import Response
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import DeferredLock

from crawler.core import meta
from crawler.core.component import Component
from crawler.core.failures import Stopped
from crawler.core.lifecycle import Lifecycle
from crawler.extensions.pacer import Pacer
from crawler.middlewares.credentials import credentials_of

MOST_REFUSED = 5  # Pages, while none has been served.
_MESSAGE = (
    "The credentials were refused (401 Unauthorized). "
    "Mend them and run the same command again: no page is lost."
)


class UnauthorizedMiddleware(Component):
    """A 401 is the page's own failure only if a page that was served before is served still."""

    def __init__(self, pacer: Pacer, lifecycle: Lifecycle, *, has_our_scheduler: bool) -> None:
        self._pacer, self._lifecycle = pacer, lifecycle
        self._credentials, self._has_our_scheduler = (
            credentials_of(pacer.crawler),
            has_our_scheduler,
        )
        self._served: Request | None = None
        self._refused: set[bytes] = set()
        self._one_check = DeferredLock()
        self._checks = 0

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if meta.ASIDE in request.meta or not self._credentials.go_with(request):
            return response
        if response.status != 401:
            is_served = 200 <= response.status < 300 and "cached" not in response.flags
            if is_served and meta.IS_SCROLL not in request.meta:
                self._served = request
            return response
        if self._served and meta.IS_SCROLL in self._served.meta:  # It proved to be one once read.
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
