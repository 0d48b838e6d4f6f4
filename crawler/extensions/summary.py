"""Ends a run: the last commit, the exit code, summary.json, report.html and the closing lines."""

import json
import logging
import shlex
from collections import Counter, defaultdict
from dataclasses import asdict

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.budget.gate import Gate
from crawler.common import exit_codes
from crawler.common.job_totals import log_totals
from crawler.common.text import iso_time, printable
from crawler.core import config
from crawler.core.component import Component
from crawler.core.signals import run_summarised, warning_raised
from crawler.extensions.feeds import Feeds
from crawler.extensions.progress import Progress
from crawler.extensions.recorder import Recorder
from crawler.ledger import folder
from crawler.ledger.database import State
from crawler.ledger.notes import Topic
from crawler.ledger.run import WRITE_ERRORS
from crawler.reporting.advice import suspect_selectors
from crawler.reporting.changes import Changes
from crawler.reporting.columns import Table
from crawler.reporting.report import render_report
from crawler.reporting.review import review_changes, review_columns
from crawler.reporting.summary import (
    Counts,
    KeptPages,
    Latency,
    ListEnds,
    RunSummary,
    closing_lines,
)

logger = logging.getLogger(__name__)

MOST_LISTED = 50
TOTALS = ("ok", "failed", "skipped", "pending", "items", "duplicates", "exit_code")
_NAMES = {State.OK: "ok", State.FAILED: "failed", State.SKIPPED: "skipped"}


class Summary(Component):
    """`is_ours`: our scheduler has the requests, so the ledger knows of all that are pending."""

    def __init__(
        self,
        crawler: Crawler,
        gate: Gate,
        recorder: Recorder,
        progress: Progress,
        feeds: Feeds,
        *,
        is_ours: bool,
    ) -> None:
        self._crawler, self._gate, self._recorder = crawler, gate, recorder
        self._progress, self._feeds, self._is_ours = progress, feeds, is_ours
        self._run, self._plan = recorder.run, recorder.run.plan
        # It stays so if a second Ctrl-C leaves no time for a summary.
        crawler.stats.set_value("run/exit_code", exit_codes.UNFINISHED)
        crawler.signals.connect(self._closed, signals.spider_closed)
        crawler.signals.connect(self._warn, warning_raised)

    def _warn(self, text: str) -> None:
        notes, text = self._run.ledger.notes, printable(self._plan.secrets.hide_all(text), 1000)
        logger.warning("%s", text)
        if text not in (known := notes.warnings) and len(known) < MOST_LISTED:
            notes.warnings = [*known, text]

    async def _closed(self, reason: str) -> None:
        self._progress.stop()
        try:
            await self._feeds.close()
            self._recorder.has_read_start &= self._is_ours or reason == "finished"
            is_finished = self._recorder.end()
            command = (is_finished and self._mending_command()) or self._next_command(is_finished)
            summary = self._summarise(reason, is_finished, command)
            self._publish(summary, command)
            if self._run.keeps_ledger:
                self._write(summary)
            await self._crawler.signals.send_catch_log_async(run_summarised, summary=summary)
        finally:
            self._run.close()

    def _next_command(self, is_finished: bool) -> list[str]:
        if not is_finished:
            return self._plan.command if self._is_ours else []
        failed = self._plan.folder / folder.FAILED
        has_lines = failed.exists() and failed.stat().st_size > 0
        has_failures = has_lines if self._run.keeps_ledger else self._count(State.FAILED)
        return self._plan.retry_command() if has_failures else []

    def _mending_command(self) -> list[str]:
        ledger = self._run.ledger
        if not (self._plan.keeps_pages and ledger.notes.arguments == self._plan.arguments):
            return []
        unreadable = sum(count for *_, why, count in ledger.breakdown() if why == "parse_error")
        items, ok = self._recorder.tallies.items, self._count(State.OK)
        names = suspect_selectors(self._plan, items=items, ok=ok, unreadable=unreadable)
        return self._plan.extract_command(names) if names else []

    def _count(self, state: State) -> int:
        return self._recorder.backlog.counts[state]

    def _summarise(self, reason: str, is_finished: bool, command: list[str]) -> RunSummary:
        ledger, timeline, hide = self._run.ledger, self._progress.timeline, self._plan.secrets
        hosts: dict[str, Counter[str]] = defaultdict(Counter)
        reasons: dict[State, Counter[str]] = defaultdict(Counter)
        for host, state, why, count in ledger.breakdown():
            hosts[host or "(invalid)"][_NAMES.get(state, "pending")] += count
            reasons[state][why or ""] += count
        total: Counter[str] = Counter()
        for counts in hosts.values():
            total.update(counts)
        exit_code, verdict = self._judge(totals := Counts(**total), is_finished)
        table, changes = self._review(is_finished)
        if table.emptied:
            names = ", ".join(table.emptied)
            verdict += f"{', and' if exit_code else ', but'} a column is now empty ({names})"
        elif is_finished and ledger.notes.has_lost_paging:
            verdict += f"{', and' if exit_code else ', but'} the list now ends after one page"
        return RunSummary(
            spider=ledger.notes.spider or self._plan.spider,
            practice=ledger.notes.practice,
            **asdict(totals),
            items=self._recorder.tallies.items,
            column_types=ledger.notes.column_types,
            chosen=ledger.notes.chosen,
            duplicates=self._recorder.tallies.duplicates,
            finish_reason="write_error" if reason == "finished" and not is_finished else reason,
            exit_code=exit_code,
            verdict=verdict,
            next_command=self._plan.shown(command) or None,
            failed_by_reason=dict(reasons[State.FAILED].most_common()),
            skipped_by_reason=dict(reasons[State.SKIPPED].most_common()),
            started_at=ledger.notes.started_at,
            finished_at=iso_time(),
            seconds=round(self._gate.clock() - self._progress.began, 3),
            requests=timeline.requests,
            refusals=timeline.refusals,
            refusals_found={
                key: list(map(hide.hide_all, host.met_forms))
                for key, host in self._gate.hosts.items()
                if host.met_forms
            },
            requests_per_second=round(timeline.rate, 3),
            limited_by=self._progress.main_limit,
            repeated_rows=self._recorder.tallies.repeated_rows,
            table=table,
            changes=changes,
            kept_pages=self._kept_pages(),
            list_ends=self._list_ends(),
            warnings=ledger.notes.warnings,
            latency=Latency(timeline.latency_at(0.5), timeline.latency_at(0.95)),
            hosts={host: Counts(**counts) for host, counts in hosts.items()},
        )

    def _review(self, is_finished: bool) -> tuple[Table, Changes | None]:
        if not self._run.keeps_ledger:
            return Table(), None
        place, previous = self._plan.folder, self._run.previous if is_finished else None
        is_fixed = any(
            name.startswith("field.") for name in self._plan.arguments | self._plan.chosen
        )
        notes, changes = self._run.ledger.notes, None
        table = review_columns(place, notes.source, previous, has_fixed_columns=is_fixed)
        table.sample = self._plan.secrets.hide_in(table.sample)
        try:
            if is_finished:
                failed = self._count(State.FAILED)
                changes = review_changes(place, notes, previous, table, failed)
                if changes and changes.without_key == self._recorder.tallies.items > 0:
                    fields = ", ".join(self._run.row_key.fields)
                    self._warn(f"key: no row has a value for {fields}, so none can be compared.")
                self._run.commit()
        except WRITE_ERRORS as error:
            logger.error("%s is not up to date. %s", folder.CHANGES, self._run.explain(error))
        return table, changes

    def _kept_pages(self) -> KeptPages | None:
        if not (journal := self._run.journals.get(folder.PAGES)):
            return None
        tallies = self._recorder.tallies
        return KeptPages(journal.mark.size, tallies.unchanged, tallies.bytes_saved)

    def _list_ends(self) -> ListEnds:
        causes: Counter[str] = Counter()
        lists: list[dict[str, str | int]] = []
        hide = self._plan.secrets.hide_all
        for name, progress in self._run.ledger.notes.all(Topic.LIST):
            if why := progress["end"]:
                causes[why] += 1
                if len(lists) < MOST_LISTED:
                    ended = {"list": hide(name), "end": why, "url": hide(progress["end_url"])}
                    lists.append(ended | {"pages": progress["pages"], "rows": progress["rows"]})
        return ListEnds(dict(causes.most_common()), lists)

    def _judge(self, totals: Counts, is_finished: bool) -> tuple[int, str]:
        if self._recorder.has_start_crashed or self._feeds.has_failed:
            return exit_codes.CRASH, "Crashed"
        if not is_finished:
            return exit_codes.UNFINISHED, "Unfinished"
        too_many = config.failure_limit(self._crawler.settings["MAX_FAILED"])
        hosts = self._gate.hosts.values()
        closed = [host.given_up.reason for host in hosts if host.given_up and totals.failed]
        if too_many(totals.failed, totals.total):
            return exit_codes.BAD_END, "Finished with more failures than MAX_FAILED"
        if cause := next((reason for reason in closed if reason in ("throttled", "blocked")), None):
            return exit_codes.BAD_END, f"Finished, but a host {cause} us"
        if totals.failed and not totals.ok and not self._plan.is_retry:
            return exit_codes.BAD_END, "Finished without a single success"
        return exit_codes.DONE, "Finished"

    def _publish(self, summary: RunSummary, command: list[str]) -> None:
        stats, plan = self._crawler.stats, self._plan
        for name in (*TOTALS, "requests", "refusals", "limited_by"):
            stats.set_value(f"run/{name}", getattr(summary, name))
        for reason, count in summary.failed_by_reason.items():
            stats.set_value(f"run/failed/{reason}", count)
        for reason, count in summary.skipped_by_reason.items():
            stats.set_value(f"run/skipped/{reason}", count)
        level = logging.INFO if summary.verdict == "Finished" else logging.WARNING
        place = plan.folder if self._run.keeps_ledger else None
        hides_secret = plan.shown(command) != shlex.join(command)
        for line in closing_lines(summary, place, hides_secret=hides_secret):
            logger.log(level, "%s", printable(line, 100_000))
        if plan.scrapyd_job:
            totals = {name: getattr(summary, name) for name in TOTALS}
            log_level = self._crawler.settings["LOG_LEVEL"]
            log_totals(log_level, **totals, folder=str(plan.folder.resolve()))

    def _write(self, summary: RunSummary) -> None:
        contents = {
            folder.SUMMARY: json.dumps(asdict(summary), indent=2, ensure_ascii=False) + "\n",
            folder.REPORT: render_report(summary, self._progress.timeline),
        }
        for name, text in contents.items():
            try:
                with folder.replacing(self._plan.folder / name) as file:
                    file.write(text.encode(errors="backslashreplace"))
            except WRITE_ERRORS as error:
                logger.error("Cannot write %s: %s.", name, error)
