"""Names columns after headers, labels, microdata and classes, or else after what they hold."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count
from statistics import fmean

from crawler.detection.columns import Column, kind_of
from crawler.detection.controls import SHOWS
from crawler.detection.elements import HEADINGS, TEXT, USUAL, Element, is_prefix, lead_of
from crawler.detection.markup_names import ICON, frailty, words_in
from crawler.detection.slots import BY_CAPTION, NAMING_ATTRIBUTES, Slot

_NOT_IN_NAME = re.compile(
    r"[\s!-/:-@\[-`{-~\xa0-\xbf\u2000-\u2bff\u3000-\u303f\uff01-\uff0f\uff1a]+"
)
_FILLER = re.compile(
    r"views|field|content|items?|inner|wrap(per)?|container|box|block|cell|col(umn)?|value|elem"
    r"|card|entry|list|(perma)?link|url|holder|area|main|left|right|top|bottom|color|align|center"
    r"|text|txt|row|data|inline|small|mini|big|primary|secondary|muted|ellipsis|button|with|icon"
    r"|hidden|grid|flex|underline|meta|im(?:g|age)|..?"
)
_USUAL_WORDS = re.compile(
    r"title|name|price|date|time|author|description|summary|excerpt|category|rating|brand|number"
    r"|tag|user|company"
)
_FILE_SIZE = re.compile(r"-|[\d.]+[KMGT]?")
_CELL_ROLES = ("gridcell", "cell", "rowheader")
OLD_PRICE = "old_price"
_SAME_AS = {"headline": "title", "heading": "title", "tit": "title", "desc": "description"}


def as_name(text: str) -> str:
    """Turn `Release Date:` into `release_date`, in any script."""
    name = _NOT_IN_NAME.sub("_", text.lower()).strip("_")
    return name[:40].rstrip("_") or ("number" if text.strip() in ("#", "№") else "")


def unique(names: Iterable[str]) -> list[str]:
    found: dict[str, None] = {}
    last: Counter[str] = Counter()
    for name in names:
        tries = (f"{name}_{n}" if n > 1 else name for n in count(last[name] + 1))
        free = next(free for free in tries if free not in found)
        found[free] = None
        last[name] += 1
    return list(found)


def name_columns(columns: list[Column], row: Element) -> None:
    texts = [column for column in columns if column.is_text]
    row_words = {word for name in row.classes for word in words_in(name)} - {"title", "price"}
    title = _name_texts(texts, row_words)
    _tell_apart(texts, row_words)
    _name_links([column for column in columns if column.is_link], texts, title)
    for image in (column for column in columns if column.is_image and column.is_whole_cell):
        image.name = as_name(image.slot.outermost.label)
    ordered = sorted(columns, key=_claim_to_name, reverse=True)
    for column, name in zip(ordered, unique(c.name or "image" for c in ordered), strict=True):
        column.name = name


def _claim_to_name(column: Column) -> tuple[bool, int, bool]:
    """Of columns with one name, the plain form goes to the labelled, the fuller, the worded."""
    is_labelled = bool(column.slot.label) or column.is_whole_cell
    return is_labelled, len(column.values), column.is_text and column.slot.first.size > 0


def _name_texts(texts: list[Column], row_words: set[str]) -> Column | None:
    """Name each, and return the one that is the row's title."""
    # An element that holds one column names it. One that holds several does not.
    held = Counter(slot for column in texts for slot in column.slot.outwards())
    own = {column: [s for s in column.slot.outwards() if held[s] == 1] for column in texts}
    firsts = {column.slot.outermost: column for column in reversed(texts)}
    given = {c: _given_name(c, own[c], firsts[c.slot.outermost] is c) for c in texts}
    for column in texts:
        # Its class often says what the box is, as "sale price" does.
        is_old = column.slot.is_struck and kind_of(list(column.values.values())) == "price"
        column.name = given[column] or OLD_PRICE * is_old or _class_name(own[column], row_words)
    title = _title(texts)
    is_prominent = title and (_is_heading(title) or _is_linked(title))
    if title and is_prominent and not (given[title] or _USUAL_WORDS.search(title.name)):
        title.name = ""
    for column in texts:
        column.name = column.name or _content_name(column, title)
    return title


def _tell_apart(texts: list[Column], row_words: set[str]) -> None:
    """Name a second `name`, or a column with no name, after what lies around it."""
    taken: set[str] = set()
    for column in sorted(texts, key=lambda c: len(c.values) == 1):  # One row's oddity comes last.
        around, name = list(column.slot.outwards())[1:], column.name
        outer = _class_name(around, row_words | set(name.split("_")))
        is_free = outer and all(other.name != outer for other in texts)
        if name == "info" and is_free and _USUAL_WORDS.search(outer):
            column.name = outer
        elif name in taken and name != "info" and outer:
            column.name = f"{outer}_{name}"
        taken.add(name)


def _given_name(column: Column, own: list[Slot], is_first_in_cell: bool) -> str:
    for slot in own:
        if name := as_name(slot.label or _header_by_role(slot.first)):
            return name
    for slot in own:
        for attribute in ("itemprop", "data-label", "data-title", "data-field"):
            found = {member.attributes.get(attribute) for member in slot.members.values()}
            if len(found) == 1 and (value := found.pop()) and value != "url":
                return as_name("_".join(words_in(value.split()[0]))) or as_name(value)
    leads = {lead_of(member) for member in column.slot.members.values()}
    if len(leads) == 1 and is_prefix(lead := leads.pop()):
        return as_name(lead)
    return as_name(column.slot.outermost.label) if is_first_in_cell else ""


def _header_by_role(cell: Element) -> str:
    """Grids that scripts build are `div`s, which state their parts for screen readers."""
    if cell.attributes.get("role") not in _CELL_ROLES:
        return ""
    row, grid = (
        next((e for e in cell.ancestors() if e.attributes.get("role") in roles), cell)
        for roles in (("row",), ("grid", "table", "treegrid"))
    )
    cells = [e for e in row.walk() if e.attributes.get("role") in _CELL_ROLES]
    headers = [e for e in grid.walk() if e.attributes.get("role") == "columnheader"]
    return headers[cells.index(cell)].text if len(headers) == len(cells) and cell in cells else ""


def _class_name(slots: list[Slot], row_words: set[str]) -> str:
    """Return the nearest class that is a usual name for a column, or else the nearest of any."""
    found = []
    for slot in slots:
        if slot.is_row:
            break
        members = list(slot.members.values())
        names = [n for n in slot.first.classes if all(n in m.classes for m in members)]
        names += [slot.first.attributes.get(name) or "" for name in NAMING_ATTRIBUTES[-2:]]
        for name in names:
            base, _, variant = name.partition("--")
            is_own = _USUAL_WORDS.fullmatch(variant) and slot.first.start.tag == TEXT
            part = variant if is_own else base.rpartition("__")[2]
            words = words_in(part) if frailty(name) == 0 else ()
            telling = [w for w in words if not _FILLER.fullmatch(w) and w not in row_words]
            if telling:
                found.append("_".join(_SAME_AS.get(word, word) for word in telling[-2:]))
    return next((name for name in found if _USUAL_WORDS.search(name)), found[0] if found else "")


def _is_heading(column: Column) -> bool:
    return any(slot.first.tag in (*HEADINGS, "dt") for slot in column.slot.outwards())


def _is_linked(column: Column) -> bool:
    first = column.slot.first
    return first.linked_size * 2 > first.size or any(s.first.link for s in column.slot.outwards())


def _title(texts: list[Column]) -> Column | None:
    """Return the column that says what each row is: a heading, or else the longest link."""
    most = max((len(column.values) for column in texts), default=0)

    def fitness(column: Column) -> tuple[bool, bool, bool, float]:
        is_heading, is_linked = _is_heading(column), _is_linked(column)
        length = fmean(map(len, column.values.values()))
        return "title" in column.name, is_heading, is_linked, length if is_linked else 0

    usual = [
        column
        for column in texts
        if len(column.values) > 0.6 * most
        and (not _USUAL_WORDS.search(column.name) or re.search("title|name", column.name))
        and not kind_of(values := list(column.values.values()))
        and any(char.isalpha() for char in values[0] + values[-1])
    ]
    return max(usual, key=fitness, default=None)


def _content_name(column: Column, title: Column | None) -> str:
    values = list(column.values.values())
    if column is title and "://" not in "".join(values[:1]):
        return "title"
    if all(value.startswith(("http://", "https://")) for value in values):
        return "link"
    if column.slot.first.tag == "time":
        return "date"
    if kind := kind_of(values):
        return f"old_{kind}" if column.slot.is_struck else kind
    if icon := ICON.search(column.slot.xpath.partition("[not(")[0]):
        return as_name(icon[1])
    if column.piece and all(map(_FILE_SIZE.fullmatch, values)):
        return "size"
    if all(value.replace(",", "").replace(".", "").isdecimal() for value in values):
        return "number"
    is_long = fmean(map(len, values)) > (25 if column.slot.first.tag == "p" else 60)
    return "description" if is_long or column.slot.first.tag == "dd" else "info"


def _name_links(links: list[Column], texts: list[Column], title: Column | None) -> None:
    """The row's own link is `link`. Any other is named after its text."""
    near: dict[Slot, list[Column]] = defaultdict(list)
    for column in texts:
        near[column.slot.outermost].append(column)
    beside = {link: _text_beside(link, near[link.slot.outermost]) for link in links}
    tools = [link for link in links if not beside[link] and _is_tool(link)]
    main = max(
        (link for link in links if not _is_address(link)),
        key=lambda c: (
            len(set(c.values.values())) * (1.5 if beside[c] is title and c not in tools else 1),
            c not in tools,
            not beside[c],
        ),
        default=None,
    )
    for link, text in beside.items():
        labels = Counter(member.text for member in link.slot.members.values())
        about = next((slot.label for slot in link.slot.outwards() if slot.label), "")
        about = about or (link.slot.first.text if len(labels) == 1 < labels.total() else "")
        if BY_CAPTION in link.slot.xpath.rpartition("/")[2]:
            link.name = f"{as_name(link.slot.first.text)}_link"
            continue
        about = text.name if text else as_name(about[:24])
        link.name = "link" if link is main else f"{about or 'other'}_link"


def _is_tool(link: Column) -> bool:
    """Say whether it is one of several with the same words in each row, as "talk" and "log"."""
    caption, *others = {member.text for member in link.slot.members.values()}
    if others or not caption or SHOWS.search(caption) or len(link.slot.members) < 2:
        return False
    rows = link.slot.outermost.members.values()
    texts = Counter(a.text for row in rows for a in row.walk() if a.tag == "a" and a.size)
    return sum(count >= USUAL * len(rows) for count in texts.values()) > 1


def _is_address(link: Column) -> bool:
    return link.slot.first.link.startswith(("mailto:", "tel:"))


def _text_beside(link: Column, texts: list[Column]) -> Column | None:
    around = list(link.slot.outwards())
    return next((t for t in texts if t.slot in around or link.slot in t.slot.outwards()), None)
