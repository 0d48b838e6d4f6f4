"""Arguments and settings as text, which is all that a command line or scrapyd takes."""

import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any


def program() -> str:
    """Return the name by which the user starts us. An install by pipx has no `scrapy`."""
    return "crawler" if Path(sys.argv[0]).stem in ("crawler", "__main__") else "scrapy"


def option_text(value: object) -> str:
    """Lists and tables travel as JSON, and so does true or false."""
    if isinstance(value, bool) or _is_collection(value):
        return json.dumps(value, default=_for_json, ensure_ascii=False)
    return str(value)


def argument_text(name: str, value: object) -> str:
    """A form's field may well be a JSON array, so several values travel in a table."""
    is_several = name.startswith("form.") and _is_collection(value)
    return option_text(
        {"values": value} if is_several and not isinstance(value, Mapping) else value
    )


def as_options(arguments: Mapping[str, object]) -> list[str]:
    """Return the words of a command line that give a spider these arguments."""
    return [word for n, v in arguments.items() for word in ("-a", f"{n}={argument_text(n, v)}")]


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _for_json(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):  # In one order, so that a run knows itself again.
        return sorted(value, key=str)
    if hasattr(value, "tolist"):  # NumPy's and pandas's arrays and numbers.
        return value.tolist()
    return list(value) if _is_collection(value) else str(value)
