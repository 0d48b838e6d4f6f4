"""Keeps passwords, keys and tokens out of what a run writes."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from html.entities import html5
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

from crawler.common.urls import PLACEHOLDER, without_password

HIDDEN = "***"
SHORTEST = 6  # A shorter value is hidden only beside its name: it would match innocent text.

# A placeholder's braces, by how often the value that it stands for was URL-escaped.
_BRACES = (("{", "}"), ("%7B", "%7D"), ("%257B", "%257D"))
_SECRET_NAME = re.compile(
    r"passw|passphrase|secret|credential|(?<![a-z])(?:pass|pwd|pw|pin|jwt|dsn|bearer)(?![a-z])"
    r"|csrf|xsrf|viewstate$|eventvalidation"
    r"|(?:token|auth|authorization|cookies?|session_?(?:id)?|signature)$"
    r"|(?:api|access|private|app|auth|licen[cs]e|subscription|client|consumer|account)_?keys?"
)
_LOGIN_NAME = re.compile(r"user|login|mail|name|account|usuario|(?<![a-z])(?:log|u?id)$")
_OPENS = re.compile(r"pass|pw|pin|key|code|token|sess|wort|woord|senha|clave|contrase|mdp|haslo")
_PAGING_NAME = re.compile(r"page|next|cursor|continuation")
_SWITCHES = ("", "none", "[]", "{}", "true", "false", "0", "1")
_COLUMN_ARGUMENTS = ("field.", "detail.", "type.")  # Named after a column; they hold a selector.
# Such as `Bearer ${TOKEN}` or `a=${A}; b=${B}`: it says where the secret is, and holds none.
_PLACEHOLDERS = re.compile(rf"(?:[A-Za-z-]+ )?(?:(?:[\w.-]+=)?{PLACEHOLDER}[:;, ]*)+")
_PAIR = re.compile(r"(?<![^?&;\s'\"])([\w.%\[\]-]{1,100})=(?!\w+://|[\w-]+ \$\{)([^&#\s'\"]+)")
_LOGIN = re.compile(r"(invalid hostname: [^\s:]*):\S*@")  # How Twisted refuses user:password@host.
_OPTION = re.compile(r"(--set=|-[sa])?([^=]+)=(.*)", re.DOTALL)


def is_secret(name: object, value: object) -> bool:
    """Judge a setting, argument, header or field by its name."""
    if str(name).startswith(_COLUMN_ARGUMENTS) or _PLACEHOLDERS.fullmatch(str(value)):
        return False
    if name == "cookies" and isinstance(value, str) and os.path.isfile(value):  # noqa: PTH113
        return False
    if str(name).startswith("login."):  # A password's field may have any name.
        return not (is_login_name(str(name)[6:]) or str(value).lower() in (*_SWITCHES, "on", "yes"))
    if name == "NOTIFY":
        return "://" in str(value)
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\s.-]", "_", unquote(str(name))).lower()
    is_named = _SECRET_NAME.search(words) or str(name).endswith("_KEY")
    return bool(is_named) and not _PAGING_NAME.search(words) and str(value).lower() not in _SWITCHES


def is_login_name(name: str) -> bool:
    """Judge a field or a variable by its name. A login name may well be in a row, too."""
    own = re.split(r"[\[$.:]", name.lower())[-1]  # As in `user[password]`.
    return bool(_LOGIN_NAME.search(own)) and not (_OPENS.search(own) or is_secret(own, own))


class Secrets:
    """The secret values that a run was given, each known in all its spellings.

    One that came from the environment turns back into its `${VAR}`, so that a link which holds it
    can still be followed. Any other becomes `***`.
    """

    def __init__(
        self,
        *given: Mapping[str, Any],
        variables: Mapping[str, str] | None = None,
        texts: Iterable[str] = (),
        plain: Collection[str] = (),
    ) -> None:
        """`given` are settings and arguments. `texts` are the parts of a request with `${VAR}`.

        The `plain` variables are hidden only after the name that they have there.
        """
        values = {value for mapping in given for value in _secrets_in(mapping)}
        longest_first = sorted((v for v in values if len(v) >= SHORTEST), key=len, reverse=True)
        self._written = re.compile("|".join(map(_spellings, longest_first)) or "(?!)")
        self._echoes = [
            (name, value.encode(), _echo(value, _leads(name, "\n".join(texts)), name in plain))
            for name, value in sorted((variables or {}).items(), key=lambda pair: -len(pair[1]))
        ]

    def hide_in_answer(self, data: bytes) -> bytes:
        for name, value, echo in self._echoes:
            data = echo.sub(partial(_placeholder, name, value), data)
        return data

    def hide(self, text: str) -> str:
        """Take out the known values, and the passwords of URLs."""
        if self._echoes:
            data = self.hide_in_answer(text.encode(errors="surrogatepass"))
            text = data.decode(errors="surrogatepass")
        return without_password(self._written.sub(HIDDEN, text))

    def hide_all(self, text: str) -> str:
        """Also take out whatever follows a telling name, as in a query or a form."""
        return _PAIR.sub(
            lambda pair: f"{pair[1]}={HIDDEN}" if is_secret(pair[1], pair[2]) else pair[0],
            _LOGIN.sub(r"\1@", self.hide(text)),
        )

    def hide_in(self, value: Any) -> Any:
        """Return a copy in JSON's types, without its secrets. An object's text might hold one."""
        if isinstance(value, dict):
            return {
                str(k): HIDDEN if is_secret(k, v) else self.hide_in(v) for k, v in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.hide_in(part) for part in value]
        if not isinstance(value, str | int | float | None):
            return f"<{type(value).__name__}>"
        return self.hide(value) if isinstance(value, str) else value

    def hide_in_option(self, word: str) -> str:
        """Take the secrets out of one word of a command line."""
        option = _OPTION.fullmatch(word)
        if option and (is_secret(option[2], option[3]) or any(_secrets_in(option[3]))):
            return f"{option[1] or ''}{option[2]}={HIDDEN}"
        return self.hide_all(word)

    def are_in(self, body: str) -> bool:
        """Say whether a form or a JSON text holds a secret, known or not."""
        with suppress(ValueError, RecursionError):
            if self.hide_in(fields := json.loads(body)) != fields:
                return True
        is_multipart_secret = any(is_secret(n, n) for n in re.findall(r'; name="([^"]*)"', body))
        return is_multipart_secret or self.hide_all(body) != body or any(_secrets_in(body))


def _secrets_in(value: Any, is_named: bool = False, depth: int = 0) -> Iterator[str]:
    if depth > 10:
        return
    if isinstance(value, Mapping):
        for name, part in value.items():
            yield from _secrets_in(part, is_named or is_secret(name, part), depth + 1)
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _secrets_in(part, is_named, depth + 1)
    elif isinstance(value, str):
        if is_named:
            yield from (value, value.removeprefix("Bearer "))
        if value.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                yield from _secrets_in(json.loads(value), is_named, depth + 1)


def is_distinctive(value: str) -> bool:
    """Say whether a page could hardly hold this text by chance, as it could a word or a number."""
    has_letter, has_digit = any(map(str.isalpha, value)), any(map(str.isdigit, value))
    is_long = len(value) >= 12 and " " not in value and not value.isalpha()
    return has_letter and (len(value) >= 20 or is_long or (len(value) >= 8 and has_digit))


def _leads(name: str, text: str) -> list[str]:
    """Return what stands before the variable in the request, such as `key=` or `Bearer `."""
    return re.findall(rf"([\w.-]+[=/: ]\w*)\$\{{{name}\}}", text)


def _echo(value: str, leads: list[str], is_plain: bool) -> re.Pattern[bytes]:
    if is_distinctive(value) and not is_plain:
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
    escapes = [percent.replace("%", "%25"), percent, f"\\u{code:04x}"]
    escapes += [json.dumps(character)[1:-1]]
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
