"""How much a group of elements looks like the list that a page is about."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import fmean, median
from typing import NamedTuple

from crawler.detection.elements import EMPHASIS, HEADINGS, INLINE, TEXT, Element, likeness, spread
from crawler.detection.groups import Group, shared_names, usual_shape
from crawler.detection.prose import is_prose, share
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
    bounds = [Ranked(_mass(group) * _prominence(group, regions), group) for group in groups]
    bounds.sort(key=lambda bound: -bound.score)
    qualities = {g: _quality(g) for _, g in bounds[:_MOST_GROUPS] if not _is_layout(g, regions)}
    scored = [Ranked(bound * qualities[g], g) for bound, g in bounds if qualities.get(g)]
    scored.sort(key=lambda one: -one.score)
    chosen: list[Ranked] = []
    inside: set[Element] = set()
    around: set[Element] = set()
    for score, group in scored:
        rivals = [g for s, g in scored if s > score / 3 and qualities[g] > 0.25]
        group = next((outer for outer in rivals if _is_part_of(group, outer)), group)
        group = next((g for _, g in scored if _is_divided_by(g, qualities[g], group)), group)
        sample = spread(group.rows, _SAMPLE)
        if not any(row in around or not inside.isdisjoint(row.ancestors()) for row in sample):
            chosen.append(Ranked(score, group))
            inside.update(group.rows, *group.tails.values())
            around.update(inside, *(row.ancestors() for row in sample))
    return chosen


def _is_part_of(group: Group, outer: Group) -> bool:
    """Say whether the rows are only a part of larger records, as a post's details are."""
    if len(outer.rows) < 3 or group.size >= 0.6 * outer.size or group.has_header:
        return False
    records = set(outer.rows)
    holders = [records.intersection(row.ancestors()) for row in spread(group.rows, _SAMPLE)]
    # A list in just one of them is part of a post, unless they are the blocks of the layout.
    is_post = outer.rows[0].tag == "article" or bool(shared_names(outer.rows))
    return all(holders) and (is_post or len(set().union(*holders)) > 2)


def _is_divided_by(group: Group, quality: float, outer: Group) -> bool:
    """Say whether the outer rows are only sections of the group's list, such as its years."""
    least = 0.3 if group.has_header else 0.65
    if group is outer or not least * outer.size <= group.size <= outer.size:
        return False
    if not group.has_header and (outer.has_header or len(group.rows) < 1.5 * len(outer.rows)):
        return False
    sections = {part: row for row in outer.rows for part in (row, *outer.tails.get(row, ()))}
    counts = Counter(
        next((sections[e] for e in (row, *row.ancestors()) if e in sections), None)
        for row in group.rows
    )
    if counts.pop(None, 0) > len(group.rows) / 4 or group.has_header:
        return group.has_header and counts.total() == len(group.rows) and not outer.has_header
    # The parts of a record are the same few in each.
    is_open_ended = min(counts.values()) > 4 or max(counts.values()) > min(counts.values()) + 1
    is_linked = share(row.links for row in group.rows) > 0.8
    return is_open_ended and quality > (0.1 if is_linked else 0.5)


def _is_layout(group: Group, regions: Regions) -> bool:
    """A page's header, content and footer are siblings too, but unlike."""
    if len(group.rows) > 6 or group.has_header:
        return False
    if len({regions.is_menu(row) for row in group.rows}) > 1:
        return True
    shape = usual_shape(group.rows)
    return fmean(likeness(shape, row.shape) for row in group.rows) < 0.55


def _prominence(group: Group, regions: Regions) -> float:
    middle = group.rows[len(group.rows) // 2]
    return regions.weight(middle) * (0.7 + regions.share_of_text(group.rows))


def _mass(group: Group) -> float:
    """Many rows count for more than the same text in a few, so a row beats the section it is in."""
    sample = spread(group.rows, 50)
    is_start = sample[0].tag in (*HEADINGS, "dt", "tr", "p", "a", "b", "strong")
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
    unlinked = (columns[path] for path in varying if "/a" not in path and "@" not in path)
    if is_prose(group, records, sum(median(map(len, column)) < 60 for column in unlinked)):
        return 0.0
    fields = len(texts) + has_image + (has_link and len(texts) > 1)
    quality = _BY_FIELDS[min(fields, 4)]
    is_tabular = bool(group.grids) or sample[0].tag == "dt"
    has_figures = any(share(map(_FIGURES.search, column)) > 0.6 for column in texts)
    if fields == 1 and has_link:
        quality *= 2 if has_figures else 1.5 if median(r.size for r in sample) > 14 else 0.7
    quality *= (1.2 if has_figures else 0.8) * (1.0 if has_link else 0.9 if is_tabular else 0.5)
    if group.has_header:
        quality = max(quality, 0.8) * 1.3 if texts else 0.0
    else:
        quality *= _regularity(values, usual) * _evenness(records) * _distinctness(sample)
    if sample[0].tag == "td" or (
        sample[0].tag in INLINE and not (sample[0].children or group.tails)
    ):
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
    has_few_links = share(row.links for row in sample) < 0.6
    return has_few_links and 1 < len(set(starts)) <= 0.6 * len(starts)


def _first_link(row: Element) -> str:
    return next(inner.link for inner in row.walk() if inner.link) if row.links else ""
