"""A run's totals: what summary.json holds, and the closing lines of the log."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.filesize import decimal

from crawler.changes.compare import Table
from crawler.changes.differences import Changes
from crawler.common.options import program
from crawler.common.text import counted
from crawler.ledger.folder import CHANGES, PAGES, SIGNATURE
from crawler.pacing.rates import format_duration, format_rate
from crawler.reporting.progress import LIMIT_WORDS
from crawler.secrets.hiding import HIDDEN

VERSION = 1
HOSTS_NAMED, COLUMNS_NAMED, LISTS_NAMED = 5, 10, 3


@dataclass
class Counts:
    ok: int = 0
    failed: int = 0
    skipped: int = 0
    pending: int = 0

    @property
    def total(self) -> int:
        return self.ok + self.failed + self.skipped + self.pending


@dataclass
class Latency:
    median: float | None
    p95: float | None


@dataclass
class KeptPages:
    size: int  # Bytes.
    unchanged: int  # Pages that were answered with 304.
    bytes_saved: int


@dataclass
class ListEnds:
    by_cause: dict[str, int]
    lists: list[dict[str, str | int]]  # The first few.


@dataclass
class Shortfall:
    """What the incomplete lists of a run have, and lack."""

    count: int = 0
    rows: int = 0
    total: int | None = 0  # As the site states it. None if some list has none.
    lists: list[dict[str, Any]] = field(default_factory=list)  # The first few, each with its `why`.

    def verdict(self, all_lists: int) -> str:
        rows = f"{self.rows:,} of {self.total:,} rows" if self.total else counted(self.rows, "row")
        if all_lists > 1:
            return f"Incomplete in {self.count:,} of {all_lists:,} lists, which have {rows}"
        return f"Incomplete, with {rows}"


@dataclass(kw_only=True)
class RunSummary:
    """docs/reference.md explains each field."""

    generator: str = SIGNATURE
    version: int = VERSION
    spider: str
    practice: bool
    ok: int
    failed: int
    skipped: int
    pending: int
    items: int
    column_types: dict[str, str] = field(default_factory=dict)
    chosen: dict[str, Any] = field(default_factory=dict)
    duplicates: int
    finish_reason: str
    exit_code: int
    verdict: str
    complete: bool = False
    incomplete: Shortfall | None = None
    next_command: str | None
    failed_by_reason: dict[str, int]
    skipped_by_reason: dict[str, int]
    started_at: str
    finished_at: str
    seconds: float
    requests: int
    refusals: int
    refusals_found: dict[str, list[str]]
    requests_per_second: float
    limited_by: str
    repeated_rows: int
    table: Table
    changes: Changes | None
    kept_pages: KeptPages | None
    list_ends: ListEnds
    warnings: list[str]
    latency: Latency
    hosts: dict[str, Counts]


def closing_lines(summary: RunSummary, place: Path | None, *, hides_secret: bool) -> list[str]:
    """`place` is the folder that has the items, if one has."""
    totals = f"{summary.ok:,} ok, {summary.failed:,} failed, {summary.skipped:,} skipped"
    if summary.pending:
        totals += f", {summary.pending:,} pending"
    if summary.duplicates:
        totals += f", {counted(summary.duplicates, 'duplicate')}"
    where = f" in {place.resolve()}" if place else ""
    lines = [f"{summary.verdict}: {totals}; {counted(summary.items, 'item')}{where}"]
    for word, reasons in (
        ("Failed", summary.failed_by_reason),
        ("Skipped", summary.skipped_by_reason),
    ):
        if reasons:
            lines.append(f"{word}: {', '.join(f'{n:,} {why}' for why, n in reasons.items())}.")
    if gaps := [f"{name} {share:.0%}" for name, share in summary.table.fill.items() if share < 1]:
        lines.append(f"Columns that are not full: {', '.join(gaps[:COLUMNS_NAMED])}.")
    lines += about_rows(summary)
    if summary.warnings:
        lines.append(f"Read the {counted(len(summary.warnings), 'warning')} above.")
    if summary.requests:
        rate = summary.requests_per_second
        lines.append(
            f"{counted(summary.requests, 'request')} in {format_duration(summary.seconds)}"
            f"{f' ({format_rate(rate)})' if rate else ''}, {summary.refusals:,} refused. "
            f"The speed was set by {LIMIT_WORDS[summary.limited_by]}."
        )
    if (kept := summary.kept_pages) and kept.size:
        lines.append(
            f"The pages are in {PAGES} ({decimal(kept.size)}); -s KEEP_PAGES=False turns that off."
        )
        if kept.unchanged:
            lines[-1] += (
                f" {kept.unchanged:,} were unchanged, which saved {decimal(kept.bytes_saved)}."
            )
    for host, forms in list(summary.refusals_found.items())[:HOSTS_NAMED]:
        lines.append(f"Found by experiment: on {host}, {' or '.join(forms)} means too fast.")
    if (summary.next_command or "").partition(" ")[2].startswith("extract"):
        if summary.failed_by_reason.keys() - {"parse_error"}:
            lines.append(f"`{program()} crawl retry` fetches what failed for other reasons.")
        lines.append(f"Mend the selector, and read the kept pages again: {summary.next_command}")
        return lines
    if not summary.ok and set(summary.failed_by_reason) == {"parse_error"}:
        lines.append("No page could be parsed. If an argument is wrong, mend it and crawl again.")
    if command := summary.next_command:
        if hides_secret:
            what = f"a secret ({HIDDEN})" if HIDDEN in command else "a password"
            lines.append(f"The next line leaves out {what}; put it back before you run it.")
        lines.append(f"{purpose_of_command(summary)}: {command}")
    return lines


def purpose_of_command(summary: RunSummary) -> str:
    if summary.incomplete:
        return "To get the rest"
    return "To fetch what failed" if summary.verdict.startswith("Finished") else "To resume"


def about_shortfall(incomplete: Shortfall | None) -> Iterator[str]:
    for each in incomplete.lists[:LISTS_NAMED] if incomplete else ():
        name = f"The list {each['list']}" if each["list"] else "The list"
        yield f"{name} is incomplete{' at ' + each['url'] if each['url'] else ''}. {each['why']}"


def about_rows(summary: RunSummary) -> Iterator[str]:
    """Yield sentences on where the lists ended, and on what has changed."""
    ends = summary.list_ends
    yield from about_shortfall(summary.incomplete)
    if len(ends.lists) == 1 and not summary.incomplete:
        yield "The list ended at {end}: {url}".format(**ends.lists[0])
    elif len(ends.lists) > 1:
        causes = "; ".join(f"{count:,} at {why}" for why, count in ends.by_cause.items())
        yield f"The lists ended: {causes}."
    if count := summary.failed_by_reason.get("unfetched"):
        yield f"The table lacks the rows of {counted(count, 'URL')} that `retry` has yet to fetch."
    if summary.repeated_rows:
        yield f"Left out {counted(summary.repeated_rows, 'row')} that came twice."
    if changes := summary.changes:
        yield f"{CHANGES}: {changes.new:,} new, {changes.changed:,} changed, {changes.gone:,} gone."
        if changes.unconfirmed:
            yield f"{counted(changes.unconfirmed, 'known row')} may be on pages that were not read."
        if changes.without_key:
            yield f"{counted(changes.without_key, 'row')} had an empty key, and cannot be compared."
