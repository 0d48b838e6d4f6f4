"""Names columns after headers, labels, microdata and classes, or else after what they hold."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import fmean

from crawler.detection.columns import Column
from crawler.detection.elements import HEADINGS, TEXT, Element
from crawler.detection.labels import is_prefix, lead_of
from crawler.detection.markup_names import frailty, words_in
from crawler.detection.slots import Slot
from crawler.detection.values import kind_of
from crawler.detection.xpath_tests import NAMING_ATTRIBUTES

_NOT_IN_NAME = re.compile(
    r"[\s!-/:-@\[-`{-~\xa0-\xbf\u2000-\u2bff\u3000-\u303f\uff01-\uff0f\uff1a]+"
)
_FILLER = re.compile(
    r"views|field|content|items?|inner|wrap(per)?|container|box|block|cell|col(umn)?|value|elem"
    r"|card|entry|list|(perma)?link|url|holder|area|main|left|right|top|bottom|color|align|center"
    r"|text|txt|row|data|inline|small|mini|big|primary|secondary|muted|ellipsis|grid|meta|..?"
)
_USUAL_WORDS = re.compile(
    r"title|name|price|date|time|author|description|summary|excerpt|category|rating|brand|number"
)
_SAME_AS = {"headline": "title", "heading": "title", "img": "image", "desc": "description"}


def as_name(text: str) -> str:
    """Turn `Release Date:` into `release_date`, in any script."""
    name = _NOT_IN_NAME.sub("_", text.lower()).strip("_")
    return name[:40].rstrip("_") or ("number" if text.strip() in ("#", "№") else "")


def unique(names: Iterable[str]) -> list[str]:
    found: dict[str, None] = {}
    for name in names:
        numbered = (f"{name}_{n}" for n in range(2, len(found) + 3))
        found[next(free for free in (name, *numbered) if free not in found)] = None
    return list(found)


def name_columns(columns: list[Column], row: Element) -> None:
    texts = [column for column in columns if column.is_text]
    # An element that holds one column names it. One that holds several does not.
    held = Counter(slot for column in texts for slot in _outwards(column.slot))
    row_words = {word for name in row.classes for word in words_in(name)} - {"title", "price"}
    for column in texts:
        own = [slot for slot in _outwards(column.slot) if held[slot] == 1]
        column.name = _given_name(column, own, texts) or _class_name(own, row_words)
    title = _title(texts)
    for column in texts:
        column.name = column.name or _content_name(column, title)
    _name_links([column for column in columns if column.is_link], texts, title)
    for column in columns:
        column.name = column.name or "image"
    # The plain name goes to the column that most rows have.
    ordered = sorted(columns, key=lambda c: (not c.slot.label, -len(c.values)))
    for column, name in zip(ordered, unique(column.name for column in ordered), strict=True):
        column.name = name


def _outwards(slot: Slot | None) -> Iterator[Slot]:
    while slot:
        yield slot
        slot = slot.parent


def _given_name(column: Column, own: list[Slot], texts: list[Column]) -> str:
    for slot in own:
        if name := as_name(slot.label):
            return name
    for slot in own:
        for attribute in ("itemprop", "data-label", "data-title", "data-field"):
            found = {member.attributes.get(attribute) for member in slot.members.values()}
            if len(found) == 1 and (value := found.pop()) and value != "url":
                return as_name("_".join(words_in(value.split()[0]))) or as_name(value)
    leads = {lead_of(member) for member in column.slot.members.values()}
    if len(leads) == 1 and is_prefix(lead := leads.pop()):
        return as_name(lead)
    cell = list(_outwards(column.slot))[-1]
    is_first = next(c for c in texts if cell in _outwards(c.slot)) is column
    return as_name(cell.label) if is_first else ""


def _class_name(own: list[Slot], row_words: set[str]) -> str:
    for slot in own:
        if slot.xpath == ".":
            break
        members = list(slot.members.values())
        names = [n for n in slot.first.classes if all(n in m.classes for m in members)]
        names += [slot.first.attributes.get(name) or "" for name in NAMING_ATTRIBUTES[-2:]]
        for name in names:
            words = words_in(name.split("--")[0].rpartition("__")[2]) if frailty(name) == 0 else ()
            telling = [w for w in words if not _FILLER.fullmatch(w) and w not in row_words]
            if telling:
                return "_".join(_SAME_AS.get(word, word) for word in telling[-2:])
    return ""


def _title(texts: list[Column]) -> Column | None:
    """Return the column that says what each row is: a heading, or else the longest link."""
    most = max((len(column.values) for column in texts), default=0)

    def fitness(column: Column) -> tuple[bool, bool, bool, float]:
        tags = {slot.first.tag for slot in _outwards(column.slot)}
        is_heading = not tags.isdisjoint({*HEADINGS, "dt"})
        is_linked = "a" in tags or column.slot.first.linked_size * 2 > column.slot.first.size
        length = fmean(map(len, column.values.values()))
        is_first = -texts.index(column)
        return "title" in column.name, is_heading, is_linked, length if is_linked else is_first

    usual = [
        column
        for column in texts
        if len(column.values) > 0.6 * most
        and not kind_of(values := list(column.values.values()))
        and any(char.isalpha() for char in values[0] + values[-1])
    ]
    return max(usual, key=fitness, default=None)


def _content_name(column: Column, title: Column | None) -> str:
    values = list(column.values.values())
    if column is title:
        return "title"
    if column.slot.first.tag == "time":
        return "date"
    if kind := kind_of(values):
        is_struck = any(slot.first.tag in ("del", "s") for slot in _outwards(column.slot))
        return f"old_{kind}" if is_struck else kind
    if all(value.replace(",", "").replace(".", "").isdecimal() for value in values):
        return "number"
    is_long = fmean(map(len, values)) > 60 and column.slot.first.tag != TEXT
    return "description" if is_long or column.slot.first.tag == "dd" else "info"


def _name_links(links: list[Column], texts: list[Column], title: Column | None) -> None:
    """The row's own link is `link`. Any other is named after its text."""
    beside = {link: _text_beside(link, texts) for link in links}
    main = max(
        links,
        key=lambda c: (
            len(set(c.values.values())) * (1.5 if beside[c] is title else 1),
            not beside[c],
        ),
        default=None,
    )
    for link, text in beside.items():
        labels = Counter(member.text for member in link.slot.members.values())
        about = next((slot.label for slot in _outwards(link.slot) if slot.label), "")
        about = about or (link.slot.first.text if len(labels) == 1 else "")
        about = text.name if text else as_name(about[:24])
        link.name = "link" if link is main else f"{about or 'other'}_link"


def _text_beside(link: Column, texts: list[Column]) -> Column | None:
    around = list(_outwards(link.slot))
    return next((t for t in texts if t.slot in around or link.slot in _outwards(t.slot)), None)
