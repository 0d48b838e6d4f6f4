"""What an answer's headers say of its list."""

import re
from urllib.parse import urljoin

from crawler.detection.paging.answers import whole_number
from crawler.extraction.page import Page

_LINK = re.compile(r'<([^<>]*)>((?:=\s*"(?:\\.|[^"\\])*"|[^,<])*)')  # A target and its parameters.
_PARAMETER = re.compile(r';\s*([\w*-]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^;]*))')
_RANGE = re.compile(r"(?!bytes)(?:\w+[ =])?(?:(\d{1,15})-\d+|\*)/(?:(\d{1,15})|\*)")
_PREFIX = "(?:x-)?(?:wp-|pagination-)?"
TOTAL = re.compile(rf"{_PREFIX}total(?:-?(?:count|results|records|items|entries))?")
PAGE = re.compile(rf"{_PREFIX}(?:current-)?page")
LAST_PAGE = re.compile(rf"{_PREFIX}(?:total-?pages|page-count)")


def linked(page: Page, relation: str) -> str | None:
    """Return the target of `Link: <…>; rel=…`, unless an `anchor` makes it another page's."""
    for target, parameters in _LINK.findall(page.headers.get("link", "")):
        found = reversed(_PARAMETER.findall(parameters))  # Of two, the first counts.
        link = {name.lower(): quoted or bare.strip() for name, quoted, bare in found}
        is_wanted = relation in link.get("rel", "").lower().split()
        if is_wanted and _resolved(page.url, link.get("anchor", "")) == page.url:
            return _resolved(page.url, target)
    return None


def number(page: Page, names: re.Pattern[str]) -> int | None:
    found = (whole_number(value) for name, value in page.headers.items() if names.fullmatch(name))
    return next(found, None)


def content_range(page: Page) -> tuple[int | None, int | None]:
    """Return the offset and the total of `Content-Range: items 0-24/137`."""
    found = _RANGE.fullmatch(page.headers.get("content-range", "").strip())
    return (whole_number(found[1]), whole_number(found[2])) if found else (None, None)


def _resolved(url: str, reference: str) -> str:
    """A malformed reference stays as it is, to be reported by whoever would fetch it."""
    try:
        return urljoin(url, reference)
    except ValueError:
        return reference
