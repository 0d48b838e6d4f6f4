"""Resolves links as a browser does (WHATWG URL)."""

import codecs
import re
import string
from functools import lru_cache
from urllib.parse import quote, urljoin

from ada_url import join_url

_AROUND = "".join(map(chr, range(33))) + "\xa0"
_ORIGIN = re.compile(r"https?://[^/?#]+")
# Most links are of this kind, which needs only the origin in front.
_PLAIN_PATH = re.compile(r"(?!//)(?:/(?!\.)[\w~+,;=&:@.-]*)+(?:\?[\w~+,;=&:@./%-]+)?", re.ASCII)
_QUERY = re.compile(r"[^?#]*\?([^#]*)")
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_SAFE_IN_QUERY = re.sub("[\"#<>']", "", string.punctuation)


class LinkBase:
    """What the links of one page are relative to: its URL, or the `href` of its `<base>`."""

    def __init__(self, url: str, encoding: str = "utf-8", href: str | None = None) -> None:
        is_unicode = codecs.lookup(encoding).name.startswith(("utf", "ascii"))
        self._url, self._encoding = url, None if is_unicode else encoding
        if href and _ORIGIN.match(base := self._join(href)):
            self._url = base
        start = _ORIGIN.match(self._url)
        self._origin = _origin_of(start[0]) if start else None

    def resolve(self, link: str) -> str:
        """Return the URL that a browser would request, or the link itself if there is none."""
        if self._origin and _PLAIN_PATH.fullmatch(link):
            return self._origin + link
        return self._join(link)

    def readable(self, link: str) -> str:
        """Like `resolve`, but `/café` stays as it is wherever that means the same URL."""
        if self._origin and _PLAIN_PATH.fullmatch(link):
            return self._origin + link
        link = link.removesuffix("#")
        url = self.resolve(link)
        if (link and url.endswith(link)) or "\\" in link:
            return url
        try:
            written = urljoin(self._url, link.strip())
            return written if written == url or join_url(url, written) == url else url
        except ValueError:
            return url

    def _join(self, link: str) -> str:
        link = link.strip(_AROUND)
        try:
            url = join_url(self._url, link)
            if self._encoding and not link.isascii() and _ORIGIN.match(url):
                return join_url(self._url, _with_query_in(self._encoding, link))
        except ValueError:
            return link
        return url


@lru_cache(maxsize=256)
def _origin_of(start: str) -> str | None:
    try:
        return join_url(start, "/").removesuffix("/")
    except ValueError:
        return None


def _with_query_in(encoding: str, link: str) -> str:
    def escaped(characters: re.Match[str]) -> str:
        data = characters[0].encode(encoding, "xmlcharrefreplace")
        return quote(re.sub(rb"&#(\d+);", rb"%26%23\1%3B", data), _SAFE_IN_QUERY)

    if not (query := _QUERY.match(link)):
        return link
    return link[: query.start(1)] + _NOT_ASCII.sub(escaped, query[1]) + link[query.end() :]
