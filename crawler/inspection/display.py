"""Findings in a terminal. A site's text goes through `printable`, and is never markup."""

from collections.abc import Iterator
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from crawler.common.text import counted, printable
from crawler.common.urls import without_password
from crawler.inspection.findings import Findings

ROWS_SHOWN = 5
_WIDEST_COLUMN, _GAP = 32, 3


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
    if findings.table:
        lead = "To crawl it:" if findings.start_url else "To crawl it, put its address for URL:"
        say("", lead, f"  {findings.command()}")


def _first_rows(rows: list[dict[str, Any]], names: list[str], room: int) -> Table:
    """Return a table of as many columns as fit."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    columns: list[list[Text]] = []
    for name in names:
        cells = [_cell(name), *(_cell(row.get(name)) for row in rows)]
        width = min(max(cell.cell_len for cell in cells), _WIDEST_COLUMN)
        if width > room and columns:
            break
        room -= width + _GAP
        table.add_column(cells[0], width=width, no_wrap=True)
        columns.append(cells[1:])
    for row in zip(*columns, strict=True):
        table.add_row(*row)
    return table


def _cell(value: Any) -> Text:
    text = printable("" if value is None else str(value))
    if text.startswith(("http://", "https://", "file://")) and len(text) > _WIDEST_COLUMN:
        text = "…" + text[1 - _WIDEST_COLUMN :]  # Links differ at their ends.
    return Text(text)


def _other_lists(findings: Findings) -> Iterator[str]:
    for number, table in enumerate(findings.tables, 1):
        if table is not findings.table:
            rows, columns = counted(table.row_count, "row"), printable(", ".join(table.fields), 60)
            yield f"  --list {number}  {rows} at {table.items}: {columns}"
