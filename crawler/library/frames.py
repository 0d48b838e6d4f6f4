"""Rows as a DataFrame. A column gets the one type that holds all its values exactly."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from crawler.common.extras import needs_extra
from crawler.ledger.folder import Row

try:
    import pandas as pd
except ImportError:
    raise ImportError(f"A DataFrame {needs_extra('pandas')}") from None


def to_frame(rows: Iterable[Row], types: Mapping[str, str]) -> pd.DataFrame:
    """`types` has `number` or `date` for the columns that the run gave a type."""
    table = list(rows)
    names = {name: None for row in table for name in row}
    return pd.DataFrame({n: _column([row.get(n) for row in table], types.get(n)) for n in names})


def _column(values: list[Any], declared: str | None) -> "pd.Series[Any]":
    filled = [value for value in values if value is not None]
    kinds, has_gaps = set(map(type, filled)), len(filled) < len(values)
    largest = max((abs(value) for value in filled if type(value) is int), default=0)
    if declared == "date" and kinds <= {str}:
        with suppress(ValueError):
            is_zoned = any(datetime.fromisoformat(value).tzinfo for value in filled)
            return pd.to_datetime(pd.Series(values, dtype=object), format="ISO8601", utc=is_zoned)
    if kinds == {str}:
        return pd.Series(values)
    if kinds == {bool}:
        return pd.Series(values, dtype="boolean" if has_gaps else "bool")
    if kinds == {int} and largest < 2**63:
        return pd.Series(values, dtype="Int64" if has_gaps else "int64")
    if (kinds or declared == "number") and kinds <= {int, float} and largest <= 2**53:
        return pd.Series(values, dtype="float64")
    return pd.Series(values, dtype=object)
