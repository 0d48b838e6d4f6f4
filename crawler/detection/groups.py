"""The sets of elements that repeat on a page. Any of them may be the rows of its list."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from operator import attrgetter

from crawler.detection.elements import TEXT, Element, likeness, spread
from crawler.detection.grids import Grid, joined_grids, reads_as_header
from crawler.detection.markup_names import frailty
from crawler.detection.neighbours import leads_of, record_starts, tails_of

_NEVER_ROWS = {"tr", "th", "tbody", "thead", "br", "img", "body", "button", "label"}


@dataclass(eq=False)
class Group:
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

    def without_header(self) -> "Group":
        """A table that is made of `div` has its header among its rows."""
        first, *rest = self.rows
        if self.grids or len(rest) < 2 or any(part.tag == TEXT for part in first.parts):
            return self
        below = [row.children for row in rest[:8] if len(row.children) == len(first.children)]
        if len(below) < len(rest[:8]) or not reads_as_header(first, first.children, below):
            return self
        return Group(rest, names={cell.position: cell.text for cell in first.children})

    def unwrapped(self) -> "Group":
        """Return the cards in place of the grid cells around them, if only they have a name."""
        if self.grids or self.names or self.tails or shared_names(self.rows):
            return self
        inside = [[part for part in row.parts if part.has_content] for row in self.rows]
        cards = [parts[0] for parts in inside if len(parts) == 1]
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
    """A cell is a row only where a table lays out cards, and a `b` not within another."""
    if element.tag == "dd" and element.parent:  # Under terms that are mere headings.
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
        for family in families:
            if family is largest or (
                likeness(shape, usual_shape(family))
                >= (0.35 if is_named and len(shape) > 3 else 0.6)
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
    return [row for row in rows if len(shape & row.shape) * 5 >= len(shape) * 2]


def _table_groups(grids: list[Grid]) -> Iterator[Group]:
    for parts in joined_grids(grids):
        rows = {row: grid for grid in parts for row in grid.data_rows}
        if len(rows) > 1 or parts[0].header:
            yield Group(list(rows), rows)
        if len(parts[0].header) != 1 and (starts := record_starts(list(rows))):
            yield Group(starts, rows)
        # Rows of several kinds, such as a title row and a row of details, differ in class.
        for kind, count in Counter(row.kind for row in rows).most_common(3):
            if kind != "tr" and 1 < count < len(rows):
                alike = [row for row in rows if row.kind == kind]
                rest = [row for row in rows if row.kind != kind]
                if likeness(usual_shape(alike), usual_shape(rest)) < 0.5:
                    yield Group(alike, rows)
