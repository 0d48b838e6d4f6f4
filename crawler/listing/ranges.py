"""The pages of a closed range. They come in any order, and the range may outrun the list."""

from crawler.extraction.extractor import Listing, Row
from crawler.fetched import Fetched
from crawler.items import PageError, SkippedUrl
from crawler.job.job import Job
from crawler.listing.driver import Driver
from crawler.listing.ending import CUT_SHORT, End, ListRecord, Progress
from crawler.listing.met_rows import MetRows, Spot
from crawler.listing.proof import A_ROUND, Again, Proof
from crawler.listing.selecting import promises_more
from crawler.tasks import Task


class Ranges:
    def __init__(self, record: ListRecord, driver: Driver, proof: Proof) -> None:
        self._record, self._driver, self._proof = record, driver, proof
        self._most_rows, self._is_closed = 0, False
        self._furthest: tuple[int, Fetched] | None = None  # The last page with rows of its own.
        self._firsts: list[int] = []  # For each set of rows, the first page that has it.
        self._has_warned = False
        self._met_rows, self._front = MetRows(record), record.front_number

    def take(
        self, job: Job, task: Task, fetched: Fetched, listing: Listing, may_wait: bool
    ) -> Again | str | SkippedUrl | None:
        """Return None if the page's rows count. Raises PageError."""
        number, rows = task.listed, listing.rows
        assert number is not None and fetched.page
        is_closed = "</html" in fetched.page.text[-200:]
        if self._is_closed and not (is_closed or "</html" in fetched.page.text.lower()):
            raise PageError(CUT_SHORT)
        self._is_closed |= is_closed
        self._most_rows = max(self._most_rows, len(rows))
        writer, first = self._record.ranges[listing.digests[0]] or (number, number)
        if number <= first:
            self._record.ranges[listing.digests[0]], self._firsts = (writer, number), []
        if writer == number:
            self._count(job, task, fetched, len(rows))
            return None
        if first == 0 and number == job.listed.after(0):  # The site counts from 1.
            return SkippedUrl("duplicate")
        if may_wait:  # Only the other pages can tell whether it lies past the end.
            return A_ROUND
        # Pages of one row with no link, or of rows that look alike, may be equal by chance.
        has_link = rows[0].link or any("://" in str(cell) for cell in rows[0].values.values())
        if (self._most_rows == 1 and not has_link) or len(set(map(repr, rows))) < len(rows):
            return None
        if number <= first:  # A later page that repeats it came sooner, and wrote its rows.
            return SkippedUrl("duplicate")
        later = self._past_the_end(job, task, fetched, f"repeats page {first}")
        if not (later or self._has_warned) and len(self._firsts) == 1:
            self._has_warned = True
            self._driver.warn(
                f"{fetched.url} has the same rows as another page, and they are written once. "
                "Either the list has one page, or the site ignores the page number."
            )
        return later or SkippedUrl("past_end")

    def take_redirect(
        self, job: Job, task: Task, fetched: Fetched, may_wait: bool
    ) -> Again | str | None:
        """Take a page that redirects to another of the run. Raises PageError."""
        if task.listed in (0, 1):  # Many a site has the two names for its first page.
            return None
        return A_ROUND if may_wait else self._past_the_end(job, task, fetched, "leads to another")

    def new_rows(self, job: Job, task: Task, listing: Listing) -> list[Row]:
        """Leave out the rows that are pinned, or that a shift has brought from a page beside it."""
        assert task.listed is not None
        if self._front is None:
            self._front = self._record.front_number = task.listed
        spot = Spot.among(job.listed, "", task.listed, self._front)
        met = self._met_rows.places(self._met_rows.around(spot), listing.fingerprint)
        self._met_rows.note(spot, listing.fingerprint, met)
        return [row for place, row in enumerate(listing.rows) if place not in met]

    def _count(self, job: Job, task: Task, fetched: Fetched, rows: int) -> None:
        assert task.listed is not None
        if self._furthest is None or task.listed > self._furthest[0]:
            self._furthest = task.listed, fetched
        if (step := job.listed.offset_step) > 1:
            progress = Progress.of(self._record.lists[""])
            progress.pages, progress.rows = progress.pages + 1, progress.rows + rows
            progress.step, progress.most_rows = step, max(progress.most_rows, rows)
            progress.end, progress.end_url = End.LAST_NUMBER, task.call.url
            self._record.lists[""] = vars(progress)

    def _past_the_end(
        self, job: Job, task: Task, fetched: Fetched, what: str
    ) -> Again | str | None:
        """Check that a page without rows of its own lies past the list's end. Raises PageError."""
        self._firsts = self._firsts or sorted(first for _, (_, first) in self._record.ranges)
        last, furthest = (
            max(self._firsts, default=0),
            self._furthest[1] if self._furthest else fetched,
        )
        if (task.listed or 0) < last:
            raise PageError(f"The page {what}, yet later pages have rows of their own.")
        is_next = task.listed == job.listed.after(last)
        if not is_next and self._proof.is_asking:  # The end may yet prove to lie further on.
            return A_ROUND
        if "promises_more" not in furthest.found:
            promises = furthest.page and promises_more(job, furthest, self._most_rows)
            furthest.found["promises_more"] = bool(promises)
        if furthest.found["promises_more"] and task.listed != last:
            raise PageError(f"The page {what}, yet the site says that there is more.", "incomplete")
        if not is_next:
            return None
        return self._proof.of_end(task, fetched, 0, may_wait=False)
