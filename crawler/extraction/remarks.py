"""What a page's rows do not show, and their reader should know."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self


class Doubt(str):
    """The text of a cell in doubt, with the `advice` that would settle it."""

    advice: str

    def __new__(cls, text: str, advice: str = "") -> Self:
        doubt = super().__new__(cls, text)
        doubt.advice = advice
        return doubt


@dataclass
class Remarks:
    # By field: the text of each cell that was left null because it could not be read for certain.
    doubts: defaultdict[str, list[str]] = field(default_factory=partial(defaultdict, list))
    hidden_rows: int = 0
    # By `type.NAME` of rows that are taken whole: True if a row has that key, or else None.
    typed_keys: dict[str, bool | None] = field(default_factory=dict)
    # By field that matched nothing: what explains why. It is slow, and seldom called.
    misses: dict[str, Callable[[], str]] = field(default_factory=dict)


class Details(dict[str, Any]):
    """The values of a detail page."""

    remarks: Remarks
