"""Fetches each origin's robots.txt before anything else there, and obeys it."""

import random
from dataclasses import dataclass, field
from urllib.parse import urljoin

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import Deferred

from crawler.budget.lanes import Lane
from crawler.common.urls import host_of, origin_of
from crawler.errors import HostUnavailable
from crawler.extensions.pacer import Pacer, Stopped
from crawler.failures import Skip, Unsent, network_failure
from crawler.middlewares.backoff import MOST_REFUSALS
from crawler.pacing.answers import Kind
from crawler.pacing.backoff import backoff
from crawler.pacing.rates import format_duration
from crawler.service import Service
from crawler.sources.robots import RobotsRules, product_token
from crawler.verdict import answer_of

RULES_LAST = 24 * 3600
FAILURE_LASTS = 60
MOST_REDIRECTS = 5
LARGEST_DOWNLOAD = 32 << 20
ALWAYS_BEARABLE = 900  # A Crawl-delay up to this is kept to, whatever THROTTLE_MAX_WAIT says.


@dataclass(slots=True)
class _Site:
    verdict: RobotsRules | HostUnavailable | None = None
    expires_at: float = 0.0
    fetching: bool = False
    waiting: list[Deferred[None]] = field(default_factory=list)


class RobotsMiddleware(Service):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        if not settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        self._pacer = Pacer.from_crawler(crawler)
        self._token = product_token(
            settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or ""
        )
        self._retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        self._sites: dict[str, _Site] = {}

    async def process_request(self, request: Request) -> Request | None:
        if request.meta.get("dont_obey_robotstxt") or not host_of(request.url):
            return None
        origin = origin_of(request.url)
        site = self._sites.get(origin) or self._sites.setdefault(origin, _Site())
        if not site.fetching and self._pacer.gate.clock() >= site.expires_at:
            lane = self._pacer.lane_of(origin)
            site.fetching = True
            self._pacer.hold(lane)
            deferred_from_coro(self._refresh(site, lane, origin, request.meta.get("proxy")))
        if site.fetching and request not in self._pacer.scheduled:
            site.waiting.append(Deferred())
            await maybe_deferred_to_future(site.waiting[-1])
        if site.fetching or site.verdict is None:
            return self._pacer.put_back(request)
        if isinstance(site.verdict, HostUnavailable):
            raise Unsent(site.verdict)
        if not site.verdict.allows(request.url):
            self.crawler.stats.inc_value("robotstxt/forbidden")
            raise Skip("robots")
        return None

    async def _refresh(self, site: _Site, lane: Lane, origin: str, proxy: str | None) -> None:
        gate, lasts = self._pacer.gate, RULES_LAST
        try:
            site.verdict = RobotsRules(
                await self._fetch(f"{origin}/robots.txt", proxy), self._token
            )
            if cap := site.verdict.cap:
                gate.lower_ceiling(lane, cap)
                if 1 / cap.rate > max(gate.limits.max_wait, ALWAYS_BEARABLE):
                    wait = format_duration(1 / cap.rate)
                    problem = f"{lane.key} asks for {wait} between requests, in {cap.source}."
                    lane.give_up(gate.clock(), HostUnavailable(problem, reason="throttled"))
            self._pacer.announce(lane)
        except HostUnavailable as error:
            site.verdict, lasts = error, FAILURE_LASTS
        except Stopped:
            site.verdict, lasts = None, 0
        finally:
            site.expires_at, site.fetching = gate.clock() + lasts, False
            self._pacer.release(lane)
            while site.waiting:
                site.waiting.pop(0).callback(None)

    async def _fetch(self, url: str, proxy: str | None) -> bytes:
        """Return the file, or nothing if the site has none."""
        for _ in range(MOST_REDIRECTS + 1):
            response = await self._fetch_with_retries(url, proxy)
            if 200 <= response.status < 300:
                return response.body
            location = response.headers.get("Location") if response.status < 400 else None
            try:
                url = urljoin(url, location.decode("latin-1")) if location else ""
            except ValueError:
                break
            if not host_of(url):
                break
        return b""

    async def _fetch_with_retries(self, url: str, proxy: str | None) -> Response:
        failures = refusals = 0
        while True:
            self.crawler.stats.inc_value("robotstxt/request_count")
            reason, kind = "robots_unavailable", None
            options = {"download_maxsize": LARGEST_DOWNLOAD, **({"proxy": proxy} if proxy else {})}
            request = Request(url, NO_CALLBACK, meta=options, dont_filter=True)
            try:
                response = await self._pacer.fetch_aside(request, "robots")
            except Unsent as error:
                raise error.cause from None
            except Stopped:
                raise
            except IgnoreRequest as error:
                if "not in cache" in str(error):  # An offline run from the HTTP cache.
                    return Response(url, status=404)
                problem = f"{error}."
            except Exception as error:
                failure = network_failure(error)
                problem = failure.error
                if failure.reason in ("dns", "connection", "tls", "timeout"):
                    reason = failure.reason
            else:
                kind = (self._pacer.judge.verdict_on(request) or answer_of(response)).kind
                if kind in (Kind.SERVED, Kind.FORBIDDEN):
                    return response
                problem = f"The server answered {response.status}."
            refusals += kind is Kind.REFUSED
            failures += kind is not Kind.REFUSED
            if given_up := self._pacer.lane_of(url).given_up:
                raise given_up
            if refusals >= MOST_REFUSALS or failures > self._retries or reason == "tls":
                raise HostUnavailable(f"{url} could not be read. {problem}", reason=reason)
            if kind is not Kind.REFUSED:
                await self._pacer.sleep(backoff(failures, random.random()))
