"""A run's rows, read back from its files."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

Row = dict[str, Any]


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
