"""The parts of a page: its content, and the menus, footers and sidebars around that."""

from collections.abc import Iterable
from functools import cached_property

from crawler.detection.elements import Element
from crawler.detection.markup_names import words_in

_MENU, _ASIDE = 0.05, 0.35
_BY_TAG = {"nav": _MENU, "footer": _MENU, "header": 0.2, "aside": _ASIDE}
_BY_ROLE = {
    **dict.fromkeys(("navigation", "menu", "menubar", "contentinfo", "banner", "tablist"), _MENU),
    **dict.fromkeys(("complementary", "dialog"), _ASIDE),
}
_BY_WORD = {
    **dict.fromkeys(("nav", "navbar", "navi", "navigation", "subnav", "topnav", "gnav"), 0.1),
    **dict.fromkeys(("menu", "submenu", "megamenu", "mainmenu", "dropdown", "toc"), 0.15),
    **dict.fromkeys(("footer", "foot", "breadcrumb", "breadcrumbs", "cookie", "cookies"), 0.1),
    **dict.fromkeys(("pagination", "pager", "paging", "pagenav", "share", "social"), 0.1),
    **dict.fromkeys(("sidebar", "side", "aside", "related", "popular"), _ASIDE),
    **dict.fromkeys(("header", "modal", "popup", "facet", "facets", "filter", "filters"), _ASIDE),
    **dict.fromkeys(("carousel", "slider", "swiper", "slick", "recommend", "tags"), 0.5),
    **dict.fromkeys(("recommended", "trending", "ranking", "calendar", "references"), 0.5),
    **dict.fromkeys(("archives", "blogroll", "sidebars", "widget", "widgets", "rightcol"), 0.5),
}
_HIDDEN = 0.2


class Regions:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._unlinked_size = root.size - root.linked_size
        self._weights: dict[Element, float] = {root: 1.0}
        self._has_main = any(_is_main(e) and e.size * 5 > root.size for e in _large(root))

    def weight(self, row: Element) -> float:
        """Return 1 for a row in the content, and less the further it is from that."""
        is_outside = self._has_main and not any(map(_is_main, row.ancestors()))
        return self._weight(row.parent or row) * (0.5 if is_outside else 1.0)

    def is_in_menu(self, row: Element) -> bool:
        return self._weight(row.parent or row) < _HIDDEN

    def is_menu(self, element: Element) -> bool:
        return self._own_weight(element) < _HIDDEN

    def is_aside(self, row: Element) -> bool:
        return self._weight(row.parent or row) <= _ASIDE

    def share_of_text(self, rows: Iterable[Element]) -> float:
        """Return how much of the page's text, not counting links, is in the rows."""
        return sum(row.size - row.linked_size for row in rows) / (self._unlinked_size + 1)

    def prose_beside(self, rows: list[Element]) -> int:
        """Count the characters in the content's paragraphs, other than those in the rows."""
        inside = set(rows)
        return sum(p.size for p in self._paragraphs if inside.isdisjoint((p, *p.ancestors())))

    @cached_property
    def asks_for_password(self) -> bool:
        boxes = (e for e in self._root.walk() if e.attributes.get("type") == "password")
        return any(not self.is_aside(box) for box in boxes) and self._unlinked_size < 1500

    @cached_property
    def _paragraphs(self) -> list[Element]:
        long = (e for e in self._root.walk() if e.tag == "p" and e.size - e.linked_size > 80)
        return [paragraph for paragraph in long if not self.is_aside(paragraph)]

    def _weight(self, element: Element) -> float:
        if element not in self._weights:
            around = self._weight(element.parent) if element.parent else 1.0
            self._weights[element] = min(around, self._own_weight(element))
        return self._weights[element]

    def _own_weight(self, element: Element) -> float:
        if element.is_hidden:
            return _HIDDEN
        # `has-sidebar`, or a `nav` that is never closed, lies around the content as well.
        holds_content = element.size - element.linked_size > 0.6 * self._unlinked_size
        if element.tag == "body" or (holds_content and element.linked_size < 0.7 * element.size):
            return 1.0
        role = element.attributes.get("role") or ""
        if weight := _BY_TAG.get(element.tag) or _BY_ROLE.get(role):
            return weight
        if element.size > 0.8 * self._root.size and holds_content:
            return 1.0
        names = (*element.classes, element.attributes.get("id") or "")
        words = {word for name in names for word in words_in(name)}
        if element.linked_size * 3 < element.size:
            words.discard("menu")  # Not of links, so it may be a restaurant's.
        return min((_BY_WORD.get(word, 1.0) for word in words), default=1.0)


def _is_main(element: Element) -> bool:
    return element.tag == "main" or element.attributes.get("role") == "main"


def _large(root: Element) -> list[Element]:
    found = [root]
    for element in found:
        found += [child for child in element.children if child.size * 5 > root.size]
    return found
