"""Aligns the insides of rows, so that the same thing in each of them lands in one slot."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from crawler.detection.elements import TEXT, Element
from crawler.detection.labels import is_prefix, label_of, lead_of, repeated_leads, starts_with
from crawler.detection.markup_names import frailty
from crawler.detection.xpath_tests import Test, name_test, tests_of, written

Families = dict[int, list[Element]]  # For the number of each row, some siblings in it.
_MAX_REPEATS = 12
_GENERIC = ("div", "span", "p", "li")


@dataclass(eq=False)
class Slot:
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
