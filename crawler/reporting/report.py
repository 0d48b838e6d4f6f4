"""report.html: one file, with no script and nothing to load."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from crawler.common.text import counted
from crawler.pacing.rates import format_duration
from crawler.reporting.progress import LIMIT_WORDS, Timeline
from crawler.reporting.summary import RunSummary, about_rows

MOST_HOSTS = 50
_COUNTS = ("ok", "failed", "skipped", "pending")
_HEIGHT = 100


def render_report(summary: RunSummary, timeline: Timeline) -> str:
    template = Template(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    hosts = sorted(summary.hosts.items(), key=lambda pair: (-pair[1].failed, -pair[1].ok))
    host_rows = [[host, *astuple(counts)] for host, counts in hosts[:MOST_HOSTS]]
    if rest := [astuple(counts) for _, counts in hosts[MOST_HOSTS:]]:
        host_rows.append([f"{len(rest):,} more", *map(sum, zip(*rest, strict=True))])
    median, p95 = summary.latency.median, summary.latency.p95
    ended = summary.finished_at[:19].replace("T", " ")
    command, skips = summary.next_command, summary.skipped_by_reason
    return template.substitute(
        spider=escape(summary.spider),
        verdict=escape(summary.verdict),
        overview=escape(
            f"{counted(summary.requests, 'request')} in {format_duration(summary.seconds)}, "
            f"{summary.refusals:,} refused, ending {ended} "
            f"UTC. The speed was set by {LIMIT_WORDS[summary.limited_by]}."
        ),
        totals="".join(
            f"<div><b>{getattr(summary, name):,}</b>{name}</div>" for name in (*_COUNTS, "items")
        ),
        next=f"<p>Next:</p><code>{escape(command[:4000])}</code>" if command else "",
        notes="".join(f"<p class=note>{escape(text)}</p>" for text in summary.warnings),
        rows=_rows(summary),
        rate_chart=_rate_chart(timeline),
        latency_chart=_latency_chart(timeline),
        latency=f"Median {median * 1000:.3g} ms; 95% within {p95 * 1000:,.0f} ms."
        if median and p95
        else "",
        hosts=_table(["Host", *_COUNTS], host_rows),
        failures=_table(["Reason", "URLs"], summary.failed_by_reason.items()),
        skips="<h2>Skipped by reason</h2>" + _table(["Reason", "URLs"], skips.items())
        if skips
        else "",
    )


def _rows(summary: RunSummary) -> str:
    """The first rows, under each column's name and fill rate."""
    table = summary.table
    if not table.sample:
        return ""
    # The page's URL goes last: on a narrow screen it would hide the other columns.
    fill = dict(sorted(table.fill.items(), key=lambda column: column[0] in ("url", "page_url")))
    head = "".join(
        f"<th{' class=emptied' * (name in table.emptied)}>{escape(name[:100])}"
        f"<small>{share:.0%} filled</small>"
        for name, share in fill.items()
    )
    cells = ([row.get(name) for name in fill] for row in table.sample)
    body = "".join(
        "<tr>" + "".join(f"<td>{'' if cell is None else escape(str(cell))}" for cell in row)
        for row in cells
    )
    remarks = "".join(f"<p>{escape(line)}</p>" for line in about_rows(summary))
    return f"<h2>First rows</h2><div class=rows><table><tr>{head}{body}</table></div>{remarks}"


def _rate_chart(timeline: Timeline) -> str:
    slices = timeline.slices
    sent = [piece.requests / timeline.width for piece in slices]
    allowed = [piece.allowed / piece.limited if piece.limited else None for piece in slices]
    peak = max(sent, default=0)
    # A ceiling far above anything sent would flatten the bars, so it is cut off at the top.
    top = _round_up(max([peak, *(min(rate, 2 * peak) for rate in allowed if rate)]))
    pauses = "".join(
        f"M{x} 0h1v{_HEIGHT}h-1z"
        for x, piece in enumerate(slices)
        if 2 * piece.paused >= piece.samples > 0
    )
    steps = "".join(
        f"{'L' if x and allowed[x - 1] is not None else 'M'}{x} {_y(rate, top)}h1"
        for x, rate in enumerate(allowed)
        if rate is not None
    )
    dots = "".join(
        f"M{x + 0.5} {_y(sent[x], top)}v.01" for x, piece in enumerate(slices) if piece.refusals
    )
    layers = {"pause": pauses, "sent": _bars(sent, top), "allowed": steps, "refused": dots}
    return _chart(timeline, layers, top, "/s", "Requests a second, against the allowed rate")


def _latency_chart(timeline: Timeline) -> str:
    means = [1000 * piece.latency / max(piece.requests, 1) for piece in timeline.slices]
    top = _round_up(max(means, default=0))
    return _chart(timeline, {"sent": _bars(means, top)}, top, " ms", "Mean latency over time")


def _chart(timeline: Timeline, layers: dict[str, str], top: float, unit: str, label: str) -> str:
    # The labels are HTML, so they keep their size while the drawing stretches.
    width = max(len(timeline.slices), 1)
    grid = "".join(f"M0 {y}H{width}" for y in (0, _HEIGHT // 2, _HEIGHT))
    paths = "".join(
        f'<path class="{name}" d="{d}"/>' for name, d in {"grid": grid, **layers}.items()
    )
    heights = "".join(f"<span>{top * share:g}{unit}</span>" for share in (1, 0.5, 0))
    times = "".join(
        f"<span>{format_duration(width * timeline.width * s)}</span>" for s in (0, 0.5, 1)
    )
    return (
        f'<div class="chart"><div class="y">{heights}</div>'
        f'<svg viewBox="0 0 {width} {_HEIGHT}" preserveAspectRatio="none" role="img" '
        f'aria-label="{label}">{paths}</svg><div class="x">{times}</div></div>'
    )


def _bars(values: Sequence[float], top: float) -> str:
    return "".join(
        f"M{x + 0.08} {_HEIGHT}V{_y(v, top)}h.84V{_HEIGHT}z" for x, v in enumerate(values) if v
    )


def _y(value: float, top: float) -> float:
    return round(_HEIGHT * (1 - min(value / top, 1)), 1)


def _round_up(value: float) -> float:
    unit: float = 10 ** math.floor(math.log10(value or 1))
    return next(step * unit for step in (1, 2, 3, 4, 6, 8, 10, 20) if step * unit >= value)


def _table(header: list[str], rows: Iterable[Sequence[Any]]) -> str:
    body = "".join(
        f"<tr><td>{escape(name[:300])}" + "".join(f"<td>{count:,}" for count in counts)
        for name, *counts in rows
    )
    head = "".join(f"<th>{name}" for name in header)
    return f"<table><tr>{head}{body}</table>" if body else "<p>None.</p>"
