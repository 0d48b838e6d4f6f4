"""`type.NAME`: the columns that hold numbers, dates or markup, and the reading of their cells."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from crawler.common.text import did_you_mean
from crawler.extraction import ExtractionError
from crawler.extraction.dates import OrderUnknown, parse_date
from crawler.extraction.numbers import DATA, Notation, parse_number
from crawler.extraction.remarks import Doubt
from crawler.extraction.selectors import Selector
from crawler.extraction.text import text_of_markup

TYPES = ("number", "number:,", "number:.", "date", "date:DMY", "date:MDY", "text")

_ORDER_ADVICE = "Say which comes first, the day or the month: the type date:DMY or date:MDY."


@dataclass(frozen=True)
class Type:
    kind: str  # "number", "date" or "text".
    option: str | None  # The decimal mark, or the order of day and month.

    @classmethod
    def parse(cls, argument: str, text: object) -> Self:
        known = {name.lower(): name for name in TYPES}
        if not (name := known.get(str(text).replace(" ", "").lower())):
            choices = ", ".join(map(repr, TYPES))
            raise ExtractionError(f"{argument}: there is no type {text!r}; choose from {choices}")
        kind, _, option = name.partition(":")
        return cls(kind, option or None)

    def read_column(
        self, cells: list[Any], now: datetime, language: str, doubts: list[str]
    ) -> list[Any]:
        notation = DATA.with_column(cells) if self.kind == "number" else DATA
        return [self._read(cell, now, language, doubts, notation) for cell in cells]

    def _read(
        self, value: Any, now: datetime, language: str, doubts: list[str], notation: Notation
    ) -> Any:
        """Return a cell as this type, or each of a list. What cannot be read goes to `doubts`."""
        if isinstance(value, list):
            cells = (self._read(cell, now, language, doubts, notation) for cell in value)
            return [cell for cell in cells if cell is not None]
        if self.kind == "text":
            return text_of_markup(value) if isinstance(value, str) else value
        if value is None or not (text := str(value).strip()):
            return None
        found: Any = None
        try:
            if self.kind == "date":
                found = parse_date(text, now, self.option, language)
            elif isinstance(value, str):
                found = parse_number(text, self.option, notation)
            elif type(value) in (int, float):
                found = value
        except OrderUnknown:
            text = Doubt(text, _ORDER_ADVICE)
        if found is None:
            doubts.append(text)
        return found


def declared_types(arguments: Mapping[str, Any], whole_rows: Selector | None) -> dict[str, Type]:
    """Return each `type.NAME` by NAME. `whole_rows` is `items`, where it has no fields."""
    columns = {n.partition(".")[2] for n in arguments if n.startswith(("field.", "detail."))}
    has_any_key = whole_rows is not None and whole_rows.is_jmespath
    if whole_rows:
        columns.add("text")
    types = {}
    for argument, text in arguments.items():
        if argument.startswith("type."):
            name = argument.removeprefix("type.")
            if name not in columns and not has_any_key:
                raise ExtractionError(
                    f"{argument}: there is no field {name!r}; {_fix(name, columns)}"
                )
            types[name] = Type.parse(argument, text)
    return types


def _fix(name: str, columns: Collection[str]) -> str:
    return did_you_mean(name, columns) if columns else f"add field.{name}=SELECTOR"
