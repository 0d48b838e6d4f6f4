"""Whether a list has ended: one decision over what its pages showed.

A list ends only on evidence. What is not a page of the list is a failure, never its end.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from crawler.extraction.likeness import Likeness
from crawler.extraction.looks import EMPTY_BODY, JSON_ARRAY, JSON_NULL, Look
from crawler.ledger.records import Note, Record, Topic

MOST_FAILURES_IN_A_ROW = 3  # Numbered pages go on past a failure, but not past so many.
MOST_EMPTY_IN_A_ROW = 30
MOST_ALIKE_IN_A_ROW = 20
MOST_PAGES = 100_000
NO_ROWS = "The page has no rows: the selectors match nothing on it."
ALIKE = (
    f"{MOST_ALIKE_IN_A_ROW} pages in a row have nearly the same rows, so the site may be repeating "
    "its last page. Check the table's last rows, and give a closed range such as pages=1-50."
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
    FAILURE = "a failure"


@dataclass
class Progress:
    """What a list's earlier pages have shown."""

    pages: int = 0
    rows: int = 0
    repeated_rows: int = 0  # Those of `rows` that the page before had too.
    most_rows: int = 0  # On one page.
    is_whole: bool = False  # The counts go back to its first page.
    total: int | None = None
    empty_in_a_row: int = 0
    alike_in_a_row: int = 0
    failures_in_a_row: int = 0
    fingerprint: Sequence[Sequence[str]] = ()  # Of the latest page with rows.
    last_with_rows: int = -1  # A page number.
    end: str = ""
    end_url: str = ""
    end_number: int | None = None  # Numbered pages above this one lie past the end.

    def count(self, page: "Seen") -> None:
        """Add a page whose rows are taken."""
        self.pages += 1
        self.rows += page.rows or 0
        self.repeated_rows += page.likeness.repeated_rows
        self.most_rows = max(self.most_rows, page.rows or 0)
        self.total = self.total if page.total is None else page.total
        self.empty_in_a_row = self.empty_in_a_row + 1 if page.rows == 0 else 0
        self.alike_in_a_row = self.alike_in_a_row + 1 if page.likeness.is_alike else 0
        self.failures_in_a_row = 0
        if page.rows != 0 and page.number is not None:
            self.last_with_rows = max(self.last_with_rows, page.number)


class ListRecord(Record):
    lists = Topic[dict[str, Any]]("list")  # A list's name -> its Progress.
    owners = Topic[str]("rows")  # Digest of a page's rows -> the page that showed them first.
    list_look = Note[list[Any]]([])  # Of the first page that had rows.
    has_dropped_rows = Note(False)  # They lay past the end of their list.
    unmatched = Note[list[str]]([])  # The arguments whose selectors matched on no page.


class Seen(NamedTuple):
    """What one page shows."""

    look: Look
    usual: Look | None  # Of the list's latest good page, or for a first page of another list's.
    rows: int | None  # None if there are no selectors to go by.
    is_first: bool = False
    number: int | None = None
    has_next: bool = False  # A link or a cursor; for numbered pages, a further number.
    is_next_itself: bool = False
    is_repeat: bool = False
    likeness: Likeness = Likeness()  # To the page before.
    is_known: bool = False  # With stop=known: the previous run had all its rows.
    is_list_absent: bool = False  # A JSON answer has not even its key, or has null and an error.
    says_empty: bool = False
    more: bool | None = None
    total: int | None = None
    redirected_to: str = ""  # If a redirect led to some other page.
    is_at_login: bool = False
    is_at_home: bool = False


class Step(NamedTuple):
    """With no `end` and no `failure`, the list goes on."""

    takes_rows: bool = False
    end: End | None = None
    failure: str = ""
    reason: str = "parse_error"


def decide(progress: Progress, page: Seen) -> Step:
    """`progress` does not count this page yet."""
    if not page.rows and has_total(progress):
        return Step(end=End.TOTAL)
    if _stands_for_no_rows(page):
        step = Step(end=End.NO_ROWS)
    elif problem := _why_no_list_page(page):
        return problem
    elif page.rows == 0 or page.says_empty:
        step = _without_rows(progress, page)
    elif page.is_repeat or page.likeness.has_nothing_new:
        step = Step(end=End.REPEAT)
    elif page.is_at_home:
        return Step(failure=f"The page redirects to the home page, {page.redirected_to}.")
    else:
        step = _with_rows(progress, page)
    if step.end and not step.takes_rows and (page.number or 0) < progress.last_with_rows:
        return Step(failure=f"This is {step.end}, yet later pages have rows.")
    if step.end in (End.REPEAT, End.EMPTY_RUN) and page.more and not has_total(progress):
        return Step(failure=f"The list came to {step.end}, yet the site says that there is more.")
    if step.end and step.end not in (End.LAST_NUMBER, End.KNOWN):
        return shortfall(progress, page.total, (page.rows or 0) * step.takes_rows, step) or step
    return step


def has_total(progress: Progress) -> bool:
    """Say whether all the rows that the site states are in."""
    return progress.is_whole and 0 < progress.rows - progress.repeated_rows == progress.total


def shortfall(progress: Progress, total: int | None, new_rows: int, step: Step) -> Step | None:
    """Return the failure of a list that ends with fewer rows than the site says it has."""
    total, rows = progress.total if total is None else total, progress.rows + new_rows
    if total is None or rows >= total or not progress.is_whole:
        return None
    message = (
        f"The list ended with {rows:,} of the {total:,} rows that the site says it has. "
        + "If it has more pages, give next or pages. " * (progress.pages == 0)
        + "If the site caps its results, split the search into smaller ones with each.NAME or "
        "inputs."
    )
    return Step(step.takes_rows, failure=message, reason="incomplete")


def _stands_for_no_rows(page: Seen) -> bool:
    """Know the answers that end a list although they look unlike its pages."""
    goes_on = page.more or (page.has_next and page.number is None)
    if page.rows != 0 or page.is_first or goes_on or page.redirected_to or not page.usual:
        return False
    # Some languages write an empty array as null.
    return page.look.is_notice or (page.usual.kind, page.look.kind) == (JSON_ARRAY, JSON_NULL)


def _why_no_list_page(page: Seen) -> Step | None:
    look, usual = page.look, page.usual
    if page.says_empty:
        return None
    if usual and look.kind != usual.kind and usual.kind:
        return Step(failure=f"The answer is {look.kind}, where the list's pages are {usual.kind}.")
    if look.kind == EMPTY_BODY:
        return Step(failure="The answer is an empty body.")
    would_end = not (page.rows and page.has_next)
    if usual and usual.is_closed and not look.is_closed and would_end and page.rows is not None:
        return Step(failure="The page is cut short: unlike the others, it has no </html>.")
    if page.rows:
        return None
    if usual and (signs := [sign for sign in look.signs if sign not in usual.signs]):
        reason = "blocked" if "a challenge" in signs else "parse_error"
        return Step(failure=f"The page looks like {signs[0]}, not like the list.", reason=reason)
    if page.is_at_login:
        return Step(
            failure=f"The page redirects to {page.redirected_to}, which looks like a login."
        )
    if usual and look.is_blank and usual.has_frame:
        return Step(failure="The page is blank.")
    return None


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
    if is_linked and page.more is None and (usual.has_notice or not page.look.has_notice):
        return Step(failure="The page has none of the expected rows, yet links to a next one.")
    return Step(takes_rows=True, end=End.NOTHING_FOUND) if page.is_first else Step(end=End.NO_ROWS)


def _with_rows(progress: Progress, page: Seen) -> Step:
    total = progress.total if page.total is None else page.total
    rows = progress.rows + (page.rows or 0) - progress.repeated_rows - page.likeness.repeated_rows
    # A total that is already passed, or a site that says there is more, shows it to be wrong.
    # So may a full page that names a next one: some totals stop at 10,000, or count one page.
    is_full = page.is_first or page.rows == progress.most_rows
    may_go_on = page.more or (
        page.more is None and page.number is None and page.has_next and is_full
    )
    if rows == total and progress.is_whole and not may_go_on:
        return Step(True, End.TOTAL)
    if page.is_known:
        return Step(True, End.KNOWN)
    if page.more is False:
        return Step(True, End.NO_MORE)
    if not page.has_next:
        if page.number is not None:
            return Step(True, End.LAST_NUMBER)
        if page.more:
            return Step(True, failure="The page says that there is more, but names no next page.")
        return Step(True, End.NO_NEXT)
    if page.is_next_itself and not page.look.is_json:
        return Step(True, End.LINK_BACK)
    if page.likeness.is_alike and progress.alike_in_a_row + 1 >= MOST_ALIKE_IN_A_ROW:
        return Step(True, failure=ALIKE)
    if progress.pages + 1 >= MOST_PAGES:
        return Step(True, failure=f"The list has not ended after {MOST_PAGES:,} pages.")
    return Step(True)
