"""The owner of a run's lists: it takes each page in its turn, and nothing else ends a list."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from crawler.common.urls import host_of
from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Listing, Row
from crawler.extraction.looks import JSON_ARRAY, SUGGESTING_NAME, Look, says_nothing_found
from crawler.extraction.remarks import IS_A_SHELL
from crawler.fetched import Fetched
from crawler.items import SkippedUrl
from crawler.job.job import Job
from crawler.job.source import Source, count_searches
from crawler.listing import ending
from crawler.listing.breaks import breaks_off
from crawler.listing.cautions import Cautions
from crawler.listing.driver import Driver, Standing, topic_of
from crawler.listing.ending import ABSENCES, End, ListRecord, Progress, Seen, Step
from crawler.listing.frames import Frame, markup_of
from crawler.listing.met_rows import MetRows, Print, Spot, count_strays
from crawler.listing.paging import Paginator, paginator_for
from crawler.listing.proof import PAUSE, SITE_IS_OUT, Again, Proof
from crawler.listing.second_looks import SecondLooks
from crawler.listing.selecting import listing_of
from crawler.listing.stand_ins import are_stand_ins, count_withheld
from crawler.pacing.suspicion import words_of
from crawler.tasks import Kind, LeftOut, Task

ANY_ROWS = "a page with rows"  # A topic to wait for.
# A short list is not worth guessing at. A longer one is asked for up to so many pages ahead.
PAGES_BEFORE_AHEAD, MOST_AHEAD = 5, 4
MOST_SUGGESTIONS = 12
_GONE = (404, 410, 204, 416)
_CAPPED = (400, 403, 422)  # How sites refuse a page that is too far into the results.
_NO_SUCH_PAGE = re.compile(rb"invalid_page_number|page\b[^.]{0,20} out of (?:range|bounds)", re.I)


class Turn(NamedTuple):
    """What a page comes to in its list."""

    step: Step = Step()
    onward: Sequence[Task | LeftOut] = ()
    rows: Sequence[Row] = ()
    listing: Listing | None = None
    later: Again | str | None = None  # It is not decided yet: a request, or a topic to wait for.


class Lists:
    def __init__(self, source: Source, record: ListRecord, driver: Driver, proof: Proof) -> None:
        self._source, self._record, self._driver, self._proof = source, record, driver, proof
        self.cautions = Cautions(job := source.job)
        # For `stop=known`: whether the previous run had all these rows of a task's list.
        self.known: Callable[[Task, list[Row]], bool] | None = None
        # Searches run side by side, so each needs less of it.
        at_once = MOST_AHEAD if job.inputs else count_searches(job.each)
        self.most_ahead = math.ceil(MOST_AHEAD / at_once)
        self._any_look = Look.of(record.any_look) if record.any_look else None
        self._has_waited_in_vain = False
        # For each list under way, its latest page with rows.
        self._latest: dict[str, Task] = {}
        self._second_looks = SecondLooks(record, proof, has_many_lists=source.has_many_lists)
        self._met_rows = MetRows(record)
        self._framed_hosts: set[str] = set()
        self._was_killed = record.is_open

    def is_past_end(self, task: Task) -> bool:
        if task.number is None:
            return False
        end = self._progress(task).end_number
        return end is not None and task.number > end

    def is_repeat(self, task: Task, listing: Listing) -> bool:
        """Say whether another page of the list has had these rows."""
        return bool(self._pages_with(task, listing) - {task.page_name})

    def take(self, job: Job, task: Task, fetched: Fetched, may_wait: bool) -> Turn:
        turn = self._take(job, task, fetched, may_wait)
        if (turn.step.end or turn.step.failure) and (looks := self._second_looks.at_end()):
            return turn._replace(onward=[*turn.onward, *looks])
        return turn

    def take_control(self, job: Job, control: Task, fetched: Fetched) -> list[Task]:
        rows = 0
        if control.kind is Kind.LIST and job.extractor.wants_rows and not fetched.problem:
            with suppress(ExtractionError):
                rows = len(_listing_of(job, control, fetched).rows)
        return self._second_looks.after_control(control, rows)

    def _take(self, job: Job, task: Task, fetched: Fetched, may_wait: bool) -> Turn:
        if fetched.problem == SkippedUrl("duplicate") and not fetched.is_redirected:
            return self._linked_back(task)
        if task.is_second_look:
            return self._look_again(job, task, fetched)
        if again := self._proof.of_first_page(task, fetched):
            return Turn(later=again)
        earlier = paginator_for(job, task).before()
        if earlier and self._driver.standing_of(earlier) is Standing.PENDING:
            return Turn(later=topic_of(earlier))  # That one may be the end.
        is_past_end = self.is_past_end(task)
        try:
            if not fetched.problem:
                listing = _listing_of(job, task, fetched)
                if not is_past_end:
                    return self._read(job, task, fetched, listing, may_wait)
                self._fail_if_rows_past_end(job, task, fetched, listing)
        except ExtractionError as error:
            if not is_past_end:
                return self._without_page(job, task, fetched, may_wait, str(error))
        if is_past_end:
            return Turn(Step(end=End.NO_ROWS))
        return self._without_page(job, task, fetched, may_wait)

    # A page with its rows.

    def _read(
        self, job: Job, task: Task, fetched: Fetched, listing: Listing, may_wait: bool
    ) -> Turn:
        progress, url = self._progress(task), task.call.url
        usual = None if task.usual is None else Look.of(task.usual)
        if usual is None and job.has_many_lists:
            usual = self._any_look  # It shows what a page of this site looks like.
            is_doubtful = not listing.rows or _may_be_suggestions(listing)
            if is_doubtful and not (usual or listing.says_empty or self._has_waited_in_vain):
                if may_wait:
                    return Turn(later=ANY_ROWS)
                self._has_waited_in_vain = bool(listing.rows)
        rows = self._true_rows(job, task, fetched, listing, usual, progress)
        owners = self._pages_with(task, listing)
        # Ledgers of version 2 name a page by its URL.
        is_own = bool(owners & {task.page_name, f"{url} {task.index}" if task.is_scroll else url})
        is_repeat = bool(rows is listing.rows and owners) and not is_own and not task.is_first
        if is_repeat and task.number == 1:  # The site counts from 1, and took 0 for that.
            return Turn(Step(takes_rows=True), paginator_for(job, task).ahead(1))
        around = self._met_rows.around(Spot.in_open_list(job.numbered, task))
        was_read = _uncount(progress, around.own, len(rows) if is_own else None)
        paginator = self._paginator(job, task, fetched, listing, has_rows=bool(rows))
        next_page = paginator.after(fetched, listing)
        has_grown = bool(progress.total and (listing.total or 0) > progress.total)
        marks = listing.fingerprint
        repeated = self._met_rows.places(around, marks, has_grown=has_grown) if rows else set()
        page = self._seen(job, task, fetched, listing, rows, progress)._replace(
            usual=usual,
            is_repeat=is_repeat,
            more=(is_repeat and _filled_its_size(task, progress)) or listing.more,
            has_next=next_page is not None,
            is_next_itself=bool(next_page and next_page.is_scroll),
            repeated_rows=len(repeated),
            strays=0 if was_read else count_strays(around, marks, repeated),
            is_alike=marks.is_like(around.before),
        )
        is_resumed = self._was_killed and task.name not in self._latest
        if task.is_scroll or page.is_next_itself:
            self._proof.forget_control(task)
            if fetched.follows_a_loss or is_resumed:
                progress.has_lost_batch = True
                self._save(task, progress)  # The page may yet be asked for again.
        has_no_news = rows and (is_repeat or len(repeated) == len(rows))
        if (
            has_no_news
            and progress.promise == ending.LINKS_ON
            and self._leads_further(next_page, listing)
        ):
            progress.promise = ""  # The site links on from any page, so that promises nothing.
        step = ending.decide(progress, page)
        if step.failure == ending.NO_ROWS or (step.failure and not rows and listing.look.is_json):
            step = step._replace(failure=f"{step.failure} {listing.miss}".strip())
        if later := self._doubt(task, fetched, step, page, may_wait):
            return Turn(onward=self._look_back(task, step, later), later=later)
        if step.end in ABSENCES and self._proof.is_out(task):
            step = Step(failure=SITE_IS_OUT, reason="incomplete")
        self.cautions.note(task, fetched, listing)
        onward: list[Task | LeftOut] = []
        if self._may_lack_its_link(task, fetched, step, page) and not _can_be_had_again(task):
            onward += self._second_looks.after_unlinked_page(task)
        if step.takes_rows:
            before = None if was_read else self._latest.get(task.name)
            onward += self._second_looks.after_page(before, task, progress, page)
            progress = self._count(job, task, fetched, listing, progress, page)
            if rows:
                self._met_rows.note(around.spot, marks, repeated)
        if repeated:
            rows = [row for place, row in enumerate(rows) if place not in repeated]
        if step.failure:
            progress.advice = _advice(job, listing, has_rows=step.takes_rows)
            progress.is_capped = bool(page.total) and _lacks_pages(progress, step)
            progress.is_capped &= page.total == progress.total
            onward += self._after_failure(job, task, progress, step)
        elif step.end:
            self.cautions.note_end(task, progress, step.end, page)
            self._end(task, progress, step.end)
        elif next_page:
            next_page = next_page.but(may_be_known=was_read)
            onward += self._onward(task, progress, paginator, next_page, len(rows))
        return Turn(step, onward, rows if step.takes_rows else [], listing)

    def _leads_further(self, next_page: Task | None, listing: Listing) -> bool:
        """A stale copy of a page links to where that page did."""
        if next_page is None or next_page.is_scroll:
            return False
        if next_page.number is not None:
            return listing.link == next_page.call.url
        return self._driver.standing_of(next_page) is Standing.UNKNOWN

    def _true_rows(
        self,
        job: Job,
        task: Task,
        fetched: Fetched,
        listing: Listing,
        usual: Look | None,
        progress: Progress,
    ) -> list[Row]:
        """Return no rows for a page whose matches are a template, a notice or suggestions."""
        if len(listing.rows) == 1 and are_stand_ins(listing, _usual(task)):
            return []
        if listing.look.has_hidden_row_only and usual and not usual.has_hidden_row_only:
            return []
        if usual and usual.place and _are_named_suggestions(listing, usual, progress):
            return []
        if not _may_be_suggestions(listing, progress.distinct_rows) or progress.open_claim():
            return listing.rows
        if usual and usual.place and not (task.is_first and job.has_categories):
            return listing.rows if listing.look.place == usual.place else []
        assert fetched.page
        listing.says_empty = says_nothing_found(words_of(fetched.page.text))
        return [] if listing.says_empty else listing.rows

    def _seen(
        self,
        job: Job,
        task: Task,
        fetched: Fetched,
        listing: Listing,
        rows: list[Row],
        progress: Progress,
    ) -> Seen:
        url, has_selectors = fetched.url, job.extractor.wants_rows
        is_elsewhere = fetched.is_redirected and _is_elsewhere(task.call.url, url, task.number)
        frame = None if rows or not has_selectors else self._record.frames[task.home]
        may_have_rows = progress.was_full and not listing.rows
        page, items, unlike = fetched.page, job.extractor.items, ""
        if page and frame:
            unlike = Frame(*frame).why_unlike(page, items, may_have_rows=may_have_rows)
        return Seen(
            listing.look,
            usual=None,
            rows=len(rows) if has_selectors else None,
            is_first=task.is_first,
            number=task.number,
            is_known=bool(self.known and self.known(task, rows)),
            is_list_absent=listing.is_list_absent,
            unlike=unlike,
            breaks_off=bool(page and not listing.look.is_closed and breaks_off(page, items)),
            has_stand_ins=bool(rows) and are_stand_ins(listing, _usual(task)),
            withheld=count_withheld(listing, _usual(task), progress.most_rows) if rows else 0,
            is_stepped=bool(task.step),
            says_empty=listing.says_empty,
            redirected_to=url if is_elsewhere else "",
            is_at_home=is_elsewhere and not task.is_first and url == urljoin(url, "/"),
            total=listing.total,
            rows_before=_rows_before(job, task, listing),
            page=listing.page,
            last_page=listing.last_page,
            more=listing.more,
            links_on=listing.links_on,
            unfollowed=listing.unfollowed,
        )

    def _doubt(
        self, task: Task, fetched: Fetched, step: Step, page: Seen | None, may_wait: bool
    ) -> Again | str | None:
        """Return what must happen before a page's failure, or an end at it, is believed."""
        if step.failure and page and page.unfollowed:
            return None  # It would come again just so.
        if step.failure:
            hides_pages = task.is_in_chain or self._source.job.has_next
            return self._proof.of_failure(task, fetched, may_wait, hides_pages=hides_pages)
        if page and page.rows == 0 and not (step.end or task.is_scroll or page.is_next_itself):
            return self._proof.of_odd_page(task)
        if page and step.takes_rows:
            is_odd = page.withheld or self._may_lack_its_link(task, fetched, step, page)
            if is_odd and _can_be_had_again(task) and (again := self._proof.of_odd_page(task)):
                return again
            # The next page may be named in a header, which a 304 need not repeat.
            may_lack_header = step.end is End.NO_NEXT and fetched.is_unchanged and page.look.is_json
            if may_lack_header and self._driver.can_ask:
                return None if task.tries else Again(task.but(tries=1), 0)
        if step.end in ABSENCES or (step.end is End.LINK_BACK and page is None):
            shape = hash((step.end, frozenset(markup_of(fetched.page) if fetched.page else ())))
            return self._proof.of_end(task, fetched, shape, may_wait)
        return None

    def _may_lack_its_link(self, task: Task, fetched: Fetched, step: Step, page: Seen) -> bool:
        """Only a missing Next link says that this page, as full as the others, is the last."""
        if step.end is not End.NO_NEXT or fetched.is_unchanged or task.step or task.is_scroll:
            return False
        progress = self._progress(task)
        is_full = progress.has_linked_on and (page.rows or 0) >= progress.most_rows
        is_called_last = page.total or (page.page and page.page == page.last_page)
        return is_full and not (is_called_last or progress.second_looks)

    def _count(
        self,
        job: Job,
        task: Task,
        fetched: Fetched,
        listing: Listing,
        progress: Progress,
        page: Seen,
    ) -> Progress:
        progress = progress.after(page)
        progress.gaps = [name for name in progress.gaps if name != task.page_name]
        progress.note_withheld(task.page_name, page.withheld)
        progress.step = job.numbered.offset_step if task.number is not None else 1
        if page.rows == 0:
            return progress
        self._latest[task.name] = task
        self._proof.served(task, is_control=task.is_first)
        for digest in listing.digests:
            self._record.owners[task.name + digest] = task.page_name
        if _may_meet_others(task) and task.number is None:
            self._record.owners[f"{task.name} {fetched.url}"] = task.page_name
        if not _may_be_suggestions(listing) or self._has_waited_in_vain:
            self._note_as_usual(job, task, fetched, listing)
        return progress

    def _note_as_usual(self, job: Job, task: Task, fetched: Fetched, listing: Listing) -> None:
        if task.home not in self._framed_hosts and job.extractor.items and fetched.page:
            self._framed_hosts.add(task.home)
            self._record.frames[task.home] = Frame.of(fetched.page, job.extractor.items)
        if self._any_look is None:
            look = listing.look._replace(place="") if self._has_waited_in_vain else listing.look
            self._any_look, self._record.any_look = look, look.stored()
            self._driver.wake(ANY_ROWS)

    # The way on.

    def _paginator(
        self, job: Job, task: Task, fetched: Fetched, listing: Listing, *, has_rows: bool
    ) -> Paginator:
        """Return the way on, along which this page's look travels if it was a good one."""
        if has_rows or task.is_first:
            task = task.but(usual=listing.look.stored())
        if task.number == 0 and fetched.is_redirected:
            following = paginator_for(job, task).ahead(1)
            if [page.call.url for page in following] == [fetched.url]:  # The site sent 0 to it.
                task = task.but(number=following[0].number)
        return paginator_for(job, task, listing)

    def _onward(
        self, task: Task, progress: Progress, paginator: Paginator, next_page: Task, rows: int
    ) -> Sequence[Task | LeftOut]:
        if task.number is None and self._source.is_offsite(link := next_page.call.url, task.home):
            progress.why = f"Its next page is on a host that you did not name: {link}"
            progress.advice = {"hosts": host_of(link)}
            self._end(task, progress, End.OFFSITE, link)
            return [LeftOut(link)]
        if is_reopened := progress.end == End.FAILURE and progress.end_number == task.number:
            progress.end_number = None
        self._save(task, progress)
        ahead = paginator.ahead(self._count_ahead(progress, rows))
        if is_reopened:  # They seemed to lie past the end.
            standing_of = self._driver.standing_of
            ahead = [each.but(is_forced=standing_of(each) is Standing.SKIPPED) for each in ahead]
        first, *others = ahead or [next_page]
        return [first.but(may_be_empty=not progress.open_claim()), *others]

    def _count_ahead(self, progress: Progress, rows: int) -> int:
        if progress.pages <= PAGES_BEFORE_AHEAD or not rows:
            return 1
        if progress.total is None or not progress.is_whole:
            return self.most_ahead
        left = progress.total - progress.rows_before - progress.distinct_rows
        return max(min(self.most_ahead, math.ceil(left / rows)), 1)

    def _look_back(self, task: Task, step: Step, later: Again | str) -> list[Task]:
        first = self._latest.get(task.name)
        if not (step.failure and first) or isinstance(later, str) or task.is_scroll:
            return []
        if looks := self._second_looks.after_only_page(first, progress := self._progress(task)):
            self._save(task, progress)
        return looks

    def _look_again(self, job: Job, task: Task, fetched: Fetched) -> Turn:
        if fetched.problem:
            # A link or a cursor may be good for one use only, and the page has given its rows.
            is_used_up = task.index and fetched.status in (*_GONE, *_CAPPED)
            return Turn(Step(end=End.NOT_FOUND) if is_used_up else Step())
        listing, progress = _listing_of(job, task, fetched), self._progress(task)
        if task.seeks_link:
            return Turn(Step(takes_rows=True), self._take_up(job, task, fetched, listing, progress))
        if self._pages_with(task, listing):
            if self._driver.can_ask and not task.tries:  # A mishap may not have passed yet.
                return Turn(later=Again(task.but(tries=1), 2 * PAUSE))
            self._note_checked(task, progress)
            return Turn(Step(takes_rows=True))
        marks = listing.fingerprint
        around = self._met_rows.around(Spot.in_open_list(job.numbered, task))
        own, met = marks.rows_also_on(around.own.fingerprint), self._met_rows.places(around, marks)
        met |= {place for place, mark in enumerate(marks.rows) if mark in own}
        # With none of its own rows, it is some other page by now.
        rows = [row for place, row in enumerate(listing.rows) if own and place not in met]
        progress.rows += len(rows)
        progress.note_withheld(task.page_name, progress.withheld.get(task.page_name, 0) - len(rows))
        if own:
            self._met_rows.remember(around.spot, marks)
            self._note_checked(task, progress)
        return Turn(Step(takes_rows=True), rows=rows)

    def _take_up(
        self, job: Job, task: Task, fetched: Fetched, listing: Listing, progress: Progress
    ) -> Sequence[Task | LeftOut]:
        """Go on with a list that had ended, if its last page now links to another."""
        paginator = self._paginator(job, task, fetched, listing, has_rows=bool(listing.rows))
        next_page = paginator.after(fetched, listing)
        if not (next_page and task.page_name in self._pages_with(task, listing)):
            return []
        self._second_looks.note_found_link()
        progress.end, progress.promise = "", ending.LINKS_ON
        return self._onward(task, progress, paginator, next_page, len(listing.rows))

    def _note_checked(self, task: Task, progress: Progress) -> None:
        progress.unchecked_shifts = max(progress.unchecked_shifts - 1, 0)
        self._save(task, progress)

    # No page, or none that can be read.

    def _without_page(
        self, job: Job, task: Task, fetched: Fetched, may_wait: bool, error: str = ""
    ) -> Turn:
        progress, status = self._progress(task), fetched.status
        is_gone = status in _GONE or bool(
            status in _CAPPED and _NO_SUCH_PAGE.search(fetched.body[:1000])
        )
        # A cap refuses the page after a full one. After a short one, there is no such page.
        is_gone |= status in (400, 422) and _is_a_guess(task) and _was_short(task, progress)
        is_last = progress.page is not None and progress.page == progress.last_page
        step = Step(failure=error)
        if progress.has_total and not fetched.is_unsent and task.is_later:
            step = Step(end=End.TOTAL)
        elif fetched.problem == SkippedUrl("duplicate") and task.is_in_chain:
            step = self._end_at_known_page(task, progress, fetched.url)
        elif task.is_later and not task.is_first and not fetched.is_unsent:
            if is_gone and (_is_a_guess(task) or not progress.was_full):
                step = ending.checked(progress, Step(end=End.NOT_FOUND), task.number)
            elif progress.is_over or (is_last and not progress.open_claim()):
                step = Step(end=End.NOT_FOUND)
            elif status in _CAPPED and progress.total is not None:
                capped = ending.checked(progress, Step(end=End.NOT_FOUND), None)
                step = capped if capped.failure else step
        # The throttle has tried other statuses again already.
        if (step.end or step.failure or is_gone) and (error or not task.is_first):
            doubted = step if step.end else Step(failure=step.failure or "gone")
            if later := self._doubt(task, fetched, doubted, None, may_wait):
                return Turn(onward=self._look_back(task, step, later), later=later)
        if step.end and self._proof.is_out(task) and step.end is not End.TOTAL:
            step = Step(failure=SITE_IS_OUT, reason="incomplete")
        if step.end:
            self._end(task, progress, step.end)
            return Turn(step)
        if is_gone and task.is_first:  # The URL is wrong, so the next would be too.
            progress.failures_in_a_row = ending.MOST_FAILURES_IN_A_ROW
        progress.is_capped = status in _CAPPED and _lacks_pages(progress, step)
        why = step.failure or getattr(fetched.problem, "error", "")
        if isinstance(fetched.problem, SkippedUrl) and not why:
            why = f"Its next page was skipped: {fetched.problem.reason}."
        return Turn(step, self._after_failure(job, task, progress, step._replace(failure=why)))

    def _linked_back(self, task: Task) -> Turn:
        """Take a link to a page that the run has already. It gets no request."""
        progress = self._progress(task)
        is_news = task.is_later and task.number is None and not task.may_be_known
        if is_news and progress.end in ("", End.FAILURE):
            progress.promise = "" if progress.promise == ending.LINKS_ON else progress.promise
            step = self._end_at_known_page(task, progress, task.call.url)
            self._end(task, progress, step.end or End.LINK_BACK)
            self.cautions.note_link_back(task, progress)
        elif not progress.end and self._driver.standing_of(task) is not Standing.PENDING:
            # A ledger of version 1 has no account of the list, which an earlier attempt read on.
            progress.end, progress.end_url = End.HANDED_OVER, task.call.url
            self._save(task, progress)
        return Turn(Step(end=End.LINK_BACK))

    def _end_at_known_page(self, task: Task, progress: Progress, url: str) -> Step:
        if _may_meet_others(task) and not self._record.owners[f"{task.name} {url}"]:
            return Step(end=End.HANDED_OVER)
        return ending.checked(progress, Step(end=End.LINK_BACK), task.number)

    def _after_failure(self, job: Job, task: Task, progress: Progress, step: Step) -> list[Task]:
        progress.failures_in_a_row += 1
        is_final = step.takes_rows or step.reason == "incomplete"
        goes_on = progress.failures_in_a_row < ending.MOST_FAILURES_IN_A_ROW and not is_final
        onward = paginator_for(job, task).ahead(1) if goes_on else []
        is_inside = task.number is not None and task.number < progress.last_with_rows
        if (onward or is_inside) and task.page_name not in progress.gaps:
            progress.gaps.append(task.page_name)
        if not (onward or is_inside) and progress.end_number is None:
            self._latest.pop(task.name, None)
            progress.end, progress.end_url, progress.why = End.FAILURE, task.call.url, step.failure
            progress.end_number = task.number if step.reason == "incomplete" else None
            # A list of one page hides no others behind it.
            progress.is_alone = not (job.has_next or task.is_in_chain or step.takes_rows)
        self._save(task, progress)
        return onward

    def _fail_if_rows_past_end(
        self, job: Job, task: Task, fetched: Fetched, listing: Listing
    ) -> None:
        progress, spot = self._progress(task), Spot.in_open_list(job.numbered, task)
        met = self._met_rows.places(self._met_rows.around(spot), listing.fingerprint)
        is_new = len(met) < len(listing.rows) and not self._pages_with(task, listing)
        if is_new and progress.end in ABSENCES and not _may_be_suggestions(listing):
            progress.why = (
                f"It seemed to end at {progress.end_url}, yet {fetched.url} has other rows."
            )
            progress.end, progress.advice = End.FAILURE, {"pages": f"{task.number}-"}
            self._save(task, progress)

    def _pages_with(self, task: Task, listing: Listing) -> set[str | None]:
        """Return the pages of the list that have had these rows."""
        return {self._record.owners[task.name + digest] for digest in listing.digests} - {None}

    def _progress(self, task: Task) -> Progress:
        return Progress.of(self._record.lists[task.name])

    def _save(self, task: Task, progress: Progress) -> None:
        stored: dict[str, Any] = vars(progress)
        self._record.lists[task.name] = stored

    def _end(self, task: Task, progress: Progress, why: End, url: str = "") -> None:
        self._latest.pop(task.name, None)
        if progress.end_number is None or (task.number or 0) <= progress.end_number:
            progress.end, progress.end_number = why, task.number
            progress.promise = "" if why is End.TOTAL else progress.promise
            progress.end_url = url or task.call.url
            progress.gaps = [name for name in progress.gaps if name != task.page_name]
        self._save(task, progress)


def _listing_of(job: Job, task: Task, fetched: Fetched) -> Listing:
    if fetched.page is None:
        raise ExtractionError("The page is not text, so the list cannot go on from it.")
    if fetched.status == 204:
        raise ExtractionError("The server answered 204 No Content.")
    return listing_of(job, task, fetched)


def _uncount(progress: Progress, earlier: Print, own_rows: int | None) -> bool:
    """Take a page out of the counts, if it is being read again. Return whether it is."""
    rows = len(earlier.fingerprint.rows) or own_rows
    if rows is not None:
        progress.pages, progress.rows = progress.pages - 1, progress.rows - rows
        progress.repeated_rows -= len(earlier.left_out)
    return rows is not None


def _usual(task: Task) -> Look:
    return Look.of(task.usual or {})


def _can_be_had_again(task: Task) -> bool:
    """Say whether a request names its page's place. A cursor may be good for one use only."""
    from crawler.detection.paging.addresses import Address, names_a_page  # Slow to load.

    form = (task.call.body or "").replace("%24", "=")  # A postback sends `Page$2`.
    is_placed = any(place > 1 for place in Address.of(task.call.url).places.values())
    return not (task.step or task.is_scroll) and (not task.index or is_placed or names_a_page(form))


def _is_a_guess(task: Task) -> bool:
    """Say whether the page was asked for by our own count, and not named by the site."""
    usual = _usual(task)
    return task.number is not None or (usual.kind == JSON_ARRAY and not usual.names_next)


def _was_short(task: Task, progress: Progress) -> bool:
    """A list's only page can be held against nothing but the size that was asked for."""
    from crawler.detection.paging.api_styles import size_asked  # Slow to load.

    is_alone = progress.pages == 1
    return progress.last_rows < (size_asked(task.call) if is_alone else progress.most_rows)


def _filled_its_size(task: Task, progress: Progress) -> bool:
    """An API's only page had just as many rows as were asked for, so it hardly had them all."""
    from crawler.detection.paging.api_styles import size_asked  # Slow to load.

    is_alone = progress.pages == 1 and _usual(task).is_json
    return is_alone and progress.last_rows == size_asked(task.call)


def _may_meet_others(task: Task) -> bool:
    """Each start URL begins a list, though some may be pages of one."""
    return task.name != task.search


def _may_be_suggestions(listing: Listing, rows_before: int = 0) -> bool:
    is_vouched_for = listing.links_on or listing.next or (listing.total or 0) > rows_before
    return listing.look.is_boxed and len(listing.rows) <= MOST_SUGGESTIONS and not is_vouched_for


def _are_named_suggestions(listing: Listing, usual: Look, progress: Progress) -> bool:
    """Class names are mostly English in any language. Rows that make up the total are true."""
    is_named, was_named = (SUGGESTING_NAME.search(look.place) for look in (listing.look, usual))
    are_few = len(listing.rows) < min(progress.most_rows, MOST_SUGGESTIONS + 1)
    return bool(is_named and not was_named) and are_few and len(listing.rows) != progress.lacks


def _lacks_pages(progress: Progress, step: Step) -> bool:
    return step.reason == "incomplete" and progress.lacks >= progress.most_rows > 0


def _rows_before(job: Job, task: Task, listing: Listing) -> int | None:
    """Return how many rows the user has passed over by beginning at this page."""
    if listing.first_row:
        return listing.first_row - 1
    if job.numbered.offset_step > 1 and task.number is not None:
        return task.number - task.number % job.numbered.offset_step
    is_start = (job.numbered.first if task.number is not None else listing.page) in (None, 0, 1)
    return 0 if is_start and not listing.is_later_address else None


def _advice(job: Job, listing: Listing, *, has_rows: bool) -> dict[str, str]:
    """Return arguments that may lead on from a page which has failed."""
    if not has_rows:
        return {"render": "auto"} if IS_A_SHELL in listing.miss and not job.render else {}
    if not (job.has_next or job.has_pages) or (listing.links_on and not job.finds_next):
        return {"next": "auto"} if not job.has_pages else {}
    may_help = listing.unfollowed and not (listing.look.is_json or job.render)
    return {"render": "auto"} if may_help else {}


def _is_elsewhere(asked_url: str, url: str, number: int | None) -> bool:
    """Say whether a redirect led to another path, and one without the page's number."""
    asked, got = urlsplit(asked_url), urlsplit(url)
    if asked.path.rstrip("/") == got.path.rstrip("/"):
        return False
    return number is None or not re.search(rf"(?<!\d)0*{number}(?!\d)", f"{got.path}?{got.query}")
