"""Bare lines that go by their order, on a page that has them in another."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from crawler.extraction import ExtractionError

_FORM = r're:test\(\., "[^"]*"\)'
# As `slots` writes the path to a line with a vague form, or as it is rewritten here.
_AT_PLACE = re.compile(
    r"(\./.*?)\[(?:\(\.\./.*\) and )?last\(\) = \d+ and position\(\) = (\d+)"
    rf" or last\(\) != \d+ and ({_FORM})\]"
)
_QUOTED = re.compile(r'"[^"]*"')


def moved(value: str) -> ExtractionError:
    return ExtractionError(
        "The rows have other parts than when items=auto chose its selectors, and no header or "
        f"label says which is which, as of {value[:80]!r}. Give selectors of your own."
    )


def with_moved_lines(read: Callable[[str], list[str]], fields: dict[str, str]) -> dict[str, str]:
    """Let a row go by its lines' forms, if one is missing from its place and stands at another.

    That costs a search in each line, so the selectors get it only when a page needs it.
    """
    for by_order, by_form in _readings(fields):
        was, now = ([*zip(*map(read, s.values()), strict=True)] for s in (by_order, by_form))
        for old, new in zip(was, now, strict=True):
            if sorted(old) != sorted(new):
                raise moved(max(set(old) ^ set(new), default=old[0]))
        if was != now:
            fields = fields | by_form
    return fields


def _readings(fields: dict[str, str]) -> Iterator[tuple[dict[str, str], dict[str, str]]]:
    """For each set of lines, yield its columns' selectors in both ways."""
    forms: dict[str, dict[str, str]] = defaultdict(dict)
    for found in filter(None, map(_AT_PLACE.search, fields.values())):
        forms[found[1]][found[2]] = found[3]
    for lines, by_place in forms.items():
        step = lines[_QUOTED.sub(lambda text: "_" * len(text[0]), lines).rfind("/") + 1 :]
        tests = (f"../{step}[{n}][not({f})] and ../{step}[{f}]" for n, f in by_place.items())
        has_moved = f"({' or '.join(tests)})"
        by_order, by_form = {}, {}
        for name, selector in fields.items():
            before, start, after = selector.partition(f"{lines}[")
            own = _AT_PLACE.search(selector)
            guard = (f"{has_moved} and {own[3]} or " if own else "") + f"not{has_moved} and "
            if (after := after.removeprefix(guard)).startswith("last() = "):
                by_order[name], by_form[name] = (
                    before + start + after,
                    before + start + guard + after,
                )
        yield by_order, by_form
