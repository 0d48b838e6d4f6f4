"""Sitemaps, their indexes, and RSS and Atom feeds, gzipped or not, read as a stream.

Scrapy's `Sitemap` and `gunzip` are not used: both read a cut-off file as a shorter list.
"""

import gzip
import io
import itertools
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse
from w3lib.encoding import html_to_unicode

from crawler.common.textfile import GZIP_START, SourceError
from crawler.sources.tables import is_url, tidy

# The limits of the sitemap protocol.
MOST_BYTES = 50 << 20
MOST_URLS = 50_000

# How far below each kind of root element the entries lie.
_ENTRY_DEPTHS = {"urlset": 1, "sitemapindex": 1, "feed": 1, "RDF": 1, "rss": 2}


class TooLarge(SourceError):
    """The sitemap is past a limit of the protocol."""


class Location(NamedTuple):
    url: str
    is_sitemap: bool


def read_sitemap(body: bytes) -> Iterator[Location]:
    """Yield what can be read, then raise SourceError if that was not all."""
    try:
        head = io.BufferedReader(_Unpacked(body)).read(1024)
        encoding, _ = html_to_unicode(None, head.lstrip(), default_encoding="utf-8")
        text = io.TextIOWrapper(io.BufferedReader(_Unpacked(body)), encoding, "replace", "")
        start = head.decode(encoding, "replace")
        padding = len(start) - len(start.lstrip("\ufeff \t\r\n"))
        text.read(padding)  # XML allows nothing before its declaration, but sites put it there.
        is_xml = start.startswith("<", padding)
        for count, location in enumerate(_from_xml(text) if is_xml else _from_lines(text), 1):
            if count > MOST_URLS:
                raise TooLarge(f"The sitemap lists more than the {MOST_URLS:,} URLs it may.")
            yield location
    except (ParseError, DefusedXmlException, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise SourceError(f"The sitemap is malformed: {error}.") from None


def _from_xml(text: IO[str]) -> Iterator[Location]:
    parents: list[Element] = []
    for event, element in iterparse(text, ("start", "end")):
        if not parents and (root := _name(element)) not in _ENTRY_DEPTHS:
            raise SourceError(f"This is not a sitemap: it starts with <{root}>.")
        if event == "start":
            parents.append(element)
            continue
        parents.pop()
        if len(parents) == _ENTRY_DEPTHS[root]:
            yield from (Location(url.strip(), root == "sitemapindex") for url in _urls(element))
            parents[-1].clear()


def _urls(entry: Element) -> list[str]:
    """Return the pages that an entry names, without its images, comments and attachments."""
    if _name(entry) == "entry":  # Atom
        links = entry.findall("{*}link[@href]")
        return [link.attrib["href"] for link in links if link.get("rel") in (None, "alternate")]
    if _name(entry) == "item":  # RSS, where a <guid> may stand in for the link.
        guids = [guid for guid in entry.findall("{*}guid") if guid.get("isPermaLink") != "false"]
        return [link.text for link in entry.findall("{*}link") + guids if link.text][:1]
    return [loc.text or "" for loc in entry.findall("{*}loc")]


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _from_lines(text: IO[str]) -> Iterator[Location]:
    urls = (url for url in map(tidy, text) if url and not url.startswith("#"))
    if not is_url(first := next(urls, "")):
        raise SourceError("This is not a sitemap: it is neither XML nor a list of URLs.")
    yield from (Location(url, False) for url in itertools.chain([first], urls))


class _Unpacked(io.RawIOBase):
    """The bytes of a body, unpacked if it is gzipped, up to the limit."""

    def __init__(self, body: bytes) -> None:
        raw = io.BytesIO(body)
        self._source = gzip.GzipFile(fileobj=raw) if body.startswith(GZIP_START) else raw

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "memoryview | bytearray") -> int:  # type: ignore[override]
        try:
            count = self._source.readinto1(buffer)
        except gzip.BadGzipFile as error:
            if not str(error).startswith("Not a gzipped file"):
                raise
            self._source, count = io.BytesIO(), 0  # Stray bytes after a whole, checked stream.
        if self._source.tell() > MOST_BYTES:
            raise TooLarge("The sitemap unpacks to more than the 50 MiB it may.")
        return count
