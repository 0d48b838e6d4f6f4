"""The pages of a closed range. They come in any order, and the range may outrun the list."""

import re

from crawler.extraction.extractor import Listing, Row
from crawler.extraction.looks import Look, is_closed
from crawler.fetched import Fetched
from crawler.items import PageError, SkippedUrl
from crawler.job.job import Job
from crawler.listing.driver import Driver
from crawler.listing.ending import CUT_SHORT, End, ListRecord, Progress
from crawler.listing.met_rows import MetRows, Spot, count_from_afar, count_strays
from crawler.listing.proof import A_ROUND, Again, Proof
from crawler.listing.selecting import claims_of, promises_more
from crawler.listing.stand_ins import STAND_INS, are_stand_ins, count_withheld
from crawler.tasks import Task

_NAMED_AS_A_PAGE = re.compile(r"(?:pag\w*|seite|offset|start|\bpg?)\W{0,4}\{page", re.IGNORECASE)


class Ranges:
    def __init__(self, record: ListRecord, driver: Driver, proof: Proof) -> None:
        self._record, self._driver, self._proof = record, driver, proof
        self._most_rows, self._is_closed = 0, False
        self._furthest: tuple[int, Fetched] | None = None  # The last page with rows of its own.
        self._firsts: list[int] = []  # For each set of rows, the first page that has it.
        self._has_warned = False
        self._doubted: int | None = None  # A short page that is being asked for again.
        self._is_uneven = False
        self._met_rows, self._front = MetRows(record), record.front_number
        self._is_one_list = record.is_one_list
        self._progress = Progress.of(record.closed_range)
        self._is_reported = bool(record.closed_range and record.lists[""])
        self._usual = Look.of(record.range_look)

    def take(
        self, job: Job, task: Task, fetched: Fetched, listing: Listing, may_wait: bool
    ) -> Again | str | SkippedUrl | None:
        """Return None if the page's rows count. Raises PageError."""
        number, rows = task.listed, listing.rows
        assert number is not None and fetched.page
        if self._is_closed and not is_closed(fetched.page.text):
            raise PageError(CUT_SHORT)
        self._is_closed |= "</html" in fetched.page.text[-200:]
        if are_stand_ins(listing, self._usual):
            raise PageError(STAND_INS)
        may_be_one_list = self._is_one_list or self._front is None
        if may_be_one_list and (later := self._doubt(job, task, fetched, listing, may_wait)):
            return later
        if not self._usual.filled and listing.look.filled:
            self._usual, self._record.range_look = listing.look, listing.look.stored()
        self._most_rows = max(self._most_rows, len(rows))
        writer, first = self._record.ranges[listing.digests[0]] or (number, number)
        if number <= first:
            self._record.ranges[listing.digests[0]], self._firsts = (writer, number), []
        if writer == number:
            if self._furthest is None or number > self._furthest[0]:
                self._furthest = number, fetched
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

    def new_rows(self, job: Job, task: Task, fetched: Fetched, listing: Listing) -> list[Row]:
        """Leave out the rows that are pinned, or that a shift has brought from a page beside it."""
        assert task.listed is not None
        if self._front is None:
            self._front = self._record.front_number = task.listed
            claims = claims_of(job, fetched)
            self._is_one_list = self._record.is_one_list = _counts_pages(job, task, claims)
            self._progress.total = claims.total
        if not self._is_one_list:
            return listing.rows
        around = self._met_rows.around(Spot.among(job.listed, "", task.listed, self._front))
        marks = listing.fingerprint
        known = {*around.front.records, *around.before.records, *around.after.records}
        # Only the text of the top rows has been read. That of the others may tell repeats too.
        if task.listed == self._front or not known.isdisjoint(marks.records[len(marks.rows) :]):
            marks = max(marks, claims_of(job, fetched).fingerprint, key=lambda each: len(each.rows))
        met = self._met_rows.places(around, marks)
        self._met_rows.note(around.spot, marks, met)
        self._progress.note_withheld(around.spot.own, fetched.found["withheld"])
        if not around.own.fingerprint.records:
            is_known = len(met) == len(marks.records)
            strays = (
                count_from_afar(around, marks) if is_known else count_strays(around, marks, met)
            )
            self._progress.strays += strays
            self._count(job, task, len(listing.rows), len(met))
        self._save()
        # A key leaves out every repeated row, and counts it.
        return [row for place, row in enumerate(listing.rows) if job.key or place not in met]

    def _doubt(
        self, job: Job, task: Task, fetched: Fetched, listing: Listing, may_wait: bool
    ) -> Again | str | None:
        """Short pages that others follow are asked for again one by one, until one stays short."""
        if len(listing.rows) != self._most_rows:  # To read a page's claims takes time.
            listing = claims_of(job, fetched)
        withheld = fetched.found["withheld"] = count_withheld(listing, self._usual, self._most_rows)
        is_short = len(listing.rows) < self._most_rows and bool(listing.links_on or listing.more)
        if task.listed == self._doubted:
            self._doubted, self._is_uneven = None, is_short
        elif is_short and not self._is_uneven:
            if self._doubted is not None and may_wait:
                return A_ROUND
            if self._doubted is None and (again := self._proof.of_odd_page(task)):
                self._doubted = task.listed
                return again
        return self._proof.of_odd_page(task) if withheld else None

    def _count(self, job: Job, task: Task, rows: int, repeated: int) -> None:
        """Hold the range to the site's total, once its pages have had room for that many rows."""
        progress = self._progress
        progress.pages, progress.rows = progress.pages + 1, progress.rows + rows - repeated
        progress.step = job.listed.offset_step
        # Pinned rows may make one page longer, so a page's size is what two agree on.
        if rows - repeated == progress.last_rows or progress.step > 1:
            progress.most_rows = max(progress.most_rows, rows - repeated)
        progress.last_rows, progress.end_url = rows - repeated, task.call.url
        has_room = progress.pages * progress.most_rows >= (progress.total or 0)
        progress.is_whole = has_room and job.numbered.first is None
        progress.end = End.NO_NEXT if progress.lacks else End.LAST_NUMBER
        is_mendable = progress.lacks and progress.step == 1
        progress.advice = {"pages": f"{job.listed.first}-"} if is_mendable else {}

    def _save(self) -> None:
        progress = self._progress
        self._record.closed_range = vars(progress)
        is_reported = progress.step > 1 or bool(progress.shortfall())
        if is_reported or self._is_reported:
            self._record.lists[""] = vars(progress) if is_reported else None
        self._is_reported = is_reported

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
        is_offset, size = job.listed.offset_step > 1, self._most_rows
        room = last + size if is_offset else (last + (job.listed.first == 0)) * size
        if furthest.page and task.listed != last and promises_more(job, furthest, size, room):
            raise PageError(f"The page {what}, yet the site says that there is more.", "incomplete")
        if not is_next:
            return None
        return self._proof.of_end(task, fetched, 0, may_wait=False)


def _counts_pages(job: Job, task: Task, claims: Listing) -> bool:
    """The numbers may as well be years or ids. Then each has a list, and lists may share rows."""
    is_shown = claims.page == task.listed and bool(claims.last_page)
    return is_shown or job.listed.offset_step > 1 or bool(_NAMED_AS_A_PAGE.search(str(job.values)))
