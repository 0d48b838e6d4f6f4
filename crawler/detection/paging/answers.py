"""What a JSON answer says beside its rows."""

import json
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from crawler.detection.paging.addresses import names_a_page
from crawler.extraction.documents import JsonDocument
from crawler.extraction.selectors import Selector

_DEEPEST, _DEEPEST_LINK = 5, 3  # Further in, a `next` is more likely a row's own.
_NEXT = re.compile(r"(?:odata|hydra|links?)?next(?:page|records|results)?(?:ur[li]|link|href)?")
_MORE = re.compile("next|more")  # Within a longer name, as in `more_topics_url`.
_LINK = re.compile(r"https?://|\.?/|[^\s?]*\?")
# Objects that describe the list, unlike a `cart`, a `user` or `facets`.
_ABOUT_THE_LIST = re.compile(
    r"\w*(?:meta|metadata|pagination|paging|pager|paginator)(?:info)?|(?:page|result|search)?info"
    r"|pages?|links?|cursors?|next|total|(?:response)?header|hydraview|summary"
)
_THINGS = "(?:results?|items?|records?|rows?|entries|elements|hits?|objects|matches|docs)"
# The surest first: DataTables' `recordsTotal` is the count before the search.
_TOTALS = (
    re.compile(
        "recordsfiltered|itotaldisplayrecords|filter(?:ed)?(?:tablerows)?count|totalfiltered"
    ),
    re.compile(
        rf"(?:hydra|opensearch|i)?total(?:numberof|num)?{_THINGS}?(?:count)?|{_THINGS}total"
        r"|totalsize|numfound|nbhits|numbermatched|odatacount|found|gesamt|totale|totaal"
    ),
)
_COUNT = re.compile(rf"{_THINGS}?count|(?:num|nb|numberof)results|hits|anzahl")
_INEXACT = re.compile(r"\w*(?:estimated?|approximate|capped|lowerbound)")
_EXACT = re.compile(r"exhaustivenbhits|\w*exact")
_MONEY = re.compile(r"currency\w*|subtotal|tax|vat|shipping|discount\w*")
_OFFSET = re.compile(r"offset|skip|start(?:at|index|row)?")
_PAGE = re.compile(r"(?:current)?page(?:number|num|no|index)?|number|pagina|seite")
_LAST_PAGE = re.compile(
    r"(?:total|num|nb|numberof)?pages|(?:last|total|max)page|pages?(?:count|total)"
)
_SIZE = re.compile(r"(?:\w*per)page|pagesize|size|limit|maxresults")
_HAS_MORE = re.compile(
    rf"(?:has|is)?more(?:{_THINGS}|pages|data)?(?:available)?|hasnext(?:page)?|istruncated"
)
# These say nothing where they are false: Datasette's `truncated` stands beside a next link.
_IS_CUT = re.compile("truncated|exceededtransferlimit")
_IS_LAST = re.compile(r"(?:is)?last(?:page)?|done|endofrecords")


class Fact(NamedTuple):
    path: str  # In JMESPath.
    name: str
    key: str  # The name in bare small letters.
    value: Any


@lru_cache(maxsize=4096)
def bare(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def whole_number(value: Any) -> int | None:
    if isinstance(value, str) and value.isdecimal() and len(value) < 16:
        return int(value)
    return value if type(value) is int and value >= 0 else None


def first_row_at(offset: int, rows: int) -> int:
    """Some sites count offsets from 1: theirs are 1, 21, 41."""
    is_from_one = offset % 5 == 1 and rows > 1 and offset % rows == 1
    return offset if is_from_one else offset + 1


class Answer:
    def __init__(
        self, root: Any, items: Selector | None, document: JsonDocument | None = None
    ) -> None:
        self.root = root
        self._everything = list(_facts_in(root))
        arrays = [fact for fact in self._everything if isinstance(fact.value, list)]
        chosen = items.in_json(root) if items and items.is_jmespath else None
        is_markup = items and items.xpath and chosen is None
        self.html = document.html if document and is_markup else None
        if items and self.html:  # The rows are markup, in a text of the answer.
            chosen = self.html.rows(items)
        array = _array_of_rows(arrays, items.text if items else "")
        self.path = array.path if array else ""
        self.rows: list[Any] = array.value if array else root if isinstance(root, list) else []
        if not self.rows and isinstance(chosen, list):  # Such as the values of an object.
            self.rows = chosen
        # A selector that filters the array, or takes rows from within its entries, counts others.
        is_same = isinstance(chosen, list) and len(chosen) == len(self.rows)
        self.counts_rows = not items or chosen is None or (is_same and "?" not in items.text)

    @cached_property
    def facts(self) -> list[Fact]:
        """The values of the objects that hold the rows or describe them, the nearest first."""
        holders = {self.path[: dot.end()] for dot in re.finditer(r"^|\.", self.path)}
        nearness = {prefix: len(prefix) for prefix in holders} | {"[0].": 0, "[1].": 0}
        found = []
        for fact in self._everything:
            if (near := nearness.get(fact.path.removesuffix(_step(fact.name)))) is not None:
                found.append((near, fact))
                if _ABOUT_THE_LIST.fullmatch(fact.key) or _counts_pages(fact.value):
                    nearness.setdefault(f"{fact.path}.", near)
        return [fact for _, fact in sorted(found, key=lambda pair: -pair[0])]

    def named(self, keys: re.Pattern[str]) -> Iterator[Fact]:
        return (fact for fact in self.facts if keys.fullmatch(fact.key))

    def number(self, keys: re.Pattern[str]) -> Fact | None:
        numbers = (f._replace(value=whole_number(f.value)) for f in self.named(keys))
        return next((fact for fact in numbers if fact.value is not None), None)

    def next_link(self) -> tuple[str, str] | None:
        """Return the JMESPath of the link to the next page, and the link as it is written."""
        for fact in (f for f in self._everything if f.path.count(".") < _DEEPEST_LINK):
            for inner, link in _links_in(fact):
                if isinstance(link, str) and _LINK.match(link):
                    return fact.path + inner, link
        return None

    @property
    def has_no_next(self) -> bool:
        """Whether it has a place for the next page, and leaves that empty."""
        places = [fact.value for fact in self.named(_NEXT)]
        return bool(places) and not any(places)

    @cached_property
    def has_more(self) -> bool | None:
        if self.is_more_disputed or any(fact.value is True for fact in self.named(_IS_CUT)):
            return True
        for fact in self.facts:
            is_more = _HAS_MORE.fullmatch(fact.key)
            if type(fact.value) is bool and (is_more or _IS_LAST.fullmatch(fact.key)):
                return fact.value == bool(is_more)
            if is_more and fact.value in (0, 1, "true", "false"):
                return fact.value in (1, "true")
        return None

    @cached_property
    def is_more_disputed(self) -> bool:
        """Whether one flag says that there is more, and another that there is not."""
        return len({f.value for f in self.named(_HAS_MORE) if type(f.value) is bool}) > 1

    @cached_property
    def total(self) -> int | None:
        """The exact length of the whole array, of which this answer has a part."""
        if any(f.value is True for f in self.named(_INEXACT)) or any(
            f.value is False for f in self.named(_EXACT)
        ):
            return None
        total = self._stated_total()
        return total if total is not None and total >= len(self.rows) else None

    @cached_property
    def offset(self) -> Fact | None:
        """Its place in the list. `start` may as well be a time, which is far too great."""
        offset = self.number(_OFFSET)
        return offset if offset and offset.value <= (self.total or 10**8) else None

    @cached_property
    def page(self) -> Fact | None:
        page = self.number(_PAGE)
        is_an_id = page and page.key == "number" and self.last_page is None
        return None if is_an_id else page

    @property
    def first_page(self) -> int:
        """Spring and Algolia count pages from 0."""
        keys = {fact.key for fact in self.facts}
        is_known = keys >= {"totalelements", "number"} or keys >= {"nbpages", "hitsperpage"}
        return 0 if self.page and (is_known or self.page.value == 0) else 1

    @cached_property
    def last_page(self) -> int | None:
        return fact.value if (fact := self.number(_LAST_PAGE)) else None

    @property
    def size(self) -> int | None:
        return fact.value if (fact := self.number(_SIZE)) else None

    def _stated_total(self) -> int | None:
        for fact in self.facts:
            if fact.key == "total" and isinstance(fact.value, dict):  # Elasticsearch.
                is_exact = fact.value.get("relation", "eq") == "eq"
                return whole_number(fact.value.get("value")) if is_exact else None
        name = bare(self.path.rpartition(".")[2]).removesuffix("s")
        by_name = re.compile(rf"total{name}s?(?:count)?|{name}s?(?:total|count)")
        for keys in (*_TOTALS, by_name, _COUNT):
            if (count := self.number(keys)) and not self._is_sum(count):
                # `count` is as often that of this page. Django REST framework's never is.
                is_whole = self.has_no_next and any(f.key == "previous" for f in self.facts)
                if "total" in count.key or keys in _TOTALS or is_whole:
                    return int(count.value)
                return count.value if count.value not in (len(self.rows), self.size) else None
        return None

    def _is_sum(self, total: Fact) -> bool:
        """Tell the `total` of an order from that of a list."""
        if total.key != "total" or total.value == len(self.rows):
            return False
        if any(self.number(keys) for keys in (_OFFSET, _PAGE, _SIZE, _LAST_PAGE)):
            return False
        rows = [row for row in self.rows if isinstance(row, dict)]
        amounts = ([row.get(name, "") for row in rows] for name in (rows[0] if rows else ()))
        sums = (sum(c) for c in amounts if all(type(value) in (int, float) for value in c))
        return any(self.named(_MONEY)) or total.value in sums


def _counts_pages(value: Any) -> bool:
    keys = [bare(name) for name in value] if isinstance(value, dict) else []
    return any(map(_PAGE.fullmatch, keys)) and any(map(_LAST_PAGE.fullmatch, keys))


def place_of_rows(root: Any) -> int | None:
    """Return where the rows are in a pair of them and their description, or their total."""
    kinds = [type(part) for part in root] if isinstance(root, list) and len(root) == 2 else []
    is_pair = list in kinds and (dict in kinds or int in kinds)
    return kinds.index(list) if is_pair else None


def _array_of_rows(arrays: list[Fact], selector: str) -> Fact | None:
    """Return the array that a selector starts from. Without one, take the longest of records."""
    if selector:
        return next(
            (a for a in arrays if re.match(rf"{re.escape(a.path)}(?![\w.])", selector)), None
        )
    records = [array for array in arrays if array.value and isinstance(array.value[0], dict | list)]
    return max(records or arrays, key=lambda array: len(array.value), default=None)


def _links_in(fact: Fact) -> Iterator[tuple[str, Any]]:
    if _NEXT.fullmatch(fact.key):
        yield "", fact.value
        if isinstance(fact.value, dict):
            yield from ((f".{key}", fact.value.get(key)) for key in ("href", "url", "uri", "link"))
    elif _MORE.search(fact.key) and isinstance(fact.value, str) and names_a_page(fact.value):
        yield "", fact.value
    elif fact.key in ("link", "links") and isinstance(fact.value, list):
        for link in fact.value:
            for rel, name in (("rel", "href"), ("rel", "url"), ("relation", "url")):
                if isinstance(link, dict) and link.get(rel) == "next":
                    yield f"[?{rel}=='next'].{name} | [0]", link.get(name)


def _facts_in(root: Any) -> Iterator[Fact]:
    """Yield what lies outside all arrays, the outermost first."""
    holders = [("", root, 1)] if isinstance(root, dict) else []
    if (place := place_of_rows(root)) is not None:
        yield Fact(f"[{place}]", "", "", root[place])
        other = root[1 - place]
        holders = [(f"[{1 - place}].", other if isinstance(other, dict) else {"total": other}, 1)]
    for prefix, holder, depth in holders:
        for name, value in holder.items():
            yield (fact := Fact(prefix + _step(name), name, bare(name), value))
            if isinstance(value, dict) and depth < _DEEPEST:
                holders.append((f"{fact.path}.", value, depth + 1))


def _step(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else json.dumps(name)
