"""Fetches each origin's robots.txt before anything else there, and obeys it."""

from dataclasses import dataclass, field
from urllib.parse import urljoin

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import Deferred

from crawler import meta
from crawler.budget.hosts import HostState
from crawler.common.urls import host_of, origin_of
from crawler.errors import HostUnavailable
from crawler.extensions.lifecycle import Component
from crawler.extensions.pacer import Pacer
from crawler.pacing.answers import Kind
from crawler.pacing.rates import format_duration
from crawler.sources.robots import RobotsRules, product_token
from crawler.verdicts.failures import Skip, Stopped, Unsent, network_failure
from crawler.verdicts.judge import Judge, answer_of
from crawler.verdicts.retries import RetryPolicy

RULES_LAST = 24 * 3600
FAILURE_LASTS = 60
MOST_REDIRECTS = 5
ALWAYS_BEARABLE = 900  # A Crawl-delay up to this is kept to, whatever THROTTLE_MAX_WAIT says.


@dataclass(slots=True)
class _Site:
    verdict: RobotsRules | HostUnavailable | None = None
    expires_at: float = 0.0
    fetching: bool = False
    waiting: list[Deferred[None]] = field(default_factory=list)


class RobotsMiddleware(Component):
    def __init__(self, crawler: Crawler, pacer: Pacer, judge: Judge, retries: RetryPolicy) -> None:
        settings = crawler.settings
        if not settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        self._stats, self._pacer, self._judge, self._retries = crawler.stats, pacer, judge, retries
        self._token = product_token(
            settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or ""
        )
        self._sites: dict[str, _Site] = {}

    async def process_request(self, request: Request) -> Request | None:
        if request.meta.get("dont_obey_robotstxt") or not host_of(request.url):
            return None
        origin = origin_of(request.url)
        site = self._sites.get(origin) or self._sites.setdefault(origin, _Site())
        if not site.fetching and self._pacer.gate.clock() >= site.expires_at:
            host = self._pacer.host_for(origin)
            site.fetching = True
            self._pacer.hold(host)
            deferred_from_coro(self._refresh(site, host, origin, request.meta.get("proxy")))
        if site.fetching and request not in self._pacer.scheduled:
            site.waiting.append(Deferred())
            await maybe_deferred_to_future(site.waiting[-1])
        if site.fetching or site.verdict is None:
            return self._pacer.put_back(request)
        if isinstance(site.verdict, HostUnavailable):
            raise Unsent(site.verdict)
        if not site.verdict.allows(request.url):
            self._stats.inc_value("robotstxt/forbidden")
            raise Skip("robots")
        return None

    async def _refresh(self, site: _Site, host: HostState, origin: str, proxy: str | None) -> None:
        gate, lasts = self._pacer.gate, RULES_LAST
        try:
            site.verdict = RobotsRules(
                await self._fetch(f"{origin}/robots.txt", proxy), self._token
            )
            if cap := site.verdict.cap:
                gate.lower_ceiling(host, cap)
                if 1 / cap.rate > max(gate.limits.max_wait, ALWAYS_BEARABLE):
                    wait = format_duration(1 / cap.rate)
                    problem = f"{host.key} asks for {wait} between requests, in {cap.source}."
                    host.give_up(gate.clock(), HostUnavailable(problem, reason="throttled"))
            self._pacer.announce(host)
        except HostUnavailable as error:
            site.verdict, lasts = error, FAILURE_LASTS
        except Stopped:
            site.verdict, lasts = None, 0
        finally:
            site.expires_at, site.fetching = gate.clock() + lasts, False
            self._pacer.release(host)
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
        options = {"proxy": proxy} if proxy else {}
        request: Request | None = Request(url, NO_CALLBACK, meta=options, dont_filter=True)
        while request:
            result = await self._download(request)
            verdict = self._judge.verdict_on(request)
            if isinstance(result, Response):
                verdict = verdict or answer_of(result)
                if verdict.kind in (Kind.SERVED, Kind.FORBIDDEN):
                    return result
            if given_up := self._pacer.host_for(url).given_up:
                raise given_up
            request = self._retries.next_try(request, result, verdict)
        raise _unreadable(url, result)

    async def _download(self, request: Request) -> Response | Exception:
        self._stats.inc_value("robotstxt/request_count")
        try:
            return await self._pacer.fetch_aside(request, meta.ROBOTS)
        except Unsent as error:
            raise error.cause from None
        except Stopped:
            raise
        except Exception as error:
            is_offline = isinstance(error, IgnoreRequest) and "not in cache" in str(error)
            return Response(request.url, status=404) if is_offline else error


def _unreadable(url: str, result: Response | Exception) -> HostUnavailable:
    reason = "robots_unavailable"
    if isinstance(result, Response):
        problem = f"The server answered {result.status}."
    elif isinstance(result, IgnoreRequest):
        problem = f"{result}."
    else:
        failure = network_failure(result)
        problem = failure.error
        if failure.reason in ("dns", "connection", "tls", "timeout"):
            reason = failure.reason
    return HostUnavailable(f"{url} could not be read. {problem}", reason=reason)
