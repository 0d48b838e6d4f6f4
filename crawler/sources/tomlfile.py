"""Reads the TOML files that users write: recipes and schedules."""

import tomllib
from pathlib import Path
from typing import Any

from crawler.common import textfile
from crawler.common.textfile import SourceError
from crawler.sources import files

FIELD_TABLES = ("field", "detail", "type", "each", "form", "header", "login")


def read_toml(path: Path, newest_version: int) -> dict[str, Any]:
    with textfile.open_text(files.locate(str(path))[0]) as file:
        text = file.read(textfile.LONGEST_LINE + 1)
    if len(text) > textfile.LONGEST_LINE:
        raise SourceError("it is longer than the limit of 1 MiB")
    try:
        document = tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a"))
    except (ValueError, RecursionError) as error:
        raise SourceError(f"it is not valid TOML: {error}") from None
    if (version := document.pop("version", 1)) not in range(1, newest_version + 1):
        raise SourceError(f"this release cannot read its version, {version!r}")
    return document


def flatten_fields(document: dict[str, Any]) -> dict[str, Any]:
    """TOML reads `field.title` as a table; the command line has it as one name."""
    flat: dict[str, Any] = {}
    for name, value in document.items():
        if name in FIELD_TABLES and isinstance(value, dict):
            flat |= {f"{name}.{key}": spec for key, spec in value.items()}
        else:
            flat[name] = value
    return flat
