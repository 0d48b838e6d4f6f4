"""The items of a run, in the formats that people open."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

Items = Callable[[], Iterator[dict[str, Any]]]  # Can be read more than once.
Types = Mapping[str, str]  # `number` or `date`, for the columns that the run gave a type.


class ExportError(ValueError):
    """The items cannot be read, or do not fit the format."""
