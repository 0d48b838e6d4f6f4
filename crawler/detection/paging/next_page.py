"""Finds the link to a list's next page, and a selector for it that holds on later pages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.detection.paging import controls
from crawler.detection.paging.answers import Answer
from crawler.detection.paging.controls import CURRENT, Control
from crawler.detection.paging.pager import Pager
from crawler.detection.paging.words import Says, label_says, name_says, words_in_name
from crawler.extraction.css import ancestry
from crawler.extraction.documents import JsonDocument
from crawler.extraction.links import LinkBase
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector

NEEDS_SCRIPT = "The pager needs JavaScript. To follow it, add -a render=auto."
_FORWARD = set(Says) - {Says.NOTHING, Says.ELSEWHERE}
_MOST_SELECTORS_TRIED = 30
_CSS_NAME = re.compile(r"[.#][A-Za-z_][A-Za-z_-]*")  # Without digits, which change with the page.
_QUOTABLE = re.compile(r'[^"\\\d\0-\x1f]+')

_CURSOR_KEY = re.compile(r"next(?:page)?(?:cursor|token|offset)?|endcursor|continuation(?:token)?")


@dataclass(frozen=True)
class NextPage:
    url: str | None = None
    selector: str | None = None  # None with a URL if nothing short would hold on later pages.
    obstacle: str = ""  # If the list seems to go on but there is no URL, a sentence on why.


def find_next_page(page: Page, items: Selector | None = None) -> NextPage:
    """It is quicker and surer with `items`, the selector of the rows."""
    reading = reading_of(page, items)
    if isinstance(reading, Answer):
        return _in_json(page.url, reading)
    if url := reading.next_url:
        return NextPage(url, _selector_for(reading, url))
    return NextPage(obstacle=NEEDS_SCRIPT if reading.promise else "")


_latest: tuple[Page, Selector | None, Pager | Answer] | None = None


def reading_of(page: Page, items: Selector | None) -> Pager | Answer:
    """A crawl asks for a page's claims and its next page in turn, so the latest is kept."""
    global _latest
    if (latest := _latest) and latest[0] is page and latest[1] == items:
        return latest[2]
    document = page.parse(items)
    if isinstance(document, JsonDocument):
        reading: Pager | Answer = Answer(document.root, items, document)
    else:
        reading = Pager(page.url, document, items)
    _latest = page, items, reading
    return reading


def _selector_for(pager: Pager, url: str) -> str | None:
    links = sorted((c for u, c in pager.links if u == url), key=lambda c: not c.is_rel_next)
    texts = [text for link in links for text in _selectors_for(link)]
    texts += _selectors_after(pager.next_numbers[url]) if url in pager.next_numbers else []
    tried = (Selector.parse("next", text) for text in texts[:_MOST_SELECTORS_TRIED])
    return next((s.text for s in tried if pager.document.next_link(s) == url), None)


def _selectors_for(link: Control) -> list[str]:
    """Return selectors that name what marks the link as the next, the plainest first."""
    paths = [f"{link.node.tag}[rel~=next]"] if link.is_rel_next else []
    paths += [f"a{name}" for name in _forward_names(link.node)]
    paths += [f'a[{name}="{label}"]' for name, label in _forward_labels(link.node)]
    paths += [f"{name} a" for n in controls.wrappers_of(link.node) for name in _forward_names(n)]
    scoped = [f"{scope} {path}" for scope in _scopes(link.node) for path in paths]
    return [*paths, *scoped, *(f"//a[{test}]" for test in _xpath_tests(link))]


def _xpath_tests(link: Control) -> Iterator[str]:
    if label_says(link.text) in _FORWARD:
        if _QUOTABLE.fullmatch(link.text):
            yield f'normalize-space()="{link.text}"'
        words = re.findall(r'[^\s"\d]+', link.text)
        yield from (f'contains(.,"{word}")' for word in words if label_says(word) in _FORWARD)
    for node in link.inside[1:]:
        yield from (f'.//@{name}="{label}"' for name, label in _forward_labels(node))
        yield from (f'.//*[contains(@class,"{name[1:]}")]' for name in _forward_names(node))
        file = (node.attributes.get("src") or "").rpartition("/")[2]
        if _QUOTABLE.fullmatch(file) and name_says(file) in _FORWARD:
            yield f'.//img[contains(@src,"{file}")]'


def _selectors_after(current: LexborNode) -> list[str]:
    """Return selectors for the link that follows the number of this page."""
    marks = []
    for node in filter(controls.is_current, islice(ancestry(current), 3)):
        marks += [f"{node.tag}{n}" for n in _names(node) if CURRENT.search(words_in_name(n))]
        marks += ["[aria-current]"] if node.attributes.get("aria-current") else []
    marks += [tag for tag in ("b", "strong", "em", "span") if tag == current.tag]
    steps = [f"{mark} {after}" for mark in marks for after in ("+ a", "+ * a", "~ a")]
    return [f"{scope} {step}" for scope in _scopes(current) for step in steps]


def _scopes(node: LexborNode) -> list[str]:
    outer = islice(ancestry(node.parent), controls.LEVELS)
    names = [name for n in outer if not controls.is_current(n) for name in _names(n)]
    return sorted(names, key=lambda name: "pag" not in name.lower())


def _forward_labels(node: LexborNode) -> list[tuple[str, str]]:
    labels = ((name, node.attributes.get(name) or "") for name in controls.LABELS)
    quotable = ((name, text) for name, text in labels if _QUOTABLE.fullmatch(text))
    return [(name, text) for name, text in quotable if label_says(text) in _FORWARD]


def _forward_names(node: LexborNode) -> list[str]:
    return [name for name in _names(node) if name_says(name) in _FORWARD]


def _names(node: LexborNode) -> list[str]:
    names = [*(f".{name}" for name in controls.classes_of(node)), f"#{node.id or ''}"]
    return list(filter(_CSS_NAME.fullmatch, names))


def _in_json(url: str, answer: Answer) -> NextPage:
    if found := answer.next_link():
        return NextPage(LinkBase(url).resolve(found[1]), found[0])
    for path, _, _, value in answer.named(_CURSOR_KEY):
        if value and type(value) in (str, int):
            advice = f"Give next={path}, and cursor=NAME for the query parameter that takes it."
            return NextPage(obstacle=f"{path} names the next page, but is not a URL. {advice}")
    return NextPage()
