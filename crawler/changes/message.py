"""What NOTIFY says: a pure function of a summary and changes."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from crawler.changes.key import RowKey
from crawler.common.text import counted, printable
from crawler.ledger.folder import Row, is_filled

ROWS_NAMED, FIELDS_NAMED, HOSTS_NAMED = 5, 3, 2
LONGEST_VALUE, LONGEST_KEY, LONGEST_LINE = 50, 150, 1000
LONGEST_LINK = 300  # Chat services refuse a long message, and a link that is cut leads nowhere.
KINDS = ("new", "changed", "gone")
_LINK = re.compile(r"(https?://[^\s…]+)(?!\S)")
# Chat services read these as markup or mentions even in plain text, and share no way to escape.
_MARKUP = re.compile(r"[<>@\[\]*`~|]|(?<![^\W_])_|_(?![^\W_])")
_MARKUP_IN_LINK = re.compile(r"[<>\[\]*`|]|@(?=(?:everyone|here|channel|all|room)\b)")
_TO_FULL_WIDTH = 0xFEE0


class Message(NamedTuple):
    title: str
    body: str
    is_bad: bool = False


def compose(
    summary: Mapping[str, Any],
    changes: Iterable[Row],
    key: RowKey,
    *,
    name: str,
    place: str,
    is_redesigned: bool = False,
    details: Sequence[str] = (),
    hide: Callable[[str], str] = str,
) -> Message | None:
    """Return None if there is no news. The inputs are as in summary.json and changes.jsonl.

    `name` is the job's, `place` is where its files are, and `hide` takes secrets out of a line.
    `details` follow the verdict, if that is told.
    """
    is_bad = is_redesigned or bool(summary["exit_code"])
    lines = about_changes(changes, key, hide)
    if not (is_bad or lines):
        return None
    if is_bad or summary["failed"]:
        totals = f"{summary['ok']:,} ok, {summary['failed']:,} failed"
        lines[:0] = [
            f"{summary['verdict']}: {totals}; {counted(summary['items'], 'item')}.",
            *details,
        ]
    hosts = ", ".join(list(summary["hosts"])[:HOSTS_NAMED])
    body = "\n".join(inert(hide(line)) for line in [*lines, f"In {place}"])
    return Message(inert(f"{name}: {hosts}".removesuffix(": ")), body, is_bad)


def about_changes(
    changes: Iterable[Row], key: RowKey, hide: Callable[[str], str] = str
) -> list[str]:
    """Count lines of changes.jsonl, and name a few rows: of each kind, if there are several."""
    counts: Counter[str] = Counter()
    firsts = []
    for change in changes:
        counts[kind := change["change"]] += 1
        if counts[kind] <= ROWS_NAMED:
            parts = _joined("; ", list(_describe(change, key, hide)))
            firsts.append((counts[kind], f"{kind.title()}: {parts}"))
    if not counts:
        return []
    named = [line for _, line in sorted(firsts, key=lambda first: first[0])[:ROWS_NAMED]]
    more = counts.total() - len(named)
    return [
        f"Rows: {', '.join(f'{counts[kind]:,} {kind}' for kind in KINDS if counts[kind])}.",
        *sorted(named, key=lambda line: KINDS.index(line.partition(":")[0].lower())),
        *[f"And {counted(more, 'more row')}."] * bool(more),
    ]


def inert(line: str) -> str:
    """Return one line in which no service finds markup, and whose links still work."""
    line = printable(line.encode(errors="backslashreplace").decode(), LONGEST_LINE)
    return "".join(
        _MARKUP_IN_LINK.sub(lambda sign: quote(sign[0]), part)
        if index % 2
        else _MARKUP.sub(lambda sign: chr(ord(sign[0]) + _TO_FULL_WIDTH), part)
        for index, part in enumerate(_LINK.split(line))
    )


def _describe(change: Row, key: RowKey, hide: Callable[[str], str]) -> Iterator[str]:
    def short(value: Any, limit: int = LONGEST_VALUE) -> str:
        text = hide(" ".join(str(value).split())) if is_filled(value) else "(empty)"
        is_link = _LINK.fullmatch(text) and len(text) <= LONGEST_LINK
        return text if is_link else printable(text, limit)

    item, was = change["item"], change["was"]
    yield _joined(", ", [short(item.get(name), LONGEST_KEY) for name in key.fields])
    others = [n for n, v in key.content(item).items() if n not in key.fields and is_filled(v)]
    for name in list(dict.fromkeys([*was, *others]))[:FIELDS_NAMED]:
        before = f"{short(was[name])} → " if name in was else ""
        yield f"{short(name)}: {before}{short(item.get(name))}"


def _joined(separator: str, parts: Sequence[str]) -> str:
    """A sign right after a link would be taken for a part of it."""
    spaced = [part + " " * bool(re.search(r"https?://\S+$", part)) for part in parts[:-1]]
    return separator.join([*spaced, *parts[-1:]])
