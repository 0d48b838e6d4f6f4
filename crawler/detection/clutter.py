"""Thins out a list's columns: one for each thing, and none that says nothing."""

import re
from collections import Counter, defaultdict
from functools import reduce

from crawler.detection.columns import Column, kind_of
from crawler.detection.controls import SHOWS
from crawler.detection.elements import HEADINGS, TEXT, USUAL, Element, is_prefix, link_form
from crawler.detection.markup_names import words_in
from crawler.detection.slots import BY_CAPTION, Slot

_ICON = re.compile(r"icon|\.svg|\.gif")
_LONG_PICTURE_NAME = re.compile(r".{16,}\.(?:jpe?g|png|webp)")
_MAX_COLUMNS = 40
_COUNTER = re.compile(r"\d+(?:[.)]|[^\W\d])")
_LEAST_COUNTED = 5  # Fewer numbers may agree by chance.
_FORMATTING = re.compile(r"/(?:font|span|b|strong|em|i|u|center|p)(?=/|$)")

# These may be the same in every row of one page, and differ on the next.
_FIELDS = {"author", "availability", "brand", "category", "date", "location", "price", "status"}
_FIELDS |= {"stock", "condition", "city", "country", "type", "state", "company", "rating", "year"}


def without_clutter(columns: list[Column], row_count: int) -> list[Column]:
    """Leave out the columns that say nothing, or nothing new."""
    found = _without_icons(_merged(columns))
    kept = {column: None for column in found if _is_named_cell(column)}
    captions: set[str] = set()
    # For each row and value, the columns that have it there.
    holders: dict[tuple[int, str], list[Column]] = defaultdict(list)
    for column in sorted(found, key=lambda c: (c not in kept, *_precedence(c))):
        if column not in kept:
            has_room = len(kept) < _MAX_COLUMNS or column.slot.outermost.is_cell
            if not _is_informative(column, row_count):
                if len(column.values) >= USUAL * row_count and (caption := _only_text(column)):
                    captions.add(caption)
                continue
            # What most rows say to no purpose is no value in a row of another build either.
            if not has_room or _only_text(column) in captions:
                continue
            if any(_repeats(column, c) for c in holders[next(iter(column.gist.items()))]):
                continue
        kept[column] = None
        for cell in column.gist.items():
            holders[cell].append(column)
    once = _numbered_once([column for column in found if column in kept])
    return _completed(once, row_count)


def _only_text(column: Column) -> str:
    """Return the words of a column that has no label and always says the same."""
    text, *others = {value.casefold() for value in column.values.values()} or {""}
    is_plain = column.is_text and not (column.slot.label or column.slot.is_in_heading)
    return text if is_plain and not (others or any(map(str.isdigit, text))) else ""


def _numbered_once(columns: list[Column]) -> list[Column]:
    """A "#11" says only that the row is the eleventh, which an "11." or an "11F" has said."""
    counters = [
        {n: f"#{value[:-1]}" for n, value in column.values.items()}
        for column in columns
        if len(set(column.values.values())) == len(column.values) >= _LEAST_COUNTED
        and all(map(_COUNTER.fullmatch, column.values.values()))
    ]
    return [c for c in columns if c.slot.label or c.values not in counters]


def _precedence(column: Column) -> tuple[int, bool, bool, bool]:
    """Of two columns that say the same, the fuller stays, and then the one that says it best."""
    first, values = column.slot.first, column.values.values()
    return (
        -len(values),
        first.tag == "meta" or (column.is_link and any("#" in value for value in values)),
        column.is_link and not first.size,
        column.is_text and not column.slot.label,
    )


def _without_icons(columns: list[Column]) -> list[Column]:
    """A cell with only an image holds either an icon, which is read as its words, or a picture."""
    texts = {c.slot: c for c in columns if c.is_whole_cell}
    said = Counter(cell for column in columns if column.is_text for cell in column.values.items())
    # The hint of a link that is only an icon, such as "Download case 12", is no value.
    left_out = {
        words
        for words in texts.values()
        if all(cell.links and not cell.size for cell in words.slot.members.values())
        and len(set(words.values.values())) == len(words.slot.members)
    }
    for image in (column for column in columns if column.is_image):
        cell = image.slot.outermost
        if (words := texts.get(cell)) and not any(m.size for m in cell.members.values()):
            sources, captions = set(image.values.values()), set(words.values.values())
            is_icon = len(sources) < len(image.values) or any(map(_ICON.search, sources))
            if is_icon and len(captions) == len(sources):
                left_out.add(image)
            elif len(captions) < len(sources) or all(said[c] > 1 for c in words.values.items()):
                left_out.add(words)
                image.is_whole_cell = True
    return [column for column in columns if column not in left_out]


def _merged(columns: list[Column]) -> list[Column]:
    """Join the columns of one thing that some rows wrap differently, as in a link."""
    by_origin: dict[Slot, list[Column]] = defaultdict(list)
    for column in columns:
        merged = by_origin[column.slot.outermost]
        if twin := next((other for other in merged if _are_one_thing(column, other)), None):
            merged[merged.index(twin)] = _joined(twin, column)
        else:
            merged.append(column)
    return [column for merged in by_origin.values() for column in merged]


def _completed(columns: list[Column], row_count: int) -> list[Column]:
    """Join columns of one role that give each row just one value, as rows of another build do."""
    by_role: dict[tuple[Slot, str, str], list[Column]] = defaultdict(list)
    for column in columns:
        if len(column.values) < row_count and (role := _role(column)):
            by_role[column.slot.outermost, column.attribute, role].append(column)
    for (_, _, role), rivals in by_role.items():
        # What stands in for a plain price is the reduced one, not the one that is struck out.
        rivals.sort(key=lambda c: (-len(c.values), _amount(c) if role == "price" else 0))
        for first in rivals:
            chosen, rows = [first], set(first.slot.members)
            for other in rivals:
                if rows.isdisjoint(other.slot.members):
                    chosen.append(other)
                    rows.update(other.slot.members)
            if len(rows) == row_count and sum(bool(c.slot.label) for c in chosen) < len(chosen) > 1:
                joined = reduce(_joined, sorted(chosen, key=lambda c: bool(c.slot.label)))
                columns = [joined if c is first else c for c in columns if c not in chosen[1:]]
                break
    return columns


def _role(column: Column) -> str:
    """Return what a column is to its rows, if that shows in any markup."""
    slot = column.slot
    if slot.outermost.is_cell or slot.is_many or column.piece or BY_CAPTION in slot.xpath:
        return ""
    if column.is_text and not (slot.label and slot.first.text.startswith(slot.label)):
        kind = kind_of(list(column.values.values()))
        if kind == "price" or (kind and not slot.label):
            return kind
    if any(outer.label for outer in slot.outwards()):
        return ""
    is_linked = any(outer.first.link for outer in slot.outwards())
    return "address" if not column.is_text else "title" if slot.is_in_heading and is_linked else ""


def _amount(prices: Column) -> int:
    return sum(int(re.sub(r"\D", "", price)[:12] or 0) for price in prices.values.values())


def _joined(one: Column, other: Column) -> Column:
    first, members = one.slot, one.slot.members | other.slot.members
    slot = Slot(f"({first.xpath} | {other.slot.xpath})", members, first.parent, first.label)
    return Column(slot, one.attribute)


def _are_one_thing(one: Column, other: Column) -> bool:
    if one.attribute != other.attribute or one.slot.is_many or other.slot.is_many:
        return False
    if not one.slot.members.keys().isdisjoint(other.slot.members):
        return False
    if one.slot.is_struck != other.slot.is_struck:
        return False
    if one.slot.parent is other.slot.parent and _is_variant(one.slot.first, other.slot.first):
        return True
    if _FORMATTING.sub("", one.slot.xpath) == _FORMATTING.sub("", other.slot.xpath):
        return True
    return bool(_identity(one)) and _identity(one) == _identity(other)


def _is_variant(one: Element, other: Element) -> bool:
    """Say whether links differ only in their class, as a moderator's name and a member's do."""
    are_named = one.link and other.link and one.size and other.size
    return bool(are_named) and link_form(one.link) == link_form(other.link)


def _identity(column: Column) -> list[str]:
    """Return the kinds from a column's slot out to the first that says what it is."""
    kinds = []
    for slot in column.slot.outwards():
        if not slot.parent or slot.is_positional:
            break
        if slot.first.kind not in ("a", "span", TEXT):
            kinds.append(slot.first.kind.rpartition(".")[2] + slot.label)
        if slot.is_named or slot.label or slot.first.tag in (*HEADINGS, "img", "time"):
            return kinds
    return []


def _is_named_cell(column: Column) -> bool:
    """What has a header stays, even if blank or constant on this page, unless it is a control."""
    if not column.is_whole_cell or column.is_image:
        return column.is_whole_cell
    cells = column.slot.members.values()
    inner = [e for cell in cells for e in cell.walk(hidden_too=True)]
    links = [e for e in inner if e.tag == "a"]
    if not any(char.isalnum() for value in column.values.values() for char in value):
        return not any(e.tag in ("a", "button", "img") for e in inner)
    # The same word on links to different pages, such as View, is only their caption.
    is_constant = len(set(column.values.values())) == 1
    targets = {
        link.attributes.get("href") for link in links if link.size or not column.slot.first.size
    }
    return not (is_constant and len(targets) > 1 and len(cells) > 1)


def _is_informative(column: Column, row_count: int) -> bool:
    values, slot = column.values, column.slot
    if slot.is_unsorted:
        return True  # Its values here are only each row's first line.
    if column.is_link and not any(member.link for member in slot.members.values()):
        return False
    counts = Counter(value for value in values.values() if not value.startswith("data:"))
    if not any(char.isalnum() or char in "★✓✔" for value in counts for char in value):
        return False
    worded = [value for value in counts if any(map(str.isalnum, value))]
    if column.is_text and len(worded) == 1 and is_prefix(worded[0]):
        return False  # A label, whose value has a column of its own.
    if slot.first.tag == TEXT and slot.is_positional and len(worded) < min(len(counts), 3):
        return False  # What stands between links: a comma, or an "and".
    if row_count == 1 or column.piece or slot.is_many:
        return True
    is_substantial = column.is_text and (max(map(len, counts)) > 20 or slot.is_in_heading)
    if len(counts) > 1:
        return True
    if len(values) == 1 and is_substantial:
        return True
    if len(values) == 1 and (column.is_link or (row_count > 2 and _is_name_of_link(column))):
        return not slot.is_positional or row_count < 12 or slot.outermost.is_cell
    if not column.is_text or any(s.first.tag in ("button", "label") for s in slot.outwards()):
        return False
    is_count = next(iter(counts)).isdecimal()  # As of comments, which is often a link.
    members = slot.members.values()
    # A link with the same words and target in some rows names a group that they are in.
    is_group = len(values) > 1 and len({m.href or m.first_link for m in members}) == 1
    is_badge = len(values) < USUAL * row_count and (is_count or is_group or not slot.first.links)
    is_lone_word = len(values) == 1 and next(iter(counts)).isalpha()
    is_badge &= slot.is_named or not (is_lone_word or slot.first.tag == TEXT)
    is_labelled = bool(slot.label) and not slot.is_cell and slot.first.size < 30
    names = (word for name in slot.first.classes for word in words_in(name))
    is_microdata = "itemprop" in slot.first.attributes and slot.first.tag != "meta"
    is_field = is_microdata or not _FIELDS.isdisjoint(names)
    return is_badge or is_labelled or is_field or bool(kind_of(list(counts)))


def _is_name_of_link(column: Column) -> bool:
    """A link that a single row has says little without its words, unless they are a label."""
    words, after = column.slot.first, column.slot.first.node.next
    is_label = after is not None and (after.text_content or "").startswith(":")
    return column.is_text and bool(words.link) and not (is_label or SHOWS.search(words.text))


def _repeats(column: Column, kept: Column) -> bool:
    label = column.slot.label if column.is_text or column.slot.outermost.is_cell else ""
    if column.piece or column.slot.is_unsorted or (label and label != kept.slot.label):
        return False
    is_alike = column.is_text == kept.is_text or column.is_spelled_address
    # Links to different places in one page say more than a link to that page.
    says_more = len(set(column.values.values())) > len(set(kept.values.values()))
    if says_more or not (is_alike and column.gist.items() <= kept.gist.items()):
        return False
    if column.is_text and not column.is_spelled_address:
        return True
    are_pictures = kept.is_image and not column.is_link
    if are_pictures and all(map(_LONG_PICTURE_NAME.fullmatch, column.gist.values())):
        return True  # In another folder, it is another size.
    return all(_is_same_page(value, kept.values[n]) for n, value in column.values.items())


def _is_same_page(one: str, other: str) -> bool:
    """One address may be relative, or lead to a place in the page."""
    short, long = sorted((url.partition("#")[0].lstrip("./") for url in (one, other)), key=len)
    return long == short or ("://" in long and long.split("/", 3)[-1] == short)
