"""How much the elements of a group look like records, whatever their number and place."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import fmean, median

from crawler.detection.elements import EMPHASIS, HEADINGS, INLINE, TEXT, Element, spread
from crawler.detection.groups import Group
from crawler.detection.prose import is_prose, share

_SAMPLE = 10  # Rows that are read closely.
_MAX_VALUES = 60  # In each of them.
_BY_FIELDS = (0.0, 0.2, 0.55, 0.85, 1.0)  # The richness of rows with so many fields.
_FIGURES = re.compile(r"\d\D{0,2}\d")
_PERIOD = re.compile(r"(?:[^\W\d]+ )?(?:19|20)\d\d(?: [^\W\d]+)?(?: \(\d+\))?")
_LINK, _IMAGE = "@href", "@src"


def quality_of(group: Group) -> float:
    """Return about 1 for regular rows with several fields, and 0 for what is no list."""
    sample = spread(group.rows, _SAMPLE)
    records = [group.record(row) for row in sample]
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
    quality = _richness(group, texts, has_link, has_image)
    if group.has_header:
        quality = max(quality, 0.8) * 1.3 if texts else 0.0
    else:
        quality *= _regularity(values, usual) * _evenness(records) * _distinctness(records)
    if group.leads and not group.grids:
        quality *= 0.6  # What leads the rows makes the better row.
    elif share(map(_is_heading_of_card, records)) > 0.7:
        quality *= 0.3  # On another page, a heading may have several cards.
    return quality * (0.5 if len(group.rows) == 2 else 1.0)


def _richness(group: Group, texts: list[list[str]], has_link: bool, has_image: bool) -> float:
    """Rows have several fields, with figures and a link among them. A menu has one short link."""
    first = group.rows[0]
    fields = len(texts) + has_image + (has_link and len(texts) > 1)
    has_figures = any(share(map(_FIGURES.search, column)) > 0.6 for column in texts)
    richness = _BY_FIELDS[min(fields, 4)] * (1.2 if has_figures else 0.8)
    if not has_link:
        richness *= 0.9 if group.grids or first.tag == "dt" else 0.5
    elif fields == 1:
        is_title = median(row.size for row in spread(group.rows, _SAMPLE)) > 14
        if share(map(_PERIOD.fullmatch, texts[0] if texts else [""])) > 0.8:
            return richness / 2  # An archive's menu.
        richness *= 2 if has_figures else 1.5 if is_title else 0.7
    is_word = first.tag in INLINE and not (first.children or group.tails)
    return richness / 2 if is_word or (first.tag == "td" and fields < 3) else richness


def _is_heading_of_card(record: list[Element]) -> bool:
    row, *tail = record
    has_title = (not HEADINGS.isdisjoint(k.partition(".")[0] for k in p.shape) for p in tail)
    return row.tag in HEADINGS and not row.links and any(has_title)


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


def _distinctness(records: list[list[Element]]) -> float:
    """Rows that repeat are buttons, or the labels of a larger record."""
    distinct = {(record[0].first_link, *(part.text for part in record)) for record in records}
    is_labelled = _start_with_labels([record[0] for record in records])
    return (len(distinct) / len(records)) ** 2 * (0.3 if is_labelled else 1.0)


def _start_with_labels(sample: list[Element]) -> bool:
    starts = [next((p.text for p in row.parts if p.size), "") for row in sample]
    has_few_links = share(row.links for row in sample) < 0.6
    return has_few_links and 1 < len(set(starts)) <= 0.6 * len(starts)
