"""One selector, which may be CSS, XPath or JMESPath."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import jmespath
from cssselect import SelectorError
from jmespath.exceptions import JMESPathError
from lxml import etree
from parsel import css2xpath

from crawler.extraction import ExtractionError

_LINK_ATTRIBUTE = re.compile(r"@(?:href|src|action|poster|data-(?:src|href|url|original))\s*\)?$")
_UNSEEN = {"script", "style", "template", "noscript"}
_INLINE = {
    *("a", "abbr", "b", "bdi", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "label"),
    *("mark", "q", "s", "small", "span", "strong", "sub", "sup", "time", "u", "var", "wbr"),
}
_NAMESPACES = {"re": "http://exslt.org/regular-expressions"}


@dataclass(frozen=True)
class Selector:
    """Which language applies is known only once the response is: JMESPath is for JSON."""

    text: str
    xpath: str | None
    is_jmespath: bool

    @classmethod
    def parse(cls, name: str, text: str) -> "Selector":
        text = text.strip()
        is_xpath = text.startswith(("/", "./", "xpath:"))
        try:
            xpath: str | None = text.removeprefix("xpath:").strip() if is_xpath else css2xpath(text)
            # Even a path that starts with // is meant to stay within its row.
            xpath = "." + xpath if xpath and xpath.startswith("//") else xpath
            _compiled(xpath)(etree.fromstring("<html><body><a/></body></html>"))
            problem = ""
        except (SelectorError, etree.XPathError, ValueError) as error:
            xpath, problem = None, str(error)
        try:
            is_jmespath = not is_xpath and bool(jmespath.compile(text))
        except JMESPathError:
            is_jmespath = False
        if not (xpath or is_jmespath):
            kinds = "XPath" if is_xpath else "CSS or JMESPath"
            raise ExtractionError(f"{name}: {text!r} is not valid {kinds} ({problem})")
        return cls(text, xpath, is_jmespath)

    @property
    def selects_links(self) -> bool:
        return bool(self.xpath and _LINK_ATTRIBUTE.search(self.xpath))

    def in_html(self, node: Any) -> list[Any]:
        """Return the elements, strings or numbers that match."""
        if self.xpath is None:
            raise ExtractionError(f"The page is not JSON, but {self.text!r} is JMESPath.")
        if not etree.iselement(node):
            return []
        found = _compiled(self.xpath)(node)
        return found if isinstance(found, list) else [found]

    def in_json(self, value: Any) -> Any:
        if not self.is_jmespath:
            raise ExtractionError(f"The page is JSON, but {self.text!r} is not JMESPath.")
        return jmespath.search(self.text, value)


def text_of(match: Any) -> Any:
    """Return a match's text as a reader sees it, with white space tidied."""
    if isinstance(match, str):
        return match.strip()
    if not etree.iselement(match):
        return int(match) if isinstance(match, float) and match.is_integer() else match
    if match.tag in _UNSEEN:
        return (match.text or "").strip()
    parts: list[str] = []
    _gather(match, parts)
    return " ".join("".join(parts).split())


def _gather(element: Any, parts: list[str]) -> None:
    parts.append(element.text or "")
    for child in element:
        if isinstance(child.tag, str) and child.tag not in _UNSEEN:
            gap = "" if child.tag in _INLINE else " "
            parts.append(gap)
            _gather(child, parts)
            parts.append(gap)
        parts.append(child.tail or "")


@lru_cache(maxsize=256)
def _compiled(xpath: str) -> etree.XPath:
    return etree.XPath(xpath, namespaces=_NAMESPACES, smart_strings=False)
