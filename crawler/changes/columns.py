"""How full each column is. One that was full and is now empty shows that the site has changed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from crawler.ledger.rows import Row, is_filled

FULL, EMPTY = 0.5, 0.05  # Shares of the rows.
MOST_COLUMNS = 100
SAMPLE_ROWS, SAMPLE_CELL = 5, 200


@dataclass
class Table:
    fill: dict[str, float] = field(default_factory=dict)
    emptied: dict[str, float] = field(default_factory=dict)  # With the share that each had.
    sample: list[Row] = field(default_factory=list)


def survey_table(
    rows: Iterable[Row], before: Table, *, has_fixed_columns: bool, is_same_source: bool = True
) -> Table:
    """With fixed columns, one that is missing was taken out by the user."""
    table, count = Table(), 0
    filled: Counter[str] = Counter()
    for count, row in enumerate(rows, 1):
        for name, value in row.items():
            if name in filled or len(filled) < MOST_COLUMNS:
                filled[name] += is_filled(value)
        if count <= SAMPLE_ROWS:
            table.sample.append({k: _short(v) for k, v in row.items() if k in filled})
    table.fill = {name: round(number / count, 4) for name, number in filled.items()}
    were_full = {k: v for k, v in (before.fill | before.emptied).items() if v >= FULL}
    # Every table has `url`, so that does not make another source's table the same one.
    telling = were_full.keys() - (() if is_same_source else ("url",))
    is_same_table = 2 * len(telling & filled.keys()) >= len(telling)
    if_missing = 0 if is_same_table and not has_fixed_columns and count else 1
    table.emptied = {k: v for k, v in were_full.items() if table.fill.get(k, if_missing) <= EMPTY}
    return table


def _short(value: Any) -> Any:
    is_long = isinstance(value, str | list | dict) and len(str(value)) > SAMPLE_CELL
    return f"{str(value)[:SAMPLE_CELL]}…" if is_long else value
