"""Aligns the insides of rows, so that the same thing in each of them lands in one slot."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from crawler.detection.elements import (
    HEADINGS,
    INLINE,
    TEXT,
    Element,
    is_prefix,
    label_of,
    lead_of,
    repeated_leads,
    spread,
)
from crawler.detection.groups import Grid, Group, cells_of, span_of
from crawler.detection.markup_names import frailty

Families = dict[int, list[Element]]  # For the number of each row, some siblings in it.
_MAX_REPEATS = 12
_GENERIC = ("div", "span", "p", "li")
_NAME = re.compile(r"[a-z][a-z0-9-]*")
_NOT_IN_NAME = re.compile(r"[^\w:.@-]")  # As in the tree that XPath runs on.
_VALUE = re.compile(r"[\w -]{1,40}")
NAMING_ATTRIBUTES = ("itemprop", "data-label", "data-field", "data-testid", "data-test")
_BOLD = ("b", "strong")
_BY_COLUMN = (
    "*[count(preceding-sibling::*[not(@colspan)]) + sum(preceding-sibling::*/@colspan) = {}]"
)


class Test(NamedTuple):
    """What an XPath step can ask of an element to tell it from its siblings."""

    kind: str  # "class", "child", or the name of an attribute.
    value: str
    frailty: int  # As of a class: 0 if it has a meaning.


@dataclass(eq=False)
class Slot:
    """The same place in each row. Its members are the elements that the rows have there."""

    xpath: str  # From a row to its member, and to nothing else.
    members: dict[int, Element] = field(default_factory=dict)  # By the number of the row.
    parent: "Slot | None" = None
    label: str = ""  # What the page calls it: a header, or a label beside it.
    is_cell: bool = False
    is_positional: bool = False  # Only its place tells it from its siblings.

    @cached_property
    def first(self) -> Element:
        return next(iter(self.members.values()))

    def outwards(self) -> Iterator["Slot"]:
        """Yield this slot and those around it."""
        slot: Slot | None = self
        while slot:
            yield slot
            slot = slot.parent

    @property
    def outermost(self) -> "Slot":
        return self.parent.outermost if self.parent else self

    @cached_property
    def is_named(self) -> bool:
        """Say whether the markup says what the members are."""
        first = self.first
        return "itemprop" in first.attributes or any(frailty(name) == 0 for name in first.classes)

    @cached_property
    def children(self) -> list["Slot"]:
        """The slots of the members' parts, in the order of the page."""
        steps: dict[Element, tuple[str, str, bool]] = {}
        families: dict[str, Families] = defaultdict(lambda: defaultdict(list))
        for number, member in self.members.items():
            for part in member.parts:
                families[part.tag][number].append(part)
        for siblings in families.values():
            if any(_is_data(part) for family in siblings.values() for part in family):
                steps.update(_steps(siblings))
        steps.update(_labelled_values(list(self.members.values())))
        slots: dict[str, Slot] = {}
        order: list[Slot] = []
        for number, member in self.members.items():
            previous = None
            for part in member.parts:
                if part in steps and steps[part][0] and _is_data(part):
                    step, label, is_positional = steps[part]
                    if step not in slots:
                        slots[step] = Slot(f"{self.xpath}/{step}", {}, self, label)
                        slots[step].is_positional = is_positional
                        order.insert(order.index(previous) + 1 if previous else 0, slots[step])
                    (previous := slots[step]).members.setdefault(number, part)
        return order


def _is_data(part: Element) -> bool:
    return part.has_content or (part.tag == "meta" and "itemprop" in part.attributes)


def _steps(siblings: Families) -> Iterator[tuple[Element, tuple[str, str, bool]]]:
    """Yield an XPath step, a label and whether it counts places, for siblings of one tag."""
    base = name_test(next(iter(siblings.values()))[0])
    tests = {part: tests_of(part) for family in siblings.values() for part in family}
    if max(map(len, siblings.values())) == 1 and not _are_different_things(tests):
        yield from ((part, (base, "", False)) for part in tests)
        return
    rest, taken = siblings, list[Test]()
    for test in _telling_tests(siblings, tests):
        chosen = _those(rest, {part for part in tests if test in tests[part]})
        if chosen:
            shared = {t for found in tests.values() if test in found for t in found}
            step = f"{base}[{written(test, tests)}]" + _none_of(taken, shared, tests)
            yield from _by_label_or_place(step, chosen)
            rest = _those(rest, {part for part in tests if test not in tests[part]})
            taken.append(test)
    if rest:
        left = (part for family in rest.values() for part in family)
        is_bare = taken and all(test.kind == "class" for test in taken)
        is_bare = is_bare and not any("class" in part.attributes for part in left)
        step = base + ("[not(@class)]" if is_bare else _none_of(taken, set(taken), tests))
        yield from _by_label_or_place(step, rest)


def _are_different_things(tests: dict[Element, list[Test]]) -> bool:
    """A `span.price` in one row and a `span.sold-out` in the next do not share a column."""
    names = [
        {name for name in part.classes if frailty(name) == 0}
        for part in tests
        if part.tag in _GENERIC and part.size and not part.children
    ]
    names = [found for found in names if found]
    return bool(names) and not set.intersection(*names) and len(set.union(*names)) < 4


def _telling_tests(siblings: Families, tests: dict[Element, list[Test]]) -> list[Test]:
    """Return what tells the siblings apart, starting with what no two of them share."""
    rows: Counter[Test] = Counter()
    total: Counter[Test] = Counter()
    for family in siblings.values():
        found = [test for part in family for test in tests[part]]
        total.update(found)
        rows.update(dict.fromkeys(found, 1))
    is_even = len(set(map(len, siblings.values()))) == 1
    telling = [
        test
        for test in rows
        if total[test] < len(tests)
        and (rows[test] > 1 or test.frailty == 0)
        # While every row has as many, their places are a better guide than their looks.
        and (not is_even or test.frailty < 1 + (total[test] == rows[test] == len(siblings)))
        and not (test.kind == "child" and (is_even or total[test] > rows[test]))
    ]
    return sorted(
        telling, key=lambda t: (t.frailty, t.kind == "child", total[t] > rows[t], -rows[t])
    )


def _those(siblings: Families, wanted: set[Element]) -> Families:
    kept = ((n, [part for part in family if part in wanted]) for n, family in siblings.items())
    return {number: family for number, family in kept if family}


def _none_of(taken: list[Test], among: set[Test], tests: dict[Element, list[Test]]) -> str:
    excluded = [written(test, tests) for test in taken if test in among]
    return f"[not({' or '.join(excluded)})]" if excluded else ""


def _by_label_or_place(
    step: str, siblings: Families
) -> Iterator[tuple[Element, tuple[str, str, bool]]]:
    families = list(siblings.values())
    if max(map(len, families)) == 1:
        yield from ((family[0], (step, "", False)) for family in families)
        return
    labels = repeated_leads(families)
    from_end = _align_better_from_end(families)
    for family in families:
        for place, part in enumerate(family[:_MAX_REPEATS]):
            after = len(family) - place - 1
            if labels and (lead := lead_of(part)) in labels:
                yield part, (step + starts_with(lead, labels), lead, False)
            elif from_end:
                yield part, (f"{step}[last(){f' - {after}' if after else ''}]", "", True)
            else:
                yield part, (f"{step}[{place + 1}]", "", True)


def _align_better_from_end(families: list[list[Element]]) -> bool:
    """Say whether what some rows lack comes first, as a badge with no class may."""

    def agreement(direction: int) -> int:
        looks = Counter(
            (place, part.shape, any(map(str.isdigit, part.text[:20])), part.text[:1].isalpha())
            for family in families
            for place, part in enumerate(family[::direction])
        )
        return sum(count * count for count in looks.values())

    counts = set(map(len, families))
    return len(counts) > 1 and max(counts) <= 6 and agreement(-1) > 1.1 * agreement(1)


def _labelled_values(members: list[Element]) -> dict[Element, tuple[str, str, bool]]:
    """Reach a value through the label before it. The label itself gets no step."""
    pairs = []
    for member in members:
        parts = [part for part in member.parts if part.has_content or part.tag == "dd"]
        for name, value in pairwise(parts):
            if (label := label_of(name)) and not label_of(value):
                pairs.append((label, name, value))
    counts = Counter(label for label, _, _ in pairs)
    # Badges are often marked as labels, but then a row has one, and they differ.
    is_plain = len(pairs) > len(members) or len(counts) == 1 or all(map(is_prefix, counts))
    if not is_plain or max(counts.values(), default=0) < max(2, len(members) // 3):
        return {}
    # A label whose value is missing is no value either.
    names = (part for member in members for part in member.parts if label_of(part) in counts)
    steps = dict.fromkeys(names, ("", "", False))
    for label, name, value in pairs:
        test = starts_with(label, set(counts))
        start = "text()" if name.tag == TEXT else name_test(name)
        step = f"{start}{test}/following-sibling::{name_test(value)}[1]"
        if name.tag == TEXT and value.tag == TEXT:
            continue
        steps[value] = step, label, False
    return steps


def name_test(part: Element) -> str:
    if part.tag == TEXT:
        return "text()[normalize-space()]"
    if _NAME.fullmatch(part.tag):
        return part.tag
    return f'*[name()="{_NOT_IN_NAME.sub("_", part.tag)}"]'


def tests_of(part: Element) -> list[Test]:
    tests = [
        Test(name, value, 0)
        for name in NAMING_ATTRIBUTES
        if (value := part.attributes.get(name)) and _VALUE.fullmatch(value) and not frailty(value)
    ]
    tests += [Test("class", name, frailty(name)) for name in part.classes]
    inner = dict.fromkeys(child.tag for child in part.children[:8] if child.tag != "br")
    return tests + [Test("child", tag, 1) for tag in inner if _NAME.fullmatch(tag)]


def written(test: Test, among: Iterable[Element]) -> str:
    """Return the shortest condition that is true of just those elements that pass the test."""
    if test.kind == "child":
        return test.value
    if test.kind != "class":
        return f'@{test.kind}="{test.value}"'
    for part in among:
        if test.value not in part.classes and test.value in (part.attributes.get("class") or ""):
            return f'contains(concat(" ", normalize-space(@class), " "), " {test.value} ")'
    return f'contains(@class, "{test.value}")'


def starts_with(label: str, others: set[str]) -> str:
    """Return the XPath test for a part that starts with the label, and with none of the others."""
    if any(other != label and other.startswith(label) for other in others):
        return f'[.//text()[normalize-space()="{label}"]]'
    return f'[starts-with(normalize-space(), "{label}")]'


def record_slots(group: Group, rows: list[Element]) -> list[Slot]:
    """`rows` are those of the group's rows that are read, and give the members their numbers."""
    leads = _lead_slots(rows)
    if group.leads:
        members = {number: group.leads[row] for number, row in enumerate(rows)}
        leads = [
            Slot(f"./preceding-sibling::{name_test(members[0])}[normalize-space()][1]", members)
        ]
    own = _cell_slots(group.grids, rows) if group.grids else [Slot(".", dict(enumerate(rows)))]
    for slot in own[0].children if group.names else ():
        slot.label, slot.is_cell = group.names.get(slot.first.position, ""), True
    if label := _shared_label([own[0].members.get(n) for n in range(len(rows))]):
        for slot in own[1:2]:
            slot.label = slot.label or label
    taken = {text for slot in leads for text in slot.members.values()}
    return [*leads, *own, *_tail_slots(group, rows, taken)]


def _shared_label(parts: list[Element | None]) -> str:
    labels = {label_of(part) if part else "" for part in parts}
    return labels.pop() if len(labels) == 1 else ""


def section_slot(group: Group) -> Slot | None:
    """Return the headings under which the rows stand, if there are several."""
    rows = spread(group.rows, 12)
    starts = set(group.rows).union(group.leads.values(), *group.tails.values())
    level, path = rows, "."
    for _ in range(5):
        found = [_heading_before(element, starts) for element in level]
        headings = {number: heading for number, heading in enumerate(found) if heading}
        steps = {_heading_step(heading) for heading in headings.values()}
        texts = {heading.text for heading in headings.values()}
        if len(headings) == len(rows) and len(steps) == 1 and len(texts) > 1:
            return Slot(f"{path}/preceding-sibling::{steps.pop()}[1]", headings, label="section")
        level, path = [element.parent or element for element in level], f"{path}/.."
    return None


def _heading_before(element: Element, starts: set[Element]) -> Element | None:
    siblings = element.parent.children[: element.position - 1] if element.parent else []
    for other in reversed(siblings):
        is_heading = other.tag in HEADINGS or other.tag == "caption"
        is_heading |= other.tag == "tr" and len(other.children) == 1
        is_heading |= other.tag in ("td", "th", "dt", "summary") and not other.links
        is_heading |= other.tag in _BOLD and other.position == 1 and element.tag == "a"
        if is_heading and other not in starts and 0 < other.size < 150:
            return other
    return None


def _heading_step(heading: Element) -> str:
    if heading.tag in _BOLD:
        return f"{heading.tag}[not(preceding-sibling::*)]"
    return "tr[count(*) = 1][normalize-space()]" if heading.tag == "tr" else heading.tag


def _cell_slots(grids: dict[Element, Grid], rows: list[Element]) -> list[Slot]:
    members: dict[int, dict[int, Element]] = defaultdict(dict)
    for number, row in enumerate(rows):
        previous = None
        for column, cell in sorted(grids[row].columns[row].items()):
            if cell is not previous:
                members[column][number] = previous = cell
    names: dict[int, str] = {}
    for grid in dict.fromkeys(grids.values()):
        names = grid.names | names
    return [
        Slot(_cell_path(column, cells, rows), cells, label=names.get(column, ""), is_cell=True)
        for column, cells in sorted(members.items())
    ]


def _cell_path(column: int, cells: dict[int, Element], rows: list[Element]) -> str:
    """Return the path to a column's cell. Spans may move it, or put it into a row above.

    With row spans, the number of cells in a row tells which of them it has.
    """
    own = {n: cell for n, cell in cells.items() if cell.parent is rows[n]}
    tag = "td" if all(cell.tag == "td" for n in cells for cell in rows[n].children) else "*"
    places = {len(rows[n].children): cell.position for n, cell in own.items()}
    lacking = [row for n, row in enumerate(rows) if n not in cells]
    if len(own) == len(cells):
        place = next(iter(places.values()))
        if all(c.position == place for c in own.values()) and all(
            len(row.children) < place for row in lacking
        ):
            return f"./{tag}[{place}]"
        if not any(span_of(cell, "rowspan") > 1 for row in rows for cell in cells_of(row)):
            return "./" + _BY_COLUMN.format(column)
    above = {n: cell for n, cell in cells.items() if n not in own}
    places |= {len(c.parent.children): c.position for c in above.values() if c.parent}
    paths = [f"./{tag}[last() = {count}][{place}]" for count, place in sorted(places.items())]
    holder = " or ".join(f"count(*) = {count}" for count in sorted(places))
    if above:
        start = f"./self::tr[not({holder})]/preceding-sibling::tr[{holder}][1]"
        paths += [start + path[1:] for path in paths]
    return f"({' | '.join(paths)})" if paths[1:] else paths[0]


def _lead_slots(rows: list[Element]) -> list[Slot]:
    """Return the text that starts the line of each row, if the rows lie in running text."""
    if rows[0].tag not in INLINE:
        return []
    texts = {}
    for parent in dict.fromkeys(row.parent for row in rows if row.parent):
        parts = parent.parts
        for before, text, row in zip([None, *parts], parts, parts[1:], strict=False):
            if text.tag == TEXT and text.size and not (before and before.tag in INLINE):
                texts[row] = text
    members = {number: texts[row] for number, row in enumerate(rows) if row in texts}
    path = "./preceding-sibling::node()[1]/self::text()"
    return [Slot(path, members)] if len(members) * 2 > len(rows) else []


def _tail_slots(group: Group, rows: list[Element], taken: set[Element]) -> Iterator[Slot]:
    tails = {
        n: [p for p in group.tails.get(row, ()) if p not in taken] for n, row in enumerate(rows)
    }
    if label := _shared_label(list(rows)):
        yield from _labelled_slots(rows, tails, label)
        return
    twins = [part for tail in tails.values() for part in tail if part.tag == rows[0].tag]
    guard = _not_a_row(rows, twins) if twins else ""
    for slot in _slots_by_lead(rows, tails):
        tails |= {n: [p for p in tails[n] if p is not part] for n, part in slot.members.items()}
        yield slot
    classed = {part.tag for tail in tails.values() for part in tail if part.kind != part.tag}
    kinds: dict[tuple[str, int], dict[int, Element]] = defaultdict(dict)
    for number, tail in tails.items():
        row = rows[number]
        assert row.parent
        parts = row.parent.parts if tail else []
        start = parts.index(row, row.position - 1) + 1 if tail else 0
        between = parts[start : parts.index(tail[-1], start) + 1] if tail else []
        for part in tail:
            test = name_test(part)
            alike = [other for other in between if other.tag == part.tag]
            if part.tag != row.tag and part.kind != part.tag:
                test += f'[contains(@class, "{part.classes[0]}")]'
                alike = [other for other in alike if part.classes[0] in other.classes]
            elif part.tag != row.tag and part.tag in classed and "class" not in part.attributes:
                test += "[not(@class)]"
                alike = [other for other in alike if "class" not in other.attributes]
            kinds[test, alike.index(part) + 1][number] = part
    for (test, count), members in kinds.items():
        first = next(iter(members.values()))
        if first.tag == TEXT:
            if all(_is_next(rows[n], text) for n, text in members.items()):
                yield Slot("./following-sibling::node()[1]/self::text()", members)
            elif len(members) >= len(rows) - 1:  # Else it would be a later row's text.
                yield Slot(f"./following-sibling::{test}[{count}]", members)
            continue
        if first.tag == rows[0].tag:
            step = f"/following-sibling::{test}[1]{guard}"
        elif all(part.position == rows[n].position + count for n, part in members.items()) and (
            count == 1 or first.tag == "dd"
        ):
            step = f"/following-sibling::*[1]/self::{test}"
        else:
            stop = f"self::{_row_test(rows)} or self::{test}"
            step = f"/following-sibling::*[{stop}][1]/self::{test}"
        yield Slot("." + step * count, members)


def _slots_by_lead(rows: list[Element], tails: dict[int, list[Element]]) -> list[Slot]:
    """Find `<p>Judge: …</p>` by its label, so that a missing line does not move the others."""
    first = rows[0]
    blocks = {n: [p for p in tail if p.tag in ("p", "div", "tr")] for n, tail in tails.items()}
    labels = set(filter(is_prefix, repeated_leads(list(blocks.values()))))
    stop = f"self::{_row_test(rows)}"
    if any(part.tag == first.tag for tail in tails.values() for part in tail):
        if not is_prefix(start := lead_of(first)) or any(lead_of(row) != start for row in rows):
            return []
        stop += starts_with(start, labels)
    found: dict[str, dict[int, Element]] = defaultdict(dict)
    for number, parts in blocks.items():
        for part in parts:
            if (lead := lead_of(part)) in labels:
                found[lead].setdefault(number, part)
    slots = []
    for label, members in found.items():
        test = starts_with(label, labels)
        path = f"./following-sibling::*[{stop} or self::*{test}][1]{test}"
        slots.append(Slot(path, members, label=label))
    return slots


def _labelled_slots(
    rows: list[Element], tails: dict[int, list[Element]], start: str
) -> Iterator[Slot]:
    """Yield the values of records that are a run of labels and values, led by the label `start`."""
    values: dict[tuple[str, str], dict[int, Element]] = defaultdict(dict)
    for number, tail in tails.items():
        for name, value in pairwise([rows[number], *tail]):
            if (label := label_of(name)) and not label_of(value):
                values[label, name_test(value)].setdefault(number, value)
    labels = {label for label, _ in values}
    for (label, tag), members in values.items():
        test, stop = starts_with(label, labels), starts_with(start, labels)
        to_label = f"/following-sibling::*[self::*{stop} or self::*{test}][1]{test}"
        path = f".{to_label * (label != start)}/following-sibling::{tag}[1]"
        yield Slot(path, members, label=label)


def _row_test(rows: list[Element]) -> str:
    first = rows[0]
    is_classed = first.kind != first.tag and all(row.kind == first.kind for row in rows)
    return name_test(first) + (f'[contains(@class, "{first.classes[0]}")]' if is_classed else "")


def _is_next(row: Element, text: Element) -> bool:
    following = row.node.next
    return following is not None and following.mem_id == text.node.mem_id


def _not_a_row(rows: list[Element], twins: list[Element]) -> str:
    """Return a step that stops at the next row, so that a short record borrows nothing from it."""

    def conditions(element: Element) -> list[str]:
        found = [written(test, ()) for test in tests_of(element) if test.frailty < 2]
        for span in ("rowspan", "colspan"):
            found += [f"*/@{span}"] * any(span in cell.attributes for cell in element.children)
        return [*found, f"count(*) = {len(element.children)}"]

    of_rows, of_twins = ([conditions(e) for e in spread(some, 30)] for some in (rows, twins))
    for ours, theirs, form in ((of_rows, of_twins, "not({})"), (of_twins, of_rows, "{}")):
        for condition in ours[0]:
            if all(condition in c for c in ours) and not any(condition in c for c in theirs):
                return f"/self::*[{form.format(condition)}]"
    return ""
