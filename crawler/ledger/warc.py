"""pages.warc.gz: the kept pages, each a gzipped WARC record."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from http.client import responses
from typing import IO, Any, NamedTuple

from isal import isal_zlib
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordbuilder import RecordBuilder
from warcio.recordloader import ArcWarcRecordLoader
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import BufferWARCWriter

from crawler.common.text import iso_time
from crawler.ledger.folder import SIGNATURE
from crawler.ledger.records import Note, Record, Topic
from crawler.version import VERSION as RELEASE

VERSION = 1
OFFSETS, VARIANTS = "kept", "variant"
_WARC = "1.1"
_OUR_HEADER = "Polite-Crawler-Request"
_BUILDER = RecordBuilder(_WARC)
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
    return _packed(_BUILDER.create_warcinfo_record("", info | {f"{SIGNATURE}-version": VERSION}))


def page_record(page: KeptPage) -> bytes:
    headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in page.headers]
    status, size = f"{page.status} {responses.get(page.status, 'Status')}", len(page.body)
    head = _RawHeaders(status, [*headers, ("Content-Length", str(size))], protocol="HTTP/1.1")
    fields = {"WARC-Date": page.fetched_at, _OUR_HEADER: json.dumps(page.request)}
    body = io.BytesIO(page.body)
    return _packed(
        _BUILDER.create_warc_record(page.url, "response", body, size, "", fields, None, head)
    )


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


class _RawHeaders(StatusAndHeaders):  # type: ignore[misc]
    def to_ascii_bytes(self, filter_func: object = None) -> bytes:
        """warcio would escape a header that is not ASCII, and so alter the page."""
        return bytes(self.to_str().encode("latin-1") + b"\r\n")


def _packed(record: Any) -> bytes:
    """isal packs several times as fast as the zlib that warcio would use."""
    writer = BufferWARCWriter(gzip=False, warc_version=_WARC)
    writer.write_record(record)
    return isal_zlib.compress(writer.get_contents(), 1, _GZIP)


def _unzip_one(file: IO[bytes]) -> bytes:
    unzipper, parts = isal_zlib.decompressobj(_GZIP), []
    while not unzipper.eof:
        if not (data := file.read(_CHUNK)):
            raise ArchiveError("a record is cut short")
        parts.append(unzipper.decompress(data))
    return b"".join(parts)
