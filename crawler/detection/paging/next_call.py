"""The request for a list's next page, whatever its style of paging.

A style is a function that returns that request, or None. The first that has one decides.
"""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from crawler.common.calls import Call
from crawler.detection.paging import api_styles, button_styles, headers
from crawler.detection.paging.answers import Answer
from crawler.detection.paging.controls import Control
from crawler.detection.paging.next_page import reading_of
from crawler.detection.paging.pager import Pager
from crawler.extraction.links import LinkBase
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector


def _link_header(page: Page, asked: Call, reading: object) -> Call | None:
    if not (url := headers.linked(page, "next")):
        return None
    return asked._replace(url=url) if isinstance(reading, Answer) else _get(url, asked)


def _link_in_html(page: Page, asked: Call, pager: Pager) -> Call | None:
    return _get(pager.next_url, asked) if pager.next_url else None


def _link_in_json(page: Page, asked: Call, answer: Answer) -> Call | None:
    """An API that is searched with a POST wants the same body at each link."""
    if not (found := answer.next_link()):
        return None
    # An API under a folder may write its links from there, and state that as their `base`.
    bases = (f.value for f in answer.facts if f.key == "base" and found[1].startswith("/"))
    base = next((b for b in bases if isinstance(b, str) and page.url.startswith(f"{b}/")), "")
    is_whole = found[1].startswith(f"{urlsplit(base).path}/")
    return asked._replace(url=LinkBase(page.url).resolve(found[1] if is_whole else base + found[1]))


def _link_in_carried_html(page: Page, asked: Call, answer: Answer) -> Call | None:
    return _link_in_html(page, asked, Pager(page.url, answer.html, None)) if answer.html else None


def _bare_rel_next(page: Page, asked: Call, pager: Pager) -> Call | None:
    """Without a pager, `rel=next` is still followed: some users walk from chapter to chapter."""
    is_marked = any(c.is_rel_next and c.href and not c.is_disabled for c in pager.controls)
    url = pager.document.next_link(None) if is_marked and not pager.promise else None
    return _get(url, asked) if url else None


def _get(url: str, asked: Call) -> Call:
    return Call(url, headers=asked.headers)


# Each with the kind of page that it reads.
_STYLES: tuple[tuple[type, Callable[[Page, Call, Any], Call | None]], ...] = (
    (object, _link_header),
    (Pager, _link_in_html),
    (Pager, api_styles.resumption_token),
    (Pager, button_styles.numbered_request),
    (Pager, button_styles.next_button),
    (Pager, button_styles.endless_scroll),
    (Pager, button_styles.next_option),
    (Pager, _bare_rel_next),
    (Answer, _link_in_json),
    (Answer, _link_in_carried_html),
    (Answer, api_styles.continue_object),
    (Answer, api_styles.page_info),
    (Answer, api_styles.search_after),
    (Answer, api_styles.cursor),
    (Answer, api_styles.counted),
    (Answer, api_styles.last_id),
)


def find_next_call(page: Page, asked: Call, items: Selector | None = None) -> Call | None:
    """`asked` is the request that brought the page, and `items` the selector of its rows."""
    call = _by_any_style(page, asked, reading := reading_of(page, items))
    if not call and isinstance(reading, Pager) and reading.answer:
        return _by_any_style(page, asked, reading.answer)
    return call


def _by_any_style(page: Page, asked: Call, reading: Pager | Answer) -> Call | None:
    calls = (style(page, asked, reading) for kind, style in _STYLES if isinstance(reading, kind))
    return next(filter(None, calls), None)


def call_of(page: Page, asked: Call, selector: Selector) -> Call | None:
    """Return the request that `next=SELECTOR` stands for, unless it is a plain link or value."""
    reading = reading_of(page, None)
    if isinstance(reading, Answer):
        found = selector.in_json(reading.root) if selector.is_jmespath else None
        if isinstance(found, dict) and found and not found.keys() & {"href", "url"}:
            return api_styles.continued(asked, found)
        return None
    if "resumptiontoken" in selector.text.lower():
        return api_styles.resumption_token(page, asked, reading)
    if not selector.xpath:
        return None
    tree = reading.document.tree
    for match in tree.select(selector, [tree.root])[0]:
        if not isinstance(match, LexborNode) or not reading.frame.is_shown(match):
            continue
        for control in map(Control, (match, *match.css("a, button, input")[:1])):
            if control.href or control.is_disabled:
                return None
            if call := button_styles.press(page, asked, reading.document, control.node):
                return call
    return None
