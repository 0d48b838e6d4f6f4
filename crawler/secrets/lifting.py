"""Turns the secrets that are written out in the arguments into `${VAR}`, so that all are alike."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote, unquote_plus

from crawler.common.calls import ENVIRONMENT, ESCAPED_DOLLAR, Template
from crawler.secrets.hiding import is_distinctive, is_secret

PREFIX = "HIDDEN_"
OF_ACCOUNT = (f"{PREFIX}LOGIN_", f"{PREFIX}HEADER_")  # These sign in, and choose no rows.
# Under other telling names, such as `pin` or `token`, a plain value is more likely a search.
_SURELY_SECRET = re.compile(r"passw|pwd|secret|key|auth|cookie|.token", re.IGNORECASE)
# These names are just as often a record's id, so they count only if the value looks random.
_PERHAPS_SECRET = re.compile(r"(?:x-[\w-]*)?key|app_?id", re.IGNORECASE)
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_PASSWORD = re.compile(r"(?<=://)[^:/?#]*:(?P<value>[^/?#]+)(?=@)")
_KEY_AS_USER = re.compile(r"(?<=://)(?P<value>[^:/?#]+)(?=:?@)")
_PARAMETER = re.compile(r"[?&](?P<name>[^=&#]+)=(?P<value>[^&#]+)")
_MEMBER = re.compile(r'"(?P<name>[\w.-]+)"\s*:\s*"(?P<value>(?:\\.|[^"\\])+)"')


class Lifted:
    """`arguments` have a placeholder for each of the `secrets`."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.secrets: dict[str, str] = {}
        self.arguments = {name: self._argument(name, value) for name, value in given.items()}

    def _argument(self, name: str, value: Any) -> Any:
        table, _, field = name.partition(".")
        if not isinstance(value, str):
            return value
        if name in ("url", "sitemap", "login_url"):
            value = self._within(value, _PASSWORD, unquote, "password")
            if (user := _KEY_AS_USER.search(value)) and is_distinctive(user["value"]):
                value = self._within(value, _KEY_AS_USER, unquote, "api_key")
            return self._within(value, _PARAMETER, unquote_plus)
        if name == "json":
            return self._within(value, _MEMBER, _from_json)
        if table == "login" and is_secret(name, value) and not ENVIRONMENT.search(value):
            return self._lift(name, ESCAPED_DOLLAR.sub("$", value))
        if table in ("form", "header") and _holds_secret(field, value):
            return self._lift(name, value)
        return value

    def _within(
        self, text: str, pattern: re.Pattern[str], decode: Callable[[str], str], name: str = ""
    ) -> str:
        def lifted(found: re.Match[str]) -> str:
            field, value = name or found["name"], decode(found["value"])
            # Bytes that are not text could not be sent again as they were written.
            if "\ufffd" in value or not _holds_secret(field, value):
                return found[0]
            before, after = text[found.start() : found.start("value")], found.end("value")
            return before + self._lift(field, value) + text[after : found.end()]

        return pattern.sub(lifted, text)

    def _lift(self, field: str, value: str) -> str:
        name = PREFIX + re.sub(r"[^A-Z0-9]", "_", field.upper())
        while self.secrets.setdefault(name, value) != value:
            name += "_"
        return f"${{{name}}}"


def _holds_secret(field: str, value: str) -> bool:
    if ENVIRONMENT.search(value) or Template(value).mentions():
        return False
    if is_secret(field, value):
        return bool(_SURELY_SECRET.search(field)) or is_distinctive(value)
    return bool(_PERHAPS_SECRET.fullmatch(field)) and _looks_random(value)


def _looks_random(value: str) -> bool:
    """Unlike words, a generated key keeps changing between small letters, capitals and digits."""
    return len(value) >= 16 and " " not in value and len(_CHANGE_OF_KIND.findall(value)) >= 5


def _from_json(text: str) -> str:
    try:
        return str(json.loads(f'"{text}"'))
    except ValueError:
        return "\ufffd"
