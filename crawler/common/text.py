"""Text on its way to a file or a terminal."""

import json
import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from difflib import get_close_matches
from itertools import chain
from typing import Any

import msgspec

# Control characters, and those that reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# Valid inside JSON strings, but many readers split lines there.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")
_FLAT = {str, int, bool, type(None)}
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False)


def printable(text: str, limit: int = 500) -> str:
    """Make text from a site or a file safe to show as one line."""
    shown = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text[:limit])
    return shown + "…" if len(text) > limit else shown


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def json_line(value: Any, default: Callable[[Any], Any] = str) -> bytes:
    if type(value) is dict and (lines := _quick_lines([value])):
        return lines[0]
    try:
        text = _ENCODER.encode(value)
    except (TypeError, ValueError):
        loose = json.dumps(value, default=default)
        text = _ENCODER.encode(json.loads(loose, parse_constant=lambda _: None))
    if not text.isascii():
        text = _LINE_BREAKS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return text.encode("utf-8", "backslashreplace") + b"\n"


def json_lines(values: list[dict[str, Any]]) -> list[bytes]:
    return _quick_lines(values) or list(map(json_line, values))


def _quick_lines(values: list[dict[str, Any]]) -> list[bytes]:
    """Give the same bytes in a fraction of the time, or none if some value needs care."""
    if _FLAT.issuperset(map(type, chain.from_iterable(map(dict.values, values)))):
        with suppress(TypeError, ValueError):
            encoded = map(msgspec.json.encode, values)
            lines = [msgspec.json.format(line, indent=0) + b"\n" for line in encoded]
            if (whole := b"".join(lines)).isascii() or not _LINE_BREAKS.search(whole.decode()):
                return lines
    return []


def json_text(value: Any) -> str:
    """Like `json.dumps`, where only a program reads the result."""
    try:
        text = msgspec.json.encode(value).decode()
    except (TypeError, ValueError):  # Such as half of a surrogate pair.
        return json.dumps(value)
    return json.dumps(value) if "null" in text else text  # It may stand for Infinity.


def parse_json(text: str | bytes) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:  # Half of a surrogate pair, a byte order mark, or Infinity.
        return json.loads(text)


def iso_time(moment: datetime | None = None) -> str:
    moment = moment or datetime.now(UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def moment_after(seconds: float) -> datetime:
    """Return the time so many seconds from now, rounded up to a whole second."""
    return datetime.fromtimestamp(math.ceil(datetime.now(UTC).timestamp() + seconds), UTC)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return the tail of a message about an unknown name."""
    names = sorted(known)
    nearest = get_close_matches(word, names, n=1) or get_close_matches(word.lower(), names, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(names)}"
