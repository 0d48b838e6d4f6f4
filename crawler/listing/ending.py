"""Whether a list has ended, and whether it is complete: one decision over what its pages showed.

A list ends only on evidence. What the site claims is a promise, and a list is complete when no
promise is open. What is not a page of the list is a failure, never its end.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any, NamedTuple

from crawler.extraction.looks import (
    EMPTY_BODY,
    FRAGMENT,
    HTML,
    JSON_ARRAY,
    JSON_NULL,
    LOGIN_PAGE,
    Look,
)
from crawler.ledger.records import Note, Record, Topic
from crawler.listing.stand_ins import STAND_INS

MOST_FAILURES_IN_A_ROW = 3  # Numbered pages go on past a failure, but not past so many.
MOST_EMPTY_IN_A_ROW = 30
MOST_ALIKE_IN_A_ROW = 20
MOST_PAGES = 100_000
MOST_STRAYS = 2  # An advert or two may stand anywhere.
MOST_CHANGE = 0.1  # Of a total, from one page to the next.
NO_ROWS = "The page has no rows: the selectors match nothing on it."
CUT_SHORT = "The page is cut short: unlike the others, it has no </html>."
BREAKS_OFF = "The page is cut short: it ends in the middle of its markup."
UNSTEADY = (
    "Rows came again at other places, so the list's order is unsteady, and others may never have "
    "come. Give the URL an order with no ties, such as by id."
)
ALIKE = (
    f"{MOST_ALIKE_IN_A_ROW} pages in a row have nearly the same rows, so the site may be repeating "
    "its last page. Check the table's last rows, and give a closed range such as pages=1-50."
)
_SPLIT = (
    "If the site caps its results, split the search into smaller ones with each.NAME or inputs."
)
_NAME_THE_PAGE = (
    "If a parameter names its pages, put that into the URL, as in page={page} with pages=1-."
)


class End(StrEnum):
    """Why a list ended, to follow "it ended at"."""

    NO_NEXT = "a page with no next one"
    NO_ROWS = "a page with no rows"
    NOT_FOUND = "a page that was not found"
    REPEAT = "a page that repeats an earlier one"
    LINK_BACK = "a link or redirect to an earlier page"
    OFFSITE = "a link to another host"
    NO_MORE = "a page that says there is no more"
    TOTAL = "the total that the site states"
    NOTHING_FOUND = "a page that found nothing"
    EMPTY_RUN = f"{MOST_EMPTY_IN_A_ROW} empty pages in a row"
    LAST_NUMBER = "the last page that was asked for"
    KNOWN = "a page of known rows"
    HANDED_OVER = "a page of another of the run's lists"
    FAILURE = "a failure"


CHOSEN_ENDS = (End.LAST_NUMBER, End.KNOWN, End.HANDED_OVER)  # The user did not ask for more.
# An outage or a refusal may look just like these.
ABSENCES = (End.NO_ROWS, End.NOT_FOUND, End.REPEAT, End.NOTHING_FOUND)


class Seen(NamedTuple):
    """What one page shows."""

    look: Look
    usual: Look | None  # Of the list's latest good page, or for a first page of another list's.
    rows: int | None  # None if there are no selectors to go by.
    is_first: bool = False
    number: int | None = None
    has_next: bool = False  # A link or a cursor; for numbered pages, a further number.
    is_next_itself: bool = False
    is_stepped: bool = False  # The browser brought it, perhaps with several of the site's pages.
    is_repeat: bool = False
    repeated_rows: int = 0  # Those of its rows that the list has already.
    breaks_off: bool = False
    has_stand_ins: bool = False
    withheld: int = 0  # Rows that it has a place for, and does not show.
    strays: int = 0  # Repeated rows that no pin and no shift explains.
    is_alike: bool = False  # To the page before.
    is_known: bool = False  # With stop=known: the previous run had all its rows.
    is_list_absent: bool = False  # A JSON answer has not even its key, or has null and an error.
    unlike: str = ""  # If it has no rows, how its markup differs from the list's pages.
    says_empty: bool = False
    redirected_to: str = ""  # If a redirect led to some other page.
    is_at_home: bool = False
    # What it claims.
    total: int | None = None
    rows_before: int | None = None  # In the site's list. None if it is a later page, and unsaid.
    page: int | None = None
    last_page: int | None = None
    more: bool | None = None
    links_on: bool = False  # It has a Next link, such as sites show only before a page with rows.
    unfollowed: str = ""  # What offers more rows, and is not followed.


@dataclass
class Progress:
    """What a list's pages have shown so far."""

    pages: int = 0
    rows: int = 0
    repeated_rows: int = 0  # Those of `rows` that another page had too.
    strays: int = 0
    most_rows: int = 0  # On one page.
    last_rows: int = 0  # On the furthest page with rows.
    last_with_rows: int = -1  # Its number.
    step: int = 1  # Between numbers. A large one is an offset.
    empty_in_a_row: int = 0
    alike_in_a_row: int = 0
    failures_in_a_row: int = 0
    second_looks: int = 0
    unchecked_shifts: int = 0  # How often the total fell, and the page before was not seen anew.
    # The site's claims.
    is_whole: bool = False  # The counts go back to the list's first row, or `rows_before` is known.
    rows_before: int = 0  # The user began after so many.
    total: int | None = None
    least_total: int | None = None  # Rows that came during the run are not owed.
    page: int | None = None
    last_page: int | None = None
    promise: str = ""  # How the furthest page says that more rows follow.
    has_linked_on: bool = False  # Some page had a Next link.
    has_shown_end: bool = False  # The furthest page is short, and has no such link any more.
    # What became of it.
    gaps: list[str] = field(default_factory=list)  # The pages that failed, and were passed over.
    withheld: dict[str, int] = field(default_factory=dict)  # By page.
    has_lost_batch: bool = False  # Of a scroll.
    is_alone: bool = False  # It failed, but has no further pages that this could hide.
    end: str = ""
    end_url: str = ""
    end_number: int | None = None  # Numbered pages above this one lie past the end.
    is_capped: bool = False  # The site states its total, and will not give pages of it.
    why: str = ""  # If it ended at a failure, that failure.
    advice: dict[str, str] = field(default_factory=dict)  # Arguments that may get the rest.

    @classmethod
    def of(cls, stored: Mapping[str, Any] | None) -> "Progress":
        return cls(**{name: v for name, v in (stored or {}).items() if name in _FIELDS})

    @property
    def distinct_rows(self) -> int:
        return self.rows - self.repeated_rows

    @property
    def has_total(self) -> bool:
        """Whether just the rows that the site states are in."""
        is_met = self.rows_before + self.distinct_rows == self.total
        return self.is_whole and self.distinct_rows > 0 and is_met

    @property
    def owed(self) -> int | None:
        """How many rows the site has said that we would get."""
        total = self.total if self.least_total is None else self.least_total
        return total - self.rows_before if self.is_whole and total is not None else None

    @property
    def lacks(self) -> int:
        return max((self.owed or 0) - self.distinct_rows, 0)

    @property
    def was_full(self) -> bool:
        """Whether the furthest page had as many rows as any. A shorter one is likely the last."""
        return self.last_rows >= self.most_rows

    @property
    def is_over(self) -> bool:
        """Whether the site's own pager has ended the list, whatever a further number brings."""
        return self.has_shown_end and not (self.gaps or self.open_claim())

    def after(self, page: Seen) -> "Progress":
        """Return it with a page whose rows are taken."""
        rows = page.rows or 0
        after = Progress(**vars(self))
        after.pages, after.rows = self.pages + 1, self.rows + rows
        after.repeated_rows += page.repeated_rows
        after.strays += page.strays
        after.most_rows = max(self.most_rows, rows)
        after.empty_in_a_row = self.empty_in_a_row + 1 if page.rows == 0 else 0
        is_alike = page.is_alike or page.repeated_rows == rows > 0
        after.alike_in_a_row = self.alike_in_a_row + 1 if is_alike else 0
        after.failures_in_a_row = 0
        if page.is_first and not self.is_whole and page.rows_before is not None:
            after.is_whole, after.rows_before = True, page.rows_before
        if page.total is not None:
            earlier = page.total if self.least_total is None else self.least_total
            after.total, after.least_total = page.total, min(earlier, page.total)
        if page.rows != 0 and (page.number is None or page.number >= self.last_with_rows):
            after._take_claims(page)
        return after

    def note_withheld(self, page_name: str, count: int) -> None:
        if count > 0:
            self.withheld = self.withheld | {page_name: count}
        elif page_name in self.withheld:
            self.withheld = {name: n for name, n in self.withheld.items() if name != page_name}

    def open_claim(self) -> str:
        """Say what the site has promised beyond the pages that were read."""
        if self.lacks:
            advice = _SPLIT if self.pages > 1 else _NAME_THE_PAGE
            return f"the site says that it has {self.owed:,}. {advice}"
        if self.has_total:
            return ""
        # Some pagers count a page too many. After a short page, an empty one shows that.
        spare = self.end in ABSENCES and not self.was_full
        if self.page and self.page + spare < (self.last_page or 0):
            return f"its last page was number {self.page:,} of at least {self.last_page:,}."
        return self.promise

    def shortfall(self) -> str:
        """Say why the list is incomplete, once the run has nothing more to ask for."""
        if self.pages > 1 and 1 < self.most_rows < self.step:
            return (
                f"pages goes in steps of {self.step}, but a page has only {self.most_rows} rows, "
                "so the rows between were passed over."
            )
        if self.is_alone and self.end == End.FAILURE:
            return ""
        if self.has_lost_batch and not self.has_total:
            return "The server keeps the place in this list, and an answer was lost on its way."
        if self.end in (End.FAILURE, End.OFFSITE, ""):
            return self.why or "It broke off: its next page was skipped, or never fetched."
        if self.unchecked_shifts:
            return "Rows were deleted during the crawl, so others may have moved up past us."
        if self.strays > MOST_STRAYS and not self.has_total:
            return UNSTEADY
        if self.withheld:
            count = sum(self.withheld.values())
            return f"Its pages have places for {count:,} more rows, but mask or omit them."
        if self.gaps:
            return f"{len(self.gaps):,} of its pages failed."
        claim = "" if self.end in CHOSEN_ENDS else self.open_claim()
        return claim and _short_of(self, claim)

    def _take_claims(self, page: Seen) -> None:
        self.last_rows = page.rows or 0
        self.last_with_rows = self.last_with_rows if page.number is None else page.number
        is_going_back = (page.page or 0) and (page.page or 0) < (self.page or 0)
        self.page = page.page or (self.page + 1 if self.page else None)
        self.last_page = None if is_going_back else page.last_page or self.last_page
        self.has_shown_end = self.has_linked_on and not (page.links_on or self.was_full)
        self.has_linked_on |= page.links_on
        self.promise = ""
        if page.more:
            self.promise = "the site says that there is more."
        elif page.unfollowed:
            self.promise = f"its last page has {page.unfollowed}, which was not followed."
        elif page.links_on and page.more is None and self.was_full:
            self.promise = LINKS_ON


LINKS_ON = "its last page was full, and links to a next one."
_FIELDS = {each.name for each in fields(Progress)}


class ListRecord(Record):
    lists = Topic[dict[str, Any]]("list")  # A list's name -> its Progress.
    owners = Topic[str]("rows")  # A digest of rows, or a URL -> the page that had it first.
    # For a closed range: digest -> the page that wrote those rows, and the first that has them.
    ranges = Topic[Sequence[int]]("range")
    prints = Topic[Sequence[Any]]("marks")  # A page -> its Print.
    frames = Topic[Sequence[Any]]("frame")  # A host -> the Frame of its list pages.
    closed_range = Note[dict[str, Any]]({})  # Its Progress.
    range_look = Note[dict[str, Any]]({})  # Of a good page of that range.
    is_one_list = Note(False)  # Its numbers count the pages of one list.
    front_number = Note[int | None](None)  # The page of a closed range that was read first.
    any_look = Note[dict[str, Any]]({})  # Of a page that had rows.
    unmatched = Note[list[str]]([])  # The arguments whose selectors matched on no page.
    misses = Note(0)  # How many pages failed that other selectors might read.
    waiting_look = Note[Sequence[Any]](())  # A short page's Task, and how many rows it had.
    is_open = Note(False)  # An attempt is under way, or was killed.


class Step(NamedTuple):
    """With no `end` and no `failure`, the list goes on."""

    takes_rows: bool = False
    end: End | None = None
    failure: str = ""
    reason: str = "parse_error"


def decide(progress: Progress, page: Seen) -> Step:
    """`progress` does not count this page yet."""
    # On a page with rows, a total of just that many may have been taken for the page's own count.
    if page.rows == 0 and replace(progress, total=progress.total or page.total).has_total:
        return Step(end=End.TOTAL)
    if _stands_for_no_rows(page) or (progress.is_over and page.rows == 0):
        step = Step(end=End.NO_ROWS)
    elif progress.is_over and page.is_alike and page.rows == progress.last_rows:
        step = Step(end=End.REPEAT)
    elif problem := _why_no_list_page(page):
        return problem
    elif page.rows == 0 or page.says_empty:
        step = _without_rows(progress, page)
    elif page.is_repeat or (
        page.repeated_rows == page.rows and not _is_pushed_down(progress, page)
    ):
        step = Step(end=End.TOTAL if progress.has_total else End.REPEAT)
    elif page.is_at_home:
        return Step(failure=f"The page redirects to the home page, {page.redirected_to}.")
    elif _jumps_ahead(progress, page):
        return Step(failure=f"The site calls this page {page.page}, after page {progress.page}.")
    elif _is_of_another_list(progress, page):
        why = f"The site's total went from {progress.total:,} to {page.total:,}, so the page is of "
        return Step(failure=f"{why}another list. It may have lost the search.", reason="incomplete")
    else:
        step = _with_rows(progress, page)
    if step.end in (End.REPEAT, End.EMPTY_RUN) and page.more and not progress.has_total:
        return Step(failure=f"The list came to {step.end}, yet the site says that there is more.")
    if page.rows == 0 and page.is_first and step.end and page.total:
        progress = progress.after(page)
    if not step.end:
        return step
    return checked(
        progress.after(page) if page.rows and step.takes_rows else progress, step, page.number
    )


def checked(progress: Progress, step: Step, number: int | None) -> Step:
    """Hold an end to what the site has claimed. `progress` counts the page, if it has rows."""
    if not step.end or step.end in CHOSEN_ENDS:
        return step
    if not step.takes_rows and number is not None and number < progress.last_with_rows:
        return Step(failure=f"This is {step.end}, yet later pages have rows.")
    # Pages that failed explain a short count, and `retry` goes to them.
    progress = replace(progress, end=step.end)
    claim = progress.promise if progress.gaps else progress.open_claim()
    is_own_link = step.takes_rows and step.end is not End.NO_NEXT
    if claim and not (claim == LINKS_ON and (step.end is End.EMPTY_RUN or is_own_link)):
        message = _short_of(progress, claim)
        return Step(step.takes_rows, failure=message, reason="incomplete")
    return step


def _short_of(progress: Progress, claim: str) -> str:
    return f"The list ended at {progress.end}. It has {progress.distinct_rows:,} rows, but {claim}"


def _is_pushed_down(progress: Progress, page: Seen) -> bool:
    """A page of known rows is a true one if the list has grown by so many since we began."""
    if progress.page and progress.page < (page.page or 0) <= (page.last_page or 0):
        return True
    is_full = (page.rows or 0) >= progress.most_rows
    return is_full and page.has_next and not (page.is_next_itself or progress.has_total)


def _jumps_ahead(progress: Progress, page: Seen) -> bool:
    """A wrong link, or a cache that mixes pages up, passes over some."""
    if page.is_stepped or not (progress.page and page.page and page.page <= (page.last_page or 0)):
        return False
    turned = progress.empty_in_a_row + 1
    if page.number is not None:
        is_offset = progress.step >= progress.most_rows and page.number > page.page + 1
        turned = (page.number - progress.last_with_rows) // (progress.step if is_offset else 1)
    return page.page - progress.page > turned > 0


def _is_of_another_list(progress: Progress, page: Seen) -> bool:
    """Rows come and go a few at a time. Some totals count one page, or look only one page ahead."""
    if page.is_first or not (page.total and progress.total and progress.total > progress.most_rows):
        return False
    change = abs(page.total - progress.total) - page.repeated_rows
    return change > max(progress.most_rows, MOST_CHANGE * progress.total)


def _stands_for_no_rows(page: Seen) -> bool:
    """Know the answers that end a list although they look unlike its pages."""
    goes_on = page.more or (page.has_next and page.number is None)
    if page.rows != 0 or page.is_first or goes_on or page.redirected_to or not page.usual:
        return False
    # Some languages write an empty array as null, and a piece of HTML with no rows is nothing.
    nothing = {JSON_ARRAY: JSON_NULL, FRAGMENT: EMPTY_BODY}.get(page.usual.kind)
    return page.look.is_notice or page.look.kind == nothing


def _why_no_list_page(page: Seen) -> Step | None:
    look, usual = page.look, page.usual
    if page.says_empty:
        return None
    is_other_kind = usual and usual.kind not in ("", look.kind)
    # Where the rows are a bare array, an object that reports an error passes for one row.
    has_rows = page.rows and not (usual and usual.kind == JSON_ARRAY and page.rows == 1)
    if usual and is_other_kind and not has_rows and {look.kind, usual.kind} != {HTML, FRAGMENT}:
        return Step(failure=f"The answer is {look.kind}, where the list's pages are {usual.kind}.")
    if look.kind == EMPTY_BODY:
        return Step(failure="The answer is an empty body.")
    if (
        usual
        and usual.is_closed
        and not look.is_closed
        and look.kind == HTML
        and page.rows is not None
    ):
        return Step(failure=CUT_SHORT)
    if page.breaks_off:
        return Step(failure=BREAKS_OFF)
    if page.has_stand_ins:
        return Step(failure=STAND_INS)
    signs = [sign for sign in look.signs if sign not in usual.signs] if usual else []
    if page.rows and LOGIN_PAGE in signs and not (page.is_first or page.links_on):
        return Step(failure="The page has a few rows, and then asks to sign in.")
    if page.rows:
        return None
    if signs:
        reason = "blocked" if "a challenge" in signs else "parse_error"
        return Step(failure=f"The page looks like {signs[0]}, not like the list.", reason=reason)
    return Step(failure=page.unlike) if page.unlike else None


def _without_rows(progress: Progress, page: Seen) -> Step:
    usual, is_json = page.usual, page.look.is_json
    if page.says_empty or (page.total == 0 and page.is_first):
        return Step(takes_rows=page.is_first, end=End.NOTHING_FOUND)
    is_usual = usual and set(page.look.keys) <= set(usual.keys) and not page.look.signs
    if page.is_list_absent and not is_usual:
        return Step(failure=NO_ROWS)
    is_linked = page.number is None and page.has_next and not page.is_next_itself
    if page.has_next and (page.more or (is_linked and is_json and page.more is None)):
        # An API may filter a whole page away.
        is_endless = progress.empty_in_a_row + 1 >= MOST_EMPTY_IN_A_ROW
        return Step(end=End.EMPTY_RUN) if is_endless else Step(takes_rows=True)
    if usual is None:
        return Step(failure=NO_ROWS)
    if page.redirected_to and not page.is_first:
        return Step(failure=f"The page redirects to {page.redirected_to}, which has no rows.")
    if is_linked and page.more is None and progress.was_full:
        return Step(failure="The page has none of the expected rows, yet links to a next one.")
    return Step(takes_rows=True, end=End.NOTHING_FOUND) if page.is_first else Step(end=End.NO_ROWS)


def _with_rows(progress: Progress, page: Seen) -> Step:
    after = progress.after(page)
    # A full page may not be the last although the count is reached: some totals stop at 10,000
    # or count one page, and a pinned row is not in them.
    may_go_on = page.has_next and after.was_full and (page.number is None or not page.look.is_json)
    if after.has_total and not (page.more or (page.more is None and may_go_on)):
        return Step(True, End.TOTAL)
    if page.is_known:
        return Step(True, End.KNOWN)
    if page.more is False:
        return Step(True, End.NO_MORE)
    if not page.has_next:
        return Step(True, End.NO_NEXT if page.number is None else End.LAST_NUMBER)
    if page.is_next_itself and not page.look.is_json:
        return Step(True, End.LINK_BACK)
    if after.alike_in_a_row >= MOST_ALIKE_IN_A_ROW:
        return Step(True, failure=ALIKE)
    if after.pages >= MOST_PAGES:
        return Step(True, failure=f"The list has not ended after {MOST_PAGES:,} pages.")
    return Step(True)
