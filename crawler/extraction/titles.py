"""A page's title, found without parsing the page."""

import html
import re

# A title needs no DOM. Comments, scripts and pictures may hold one that is not the page's.
_TITLE = re.compile(
    r"<(?:title(?:\s[^<>]*)?>([^<]*(?:<(?!/title)[^<]*)*)|(!--|script\b|style\b|svg\b))",
    re.IGNORECASE,
)
_CLOSERS = {
    name: re.compile("-->" if name == "!--" else f"</{name}", re.IGNORECASE)
    for name in ("!--", "script", "style", "svg")
}


def title_of(text: str) -> str | None:
    position = 0
    while match := _TITLE.search(text, position):
        if not match[2]:
            return " ".join(html.unescape(match[1]).split())
        if not (closer := _CLOSERS[match[2].lower()].search(text, match.end())):
            break
        position = closer.end()
    return None
