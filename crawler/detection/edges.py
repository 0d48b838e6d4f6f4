"""Trims from a bare text the brackets and commas that belong to the elements beside it."""

import re
from collections.abc import Iterable

from crawler.detection.elements import LONGEST_LINE
from crawler.extraction.selectors import Selector

_STRAY = re.compile(r"^[\s)\],;|·•]+|[\s(\[,;|·•]+$")
_START, _END = "xpath:re:replace(normalize-space(", f'), "{_STRAY.pattern}", "g", "")'
_TRIMMED = re.compile(f"(.*?){re.escape(_START)}(.*){re.escape(_END)}")
_LITERAL, _PREDICATE = re.compile(r"\"[^\"]*\"|'[^']*'"), re.compile(r"\[[^][]*\]")
UNDER_HEADER = re.compile(r'(?:td:column\("(?:[^"\\]|\\.)*"(?:, \d+)?\) )?')


def have_stray_edges(texts: Iterable[str]) -> bool:
    """Say whether a value is like the `) 4 May` of `(<a>warden</a>) 4 May`."""
    return any(len(text) < LONGEST_LINE and _STRAY.search(text) for text in texts)


def trimmed(selector: str) -> str:
    """Return a selector that trims what it reads, or the same one if it reads no bare text."""
    column = UNDER_HEADER.match(selector)
    assert column
    if not (rest := selector[column.end() :]):
        return selector
    parsed = Selector.parse("", rest)
    if parsed.wants_all or parsed.names_columns or not parsed.xpath:
        return selector
    path = parsed.xpath
    if path.startswith("normalize-space("):
        path = path.removeprefix("normalize-space(").removesuffix(")")
    if not _ends_in_text(path):
        return selector
    not_blank = "[normalize-space()]" if path.endswith("text()") else ""
    return f"{column[0]}{_START}{path}{not_blank}{_END}"


def _ends_in_text(path: str) -> bool:
    steps = _LITERAL.sub("", path)
    while _PREDICATE.search(steps):
        steps = _PREDICATE.sub("", steps)
    return steps.endswith("text()")


def untrimmed(selector: str) -> str:
    if not (found := _TRIMMED.fullmatch(selector)):
        return selector
    column, path = found.groups()
    return column + (path if path.startswith("./") else f"xpath:{path}")
