"""How much a group of elements looks like the list that a page is about."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean, median
from typing import NamedTuple

from crawler.detection.elements import EMPHASIS, HEADINGS, INLINE, TEXT, Element, spread
from crawler.detection.groups import Group
from crawler.detection.regions import Regions

_SAMPLE = 10  # Rows that are read closely.
_MAX_VALUES = 60  # In each of them.
_FULL_ROW = 400  # Characters. More text does not make a row more of a row.
_MOST_GROUPS = 40
_BY_FIELDS = (0.0, 0.2, 0.55, 0.85, 1.0)
_FIGURES = re.compile(r"\d\D{0,2}\d")
_LINK, _IMAGE = "@href", "@src"


class Ranked(NamedTuple):
    score: float
    group: Group


def rank(groups: list[Group], regions: Regions) -> list[Ranked]:
    """Return the groups that may be lists, the best first, without those that overlap a better."""
    bounds = [Ranked(_mass(g) * regions.weight(g.rows[len(g.rows) // 2]), g) for g in groups]
    bounds.sort(key=lambda bound: -bound.score)
    scored = [Ranked(bound * _quality(group), group) for bound, group in bounds[:_MOST_GROUPS]]
    scored = sorted((one for one in scored if one.score), key=lambda one: -one.score)
    chosen: list[Ranked] = []
    inside: set[Element] = set()
    around: set[Element] = set()
    for score, group in scored:
        group = _outer_records(group, scored) or group
        sample = spread(group.rows, _SAMPLE)
        if not any(row in around or not inside.isdisjoint(row.ancestors()) for row in sample):
            chosen.append(Ranked(score, group))
            inside.update(group.rows, *group.tails.values())
            around.update(inside, *(row.ancestors() for row in sample))
    return chosen


def _outer_records(group: Group, scored: list[Ranked]) -> Group | None:
    """Return the records of which the group's rows are only a part, such as a post's details."""
    sample = spread(group.rows, _SAMPLE)
    above = {outer for row in sample for outer in row.ancestors()}
    size = sum(row.size for row in group.rows)
    own = next(score for score, other in scored if other is group)
    for score, other in scored:
        if score < own / 3:
            break
        holders = sum(row in above for row in other.rows)
        if holders > 2 and size < 0.6 * sum(row.size for row in other.rows):
            return other
    return None


def _mass(group: Group) -> float:
    """Many rows count for more than the same text in a few, so a row beats the section it is in."""
    sample = spread(group.rows, 50)
    is_start = sample[0].tag in HEADINGS or sample[0].tag in ("dt", "tr", "a", "b", "strong")
    tails = group.tails if is_start else {}
    sizes = [
        row.size + sum(part.size for part in tails.get(row, ())) + 15 * bool(row.images)
        for row in sample
    ]
    typical = fmean(math.sqrt(min(size, _FULL_ROW)) for size in sizes)
    return typical * math.pow(len(group.rows), 0.85)


def _quality(group: Group) -> float:
    sample = spread(group.rows, _SAMPLE)
    records = [[row, *group.tails.get(row, ())] for row in sample]
    values = [dict(_values(record)) for record in records]
    columns: dict[str, list[str]] = defaultdict(list)
    for found in values:
        for path, value in found.items():
            columns[path].append(value)
    if group.has_header and len(sample) == 1:
        return 1.0 if len(columns) > 1 else 0.0
    usual = {path for path, found in columns.items() if len(found) * 2 > len(sample)}
    varying = [path for path in usual if len(set(columns[path])) > 1]
    texts = [columns[path] for path in varying if not path.endswith((_LINK, _IMAGE))]
    has_link = any(path.endswith(_LINK) for path in varying)
    has_image = any(path.endswith(_IMAGE) for path in varying)
    if _is_prose(group, records, texts, has_link):
        return 0.0
    fields = len(texts) + has_image + (has_link and len(texts) > 1)
    quality = _BY_FIELDS[min(fields, 4)]
    has_figures = any(_share(map(_FIGURES.search, column)) > 0.6 for column in texts)
    if fields == 1 and has_link:
        quality *= 2 if has_figures else 1.5 if median(r.size for r in sample) > 30 else 0.7
    quality *= (1.2 if has_figures else 0.8) * (1.0 if has_link or group.has_header else 0.5)
    if group.has_header:
        quality = max(quality, 0.8) * 1.3 if texts else 0.0
    else:
        quality *= _regularity(values, usual) * _evenness(records) * _distinctness(sample)
    if sample[0].tag == "td" or (sample[0].tag in INLINE and not sample[0].children):
        quality *= 0.5 if fields < 3 or sample[0].tag != "td" else 1.0
    return quality * (0.5 if len(group.rows) == 2 else 1.0)


def _values(record: list[Element]) -> Iterator[tuple[str, str]]:
    """Yield a record's texts, links and images, each with a rough path that rows can share."""
    seen: Counter[str] = Counter()
    waiting = [(part, part.tag if n else "") for n, part in enumerate(record)][::-1]
    count = 0
    while waiting and count < _MAX_VALUES:
        element, path = waiting.pop()
        value = ""
        if element.tag == TEXT:
            value = element.text if element.size > 1 or element.text.isalnum() else ""
        elif element.tag == "img":
            path, value = path + _IMAGE, str(element.attributes.values())
        elif element.link:
            value = element.link
        if value:
            key = path + _LINK if element.link else path
            seen[key] += 1
            count += 1
            if seen[key] <= 3:
                yield f"{seen[key]}{key}", value
        for part in reversed(element.parts):
            if part.has_content:
                step = "" if part.tag in EMPHASIS or part.tag == TEXT else f"/{part.tag}"
                waiting.append((part, f"{path}{part.position if part.tag == 'td' else step}"))


def _regularity(values: list[dict[str, str]], usual: set[str]) -> float:
    """Rows have the usual fields, and not many others."""
    has_usual = fmean(len(usual & found.keys()) / (len(usual) or 1) for found in values)
    is_usual = fmean(len(usual & found.keys()) / (len(found) or 1) for found in values)
    return has_usual**2 * is_usual


def _evenness(records: list[list[Element]]) -> float:
    """The parts of a page's layout differ in size far more than rows do."""
    sizes = [sum(part.size for part in record) + 20 for record in records]
    if len(sizes) > 5:
        return 1.0 if max(sizes) < 0.8 * sum(sizes) else 0.3
    return min(1.0, 4 * min(sizes) / max(sizes))


def _distinctness(sample: list[Element]) -> float:
    """Rows that repeat are buttons, or the labels of a larger record."""
    return (len({(row.text, _first_link(row)) for row in sample}) / len(sample)) ** 2 * (
        0.4 if _start_with_labels(sample) else 1.0
    )


def _start_with_labels(sample: list[Element]) -> bool:
    starts = [next((p.text for p in row.parts if p.size), "") for row in sample]
    has_few_links = _share(row.links for row in sample) < 0.6
    return has_few_links and 1 < len(set(starts)) <= 0.6 * len(starts)


def _first_link(row: Element) -> str:
    return next(inner.link for inner in row.walk() if inner.link) if row.links else ""


def _is_prose(
    group: Group, records: list[list[Element]], texts: list[list[str]], has_link: bool
) -> bool:
    """An article's paragraphs, its sections, and the links and stressed words in its sentences."""
    first = group.rows[0]
    if group.grids or first.tag == "dt":
        return False
    if first.tag == "p" or first.tag in INLINE:
        loose = [[p for p in (*r[0].parts, *r[1:]) if p.tag == TEXT] for r in records]
        if first.tag in INLINE and _share(loose) > 0.5 and group.tails:
            lines = sum(c.tag == "br" for p in {r.parent for r in group.rows} if p for c in p.parts)
            return lines < len(group.rows) - 1 or not has_link
        if first.tag == "p":
            leads = [_first_part(r[0]).tag != TEXT or r[0].size < 120 for r in records]
            has_lines = _share(any(c.tag == "br" for c in r[0].children) for r in records) > 0.7
            is_linked = _share(any(part.links for part in r) for r in records) > 0.75
            return not (is_linked and (has_lines or _share(leads) > 0.75)) and not (
                has_lines and _share(_first_part(r[0]).tag != TEXT for r in records) > 0.75
            )
    short = [column for column in texts if median(map(len, column)) < 60]
    is_section = first.tag in HEADINGS or _first_part(first).tag in HEADINGS
    is_marked_up = first.tag not in HEADINGS and any("." in kind for kind in first.shape)
    return is_section and not has_link and len(short) < 2 and not is_marked_up


def _first_part(element: Element) -> Element:
    return next((part for part in element.parts if part.size), element)


def _share(found: Iterable[object]) -> float:
    return fmean(map(bool, found))
