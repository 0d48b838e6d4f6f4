"""Keeps passwords, keys and tokens out of what a run writes."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from crawler.common.urls import PLACEHOLDER, without_password

HIDDEN = "***"
SHORTEST = 6  # A shorter value is hidden only beside its name: it would match innocent text.

_SECRET_NAME = re.compile(
    r"passw|passphrase|secret|credential|(?<![a-z])(?:pass|pwd|pw|pin|jwt|dsn|bearer)(?![a-z])"
    r"|(?:token|auth|authorization|cookies?|session_?(?:id)?|signature)$"
    r"|(?:api|access|private|app|auth|licen[cs]e|subscription|client|consumer|account)_?keys?"
)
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
    if name == "NOTIFY":
        return "://" in str(value)
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\s.-]", "_", unquote(str(name))).lower()
    is_named = _SECRET_NAME.search(words) or str(name).endswith("_KEY")
    return bool(is_named) and not _PAGING_NAME.search(words) and str(value).lower() not in _SWITCHES


class Secrets:
    """The secret values that a run was given."""

    def __init__(self, *given: Mapping[str, Any]) -> None:
        values = {value for mapping in given for value in _secrets_in(mapping)}
        spellings = {
            spelling
            for value in values
            if len(value) >= SHORTEST
            for spelling in (value, quote(value, ""), quote_plus(value), json.dumps(value)[1:-1])
        }
        longest_first = sorted(spellings, key=len, reverse=True)
        self._values = re.compile("|".join(map(re.escape, longest_first))) if spellings else None

    def hide(self, text: str) -> str:
        """Take out the known values, and the passwords of URLs."""
        return without_password(self._values.sub(HIDDEN, text) if self._values else text)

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
