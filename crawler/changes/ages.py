"""Texts such as "2 hours ago", which change although nothing has happened.

The words of each language are dateparser's.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache, cached_property
from importlib import import_module
from typing import NamedTuple

from crawler.extraction.dates import LANGUAGES, OrderUnknown, parse_date

LONGEST = 2000  # Characters. A longer text is not searched for ages.
_DAY = 86400
_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": _DAY, "week": 7 * _DAY}
_UNITS |= {"month": 2_629_800, "year": 31_557_600}
_FINEST = 120  # Seconds. "Just now" lasts about so long, and so may a page in a cache.
_ROUGHLY = ("over", "almost", "nearly", "less than", "more than", "a few", "few", "several")
_JUST_NOW = ("just now", "moments ago", "a moment ago", "gerade eben", "à l'instant", "только что")
_AGO = {"ko": ["전"]}  # Where dateparser has no word for it.
_AGE = "\0"
# Words stand apart, except in scripts that have no spaces.
_START, _END = r"(?<![a-zà-ӿ])", r"(?![a-zà-ӿ])"

Period = tuple[float, float]  # Unix times.


class Age(NamedTuple):
    seconds: float  # Negative for the future.
    unit: float

    def moment(self, read: Period) -> Period:
        """Return the period in which it can have happened. Sites round down, or to the nearest."""
        unit = max(self.unit, _FINEST)
        before, after = (unit, unit / 2) if self.seconds >= 0 else (unit / 2, unit)
        return read[0] - self.seconds - before, read[1] - self.seconds + after


def mean_the_same(old: str, read_then: Period, new: str, read_now: Period) -> bool:
    """Say whether two texts differ only in ages, and by no more than the time between explains."""
    if max(len(old), len(new)) > LONGEST:
        return False
    for language, rest, ages in _readings(old):
        new_rest, new_ages = language.read(new)
        if rest == new_rest and all(
            before == after or _is_aged(before, read_then, after, read_now)
            for before, after in zip(ages, new_ages, strict=True)
        ):
            return True
        if len(ages) == 1 and not new_ages and _is_dated(rest, ages[0].moment(read_then), new):
            return True
    return False


def without_ages(text: str) -> str:
    return next((rest for _, rest, _ in _readings(text[:LONGEST])), text)


def _readings(text: str) -> Iterator[tuple["_Language", str, list[Age]]]:
    if any(map(str.isalpha, text)):
        for language in map(_language, LANGUAGES.split()):
            rest, ages = language.read(text)
            if ages:
                yield language, rest, ages


def _is_aged(before: Age, read_then: Period, after: Age, read_now: Period) -> bool:
    if before.seconds < 0:
        # "In 3 days" may be a countdown or a delivery time. Only the first keeps up with the clock.
        passed, slack = read_now[1] - read_then[0], max(min(before.unit, after.unit) / 2, _FINEST)
        if after.seconds - before.seconds > passed + slack:
            return False
    is_younger = before.unit == after.unit and after.seconds < before.seconds
    return not is_younger and _overlap(before.moment(read_then), after.moment(read_now))


def _is_dated(rest: str, moment: Period, new: str) -> bool:
    """Many sites show the date itself once it is old enough."""
    lead, _, tail = rest.partition(_AGE)
    if not (new.lower().startswith(lead) and new.lower().endswith(tail)):
        return False
    text, then = new[len(lead) : len(new) - len(tail)], datetime.fromtimestamp(max(moment[1], 0))
    for dated in (text, f"{text} {then.year}"):
        for order in ("DMY", "MDY"):
            with suppress(OrderUnknown):
                if date := parse_date(dated, then, order):
                    at = datetime.fromisoformat(date).timestamp()
                    if _overlap(moment, (at - _DAY / 2, at + 1.5 * _DAY)):  # In the site's zone.
                        return True
    return False


def _overlap(one: Period, other: Period) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


class _Language:
    def __init__(self, code: str) -> None:
        info = import_module(f"dateparser.data.date_translation_data.{code}").info
        self._units = {word.lower(): n for unit, n in _UNITS.items() for word in info[unit]}
        self._past, self._future = info.get("ago", _AGO.get(code, [])), info.get("in", [])
        self._roughly = [*(word for word in info.get("skip", ()) if len(word) > 2), *_ROUGHLY]
        self._numbers = {
            pattern: int(number)
            for rule in info.get("simplifications", ())
            for pattern, number in rule.items()
            if str(number).isdecimal() and "?<" not in pattern
        }
        self._named = dict.fromkeys(_JUST_NOW, Age(0, 1))  # Such as "yesterday".
        for meaning, phrases in info["relative-type"].items():
            if (found := re.fullmatch(r"(in )?(\d) (\w+)( ago)?", meaning)) and found[3] in _UNITS:
                unit = _UNITS[found[3]]
                age = Age(int(found[2]) * unit * (-1 if found[1] else 1), unit)
                self._named |= dict.fromkeys(phrases, age)
        self._signs = [*self._past, *self._future, *self._named]

    def read(self, text: str) -> tuple[str, list[Age]]:
        """Return the text with a mark in the place of each age, and the ages."""
        text, ages = text.lower().replace(_AGE, ""), []

        def take(found: re.Match[str]) -> str:
            ages.append(self._named[found[0]] if found["named"] else self._age(found))
            return _AGE

        has_sign = any(sign in text for sign in self._signs)
        return self._pattern.sub(take, text) if has_sign else text, ages

    def _age(self, found: re.Match[str]) -> Age:
        amounts = [
            (self._number(amount["number"]), self._units[amount["unit"]])
            for amount in self._amount.finditer(found["before"] or found["after"])
        ]
        seconds = sum(number * unit for number, unit in amounts)
        is_past = (found["lead"] or found["tail"]) in self._past
        return Age(seconds if is_past else -seconds, min(unit for _, unit in amounts))

    def _number(self, word: str | None) -> int:
        if word and word.isdecimal():
            return int(word)
        return next((n for each, n in self._numbers.items() if re.fullmatch(each, word or "")), 1)

    @cached_property
    def _amount(self) -> re.Pattern[str]:
        number = "|".join([r"\d{1,5}", *self._numbers])
        return re.compile(
            rf"{_START}(?:(?P<number>{number})\+? ?)?(?P<unit>{_any(self._units)}){_END}"
        )

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        amount = re.sub(r"\?P<\w+>", "?:", self._amount.pattern)
        roughly = rf"(?:(?:{_any(self._roughly)}) )?"
        span, sign = rf"{amount}(?:,? ?{roughly}{amount}){{0,2}}", _any(self._past + self._future)
        # "3 days in stock" is no time: only a sign of the past, or a long one, may follow.
        tail = _any(self._past + [word for word in self._future if len(word) > 2])
        return re.compile(
            rf"{_START}(?:{roughly}(?P<before>{span}) ?(?P<tail>{tail})"
            rf"|(?P<lead>{sign}) ?{roughly}(?P<after>{span})|(?P<named>{_any(self._named)})){_END}"
        )


_language = cache(_Language)


def _any(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
