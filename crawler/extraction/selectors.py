"""One selector, which may be CSS, XPath or JMESPath."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import jmespath
from cssselect import SelectorError
from lxml import etree
from parsel import css2xpath

from crawler.extraction import ExtractionError
from crawler.extraction.css import PlainCss

_LINK_ATTRIBUTE = re.compile(r"@(?:href|src|action|poster|data-(?:src|href|url|original))\s*\)?$")
_ATTRIBUTE = re.compile(r"@[\w:-]+$")
BRACKETED = re.compile(r"""\[[^\]]*\]|\([^)]*\)|"[^"]*"|'[^']*'""")
_INTO_JSON = re.compile(r"(.+?)::json\((.*)\)", re.DOTALL)
_XPATH_STARTS = ("/", "./", "xpath:")
_NAMESPACES = {"re": "http://exslt.org/regular-expressions"}


@dataclass(frozen=True)
class Selector:
    """Which language applies is known only once the response is: JMESPath is for JSON."""

    text: str
    xpath: str | None
    is_jmespath: bool
    # Of `script::json(path)`: the selector of the scripts, and the JMESPath within each.
    into_json: tuple["Selector", "Selector"] | None = None

    @classmethod
    def parse(cls, name: str, text: str) -> "Selector":
        text = text.strip()
        if parts := _INTO_JSON.fullmatch(text):
            scripts, path = cls.parse(name, parts[1]), cls.parse(name, parts[2].strip() or "@")
            if not (scripts.xpath and path.is_jmespath):
                raise ExtractionError(f"{name}: {text!r} is not of the form CSS::json(JMESPath)")
            return cls(text, scripts.xpath, False, (scripts, path))
        is_xpath = text.startswith(_XPATH_STARTS)
        try:
            xpath: str | None = text.removeprefix("xpath:").strip() if is_xpath else css2xpath(text)
            # Even a path that starts with // is meant to stay within its row.
            xpath = "." + xpath if xpath and xpath.startswith("//") else xpath
            _compiled(xpath)(etree.fromstring("<html><body><a/></body></html>"))
            problem = ""
        except (SelectorError, etree.XPathError, ValueError, RecursionError) as error:
            xpath, problem = None, str(error)
        try:
            is_jmespath = not is_xpath and bool(jmespath.compile(text))
        except (ValueError, RecursionError):  # JMESPathError is a ValueError.
            is_jmespath = False
        if not (xpath or is_jmespath):
            kinds = "XPath" if is_xpath else "CSS or JMESPath"
            raise ExtractionError(f"{name}: {text!r} is not valid {kinds} ({problem})")
        return cls(text, xpath, is_jmespath)

    @cached_property
    def css(self) -> PlainCss | None:
        return PlainCss.parse(self.text) if self.xpath else None

    @cached_property
    def alternatives(self) -> list["Selector"]:
        """Return the parts of `a, b` or `//a | //b`; nothing if there is only one."""
        if self.into_json:
            return []
        prefix = "xpath:" if self.is_xpath else ""
        outline = BRACKETED.sub(lambda match: "_" * len(match[0]), self.text)
        parts = (self.text[slice(*part.span())] for part in re.finditer("[^,|]+", outline))
        try:
            found = [Selector.parse("", prefix + part.removeprefix(prefix)) for part in parts]
        except ExtractionError:
            return []
        return found if len(found) > 1 else []

    @property
    def is_xpath(self) -> bool:
        return self.text.startswith(_XPATH_STARTS)

    @cached_property
    def selects_attributes(self) -> bool:
        return bool(self.xpath and _ATTRIBUTE.search(self.xpath))

    @cached_property
    def selects_links(self) -> bool:
        return bool(self.xpath and _LINK_ATTRIBUTE.search(self.xpath))

    def in_html(self, node: Any) -> list[Any]:
        """Return the elements, strings or numbers that match in an element of lxml."""
        if self.xpath is None:
            raise ExtractionError(f"The page is not JSON, but {self.text!r} is JMESPath.")
        found = _compiled(self.xpath)(node)
        return found if isinstance(found, list) else [found]

    def in_json(self, value: Any) -> Any:
        if not self.is_jmespath:
            raise ExtractionError(f"The page is JSON, but {self.text!r} is not JMESPath.")
        return _compiled_jmespath(self.text).search(value)


@lru_cache(maxsize=256)
def _compiled(xpath: str) -> etree.XPath:
    return etree.XPath(xpath, namespaces=_NAMESPACES)


_compiled_jmespath = lru_cache(maxsize=256)(jmespath.compile)
