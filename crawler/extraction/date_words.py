"""Puts the words of a date into English, with dateparser's dictionaries.

Its parser is not used, because it makes a date of "n/a", "$12.99" and "3-4 March 2026".
"""

import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

# Besides the page's own. All 200 would take seconds to load, and disagree more often.
_LANGUAGES = (
    "en zh ja ko de fr es pt it nl ru uk pl cs sk hr sl ro hu bg el tr sv da nb fi "
    "ar fa he hi th vi id"
)
_TWO_MEANINGS = re.compile("कल|परसों")  # Hindi has one word for yesterday and tomorrow.


@lru_cache(maxsize=4096)
def in_english(text: str, page_language: str) -> dict[str, str]:
    """Return the text as each language that knows all of its words would have it."""
    from dateparser.conf import settings

    locales = _locales_that_know(re.sub(r"\d", "1", text), page_language)
    return {locale.shortname: locale.translate(text, settings=settings) for locale in locales}


@lru_cache(maxsize=4096)
def _locales_that_know(text: str, page_language: str) -> list[Any]:
    from dateparser.conf import settings

    if _TWO_MEANINGS.search(text):
        return []
    locales = filter(None, map(_locale, {page_language, *_LANGUAGES.split()}))
    return [locale for locale in locales if locale.is_applicable(text, settings=settings)]


@cache
def _locale(language: str) -> Any:
    from dateparser.languages.loader import default_loader

    with suppress(ValueError):  # A page may name any language.
        return default_loader.get_locale(language)
    return None
