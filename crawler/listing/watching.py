"""What reading notes for the comparison of runs."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from crawler.extraction.extractor import Row
from crawler.ledger.records import Note, Record, Topic
from crawler.tasks import Task


class Watcher(Protocol):
    def note_page(self, task: Task, rows: Sequence[Row]) -> None: ...

    def sought_on(self, task: Task, rows: Sequence[Row]) -> list[Row]:
        """Return those of a page's rows that the run has been missing."""


class ShownDates(Record):
    """The words that pages had for relative dates. Only they tell how precise a value is."""

    columns_with_ages = Note[list[str]]([])
    texts = Topic[Any]("shown")  # A column and its value -> the text.

    def note(self, cells: Iterable[tuple[str, Any, Any]]) -> None:
        """Each cell is a column, its value, and the text that was read as that."""
        for column, value, text in cells:
            if column not in (columns := self.columns_with_ages):
                self.columns_with_ages = [*columns, column]
            self.texts[_name(column, value)] = text

    def of(self, row: dict[str, Any], columns: Iterable[str]) -> dict[str, Any]:
        texts = {column: self.texts[_name(column, row.get(column))] for column in columns}
        return {column: text for column, text in texts.items() if text is not None}


def _name(column: str, value: Any) -> str:
    return json.dumps([column, value])
