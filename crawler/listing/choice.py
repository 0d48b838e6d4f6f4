"""`items=auto`: one choice of selectors for a run, its retries and the runs after it."""

import logging
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeGuard

from scrapy.exceptions import UsageError

from crawler.common.text import counted, did_you_mean, printable
from crawler.fetched import Fetched
from crawler.job.job import Job
from crawler.ledger.records import Note, Record
from crawler.listing.driver import Driver
from crawler.listing.selecting import choice_of
from crawler.tasks import Task

logger = logging.getLogger(__name__)

A_CHOICE = "a choice of selectors"  # A topic to wait for.
MOST_NAMED = 10


class ChoiceRecord(Record):
    chosen = Note[dict[str, Any]]({})  # What items=auto stands for: `items` and each `field.NAME`.
    chosen_for = Note("")  # A digest of the source.


def is_choice(value: object) -> TypeGuard[dict[str, Any]]:
    """Check what a file gives as chosen: it may name selectors, and no other argument."""
    return (
        isinstance(value, dict)
        and "items" in value
        and all(name == "items" or name.startswith("field.") for name in value)
    )


class Choice:
    """Turns `items=auto` into a job with ordinary selectors.

    The earliest page that has a list decides, in whatever order the answers arrive. Until then
    pages wait, also those that failed or show no list: a page with a single row can be read only
    with another's selectors, and a line of failed.jsonl must carry them.
    """

    def __init__(self, job: Job, source: str, record: ChoiceRecord, driver: Driver) -> None:
        self.job, self._source, self._record, self._driver = job, source, record, driver
        self.problem = ""  # Why the other arguments do not fit the choice.
        self.is_inherited = False
        self._is_chosen = False
        self._offers: dict[int, tuple[dict[str, Any], str]] = {}  # By rank: selectors and URL.
        self._passed_over = 0
        self._left_out: dict[str, str] = {}

    def recall(self, given: dict[str, Any], previous: Path | None) -> None:
        """Take over what a retry was `given`, what this run chose, or what the previous did."""
        if not self.job.finds_items:
            return
        own = self._record.chosen if self._record.chosen_for == self._source else {}
        if given or own:
            self._use(given or own, "as chosen earlier")
        elif previous and (record := ChoiceRecord.of_run(previous)).chosen_for == self._source:
            self.is_inherited = True
            self._use(record.chosen, "as in the previous run")

    def settle(self, task: Task, fetched: Fetched, may_wait: bool) -> bool:
        """Consider a list page. Return whether it can be read now."""
        if self.job.finds_items:
            selectors = {} if fetched.problem else choice_of(fetched)[0]
            self._offers[self._driver.rank_of(task)] = selectors, fetched.url
            self.decide(is_final=not may_wait or bool(self._passed_over))
        if self.job.finds_items and may_wait and not self._passed_over:
            return False
        self._passed_over += self.job.finds_items and not fetched.problem
        self._note_further_keys(fetched)
        return True

    def decide(self, *, is_final: bool = False) -> None:
        """Take the earliest offer of a list, once no earlier page can make one."""
        for before, (rank, (selectors, url)) in enumerate(sorted(self._offers.items())):
            if selectors and (is_final or self._driver.pending_before(rank) <= before):
                self._use(selectors, f"found on {url}")
            if selectors:
                return
        if is_final:
            self._offers.clear()

    def warnings(self) -> Iterator[str]:
        if self._is_chosen and self._passed_over:
            yield (
                f"items=auto found no list on the first {counted(self._passed_over, 'page')}, so a "
                "single row on one of them is missing. To be sure, crawl with the chosen selectors."
            )
        if self._left_out:
            yield (
                "Some rows have keys that are not among the columns that items=auto chose. To add "
                f"them: scrapy extract {_as_options(self._left_out)}"
            )

    def _use(self, chosen: dict[str, Any], origin: str) -> None:
        options = printable(_as_options(chosen), 10_000)
        logger.info("items=auto, %s: %s", printable(self._driver.hide(origin)), options)
        self._record.chosen, self._record.chosen_for = chosen, self._source
        values = {**chosen, **self.job.values, "items": chosen["items"]}  # The user's fields win.
        try:
            self.job = Job.of(self._without_stray_types(values))
        except UsageError as error:
            self.job = replace(self.job, finds_items=False)
            self.problem = f"The arguments do not fit what items=auto found: {error}"
        self._is_chosen = True
        self._offers.clear()
        self._driver.wake(A_CHOICE)

    def _without_stray_types(self, values: dict[str, Any]) -> dict[str, Any]:
        """A misspelt column shows only now, when it should not cost the crawl."""
        columns = [n.partition(".")[2] for n in values if n.startswith(("field.", "detail."))]
        for name in [name for name in values if name.startswith("type.")] if columns else ():
            if (column := name.removeprefix("type.")) not in columns:
                hint = did_you_mean(column, columns)
                self._driver.warn(f"{name}: there is no such column; {hint}")
                del values[name]
        return values

    def _note_further_keys(self, fetched: Fetched) -> None:
        page = fetched.page
        if self._is_chosen and page and page.declared_json and len(self._left_out) < MOST_NAMED:
            from crawler.detection.choice import fields_beyond  # Slow to load.

            self._left_out |= fields_beyond(page, self.job.values)


def _as_options(arguments: Mapping[str, Any]) -> str:
    return shlex.join(word for name, s in arguments.items() for word in ("-a", f"{name}={s}"))
