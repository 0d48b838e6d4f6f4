"""The cookie jars and written-out secrets: in the ledger while a resume or retry needs them."""

from contextlib import suppress
from http.cookiejar import Cookie
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response

from crawler import meta
from crawler.extensions.lifecycle import Component
from crawler.ledger import codec
from crawler.ledger.database import State
from crawler.ledger.failed_file import Withheld
from crawler.ledger.records import Note, Record
from crawler.ledger.run import WRITE_ERRORS, Run
from crawler.signals import committing, run_summarised


class _Jars(Record):
    cookies = Note[list[Any]]([])


class Cookies(Component):
    def __init__(self, crawler: Crawler, run: Run) -> None:
        self._crawler, self._run, self._record = crawler, run, _Jars(run.ledger)
        if run.work.secrets:
            Withheld(run.ledger).written = run.work.secrets
        self._jars: Any = {}
        self._have_changed = False
        crawler.signals.connect(self._restore, signals.spider_opened)
        crawler.signals.connect(self._downloaded, signals.response_downloaded)
        crawler.signals.connect(self._downloaded, signals.response_received)
        crawler.signals.connect(self._save, committing)
        crawler.signals.connect(self._forget, run_summarised)

    def _restore(self) -> None:
        if middleware := self._crawler.get_downloader_middleware(CookiesMiddleware):
            self._jars = middleware.jars
            for jar, fields in self._record.cookies:
                self._jars[codec.unpack(jar)].set_cookie(Cookie(**fields, rest={}))

    def _downloaded(self, request: Request, response: Response) -> None:
        """A jar changes between the two signals, and a redirect sends only the first."""
        is_hop = meta.is_redirected(request)
        self._have_changed |= bool(is_hop or request.cookies or b"Set-Cookie" in response.headers)

    def _save(self) -> None:
        if self._have_changed:
            self._have_changed = False
            self._record.cookies = [
                [codec.pack(key), {k: v for k, v in vars(cookie).items() if k != "_rest"}]
                for key, jar in self._jars.items()
                if _is_storable(key)
                for cookie in jar
            ]

    def _forget(self) -> None:
        ledger = self._run.ledger
        with suppress(*WRITE_ERRORS):  # The run has reported those.
            if ledger.run.finished and not ledger.counts()[State.FAILED]:
                self._record.clear()
                Withheld(ledger).clear()
                ledger.commit()


def _is_storable(key: object) -> bool:
    try:
        codec.pack(key)
    except codec.Unstorable:
        return False
    return True
