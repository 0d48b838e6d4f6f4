"""Signs that the elements that repeat on a page are not all of its records, or not its records."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import parse_qsl, urlsplit

from crawler.detection.columns import kind_of
from crawler.detection.elements import (
    HEADINGS,
    INLINE,
    LONGEST_LINE,
    TEXT,
    USUAL,
    Element,
    link_form,
    spread,
)
from crawler.detection.featured import says_no_results
from crawler.detection.ranking import Regions
from crawler.extraction.links import LinkBase

NEVER_CLOSED = (
    "Its cards lie in one another, as their tags are not closed. Give selectors of your own."
)
_OPENING = 3  # Elements at the start of a card, by which the next card is known.
_COUNT = re.compile(r"\W*(?:\d[\d.,]{0,6}\W*)?")
_LONGEST_CHOICE = 60  # Characters.
_MOST_CARDS = 2  # More show a pattern of their own.
_MOST_LINKS = 3  # In a card.
_LINE_PARTS = INLINE | {"strike", "big", "tt"}


def are_never_closed(rows: list[Element], source: str) -> bool:
    """Say whether a row lies in another card, or holds one, for want of an end tag."""
    tag = re.escape(rows[0].tag)
    starts, ends = (len(re.findall(rf"<{end}{tag}[\s>]", source, re.I)) for end in ("", r"\\?/"))
    if starts <= ends:
        return False  # Replies lie in their comment on purpose.
    around = {outer: row for row in rows for outer in row.ancestors()}
    return any(_is_next_card(row, outer) for outer, row in around.items()) or any(
        _is_next_card(inner, row) for row in rows for inner in islice(row.walk(), 1, None)
    )


def _is_next_card(inner: Element, outer: Element) -> bool:
    if inner.kind != outer.kind or not inner.size or inner.tag == "li":
        return False
    own = [e for e in islice(outer.walk(), 1, _OPENING + 1) if e.number < inner.number]
    has_own_text = any(part.tag == TEXT and part.size for e in own for part in e.parts)
    theirs = islice(inner.walk(), 1, len(own) + 1)
    is_telling = len(own) > 1 or bool(outer.classes)
    return has_own_text and is_telling and [e.kind for e in own] == [e.kind for e in theirs]


def lines_without_link(rows: list[Element]) -> Iterator[tuple[int, str]]:
    """Where each row is the link on a line, yield the lines among them that have none.

    Each comes with the number of rows before it. Second lines that most rows have are left out.
    """
    if rows[0].tag not in INLINE or not all(row.links for row in spread(rows, 10)):
        return
    numbers = {row: number for number, row in enumerate(rows)}
    for parent in dict.fromkeys(row.parent for row in rows if row.parent):
        lines = _lines_in(parent)
        own = {n: numbers[part] for n, line in enumerate(lines) for part in line if part in numbers}
        if len(own) < 2 or sum(map(bool, lines)) > (1 + USUAL) * len(own):
            continue
        first, last = min(own), max(own)
        before = own[first]
        for place, line in enumerate(lines):
            before = own[place] + 1 if place in own else before
            text = " ".join(part.text for part in line)
            if any(part.links for part in line) or not any(map(str.isalnum, text)):
                continue
            is_heading = text.endswith(":") or all(part.tag in ("b", "strong") for part in line)
            is_beside = place in (first - 1, last + 1) and text[-1] not in ".!?"
            if (first < place < last or is_beside) and not is_heading and len(text) < LONGEST_LINE:
                yield before, text


def _lines_in(parent: Element) -> list[list[Element]]:
    """A block stands for an empty line."""
    lines: list[list[Element]] = [[]]
    for part in parent.parts:
        if part.tag not in _LINE_PARTS:
            lines += [[]] if part.tag == "br" else [[], []]
        elif part.has_content:
            lines[-1].append(part)
    return lines


def only_lead_to_other_lists(rows: list[Element], root: Element, url: str) -> bool:
    """Say whether the rows are the filters or the menu of a page with hardly any results."""
    if not all(map(_is_choice, rows)):
        return False
    base = LinkBase(url)
    links = [base.resolve(row.first_link) for row in rows if row.links]
    are_variants = all(re.split("[?#]", link)[0] == re.split("[?#]", url)[0] for link in links)
    is_search = any(not value.isdecimal() for _, value in parse_qsl(urlsplit(url).query))
    if not (are_variants or is_search):
        return False  # It may be an index, with a teaser beside it.
    own, regions, forms = set(rows), Regions(root), set(map(link_form, links))
    cards = {
        target
        for link in root.walk()
        if link.link and own.isdisjoint((link, *link.ancestors()))
        if _has_price_or_date(link) or (are_variants and _is_heading(link))
        if not regions.is_aside(link) and link_form(target := base.resolve(link.link)) not in forms
    }
    return 0 < len(cards) <= _MOST_CARDS or says_no_results(rows[0]) or not links


def _is_choice(row: Element) -> bool:
    """It is a link or a tick box with a few words, and at most a count beside them."""
    inner = list(row.walk(hidden_too=True))
    has_box = any(e.attributes.get("type") in ("checkbox", "radio") for e in inner)
    texts = [part.text for e in row.walk() for part in e.parts if part.tag == TEXT]
    words = [text for text in texts if not _COUNT.fullmatch(text)]
    is_bare = len(words) == 1 and row.size <= _LONGEST_CHOICE and row.tag != "tr"
    return is_bare and (has_box or (row.links == 1 and row.linked_size >= len(words[0])))


def _is_heading(link: Element) -> bool:
    near = (*islice(link.ancestors(), 2), *link.children)
    return any(element.tag in HEADINGS - {"h1"} for element in near)


def _has_price_or_date(link: Element) -> bool:
    near = islice(link.ancestors(), 2)
    boxes = (box for box in near if box.links <= _MOST_LINKS and box.tag != "body")
    texts = (p.text for box in boxes for e in box.walk() for p in e.parts if p.tag == TEXT)
    return any(kind_of([text]) for text in texts)
