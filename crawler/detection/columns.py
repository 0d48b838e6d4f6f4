"""Which of a list's slots are columns, and what is read from each: a text, a link or an image."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from statistics import fmean

from crawler.detection.elements import (
    EMPHASIS,
    HEADINGS,
    INLINE,
    LINK_ATTRIBUTES,
    LONGEST_LINE,
    TEXT,
    USUAL,
    Element,
    is_prefix,
    label_of,
    link_captions,
    link_form,
    repeated_leads,
)
from crawler.detection.slots import BY_CAPTION, Slot, are_tags
from crawler.extraction.numbers import CURRENCY

PIECE = re.compile(r"\S+(?: \S+)*")  # In text of fixed width, two spaces part the columns.
_CUT_SHORT = re.compile(r"\s*(?:\.\.\.|…)$")
_CENTS = re.compile(r"[.,]\d\d")
DECIMAL = re.compile(r"\d+ [.,]\d+|\d+[.,] \d+")  # With its fraction in an element of its own.
_HIT = re.compile(r"(?:search\w*?[-_]?)?(?:match|hit|term|highlight(?:ed)?|hilite)", re.IGNORECASE)
_DASHES = set("-–—~〜～")
_LONGEST_VALUE = 40  # Characters.
_WRITTEN = {"p", "ul", "ol", "blockquote", TEXT, *HEADINGS, *EMPHASIS}
_SELDOM = 0.4  # In passages, what a smaller share of the rows has is a quotation or the like.
_MOST_LINKS = 6  # That are read from one text.

_AMOUNT = r"\d[\d.,'\s]*(?:,-)?"
_MONTH = (
    r"(?:jan|feb|f[eé]v|m[aä]r|a[pbv]r|ma[yig]|ju[nli]|aug|a[og][oû]|se[pt]|o[cku]t|nov|d[eéi][czs]"
    r"|ene|янв|фев|мар|апр|ма[йя]|июн|июл|авг|сен|окт|ноя|дек)[^\W\d]{0,7}\.?"
)
_KINDS = {
    "price": re.compile(rf"\D{{0,8}}{CURRENCY}\s*{_AMOUNT}.{{0,12}}|{_AMOUNT}{CURRENCY}.{{0,8}}"),
    "date": re.compile(
        r"\D{0,14}(?:\d\d?:\d\d,? )?"
        r"(?:\d{4}\s?[-/.年년]\s?\d\d?\s?[-/.月월]\s?\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
        rf"|\d\d?(?:\w\w|\.)?[ -](?:de )?{_MONTH},?[ -](?:de )?\d{{2,4}}"
        rf"|{_MONTH} \d\d?\w{{0,2}},? \d{{4}}"
        r"|\d+ \w+ ago).{0,16}",
        re.IGNORECASE,
    ),
}


@dataclass(eq=False)
class Column:
    slot: Slot
    attribute: str = ""  # With none, the column is the members' text.
    name: str = ""
    piece: int = 0  # Which of the values in a line of fixed width, from 1.
    is_whole_cell: bool = False  # It is all that a person reads under a header.

    @property
    def is_link(self) -> bool:
        return self.attribute in LINK_ATTRIBUTES.values()

    @property
    def is_image(self) -> bool:
        return self.attribute == "src"

    @property
    def is_text(self) -> bool:
        return not (self.is_link or self.is_image)

    @cached_property
    def values(self) -> dict[int, str]:
        found = ((number, self._value(member)) for number, member in self.slot.members.items())
        return {number: value.strip() for number, value in found if value}

    @cached_property
    def is_spelled_address(self) -> bool:
        """Say whether its texts are addresses, which a link beside them may have too."""
        starts = ("http://", "https://", "/") if self.attribute else ("http://", "https://")
        return self.is_text and all(value.startswith(starts) for value in self.values.values())

    @cached_property
    def gist(self) -> dict[int, str]:
        """What any mention of a value has: a text without its label, the end of an address."""
        if self.is_spelled_address or not self.is_text:
            return {n: _last_step(value) for n, value in self.values.items()}
        label = self.slot.label if is_prefix(self.slot.label) else ""
        return {n: value.removeprefix(label).strip(" ,|") for n, value in self.values.items()}

    def _value(self, member: Element) -> str | None:
        if self.attribute:
            return member.attributes.get(self.attribute)
        if self.piece:
            return "".join(PIECE.findall(member.source_text)[self.piece - 1 : self.piece])
        is_silent = self.is_whole_cell and not member.size and not member.has_muted_text
        return member.caption if is_silent else member.text


def _last_step(address: str) -> str:
    return address.partition("#")[0].rstrip("/").rpartition("/")[2]


def columns_in(slot: Slot) -> list[Column]:
    tag = slot.first.tag
    if tag == "img":
        return [Column(slot, "src")]
    if tag in LINK_ATTRIBUTES and tag != "a":
        return [Column(slot, LINK_ATTRIBUTES[tag])]
    if tag == "meta":
        return [Column(slot, "content")]
    if tag == TEXT and slot.first.parent and slot.first.parent.tag == "pre":
        count = max(len(PIECE.findall(member.source_text)) for member in slot.members.values())
        return [Column(slot, piece=n + 1) for n in range(count)] if count > 1 else [Column(slot)]
    if slot.is_many:
        return [Column(slot), *_addresses_in_lines(slot)]
    if links := _rare_list_of_links(slot):
        return [Column(links), Column(links, "href")]
    if tag != TEXT and not _is_one_value(slot):
        parts = [column for child in slot.children for column in columns_in(child)]
        if not _are_fragments(parts, slot):
            parts = _with_paragraphs_joined(parts, slot)
            return [*parts, Column(slot, "href")] if tag == "a" else parts
    is_long = any(member.size > LONGEST_LINE for member in slot.members.values())
    lines = _short_lines(slot) if is_long and _has_a_head(slot) else ()
    text = _text(slot)
    text.is_whole_cell = slot.is_cell and bool(slot.label)
    return [text, *lines, *_links_and_images(slot)]


def _addresses_in_lines(slot: Slot) -> Iterator[Column]:
    """Yield the links and the first picture of lines that share a column."""
    for tag, attribute in (("a", "href"), ("img", "src")) if slot.is_unsorted else ():
        found = {
            number: inner
            for number, lines in slot.every.items()
            if (inner := [e for line in lines for e in line.walk() if e.tag == tag])
        }
        if found:
            is_many = tag == "a" and any(inner[1:] for inner in found.values())
            firsts = {number: inner[0] for number, inner in found.items()}
            path = f"{slot.xpath}/descendant-or-self::{tag}"
            yield Column(Slot(path, firsts, slot.parent, is_many=is_many), attribute)


def _rare_list_of_links(slot: Slot) -> Slot | None:
    """Links that a few rows list, as their tags or subforums, are one value and no fields."""
    members = slot.members.values()
    if len(members) >= _SELDOM * len(slot.outermost.members) or all(m.links < 2 for m in members):
        return None
    items = [part for m in members for part in m.parts if any(map(str.isalnum, part.text))]
    families = [[e for e in m.walk(hidden_too=True) if e.tag == "a"] for m in members]
    names = [link.text for family in families for link in family if link.size <= _LONGEST_VALUE]
    is_list = len({item.kind for item in items}) == 1 and all(families)
    if not is_list or names != [item.text.strip(" ,;|") for item in items]:
        return None
    firsts = {n: family[0] for n, family in zip(slot.members, families, strict=True)}
    links = Slot(f"{slot.xpath}/descendant::a", firsts, slot, is_many=True)
    return None if link_captions(families) else links


def _are_fragments(parts: list[Column], slot: Slot) -> bool:
    """Say whether the parts are only pieces of one value, or scraps of free text."""
    if slot.is_row:
        return False
    texts = [part for part in parts if part.is_text and part.values]
    inner = {part: [*takewhile(lambda s: s is not slot, part.slot.outwards())] for part in texts}
    if len(texts) > 1 and _are_pieces(inner, slot):
        return True
    # What only a row or two have shows no pattern of its own, so it is measured by all rows.
    count = len(slot.members if len(slot.members) > 2 else slot.outermost.members)
    scraps = [part for part in texts if len(part.values) < USUAL * count]
    is_passage = any(member.size > 2 * LONGEST_LINE for member in slot.members.values())
    is_written = slot.is_named and _is_written(slot)
    least = _SELDOM * count if is_passage or is_written else 0
    usual = (part for part in texts if len(part.values) >= least or part.slot.label)
    has_fields = any(
        s.is_named or s.label or s.first.tag in (*HEADINGS, "time")
        for part in usual
        for s in inner[part]
    )
    if count > len(slot.members) and not is_written:
        return False
    return len(scraps) > (1 if is_written else 2) and not has_fields


def _is_written(slot: Slot) -> bool:
    """Say whether it holds what an editor makes: paragraphs and the like, with no names."""
    blocks = [child for child in slot.children if any(m.size for m in child.members.values())]
    is_running = any(m.size > LONGEST_LINE for m in slot.members.values())
    return (is_running or any(child.first.tag == "p" for child in blocks)) and not any(
        child.is_named or child.goes_by_content or child.first.tag not in _WRITTEN
        for child in blocks
    )


def _are_pieces(parts: dict[Column, list[Slot]], slot: Slot) -> bool:
    """A day, a month and a year are one date. `parts` has the slots from each up to the whole."""
    members = slot.members.values()
    if any(member.size > _LONGEST_VALUE or member.has_muted_text for member in members):
        return False
    texts = [member.text for member in members if member.size]
    if all(map(DECIMAL.fullmatch, texts)):
        return True
    values = [value for part in parts for value in part.values.values() if value not in _DASHES]
    if (kind := kind_of(texts)) and not any(kind_of([value]) == kind for value in values):
        return True
    # So are the ends of a range, if the markup names only the whole.
    is_named = slot.is_named and not any(s.is_named for inner in parts.values() for s in inner)
    between = {part.text for member in members for part in member.parts if part.tag == TEXT}
    return is_named and set() < between <= _DASHES and all(v[:1].isdigit() for v in values)


def _with_paragraphs_joined(parts: list[Column], slot: Slot) -> list[Column]:
    """Replace the paragraphs that follow a card's fields by one column with its whole text."""
    loose = [
        part
        for part in parts
        if part.is_text and part.slot.parent is slot and part.slot.is_positional and part.values
    ]
    rare = [part for part in loose if len(part.values) < USUAL * len(slot.members)]
    long = [part for part in loose if max(map(len, part.values.values())) > LONGEST_LINE]
    if len(rare) < 3 or not (long or len(rare) > 5):
        return parts
    least = USUAL * len(slot.members)
    usual = (p for p in parts if len(p.values) >= (2 if p.slot.label else least))
    kept = (p for p in parts if p not in rare) if slot.is_row else usual
    return [*(part for part in kept if part not in long), Column(slot)]


def _is_one_value(slot: Slot) -> bool:
    """Say whether the members are read whole, because their parts are no fields of their own."""
    members = [member for member in slot.members.values() if member.has_content]
    inner = [child for member in members for child in member.children if not child.is_hidden]
    may_have_icons = len(inner) > len(members) and not (slot.is_cell or slot.goes_by_icon)
    if may_have_icons and sum(child.goes_by_icon for child in slot.children) > 1:
        return False
    if not any(child.size or child.tag in ("br", "meta", *LINK_ATTRIBUTES) for child in inner):
        return True
    if slot.is_cell and slot.label and _is_plain_cell(slot):
        return True
    if _is_one_text(slot) or all(map(_is_phrase, members)) or _has_only_hits(members):
        return True
    children = [child for child in slot.children if any(m.size for m in child.members.values())]
    has_forms = any("re:test(" in child.xpath for child in children)
    if not (slot.is_row or has_forms) and _is_enumeration(members):
        return True
    if any(child.label for child in children) or (len(children) == 1 and children[0].is_unsorted):
        return False
    if any(child.goes_by_content for child in children) and not slot.goes_by_content:
        return False
    loose = [c for c in children if c.is_positional or c.first.tag in EMPHASIS | {TEXT}]
    rare = [
        child for child in loose if child.is_unsorted or len(child.members) < USUAL * len(members)
    ]
    if slot.is_row and any(
        c not in loose and len(c.members) >= USUAL * len(members) for c in children
    ):
        return False
    if not slot.is_row and _is_broken_text(slot, children):
        return True
    is_unmarked = all(
        c.first.tag in EMPHASIS or (c.first.tag in INLINE and not c.is_named) for c in children
    )
    return len(rare) > 2 or (bool(rare) and is_unmarked)


def _has_only_hits(members: list[Element]) -> bool:
    """Say whether all that is marked in the texts is the words that a search found."""
    marked = [child for member in members for child in member.children if child.size]
    has_text = any(part.tag == TEXT and part.size for member in members for part in member.parts)
    return bool(has_text and marked) and all(
        part.tag == "mark" or (part.tag in INLINE and any(map(_HIT.fullmatch, part.classes)))
        for part in marked
    )


def _is_broken_text(slot: Slot, children: list[Slot]) -> bool:
    """Running text in any number of lines, with what its writer quotes or lists between them."""
    usual = [c for c in children if len(c.members) >= USUAL * len(slot.members)]
    lines = [c for c in children if c.first.tag == TEXT]
    return (
        slot.is_named
        and any(line not in usual or line.is_unsorted for line in lines)
        and any(line in usual for line in lines)
        and all(max(m.size for m in child.members.values()) > LONGEST_LINE for child in usual)
    )


def _is_one_text(slot: Slot) -> bool:
    """A single text in each member, which the rows wrap in various ways or which fills a cell."""
    for member in slot.members.values():
        holders = [e for e in member.walk() for part in e.parts if part.tag == TEXT and part.size]
        if len(holders) > 1 or any(e.kind != e.tag for e in holders if e is not member):
            return False
    wrappers = [child for child in slot.children if child.first.size]
    return not slot.is_row and (slot.is_cell or len(wrappers) > 1)


def _is_enumeration(members: list[Element]) -> bool:
    """Tags, authors or paragraphs: alike, and as many as each row happens to have."""
    found = [[c for c in m.children if c.size and not label_of(c)] for m in members]
    kinds = {child.kind for children in found for child in children}
    counts = set(map(len, found))
    if len(kinds) != 1 or len(counts) < 2 or max(counts) < 2:
        return False
    leads = repeated_leads([children for children in found if children])
    return kinds.pop().partition(".")[0] in ("p", "a", "li") and not leads


def _is_plain_cell(slot: Slot) -> bool:
    """A cell under a header is one column, unless it holds a whole card."""
    members = [member for member in slot.members.values() if member.size]
    if not members:
        return True
    if all(member.text.startswith(f"{slot.label} ") for member in members):
        return False  # It repeats its header, for narrow screens.
    if any(map(_has_touching_links, members)):
        return False
    blocks = fmean(
        sum(
            any(part.tag == TEXT and part.size for part in inner.parts)
            for inner in member.walk()
            if inner.tag not in EMPHASIS and (inner.kind != inner.tag or inner.tag not in INLINE)
        )
        for member in members
    )
    return blocks < 1.8 or fmean(member.size for member in members) < 30


def _has_touching_links(element: Element) -> bool:
    """A link that touches a part of another kind is set apart by a style sheet."""
    return any(
        (one.linked_size or other.linked_size)
        and one.size > 0 < other.size
        and one.kind != other.kind
        and all(part.tag in ("a", "span") and not part.is_formatting for part in inner.parts)
        and (following := one.node.next) is not None
        and following.mem_id == other.node.mem_id
        for inner in element.walk()
        for one, other in pairwise(inner.children)
    )


def _is_phrase(element: Element) -> bool:
    """A title or a sentence with a marked word is one value, as is `$<b>12</b><sup>99</sup>`."""
    shown = [part for part in element.parts if part.size and not part.is_hidden]
    if len(shown) < 2 or not all(
        inner.tag in INLINE for inner in element.walk() if inner != element
    ):
        return False
    if _has_touching_links(element):
        return False
    is_cents = bool(_CENTS.fullmatch(shown[-1].text))
    if element.size < 14 and sum(len(part.text) > 2 for part in shown) < 2 + is_cents:
        return True
    others = {part.kind for part in shown} - EMPHASIS - {TEXT}
    if element.tag == "a" or element.tag in HEADINGS:
        return not others
    start = shown[0]
    is_sentence = start.tag == TEXT and start.size > _LONGEST_VALUE and ":" not in start.text
    return is_sentence and (not others or (others == {"a"} and shown[-1].tag == TEXT))


def _text(slot: Slot) -> Column:
    """Read around controls. A title that is cut short often stands whole in an attribute."""
    while any(member.has_muted_text for member in slot.members.values()):
        if len(parts := [c for c in slot.children if any(m.size for m in c.members.values())]) != 1:
            break
        slot = parts[0]
    members = slot.members.values()
    cut = [member for member in members if _CUT_SHORT.search(member.text[-8:])]
    if cut and all(
        (member.attributes.get("title") or "").startswith(_CUT_SHORT.sub("", member.text))
        for member in members
    ):
        return Column(slot, "title")
    return Column(slot)


def _has_a_head(slot: Slot) -> bool:
    """Say whether a passage may start with fields. One with a class, as a post's body, has none."""
    starts = (member.start for member in slot.members.values())
    is_linked = fmean(start.linked_size * 2 > start.size for start in starts) > 0.9
    return is_linked or not any(outer.is_named and outer.parent for outer in slot.outwards())


def _short_lines(slot: Slot) -> Iterator[Column]:
    """Yield the title or the number with which each row's passage starts."""
    for child in slot.children[:4]:
        sizes = [member.size for member in child.members.values()]
        if len(sizes) >= 0.9 * len(slot.members) and 0 < max(sizes) < LONGEST_LINE:
            yield Column(child)
        elif len(sizes) >= 0.9 * len(slot.members) and child.first.tag != TEXT:
            yield from _short_lines(child)


def _links_and_images(slot: Slot) -> Iterator[Column]:
    """Yield the links and the picture in members that are read as one text."""
    if slot.first.tag == "a":
        yield Column(slot, "href")
    if not any(m.children and (m.links or m.images) for m in slot.members.values()):
        return
    inside = {n: list(member.walk(hidden_too=True))[1:] for n, member in slot.members.items()}
    shown = {inner for member in slot.members.values() for inner in member.walk()}

    def column(step: str, found: dict[int, list[Element]], place: int = 0) -> Iterator[Column]:
        members = {n: some[place] for n, some in found.items() if len(some) > place}
        if members and shown.issuperset(members.values()):
            inner = Slot(f"{slot.xpath}/descendant::{step}", members, slot, is_positional=place > 0)
            yield Column(inner, "src" if inner.first.tag == "img" else "href")

    links = {n: [e for e in inside[n] if e.tag == "a" and "href" in e.attributes] for n in inside}
    families = [found for some in links.values() if (found := [a for a in some if a in shown])]
    is_passage = fmean(member.size for member in slot.members.values()) > LONGEST_LINE
    if captions := not is_passage and link_captions(families):
        for text in dict.fromkeys(a.text for family in families for a in family):
            named = {n: [a for a in some if a.text == text] for n, some in links.items()}
            yield from column(f'a{BY_CAPTION}"{text}"]', named)
    is_record = slot.is_cell or slot.is_row
    # What some texts mention or show, such as a smiley, is part of them and no field.
    is_prose = not is_record and fmean(m.size - m.linked_size for m in slot.members.values()) > 20
    are_mentions = is_prose and is_passage and _are_mentions(families, slot)
    if families and not (captions or are_mentions or are_tags(families)):
        for place in range(_MOST_LINKS if is_record else 1):
            is_usual = sum(len(family) > place for family in families) >= USUAL * len(inside)
            if is_usual or not (is_passage or is_prose):
                yield from column(f"a[@href][{place + 1}]", links, place)
    images = {n: [e for e in inside[n] if e.tag == "img"] for n in inside}
    if not is_prose or sum(map(bool, images.values())) >= _SELDOM * len(inside):
        yield from column("img[1]", images)


def _are_mentions(families: list[list[Element]], slot: Slot) -> bool:
    """Say whether the links in passages lead all over, and the rows have their own elsewhere."""
    forms = Counter(link_form(family[0].link) for family in families)
    rows = slot.outermost.members
    has_others = all(n in rows and rows[n].links > text.links for n, text in slot.members.items())
    return has_others and max(forms.values(), default=0) < USUAL * len(slot.members)


def kind_of(texts: list[str]) -> str:
    """Return "price" or "date" if most of the texts are that, and otherwise nothing."""
    sample = texts[:20]
    for kind, pattern in _KINDS.items():
        if sum(len(t) < 60 and bool(pattern.fullmatch(t)) for t in sample) > 0.6 * len(sample):
            return kind
    return ""
