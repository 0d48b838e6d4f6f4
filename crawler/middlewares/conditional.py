"""Asks only for a change, where the previous run kept the page. A 304 then gives the kept one."""

from contextlib import ExitStack, suppress
from pathlib import Path

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from crawler.core import meta
from crawler.core.component import Component
from crawler.extensions.archive import key_of
from crawler.extensions.recorder import Recorder
from crawler.ledger import archive, folder
from crawler.ledger.notes import Topic
from crawler.ledger.schema import note_reader
from crawler.pacing.headers import matters

_CONDITIONS = {b"If-None-Match": b"Etag", b"If-Modified-Since": b"Last-Modified"}
_OF_THE_BODY = (b"Content-Type", b"Content-Length", b"Content-Encoding", b"Transfer-Encoding")


class ConditionalMiddleware(Component):
    def __init__(self, crawler: Crawler, recorder: Recorder, previous: Path | None) -> None:
        if previous is None or not (previous / folder.PAGES).is_file():
            raise NotConfigured
        self._recorder, self._open = recorder, ExitStack()
        self._pages = self._open.enter_context((previous / folder.PAGES).open("rb"))
        self._read_note = self._open.enter_context(note_reader(previous / folder.LEDGER))
        self._kept: dict[Request, archive.KeptPage] = {}
        crawler.signals.connect(self._close, signals.engine_stopped)

    def process_request(self, request: Request) -> None:
        is_page = request.method == "GET" and request.meta.get(meta.ASIDE) != meta.ROBOTS
        is_own_condition = any(name in request.headers for name in (*_CONDITIONS, b"Range"))
        if not is_page or is_own_condition or meta.IS_SCROLL in request.meta:
            return
        if (offset := self._read_note(f"{Topic.KEPT}:{key_of(request)}")) is None:
            return
        with suppress(archive.ArchiveError):  # Then the page is simply fetched.
            page = self._kept[request] = archive.read_page(self._pages, offset)
            kept = dict(page.headers)
            request.headers.update(
                {k: kept[name] for k, name in _CONDITIONS.items() if name in kept}
            )

    def process_response(self, request: Request, response: Response) -> Response:
        if (page := self._forget(request)) is None or response.status != 304:
            return response
        headers = Headers()
        for name, value in page.headers:
            if not matters(name.decode("latin-1").lower()):  # An old quota says nothing today.
                headers.appendlist(name, value)
        headers.update({k: v for k, v in response.headers.items() if k not in _OF_THE_BODY})
        tallies = self._recorder.tallies
        tallies.unchanged, tallies.bytes_saved = (
            tallies.unchanged + 1,
            tallies.bytes_saved + len(page.body),
        )
        kind = responsetypes.from_args(headers=headers, url=response.url, body=page.body)
        return kind(response.url, page.status, headers, page.body, ["unchanged"])

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._forget(request)

    def _forget(self, request: Request) -> archive.KeptPage | None:
        """A redirect or a retry must not inherit the condition."""
        if page := self._kept.pop(request, None):
            for name in _CONDITIONS:
                request.headers.pop(name, None)
        return page

    def _close(self) -> None:
        self._open.close()
