"""`${VAR}` and the user's headers: filled in as a request leaves, if its host may have them."""

import json
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote, unquote

from scrapy import Request
from scrapy.exceptions import UsageError

from crawler import meta
from crawler.common.calls import ENVIRONMENT, JSON_LITERAL, JSON_STRING, Template
from crawler.common.urls import host_of
from crawler.secrets.hiding import Secrets, is_distinctive, is_login_name, is_secret
from crawler.secrets.lifting import PREFIX
from crawler.tasks import call_of, task_of

_ESCAPED_PLACEHOLDER = re.compile(r"%24(%7B\w+%7D)")


class Environment:
    """Puts the values of environment variables in the place of their `${VAR}`."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values, names = values, "|".join(values) or "(?!)"
        self._placeholder = re.compile(rf"\$(\{{|%7[Bb]|%257B)({names})(?:\}}|%7[Dd]|%257D)")

    def fill_url(self, url: str) -> str:
        return self._fill(url, _escaped)

    def fill_text(self, text: str) -> str:
        return self._fill(text, str)

    def fill_json(self, text: str) -> str:
        parts = JSON_STRING.split(text)
        parts[::2] = (self._fill(part, _literal) for part in parts[::2])
        parts[1::2] = map(self._fill_json_string, parts[1::2])
        return "".join(parts)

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


def keeping_placeholders(before: str, after: str) -> str:
    """Undo what escaping a URL's query anew has done to its placeholders."""
    return _ESCAPED_PLACEHOLDER.sub(lambda m: f"${m[1]}" if f"${m[1]}" in before else m[0], after)


def _escaped(value: str) -> str:
    return quote(value, safe="")


def _in_json(value: str) -> str:
    return json.dumps(value)[1:-1]


def _literal(value: str) -> str:
    return value if JSON_LITERAL.fullmatch(value) else json.dumps(value)


_IN_BASE64 = "LOGIN_IN_BASE64"
_PART = re.compile(r'(?:([\w.-]+)=(?=[^=\s;])"?)?([^\s;,:&"]+)')
_LOGIN = re.compile(r"(?<=://)([^/?#]*)@")


class Credentials:
    """`url` is the user's `url` or `sitemap`, and `names(host, home)` knows the named hosts."""

    def __init__(
        self,
        values: Mapping[str, str],
        url: str,
        names: Callable[[str, str], bool],
        texts: Iterable[str] = (),
    ) -> None:
        texts = list(texts)
        logins = {name for name in values if _is_login_name(name, "\n".join(texts))}
        self._secret = {name: value for name, value in values.items() if name not in logins}
        values = {**values, **_parts_of(self._secret)}
        self._environment, self._names = Environment(values), names
        self._login = _login_of(url) if host_of(url) and "${" in _login_of(url) else ""
        if self._login:
            login = _in_base64(self._environment.fill_url(self._login))
            values, texts = {**values, _IN_BASE64: login}, [*texts, f"Basic ${{{_IN_BASE64}}}"]
        self.secrets = Secrets(variables=values, texts=texts, plain=logins)
        self._is_scheme_given = url.lower().startswith(("http://", "https://"))
        self._is_https_given = url.lower().startswith("https://")
        self._start_origins: set[tuple[bool, str]] = set()  # Whether it is https, and the host.

    @classmethod
    def of(
        cls,
        variables: Collection[str],
        template: Template,
        sitemap: str,
        names: Callable[[str, str], bool],
        written: Mapping[str, str],
        login: Mapping[str, str],
    ) -> "Credentials":
        """Read those that were not `written` out. Raises UsageError, which names no value."""
        in_headers = ENVIRONMENT.findall(" ".join(template.headers.values()))
        values = {
            name: _checked(name, written.get(name) or _value_of(name), name in in_headers)
            for name in sorted(variables)
        }
        url, fields = template.url or sitemap, map("=".join, [*template.fields, *login.items()])
        return cls(values, url, names, [url, *fields, *template.headers.values()])

    def warnings(self) -> Iterator[str]:
        for name in (name for name, value in self._secret.items() if not is_distinctive(value)):
            yield (
                f"The value of ${{{name}}} is so short or plain that a page may hold it by chance. "
                "Where the site repeats it, it is hidden only after the same name as in your "
                "request."
            )

    def fill(self, text: str) -> str:
        """For a request that is never stored."""
        return self._environment.fill_text(text)

    def go_with(self, request: Request) -> bool:
        """They go only to hosts that the user named, and never from https down to http."""
        task, host = task_of(request), host_of(request.url)
        if task is None:
            return False
        first = meta.first_url(request)
        if not (self._is_scheme_given or request.meta.get("depth")):
            self._start_origins.add((_is_https(first), host_of(first).removeprefix("www.")))
        is_safe = _is_https(request.url) or self._allows_http(request)
        return is_safe and self._names(host, task.home)

    def filled(self, request: Request) -> Request:
        """Return the copy that is sent. Nothing but the download handler may see it."""
        environment, headers, body = self._environment, request.headers.copy(), request.body
        if b"${" in body:
            is_json = headers.get("Content-Type") == b"application/json"
            fill = environment.fill_json if is_json else environment.fill_url
            body = fill(body.decode()).encode()
        url = environment.fill_url(request.url)
        if login := _login_of(url) or environment.fill_url(self._login):
            headers["Authorization"] = f"Basic {_in_base64(login)}"
            url = url.replace(f"{login}@", "", 1)
        cookies = environment.fill_text((headers.get("Cookie") or b"").decode("latin-1"))
        if cookies:
            headers["Cookie"] = cookies.encode("latin-1", "replace")
        for name, text in call_of(request).headers.items():
            value = environment.fill_text(text)
            value = _with_cookies(value, cookies) if name.lower() == "cookie" else value
            headers[name] = value.encode("latin-1", "replace")
        return request.replace(url=url, headers=headers, body=body)

    def _allows_http(self, request: Request) -> bool:
        if self._is_scheme_given:
            return not self._is_https_given
        host, named = host_of(request.url).removeprefix("www."), self._start_origins
        began_secure = _is_https(meta.first_url(request)) or (True, host) in named
        return (False, host) in named or not began_secure


def _is_https(url: str) -> bool:
    return url.startswith("https:")


def _login_of(url: str) -> str:
    login = _LOGIN.match(url, url.find("://") + 3)
    return login[1] if login else ""


def _in_base64(login: str) -> str:
    name, _, password = map(unquote, login.partition(":"))
    return b64encode(f"{name}:{password}".encode()).decode()


def _with_cookies(users: str, sites: str) -> str:
    """Add the cookies that the site has set, where the user gave none of that name."""
    given = {pair.partition("=")[0].strip() for pair in users.split(";")}
    others = (pair for pair in sites.split("; ") if pair and pair.partition("=")[0] not in given)
    return "; ".join([users, *others])


def _is_login_name(variable: str, texts: str) -> bool:
    """Judge by the variable's own name, and by those of the fields that it fills."""
    names = [variable, *re.findall(rf"([\w.-]+)=\$\{{{variable}\}}", texts)]
    return any(map(is_login_name, names)) and not any(is_secret(name, name) for name in names)


def _parts_of(values: Mapping[str, str]) -> dict[str, str]:
    """A site may repeat only the `T` of `Bearer T`, `sid=T; theme=dark` or `user:T`."""
    parts = {}
    for variable, value in values.items():
        if value.startswith("Basic "):
            with suppress(ValueError):
                value += f" password={b64decode(value[6:]).decode().partition(':')[2]}"
        for number, (name, part) in enumerate(_PART.findall(value), 1):
            is_random = any(map(str.isdigit, part)) or is_secret(name, part) or "/" not in part
            is_name = is_login_name(name) and "@" in part
            if part != value and is_distinctive(part) and is_random and not is_name:
                parts[f"{variable}_PART{number}"] = part
    return parts


def _value_of(name: str) -> str:
    value = os.environ.get(name, "").strip()  # A value read from a file ends in a line break.
    if not value:
        state = "empty" if name in os.environ else "not set"
        lead = "It stands for a secret that was written out, and that the run no longer has. "
        raise UsageError(
            f"${{{name}}}: the environment variable {name} is {state}."
            + f" {lead}Set the variable to that." * name.startswith(PREFIX)
        )
    return value


def _checked(name: str, value: str, is_in_header: bool) -> str:
    if not value.isprintable():
        raise UsageError(f"${{{name}}}: its value must be one line of text.")
    if is_in_header and not value.isascii():
        raise UsageError(f"${{{name}}}: its value cannot go in a header, which takes plain ASCII.")
    return value
