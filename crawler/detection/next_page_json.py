"""The URL of the next page in a JSON answer."""

import json
import re
from collections.abc import Iterator
from typing import Any

_NEXT_KEY = re.compile(r"(?:odata|hydra|links?)?next(?:page|records|results)?(?:ur[li]|link|href)?")
_CURSOR_KEY = re.compile(r"next(?:page)?(?:cursor|token|offset)?|endcursor|continuation(?:token)?")
_LINK = re.compile(r"https?://|\.?/|[^\s?]*\?")
_DEEPEST = 3


def next_link_in(root: Any) -> tuple[str, str] | None:
    """Return the JMESPath of the link, and the link as it is written."""
    for path, key, value in _entries(root):
        for inner, link in _links(key, value):
            if isinstance(link, str) and _LINK.match(link):
                return path + inner, link
    return None


def cursor_in(root: Any) -> str | None:
    """Return the JMESPath of a value that stands for the next page, but is no URL."""
    found = (
        path
        for path, key, value in _entries(root)
        if _CURSOR_KEY.fullmatch(key) and value and type(value) in (str, int)
    )
    return next(found, None)


def _links(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if _NEXT_KEY.fullmatch(key):
        yield "", value
        if isinstance(value, dict):
            yield from ((f".{name}", value.get(name)) for name in ("href", "url", "uri", "link"))
    elif key in ("link", "links") and isinstance(value, list):
        for link in value:
            for rel, name in (("rel", "href"), ("rel", "url"), ("relation", "url")):
                if isinstance(link, dict) and link.get(rel) == "next":
                    yield f"[?{rel}=='next'].{name} | [0]", link.get(name)


def _entries(root: Any) -> Iterator[tuple[str, str, Any]]:
    """Yield paths, their last keys in bare letters, and values; outermost first, and no row's."""
    level = [("", root)] if isinstance(root, dict) else []
    for _ in range(_DEEPEST):
        deeper = []
        for prefix, holder in level:
            for key, value in holder.items():
                is_plain = key.isascii() and key.isidentifier()
                path = prefix + (key if is_plain else json.dumps(key))
                yield path, re.sub("[^a-z]", "", key.lower()), value
                if isinstance(value, dict):
                    deeper.append((f"{path}.", value))
        level = deeper
