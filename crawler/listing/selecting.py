"""Runs a job's selectors over a page, once: for the verdict on it, and for its reading."""

from collections.abc import Callable
from functools import partial
from typing import Any

from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Listing
from crawler.fetched import Fetched
from crawler.files.kinds import why_no_file
from crawler.job.job import Job
from crawler.tasks import Kind, Task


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
    if task.kind is Kind.DETAIL and extractor.details:
        return partial(extractor.detail, page)
    if task.kind is Kind.CATEGORIES:
        return partial(extractor.categories, page)
    if task.kind is Kind.LIST and job.finds_next:
        from crawler.detection.choice import listing_with_next  # Slow to load.

        return partial(listing_with_next, extractor, page)
    if task.kind is Kind.LIST and (extractor.wants_rows or is_paging(job, task)):
        return partial(extractor.listing, page, is_paging(job, task))
    return None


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

    if "choice" not in fetched.found:
        try:
            fetched.found["choice"] = choose(fetched.page) if fetched.page else ({}, "")
        except ExtractionError as error:
            fetched.found["choice"] = {}, str(error)
    choice: tuple[dict[str, Any], str] = fetched.found["choice"]
    return choice


def has_content(job: Job, task: Task, fetched: Fetched) -> bool | None:
    """Say whether a page has what the selectors look for; None if there are none to go by."""
    if task.kind is Kind.FILE:
        return False if why_no_file(task.link, fetched) else None
    if fetched.page is None:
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
    if listing.look.is_json and listing.next and not listing.is_list_absent:
        return True  # An API may filter a whole page away.
    return any(job.extractor.items or r.link or _has_any_value(r.values) for r in listing.rows)


def _has_any_value(values: dict[str, Any]) -> bool:
    return any(value not in (None, []) for value in values.values())
