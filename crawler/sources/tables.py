"""Finds the URLs in rows of cells: which row is the header, and which column holds them."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from crawler.common.text import did_you_mean
from crawler.common.textfile import SourceError

SAMPLE_ROWS = 200

Row = tuple[int, list[str]]  # Its line number, and its cells.

_URL = re.compile(r"https?://", re.IGNORECASE)
_URL_NAME = re.compile(r"(?:urls?|uri|links?|href|address|loc|网址|链接)")
_ADDRESS_LIKE = re.compile(r"\S*(?:/|\w\.\w)\S*")
_WRAPPING = ('""', "''", "<>", "“”", "‘’")
_BLANKS = " \t\r\n\xa0\u3000\u200b\ufeff\x1a"


class Listed(NamedTuple):
    """What a file lists as a URL, valid or not, and where."""

    line: int
    text: str
    columns: dict[str, str]  # The cells to copy into the items of this URL.


class Linked(str):
    """The words of a workbook's cell that has a hyperlink behind them."""

    link: str


class Tidied(list[str]):
    """A row's cells, tidied for use as URLs, and as they were `saved`."""

    __slots__ = ("saved",)

    def __init__(self, saved: list[str]) -> None:
        self.extend(map(tidy, saved))
        self.saved = saved


def intact(cell: str) -> str:
    """Return a cell's value, less what saving adds: blanks around it, CR LF, Excel's ="007"."""
    cell = cell.strip(_BLANKS)
    if cell.startswith('="') and cell.endswith('"') and cell.count('"') == 2:
        return cell[2:-1]
    return re.sub("\r\n?", "\n", cell) if "\r" in cell else cell


def tidy(text: str) -> str:
    """Strip the blanks, quotes and brackets around a cell. Words give way to their link."""
    text = (text.link if isinstance(text, Linked) else text).strip(_BLANKS)
    while len(text) > 1 and text[0] + text[-1] in _WRAPPING:
        text = text[1:-1].strip(_BLANKS)
    return text


def is_url(cell: str) -> bool:
    return bool(_URL.match(cell))


def has_url(cells: list[str]) -> bool:
    return any(is_url(tidy(cell)) for cell in cells)


def names_urls(cell: str) -> bool:
    """Say whether a header cell is a usual name for a column of URLs."""
    return bool(_URL_NAME.fullmatch(normalized(cell)))


def rows_of(numbered: Iterable[Row]) -> Iterator[Row]:
    """Tidy the cells, and leave out blank and comment rows."""
    for number, saved in numbered:
        cells = Tidied(saved)
        if any(cells) and not (cells[0].startswith(("#", "```")) and _is_comment(cells)):
            yield number, cells


def _is_comment(cells: list[str]) -> bool:
    """A first column headed "#" is no comment, nor is "#1 seller", nor "#N/A" beside a URL."""
    if len(cells) == 1 or is_url(cells[0].lstrip("# ")):
        return True
    return not (re.match(r"#(?:\d|$)", cells[0]) or has_url(cells))


def count_fitting(rows: Iterable[Row], header: list[str]) -> int:
    """Count the rows, and refuse one with more cells than the header.

    A delimiter in an unquoted value would silently move the values after it one column on.
    """
    named = max(index for index, name in enumerate(header, 1) if name)
    widest = count = 0
    for number, cells in rows:
        count += 1
        widest = widest or max(len(header), len(cells))  # Every row may end in a delimiter.
        if len(cells) > widest or any(cells[named:]):
            raise SourceError(
                f"line {number} has more cells than the header has names; "
                "put quotes around a value that holds the separator, or name every column"
            )
    return count


def split(lines: Iterable[str], delimiter: str | None) -> Iterator[Row]:
    """Split lines into rows. Without a delimiter, each line is one cell."""
    if delimiter is None:
        plain = (re.sub(r"\s+#\s.*", "", line) if "#" in line else line for line in lines)
        return rows_of((number, [line]) for number, line in enumerate(plain, 1))
    # Blanked first, because a quote in a comment would swallow the lines after it.
    uncommented = ("" if line.startswith("# ") else line for line in lines)
    reader = csv.reader(uncommented, delimiter=delimiter, skipinitialspace=True, strict=False)
    return rows_of((reader.line_num, cells) for cells in reader)


def find_delimiter(sample: list[str], named_as_table: bool) -> str | None:
    """Return None for a plain list. Unlike csv.Sniffer, this knows that URLs hold commas too."""
    best, best_score = None, (False, 0)
    for delimiter in "\t;,|":
        rows = [cells for _, cells in split(sample, delimiter)]
        data = [cells for cells in rows if any(map(is_url, cells))]
        if not data:
            continue
        width, alike = Counter(map(len, data)).most_common(1)[0]
        above = rows[: rows.index(data[0])]
        headed = any(
            len(cells) > 1 and (len(cells) == width or any(map(names_urls, cells)))
            for cells in above
        )
        evident = named_as_table or delimiter == "\t" or any(map(_has_other_cells, data))
        under_one_name = any(len(cells) == 1 and names_urls(cells[0]) for cells in above)
        is_table = headed or (evident and alike >= 0.8 * len(data) and not under_one_name)
        if width > 1 and is_table and (headed, width) > best_score:
            best, best_score = delimiter, (headed, width)
    return best


class Column:
    """Where a table keeps its URLs, judged from its first rows."""

    def __init__(self, rows: Iterator[Row], wanted: str | None, *, may_have_title: bool) -> None:
        sample = list(itertools.islice(rows, SAMPLE_ROWS))
        with_urls = sorted({i for _, cells in sample for i, c in enumerate(cells) if is_url(c)})
        above = list(itertools.takewhile(lambda row: not any(map(is_url, row[1])), sample))
        self._header_line, self._header = _header(above, with_urls, wanted, may_have_title)
        self._carried: dict[str, int] = {}
        if wanted:
            self._index = self._index_by_name(wanted)
        else:
            self._index = self._index_by_content(with_urls, has_rows=bool(sample))

    def carry(self, names: Sequence[str], rows: Iterable[Row]) -> None:
        """Have `read` give these columns too. Checks that every row fits the header."""
        if not self._header:
            raise SourceError(f"it has no header, so there is no column {names[0]!r} to carry")
        self._carried = {name: self._index_by_name(name) for name in names}
        count_fitting((row for row in rows if row[0] > self._header_line), self._header)

    def read(self, rows: Iterable[Row]) -> Iterator[Listed]:
        """Yield this column's cell of each data row, or the whole row if the cell is empty."""
        for number, cells in rows:
            if number > self._header_line and cells != self._header:
                cell = cells[self._index] if self._index < len(cells) else ""
                saved = dict(enumerate(cells.saved if isinstance(cells, Tidied) else ()))
                columns = {name: intact(saved.get(i, "")) for name, i in self._carried.items()}
                yield Listed(number, cell or ", ".join(filter(None, cells)), columns)

    def _index_by_name(self, wanted: str) -> int:
        sought = normalized(wanted)
        matches = [i for i, name in enumerate(self._header) if normalized(name) == sought]
        if len(matches) > 1:
            raise SourceError(f"several columns are named {wanted!r}; give the column's number")
        if matches:
            return matches[0]
        if wanted.isdecimal() and int(wanted):
            return int(wanted) - 1
        names = [name for name in self._header if name]
        hint = did_you_mean(wanted, names) if names else "it has no header, so give a number"
        raise SourceError(f"it has no column {wanted!r}; {hint}")

    def _index_by_content(self, with_urls: list[int], has_rows: bool) -> int:
        """Return the one column that holds URLs. Among several, the header's names decide."""
        named = [index for index, name in enumerate(self._header) if names_urls(name)]
        plainly = [index for index in named if normalized(self._header[index]) == "url"]
        both = [index for index in named if index in with_urls]
        for candidates in (with_urls, [i for i in plainly if i in both], both):
            if len(candidates) == 1:
                return candidates[0]
        if not with_urls:
            no_url = f"no URL in its first {SAMPLE_ROWS} rows starts with http:// or https://"
            raise SourceError(no_url if has_rows else "it is empty")
        names = [self._header[i] if i < len(self._header) else str(i + 1) for i in with_urls]
        raise SourceError(
            f"several columns hold URLs ({', '.join(names)}); name one with -a column={names[0]}"
        )


def _header(
    above: list[Row], with_urls: list[int], wanted: str | None, may_have_title: bool
) -> Row:
    """Pick the header from the rows above the first URL. Rows below it are data, even if bad."""
    for row in reversed(above):
        if any(map(names_urls, row[1])):
            return row
        if wanted and normalized(wanted) in map(normalized, row[1]):
            return row
    for row in reversed(above) if may_have_title else ():
        cells = [row[1][index] for index in with_urls if index < len(row[1])]
        if any(cell and not _ADDRESS_LIKE.fullmatch(cell) for cell in cells):
            return row
    return -1, []


def _has_other_cells(cells: list[str]) -> bool:
    """Say whether the row could not be one URL with commas in it."""
    return not is_url(cells[0]) or any(" " in cell for cell in cells[1:])


def normalized(name: str) -> str:
    """Return a column's name in the form in which names are compared."""
    return "_".join(name.strip(_BLANKS + ":").casefold().split())
