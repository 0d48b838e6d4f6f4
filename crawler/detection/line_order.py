"""Bare lines that go by their order, on a page that has them in another, or lacks some."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from crawler.detection.edges import UNDER_HEADER
from crawler.detection.elements import LONGEST_LINE
from crawler.extraction import ExtractionError

_FORM = r're:test\(\., "[^"]*"\)'
# As `slots` writes the path to a line with a vague form, or as it is rewritten here.
_AT_PLACE = re.compile(
    r"(\./.*?)\[(?:\(\.\./.*\) and )?last\(\) = \d+ and position\(\) = (\d+)"
    rf" or last\(\) != \d+ and ({_FORM})\]"
)
_QUOTED = re.compile(r'"[^"]*"')
_CLOSED = re.compile(r"\([^()]*\)|\[[^][]*\]")
BY_PLACE = re.compile(r"\[position\(\) = \d+ and last\(\) = (\d+)\]")
_WITHOUT_FORM = re.compile(rf"\) or last\(\) != \d+ and (not\({_FORM}\))\]")


def at_place(place: int, count: int) -> str:
    """Return the test for a line at its place, in a row that has all of them."""
    return f"[position() = {place} and last() = {count}]"


def lines_of(selector: str, test: str = "") -> str:
    """Return a selector for all the lines of which this one takes one by its place, if it does."""
    header = UNDER_HEADER.match(selector)
    if not (header and (place := BY_PLACE.search(selector))):
        return ""
    before = selector[header.end() : place.start()].removeprefix("xpath:")
    outline = _QUOTED.sub(_blank, before)
    while _CLOSED.search(outline):
        outline = _CLOSED.sub(_blank, outline)
    path = before[max(map(outline.rfind, "( ")) + 1 :]
    return f"{header[0]}{'' if path.startswith('./') else 'xpath:'}{path}{test}::all"


def _blank(found: re.Match[str]) -> str:
    return "_" * len(found[0])


def with_unplaced_lines(read: Callable[[str], list[str]], fields: dict[str, str]) -> dict[str, str]:
    """Add a column for the lines of rows that lack one, as nothing says which one that is."""
    fields = dict(fields)
    for selector in list(fields.values()):
        if not (place := BY_PLACE.search(selector)):
            continue
        unplaced = lines_of(selector, f"[last() != {place[1]}]")
        if unplaced in fields.values() or not any(read(unplaced)):
            continue
        passage = f"[string-length(normalize-space()) >= {LONGEST_LINE}]"
        more, long = (read(lines_of(selector, f"[last() > {place[1]}]{t}")) for t in ("", passage))
        for lines, has_passage in zip(more, long, strict=True):
            if lines and not has_passage:
                raise moved(lines)  # So the earlier rows lacked one, and perhaps not all the same.
        fields[_free_name("unplaced", fields)] = unplaced
        if any(read(links := f"{unplaced.removesuffix('::all')}/descendant-or-self::a/@href::all")):
            fields[_free_name("unplaced_link", fields)] = links
    return fields


def _free_name(stem: str, fields: dict[str, str]) -> str:
    names = (stem, *(f"{stem}_{n}" for n in range(2, len(fields) + 2)))
    return next(name for name in names if name not in fields)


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
        step = lines[_QUOTED.sub(_blank, lines).rfind("/") + 1 :]
        tests = (f"../{step}[{n}][not({f})] and ../{step}[{f}]" for n, f in by_place.items())
        has_moved = f"({' or '.join(tests)})"
        by_order, by_form = {}, {}
        for name, selector in fields.items():
            before, start, after = selector.partition(f"{lines}[")
            own = _AT_PLACE.search(selector) or _WITHOUT_FORM.search(selector)
            guard = f"{has_moved} and {own.groups()[-1]} or " if own else ""
            guard += f"not{has_moved} and "
            if (after := after.removeprefix(guard)).startswith("last() = "):
                by_order[name], by_form[name] = (
                    before + start + after,
                    before + start + guard + after,
                )
        yield by_order, by_form
