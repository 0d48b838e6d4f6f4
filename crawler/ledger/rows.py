"""A run's rows: reading them back, and what makes two of them the same row."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

Row = dict[str, Any]


class RowKey(NamedTuple):
    fields: Sequence[str]
    # Columns that say where a row was found, and so may differ without the row changing.
    ignored: Sequence[str] = ()
    stops_at_known: bool = False
    shares_list: bool = False  # Other shards have other pages of it, to which rows may move.

    def of(self, row: Row) -> bytes | None:
        """Return the row's identity, or None if its key fields are all empty."""
        values = [row.get(name) for name in self.fields]
        if not any(map(is_filled, values)):
            return None
        return _digest(["" if value is None else str(value) for value in values])

    def content(self, row: Row) -> Row:
        """Return the values that count when two rows are compared."""
        page = "page_url" if "page_url" in row else "url"
        ignored = [f"input_{name}" if f"input_{name}" in row else name for name in self.ignored]
        return {k: v for k, v in row.items() if k != page and k not in ignored and v is not None}

    def digest(self, row: Row) -> bytes:
        return _digest(sorted(self.content(row).items()))


def is_filled(value: Any) -> bool:
    return value is not None and value != "" and value != []


def read_rows(path: Path) -> Iterator[Row]:
    """Yield the objects of a JSON Lines file. It may be missing, or have been edited."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            with suppress(ValueError, RecursionError):
                if isinstance(row := parse_row(line), dict):
                    yield row


def parse_row(line: bytes) -> Any:
    try:
        return msgspec.json.decode(line)
    except msgspec.DecodeError:  # Half of a surrogate pair, or a byte order mark.
        return json.loads(line)


def _digest(value: object) -> bytes:
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.blake2b(text.encode(), digest_size=12).digest()
