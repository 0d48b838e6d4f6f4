"""The short message that NOTIFY sends."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from crawler.common.text import counted, printable
from crawler.ledger.rows import Row, RowKey, is_filled

ROWS_NAMED, FIELDS_NAMED = 5, 3
LONGEST_VALUE, LONGEST_KEY, LONGEST_LINE = 50, 150, 280
KINDS = ("new", "changed", "gone")
# Chat services read these as markup or mentions even in plain text, and share no way to escape.
_MARKUP = re.compile(r"[<>@\[\]*`~|]|(?<![^\W_])_|_(?![^\W_])")
_TO_FULL_WIDTH = 0xFEE0


def inert(line: str) -> str:
    """Return one line in which no service finds markup."""
    line = printable(line.encode(errors="backslashreplace").decode(), LONGEST_LINE)
    return _MARKUP.sub(lambda sign: chr(ord(sign[0]) + _TO_FULL_WIDTH), line)


def about_changes(changes: Iterable[Row], key: RowKey) -> list[str]:
    """Count lines of changes.jsonl, and name a few rows: of each kind, if there are several."""
    counts: Counter[str] = Counter()
    firsts = []
    for change in changes:
        counts[kind := change["change"]] += 1
        if counts[kind] <= ROWS_NAMED:
            firsts.append((counts[kind], f"{kind.title()}: {'; '.join(_describe(change, key))}"))
    if not counts:
        return []
    named = [line for _, line in sorted(firsts, key=lambda first: first[0])[:ROWS_NAMED]]
    more = counts.total() - len(named)
    return [
        f"Rows: {', '.join(f'{counts[kind]:,} {kind}' for kind in KINDS if counts[kind])}.",
        *sorted(named, key=lambda line: KINDS.index(line.partition(":")[0].lower())),
        *[f"And {counted(more, 'more row')}."] * bool(more),
    ]


def _describe(change: Row, key: RowKey) -> Iterator[str]:
    item, was = change["item"], change["was"]
    yield ", ".join(_short(item.get(name), LONGEST_KEY) for name in key.fields)
    others = [n for n, v in key.content(item).items() if n not in key.fields and is_filled(v)]
    for name in list(dict.fromkeys([*was, *others]))[:FIELDS_NAMED]:
        before = f"{_short(was[name])} → " if name in was else ""
        yield f"{_short(name)}: {before}{_short(item.get(name))}"


def _short(value: Any, limit: int = LONGEST_VALUE) -> str:
    return printable(" ".join(str(value).split()), limit) if is_filled(value) else "(empty)"
