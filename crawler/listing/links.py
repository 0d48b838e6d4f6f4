"""The `Link` header."""

import re
from collections.abc import Iterable
from urllib.parse import urljoin

_LINK = re.compile(r'<([^<>]*)>((?:=\s*"(?:\\.|[^"\\])*"|[^,<])*)')  # A target and its parameters.
_PARAMETER = re.compile(r';\s*([\w*-]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^;]*))')


def next_in_link_header(url: str, headers: Iterable[bytes]) -> str | None:
    """Return the target of `Link: <…>; rel=next`, unless an `anchor` makes it another page's."""
    for header in headers:
        for target, parameters in _LINK.findall(header.decode("latin-1")):
            found = reversed(_PARAMETER.findall(parameters))  # Of two, the first counts.
            link = {name.lower(): quoted or bare.strip() for name, quoted, bare in found}
            is_next = "next" in link.get("rel", "").lower().split()
            if is_next and _resolved(url, link.get("anchor", "")) == url:
                return _resolved(url, target)
    return None


def _resolved(url: str, reference: str) -> str:
    """A malformed reference stays as it is, to be reported by whoever would fetch it."""
    try:
        return urljoin(url, reference)
    except ValueError:
        return reference
