"""Reads and changes a request's parameters, be they in its query, its form or its JSON."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote, unquote_plus
from uuid import uuid4

from crawler.common.calls import ENVIRONMENT, JSON_STRING, Call
from crawler.detection.paging.answers import bare

QUERY, FORM, JSON = "query", "form", "json"
_DEEPEST = 4
# While a body is parsed, these stand for a secret's `$`. No site can guess them.
_UNQUOTED, _SECRET = uuid4().hex, uuid4().hex


class Parameter(NamedTuple):
    place: str
    path: tuple[str, ...]  # More than its name only within JSON.
    value: Any = None

    @property
    def key(self) -> str:
        return bare(self.path[-1].removeprefix("pagination["))


class Parameters:
    """What is not changed stays as it is written, a secret's `${VAR}` too."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._address, _, self._query = call.url.partition("#")[0].partition("?")
        self.json = _parsed(call.body) if call.body and "json" in call.content_type else None
        self._has_form = call.body is not None and "urlencoded" in call.content_type

    @cached_property
    def all(self) -> list[Parameter]:
        found = [Parameter(QUERY, (name,), value) for name, value in _pairs(self._query)]
        if self._has_form:
            found += [Parameter(FORM, (n,), value) for n, value in _pairs(self._call.body or "")]
        holders: list[tuple[tuple[str, ...], Any]] = [((), self.json or {})]
        for path, holder in holders:
            for name, value in holder.items():
                if isinstance(value, dict) and len(path) < _DEEPEST:
                    holders.append(((*path, name), value))
                else:
                    found.append(Parameter(JSON, (*path, name), value))
        return found

    def named(self, keys: re.Pattern[str]) -> Iterator[Parameter]:
        return (parameter for parameter in self.all if keys.fullmatch(parameter.key))

    def place_for(self, name: str) -> Parameter:
        """Return the parameter of this name, or a new one where the others are."""
        own = (p for p in self.all if p.path == (name,))
        place = JSON if self.json is not None else FORM if self._has_form else QUERY
        return next(own, Parameter(place, (name,)))

    def changed(self, *changes: Parameter) -> Call:
        """Return the request with these values. A value of None takes a parameter out."""
        call = self._call
        if in_query := {p.path[0]: p.value for p in changes if p.place == QUERY}:
            call = call._replace(url=f"{self._address}?{_with_pairs(self._query, in_query)}")
        if in_form := {p.path[0]: p.value for p in changes if p.place == FORM}:
            call = call._replace(body=_with_pairs(call.body or "", in_form))
        if in_json := [p for p in changes if p.place == JSON]:
            call = call._replace(body=_with_values(call.body or "", in_json))
        return call


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    for pair in filter(None, text.split("&")):
        name, _, value = pair.partition("=")
        yield unquote_plus(name), unquote_plus(value)


def _with_pairs(text: str, values: Mapping[str, Any]) -> str:
    def written(name: str, value: Any) -> str:
        return f"{name}={quote(value if isinstance(value, str) else json.dumps(value), safe='')}"

    unsent, pairs = dict(values), []
    for pair in filter(None, text.split("&")):
        if (name := unquote_plus(spelling := pair.partition("=")[0])) not in values:
            pairs.append(pair)
        elif (value := unsent.pop(name, None)) is not None:
            pairs.append(written(spelling, value))
    pairs += [written(quote(name, safe=""), v) for name, v in unsent.items() if v is not None]
    return "&".join(pairs)


def _parsed(body: str) -> dict[str, Any] | None:
    parts = JSON_STRING.split(body)
    parts[::2] = (ENVIRONMENT.sub(rf'"{_UNQUOTED}\1"', part) for part in parts[::2])
    parts[1::2] = (ENVIRONMENT.sub(rf"{_SECRET}{{\1}}", part) for part in parts[1::2])
    try:
        root = json.loads("".join(parts))
    except (ValueError, RecursionError):
        return None
    return root if isinstance(root, dict) else None


def _with_values(body: str, changes: list[Parameter]) -> str:
    root = _parsed(body) or {}
    for _, (*outer, name), value in changes:
        holder = root
        for step in outer:
            holder[step] = holder.get(step) or {}
            holder = holder[step]
        if value is None:
            holder.pop(name, None)
        else:
            holder[name] = value
    # A site's value is text, even if it is written like a secret's placeholder.
    text = json.dumps(root).replace("${", "\\u0024{")
    marks = re.compile(rf'"{_UNQUOTED}(\w+)"|{_SECRET}\{{(\w+)\}}')
    return marks.sub(r"${\1\2}", text)
