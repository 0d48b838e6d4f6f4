"""The pages to inspect: fetched as `list_pages` would, saved by a browser, or in a WARC file."""

import gzip
import re
import zlib
from collections.abc import AsyncIterator, Iterator
from io import BufferedIOBase
from pathlib import Path

from scrapy import Request
from scrapy.http import Response, TextResponse
from scrapy.utils.asyncgen import as_async_generator

from crawler.common.compression import unpack
from crawler.common.textfile import GZIP_START, SourceError
from crawler.fetched import Fetched, with_encoding
from crawler.inspection.visiting import VisitingSpider
from crawler.spiders.list_pages import Output
from crawler.tasks import task_of


class InspectSpider(VisitingSpider):
    name = "inspect"
    answers: dict[str, Fetched]  # By the URL as it was given.

    async def start(self) -> AsyncIterator[Request]:
        self.answers = {}
        for url in self.urls:
            yield self.visit(url)

    def _read(self, request: Request, fetched: Fetched) -> AsyncIterator[Output]:
        if task := task_of(request):
            self.answers[task.name] = fetched
        return as_async_generator([])


_END_OF_RECORD = b"\r\n\r\n"
_PAGE_TYPES = re.compile(r"html|json|^(?!image/).*xml|^$")


def saved_pages(
    path: Path, url: str | None, most_bytes: int, encoding: str | None = None
) -> Iterator[Fetched]:
    """`url` is where a single page came from. Raises SourceError or OSError."""
    for response in _saved_responses(path, url, most_bytes):
        yield Fetched.of(Request(response.url), with_encoding(response, encoding))


def _saved_responses(path: Path, url: str | None, most_bytes: int) -> Iterator[Response]:
    with path.open("rb") as file:
        is_packed = file.read(2) == GZIP_START
    try:
        with gzip.open(path) if is_packed else path.open("rb") as file:
            is_warc = file.read(5) == b"WARC/"
            file.seek(0)
            if is_warc:
                yield from _archived(file, most_bytes)
                # warcio swallows the error of a file that ends amid a record's headers.
                file.seek(max(file.tell() - len(_END_OF_RECORD), 0))
                if file.read() != _END_OF_RECORD:
                    raise SourceError("it is cut short")
            else:
                body = _within(most_bytes, file.read(most_bytes + 1))
                yield TextResponse(url or path.resolve().as_uri(), body=body)
    except (EOFError, zlib.error) as error:
        raise SourceError(f"it is damaged ({error})") from None


def _archived(file: BufferedIOBase, most_bytes: int) -> Iterator[Response]:
    """Yield the pages, but no errors, redirects, styles or pictures."""
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    try:
        for record in ArchiveIterator(file):
            head = record.http_headers
            if record.rec_type != "response" or not head or head.get_statuscode()[:1] != "2":
                continue
            if _PAGE_TYPES.search(head.get_header("Content-Type", "").lower()):
                stated = head.get_header("Content-Encoding", "").lower()
                head.remove_header("Content-Encoding")  # warcio would undo only some of them.
                body = _within(most_bytes, record.content_stream().read(most_bytes + 1))
                unpacked = unpack(body, stated.replace(",", " ").split(), most_bytes).body
                body = _within(most_bytes, unpacked or body)  # Some keep it unpacked.
                if record.raw_stream.read(1) == b"" and record.raw_stream.limit:
                    raise SourceError("it is cut short")  # warcio has no error for that.
                headers: dict[str, list[str]] = {}
                for name, value in head.headers:
                    headers.setdefault(name.lower(), []).append(value)
                url = record.rec_headers["WARC-Target-URI"]
                yield TextResponse(url, headers=headers, body=body)
    except ArchiveLoadFailed as error:
        raise SourceError(f"a record is damaged ({str(error).strip()})") from None


def _within(most_bytes: int, body: bytes) -> bytes:
    if len(body) > most_bytes:
        raise SourceError(f"a page is larger than DOWNLOAD_MAXSIZE, {most_bytes:,} bytes")
    return body
