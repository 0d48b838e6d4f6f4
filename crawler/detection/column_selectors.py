"""Writes a column's selector: short CSS where that finds just its values, and else its XPath."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from crawler.detection.columns import Column
from crawler.detection.elements import TEXT, Element
from crawler.detection.labels import is_prefix
from crawler.detection.markup_names import frailty
from crawler.detection.row_selectors import attribute_tests, tag_selector
from crawler.detection.slots import Slot
from crawler.detection.xpath_tests import NAMING_ATTRIBUTES

_MAX_TRIES = 40
_PLAIN_TAGS = ("div", "span", "p", "td", "li", "font", "b", "i", "*")


class ColumnSelectors:
    def __init__(self, rows: list[Element]) -> None:
        self._rows = rows
        self._names: dict[Element, list[str]] = {}
        self._named: dict[str, list[tuple[int, Element]]] = defaultdict(list)
        for number, row in enumerate(rows):
            for element in row.walk(hidden_too=True):
                self._names[element] = names = _names_of(element)
                for name in names:
                    self._named[name].append((number, element))

    def write(self, column: Column) -> str:
        slot, attribute = column.slot, column.attribute
        # A value that is known by its label keeps to it: other pages may order them differently.
        if slot.first in self._names and not _relies_on_label(slot):
            for outer, joint, name in islice(self._tries(slot), _MAX_TRIES):
                if self._finds(column, outer, joint, name):
                    return outer + joint + name + (f"::attr({attribute})" if attribute else "")
        path = slot.xpath.removeprefix("xpath:") + (f"/@{attribute}" if attribute else "")
        if not attribute and is_prefix(slot.label) and slot.first.text.startswith(slot.label):
            return f'xpath:normalize-space(substring-after({path}, "{slot.label[-1]}"))'
        texts = (member.source_text.strip() for member in slot.members.values())
        if any("\n" in text or "  " in text for text in texts):
            return f"xpath:normalize-space({path})"
        return path if path.startswith("./") else f"xpath:{path}"

    def _tries(self, slot: Slot) -> Iterator[tuple[str, str, str]]:
        """Yield an outer name, a combinator and a name, those likeliest to last first."""
        names = self._shared_names(slot)
        # Another page may have a second `span` or `a` in a row, but hardly a second `.price`.
        telling = [name for name in names if _rank(name) == 0]
        yield from (("", "", name) for name in telling)
        around = []
        outer = slot.parent
        while outer:
            if outer.first in self._names and outer.xpath != ".":
                around += [(name, outer is slot.parent) for name in self._shared_names(outer)]
            outer = outer.parent
        tries = [("", "", name) for name in names if name not in telling]
        for name in names[:4]:
            tries += [(outer_name, " ", name) for outer_name, _ in around]
            tries += [(outer_name, " > ", name) for outer_name, is_parent in around if is_parent]
        yield from sorted(tries, key=lambda one: _cost(one[0], one[2]))

    def _shared_names(self, slot: Slot) -> list[str]:
        members = [self._names.get(member, ()) for member in slot.members.values()]
        shared = [name for name in members[0] if all(name in names for names in members)]
        return sorted(shared, key=_rank)

    def _finds(self, column: Column, outer: str, joint: str, name: str) -> bool:
        """Say whether the first match with a value is the column's member, in every row."""
        members, first = column.slot.members, {}
        for number, element in self._named[name]:
            if number in first:
                continue
            has_value = element.attributes.get(column.attribute) or (
                not column.attribute and element.size
            )
            if has_value and (not outer or self._lies_in(element, outer, joint)):
                first[number] = element
                if members.get(number) is not element:
                    return False
        return len(first) == len(column.values)

    def _lies_in(self, element: Element, outer: str, joint: str) -> bool:
        around = element.parent
        while around in self._names:
            assert around
            if outer in self._names[around]:
                return True
            around = around.parent if joint == " " else None
        return False


def _names_of(element: Element) -> list[str]:
    """Return the simple selectors that match an element."""
    tag = tag_selector(element)
    names = [f".{name}" for name in element.classes if frailty(name) < 2]
    if element.attributes:
        names = attribute_tests(element, NAMING_ATTRIBUTES) + names
    if tag in ("td", "th"):
        names.append(f"{tag}:nth-child({element.position})")
    return [*names, tag] if tag != "*" and element.tag != TEXT else names


def _rank(name: str) -> int:
    if name[0] == ".":
        return 3 * frailty(name[1:])
    if name[0] == "[" or name[0] == "h" or name == "time":
        return 0
    return 1 if ":" in name else 4 if name in _PLAIN_TAGS else 2


def _cost(outer: str, name: str) -> float:
    """A named place beats a bare tag, so `h3 a` comes before `a`, and `a` before `div a`."""
    if not outer:
        return _rank(name) + 0.5
    return min(_rank(outer), _rank(name)) + 0.6 + (_rank(outer) + _rank(name)) / 10


def _relies_on_label(slot: Slot) -> bool:
    outer: Slot | None = slot
    while outer:
        if any(frailty(name) == 0 for name in outer.first.classes) and not outer.is_positional:
            return False
        if outer.label and not outer.is_cell:
            return True
        outer = outer.parent
    return False
