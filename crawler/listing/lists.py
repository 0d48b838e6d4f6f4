"""The owner of a run's lists: it takes each page in its turn, and nothing else ends a list."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Listing, Row
from crawler.extraction.likeness import Fingerprint
from crawler.extraction.looks import Look
from crawler.fetched import Fetched
from crawler.items import SkippedUrl
from crawler.job.job import Job
from crawler.job.source import Source, count_searches
from crawler.listing import ending
from crawler.listing.cautions import Cautions
from crawler.listing.driver import Driver, Standing
from crawler.listing.ending import End, ListRecord, Progress, Seen, Step
from crawler.listing.paging import Paginator, paginator_for
from crawler.listing.selecting import listing_of
from crawler.tasks import LeftOut, Task

ANY_ROWS = "a page with rows"  # A topic to wait for.
# A short list is not worth guessing at. A longer one is asked for up to so many pages ahead.
PAGES_BEFORE_AHEAD, MOST_AHEAD = 5, 4
_GONE = (404, 410)
_CAPPED = (400, 403, 416, 422)  # How sites refuse a page that is too far into the results.
_NO_SUCH_PAGE = re.compile(rb"invalid_page_number|page\b[^.]{0,20} out of (?:range|bounds)", re.I)
_LOGIN_PATH = re.compile(r"log-?in|sign-?in|sso\b|auth\b|captcha|challenge", re.IGNORECASE)


class Turn(NamedTuple):
    """What a page comes to in its list."""

    step: Step = Step()
    onward: Sequence[Task | LeftOut] = ()
    listing: Listing | None = None
    waits_for: str = ""


def topic_of(task: Task) -> str:
    """Name a list page, for the pages after it to wait for."""
    return f"{task.name} {task.page_name}"


class Lists:
    def __init__(self, source: Source, record: ListRecord, driver: Driver) -> None:
        self._source, self._record, self._driver = source, record, driver
        self.cautions = Cautions(job := source.job)
        # For `stop=known`: whether the previous run had all these rows of a search.
        self.known: Callable[[list[Row], dict[str, Any]], bool] | None = None
        # Searches run side by side, so each needs less of it.
        at_once = MOST_AHEAD if job.inputs else count_searches(job.each)
        self.most_ahead = math.ceil(MOST_AHEAD / at_once)
        self._any_look = Look(*record.list_look) if record.list_look else None

    def is_past_end(self, task: Task) -> bool:
        if task.number is None:
            return False
        end = self._progress(task).end_number
        return end is not None and task.number > end

    def take(self, job: Job, task: Task, fetched: Fetched, may_wait: bool) -> Turn:
        if fetched.problem == SkippedUrl("duplicate"):
            return self._led_back(task, fetched)
        earlier = paginator_for(job, task).before()
        if earlier and self._driver.standing_of(earlier) is Standing.PENDING:
            return Turn(waits_for=topic_of(earlier))  # That one may be the end.
        is_past_end = self.is_past_end(task)
        if fetched.problem:
            return Turn(Step(end=End.NO_ROWS)) if is_past_end else self._failed(job, task, fetched)
        try:
            if fetched.page is None:
                raise ExtractionError("The page is not text, so the list cannot go on from it.")
            if fetched.status == 204:
                raise ExtractionError("The server answered 204 No Content.")
            listing = listing_of(job, task, fetched)
            if not is_past_end:
                return self._read(job, task, fetched, listing, may_wait)
            self._warn_of_dropped_rows(task, fetched, listing)
        except ExtractionError as error:
            if not is_past_end:
                turn = self._failed(job, task, fetched)
                is_decided = turn.step.end or turn.step.failure
                return turn if is_decided else turn._replace(step=Step(failure=str(error)))
        return Turn()

    def _read(
        self, job: Job, task: Task, fetched: Fetched, listing: Listing, may_wait: bool
    ) -> Turn:
        progress, url = self._progress(task), task.call.url
        progress.is_whole |= task.is_first
        usual = None if task.usual is None else Look(**task.usual)
        if listing.look.has_hidden_row_only and usual and not usual.has_hidden_row_only:
            listing.rows = []  # It is the template from which a script makes rows.
        owners = self._pages_with(task, listing)
        # Ledgers of version 2 name a page by its URL.
        was_read = bool(owners & {task.page_name, f"{url} {task.index}" if task.is_scroll else url})
        is_repeat = bool(owners) and not was_read and not task.is_first
        if is_repeat and task.number == 1:  # The site counts from 1, and took 0 for that.
            listing.rows = []
            return Turn(Step(takes_rows=True), paginator_for(job, task).ahead(1), listing)
        if was_read:  # And has been counted.
            progress.pages, progress.rows = progress.pages - 1, progress.rows - len(listing.rows)
        paginator = self._paginator(job, task, fetched, listing)
        next_page = paginator.after(fetched, listing)
        page = self._seen(job, task, fetched, listing, next_page)
        page = page._replace(usual=usual, is_repeat=is_repeat)
        if not (was_read or task.is_first):
            before = Fingerprint(*progress.fingerprint)
            page = page._replace(likeness=listing.fingerprint.likeness_to(before))
        step = ending.decide(progress, page)
        if step.failure == ending.NO_ROWS and task.is_first and job.has_many_lists:
            if may_wait and not self._any_look:  # It shows what a page of this site looks like.
                return Turn(waits_for=ANY_ROWS)
            step = ending.decide(progress, page := page._replace(usual=self._any_look))
        if step.failure == ending.NO_ROWS or (step.failure and listing.look.is_json):
            step = step._replace(failure=f"{step.failure} {listing.miss}".strip())
        self.cautions.note(task, fetched, listing)
        if step.takes_rows:
            self.cautions.note_rows(url, progress, page)
            progress.count(page)
            if page.rows != 0:
                self._claim(task, progress, listing)
        if step.failure:
            return Turn(step, self._after_failure(job, task, progress, step), listing)
        if step.end:
            is_going_back = step.end is End.REPEAT and not page.likeness.is_alike and page.rows
            self.cautions.note_end(task, progress, step.end, url, bool(is_going_back))
            self._end(task, progress, step.end, url)
            return Turn(step, [], listing)
        assert next_page
        next_page = next_page.but(may_be_known=was_read)
        return Turn(step, self._onward(task, progress, paginator, next_page, page), listing)

    def _paginator(self, job: Job, task: Task, fetched: Fetched, listing: Listing) -> Paginator:
        """Return the way on, along which this page's look travels if it was a good one."""
        if listing.rows or task.is_first:
            task = task.but(usual={name: v for name, v in listing.look._asdict().items() if v})
        if task.number == 0 and fetched.is_redirected:
            following = paginator_for(job, task).ahead(1)
            if [page.call.url for page in following] == [fetched.url]:  # The site sent 0 to it.
                task = task.but(number=following[0].number)
        return paginator_for(job, task, listing)

    def _onward(
        self, task: Task, progress: Progress, paginator: Paginator, next_page: Task, page: Seen
    ) -> Sequence[Task | LeftOut]:
        if self._source.is_offsite(link := next_page.call.url, task.home) and task.number is None:
            self.cautions.note_end(task, progress, End.OFFSITE, link)
            self._end(task, progress, End.OFFSITE, link)
            return [LeftOut(link)]
        if is_reopened := progress.end == End.FAILURE and progress.end_number == task.number:
            progress.end_number = None
        self._save(task, progress)
        ahead = paginator.ahead(self._count_ahead(progress, page.rows or 0))
        if is_reopened:  # They seemed to lie past the end.
            standing_of = self._driver.standing_of
            ahead = [each.but(is_forced=standing_of(each) is Standing.SKIPPED) for each in ahead]
        return ahead or [next_page]

    def _count_ahead(self, progress: Progress, rows: int) -> int:
        if progress.pages <= PAGES_BEFORE_AHEAD or not rows:
            return 1
        if progress.total is None:
            return self.most_ahead
        return max(min(self.most_ahead, math.ceil((progress.total - progress.rows) / rows)), 1)

    def _failed(self, job: Job, task: Task, fetched: Fetched) -> Turn:
        """Decide on a page that could not be fetched or read."""
        progress, step, status = self._progress(task), Step(), fetched.status
        is_gone = status in (*_GONE, 204, 416) or bool(
            status in (400, 422) and _NO_SUCH_PAGE.search(fetched.body[:1000])
        )
        if is_gone and not task.is_first and (task.number or -1) > progress.last_with_rows:
            step = Step(end=End.NOT_FOUND)
        if status in (*_GONE, 204, *_CAPPED) and ending.has_total(progress):
            step = Step(end=End.TOTAL)
        elif status in (*_GONE, 204, *_CAPPED):
            step = ending.shortfall(progress, None, 0, step) or step
        if step.end:
            self._end(task, progress, step.end, task.call.url)
            return Turn(step)
        if status in _GONE and task.is_first:  # The URL is wrong, so the next would be too.
            progress.failures_in_a_row = ending.MOST_FAILURES_IN_A_ROW
        return Turn(step, self._after_failure(job, task, progress, step))

    def _led_back(self, task: Task, fetched: Fetched) -> Turn:
        """Take a link, or a redirect, to a page that the run has already."""
        if not task.is_in_chain:
            return Turn()
        progress = self._progress(task)
        is_news = fetched.is_redirected or (task.number is None and not task.may_be_known)
        if is_news and (progress.end in ("", End.FAILURE) or task.number is not None):
            self._end(task, progress, End.LINK_BACK, task.call.url)
            self.cautions.note_end(task, progress, End.LINK_BACK, task.call.url, is_going_back=True)
        return Turn(Step(end=End.LINK_BACK))

    def _after_failure(self, job: Job, task: Task, progress: Progress, step: Step) -> list[Task]:
        progress.failures_in_a_row += 1
        is_final = step.takes_rows or step.reason == "incomplete"
        goes_on = progress.failures_in_a_row < ending.MOST_FAILURES_IN_A_ROW and not is_final
        onward = paginator_for(job, task).ahead(1) if goes_on else []
        if not onward and progress.end_number is None:
            progress.end, progress.end_url = End.FAILURE, task.call.url
            if step.reason == "incomplete":
                progress.end_number = task.number
        self._save(task, progress)
        return onward

    def _seen(
        self, job: Job, task: Task, fetched: Fetched, listing: Listing, next_page: Task | None
    ) -> Seen:
        asked, url = task.call.url, fetched.url
        is_moved = fetched.is_redirected and _is_elsewhere(asked, url, None)
        is_elsewhere = is_moved and _is_elsewhere(asked, url, task.number)
        return Seen(
            listing.look,
            usual=None,
            rows=len(listing.rows) if job.extractor.wants_rows else None,
            is_first=task.is_first,
            number=task.number,
            has_next=next_page is not None,
            is_next_itself=bool(next_page and next_page.is_scroll),
            is_known=bool(self.known and self.known(listing.rows, task.columns)),
            is_list_absent=listing.is_list_absent,
            says_empty=listing.says_empty,
            more=listing.more,
            total=listing.total,
            redirected_to=url if is_elsewhere else "",
            is_at_home=is_elsewhere and not task.is_first and url == urljoin(url, "/"),
            is_at_login=is_moved and bool(_LOGIN_PATH.search(urlsplit(url).path)),
        )

    def _warn_of_dropped_rows(self, task: Task, fetched: Fetched, listing: Listing) -> None:
        is_new = listing.rows and not self.known and not self._pages_with(task, listing)
        if is_new and not self._record.has_dropped_rows:
            self._record.has_dropped_rows = True
            self._driver.warn(
                f"The list ended at {self._progress(task).end_url}, yet {fetched.url} has other "
                f"rows. They are left out; if they belong, crawl pages={task.number}- too."
            )

    def _pages_with(self, task: Task, listing: Listing) -> set[str | None]:
        """Return the pages of the list that have had these rows."""
        return {self._record.owners[task.name + digest] for digest in listing.digests} - {None}

    def _claim(self, task: Task, progress: Progress, listing: Listing) -> None:
        progress.fingerprint = listing.fingerprint
        for digest in listing.digests:
            self._record.owners[task.name + digest] = task.page_name
        if self._any_look is None:
            self._any_look, self._record.list_look = listing.look, list(listing.look)
            self._driver.wake(ANY_ROWS)

    def _progress(self, task: Task) -> Progress:
        stored: dict[str, Any] = self._record.lists[task.name] or {}
        return Progress(**stored)

    def _save(self, task: Task, progress: Progress) -> None:
        self._record.lists[task.name] = vars(progress)

    def _end(self, task: Task, progress: Progress, why: End, url: str) -> None:
        if progress.end_number is None or (task.number or 0) <= progress.end_number:
            progress.end, progress.end_url, progress.end_number = why, url, task.number
        self._save(task, progress)


def _is_elsewhere(asked_url: str, url: str, number: int | None) -> bool:
    """Say whether a redirect led to another path, and one without the page's number."""
    asked, got = urlsplit(asked_url), urlsplit(url)
    if asked.path.rstrip("/") == got.path.rstrip("/"):
        return False
    return number is None or not re.search(rf"(?<!\d)0*{number}(?!\d)", f"{got.path}?{got.query}")
