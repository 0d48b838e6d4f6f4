"""The ways from one page of a list to the next: a class for each style."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

from w3lib.url import add_or_replace_parameter, safe_url_string

from crawler.common.calls import CURSOR, PAGE, Call, Unfit
from crawler.common.urls import url_problem
from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Listing
from crawler.fetched import Fetched
from crawler.job.job import Job
from crawler.secrets.credentials import keeping_placeholders
from crawler.tasks import Task


@dataclass
class Paginator(ABC):
    """The way on from one page. Its methods may raise ExtractionError."""

    job: Job
    task: Task

    @abstractmethod
    def applies(self, listing: Listing | None) -> bool:
        """Say whether the list is of this style. A page that failed has no listing."""

    @abstractmethod
    def next_call(self, fetched: Fetched, listing: Listing) -> Call | None:
        """Return the request for the next page, if this one names it."""

    def after(self, fetched: Fetched, listing: Listing) -> Task | None:
        """Return the next page's task. If that is the same request again, the list is a scroll."""
        if (call := self.next_call(fetched, listing)) is None:
            return None
        if url_problem(call.url):
            raise ExtractionError(f"The link to the next page, {call.url!r}, cannot be fetched.")
        is_scroll = _is_same(call, fetched.asked)
        return self._later(call, index=self.task.index + 1, is_scroll=is_scroll)

    def ahead(self, count: int) -> list[Task]:
        """Return up to so many of the next pages, if they can be told without reading this one."""
        return []

    def before(self) -> Task | None:
        """Return the page before this one, if that may not have been read yet."""
        return None

    def _later(self, call: Call, **changes: Any) -> Task:
        task = self.task
        return Task(
            call, task.kind, task.home, task.name, task.columns, usual=task.usual, is_later=True
        ).but(may_be_empty=True, **changes)

    def _filled(self, variable: str, value: Any) -> Call:
        columns = self.task.columns
        try:
            return self.job.template.knowing(columns).fill(columns | {variable: value})
        except Unfit as error:
            raise ExtractionError(f"{error}.") from None

    def _repeated(self, asked: Call, url: str) -> Call:
        """Return the last request, with its body if it had one, to another URL."""
        return asked._replace(url=url, headers=self._get(url).headers)

    def _get(self, url: str) -> Call:
        return self.job.template.get(url, self.task.columns)


class Numbered(Paginator):
    """`pages=1-`: the number goes into the request's `{page}`."""

    def applies(self, listing: Listing | None) -> bool:
        return self.task.number is not None

    def next_call(self, fetched: Fetched, listing: Listing) -> Call | None:
        return next((task.call for task in self.ahead(1)), None)

    def after(self, fetched: Fetched, listing: Listing) -> Task | None:
        return next(iter(self.ahead(1)), None)

    def ahead(self, count: int) -> list[Task]:
        tasks, number = list[Task](), self.task.number
        while len(tasks) < count and number is not None:
            if (number := self.job.numbered.after(number)) is not None:
                tasks.append(self._numbered(number).but(is_ahead=count > 1))
        return tasks

    def before(self) -> Task | None:
        number = self.job.numbered.before(self.task.number or 0)
        return None if number is None else self._numbered(number)

    def _numbered(self, number: int) -> Task:
        return self._later(self._filled(PAGE, number), number=number)


class CursorInTemplate(Paginator):
    """What `next` selects goes into the request's `{cursor}`."""

    def applies(self, listing: Listing | None) -> bool:
        return self.job.extractor.cursor is not None

    def next_call(self, fetched: Fetched, listing: Listing) -> Call | None:
        cursor = listing.cursor
        is_absent = cursor is None or cursor is False or cursor in ("", [])
        return None if is_absent else self._filled(CURSOR, cursor)


class CursorInQuery(Paginator):
    """`cursor=NAME`: what `next` selects in a JSON answer becomes that query parameter."""

    def applies(self, listing: Listing | None) -> bool:
        return bool(self.job.cursor_parameter and listing and listing.look.is_json)

    def next_call(self, fetched: Fetched, listing: Listing) -> Call | None:
        if listing.next is None:
            return None
        url = add_or_replace_parameter(fetched.url, self.job.cursor_parameter, listing.next)
        return self._repeated(fetched.asked, keeping_placeholders(fetched.url, url))


class Stepped(Paginator):
    """`render`: the browser gets further rows from the same page, by a click or a scroll."""

    def applies(self, listing: Listing | None) -> bool:
        return bool(listing and listing.next_step)

    def next_call(self, fetched: Fetched, listing: Listing) -> Call | None:
        return self.task.call

    def after(self, fetched: Fetched, listing: Listing) -> Task | None:
        return self._later(self.task.call, index=self.task.index + 1, step=listing.next_step)


class Pressed(Paginator):
    """The request is that of a pager's link or button, or of an API's own way of going on."""

    def applies(self, listing: Listing | None) -> bool:
        return bool(listing and listing.next_call)

    def next_call(self, fetched: Fetched, listing: Listing) -> Call | None:
        return listing.next_call


class Linked(Paginator):
    """`next` selects a link. Without `next`, the list has one page."""

    def applies(self, listing: Listing | None) -> bool:
        return True

    def next_call(self, fetched: Fetched, listing: Listing) -> Call | None:
        link = listing.next if self.job.has_next else None
        if link is None or not listing.look.is_json:
            return None if link is None else self._get(link)
        if not re.match(r"https?://|\.?/|.*\?", link):
            raise ExtractionError(
                f"The next value {link!r} is not a link. If it is a cursor, name its query "
                "parameter with -a cursor=NAME."
            )
        return self._repeated(fetched.asked, urljoin(fetched.url, link))


# The first that applies is taken.
STYLES = (Numbered, Stepped, CursorInTemplate, CursorInQuery, Pressed, Linked)


def paginator_for(job: Job, task: Task, listing: Listing | None = None) -> Paginator:
    return next(filter(lambda style: style.applies(listing), (s(job, task) for s in STYLES)))


def _is_same(call: Call, asked: Call) -> bool:
    return call._replace(url=safe_url_string(call.url)) == asked
