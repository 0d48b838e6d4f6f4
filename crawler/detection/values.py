"""Tells prices and dates from other texts, to name their columns."""

import re

_CURRENCY = r"(?:[$€£¥₹₽₩₺₴฿￥円元]|USD|EUR|GBP|CHF|[A-Z]{1,2}\$|Rs\.?|kr\.?|zł|Kč|Ft|руб\.?|грн)"
_AMOUNT = r"\d[\d.,'\s]*(?:,-)?"
_MONTH = (
    r"(?:jan|feb|f[eé]v|m[aä]r|a[pbv]r|ma[yig]|ju[nli]|aug|a[og][oû]|se[pt]|o[cku]t|nov|d[eéi][czs]"
    r"|ene|янв|фев|мар|апр|ма[йя]|июн|июл|авг|сен|окт|ноя|дек)[^\W\d]{0,7}\.?"
)
_KINDS = {
    "price": re.compile(rf"\D{{0,8}}{_CURRENCY}\s*{_AMOUNT}.{{0,12}}|{_AMOUNT}{_CURRENCY}.{{0,8}}"),
    "date": re.compile(
        r"\D{0,14}(?:\d{4}\s?[-/.年년]\s?\d\d?\s?[-/.月월]\s?\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
        rf"|\d\d?(?:\w\w|\.)?[ -](?:de )?{_MONTH},?[ -](?:de )?\d{{2,4}}"
        rf"|{_MONTH} \d\d?\w{{0,2}},? \d{{4}}"
        r"|\d+ \w+ ago).{0,16}",
        re.IGNORECASE,
    ),
}


def kind_of(texts: list[str]) -> str:
    """Return "price" or "date" if most of the texts are that, and otherwise nothing."""
    sample = texts[:20]
    for kind, pattern in _KINDS.items():
        if sum(len(t) < 60 and bool(pattern.fullmatch(t)) for t in sample) > 0.6 * len(sample):
            return kind
    return ""
