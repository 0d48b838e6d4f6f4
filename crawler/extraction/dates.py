"""Reads a date, and gives it in ISO 8601. Where it could be another date, there is none.

dateparser's dictionaries put the words into English. Its parser is not used, because it makes a
date of "n/a", "$12.99" and "3-4 March 2026".
"""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import cache, lru_cache
from typing import Any

LONGEST = 100
YEARS = range(1500, 2200)  # Others belong to another calendar, or are no year.
YEARS_BACK, YEARS_AHEAD = 40, 10  # How far from now a year of two digits may lie.
_BUDDHIST_ERA = 543

_MONTH_NAMES = "january february march april may june july august september october november"
_MONTHS = {
    name[:length]: number
    for number, name in enumerate([*_MONTH_NAMES.split(), "december"], 1)
    for length in (3, 4, None)
}
_WEEKDAYS = {
    name[:length]: number
    for number, name in enumerate(
        ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
    )
    for length in (3, None)
}
# Hours from UTC. CST and IST are left out: each is the name of several zones.
_ZONE_NAMES = (
    "z+0 ut+0 utc+0 gmt+0 wet+0 west+1 bst+1 cet+1 mez+1 cest+2 mesz+2 eet+2 eest+3 msk+3 hkt+8 "
    "sgt+8 jst+9 kst+9 aest+10 aedt+11 nzst+12 nzdt+13 edt-4 est-5 cdt-5 mdt-6 mst-7 pdt-7 pst-8"
)
_ZONES = {name: int(hours) for name, hours in re.findall(r"([a-z]+)(\S+)", _ZONE_NAMES)}

_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?P<time>(?:T\d\d:\d\d| \d\d:\d\d(?=:))(?::\d\d(?:\.\d+)?)?"
    r"(?:Z|[+-]\d\d(?::?\d\d)?)?)?|(?:19|20)\d{6}(?P<compact_time>T\d{6}Z?)?"
)
_UNIX_TIME = re.compile(r"(1\d{9})(?:\.?(\d{3})|\.\d+)?")
_ZONE = re.compile(
    rf"(?:(?<![a-z])\(?(?P<name>{'|'.join(_ZONES)})\)?|"
    r"(?: ?(?:gmt|utc) ?| |(?=\+)|(?<=:\d\d:\d\d))"  # 10:00-11:00 is a range.
    r"(?P<sign>[+-])(?P<hours>[01]?\d)(?::?(?P<minutes>00|30|45))?(?: \([a-z ]+\))?)"
    r"(?=(?: \d{4})?$)"
)
_TIME = re.compile(
    r"(?<![\d:])(?:at )?(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r"|(?= ?[ap]m\b))(?: ?(?P<half>[ap])m\b)?(?![\d:])"
)
# 12.30 is a time only after a year, or beside a word that says so.
_DOTTED_TIME = re.compile(
    r"(\d{4}(?:,| [-|·])? (?:at |um |om |à |ore |alle |kl\.? |klo |pukul )?\d\d?"
    r"|(?<![\d.])\d\d?(?=\.\d\d ?(?:uhr|uur|[ap]m)\b)|\b(?:kl\.?|klo) \d\d?)"
    r"\.(\d\d(?: ?(?:[ap]m|uhr|uur))?)(?=$|(?<=r) )"
)
_OCLOCK = re.compile(r"(?<![\d:.])(\d\d?)(:\d\d)? ?(?:uhr|uur)\b")
_WEEKDAY = re.compile(rf"\b(?:{'|'.join(_WEEKDAYS)})\b")
_RELATIVE = re.compile(r"(in )?((?:\d{1,5} (?:week|day|hour|minute|second)s? ?)+?)( ago)?")
_NUMERIC = re.compile(r"(\d{1,4}) ?([./-]) ?(\d\d?) ?\2 ?(\d{1,4})")
_NAMED_MONTH = (
    re.compile(r"(?P<day>\d\d?) (?P<month>[a-z]+) (?P<year>\d{4}|\d\d)(?: year)?"),
    re.compile(r"(?P<month>[a-z]+) (?P<day>\d\d?) (?P<year>\d{4})(?: year)?"),
    re.compile(r"(?P<year>\d{4})(?: year)? (?P<month>[a-z]+) (?P<day>\d\d?)(?: day)?"),
)
_LABEL = re.compile(
    r"\D+: ?|(?:last )?(?:(?:re)?posted|published|updated|added|listed|created|edited|modified)"
    r"(?: on)? |(?:发布|更新|发表)于 ?"
)


class OrderUnknown(ValueError):
    """Either number may be the day, and the other the month."""


def parse_date(
    text: str, now: datetime, order: str | None = None, language: str = "", *, bare: bool = False
) -> str | None:
    """Return the date, with its time and zone if it has them, or None. May raise OrderUnknown.

    `order` is DMY or MDY. `language`, the page's, decides where languages disagree on a word.
    Unless it must be `bare`, words may lead up to the date.
    """
    if len(text := text.strip()) > LONGEST:
        return None
    if iso := _ISO.fullmatch(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return (moment if iso.lastgroup else moment.date()).isoformat()
        return None
    if unix := _UNIX_TIME.fullmatch(text):
        since = timedelta(milliseconds=int(unix[2] or 0))
        return (datetime.fromtimestamp(int(unix[1]), UTC) + since).isoformat()
    text, zone = _without_zone(_plain(text))
    for part in [text] if bare else _without_labels(text):
        if found := _in_any_language(part, now, order, language.partition("-")[0]):
            if zone and isinstance(found, datetime):
                found = found if found.tzinfo else found.replace(tzinfo=zone)
            return found.isoformat()
    return None


def _plain(text: str) -> str:
    if not text.isascii():
        text = re.sub("[\xad\u061c\u200b\u200e\u200f]", "", unicodedata.normalize("NFKC", text))
        text = re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), text)
        text = re.sub("[月火水木金土日]曜日", "", text)  # dateparser trips on these weekdays.
        text = re.sub("[‐-―−]", "-", text.replace("İ", "i").replace("’", "'"))
    text = re.sub(r"\b([ap])\. ?m\b\.?", r"\1m", " ".join(text.lower().split()))
    return _OCLOCK.sub(lambda time: time[1] + (time[2] or ":00"), _DOTTED_TIME.sub(r"\1:\2", text))


def _without_zone(text: str) -> tuple[str, timezone | None]:
    zone = _ZONE.search(text)
    if not zone or not _TIME.search(text[: zone.start()]):
        return text, None
    if zone["name"]:
        offset = timedelta(hours=_ZONES[zone["name"]])
    else:
        offset = timedelta(hours=int(zone["hours"]), minutes=int(zone["minutes"] or 0))
    rest = text[: zone.start()].rstrip() + text[zone.end() :]
    return rest, timezone(-offset if zone["sign"] == "-" else offset)


def _without_labels(text: str) -> list[str]:
    """Return the text, and what is left of it without words that lead up to the date."""
    parts = [text[label.end() :], text] if (label := _LABEL.match(text)) else [text]
    # Before a date with its year, any words may go. They could change the sense of "3 days ago".
    if re.search(r"\d{4}", text) and (lead := re.match(r"\D+", text)):
        *_, last_word = re.finditer(r"\S+|^", lead[0])
        if not re.search(r"\bpm\b|午|오[전후]", lead[0]):
            parts += [text[last_word.start() :], text[lead.end() :]]
    return list(dict.fromkeys(parts))


def _in_any_language(text: str, now: datetime, order: str | None, language: str) -> date | None:
    if (found := _read(text, text, now, order)) or not re.search(r"[^\W\d]", text):
        return found
    readings = {}
    for name, english in _in_english(text, language).items():
        if name == "th":
            english = re.sub(r"2[4-6]\d\d", lambda y: str(int(y[0]) - _BUDDHIST_ERA), english)
        if found := _read(" ".join(english.lower().split()), text, now, order):
            readings[name] = found
    if found := readings.get(language) or readings.get("en"):
        return found
    # "listopad" is November in Poland, and October in Croatia.
    return next(iter(readings.values())) if len(set(readings.values())) == 1 else None


def _read(english: str, original: str, now: datetime, order: str | None) -> date | None:
    """Read a text in which every word must have its place."""
    try:
        rest, clock = _without_time(english)
        weekday = _WEEKDAY.search(rest)
        rest = " ".join(_WEEKDAY.sub("", rest, 1).replace(",", " ").split()).strip(" .-|·•@()")
        if relative := _RELATIVE.fullmatch(rest):
            day = _relative(relative, original, now)
        else:
            # In 26年3月4日 the year comes first, and may be that of an era.
            day = _absolute(rest, order, now.year if original.isascii() else None)
    except OrderUnknown:
        raise
    except (ValueError, OverflowError):
        return None
    if day is None or (weekday and _WEEKDAYS[weekday[0]] != day.weekday()):
        return None
    if clock is None:
        return day
    return None if isinstance(day, datetime) else datetime.combine(day, clock)


def _without_time(text: str) -> tuple[str, time | None]:
    text = re.sub(r"\b([ap]m) (\d\d?:\d\d(?::\d\d)?)", r"\2 \1", text)  # The order in Korean.
    if not (match := _TIME.search(text)):
        return text, None
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    clock = time.fromisoformat(f"{hour:02}:{match['minute'] or '00'}:{match['second'] or '00'}")
    return f"{text[: match.start()]} {text[match.end() :]}", clock


def _relative(match: re.Match[str], original: str, now: datetime) -> date | None:
    """Months and years are not read: "last month" names no day. Nor does "last week"."""
    amounts = {f"{unit}s": int(n) for n, unit in re.findall(r"(\d+) (\w+?)s?\b", match[2])}
    if bool(match[1]) == bool(match[3]):  # A length of time.
        return None
    if "weeks" in amounts and not re.search(r"\d|\bago\b", original):
        return None
    moment = now + timedelta(**amounts) * (1 if match[1] else -1)
    return moment.date() if amounts.keys() <= {"weeks", "days"} else moment.replace(microsecond=0)


def _absolute(text: str, order: str | None, this_year: int | None) -> date | None:
    if numeric := _NUMERIC.fullmatch(text):
        first, _, second, third = numeric.groups()
        if len(first) == 4:
            return _date(first, second, third, None)
        readings = {
            "DMY": _date(third, second, first, this_year),
            "MDY": _date(third, first, second, this_year),
            "YMD": _date(first, second, third, this_year),
        }
        if order:
            return readings[order]
        if len(set(filter(None, readings.values()))) > 1:
            raise OrderUnknown(text)
        return readings["DMY"] or readings["MDY"]
    words = " ".join(
        re.findall(r"[^\W\d]+|\d+|[^\s./'-]", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    )
    for pattern in _NAMED_MONTH:
        if (named := pattern.fullmatch(words)) and named["month"] in _MONTHS:
            return _date(named["year"], _MONTHS[named["month"]], named["day"], this_year)
    return None


def _date(year: str, month: str | int, day: str, this_year: int | None) -> date | None:
    number = int(year)
    if len(year) == 2 and this_year:
        earliest = this_year - YEARS_BACK
        number = earliest + (number - earliest) % 100
        if number > this_year + YEARS_AHEAD:
            return None
    with suppress(ValueError):
        return date(number, int(month), int(day)) if number in YEARS else None
    return None


# Besides the page's own. All 200 would take seconds to load, and disagree more often.
LANGUAGES = (
    "en zh ja ko de fr es pt it nl ru uk pl cs sk hr sl ro hu bg el tr sv da nb fi "
    "ar fa he hi th vi id"
)
_TWO_MEANINGS = re.compile("कल|परसों")  # Hindi has one word for yesterday and tomorrow.


@lru_cache(maxsize=4096)
def _in_english(text: str, page_language: str) -> dict[str, str]:
    """Return the text as each language that knows all of its words would have it."""
    from dateparser.conf import settings

    locales = _locales_that_know(re.sub(r"\d", "1", text), page_language)
    return {locale.shortname: locale.translate(text, settings=settings) for locale in locales}


@lru_cache(maxsize=4096)
def _locales_that_know(text: str, page_language: str) -> list[Any]:
    from dateparser.conf import settings

    if _TWO_MEANINGS.search(text):
        return []
    locales = filter(None, map(_locale, {page_language, *LANGUAGES.split()}))
    return [locale for locale in locales if locale.is_applicable(text, settings=settings)]


@cache
def _locale(language: str) -> Any:
    from dateparser.languages.loader import default_loader

    with suppress(ValueError):  # A page may name any language.
        return default_loader.get_locale(language)
    return None
