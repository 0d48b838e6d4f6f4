"""A field: a selector, and what a recipe asks to be done with its matches."""

import re
from dataclasses import dataclass
from typing import Any

from crawler.common.text import did_you_mean
from crawler.extraction import ExtractionError
from crawler.extraction.selectors import Selector

_OPTIONS: dict[str, tuple[type, ...]] = {
    "selector": (str,),
    "all": (bool,),
    "regex": (str,),
    "number": (bool, str),
    "required": (bool,),
}
_NUMBER = re.compile(
    r"(?P<sign>(?<!\w)[-−][$€£¥]?)?"
    r"(?P<digits>\d{1,3}(?:[ \xa0\u202f'’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<!\w)\.\d+)"
)


@dataclass(frozen=True)
class Field:
    name: str
    selector: Selector
    all: bool = False
    regex: re.Pattern[str] | None = None
    number: bool | str = False  # True, or the decimal mark.
    required: bool = False

    @classmethod
    def parse(cls, argument: str, spec: object) -> "Field":
        options: Any = {"selector": spec} if isinstance(spec, str) else spec
        if not isinstance(options, dict):
            raise ExtractionError(f"{argument}: write a selector, or a table with one")
        for key, value in options.items():
            if key not in _OPTIONS:
                raise ExtractionError(
                    f"{argument}: no option {key!r}; {did_you_mean(key, _OPTIONS)}"
                )
            if not isinstance(value, _OPTIONS[key]):
                wanted = "true or false" if bool in _OPTIONS[key] else "text"
                raise ExtractionError(f"{argument}: {key} must be {wanted}")
        if "selector" not in options:
            raise ExtractionError(f"{argument}: the table has no selector")
        if options.get("number", False) not in (True, False, ".", ","):
            raise ExtractionError(
                f'{argument}: number must be true, or the decimal mark: "." or ","'
            )
        try:
            regex = re.compile(options["regex"]) if "regex" in options else None
        except re.error as error:
            raise ExtractionError(f"{argument}: the regex is not valid ({error})") from None
        selector = Selector.parse(argument, options["selector"])
        compiled: dict[str, Any] = {**options, "selector": selector, "regex": regex}
        return cls(argument.partition(".")[2], **compiled)

    def value(self, matches: list[Any]) -> Any:
        values = [value for value in map(self._refine, matches) if value is not None]
        filled = [value for value in values if value != ""]
        if self.required and not filled:
            raise ExtractionError(f"The required field {self.name!r} is missing.")
        return filled if self.all else next(iter(filled or values), None)

    def _refine(self, value: Any) -> Any:
        if self.regex and value is not None:
            match = self.regex.search(str(value))
            value = match and match[1 if self.regex.groups else 0]
        if self.number and isinstance(value, str):
            return parse_number(value, None if self.number is True else str(self.number))
        return value


def parse_number(text: str, decimal_mark: str | None = None) -> int | float | None:
    """Return the first number in the text. Untold, `1,234` is a thousand and `1.234` is not."""
    if not (match := _NUMBER.search(text)) or len(match["digits"]) > 100:
        return None
    digits = match["digits"]
    marks = re.findall("[.,]", digits)
    if decimal_mark is None and marks:
        only_grouping = marks.count(marks[-1]) > 1 or re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits)
        decimal_mark = None if only_grouping else marks[-1]
    whole, _, fraction = digits.partition(decimal_mark or "\0")
    whole, fraction = re.sub(r"\D", "", whole), re.sub(r"\D", "", fraction)
    number = float(f"{whole}.{fraction}") if fraction else int(whole)
    return -number if match["sign"] else number
