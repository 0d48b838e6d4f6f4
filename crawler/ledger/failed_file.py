"""Reading failed.jsonl, which people edit and save in their own ways, and replacing it."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from crawler.common.textfile import SourceError, open_text
from crawler.ledger import folder
from crawler.ledger.records import Note, Record, Topic

VERSION = 2  # Of lines with typed or withheld values. Any other still says 1.


class Withheld(Record):
    fields = Topic[dict[str, Any]]("withheld")  # Request id -> the secrets that its line lacks.
    written = Note[dict[str, str]]({})  # The secrets that were written out, by placeholder.


class Line(NamedTuple):
    number: int
    text: str
    record: dict[str, Any] | None  # None if the line is not a failure record.


def read_lines(path: Path) -> Iterator[Line]:
    with open_text(path, errors="backslashreplace") as file:
        for number, line in enumerate(_array_entries(file) or file, 1):
            if text := line.strip().lstrip("\ufeff"):
                yield Line(number, text, _record(text))


def may_be_edited_copy(path: Path) -> bool:
    """Say whether a file holds part of a failure record, or only blank lines, however saved."""
    is_blank = True
    try:
        for line in read_lines(path):
            if '"failed_at"' in line.text:
                return True
            is_blank = False
    except SourceError:
        return False
    return is_blank


def rewrite_failed(target: Path, staged: Path, is_settled: Callable[[str], bool]) -> None:
    """Replace `target` with what still fails: the lines that were not tried, then the new ones."""
    failed_again = {line.record["id"] for line in read_lines(staged) if line.record}
    with folder.replacing(target, 0o600) as file:
        for line in read_lines(target) if target.exists() else ():
            id = line.record["id"] if line.record else None
            if id is None or not (id in failed_again or is_settled(id)):
                file.write(line.text.encode() + b"\n")
        for line in read_lines(staged):
            file.write(line.text.encode() + b"\n")


def drop_outdated(path: Path, is_settled: Callable[[str], bool]) -> None:
    """Keep each request's latest failure, unless it has succeeded since."""
    latest = {line.record["id"]: line.number for line in read_lines(path) if line.record}
    with folder.replacing(path, 0o600) as file:
        for line in read_lines(path):
            id = line.record["id"] if line.record else None
            if id is None or (latest[id] == line.number and not is_settled(id)):
                file.write(line.text.encode() + b"\n")


def _array_entries(file: IO[str]) -> list[str] | None:
    """Read records that a tool such as `jq -s` has gathered into one array."""
    is_array = file.read(100).lstrip().startswith("[")
    file.seek(0)
    try:
        return [json.dumps(entry) for entry in json.load(file)] if is_array else None
    except (ValueError, RecursionError):
        return None
    finally:
        file.seek(0)


def _record(text: str) -> dict[str, Any] | None:
    try:
        record = json.loads(text.removesuffix(","))
    except (ValueError, RecursionError):
        return None
    if not isinstance(record, dict):
        return None
    try:
        record["version"] = int(float(record["version"]))  # Other tools respell numbers.
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    named = all(isinstance(record.get(key), str) for key in ("id", "url", "spider"))
    return record if named and record["id"].isascii() else None
