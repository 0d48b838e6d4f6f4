"""What detection finds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    """A list on a page, as the selectors that extract it."""

    items: str
    fields: dict[str, str]  # A selector for each column, by its name.
    row_count: int
