"""The ways in which an HTML page offers its next page without a link.

A button may do anything, so only one that plainly pages the list is pressed.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlencode, urlsplit

from selectolax.lexbor import LexborNode, SelectolaxError
from w3lib.url import add_or_replace_parameter

from crawler.common.calls import Call
from crawler.detection.paging.addresses import Address
from crawler.detection.paging.controls import PAGER, SLIDES, STEPS, Control
from crawler.detection.paging.pager import LOADS_MORE, Pager, names_page
from crawler.detection.paging.parameters import FORM, Parameters
from crawler.detection.paging.words import GAPS, Says, numbers_in, words_in_name
from crawler.extraction.css import ancestry
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.page import Page
from crawler.forms import FormError
from crawler.forms.form import (
    URLENCODED,
    encoded,
    form_of,
    is_submit,
    kind_of,
    postback_of,
    values_of,
)

_DATA_URLS = ("data-next-url", "data-next-page-url", "data-url", "data-href", "data-next")
_HTMX_URLS = ("hx-get", "hx-post", "data-hx-get", "data-hx-post")
_WITH_URL = ", ".join(["turbo-frame[src]", *(f"[{name}]" for name in (*_DATA_URLS, *_HTMX_URLS))])
_MAY_HAVE_URL = re.compile("hx-(?:get|post)|turbo-frame|data-(?:next|url|href)")
_SETS_LOCATION = re.compile(r"""location(?:\.href)?\s*=\s*["']([^"']+)["']\s*;?\s*(?:return|$)""")
_IS_URL = re.compile(r"https?://|[./?]|[\w-]+[./?]")
_CHANGES = re.compile(
    r"\b(?:delete|remove|destroy|save|confirm|approve|reject|(?:un)?subscribe|vote|like|pay|buy"
    r"|checkout|add|send|cancel|mark|log ?out|sign ?out)\b"
)
_HEADER_TEXT = re.compile(r"(?!.*\$\{)[ -~]+")
_HEADER_NAME = re.compile(r"(?:x|hx|turbo)-[a-z0-9-]+|[a-z-]*(?:csrf|token)[a-z-]*", re.IGNORECASE)
_LONGEST_PLACE = 200  # A longer value is a view state, not a page's number or a cursor.


def numbered_request(page: Page, asked: Call, pager: Pager) -> Call | None:
    """A button in any language whose own parameters name the page after this one."""
    for control in _candidates(page, pager):
        is_next = _is_one_on(_place_of(asked), _aim_of(control)) and _is_safe(page, pager, control)
        if is_next and (call := press(page, asked, pager.document, control.node)):
            return call
    return None


def next_button(page: Page, asked: Call, pager: Pager) -> Call | None:
    """The pager's next number, its Next, or Load more."""
    control = promise_of(asked, pager)
    is_safe = control and _is_safe(page, pager, control)
    return press(page, asked, pager.document, control.node) if control and is_safe else None


def next_option(page: Page, asked: Call, pager: Pager) -> Call | None:
    """The page after the chosen one, in a drop-down list of pages."""
    if not (menu := pager.menu) or menu.page == len(menu.values):
        return None
    if _IS_URL.match(value := menu.values[menu.page]):
        return Call(pager.document.resolve(value), headers=asked.headers)
    name, form = menu.node.attributes.get("name"), form_of(page, menu.node)
    if not (name and form and form.method == "GET"):
        return None
    return Call(add_or_replace_parameter(asked.url, name, value), headers=asked.headers)


def endless_scroll(page: Page, asked: Call, pager: Pager) -> Call | None:
    """An element at the list's end that fetches more, when it is seen or clicked."""
    frame, here = pager.frame, _place_of(asked)
    for control in _candidates(page, pager):
        node = control.node
        is_revealed = bool(re.search("revealed|intersect", _htmx(node, "trigger")))
        is_offered = control.leads_on or LOADS_MORE.search(control.text.lower())
        is_marker = node.tag == "turbo-frame" or (not control.text and _aim_of(control).places)
        if not (is_revealed or is_offered or is_marker) or (is_submit(node) and not _url_in(node)):
            continue
        is_added_below = is_revealed and _htmx(node, "swap").startswith(("afterend", "beforeend"))
        is_onward = here.is_before(_aim_of(control)) or is_added_below
        if frame.is_at_end(node) and is_onward and _is_safe(page, pager, control):
            return press(page, asked, pager.document, node)
    return None


def promise_of(asked: Call, pager: Pager) -> Control | None:
    """A pager that does not mark this page may seem to offer one that has been read."""
    control = pager.promise
    number = control and _aim_of(control).page
    return None if number and number <= (_place_of(asked).page or 0) else control


def press(page: Page, asked: Call, document: HtmlDocument, node: LexborNode) -> Call | None:
    """Return the request that a click makes, if that can be told without running a script."""
    if _htmx(node, "get") or _htmx(node, "post"):
        return _htmx_call(page, asked, document, node)
    if link := _url_in(node):
        frame = {"Turbo-Frame": node.id or ""} if node.tag == "turbo-frame" else {}
        # Beside a bare URL, `data-page` goes to a script, under a name that only the script knows.
        is_partial = any(
            re.search("^data-.*(?:page|offset|cursor|id)$", n) for n in node.attributes
        )
        if is_partial and not (
            frame or _place_of(asked).is_before(Address(document.resolve(link)))
        ):
            return None
        return Call(document.resolve(link), headers=_with_headers(asked, frame))
    if (is_submit(node) or postback_of(node)) and (form := form_of(page, node)):
        # A script that runs first, or a form with nothing to send, leaves the request unknown.
        is_scripted = "onclick" in node.attributes and not node.attributes.get("name")
        with suppress(FormError):
            if postback_of(node) or not is_scripted:
                call = form.send({}, node)
                return call._replace(headers={**asked.headers, **call.headers})
    return None


def _candidates(page: Page, pager: Pager) -> Iterator[Control]:
    """Yield the enabled buttons outside the rows, and what carries a URL for a script."""
    frame = pager.frame
    nodes = [node for node in frame.controls if is_submit(node) or "onclick" in node.attrs]
    if _MAY_HAVE_URL.search(page.text):
        found = pager.document.root.css(_WITH_URL)
        nodes += [node for node in found if frame.is_at_end(node) or not frame.is_in_row(node)]
    for control in map(Control, nodes):
        is_off = control.is_disabled or control.label is Says.ELSEWHERE or control.is_in(SLIDES)
        if not is_off and frame.is_near(control.node):
            yield control


def _aim_of(control: Control) -> Address:
    """Return the place in a list that a control names by itself, or with a form of its own."""
    node, attributes = control.node, control.attributes
    pairs = [(attributes.get("name") or "", attributes.get("value") or "")]
    pairs += [(name, str(value)) for name, value in (_htmx_json(node, "vals") or {}).items()]
    form = next((outer for outer in ancestry(node) if outer.tag == "form"), None)
    if form and is_submit(node):
        others = [n for n in form.css("input, select, textarea, button") if kind_of(n) != "hidden"]
        pairs = [*values_of(form.css("input")), *pairs] if len(others) == 1 else pairs
    return _address(_url_in(node) or attributes.get("formaction") or "", pairs)


def _place_of(call: Call) -> Address:
    in_body = (p for p in Parameters(call).all if p.place == FORM)
    return _address(call.url, [(parameter.path[0], parameter.value) for parameter in in_body])


def _address(url: str, pairs: list[tuple[str, str]]) -> Address:
    query = urlencode([(name, value) for name, value in pairs if len(value) < _LONGEST_PLACE])
    return Address.of(f"{url}{'&' if '?' in url else '?'}{query}")


def _is_one_on(here: Address, there: Address) -> bool:
    return there.names_a_page and there.page == (here.page or 1) + 1


def _is_safe(page: Page, pager: Pager, control: Control) -> bool:
    """Say whether pressing it can only turn the page."""
    node, attributes = control.node, control.attributes
    form = form_of(page, node) if is_submit(node) or postback_of(node) else None
    target = _url_in(node) or attributes.get("formaction") or (form.action if form else "")
    path = _path_of(pager.document.resolve(target))
    is_elsewhere = path != _path_of(page.url)
    texts = [control.text, *map(attributes.get, ("name", "value", "id", "onclick"))]
    texts += [path if is_elsewhere else "", *postback_of(node).get("__EVENTTARGET", ())]
    if _htmx(node, "confirm") or _CHANGES.search(" ".join(words_in_name(t or "") for t in texts)):
        return False
    is_post = _htmx(node, "post") or (form and form.method == "POST" and not _url_in(node))
    is_number = numbers_in(control.text) or control.text in GAPS
    if not is_post or names_page(control) or _aim_of(control).places:
        return not control.is_in(STEPS) or bool(control.is_in(PAGER) or not is_post)
    # Nothing in the request says "page", so it must not look like a step of an order or a survey.
    names = " ".join(map(words_in_name, [path, *(form.fields if form else ())]))
    if control.is_in(STEPS) or STEPS.search(names):
        return False
    if is_number or control.is_in(PAGER) or control.label is Says.MORE:
        return True
    asks = form and form.node.css_first("textarea, [type=password], [type=file], [required]")
    unanswered = form and any(f.kind == "radio" and not f.defaults for f in form.fields.values())
    return not (is_elsewhere or asks or unanswered)


def _path_of(url: str) -> str:
    try:
        return urlsplit(url).path
    except ValueError:
        return url


def _url_in(node: LexborNode) -> str:
    attributes = node.attributes
    if link := next(filter(None, map(attributes.get, _HTMX_URLS)), None):
        return link
    location = _SETS_LOCATION.search(attributes.get("onclick") or "")
    links = [*map(attributes.get, _DATA_URLS), location and location[1]]
    links.append(attributes.get("src") if node.tag == "turbo-frame" else None)
    return next((link for link in links if link and _IS_URL.match(link)), "")


def _htmx(node: LexborNode, name: str) -> str:
    return node.attrs.get(f"hx-{name}") or node.attrs.get(f"data-hx-{name}") or ""


def _htmx_json(node: LexborNode, name: str) -> dict[str, object] | None:
    """Return what an element sets and inherits, or None if a script computes any of it."""
    found: dict[str, object] = {}
    for text in filter(None, (_htmx(outer, name).strip() for outer in _elements_around(node))):
        try:
            found = {**json.loads(text if text.startswith("{") else f"{{{text}}}"), **found}
        except (ValueError, RecursionError):
            return None
    return found


def _htmx_call(page: Page, asked: Call, document: HtmlDocument, node: LexborNode) -> Call | None:
    if (values := _htmx_json(node, "vals")) is None:
        return None
    is_post = bool(_htmx(node, "post"))
    url = document.resolve(_url_in(node)).partition("#")[0]
    own = {name: [v if isinstance(v, str) else json.dumps(v)] for name, v in values.items()}
    if name := node.attributes.get("name"):
        own.setdefault(name, [node.attributes.get("value") or ""])
    pairs = [pair for pair in _included(page, document, node, is_post) if pair[0] not in own]
    pairs += [(name, value) for name, (value,) in own.items()]
    text = encoded(pairs)
    # A later answer is a fragment. What it includes from the page around it was sent before.
    if "HX-Request" in asked.headers and (is_post or _htmx(node, "include")):
        earlier = asked.body if is_post else asked.url.partition("?")[2]
        named = {pair.partition("=")[0] for pair in f"{text}&{url.partition('?')[2]}".split("&")}
        kept = [pair for pair in (earlier or "").split("&") if pair.partition("=")[0] not in named]
        text = "&".join(filter(None, [*kept, text]))
    stated = {name: str(value) for name, value in (_htmx_json(node, "headers") or {}).items()}
    target = next(filter(None, (_htmx(n, "target") for n in _elements_around(node))), "")
    ids = {"HX-Trigger": node.id or "", "HX-Target": target[1:] if target[:1] == "#" else ""}
    headers = _with_headers(asked, {**stated, **ids, "HX-Request": "true"})
    if is_post:
        return Call(url, text, URLENCODED, headers)
    return Call(f"{url}{'&' if '?' in url else '?'}{text}" if text else url, headers=headers)


def _included(
    page: Page, document: HtmlDocument, node: LexborNode, is_post: bool
) -> list[tuple[str, str]]:
    selector = next(filter(None, (_htmx(n, "include") for n in _elements_around(node))), "")
    if is_post or node.tag == "form" or selector == "closest form":
        pairs = list(form.defaults) if (form := form_of(page, node)) else []
    else:
        pairs = []
    with suppress(SelectolaxError):
        holders = document.root.css(selector) if selector else []
        fields = (field for holder in holders for field in holder.css("input, select, textarea"))
        pairs += [pair for pair in values_of(fields) if pair not in pairs]
    return pairs


def _elements_around(node: LexborNode) -> Iterator[LexborNode]:
    return (outer for outer in ancestry(node) if outer.is_element_node)


def _with_headers(asked: Call, stated: dict[str, str]) -> dict[str, str]:
    """The site's headers are only text, and never take the place of the user's own."""
    fit = {
        n: v for n, v in stated.items() if _HEADER_TEXT.fullmatch(v) and _HEADER_NAME.fullmatch(n)
    }
    own = {n: v for n, v in asked.headers.items() if not n.startswith(("HX-T", "Turbo-Frame"))}
    return {**fit, **own}
