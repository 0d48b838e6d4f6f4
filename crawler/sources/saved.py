"""A list or a table on disk: which format it is in, and the rows of JSON and of a workbook."""

import csv
import hashlib
import io
import itertools
import json
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path
from typing import IO, Any, Literal

import ijson
from defusedxml.ElementTree import iterparse

from crawler.common import textfile
from crawler.common.text import did_you_mean
from crawler.common.textfile import LONGEST_LINE, MOST_UNPACKED, SourceError
from crawler.sources.tables import SAMPLE_ROWS, Linked, Row, Tidied, is_url, tidy

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "it is an old .xls workbook, or has a password; save it as .xlsx or .csv",
    b"%PDF": "it is a PDF, not a list or a table",
}
_DECODER = json.JSONDecoder(parse_float=Decimal)  # 1.50 keeps its digits.
_DEEPEST = 200  # The memory that ijson takes grows with the square of the depth.
_MOST_DIGITS = 4300  # Python's own limit. Past it, ijson crashes the interpreter.
_HUGE_NUMBER = re.compile(rb"(?<!\d)\d{%d}" % (_MOST_DIGITS + 1))
_ZERO_PADDED = re.compile(r"0[0 -]*0")
_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"([^"]*)"\s*[,)]')
_RELATION_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_JSON_STARTS = {".jsonl": '"', ".ndjson": '"', ".json": "["}  # These mean JSON only here.

Opener = Callable[[], IO[str]]


class SavedFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self.lines = 0
        self.format: Literal["workbook", "json", "markup", "text"] = "workbook"
        with path.open("rb") as file:
            magic = file.read(4)
            file.seek(0)
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()
        if magic in _UNREADABLE:
            raise SourceError(_UNREADABLE[magic])
        if magic != b"PK\x03\x04":
            csv.field_size_limit(2 * textfile.LONGEST_LINE)
            self._encoding, self.lines = textfile.survey(path, encoding)
            self.format = self._text_format()

    def open_text(self) -> IO[str]:
        return textfile.open_text(self.path, self._encoding)

    def _text_format(self) -> Literal["json", "markup", "text"]:
        with self.open_text() as file:
            start = file.read(4096).lstrip()
        by_suffix = _JSON_STARTS.get(self.path.suffix.lower(), "{")
        if start.startswith((by_suffix, "{", '["', "[{", "[]", "[\n", "[\r", "[ ")):
            return "json"
        is_markup = start.lower().startswith(("<?xml", "<!doctype", "<html", "<urlset"))
        return "markup" if is_markup else "text"


class Unparsed(str):
    """A line that is not JSON."""


def json_values(
    open_file: Opener, *, of_urls: bool = True
) -> Callable[[], Iterator[tuple[int, Any]]]:
    """Return a reader of (line or position, entry). A malformed document is refused now."""
    if _is_json_lines(open_file, of_urls):
        return lambda: _lines(open_file)
    prefix, keyed = _find_list(open_file, of_urls)

    def read() -> Iterator[tuple[int, Any]]:
        with open_file() as file:
            entries = (ijson.kvitems if keyed else ijson.items)(_Utf8Reader(file), prefix)
            yield from enumerate((key for key, _ in entries) if keyed else entries, 1)

    return read


def json_rows(values: Iterator[tuple[int, Any]], names: list[str]) -> Iterator[Row]:
    """Lay entries out under the given keys. A bare value fills every column."""
    for number, value in values:
        if isinstance(value, dict):
            cells = Tidied([cell_text(value.get(name)) for name in names])
            yield number, cells if any(cells) else [json.dumps(value, default=str)] * len(names)
        elif text := tidy(str(value if value is not None else "")):
            yield number, [text] * len(names)


def cell_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, Decimal):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=float)


def _is_json_lines(open_file: Opener, of_urls: bool) -> bool:
    """Judge by the first three lines. A lone object is a line if it looks like one entry."""
    with open_file() as file:
        lines = (line.strip() for line in iter(lambda: file.readline(LONGEST_LINE), ""))
        head = list(itertools.islice(filter(None, lines), 3))
        objects = [value for value in map(_parsed, head) if isinstance(value, dict)]
    if head and head[0].startswith('"'):
        return True
    if len(head) > 1:
        return bool(objects) and head[0].startswith("{") and head[0] != "{"
    only = objects[0] if objects else {}
    if not of_urls:
        return bool(only) and not any(isinstance(value, list) for value in only.values())
    return any(is_url(str(value)) for value in only.values()) and not any(map(is_url, only))


def _lines(open_file: Opener) -> Iterator[tuple[int, Any]]:
    with open_file() as file:
        for number, line in enumerate(file, 1):
            if (text := line.strip()) and not text.startswith("#"):
                yield number, _parsed(text)


def _parsed(text: str) -> Any:
    """Return the JSON value, or else the text itself, to be reported as a bad URL."""
    try:
        return _DECODER.decode(text)
    except (ValueError, ArithmeticError, RecursionError):
        return Unparsed(text)


def _find_list(open_file: Opener, of_urls: bool) -> tuple[str, bool]:
    """Return the ijson prefix of the entries, and whether they are the keys of an object."""
    members: dict[str, str] = {}  # The top object's keys, each with its value's first event.
    keyed_by_url, event = False, None
    try:
        with open_file() as file:
            key, depth = None, 0
            for event, value in ijson.basic_parse(_Utf8Reader(file)):
                depth += event.startswith("start_") - event.startswith("end_")
                if depth > _DEEPEST:
                    raise SourceError(f"it is nested more than {_DEEPEST} levels deep")
                if key is not None and len(members) < 100:
                    members[key] = event
                key = value if depth == 1 and event == "map_key" else None
                keyed_by_url = keyed_by_url or (key is not None and is_url(key))
    except ijson.JSONError as error:
        raise SourceError(f"it is not valid JSON ({str(error).splitlines()[0]})") from None
    except ArithmeticError:
        raise SourceError("it holds a number that is out of range") from None
    if event == "end_array":
        return "item", False
    if (of_urls and keyed_by_url) or not members:
        return "", True
    lists = [key for key, first in members.items() if first == "start_array"]
    if members.get("failed") in ("start_array", "start_map"):  # As scripts save their results.
        lists = ["failed"]
    if len(lists) != 1:
        shape = "URLs, or an object whose keys are URLs" if of_urls else "objects"
        raise SourceError(f"it should hold one list of {shape}")
    return (lists[0], True) if members[lists[0]] == "start_map" else (f"{lists[0]}.item", False)


class _Utf8Reader:
    """ijson reads UTF-8 bytes, whatever the file was saved in."""

    def __init__(self, file: IO[str]) -> None:
        self._file, self._recent = file, b""

    def read(self, size: int) -> bytes:
        data = self._file.read(size).encode(errors="replace")
        self._recent = self._recent[-_MOST_DIGITS:] + data
        if _HUGE_NUMBER.search(self._recent):
            raise SourceError(f"it holds a number of more than {_MOST_DIGITS:,} digits")
        return data


def find_sheet(path: Path, wanted: str | None, fit: Callable[[list[str]], int], sought: str) -> str:
    """Return the name of the sheet asked for, or of the visible one with the row that fits best."""
    with _workbook(path) as book:
        if wanted in book.sheetnames:
            return str(wanted)
        if wanted:
            hint = did_you_mean(wanted, book.sheetnames)
            raise SourceError(f"it has no sheet {wanted!r}; {hint}")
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
    links = _hyperlinks(sheet)
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = list(map(_text, row))
        for index, link in links.pop(number, {}).items():
            cells += [""] * (index + 1 - len(cells))
            if not is_url(tidy(cells[index])):
                cells[index] = linked = Linked(cells[index])
                linked.link = link
        while cells and not (cells[-1].strip() or isinstance(cells[-1], Linked)):
            cells.pop()
        if cells:
            yield number, cells


def _hyperlinks(sheet: Any) -> dict[int, dict[int, str]]:
    """Return the web links by row and column index. openpyxl omits them when it streams a sheet."""
    from openpyxl.packaging.relationship import get_dependents
    from openpyxl.utils import coordinate_to_tuple

    archive, name = sheet.parent._archive, sheet._worksheet_path
    links: dict[int, dict[int, str]] = {}
    if not re.search(b"hyperlink|HYPERLINK", xml := archive.read(name)):
        return links
    rels = "{}/_rels/{}.rels".format(*name.rsplit("/", 1))
    relations = get_dependents(archive, rels) if rels in archive.namelist() else ()
    targets = {relation.id: relation.Target for relation in relations}
    for _, element in iterparse(io.BytesIO(xml)):
        tag, link = element.tag.rpartition("}")[2], ""
        if tag == "hyperlink":
            link = targets.get(element.get(_RELATION_ID), "")
            link += f"#{element.get('location')}" if element.get("location") else ""
        elif tag == "c" and (formula := _LINK_FORMULA.match(element.findtext("{*}f") or "")):
            link = formula[1]
        elif tag == "row":
            element.clear()
        if is_url(link) and (place := element.get("ref") or element.get("r")):
            row, column = coordinate_to_tuple(place.partition(":")[0])
            links.setdefault(row, {})[column - 1] = link
    return links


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
