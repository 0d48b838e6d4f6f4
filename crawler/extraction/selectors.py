"""One selector, which may be CSS, XPath or JMESPath."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import jmespath
from cssselect import ExpressionError, SelectorError
from lxml import etree
from lxml.html.defs import tags as html_tags
from parsel import css2xpath

from crawler.extraction import ExtractionError
from crawler.extraction.css import PlainCss

_LINK_ATTRIBUTE = re.compile(r"@(?:href|src|action|poster|data-(?:src|href|url|original))\s*\)?$")
_ATTRIBUTE = re.compile(r"@[\w:-]+$")
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
BRACKETED = re.compile(rf"\[(?:{_QUOTED}|[^\]])*+\]|\((?:{_QUOTED}|[^)])*+\)|{_QUOTED}")
_COLUMN = re.compile(rf"(?:td|th|\*)?:column\(\s*({_QUOTED})\s*(?:,\s*([1-9]\d*)\s*)?\)(.*)", re.S)
_INTO_JSON = re.compile(r"(.+?)::json\((.*)\)", re.DOTALL)
_XPATH_STARTS = ("/", "./", "xpath:")
_PREFIX = re.compile(r"(?<![\w.-])([^\W\d][\w.-]*):(?=[^\W\d]|\*)")
NAMESPACES = {"re": "http://exslt.org/regular-expressions"}


class InColumn(NamedTuple):
    """The parts of `td:column("Name", 2) a`."""

    header: str
    nth: int
    rest: str


def column_selector(header: str, nth: int = 1) -> str:
    """Write the selector of the cell under a header, or under the nth of equal ones."""
    quoted = re.sub(r'["\\]', r"\\\g<0>", " ".join(header.split()))
    return f'td:column("{quoted}")' if nth == 1 else f'td:column("{quoted}", {nth})'


@dataclass(frozen=True)
class Selector:
    """Which language applies is known only once the response is: JMESPath is for JSON."""

    text: str
    xpath: str | None
    is_jmespath: bool
    # Of `script::json(path)`: the selector of the scripts, and the JMESPath within each.
    into_json: tuple["Selector", "Selector"] | None = None
    column: InColumn | None = None  # Then `xpath` and `css` lead on from the cell.
    wants_all: bool = False  # It ended in `::all`.

    @classmethod
    def parse(cls, name: str, text: str) -> "Selector":
        text = text.strip()
        if text.endswith("::all"):
            return replace(cls.parse(name, text.removesuffix("::all")), wants_all=True)
        if "::json" in outline_of(text) and (parts := _INTO_JSON.fullmatch(text)):
            scripts, path = cls.parse(name, parts[1]), cls.parse(name, parts[2].strip() or "@")
            if not (scripts.xpath and path.is_jmespath):
                raise ExtractionError(f"{name}: {text!r} is not of the form CSS::json(JMESPath)")
            return cls(text, scripts.xpath, False, (scripts, path))
        is_xpath = text.startswith(_XPATH_STARTS)
        if not is_xpath and ":column(" in text and ":column" in outline_of(text):
            return cls._in_column(name, text)
        try:
            xpath: str | None = text.removeprefix("xpath:").strip() if is_xpath else _xpath_of(text)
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

    @classmethod
    def _in_column(cls, name: str, text: str) -> "Selector":
        if len(parts := _alternatives(text)) > 1:
            paths = (cls.parse(name, part).xpath or "." for part in parts)
            return cls(text, " | ".join(paths), False)
        if not (found := _COLUMN.fullmatch(text)):
            raise ExtractionError(f'{name}: {text!r} is not of the form td:column("Header") ...')
        rest = found[3]
        column = InColumn(re.sub(r"\\(.)", r"\1", found[1][1:-1]), int(found[2] or 1), rest)
        if rest.strip().startswith(_XPATH_STARTS):
            return cls(text, cls.parse(name, rest).xpath, False, column=column)
        if ":column" in rest or not (xpath := cls.parse(name, f"td{rest}").xpath):
            raise ExtractionError(f"{name}: {rest!r} is not valid CSS after a column")
        return cls(text, xpath.replace("descendant-or-self::td", "self::*", 1), False, None, column)

    @cached_property
    def css(self) -> PlainCss | None:
        if self.column:
            return PlainCss.parse(f"td{self.column.rest}")
        return PlainCss.parse(self.text) if self.xpath else None

    @cached_property
    def names_columns(self) -> bool:
        return ":column(" in self.text and not self.is_xpath

    @cached_property
    def alternatives(self) -> list["Selector"]:
        """Return the parts of `a, b` or `//a | //b`; nothing if there is only one."""
        if self.into_json or self.column:
            return []
        prefix = "xpath:" if self.is_xpath else ""
        parts = (prefix + part.removeprefix(prefix) for part in _alternatives(self.text))
        try:
            found = [Selector.parse("", part) for part in parts]
        except ExtractionError:
            return []
        return found if len(found) > 1 else []

    @cached_property
    def tails(self) -> list["Selector"]:
        """Return the selector without its first step, without its first two, and so on."""
        if self.alternatives:
            lasts = ([one, *one.tails][-1].text.removeprefix("xpath:") for one in self.alternatives)
            joined = f"xpath:{' | '.join(lasts)}" if self.is_xpath else ", ".join(lasts)
            return [Selector.parse("", joined)]
        steps = r"(?<=[^/.:])/+" if self.is_xpath else r"(?<![\s>+~])(?:\s*>\s*|\s++(?![+~]))"
        tails = []
        for step in () if self.into_json else re.finditer(steps, outline_of(self.text)):
            with suppress(ExtractionError):
                tails.append(Selector.parse("", "//" * self.is_xpath + self.text[step.end() :]))
        return [tail for tail in tails if tail.xpath]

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
        if self._key is not None:  # The usual field, at a tenth of the cost.
            return value.get(self._key) if isinstance(value, dict) else None
        return _compiled_jmespath(self.text).search(value)

    @cached_property
    def _key(self) -> str | None:
        parsed: Any = _compiled_jmespath(self.text).parsed
        return parsed["value"] if parsed["type"] == "field" else None


def outline_of(text: str) -> str:
    """Blank out what is in brackets or quotes, so that only a selector's own syntax is left."""
    return BRACKETED.sub(lambda match: "_" * len(match[0]), text)


def prefixes_in(xpath: str) -> dict[str, str]:
    """Give each prefix a namespace that nothing has: only an XML answer knows the true one."""
    return {prefix: "urn:unknown" for prefix in _PREFIX.findall(xpath) if prefix != "xml"}


def _xpath_of(css: str) -> str:
    """`dc:creator` is no CSS, but it is how anyone writes the name of that element of a feed."""
    try:
        return css2xpath(css)
    except ExpressionError:
        name = r"(?<![^\s>+~,])([\w-]+):(?=\w)"
        return css2xpath(re.sub(name, lambda m: m[0] if m[1] in html_tags else f"{m[1]}|", css))


def _alternatives(text: str) -> list[str]:
    parts = re.finditer("[^|]+" if text.startswith(_XPATH_STARTS) else "[^,]+", outline_of(text))
    return [text[slice(*part.span())] for part in parts]


@lru_cache(maxsize=2048)
def _compiled(xpath: str) -> etree.XPath:
    return etree.XPath(xpath, namespaces=prefixes_in(xpath) | NAMESPACES)


_compiled_jmespath = lru_cache(maxsize=2048)(jmespath.compile)
