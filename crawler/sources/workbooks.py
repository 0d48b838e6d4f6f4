"""The rows of an Excel workbook."""

import itertools
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crawler.common.text import did_you_mean
from crawler.common.textfile import MOST_UNPACKED
from crawler.sources import SourceError
from crawler.sources.tables import SAMPLE_ROWS, Row, is_url, rows_of


def find_sheet(path: Path, wanted: str | None) -> str:
    """Return the name of the sheet asked for, or of the only visible one that holds URLs."""
    with _workbook(path) as book:
        if wanted:
            if wanted not in book.sheetnames:
                raise SourceError(
                    f"it has no sheet {wanted!r}; {did_you_mean(wanted, book.sheetnames)}"
                )
            return wanted
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        names: list[str] = [sheet.title for sheet in sheets if _has_urls(sheet)]
        if len(names) > 1:
            raise SourceError(
                f"several sheets hold URLs ({', '.join(names)}); name one with -a sheet={names[0]}"
            )
        return names[0] if names else str(book.worksheets[0].title)


def sheet_rows(path: Path, name: str) -> Iterator[Row]:
    with _workbook(path) as book:
        yield from _rows(book[name])


def _has_urls(sheet: Any) -> bool:
    sample = itertools.islice(_rows(sheet), SAMPLE_ROWS)
    return any(is_url(cell) for _, cells in sample for cell in cells)


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    return rows_of(  # openpyxl leaves an escaped underscore in some strings.
        (number, ["" if cell is None else str(cell).replace("_x005F_", "_") for cell in cells])
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1)
    )


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    """Open a workbook. Any fault, also one met while it is read, becomes a SourceError."""
    import openpyxl  # Slow to load, and seldom needed.

    warnings.filterwarnings("ignore", module="openpyxl")  # About styles, which we do not read.
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED:
                raise SourceError("it unpacks to more than the limit of 256 MiB")
        with path.open("rb") as file:
            yield openpyxl.load_workbook(file, read_only=True, data_only=True)
    except SourceError:
        raise
    except Exception as error:  # openpyxl lets through whatever a broken file causes.
        raise SourceError(f"it is not a readable .xlsx workbook ({error})") from None
