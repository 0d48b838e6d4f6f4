"""Rows that lie apart from their list, because a page edited by hand nests them differently."""

import re
from collections import Counter

from crawler.detection.elements import Element, likeness, spread
from crawler.detection.groups import Group, usual_shape

_LINK_PATTERN = re.compile(r"((?:\w+://[^/]*)?[^\d?]{0,12}).*?(\.\w{2,4})?(?:[?#].*)?", re.DOTALL)


def with_strays(group: Group, root: Element) -> Group:
    """Add the elements that look like the rows, link to the same kind of page and lie near."""
    first = group.rows[0]
    if first.tag not in ("li", "p") or group.tails or group.leads:
        return group
    sample = spread(group.rows, 10)
    ((usual, count),) = Counter(map(_traits, sample)).most_common(1)
    if count < 0.6 * len(sample) or not first.links:
        return group
    shape, own = usual_shape(group.rows), set(group.rows)
    rows = [
        element
        for element in root.walk(hidden_too=True)
        if element in own
        or (
            element.tag == first.tag
            and _traits(element) == usual
            and likeness(shape, element.shape) >= 0.5
            and sum(inner.tag == first.tag for inner in element.walk()) == 1
        )
    ]
    return Group(rows) if len(rows) > len(own) else group


def _is_landmark(element: Element) -> bool:
    is_region = element.tag in ("nav", "aside", "header", "footer", "article", "main")
    return is_region or element.kind != element.tag or "id" in element.attributes


def _traits(element: Element) -> tuple[object, ...]:
    link = _LINK_PATTERN.fullmatch(element.first_link)
    named = (outer for outer in element.ancestors() if _is_landmark(outer))
    is_only_a_link = element.size == element.linked_size
    return element.kind, link and link.groups(), next(named, None), is_only_a_link
