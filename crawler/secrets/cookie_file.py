"""A `cookies.txt`, as browsers' extensions and curl save it."""

from http.cookiejar import Cookie
from pathlib import Path

from requests.cookies import create_cookie

from crawler.common.textfile import SourceError, open_text


def read_cookies(path: Path) -> list[Cookie]:
    """Raises SourceError or OSError. The standard reader insists on a first line that few write."""
    with open_text(path) as file:
        lines = [line.strip(" \r\n\ufeff").removeprefix("#HttpOnly_") for line in file]
    cookies = [
        _cookie(number, line)
        for number, line in enumerate(lines, 1)
        if line.strip() and not line.startswith("#")
    ]
    if not cookies:
        raise SourceError("it holds no cookie")
    return cookies


def is_for(cookie: Cookie, name: str) -> bool:
    """Say whether a cookie is a host's own, or one of its domain. `www.` makes no difference."""
    domain = cookie.domain.removeprefix(".").removeprefix("www.")
    return f".{name}".endswith(f".{domain}") or domain == f"{name}.local"


def _cookie(number: int, line: str) -> Cookie:
    try:
        domain, _, path, is_secure, expires, name, *value = line.split(None, 6)
        until = int(float(expires))
    except (ValueError, OverflowError):
        raise SourceError(f"line {number} is no cookie in the Netscape format") from None
    cookie: Cookie = create_cookie(
        name,
        "".join(value),
        # The standard jar files a name without a dot, such as localhost, under `.local`.
        domain=domain.lower() if "." in domain else f"{domain.lower()}.local",
        path=path,
        secure=is_secure.upper() == "TRUE",
        expires=until if until > 0 else None,
    )
    return cookie
