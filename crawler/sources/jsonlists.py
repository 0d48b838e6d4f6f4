"""The entries of a JSON or JSON Lines file, as rows of cells."""

import itertools
import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import IO, Any

import ijson

from crawler.common.textfile import LONGEST_LINE, SourceError
from crawler.sources.tables import Row, Tidied, is_url, tidy

Opener = Callable[[], IO[str]]

_DECODER = json.JSONDecoder(parse_float=Decimal)  # 1.50 keeps its digits.
_DEEPEST = 200  # The memory that ijson takes grows with the square of the depth.
_MOST_DIGITS = 4300  # Python's own limit. Past it, ijson crashes the interpreter.
_HUGE_NUMBER = re.compile(rb"(?<!\d)\d{%d}" % (_MOST_DIGITS + 1))


class Unparsed(str):
    """A line that is not JSON."""


def json_values(
    open_file: Opener, *, of_urls: bool = True
) -> Callable[[], Iterator[tuple[int, Any]]]:
    """Return a reader of (line or position, entry). A malformed document is refused now."""
    if _is_json_lines(open_file, of_urls):
        return lambda: _lines(open_file)
    prefix, keyed = _find_list(open_file, of_urls)

    def read() -> Iterator[tuple[int, Any]]:
        with open_file() as file:
            if keyed:
                keys = (key for key, _ in ijson.kvitems(_Utf8Reader(file), prefix))
                yield from enumerate(keys, 1)
            else:
                yield from enumerate(ijson.items(_Utf8Reader(file), prefix), 1)

    return read


def json_rows(values: Iterator[tuple[int, Any]], names: list[str]) -> Iterator[Row]:
    """Lay entries out under the given keys. A bare value fills every column."""
    for number, value in values:
        if isinstance(value, dict):
            cells = Tidied([cell_text(value.get(name)) for name in names])
            yield number, cells if any(cells) else [json.dumps(value, default=str)] * len(names)
        elif text := tidy(str(value if value is not None else "")):
            yield number, [text] * len(names)


def cell_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, Decimal):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=float)


def _is_json_lines(open_file: Opener, of_urls: bool) -> bool:
    """Judge by the first three lines. A lone object is a line if it looks like one entry."""
    with open_file() as file:
        lines = (line.strip() for line in iter(lambda: file.readline(LONGEST_LINE), ""))
        head = list(itertools.islice(filter(None, lines), 3))
        objects = [value for value in map(_parsed, head) if isinstance(value, dict)]
    if head and head[0].startswith('"'):
        return True
    if len(head) > 1:
        return bool(objects) and head[0].startswith("{") and head[0] != "{"
    only = objects[0] if objects else {}
    if not of_urls:
        return bool(only) and not any(isinstance(value, list) for value in only.values())
    return any(is_url(str(value)) for value in only.values()) and not any(map(is_url, only))


def _lines(open_file: Opener) -> Iterator[tuple[int, Any]]:
    with open_file() as file:
        for number, line in enumerate(file, 1):
            if (text := line.strip()) and not text.startswith("#"):
                yield number, _parsed(text)


def _parsed(text: str) -> Any:
    """Return the JSON value, or else the text itself, to be reported as a bad URL."""
    try:
        return _DECODER.decode(text)
    except (ValueError, ArithmeticError, RecursionError):
        return Unparsed(text)


def _find_list(open_file: Opener, of_urls: bool) -> tuple[str, bool]:
    """Return the ijson prefix of the entries, and whether they are the keys of an object."""
    members: dict[str, str] = {}
    keyed_by_url = False
    try:
        with open_file() as file:
            key, depth = None, 0
            for event, value in ijson.basic_parse(_Utf8Reader(file)):
                depth += event.startswith("start_") - event.startswith("end_")
                if depth > _DEEPEST:
                    raise SourceError(f"it is nested more than {_DEEPEST} levels deep")
                if key is not None and len(members) < 100:
                    members[key] = event
                key = value if depth == 1 and event == "map_key" else None
                keyed_by_url = keyed_by_url or (key is not None and is_url(key))
                if not depth and event == "end_array":
                    members = {"": "top"}
    except ijson.JSONError as error:
        raise SourceError(f"it is not valid JSON ({str(error).splitlines()[0]})") from None
    except ArithmeticError:
        raise SourceError("it holds a number that is out of range") from None
    if members == {"": "top"}:
        return "item", False
    if (of_urls and keyed_by_url) or not members:
        return "", True
    lists = (
        ["failed"] if "failed" in members else [k for k, e in members.items() if e == "start_array"]
    )
    if len(lists) != 1:
        shape = "URLs, or an object whose keys are URLs" if of_urls else "objects"
        raise SourceError(f"it should hold one list of {shape}")
    return (lists[0], True) if members[lists[0]] == "start_map" else (f"{lists[0]}.item", False)


class _Utf8Reader:
    """ijson reads UTF-8 bytes, whatever the file was saved in."""

    def __init__(self, file: IO[str]) -> None:
        self._file, self._recent = file, b""

    def read(self, size: int) -> bytes:
        data = self._file.read(size).encode(errors="replace")
        self._recent = self._recent[-_MOST_DIGITS:] + data
        if _HUGE_NUMBER.search(self._recent):
            raise SourceError(f"it holds a number of more than {_MOST_DIGITS:,} digits")
        return data
