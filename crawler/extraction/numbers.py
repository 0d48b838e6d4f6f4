"""Reads the number in a text or an element. Where it could be read in two ways, there is none."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import takewhile
from typing import Any, NamedTuple

from selectolax.lexbor import LexborNode

from crawler.extraction.css import ancestry
from crawler.extraction.locales import marks_of
from crawler.extraction.text import Styles, pieces_of, text_of

LONGEST = 100  # Characters: of a number, and of the text that is read on each side of it.

_SAME_AS = str.maketrans(
    "‐‑‒–﹣－\xa0\u2007\u2009\u202f’٬٫，．（）／",
    "------    ''.,.()/",
    "\xad\u061c\u200b\u200e\u200f\u2060",  # Invisible, so dropped.
)
_NUMBER = re.compile(
    r"\d{1,3}(?:[ ']\d{3}(?!\d))+(?:[.,]\d+)*|\d+(?:[.,]\d+)*|(?<![\w.,)])[.,]\d+(?![.,]?\d)"
)
# Groups of three; in India, of two before the last; in China, of four.
_WHOLE_PART = re.compile(r"\d*|[1-9]\d*(\D)(?:(?:\d{3}\1)*|(?:\d\d\1)+)\d{3}|\d{1,4}(?:,\d{4}){2,}")
CURRENCY = (
    r"(?:[A-Z]{0,3}[$¢-¥฿₠-⃀﷼＄￥元円원]|(?<![^\W\d])(?:USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|NZD|"
    r"SEK|NOK|DKK|PLN|CZK|HUF|RUB|TRY|BRL|MXN|ZAR|HKD|SGD|KRW|AED|[Kk]r|zł|Kč|Ft|Fr|R[spM]?|TL|lei|"
    r"руб|грн)(?![^\W\d])\.?)"
)
_MINUS = re.compile(rf"(?:(?:(?<!\w)-|− ?)(?:{CURRENCY} ?)?|{CURRENCY}-)\Z")
_MAYBE_MINUS = re.compile(
    rf"(?:^\s*{CURRENCY}?\s*[-—]\s*{CURRENCY}?|(?<!\w)-\w{{1,4}}\.?|\b[Mm]inus)\s*$"
)
_TRAILING_MINUS = re.compile(rf"(?: ?{CURRENCY})?(?P<gap> )?[-−] ?{CURRENCY}?\s*$")
# Matched against the text with # for the number and ¤ for a currency.
_IN_BRACKETS = re.compile(r"(?:.*:)?\s*¤? ?\( ?¤? ?# ?[¤%]? ?\) ?[¤%*]?\s*")
# What makes the digits only a part of the value: 1.2k, 3 million, 1½, 10².
_SCALED = re.compile(
    r"[KMB]\b| ?[⁰¹²³⁴-⁹⁺⁻¼-¾⅐-⅞]| ?[$€£] ?[⁰¹²³⁴-⁹]{2}|[.,][⁰¹²³⁴-⁹]|"
    r"\s?(?:k\b|[十百千万萬亿億만억](?![克米瓦卡])|"
    r"(?i:dozen|hundred|thousand|[mb]illi(?:on|ard)|mill[oó]n|milh|trillion|lakh|crore|тыс|млн|млрд|"
    r"(?:bn|mn|mil|mio|mln|mrd|tsd|lacs?)\b))"
)
# What marks a second number as a remark on the first: 4.5 out of 5, $5 (was $7), $2 per 100 g.
_REMARK = re.compile(r"[(\[+±]|/[a-z]|\b(?:of|von|sur|su|de|van|из|per|was|rrp|save|statt)\b", re.I)
_OTHER_TOPIC = re.compile(r"\b(?!hours?|feet|foot|minutes?|through|until|hasta)[^\W\d]{4}", re.I)
_TWO_WAYS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_MEASURE = re.compile(r" ?(?:[kmc]?[gml]|t|kWh?|s|%)(?!\w)")  # May well have three decimals.
_WITH_POINT = ("$", "US$", "USD", "£", "GBP")


class Notation(NamedTuple):
    """What settles whether 12.500 has decimals or thousands."""

    language: str = ""  # The page's.
    is_data: bool = False  # Written for programs, which use a decimal point.
    column: str = ""  # The decimal marks that the other values of the column show.

    def with_column(self, texts: Iterable[Any]) -> "Notation":
        texts = [text for text in texts if isinstance(text, str)]
        if not any(map(_TWO_WAYS.search, texts)):
            return self
        return self._replace(column="".join(set(map(decimal_mark_in, texts))))

    def decimal_mark(self, mark: str, currency: str, after: str) -> str | None:
        """Return the decimal mark of a number with one `mark` before its last three digits."""
        if self.column:
            return self.column if len(self.column) == 1 else None
        decimal, thousands = marks_of(self.language)
        if self.is_data and decimal == ",":
            return None
        if mark == thousands:
            return decimal
        if mark == decimal or (mark == "." and self.is_data):
            # 1.299 € may be 1299 on a page whose language is that of its template.
            return mark if not currency or (mark == "." and currency in _WITH_POINT) else None
        if decimal:
            return None
        if mark == ".":
            return "." if currency in _WITH_POINT else None
        return None if currency in ("€", "EUR") or _MEASURE.match(after) else "."


DATA = Notation(is_data=True)


def decimal_mark_in(text: str) -> str:
    """Return the decimal mark that a text's number proves, as 1,5 and 1.000.000 do; or nothing."""
    readings = [mark for mark in ".," if parse_number(text, mark) is not None]
    return readings[0] if len(readings) == 1 else ""


def parse_number(
    text: str, decimal_mark: str | None = None, notation: Notation = DATA
) -> int | float | None:
    """Return the first number in the text, with its sign, unless the rest puts it in doubt."""
    if not text.isascii():
        text = re.sub(r"\d", lambda d: str(unicodedata.decimal(d[0])), text.translate(_SAME_AS))
    if not (match := _NUMBER.search(text)) or len(digits := match[0]) > LONGEST:
        return None
    before, after = text[: match.start()][-LONGEST:], text[match.end() :][:LONGEST]
    if re.match("[.,][-—]", after):  # 1.299,- has no cents.
        decimal_mark, after = decimal_mark or after[0], after[2:]
    currency = _currency(before, after)
    if _SCALED.match(after) or _has_rival(digits, after, currency):
        return None
    if (currency or not digits.isdigit()) and re.match(r" ?[KM]\b", after):
        return None
    if currency and re.match(r" ?(?:[mbBTL]|[Cc]r)\b(?!-|/w)", after):
        return None
    if not decimal_mark and (two_ways := _TWO_WAYS.fullmatch(digits)):
        decimal_mark = notation.decimal_mark(two_ways[1], currency, after)
        if not decimal_mark:
            return None
    size, sign = _size(digits, decimal_mark), _sign(before, after, currency, digits)
    return None if size is None or sign is None else sign * size


def _currency(before: str, after: str) -> str:
    """Return the currency that stands next to a number, or an empty string."""
    match = re.search(rf"({CURRENCY})[-−( ]*$", before[-12:]) or re.match(
        rf"[) ]*({CURRENCY})", after
    )
    return match[1] if match else ""


def _has_rival(digits: str, after: str, currency: str) -> bool:
    """Say whether a second number makes a range, a fraction, a date or another price of it."""
    if not (second := _NUMBER.search(after)):
        return False
    between, rest = after[: second.start()], after[second.end() :]
    if _REMARK.search(between) and not re.fullmatch(r"[eE]\+", between):
        return False
    if _currency(between, rest):
        return not currency or second[0] != digits  # Pages repeat a price for screen readers.
    if between.strip().endswith("/"):
        is_score = second[0] in ("5", "10", "100") and not rest.startswith("/")
        return digits.isdigit() and between.strip() == "/" and not (currency or is_score)
    return not (_OTHER_TOPIC.search(between) or (currency and rest.lstrip().startswith("%")))


def _size(digits: str, decimal_mark: str | None) -> int | float | None:
    """By default the last mark is the decimal one, unless it repeats."""
    marks = re.findall("[.,]", digits)
    if not decimal_mark and marks and marks.count(marks[-1]) == 1:
        decimal_mark = marks[-1]
    whole, _, fraction = digits.partition(decimal_mark or "\0")
    if not _WHOLE_PART.fullmatch(whole) or re.search(r"\D", fraction):
        return None
    whole = re.sub(r"\D", "", whole)
    return float(f"{whole}.{fraction}") if fraction else int(whole)


def _sign(before: str, after: str, currency: str, digits: str) -> int | None:
    """Return 1 or -1; None for what may be a bullet, a count in brackets or an open range."""
    if _MINUS.search(before):
        return -1
    outline = re.sub(CURRENCY, "¤", f"{before}#{after}") if "(" in before else ""
    trailing = _TRAILING_MINUS.match(after)
    if trailing or _IN_BRACKETS.fullmatch(outline):
        is_amount = currency or re.search(r"\D\d\d", digits)  # It has cents or thousands.
        return -1 if is_amount and not (trailing and trailing["gap"]) else None
    return None if _MAYBE_MINUS.search(before) else 1


SEAM = "\u2063"  # Stands between digits of two elements, which may or may not be one number.
IN_DOUBT = "\u2064"  # Marks a text in which no number can be trusted.

_DIGIT = re.compile(r"\d")
_CURRENCY = re.compile(CURRENCY)
_CENTS_CLASS = re.compile(r"(?<![a-z])(?:cents?|centavos|decimals?|fraction|pence)(?![a-z])", re.I)
_CENTS = re.compile(rf"\s*\d\d\s*{CURRENCY}?\s*")
_WHOLE_AMOUNT = re.compile(
    rf"\D*(?P<whole>\d+|\d{{1,3}}(?P<group>[.,\s'])\d{{3}}(?:(?P=group)\d{{3}})*)"
    rf"\s*(?P<currency>{CURRENCY}?)\s*"
)
_FOOTNOTE = re.compile(r"\s*(?:\[.*\]|\(?\d+\)|[*†‡]+)\s*")
_UNIT = re.compile(r"(?:\b|\d)(?:[ckm]?m|ft|in|yd|mi)$")
# What is left beside an old price may be the saving, rather than the new price.
_NEW_PRICE = re.compile(
    rf"(?:[\s:.,→]|{CURRENCY}|(?i:was|now|only|sale|price|from))*+"
    rf"\d[\d.,]*+(?!\s*{CURRENCY}?\s*(?:%|(?i:off|less|sav|discount|rabatt|gespart)))"
)


class NumberText(str):
    """An element's text, rewritten so that `parse_number` reads it right or not at all."""

    as_shown: str


class _Piece(NamedTuple):
    text: str
    inside: list[LexborNode]  # The elements around it, within the match.
    parent: int

    def is_in(self, *tags: str) -> bool:
        return any(element.tag in tags for element in self.inside)


def number_text(element: LexborNode, styles: Styles, hidden: set[int]) -> str:
    shown, as_shown = pieces_of(element, hidden), str(text_of(element, hidden))
    if len(shown) < 2:
        return as_shown
    pieces = [_piece(text, node, element) for text, node in shown]
    current = [p for p in pieces if not any(n.mem_id in styles.struck_out for n in p.inside)]
    text = _joined(pieces)
    if len(current) < len(pieces) and _DIGIT.search(rest := _joined(current)):
        first = next(piece for piece in pieces if _DIGIT.search(piece.text))
        is_new_price = any(first is piece for piece in current) or _NEW_PRICE.match(rest)
        text = rest if is_new_price else IN_DOUBT + text
    result = NumberText(text)
    result.as_shown = as_shown
    return result


def _piece(text: str, node: LexborNode, element: LexborNode) -> _Piece:
    inside = list(takewhile(lambda n: n.mem_id != element.mem_id, ancestry(node.parent)))
    return _Piece(text, inside, inside[0].mem_id if inside else element.mem_id)


def _joined(pieces: list[_Piece]) -> str:
    pieces = [piece for piece in pieces if not _is_footnote(piece)]
    has_currency = any(_CURRENCY.search(piece.text) for piece in pieces)
    is_whole_raised = all(p.is_in("sup") for p in pieces if _DIGIT.search(p.text))
    text, last_parent = "", None
    for piece in pieces:
        words, is_raised = piece.text, piece.is_in("sup") and not is_whole_raised
        if not words.lstrip()[:1].isdecimal():
            text += words
        elif _is_cents(piece, has_currency) and (amount := _WHOLE_AMOUNT.fullmatch(text)):
            mark = "," if amount["group"] == "." else "."
            text = text[: amount.end("whole")] + mark + words.strip() + amount["currency"]
        elif is_raised and words.strip() in ("2", "3") and _UNIT.search(text[-4:]):
            text += "²" if words.strip() == "2" else "³"
        elif is_raised and not _DIGIT.search(text):
            text += IN_DOUBT + words  # A footnote mark, or the top of a fraction.
        elif re.search(r"\d[.,]$", text[-2:]):
            text += SEAM + words if is_raised and not _CENTS.fullmatch(words) else words
        else:
            # React puts comments between the parts of one number, so only elements part them.
            is_apart = piece.parent != last_parent or text.endswith(" ")
            text += SEAM + words if is_apart and text.rstrip()[-1:].isdecimal() else words
        last_parent = piece.parent
    return " ".join(text.split())


def _is_footnote(piece: _Piece) -> bool:
    if not piece.is_in("sup"):
        return False
    tags = [element.tag for element in piece.inside]
    is_link = "a" in tags and (tags.index("a") < tags.index("sup") or _links_within(piece))
    return is_link or bool(_FOOTNOTE.fullmatch(piece.text))


def _links_within(piece: _Piece) -> bool:
    """Say whether a link around the piece holds nothing else, and leads into the same page."""
    link = next(element for element in piece.inside if element.tag == "a")
    return link.text() == piece.text and link.attrs.sget("href").startswith("#")


def _is_cents(piece: _Piece, has_currency: bool) -> bool:
    if not _CENTS.fullmatch(piece.text):
        return False
    is_named = any(_CENTS_CLASS.search(element.attrs.sget("class")) for element in piece.inside)
    return is_named or (has_currency and piece.is_in("sup"))
