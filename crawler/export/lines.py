"""Items as JSON: read from a run's file, and written as lines or as one array."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from crawler.common.text import json_line
from crawler.export import ExportError, Items, Types
from crawler.ledger.folder import Row


def read_objects(path: Path, size: int) -> Iterator[Row]:
    """Stop at `size` bytes, since a crawl may still be adding more. Raises ExportError."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if (size := size - len(line)) < 0:
                return
            if not line.strip():
                continue
            try:
                item = json.loads(line)
            except (ValueError, RecursionError):
                item = None
            if not isinstance(item, dict):
                raise ExportError(f"line {number} of {path} is not a JSON object")
            yield item


def write_json(items: Items, file: IO[bytes], types: Types) -> None:
    file.write(b"[")
    for index, item in enumerate(items()):
        file.write((b",\n" if index else b"\n") + json_line(item).rstrip())
    file.write(b"\n]\n")


def write_jsonl(items: Items, file: IO[bytes], types: Types) -> None:
    file.writelines(map(json_line, items()))
