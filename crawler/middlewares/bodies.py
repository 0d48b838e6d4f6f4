"""Unpacks our own pages and robots.txt as they arrive, and flags those that are cut short."""

import math
import re
from dataclasses import dataclass, field

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from crawler.common.compression import DECODERS, unpack
from crawler.common.text import printable
from crawler.core import meta
from crawler.core.verdict import CUT_SHORT, Reader
from crawler.sources.robots import MOST_BYTES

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
    """The pages of a project's own spiders are left to Scrapy."""

    def __init__(self, crawler: Crawler) -> None:
        self._signals, self._is_our_spider = crawler.signals, isinstance(crawler.spider, Reader)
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
        if not ((is_robots := _is_robots(request)) or self._is_our_spider):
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
    fields = {name: getattr(response, name) for name in Response.attributes}
    fields["body"] = body
    return kind(**fields)
