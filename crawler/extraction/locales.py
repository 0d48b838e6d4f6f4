"""What a page's language says about its numbers, its dates and its day. Babel has the facts."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

_TAG = r"([a-z]{2,3}(?:[-_][a-z0-9]{2,8})*)\b"
_LANGUAGE = re.compile(
    rf"""<html\s[^>]{{0,1000}}?\blang=["']?{_TAG}|content-language["']?\s+content=["']?{_TAG}""",
    re.IGNORECASE,
)
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?[+-](?!00:?00)\d\d:?\d\d")
_WORLDWIDE = ("en", "es", "fr", "pt", "ar")  # Without a region, these name no country.
# The zone that nearly all of a country with several goes by.
_MAIN_ZONES = {
    "CN": "Asia/Shanghai",
    "ES": "Europe/Madrid",
    "NZ": "Pacific/Auckland",
    "PT": "Europe/Lisbon",
    "UA": "Europe/Kyiv",
}


def language_of(text: str, header: str = "") -> str:
    """Return a tag such as `de-ch`, from a page or its Content-Language, or else nothing."""
    stated = _LANGUAGE.search(text, 0, 4096) or re.fullmatch(_TAG, header.strip(), re.IGNORECASE)
    return stated[stated.lastindex or 0].lower().replace("_", "-") if stated else ""


def marks_of(language: str) -> tuple[str, str]:
    """Return the decimal mark and the mark of thousands; nothing where they are not known."""
    if language == "es" or not (locale := _locale(language)):  # Spain and Mexico differ.
        return "", ""
    symbols = locale.number_symbols["latn"]
    return symbols["decimal"], symbols["group"]


def puts_day_first(language: str) -> bool:
    locale = _locale(language)
    return bool(locale and locale.date_formats["short"].pattern.startswith("d"))


def site_time(moment: datetime, text: str, language: str) -> datetime:
    """Return a moment in the zone of the page's latest timestamp, or of its country, or in UTC."""
    for stamp in sorted(set(_STAMP.findall(text)), reverse=True):
        with suppress(ValueError):
            return moment.astimezone(datetime.fromisoformat(stamp).tzinfo)
    zones = _zones(language)
    is_known = len({moment.astimezone(zone).utcoffset() for zone in zones}) == 1
    return moment.astimezone(zones[0] if is_known else UTC)


@lru_cache(maxsize=64)
def _zones(language: str) -> list[tzinfo]:
    if language in _WORLDWIDE or not (locale := _locale(language)):
        return []
    from babel.core import get_global

    likely = get_global("likely_subtags").get(locale.language, "")
    country = locale.territory or likely.rpartition("_")[2]
    names = get_global("territory_zones").get(country, ())
    with suppress(KeyError):  # The machine may lack a zone.
        return list(map(ZoneInfo, [_MAIN_ZONES[country]] if country in _MAIN_ZONES else names))
    return []


@lru_cache(maxsize=64)
def _locale(language: str) -> Any:
    if not language:
        return None
    from babel import Locale, UnknownLocaleError  # Few crawls need it.

    for tag in (language, language.partition("-")[0]):
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse(tag, sep="-")
    return None
