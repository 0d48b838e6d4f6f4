"""An HTML page and a JSON response, behind the same few questions."""

import html
import json
import re
from functools import cached_property
from typing import Any
from urllib.parse import urljoin

from lxml import etree

from crawler.extraction import ExtractionError
from crawler.extraction.fields import Field
from crawler.extraction.misses import explain_html_miss, explain_json_miss
from crawler.extraction.selectors import Selector, text_of

# A title needs no DOM. Comments, scripts and pictures may hold one that is not the page's.
_TITLE = re.compile(
    r"<(?:title(?:\s[^<>]*)?>([^<]*(?:<(?!/title)[^<]*)*)|(!--|script\b|style\b|svg\b))",
    re.IGNORECASE,
)
_CLOSERS = {
    name: re.compile("-->" if name == "!--" else f"</{name}", re.IGNORECASE)
    for name in ("!--", "script", "style", "svg")
}
_REL_NEXT = Selector.parse("next", "a[rel~=next][href], link[rel~=next][href], a[rel~=Next][href]")
_FIRST_LINK = Selector.parse("link", "./descendant-or-self::*[@href][1]/@href")
_PASSWORD = re.compile(r"<input\b[^<>]*\btype\s*=\s*[\"']?password", re.IGNORECASE)
_CHALLENGE = re.compile(
    r"captcha|challenge-platform|cf-chl|cf-turnstile|are you (?:a )?(?:human|robot)"
    r"|verify (?:that )?you are (?:a )?human|just a moment|验证码",
    re.IGNORECASE,
)
_TROUBLE = re.compile(
    r"\b(?:error|unavailable|maintenance|denied|forbidden|too many requests"
    r"|log ?in|sign ?in)\b|登录",
    re.IGNORECASE,
)


def title_of(text: str) -> str | None:
    position = 0
    while match := _TITLE.search(text, position):
        if not match[2]:
            return " ".join(html.unescape(match[1]).split())
        if not (closer := _CLOSERS[match[2].lower()].search(text, match.end())):
            break
        position = closer.end()
    return None


class HtmlDocument:
    def __init__(self, url: str, text: str) -> None:
        self._url, self._text = url, text

    @cached_property
    def root(self) -> Any:
        parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
        source = self._text.replace("\0", "").strip().encode(errors="replace") or b"<html/>"
        root = etree.fromstring(source, parser)
        return etree.Element("html") if root is None else root

    @cached_property
    def _base(self) -> str:
        base = self.root.find("head/base[@href]")
        return self._url if base is None else _join(self._url, base.get("href"))

    def rows(self, selector: Selector) -> list[Any] | None:
        return selector.in_html(self.root)

    def whole(self, row: Any) -> dict[str, Any]:
        return {"text": text_of(row)}

    def value(self, field: Field, row: Any) -> Any:
        matches = [text_of(match) for match in field.selector.in_html(row)]
        if field.selector.selects_links:
            matches = [_join(self._base, str(link)) for link in matches]
        return field.value(matches)

    def links(self, selector: Selector, row: Any) -> list[str]:
        found = []
        for match in selector.in_html(row):
            for link in [match] if isinstance(match, str) else _FIRST_LINK.in_html(match)[:1]:
                if link.strip() and not link.strip().startswith("#"):
                    found.append(_join(self._base, link))
        return found

    def next_link(self, selector: Selector | None) -> str | None:
        links = self.links(selector or _REL_NEXT, self.root)
        return next((link for link in links if not link.startswith("javascript:")), None)

    def explain_miss(self, selector: Selector) -> str:
        """Say what comes nearest to a selector that matches nothing. This may be slow."""
        root = self.root
        return explain_html_miss(selector, root, text_of(root), lambda s: len(s.in_html(root)))

    def warning_signs(self) -> list[str]:
        """Name what makes this look like a wall or an error, rather than a list."""
        signs = {
            "a login page": _PASSWORD.search(self._text),
            "a challenge": _CHALLENGE.search(self._text),
            "an error or login page": _TROUBLE.search(title_of(self._text) or ""),
        }
        return [name for name, found in signs.items() if found]


class JsonDocument:
    def __init__(self, url: str, root: Any) -> None:
        self._url, self.root = url, root

    def rows(self, selector: Selector) -> list[Any] | None:
        """None means that the list is absent, which is not the same as empty."""
        found = selector.in_json(self.root)
        if found is None:
            return None if self.root else []
        return found if isinstance(found, list) else [found]

    def whole(self, row: Any) -> dict[str, Any]:
        return row if isinstance(row, dict) else {"value": row}

    def value(self, field: Field, row: Any) -> Any:
        found = field.selector.in_json(row)
        return field.value(found if field.options.all and isinstance(found, list) else [found])

    def links(self, selector: Selector, row: Any) -> list[str]:
        found = selector.in_json(row)
        values = found if isinstance(found, list) else [found]
        return [_join(self._url, value) for value in values if value and isinstance(value, str)]

    def next_link(self, selector: Selector | None) -> str | None:
        """Return the value as it stands, because it may be a cursor."""
        found = selector.in_json(self.root) if selector else None
        return None if found is None or found is False or found == "" else str(found)

    def explain_miss(self, selector: Selector) -> str:
        return explain_json_miss(selector, [self.root])

    def warning_signs(self) -> list[str]:
        has_error = isinstance(self.root, dict) and (
            self.root.get("error") or self.root.get("errors")
        )
        return ["an error"] if has_error else []


def parse_document(url: str, text: str, declared_json: bool) -> HtmlDocument | JsonDocument:
    if declared_json or text[:100].lstrip().startswith(("{", "[")):
        try:
            return JsonDocument(url, json.loads(text))
        except (ValueError, RecursionError) as error:
            if declared_json:
                raise ExtractionError(f"The response is not valid JSON: {error}.") from None
    return HtmlDocument(url, text)


def _join(base: str, link: str) -> str:
    try:
        return urljoin(base, link.strip())
    except ValueError:
        return link
