"""Ends a run: the last commit, the exit code, summary.json, report.html and the closing lines."""

import json
import logging
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from scrapy import Spider, signals
from scrapy.crawler import Crawler

from crawler import config
from crawler.common import exit_codes
from crawler.common.job_totals import log_totals
from crawler.common.text import counted, iso_time, printable
from crawler.extensions.feeds import Feeds
from crawler.extensions.outcomes import Outcomes
from crawler.extensions.pacer import Pacer
from crawler.extensions.progress import Progress
from crawler.ledger import folder
from crawler.ledger.database import State
from crawler.ledger.plan import RunPlan
from crawler.ledger.run import WRITE_ERRORS
from crawler.pacing.rates import format_duration, format_rate
from crawler.reporting.report import LIMIT_WORDS, render_report
from crawler.reporting.survey import NOTHING
from crawler.service import Service

logger = logging.getLogger(__name__)

VERSION = 1
HOSTS_NAMED = 5
TOTALS = ("ok", "failed", "skipped", "pending", "items", "duplicates", "exit_code")
_NAMES = {State.OK: "ok", State.FAILED: "failed", State.SKIPPED: "skipped"}


class Summary(Service):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._outcomes = Outcomes.from_crawler(crawler)
        self._progress = Progress.from_crawler(crawler)
        self._gate = Pacer.from_crawler(crawler).gate
        self._run = self._outcomes.run
        self._crashed = False
        crawler.signals.connect(self._closed, signals.spider_closed)
        crawler.signals.connect(self._spider_error, signals.spider_error)

    def _spider_error(self, response: object) -> None:
        self._crashed |= response is None  # Raised by start().

    async def _closed(self, spider: Spider, reason: str) -> None:
        self._progress.stop()
        try:
            finished = self._outcomes.recorder.end(complete=self._outcomes.start_ended)
            if feeds := self.crawler.get_extension(Feeds):
                await feeds.close_spider(spider)
                stats = self.crawler.stats.get_stats()
                self._crashed |= feeds.failed or any("feedexport/failed" in key for key in stats)
            summary = self._summarise(reason, finished)
            self._publish(summary)
            self._write(summary)
        finally:
            self._run.close()

    def _summarise(self, reason: str, finished: bool) -> dict[str, Any]:
        plan, ledger, timeline = self._run.plan, self._run.ledger, self._progress.timeline
        hosts: dict[str, Counter[str]] = defaultdict(Counter)
        reasons: dict[State, Counter[str]] = defaultdict(Counter)
        totals: Counter[str] = Counter()
        for host, state, why, count in ledger.breakdown():
            hosts[host or "(invalid)"][_NAMES.get(state, "pending")] += count
            totals[_NAMES.get(state, "pending")] += count
            reasons[state][why or ""] += count
        names, tallies = [*_NAMES.values(), "pending"], self._outcomes.recorder.tallies
        seconds = self._gate.clock() - self._progress.began
        exit_code, verdict = self._judge(totals, finished)
        next_command = plan.retry_command() if _has_lines(plan.folder / folder.FAILED) else None
        return {
            "generator": folder.SIGNATURE,
            "version": VERSION,
            "spider": ledger.note("spider", plan.spider),
            "practice": ledger.note("practice", False),
            **{name: totals[name] for name in names},
            "items": tallies["items"],
            "duplicates": tallies["duplicates"],
            "finish_reason": "write_error" if reason == "finished" and not finished else reason,
            "exit_code": exit_code,
            "verdict": verdict,
            "next_command": next_command if finished else plan.resume_command(),
            "failed_by_reason": dict(reasons[State.FAILED].most_common()),
            "skipped_by_reason": dict(reasons[State.SKIPPED].most_common()),
            "started_at": ledger.note("started_at"),
            "finished_at": iso_time(),
            "seconds": round(seconds, 3),
            "requests": timeline.requests,
            "refusals": timeline.refusals,
            "refusals_found": {
                key: list(lane.met_forms)
                for key, lane in self._gate.lanes.items()
                if lane.met_forms
            },
            "requests_per_second": round(timeline.rate, 3),
            "limited_by": str(next(iter(self._progress.limited_by.most_common(1)), (NOTHING,))[0]),
            "latency": {"median": timeline.latency_at(0.5), "p95": timeline.latency_at(0.95)},
            "hosts": {
                host: {name: counts[name] for name in names} for host, counts in hosts.items()
            },
        }

    def _judge(self, totals: Counter[str], finished: bool) -> tuple[int, str]:
        if self._crashed:
            return exit_codes.CRASH, "Crashed"
        if not finished:
            return exit_codes.UNFINISHED, "Unfinished"
        too_many = config.failure_limit(self.crawler.settings["MAX_FAILED"])
        lanes = self._gate.lanes.values()
        closed = [lane.given_up.reason for lane in lanes if lane.given_up and totals["failed"]]
        if too_many(totals["failed"], totals.total()):
            return exit_codes.BAD_END, "Finished with more failures than MAX_FAILED"
        if cause := next((reason for reason in closed if reason in ("throttled", "blocked")), None):
            return exit_codes.BAD_END, f"Finished, but a host {cause} us"
        if totals["failed"] and not totals["ok"] and not self._run.plan.is_retry:
            return exit_codes.BAD_END, "Finished without a single success"
        return exit_codes.DONE, "Finished"

    def _publish(self, summary: dict[str, Any]) -> None:
        stats, plan = self.crawler.stats, self._run.plan
        for name in (*TOTALS, "requests", "refusals", "limited_by"):
            stats.set_value(f"run/{name}", summary[name])
        for outcome in ("failed", "skipped"):
            for reason, count in summary[f"{outcome}_by_reason"].items():
                stats.set_value(f"run/{outcome}/{reason}", count)
        level = logging.WARNING if summary["exit_code"] else logging.INFO
        for line in _closing_lines(summary, plan):
            logger.log(level, "%s", printable(line, 100_000))
        if plan.job:
            totals = {name: summary[name] for name in TOTALS}
            log_totals(
                self.crawler.settings["LOG_LEVEL"], **totals, folder=str(plan.folder.resolve())
            )

    def _write(self, summary: dict[str, Any]) -> None:
        contents = {
            folder.SUMMARY: json.dumps(summary, indent=2, ensure_ascii=False) + "\n",
            folder.REPORT: render_report(summary, self._progress.timeline),
        }
        for name, text in contents.items():
            try:
                with folder.replacing(self._run.plan.folder / name) as file:
                    file.write(text.encode(errors="backslashreplace"))
            except WRITE_ERRORS as error:
                logger.error("Cannot write %s: %s.", name, error)


def _has_lines(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _closing_lines(summary: dict[str, Any], plan: RunPlan) -> list[str]:
    place = plan.folder.resolve()
    names = ["ok", "failed", "skipped", *(["pending"] if summary["pending"] else [])]
    totals = ", ".join(f"{summary[name]:,} {name}" for name in names)
    if summary["duplicates"]:
        totals += f", {counted(summary['duplicates'], 'duplicate')}"
    lines = [f"{summary['verdict']}: {totals}; {counted(summary['items'], 'item')} in {place}"]
    for outcome in ("failed", "skipped"):
        if reasons := summary[f"{outcome}_by_reason"]:
            listed = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())
            lines.append(f"{outcome.capitalize()}: {listed}.")
    if summary["requests"]:
        rate = summary["requests_per_second"]
        lines.append(
            f"{counted(summary['requests'], 'request')} in {format_duration(summary['seconds'])}"
            f"{f' ({format_rate(rate)})' if rate else ''}, {summary['refusals']:,} refused. "
            f"The speed was set by {LIMIT_WORDS[summary['limited_by']]}."
        )
    for host, forms in list(summary["refusals_found"].items())[:HOSTS_NAMED]:
        lines.append(f"Found by experiment: on {host}, {' or '.join(forms)} means too fast.")
    if not summary["ok"] and set(summary["failed_by_reason"]) == {"parse_error"}:
        lines.append("No page could be parsed. If an argument is wrong, mend it and crawl again.")
    if command := summary["next_command"]:
        if plan.command_has_password and "@" in command:
            lines.append("The next line leaves out a password; put it back before you run it.")
        is_over = summary["verdict"].startswith("Finished")
        lines.append(f"{'To fetch what failed' if is_over else 'To resume'}: {command}")
    return lines
