"""`${VAR}`: a secret that is filled in as a request leaves, and taken out of what comes back."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from html.entities import html5
from urllib.parse import quote, unquote_to_bytes

from crawler.listing.template import JSON_LITERAL, JSON_STRING

# A placeholder's braces, by how often the value that it stands for was URL-escaped.
_BRACES = (("{", "}"), ("%7B", "%7D"), ("%257B", "%257D"))
_ESCAPED_PLACEHOLDER = re.compile(r"%24(%7B\w+%7D)")


class Environment:
    """The values of the variables that `texts`, the parts of a request, name."""

    def __init__(self, values: Mapping[str, str], texts: Iterable[str] = ()) -> None:
        self._values, text = values, "\n".join(texts)
        names = "|".join(values) or "(?!)"
        self._placeholder = re.compile(rf"\$(\{{|%7[Bb]|%257B)({names})(?:\}}|%7[Dd]|%257D)")
        self._echoes = [
            (name, _echo(values[name], _leads(name, text)))
            for name in sorted(values, key=lambda name: -len(values[name]))
        ]

    def fill_url(self, url: str) -> str:
        return self._fill(url, _escaped)

    def fill_text(self, text: str) -> str:
        return self._fill(text, str)

    def fill_json(self, text: str) -> str:
        parts = JSON_STRING.split(text)
        parts[::2] = (self._fill(part, _literal) for part in parts[::2])
        parts[1::2] = map(self._fill_json_string, parts[1::2])
        return "".join(parts)

    def hide(self, data: bytes) -> bytes:
        """Turn each spelling of a value back into its placeholder."""
        for name, echo in self._echoes:
            value = self._values[name].encode()
            data = echo.sub(lambda m: _placeholder(name, value, m), data)  # noqa: B023
        return data

    def hide_also(self, name: str, value: str) -> None:
        """For text that is made from a value, and would give it away."""
        self._values = {**self._values, name: value}
        self._echoes.append((name, _echo(value, ["Basic "])))

    def hide_text(self, text: str) -> str:
        return self.hide(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    def _fill(self, text: str, escape: Callable[[str], str]) -> str:
        def filled(match: re.Match[str]) -> str:
            value = self._values[match[2]]
            if match[1] == "{":
                return escape(value)
            return _escaped(_escaped(value) if match[1] == "%257B" else value)

        return self._placeholder.sub(filled, text)

    def _fill_json_string(self, string: str) -> str:
        parts = re.split(r'(\\"\$\{\w+\}\\")', string)  # A string in a GraphQL query.
        parts[::2] = (self._fill(part, _in_json) for part in parts[::2])
        parts[1::2] = (self._fill(part, lambda v: _in_json(_in_json(v))) for part in parts[1::2])
        return "".join(parts)


def is_distinctive(value: str) -> bool:
    """Say whether a page could hardly hold this text by chance, as it could a word or a number."""
    has_letter, has_digit = any(map(str.isalpha, value)), any(map(str.isdigit, value))
    is_long = len(value) >= 12 and " " not in value and not value.isalpha()
    return has_letter and (len(value) >= 20 or is_long or (len(value) >= 8 and has_digit))


def keeping_placeholders(before: str, after: str) -> str:
    """Undo what escaping a URL's query anew has done to its placeholders."""
    return _ESCAPED_PLACEHOLDER.sub(lambda m: f"${m[1]}" if f"${m[1]}" in before else m[0], after)


def _leads(name: str, text: str) -> list[str]:
    """Return what stands before the variable in the request, such as `key=` or `Bearer `."""
    return re.findall(rf"([\w.-]+[=/: ]\w*)\$\{{{name}\}}", text)


def _echo(value: str, leads: list[str]) -> re.Pattern[bytes]:
    if is_distinctive(value):
        return re.compile(f"()({_spellings(value)})".encode())
    lead = "|".join(map(_spellings, leads)) or "(?!)"
    start, end = r"(?:(?<![\w-])|(?<=%3F|%26|%2F)|(?<=u0026))", r"(?![\w-]|\.\w)"
    return re.compile(f"{start}({lead})({_spellings(value)}){end}".encode())


def _spellings(text: str) -> str:
    """Return a pattern for the text, each character raw or escaped for a URL, JSON or HTML."""
    return "".join(c if c.isascii() and c.isalnum() else _character(c) for c in text)


def _character(character: str) -> str:
    code, percent = ord(character), "".join(f"%{byte:02X}" for byte in character.encode())
    entities = (f"&{name}" for name, c in html5.items() if c == character and name[-1] == ";")
    escapes = [percent.replace("%", "%25"), percent, f"\\u{code:04x}", _in_json(character)]
    escapes += [*entities, *{" ": ["+", "%2B"], "/": ["\\/"]}.get(character, [])]
    escaped = "|".join(re.escape(escape) for escape in escapes if escape != character)
    return f"(?:(?i:{escaped}|&#0*{code};|&#x0*{code:x};)|{re.escape(character)})"


def _placeholder(name: str, value: bytes, echo: re.Match[bytes]) -> bytes:
    lead, spelling = echo.groups()
    times = 0
    if spelling != value and b"%" in spelling:
        once = unquote_to_bytes(spelling)
        times = 2 if b"%" in once and len(once) > len(value) else 1
    return lead + f"${name.join(_BRACES[times])}".encode()


def _escaped(value: str) -> str:
    return quote(value, safe="")


def _in_json(value: str) -> str:
    return json.dumps(value)[1:-1]


def _literal(value: str) -> str:
    return value if JSON_LITERAL.fullmatch(value) else json.dumps(value)
