"""A file of URLs, in whichever format its content shows."""

import atexit
import csv
import itertools
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from crawler.common import textfile
from crawler.common.textfile import SourceError
from crawler.sources import saved, tables
from crawler.sources.saved import SavedFile
from crawler.sources.tables import Column, Listed, Row

_Reader = Callable[[], Iterator[Listed]]  # Each call reads the file from its start.


class UrlFile:
    """Checks the file when it is made, and streams it when it is iterated."""

    def __init__(
        self,
        path: Path,
        *,
        column: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        carry: Sequence[str] = (),
    ) -> None:
        file = SavedFile(path, encoding)
        self.path, self.digest = path, file.digest
        self.rough_count: int | None = None
        self._column_name, self._carry = column, carry
        if file.format == "markup":
            raise SourceError("it is HTML or XML; for a sitemap, use -a sitemap=URL")
        try:
            if file.format == "workbook":
                self._read = self._workbook_reader(sheet)
            elif file.format == "json":
                self._read = self._json_reader(file.open_text)
            else:
                self.rough_count = file.lines
                self._read = self._text_reader(file.open_text)
        except csv.Error as error:
            raise SourceError(f"it is not valid CSV ({error})") from None

    def __iter__(self) -> Iterator[Listed]:
        return self._read()

    def _workbook_reader(self, sheet: str | None) -> _Reader:
        name = saved.find_sheet(self.path, sheet, tables.has_url, "URLs")
        rows = partial(saved.sheet_rows, self.path, name)
        return self._table_reader(lambda: tables.rows_of(rows()), may_have_title=True)

    def _text_reader(self, open_file: saved.Opener) -> _Reader:
        with open_file() as file:
            sample = list(itertools.islice(filter(str.strip, file), tables.SAMPLE_ROWS))
        named_as_table = bool({".csv", ".tsv"} & {end.lower() for end in self.path.suffixes})
        delimiter = tables.find_delimiter(sample, named_as_table)

        def rows() -> Iterator[Row]:
            with open_file() as file:
                yield from tables.split(file, delimiter)

        if delimiter:
            _refuse_unclosed_quotes(open_file, delimiter)
        return self._table_reader(rows, may_have_title=named_as_table or delimiter is not None)

    def _json_reader(self, open_file: saved.Opener) -> _Reader:
        values = saved.json_values(open_file)
        sample = [value for _, value in itertools.islice(values(), tables.SAMPLE_ROWS)]
        if not sample:
            return lambda: iter(())
        keys = {key: None for value in sample if isinstance(value, dict) for key in value}
        names = list(keys) or ["url"]

        def rows() -> Iterator[Row]:
            yield 0, names
            yield from saved.json_rows(values(), names)

        return self._table_reader(rows, may_have_title=True)

    def _table_reader(self, rows: Callable[[], Iterator[Row]], *, may_have_title: bool) -> _Reader:
        column = Column(rows(), self._column_name, may_have_title=may_have_title)
        if self._carry:
            column.carry(self._carry, rows())
        return lambda: column.read(rows())


def locate(name: str) -> tuple[Path, bool]:
    """Return a path that can be read more than once, and whether it is the user's own file."""
    path = Path(name).expanduser()
    if name != "-":
        if not path.exists() or path.is_dir():
            raise SourceError("it is a folder" if path.is_dir() else "there is no such file")
        if path.is_file() and not name.startswith("/dev/"):
            return path, True
    with tempfile.NamedTemporaryFile(prefix="polite-crawler-", delete=False) as copy:
        atexit.register(Path(copy.name).unlink, missing_ok=True)
        with open(sys.stdin.fileno() if name == "-" else path, "rb", closefd=name != "-") as stream:
            while chunk := stream.read(1 << 16):
                copy.write(chunk)
                if copy.tell() > textfile.MOST_UNPACKED:
                    raise SourceError("it is longer than the limit of 256 MiB for a pipe")
    return Path(copy.name), False


def _refuse_unclosed_quotes(open_file: saved.Opener, delimiter: str) -> None:
    """A quote that never closes would silently swallow the rows after it."""
    with open_file() as file:
        if not any('"' in chunk for chunk in iter(lambda: file.read(1 << 20), "")):
            return
        file.seek(0)
        previous = 0
        for number, cells in tables.split(file, delimiter):
            if number > previous + 1 and any(_holds_rows(cell, delimiter) for cell in cells):
                raise SourceError(f"a quote that opens after line {previous} is never closed")
            previous = number


def _holds_rows(cell: str, delimiter: str) -> bool:
    """Say whether the later lines of a cell look like rows with URLs of their own."""
    later_lines = cell.splitlines()[1:]
    return any(delimiter in line and tables.has_url(line.split(delimiter)) for line in later_lines)
