"""Reads a page into rows, further tasks and an outcome. It has no engine, and never waits."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from crawler.common.calls import with_columns
from crawler.common.textfile import SourceError
from crawler.common.urls import host_of, without_password
from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Listing, Row
from crawler.extraction.fields import Field
from crawler.extraction.looks import SHORT, Look
from crawler.extraction.matches import Matches
from crawler.extraction.titles import title_of
from crawler.fetched import Fetched
from crawler.files.downloads import Downloads
from crawler.files.store import FileStore
from crawler.items import FailedUrl, PageError, SkippedUrl
from crawler.job.job import Job
from crawler.job.source import Source, checked, name_of
from crawler.ledger.records import Storage
from crawler.listing.behind import first_call, first_task_behind
from crawler.listing.breaks import breaks_off
from crawler.listing.choice import A_CHOICE, Choice, ChoiceRecord
from crawler.listing.driver import Driver
from crawler.listing.ending import BREAKS_OFF, NO_ROWS, End, ListRecord, Progress, Step
from crawler.listing.frames import UsualDetails
from crawler.listing.lists import Lists
from crawler.listing.proof import Again, Proof
from crawler.listing.ranges import Ranges
from crawler.listing.selecting import (
    choice_of,
    has_content,
    is_paging,
    listing_of,
    note_selected,
    promises_more,
    selected,
)
from crawler.listing.stand_ins import STAND_INS, are_stand_ins
from crawler.listing.submitting import submitted
from crawler.listing.watching import ShownDates, Watcher
from crawler.pacing.suspicion import words_of
from crawler.sources import sitemaps
from crawler.tasks import Kind, LeftOut, Task

MOST_LOOKED_AT = 5
Item = dict[str, Any]
Output = Item | Task | LeftOut


class Reading(NamedTuple):
    outputs: Iterable[Output] = ()  # A sitemap's come one by one, and may end in a PageError.
    outcome: FailedUrl | SkippedUrl | None = None  # None leaves it ok, or as it failed.
    waits_for: str = ""  # Not yet: read it again once the driver is woken with this topic.
    again: Again | None = None  # Not yet: send this in its place. Only tasks may be output.

    @classmethod
    def later(cls, what: Again | str) -> "Reading":
        return cls(waits_for=what) if isinstance(what, str) else cls(again=what)


class Reader:
    """What a run has learnt so far is in the `storage`, so a resume or a retry has it too."""

    def __init__(self, source: Source, storage: Storage, store: FileStore, driver: Driver) -> None:
        self._source, self._driver = source, driver
        self.choice = Choice(source, ChoiceRecord(storage), driver)
        self._record = record = ListRecord(storage)
        self._proof = proof = Proof(driver, has_many_lists=source.has_many_lists)
        self.lists, self._ranges = (
            Lists(source, record, driver, proof),
            Ranges(record, driver, proof),
        )
        self._usual_details = UsualDetails(storage, driver)
        self.downloads = Downloads(source.job.downloads, store)
        self.matches = Matches()
        self._misses_looked_at = 0
        self._shown = ShownDates(storage)
        self.watcher: Watcher | None = None

    @property
    def job(self) -> Job:
        """With what `auto` has found in the place of that word."""
        return self.choice.job

    def read(self, task: Task, fetched: Fetched, *, may_wait: bool = False) -> Reading:
        """Unless it `may_wait`, the page is judged by what is known now."""
        if task.stands_for:
            again = self._proof.of_control(task, fetched, is_out=self._is_out(task, fetched))
            return Reading(self.lists.take_control(self.job, task, fetched), again=again)
        if task.seeks_rows:
            return self._search(task, fetched)
        self._proof.arrived(task)
        self.lists.cautions.note_status(task, fetched)
        try:
            reading = self._read(task, fetched, may_wait)
        except (ExtractionError, PageError) as error:
            reading = self._failure(task, fetched, error, may_wait)
        if self.job.key and not (reading.waits_for or reading.again or reading.outcome):
            self._note_for_comparison(task, fetched)
        if reading.outcome and reading.outcome.reason == "parse_error":
            self._note_miss(fetched)
        if task.kind in (Kind.SITEMAP, Kind.CATEGORIES, Kind.FORM) and not (
            reading.waits_for or reading.again
        ):
            self._note_page_of_links(task, reading.outcome or fetched.problem)
        return reading

    def unmatched(self) -> list[str]:
        """Return the arguments whose selectors have matched on no page."""
        return self.matches.never_matched(self.job.values)

    def warnings(self, *, has_seen_all: bool) -> Iterator[str]:
        """A retry or a resumed run may have seen only the odd page."""
        for name in self.unmatched() if has_seen_all else ():
            yield f"{name} matched nothing on any page. {self.matches.hint(name)}"
        yield from self.matches.warnings()
        yield from self.lists.cautions.warnings()
        yield from self.downloads.warnings(has_seen_all=has_seen_all)
        yield from self.choice.warnings()

    def _read(self, task: Task, fetched: Fetched, may_wait: bool) -> Reading:
        if task.kind is Kind.LIST:
            return self._list_page(task, fetched, may_wait)
        if task.kind is Kind.FILE:
            return Reading(self.downloads.read(task, fetched))
        if task.kind is Kind.DETAIL:
            return self._detail_page(task, fetched, may_wait)
        if task.kind is Kind.FORM:
            return Reading([] if fetched.problem else [self._submitted(task, fetched)])
        read_links = self._sitemap if task.kind is Kind.SITEMAP else self._categories
        return Reading(() if fetched.problem else read_links(task, fetched))

    def _search(self, task: Task, fetched: Fetched) -> Reading:
        """The page has had its outcome, so it does not fail now, though it may be gone."""
        rows: list[Row] = []
        with suppress(ExtractionError):
            if fetched.page and not fetched.problem:
                rows = listing_of(self.job, task, fetched).rows
                self._note_for_comparison(task, fetched)
        found = self.watcher.sought_on(task, rows) if self.watcher else []
        return Reading(
            self._outputs(task, fetched, found), None if rows else SkippedUrl("duplicate")
        )

    def _note_for_comparison(self, task: Task, fetched: Fetched) -> None:
        found = fetched.found.get("selected", [None])[-1]
        if remarks := getattr(found, "remarks", None):
            self._shown.note(remarks.ages)
        if self.watcher and isinstance(found, Listing) and not task.seeks_rows:
            self.watcher.note_page(task, found.rows)

    def _is_out(self, control: Task, fetched: Fetched) -> bool:
        """A control that is refused for reasons of its own, as a used token, proves nothing."""
        if fetched.problem:
            return not (fetched.is_unsent or (fetched.status or 500) in (400, 403, 410, 419, 422))
        return has_content(self.job, control, fetched) is False

    def _failure(self, task: Task, fetched: Fetched, error: Exception, may_wait: bool) -> Reading:
        """A page that stands alone may have met a passing mishap, so it gets another chance."""
        is_open_to_doubt = task.kind not in (Kind.FILE, Kind.FORM) and not self.choice.problem
        if is_open_to_doubt and (
            later := self._proof.of_failure(task, fetched, may_wait, hides_pages=False)
        ):
            return Reading.later(later)
        return Reading(outcome=FailedUrl(getattr(error, "reason", "parse_error"), str(error)))

    def _note_miss(self, fetched: Fetched) -> None:
        """Other selectors help only if the page is no wall, and no shell that a script fills."""
        if self._misses_looked_at < MOST_LOOKED_AT and fetched.page and not self.job.finds_items:
            self._misses_looked_at += 1
            text = fetched.page.text
            is_shell = (
                "<script" in text and len(words_of(text)) < SHORT and not choice_of(fetched)[0]
            )
            with suppress(ExtractionError):
                self._record.misses += not (is_shell or fetched.page.parse().warning_signs())

    def _note_page_of_links(self, task: Task, outcome: FailedUrl | SkippedUrl | None) -> None:
        """One that fails hides all the pages that it leads to."""
        broken = Progress(end=End.FAILURE, end_url=task.call.url, why=getattr(outcome, "error", ""))
        page = task.name if task.kind is Kind.FORM else task.call.url
        self._record.lists[f"{task.kind} {page}"] = vars(broken) if broken.why else None

    def _list_page(self, task: Task, fetched: Fetched, may_wait: bool) -> Reading:
        if self.choice.is_behind and task.call == first_call(self._source.job):
            return Reading([first_task_behind(self.job, task)])
        is_duplicate = fetched.problem == SkippedUrl("duplicate")
        try:
            if not (is_duplicate or self.choice.settle(task, fetched, may_wait)):
                return Reading(waits_for=A_CHOICE)
        except ExtractionError as error:  # The page fails, in its list's way.
            note_selected(self.job, fetched, error)
        if self.choice.problem and not fetched.problem:
            raise PageError(self.choice.problem)
        if is_duplicate and fetched.is_redirected and self._is_of_a_range(task):
            later = self._ranges.take_redirect(self.job, task, fetched, may_wait)
            return Reading.later(later) if later else Reading()
        if not is_paging(self.job, task):
            return Reading() if fetched.problem else self._lone_page(task, fetched, may_wait)
        step, onward, rows, listing, later = self.lists.take(self.job, task, fetched, may_wait)
        if later:
            return Reading.later(later)._replace(outputs=onward)
        if step.takes_rows and listing:
            self._note_matches(task, listing, step)
            rows = rows if self.job.extractor.wants_rows else [Row(_plain_fields(fetched))]
        outputs = [*(() if fetched.is_unsent else onward), *self._outputs(task, fetched, rows)]
        if step.failure:
            return Reading(outputs, FailedUrl(step.reason, step.failure))
        is_past_end = step.end and not step.takes_rows
        return Reading(outputs, SkippedUrl("past_end") if is_past_end else None)

    def _is_of_a_range(self, task: Task) -> bool:
        job = self.job
        return task.listed is not None and bool(job.extractor.items) and not is_paging(job, task)

    def _lone_page(self, task: Task, fetched: Fetched, may_wait: bool) -> Reading:
        job = self.job
        if not job.extractor.wants_rows:
            return Reading(self._outputs(task, fetched, [Row(_plain_fields(fetched))]))
        if fetched.page is None:
            return Reading()
        listing = listing_of(job, task, fetched)
        if breaks_off(fetched.page, job.extractor.items):
            raise PageError(BREAKS_OFF)
        if not (listing.rows or listing.says_empty):
            raise PageError(f"{NO_ROWS} {listing.miss}".strip())
        if not self._is_of_a_range(task) and are_stand_ins(listing, Look()):
            raise PageError(STAND_INS)
        rows = listing.rows
        if self._is_of_a_range(task) and rows:
            verdict = self._ranges.take(job, task, fetched, listing, may_wait)
            if isinstance(verdict, SkippedUrl):
                return Reading(outcome=verdict)
            if verdict:
                return Reading.later(verdict)
            rows = self._ranges.new_rows(job, task, fetched, listing)
        elif job.url and rows and job.extractor.items and promises_more(job, fetched, 0, len(rows)):
            self._driver.warn("The list goes on past this page. To read it all, add -a next=auto.")
        self._proof.served(task, is_control=True)
        self.matches.note_listing(listing)
        self.lists.cautions.note_notice(fetched, listing)
        return Reading(self._outputs(task, fetched, rows))

    def _note_matches(self, task: Task, listing: Listing, step: Step) -> None:
        matches, warn = self.matches, self._driver.warn
        matches.note_listing(listing)
        matches.note("", {"total": listing.total, "more": listing.is_more_stated or None})
        if not task.is_first or task.name:
            return
        if step.end is End.NO_MORE and self.job.extractor.more and not listing.is_more_stated:
            warn("more matched nothing on the first page, so only that page was read.")
        if step.end in (End.NO_NEXT, End.TOTAL, End.NO_MORE) and self.job.has_next:
            matches.note("", {"next": "reported"})
        is_vouched_for = listing.last_page or self.choice.is_behind
        if step.end is End.NO_NEXT and self.job.has_next and not is_vouched_for:
            warn(
                "next matched nothing on the first page, so only that page was read. "
                + (listing.next_miss or "If the list has more, give a selector for its next link.")
            )

    def _outputs(self, task: Task, fetched: Fetched, rows: Sequence[Row]) -> list[Output]:
        """Return each row's item, or the task that will complete it."""
        job = self.job
        items: list[Any] = _row_items(
            task, fetched, rows, job.extractor.details, keep=job.keeps_text
        )
        if job.downloads:
            items = [self.downloads.with_absolute_links(item, fetched.url) for item in items]
        if job.extractor.follow:
            pairs, left = zip(rows, items, strict=True), self.choice.links_to_leave(rows)
            return [out for row, item in pairs for out in self._follow(task, row.link, item, left)]
        return [self.downloads.complete(item, task) for item in items] if job.downloads else items

    def _follow(self, task: Task, link: str | None, item: Item, left: set[str]) -> Iterator[Output]:
        if link and host_of(link) and link not in left:
            call = self.job.template.get(link, task.columns)
            detail = self._onsite(Task(call, Kind.DETAIL, task.home, task.name, item=item))
            yield detail
            if isinstance(detail, Task):
                return
        yield self.downloads.complete(
            _without_details(item, link, self.job.extractor.details), task
        )

    def _detail_page(self, task: Task, fetched: Fetched, may_wait: bool) -> Reading:
        assert task.item is not None
        details, url = self.job.extractor.details, without_password(task.call.url)
        if isinstance(fetched.problem, SkippedUrl):  # Nothing else would bring the row.
            return Reading(
                [self.downloads.complete(_without_details(task.item, url, details), task)]
            )
        if fetched.problem:
            return Reading()
        found, labelled = self.choice.labelled_values(fetched.page) if fetched.page else ({}, {})
        if not (details or found):
            values = {} if self.choice.finds_details else _plain_fields(fetched) | task.item
        elif fetched.page:
            values = labelled if found else selected(self.job, task, fetched)
            if topic := self._usual_details.check(task.item, fetched, values, may_wait):
                return Reading(waits_for=topic)
            is_odd = self._usual_details.is_odd(fetched, values)
            if is_odd and (again := self._proof.of_odd_page(task)):
                return Reading(again=again)
            self._usual_details.check_owner(task.item, fetched)
            self._proof.served(task)
            if found:  # This page may label a value in another way than the earlier ones.
                self.choice.add_details(found, fetched.url)
                chosen = selected(self.job, task, fetched)
                values = {n: labelled.get(n) if v is None else v for n, v in chosen.items()}
            self.matches.note("detail.", values)
        else:
            values = dict.fromkeys(field.name for field in details)
        item = _with_details(task.item, url, fetched, values, keep=self.job.keeps_text)
        item = self.downloads.with_absolute_links(item, fetched.url)
        return Reading([self.downloads.complete(item, task)])

    def _submitted(self, task: Task, fetched: Fetched) -> Task:
        first = submitted(self.job, task, fetched)
        if self._source.is_offsite(first.call.url, task.home):
            host = host_of(first.call.url)
            raise PageError(f"The form is sent to another host. To allow it, give -a hosts={host}.")
        return first

    def _categories(self, task: Task, fetched: Fetched) -> list[Output]:
        if fetched.page is None:
            raise PageError("The page is not text, so it has no links to lists.")
        outputs: list[Output] = []
        for url, text in selected(self.job, task, fetched).items():
            if host_of(url) and url in self.job.shard:
                name, columns = (
                    f"{name_of(task.columns)} {url}".strip(),
                    task.columns | {"list": text},
                )
                call = self.job.template.get(url, columns)
                outputs.append(
                    self._onsite(Task(call, Kind.LIST, task.home, name, columns, may_be_empty=True))
                )
        return outputs

    def _sitemap(self, task: Task, fetched: Fetched) -> Iterator[Output]:
        source, home = self._source, host_of(self.job.sitemap or fetched.url)
        try:
            for count, (url, is_sitemap) in enumerate(sitemaps.read_sitemap(fetched.body), 1):
                if source.is_offsite(url, home):
                    yield LeftOut(url)
                elif is_sitemap:
                    yield source.sitemap(url)
                elif entry := source.first_task(f"Entry {count} of the sitemap", {}, url=url):
                    yield entry
        except SourceError as error:
            reason = "too_large" if isinstance(error, sitemaps.TooLarge) else "parse_error"
            raise PageError(str(error), reason) from None

    def _onsite(self, task: Task) -> Task | LeftOut:
        """Links lead only to hosts that the user named."""
        is_offsite = self._source.is_offsite(task.call.url, task.home)
        return LeftOut(task.call.url) if is_offsite else checked(task)


def _plain_fields(fetched: Fetched) -> Item:
    if (page := fetched.page) is None:
        return {"status": fetched.status, "len": len(fetched.body), "title": None}
    return {"status": fetched.status, "len": len(page.text), "title": title_of(page.text)}


def _row_items(
    task: Task, fetched: Fetched, rows: Sequence[Row], details: Sequence[Field], *, keep: bool
) -> list[Item]:
    url, columns, items = without_password(task.call.url), task.columns, []
    for values, link in rows:
        if columns:
            values = with_columns(values, columns, [field.name for field in details])
        item = {"page_url" if "url" in values else "url": url, **values}
        items.append(_with_source(item, fetched) if keep and not link else item)
    return items


def _without_details(item: Item, link: str | None, details: Sequence[Field]) -> Item:
    """For a row whose link is missing, or may not be followed."""
    blanks = {field.name: None for field in details if field.name not in item}
    return {**item, "detail_url": link, **blanks}


def _with_details(item: Item, url: str, fetched: Fetched, values: Item, *, keep: bool) -> Item:
    """A detail replaces the row's field of the same name, unless it is missing."""
    merged = {**item, "detail_url": url}
    merged |= {name: v for name, v in values.items() if v is not None or name not in merged}
    return _with_source(merged, fetched) if keep else merged


def _with_source(item: Item, fetched: Fetched) -> Item:
    """A column that is named `text` makes way, and becomes `row_text`."""
    columns = {"row_text" if name == "text" else name: value for name, value in item.items()}
    return columns | {"text": fetched.page.text if fetched.page else None}
