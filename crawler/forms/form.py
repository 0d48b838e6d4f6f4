"""A form: its fields, its buttons, and the request that pressing one of them makes."""

import codecs
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import islice
from urllib.parse import parse_qsl, quote_plus, unquote, urlsplit

import lxml.html
from form2request import form2request  # type: ignore[import-untyped]
from selectolax.lexbor import LexborNode
from w3lib.encoding import resolve_encoding

from crawler.common.calls import ENVIRONMENT, Call
from crawler.extraction.css import ancestry
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.page import Page
from crawler.extraction.text import text_of
from crawler.forms import FormError

URLENCODED = "application/x-www-form-urlencoded"
_BUTTONS = ("submit", "image", "button", "reset")
_TABLE_PARTS = ("table", "tbody", "thead", "tfoot", "tr")
_POSTBACK = re.compile(
    r"""(?:__doPostBack|WebForm_PostBackOptions)\(\s*\\?["']([^"'\\]*)\\?["']\s*,\s*\\?["']([^"'\\]*)"""
)
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*")
_LINE_BREAK = re.compile(r"\r\n|\r|\n")

Values = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Option:
    value: str
    label: str


@dataclass(frozen=True)
class FormField:
    name: str
    kind: str  # An input's type, `select`, `select-multiple` or `textarea`.
    defaults: tuple[str, ...]
    options: tuple[Option, ...] = ()


class Typed(str):
    """A value that the user gave. Only in those does `${VAR}` stand for a secret."""


def find_forms(page: Page) -> list["Form"]:
    document = page.parse()
    if not isinstance(document, HtmlDocument):
        return []
    forms: dict[int, Form] = {}
    emptied = None
    nodes = document.root.css("form, input, select, textarea, button")
    for node in nodes:
        if node.tag == "form":
            forms[node.mem_id] = Form(page, document, node, len(forms) + 1)
    for node in nodes:
        if node.tag == "form":
            # A browser empties a form that is written around a table's rows, but keeps its fields.
            is_emptied = node.parent and node.parent.tag in _TABLE_PARTS and not node.first_child
            emptied = forms[node.mem_id] if is_emptied else None
        elif owner := _owner_of(node, forms, emptied):
            owner.controls.append(node)
    return list(forms.values())


def form_of(page: Page, node: LexborNode) -> "Form | None":
    """Return the form that an element is, lies in, or posts back."""
    forms = find_forms(page)
    owners = [form for form in forms if node.mem_id in {c.mem_id for c in form.controls}]
    around = {outer.mem_id for outer in ancestry(node)}
    owners += [form for form in forms if form.node.mem_id in around]
    if postback_of(node):
        owners += [form for form in forms if "__VIEWSTATE" in form.fields]
    return owners[0] if owners else None


class Form:
    def __init__(self, page: Page, document: HtmlDocument, node: LexborNode, number: int) -> None:
        self._page, self._document, self._number = page, document, number
        self.node = node
        self.controls: list[LexborNode] = []

    @property
    def selector(self) -> str:
        """Selects this form and no other."""
        attributes = self.node.attributes
        for name, pattern in (("id", "form#{}"), ("name", "form[name={}]")):
            if _PLAIN_NAME.fullmatch(value := attributes.get(name) or ""):
                selector = pattern.format(value)
                if len(self._document.root.css(selector)) == 1:
                    return selector
        return f"xpath:(//form)[{self._number}]"

    @property
    def action(self) -> str:
        return self._action_of(None)

    @property
    def method(self) -> str:
        return self._method_of(None)

    @cached_property
    def fields(self) -> dict[str, FormField]:
        """All that it can send, hidden or not, but not its buttons."""
        groups: dict[str, list[LexborNode]] = {}
        for control in filter(is_field, self.controls):
            groups.setdefault(control.attributes["name"] or "", []).append(control)
        pairs = self.defaults
        return {
            name: FormField(
                name,
                kind_of(nodes[-1]),  # A hidden twin may precede a checkbox, to send its "no".
                tuple(value for key, value in pairs if key == name),
                tuple(option for node in nodes for option in self._options_of(node)),
            )
            for name, nodes in groups.items()
        }

    @property
    def buttons(self) -> list[LexborNode]:
        return [node for node in self.controls if is_submit(node) and _is_enabled(node)]

    @cached_property
    def defaults(self) -> list[tuple[str, str]]:
        return values_of(self.controls)

    def send(self, values: Values, button: LexborNode | None = None) -> Call:
        """Return the request for these values and the defaults of the other fields."""
        values = {**values, **(postback_of(button) if button else {})}
        unsent, pairs = dict(values), []
        for name, default in self.defaults:
            given = unsent.pop(name, ()) if name in values else [default]
            pairs += [(name, value) for value in given]
        pairs += [(name, value) for name, given in unsent.items() for value in given]
        pairs += _pairs_of_button(button) if button and is_submit(button) else []
        url = self._action_of(button).partition("#")[0]
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise FormError(f"The form {self.selector} is sent by a script, not to an address.")
        body = encoded(pairs, self._encoding)
        if self._method_of(button) == "GET":
            return Call(f"{url.partition('?')[0]}?{body}")
        site = urlsplit(self._page.url)  # Checks against forged requests ask where it is from.
        headers = {"Origin": f"{site.scheme}://{site.netloc.rpartition('@')[2]}"}
        is_multipart = self._setting("enctype", button).lower() == "multipart/form-data"
        # A body is UTF-8 text in which secrets are filled in later, so others must be escaped.
        is_plain = not any("${" in name + value or '"' in name for name, value in pairs)
        if is_multipart and is_plain and self._encoding == "utf-8":
            return Call(url, *_multipart(pairs), headers)
        return Call(url, body, URLENCODED, headers)

    def _setting(self, name: str, button: LexborNode | None) -> str:
        own = button.attributes.get(f"form{name}") if button else None
        return (own or self.node.attributes.get(name) or "").strip()

    def _action_of(self, button: LexborNode | None) -> str:
        action = self._setting("action", button)
        return self._document.resolve(action) if action else self._page.url

    def _method_of(self, button: LexborNode | None) -> str:
        return "POST" if self._setting("method", button).lower() == "post" else "GET"

    @cached_property
    def _encoding(self) -> str:
        for name in (
            *self._setting("accept-charset", None).replace(",", " ").split(),
            self._page.encoding,
        ):
            if encoding := resolve_encoding(name):
                encoding = codecs.lookup(encoding).name
                return "utf-8" if encoding.startswith("utf") else encoding
        return "utf-8"

    def _options_of(self, node: LexborNode) -> list[Option]:
        if node.tag == "select":
            options = (option for option in node.css("option") if _is_enabled(option))
            return [Option(_value_of(option), text_of(option, set())) for option in options]
        if kind_of(node) not in ("checkbox", "radio"):
            return []
        labels = [outer for outer in ancestry(node) if outer.tag == "label"]
        labels += [self._labels[node.id]] if node.id in self._labels else []
        return [Option(_value_of(node), text_of(labels[0], set()) if labels else "")]

    @cached_property
    def _labels(self) -> dict[str | None, LexborNode]:
        labels = self._document.root.css("label[for]")
        return {label.attributes["for"] or "": label for label in labels}


def values_of(controls: Iterable[LexborNode]) -> list[tuple[str, str]]:
    """Return the names and values that a browser sends for fields that nobody has touched."""
    markup = "".join(node.html or "" for node in controls if is_field(node))
    parser = lxml.html.HTMLParser(huge_tree=True)  # A view state can be megabytes long.
    form = lxml.html.fromstring(f"<form>{markup}</form>", "http://form.invalid/", parser)
    request = form2request(form, click=False, method="POST")
    return parse_qsl(request.body.decode(), keep_blank_values=True)


def encoded(pairs: Iterable[tuple[str, str]], encoding: str = "utf-8") -> str:
    def escaped(text: str) -> str:
        parts = ENVIRONMENT.split(text) if isinstance(text, Typed) else [text]
        lines = (_LINE_BREAK.sub("\r\n", part) for part in parts[::2])
        parts[::2] = (quote_plus(part, "*", encoding, "xmlcharrefreplace") for part in lines)
        parts[1::2] = (f"${{{name}}}" for name in parts[1::2])
        return "".join(parts)

    return "&".join(f"{escaped(name)}={escaped(value)}" for name, value in pairs)


def postback_of(node: LexborNode) -> dict[str, list[str]]:
    """Return the fields that ASP.NET's script fills when this element is clicked."""
    script = unquote(node.attributes.get("href") or "") + (node.attributes.get("onclick") or "")
    if is_submit(node) or not (found := _POSTBACK.search(script)):
        return {}
    return {"__EVENTTARGET": [found[1]], "__EVENTARGUMENT": [found[2]]}


def kind_of(node: LexborNode) -> str:
    attributes = node.attributes
    if node.tag == "select":
        return "select-multiple" if "multiple" in attributes else "select"
    usual = {"input": "text", "button": "submit"}.get(node.tag or "")
    return (attributes.get("type") or usual).lower() if usual else node.tag or ""


def is_submit(node: LexborNode) -> bool:
    return kind_of(node) in ("submit", "image")


def is_field(node: LexborNode) -> bool:
    is_named = node.tag in ("input", "select", "textarea") and node.attributes.get("name")
    return bool(is_named) and kind_of(node) not in _BUTTONS and _is_enabled(node)


def _is_enabled(node: LexborNode) -> bool:
    groups = (outer for outer in ancestry(node) if outer.tag in ("fieldset", "optgroup"))
    return not any("disabled" in one.attributes for one in (node, *groups))


def _value_of(node: LexborNode) -> str:
    if "value" in node.attributes:
        return node.attributes["value"] or ""
    return text_of(node, set()) if node.tag == "option" else "on"


def _pairs_of_button(button: LexborNode) -> list[tuple[str, str]]:
    name = button.attributes.get("name") or ""
    if kind_of(button) == "image":  # Where it was clicked.
        return [(f"{name}.{axis}".removeprefix("."), "1") for axis in "xy"]
    return [(name, button.attributes.get("value") or "")] if name else []


def _owner_of(node: LexborNode, forms: dict[int, Form], emptied: Form | None) -> Form | None:
    if name := node.attributes.get("form"):
        return next((form for form in forms.values() if form.node.id == name), None)
    around = [outer.mem_id for outer in ancestry(node)]
    if inside := next((forms[key] for key in around if key in forms), None):
        return inside
    tables = (outer for outer in ancestry(emptied.node) if outer.tag == "table") if emptied else ()
    return emptied if any(table.mem_id in around for table in islice(tables, 1)) else None


def _multipart(pairs: list[tuple[str, str]]) -> tuple[str, str]:
    boundary = sha256(repr(pairs).encode()).hexdigest()[:32]  # The same form is the same request.
    head = f"--{boundary}\r\nContent-Disposition: form-data; name="
    parts = "".join(f'{head}"{name}"\r\n\r\n{value}\r\n' for name, value in pairs)
    return f"{parts}--{boundary}--\r\n", f"multipart/form-data; boundary={boundary}"
