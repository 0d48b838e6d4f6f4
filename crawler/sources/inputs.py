"""A table of inputs: each row gives its columns as the variables of one search."""

import csv
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from crawler.common.text import did_you_mean
from crawler.common.textfile import SourceError
from crawler.sources import saved
from crawler.sources.saved import SavedFile
from crawler.sources.tables import SAMPLE_ROWS, Row, count_fitting, intact, normalized

_Reader = Callable[[], Iterator[Row]]  # Each call reads the file from its start.

_DELIMITERS = "\t;,|"
_STATED_DELIMITER = re.compile(r'"?sep=(.)', re.IGNORECASE)
_QUOTED = re.compile(r'\s*"((?:[^"]|"")*+)("?)\s*')
_MARKDOWN = re.compile(r"```\w*|:?-{3,}:?")


class InputTable:
    """Checks every row when it is made, and streams (line, values) when it is iterated.

    The header is the first row that holds the most `wanted` names, in any case. Their columns
    take the wanted spelling. Unless `wanted` is empty, one of them at least must be a column.
    """

    def __init__(
        self,
        path: Path,
        wanted: Collection[str],
        *,
        sheet: str | None = None,
        encoding: str | None = None,
    ) -> None:
        file = SavedFile(path, encoding)
        self.path, self.digest = path, file.digest
        self._wanted = {normalized(name): name for name in sorted(wanted)}
        self._rows = self._reader(file, sheet)
        self._header_line, self._header = self._find_header(self._rows())
        self._indexes = self._column_indexes()
        self.columns = list(self._indexes)
        self.rough_count = count_fitting(self._data(), self._header)
        if not self.rough_count:
            raise SourceError("it has no rows below its header")

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        for number, cells in self._data():
            cells += [""] * (len(self._header) - len(cells))
            yield number, {name: cells[index] for name, index in self._indexes.items()}

    def _data(self) -> Iterator[Row]:
        is_wide = len(self.columns) > 1  # In a single column, any text may be a value.
        for number, cells in self._rows():
            if number > self._header_line and not (is_wide and self._is_aside(cells)):
                yield number, cells

    def _is_aside(self, cells: list[str]) -> bool:
        """Say whether a row is the header again, a comment or a Markdown rule."""
        if len(cells) == 1:
            return cells[0].startswith(("# ", "```"))
        return cells == self._header or all(map(_MARKDOWN.fullmatch, filter(None, cells)))

    def _reader(self, file: SavedFile, sheet: str | None) -> _Reader:
        if file.format == "markup":
            raise SourceError("it is HTML or XML, not a table; save it as .csv or .xlsx")
        if file.format == "json":
            return self._json_reader(file)
        if file.format == "text":
            return self._text_reader(file)
        name = saved.find_sheet(self.path, sheet, self._count_wanted, "the wanted columns")
        return lambda: _filled(saved.sheet_rows(self.path, name))

    def _text_reader(self, file: SavedFile) -> _Reader:
        with file.open_text() as text:
            sample = list(itertools.islice(text, SAMPLE_ROWS))
        stated = _STATED_DELIMITER.match(sample[0]) if sample else None
        if stated:
            sample[0] = ""
        headers = {
            delimiter: self._find_header(_filled(_split(sample, delimiter, strict=False)))
            for delimiter in (stated[1] if stated else _DELIMITERS)
        }
        delimiter = max(headers, key=lambda delimiter: self._rank(headers[delimiter]))
        first_line, header = headers[delimiter]

        def rows() -> Iterator[Row]:
            with file.open_text() as text:
                lines = (line if n >= first_line else "" for n, line in enumerate(text, 1))
                yield from _filled(_split(lines, delimiter) if header[1:] else _one_column(lines))

        return rows

    def _json_reader(self, file: SavedFile) -> _Reader:
        entries = saved.json_values(file.open_text, of_urls=False)
        keys: dict[str, None] = {}
        kinds = set()
        for number, entry in entries():
            if isinstance(entry, saved.Unparsed):
                raise SourceError(f"line {number} is not valid JSON")
            if entry is not None:
                kinds.add(type(entry) if isinstance(entry, dict | list) else str)
            keys.update(dict.fromkeys(entry if isinstance(entry, dict) else ()))
        if len(kinds) > 1 or (kinds == {str} and len(self._wanted) != 1):
            raise SourceError('each entry should be an object, such as {"city": "Oslo"}')
        names = list(self._wanted.values() if kinds == {str} else keys)

        def cells(entry: Any) -> list[str]:
            if isinstance(entry, dict):
                entry = [entry.get(name) for name in names]
            return list(map(saved.cell_text, entry if isinstance(entry, list) else [entry]))

        return lambda: _filled(
            itertools.chain([(0, names)], ((number, cells(entry)) for number, entry in entries()))
        )

    def _find_header(self, rows: Iterator[Row]) -> Row:
        return max(itertools.islice(rows, SAMPLE_ROWS), key=self._rank, default=(0, []))

    def _rank(self, row: Row) -> tuple[int, int, int]:
        """Rank a row as the header. Without a wanted name, the first of the widest is best."""
        number, cells = row
        if count := self._count_wanted(cells):
            return count, -number, len(cells)
        return 0, sum(map(bool, cells)), -number

    def _count_wanted(self, cells: list[str]) -> int:
        return len(self._wanted.keys() & map(normalized, cells))

    def _column_indexes(self) -> dict[str, int]:
        indexes: dict[str, int] = {}
        for index, cell in enumerate(self._header):
            name = self._wanted.get(normalized(cell), cell)
            if name in indexes:
                raise SourceError(f"several columns are named {name!r}; rename one")
            if name:
                indexes[name] = index
        if not indexes:
            raise SourceError("it is empty")
        if self._wanted and not self._count_wanted(self._header):
            name = next(iter(self._wanted.values()))
            raise SourceError(f"its header has no column {name!r}; {did_you_mean(name, indexes)}")
        return indexes


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    for number, row in rows:
        if any(cells := list(map(intact, row))):
            yield number, cells


def _split(lines: Iterable[str], delimiter: str, *, strict: bool = True) -> Iterator[Row]:
    """Yield each row with the line that it starts on."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        raise _bad_quote(number) from None


def _one_column(lines: Iterable[str]) -> Iterator[Row]:
    """Each line is a value as it stands, commas and all, unless it is in quotes as a whole."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        quoted = _QUOTED.fullmatch(line)
        if quoted and not quoted[2]:  # The value goes on in the next line.
            parts = [line]
            for _, part in numbered:
                parts.append(part)
                if part.count('"') % 2:
                    break
            quoted = _QUOTED.fullmatch("".join(parts))
            if not quoted or not quoted[2]:
                raise _bad_quote(number)
        if line.strip() != "```":
            yield number, [quoted[1].replace('""', '"') if quoted else line]


def _bad_quote(number: int) -> SourceError:
    return SourceError(
        f"line {number} has a quote that does not close at the end of its cell; "
        'write a value that holds quotes like this: """big"" tea"'
    )
