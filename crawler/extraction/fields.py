"""A field: a selector, and what a recipe asks to be done with its matches."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

from msgspec import Struct, structs

from crawler.common.checks import checked
from crawler.extraction import ExtractionError
from crawler.extraction.numbers import DATA, IN_DOUBT, SEAM, Notation, NumberText, parse_number
from crawler.extraction.selectors import Selector
from crawler.extraction.text import text_of_markup
from crawler.extraction.types import Type


class Options(Struct, frozen=True):
    """A field's table in a recipe."""

    selector: str
    all: bool = False
    regex: str | None = None
    number: bool | str = False  # True, or the decimal mark.
    required: bool = False
    type: str | None = None

    def __post_init__(self) -> None:
        if self.number not in (True, False, ".", ","):
            raise ValueError('number must be true, or the decimal mark: "." or ","')


@dataclass(frozen=True)
class Field:
    name: str
    selector: Selector
    regex: re.Pattern[str] | None
    options: Options
    date: Type | None = None  # The Extractor applies it, as it knows when the page was fetched.
    has_markup: bool = False  # Its type is text, so tags and entities in it are to be read.

    @classmethod
    def parse(cls, argument: str, spec: object, declared: Type | None = None) -> "Field":
        """Compile an argument such as `field.price`, whose value is a selector or a table.

        `declared`, from `type.price`, replaces the type in the table.
        """
        if not isinstance(spec, str | dict):
            raise ExtractionError(f"{argument}: write a selector, or a table with one")
        try:
            options = Options(spec) if isinstance(spec, str) else checked(spec, Options, argument)
            regex = None if options.regex is None else re.compile(options.regex)
        except (re.error, OverflowError, RecursionError) as error:
            raise ExtractionError(f"{argument}: the regex is not valid ({error})") from None
        except ValueError as error:
            raise ExtractionError(str(error)) from None
        selector = Selector.parse(argument, options.selector)
        if selector.wants_all:
            options = structs.replace(options, all=True)
        if options.type is not None:
            if options.number:
                raise ExtractionError(f"{argument}: give type or number, not both")
            declared = declared or Type.parse(argument, options.type)
        date = declared if declared and declared.kind == "date" else None
        if declared:
            options = structs.replace(
                options, number=declared.kind == "number" and (declared.option or True)
            )
        has_markup = declared is not None and declared.kind == "text"
        return cls(argument.partition(".")[2], selector, regex, options, date, has_markup)

    @property
    def is_plain(self) -> bool:
        """Say whether nothing is asked but the first match as it stands."""
        options = self.options
        return not (
            self.regex or options.all or options.number or options.required or self.has_markup
        )

    def values(
        self, cells: list[list[Any]], doubts: list[str], notation: Notation = DATA
    ) -> list[Any]:
        """Return the value of each row, from its matches. A number may depend on the others."""
        if self.options.number is True:
            # Only a row's first number is its value, so a later one proves nothing.
            texts = (self._numerals(matches) for matches in cells)
            notation = notation.with_column(chain.from_iterable(texts))
        return [self.value(matches, doubts, notation) for matches in cells]

    def value(
        self, matches: Iterable[Any], doubts: list[str] | None = None, notation: Notation = DATA
    ) -> Any:
        """Return the first match that is not empty, or with `all`, a list of them.

        A text that should be a number and cannot be read as one is added to `doubts`.
        """
        filled, blank, unread = [], None, None
        for match in matches:
            value = text = self._capture(match) if self.regex else match
            if self.has_markup and isinstance(text, str):
                value = text_of_markup(text)
            if (
                self.options.number
                and isinstance(text, str)
                and (value := self._read(text, notation)) is None
            ):
                unread = unread or text.replace(SEAM, " ").replace(IN_DOUBT, "").strip()
                if not self.options.all and any(map(str.isnumeric, text)):
                    break  # A later match would be some other number.
            elif value == "":
                blank = value
            elif value is not None:
                if not self.options.all:
                    return value
                filled.append(value)
        if self.options.required and not filled:
            problem = f"is not clearly a number: {unread[:80]!r}" if unread else "is missing"
            raise ExtractionError(f"The required field {self.name!r} {problem}.")
        if unread and doubts is not None:
            doubts.append(unread)
        return filled if self.options.all else blank

    def _numerals(self, matches: list[Any]) -> list[str]:
        texts = map(self._capture, matches) if self.regex else matches
        found = [text for text in texts if isinstance(text, str) and any(map(str.isdigit, text))]
        return found if self.options.all else found[:1]

    def _capture(self, match: Any) -> str | None:
        if not isinstance(match, NumberText):
            return None if match is None else self._search(str(match))
        marked, joined = self._search(match), self._search(match.replace(SEAM, ""))
        if joined is None:
            return self._search(match.as_shown)
        # The regex must not settle by accident whether two elements hold one number.
        is_alike = marked is not None and marked.replace(SEAM, "") == joined
        return marked if is_alike and IN_DOUBT not in match else IN_DOUBT + match

    def _search(self, text: str) -> str | None:
        match = self.regex.search(text) if self.regex else None
        return match[1 if match.re.groups else 0] if match else None

    def _read(self, text: str, notation: Notation) -> int | float | None:
        mark = self.options.number if isinstance(self.options.number, str) else None
        return None if IN_DOUBT in text else parse_number(text, mark, notation)
