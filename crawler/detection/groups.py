"""The sets of elements that repeat on a page. Any of them may be the rows of its list."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise, takewhile

from crawler.detection.elements import HEADINGS, INLINE, TEXT, Element, likeness, spread
from crawler.detection.grids import Grid
from crawler.detection.markup_names import frailty

_NEVER_ROWS = {"tr", "th", "tbody", "thead", "dd", "br", "img", "body", "button", "label"}
_MAX_TAIL = 12


@dataclass(eq=False)
class Group:
    rows: list[Element]
    grids: dict[Element, Grid] = field(default_factory=dict)  # Of each row that is a `tr`.

    @cached_property
    def tails(self) -> dict[Element, list[Element]]:
        """What follows a row and belongs to it: its `dd`, its second `tr`, the rest of its line."""
        starts = set(self.rows)
        tails: dict[Element, list[Element]] = {}
        before: list[Element] = []
        for parent in dict.fromkeys(row.parent for row in self.rows if row.parent):
            tail = before if not tails else []
            for part in parent.parts:
                if part in starts:
                    tail = tails[part] = []
                elif len(tail) < 3 * _MAX_TAIL or tail is before:
                    tail.append(part)
        tails = {row: tail and _own_part(row, tail) for row, tail in tails.items()}
        usual = Counter(kind for tail in tails.values() for kind in {part.kind for part in tail})
        least = 0.25 if self.grids else 0.6
        if not usual or max(usual.values()) < max(least * len(tails), 2):
            return {}
        # If the same comes before the first row, it leads each row instead of following it.
        lead = next((part for part in reversed(before) if part.has_content), None)
        last = tails[self.rows[-1]]
        header = self.grids[self.rows[0]].header if self.grids else []
        if lead and lead not in header and all(part.kind != lead.kind for part in last):
            usual[lead.kind] = 0
        return {
            row: [part for part in tail if usual[part.kind] > 1 or row.tag == "dt"]
            for row, tail in tails.items()
        }

    @cached_property
    def size(self) -> int:
        return sum(part.size for part in chain(self.rows, *self.tails.values()))

    def unwrapped(self) -> "Group":
        """Return the cards in place of the grid cells around them, if only they have a name."""
        if self.grids or self.tails or shared_names(self.rows):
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
        waiting += [(child, f"{path}/{child.tag}") for child in inner]
    found: dict[tuple[Element, ...], Group] = {}
    for (_, _, name), families in cousins.items():
        if all(len(family) < 2 for family in families):
            continue
        starts = [] if name else _starts([row for family in families for row in family])
        for rows in (*_joined(families, name), starts):
            if len(rows) > 1:
                found.setdefault(tuple(rows), Group(rows))
    return [*_table_groups(grids), *found.values()]


def usual_shape(rows: list[Element]) -> frozenset[str]:
    sample = spread(rows, 9)
    counts = Counter(kind for row in sample for kind in row.shape)
    return frozenset(kind for kind, count in counts.items() if count * 2 > len(sample))


def _may_be_row(element: Element) -> bool:
    """A cell is a row only where a table lays out cards."""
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


def _starts(siblings: list[Element]) -> list[Element]:
    """Where unlike siblings take turns, as a number, a title and a summary do, return the first."""
    if len(siblings) < 6 or len(siblings) < 4 * len({row.parent for row in siblings}):
        return []
    looks = [_look(row) for row in siblings]
    counts = Counter(looks)
    for look in dict.fromkeys(looks[:4]):
        places = [place for place, other in enumerate(looks) if other == look]
        gaps = Counter(after - before for before, after in pairwise(places))
        if counts[look] < 3 or gaps[1] > len(places) / 10 or len(places) * 6 < len(siblings):
            continue
        following = Counter(looks[place + 1] for place in places[:-1])
        if likeness(look, following.most_common(1)[0][0]) < 0.5:
            return [siblings[place] for place in places]
    return []


def _look(row: Element) -> frozenset[str]:
    """Return the tags in the upper two levels of a row, and how many cells it has."""
    outer = [child for child in row.children if child.has_content]
    tags = {inner.tag for child in outer for inner in (child, *child.children)} - {"br", "td"}
    return frozenset(tags | {str(len(row.children))} if row.tag == "tr" else tags)


def _lineage(row: Element) -> list[str]:
    return [outer.kind for outer in row.ancestors()]


def _without_strangers(rows: list[Element], shape: frozenset[str]) -> list[Element]:
    """With no class to go by, leave out the heading, the advertisement and the pager."""
    if rows[0].tag == "li" and len(shape) < 3:
        return rows
    return [row for row in rows if len(shape & row.shape) * 5 >= len(shape) * 2]


def _table_groups(grids: list[Grid]) -> Iterator[Group]:
    """Tables with the same header, or the same place and width, hold parts of one list."""
    lists: dict[object, list[Grid]] = defaultdict(list)
    latest: dict[object, object] = {}
    for grid in grids:
        if grid.data_rows:
            place = grid.width, tuple(outer.tag for outer in grid.table.ancestors())
            key: object = tuple(grid.names.values())
            if not key:
                key = latest.get((place, grid.table.kind), (place, grid.table.kind))
            latest[place, grid.table.kind] = key
            lists[key].append(grid)
    for parts in lists.values():
        rows = {row: grid for grid in parts for row in grid.data_rows}
        if len(rows) > 1 or parts[0].header:
            yield Group(list(rows), rows)
        if len(parts[0].header) != 1 and (starts := _starts(list(rows))):
            yield Group(starts, rows)
        # Rows of several kinds, such as a title row and a row of details, differ in class.
        for kind, count in Counter(row.kind for row in rows).most_common(3):
            if kind != "tr" and 1 < count < len(rows):
                alike = [row for row in rows if row.kind == kind]
                rest = [row for row in rows if row.kind != kind]
                if likeness(usual_shape(alike), usual_shape(rest)) < 0.5:
                    yield Group(alike, rows)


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
