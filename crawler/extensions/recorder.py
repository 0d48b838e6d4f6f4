"""Writes outcomes and items down, and commits them in batches."""

import json
import logging
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.utils.asyncio import create_looping_call
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from crawler import signals
from crawler.common.text import iso_time, json_line, printable
from crawler.extensions.lifecycle import Lifecycle
from crawler.items import FailedUrl, FetchedUrl, Outcome, SkippedUrl, item_line
from crawler.ledger import codec, folder
from crawler.ledger.backlog import Backlog
from crawler.ledger.database import Entry, State
from crawler.ledger.records import Record, Topic
from crawler.ledger.run import WRITE_ERRORS, Run
from crawler.tasks import LeftOut

logger = logging.getLogger(__name__)

COMMIT_EVERY = 0.25
FAILURES_LOGGED = 50


@dataclass
class Tallies:
    """Counts that are committed with the outcomes, and so survive a resume."""

    items: int = 0
    duplicates: int = 0
    start_items: int = 0
    position: int = 0  # How far `list_pages` has read its source.
    repeated_rows: int = 0  # Left out, because of their key.
    unchanged: int = 0  # Pages that were answered with 304.
    bytes_saved: int = 0
    items_in_closed_feeds: int = 0


class ItemTypes(Record):
    items = Topic[Any]("item")  # Place in items.jsonl -> the item with its types.


class Recorder:
    def __init__(self, crawler: Crawler, lifecycle: Lifecycle, run: Run, backlog: Backlog) -> None:
        self._crawler, self._lifecycle = crawler, lifecycle
        self.run, self.ledger, self.backlog = run, run.ledger, backlog
        self.tallies = Tallies(**self.ledger.run.tallies)
        if not self.tallies.position and not run.work.is_retry:
            self.tallies.duplicates = 0  # The start requests are about to be read again.
        self.keeps_item_types = False  # For feeds that are written anew by each attempt.
        self.has_read_start = self.has_start_crashed = False
        self._committed_tallies = replace(self.tallies)
        self._is_broken = False
        self._failures_logged = 0
        self._commits = create_looping_call(self.commit)

    def start(self) -> None:
        self._commits.start(COMMIT_EVERY, now=False)
        doing = "Resuming the run in" if self.run.resumed else "Output folder:"
        logger.info("%s %s", doing, self.run.place.folder.resolve())

    def reload(self) -> None:
        """Take the counts from a ledger that has been replaced."""
        self.tallies, self.backlog.counts = Tallies(**self.ledger.run.tallies), self.ledger.counts()

    def record(self, entry: Entry, outcome: Outcome) -> None:
        hide = self.run.command.secrets.hide
        if isinstance(outcome, FailedUrl):
            self._record_failure(entry, outcome)
            self.backlog.settle(entry, State.FAILED, outcome.reason)
        elif isinstance(outcome, FetchedUrl):
            line = {
                "url": hide(entry.url),
                "final_url": hide(outcome.final_url),
                "status": outcome.status,
                "len": outcome.len,
                "attempts": outcome.attempts,
                "latency": outcome.latency,
                "fetched_at": iso_time(outcome.fetched_at),
                "id": entry.id,
            }
            self.run.append(folder.OK, json_line(line))
            self.backlog.settle(entry, State.OK, None)
        else:
            line = {"url": hide(entry.url), "reason": outcome.reason, "id": entry.id}
            self.run.append(folder.SKIPPED, json_line(line))
            self.backlog.settle(entry, State.SKIPPED, outcome.reason)

    def leave_out(self, link: LeftOut) -> None:
        if (entry := self.backlog.add_unsendable(link.url)) is None:
            self.tallies.duplicates += bool(link.error)
        elif link.error:
            self.record(entry, FailedUrl("invalid_url", link.error, request={"method": "GET"}))
        else:
            self.record(entry, SkippedUrl("offsite"))

    def add_item(self, item: Any) -> None:
        if journal := self.run.journals.get(folder.ITEMS):
            line = item_line(item)
            if self.keeps_item_types and not codec.is_plain(item):
                key = _item_key(journal.size, line)
                ItemTypes(self.ledger).items[key] = _with_types(item, line)
            journal.append(line)
        self.tallies.items += 1

    def add_lines(self, lines: list[bytes]) -> None:
        self.run.append(folder.ITEMS, b"".join(lines))
        self.tallies.items += len(lines)

    def earlier_items(self) -> Iterator[Any]:
        """Yield the items of earlier attempts, with their types if those were kept."""
        offset = 0
        with (self.run.place.folder / folder.ITEMS).open("rb") as file:
            for line in file:
                packed = ItemTypes(self.ledger).items[_item_key(offset, line)]
                offset += len(line)
                item = None
                with suppress(ValueError):  # Its class may have changed since.
                    item = codec.unpack(packed)
                if line.strip():
                    yield json.loads(line) if item is None else item

    def commit(self) -> None:
        if self._is_broken:
            return
        try:
            self._crawler.signals.send_catch_log(signals.committing, dont_log=WRITE_ERRORS)
            self.backlog.objects.save()
            if self.tallies != self._committed_tallies:
                self.ledger.run.tallies = asdict(self.tallies)
            if self.ledger.changed or self.ledger.error:
                self.run.commit()
            self._committed_tallies = replace(self.tallies)
            self.run.release_feeds()
        except WRITE_ERRORS as error:
            self._is_broken, problem = True, self.run.explain(error)
            self._roll_back()
            self._lifecycle.stop("write_error", problem)

    def stop_for(self, error: OSError) -> None:
        """Stop because another of the run's files cannot be written."""
        self._lifecycle.stop("write_error", self.run.explain(error))

    def end(self) -> bool:
        """Make the last commit. Return whether the run has reached its end."""
        if self._commits.running:
            self._commits.stop()
        self.commit()
        if self._is_broken:
            self._roll_back()
        if self._is_broken or self.backlog.pending or not self.has_read_start:
            return False
        try:
            self.run.finish()
        except WRITE_ERRORS as error:
            logger.error("%s", self.run.explain(error))
            return False
        return True

    def _roll_back(self) -> None:
        self.run.roll_back()
        self.tallies = replace(self._committed_tallies)

    def _record_failure(self, entry: Entry, failure: FailedUrl) -> None:
        """Send it down the item pipelines, the first of which writes it and drops it at once."""
        failure.url, failure.id = entry.url, entry.id
        failure.request = failure.request or self.backlog.first_request(entry)
        pipelines = self._crawler.engine.scraper.itemproc
        errors: list[Failure] = []
        Deferred.fromCoroutine(pipelines.process_item_async(failure)).addErrback(errors.append)
        if errors and not errors[0].check(DropItem):  # type: ignore[no-untyped-call]
            self._lifecycle.stop("write_error", "A failure cannot be recorded.")
            errors[0].raiseException()
        if failure.attempts or failure.reason == "invalid_url":
            self._failures_logged += 1
            level = logging.WARNING if self._failures_logged <= FAILURES_LOGGED else logging.DEBUG
            hide = self.run.command.secrets.hide_all
            url = printable(hide(entry.url), 200)
            logger.log(level, "Failed (%s): %s %s", failure.reason, url, hide(failure.error))
            if self._failures_logged == FAILURES_LOGGED:
                logger.warning("Further failures are only listed in failed.jsonl.")


def _item_key(offset: int, line: bytes) -> str:
    return f"{offset}-{zlib.crc32(line)}"


def _with_types(item: Any, line: bytes) -> Any:
    """A field that cannot be stored as it is keeps the form that it has in the line."""
    fields = json.loads(line)
    for name, value in ItemAdapter(item).items():
        with suppress(codec.Unstorable):
            fields[name] = codec.pack(value)
    return fields if type(item) is dict else codec.tagged_item(type(item), fields)
