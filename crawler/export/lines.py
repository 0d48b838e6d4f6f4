"""Reads the lines of a run's file, all of them or none."""

import json
from collections.abc import Iterator
from pathlib import Path

from crawler.export.spreadsheets import ExportError
from crawler.ledger.folder import Row


def read_objects(path: Path, size: int) -> Iterator[Row]:
    """Stop at `size` bytes, since a crawl may still be adding to the file."""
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
