"""The outermost slots of a record: its cells, what follows its first element, and its heading."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from crawler.detection.elements import HEADINGS, INLINE, TEXT, Element, spread
from crawler.detection.grids import Grid, cells_of, span_of
from crawler.detection.groups import Group
from crawler.detection.labels import is_prefix, label_of, lead_of, repeated_leads, starts_with
from crawler.detection.slots import Slot
from crawler.detection.xpath_tests import name_test, tests_of, written

_BOLD = ("b", "strong")
_BY_COLUMN = (
    "*[count(preceding-sibling::*[not(@colspan)]) + sum(preceding-sibling::*/@colspan) = {}]"
)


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
    """Return the path to a column's cell, which spans may move or put into a row above."""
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
        from_end = {count - place for count, place in places.items()}
        if len(from_end) == 1 and not lacking:
            after = from_end.pop()
            return f"./{tag}[last(){f' - {after}' if after else ''}]"
    above = {n: cell for n, cell in cells.items() if n not in own}
    places |= {len(c.parent.children): c.position for c in above.values() if c.parent}
    if above and set(places.values()) == {1}:
        least = min(places)
        return f"xpath:(. | preceding-sibling::tr)[*[{least}]][last()]/{tag}[1]"
    paths = [f"./{tag}[last() = {count}][{place}]" for count, place in sorted(places.items())]
    holder = " or ".join(f"count(*) = {count}" for count in sorted(places))
    if above:
        start = f"./self::tr[not({holder})]/preceding-sibling::tr[{holder}][1]"
        paths += [start + path[1:] for path in paths]
    return f"xpath:({' | '.join(paths)})" if paths[1:] else paths[0]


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
