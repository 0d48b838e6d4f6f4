"""Sitemaps and their indexes: XML or plain text, gzipped or not, read as a stream."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from crawler.sources import SourceError
from crawler.sources.tables import is_url, tidy

# The limits of the sitemap protocol.
MOST_BYTES = 50 << 20
MOST_URLS = 50_000


class TooLarge(SourceError):
    pass


class Location(NamedTuple):
    url: str
    is_sitemap: bool


def read_sitemap(body: bytes) -> Iterator[Location]:
    """Yield what can be read, then raise SourceError if that was not all."""
    try:
        stream = io.BufferedReader(_Bounded(body))
        head = stream.peek(1024)
        padding = len(head) - len(head.lstrip(b"\xef\xbb\xbf \t\r\n"))
        stream.read(padding)  # XML allows nothing before its declaration, but sites put it there.
        is_xml = head[padding:].startswith((b"<", b"\xff\xfe<", b"\xfe\xff\0<"))
        for count, location in enumerate(_xml(stream) if is_xml else _text(stream), 1):
            if count > MOST_URLS:
                raise TooLarge(f"The sitemap lists more than the {MOST_URLS:,} URLs it may.")
            yield location
    except (ParseError, DefusedXmlException, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise SourceError(f"The sitemap is malformed: {error}.") from None


def _xml(stream: IO[bytes]) -> Iterator[Location]:
    root, depth = None, 0
    for event, element in iterparse(stream, ("start", "end")):
        name = element.tag.rpartition("}")[2]
        if root is None:
            if name not in ("urlset", "sitemapindex"):
                raise SourceError(f"This is not a sitemap: it starts with <{name}>.")
            root = element
        depth += 1 if event == "start" else -1
        if event == "end" and depth == 2 and name == "loc":  # Deeper ones are images and videos.
            yield Location((element.text or "").strip(), root.tag.endswith("sitemapindex"))
        elif event == "end" and depth == 1:
            root.clear()


def _text(stream: IO[bytes]) -> Iterator[Location]:
    seen = False
    for line in stream:
        if (url := tidy(line.decode(errors="replace"))) and not url.startswith("#"):
            if not (seen or is_url(url)):
                raise SourceError("This is not a sitemap: it is neither XML nor a list of URLs.")
            seen = True
            yield Location(url, False)


class _Bounded(io.RawIOBase):
    def __init__(self, body: bytes) -> None:
        raw = io.BytesIO(body)
        self._source = gzip.GzipFile(fileobj=raw) if body.startswith(b"\x1f\x8b") else raw

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "memoryview | bytearray") -> int:  # type: ignore[override]
        count = self._source.readinto(buffer)
        if self._source.tell() > MOST_BYTES:
            raise TooLarge("The sitemap unpacks to more than the 50 MiB it may.")
        return count
