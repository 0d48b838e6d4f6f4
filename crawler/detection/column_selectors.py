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
from crawler.detection.xpath_tests import NAMING_ATTRIBUTES, Test, name_test, written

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
        texts = (member.source_text.strip() for member in slot.members.values())
        is_untidy = any("\n" in text or "  " in text for text in texts)
        # A value that is known by its label keeps to it: other pages may order them differently.
        if not _relies_on_label(slot):
            if css := self._css(column):
                return css + (f"::attr({attribute})" if attribute else "")
            if slot.parent and _is_first_text(slot) and not is_untidy:
                css = self._css(Column(slot.parent)) if slot.parent.xpath != "." else ""
                if css:
                    return f"{css}::text"
        path = self._shortened(slot) + (f"/@{attribute}" if attribute else "")
        if not attribute and is_prefix(slot.label) and slot.first.text.startswith(slot.label):
            return f'xpath:normalize-space(substring-after({path}, "{slot.label[-1]}"))'
        if is_untidy:
            return f"xpath:normalize-space({path})"
        return path if path.startswith("./") else f"xpath:{path}"

    def _css(self, column: Column) -> str:
        """Return a selector that has no other match in a row, or else one that has it first."""
        first_only = ""
        if column.slot.first in self._names:
            for outer, joint, name in islice(self._tries(column.slot), _MAX_TRIES):
                count = self._matches(column, outer, joint, name)
                if count == len(column.values):
                    return outer + joint + name
                if count and not first_only:
                    first_only = outer + joint + name
        return first_only

    def _shortened(self, slot: Slot) -> str:
        """Return the slot's XPath, starting at the nearest element that its class alone finds."""
        for outer in slot.outwards():
            if not (outer.parent and outer.first in self._names):
                continue
            if not slot.xpath.startswith(outer.xpath):
                break
            step = slot.xpath.removeprefix(outer.parent.xpath)
            if outer.label:
                if self._has_one_label(outer, step[1:].partition("[")[0]):
                    return f"./{step}"
                continue
            for name in self._shared_names(outer):
                is_telling = name[0] == "." and frailty(name[1:]) == 0
                if is_telling and len(self._named[name]) == len(outer.members):
                    test = written(Test("class", name[1:], 0), self._names)
                    return f".//{name_test(outer.first)}[{test}]{slot.xpath[len(outer.xpath) :]}"
        return slot.xpath.removeprefix("xpath:")

    def _has_one_label(self, slot: Slot, tag: str) -> bool:
        """Say whether no other element with that tag starts with the slot's label."""
        starting = [
            n for n, element in self._named.get(tag, ()) if element.text.startswith(slot.label)
        ]
        return starting == sorted(slot.members)

    def _tries(self, slot: Slot) -> Iterator[tuple[str, str, str]]:
        """Yield an outer name, a combinator and a name, those likeliest to last first."""
        names = self._shared_names(slot)
        # Another page may have a second `span` or `a` in a row, but hardly a second `.price`.
        telling = [name for name in names if _rank(name) == 0]
        yield from (("", "", name) for name in telling)
        around = []
        for outer in islice(slot.outwards(), 1, None):
            if outer.first in self._names and outer.xpath != ".":
                around += [(name, outer is slot.parent) for name in self._shared_names(outer)]
        tries = [("", "", name) for name in names if name not in telling]
        for name in names[:4]:
            tries += [(outer_name, " ", name) for outer_name, _ in around]
            tries += [(outer_name, " > ", name) for outer_name, is_parent in around if is_parent]
        yield from sorted(tries, key=lambda one: _cost(one[0], one[2]))

    def _shared_names(self, slot: Slot) -> list[str]:
        members = [self._names.get(member, ()) for member in slot.members.values()]
        shared = [name for name in members[0] if all(name in names for names in members)]
        return sorted(shared, key=_rank)

    def _matches(self, column: Column, outer: str, joint: str, name: str) -> int:
        """Count the matches with a value. 0 unless the first in each row is the column's member."""
        members, rows, count = column.slot.members, set(), 0
        for number, element in self._named[name]:
            value = element.attributes.get(column.attribute) if column.attribute else element.size
            if value and (not outer or self._lies_in(element, outer, joint)):
                if number not in rows and members.get(number) is not element:
                    return 0
                rows.add(number)
                count += 1
        return count if len(rows) == len(column.values) else 0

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
    for outer in slot.outwards():
        if outer.label and not outer.is_cell:
            return not outer.is_named or outer.first.tag in (TEXT, "dd", "td")
        if outer.is_named and not outer.is_positional:
            break
    return False


def _is_first_text(slot: Slot) -> bool:
    """Say whether the members are the first texts of their parents, as `::text` finds them."""
    assert slot.parent
    return slot.members.keys() <= slot.parent.members.keys() and all(
        next((part for part in outer.parts if part.tag == TEXT and part.size), None)
        is slot.members.get(number)
        for number, outer in slot.parent.members.items()
    )
