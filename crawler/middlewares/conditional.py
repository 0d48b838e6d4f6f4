"""Asks only for a change where an earlier run has the page or the file. A 304 gives that copy."""

from contextlib import ExitStack, suppress
from pathlib import Path

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from crawler import meta
from crawler.extensions.lifecycle import Component
from crawler.extensions.recorder import Recorder
from crawler.files.store import FileStore
from crawler.ledger import folder, warc
from crawler.ledger.schema import note_reader
from crawler.middlewares.kept import Variants, key_of
from crawler.pacing.headers import matters
from crawler.tasks import Kind, may_repeat, task_of

_CONDITIONS = {b"If-None-Match": b"Etag", b"If-Modified-Since": b"Last-Modified"}
_OF_THE_BODY = (b"Content-Type", b"Content-Length", b"Content-Encoding", b"Transfer-Encoding")


class _Conditional(Component):
    """Holds the earlier answer of each request that has been sent with a condition."""

    def __init__(self) -> None:
        self._earlier: dict[Request, Response] = {}

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._forget(request)

    def _ask_if_changed(self, request: Request, earlier: Response) -> None:
        self._earlier[request], known = earlier, earlier.headers
        request.headers.update({k: known[name] for k, name in _CONDITIONS.items() if name in known})

    def _forget(self, request: Request) -> Response | None:
        """A redirect or a retry must not inherit the condition."""
        if earlier := self._earlier.pop(request, None):
            for name in _CONDITIONS:
                request.headers.pop(name, None)
        return earlier


class UnchangedPagesMiddleware(_Conditional):
    def __init__(
        self, crawler: Crawler, recorder: Recorder, variants: Variants, previous: Path | None
    ) -> None:
        if previous is None or not (previous / folder.PAGES).is_file():
            raise NotConfigured
        super().__init__()
        self._recorder, self._variants, self._open = recorder, variants, ExitStack()
        self._pages = self._open.enter_context((previous / folder.PAGES).open("rb"))
        self._read_note = self._open.enter_context(note_reader(previous / folder.LEDGER))
        crawler.signals.connect(self._close, signals.engine_stopped)

    def process_request(self, request: Request) -> None:
        task = task_of(request)
        is_page = request.method == "GET" and request.meta.get(meta.ASIDE) in (None, meta.TRIAL)
        is_own_condition = any(name in request.headers for name in (*_CONDITIONS, b"Range"))
        if not is_page or is_own_condition or not may_repeat(request) or (task and task.tries):
            return
        key = key_of(request)
        if (offset := self._read_note(f"{warc.OFFSETS}:{key}")) is None:
            return
        with suppress(warc.ArchiveError):  # Then the page is simply fetched.
            page = warc.read_page(self._pages, offset)
            kept = Response(request.url, page.status, page.scrapy_headers(), page.body)
            variant = self._read_note(f"{warc.VARIANTS}:{key}") or ""
            if self._variants.of(request, kept.headers) == variant:
                self._ask_if_changed(request, kept)

    def process_response(self, request: Request, response: Response) -> Response:
        if (kept := self._forget(request)) is None or response.status != 304:
            return response
        # An old quota says nothing today.
        lasting = (h for h in kept.headers.items() if not matters(h[0].decode("latin-1").lower()))
        headers = Headers(lasting)
        headers.update({k: v for k, v in response.headers.items() if k not in _OF_THE_BODY})
        self._recorder.tallies.unchanged += 1
        self._recorder.tallies.bytes_saved += len(kept.body)
        kind = responsetypes.from_args(headers=headers, url=response.url, body=kept.body)
        return kind(response.url, kept.status, headers, kept.body, ["unchanged"])

    def _close(self) -> None:
        self._open.close()


class UnchangedFilesMiddleware(_Conditional):
    def __init__(self, store: FileStore) -> None:
        super().__init__()
        self._store = store

    def process_request(self, request: Request) -> None:
        is_file = (task := task_of(request)) and task.kind is Kind.FILE
        if is_file and (earlier := self._store.earlier_answer(request.url)):
            self._ask_if_changed(request, Response(request.url, 200, *earlier))

    def process_response(self, request: Request, response: Response) -> Response:
        if (earlier := self._forget(request)) is None or response.status != 304:
            return response
        headers = Headers(response.headers)
        headers.pop("Content-Encoding", None)
        headers.pop("Content-Length", None)
        headers.update(earlier.headers)
        return Response(response.url, 200, headers, earlier.body, ["unchanged"])
