"""Reads the number in a piece of text. Where it could be read in two ways, there is none."""

import re
import unicodedata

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


def parse_number(text: str, decimal_mark: str | None = None) -> int | float | None:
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
    in_thousands = re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits)
    if in_thousands and not decimal_mark and currency not in ("", "$", "US$", "USD", "£", "GBP"):
        return None  # 1.299 € is a television, or a litre of petrol.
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
    """Untold, the last mark is the decimal one, unless it repeats or is the comma of 1,234."""
    marks = re.findall("[.,]", digits)
    if not decimal_mark and marks and marks.count(marks[-1]) == 1:
        decimal_mark = None if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits) else marks[-1]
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
