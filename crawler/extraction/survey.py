"""`types=auto`: which columns hold nothing but numbers, or nothing but dates, over a whole run."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from crawler.extraction.dates import parse_date
from crawler.extraction.locales import puts_day_first
from crawler.extraction.numbers import CURRENCY, Notation, parse_number

_BLANKS = ("", "-", "–", "—")
_AMOUNT = re.compile(
    rf"[-−+(]?({CURRENCY})?\s?[-−]?(\.?\d(?:[\d.,'’\s]*\d)?)(?:[.,]-)?\s?({CURRENCY}|%)?\)?"
)
_CODE = re.compile(r"0\d.*|\+[\d\s]{8,}|(?:\D*\d){16}.*")  # A float keeps 15 digits.
_CODE_NAME = re.compile(
    r"(?<![a-z])(?:tel|fax|mobile?|cell|zip|postal|plz|cep|isbn|issn|ean|upc|gtin|sku|pin|iban"
    r"|version|release)(?![a-z])|phone|telef|téléph|code(?![a-z])|postleit|电话|邮编|電話|郵便",
)
_LONG_CODE = 9  # Bare digits, always so many or more and always as many, are no amount.
_VERSION = re.compile(r"\d\.\d\d?\.\d\d?|\d\d?\.\d\.\d\d?")
_DOTTED = re.compile(r"\d+\.\d(0)?")
_MOST_WORDS = 8  # Such as "today", among the dates of a column.


@dataclass
class _Column:
    """What the values so far allow."""

    may_be_number: bool = True
    units: set[str] = field(default_factory=set)
    marks: set[str] = field(default_factory=set)  # The decimal marks that values have shown.
    needs_mark: bool = False  # A value such as 12.500 was not settled by its page's language.
    assumed: set[str] = field(default_factory=set)  # The decimal marks that a language settled.
    widths: set[int] = field(default_factory=set)  # Of bare digits; 0 for any other number.
    has_one_decimal: bool = False
    has_padded_decimals: bool = False
    orders: list[str] = field(default_factory=lambda: ["DMY", "MDY"])  # Those that read all.
    needs_order: bool = False
    is_day_first: bool = True  # In the language of every page.
    has_dates: bool = False
    # With their language. Looking a word up is slow, so it waits until the rest proves to be dates.
    words: set[tuple[str, str]] = field(default_factory=set)

    def see_number(self, text: str, language: str) -> None:
        amount = None if _CODE.fullmatch(text) else _AMOUNT.fullmatch(text)
        readings = {mark: n for mark in ".," if (n := parse_number(text, mark)) is not None}
        if not (amount and readings):
            self.may_be_number = False
            return
        self.units.add(amount[1] or amount[3] or "")
        self.widths.add(len(text) if text.isdecimal() else 0)
        self.marks.update(readings if len(readings) == 1 else ())
        by_language = parse_number(text, None, Notation(language))
        self.needs_mark |= by_language is None
        if len(fitting := [mark for mark, n in readings.items() if n == by_language]) == 1:
            self.assumed.add(fitting[0])
        if dotted := _DOTTED.fullmatch(text):
            self.has_one_decimal |= not dotted[1]
            self.has_padded_decimals |= bool(dotted[1])

    def see_date(self, text: str, language: str, now: datetime) -> None:
        if not any(map(str.isdecimal, text)):
            self.words.add((text, language))
            self.orders = self.orders if len(self.words) <= _MOST_WORDS and len(text) < 30 else []
            return
        if _AMOUNT.fullmatch(text) and (text.count(".") != 2 or _VERSION.fullmatch(text)):
            self.orders = []
        days = {order: parse_date(text, now, order, language, bare=True) for order in self.orders}
        self.orders, self.has_dates = [order for order, day in days.items() if day], True
        if len(set(days.values())) > 1:
            self.needs_order = True
            self.is_day_first &= puts_day_first(language)

    def number_type(self, shown: set[str]) -> str | None:
        """`shown` has the decimal marks of all columns. A page's language may be its template's."""
        is_code = len(self.widths) == 1 and min(self.widths) >= _LONG_CODE
        # Amounts are all padded with zeros, or none is. So 3.9 and 3.10 are versions or sections.
        is_code |= self.has_one_decimal and self.has_padded_decimals
        if not (self.may_be_number and self.widths) or is_code or len(self.units - {""}) > 1:
            return None
        if len(self.marks) == 1:
            return f"number:{min(self.marks)}"
        is_belied = bool(shown) and not shown.issuperset(self.assumed)
        return None if self.needs_mark or self.marks or is_belied else "number"

    def date_type(self) -> str | None:
        if not (self.orders and self.has_dates):
            return None
        now = datetime.now(UTC)
        if not all(parse_date(word, now, None, language) for word, language in self.words):
            return None
        if len(self.orders) == 1:
            return f"date:{self.orders[0]}"
        if self.needs_order:
            return "date:DMY" if self.is_day_first else None
        return "date"


class TypeSurvey:
    """Is shown every row of a run, and then names the types. Its memory does not grow with rows."""

    def __init__(self) -> None:
        self._columns: defaultdict[str, _Column] = defaultdict(_Column)

    def see(
        self, row: Mapping[str, Any], language: str = "", fetched_at: datetime | None = None
    ) -> None:
        """`language` is `Page.language`."""
        now = fetched_at or datetime.now(UTC)
        for name, cell in row.items():
            column = self._columns[name]
            for value in cell if isinstance(cell, list) else [cell]:
                if isinstance(value, str):
                    if (text := value.strip()) not in _BLANKS and column.may_be_number:
                        column.see_number(text, language)
                    if text not in _BLANKS and column.orders:
                        column.see_date(text, language, now)
                elif value is not None:
                    column.orders = []
                    column.may_be_number &= type(value) in (int, float)

    def types(self) -> dict[str, str]:
        """Return arguments such as `{"type.price": "number:,"}`. JSON's own numbers need none."""
        found, numbers = {}, [c for c in self._columns.values() if c.may_be_number]
        shown = {mark for column in numbers for mark in column.marks}
        for name, column in self._columns.items():
            is_code = _CODE_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
            if kind := (not is_code and column.number_type(shown)) or column.date_type():
                found[f"type.{name}"] = kind
        return found
