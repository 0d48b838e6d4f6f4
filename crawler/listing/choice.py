"""Turns `auto` into ordinary selectors: one choice for a run, its retries and the runs after it.

Every page is held against the choice, and widens it if it has a row or a value that is left out.
"""

import logging
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

from scrapy.exceptions import UsageError

from crawler.common.options import as_options
from crawler.common.text import did_you_mean, printable
from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Extractor, Row
from crawler.extraction.fields import Field
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector
from crawler.fetched import Fetched
from crawler.job.job import Job
from crawler.job.source import Source
from crawler.job.variables import table
from crawler.ledger.records import Note, Record
from crawler.listing.behind import Behind, BehindRecord
from crawler.listing.driver import Driver
from crawler.listing.selecting import choice_of
from crawler.tasks import Task

logger = logging.getLogger(__name__)

A_CHOICE = "a choice of selectors"  # A topic to wait for.
MOST_PLACES = 100
_NO_OWN_PAGE = (
    "follow=auto finds no link that is surely each row's own page. Give its selector, as in "
    "-a follow='h2 a'."
)

Chosen = dict[str, Any]  # Arguments: `items`, `field.NAME`, `follow` and `detail.NAME`.


class ChoiceRecord(Record):
    chosen = Note[Chosen]({})
    chosen_for = Note("")  # A digest of the source.
    is_outdated = Note(False)  # Rows were written before the choice was last widened.
    column_names = Note[Sequence[str]](())
    is_redesigned = Note(False)  # It was chosen anew, under the names of the previous run.
    mended = Note[Chosen]({})  # After a redesign: what should replace the user's own selectors.
    language = Note("")  # Of the site's pages.
    types = Note[dict[str, str]]({})  # What types=auto found, as `type.NAME` arguments.


def is_choice(value: object) -> TypeGuard[Chosen]:
    """Check what a file gives as chosen: it may name selectors, and no other argument."""
    kinds = {name.partition(".")[0] for name in value} if isinstance(value, dict) else {""}
    return bool(kinds) and kinds <= {"items", "field", "follow", "detail"}


class _Offer(NamedTuple):
    """The list that a page would choose."""

    selectors: Chosen
    page: Page
    rows: list[Any]


class Choice:
    """The earliest page that has a list decides, in whatever order the answers arrive.

    Until then pages wait, also those that failed or show no list: a page with a single row can be
    read only with another's selectors, and a line of failed.jsonl must carry them.
    """

    def __init__(self, source: Source, record: ChoiceRecord, driver: Driver) -> None:
        self.job = self._given = job = source.job
        self._source, self._record, self._driver = source.work.source, record, driver
        self._has_rivals = source.has_many_lists or job.listed.count > 1
        self.finds_details = job.finds_follow and not job.extractor.details
        self.problem = ""  # Why the other arguments do not fit the choice.
        self.is_inherited = False
        self.behind = BehindRecord(record.storage)
        self.earlier_behind: Behind | None = None  # The previous run's, which may have expired.
        self.is_behind = False
        # Returns the selectors that give the known columns, if a page needs other ones.
        self.mend: Callable[[Job, Page], Chosen | None] | None = None
        self._chosen: Chosen = {}
        self._types: dict[str, str] = {}
        self._offers: dict[int, _Offer | None] = {}  # By rank.
        self._has_waited = False  # In vain, so that no page waits any more.
        self._has_read = bool(record.chosen)  # Whether some page may have been read with less.
        self._sample: Page | None = None  # The first page that was read with rows.
        self._stray_types: set[str] = set()
        self._places: set[str] = set()  # Where the links lead that follow=auto has taken.
        self._left_link = ""

    def recall(self, given: Chosen, previous: Path | None) -> None:
        """Take over what this run chose, what a retry was `given`, or what the previous chose."""
        if self.job.render and (request := self.behind.request_behind):
            self._turn_to(Behind(request, {}))
        own = self._record.chosen if self._record.chosen_for == self._source else {}
        if chosen := self._still_open(own or given):
            self._use(chosen, "as chosen earlier")
            return
        record = ChoiceRecord.of_run(previous) if previous else None
        is_same = record and record.chosen_for == self._source
        if chosen := self._still_open(record.chosen if record and is_same else {}):
            if previous and (request := BehindRecord.of_run(previous).request_behind):
                self.earlier_behind = Behind(request, chosen)
                return
            self.is_inherited = "items" in chosen
            self._use(chosen, "as in the previous run")

    def go_behind(self, behind: Behind, origin: str) -> None:
        """`render=auto`: crawl the request that brings the page its rows, and not the page."""
        self.behind.request_behind = behind.request
        said = self._driver.hide(f"{origin}: {_as_line(behind.applied_to({}))}")
        logger.info("render=auto, %s", printable(said, 2000))
        self._turn_to(behind)
        self._use(behind.selectors, origin)

    def use_types(self, types: dict[str, str]) -> None:
        self._types = types
        self._compile()

    def settle(self, task: Task, fetched: Fetched, may_wait: bool) -> bool:
        """Consider a list page. Return whether it can be read now. Raises ExtractionError."""
        page = None if fetched.problem else fetched.page
        if self.job.finds_items:
            selectors = choice_of(fetched)[0] if page else {}
            offer = _Offer(selectors, page, _rows(page, selectors)) if page and selectors else None
            self._offers[self._driver.rank_of(task)] = offer
            self.decide(is_final=not may_wait or self._has_waited)
        if self.job.finds_items:
            self._has_waited |= not may_wait
            return self._has_waited
        if page and not self.problem and "accounted" not in fetched.found:
            self._follow_redesign(page)
            page.column_names = page.column_names or self.job.column_names
            self._account_for(page)
            fetched.found["accounted"] = True
        return True

    def decide(self, *, is_final: bool = False) -> None:
        """Take the earliest offer of a list, once no earlier page can make one."""
        offers = sorted(self._offers.items())
        lists = [offer for _, offer in offers if offer]
        # A page without rows may offer its menu. That shows in another page which has it too.
        has_second = any(offer.rows != lists[0].rows for offer in lists)
        if is_final or has_second or not self._has_rivals:
            for before, (rank, offer) in enumerate(offers):
                if offer and not any(_gives_way(offer, other) for other in lists):
                    if is_final or self._driver.pending_before(rank) <= before:
                        self._record.column_names = _headers(offer)
                        self._use(self._chosen | offer.selectors, f"found on {offer.page.url}")
                    return
        if is_final:
            self._offers.clear()

    def links_to_leave(self, rows: Sequence[Row]) -> set[str]:
        """A selector that we chose on one page may match a link to delete a row on another.

        A verb is harmless where the row's own words make the slug, as in /people/mark-twain, and
        other rows' links lead to the same place.
        """
        if not self._given.finds_follow:
            return set()
        from crawler.detection.controls import may_change_something  # Slow to load.
        from crawler.detection.elements import link_form

        values = {row.link: row.values.values() for row in rows if row.link}
        doubted = set(filter(may_change_something, values))
        if len(self._places) < MOST_PLACES:
            self._places.update(map(link_form, values.keys() - doubted))
        for link in [link for link in doubted if link_form(link) in self._places]:
            texts = (v for v in values[link] if isinstance(v, str) and "://" not in v)
            if not all(may_change_something(link, text) for text in texts):
                doubted.remove(link)
        self._left_link = self._left_link or min(doubted, default="")
        return doubted

    def labelled_values(self, page: Page) -> tuple[Chosen, dict[str, Any]]:
        """For `follow=auto` with no `detail.NAME`: a page's selectors, and what they give."""
        if not self.finds_details:
            return {}, {}
        from crawler.detection.details import labelled_values  # Slow to load.

        found = labelled_values(page)
        fields = tuple(Field.parse(name, selector) for name, selector in found.items())
        return found, Extractor(details=fields).detail(page)

    def add_details(self, found: Chosen, url: str) -> None:
        if found.keys() - self._chosen.keys():
            has_written = bool(table(self._chosen, "detail") or self._left_link)
            self._widen(found | self._chosen, url, is_outdated=has_written)

    def _follow_redesign(self, page: Page) -> None:
        if not (self.mend and (self.is_inherited or not self._given.finds_items)):
            return
        if not (mended := self.mend(self.job, page)):
            return
        given = self._given.values
        if not self.is_inherited:
            own = {name: new for name, new in mended.items() if given.get(name, new) != new}
            self._record.mended = own
            self._driver.warn(
                "The site seems to have a new design. These selectors give the previous run's "
                f"rows: {_as_line(own)}"
            )
            return
        if lost := table(self._chosen, "field").keys() - table(mended, "field").keys():
            self._driver.warn(
                f"These columns were not found in the new design: {', '.join(sorted(lost))}."
            )
        # The link to a row's own page is found anew. That page may be as it was.
        details = {name: v for name, v in self._chosen.items() if name.startswith("detail.")}
        self._record.is_redesigned, self.is_inherited = True, False
        self._record.column_names = _headers(_Offer(mended, page, []))
        self._use(mended | details, f"after a redesign, found on {page.url}")

    def _account_for(self, page: Page) -> None:
        if "items" in self._chosen:
            from crawler.detection.choice import revise  # Slow to load.

            wider = revise(page, self._chosen)
            if wider is not self._chosen and not self._takes_the_frame(page, wider):
                self._widen(wider, page.url, is_outdated=self._has_read)
            if self._sample is None and _rows(page, self._chosen):
                self._sample = page
        if self.job.finds_follow and _rows(page, self.job.values):
            from crawler.detection.details import own_page_link

            values = {"field.link": "a::attr(href)"} | self.job.values
            if (link := own_page_link(page, values)) is None:
                raise ExtractionError(_NO_OWN_PAGE)
            self._widen(self._chosen | {"follow": link}, page.url, is_outdated=False)
        if not self._has_read and self._given.finds_types:
            self._record.language = page.language
        self._has_read = True

    def _takes_the_frame(self, page: Page, wider: Chosen) -> bool:
        """On a page without rows, a box that stands beside the list on others may pass for it."""
        if self._sample is None or _rows(page, self._chosen):
            return False
        return len(_rows(self._sample, wider)) > len(_rows(self._sample, self._chosen))

    def _widen(self, chosen: Chosen, url: str, *, is_outdated: bool) -> None:
        self._record.is_outdated |= is_outdated
        self._use(self._chosen | chosen, f"widened for {url}")

    def _still_open(self, chosen: Chosen) -> Chosen:
        """Return the part of an earlier choice that the user has left to us now."""
        job, kinds = self._given, set[str]()
        kinds |= {"items", "field"} if job.finds_items else set()
        kinds |= {"follow", *["detail"] * self.finds_details} if job.finds_follow else set()
        return {name: value for name, value in chosen.items() if name.partition(".")[0] in kinds}

    def _turn_to(self, behind: Behind) -> None:
        self.job = self._given = Job.of(behind.applied_to(self._given.values))
        self.is_behind = True

    def _use(self, chosen: Chosen, origin: str) -> None:
        news = {name: v for name, v in chosen.items() if self._chosen.get(name) != v}
        options = printable(_as_line(news), 10_000)
        logger.info("items=auto, %s: %s", printable(self._driver.hide(origin)), options)
        self._chosen = self._record.chosen = chosen
        self._record.chosen_for = self._source
        self._compile()
        self._offers.clear()
        self._driver.wake(A_CHOICE)

    def _compile(self) -> None:
        given = self._given.values  # The user's own fields and types win.
        resolved = {name: self._chosen[name] for name in self._chosen.keys() & {"items", "follow"}}
        try:
            self.job = Job.of(
                self._without_stray_types(self._chosen | self._types | given | resolved)
            )
            takes_all = "items" in self._chosen and not table(given, "field")
            self.job = replace(
                self.job,
                extractor=replace(self.job.extractor, takes_all=takes_all),
                column_names=self._record.column_names,
            )
        except UsageError as error:
            self.job = replace(self.job, finds_items=False)
            self.problem = f"The arguments do not fit what items=auto found: {error}"

    def _without_stray_types(self, values: dict[str, Any]) -> dict[str, Any]:
        """A type may be for a column that has yet to show, or be misspelt."""
        columns = {*table(values, "field"), *table(values, "detail")}
        has_columns = bool(table(values, "field"))
        self._stray_types = table(values, "type").keys() - columns if has_columns else set()
        strays = {f"type.{name}" for name in self._stray_types}
        return {name: value for name, value in values.items() if name not in strays}

    def warnings(self) -> Iterator[str]:
        details = table(self.job.values, "detail")
        columns = [*table(self.job.values, "field"), *details]
        for name in sorted(self._stray_types):
            yield f"type.{name}: there is no such column; {did_you_mean(name, columns)}"
        if self._left_link:
            yield (
                f"follow=auto left links that may change something, such as {self._left_link}. "
                "Their rows have no details. If they are harmless, give follow a selector."
            )
        if self.finds_details and self._places and not details:
            yield "follow=auto found no values on the rows' own pages. Name some with detail.NAME."


def _rows(page: Page, selectors: Mapping[str, Any]) -> list[Any]:
    items = Selector.parse("items", selectors["items"])
    try:
        document = page.parse(items)
        return [document.whole(row) for row in document.rows(items) or ()]
    except ExtractionError:
        return []


def _headers(offer: _Offer) -> Sequence[str]:
    document = offer.page.parse(items := Selector.parse("items", offer.selectors["items"]))
    return (
        document.column_names()
        if isinstance(document, HtmlDocument) and document.rows(items)
        else ()
    )


def _gives_way(offer: _Offer, other: _Offer) -> bool:
    """Say whether another page shows an offer to be the site's frame, or the parts of one row."""
    if other.rows == offer.rows:
        return False
    if _rows(other.page, offer.selectors) == offer.rows:
        return True
    wholes = _rows(offer.page, other.selectors)
    text = str(wholes[0].get("text", "")) if len(wholes) == 1 < len(offer.rows) else None
    return bool(text) and all(str(row.get("text")) in str(text) for row in offer.rows)


def _as_line(arguments: Mapping[str, Any]) -> str:
    return shlex.join(as_options(arguments))
