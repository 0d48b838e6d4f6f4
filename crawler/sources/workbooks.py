"""The rows of an Excel workbook."""

import itertools
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from crawler.common.text import did_you_mean
from crawler.common.textfile import MOST_UNPACKED, SourceError
from crawler.sources.tables import SAMPLE_ROWS, Row

_ZERO_PADDED = re.compile(r"0[0 -]*0")


def find_sheet(path: Path, wanted: str | None, fit: Callable[[list[str]], int], sought: str) -> str:
    """Return the name of the sheet asked for, or of the visible one with the row that fits best."""
    with _workbook(path) as book:
        if wanted:
            if wanted not in book.sheetnames:
                raise SourceError(
                    f"it has no sheet {wanted!r}; {did_you_mean(wanted, book.sheetnames)}"
                )
            return wanted
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        fits = {str(sheet.title): _best_fit(sheet, fit) for sheet in sheets}
        names = [name for name in fits if fits[name] == max(fits.values())]
        if len(names) > 1 and fits[names[0]]:
            raise SourceError(
                f"several sheets hold {sought} ({', '.join(names)}); "
                f"name one with -a sheet={names[0]}"
            )
        return names[0] if names else str(book.worksheets[0].title)


def sheet_rows(path: Path, name: str) -> Iterator[Row]:
    with _workbook(path) as book:
        yield from _rows(book[name])


def _best_fit(sheet: Any, fit: Callable[[list[str]], int]) -> int:
    return max((fit(cells) for _, cells in itertools.islice(_rows(sheet), SAMPLE_ROWS)), default=0)


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = list(map(_text, row))
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield number, cells


def _text(cell: Any) -> str:
    """Return a cell as text: a date in ISO 8601, a number in full with its leading zeros."""
    value = cell.value
    if value is None or isinstance(value, str):
        return (value or "").replace("_x005F_", "_")  # openpyxl leaves some of these escapes in.
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    if isinstance(value, float):
        value = f"{Decimal(f'{value:.15g}'):f}"  # Excel shows no more digits than these.
    return _zero_padded(str(value), cell.number_format or "")


def _zero_padded(number: str, number_format: str) -> str:
    """Apply a format such as 00000 or 00000-0000, as used for postcodes."""
    pattern = re.sub(r'[\\"]', "", number_format.removesuffix(";@"))
    places = pattern.count("0")
    if not (number.isdecimal() and _ZERO_PADDED.fullmatch(pattern) and len(number) <= places):
        return number
    return pattern.replace("0", "{}").format(*number.zfill(places))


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
