"""Checks a table that a user wrote against a msgspec type, and explains faults in plain words."""

import re
from typing import Any, TypeVar

import msgspec

from crawler.common.text import did_you_mean

T = TypeVar("T", bound=msgspec.Struct)

_PLAIN_WORDS = {
    "str": "text",
    "int": "a whole number",
    "float": "a decimal number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


def checked(table: Any, kind: type[T], where: str, **extra: object) -> T:
    """Build `kind` from the table and from `extra`, the fields that are not the user's to set.

    Raises a ValueError that names `where`, the key and the cause.
    """
    if not isinstance(table, dict):
        raise ValueError(f"{where} must be a table")
    known = set(kind.__struct_fields__) - set(extra)
    for key in table:
        if key not in known:
            raise ValueError(f"{where} has an unknown key {key!r}; {did_you_mean(key, known)}")
    try:
        return msgspec.convert(table | extra, kind)
    except msgspec.ValidationError as error:
        problem = str(error).replace("Object missing required field", "it needs the key")
        if match := re.fullmatch(r"Expected (.*) - at `\$\.(.*)`", problem.replace(" | null", "")):
            wanted = re.sub(r"`?(\w+)`?", lambda word: _PLAIN_WORDS.get(word[1], word[1]), match[1])
            problem = f"{match[2]} must be {wanted.replace(' | ', ' or ').replace('got', 'not')}"
        raise ValueError(f"{where}: {problem}") from None
