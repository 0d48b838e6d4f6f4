"""Runs a job's selectors over a page, once: for the verdict on it, and for its reading."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urljoin, urlsplit

from crawler.common.calls import Call
from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Listing
from crawler.extraction.looks import FRAGMENT, HTML
from crawler.extraction.page import Page
from crawler.fetched import BOOKMARK, Fetched
from crawler.files.kinds import why_no_file
from crawler.job.job import Job
from crawler.tasks import Kind, Task

# Also its first page, or its language.
_NAME_OF_HOME = re.compile(
    r"(?:/(?:(?:index|default|home)[\w.]*|page|[01]|\w\w(?:-\w\w)?)?)*", re.I
)


def is_paging(job: Job, task: Task) -> bool:
    """Say whether the page is part of a list whose end must be found."""
    extractor = job.extractor
    is_one_of_many = job.has_many_lists and (extractor.items or extractor.follow)
    return bool(task.number is not None or job.has_next or extractor.total or is_one_of_many)


def work_for(job: Job, task: Task, fetched: Fetched) -> Callable[[], Any] | None:
    """Return the selecting that a page's reading will need. Another process can do it."""
    extractor, page = job.extractor, fetched.page
    if page is None:
        return None
    # For table rows that come without a header.
    page.column_names = (task.usual or {}).get("columns") or job.column_names
    if task.kind is Kind.DETAIL and extractor.details:
        return partial(extractor.detail, page)
    if task.kind is Kind.CATEGORIES:
        return partial(extractor.categories, page)
    if task.kind is Kind.LIST and is_paging(job, task):
        return partial(_with_claims, job, task, page, fetched.asked)
    if task.kind is Kind.LIST and extractor.wants_rows:
        return partial(extractor.listing, page, paging=False)
    return None


def _with_claims(job: Job, task: Task, page: Page, asked: Call) -> Listing:
    """Read a page of a list, and what it says of the rest. The user's own selectors come first."""
    # These are slow to load.
    from crawler.detection.paging.addresses import Address
    from crawler.detection.paging.claims import find_claims
    from crawler.detection.paging.headers import linked
    from crawler.detection.paging.next_call import call_of, find_next_call
    from crawler.detection.paging.next_page import find_next_page

    extractor, listing = job.extractor, job.extractor.listing(page, paging=True)
    is_numbered = task.number is not None
    if listing.rows and not (job.has_next or is_numbered):
        return listing  # The user asked for no other page.
    items = None if job.finds_items else extractor.items
    claims = find_claims(page, items, len(listing.rows), asked)
    found = find_next_call(page, asked, items)
    is_markup = listing.look.kind in (HTML, FRAGMENT)
    link = None if is_markup else linked(page, "next") or find_next_page(page, items).url
    if (task.usual or {}).get("names_next") and not (link or claims.has_more):
        found = None  # The API has named every next page so far, so there is none to guess.
    if job.finds_next or (extractor.next and not (extractor.cursor or job.cursor_parameter)):
        listing.next_call = call_of(page, asked, extractor.next) if extractor.next else found
    if job.finds_total and (items or not listing.rows):
        listing.total, listing.unshown = claims.total, claims.unshown
    listing.more = (
        listing.more if extractor.more and not claims.is_more_disputed else claims.has_more
    )
    listing.first_row, listing.page, listing.last_page = (
        claims.first_row,
        claims.page,
        claims.last_page,
    )
    listing.is_later_address = any(place > 1 for place in Address.of(page.url).places.values())
    listing.next_step = page.headers.get(BOOKMARK, "") if job.render else ""
    is_followed = is_numbered or listing.next_step or listing.next_call or listing.next
    listing.unfollowed = "" if is_followed else claims.unfollowed
    listing.link = found.url if found else None
    if is_markup:
        listing.links_on = bool(found or (job.has_next and listing.next))
    else:  # An API may give a cursor with every page that has rows. A page number is a promise.
        listing.links_on = bool(link and link != page.url and Address.of(link).places)
        listing.look = listing.look._replace(names_next=bool(link))
    return listing


def claims_of(job: Job, fetched: Fetched) -> Listing:
    """Read a page that stands on its own as one of a list, for what it says of the rest."""
    assert fetched.page
    if "claims" not in fetched.found:
        task = Task(fetched.asked, number=1)
        fetched.found["claims"] = _with_claims(job, task, fetched.page, fetched.asked)
    listing: Listing = fetched.found["claims"]
    return listing


def promises_more(job: Job, fetched: Fetched, most_rows: int, room: int) -> bool:
    """Say whether a page claims that its list goes on, past the `room` for so many rows."""
    listing = claims_of(job, fetched)
    is_linked = listing.links_on and listing.more is None and len(listing.rows) >= most_rows
    has_pages = (listing.page or 0) < (listing.last_page or 0)
    return bool(listing.more or is_linked or has_pages or (listing.total or 0) > room)


def note_selected(job: Job, fetched: Fetched, result: object) -> None:
    """Take what that work returned or raised, where it was done elsewhere."""
    fetched.found["selected"] = job, result


def selected(job: Job, task: Task, fetched: Fetched) -> Any:
    """Return a Listing, a detail page's values or the links to lists. Raises ExtractionError."""
    if fetched.found.get("selected", [None])[0] is not job:
        work = work_for(job, task, fetched)
        assert work
        try:
            note_selected(job, fetched, work())
        except ExtractionError as error:
            note_selected(job, fetched, error.with_traceback(None))
    if isinstance(result := fetched.found["selected"][1], Exception):
        raise result
    return result


def listing_of(job: Job, task: Task, fetched: Fetched) -> Listing:
    listing: Listing = selected(job, task, fetched)
    if job.finds_items:  # No page has had a list.
        listing.rows, listing.miss = [], choice_of(fetched)[1]
    return listing


def choice_of(fetched: Fetched) -> tuple[dict[str, Any], str]:
    """Return the selectors that `items=auto` would take from this page, or why it has none."""
    from crawler.detection.choice import choose  # Slow to load.

    if _is_sent_home(fetched):
        return {}, "It redirects to the home page. If that has the list, give its URL."
    if "choice" not in fetched.found:
        try:
            fetched.found["choice"] = choose(fetched.page) if fetched.page else ({}, "")
        except ExtractionError as error:
            fetched.found["choice"] = {}, str(error)
    choice: tuple[dict[str, Any], str] = fetched.found["choice"]
    return choice


def _is_sent_home(fetched: Fetched) -> bool:
    """Sites do so with a page that is out or gone, and a home page has lists of its own."""
    if not fetched.is_redirected or fetched.cookies_sent:  # A session may hold a search there.
        return False
    is_home = fetched.url == urljoin(fetched.first_url, "/")
    return is_home and not _NAME_OF_HOME.fullmatch(urlsplit(fetched.first_url).path)


def has_content(job: Job, task: Task, fetched: Fetched) -> bool | None:
    """Say whether a page has what the selectors look for; None if there are none to go by."""
    if task.kind is Kind.FILE:
        return False if why_no_file(task.link, fetched) else None
    if fetched.page is None or (job.render and task.kind is Kind.LIST):  # Scripts may bring it.
        return None
    try:
        if task.kind is Kind.LIST and job.finds_items:
            # A list proves nothing yet, since a refusal may have one too.
            return None if choice_of(fetched)[0] else False
        if task.kind is Kind.LIST and job.extractor.wants_rows:
            return _has_rows(job, selected(job, task, fetched))
        if task.kind is Kind.DETAIL and job.extractor.details:
            return _has_any_value(selected(job, task, fetched))
    except Exception:  # Reading the page reports it.
        return False
    return None


def _has_rows(job: Job, listing: Listing) -> bool:
    if listing.says_empty and job.extractor.empty:
        return True
    if listing.look.is_json and (listing.next or listing.next_call) and not listing.is_list_absent:
        return True  # An API may filter a whole page away.
    return any(job.extractor.items or r.link or _has_any_value(r.values) for r in listing.rows)


def _has_any_value(values: dict[str, Any]) -> bool:
    return any(value not in (None, []) for value in values.values())
