"""`render=auto`: whether a list needs the browser, and whether a plain request may do."""

from crawler.extraction import ExtractionError
from crawler.fetched import Fetched
from crawler.job.job import Job
from crawler.listing.selecting import choice_of, selected
from crawler.tasks import Task

# Arguments that select in the page, or that make the run more than one list.
_TIED_TO_THE_PAGE = {
    *("field", "follow", "more", "empty"),
    *("lists", "pages", "each", "inputs", "submit"),
}


def needs_browser(job: Job, task: Task, fetched: Fetched) -> bool:
    """It does unless the page has rows, and shows its next page or that it has none."""
    if not fetched.page or "<script" not in fetched.page.text.lower():
        return False
    try:
        if job.finds_items:
            if not (chosen := choice_of(fetched)[0]):
                return True
            job = Job.of({name: job.values[name] for name in job.values.keys() & {"next"}} | chosen)
        if not job.extractor.wants_rows:
            return True
        listing = selected(job, task, fetched)
    except ExtractionError:
        return True
    # A script's template of a row, or its placeholders, are no rows.
    distinct = {str(row) for row in listing.rows if row.link or any(row.values.values())}
    if listing.look.has_hidden_row_only or len(distinct) < (2 if listing.rows[1:] else 1):
        return not listing.says_empty
    if not job.has_next or listing.next_call or listing.next:
        return False
    is_last_page = listing.page and listing.page == listing.last_page
    is_last = is_last_page or listing.total == len(listing.rows)
    return not (is_last or (task.is_later and not listing.unfollowed))


def may_scout(job: Job) -> bool:
    """Say whether the user's arguments would mean the same for another request."""
    names = {name.partition(".")[0] for name in job.values}
    is_free = job.finds_items and names.isdisjoint(_TIED_TO_THE_PAGE) and not job.extractor.total
    return bool(job.render == "auto" and job.url and job.has_next and is_free)
