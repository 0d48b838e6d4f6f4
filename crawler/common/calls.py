"""A request as plain data, and one with `{NAME}` variables, each escaped for its place."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from string import punctuation
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus


class Call(NamedTuple):
    url: str
    body: str | None = None  # None for a GET.
    content_type: str = ""
    headers: Mapping[str, str] = {}  # They go only to hosts that the user named.


PAGE, CURSOR = "page", "cursor"
ENVIRONMENT = re.compile(r"\$\{([A-Za-z_]\w*)\}")  # Left in the request until it is sent.
_DOLLAR = "$"  # A variable that is always there, and has itself as its value.
ESCAPED_DOLLAR = re.compile(r"\$\$(?=\$?\{)")

_MENTION = re.compile(r"(?<!\$)\{([^\W\d][\w .-]*)(?::0?\d{0,2}d?)?\}")
JSON_STRING = re.compile(r'("(?:\\.|[^"\\])*")')
JSON_LITERAL = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false")
_URL_PARTS = re.compile(r"([^/?]*//[^/?]*)?([^?]*)(?:\?(.*))?", re.DOTALL)
_HOST_PART = re.compile(r"[\w.:-]*")
_HEADER_VALUE = re.compile(r"[\t -~]*")

Values = Mapping[str, Any]
_Pair = tuple[str, str]


class Unfit(ValueError):
    """A variable's value cannot go in its place."""


@dataclass(frozen=True)
class Template:
    """Only `names` are variables. Any other braces stay as they are."""

    url: str = ""
    json: str | None = None
    form: Mapping[str, str | list[str]] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    names: Collection[str] = ()
    encoding: str = "utf-8"  # Of the query and the form.

    @property
    def fields(self) -> list[tuple[str, str]]:
        """The form's, one for each value."""
        lists = {name: [v] if isinstance(v, str) else v for name, v in self.form.items()}
        return [(name, text) for name, texts in lists.items() for text in texts]

    @property
    def texts(self) -> list[str]:
        fields = (text for _, text in self.fields)
        return [self.url, self.json or "", *fields, *self.headers.values()]

    def mentions(self) -> set[str]:
        """Return whatever is written like a variable, be it one or not."""
        return {name for text in self.texts for name in _MENTION.findall(text)}

    def uses(self, name: str) -> bool:
        return any(m[1] == name for text in self.texts for m in self._variable.finditer(text))

    def knowing(self, names: Collection[str]) -> "Template":
        """Return the template with more variables."""
        return replace(self, names=[*self.names, *names]) if names else self

    def fill(self, values: Values) -> Call:
        """A parameter or header that is only a missing cursor is left out. Raises Unfit."""
        body, kind = None, ""
        if self.json is not None:
            body, kind = self._json(self.json, values), "application/json"
        elif self.form:
            fields = self._present(self.fields, values)
            pairs = (
                f"{self._in_form(name)}={self._form_value(text, values)}" for name, text in fields
            )
            body, kind = "&".join(pairs), "application/x-www-form-urlencoded"
        return Call(self._url(values), body, kind, self.fill_headers(values))

    def get(self, url: str, columns: Values) -> Call:
        """Return a GET of some other URL, with the headers of the search that has these columns."""
        return Call(
            url, headers=self.knowing(columns).fill_headers(columns) if self.headers else {}
        )

    def fill_headers(self, values: Values) -> dict[str, str]:
        return {
            name: self._put(text, values, _in_header)
            for name, text in self._present(self.headers.items(), values)
        }

    def fill_fields(self, values: Values) -> dict[str, list[str]]:
        """Return the form's values as they would be typed."""
        filled: dict[str, list[str]] = {}
        for name, text in self.fields:
            filled.setdefault(name, []).append(self._put(text, values, _typed))
        return filled

    @cached_property
    def _variable(self) -> re.Pattern[str]:
        names = "|".join(map(re.escape, [*self.names, _DOLLAR]))
        return re.compile(rf"(?<!\$)\{{({names})(?:(?<={PAGE}):(0?\d{{0,2}}d?))?\}}")

    def _put(self, text: str, values: Values, escape: Callable[[str], str]) -> str:
        def filled(match: re.Match[str]) -> str:
            value = _as_text(_value(values, match), match[2])
            try:
                return escape(value)
            except ValueError as why:
                raise Unfit(f"The value {value!r:.100} of {{{match[1]}}} {why}") from None

        return self._variable.sub(filled, text)

    def _is_absent(self, text: str, values: Values) -> bool:
        match = self._variable.fullmatch(text)
        return match is not None and _value(values, match) is None

    def _present(self, pairs: Iterable[_Pair], values: Values) -> Iterator[_Pair]:
        return ((name, text) for name, text in pairs if not self._is_absent(text, values))

    def _url(self, values: Values) -> str:
        if whole := self._variable.match(self.url):  # A column of URLs, or of their beginnings.
            rest = Template(
                "//" + self.url[whole.end() :], names=self.names, encoding=self.encoding
            )
            return _as_text(values.get(whole[1])) + rest.fill(values).url[2:]
        parts = _URL_PARTS.fullmatch(self.url)
        assert parts
        origin, path, query = parts.groups()
        url = self._put(origin or "", values, _in_host) + self._put(path, values, _in_path)
        if query is None:
            return url
        pairs = [p for p in query.split("&") if not self._is_absent(p.partition("=")[2], values)]
        query = self._put("&".join(pairs), values, self._in_query)
        if self.encoding != "utf-8":  # Scrapy would escape what is written out as UTF-8.
            query = quote(query, punctuation, self.encoding, "xmlcharrefreplace")
        return f"{url}?{query}" if pairs else url

    def _in_query(self, value: str) -> str:
        return quote(value, "", self.encoding, "xmlcharrefreplace")

    def _in_form(self, value: str) -> str:
        return quote_plus(value, "", self.encoding, "xmlcharrefreplace")

    def _form_value(self, text: str, values: Values) -> str:
        parts = re.split(r"(\$?\{[^{}]*\})", text)
        return "".join(
            part if ENVIRONMENT.fullmatch(part) else self._in_form(self._put(part, values, str))
            for part in parts
        )

    def _json(self, text: str, values: Values) -> str:
        parts = JSON_STRING.split(text)
        parts[::2] = (self._variable.sub(lambda m: _literal(values, m), p) for p in parts[::2])
        parts[1::2] = (self._json_string(part, values) for part in parts[1::2])
        return "".join(parts)

    def _json_string(self, string: str, values: Values) -> str:
        if self._is_absent(string[1:-1], values):
            return "null"
        parts = re.split(r'(\\"\{[^{}]*\}\\")', string)  # A string in a GraphQL query.
        parts[::2] = (self._put(part, values, _in_json) for part in parts[::2])
        parts[1::2] = (
            "null"
            if self._is_absent(part[2:-2], values)
            else self._put(part, values, lambda value: _in_json(_in_json(value)))
            for part in parts[1::2]
        )
        return "".join(parts)


def with_columns(values: Values, columns: Values, taken: Collection[str] = ()) -> dict[str, Any]:
    """Add a search's columns to a row. One whose name is taken becomes `input_NAME`."""
    own = {f"input_{n}" if n in values or n in taken else n: v for n, v in columns.items()}
    return {**own, **values}


def with_dollars(text: str) -> str:
    """Turn each `$$` that keeps a secret from starting into the variable that gives a `$`."""
    return ESCAPED_DOLLAR.sub(f"{{{_DOLLAR}}}", text)


def _value(values: Values, match: re.Match[str]) -> Any:
    return _DOLLAR if match[1] == _DOLLAR else values.get(match[1])


def _as_text(value: Any, number_format: str | None = None) -> str:
    if number_format:
        return format(value, number_format)
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _literal(values: Values, match: re.Match[str]) -> str:
    """Outside quotes, text that is a number gives a number. A cursor keeps the type it had."""
    value = values.get(match[1])
    if not isinstance(value, str):
        return json.dumps(value)
    is_literal = match[1] != CURSOR and JSON_LITERAL.fullmatch(value)
    return value if is_literal else f'"{_in_json(value)}"'


def _in_json(value: str) -> str:
    # A value is text, even if it is written like a secret's placeholder.
    return json.dumps(value)[1:-1].replace("${", "\\u0024{")


def _typed(value: str) -> str:
    if ENVIRONMENT.search(value):
        raise ValueError("cannot go in a page's form, since it is written like a secret")
    return value


def _in_path(value: str) -> str:
    if value in (".", ".."):
        raise ValueError("cannot be part of a path")
    return quote(value, safe="")


def _in_host(value: str) -> str:
    if not _HOST_PART.fullmatch(value):
        raise ValueError("cannot be part of a host's name")
    return value


def _in_header(value: str) -> str:
    if not _HEADER_VALUE.fullmatch(value) or ENVIRONMENT.search(value):
        raise ValueError("cannot go in a header, which takes one line of plain ASCII")
    return value
