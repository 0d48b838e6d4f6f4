"""Puts the groups of a page in order: by their size, their place and their quality as rows."""

import math
import re
from collections import Counter
from itertools import chain, pairwise
from statistics import fmean
from typing import NamedTuple

from crawler.detection.elements import HEADINGS, INLINE, Element, likeness, spread
from crawler.detection.groups import Group, shared_names, usual_shape
from crawler.detection.prose import share
from crawler.detection.quality import quality_of
from crawler.detection.regions import Regions

_SAMPLE = 10  # Rows that are read closely.
_FULL_ROW = 400  # Characters. More text does not make a row more of a row.
_MOST_GROUPS = 40


class Ranked(NamedTuple):
    score: float
    group: Group


def rank(groups: list[Group], regions: Regions) -> list[Ranked]:
    """Return the groups that may be lists, the best first, without those that overlap a better."""
    bounds = [Ranked(_mass(group) * _prominence(group, regions), group) for group in groups]
    bounds.sort(key=lambda bound: -bound.score)
    qualities = {g: quality_of(g) for _, g in bounds[:_MOST_GROUPS] if not _is_layout(g, regions)}
    scored = [Ranked(bound * qualities[g], g) for bound, g in bounds if qualities.get(g)]
    scored.sort(key=lambda one: -one.score)
    chosen: list[Ranked] = []
    inside: set[Element] = set()
    around: set[Element] = set()
    for score, group in scored:
        rivals = [
            g for s, g in scored if s > score / 3 and qualities[g] > (0.25 if _is_post(g) else 0.5)
        ]
        group = next((outer for outer in rivals if _is_part_of(group, outer)), group)
        group = next((g for _, g in scored if _is_divided_by(g, qualities[g], group)), group)
        sample = spread(group.rows, _SAMPLE)
        if not any(row in around or not inside.isdisjoint(row.ancestors()) for row in sample):
            chosen.append(Ranked(score, group))
            inside.update(group.rows, group.leads.values(), *group.tails.values())
            around.update(inside, *(row.ancestors() for row in sample))
    return chosen


def _is_part_of(group: Group, outer: Group) -> bool:
    """Say whether the rows are only a part of larger records, as a post's details are."""
    if len(outer.rows) < 3 or group.size >= 0.6 * outer.size or group.has_header:
        return False
    records = set(outer.rows)
    holders = [records.intersection(row.ancestors()) for row in spread(group.rows, _SAMPLE)]
    # A list in just one of them is part of a post, unless they are the blocks of the layout.
    return all(holders) and (_is_post(outer) or len(set().union(*holders)) > 2)


def _is_post(group: Group) -> bool:
    return group.rows[0].tag == "article" or bool(shared_names(group.rows))


def _is_divided_by(group: Group, quality: float, outer: Group) -> bool:
    """Say whether the outer rows are only sections of the group's list, such as its years."""
    least = 0.3 if group.has_header else 0.65
    if group is outer or not least * outer.size <= group.size <= outer.size:
        return False
    if not group.has_header and len(group.rows) < 1.5 * len(outer.rows):
        return False
    sections = {part: row for row in outer.rows for part in (row, *outer.tails.get(row, ()))}
    counts = Counter(
        next((sections[e] for e in (row, *row.ancestors()) if e in sections), None)
        for row in group.rows
    )
    if counts.pop(None, 0) > len(group.rows) / 4:
        return False
    if group.has_header:
        return not (outer.has_header or (len(counts) == 1 and _is_post(outer)))
    # The parts of a record are the same few in each.
    is_open_ended = min(counts.values()) > 4 or max(counts.values()) > min(counts.values()) + 1
    is_open_ended = is_open_ended or _are_peers(group.rows)
    is_linked = share(row.links for row in group.rows) > 0.8
    if outer.has_header:
        return is_open_ended and is_linked and quality > 0.35
    return is_open_ended and quality > (0.1 if is_linked else 0.5)


def _are_peers(rows: list[Element]) -> bool:
    """Links into one folder, each with a line and a text of its own, are no parts of a record."""
    links = {row.first_link for row in rows}
    if min(len(links), len({row.text for row in rows})) < 0.8 * len(rows):
        return False
    folders = {re.sub(r"\d+|[^/]*$", "", link) for link in links}
    return len(folders) == 1 and all(
        any(e.tag == "br" for e in row.parent.children[row.position : to.position])
        for row, to in pairwise(rows)
        if row.tag in INLINE and row.parent and row.parent is to.parent
    )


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
    parts = chain(group.rows, *_likely_tails(group).values())
    is_in_link = any(outer.link for outer in middle.ancestors())
    return regions.weight(middle) * (0.7 + (0 if is_in_link else regions.share_of_text(parts)))


def _likely_tails(group: Group) -> dict[Element, list[Element]]:
    """Looking for the tails of every group would take long, and most rows hold all of a record."""
    is_start = group.rows[0].tag in (*HEADINGS, "dt", "tr", "p", "a", "b", "strong")
    return group.tails if is_start else {}


def _mass(group: Group) -> float:
    """Many rows count for more than the same text in a few, so a row beats the section it is in."""
    sample = spread(group.rows, 50)
    tails = _likely_tails(group)
    sizes = [
        row.size + sum(part.size for part in tails.get(row, ())) + 15 * bool(row.images)
        for row in sample
    ]
    typical = fmean(math.sqrt(min(size, _FULL_ROW)) for size in sizes)
    return typical * math.pow(len(group.rows), 0.85)
