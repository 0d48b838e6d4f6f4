"""Selectors for a pager's link that should hold on later pages too: none has a page's number."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.detection.next_page_links import Control, classes_of, is_marked_current
from crawler.detection.next_page_words import Says, label_says, name_says
from crawler.extraction.css import ancestry

_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]*")
_QUOTABLE = re.compile(r'[^"\\\d\0-\x1f]+')
_FORWARD = (Says.NEXT_PAGE, Says.NEXT, Says.MORE, Says.ARROW, Says.DOUBLE_ARROW)


def selectors_for(control: Control) -> Iterator[str]:
    """Yield selectors that name what marks the link as the next, the plainest first."""
    paths = list(_css_for(control))
    yield from paths
    yield from (f"{scope} {path}" for scope in _scopes(control.node) for path in paths)
    tests = list(_xpath_tests(control))
    yield from (f"//a[{test}]" for test in tests)
    for node in islice(ancestry(control.node.parent), 4):
        for name in filter(_NAME.fullmatch, classes_of(node)):
            yield from (f'//*[contains(@class,"{name}")]//a[{test}]' for test in tests)


def selectors_after(current: LexborNode) -> Iterator[str]:
    """Yield selectors for the link that follows the number of this page."""
    marks = []
    for node in islice(ancestry(current), 3):
        if is_marked_current(node):
            marks += [f"{node.tag}{name}" for name in _names(node) if _is_current_name(name)]
            marks += ["[aria-current]"] if node.attributes.get("aria-current") else []
    if current.tag in ("b", "strong", "em", "span"):
        marks.append(current.tag)
    for scope in _scopes(current):
        for mark in marks:
            yield from (f"{scope} {mark} {after}" for after in ("+ a", "+ * a", "~ a"))


def _css_for(control: Control) -> Iterator[str]:
    node = control.node
    if control.is_rel_next:
        yield f"{node.tag}[rel~=next]"
    yield from (f"a{name}" for name in _next_names(node))
    for attribute in ("aria-label", "title"):
        if _is_forward_label(label := control.attributes.get(attribute) or ""):
            yield f'a[{attribute}="{label}"]'
    yield from (f"{name} a" for wrapper in control.wrappers for name in _next_names(wrapper))


def _xpath_tests(control: Control) -> Iterator[str]:
    if _is_forward_label(text := control.text):
        yield f'normalize-space()="{text}"'
    if label_says(text) in _FORWARD:
        words = re.findall(r'[^\s"\d]+', text)
        yield from (f'contains(.,"{word}")' for word in words if label_says(word) in _FORWARD)
    for node in control.inside[1:]:
        for attribute in ("alt", "title", "aria-label"):
            if _is_forward_label(label := node.attributes.get(attribute) or ""):
                yield f'.//@{attribute}="{label}"'
        for name in classes_of(node):
            if _NAME.fullmatch(name) and name_says(name) in _FORWARD:
                yield f'.//*[contains(@class,"{name}")]'
        file = (node.attributes.get("src") or "").rpartition("/")[2]
        if _QUOTABLE.fullmatch(file) and name_says(file) in _FORWARD:
            yield f'.//img[contains(@src,"{file}")]'


def _is_forward_label(label: str) -> bool:
    return bool(_QUOTABLE.fullmatch(label)) and label_says(label) in _FORWARD


def _is_current_name(name: str) -> bool:
    return bool(re.search("cur|act|sel|on$|now|this|here", name, re.IGNORECASE))


def _scopes(node: LexborNode) -> list[str]:
    outer = (n for n in islice(ancestry(node.parent), 4) if not is_marked_current(n))
    return sorted((name for n in outer for name in _names(n)), key=lambda s: "pag" not in s.lower())


def _next_names(node: LexborNode) -> list[str]:
    return [name for name in _names(node) if name_says(name) in _FORWARD]


def _names(node: LexborNode) -> list[str]:
    names = [*(f".{name}" for name in classes_of(node)), f"#{node.attributes.get('id') or ''}"]
    return [name for name in names if _NAME.fullmatch(name[1:])]
