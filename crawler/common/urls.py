"""What counts as a host, and as a URL we can fetch."""

import re
from functools import lru_cache
from urllib.parse import urlsplit

PLACEHOLDER = r"\$(?:\{|%7B)\w+(?:\}|%7D)"  # `${VAR}`, which stands for a secret.

_DEFAULT_PORTS = {"http": 80, "https": 443}
_ORIGIN = re.compile(r"[^:/?#]*://[^/?#]*")
_PASSWORD = re.compile(rf"(://[^:/?#@\s]*):(?!{PLACEHOLDER}@)[^/?#\s]*@")
_BAD_IN_HOST = re.compile(r"[\s<>\"{}|\\^`%,;]")


def host_of(url: str) -> str:
    """Return the lower-cased hostname, plus the port if it is not the scheme's default.

    The result is empty for anything but a well-formed http(s) URL.
    """
    match = _ORIGIN.match(url)
    return _host_of_origin(match[0]) if match else ""


@lru_cache(maxsize=1024)
def _host_of_origin(origin: str) -> str:
    try:
        parts = urlsplit(origin)
        name, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        return ""
    if parts.scheme not in _DEFAULT_PORTS or not name or _BAD_IN_HOST.search(name):
        return ""
    if ":" in name:
        name = f"[{name}]"
    return name if port in (None, _DEFAULT_PORTS[parts.scheme]) else f"{name}:{port}"


def name_of_host(host: str) -> str:
    """Return a host without its port, and an IPv6 address without its brackets."""
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def origin_of(url: str) -> str:
    return f"{url.partition(':')[0].lower()}://{host_of(url)}"


def url_problem(url: str) -> str | None:
    """Say why a URL cannot be fetched, if it cannot."""
    if not url.lower().startswith(("http://", "https://")):
        return "does not start with http:// or https://"
    if not host_of(url):
        return "has no valid host and port"
    return None


def without_password(text: str) -> str:
    """Take the password out of every URL in the text."""
    return _PASSWORD.sub(r"\1@", text) if "@" in text else text
