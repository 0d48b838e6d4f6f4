"""Puts the groups of a page in order: by their size, their place and their quality as rows."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, pairwise
from statistics import fmean, median
from typing import NamedTuple

from crawler.detection.elements import (
    EMPHASIS,
    HEADINGS,
    INLINE,
    TEXT,
    USUAL,
    Element,
    likeness,
    spread,
)
from crawler.detection.groups import Grid, Group, shared_names, usual_shape
from crawler.detection.markup_names import words_in

_FULL_ROW = 400  # Characters. More text does not make a row more of a row.
_IMAGE_SIZE = 15  # A picture counts as so many characters.
_ROW_COUNT_POWER = 0.85  # Twice the rows count for a little less than twice as much.
_LEAST_PROMINENCE = 0.7  # Of a group in the content. Its share of the page's text is added.
_MOST_GROUPS = 40  # The largest, which alone are read closely.
_GOOD, _GOOD_FOR_POSTS = 0.5, 0.25  # The quality at which rows win over a list inside them.

# How much a list counts in each part of a page, where the content counts 1.
_MENU, _NAMED_AS_MENU, _HIDDEN, _ASIDE, _EXTRA = 0.05, 0.1, 0.2, 0.35, 0.5
_BY_TAG = {"nav": _MENU, "footer": _MENU, "header": _HIDDEN, "aside": _ASIDE}
_BY_ROLE = {
    **dict.fromkeys(("navigation", "menu", "menubar", "contentinfo", "banner", "tablist"), _MENU),
    **dict.fromkeys(("complementary", "dialog"), _ASIDE),
}
_MENU_WORDS = """nav navbar navi navigation subnav topnav gnav menu submenu megamenu mainmenu
    dropdown toc footer foot breadcrumb breadcrumbs cookie cookies pagination pager paging
    pagenav share social"""
_ASIDE_WORDS = "sidebar side aside related popular header modal popup facet facets filter filters"
_EXTRA_WORDS = """carousel slider swiper slick recommend recommended tags trending ranking calendar
    references archives blogroll sidebars widget widgets rightcol"""
_BY_WORD = {
    **dict.fromkeys(_MENU_WORDS.split(), _NAMED_AS_MENU),
    **dict.fromkeys(_ASIDE_WORDS.split(), _ASIDE),
    **dict.fromkeys(_EXTRA_WORDS.split(), _EXTRA),
}
_SAMPLE = 10  # Rows that are read closely.
_MAX_VALUES = 60  # In each of them.

# The factors of a group's quality.
_BY_FIELDS = (0.0, 0.2, 0.55, 0.85, 1.0)  # For rows with so many fields.
_WITH_FIGURES, _WITHOUT_FIGURES = 1.2, 0.8
_UNLINKED_TABLE, _UNLINKED = 0.9, 0.5
_LONE_LINK_WITH_FIGURES, _LONE_TITLE, _LONE_WORD = 2.0, 1.5, 0.7
_WITH_HEADER, _LEAST_WITH_HEADER = 1.3, 0.8
_STARTS_MID_RECORD, _ONLY_TWO_ROWS, _ONE_ROW_DOMINATES, _HEADINGS_OF_CARDS = 0.6, 0.5, 0.3, 0.3
_FIGURES = re.compile(r"\d\D{0,2}\d")
_PERIOD = re.compile(r"(?:[^\W\d]+ )?(?:19|20)\d\d(?: [^\W\d]+)?(?: \(\d+\))?")
_LINK, _IMAGE = "@href", "@src"
Record = list[Element]  # A row and its tail.
_LINE = 120  # Characters.
_PAGER_WORDS = {"pagination", "pager", "paging", "pagenav"}


class Regions:
    """The parts of a page: its content, and the menus, footers and sidebars around that."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._unlinked_size = root.size - root.linked_size
        self._weights: dict[Element, float] = {root: 1.0}
        mains = (e for e in root.walk() if "main" in (e.tag, e.attributes.get("role")))
        self._mains = {main for main in mains if main.size * 5 > root.size}

    def weight(self, row: Element) -> float:
        """Return 1 for a row in the content, and less the further it is from that."""
        is_outside = self._mains and self._mains.isdisjoint(row.ancestors())
        return self._weight(row.parent or row) * (_EXTRA if is_outside else 1.0)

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
    def has_emptied_table(self) -> bool:
        """Say whether a table in the content has a header, and only a notice below it."""
        grids = (Grid(e) for e in self._root.walk() if e.tag == "table" and not self.is_aside(e))
        return any(
            len(body := [row for row in grid.rows if row.parent and row.parent.tag == "tbody"]) == 1
            and len(body[0].children) == 1 < len(set(grid.names.values()))
            for grid in grids
        )

    @cached_property
    def _paragraphs(self) -> list[Element]:
        long = (e for e in self._root.walk() if e.tag == "p" and e.size - e.linked_size > 80)
        return [paragraph for paragraph in long if not self.is_aside(paragraph)]

    def _weight(self, element: Element) -> float:
        if element not in self._weights:
            around = self._weight(element.parent) if element.parent else 1.0
            self._weights[element] = min(around, self._own_weight(element))
        return self._weights[element]

    def _ends_before_title(self, element: Element) -> bool:
        title = next((e for e in self._root.walk() if e.tag == "h1" and e.size), element)
        return title.number > element.number and element not in title.ancestors()

    def _own_weight(self, element: Element) -> float:
        if element.is_hidden:
            return _HIDDEN
        # What holds most of the text is content, even a `div.has-sidebar` or an unclosed `nav`.
        holds_content = element.size - element.linked_size > 0.6 * self._unlinked_size
        weight = _BY_TAG.get(element.tag) or _BY_ROLE.get(element.attributes.get("role") or "")
        if weight and holds_content and self._ends_before_title(element):
            return weight
        if element.tag == "body" or (holds_content and element.linked_size < 0.7 * element.size):
            return 1.0
        if weight:
            return weight
        if element.size > 0.8 * self._root.size and holds_content:
            return 1.0
        names = (*element.classes, element.attributes.get("id") or "")
        words = {word for name in names for word in words_in(name)}
        if element.linked_size * 3 < element.size:
            words.discard("menu")  # Not of links, so it may be a restaurant's.
        if element.size - element.linked_size > _LINE:
            words -= _PAGER_WORDS  # Too wordy for a pager, so it is the list that is paged.
        if element.tag == "form":
            words.discard("filter")  # It may lie around the list that it filters.
        return min((_BY_WORD.get(word, 1.0) for word in words), default=1.0)


class Ranked(NamedTuple):
    score: float
    group: Group


def rank(groups: list[Group], regions: Regions) -> list[Ranked]:
    """Return the groups that may be lists, the best first, without those that overlap a better."""
    bounds = [Ranked(_mass(group) * _prominence(group, regions), group) for group in groups]
    bounds.sort(key=lambda bound: -bound.score)
    qualities = {g: quality_of(g) for _, g in bounds[:_MOST_GROUPS] if not _is_layout(g, regions)}
    scored = [Ranked(bound * qualities[g], g) for bound, g in bounds if qualities.get(g)]
    scored.sort(key=lambda one: -one.score)
    chosen: list[Ranked] = []
    inside: set[Element] = set()
    around: set[Element] = set()
    for score, group in scored:
        near = (g for other, g in scored if other > score / 3 or _are_chapters(group, g))
        rivals = (g for g in near if qualities[g] > (_GOOD_FOR_POSTS if _is_post(g) else _GOOD))
        group = next((outer for outer in rivals if _is_part_of(group, outer)), group)
        group = next((g for _, g in scored if _is_divided_by(g, qualities[g], group)), group)
        sample = spread(group.rows, _SAMPLE)
        if not any(row in around or not inside.isdisjoint(row.ancestors()) for row in sample):
            chosen.append(Ranked(score, group))
            inside.update(group.rows, group.leads.values(), *group.tails.values())
            around.update(inside, *(row.ancestors() for row in sample))
    return chosen


def _is_part_of(group: Group, outer: Group) -> bool:
    """Say whether the rows are only a part of larger records, as a post's details are."""
    is_most = group.size >= 0.6 * outer.size and not _are_chapters(group, outer)
    if len(outer.rows) < 3 or is_most or group.has_header:
        return False
    records = set(outer.rows)
    holders = [records.intersection(row.ancestors()) for row in spread(group.rows, _SAMPLE)]
    # A list within a single post is part of it. A list within a block of the layout is not.
    return all(holders) and (_is_post(outer) or len(set().union(*holders)) > 2)


def _are_chapters(group: Group, outer: Group) -> bool:
    """However long a post is, headings that lead nowhere only divide its text."""
    is_in_post = group.rows[0].tag in HEADINGS and outer.rows[0].tag == "article"
    return is_in_post and not any(row.links for row in group.rows)


def _is_post(group: Group) -> bool:
    return group.rows[0].tag == "article" or bool(shared_names(group.rows))


def _is_divided_by(group: Group, quality: float, outer: Group) -> bool:
    """Say whether the outer rows are only sections of the group's list, such as its years."""
    least = 0.3 if group.has_header else 0.65
    if group is outer or not least * outer.size <= group.size <= outer.size:
        return False
    if not group.has_header and len(group.rows) < 1.5 * len(outer.rows):
        return False
    sections = {part: row for row in outer.rows for part in (row, *outer.tails.get(row, ()))}
    places = [
        (next((sections[e] for e in (row, *row.ancestors()) if e in sections), None), row.kind)
        for row in group.rows
    ]
    counts = Counter(section for section, _ in places)
    if counts.pop(None, 0) > len(group.rows) / 4:
        return False
    if group.has_header:
        return not (outer.has_header or (len(counts) == 1 and _is_post(outer)))
    if len(set(places)) > 0.9 * len(places):
        return False  # Each is of its own kind there, as a title, an author and a summary are.
    # Records each have the same few parts, while sections hold any number of rows.
    is_open_ended = min(counts.values()) > 4 or max(counts.values()) > min(counts.values()) + 1
    is_open_ended = is_open_ended or _are_peers(group.rows)
    is_linked = share(row.links for row in group.rows) > 0.8
    if outer.has_header:
        return is_open_ended and is_linked and quality > 0.35
    return is_open_ended and quality > (0.1 if is_linked else _GOOD)


def _are_peers(rows: list[Element]) -> bool:
    """Say whether the rows are distinct links into one folder, each on a line of its own."""
    links = {row.first_link for row in rows}
    if min(len(links), len({row.text for row in rows})) < 0.8 * len(rows):
        return False
    folders = {re.sub(r"\d+|[^/]*$", "", link) for link in links}
    return len(folders) == 1 and all(
        any(e.tag == "br" for e in row.parent.children[row.position : to.position])
        for row, to in pairwise(rows)
        if row.tag in INLINE and row.parent and row.parent is to.parent
    )


def _is_layout(group: Group, regions: Regions) -> bool:
    """A page's header, content and footer are siblings too, but unlike."""
    if len(group.rows) > 6 or group.has_header:
        return False
    if len({regions.is_menu(row) for row in group.rows}) > 1:
        return True
    shape = usual_shape(group.rows)
    return fmean(likeness(shape, row.shape) for row in group.rows) < 0.55


def _prominence(group: Group, regions: Regions) -> float:
    middle = group.rows[len(group.rows) // 2]
    parts = chain(group.rows, *_likely_tails(group).values())
    is_in_link = any(outer.link for outer in middle.ancestors())
    return regions.weight(middle) * (
        _LEAST_PROMINENCE + (0 if is_in_link else regions.share_of_text(parts))
    )


def _likely_tails(group: Group) -> dict[Element, list[Element]]:
    """Looking for the tails of every group would take long, and most rows hold all of a record."""
    is_start = group.rows[0].tag in (*HEADINGS, "dt", "tr", "p", "a", "b", "strong")
    return group.tails if is_start else {}


def _mass(group: Group) -> float:
    """Many rows count for more than the same text in a few, so a row beats the section it is in."""
    sample = spread(group.rows, 50)
    tails = _likely_tails(group)
    sizes = [
        row.size + sum(part.size for part in tails.get(row, ())) + _IMAGE_SIZE * bool(row.images)
        for row in sample
    ]
    typical = fmean(math.sqrt(min(size, _FULL_ROW)) for size in sizes)
    return typical * math.pow(len(group.rows), _ROW_COUNT_POWER)


def quality_of(group: Group) -> float:
    """Return about 1 for regular rows with several fields, and 0 for what is no list."""
    sample = spread(group.rows, _SAMPLE)
    records = [group.record(row) for row in sample]
    values = [dict(_values(record)) for record in records]
    columns: dict[str, list[str]] = defaultdict(list)
    for found in values:
        for path, value in found.items():
            columns[path].append(value)
    if group.has_header and len(sample) == 1:
        return 1.0 if len(columns) > 1 else 0.0
    usual = {path for path, found in columns.items() if len(found) * 2 > len(sample)}
    varying = [path for path in usual if len(set(columns[path])) > 1]
    texts = [columns[path] for path in varying if not path.endswith((_LINK, _IMAGE))]
    has_link = any(path.endswith(_LINK) for path in varying)
    has_image = any(path.endswith(_IMAGE) for path in varying)
    unlinked = (columns[path] for path in varying if "/a" not in path and "@" not in path)
    if is_prose(group, records, sum(median(map(len, column)) < 60 for column in unlinked)):
        return 0.0
    quality = _richness(group, texts, has_link, has_image)
    if group.has_header:
        quality = max(quality, _LEAST_WITH_HEADER) * _WITH_HEADER if texts else 0.0
    else:
        quality *= _regularity(values, usual) * _evenness(records) * _distinctness(records)
    if group.leads and not group.grids:
        quality *= _STARTS_MID_RECORD  # The group of the leads is the same list, and better.
    elif share(map(_is_heading_of_card, records)) > USUAL:
        quality *= _HEADINGS_OF_CARDS  # On another page, a heading may have several cards.
    return quality * (_ONLY_TWO_ROWS if len(group.rows) == 2 else 1.0)


def _richness(group: Group, texts: list[list[str]], has_link: bool, has_image: bool) -> float:
    """Rows have several fields, with figures and a link among them. A menu has one short link."""
    first = group.rows[0]
    fields = len(texts) + has_image + (has_link and len(texts) > 1)
    has_figures = any(share(map(_FIGURES.search, column)) > 0.6 for column in texts)
    richness = _BY_FIELDS[min(fields, 4)] * (_WITH_FIGURES if has_figures else _WITHOUT_FIGURES)
    if not has_link:
        richness *= _UNLINKED_TABLE if group.grids or first.tag == "dt" else _UNLINKED
    elif fields == 1:
        is_title = median(row.size for row in spread(group.rows, _SAMPLE)) > 14
        if share(map(_PERIOD.fullmatch, texts[0] if texts else [""])) > 0.8:
            return richness / 2  # An archive's menu.
        richness *= (
            _LONE_LINK_WITH_FIGURES if has_figures else _LONE_TITLE if is_title else _LONE_WORD
        )
    is_word = first.tag in INLINE and not (first.children or group.tails)
    return richness / 2 if is_word or (first.tag == "td" and fields < 3) else richness


def _is_heading_of_card(record: Record) -> bool:
    row, *tail = record
    tags = {kind.partition(".")[0] for part in tail for kind in part.shape}
    return row.tag in HEADINGS and not row.links and not HEADINGS.isdisjoint(tags)


def _values(record: list[Element]) -> Iterator[tuple[str, str]]:
    """Yield a record's texts, links and images, each with a rough path that rows can share."""
    seen: Counter[str] = Counter()
    waiting = [(part, part.tag if n else "") for n, part in enumerate(record)][::-1]
    count = 0
    while waiting and count < _MAX_VALUES:
        element, path = waiting.pop()
        value = ""
        if element.tag == TEXT:
            value = element.text if element.size > 1 or element.text.isalnum() else ""
        elif element.tag == "img":
            path, value = path + _IMAGE, str(element.attributes.values())
        elif element.link:
            value = element.link
        if value:
            key = path + _LINK if element.link else path
            seen[key] += 1
            count += 1
            if seen[key] <= 3:
                yield f"{seen[key]}{key}", value
        for part in reversed(element.parts):
            if part.has_content:
                step = "" if part.tag in EMPHASIS or part.tag == TEXT else f"/{part.tag}"
                waiting.append((part, f"{path}{part.position if part.tag == 'td' else step}"))


def _regularity(values: list[dict[str, str]], usual: set[str]) -> float:
    """Rows have the usual fields, and not many others."""
    has_usual = fmean(len(usual & found.keys()) / (len(usual) or 1) for found in values)
    is_usual = fmean(len(usual & found.keys()) / (len(found) or 1) for found in values)
    return has_usual**2 * is_usual


def _evenness(records: list[list[Element]]) -> float:
    """The parts of a page's layout differ in size far more than rows do."""
    sizes = [sum(part.size for part in record) + 20 for record in records]
    if len(sizes) > 5:
        return 1.0 if max(sizes) < 0.8 * sum(sizes) else _ONE_ROW_DOMINATES
    return min(1.0, 4 * min(sizes) / max(sizes))


def _distinctness(records: list[list[Element]]) -> float:
    """Elements with the same text and link are buttons rather than rows."""
    distinct = {(record[0].first_link, *(part.text for part in record)) for record in records}
    return (len(distinct) / len(records)) ** 2


def share(found: Iterable[object]) -> float:
    return fmean(map(bool, found))


def is_prose(group: Group, records: list[Record], short_fields: int) -> bool:
    """`records` are a sample, and `short_fields` counts the short texts that vary among them."""
    first = group.rows[0]
    if group.grids or first.tag == "dt":
        return False
    if first.tag in INLINE and share(any(p.tag == TEXT for p in r) for r in records) > 0.5:
        parents = {row.parent for row in group.rows if row.parent}
        breaks = sum(_ends_line(part, parent) for parent in parents for part in parent.parts)
        return breaks + len(parents) < len(group.rows)  # Words in sentences, not lines.
    if share(map(_has_own_link, records)) >= USUAL:
        return False
    if first.tag == "p":
        return True
    is_section = first.tag in HEADINGS or first.start.tag in HEADINGS
    is_marked_up = first.tag not in HEADINGS and any("." in kind for kind in first.shape)
    return is_section and short_fields < 2 and not is_marked_up


def _ends_line(part: Element, parent: Element) -> bool:
    is_verbatim = parent.tag == "pre" and part.tag == TEXT
    return part.tag == "br" or (is_verbatim and part.source_text.endswith("\n"))


def _has_own_link(record: Record) -> bool:
    """A link in the middle of a long sentence is not what a row leads to."""
    for link in (inner for part in record if part.links for inner in part.walk() if inner.link):
        block = next((outer for outer in link.ancestors() if outer.tag not in INLINE), link)
        if block.size - block.linked_size < _LINE or any(c.tag == "br" for c in block.children):
            return True
        before, _, after = block.text.partition(link.text or " ")
        if len(before) < 30 or (len(after) < 4 and len(record) < 3):
            return True
    return False
