"""Reads "21–40 of 137", "137 results" and "Page 2 of 7".

Arithmetic decides where it can, so that a language whose words are missing here is still read.
"""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from itertools import pairwise
from typing import NamedTuple

from crawler.detection.paging.words import PAGE, any_of
from crawler.extraction.markers import QUOTED_SEARCH
from crawler.extraction.numbers import CURRENCY


def _word(pattern: str) -> str:
    """Return a pattern for whole words, in scripts that put spaces between them."""
    return rf"(?<![a-zа-я]){pattern}(?![a-zа-я])"


_OF = any_of("of von sur de di su van av af z ze din iz od dari trong из з із от από من از מתוך /")
_TOTAL = any_of(
    r"total[et]? insgesamt gesamt totaal toplam celkem razem łącznie összesen yhteensä tổng "
    r"всего всього 共[有计計]? [总總][数數计計] 合計 全部? 총 전체"
)
_TO = any_of("[-‐‑–—−~〜] to through thru bis à al? até tot t/m till? do až по до 至 到 から")
_RESULTS = any_of(
    r"results? matches hits found treffer\w* \w*ergebniss?e? gefunden résultats? trouvée?s? "
    r"resultados? encontrad[oa]s? risultat[io] trovat[ie] resulta(?:at|ten|ter) gevonden träffar "
    r"treff \w*tulosta wynik\w* výsledk\w+ találat sonuç rezultat\w* hasil kết_quả результат\w* "
    r"найден\w* знайдено αποτελέσματα نتيجة نتائج תוצאות [个個条條]?[结結]果 건 件"
)
_ROWS = any_of(
    r"items? records? rows? entries products? listings? documents? jobs einträge datensätze "
    r"produkte artikel produits éléments annonces registros productos produtos elementos prodotti "
    r"elementi producten produkter produktów kayıt ürün товар\w* запис\w+ объявлен\w+ 条 條 筆 개"
)
_ROUGHLY = any_of(
    r"about approx\w* around roughly nearly almost over than least up_to top first last latest "
    r"ca circa etwa rund ungefähr über als mindestens environ près_de plus_de m[áa]i?s_de cerca_de "
    r"aprox\w* un[oa]s oltre più_di ongeveer ruim dan ungefär cirka omkring około ponad přibližně "
    r"yaklaşık sekitar khoảng hơn около примерно более свыше близько понад حوالي [约約] 超[过過] "
    r"약 noin yli"
)
_BASKET = any_of("cart basket bag wishlist compare selected warenkorb panier carr(?:ito|ello|inho)")
_ANOTHER_COUNT = re.compile(f"{_word(_BASKET)}|корзин|カート|购物车")

_NUMBER = re.compile(r"(\d{1,3}(?:,\d\d)*(?:[,.'’٬ ]\d{3})+(?!\d)|\d+)")
_WORDS = re.compile(r"[^\W\d_]+")
_HAS_OF = re.compile(_word(f"(?:{_OF}|{_TOTAL})"))
_ENDS_IN_OF = re.compile(rf"{_HAS_OF.pattern}\W*$|^\W*$")
_IS_TO = re.compile(rf"\s*(?:[件条條]目?)?\s*{_TO}\s*")
_IS_OUT_OF = re.compile(rf"\s*(?:{_RESULTS}|{_ROWS}|{PAGE})?\s*{any_of('中 중')}\W*")  # "137件中 1"
_IS_ONE_WORD = re.compile(r"\s*[^\W\d]{1,8}\s*")
_INEXACT_BEFORE = re.compile(rf"(?:{_word(_ROUGHLY)}\.?|[~≈>≥#]|(?i:{CURRENCY}))\s*$")
_INEXACT_AFTER = re.compile(
    rf"\s*(?:[+%万萬千多余]|[km]\b|(?i:{CURRENCY})|or more|.?以上)"
    rf"|\D{{0,20}}(?:/|\b(?:per|pro|par|por|na|на|a|this)\b)\s*{PAGE}"
)
_PAGE_BEFORE = re.compile(rf"(?:{_word(PAGE)}|[页頁][次码碼数數])\W*$")
_PAGE_AFTER = re.compile(rf"\s*{_word(PAGE)}(?!\W*$(?<=[:\s]))")
_RESULTS_AFTER = re.compile(rf"\s*(?:[^\W\d]+\s+){{0,2}}{_word(_RESULTS)}")
_FOUND = any_of("found найдено znaleziono nalezeno encontramos trovat[ie]")
_RESULTS_BEFORE = re.compile(rf"{_word(_RESULTS)}\s*[:(]\s*$|{_word(_FOUND)}:?\s*$")
_ROWS_AFTER = re.compile(rf"\s*(?:[^\W\d]+\s+)?{_word(_ROWS)}")
_ROWS_BEFORE = re.compile(rf"{_word(_ROWS)}\s*[:(]\s*$")
_TOTAL_BEFORE = re.compile(rf"{_word(_TOTAL)}\W*$")
_YEARS = range(1900, 2101)
_LONGEST_GAP, _MOST_DIGITS = 30, 12


class Noun(IntEnum):
    """What the words beside a number say that it counts."""

    UNKNOWN = auto()
    TOTAL = auto()  # Perhaps a sum.
    ROWS = auto()  # Perhaps those of another list.
    RESULTS = auto()


class Figure(NamedTuple):
    value: int
    before: str  # The text up to the number on each side.
    after: str

    @property
    def is_exact_count(self) -> bool:
        """Whether it is neither rounded, nor money, nor a page's size, nor part of a date."""
        if {self.before, self.after} & {".", ",", ":"} or self.before == "-":
            return False
        return not (_INEXACT_BEFORE.search(self.before) or _INEXACT_AFTER.match(self.after))

    @property
    def is_last(self) -> bool:
        """Whether no word follows it at once."""
        return not self.after.lstrip()[:1].isalpha()

    @property
    def is_page(self) -> bool:
        return bool(_PAGE_BEFORE.search(self.before) or _PAGE_AFTER.match(self.after))

    @property
    def may_be_year(self) -> bool:
        return self.value in _YEARS

    @property
    def is_captioned(self) -> bool:
        """Whether it stands as in "137 old books" or "Books: 137", and not in a sentence."""
        before, after = len(_WORDS.findall(self.before)), len(_WORDS.findall(self.after))
        is_labelled = not after and self.before.rstrip().endswith((":", "("))
        return before <= 2 if is_labelled else not before and after <= 3

    @property
    def noun(self) -> Noun:
        if _RESULTS_AFTER.match(self.after) or _RESULTS_BEFORE.search(self.before):
            return Noun.RESULTS
        if _ROWS_AFTER.match(self.after) or _ROWS_BEFORE.search(self.before):
            return Noun.ROWS
        return Noun.TOTAL if _TOTAL_BEFORE.search(self.before) else Noun.UNKNOWN


class Span(NamedTuple):
    """Rows `first` to `last` of `total`."""

    first: int
    last: int
    total: int | None
    is_open: bool  # A total follows, but is not exact.


def figures_in(line: str) -> list[Figure]:
    """Return the numbers of a line, but none of a basket, and none from a quoted search."""
    if _ANOTHER_COUNT.search(line):
        return []
    parts = _NUMBER.split(QUOTED_SEARCH.sub("''", line))
    digits = (re.sub(r"\D", "", number) for number in parts[1::2])
    return [
        Figure(int(number), before, after)
        for number, before, after in zip(digits, parts[::2], parts[2::2], strict=False)
        if len(number) <= _MOST_DIGITS
    ]


def span_in(figures: list[Figure], rows: int) -> Span | None:
    """Find a range that is as long as this page, or that the words show to be one."""
    for at, (first, last) in enumerate(pairwise(figures)):
        is_dashed = bool(_IS_TO.fullmatch(first.after))
        fits = rows > 0 and last.value - first.value + 1 == rows
        is_worded = fits and _IS_ONE_WORD.fullmatch(first.after) and not _says_of(last)
        if not (is_dashed or is_worded) or first.value > last.value or first.is_page:
            continue
        if first.before in (".", "/", ":", "-") or not last._replace(before="").is_exact_count:
            continue
        sides = [*figures[at + 2 : at + 3], *figures[max(at - 1, 0) : at]]
        totals = [total for total in sides if total.value >= last.value and not total.is_page]
        named = [total for total in totals if _says_of(total) or total.noun > Noun.UNKNOWN]
        # "1-20" beside a 20 is the whole list in any language, also if the page lacks a few rows.
        is_all = first.value == 1 and any(rows < t.value == last.value < 2 * rows for t in totals)
        size = last.value - first.value + 1
        is_of_many = not totals and _HAS_OF.match(last.after.strip()) and rows < size < 2 * rows
        if is_of_many and (first.value - 1) % size == 0:
            return Span(first.value, last.value, None, True)
        if fits or is_all or (named and _says_of(named[0])):
            totals = named or [total for total in totals if _is_one_word_away(total, first, last)]
            is_exact = totals and totals[0].is_exact_count and not _may_be_rounded(totals[0])
            is_last = totals and totals[0].value == last.value
            starts_a_page = is_last or (fits and (first.value - 1) % rows == 0)
            if not (named or (starts_a_page and (totals or (is_dashed and len(figures) == 2)))):
                continue  # A date or a code.
            total = totals[0].value if is_exact else None
            return Span(first.value, last.value, total, bool(totals) and not is_exact)
    return None


def fractions_in(figures: list[Figure]) -> Iterator[tuple[Figure, Figure]]:
    """Yield each part and its whole: "2 of 7", "2/7", and "2 o 7" in a language that we lack."""
    for part, whole in pairwise(figures):
        if part.before in ("/", ".", ":") or whole.after == "/":  # A date.
            continue
        if _IS_OUT_OF.fullmatch(part.after):
            part, whole = whole, part
        elif not (_says_of(whole) or _is_worded_fraction(part, whole)):
            continue
        is_exact = whole.is_exact_count and not _may_be_rounded(whole)
        if 0 < part.value <= whole.value and is_exact and not _IS_TO.fullmatch(part.after):
            yield part, whole


def _is_worded_fraction(part: Figure, whole: Figure) -> bool:
    return bool(_IS_ONE_WORD.fullmatch(part.after)) and whole.is_last and not whole.may_be_year


def _says_of(total: Figure) -> bool:
    is_close = len(total.before) <= _LONGEST_GAP
    return bool(is_close and _HAS_OF.search(total.before)) or bool(
        _IS_OUT_OF.fullmatch(total.after)
    )


def _is_one_word_away(total: Figure, first: Figure, last: Figure) -> bool:
    gap = last.after if total.before is last.after else first.before
    return len(_WORDS.findall(gap)) <= 1 and bool(gap.strip(" ,")) and not total.may_be_year


def _may_be_rounded(total: Figure) -> bool:
    """A word that we do not know, between "of" and a round number, may mean "about"."""
    has_of = _HAS_OF.search(total.before)
    return total.value % 100 == 0 and bool(has_of) and not _ENDS_IN_OF.search(total.before)
