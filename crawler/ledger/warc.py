"""pages.warc.gz: the kept pages, each a gzipped WARC record."""

import hashlib
import io
import json
from base64 import b32encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from http.client import responses
from typing import IO, Any, NamedTuple
from uuid import uuid4

from isal import isal_zlib
from scrapy.http import Headers
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecordLoader

from crawler.common.text import iso_time
from crawler.ledger.folder import SIGNATURE
from crawler.ledger.records import Note, Record, Topic
from crawler.version import VERSION as RELEASE

VERSION = 1
OFFSETS, VARIANTS = "kept", "variant"
_WARC = "1.1"
_OUR_HEADER = "Polite-Crawler-Request"
_DAMAGE: Any = (ValueError, TypeError, LookupError, ArchiveLoadFailed, isal_zlib.error)
_GZIP = 31
_CHUNK = 1 << 14


class ArchiveError(Exception):
    """The archive cannot be read at some point."""


@dataclass(slots=True)
class KeptPage:
    url: str  # After any redirect.
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes  # Unpacked.
    fetched_at: str = field(default_factory=iso_time)
    # How it was asked for: `id`, `url`, `ok`, `method` and, if it is text, its `encoding`.
    request: dict[str, Any] = field(default_factory=dict)

    def scrapy_headers(self) -> Headers:
        headers = Headers()
        for name, value in self.headers:
            headers.appendlist(name, value)
        return headers


class PageNote(NamedTuple):
    """What `scrapy extract` needs beside the record. It may hold secrets, so the ledger has it."""

    offset: int
    url: str  # After any redirect.
    fetched_at: str  # With its time zone.
    kind: str
    request: str | None  # As first made. None for a detail page: its row makes it anew.
    is_redirected: bool


class KeptRecord(Record):
    offsets = Topic[int](OFFSETS)  # A request's digest -> its page, if that can be revalidated.
    variants = Topic[str](VARIANTS)  # The same digest -> whose page it is, if not everyone's.
    # For `scrapy extract`, so only of a crawl by `list_pages`.
    pages = Topic[Sequence[Any]]("page")  # Request id -> the PageNote of its latest record.
    arguments = Note[dict[str, Any]]({})
    settings = Note[dict[str, Any]]({})


def first_record() -> bytes:
    info = {"software": f"{SIGNATURE}/{RELEASE}", "format": f"WARC File Format {_WARC}"}
    block = _lines(info | {f"{SIGNATURE}-version": VERSION}).encode()
    fields = {"WARC-Type": "warcinfo", "WARC-Date": iso_time()}
    return _record(fields, "application/warc-fields", block)


def page_record(page: KeptPage) -> bytes:
    status = f"HTTP/1.1 {page.status} {responses.get(page.status, 'Status')}".encode()
    lines = [status, *map(b": ".join, page.headers), b"Content-Length: %d" % len(page.body)]
    fields = {
        "WARC-Type": "response",
        "WARC-Date": page.fetched_at,
        "WARC-Target-URI": page.url,
        "WARC-Payload-Digest": _digest(page.body),
        _OUR_HEADER: json.dumps(page.request),
    }
    block = b"\r\n".join([*lines, b"", page.body])
    return _record(fields, "application/http; msgtype=response", block)


def read_page(file: IO[bytes], offset: int) -> KeptPage:
    file.seek(offset)
    try:
        data = io.BytesIO(_unzip_one(file))
        record = ArcWarcRecordLoader().parse_record_stream(data, no_record_parse=True)
        if record.rec_type != "response":
            raise ArchiveError("a page is not where it was")
        # warcio would take the bytes of a header for UTF-8.
        head, _, body = record.raw_stream.read().partition(b"\r\n\r\n")
        status, *lines = head.split(b"\r\n")
        headers, fields = [line.partition(b": ")[::2] for line in lines], record.rec_headers
        url, date, request = (fields[n] for n in ("WARC-Target-URI", "WARC-Date", _OUR_HEADER))
        return KeptPage(url, int(status.split()[1]), headers, body, date, json.loads(request))
    except _DAMAGE as error:
        raise ArchiveError(f"a record is damaged ({error})") from None


def _record(fields: dict[str, str], content_type: str, block: bytes) -> bytes:
    """warcio's writer would escape a header that is not ASCII, and takes several times as long."""
    fields = fields | {
        "WARC-Record-ID": f"<urn:uuid:{uuid4()}>",
        "WARC-Block-Digest": _digest(block),
        "Content-Type": content_type,
        "Content-Length": str(len(block)),
    }
    head = f"WARC/{_WARC}\r\n{_lines(fields)}\r\n".encode()
    return isal_zlib.compress(b"".join([head, block, b"\r\n\r\n"]), 1, _GZIP)


def _lines(fields: dict[str, Any]) -> str:
    return "".join([f"{name}: {value}\r\n" for name, value in fields.items()])


def _digest(data: bytes) -> str:
    return f"sha1:{b32encode(hashlib.sha1(data).digest()).decode()}"


def _unzip_one(file: IO[bytes]) -> bytes:
    unzipper, parts = isal_zlib.decompressobj(_GZIP), []
    while not unzipper.eof:
        if not (data := file.read(_CHUNK)):
            raise ArchiveError("a record is cut short")
        parts.append(unzipper.decompress(data))
    return b"".join(parts)
