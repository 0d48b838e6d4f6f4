"""Keeps the cookies in the ledger, so that a resume or a retry is still logged in."""

from http.cookiejar import Cookie
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response

from crawler.core.component import Component
from crawler.core.signals import committing
from crawler.ledger import values
from crawler.ledger.notes import Notes


class Cookies(Component):
    def __init__(self, crawler: Crawler, notes: Notes) -> None:
        self._crawler, self._notes = crawler, notes
        self._jars: Any = {}
        self._have_changed = False
        crawler.signals.connect(self._restore, signals.spider_opened)
        crawler.signals.connect(self._downloaded, signals.response_downloaded)
        crawler.signals.connect(self._downloaded, signals.response_received)
        crawler.signals.connect(self._save, committing)

    def _restore(self) -> None:
        if middleware := self._crawler.get_downloader_middleware(CookiesMiddleware):
            self._jars = middleware.jars
            for jar, fields in self._notes.cookies:
                self._jars[values.unpack(jar)].set_cookie(Cookie(**fields, rest={}))

    def _downloaded(self, request: Request, response: Response) -> None:
        """A jar changes between the two signals, and a redirect sends only the first."""
        is_hop = "redirect_urls" in request.meta
        self._have_changed |= bool(is_hop or request.cookies or b"Set-Cookie" in response.headers)

    def _save(self) -> None:
        if self._have_changed:
            self._have_changed = False
            self._notes.cookies = [
                [values.pack(key), {k: v for k, v in vars(cookie).items() if k != "_rest"}]
                for key, jar in self._jars.items()
                if _is_storable(key)
                for cookie in jar
            ]


def _is_storable(key: object) -> bool:
    try:
        values.pack(key)
    except values.Unstorable:
        return False
    return True
