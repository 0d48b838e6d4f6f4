"""What an XPath step can ask of an element to tell it from its siblings."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from crawler.detection.elements import TEXT, Element
from crawler.detection.markup_names import frailty

_NAME = re.compile(r"[a-z][a-z0-9-]*")
_NOT_IN_NAME = re.compile(r"[^\w:.@-]")  # As in the tree that XPath runs on.
_VALUE = re.compile(r"[\w -]{1,40}")
NAMING_ATTRIBUTES = ("itemprop", "data-label", "data-field", "data-testid", "data-test")


class Test(NamedTuple):
    kind: str  # "class", "child", or the name of an attribute.
    value: str
    frailty: int  # As of a class: 0 if it has a meaning.


def name_test(part: Element) -> str:
    if part.tag == TEXT:
        return "text()[normalize-space()]"
    if _NAME.fullmatch(part.tag):
        return part.tag
    return f'*[name()="{_NOT_IN_NAME.sub("_", part.tag)}"]'


def tests_of(part: Element) -> list[Test]:
    tests = [
        Test(name, value, 0)
        for name in NAMING_ATTRIBUTES
        if (value := part.attributes.get(name)) and _VALUE.fullmatch(value) and not frailty(value)
    ]
    tests += [Test("class", name, frailty(name)) for name in part.classes]
    inner = dict.fromkeys(child.tag for child in part.children[:8] if child.tag != "br")
    return tests + [Test("child", tag, 1) for tag in inner if _NAME.fullmatch(tag)]


def written(test: Test, among: Iterable[Element]) -> str:
    """Return the shortest condition that is true of just those elements that pass the test."""
    if test.kind == "child":
        return test.value
    if test.kind != "class":
        return f'@{test.kind}="{test.value}"'
    for part in among:
        if test.value not in part.classes and test.value in (part.attributes.get("class") or ""):
            return f'contains(concat(" ", normalize-space(@class), " "), " {test.value} ")'
    return f'contains(@class, "{test.value}")'
