"""`follow=auto`: which link leads to a row's own page, and the labelled values of that page."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice, pairwise
from typing import Any
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from crawler.detection.column_names import as_name, unique
from crawler.detection.controls import (
    SHOWS,
    is_unseen,
    may_change_something,
    opens_editor,
    sends_command,
)
from crawler.detection.elements import (
    INLINE,
    TEXT,
    Element,
    as_built,
    is_prefix,
    label_of,
    lead_of,
    read_elements,
)
from crawler.detection.json_tables import further_fields
from crawler.detection.ranking import Regions
from crawler.detection.slots import BY_CAPTION, name_test
from crawler.extraction.css import Match, Part
from crawler.extraction.documents import JsonDocument
from crawler.extraction.fields import Field
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector
from crawler.extraction.text import SHOWS_NO_VALUE

_LINK_FIELD = re.compile(r"field\.(?:.*_)?(?:url|uri|href|(?:perma)?link|self)", re.IGNORECASE)
_OWN_LINK = ("link", "url", "href", "permalink", "self", "links_self", "self_href")
_ASIDE_NAME = re.compile(r"image|img|photo|thumb|avatar|icon|author|user|categor|tag|comment")
_FILE = re.compile(r"\.(?:pdf|zip|gz|docx?|xlsx?|pptx?|csv|jpe?g|png|gif|webp|svg|mp[34])$", re.I)
_SECRET = re.compile(r"[?&;][\w-]*(?:token|hash|signature)=", re.IGNORECASE)
_BUTTON = re.compile("btn|button")
_NO_VALUE = (*SHOWS_NO_VALUE, "file", "search")
_PLAIN_NAME = re.compile(r"[\w.\[\]$:-]+")
_HEADINGS = ("main h1", "article h1", "h1")
_LONGEST_LABEL = 40
_MOST_VALUES = 200


def own_page_link(page: Page, choice: Mapping[str, Any]) -> str | None:
    """Return a `follow` selector for each row's own page, or None if no link is surely that.

    If there is no other, it is one for titles that open an editor. The caller must leave those.
    """
    items = Selector.parse("items", choice["items"])
    document = page.parse(items)
    html = document.html if isinstance(document, JsonDocument) else document
    rows = document.rows(items) or []
    elements = as_built(html, items, rows) if html else []
    names = [name[6:] for name in choice if _LINK_FIELD.fullmatch(name)] if rows else []
    fields = [
        (Field.parse("follow", choice[f"field.{name}"]).selector, name in _OWN_LINK)
        for name in sorted(names, key=lambda name: name not in _OWN_LINK)
        if not _ASIDE_NAME.search(name)
    ]
    views = ((selector, False) for selector in _view_links(elements))
    to_editors = None
    for selector, is_main in chain(fields, views):
        links = [next(iter(document.links(selector, row)), "") for row in rows]
        found = list(filter(None, links))
        if 2 * len(set(found)) < len(rows):
            continue
        if not all(_is_page_of(link, page.url) for link in found):
            continue
        if html and elements:
            pairs = zip(links, html.tree.select(selector, elements), strict=True)
            anchors = {link: _anchor(matches[0]) for link, matches in pairs if link and matches}
            if not _only_show(anchors, is_main):
                continue
            if not any(map(opens_editor, found)):
                return selector.text
            to_editors = to_editors or selector.text
        elif not any(map(may_change_something, found)):
            return selector.text
    return to_editors


def _view_links(rows: list[LexborNode]) -> Iterator[Selector]:
    """Yield selectors for a View among the rows' actions, which has no column."""
    captions = dict.fromkeys(a.text().strip() for row in rows for a in row.css("a[href]"))
    for caption in filter(SHOWS.fullmatch, captions):
        yield Selector.parse("follow", f'.//a{BY_CAPTION}"{caption}"]/@href')


def _is_page_of(link: str, site: str) -> bool:
    """Say whether a link leads to a page, not a file, of the site or of another of its hosts."""
    try:
        target, own = urlsplit(link), urlsplit(site)
    except ValueError:
        return False
    hosts = (f".{url.hostname}".removeprefix(".www") for url in (target, own))
    shorter, longer = sorted(hosts, key=len)
    is_web = target.scheme in ("http", "https")
    return is_web and longer.endswith(shorter) and not _FILE.search(target.path)


def _anchor(match: Match) -> LexborNode:
    return match.element if isinstance(match, Part) else match


def _only_show(anchors: dict[str, LexborNode], is_main: bool) -> bool:
    """Say whether links are the rows' titles, or say that they show something.

    A command has one caption in every row, which may be in any language, so that is not enough.
    """
    texts = {link: " ".join(anchor.text().split()) for link, anchor in anchors.items()}
    for link, anchor in anchors.items():
        is_command = may_change_something(link, texts[link]) and not opens_editor(link)
        if is_command or sends_command(anchor.attributes):
            return False
    if not anchors or any(map(_SECRET.search, anchors)):
        return False
    if all(SHOWS.search(texts[link] or a.attrs.sget("title")) for link, a in anchors.items()):
        return True
    faces = {texts[link] or _picture_in(anchor) for link, anchor in anchors.items()}
    # "Delete Alder" and "Delete Birch" differ too, but they start alike and are buttons.
    is_button = any(_BUTTON.search(anchor.attrs.sget("class")) for anchor in anchors.values())
    if is_button and len({face.partition(" ")[0] for face in faces}) == 1:
        return False
    return is_main and all(faces) and 2 * len(faces) > len(anchors)


def _picture_in(anchor: LexborNode) -> str:
    picture = anchor.css_first("img")
    return picture.attrs.sget("src") if picture else ""


def labelled_values(page: Page) -> dict[str, str]:
    """Return a `detail.NAME` selector for a page's heading, and for each value that it labels."""
    document = page.parse()
    if isinstance(document, JsonDocument):
        found = list(further_fields([document.root], []).items())
    else:
        found = list(islice(_in_html(document), _MOST_VALUES))
    names = unique(name for name, _ in found)
    return {f"detail.{name}": s for name, (_, s) in zip(names, found, strict=True)}


def _in_html(document: HtmlDocument) -> Iterator[tuple[str, str]]:
    root = read_elements(document)
    regions = Regions(root)
    controls = {key: e for e in root.walk() if (key := e.attributes.get("id")) and _is_control(e)}
    if heading := next((s for s in _HEADINGS if len(root.node.css(s)) == 1), None):
        yield "heading", heading
    waiting: list[Element] = [root]
    labels = set()
    while waiting:
        element = waiting.pop()
        if regions.is_aside(element.children[0] if element.children else element):
            continue
        read: set[Element] = set()
        for label, selector, parts in _pairs_in(element, controls):
            read.update(parts)
            if (name := as_name(label)) and name not in labels:
                field = Field.parse("detail.", selector)
                if document.value(field, document.root) is not None:
                    labels.add(name)
                    yield name, selector
        inner = (e for e in reversed(element.children) if e not in read)
        waiting += [e for e in inner if not (e.is_hidden or is_unseen(e))]


def _pairs_in(
    element: Element, controls: dict[str, Element]
) -> Iterator[tuple[str, str, list[Element]]]:
    """Yield each label in an element, its value's selector, and the parts they fill."""
    parts = [p for p in element.parts if not p.is_hidden and (p.tag != TEXT or p.size)]
    parts = [part for part in parts if part.tag != "br"]
    for part, following in pairwise([*parts, None]):
        assert part
        label = _label(part, element)
        if part.tag == "label" and not is_unseen(part):
            inside = (inner for inner in part.walk() if _is_control(inner))
            if control := controls.get(part.attributes.get("for") or "") or next(inside, None):
                if _holds_a_record(control):
                    yield part.text, _control_selector(control), [part]
                continue
        if label and following and not label_of(following):
            if any(map(_is_control, following.walk())):
                continue  # Controls go by their own labels.
            yield label, _after(part, following, label), [part, following]
        elif part.tag == TEXT and is_prefix(lead := lead_of(part)) and len(lead.split()) < 4:
            if element.tag in ("a", "title", "option") or element.tag[1:].isdigit():
                continue
            line = f'//{name_test(element)}/text()[starts-with(normalize-space(), "{lead}")]'
            yield lead, f'xpath:normalize-space(substring-after({line}, "{lead[-1]}"))', [part]


def _label(part: Element, parent: Element) -> str:
    """Return a part's text as XPath compares it, if it is a label."""
    text = re.sub("[ \t\r\n]+", " ", part.source_text or part.node.text()).strip(" ")
    if not 1 < len(text) <= _LONGEST_LABEL or '"' in text or len(text.split()) > 6:
        return ""
    if any(map(_is_control, part.walk())):
        return ""
    if part.tag == "th" and all(cell.tag == "th" for cell in parent.children):
        return ""  # The header of columns.
    is_first_of_two = part.tag == "td" and part.position == 1 and len(parent.children) == 2
    if is_first_of_two and not any(map(str.isdigit, text)) and not _has_header(parent):
        return text
    return text if part.tag in ("th", "dt") or label_of(part) else ""


def _has_header(row: Element) -> bool:
    table = next((outer for outer in row.ancestors() if outer.tag == "table"), row)
    first = next(inner for inner in table.walk() if inner.tag == "tr")
    return len(first.children) > 1 and all(cell.tag == "th" for cell in first.children)


def _after(name: Element, value: Element, label: str) -> str:
    """Only what comes right after the label is its value, so a missing one borrows none."""
    tag = "text()" if name.tag == TEXT else name_test(name)
    start = f'//{tag}[normalize-space() = "{label}"]'
    parent = name.parent
    assert parent
    if name.tag == "dt":
        after = parent.children[value.position : value.position + 1]
        if after and after[0].tag == "dd":
            return f'//dd[preceding-sibling::dt[1][normalize-space() = "{label}"]]::all'
    if name.tag not in INLINE and value.tag != TEXT:
        return f"{start}/following-sibling::*[1]/self::{name_test(value)}"
    is_one_line = parent.start is name and all(
        part.tag in INLINE and not (part is not name and label_of(part)) for part in parent.parts
    )
    if is_one_line and is_prefix(label) and label.count(label[-1]) == 1:
        return f'xpath:normalize-space(substring-after({start}/.., "{label[-1]}"))'
    step = "node()[self::*[not(self::br)] or self::text()[normalize-space()]][1]"
    kind = "text()" if value.tag == TEXT else name_test(value)
    return f"{start}/following-sibling::{step}/self::{kind}"


def _is_control(element: Element) -> bool:
    return element.tag in ("input", "select", "textarea")


def _holds_a_record(control: Element) -> bool:
    """A form that shows a record is filled in. One for a comment, a search or a login is blank."""
    attributes = control.attributes
    if attributes.get("type") in _NO_VALUE or not _PLAIN_NAME.fullmatch(
        attributes.get("name") or ""
    ):
        return False
    form = next((outer for outer in control.ancestors() if outer.tag == "form"), control)
    is_locked = "readonly" in attributes or "disabled" in attributes
    boxes = form.node.css("input[value]:not([type]), input[value][type=text]")
    return is_locked or any(box.attributes["value"] for box in boxes)


def _control_selector(control: Element) -> str:
    attributes = control.attributes
    selector = f'{control.tag}[name="{attributes["name"]}"]'
    if control.tag == "select":
        return f"{selector} option[selected]" + ("::all" if "multiple" in attributes else "")
    is_box = attributes.get("type") in ("checkbox", "radio")  # Several share a name.
    key = attributes.get("id") or ""
    return f'input[id="{key}"]' if is_box and _PLAIN_NAME.fullmatch(key) else selector
