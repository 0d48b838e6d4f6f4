"""Next to the download handler: whole bodies, a browser's habits, and idle connections."""

import math
import re
import time
from dataclasses import dataclass, field
from urllib.parse import urldefrag
from urllib.request import proxy_bypass

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.downloadermiddlewares.redirect import MetaRefreshMiddleware
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response, TextResponse
from scrapy.responsetypes import responsetypes
from scrapy.utils.response import get_meta_refresh

from crawler import meta
from crawler.common.compression import DECODERS, unpack
from crawler.common.text import printable
from crawler.common.urls import host_of, name_of_host
from crawler.fetched import replaced
from crawler.sources.robots import MOST_BYTES
from crawler.tasks import task_of
from crawler.verdicts.judge import CUT_SHORT, content_in

_RANGE = re.compile(rb"bytes 0-\d+/(\d{1,18})")


@dataclass
class _RobotsDownload:
    codings: list[str] = field(default_factory=list)
    received: bytearray = field(default_factory=bytearray)
    next_look: int = 0

    def has_enough(self) -> bool:
        if len(self.received) < self.next_look:
            return False
        size = len(self.received)
        self.next_look = size + size // 4  # Unpacking at every chunk would take quadratic time.
        body, _ = unpack(bytes(self.received), self.codings, MOST_BYTES)
        return len(body) > MOST_BYTES or size > 4 * MOST_BYTES


class BodyMiddleware:
    """Unpacks our own pages and robots.txt as they arrive, and flags those that are cut short."""

    def __init__(self, crawler: Crawler) -> None:
        self._signals = crawler.signals
        self._most = crawler.settings.getint("DOWNLOAD_MAXSIZE") or math.inf
        self._must_be_whole = crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        self._robots: dict[Request, _RobotsDownload] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "BodyMiddleware":
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if _is_robots(request):
            request.meta.update(download_maxsize=0, download_warnsize=0)
            self._robots[request] = _RobotsDownload()
            self._signals.connect(self._headers_received, signals.headers_received)
            self._signals.connect(self._bytes_received, signals.bytes_received)

    def process_response(self, request: Request, response: Response) -> Response:
        self._stop_watching(request)
        if codings := _codings(response.headers):
            response.headers["Content-Encoding"] = codings  # Scrapy logs what it does not know.
        if not ((is_robots := _is_robots(request)) or task_of(request)):
            return response
        most = MOST_BYTES if is_robots else self._most
        body, is_whole = unpack(response.body, codings, most)
        if len(body) > most and not is_robots:
            return response  # Scrapy's middleware refuses it.
        is_cut = not is_whole or _is_a_part(request, response)
        if codings:
            response = _with_body(response, body, [c for c in codings if c not in DECODERS])
        if is_cut and len(body) <= most and 200 <= response.status < 300 and self._must_be_whole:
            response.flags.append(CUT_SHORT)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._stop_watching(request)

    def _headers_received(self, headers: Headers, request: Request) -> None:
        if download := self._robots.get(request):
            download.codings = _codings(headers)

    def _bytes_received(self, data: bytes, request: Request) -> None:
        if download := self._robots.get(request):
            download.received += data
            if download.has_enough():
                raise StopDownload(fail=False)

    def _stop_watching(self, request: Request) -> None:
        """A listener costs time on every chunk of every page."""
        if self._robots.pop(request, None) and not self._robots:
            self._signals.disconnect(self._headers_received, signals.headers_received)
            self._signals.disconnect(self._bytes_received, signals.bytes_received)


def _is_robots(request: Request) -> bool:
    return request.meta.get(meta.ASIDE) == meta.ROBOTS


def _codings(headers: Headers) -> list[str]:
    names = b",".join(headers.getlist("Content-Encoding")).decode("latin-1").lower().split(",")
    return [printable(name.strip()) for name in names if name.strip()]


def _is_a_part(request: Request, response: Response) -> bool:
    """Say whether the server sent a range of the page, unasked."""
    if response.status != 206 or b"Range" in request.headers:
        return False
    if not (stated := response.headers.get("Content-Range") or b"").startswith(b"bytes"):
        return False  # Some APIs count their rows this way.
    whole = _RANGE.fullmatch(stated)
    return not whole or int(whole[1]) > len(response.body)


def _with_body(response: Response, body: bytes, codings: list[str]) -> Response:
    response.headers["Content-Encoding"] = codings
    if not codings:
        del response.headers["Content-Encoding"]
    kind = responsetypes.from_args(headers=response.headers, url=response.url, body=body)
    return replaced(response, kind, body=body)


LONGEST_NOTICE = 10  # Seconds. A page that stays longer than this is there to be read.

_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_DOT_SEGMENT = re.compile(r"^[^?#]*/\.\.?(?:[/?#]|$)")


class LeniencyMiddleware:
    """As a browser does, sends a URL's escapes as they are and ignores a malformed cookie.

    `verbatim_url` changes a request's fingerprint, so only the download handler may see it.
    """

    def process_request(self, request: Request) -> None:
        # Without it aiohttp undoes escapes; with it, it would not resolve `/../`.
        if "%" in request.url and not _DOT_SEGMENT.match(request.url):
            request.meta["verbatim_url"] = True

    def process_response(self, request: Request, response: Response) -> Response:
        request.meta.pop("verbatim_url", None)
        if cookies := response.headers.getlist("Set-Cookie"):
            response.headers["Set-Cookie"] = [c for c in cookies if not _CONTROL_BYTE.search(c)]
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        request.meta.pop("verbatim_url", None)


class RefreshMiddleware(MetaRefreshMiddleware):
    """Follows a refresh only from a page that is no more than a signpost."""

    def process_response(  # type: ignore[override]
        self, request: Request, response: Response
    ) -> Request | Response:
        if not isinstance(response, TextResponse) or "refresh" not in response.text[:4096].lower():
            return response  # As far as Scrapy would look, and much sooner.
        onward = super().process_response(request, response)
        if not isinstance(onward, Request):
            return onward
        is_long = (get_meta_refresh(response)[0] or 0) > LONGEST_NOTICE
        is_reload = urldefrag(onward.url).url == urldefrag(request.url).url
        if not (is_long or is_reload):
            return onward
        has_content = content_in(response)
        if not is_reload:
            return onward if has_content is False else response
        # Some sites set a cookie, and then reload to show the page.
        is_new = request.url not in request.meta.get("redirect_urls", ())
        is_gate = is_new and not is_long and bool(response.headers.getlist("Set-Cookie"))
        return onward if is_gate and not has_content else response


class ProxyMiddleware(HttpProxyMiddleware):
    """Obeys `NO_PROXY=host:port` too, and decides anew for each hop."""

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        if not (self.proxies or "proxy" in request.meta):
            return
        if request.meta.pop("_scheme_proxy", False):
            request.meta.pop("proxy", None)
            request.headers.pop("Proxy-Authorization", None)
        host, usual_port = host_of(request.url), 443 if request.url.startswith("https") else 80
        with_port = f"{host}:{usual_port}" if host.strip("[]") == name_of_host(host) else host
        if "proxy" in request.meta or not proxy_bypass(with_port):
            super().process_request(request)


MOST_HOSTS = 100
LONGEST_IDLE = 240.0  # Seconds. By then every HTTP client has closed an idle connection.


class ConnectionsMiddleware:
    """Only MOST_HOSTS hosts keep idle connections. More would use up the file descriptors."""

    def __init__(self) -> None:
        self._used_at: dict[str, float] = {}  # Oldest first.

    def process_request(self, request: Request) -> None:
        host, now = host_of(request.url), time.monotonic()
        if self._used_at.pop(host, None) is None and len(self._used_at) >= MOST_HOSTS:
            oldest = next(iter(self._used_at))
            if now < self._used_at[oldest] + LONGEST_IDLE:
                request.headers.setdefault("Connection", "close")
                return
            del self._used_at[oldest]
        self._used_at[host] = now
