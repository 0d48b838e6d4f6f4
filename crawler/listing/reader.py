"""Reads a page into rows, further tasks and an outcome. It has no engine, and never waits."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from crawler.common.calls import with_columns
from crawler.common.textfile import SourceError
from crawler.common.urls import host_of, without_password
from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Listing, Row
from crawler.extraction.fields import Field
from crawler.extraction.matches import Matches
from crawler.extraction.titles import title_of
from crawler.fetched import Fetched
from crawler.files.downloads import Downloads
from crawler.files.store import FileStore
from crawler.items import FailedUrl, PageError, SkippedUrl
from crawler.job.job import Job
from crawler.job.source import Source, checked, name_of
from crawler.ledger.records import Storage
from crawler.listing.choice import A_CHOICE, Choice, ChoiceRecord
from crawler.listing.driver import Driver
from crawler.listing.ending import NO_ROWS, End, ListRecord, Step
from crawler.listing.lists import Lists
from crawler.listing.selecting import is_paging, listing_of, selected
from crawler.sources import sitemaps
from crawler.tasks import Kind, LeftOut, Task

Item = dict[str, Any]
Output = Item | Task | LeftOut


class Reading(NamedTuple):
    outputs: Iterable[Output] = ()  # A sitemap's come one by one, and may end in a PageError.
    outcome: FailedUrl | SkippedUrl | None = None  # None leaves it ok, or as it failed.
    waits_for: str = ""  # Not yet: read it again once the driver is woken with this topic.


class Reader:
    """What a run has learnt so far is in the `storage`, so a resume or a retry has it too."""

    def __init__(self, source: Source, storage: Storage, store: FileStore, driver: Driver) -> None:
        self._source, self._driver = source, driver
        self.choice = Choice(source.job, source.work.source, ChoiceRecord(storage), driver)
        self.lists = Lists(source, ListRecord(storage), driver)
        self.downloads = Downloads(source.job.downloads, store)
        self.matches = Matches()

    @property
    def job(self) -> Job:
        """With what `auto` has found in the place of that word."""
        return self.choice.job

    def read(self, task: Task, fetched: Fetched, *, may_wait: bool = False) -> Reading:
        """Unless it `may_wait`, the page is judged by what is known now."""
        try:
            if task.kind is Kind.LIST:
                return self._list_page(task, fetched, may_wait)
            if task.kind is Kind.FILE:
                return Reading(self.downloads.read(task, fetched))
            if task.kind is Kind.DETAIL:
                return Reading(self._detail_page(task, fetched))
            read_links = self._sitemap if task.kind is Kind.SITEMAP else self._categories
            return Reading(() if fetched.problem else read_links(task, fetched))
        except ExtractionError as error:
            return Reading(outcome=FailedUrl("parse_error", str(error)))
        except PageError as error:
            return Reading(outcome=FailedUrl(error.reason, str(error)))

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

    def _list_page(self, task: Task, fetched: Fetched, may_wait: bool) -> Reading:
        is_duplicate = fetched.problem == SkippedUrl("duplicate")
        if not (is_duplicate or self.choice.settle(task, fetched, may_wait)):
            return Reading(waits_for=A_CHOICE)
        if self.choice.problem and not fetched.problem:
            raise PageError(self.choice.problem)
        if not is_paging(self.job, task):
            rows = [] if fetched.problem else self._rows_of_lone_page(task, fetched)
            return Reading(self._outputs(task, fetched, rows))
        step, onward, listing, waits_for = self.lists.take(self.job, task, fetched, may_wait)
        if waits_for:
            return Reading(waits_for=waits_for)
        outputs: list[Output] = [] if fetched.is_unsent else [*onward]
        if step.takes_rows and listing:
            self._note_matches(task, listing, step)
            rows = listing.rows if self.job.extractor.wants_rows else [Row(_plain_fields(fetched))]
            outputs += self._outputs(task, fetched, rows)
        if step.failure:
            return Reading(outputs, FailedUrl(step.reason, step.failure))
        is_past_end = step.end if fetched.problem else not step.takes_rows
        return Reading(
            outputs, SkippedUrl("past_end") if is_past_end and not step.takes_rows else None
        )

    def _rows_of_lone_page(self, task: Task, fetched: Fetched) -> list[Row]:
        if not self.job.extractor.wants_rows:
            return [Row(_plain_fields(fetched))]
        if fetched.page is None:
            return []
        listing = listing_of(self.job, task, fetched)
        if not (listing.rows or listing.says_empty):
            raise PageError(f"{NO_ROWS} {listing.miss}".strip())
        self.matches.note_listing(listing)
        self.lists.cautions.note_alone(fetched, listing)
        return listing.rows

    def _note_matches(self, task: Task, listing: Listing, step: Step) -> None:
        matches, warn = self.matches, self._driver.warn
        matches.note_listing(listing)
        matches.note("", {"total": listing.total, "more": listing.is_more_stated or None})
        is_only_list = task.is_first and not task.name
        if step.end is End.NO_MORE and is_only_list and not listing.is_more_stated:
            warn("more matched nothing on the first page, so only that page was read.")
        if step.end is End.NO_NEXT and is_only_list and self.job.has_next:
            matches.note("", {"next": "reported"})
            warn(
                "next matched nothing on the first page, so only that page was read. "
                + (listing.next_miss or "If the list has more, give a selector for its next link.")
            )
        elif step.end is End.NO_NEXT and self.job.finds_next:
            matches.note_obstacle(listing.next_miss)

    def _outputs(self, task: Task, fetched: Fetched, rows: list[Row]) -> list[Output]:
        """Return each row's item, or the task that will complete it."""
        job = self.job
        items: list[Any] = _row_items(
            task, fetched, rows, job.extractor.details, keep=job.keeps_text
        )
        if job.downloads:
            items = [self.downloads.with_absolute_links(item, fetched.url) for item in items]
        if job.extractor.follow:
            pairs = zip(rows, items, strict=True)
            return [output for row, item in pairs for output in self._follow(task, row.link, item)]
        return [self.downloads.complete(item, task) for item in items] if job.downloads else items

    def _follow(self, task: Task, link: str | None, item: Item) -> Iterator[Output]:
        if link and host_of(link):
            call = self.job.template.get(link, task.columns)
            detail = self._onsite(Task(call, Kind.DETAIL, task.home, task.name, item=item))
            yield detail
            if isinstance(detail, Task):
                return
        yield self.downloads.complete(
            _without_details(item, link, self.job.extractor.details), task
        )

    def _detail_page(self, task: Task, fetched: Fetched) -> list[Output]:
        assert task.item is not None
        details, url = self.job.extractor.details, without_password(task.call.url)
        if isinstance(fetched.problem, SkippedUrl):  # Nothing else would bring the row.
            return [self.downloads.complete(_without_details(task.item, url, details), task)]
        if fetched.problem:
            return []
        if not details:
            values = _plain_fields(fetched) | task.item
        elif fetched.page:
            self.matches.note("detail.", values := selected(self.job, task, fetched))
        else:
            values = dict.fromkeys(field.name for field in details)
        item = _with_details(task.item, url, fetched, values, keep=self.job.keeps_text)
        return [
            self.downloads.complete(self.downloads.with_absolute_links(item, fetched.url), task)
        ]

    def _categories(self, task: Task, fetched: Fetched) -> list[Output]:
        if fetched.page is None:
            raise PageError("The page is not text, so it has no links to lists.")
        outputs: list[Output] = []
        for url, text in selected(self.job, task, fetched).items():
            if host_of(url) and url in self.job.shard:
                name, columns = f"{name_of(task.columns)} {url}", task.columns | {"list": text}
                call = self.job.template.get(url, columns)
                outputs.append(
                    self._onsite(Task(call, Kind.LIST, task.home, name.strip(), columns))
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
