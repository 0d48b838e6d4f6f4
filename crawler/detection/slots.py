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
    LONGEST_LINE,
    TEXT,
    USUAL,
    Element,
    is_prefix,
    label_of,
    lead_of,
    link_captions,
    link_form,
    repeated_leads,
    spread,
)
from crawler.detection.groups import Grid, Group, cells_of, span_of
from crawler.detection.line_order import BY_PLACE, at_place
from crawler.detection.markup_names import ICON, frailty
from crawler.extraction.columns import Columns
from crawler.extraction.selectors import column_selector
from crawler.extraction.trees import NOT_IN_NAME

Families = dict[int, list[Element]]  # For the number of each row, some siblings in it.
_MAX_REPEATS = 12
_MOST_LINES = 8
# An email address, a web address, a price and a date.
_CLEAR_FORMS = (r"\w@\w", r"://|www\.", "[$€£¥₹₽₺₩₴円元]", r"\d[-/.]\d\d?[-/.]\d")
_VAGUE_FORMS = (r"\d", r"^[\W\d]+$", r"\d:\d\d", r"^\s*\d", r"\d{4}", r"\d\s*$", ",")
_UNIT = re.compile(r"\d\s*([^\W\d_]+)\W*$")
BY_CAPTION = "[normalize-space() = "
_BY_FOLDER, _FOLDER = "[starts-with(@href, ", re.compile(r'(?:\w+://[^/"]*)?+[^\d"]*?\w[/=]')
_WORDED = r'[re:test(., "\w")]'
_GENERIC = ("div", "span", "p", "li")
_NAME = re.compile(r"[a-z][a-z0-9-]*")
_VALUE = re.compile(r"[\w -]{1,40}")
NAMING_ATTRIBUTES = ("itemprop", "data-label", "data-field", "data-testid", "data-test")
_OWN_ICON, _ICON_BEFORE = "*", "preceding-sibling::*[1]"
_BOLD = ("b", "strong")
_BY_COLUMN = (
    "*[count(preceding-sibling::*[not(@colspan)]) + sum(preceding-sibling::*/@colspan) = {}]"
)


class Test(NamedTuple):
    """What an XPath step can ask of an element to tell it from its siblings."""

    kind: str  # "class", "child", the way to an icon, or the name of an attribute.
    value: str
    frailty: int  # As of a class: 0 if it has a meaning.


class Step(NamedTuple):
    """The way from an element to one of its parts."""

    xpath: str
    label: str = ""
    is_positional: bool = False
    is_many: bool = False


@dataclass(eq=False)
class Slot:
    """The same place in each row. Its members are the elements that the rows have there."""

    xpath: str  # From a row to its member, and to nothing else.
    members: dict[int, Element] = field(default_factory=dict)  # By the number of the row.
    parent: "Slot | None" = None
    label: str = ""  # What the page calls it: a header, or a label beside it.
    is_cell: bool = False
    column: str = ""  # Of a cell under a header: its selector, from which the paths then start.
    is_many: bool = False  # A row has any number of them, as of tags. The member is the first.
    is_positional: bool = False  # Only its place tells it from its siblings.
    every: Families = field(default_factory=dict)  # Where it has many, all of each row's.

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

    @property
    def is_row(self) -> bool:
        return self.xpath == "." and not self.column

    @property
    def is_in_heading(self) -> bool:
        return any(outer.first.tag in HEADINGS for outer in self.outwards())

    @property
    def is_struck(self) -> bool:
        return any(outer.first.tag in ("del", "s", "strike") for outer in self.outwards())

    @property
    def goes_by_icon(self) -> bool:
        return bool(ICON.search(self.xpath))

    @property
    def goes_by_content(self) -> bool:
        """Say whether its path asks what a line says, so that a missing line moves no other."""
        return "re:test(" in self.xpath or BY_CAPTION in self.xpath

    @property
    def is_guarded(self) -> bool:
        """Say whether its path keeps a sibling from standing in for a member that is missing."""
        is_main_link = self.first.link == self.outermost.first.first_link
        return bool(BY_PLACE.search(self.xpath)) or (_BY_FOLDER in self.xpath and not is_main_link)

    @property
    def is_unsorted(self) -> bool:
        """Say whether it holds several lines, because nothing says which is which."""
        return self.is_many and self.is_positional

    @cached_property
    def is_named(self) -> bool:
        """Say whether the markup says what the members are."""
        first = self.first
        return "itemprop" in first.attributes or any(frailty(name) == 0 for name in first.classes)

    @cached_property
    def children(self) -> list["Slot"]:
        """The slots of the members' parts, in the order of the page."""
        steps: dict[Element, Step] = {}
        families: dict[str, Families] = defaultdict(lambda: defaultdict(list))
        for number, member in self.members.items():
            for part in member.parts:
                families[part.tag][number].append(part)
        for siblings in families.values():
            if any(_is_data(part) for family in siblings.values() for part in family):
                steps.update(_steps(siblings))
        for part, named in _labelled_values(list(self.members.values())).items():
            is_many = part in steps and steps[part].is_many and not steps[part].is_positional
            steps[part] = steps[part]._replace(label=named.label) if is_many else named
        slots: dict[str, Slot] = {}
        order: list[Slot] = []
        for number, member in self.members.items():
            previous = None
            for part in member.parts:
                if (step := steps.get(part)) and step.xpath and _is_data(part):
                    if not (slot := slots.get(step.xpath)):
                        slot = slots[step.xpath] = Slot(f"{self.xpath}/{step.xpath}", {}, self)
                        _, slot.label, slot.is_positional, slot.is_many = step
                        order.insert(order.index(previous) + 1 if previous else 0, slot)
                    (previous := slot).members.setdefault(number, part)
                    if step.is_many:
                        slot.every.setdefault(number, []).append(part)
        return order


def _is_data(part: Element) -> bool:
    return part.has_content or (part.tag == "meta" and "itemprop" in part.attributes)


def _steps(siblings: Families) -> Iterator[tuple[Element, Step]]:
    """Yield the step to each of the siblings, which have one tag."""
    base = name_test(next(iter(siblings.values()))[0])
    tests = {part: tests_of(part) for family in siblings.values() for part in family}
    if max(map(len, siblings.values())) == 1 and not _are_different_things(tests):
        yield from ((part, Step(base)) for part in tests)
        return
    rest, taken = siblings, list[Test]()
    for test in _telling_tests(siblings, tests):
        if test.kind == "child" and all(
            f[0].start.tag == TEXT and not f[1:] for f in rest.values()
        ):
            break  # One text is left in each row, whatever some of them have marked in it.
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
    are_boxes = is_even and not all(map(_is_one_text, tests))
    telling = [
        test
        for test in rows
        if total[test] < len(tests)
        and (rows[test] > 1 or test.frailty == 0)
        # While every row has as many, their places are a better guide than their looks.
        and (not is_even or test.frailty < 1 + (total[test] == rows[test] == len(siblings)))
        and not (test.kind == "child" and (are_boxes or total[test] > rows[test]))
    ]
    # What each row has once is one place in all of them, whatever else a row calls it.
    in_each = {t for t in telling if total[t] == rows[t] == len(siblings) > 2 and t.kind != "child"}
    return sorted(
        telling,
        key=lambda t: (
            t not in in_each,
            t.frailty,
            t.kind == "child",
            total[t] > rows[t],
            -rows[t],
        ),
    )


def _those(siblings: Families, wanted: set[Element]) -> Families:
    kept = ((n, [part for part in family if part in wanted]) for n, family in siblings.items())
    return {number: family for number, family in kept if family}


def _none_of(taken: list[Test], among: set[Test], tests: dict[Element, list[Test]]) -> str:
    excluded = [written(test, tests) for test in taken if test in among]
    return f"[not({' or '.join(excluded)})]" if excluded else ""


def _by_label_or_place(step: str, siblings: Families) -> Iterator[tuple[Element, Step]]:
    """Tell apart siblings that the markup does not: by what they say, or at last by their order."""
    families = list(siblings.values())
    if max(map(len, families)) == 1:
        yield from ((family[0], Step(step)) for family in families)
        return
    if worded := _without_punctuation(siblings):
        yield from _by_label_or_place(step + _WORDED, worded)
        return
    are_links = families[0][0].tag == "a"
    if are_links and (captions := link_captions(families)):
        named = {text: Step(f'{step}{BY_CAPTION}"{text}"]') for text in captions}
        yield from ((link, named[link.text]) for family in families for link in family)
        return
    if are_tags(families):
        yield from ((link, Step(step, is_many=True)) for family in families for link in family)
        return
    if are_links and (start := _start_of_series(families)) is not None:
        series = Step(f"{step}[position() > {start}]" if start else step, is_many=True)
        for family in families:
            for place, link in enumerate(family, 1):
                own = Step(f"{step}[{place}]", is_positional=True)
                yield link, series if place > start else own
        return
    labels = repeated_leads(families)
    labelled = {p: lead for f in families for p in f if labels and (lead := lead_of(p)) in labels}
    for part, lead in labelled.items():
        yield part, Step(step + starts_with(lead, labels), lead)
    rest = [left for family in families if (left := [p for p in family if p not in labelled])]
    if labels and rest and all(_is_one_text(part) for family in rest for part in family):
        tests = " or ".join(starts_with(lead, labels)[1:-1] for lead in sorted(labels))
        steps = _by_order(f"{step}[not({tests})]", rest)
    elif labels:
        steps = _by_order(step, families)
    else:
        steps = (_by_folder if are_links else _by_form)(step, families) or _by_order(step, families)
    yield from ((part, own) for part, own in steps.items() if part not in labelled)


def _by_folder(step: str, families: list[list[Element]]) -> dict[Element, Step]:
    """Align links by where they lead, if no two in a row lead into one folder."""
    found = {link: _FOLDER.match(link.href) for family in families for link in family}
    folders = {link: folder[0] for link, folder in found.items() if folder and link.size}
    distinct = sorted(set(folders.values()))
    if (
        len(folders) < len(found)
        or len(distinct) != max(map(len, families))
        or any(other.startswith(one) for one, other in pairwise(distinct))
        or any(len({folders[link] for link in family}) < len(family) for family in families)
    ):
        return {}
    return {
        link: Step(f'{step}{_BY_FOLDER}"{folder}")]', is_positional=True)
        for link, folder in folders.items()
    }


def _by_order(step: str, families: list[list[Element]]) -> dict[Element, Step]:
    """Lines that only their order tells apart have a place only where none can be missing."""
    count = max(map(len, families))
    are_alike = count > 1 and _are_interchangeable(families)
    are_lines = count > 1 and (are_alike or _are_plain_lines(families))
    if are_lines and any(len(family) < count for family in families):
        parts = [part for family in families for part in family]
        has_marks = any(part.size and not re.search(r"\w", part.text) for part in parts)
        if are_alike or all(map(_is_one_text, parts)):
            together = Step(step + _WORDED * has_marks, is_positional=True, is_many=True)
            return dict.fromkeys(parts, together)
        are_lines = False
    tests = [at_place(n, count) if are_lines else f"[{n}]" for n in range(1, _MAX_REPEATS + 1)]
    steps = [Step(step + test, is_positional=True) for test in tests]
    return {part: own for family in families for part, own in zip(family, steps, strict=False)}


def _are_interchangeable(families: list[list[Element]]) -> bool:
    """Say whether short siblings are all built alike, as links into one folder are."""
    parts = [part for family in families for part in family]
    if len(families) < 2 or not all(0 < part.size < LONGEST_LINE for part in parts):
        return False
    counts = [*map(len, families)]
    is_regular = counts.count(max(counts)) >= USUAL * len(counts)
    if not (parts[0].links or (is_regular and parts[0].tag not in INLINE)):
        return False  # They may be the pieces of one text.
    shapes = (tuple((e.kind, link_form(e.link) if e.link else "") for e in p.walk()) for p in parts)
    usual = next(shapes)
    if not all(shape == usual for shape in shapes) or not all(
        re.search(r"\w", p.text) for p in parts
    ):
        return False
    shared = set(parts[-1].ancestors())
    row = [parts[0], *(outer for outer in parts[0].ancestors() if outer not in shared)][-1]
    return not parts[0].links or parts[0].first_link != row.first_link  # That is never missing.


def _are_plain_lines(families: list[list[Element]]) -> bool:
    """Say whether siblings are values, and not links, boxes or the paragraphs of one text."""
    texts = [
        [
            p
            for p in family
            if _is_one_text(p) and p.size > p.linked_size and re.search(r"\w", p.text)
        ]
        for family in families
    ]
    inside = (e for found in texts for p in found for child in p.children for e in child.walk())
    if len({e.kind for e in inside if e.size and (e.kind != e.tag or e.tag in HEADINGS)}) > 1:
        return False  # The markup within them says which is which.
    passages = [sum(part.size >= LONGEST_LINE for part in found) for found in texts]
    most = max(map(len, texts))
    is_regular = sum(len(found) == most for found in texts) >= USUAL * len(texts)
    is_prose = max(passages) > 1 or (sum(passages) * 2 > len(texts) and not is_regular)
    return 1 < most <= _MOST_LINES and not is_prose


def _without_punctuation(siblings: Families) -> Families:
    """Return the texts with words, if only the brackets or commas of some rows put them askew."""
    texts = (part for family in siblings.values() for part in family if part.tag == TEXT)
    worded = _those(siblings, {text for text in texts if re.search(r"\w", text.text)})
    if len(worded) < len(siblings) or len(set(map(len, worded.values()))) > 1:
        return {}
    places = {tuple(map(siblings[number].index, family)) for number, family in worded.items()}
    return worded if len(places) > 1 else {}


def are_tags(families: list[list[Element]]) -> bool:
    """Say whether rows have any number of links into one folder, which other rows have too."""
    parts = [part for family in families for part in family]
    if not all(part.links == 1 and part.linked_size == part.size > 0 for part in parts):
        return False
    if all("tag" in (part.attributes.get("rel") or "").split() for part in parts):
        return True
    links = [part.first_link for part in parts]
    form, count = Counter(map(link_form, links)).most_common(1)[0]
    by_row = ({part.first_link for part in family} for family in families)
    in_rows = [link for found in by_row for link in found if link_form(link) == form]
    is_open_ended = len(set(map(len, families))) > 1 and len(set(in_rows)) < len(in_rows)
    return is_open_ended and count > USUAL * len(links)


def _start_of_series(families: list[list[Element]]) -> int | None:
    """Return the place from which like links are listed with commas, as many as a row has."""
    longest = max(families, key=len)
    start = len(longest) - 1
    while start and _are_listed(longest[start - 1], longest[start]):
        start -= 1
    rests = [family[start:] for family in families]
    is_series = all(_are_listed(*pair) for rest in rests for pair in pairwise(rest))
    # Where a single row has any, the others have none.
    is_open_ended = len(set(map(len, rests))) > 1 or len(rests) == 1
    return start if is_series and is_open_ended and start < len(longest) - 1 else None


def _are_listed(one: Element, other: Element) -> bool:
    between = one.node.next
    if between is None or between.next is None or between.next.mem_id != other.node.mem_id:
        return False
    is_comma = (between.text_content or "").strip() in (",", "、", "،")
    return is_comma and one.size > 0 and link_form(one.href) == link_form(other.href)


def _by_form(
    step: str, families: list[list[Element]], are_siblings: bool = True
) -> dict[Element, Step]:
    """Align bare lines by what they say. A line with a clear form, as of a price, goes by that."""
    parts = [part for family in families for part in family]
    if max(map(len, families)) > _MOST_LINES or not all(map(_is_line, parts)):
        return {}
    texts = {part: part.source_text or part.node.text() for part in parts}
    if not all(any(map(str.isalnum, text)) for text in texts.values()):
        return {}
    ends = (end[1] for end in map(_UNIT.search, texts.values()) if end)
    units = [
        rf"\d\s*{unit.rstrip('s')}s?\W*$" for unit, _ in Counter(ends).most_common(_MOST_LINES)
    ]
    found: dict[Element, Step] = {}
    forms: list[str] = []
    for form in (*_CLEAR_FORMS, *units):
        having = {part for part in parts if re.search(form, texts[part])}
        if having and having.isdisjoint(found) and _are_one_field(having, families):
            found |= dict.fromkeys(having, Step(f'{step}[re:test(., "{form}")]'))
            forms.append(form)
    step += f'[not(re:test(., "{"|".join(forms)}"))]' if forms else ""
    rest = [left for family in families if (left := [p for p in family if p not in found])]
    if not rest:
        return found
    vague = _by_vague_form(step, rest, texts) if are_siblings else {}
    return found | (vague or (_by_order(step, rest) if forms else {}))


def _are_one_field(lines: set[Element], families: list[list[Element]]) -> bool:
    """No row has two of them, and a row that has none has fewer lines, not another in its place."""
    counts = [(sum(part in lines for part in family), len(family)) for family in families]
    fullest = max(length for count, length in counts if count)
    return all(count == 1 or (count == 0 and length < fullest) for count, length in counts)


def _by_vague_form(
    step: str, families: list[list[Element]], texts: dict[Element, str]
) -> dict[Element, Step]:
    """A row that has all the lines goes by their order, and any other by hints such as digits."""
    count = max(map(len, families))
    full = [[texts[part] for part in family] for family in families if len(family) == count]
    forms = {place: form for place in range(count) if (form := _form_at(place, full))}
    if not forms or count == 1:
        return {}
    steps, others = {}, [place for place in range(count) if place not in forms]
    for place, form in forms.items():
        in_full_row = f"last() = {count} and position() = {place + 1}"
        steps[place] = Step(f'{step}[{in_full_row} or last() != {count} and re:test(., "{form}")]')
    formed = f're:test(., "{"|".join(forms.values())}")'
    among = " or ".join(f"position() = {place + 1}" for place in others)
    rest = f"{step}[last() = {count} and ({among}) or last() != {count} and not({formed})]"
    for rank, place in enumerate(others, 1):
        steps[place] = Step(rest + at_place(rank, len(others)), is_positional=True)
    is_in_doubt = False
    found: dict[Element, Step] = {}
    for family in families:
        places, free = list(range(count)), iter(others)
        if len(family) < count:
            fits = ([p for p, form in forms.items() if re.search(form, texts[e])] for e in family)
            places = [p for fit in fits for p in fit or [next(free, -1)]]
            if -1 in places or len(places) != len(family) or places != sorted(set(places)):
                return {}
            is_in_doubt |= 0 < len(set(places).intersection(others)) < len(others)
        found.update(zip(family, map(steps.__getitem__, places), strict=True))
    if is_in_doubt:
        together = Step(rest, is_positional=True, is_many=True)
        return {part: together if own.is_positional else own for part, own in found.items()}
    return found


def _is_line(part: Element) -> bool:
    return _is_one_text(part) and part.size < LONGEST_LINE


def _is_one_text(part: Element) -> bool:
    """Say whether it is one block of text, and no piece of a sentence with stressed words."""
    if part.tag == TEXT and part.parent:
        return any(child.tag not in INLINE for child in part.parent.children)
    inside = list(part.walk())
    texts = sum(p.tag == TEXT and p.size > 0 for inner in inside for p in inner.parts)
    is_wrapped = texts == 1 and not (part.links or part.images)
    return is_wrapped or all(inner.tag in INLINE for inner in inside[1:])


def _form_at(place: int, rows: list[list[str]]) -> str:
    """Return a pattern that the line at a place has in all the rows, and no other line."""
    own = [row[place] for row in rows]
    others = [text for row in rows for text in row[:place] + row[place + 1 :]]
    words = re.findall(r"[^\W\d_]+", own[0]) if len(rows) > 1 else []
    ends = [rf"^\W*{words[0]}\b", rf"{words[-1].rstrip('s')}s?\W*$"] if words else []
    for form in (*ends, *_VAGUE_FORMS):
        search = re.compile(form).search
        if all(map(search, own)) and not any(map(search, others)):
            return form
    return ""


def _labelled_values(members: list[Element]) -> dict[Element, Step]:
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
    steps = dict.fromkeys(names, Step(""))
    for label, name, value in pairs:
        test = starts_with(label, set(counts))
        start = "text()" if name.tag == TEXT else name_test(name)
        step = f"{start}{test}/following-sibling::{name_test(value)}[1]"
        if name.tag == TEXT and value.tag == TEXT:
            continue
        steps[value] = Step(step, label)
    return steps


def name_test(part: Element) -> str:
    if part.tag == TEXT:
        return "text()[normalize-space()]"
    if _NAME.fullmatch(part.tag):
        return part.tag
    return f'*[name()="{NOT_IN_NAME.sub("_", part.tag)}"]'


def tests_of(part: Element) -> list[Test]:
    tests = [
        Test(name, value, 0)
        for name in NAMING_ATTRIBUTES
        if (value := part.attributes.get(name)) and _VALUE.fullmatch(value) and not frailty(value)
    ]
    tests += [Test("class", name, frailty(name)) for name in part.classes]
    inner = dict.fromkeys(child.tag for child in part.children[:8] if child.tag != "br")
    tests += [Test("child", tag, 1) for tag in inner if _NAME.fullmatch(tag)]
    return [*tests, *_icon_tests(part)]


def _icon_tests(part: Element) -> Iterator[Test]:
    """An icon labels the value that it stands in, or before, as a bed does "3"."""
    if not (part.parent and 0 < part.size < LONGEST_LINE):
        return
    icons = [(_OWN_ICON, child) for child in part.children[:3]]
    line = part.parent.parts
    if 3 < len(line) <= 2 * _MOST_LINES and not any(icon.size for icon in line[::2]):
        icons.append((_ICON_BEFORE, line[line.index(part) - 1]))
    for way, icon in icons:
        if not (icon.size or icon.links):
            yield from (Test(way, name, 1) for name in icon.classes if ICON.fullmatch(name))


def written(test: Test, among: Iterable[Element]) -> str:
    """Return the shortest condition that is true of just those elements that pass the test."""
    if test.kind == "child":
        return test.value
    if test.kind in (_OWN_ICON, _ICON_BEFORE):
        return f'{test.kind}[contains(concat(@class, " "), "{test.value} ")]'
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


def record_slots(group: Group, rows: list[Element], headers: Columns) -> list[Slot]:
    """`rows` are those of the group's rows that are read, and give the members their numbers."""
    leads = _lead_slots(rows)
    if group.leads:
        members = {number: group.leads[row] for number, row in enumerate(rows)}
        leads = [
            Slot(f"./preceding-sibling::{name_test(members[0])}[normalize-space()][1]", members)
        ]
    own = [Slot(".", dict(enumerate(rows)))]
    if group.grids:
        own = _cell_slots(group.grids, rows, headers)
    elif group.names:
        own = [_under_div(cell, group) for cell in own[0].children]
    if label := _shared_label([own[0].members.get(n) for n in range(len(rows))]):
        for slot in own[1:2]:
            slot.label = slot.label or label
    taken = {text for slot in leads for text in slot.members.values()}
    return [*leads, *own, *_tail_slots(group, rows, taken)]


def _under_div(slot: Slot, group: Group) -> Slot:
    """Make a cell of a table of `div` go by its header, if that is the first of its siblings."""
    label, path = group.names.get(slot.first.position, ""), slot.xpath
    if label and '"' not in label and group.rows[0].position == 2 and not slot.is_named:
        header = f'../../*[1]/*{BY_CAPTION}"{label}"]'
        path = f"./*[position() = count({header}/preceding-sibling::*) + 1][{header}]"
    return Slot(path, slot.members, label=label, is_cell=True)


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


def _cell_slots(grids: dict[Element, Grid], rows: list[Element], headers: Columns) -> list[Slot]:
    members: dict[int, dict[int, Element]] = defaultdict(dict)
    for number, row in enumerate(rows):
        previous = None
        for column, cell in sorted(grids[row].columns[row].items()):
            if cell is not previous:
                members[column][number] = previous = cell
    names: dict[int, str] = {}
    for grid in dict.fromkeys(grids.values()):
        names = grid.names | names
    written = headers.names(rows[0].node) if grids[rows[0]].header else []
    slots, seen = [], Counter[str]()
    for column, cells in sorted(members.items()):
        slot = Slot(".", cells, label=names.get(column, ""), is_cell=True)
        if column < len(written):
            seen[header := written[column] or slot.label] += 1
            under = (
                (headers.cells(rows[n].node, header, seen[header]), cell)
                for n, cell in cells.items()
            )
            if all(found and found[0].mem_id == cell.node.mem_id for found, cell in under):
                slot.column = column_selector(header, seen[header])
        if not slot.column:
            slot.xpath = _cell_path(column, cells, rows)
        slots.append(slot)
    return slots


def _cell_path(column: int, cells: dict[int, Element], rows: list[Element]) -> str:
    """Return the path to a cell with no header. Spans may move it, or put it into a row above.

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
    lines = {test: _lines_after(rows, test, kinds, guard) for test, count in kinds if count == 2}
    for (test, count), members in kinds.items():
        first = next(iter(members.values()))
        if lines.get(test):
            yield from lines[test] if count == 1 else ()
            continue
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


def _lines_after(
    rows: list[Element], test: str, kinds: dict[tuple[str, int], dict[int, Element]], guard: str
) -> list[Slot]:
    """Return slots for the like lines that follow each row, which no markup tells apart."""
    families: Families = defaultdict(list)
    for (kind, _), members in kinds.items():
        for number, part in members.items() if kind == test else ():
            families[number].append(part)
    parts = [part for family in families.values() for part in family]
    are_apart = all(_is_one_text(part) and _starts_line(part) for part in parts)
    if not (are_apart and _are_plain_lines([*families.values()])):
        return []
    step = f"/following-sibling::node()[self::{_row_test(rows)} or self::{test}][1]/self::{test}"
    if parts[0].tag == rows[0].tag:
        step = f"/following-sibling::{test}[1]{guard}"
    elif all(f[-1].position == rows[n].position + len(f) for n, f in families.items()):
        step = f"/following-sibling::*[1]/self::{test}"  # Far quicker in a long list.
    first = "." + step
    if all(_are_parted_by_breaks(rows[n], family) for n, family in families.items()):
        first = f"./following-sibling::node()[1]/self::{test}"
        step = f"/following-sibling::node()[1]/self::br{first[1:]}"
    # One more than any row has, so that a later row with more is noticed.
    chain = (first + step * count for count in range(max(map(len, families.values())) + 1))
    path, lists = f"({' | '.join(chain)})", list(families.values())
    steps = _by_form(path, lists, are_siblings=False) or _by_order(path, lists)
    slots: dict[Step, Slot] = {}
    for number, family in families.items():
        for part, own in ((part, steps[part]) for part in family if part in steps):
            slot = Slot(own.xpath, is_many=own.is_many, is_positional=own.is_positional)
            (slot := slots.setdefault(own, slot)).members.setdefault(number, part)
            slot.every.setdefault(number, []).append(part)
    return list(slots.values())


def _are_parted_by_breaks(row: Element, lines: list[Element]) -> bool:
    """Say whether bare texts follow a row directly, with one `<br>` between each two."""
    assert row.parent
    start = row.parent.parts.index(row, row.position - 1) + 1
    after = row.parent.parts[start : start + 2 * len(lines) - 1]
    return lines[0].tag == TEXT and after[::2] == lines and all(p.tag == "br" for p in after[1::2])


def _starts_line(part: Element) -> bool:
    before = part.node.prev
    return part.tag not in INLINE or (before is not None and before.tag not in (*INLINE, "-text"))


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
