"""Labels that rows repeat before their values, such as `<b>Author:</b>` or `<dt>Author</dt>`."""

import re
from collections import Counter

from crawler.detection.elements import TEXT, Element
from crawler.detection.markup_names import words_in

_PREFIX = re.compile(r"""[^\W\d][^:：\d"\xa0]{0,38}(?::(?!\S)|：)""")
_PLAIN = re.compile(r"""[^\W\d][^"\xa0]{0,39}""")
_XML_SPACE = re.compile("[ \t\r\n]+")


def label_of(part: Element) -> str:
    """Return the text of a part that is nothing but a label."""
    if not 1 < part.size <= 40 or part.links:
        return ""
    first = _first_text(part)
    text = _as_in_xpath(first)
    if first.size < part.size - 1 or not _PLAIN.fullmatch(text):
        return ""
    is_marked = part.tag in ("dt", "th", "label") or any(
        words_in(name)[-1:] in (("label",), ("key",)) for name in part.classes
    )
    return text if is_marked or part.text.endswith((":", "：")) else ""


def opening_label(element: Element) -> str:
    """Return the label that an element is, or that its first cell is."""
    is_pair = element.tag == "tr" and len(element.children) == 2
    return label_of(element.children[0] if is_pair else element)


def lead_of(part: Element) -> str:
    """Return the words with which a part starts, if they may be the label of the rest."""
    if not part.size:
        return ""
    first = _first_text(part)
    text = _as_in_xpath(first)
    if (prefix := _PREFIX.match(text)) and len(prefix[0]) < part.size:
        return prefix[0]
    is_apart = first.size < part.size and first.parent is not part
    return text if is_apart and _PLAIN.fullmatch(text) and not _is_linked(first, part) else ""


def repeated_leads(families: list[list[Element]]) -> set[str]:
    """Return the leads that are labels. Each family holds the like siblings of one row."""
    leads = [[lead_of(part) for part in family] for family in families]
    counts = Counter(lead for found in leads for lead in set(found) if lead)
    twice = {lead for found in leads for lead, n in Counter(found).items() if n > 1}
    sure = {lead for lead, count in counts.items() if count > max(1, 0.6 * len(families))} - twice
    # Among labels, a rare one is a label too. Without them it is the start of some title.
    is_labelled = bool(sure) and len(counts) <= 2 * max(map(len, families)) + 2
    if is_labelled:
        return {lead for lead in counts.keys() - twice if len(sure) > 1 or is_prefix(lead)} | sure
    return sure


def is_prefix(lead: str) -> bool:
    return lead.endswith((":", "："))


def starts_with(label: str, others: set[str]) -> str:
    """Return the XPath test for a part that starts with the label, and with none of the others."""
    if any(other != label and other.startswith(label) for other in others):
        return f'[.//text()[normalize-space()="{label}"]]'
    return f'[starts-with(normalize-space(), "{label}")]'


def _first_text(part: Element) -> Element:
    while part.tag != TEXT:
        part = next(inner for inner in part.parts if inner.size and not inner.is_hidden)
    return part


def _as_in_xpath(text: Element) -> str:
    return _XML_SPACE.sub(" ", text.source_text[:400]).lstrip(" ").rstrip()


def _is_linked(text: Element, within: Element) -> bool:
    return bool(within.links) and any(outer.link for outer in text.ancestors())
