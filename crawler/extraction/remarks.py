"""What a page's rows do not show: cells in doubt, hidden rows, and why a selector misses."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from itertools import islice
from typing import Any, Self

from crawler.extraction import ExtractionError
from crawler.extraction.selectors import BRACKETED, Selector


class Doubt(str):
    """The text of a cell in doubt, with the `advice` that would settle it."""

    advice: str

    def __new__(cls, text: str, advice: str = "") -> Self:
        doubt = super().__new__(cls, text)
        doubt.advice = advice
        return doubt


@dataclass
class Remarks:
    # By field: the text of each cell that was left null because it could not be read for certain.
    doubts: defaultdict[str, list[str]] = field(default_factory=partial(defaultdict, list))
    hidden_rows: int = 0
    # Dates that count from the time of the fetch: the field, the value and its text.
    ages: list[tuple[str, Any, Any]] = field(default_factory=list)
    # By `type.NAME` of rows that are taken whole: True if a row has that key, or else None.
    typed_keys: dict[str, bool | None] = field(default_factory=dict)
    # By field that matched nothing: a function that says why, as finding out is slow.
    misses: dict[str, Callable[[], str]] = field(default_factory=dict)


class Details(dict[str, Any]):
    """The values of a detail page."""

    remarks: Remarks


SHELL_TEXT = 200  # Characters: a page with scripts and less text than this is an empty shell.
IS_A_SHELL = "The page looks like an empty shell that JavaScript fills. Add -a render=auto."
IS_THERE = "is there, but it is"
_LISTED = 12
_STEP = re.compile(r"\s*[>+~]\s*|\s+|/+|::?|[.#\[|]")
_NAMES = {
    "class": re.compile(r"""(?:\.|@class\s*[=,]\s*["'] ?)([^\W\d][\w-]*)"""),
    "id": re.compile(r"""(?:#|@id\s*[=,]\s*["'])([\w-]+)"""),
}


def explain_html_miss(
    selector: Selector, root: Any, text: str, count: Callable[[Selector], int]
) -> str:
    """`root` is the page as lxml elements, `text` what it shows, and `count` tries a selector."""
    if selector.xpath is None:
        return f"The page is not JSON, but {selector.text!r} is JMESPath."
    hints = [*_similar_names(selector, root), *_longest_start(selector, count)]
    if frames := root.xpath("//iframe[not(ancestor::noscript)]/@src | //frame/@src"):
        hints.append(f"The page has a frame, which is a page of its own: {frames[0][:200]!r}.")
    if len(text) < SHELL_TEXT and root.xpath("//script"):
        hints.append(IS_A_SHELL)
    if not hints and root.xpath("//script[contains(@type, 'json')]"):
        hints.append("The page holds JSON in a <script>: JavaScript may build the rest from it.")
    return " ".join(hints) or "Nothing on the page comes near it."


def explain_json_miss(selector: Selector, values: list[Any]) -> str:
    """Name the keys that are there, at the last step of the path that leads anywhere."""
    if not selector.is_jmespath:
        return f"The page is JSON, but {selector.text!r} is not JMESPath."
    for start in [*(start for start in _starts(selector) if start.is_jmespath), None]:
        reached = [start.in_json(value) for value in values] if start else values
        if (found := next((value for value in reached if value), None)) is not None:
            break
    place = repr(start.text) if start else "The JSON"
    if isinstance(found, list) and isinstance(found[0], dict):
        return f"{place} is a list, whose first entry has the keys {_listed(found[0])}."
    if not isinstance(found, dict):
        return f"{place} is {found!r:.80}." if found else "The JSON is empty."
    key = re.search(r"\w+", selector.text[len(start.text) if start else 0 :])
    if key and key[0] in found:
        return f"{key[0]!r} {IS_THERE} {'null' if found[key[0]] is None else 'empty'}."
    near = _nearest(key[0], found) if key else None
    return f"{place} has the keys {_listed(found)}." + (f" Did you mean {near!r}?" if near else "")


def explain_xml_miss(selector: Selector, names: list[str]) -> str:
    near = _nearest(re.findall(r"@?[\w:-]+|$", selector.text)[-2:][0], names)
    hint = f" Did you mean {near!r}?" if near and near not in selector.text else ""
    return f"The XML has the names {_listed(dict.fromkeys(names))}.{hint}"


def _similar_names(selector: Selector, root: Any) -> Iterator[str]:
    is_css = not selector.is_xpath
    text = BRACKETED.sub("", selector.text) if is_css else selector.text
    classes = set(" ".join(root.xpath("//@class")).split())
    for kind, present in ("class", classes), ("id", set(root.xpath("//@id"))):
        for name in _NAMES[kind].findall(text):
            if name not in present and (near := _nearest(name, present)):
                yield f"The page has no {kind} {name!r}, but it has {str(near)!r}."
    for word in re.findall(r"(?:^|[\s>])([\w-]+)", text) if is_css else ():
        if word in classes and not root.xpath("//*[name() = $name]", name=word):
            yield f"{word!r} is a class: write '.{word}'."


def _longest_start(selector: Selector, count: Callable[[Selector], int]) -> Iterator[str]:
    for start in _starts(selector):
        is_telling = start.text.strip("./") not in ("", "html", "body", "div")
        if start.xpath and is_telling and (found := count(start)):
            rest = selector.text[len(start.text) :].strip()
            yield f"{start.text!r} matches {found}, but none with {rest!r} after it."
            return


def _starts(selector: Selector) -> Iterator[Selector]:
    """Yield the beginnings of a selector that are selectors themselves, longest first."""
    for step in reversed(list(_STEP.finditer(selector.text))):
        try:
            yield Selector.parse("", selector.text[: step.start()])
        except ExtractionError:
            continue


def _nearest(name: str, names: Iterable[str]) -> str | None:
    by_lower_case = {other.lower(): other for other in sorted(names)}
    near = get_close_matches(name.lower(), by_lower_case, 1, 0.66)
    return by_lower_case[near[0]] if near else None


def _listed(keys: dict[str, Any]) -> str:
    listed = ", ".join(repr(key[:40]) for key in islice(keys, _LISTED))
    return listed + (f" and {len(keys) - _LISTED} more" if len(keys) > _LISTED else "")
