"""Ten requests, one after another, and the concurrency that follows from their latency."""

import math
import shlex
import statistics
import time
from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request

from crawler import signals
from crawler.budget.hosts import Permit
from crawler.common.options import as_options, program
from crawler.common.text import counted
from crawler.common.urls import without_password
from crawler.fetched import Fetched
from crawler.inspection.visiting import VisitingSpider, why_no_page
from crawler.pacing.answers import Answer, Kind
from crawler.pacing.headers import QuotaReading
from crawler.pacing.rates import Cap, format_duration, format_rate
from crawler.sources.pages import is_template
from crawler.spiders.list_pages import Output

REQUESTS = 10
MOST_SUGGESTED = 8


class ProbeSpider(VisitingSpider):
    name = "probe"
    custom_settings = {"HTTPCACHE_ENABLED": False, "DEPTH_LIMIT": 0}  # noqa: RUF012

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.latencies: list[float] = []
        self.quotas: tuple[QuotaReading, ...] = ()
        self.robots_cap: Cap | None = None
        self.problem: str | None = None
        self._latest = 0.0

    async def start(self) -> AsyncIterator[Request]:
        self.crawler.signals.connect(self._answered, signals.answer_received)
        yield self.visit(self.urls[0])

    async def _read(self, request: Request, fetched: Fetched) -> AsyncIterator[Output]:
        if fetched.problem:
            self.problem = getattr(fetched.problem, "error", None) or why_no_page(fetched)
            return
        self.latencies.append(self._latest)
        if len(self.latencies) < REQUESTS:
            yield self.visit(self.urls[0]).replace(url=fetched.url)

    def _answered(self, permit: Permit, answer: Answer) -> None:
        if answer.kind is Kind.SERVED and not answer.aside:
            self._latest = time.monotonic() - permit.granted_at
            self.quotas, self.robots_cap = answer.quotas, permit.host.robots_cap


def suggest_concurrency(rate: float, latency: float) -> int:
    """Little's law, and one more for headroom."""
    return min(round(rate * latency) + 1, MOST_SUGGESTED)


def advise(probe: ProbeSpider, url: str, wanted_rate: float, pages: int | None) -> dict[str, Any]:
    cap, median = probe.robots_cap, statistics.median(probe.latencies)
    rate = min(wanted_rate, cap.rate) if cap else wanted_rate
    suggested = suggest_concurrency(rate, median)
    reachable = min(rate, suggested / median)
    words = [program(), "crawl", "list_pages", "-a", f"url={without_password(url)}"]
    words += as_options(probe.shown_arguments)
    if is_template(url):
        words += ["-a", f"pages=1-{pages or ''}"]
    words += ["-s", f"THROTTLE_RATE={rate:.6f}".rstrip("0").rstrip(".")]
    words += ["-s", f"CONCURRENT_REQUESTS_PER_DOMAIN={suggested}"]
    return {
        "requests": len(probe.latencies),
        "median": round(median, 4),
        "mean": round(statistics.fmean(probe.latencies), 4),
        "worst": round(max(probe.latencies), 4),
        "robots_obeyed": probe.settings.getbool("ROBOTSTXT_OBEY"),
        "robots_rate": cap.rate if cap else None,
        "quotas": [{"remaining": q.remaining, "resets_in": q.resets_in} for q in probe.quotas],
        "rate": rate,
        "needed_concurrency": round(rate * median, 2),
        "suggested_concurrency": suggested,
        "reachable_rate": reachable,
        "pages": pages,
        "expected_seconds": math.ceil(pages / reachable) if pages else None,
        "command": shlex.join(words),
    }


def in_words(advice: dict[str, Any]) -> str:
    rate, robots_rate = format_rate(advice["rate"]), advice["robots_rate"]
    cap = f"at most {format_rate(robots_rate)}" if robots_rate else "and sets no rate"
    robots = f"allows this URL, {cap}"
    quotas = [
        f"{q['remaining']} left for {format_duration(q['resets_in'])}" for q in advice["quotas"]
    ]
    lines = [
        "Latency of {requests} requests: median {median:.3f} s, mean {mean:.3f} s, "
        "worst {worst:.3f} s".format(**advice),
        f"robots.txt: {robots if advice['robots_obeyed'] else 'not read'}",
        f"Quota headers: {'; '.join(quotas) or 'none'}",
        f"Concurrency ≈ rate × median latency = {rate} × {advice['median']:.3f} s = "
        f"{advice['needed_concurrency']:g}",
        f"Suggested concurrency: {advice['suggested_concurrency']}",
    ]
    if advice["reachable_rate"] < advice["rate"]:
        lines.append(
            f"That is the most we suggest, and it won't reach {rate}: expect about "
            f"{format_rate(advice['reachable_rate'])}. Check that the site can bear more before "
            "you raise it."
        )
    if pages := advice["pages"]:
        duration = format_duration(advice["expected_seconds"])
        lines.append(f"{counted(pages, 'page')} will take about {duration}")
        if any(quota["remaining"] < pages for quota in advice["quotas"]):
            lines[-1] += ", plus the waits for the quota"
    return "\n".join([*lines, "", advice["command"]])
