"""Asks only for a change where an earlier run has the file."""

from scrapy import Request
from scrapy.http import Headers, Response

from crawler.extensions.lifecycle import Component
from crawler.files.store import FileStore
from crawler.tasks import Kind, task_of

_CONDITIONS = {"If-None-Match": "Etag", "If-Modified-Since": "Last-Modified"}


class UnchangedFilesMiddleware(Component):
    """A 304 gives the earlier file, which the store then links to."""

    def __init__(self, store: FileStore) -> None:
        self._store = store
        self._asked: dict[Request, tuple[dict[str, str], bytes]] = {}

    def process_request(self, request: Request) -> None:
        is_file = (task := task_of(request)) and task.kind is Kind.FILE
        if is_file and (earlier := self._store.earlier_answer(request.url)):
            headers, _ = self._asked[request] = earlier
            request.headers.update({k: headers[v] for k, v in _CONDITIONS.items() if v in headers})

    def process_response(self, request: Request, response: Response) -> Response:
        if (earlier := self._forget(request)) is None or response.status != 304:
            return response
        headers = Headers(response.headers)
        headers.pop("Content-Encoding", None)
        headers.pop("Content-Length", None)
        headers.update(earlier[0])
        return Response(response.url, 200, headers, earlier[1], ["unchanged"])

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._forget(request)

    def _forget(self, request: Request) -> tuple[dict[str, str], bytes] | None:
        """A redirect or a retry must not inherit the condition."""
        if earlier := self._asked.pop(request, None):
            for name in _CONDITIONS:
                request.headers.pop(name, None)
        return earlier
