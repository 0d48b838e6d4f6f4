"""Items as CSV and xlsx. Text stays text, and numbers and dates keep their types."""

import csv
import errno
import io
import json
import logging
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from itemadapter import ItemAdapter
from scrapy.exporters import CsvItemExporter

from crawler.common.text import json_line, printable
from crawler.export import ExportError, Items, Types
from crawler.ledger.folder import replacing

logger = logging.getLogger(__name__)

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL = 32_767
_EXACT_INTEGERS = 10**15  # Excel keeps 15 digits.
# What a spreadsheet may run, which a negative number is not.
_FORMULA = re.compile(r"(?!-[0-9.,]*[0-9](?:[eE][+-]?[0-9]+)?%?\Z)(?:\s*[=+\-@]|[\t\r])")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # In xlsx, `_x1200_` stands for U+1200.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?P<time>T[\d:.]+(?P<zone>[+-]\d\d:\d\d)?)?")
_FIRST_EXCEL_DAY = "1900-03-01"  # Spreadsheets disagree on the days before it.


def csv_cell(value: Any) -> Any:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    value = _flat(value)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_csv(items: Items, file: IO[bytes], types: Types) -> None:
    # The byte order mark tells Excel that this is UTF-8.
    text = io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="")
    columns = _columns(items())
    writer = csv.writer(text)
    writer.writerows([map(csv_cell, columns)] if columns else [])
    writer.writerows([csv_cell(item.get(name)) for name in columns] for item in items())
    text.detach()


def write_xlsx(items: Items, file: IO[bytes], types: Types) -> None:
    from lxml.etree import SerialisationError
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    def cell(value: Any, is_date: bool = False) -> Any:
        if is_date and (found := _excel_date(value)):
            dated = WriteOnlyCell(sheet, found[0])
            dated.number_format = found[1]
            return dated
        value = _flat(value)
        if isinstance(value, int) and abs(value) >= _EXACT_INTEGERS:
            value = str(value)
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, _xlsx_text(value))
        text.data_type = "s"
        return text

    for count, item in enumerate(items(), 1):
        if count >= EXCEL_ROWS:
            raise ExportError(f"a sheet holds {EXCEL_ROWS:,} rows at most; export to .csv")
        for name, value in item.items():
            if len(_xlsx_text(str(_flat(value)))) > EXCEL_CELL:
                raise ExportError(
                    f"{name!r} of item {count} is longer than the {EXCEL_CELL:,} characters that a "
                    "cell holds; export to .csv or .json"
                )
    dates = {name for name, kind in types.items() if kind == "date"}
    columns, book = _columns(items()), Workbook(write_only=True)
    if len(columns) > EXCEL_COLUMNS:
        raise ExportError(f"a sheet holds {EXCEL_COLUMNS:,} columns at most; export to .csv")
    sheet = book.create_sheet("items")
    sheet.freeze_panes = "A2"
    for number, name in enumerate(columns, 1):
        if name in dates:  # A date that does not fit is shown as ####.
            sheet.column_dimensions[get_column_letter(number)].width = 26
    try:
        sheet.append([cell(name) for name in columns])
        for item in items():
            sheet.append([cell(item.get(name), name in dates) for name in columns])
        book.save(file)
    except SerialisationError as error:  # lxml's form of an OSError, such as IO_ENOSPC.
        number = getattr(errno, str(error).removeprefix("IO_"), errno.EIO)
        raise OSError(number, os.strerror(number)) from None


class CsvFeedExporter(CsvItemExporter):
    """Gives a new file the columns of all items. One that exists goes on under its own header.

    The header is known only after the last item, so the rows wait in a spool. With `-o` they are
    also written as they come, and the file is written again if later items had more columns.
    """

    def __init__(self, file: Any, **options: Any) -> None:
        self._file, self._left_out = file, set[str]()
        self._is_appending = getattr(file, "mode", "") == "ab"
        self._is_told = bool(options.get("fields_to_export"))
        if self._is_appending and file.tell():
            options["include_headers_line"] = False
            encoding = options.get("encoding") or "utf-8"
            with Path(file.name).open(encoding=encoding, newline="") as old:
                header = [name.lstrip("\ufeff") for name in next(csv.reader(old), [])]
            names = [name[1:] if csv_cell(name[1:]) == name else name for name in header]
            options["fields_to_export"] = options.get("fields_to_export") or names
        super().__init__(file, **options)
        is_fixed = self.fields_to_export or getattr(file, "name", "") == "<stdout>"
        self._spool = None if is_fixed else tempfile.TemporaryFile()  # noqa: SIM115

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        value = super().serialize_field(field, name, value)
        is_bytes = isinstance(value, bytes)
        return csv_cell(value.decode(self.encoding or "utf-8", "replace") if is_bytes else value)

    def export_item(self, item: Any) -> None:
        row = ItemAdapter(item)
        if self._spool is None or self._is_appending:
            super().export_item(item)
        if self._spool is not None:
            cells = {n: self.serialize_field(row.get_field_meta(n), n, v) for n, v in row.items()}
            self._spool.write(json_line(dict.fromkeys(row.field_names()) | cells))
        elif not self._is_told:
            self._left_out |= row.keys() - set(self.fields_to_export or ())

    def finish_exporting(self) -> None:
        columns = _columns(self._spooled())
        if not self._is_appending:
            self._write(self.csv_writer, columns)
        super().finish_exporting()
        if self._is_appending and set(columns).difference(self.fields_to_export or ()):
            self._write_again(columns)
        if self._spool:
            self._spool.close()
        if self._left_out:
            names = printable(", ".join(sorted(self._left_out)))
            logger.warning("The CSV feed's header has no column for %s. -O writes them all.", names)

    def _spooled(self) -> Iterator[dict[str, Any]]:
        if self._spool:
            self._spool.seek(0)
            yield from map(json.loads, self._spool)

    def _write(self, writer: Any, columns: list[str]) -> None:
        if columns and self.include_headers_line:
            writer.writerow(map(csv_cell, columns))
        writer.writerows(map(row.get, columns) for row in self._spooled())

    def _write_again(self, columns: list[str]) -> None:
        if (path := Path(self._file.name)).is_file():
            self._file.close()
            with replacing(path) as file:
                text = io.TextIOWrapper(file, self.encoding or "utf-8", "replace", newline="")
                self._write(csv.writer(text, self.csv_writer.dialect), columns)
                text.detach()


def _excel_date(value: Any) -> tuple[datetime, str] | None:
    """Return a date and its format. A cell has no time zone, so the format shows it."""
    if not (isinstance(value, str) and (iso := _ISO_DATE.fullmatch(value))):
        return None
    try:
        moment = datetime.fromisoformat(value).replace(tzinfo=None)
    except ValueError:
        return None
    time, zone = " hh:mm:ss" if iso["time"] else "", f' "{iso["zone"]}"' if iso["zone"] else ""
    return (moment, f"yyyy-mm-dd{time}{zone}") if value >= _FIRST_EXCEL_DAY else None


def _xlsx_text(text: str) -> str:
    return _LIKE_AN_ESCAPE.sub("_x005F_", _NOT_IN_XML.sub("\ufffd", text))


def _columns(items: Iterable[dict[str, Any]]) -> list[str]:
    return list({name: None for item in items for name in item})


def _flat(value: Any) -> Any:
    return json_line(value).decode().rstrip() if isinstance(value, list | dict) else value
