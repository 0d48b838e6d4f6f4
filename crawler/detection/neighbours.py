"""Records that no one element holds: a row, the sibling that leads it, and those that follow."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, takewhile

from crawler.detection.elements import HEADINGS, INLINE, TEXT, Element, likeness
from crawler.detection.labels import opening_label

_MAX_TAIL = 12


def record_starts(siblings: list[Element]) -> list[Element]:
    """Where unlike siblings take turns, such as a title and a summary, return each first one."""
    if len(siblings) < 6 or len(siblings) < 4 * len({row.parent for row in siblings}):
        return []
    if len({_look(row) for row in siblings[:12]}) == 1:
        return []
    looks = [_look(row) for row in siblings]
    for look in dict.fromkeys(looks[:4]):
        places = [place for place, other in enumerate(looks) if other == look]
        gaps = Counter(after - before for before, after in pairwise(places))
        if len(places) < 3 or gaps[1] > len(places) / 10 or len(places) * 8 < len(siblings):
            continue
        following = Counter(looks[place + 1] for place in places[:-1])
        if likeness(look, following.most_common(1)[0][0]) < 0.5:
            return [siblings[place] for place in places]
    return []


def leads_of(rows: list[Element], header: list[Element]) -> dict[Element, Element]:
    """Return what stands before each row and belongs to it, such as a line with its number."""
    starts = set(rows)
    if rows[0].tag in INLINE:
        firsts = {row: e for row in rows if (e := _line_start_before(row)) and e not in starts}
        return firsts if len(firsts) == len(rows) else {}
    if rows[0].tag == "dt":
        return {}
    leads = {row: lead for row in rows if (lead := _before(row)) and lead not in starts}
    if len(rows) < 3 or rows[0] not in leads or leads[rows[0]] in header:
        return {}
    look = _kind_and_look(leads[rows[0]])
    leads = {row: lead for row, lead in leads.items() if _kind_and_look(lead) == look}
    after = (e for e in _siblings(rows[-1])[rows[-1].position :][:_MAX_TAIL] if e.has_content)
    is_tail = any(_kind_and_look(element) == look for element in after)
    return leads if len(leads) == len(rows) and not is_tail else {}


def tails_of(rows: list[Element], leads: dict[Element, Element]) -> dict[Element, list[Element]]:
    """Return what follows each row and belongs to it: a `dd`, a second `tr`, the rest of a line."""
    taken = set(leads.values())
    tails = {row: _own_part(row, following) for row, following in _following(rows, taken)}
    usual = Counter(kind for tail in tails.values() for kind in {part.kind for part in tail})
    least = 0.25 if rows[0].tag == "tr" else 0.6
    if max(usual.values(), default=0) < max(least * len(rows), 2):
        return {}
    # If the same comes before the first row and not after the last, it is no tail.
    lead = _before(rows[0])
    if lead and _role(lead) not in map(_role, tails.get(rows[-1], ())):
        tails = {row: [p for p in tail if _role(p) != _role(lead)] for row, tail in tails.items()}
    return {
        row: [part for part in tail if usual[part.kind] > 1 or row.tag == "dt"]
        for row, tail in tails.items()
    }


def _following(rows: list[Element], taken: set[Element]) -> Iterator[tuple[Element, list[Element]]]:
    """Yield each row that has something after it, with the siblings up to the next row."""
    starts = set(rows)
    for parent in dict.fromkeys(row.parent for row in rows if row.parent):
        places = [place for place, part in enumerate(parent.parts) if part in starts]
        for start, end in pairwise([*places, len(parent.parts)]):
            if between := parent.parts[start + 1 : min(end, start + 3 * _MAX_TAIL)]:
                yield parent.parts[start], [part for part in between if part not in taken]


def _own_part(row: Element, following: list[Element]) -> list[Element]:
    """Cut what follows a row at a rule, at a heading, or in running text at an empty line."""
    ends = {"hr", *(tag for tag in HEADINGS if row.tag not in HEADINGS or tag <= row.tag)}
    tail: list[Element] = []
    breaks = 0
    for part in takewhile(lambda part: part.tag not in ends, following):
        breaks = breaks + 1 if part.tag == "br" else 0 if part.has_content else breaks
        if breaks > 1 and row.tag in INLINE:
            break
        if part.has_content and (part.tag != TEXT or any(map(str.isalnum, part.text))):
            tail.append(part)
    return tail[:_MAX_TAIL]


def _siblings(element: Element) -> list[Element]:
    return element.parent.children if element.parent else []


def _before(row: Element) -> Element | None:
    near = _siblings(row)[max(row.position - 4, 0) : row.position - 1]
    return next((element for element in reversed(near) if element.has_content), None)


def _line_start_before(row: Element) -> Element | None:
    """Return the element just before a row, if a line starts with it."""
    near = _siblings(row)[max(row.position - 3, 0) : row.position - 1]
    if not near or near[-1].tag not in INLINE or not near[-1].size:
        return None
    return near[-1] if all(e.tag == "br" or e.tag not in INLINE for e in near[:-1]) else None


def _role(element: Element) -> object:
    """In a table every sibling is a `tr`, so its look tells a heading from a second row."""
    return _kind_and_look(element) if element.tag == "tr" else element.kind


def _kind_and_look(element: Element) -> tuple[str, frozenset[str]]:
    return element.kind, _look(element)


def _look(row: Element) -> frozenset[str]:
    """Return a row's label, or else the tags in its upper levels and how many cells it has."""
    outer = [child for child in row.children if child.has_content]
    tags = {inner.tag for child in outer for inner in (child, *child.children)} - {"br", "td"}
    if label := opening_label(row):
        return frozenset({label})
    return frozenset(tags | {str(len(row.children))} if row.tag == "tr" else tags)
