"""Reads what markup does to a number: raised cents, a footnote mark, a struck-out old price."""

import re
from itertools import takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.extraction.css import ancestry
from crawler.extraction.numbers import CURRENCY
from crawler.extraction.styles import Styles
from crawler.extraction.text import pieces_of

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


def number_text(element: LexborNode, styles: Styles, as_shown: str) -> str:
    shown = pieces_of(element, styles.hidden)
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
            # A comment, which is how React separates values, is no border.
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
