"""Items as tables. Text stays text in a spreadsheet, and numbers and dates keep their types."""

import csv
import io
import json
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from itemadapter import ItemAdapter
from scrapy.exporters import CsvItemExporter

from crawler.common.text import json_line

Items = Callable[[], Iterator[dict[str, Any]]]  # Can be read more than once.

Types = Mapping[str, str]  # `number` or `date`, for the columns that the run gave a type.
EXCEL_ROWS = 1_048_576
EXCEL_CELL = 32_767
_EXACT_INTEGERS = 10**15  # Excel keeps 15 digits.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # In xlsx, `_x1200_` stands for U+1200.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?P<time>T[\d:.]+(?P<zone>[+-]\d\d:\d\d)?)?")
_FIRST_EXCEL_DAY = "1900-03-01"  # Spreadsheets disagree on the days before it.


class ExportError(ValueError):
    pass


def csv_cell(value: Any) -> Any:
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
    sheet = book.create_sheet("items")
    sheet.freeze_panes = "A2"
    for number, name in enumerate(columns, 1):
        if name in dates:  # A date that does not fit is shown as ####.
            sheet.column_dimensions[get_column_letter(number)].width = 26
    sheet.append([cell(name) for name in columns])
    for item in items():
        sheet.append([cell(item.get(name), name in dates) for name in columns])
    book.save(file)


def write_json(items: Items, file: IO[bytes], types: Types) -> None:
    file.write(b"[")
    for index, item in enumerate(items()):
        file.write((b",\n" if index else b"\n") + json_line(item).rstrip())
    file.write(b"\n]\n")


def write_jsonl(items: Items, file: IO[bytes], types: Types) -> None:
    file.writelines(map(json_line, items()))


class CsvFeedExporter(CsvItemExporter):
    """For `-O x.csv`, with the columns of all items; `-o x.csv` goes on under the file's header."""

    def __init__(self, file: Any, **options: Any) -> None:
        is_appending = getattr(file, "mode", "") == "ab"
        if is_appending and file.tell():
            options["include_headers_line"] = False
            with Path(file.name).open(
                encoding=options.get("encoding") or "utf-8", newline=""
            ) as old:
                header = [name.lstrip("\ufeff") for name in next(csv.reader(old), [])]
            options["fields_to_export"] = options.get("fields_to_export") or header
        super().__init__(file, **options)
        is_stream = is_appending or getattr(file, "name", "") == "<stdout>"
        # The header cannot be written until the last item has been seen.
        self._spool = None if is_stream or self.fields_to_export else tempfile.TemporaryFile()  # noqa: SIM115

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        value = super().serialize_field(field, name, value)
        is_bytes = isinstance(value, bytes)
        return csv_cell(value.decode(self.encoding or "utf-8", "replace") if is_bytes else value)

    def export_item(self, item: Any) -> None:
        if self._spool is None:
            super().export_item(item)
            return
        row = ItemAdapter(item)
        cells = {n: self.serialize_field(row.get_field_meta(n), n, v) for n, v in row.items()}
        self._spool.write(json_line(dict.fromkeys(row.field_names()) | cells))

    def finish_exporting(self) -> None:
        if spool := self._spool:
            spool.seek(0)
            if (columns := _columns(map(json.loads, spool))) and self.include_headers_line:
                self.csv_writer.writerow(map(csv_cell, columns))
            spool.seek(0)
            self.csv_writer.writerows(map(row.get, columns) for row in map(json.loads, spool))
            spool.close()
        super().finish_exporting()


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
