"""Ends a run: the last commit, the exit code, summary.json, report.html and the closing lines."""

import json
import logging
import shlex
from collections import Counter, defaultdict
from dataclasses import asdict
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from crawler import config
from crawler.budget.gate import Gate
from crawler.changes.compare import Table, review_changes, review_columns
from crawler.changes.differences import Changes
from crawler.changes.key import Comparison
from crawler.common import exit_codes
from crawler.common.text import iso_time, printable
from crawler.extensions.feeds import Feeds
from crawler.extensions.lifecycle import Component
from crawler.extensions.progress import Progress
from crawler.extensions.recorder import Recorder
from crawler.fleet.totals import log_totals
from crawler.ledger import folder
from crawler.ledger.database import State
from crawler.ledger.folder import has_failures
from crawler.ledger.plan import Work
from crawler.ledger.records import Note, Record
from crawler.ledger.run import WRITE_ERRORS
from crawler.ledger.warc import KeptRecord
from crawler.listing.choice import ChoiceRecord
from crawler.listing.ending import End, ListRecord
from crawler.listing.ending import Progress as ListProgress
from crawler.reporting.report import render_report
from crawler.reporting.summary import (
    Counts,
    KeptPages,
    Latency,
    ListEnds,
    RunSummary,
    Shortfall,
    closing_lines,
)
from crawler.signals import run_finished, run_summarised, warning_raised

logger = logging.getLogger(__name__)

MOST_LISTED = 50
TOTALS = ("ok", "failed", "skipped", "pending", "items", "duplicates", "exit_code")
_NAMES = {State.OK: "ok", State.FAILED: "failed", State.SKIPPED: "skipped"}


class Warnings(Record):
    warnings = Note[list[str]]([])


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
        self._run = run = recorder.run
        self._command, self._folder = run.command, run.place.folder
        self._advice: dict[str, str] = {}  # Arguments that may complete a list.
        self._capped = 0  # Lists whose rest the site will not give.
        self._needs_secret = False  # The next command leaves one out.
        self._choice, self._warnings = ChoiceRecord(run.ledger), Warnings(run.ledger)
        # It stays so if a second Ctrl-C leaves no time for a summary.
        crawler.stats.set_value("run/exit_code", exit_codes.UNFINISHED)
        crawler.signals.connect(self._closed, signals.spider_closed)
        crawler.signals.connect(self._warn, warning_raised)

    def _warn(self, text: str) -> None:
        text = printable(self._command.secrets.hide_all(text), 1000)
        logger.warning("%s", text)
        if text not in (known := self._warnings.warnings) and len(known) < MOST_LISTED:
            self._warnings.warnings = [*known, text]

    async def _closed(self, reason: str) -> None:
        self._progress.stop()
        try:
            await self._feeds.close()
            self._recorder.has_read_start &= self._is_ours or reason == "finished"
            is_finished = self._recorder.end()
            if is_finished:
                results = self._crawler.signals.send_catch_log(run_finished, dont_log=WRITE_ERRORS)
                is_finished = not any(isinstance(result, Failure) for _, result in results)
            summary = self._summarise(reason, is_finished)
            self._publish(summary)
            if self._run.keeps_ledger:
                self._write(summary)
            await self._crawler.signals.send_catch_log_async(run_summarised, summary=summary)
        finally:
            self._run.close()

    def _next_command(self, is_finished: bool, short: Shortfall | None) -> list[str]:
        """Return the one command that is most likely to help."""
        command, work = self._command, self._run.work
        if not is_finished:
            return [*command.words] if self._is_ours else []
        if mending := self._mending_command():
            return mending
        if (
            short
            and not self._advice
            and self._capped >= max(short.count, self._count(State.FAILED))
        ):
            return []
        is_crawl = short and not work.is_retry
        if short and is_crawl and (self._advice or not self._has_failures()):
            return command.to_crawl(self._advice)
        return command.to_retry(work, self._run.final_place) if self._has_failures() else []

    def _has_failures(self) -> bool:
        if not self._run.keeps_ledger:
            return bool(self._count(State.FAILED))
        return has_failures(self._folder)

    def _shortfall(self) -> Shortfall | None:
        short, hide = Shortfall(), self._command.secrets.hide_all
        has_depth_limit = self._crawler.settings.getint("DEPTH_LIMIT")
        for name, stored in ListRecord(self._run.ledger).lists:
            progress = ListProgress.of(stored)
            if not (why := progress.shortfall()) or (has_depth_limit and not progress.end):
                continue
            self._capped += progress.is_capped and progress.end == End.FAILURE
            rows, total = progress.distinct_rows, progress.owed
            short.count, short.rows = short.count + 1, short.rows + rows
            short.total = None if total is None or short.total is None else short.total + total
            self._advice = (
                self._advice or progress.advice or _smaller_steps(progress, self._run.work)
            )
            if len(short.lists) < MOST_LISTED:
                where = {"list": hide(name), "url": hide(progress.end_url)}
                short.lists.append(where | {"rows": rows, "total": total, "why": hide(why)})
        return short if short.count else None

    def _mending_command(self) -> list[str]:
        """Name `extract` if the run failed on its selectors, where `retry` would not serve."""
        run, given = self._run, self._run.work.arguments
        if not (run.place.keeps_pages and KeptRecord(run.ledger).arguments == given):
            return []
        if mended := self._choice.mended:
            return self._command.to_extract(mended, run.place)
        names = ListRecord(run.ledger).unmatched
        unreadable = sum(count for *_, why, count in run.ledger.breakdown() if why == "parse_error")
        # A few odd pages among good ones are more likely the site's fault.
        is_mendable = unreadable and ListRecord(run.ledger).misses
        if is_mendable and not (
            self._recorder.tallies.items and unreadable < self._count(State.OK)
        ):
            names = [*(name for name in given if _can_fail_page(name, given)), *names]
        values = self._choice.chosen | given
        return self._command.to_extract({n: values[n] for n in names}, run.place) if names else []

    def _count(self, state: State) -> int:
        return self._recorder.backlog.counts[state]

    def _summarise(self, reason: str, is_finished: bool) -> RunSummary:
        ledger, timeline, hide = self._run.ledger, self._progress.timeline, self._command.secrets
        hosts: dict[str, Counter[str]] = defaultdict(Counter)
        reasons: dict[State, Counter[str]] = defaultdict(Counter)
        for host, state, why, count in ledger.breakdown():
            hosts[host or "(invalid)"][_NAMES.get(state, "pending")] += count
            reasons[state][why or ""] += count
        total: Counter[str] = Counter()
        for counts in hosts.values():
            total.update(counts)
        table, changes, is_finished = self._review(is_finished)
        short, ends = self._shortfall() if is_finished else None, self._list_ends()
        exit_code, verdict = self._judge(totals := Counts(**total), is_finished)
        if short and exit_code in (exit_codes.DONE, exit_codes.BAD_END):
            also = verdict.removeprefix("Finished").replace(", but", "")
            verdict = short.verdict(max(sum(ends.by_cause.values()), short.count))
            exit_code, verdict = exit_codes.BAD_END, f"{verdict}, and{also}" if also else verdict
        command = self._next_command(is_finished, short)
        self._needs_secret = self._command.shown(command) != shlex.join(command)
        if table.emptied:
            names = ", ".join(table.emptied)
            verdict += f"{', and' if exit_code else ', but'} a column is now empty ({names})"
        elif is_finished and Comparison(ledger).has_lost_paging:
            verdict += f"{', and' if exit_code else ', but'} the list now ends after one page"
        if self._choice.is_redesigned:
            verdict += "; the site has a new design, and items=auto has followed it"
        return RunSummary(
            spider=ledger.run.spider or self._run.work.spider,
            practice=ledger.run.practice,
            **asdict(totals),
            items=self._recorder.tallies.items,
            column_types=ledger.run.column_types,
            chosen=self._choice.chosen,
            duplicates=self._recorder.tallies.duplicates,
            finish_reason="write_error" if reason == "finished" and not is_finished else reason,
            exit_code=exit_code,
            verdict=verdict,
            complete=is_finished and not (short or totals.failed or totals.pending),
            incomplete=short,
            next_command=self._command.shown(command) or None,
            failed_by_reason=dict(reasons[State.FAILED].most_common()),
            skipped_by_reason=dict(reasons[State.SKIPPED].most_common()),
            started_at=ledger.run.started_at,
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
            list_ends=ends,
            warnings=self._warnings.warnings,
            latency=Latency(timeline.latency_at(0.5), timeline.latency_at(0.95)),
            hosts={host: Counts(**counts) for host, counts in hosts.items()},
        )

    def _review(self, is_finished: bool) -> tuple[Table, Changes | None, bool]:
        """Return also whether the run is finished: it is not while its changes are unwritten."""
        if not self._run.keeps_ledger:
            return Table(), None, is_finished
        place, previous = self._folder, self._run.previous if is_finished else None
        is_fixed = any(
            name.startswith("field.") for name in self._run.work.arguments | self._choice.chosen
        )
        ledger, changes = self._run.ledger, None
        table = review_columns(place, ledger.run.source, previous, has_fixed_columns=is_fixed)
        table.sample = self._command.secrets.hide_in(table.sample)
        try:
            if is_finished:
                failed = self._count(State.FAILED)
                changes = review_changes(place, ledger, previous, table, failed)
                if changes and changes.without_key == self._recorder.tallies.items > 0:
                    fields = ", ".join(Comparison(ledger).key.fields)
                    self._warn(f"key: no row has a value for {fields}, so none can be compared.")
                ledger.run.is_unreviewed = False
                self._run.commit()
        except WRITE_ERRORS as error:
            logger.error("%s is not up to date. %s", folder.CHANGES, self._run.explain(error))
            is_finished = False
        return table, changes, is_finished

    def _kept_pages(self) -> KeptPages | None:
        if not (journal := self._run.journals.get(folder.PAGES)):
            return None
        tallies = self._recorder.tallies
        return KeptPages(journal.mark.size, tallies.unchanged, tallies.bytes_saved)

    def _list_ends(self) -> ListEnds:
        causes: Counter[str] = Counter()
        lists: list[dict[str, str | int]] = []
        hide = self._command.secrets.hide_all
        for name, progress in ListRecord(self._run.ledger).lists:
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
        if totals.failed and not totals.ok and not self._run.work.is_retry:
            return exit_codes.BAD_END, "Finished without a single success"
        return exit_codes.DONE, "Finished"

    def _publish(self, summary: RunSummary) -> None:
        stats = self._crawler.stats
        for name in (*TOTALS, "requests", "refusals", "limited_by"):
            stats.set_value(f"run/{name}", getattr(summary, name))
        for reason, count in summary.failed_by_reason.items():
            stats.set_value(f"run/failed/{reason}", count)
        for reason, count in summary.skipped_by_reason.items():
            stats.set_value(f"run/skipped/{reason}", count)
        level = logging.INFO if summary.verdict == "Finished" else logging.WARNING
        place = self._folder if self._run.keeps_ledger else None
        for line in closing_lines(summary, place, hides_secret=self._needs_secret):
            logger.log(level, "%s", printable(line, 100_000))
        if self._command.scrapyd_job:
            totals = {name: getattr(summary, name) for name in (*TOTALS, "complete")}
            log_level = self._crawler.settings["LOG_LEVEL"]
            log_totals(log_level, **totals, folder=str(self._folder.resolve()))

    def _write(self, summary: RunSummary) -> None:
        contents = {
            folder.SUMMARY: json.dumps(asdict(summary), indent=2, ensure_ascii=False) + "\n",
            folder.REPORT: render_report(summary, self._progress.timeline),
        }
        for name, text in contents.items():
            try:
                with folder.replacing(self._folder / name) as file:
                    file.write(text.encode(errors="backslashreplace"))
            except WRITE_ERRORS as error:
                logger.error("Cannot write %s: %s.", name, error)


def _can_fail_page(name: str, arguments: dict[str, Any]) -> bool:
    """Without `items`, the fields make the row. With it, only a required one can fail a page."""
    makes_row = name.startswith(("field.", "follow")) and "items" not in arguments
    is_required = isinstance(spec := arguments[name], dict) and spec.get("required")
    return bool(name in ("lists", "items") or makes_row or is_required)


def _smaller_steps(progress: ListProgress, work: Work) -> dict[str, str]:
    pages, is_offset = str(work.arguments.get("pages")), 1 < progress.most_rows < progress.step
    return {"pages": f"{pages.partition(':')[0]}:{progress.most_rows}"} if is_offset else {}
