"""A list or a table on disk, and the format that its content shows."""

import csv
import hashlib
from pathlib import Path
from typing import IO, Literal

from crawler.common import textfile
from crawler.common.textfile import SourceError

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "it is an old .xls workbook, or has a password; save it as .xlsx or .csv",
    b"%PDF": "it is a PDF, not a list or a table",
}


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
        if self.path.suffix.lower() in (".jsonl", ".ndjson") and start.startswith('"'):
            return "json"
        if start.startswith(("{", '["', "[{", "[]", "[\n", "[\r", "[ ")):
            return "json"
        if self.path.suffix.lower() == ".json" and start.startswith("["):
            return "json"
        is_markup = start.lower().startswith(("<?xml", "<!doctype", "<html", "<urlset"))
        return "markup" if is_markup else "text"
