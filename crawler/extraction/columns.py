"""`td:column("Price")`: the cell of a row that stands under a header of its table."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.extraction.text import label_of, text_of

_HEADER_ROWS = 6  # A header lies among so many first rows.
_WIDEST = 2000  # Spans reach no further than this column.
# White space, and the arrows and icon letters that come and go as a table is sorted.
_NOT_OF_NAME = re.compile("[\\s\u200b\u2190-\u21ff\u25b2-\u25c5\u2b06\u2b07\ue000-\uf8ff\ufe0f]")

Line = list[LexborNode | None]  # The cell over each column of a row.


class Columns:
    """The tables of a page. Each is laid out, and its header read, when first asked for."""

    def __init__(self, root: LexborNode, hidden: set[int]) -> None:
        self._root, self._hidden = root, hidden
        self._grids: dict[int, _Grid] = {}  # By each of their rows.
        self._places: dict[int, list[tuple[_Grid, Line]]] = {}

    def cells(self, row: LexborNode, name: str, nth: int) -> list[LexborNode]:
        """Return the cell under a header; for an element around table rows, that of each."""
        cells = []
        for grid, line in self._places.get(row.mem_id) or self._locate(row):
            if (column := grid.column(name, nth)) is None or column >= len(line):
                continue
            # A cell that spans several columns belongs to the first of them.
            if (cell := line[column]) is not None and not (column and line[column - 1] is cell):
                cells.append(cell)
        return cells

    def names(self, row: LexborNode) -> list[str]:
        """Return the header over each column of a row's table; nothing if it has none."""
        grids = [grid for grid, _ in self._locate(row)]
        return next((grid.headers[0] for grid in grids if grid.headers), [])

    def assume(self, row: LexborNode, names: Sequence[str]) -> None:
        """Give a header to rows that came without their table."""
        for grid, _ in self._locate(row)[:1]:
            grid.headers = [list(names)]

    def _locate(self, row: LexborNode) -> list[tuple["_Grid", Line]]:
        places = self._places[row.mem_id] = []
        for line in [row] if row.tag == "tr" else row.css("tr"):
            if grid := self._grid_of(line):
                is_header = row.tag != "tr" and _is_marked(line, grid.lines[line.mem_id])
                places += [] if is_header else [(grid, grid.lines[line.mem_id])]
        return places

    def _grid_of(self, line: LexborNode) -> "_Grid | None":
        if not self._grids:
            headed: dict[int, _Grid] = {}  # The latest table with a header, by its width.
            for node in self._root.css("table"):
                grid = _Grid(node, self._hidden)
                self._grids |= dict.fromkeys(grid.lines, grid)
                if (before := headed.get(grid.width)) and grid.continues(before):
                    grid.before = before
                else:
                    headed[grid.width] = grid
        return self._grids.get(line.mem_id)


class _Grid:
    before: "_Grid | None" = None  # The earlier table whose header it goes by.

    def __init__(self, table: LexborNode, hidden: set[int]) -> None:
        self._hidden = hidden
        self._rows: list[LexborNode] = []
        self.lines: dict[int, Line] = {}
        self._found: dict[tuple[str, int], int | None] = {}
        has_spans = table.css_first("[colspan], [rowspan]") is not None
        for part in [table, *table.iter()]:
            rows = [row for row in part.iter() if row.tag == "tr"]
            self._rows += rows
            lines = _laid_out(rows) if has_spans else map(_cells_of, rows)
            self.lines |= zip((row.mem_id for row in rows), lines, strict=True)
        self.width = max(map(len, self.lines.values()), default=0)

    def column(self, name: str, nth: int) -> int | None:
        if (name, nth) not in self._found:
            column = self._own_column(name, nth)
            if column is None and self.before:
                column = self.before.column(name, nth)
            self._found[name, nth] = column
        return self._found[name, nth]

    @cached_property
    def headers(self) -> list[list[str]]:
        """The ways in which the header may be read, the likeliest first: a name for each column."""
        marked, unmarked = [], []
        for row in self._rows[:_HEADER_ROWS]:
            count = len({id(cell) for cell in self.lines[row.mem_id] if cell is not None})
            if count < min(self.width, 2) or not text_of(row, set()):
                continue  # A title, or a rule.
            if _is_marked(row, self.lines[row.mem_id]):
                marked.append(row)
                continue
            unmarked += [] if marked else [row]  # Many a header has no `th`.
            if count * 2 > self.width:
                break
        stacks = [marked, *([row, *marked] for row in unmarked), *([row] for row in marked[1:])]
        return [self._names(rows, whole) for rows in stacks if rows for whole in (False, True)]

    def continues(self, before: "_Grid") -> bool:
        """A header may stay in view in a table of its own, or stand over the first of several."""
        if any(_is_marked(row, self.lines[row.mem_id]) for row in self._rows[:_HEADER_ROWS]):
            return False
        # Without `th`, a header is told from a row of data by the names that it repeats.
        own, other = (set(grid.headers[0] if grid.headers else ()) for grid in (self, before))
        return bool(other) and own.isdisjoint(other - {""})

    def _own_column(self, name: str, nth: int) -> int | None:
        key = _NOT_OF_NAME.sub("", name)
        for columns in self._indexes:
            if found := columns.get((key, False)) or columns.get((key.casefold(), True)):
                return found[nth - 1] if nth <= len(found) else None
        return None

    @cached_property
    def _indexes(self) -> list[dict[tuple[str, bool], list[int]]]:
        """For each reading of the header, the columns by name, as written and in any case."""
        indexes = []
        for names in self.headers:
            indexes.append(columns := defaultdict[tuple[str, bool], list[int]](list))
            for column, name in enumerate(names):
                columns[key := _NOT_OF_NAME.sub("", name), False].append(column)
                columns[key.casefold(), True].append(column)
        return list(indexes)

    def _names(self, rows: list[LexborNode], whole: bool) -> list[str]:
        above: list[dict[int, str]] = [{} for _ in range(self.width)]
        for row in rows:
            for texts, cell in zip(above, self.lines[row.mem_id], strict=False):
                if cell is not None:
                    texts[cell.mem_id] = self._heading(cell, whole)
        return [" ".join(filter(None, texts.values())) for texts in above]

    def _heading(self, cell: LexborNode, whole: bool) -> str:
        """A header that sorts has its name in a link, and may have a hint after that."""
        if not any(cell.iter()) and (text := text_of(cell, self._hidden)):
            return str(text)
        controls = {node.mem_id for node in cell.css("select, svg, textarea")}
        hidden = self._hidden | controls if controls else self._hidden
        text = text_of(cell, hidden)
        if whole:
            return text or str(label_of(cell, self._hidden))
        links = (text_of(link, hidden) for link in cell.css("a"))
        link = next((words for words in links if len(words) > 1), "")
        return link if link and text.lstrip("0123456789 ").startswith(link) else text


def _cells_of(row: LexborNode) -> list[Any]:
    return [cell for cell in row.iter() if cell.tag in ("td", "th")]


def _laid_out(rows: list[LexborNode]) -> Iterator[Line]:
    reaching: dict[int, tuple[LexborNode, int]] = {}  # By column: a cell above, and its last row.
    for number, row in enumerate(rows):
        reaching = {column: span for column, span in reaching.items() if span[1] >= number}
        line: Line = []
        for cell in _cells_of(row):
            while len(line) in reaching:
                line.append(reaching[len(line)][0])
            start, attributes = len(line), cell.attributes
            line += [cell] * max(1, min(span_in(attributes.get("colspan")), _WIDEST - start))
            if (height := span_in(attributes.get("rowspan"))) > 1:
                reaching |= dict.fromkeys(range(start, len(line)), (cell, number + height - 1))
        for column in range(len(line), max(reaching, default=-1) + 1):
            line.append(reaching[column][0] if column in reaching else None)
        yield line


def span_in(attribute: str | None) -> int:
    """Read a `colspan` or a `rowspan`."""
    text = (attribute or "").strip()
    return max(int(text), 1) if text.isdecimal() and len(text) < 6 else 1


def _is_marked(row: LexborNode, line: Line) -> bool:
    """Say whether the markup calls a row a header. Some pages put all their rows in `thead`."""
    if (part := row.parent) and part.tag == "thead" and len(list(islice(part.iter(), 5))) < 5:
        return True
    cells = [cell for cell in line if cell is not None]
    return any(cell.tag == "th" for cell in cells) and not any(
        cell.tag == "td" and cell.text().strip() for cell in cells
    )
