"""The last stop before the network: every request on the wire is admitted here."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro

from crawler import meta
from crawler.budget.lanes import Lane, Permit
from crawler.extensions.pacer import Pacer
from crawler.failures import answer_of, network_reason
from crawler.pacing.answers import Answer, Kind
from crawler.service import Service

_TRANSIENT_STATUSES = (408, 425)


class ThrottleMiddleware(Service):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._pacer = Pacer.from_crawler(crawler)
        self._permits: dict[Request, Permit] = {}
        # The latest page that each host served: the fairest trial when its breaker opens.
        self._good_page: dict[Lane, tuple[str, str | None]] = {}

    async def process_request(self, request: Request) -> Request | None:
        if not (lane := self._pacer.lane_of(request.url)).key:
            return None
        permit = await self._pacer.admit(lane, request)
        if permit is None:
            return self._pacer.put_back(request)
        self._permits[request] = permit
        request.meta[meta.SENT] = request.meta.get(meta.SENT, 0) + 1
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        if permit := self._permits.pop(request, None):
            answer = answer_of(response)
            if answer.kind is not Kind.SERVED or response.status in _TRANSIENT_STATUSES:
                if not request.meta.get("dont_cache"):
                    request.meta["dont_cache"] = request.meta[meta.UNCACHED] = True
            elif (
                response.status == 200
                and request.method == "GET"
                and meta.ASIDE not in request.meta
            ):
                self._good_page[permit.lane] = request.url, request.meta.get("proxy")
            self._report(permit, request, answer)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if permit := self._permits.pop(request, None):
            lost = network_reason(exception) in ("timeout", "connection")
            self._report(permit, request, Answer(Kind.LOST if lost else Kind.UNKNOWN))

    def _report(self, permit: Permit, request: Request, answer: Answer) -> None:
        if meta.REFUSALS in request.meta or "retry_times" in request.meta:
            answer = answer._replace(repeat=True)
        if request.meta.get(meta.ASIDE) == "robots":
            answer = answer._replace(aside=True)
        lane = permit.lane
        self._pacer.report(permit, answer)
        if lane.breaker.is_open and (page := self._good_page.pop(lane, None)):
            self._pacer.hold(lane)
            deferred_from_coro(self._try_good_page(lane, *page))

    async def _try_good_page(self, lane: Lane, url: str, proxy: str | None) -> None:
        """If this is still served, the site is healthy and the bad answers were the URLs' own."""
        try:
            response = await self._pacer.fetch_aside(url, "trial", proxy, dont_cache=True)
            if response.status == 200:
                self._good_page[lane] = url, proxy
        except Exception:
            self.crawler.stats.inc_value("throttle/failed_trials")
        finally:
            self._pacer.release(lane)
