"""The sets of elements that repeat on a page. Any of them may be the rows of its list."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from crawler.detection.elements import EMPHASIS, INLINE, TEXT, Element, likeness, spread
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
        tails = {row: _own_part(row, tail) for row, tail in tails.items()}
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
            if child.has_content and child.tag not in _NEVER_ROWS:
                for name in ("", *child.classes[:4]):
                    siblings[path, child.tag, name].append(child)
        for key, rows in siblings.items():
            cousins[key].append(rows)
        inner = [child for child in reversed(parent.children) if child.children]
        waiting += [(child, f"{path}/{child.tag}") for child in inner]
    found = {
        tuple(rows): Group(rows)
        for (_, _, name), families in cousins.items()
        if any(len(family) > 1 for family in families)
        for rows in _joined(families, name)
        if len(rows) > 1
    }
    return [*_table_groups(grids), *found.values()]


def usual_shape(rows: list[Element]) -> frozenset[str]:
    sample = spread(rows, 9)
    counts = Counter(kind for row in sample for kind in row.shape)
    return frozenset(kind for kind, count in counts.items() if count * 2 > len(sample))


def _joined(families: list[list[Element]], name: str) -> Iterator[list[Element]]:
    """Join the sets of siblings that look alike. `name` is the class that they all have."""
    for _ in range(6):
        if len(largest := max(families, key=len, default=[])) < 2:
            return
        shape, rows, others = usual_shape(largest), [], []
        is_telling = len(shape) > 2 or (bool(name) and frailty(name) == 0 and len(shape) > 1)
        for family in families:
            if family is largest or (
                likeness(shape, usual_shape(family)) >= 0.6
                and (is_telling or _lineage(family[0]) == _lineage(largest[0]))
            ):
                rows += family
            else:
                others.append(family)
        yield rows if name and frailty(name) == 0 else _without_strangers(rows, shape)
        families = others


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
        # Rows of several kinds, such as a title row and a row of details, differ in class.
        for kind, count in Counter(row.kind for row in rows).most_common(3):
            if kind != "tr" and 1 < count < len(rows):
                alike = [row for row in rows if row.kind == kind]
                rest = [row for row in rows if row.kind != kind]
                if likeness(usual_shape(alike), usual_shape(rest)) < 0.5:
                    yield Group(alike, rows)


def _own_part(row: Element, following: list[Element]) -> list[Element]:
    """Cut what follows a row at a rule or, in running text, at an empty line."""
    tail: list[Element] = []
    breaks = 0
    for part in takewhile(lambda part: part.tag != "hr", following):
        breaks = breaks + 1 if part.tag == "br" else 0 if part.has_content else breaks
        if breaks > 1 and (row.tag in INLINE or row.tag in EMPHASIS):
            break
        if part.has_content and (part.tag != TEXT or any(map(str.isalnum, part.text))):
            tail.append(part)
    return tail[:_MAX_TAIL]
