"""Findings in a terminal. A site's text goes through `printable`, and is never markup."""

import shlex
from collections.abc import Iterator
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from crawler.common.text import counted, printable
from crawler.common.urls import without_password
from crawler.inspection.findings import Findings

ROWS_SHOWN, OPTIONS_SHOWN = 5, 12
_NARROWEST, _GAP = 14, 3


def show(findings: Findings, console: Console) -> None:
    def say(*lines: str) -> None:
        # Not wrapped, so that a command can be copied.
        console.out("\n".join(printable(line, 100_000) for line in lines), highlight=False)

    say(findings.url, "")
    if findings.table:
        names = list(findings.rows[0]) if findings.rows else []
        table = _first_rows(findings.rows[:ROWS_SHOWN], names, console.width)
        console.print(table)
        size = f"{counted(len(findings.rows), 'row')}, {counted(len(names), 'column')}."
        left_out = ", ".join(names[len(table.columns) :])
        say("", f"{size} No room here for: {left_out}." if left_out else size)
    else:
        say(f"Found no list. {findings.why_no_list}")
    if url := findings.next_page.url:
        say(f"Next page: {without_password(url)}")
    else:
        say(findings.next_page.obstacle or "Found no link to a next page.")
    if others := list(_other_lists(findings)):
        say("", "Other lists on the page. To see one, add its option:", *others)
    for form in findings.forms:
        if form["fields"]:
            say("", *_about_form(form))
    if findings.table:
        lead = "To crawl it:" if findings.start_url else "To crawl it (--url fills in URL):"
        say("", lead, f"  {findings.command()}")


def _first_rows(rows: list[dict[str, Any]], names: list[str], room: int) -> Table:
    """Return a table of as many columns as fit, with the widest ones cut to make room."""
    columns = [[printable(name), *(_text(row.get(name)) for row in rows)] for name in names]
    widths = [max(map(cell_len, column)) for column in columns]

    def needed(limit: int, count: int) -> int:
        return sum(min(width, limit) + _GAP for width in widths[:count]) - _GAP

    count = max((n for n in range(len(names) + 1) if needed(_NARROWEST, n) <= room), default=0)
    limit = max((n for n in range(1, room + 1) if needed(n, count) <= room), default=1)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for (name, *_), width in zip(columns[:count], widths, strict=False):
        table.add_column(Text(name), width=min(width, limit), no_wrap=True)
    for row in zip(*(column[1:] for column in columns[:count]), strict=True):
        table.add_row(*(_cell(text, limit) for text in row))
    return table


def _text(value: Any) -> str:
    return printable("" if value is None else str(value))


def _cell(text: str, width: int) -> Text:
    is_long_link = text.startswith(("http://", "https://", "file://")) and len(text) > width
    return Text("…" + text[1 - width :] if is_long_link else text)  # Links differ at their ends.


def _other_lists(findings: Findings) -> Iterator[str]:
    for number, table in enumerate(findings.tables, 1):
        if table is not findings.table:
            rows, columns = counted(table.row_count, "row"), printable(", ".join(table.fields), 60)
            yield f"  --list {number}  {rows} at {table.items}: {columns}"


def _about_form(form: dict[str, Any]) -> Iterator[str]:
    is_login = any(field["type"] == "password" for field in form["fields"])
    table, option = (
        ("login", "login_url=URL") if is_login else ("form", f"submit={form['selector']}")
    )
    yield f"A form, sent by {form['method']} to {form['action']}. With -a {shlex.quote(option)}:"
    for field in form["fields"]:
        options = [value or '""' for value in field["options"]]
        shown = ", ".join(options[:OPTIONS_SHOWN]) + ", …" * (len(options) > OPTIONS_SHOWN)
        yield f"  {table}.{field['name']}  {field['type']}{': ' * bool(shown)}{shown}"
