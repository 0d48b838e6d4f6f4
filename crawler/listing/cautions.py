"""Finds a variable that the site ignores, as it does a misspelt parameter."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from crawler.common.calls import PAGE, Call, Template
from crawler.extraction.extractor import Listing
from crawler.fetched import Fetched
from crawler.job.job import Job
from crawler.listing.ending import End, Progress, Seen
from crawler.tasks import Task

FirstPage = tuple[Mapping[str, str], str]  # A search's variables, and the digest of its rows.


def makes_no_difference(names: Collection[str], pages: Iterable[FirstPage]) -> bool:
    """Say whether searches that differ only in these variables had rows, and always the same."""
    alike: dict[tuple[str, ...], dict[tuple[str, ...], str]] = defaultdict(dict)
    for variables, digest in pages:
        others = tuple(value for name, value in variables.items() if name not in names)
        alike[others][tuple(variables[name] for name in names)] = digest
    compared = [set(digests.values()) for digests in alike.values() if len(digests) > 1]
    return any(map(any, compared)) and all(len(digests) == 1 for digests in compared)


MOST_REMEMBERED = 1000
_ONLY_ONE_PAGE = "Only its first page was read. If it has more, check how the next is named."
_NAMED_A_NEXT = "The page before it named a next one, so rows may be missing."


class Cautions:
    def __init__(self, job: Job) -> None:
        self._has_total = job.extractor.total is not None
        self._template = job.template
        self._has_searches = job.has_searches and not job.has_categories
        self._first_at: dict[tuple[str, bytes], Call] = {}  # By URL and cookies.
        self._each, self._submits = job.each, bool(job.submit)
        self._takes_turns = job.takes_turns
        self._first_pages: list[FirstPage] = []
        self._warnings: dict[str, str] = {}

    def note(self, task: Task, fetched: Fetched, listing: Listing) -> None:
        self.note_notice(fetched, listing)
        if self._has_searches and task.is_first and len(self._first_pages) < MOST_REMEMBERED:
            sent = self._template.mentions() - {PAGE}
            variables = {name: value for name, value in task.columns.items() if name in sent}
            self._first_pages.append((variables, listing.digests[0] if listing.rows else ""))
        if not listing.rows:
            return
        if listing.look.is_json and listing.look.signs:
            self._warnings.setdefault(
                "errors", f"{fetched.url} states errors beside its rows, so some may lack values."
            )
        if self._has_searches and not self._takes_turns and self._is_another_searchs(task, fetched):
            self._warnings.setdefault(
                "session",
                f"Several searches led to {fetched.url}. If the site keeps the search in a "
                "session, their rows are mixed up: make one run for each search.",
            )

    def note_status(self, task: Task, fetched: Fetched) -> None:
        is_bare_form = "form" in task.call.content_type and task.is_first and not self._submits
        if is_bare_form and fetched.status in (403, 419):
            self._warnings["token"] = (
                f"The site answers the form with {fetched.status}, as it would if a hidden token "
                "were missing. Give the form's own page as url, and add -a submit=auto."
            )

    def note_end(self, task: Task, progress: Progress, end: End, page: Seen) -> None:
        is_lone_page = progress.pages == 1 and not task.name
        if is_lone_page and end is End.REPEAT:
            self._warn_of_end(task, end, _ONLY_ONE_PAGE)
        elif is_lone_page and end is End.TOTAL and task.number is not None and self._has_total:
            self._warn_of_end(task, end, "Check that total counts more than its first page.")
        elif end is End.EMPTY_RUN or (end is End.REPEAT and not page.is_alike and not task.number):
            self._warn_of_end(task, end, _NAMED_A_NEXT)

    def note_link_back(self, task: Task, progress: Progress) -> None:
        if progress.end == End.LINK_BACK and not progress.has_total:
            is_lone_page = progress.pages == 1 and not task.name
            self._warn_of_end(
                task, End.LINK_BACK, _ONLY_ONE_PAGE if is_lone_page else _NAMED_A_NEXT
            )

    def _warn_of_end(self, task: Task, end: End, advice: str) -> None:
        self._warnings.setdefault(end, f"A list ended at {end}: {task.call.url}. {advice}")

    def note_notice(self, fetched: Fetched, listing: Listing) -> None:
        if listing.had_rows:
            self._warnings.setdefault(
                "empty",
                f"empty matches on pages that have rows, such as {fetched.url}. They are left "
                "out as mere suggestions; if they are results, narrow that selector.",
            )

    def warnings(self) -> list[str]:
        return [*self._warnings.values(), *self._ignored_variables()]

    def _ignored_variables(self) -> Iterator[str]:
        pages = self._first_pages
        sent = pages[0][0] if pages else {}
        in_path = Template(self._template.url.partition("?")[0]).mentions()  # No name to misspell.
        from_inputs = [name for name in sent if name not in self._each]
        for names in (from_inputs, *([name] for name in sent if name in self._each)):
            if in_path.isdisjoint(names) and makes_no_difference(names, pages):
                yield (
                    f"Searches that differ in {', '.join(names)} began with the same rows. The "
                    "site may ignore it: check the name of its parameter or form field."
                )

    def _is_another_searchs(self, task: Task, fetched: Fetched) -> bool:
        has_users_cookie = "cookie" in map(str.lower, task.call.headers)
        cookies = b"the user's" if has_users_cookie else fetched.cookies_sent
        is_linked = not task.is_first or fetched.is_redirected
        if not (cookies and is_linked and fetched.asked.body is None):
            return False
        search = self._template.knowing(task.columns).fill(task.columns | {PAGE: 1})
        if len(self._first_at) < MOST_REMEMBERED:
            self._first_at.setdefault((fetched.url, cookies), search)
        first = self._first_at.get((fetched.url, cookies), search)
        return (first.url, first.body) != (search.url, search.body)
