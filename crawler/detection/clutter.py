"""Leaves out the columns that say nothing, or nothing new."""

import re
from collections import Counter

from crawler.detection.columns import Column
from crawler.detection.elements import HEADINGS, TEXT
from crawler.detection.markup_names import words_in
from crawler.detection.slots import Slot
from crawler.detection.values import kind_of

_MAX_COLUMNS = 40
_FORMATTING = re.compile(r"/(?:font|span|b|strong|em|i|u|center|p)(?=/|$)")
# These may be the same in every row of one page, and differ on the next.
_FIELDS = {"author", "availability", "brand", "category", "date", "location", "price", "status"}


def without_clutter(columns: list[Column], row_count: int) -> list[Column]:
    found = _merged(columns)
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
    if one.attribute != other.attribute or one.slot.outermost is not other.slot.outermost:
        return False
    if not one.slot.members.keys().isdisjoint(other.slot.members):
        return False
    if _FORMATTING.sub("", one.slot.xpath) == _FORMATTING.sub("", other.slot.xpath):
        return True
    return bool(_identity(one)) and _identity(one) == _identity(other)


def _identity(column: Column) -> list[str]:
    """Return the kinds from a column's slot out to the first that says what it is."""
    kinds = []
    for slot in column.slot.outwards():
        if not slot.parent or slot.is_positional:
            break
        if slot.first.kind not in ("a", TEXT):
            kinds.append(slot.first.kind + slot.label)
        if slot.is_named or slot.label or slot.first.tag in (*HEADINGS, "img", "time"):
            return kinds
    return []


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
    if row_count == 1:
        return True
    is_substantial = column.is_text and (max(map(len, counts)) > 20 or slot.first.tag in HEADINGS)
    if len(counts) > 1:
        is_stray = len(values) < 0.1 * row_count and not (slot.is_named or slot.label)
        return column.is_link or is_substantial or not is_stray
    if len(values) == 1 and is_substantial:
        return True
    if len(values) == 1 and column.is_link:
        return not slot.is_positional or row_count < 12 or slot.outermost.is_cell
    if not column.is_text or any(s.first.tag in ("button", "label") for s in slot.outwards()):
        return False
    is_badge = len(values) < 0.7 * row_count and slot.is_named and not slot.first.links
    is_labelled = bool(slot.label) and not slot.is_cell and slot.first.size < 30
    names = (word for name in slot.first.classes for word in words_in(name))
    is_microdata = "itemprop" in slot.first.attributes and slot.first.tag != "meta"
    is_field = is_microdata or not _FIELDS.isdisjoint(names)
    return is_badge or is_labelled or is_field or bool(kind_of(list(counts)))


def _repeats(column: Column, kept: Column) -> bool:
    if column.slot.label and column.slot.label != kept.slot.label:
        return False
    return column.is_text == kept.is_text and column.values.items() <= kept.values.items()
