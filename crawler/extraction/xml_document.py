"""The rows, values and links of a feed, or of any other XML."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from html.entities import html5
from typing import Any

from lxml import etree
from lxml.html.defs import tags as html_tags
from selectolax.lexbor import LexborNode

from crawler.extraction import ExtractionError
from crawler.extraction.fields import Field
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.links import LinkBase
from crawler.extraction.remarks import explain_xml_miss
from crawler.extraction.selectors import NAMESPACES, Selector, prefixes_in
from crawler.extraction.trees import NOT_IN_XML, Markup

_START = re.compile(
    r"(?P<declared>(?=<\?xml))?(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?:[^>\[]|\[.*?\](?=\s*>))*+>)*+"
    r"<(?P<root>[\w:.-]+)(?P<attributes>[^>]*)",
    re.DOTALL,
)
_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!#\w+;)([\w.-]+;)?", re.DOTALL)
_NAME = r"[^\W\d][\w.-]*+"
_NAME_TEST = re.compile(rf""""[^"]*"|'[^']*'|(@?{_NAME}(?::{_NAME})?+)(?!\s*(?:\(|:))|{_NAME}""")
_ESCAPED_NAME = re.compile(rf"\*\[name\(\) = '({_NAME}:{_NAME})'\]")  # What `dc\:creator` becomes.
_NEXT_NAME = re.compile(r"next[-_]?(?:page)?[-_]?(?:ur[li]|link|href)?", re.IGNORECASE)
_URL = re.compile(r"https?://|\.?/|[^\s?]*\?")
_XML = "http://www.w3.org/XML/1998/namespace"


def is_xml(text: str, media_type: str) -> bool:
    """XHTML is read as HTML, and so is a piece of HTML that a server calls XML."""
    if not (start := _START.match(text[:20_000].lstrip("\ufeff \t\r\n"))):
        return False
    root, is_declared = start["root"], start["declared"] is not None
    if root.lower() in html_tags:
        return is_declared and root.lower() != "html"
    is_typed = media_type.endswith("xml") and "html" not in media_type
    return is_declared or is_typed or root in ("rss", "feed") or "xmlns" in start["attributes"]


class Xml:
    """The tree of an answer, shared by all its readers. Names need no namespace in a selector."""

    def __init__(self, text: str) -> None:
        self._text = text.lstrip("\ufeff \t\r\n")
        self._prefixes = {"xml": _XML}
        self._xpaths: dict[str, etree.XPath] = {}
        self._children: dict[Any, dict[str, list[Any]]] = {}

    @cached_property
    def root(self) -> Any:
        # No outside entity is loaded, and libxml2 limits how far the others may expand.
        parser = etree.XMLParser(
            encoding="utf-8",
            resolve_entities="internal",  # type: ignore[arg-type]
            no_network=True,
            remove_comments=True,
            remove_pis=True,
        )
        try:
            root = etree.fromstring(_mended(self._text).encode(errors="replace"), parser)
        except etree.XMLSyntaxError as error:
            raise ExtractionError(f"The response is not valid XML: {error.msg}.") from None
        element: Any
        for element in root.iter("{*}*"):
            namespace, _, name = element.tag[1:].rpartition("}")
            if namespace and not element.prefix:
                element.tag = name
            elif namespace and self._prefixes.setdefault(element.prefix, namespace) != namespace:
                element.tag = f"{{{self._prefixes[element.prefix]}}}{name}"
        return root

    def name_of(self, tag: str, element: Any) -> str:
        """Return the name of an element, or of one of its attributes, as a selector writes it."""
        namespace, _, name = tag.removeprefix("{").rpartition("}")
        if not namespace:
            return name
        known = [*self._prefixes.items(), *element.nsmap.items()]
        prefix = next(prefix for prefix, uri in known if prefix and uri == namespace)
        self._prefixes.setdefault(prefix, namespace)
        return f"{prefix}:{name}"

    @cached_property
    def names(self) -> list[str]:
        """The names of all elements, and with `@` of all attributes."""
        tags = {element.tag: element for element in self.root.iter("*")}
        keys = {key: element for element in self.root.iter("*") for key in element.attrib}
        names = [self.name_of(tag, element) for tag, element in tags.items()]
        return names + [f"@{self.name_of(key, element)}" for key, element in keys.items()]

    def select(self, selector: Selector, element: Any) -> list[Any]:
        if selector.xpath is None or selector.into_json or selector.names_columns:
            raise ExtractionError(f"The page is XML, to which {selector.text!r} does not apply.")
        path = selector.xpath
        if path.startswith("./") and path[2:] in self._exact_names:
            return self._children_of(element).get(path[2:], [])
        if element is self.root and path.startswith(".//"):
            path = path[1:]  # The root itself may match.
        if path not in self._xpaths:
            written = _NAME_TEST.sub(self._as_written, _ESCAPED_NAME.sub(r"\1", path))
            namespaces = prefixes_in(written) | self._prefixes | NAMESPACES
            self._xpaths[path] = etree.XPath(written, namespaces=namespaces, smart_strings=False)
        found = self._xpaths[path](element)
        return found if isinstance(found, list) else [found]

    def _children_of(self, element: Any) -> dict[str, list[Any]]:
        """XPath would pass over all of a row's children for each of its columns."""
        if element not in self._children:
            by_name = self._children[element] = {}
            for child in element:
                by_name.setdefault(self.name_of(child.tag, child), []).append(child)
        return self._children[element]

    @cached_property
    def _exact_names(self) -> set[str]:
        return {name for name in self.names if not name.startswith("@")}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """Each name by the ways in which it may be asked for. The exact one counts first."""
        names = sorted(self.names, key=lambda name: ":" not in name)
        loose = {_loosely(name): name for name in names}
        return loose | {name.lower(): name for name in names} | {name: name for name in names}

    def _as_written(self, token: re.Match[str]) -> str:
        if not (name := token[1]):
            return token[0]
        ways = (name, name.lower(), _loosely(name))
        found = next(filter(None, map(self._spellings.get, ways)), name)
        # A prefix that the answer uses means what it says: `media:title` is not `title`.
        is_other = ":" in name and name.lstrip("@").partition(":")[0] in self._prefixes
        return name if is_other and found.lower() != name.lower() else found


class XmlDocument(HtmlDocument):
    """Answers what an HTML page is asked. As HTML, it is only a link to its next page."""

    def __init__(self, url: str, xml: Xml) -> None:
        super().__init__(url, Markup(""))
        self.xml = xml

    @cached_property
    def root(self) -> LexborNode:
        link = html.escape(self._stated_next() or "")
        pager = f'<link rel=next href="{link}"><a href="{link}">Next page</a>'
        return Markup(pager if link else "").tree.root

    def rows(self, selector: Selector) -> list[Any] | None:
        return self.xml.select(selector, self.xml.root)

    def whole(self, row: Any) -> dict[str, Any]:
        return {"text": _text(row)}

    def value(self, field: Field, row: Any) -> Any:
        return self.column(field, [row])[0]

    def column(self, field: Field, rows: list[Any]) -> list[Any]:
        cells = [list(self._texts(field.selector, row)) for row in rows]
        return field.values(cells, self.remarks.doubts[field.name])

    def links(self, selector: Selector, row: Any) -> list[str]:
        return [link for link, _ in self._labelled(selector, row)]

    def labelled_links(self, selector: Selector) -> list[tuple[str, str]]:
        return list(self._labelled(selector, self.xml.root))

    def shows(self, selector: Selector) -> bool:
        return bool(self.rows(selector))

    def next_link(self, selector: Selector | None) -> str | None:
        if not selector:
            return self._stated_next()
        return next(iter(self.links(selector, self.xml.root)), None)

    def explain_miss(self, selector: Selector, rows: list[Any] | None = None) -> str:
        return explain_xml_miss(selector, self.xml.names)

    def warning_signs(self) -> list[str]:
        root = self._valid_root()
        outer = [] if root is None else [root, *root[:5], *root.iterfind("*/{*}Fault")]
        stated = (one for one in outer if one is root or _text(one) not in ("", "0", "false"))
        names = {etree.QName(one).localname.lower() for one in stated}
        return ["an error"] if names & {"error", "errors", "fault", "exceptionreport"} else []

    @cached_property
    def _base(self) -> LinkBase:
        return LinkBase(self._url)

    def _valid_root(self) -> Any:
        """Broken XML fails only the selectors, as a crawl without any just keeps the page."""
        try:
            return self.xml.root
        except ExtractionError:
            return None

    def _stated_next(self) -> str | None:
        """A link in a row leads on from that row, so only the outer elements are asked."""
        if (root := self._valid_root()) is None:
            return None
        for element in _outside_rows(root):
            is_named = _NEXT_NAME.fullmatch(etree.QName(element).localname)
            link = element.get("href") or (element.text or "").strip()
            if link and (element.get("rel") == "next" or (is_named and _URL.match(link))):
                return self._resolved(link, element)
        return None

    def _matches(self, selector: Selector, row: Any) -> tuple[Any, list[Any]]:
        element = self.xml.root if isinstance(row, LexborNode) else row
        return element, self.xml.select(selector, element) if etree.iselement(element) else []

    def _texts(self, selector: Selector, row: Any) -> Iterator[Any]:
        element, matches = self._matches(selector, row)
        for match in matches:
            text = _text(match)
            if text == "" and etree.iselement(match) and (link := match.get("href")):
                text = self._resolved(link, match)
            yield self._resolved(text, element) if text and selector.selects_links else text

    def _labelled(self, selector: Selector, row: Any) -> Iterator[tuple[str, str]]:
        element, matches = self._matches(selector, row)
        for match in matches:
            is_element, text = etree.iselement(match), str(_text(match))
            if link := (is_element and (match.get("href") or match.get("url"))) or text:
                yield self._resolved(link, match if is_element else element), text

    def _resolved(self, link: str, element: Any) -> str:
        base = LinkBase(self._url, href=element.base) if element.base else self._base
        return base.resolve(link)


def _outside_rows(parent: Any, depth: int = 3) -> Iterator[Any]:
    counts = Counter(child.tag for child in parent)
    for child in parent:
        yield child
        if depth > 1 and counts[child.tag] == 1 and child.tag not in ("item", "entry"):
            yield from _outside_rows(child, depth - 1)


def _mended(text: str) -> str:
    """Many feeds have HTML's entities, a bare `&` or a control character, which XML forbids."""
    declared = {*re.findall(r"<!ENTITY\s+([\w.-]+)", text), "amp", "lt", "gt", "quot", "apos"}

    def mend(match: re.Match[str]) -> str:
        name = match[1] or ""
        if match[0][0] != "&" or name[:-1] in declared:
            return match[0]
        return html.escape(html5.get(name, f"&{name}"))

    return _AMPERSAND.sub(mend, NOT_IN_XML.sub(" ", text))


def _loosely(name: str) -> str:
    return re.sub(r"[^@:]*:", "", name).lower()


def _text(match: Any) -> Any:
    if not etree.iselement(match):
        if isinstance(match, float) and match.is_integer():
            return int(match)
        return match.strip() if isinstance(match, str) else match
    is_prose = bool(len(match) and (match.text or "").strip())
    return " ".join(("" if is_prose else " ").join(map(str, match.itertext())).split())
