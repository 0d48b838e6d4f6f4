"""The user's headers and secrets, and which requests get them."""

import re
from base64 import b64encode
from collections.abc import Callable
from urllib.parse import unquote

from scrapy import Request

from crawler.common.urls import host_of
from crawler.core import meta
from crawler.listing.environment import Environment

HELD_SECRET = "held_secret"  # The flag of a response whose body now has `${VAR}` for a value.
_LOGIN = re.compile(r"(?<=://)([^/?#]*)@")


class Credentials:
    """`url` is the user's `url` or `sitemap`, and `names(host, home)` knows the named hosts."""

    def __init__(
        self, environment: Environment, url: str, names: Callable[[str, str], bool]
    ) -> None:
        self.environment, self._names = environment, names
        self._login = _login_of(url) if host_of(url) and "${" in _login_of(url) else ""
        if self._login:
            environment.hide_also("LOGIN_IN_BASE64", _in_base64(environment.fill_url(self._login)))
        self._is_scheme_given = url.lower().startswith(("http://", "https://"))
        self._is_https_given = url.lower().startswith("https://")
        self._start_origins: set[tuple[bool, str]] = set()  # Whether it is https, and the host.

    def go_with(self, request: Request) -> bool:
        """They go only to hosts that the user named, and never from https down to http."""
        home, host = request.meta.get(meta.HOME), host_of(request.url)
        if not home or request.meta.get(meta.ASIDE) == meta.ROBOTS:
            return False
        first = meta.first_url(request)
        if not (self._is_scheme_given or request.meta.get("depth")):
            self._start_origins.add((_is_https(first), host_of(first).removeprefix("www.")))
        return self._names(host, home) and (_is_https(request.url) or self._allows_http(request))

    def filled(self, request: Request) -> Request:
        """Return the copy that is sent. Nothing but the download handler may see it."""
        environment, headers, body = self.environment, request.headers.copy(), request.body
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
        for name, text in request.meta.get(meta.HEADERS, {}).items():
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
