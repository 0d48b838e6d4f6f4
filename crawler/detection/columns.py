"""The values in the slots of a list: its texts, links and images."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from statistics import fmean

from crawler.detection.elements import EMPHASIS, HEADINGS, INLINE, LINK_ATTRIBUTES, TEXT, Element
from crawler.detection.labels import label_of, repeated_leads
from crawler.detection.markup_names import words_in
from crawler.detection.slots import Slot

_IMAGE_SOURCES = ("data-src", "data-original", "src")
_CUT_SHORT = re.compile(r"\s*(?:\.\.\.|…)$")
_SHORT = 150  # Characters. A longer text is a passage, and no value.
_CONTROLS = {"share", "sharing", "social", "tooltip", "pager", "pagination", "jump"}


@dataclass(eq=False)
class Column:
    slot: Slot
    attribute: str = ""  # With none, the column is the members' text.
    name: str = ""

    @property
    def is_link(self) -> bool:
        return self.attribute in LINK_ATTRIBUTES.values()

    @property
    def is_image(self) -> bool:
        return self.attribute in _IMAGE_SOURCES

    @property
    def is_text(self) -> bool:
        return not (self.is_link or self.is_image)

    @cached_property
    def values(self) -> dict[int, str]:
        found = (
            (number, member.attributes.get(self.attribute) if self.attribute else member.text)
            for number, member in self.slot.members.items()
        )
        return {number: value.strip() for number, value in found if value}


def columns_in(slot: Slot, row_count: int) -> list[Column]:
    tag = slot.first.tag
    if tag == "img":
        return [_image(slot)]
    if tag in LINK_ATTRIBUTES and tag != "a":
        return [Column(slot, LINK_ATTRIBUTES[tag])]
    if tag == "meta":
        return [Column(slot, "content")]
    if slot.parent and slot.first.size < _SHORT and _is_control(slot.first):
        return []
    if tag != TEXT and not _is_one_value(slot):
        parts = [column for child in slot.children for column in columns_in(child, row_count)]
        if not _are_fragments(parts, slot):
            parts = _with_paragraphs_joined(parts, slot)
            return [*parts, Column(slot, "href")] if tag == "a" else parts
    is_long = any(member.size > _SHORT for member in slot.members.values())
    lines = _short_lines(slot) if is_long and _has_a_head(slot) else ()
    return [_text(slot), *lines, *_links_and_images(slot, row_count)]


def _is_control(element: Element) -> bool:
    """Buttons to share or to buy, and a thread's own pager, say nothing about the row."""
    words = (word for name in element.classes for word in words_in(name))
    return not _CONTROLS.isdisjoint(words) and element.tag not in HEADINGS


def _are_fragments(parts: list[Column], slot: Slot) -> bool:
    """Say whether taking the members apart gave only scraps of a text that each writes its way."""
    texts = [part for part in parts if part.is_text and part.values]
    scraps = [part for part in texts if len(part.values) < 0.7 * len(slot.members)]
    fields = [
        part
        for part in texts
        for inner in [list(takewhile(lambda around: around is not slot, part.slot.outwards()))]
        if any(s.is_named or s.label or s.first.tag in (*HEADINGS, "time") for s in inner)
    ]
    return len(scraps) > 2 and not fields and slot.xpath != "."


def _with_paragraphs_joined(parts: list[Column], slot: Slot) -> list[Column]:
    """After its fields a cell may have any number of paragraphs. They are read with the whole."""
    loose = [
        part
        for part in parts
        if part.is_text and part.slot.parent is slot and part.slot.is_positional and part.values
    ]
    rare = [part for part in loose if len(part.values) < 0.7 * len(slot.members)]
    long = [part for part in loose if max(map(len, part.values.values())) > _SHORT]
    if len(rare) < 3 or not (long or len(rare) > 5):
        return parts
    return [*(part for part in parts if part not in rare + long), Column(slot)]


def _is_one_value(slot: Slot) -> bool:
    """Say whether the members are read whole, because their parts are no fields of their own."""
    members = [member for member in slot.members.values() if member.has_content]
    inner = [child for member in members for child in member.children if not child.is_hidden]
    if not any(child.size or child.tag in ("br", "meta", *LINK_ATTRIBUTES) for child in inner):
        return True
    if slot.is_cell and slot.label and _is_plain_cell(slot):
        return True
    if _is_one_text(slot):
        return True
    if all(_is_phrase(member) for member in members):
        return True
    children = [child for child in slot.children if any(m.size for m in child.members.values())]
    if _are_sentences(members) or (slot.xpath != "." and _is_enumeration(members)):
        return True
    if any(child.label for child in children):
        return False
    loose = [c for c in children if c.is_positional or c.first.tag in EMPHASIS | {TEXT}]
    rare = [child for child in loose if len(child.members) < 0.7 * len(members)]
    is_row = slot.xpath == "."
    if is_row and any(c not in loose and len(c.members) >= 0.7 * len(members) for c in children):
        return False
    is_unmarked = all(
        c.first.tag in EMPHASIS or (c.first.tag in INLINE and not c.is_named) for c in children
    )
    return len(rare) > 2 or (bool(rare) and is_unmarked)


def _is_one_text(slot: Slot) -> bool:
    """A single text in each member, which the rows wrap in various ways or which fills a cell."""
    for member in slot.members.values():
        holders = [e for e in member.walk() for part in e.parts if part.tag == TEXT and part.size]
        if len(holders) > 1 or any(e.kind != e.tag for e in holders if e is not member):
            return False
    wrappers = [child for child in slot.children if child.first.size]
    return slot.xpath != "." and (slot.is_cell or len(wrappers) > 1)


def _are_sentences(members: list[Element]) -> bool:
    """Words that are stressed here in one row and there in the next, as a search marks them."""
    orders = {tuple(part.tag for part in m.parts if part.size or part.tag == "br") for m in members}
    is_text = all(tag == TEXT or tag in EMPHASIS for order in orders for tag in order)
    labels = (label_of(child) for member in members for child in member.children)
    return is_text and len(orders) > 1 and not any(labels)


def _is_enumeration(members: list[Element]) -> bool:
    """Tags, authors or paragraphs: alike, and as many as each row happens to have."""
    found = [[c for c in m.children if c.size and not label_of(c)] for m in members]
    kinds = {child.kind for children in found for child in children}
    counts = set(map(len, found))
    if len(kinds) != 1 or len(counts) < 2 or max(counts) < 2:
        return False
    leads = repeated_leads([children for children in found if children])
    return kinds.pop().partition(".")[0] in ("p", "a", "li") and not leads


def _is_plain_cell(slot: Slot) -> bool:
    """A cell under a header is one column, unless it holds a whole card."""
    members = [member for member in slot.members.values() if member.size]
    if not members:
        return True
    if all(member.text.startswith(f"{slot.label} ") for member in members):
        return False  # It repeats its header, for narrow screens.
    blocks = fmean(
        sum(
            any(part.tag == TEXT and part.size for part in inner.parts)
            for inner in member.walk()
            if inner.tag not in EMPHASIS and (inner.kind != inner.tag or inner.tag not in INLINE)
        )
        for member in members
    )
    return blocks < 1.8 or fmean(member.size for member in members) < 30


def _is_phrase(element: Element) -> bool:
    """A title with a stressed word is one value, and so is `$<b>12</b><sup>99</sup>`."""
    shown = [part for part in element.parts if part.size and not part.is_hidden]
    if len(shown) < 2 or not all(
        inner.tag in INLINE for inner in element.walk() if inner != element
    ):
        return False
    if element.size < 14 and sum(len(part.text) > 2 for part in shown) < 2:
        return True
    is_title = element.tag == "a" or element.tag in HEADINGS
    return is_title and all(part.tag == TEXT or part.kind in EMPHASIS for part in shown)


def _text(slot: Slot) -> Column:
    """A title that is cut short often stands whole in an attribute."""
    members = slot.members.values()
    cut = [member for member in members if _CUT_SHORT.search(member.text[-8:])]
    if cut and all(
        (member.attributes.get("title") or "").startswith(_CUT_SHORT.sub("", member.text))
        for member in members
    ):
        return Column(slot, "title")
    return Column(slot)


def _has_a_head(slot: Slot) -> bool:
    """A passage with a name of its own, such as a post's body, has no fields in its lines."""
    starts = (next((p for p in m.parts if p.size), m) for m in slot.members.values())
    is_linked = fmean(start.linked_size * 2 > start.size for start in starts) > 0.9
    return is_linked or not any(outer.is_named and outer.parent for outer in slot.outwards())


def _short_lines(slot: Slot) -> Iterator[Column]:
    """Yield the title or the number with which each row's passage starts."""
    for child in slot.children[:4]:
        sizes = [member.size for member in child.members.values()]
        if len(sizes) >= 0.9 * len(slot.members) and 0 < max(sizes) < _SHORT:
            yield Column(child)
        elif len(sizes) >= 0.9 * len(slot.members) and child.first.tag != TEXT:
            yield from _short_lines(child)


def _image(slot: Slot) -> Column:
    """Until a script loads an image, its `src` is often a stand-in."""
    columns = [Column(slot, source) for source in _IMAGE_SOURCES]
    return max(columns, key=lambda column: len(set(column.values.values())))


def _links_and_images(slot: Slot, row_count: int) -> Iterator[Column]:
    if slot.first.tag == "a":
        yield Column(slot, "href")
    if not any(m.children and (m.links or m.images) for m in slot.members.values()):
        return
    is_passage = fmean(member.size for member in slot.members.values()) > _SHORT
    inside = {number: list(member.walk())[1:] for number, member in slot.members.items()}
    most_links = 6 if slot.is_cell or slot.xpath == "." else 2 if is_passage else 3
    for tag, most in (("a", most_links), ("img", 1)):
        found = {n: [e for e in inner if e.tag == tag] for n, inner in inside.items()}
        if tag == "a":
            found = {n: [a for a in links if "href" in a.attributes] for n, links in found.items()}
        for place in range(most):
            members = {n: inner[place] for n, inner in found.items() if len(inner) > place}
            if not members or (is_passage and len(members) < 0.3 * row_count):
                break
            step = f"descendant::{'a[@href]' if tag == 'a' else tag}[{place + 1}]"
            inner = Slot(f"{slot.xpath}/{step}", members, slot, is_positional=place > 0)
            yield Column(inner, "href") if tag == "a" else _image(inner)
