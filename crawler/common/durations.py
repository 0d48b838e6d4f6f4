"""Lengths of time, as headers, robots.txt, rates and schedules write them."""

import re

SECONDS_IN = {
    "ms": 0.001,
    **dict.fromkeys(("", "s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86400),
}
_TERM = re.compile(r"(\d++\.?+\d*+|\.\d++) *+([a-z]++|$)", re.ASCII)


def parse_duration(text: str) -> float | None:
    """Return the seconds in the likes of "90", "10 min", "20ms" and "6m0s"; otherwise None."""
    terms = _TERM.findall(text) if re.fullmatch(f"(?:{_TERM.pattern})+", text, re.ASCII) else []
    if not terms or any(unit not in SECONDS_IN for _, unit in terms):
        return None
    return sum(float(amount) * SECONDS_IN[unit] for amount, unit in terms)
