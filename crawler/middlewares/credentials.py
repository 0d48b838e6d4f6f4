"""Sends the user's headers and secrets. The rest of the crawl sees only `${VAR}`."""

import logging
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from crawler.compat import downloader
from crawler.core.credentials import HELD_SECRET, Credentials


def credentials_of(crawler: Crawler) -> Credentials:
    """Raises NotConfigured if the run has none."""
    credentials = getattr(crawler.spider, "credentials", None)
    if not isinstance(credentials, Credentials):
        raise NotConfigured
    return credentials


class CredentialsMiddleware:
    """It sees a response once that is unpacked, and before anything reads or keeps it."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._credentials = crawler, credentials_of(crawler)
        self._environment = self._credentials.environment
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._stopped, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "CredentialsMiddleware":
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Response:
        hide = self._environment.hide
        for name, values in list(response.headers.items()):
            response.headers[name] = [hide(value) for value in values]
        if (body := hide(response.body)) == response.body:
            return response
        return _replaced(response, body=body, flags=[*response.flags, HELD_SECRET])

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
            hide = self._environment.hide_text
            error.args = tuple(hide(a) if isinstance(a, str) else a for a in error.args)
            raise
        if "download_latency" in filled.meta:
            request.meta["download_latency"] = filled.meta["download_latency"]
        return _replaced(response, url=request.url, request=None)

    def _hide_in_log(self, record: logging.LogRecord) -> bool:
        """The download handlers name the URL that they were given, as do their errors' causes."""
        hide, message = self._environment.hide_text, record.getMessage()
        if (hidden := hide(message)) != message:
            record.msg, record.args = hidden, ()
        if record.exc_info:
            record.exc_text = hide(logging.Formatter().formatException(record.exc_info))
        return True


def _replaced(response: Response, **changes: Any) -> Response:
    """`Response.replace` would guess an encoding, and state it as if the site had."""
    fields = {name: getattr(response, name) for name in Response.attributes}
    return type(response)(**fields | changes)
