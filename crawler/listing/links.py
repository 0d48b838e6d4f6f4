"""The `Link` header."""

import re
from collections.abc import Iterable
from email.message import Message
from urllib.parse import urljoin

_LINK = re.compile(r'<([^<>]*)>((?:"(?:\\.|[^"\\])*"|[^,<])*)')  # A target and its parameters.


def next_in_link_header(url: str, headers: Iterable[bytes]) -> str | None:
    """Return the target of `Link: <…>; rel=next`, unless an `anchor` makes it another page's."""
    for header in headers:
        for target, parameters in _LINK.findall(header.decode("latin-1")):
            link = Message()  # Its parameters are written as those of a MIME type are.
            link["Content-Type"] = parameters
            relations = str(link.get_param("rel", "")).lower().split()
            context = urljoin(url, str(link.get_param("anchor", "")))
            if "next" in relations and context == url:
                return urljoin(url, str(target))
    return None
