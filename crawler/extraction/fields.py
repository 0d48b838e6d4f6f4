"""A field: a selector, and what a recipe asks to be done with its matches."""

import re
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from crawler.common.checks import checked
from crawler.extraction import ExtractionError
from crawler.extraction.numbers import parse_number
from crawler.extraction.selectors import Selector


class Options(Struct, frozen=True):
    """A field's table in a recipe."""

    selector: str
    all: bool = False
    regex: str | None = None
    number: bool | str = False  # True, or the decimal mark.
    required: bool = False

    def __post_init__(self) -> None:
        if self.number not in (True, False, ".", ","):
            raise ValueError('number must be true, or the decimal mark: "." or ","')


@dataclass(frozen=True)
class Field:
    name: str
    selector: Selector
    regex: re.Pattern[str] | None
    options: Options

    @classmethod
    def parse(cls, argument: str, spec: object) -> "Field":
        """Compile an argument such as `field.price`, whose value is a selector or a table."""
        if not isinstance(spec, str | dict):
            raise ExtractionError(f"{argument}: write a selector, or a table with one")
        try:
            options = Options(spec) if isinstance(spec, str) else checked(spec, Options, argument)
            regex = None if options.regex is None else re.compile(options.regex)
        except re.error as error:
            raise ExtractionError(f"{argument}: the regex is not valid ({error})") from None
        except ValueError as error:
            raise ExtractionError(str(error)) from None
        selector = Selector.parse(argument, options.selector)
        return cls(argument.partition(".")[2], selector, regex, options)

    def value(self, matches: list[Any]) -> Any:
        """Return the first match that is not empty, or with `all`, a list of them."""
        values = [value for value in map(self._refine, matches) if value is not None]
        filled = [value for value in values if value != ""]
        if self.options.required and not filled:
            raise ExtractionError(f"The required field {self.name!r} is missing.")
        return filled if self.options.all else next(iter(filled or values), None)

    def _refine(self, value: Any) -> Any:
        if self.regex and value is not None:
            match = self.regex.search(str(value))
            value = match and match[1 if self.regex.groups else 0]
        if (number := self.options.number) and isinstance(value, str):
            return parse_number(value, None if number is True else number)
        return value
