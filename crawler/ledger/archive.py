"""pages.warc.gz: the kept pages, each a gzipped WARC record.

warcio reads them. They are written here, since its writer would take as long as the whole crawl.
"""

import base64
import hashlib
import json
import uuid
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.client import responses
from pathlib import Path
from typing import IO, Any

from isal import isal_zlib

from crawler.common.text import iso_time
from crawler.ledger.folder import SIGNATURE
from crawler.version import VERSION as RELEASE

VERSION = 1
_OUR_HEADER = "Polite-Crawler-Request"
_GZIP = 31


class ArchiveError(Exception):
    """The archive cannot be read at some point."""


@dataclass(slots=True)
class KeptPage:
    url: str  # After any redirect.
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes  # Unpacked.
    fetched_at: str = field(default_factory=iso_time)
    # How it was asked for: `id`, `url` and `ok`; from list_pages also what its callback needs.
    request: dict[str, Any] = field(default_factory=dict)


def first_record() -> bytes:
    info = f"software: {SIGNATURE}/{RELEASE}\r\nformat: WARC File Format 1.1\r\n"
    info += f"{SIGNATURE}-version: {VERSION}\r\n"
    return _record("warcinfo", iso_time(), "application/warc-fields", {}, info.encode())


def page_record(page: KeptPage) -> bytes:
    status = f"HTTP/1.1 {page.status} {responses.get(page.status, 'Status')}\r\n".encode()
    headers = [*page.headers, (b"Content-Length", b"%d" % len(page.body))]
    head = status + b"".join(b"%b: %b\r\n" % header for header in headers) + b"\r\n"
    digest = base64.b32encode(hashlib.sha1(page.body).digest()).decode()
    fields = {
        "WARC-Target-URI": page.url,
        "WARC-Payload-Digest": f"sha1:{digest}",
        _OUR_HEADER: json.dumps(page.request),
    }
    kind = "application/http; msgtype=response"
    return _record("response", page.fetched_at, kind, fields, head + page.body)


def read_pages(path: Path) -> Iterator[tuple[int, KeptPage]]:
    """Yield each page, with the offset at which `read_page` finds it."""
    with path.open("rb") as file:
        yield from _pages_from(file)


def read_page(file: IO[bytes], offset: int) -> KeptPage:
    file.seek(offset)
    for _, page in _pages_from(file):
        return page
    raise ArchiveError("it ends too early")


def _record(kind: str, date: str, content_type: str, fields: dict[str, str], block: bytes) -> bytes:
    lines = [
        "WARC/1.1",
        f"WARC-Type: {kind}",
        f"WARC-Record-ID: <urn:uuid:{uuid.uuid4()}>",
        f"WARC-Date: {date}",
        *(f"{name}: {value}" for name, value in fields.items()),
        f"Content-Type: {content_type}",
        f"Content-Length: {len(block)}\r\n\r\n",
    ]
    return isal_zlib.compress(b"%b%b\r\n\r\n" % ("\r\n".join(lines).encode(), block), 1, _GZIP)


def _pages_from(file: IO[bytes]) -> Iterator[tuple[int, KeptPage]]:
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    records = ArchiveIterator(file, no_record_parse=True)
    try:
        for record in records:
            block, fields = record.raw_stream.read(), record.rec_headers
            if len(block) != record.length:  # warcio reads a cut record short, with no error.
                raise ArchiveError("a record is cut short")
            if record.rec_type == "response":
                head, _, body = block.partition(b"\r\n\r\n")
                status, *lines = head.split(b"\r\n")
                headers = [(line.partition(b": ")[::2]) for line in lines]
                request = json.loads(fields.get(_OUR_HEADER, "{}"))
                url, date = fields["WARC-Target-URI"], fields["WARC-Date"]
                page = KeptPage(url, int(status.split()[1]), headers, body, date, request)
                yield records.get_record_offset(), page
    except (ArchiveLoadFailed, ValueError, IndexError, EOFError, zlib.error) as error:
        raise ArchiveError(f"a record is damaged ({error})") from None
