"""Which slots of a list become columns: texts, links and images, without the clutter."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from crawler.detection.elements import EMPHASIS, HEADINGS, INLINE, TEXT, Element
from crawler.detection.markup_names import frailty
from crawler.detection.slots import Slot
from crawler.detection.values import kind_of

_IMAGE_SOURCES = ("data-src", "data-original", "src")
_CUT_SHORT = re.compile(r"\s*(?:\.\.\.|…)$")
_SHORT = 150  # Characters. A longer text is a passage, and no value.
_MAX_LINKS = 6
_MAX_COLUMNS = 40


@dataclass(eq=False)
class Column:
    slot: Slot
    attribute: str = ""  # With none, the column is the members' text.
    name: str = ""

    @property
    def is_link(self) -> bool:
        return self.attribute == "href"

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


def find_columns(slots: list[Slot], row_count: int) -> list[Column]:
    found = _merged([column for slot in slots for column in _columns_in(slot, row_count)])
    kept: list[Column] = []
    # Of two columns that say the same, the fuller stays. Of two links, the one with a text.
    for column in sorted(
        found, key=lambda c: (-len(c.values), c.is_link and not c.slot.first.size)
    ):
        if _is_named_cell(column) or (
            _is_informative(column, row_count) and not any(_repeats(column, c) for c in kept)
        ):
            kept.append(column)
    kept = [c for n, c in enumerate(kept) if n < _MAX_COLUMNS or c.slot.is_cell]
    return [column for column in found if column in kept]


def _columns_in(slot: Slot, row_count: int) -> Iterator[Column]:
    tag, members = slot.first.tag, slot.members.values()
    if tag == "img":
        yield _image(slot)
    elif tag == "meta":
        yield Column(slot, "content")
    elif tag == TEXT or _is_one_value(slot):
        yield _text(slot)
        if any(member.size > _SHORT for member in members):
            yield from _short_lines(slot)
        yield from _links_and_images(slot, row_count)
    else:
        for child in slot.children:
            yield from _columns_in(child, row_count)
        if any(member.link for member in members):
            yield Column(slot, "href")


def _is_one_value(slot: Slot) -> bool:
    """Say whether the members are read whole, because their parts are no fields of their own."""
    members = [member for member in slot.members.values() if member.has_content]
    if not any(member.children for member in members):
        return True
    if slot.is_cell and slot.label and _is_plain_cell(slot):
        return True
    if all(_is_phrase(member) for member in members):
        return True
    children = [child for child in slot.children if any(m.size for m in child.members.values())]
    if any(child.label for child in children):
        return False
    loose = [c for c in children if c.is_positional or c.first.tag in EMPHASIS | {TEXT}]
    rare = [child for child in loose if len(child.members) < 0.7 * len(members)]
    is_row = slot.xpath == "."
    if is_row and any(c not in loose and len(c.members) >= 0.7 * len(members) for c in children):
        return False
    if len(rare) > 2 or (
        rare and all(c.first.tag in INLINE and not _is_named(c) for c in children)
    ):
        return True
    # Paragraphs, or tags: as many as each row happens to have.
    return (
        bool(rare)
        and len(loose) == len(children)
        and len({c.first.kind for c in loose}) == 1
        and (loose[0].first.tag in ("p", "a", "li"))
    )


def _is_plain_cell(slot: Slot) -> bool:
    """A cell under a header is one column, unless it holds a whole card."""
    members = [member for member in slot.members.values() if member.size]
    if not members:
        return True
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


def _is_named(slot: Slot) -> bool:
    first = slot.first
    return "itemprop" in first.attributes or any(frailty(name) == 0 for name in first.classes)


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
    for tag, most in (("a", _MAX_LINKS), ("img", 1)):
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


def _merged(columns: list[Column]) -> list[Column]:
    """Join the columns of one thing that some rows wrap differently, as in a link."""
    merged: list[Column] = []
    for column in columns:
        twin = next((other for other in merged if _are_one_thing(column, other)), None)
        if twin is None:
            merged.append(column)
        else:
            one, other = twin.slot, column.slot
            xpath = (
                f"xpath:({one.xpath.removeprefix('xpath:')} | {other.xpath.removeprefix('xpath:')})"
            )
            slot = Slot(xpath, one.members | other.members, one.parent, one.label)
            merged[merged.index(twin)] = Column(slot, column.attribute)
    return merged


def _are_one_thing(one: Column, other: Column) -> bool:
    first = one.slot.first
    if one.attribute != other.attribute or first.kind != other.slot.first.kind:
        return False
    if one.slot.label != other.slot.label or _outermost(one.slot) is not _outermost(other.slot):
        return False
    is_known = _is_named(one.slot) or first.tag in HEADINGS or first.tag in ("img", "time")
    return is_known and one.slot.members.keys().isdisjoint(other.slot.members)


def _outermost(slot: Slot) -> Slot:
    return _outermost(slot.parent) if slot.parent else slot


def _is_named_cell(column: Column) -> bool:
    """What has a header stays, even if blank or constant on this page, unless it is a button."""
    if not (column.slot.is_cell and column.slot.label and column.is_text):
        return False
    cells = column.slot.members.values()
    if len(set(column.values.values())) > 1 or (len(cells) == 1 and column.values):
        return True
    controls = ("a", "button", "input", "img")
    return not any(inner.tag in controls for cell in cells for inner in cell.walk())


def _is_informative(column: Column, row_count: int) -> bool:
    values, slot = column.values, column.slot
    if column.is_link and not any(member.link for member in slot.members.values()):
        return False
    counts = Counter(value for value in values.values() if not value.startswith("data:"))
    if not any(char.isalnum() or char in "★✓✔" for value in counts for char in value):
        return False
    if len(counts) > 1:
        is_stray = len(values) < 0.1 * row_count and not (_is_named(slot) or slot.label)
        return column.is_link or not is_stray
    if len(values) == 1 and column.is_link:
        return not slot.is_positional or row_count < 12 or _outermost(slot).is_cell
    if not column.is_text or slot.first.tag in ("button", "label"):
        return False
    is_badge = len(values) < 0.7 * row_count and _is_named(slot) and not slot.first.links
    is_labelled = bool(slot.label) and not slot.first.links and not slot.is_cell
    return is_badge or is_labelled or bool(kind_of(list(counts)))


def _repeats(column: Column, kept: Column) -> bool:
    if column.slot.label and column.slot.label != kept.slot.label:
        return False
    return column.values.items() <= kept.values.items()
