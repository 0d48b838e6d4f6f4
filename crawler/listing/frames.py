"""Whether a page is like the site's own pages. It goes by markup, so it holds in any language."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from lxml import etree
from scrapy.utils.datatypes import LocalCache
from selectolax.lexbor import LexborNode

from crawler.extraction.css import elements_among
from crawler.extraction.documents import JsonDocument
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.looks import HEADINGS, SUGGESTING_NAME, is_closed, name_of
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector
from crawler.extraction.xml_document import XmlDocument
from crawler.fetched import Fetched
from crawler.items import PageError
from crawler.ledger.records import Note, Record, Storage
from crawler.listing.driver import Driver
from crawler.listing.ending import CUT_SHORT
from crawler.pacing.suspicion import words_of

USUAL_DETAILS = "some more detail pages"  # A topic to wait for.
LEAST_SHARED = 0.4  # Of a list page's frame. One with no rows has lost its pager, and perhaps more.
MOST_NEW_TEXTS = 8  # A notice with a few hints.
DEEPEST_ARRAY, MOST_LINKS, MOST_BOXES = 4, 50, 2
LEAST_DETAILS, ENOUGH_DETAILS, MOST_DETAILS = 3, 8, 50
MOST_OWNERS = 20_000
UNMATCHED_ROWS = "The page seems to have rows, but the selectors match none of them."
_ON_EVERY_PAGE = {"html", "head", "body", "meta"}
_UNREAD = {"script", "style", "noscript", "template", "option", "title"}
_LINK_START = re.compile(r"(?:\w+://[^/]+|(?!\w+:))[^#]*\w[/=]")
_DIGITS = re.compile(r"\d+")

Row = Mapping[str, Any]


class Frame(NamedTuple):
    """What a page has outside its rows."""

    markup: Sequence[str]
    texts: Sequence[int]  # Checksums.
    row_markup: Sequence[str]  # The classes that only its rows have inside.
    row_links: Sequence[str] = ()  # How the links begin that only its rows have.

    @classmethod
    def of(cls, page: Page, items: Selector | None) -> "Frame":
        document = page.parse(items)
        if isinstance(document, JsonDocument):
            return cls([path for path, has in _arrays(document.root).items() if has], (), ())
        if isinstance(document, XmlDocument):  # An answer in its format is the site's own.
            records = (items and document.rows(items)) or ()
            return cls((), (), sorted(_tags_in(records[:1]) - _tags_beside(records[:1])))
        rows = elements_among(document.rows(items)) if items else []
        outside = list(_nodes(document.root, {row.mem_id for row in rows}))
        markup = _markup(outside)
        inside = [node for row in rows for node in _nodes(row, set())]
        classes = sorted(name for name in _markup(inside) - markup if "." in name)
        links = sorted(_link_starts(inside) - _link_starts(outside))[:MOST_LINKS]
        return cls(sorted(markup), sorted(_texts(outside)), classes, links)

    def why_unlike(self, page: Page, items: Selector | None, *, may_have_rows: bool) -> str:
        """Say why a page on which no row was found is not this list's page without rows."""
        document = page.parse(items)
        if isinstance(document, JsonDocument):
            usual, arrays = set(self.markup), _arrays(document.root)
            is_renamed = usual - arrays.keys() and any(arrays[p] for p in arrays.keys() - usual)
            return UNMATCHED_ROWS if is_renamed else ""
        if isinstance(document, XmlDocument):
            shared = _tags_in([document.xml.root]).intersection(self.row_markup)
            return UNMATCHED_ROWS if 2 * len(shared) > len(self.row_markup) else ""
        markup = _markup(list(_nodes(document.root, set())))
        if len(markup & set(self.markup)) < LEAST_SHARED * len(self.markup):
            return "The page has no rows, and is unlike the list's pages."
        skipped = {box.mem_id for box in _boxes(document.root) if name_of(box) not in self.markup}
        rest = list(_nodes(document.root, skipped))
        has_cells = 2 * len(_markup(rest) & set(self.row_markup)) > len(self.row_markup)
        has_links = not _link_starts(rest).isdisjoint(self.row_links)
        has_texts = len(_texts(rest) - set(self.texts)) > MOST_NEW_TEXTS
        has_rows = may_have_rows and self.markup and (has_cells or has_links or has_texts)
        return UNMATCHED_ROWS if has_rows else ""


def markup_of(page: Page) -> set[str]:
    document = page.parse()
    return (
        _markup(list(_nodes(document.root, set()))) if isinstance(document, HtmlDocument) else set()
    )


class UsualDetails(Record):
    """What a run's detail pages are like, so that an outage page does not pass for one.

    A page that names its row is a true one. Where none does, most pages are.
    """

    detail_traits = Note[dict[str, dict[str, int]]]({})  # How many pages have each: "" is all.
    are_details_closed = Note(False)  # One has had its </html>.

    def __init__(self, storage: Storage, driver: Driver) -> None:
        super().__init__(storage)
        self._driver, stored = driver, self.detail_traits
        self._named, self._others = Counter(stored.get("named")), Counter(stored.get("others"))
        self._owners = LocalCache[int, str](MOST_OWNERS)  # What a page shows -> its URL.

    def check(self, row: Row, fetched: Fetched, values: Row, may_wait: bool) -> str:
        """Return a topic to wait for, if any. Raises PageError for a page unlike the others."""
        assert fetched.page
        if is_closed(fetched.page.text):
            if not self.are_details_closed:
                self.are_details_closed = True
        elif self.are_details_closed and "<html" in fetched.page.text[:1000].lower():
            raise PageError(CUT_SHORT)
        shown = fetched.found["shown"] = _shown(fetched.page, values)
        is_named = fetched.found["is_named"] = _names(row, shown)
        if is_named:
            self._owners[hash(shown)] = fetched.url
        if is_named and self._named[""] >= ENOUGH_DETAILS:
            return ""
        if "traits" not in fetched.found:
            fetched.found["traits"] = _traits(fetched.page, values)
            self._add(self._named if is_named else self._others, fetched.found["traits"])
        if is_named:
            return ""
        if may_wait and not self._are_known:
            return USUAL_DETAILS
        if self._is_unlike(fetched.found["traits"]):
            raise PageError("The page is unlike the other detail pages, and does not name its row.")
        return ""

    def is_odd(self, fetched: Fetched, values: Row) -> bool:
        """Say whether a checked page lacks what all others have: its row's name, or many fields."""
        if (pages := self._named[""]) < LEAST_DETAILS:
            return False
        if not fetched.found["is_named"]:
            return self._others[""] < LEAST_DETAILS
        # This page may have been counted too.
        usual = {t for t, count in self._named.items() if t.startswith("=") and count >= pages - 1}
        return 2 * len(usual - _filled(values)) >= len(usual) > 0

    def check_owner(self, row: Row, fetched: Fetched) -> None:
        """Raises PageError if a checked page is another row's, as from a cache that errs."""
        assert fetched.page
        if fetched.found["is_named"] or fetched.is_redirected:  # A redirect names an alias.
            return
        owner, url = self._owners.get(hash(fetched.found["shown"])), fetched.url
        is_anothers = owner and not (_extends(url, owner) or _extends(owner, url))
        if is_anothers and not _names(row, [words_of(fetched.page.text)]):
            raise PageError(f"The page shows the same as {owner}, and does not name its own row.")

    @property
    def _are_known(self) -> bool:
        return bool(self._named) or self._others[""] >= ENOUGH_DETAILS

    def _add(self, counts: Counter[str], traits: set[str]) -> None:
        if counts[""] < MOST_DETAILS:
            counts.update(["", *traits])
            self.detail_traits = {"named": self._named, "others": self._others}
        if self._are_known:
            self._driver.wake(USUAL_DETAILS)

    def _is_unlike(self, traits: set[str]) -> bool:
        counts = self._named or self._others
        usual = {trait for trait, count in counts.items() if trait and 2 * count > counts[""]}
        fields = {trait for trait in usual if trait.startswith("=")}
        markup, lacking = usual - fields, len(fields - traits)
        if 2 * len(markup - traits) > len(markup):
            return True
        # Where pages do not name their rows, an optional field must not be taken for an outage.
        return lacking > 0 if self._named else 2 * lacking > len(fields) > 2


def _shown(page: Page, values: Row) -> tuple[str, ...]:
    """Return a detail page's values and headings."""
    document, shown = page.parse(), [*map(str, values.values())]
    if isinstance(document, HtmlDocument):
        shown += (" ".join(node.text().split()) for node in document.root.css("title, h1"))
    return tuple(shown)


def _names(row: Row, shown: Sequence[str]) -> bool:
    texts = (v[:20] for v in row.values() if isinstance(v, str) and len(v) > 2 and "://" not in v)
    return any(text in each for text in texts for each in shown)


def _extends(url: str, other: str) -> bool:
    """A variant's URL is its product's, and some more."""
    return url.startswith(other) and not url[len(other) : len(other) + 1].isalnum()


def _traits(page: Page, values: Row) -> set[str]:
    return _filled(values) | {name for name in markup_of(page) if not name.startswith("title ")}


def _filled(values: Row) -> set[str]:
    return {f"={name}" for name, value in values.items() if value not in (None, [])}


def _arrays(value: Any, path: str = "") -> dict[str, bool]:
    """Return the paths of a JSON answer's arrays, and whether each holds records."""
    if isinstance(value, dict) and path.count(".") < DEEPEST_ARRAY:
        inner = (_arrays(part, f"{path}.{key}") for key, part in value.items())
        return {found: has for arrays in inner for found, has in arrays.items()}
    return {path: any(isinstance(v, dict) for v in value[:1])} if isinstance(value, list) else {}


def _tags_in(elements: Iterable[Any]) -> set[str]:
    """These are of XML, where a selector may also give texts."""
    outer = (element for element in elements if etree.iselement(element))
    return {str(inner.tag) for element in outer for inner in element.iterdescendants("*")}


def _tags_beside(rows: Iterable[Any]) -> set[str]:
    """A feed has a title and a link of its own, as its entries do."""
    holders = (outer for row in rows if etree.iselement(row) for outer in row.iterancestors())
    return {str(inner.tag) for holder in holders for inner in holder.iterchildren("*")}


def _nodes(root: LexborNode, skipped: set[int]) -> Iterator[LexborNode]:
    """Yield the elements and texts inside, but for the skipped elements and theirs."""
    stack = [root]
    while stack:
        for node in stack.pop().iter(include_text=True):
            if node.mem_id not in skipped:
                yield node
                stack += [node] if node.is_element_node and node.tag not in _UNREAD else []


def _markup(nodes: Sequence[LexborNode]) -> set[str]:
    names = {name_of(node) for node in nodes if node.is_element_node} - _ON_EVERY_PAGE
    titles = (f"title {_DIGITS.sub('', node.text())[:60]}" for node in nodes if node.tag == "title")
    return names - {"title"} | set(titles)


def _boxes(root: LexborNode) -> list[LexborNode]:
    """Return what holds suggestions or hints under a heading of its own.

    A card has a heading too, but that is a link, or one of many.
    """
    headings = (heading for heading in root.css(", ".join(HEADINGS)) if not heading.css_first("a"))
    boxes = [box for heading in headings if (box := heading.parent) and box.tag != "a"]
    counts = Counter(map(name_of, boxes))
    named = [box for box in root.css("[class]") if SUGGESTING_NAME.search(box.attrs.sget("class"))]
    return [box for box in boxes if counts[name_of(box)] <= MOST_BOXES] + named


def _link_starts(nodes: Sequence[LexborNode]) -> set[str]:
    """Return each link up to its last part, which names the row: `/item/` of `/item/42`."""
    links = (node.attrs.sget("href").rstrip("/") for node in nodes if node.tag == "a")
    return {found[0] for link in links if (found := _LINK_START.match(link))}


def _texts(nodes: Sequence[LexborNode]) -> set[int]:
    texts = ((node.text_content or "").strip() for node in nodes if node.is_text_node)
    return {zlib.crc32(text.encode(errors="replace")) for text in texts if text}
