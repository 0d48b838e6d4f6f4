"""pages.warc.gz: the kept pages, each a gzipped WARC record.

Any WARC reader opens the file. We do not write it with warcio, which takes as long for a record
as the rest of the crawl does for its page.
"""

import base64
import hashlib
import json
import os
import uuid
from dataclasses import dataclass, field
from http.client import responses
from typing import IO, Any, NamedTuple

from isal import isal_zlib

from crawler.common.text import iso_time
from crawler.ledger.folder import SIGNATURE
from crawler.version import VERSION as RELEASE

VERSION = 1
_OUR_HEADER = "Polite-Crawler-Request"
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
    callback: str
    request: str | None  # As first made. None for a detail page: its row makes it anew.
    is_redirected: bool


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


def read_page(file: IO[bytes], offset: int) -> KeptPage:
    file.seek(offset)
    if page := _next_page(file):
        return page
    raise ArchiveError("a page is not where it was")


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


def _next_page(file: IO[bytes]) -> KeptPage | None:
    """Read one record. None if it is no response."""
    try:
        lines, _, block = _unzip_one(file).partition(b"\r\n\r\n")
        fields = dict(line.partition(": ")[::2] for line in lines.decode().split("\r\n"))
        if fields["WARC-Type"] != "response":
            return None
        head, _, body = block[: int(fields["Content-Length"])].partition(b"\r\n\r\n")
        status, *header_lines = head.split(b"\r\n")
        headers = [line.partition(b": ")[::2] for line in header_lines]
        request = json.loads(fields.get(_OUR_HEADER, "{}"))
        url, date = fields["WARC-Target-URI"], fields["WARC-Date"]
        return KeptPage(url, int(status.split()[1]), headers, body, date, request)
    except (ValueError, LookupError, isal_zlib.error) as error:  # type: ignore[misc]
        raise ArchiveError(f"a record is damaged ({error})") from None


def _unzip_one(file: IO[bytes]) -> bytes:
    unzipper, parts = isal_zlib.decompressobj(_GZIP), []
    while not unzipper.eof:
        if not (data := file.read(_CHUNK)):
            raise ArchiveError("a record is cut short")
        parts.append(unzipper.decompress(data))
    file.seek(-len(unzipper.unused_data), os.SEEK_CUR)
    return b"".join(parts)
