"""The sets of elements that repeat on a page. Any of them may be the rows of its list."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise, takewhile
from math import inf
from operator import attrgetter
from statistics import median

from crawler.detection.elements import (
    HEADINGS,
    INLINE,
    TEXT,
    Element,
    likeness,
    opening_label,
    spread,
)
from crawler.detection.markup_names import frailty, words_in
from crawler.extraction.columns import span_in

_NEVER_ROWS = {"tr", "th", "tbody", "thead", "br", "img", "body", "button", "label"}
_ALIKE, _ALIKE_WITH_NAME = 0.6, 0.35  # How much of their shapes two parts of one list share.
WAY_UP = re.compile(r"(?:\.\./?|\[?(?:to )?parent directory\]?/?)[ -]*(?:directory)?", re.I)
_HEADER_LINKS = 6  # So many links that sort an index of files may come before that one.
_MAX_SPAN = 2000
_HEADER_WORDS = {"head", "header", "heading", "hdr", "thead", "tcat", "colhead", "columnheader"}
_PARTS_OF_A_RECORD = 4  # With fewer kinds of parts, an entry may be one fact about its heading.
_MAX_TAIL = 12  # Siblings after a row that may belong to it.
_SHARE_WITH_TAIL, _SHARE_WITH_SECOND_TR = 0.6, 0.25  # Of the rows, at least.


def cells_of(row: Element) -> list[Element]:
    return [cell for cell in row.children if cell.tag in ("td", "th")]


def span_of(cell: Element, attribute: str) -> int:
    return span_in(cell.attributes.get(attribute))


class Grid:
    """A `<table>`: its header, its rows of data, and the column in which each cell lies."""

    def __init__(self, table: Element) -> None:
        self.table = table
        self.rows = [row for part in table.children for row in part.children if row.tag == "tr"]
        # The cell over each column of a row, which may be one that reaches down from above.
        self.columns: dict[Element, dict[int, Element]] = {}
        for part in table.children:
            self._lay_out([row for row in part.children if row.tag == "tr"])

    @cached_property
    def width(self) -> int:
        """The usual number of cells in a row of data. Wide rows count for more."""
        weights: Counter[int] = Counter()
        for row in self.rows:
            if row.has_content and not self._is_marked_header(row):
                count = self._cell_count(row)
                weights[count] += count
        return max(weights, key=lambda count: (weights[count], count), default=0)

    @cached_property
    def place(self) -> list[str]:
        """What the table lies in. Parts of one list lie in the same."""
        around = (outer.tag for outer in self.table.ancestors() if not outer.is_formatting)
        return [self.table.kind, *(tag for tag in around if tag not in ("div", "p"))]

    @cached_property
    def header(self) -> list[Element]:
        found: list[Element] = []
        for row in self.rows[:6]:
            if self._cell_count(row) < min(self.width, 2) or not row.size:
                continue  # A title, or a line drawn across.
            if self._is_marked_header(row) or (not found and self._reads_as_header(row)):
                found.append(row)
            elif self._cell_count(row) * 2 > self.width:
                break
        return found

    @cached_property
    def names(self) -> dict[int, str]:
        """The header's text over each column."""
        above: dict[int, dict[Element, str]] = {}
        for row in self.header:
            for column, cell in self.columns[row].items():
                if text := _heading_text(cell):
                    above.setdefault(column, {})[cell] = text
        return {column: " ".join(texts.values()) for column, texts in above.items()}

    @cached_property
    def data_rows(self) -> list[Element]:
        """The rows with which a record starts."""
        headers = {row.size: row.text for row in self.header}  # Long tables repeat theirs.
        rows = [
            row
            for row in self.rows
            if row.has_content
            and not (row.parent and row.parent.tag == "tfoot")
            and not self._is_marked_header(row)
            and not (row.size in headers and row.text == headers[row.size])
        ]
        return [row for row in rows if self._fills_the_grid(row)]

    def _fills_the_grid(self, row: Element) -> bool:
        own, count = cells_of(row), self._cell_count(row)
        if len(own) < count:
            is_wide = any(span_of(cell, "colspan") > 1 for cell in own)
            return count >= self.width and not is_wide
        filled = sum(cell.has_content for cell in own)
        return count >= self.width or (count * 2 > self.width and filled > 1)

    def _lay_out(self, rows: list[Element]) -> None:
        for number, row in enumerate(rows):
            taken, column = self.columns.setdefault(row, {}), 0
            for cell in cells_of(row):
                while column in taken:
                    column += 1
                if not cell.attributes:
                    taken[column] = cell
                    continue
                covered = range(column, min(column + span_of(cell, "colspan"), _MAX_SPAN))
                for lower in rows[number : number + span_of(cell, "rowspan")]:
                    self.columns.setdefault(lower, {}).update(dict.fromkeys(covered, cell))

    def _cell_count(self, row: Element) -> int:
        return len(set(self.columns[row].values()))

    def _is_marked_header(self, row: Element) -> bool:
        if row.parent and row.parent.tag == "thead" and len(row.parent.children) < 5:
            return True
        return bool(row.size) and all(cell.tag == "th" for cell in row.children if cell.size)

    def _reads_as_header(self, row: Element) -> bool:
        lower = self.rows[self.rows.index(row) + 1 :][:8]
        below = [cells_of(r) for r in lower if self._cell_count(r) >= self.width and r.size]
        return reads_as_header(row, cells_of(row), below)


def reads_as_header(row: Element, cells: list[Element], below: list[list[Element]]) -> bool:
    """Many a header has no `th`. It is short words, set apart from the cells below."""
    filled = [cell for cell in cells if cell.size]
    if len(filled) < 2 or not below or any(c.size > 50 or _has_digit(c) for c in filled):
        return False
    names = (*row.classes, *filled[0].classes, filled[0].attributes.get("role") or "")
    usual = {name for cell in below[-1] for name in cell.classes}
    if any(_HEADER_WORDS.intersection(words_in(name)) for name in names if name not in usual):
        return True
    if all(map(_is_bold, filled)) and not all(map(_is_bold, below[-1])):
        return True
    if not row.links and all(any(cell.links for cell in other) for other in below):
        return True
    numeric = sum(all(map(_has_digit, under)) for _, *under in zip(cells, *below, strict=False))
    return numeric > 0 and not row.images and (row.tag == "tr" or not row.links)


def joined_grids(grids: list[Grid]) -> list[list[Grid]]:
    """Tables with much the same header, or the same place and width, hold parts of one list."""
    lists: list[list[Grid]] = []
    for before, grid in zip([None, *grids], grids, strict=False):
        if before and not (before.data_rows or grid.header) and len(before.names) == grid.width:
            grid.header, grid.names = before.header, before.names  # A header in a table apart.
        if grid.data_rows:
            earlier = (parts for parts in reversed(lists[-20:]) if _continues(grid, parts[0]))
            if parts := next(earlier, None):
                parts.append(grid)
            else:
                lists.append([grid])
    return lists


def _continues(grid: Grid, first: Grid) -> bool:
    if not grid.names:
        return grid.width == first.width and grid.place == first.place
    shared = grid.names.keys() & first.names.keys()
    same = sum(grid.names[column].lower() == first.names[column].lower() for column in shared)
    if grid.width == first.width:
        return same > 0.6 * len(grid.names)
    return same == len(shared) > 2


def _heading_text(cell: Element) -> str:
    """A header that sorts may have an arrow or a hint after its name."""
    if any(inner.attributes.get("type") == "checkbox" for inner in cell.walk()):
        return ""  # It selects all rows.
    if not cell.size:
        return cell.caption
    link = next((inner for inner in cell.walk() if inner.tag == "a" and inner.size > 1), None)
    leads = link and cell.text.startswith(link.text)
    return link.text if link and leads else cell.text


def _has_digit(cell: Element) -> bool:
    return any(map(str.isdigit, cell.text))


def _is_bold(cell: Element) -> bool:
    return any(inner.tag in ("b", "strong") and inner.size == cell.size for inner in cell.walk())


@dataclass(eq=False)
class Group:
    """Elements that repeat. A record is one of them, its `lead` before it and its `tail` after."""

    rows: list[Element]
    grids: dict[Element, Grid] = field(default_factory=dict)  # Of each row that is a `tr`.
    names: dict[int, str] = field(default_factory=dict)  # A header's, by the position of a cell.

    @cached_property
    def leads(self) -> dict[Element, Element]:
        return leads_of(self.rows, self.grids[self.rows[0]].header if self.grids else [])

    @cached_property
    def tails(self) -> dict[Element, list[Element]]:
        return tails_of(self.rows, self.leads)

    def record(self, row: Element) -> list[Element]:
        """Return a row, and the siblings that belong to it."""
        lead = self.leads.get(row)
        return [row, *self.tails.get(row, ()), *([lead] if lead else [])]

    @cached_property
    def size(self) -> int:
        return sum(part.size for part in chain(self.rows, *self.tails.values()))

    @cached_property
    def way_up(self) -> Element | None:
        """The link to the parent folder, with which a server's index of files starts."""
        rows = (row for row in self.rows[:_HEADER_LINKS] if row.tag in ("a", "tr", "li"))
        return next((row for row in rows if row.links and WAY_UP.fullmatch(row.text)), None)

    def without_header(self) -> "Group":
        """An index of files, or a table that is made of `div`, has its header among its rows."""
        if self.way_up:
            return Group(self.rows[self.rows.index(self.way_up) + 1 :], self.grids)
        first, *rest = self.rows
        if self.grids or len(rest) < 2 or any(part.tag == TEXT for part in first.parts):
            return self
        below = [row.children for row in rest[:8] if len(row.children) == len(first.children)]
        if len(below) < len(rest[:8]) or not reads_as_header(first, first.children, below):
            return self
        return Group(rest, names={cell.position: cell.text for cell in first.children})

    def without_sections(self) -> "Group":
        """Return the entries in place of the headings over them, even if most head only one."""
        boxes = self.rows
        if self.rows[0].tag in HEADINGS and not any(row.links for row in self.rows):
            tails = [self.tails.get(row, []) for row in self.rows]
            boxes = [part for tail in tails for part in tail if part.has_content]
        if len(boxes) != len(self.rows) or any(box.tag not in ("ul", "ol") for box in boxes):
            return self
        entries = [entry for box in boxes for entry in box.children if entry.has_content]
        shape = usual_shape(entries)
        are_records = len(shape) >= _PARTS_OF_A_RECORD and all(
            entry.links and likeness(shape, entry.shape) >= _ALIKE_WITH_NAME for entry in entries
        )
        return Group(entries) if are_records else self

    def unwrapped(self) -> "Group":
        """Return the cards in place of the grid cells around them, if only they have a name."""
        if self.grids or self.names or self.tails or shared_names(self.rows):
            return self
        inside = [[part for part in row.parts if part.has_content] for row in self.rows]
        cards = [parts[0] for parts in inside if len(parts) == 1]
        if cards and (names := set(shared_names(cards))):  # Some cards may stand without a cell.
            pairs = zip(self.rows, inside, strict=True)
            bare = [row for row, parts in pairs if len(parts) > 1 and names <= set(row.classes)]
            cards = sorted(cards + bare, key=attrgetter("number"))
        is_wrapped = len(cards) == len(inside) and len({card.tag for card in cards}) == 1
        return Group(cards) if is_wrapped and shared_names(cards) else self

    @cached_property
    def has_header(self) -> bool:
        return bool(self.grids and self.grids[self.rows[0]].header)


def find_groups(root: Element) -> list[Group]:
    # Cousins too, because headings and the lines of a grid split a list over several parents.
    cousins: dict[tuple[str, str, str], list[list[Element]]] = defaultdict(list)
    grids = []
    waiting = [(root, "")]
    while waiting:
        parent, path = waiting.pop()
        if parent.tag == "table":
            grids.append(Grid(parent))
        siblings = defaultdict(list)
        for child in parent.children:
            if child.tag not in _NEVER_ROWS and child.has_content and _may_be_row(child):
                for name in ("", *child.classes[:4]):
                    siblings[path, child.tag, name].append(child)
        for key, rows in siblings.items():
            cousins[key].append(rows)
        inner = [child for child in reversed(parent.children) if child.children]
        waiting += [(c, path if c.is_formatting else f"{path}/{c.tag}") for c in inner]
    found: dict[tuple[Element, ...], Group] = {}
    for (_, _, name), families in cousins.items():
        if all(len(family) < 2 for family in families):
            continue
        starts = [] if name else record_starts([row for family in families for row in family])
        for joined in (*_joined(families, name), starts):
            rows = sorted(joined, key=attrgetter("number"))
            if len(rows) > 1:
                found.setdefault(tuple(rows), Group(rows))
    return [*_table_groups(grids), *found.values()]


def usual_shape(rows: list[Element]) -> frozenset[str]:
    sample = spread(rows, 9)
    counts = Counter(kind for row in sample for kind in row.shape)
    return frozenset(kind for kind, count in counts.items() if count * 2 > len(sample))


def _may_be_row(element: Element) -> bool:
    """Rule out a term's definition, a `b` within a `b`, and a cell that holds no card."""
    if element.tag == "dd" and element.parent:  # It is a row where the terms are only headings.
        return bool(element.links) and not element.parent.children[0].links
    if element.is_formatting and element.parent and element.parent.is_formatting:
        return element.tag != element.parent.tag
    return element.tag != "td" or bool(element.links and element.children and element.size > 20)


def shared_names(rows: list[Element]) -> list[str]:
    """Return the classes with a meaning that all the rows have."""
    names = (name for name in rows[0].classes if frailty(name) == 0)
    return [name for name in names if all(name in row.classes for row in rows)]


def _joined(families: list[list[Element]], name: str) -> Iterator[list[Element]]:
    """Join the sets of siblings that look alike. `name` is the class that they all have."""
    is_named = bool(name) and frailty(name) == 0
    for _ in range(6):
        if len(largest := max(families, key=len, default=[])) < 2:
            return
        if len(families) == 1 and is_named:
            yield largest
            return
        shape, rows, others = usual_shape(largest), [], []
        is_telling = len(shape) > 2 or (is_named and len(shape) > 1)
        least = _ALIKE_WITH_NAME if is_named and len(shape) > 3 else _ALIKE
        for family in families:
            if family is largest or (
                likeness(shape, usual_shape(family)) >= least
                and (is_telling or _lineage(family[0]) == _lineage(largest[0]))
            ):
                rows += family
            else:
                others.append(family)
        yield rows if is_named else _without_strangers(rows, shape)
        families = others


def _lineage(row: Element) -> list[str]:
    return [outer.kind for outer in row.ancestors() if not outer.is_formatting]


def _without_strangers(rows: list[Element], shape: frozenset[str]) -> list[Element]:
    """With no class to go by, leave out the heading, the advertisement and the pager."""
    if rows[0].tag == "li" and len(shape) < 3:
        return rows
    rows = [row for row in rows if len(shape & row.shape) * 5 >= len(shape) * 2]
    most = 5 * median(row.size for row in rows) if rows and len(shape) > 3 else inf
    return [row for row in rows if row.size <= most or not _holds_rows(row, shape)]


def _holds_rows(box: Element, shape: frozenset[str]) -> bool:
    """A box with several rows in it has their shape too."""
    alike = (e.parent for e in box.walk() if likeness(shape, e.shape) >= _ALIKE)
    return max(Counter(alike).values(), default=0) > 2


def _table_groups(grids: list[Grid]) -> Iterator[Group]:
    for parts in joined_grids(grids):
        rows = {row: grid for grid in parts for row in grid.data_rows}
        if len(rows) > 1 or parts[0].header:
            yield Group(list(rows), rows)
        if len(parts[0].header) != 1 and (starts := record_starts(list(rows))):
            yield Group(starts, rows)


def record_starts(siblings: list[Element]) -> list[Element]:
    """Where unlike siblings take turns, such as a title and a summary, return each first one."""
    if len(siblings) < 6 or len(siblings) < 4 * len({row.parent for row in siblings}):
        return []
    if len({_look(row) for row in siblings[:12]}) == 1:
        return []
    looks = [_look(row) for row in siblings]
    for look in dict.fromkeys(looks[:4]):
        places = [place for place, other in enumerate(looks) if other == look]
        gaps = Counter(after - before for before, after in pairwise(places))
        if len(places) < 3 or gaps[1] > len(places) / 10 or len(places) * 8 < len(siblings):
            continue
        following = Counter(looks[place + 1] for place in places[:-1])
        if likeness(look, following.most_common(1)[0][0]) < 0.5:
            return [siblings[place] for place in places]
    return []


def leads_of(rows: list[Element], header: list[Element]) -> dict[Element, Element]:
    """Return what stands before each row and belongs to it, such as a line with its number."""
    starts = set(rows)
    if rows[0].tag in INLINE:
        firsts = {row: e for row in rows if (e := _line_start_before(row)) and e not in starts}
        return firsts if len(firsts) == len(rows) else {}
    if rows[0].tag == "dt":
        return {}
    leads = {row: lead for row in rows if (lead := _before(row)) and lead not in starts}
    if len(rows) < 3 or rows[0] not in leads or leads[rows[0]] in header:
        return {}
    look = _kind_and_look(leads[rows[0]])
    leads = {row: lead for row, lead in leads.items() if _kind_and_look(lead) == look}
    after = (e for e in _siblings(rows[-1])[rows[-1].position :][:_MAX_TAIL] if e.has_content)
    is_tail = any(_kind_and_look(element) == look for element in after)
    return leads if len(leads) == len(rows) and not is_tail else {}


def tails_of(rows: list[Element], leads: dict[Element, Element]) -> dict[Element, list[Element]]:
    """Return what follows each row and belongs to it: a `dd`, a second `tr`, the rest of a line."""
    taken = set(leads.values())
    tails = {row: _own_part(row, following) for row, following in _following(rows, taken)}
    usual = Counter(kind for tail in tails.values() for kind in {part.kind for part in tail})
    least = _SHARE_WITH_SECOND_TR if rows[0].tag == "tr" else _SHARE_WITH_TAIL
    if max(usual.values(), default=0) < max(least * len(rows), 2):
        return {row: tail for row, tail in tails.items() if row.parent and row.parent.tag == "pre"}
    # What also comes before the first row, and not after the last, heads the next row.
    lead = _before(rows[0])
    if lead and _role(lead) not in map(_role, tails.get(rows[-1], ())):
        tails = {row: [p for p in tail if _role(p) != _role(lead)] for row, tail in tails.items()}
    return {
        row: [part for part in tail if usual[part.kind] > 1 or row.tag == "dt"]
        for row, tail in tails.items()
    }


def _following(rows: list[Element], taken: set[Element]) -> Iterator[tuple[Element, list[Element]]]:
    """Yield each row that has something after it, with the siblings up to the next row."""
    starts = set(rows)
    for parent in dict.fromkeys(row.parent for row in rows if row.parent):
        places = [place for place, part in enumerate(parent.parts) if part in starts]
        for start, end in pairwise([*places, len(parent.parts)]):
            if between := parent.parts[start + 1 : min(end, start + 3 * _MAX_TAIL)]:
                yield parent.parts[start], [part for part in between if part not in taken]


def _own_part(row: Element, following: list[Element]) -> list[Element]:
    """Cut what follows a row at a rule, at a heading, or in running text at an empty line."""
    ends = {"hr", *(tag for tag in HEADINGS if row.tag not in HEADINGS or tag <= row.tag)}
    tail: list[Element] = []
    breaks = 0
    for part in takewhile(lambda part: part.tag not in ends, following):
        breaks = breaks + 1 if part.tag == "br" else 0 if part.has_content else breaks
        if breaks > 1 and row.tag in INLINE:
            break
        if part.has_content and (part.tag != TEXT or any(map(str.isalnum, part.text))):
            tail.append(part)
    return tail[:_MAX_TAIL]


def _siblings(element: Element) -> list[Element]:
    return element.parent.children if element.parent else []


def _before(row: Element) -> Element | None:
    near = _siblings(row)[max(row.position - 4, 0) : row.position - 1]
    return next((element for element in reversed(near) if element.has_content), None)


def _line_start_before(row: Element) -> Element | None:
    """Return the element just before a row, if a line starts with it."""
    near = _siblings(row)[max(row.position - 3, 0) : row.position - 1]
    if not near or near[-1].tag not in INLINE or not near[-1].size:
        return None
    return near[-1] if all(e.tag == "br" or e.tag not in INLINE for e in near[:-1]) else None


def _role(element: Element) -> object:
    """In a table every sibling is a `tr`, so its look tells a heading from a second row."""
    return _kind_and_look(element) if element.tag == "tr" else element.kind


def _kind_and_look(element: Element) -> tuple[str, frozenset[str]]:
    return element.kind, _look(element)


def _look(row: Element) -> frozenset[str]:
    """Return a row's label, or else the tags in its upper levels and how many cells it has."""
    outer = [child for child in row.children if child.has_content]
    tags = {inner.tag for child in outer for inner in (child, *child.children)} - {"br", "td"}
    if label := opening_label(row):
        return frozenset({label})
    return frozenset(tags | {str(len(row.children))} if row.tag == "tr" else tags)
