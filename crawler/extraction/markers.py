"""What a page says of its own list: that there is more, how many rows in all, or none."""

import re
from typing import Any

_WHOLE_NUMBER = re.compile(r"\d{1,3}(?:,\d\d)*(?:[,.'\s]\d{3})+(?!\d)|\d+")
_OF = re.compile(r"\b(?:of|von|de|sur|di|van|av|из)\b|共|/", re.IGNORECASE)
# Where a page repeats the search, whose numbers count nothing.
QUOTED_SEARCH = re.compile(r'"[^"]{0,200}"|[“„«「][^“”»」]{0,200}[”“»」]')
_SEARCH_FOLLOWS = re.compile(r"\s(?:for|where|matching|near|within|in|für|pour|para|voor)\s")
_PARTIAL = ("timed_out", "incomplete_results", "partialResults")  # Elasticsearch, GitHub, Solr.
_NO = ("false", "0", "no", "null", "none", "[]", "{}")


def is_true(value: Any) -> bool:
    """An element counts by being there, even with no text."""
    return str(value).strip().lower() not in _NO


def total_in(value: Any) -> int | None:
    """Read 52000 out of `52000`, or out of "Showing 1–20 of 52,000 results"."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return int(value) if 0 <= value < 1e18 else None
    if not isinstance(value, str):
        return None
    unquoted = QUOTED_SEARCH.sub(" ", value)
    likeliest = (_OF.split(unquoted, maxsplit=1)[-1], unquoted)
    for text in (*(_SEARCH_FOLLOWS.split(part)[0] for part in likeliest), *likeliest, value):
        numbers = [int(re.sub(r"\D", "", found)[:18]) for found in _WHOLE_NUMBER.findall(text)]
        if numbers:
            return max(numbers)
    return None


def partial_flag(root: Any) -> str | None:
    """Name the flag by which a search engine says that it gave up before it had all the rows."""
    if not isinstance(root, dict):
        return None
    holders = (each for each in (root, root.get("responseHeader")) if isinstance(each, dict))
    return next((name for each in holders for name in _PARTIAL if each.get(name) is True), None)
