"""The searches of a run: each row of `inputs`, with each combination of the `each` values."""

import hashlib
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from urllib.parse import urlencode

LONGEST_NAME = 200

Row = tuple[int, dict[str, str]]  # Its line in the file, and its columns.


def searches(rows: Iterable[Row], each: Mapping[str, Sequence[str]], skip: int) -> Iterator[Row]:
    """Yield them one at a time, but for the first `skip`."""
    rows_skipped, skip = divmod(skip, count(each))
    for line, columns in itertools.islice(rows, rows_skipped, None):
        for values in itertools.islice(itertools.product(*each.values()), skip, None):
            yield line, columns | dict(zip(each, values, strict=True))
        skip = 0


def count(each: Mapping[str, Sequence[str]]) -> int:
    return math.prod(map(len, each.values()))


def name_of(columns: Mapping[str, str]) -> str:
    """Return what tells a search from the others, in ledgers and in the summary."""
    name = urlencode(columns, errors="backslashreplace")
    if len(name) > LONGEST_NAME:
        return f"{name[:LONGEST_NAME]}…{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    return name
