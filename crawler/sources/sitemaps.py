"""Sitemaps, their indexes, and RSS and Atom feeds, gzipped or not.

Scrapy's `Sitemap` and `gunzip` are not used: both read a cut-off file as a shorter list.
"""

import io
import itertools
from collections.abc import Iterator
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse
from w3lib.encoding import html_to_unicode

from crawler.common.compression import unpack
from crawler.common.textfile import GZIP_START, SourceError
from crawler.sources.tables import is_url, tidy

# The limits of the sitemap protocol.
MOST_BYTES = 50 << 20
MOST_URLS = 50_000

_SITEMAPS, _FEEDS = ("urlset", "sitemapindex"), ("feed", "rdf", "rss")


class TooLarge(SourceError):
    """The sitemap is past a limit of the protocol."""


class Location(NamedTuple):
    url: str
    is_sitemap: bool


def read_sitemap(body: bytes) -> Iterator[Location]:
    """Yield what can be read, then raise SourceError if that was not all."""
    body, is_whole = unpack(body, ["gzip"] if body.startswith(GZIP_START) else [], MOST_BYTES)
    if len(body) > MOST_BYTES:
        raise TooLarge("The sitemap unpacks to more than the 50 MiB it may.")
    encoding, _ = html_to_unicode(None, body[:1024].lstrip(), default_encoding="utf-8")
    start = body[:1024].decode(encoding, "replace")
    padding = len(start) - len(start.lstrip("\ufeff \t\r\n"))
    text = io.TextIOWrapper(io.BytesIO(body), encoding, "replace", newline="")
    text.read(padding)  # XML allows nothing before its declaration, but sites put blanks there.
    lines = (line for line in text if is_whole or line.endswith(("\r", "\n")))
    locations = _from_xml(text) if start.startswith("<", padding) else _from_lines(lines)
    problem = "" if is_whole else "its gzip is cut off or damaged"
    try:
        for count, location in enumerate(locations, 1):
            if count > MOST_URLS:
                raise TooLarge(f"The sitemap lists more than the {MOST_URLS:,} URLs it may.")
            yield location
    except (ParseError, DefusedXmlException) as error:
        problem = problem or str(error)
    if problem:
        raise SourceError(f"The sitemap is malformed: {problem}.")


def _from_xml(text: IO[str]) -> Iterator[Location]:
    parents: list[Element] = []
    for event, element in iterparse(text, ("start", "end")):
        if not parents and (root := _name(element)) not in _SITEMAPS + _FEEDS:
            raise SourceError(f"This is not a sitemap: it starts with <{root}>.")
        if event == "start":
            parents.append(element)
            continue
        parents.pop()
        name = _name(element)
        if root in _FEEDS and name in ("item", "entry"):
            urls = _links(element)
        elif root in _SITEMAPS and len(parents) == 1:
            urls = [loc.text or "" for loc in element if _name(loc) == "loc"]
        else:
            continue
        is_sitemap = root == "sitemapindex" or name == "sitemap"
        for url in list(filter(None, map(str.strip, urls))) or [_words(element)]:
            yield Location(url, is_sitemap)
        parents[-1].remove(element)


def _links(entry: Element) -> list[str]:
    """Return the pages that a feed's entry names, without its comments and attachments."""
    links = [child for child in entry if _name(child) == "link"]
    written = [link.text for link in links if link.text and link.text.strip()]
    alternates = [
        link.attrib["href"]
        for link in links
        if "href" in link.attrib and link.get("rel", "alternate").endswith("alternate")
    ]
    # Without a link, the entry's id is often the page's URL.
    ids = [c.text or "" for c in entry if _name(c) in ("guid", "id")] + [*entry.attrib.values()]
    return written[:1] or alternates or [id for id in ids if is_url(id.strip())][:1]


def _words(entry: Element) -> str:
    """Stand in for the URL of an entry in which we find none, so that it is recorded as failed."""
    if is_url(own_text := (entry.text or "").strip()):
        return own_text
    words = " ".join([*entry.attrib.values(), *entry.itertext()]).split()
    return " ".join([f"<{_name(entry)}>", *words])[:200]


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def _from_lines(lines: Iterator[str]) -> Iterator[Location]:
    urls = (url for url in map(tidy, lines) if url and not url.startswith("#"))
    if not is_url(first := next(urls, "")):
        raise SourceError("This is not a sitemap: it is neither XML nor a list of URLs.")
    yield from (Location(url, False) for url in itertools.chain([first], urls))
