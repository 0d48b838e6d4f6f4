"""The words that a page had for a relative date. Only they tell how precise its value is."""

import json
from collections.abc import Iterable
from typing import Any

from crawler.ledger.records import Note, Record, Topic


class ShownDates(Record):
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
