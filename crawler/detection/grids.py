"""A `<table>` as a grid: its header, its rows of data, and the column in which each cell lies."""

from collections import Counter
from functools import cached_property

from crawler.detection.elements import Element
from crawler.detection.markup_names import words_in

_MAX_COLUMNS = 200
_HEADER_WORDS = {"head", "header", "heading", "hdr", "thead", "tcat", "colhead", "columnheader"}


def cells_of(row: Element) -> list[Element]:
    return [cell for cell in row.children if cell.tag in ("td", "th")]


def span_of(cell: Element, attribute: str) -> int:
    value = (cell.attributes.get(attribute) or "").strip()
    return max(int(value), 1) if value.isdecimal() and len(value) < 6 else 1


class Grid:
    def __init__(self, table: Element) -> None:
        self.table = table
        self.rows = [row for part in table.children for row in part.children if row.tag == "tr"]
        # The cell over each column of a row, which may be one that reaches down from above.
        self.columns: dict[Element, dict[int, Element]] = {}
        for part in table.children:
            self._lay_out([row for row in part.children if row.tag == "tr"])

    @cached_property
    def width(self) -> int:
        """How many cells with a column of their own the rows of data have."""
        weights: Counter[int] = Counter()
        for row in self.rows:
            if row.has_content and not self._is_marked_header(row):
                count = self._cell_count(row)
                weights[count] += count
        return max(weights, key=lambda count: (weights[count], count), default=0)

    @cached_property
    def place(self) -> list[str]:
        around = (outer.tag for outer in self.table.ancestors() if not outer.is_formatting)
        return [self.table.kind, *(tag for tag in around if tag not in ("div", "p"))]

    @cached_property
    def header(self) -> list[Element]:
        found: list[Element] = []
        for row in self.rows[:6]:
            if self._cell_count(row) < min(self.width, 2) or not row.size:
                continue  # A title, or a rule.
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
                if cell.size:
                    above.setdefault(column, {})[cell] = _heading_text(cell)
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
        full = [row for row in rows if self._fills_the_grid(row)]
        return _without_second_rows(full)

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
                covered = range(column, min(column + span_of(cell, "colspan"), _MAX_COLUMNS))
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
            grid.header, grid.names = before.header, before.names  # One that stays in view.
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


def _without_second_rows(rows: list[Element]) -> list[Element]:
    """Where two layouts take turns, each record is spread over two rows."""
    layouts = [tuple(cell.attributes.get("colspan") for cell in row.children) for row in rows]
    first, second = set(layouts[::2]), set(layouts[1::2])
    if len(rows) < 4 or len(first) > 1 or len(second) > 1 or first == second:
        return rows
    return rows[::2] if any(layouts[0] + layouts[1]) else rows


def _heading_text(cell: Element) -> str:
    """A header that sorts may have an arrow or a hint after its name."""
    link = next((inner for inner in cell.walk() if inner.tag == "a" and inner.size > 1), None)
    leads = link and cell.text.startswith(link.text)
    return link.text if link and leads else cell.text


def _has_digit(cell: Element) -> bool:
    return any(map(str.isdigit, cell.text))


def _is_bold(cell: Element) -> bool:
    return any(inner.tag in ("b", "strong") and inner.size == cell.size for inner in cell.walk())
