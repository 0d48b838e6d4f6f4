"""Begins a search again when the site has forgotten it, and finds the way back to its page.

The pages on that way are never read for rows, so none is written twice.
"""

import re
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from urllib.parse import parse_qsl, quote_plus, unquote_plus, urlsplit

from crawler.common.calls import Call
from crawler.extraction import ExtractionError
from crawler.fetched import Fetched
from crawler.job.source import Source
from crawler.listing.paging import paginator_for
from crawler.listing.reader import Reader
from crawler.listing.selecting import listing_of
from crawler.listing.submitting import submitted
from crawler.pacing.suspicion import MOST_BYTES, words_of
from crawler.secrets.tokens import fields_of, is_token
from crawler.sessions.visitor import Visitor
from crawler.tasks import Kind, Task

MOST_BEGINNINGS = 3  # For one page. If it is only suspected that the search has expired, one.
FRESH_FOR = 60  # Seconds. A form that was loaded so lately has hardly expired.
MOST_REMEMBERED = 10_000
_SESSION_OVER = (419, 440)
_TOKEN_REFUSED = (400, 403, 409, 410, 422, 500)
_SAYS_EXPIRED = re.compile(
    r"(?:session|search|token|view ?state|page|sitzung|sesi[oó]n|sessione)\b[^.]{0,30}"
    r"(?:expir|timed? ?out|abgelaufen|caduc|scadut)|(?:expired|invalid) (?:session|view ?state)",
    re.IGNORECASE,
)


@dataclass
class _Begun:
    at: float
    has_sent_cookies: bool = False


class Searches:
    def __init__(self, source: Source, reader: Callable[[], Reader], visitor: Visitor) -> None:
        self._source, self._reader, self._visitor = source, reader, visitor
        self._begun: dict[str, _Begun] = {}  # The searches that this process has begun.
        self._latest: str | None = None  # The one that a shared session holds.
        self._beginnings: Counter[tuple[str, int]] = Counter()
        self._has_cookies = False
        self._terms: tuple[object, list[str]] = None, []  # The latest search's, with its columns.

    def note(self, task: Task, fetched: Fetched) -> None:
        """Learn from each answer which search the site holds, and whether it uses cookies."""
        self._has_cookies |= bool(fetched.cookies_sent) or b"Set-Cookie" in fetched.headers
        if task.kind in (Kind.FORM, Kind.LIST) and not task.is_later:
            self._latest = task.name
        if task.kind is self._source.job.first_kind and not task.is_later:
            self._begun.pop(task.name, None)
            self._begun[task.name] = _Begun(time.monotonic())
            if len(self._begun) > MOST_REMEMBERED:
                del self._begun[next(iter(self._begun))]
        if fetched.cookies_sent and (begun := self._begun.get(task.name)):
            begun.has_sent_cookies = True

    def is_forgotten(self, task: Task, fetched: Fetched, has_content: bool | None) -> bool:
        """Say whether beginning again may bring the page, and has not been tried too often."""
        job, status = self._source.job, fetched.status or 0
        is_in_search = task.is_submitted or (task.index and task.number is None)
        can_begin = job.url and not (job.has_pages or job.has_categories or task.stands_for)
        can_begin = can_begin and not job.render  # The browser finds its own way back.
        if not (is_in_search and can_begin) or 300 <= status < 400 or task.is_second_look:
            return False
        tried = self._beginnings[task.name, task.index]
        if self.is_anothers(task):
            return tried < MOST_BEGINNINGS
        if status < 300 and has_content is not False:
            return not tried and bool(task.index) and self._has_other_rows(task, fetched)
        text = fetched.page.text if fetched.page else ""
        is_refused = status in _SESSION_OVER or (status in _TOKEN_REFUSED and _has_token(task.call))
        if is_refused or _SAYS_EXPIRED.search(words_of(text[:MOST_BYTES])):
            return tried < MOST_BEGINNINGS
        if status >= 300:
            return False
        # A page without rows, which may also be the end, or a search that found nothing.
        begun = self._begun.get(task.name)
        if task.is_submitted:
            is_old = begun is None or time.monotonic() - begun.at > FRESH_FOR
            return not tried and (is_old or (fetched.is_redirected and fetched.url == job.url))
        is_sent_back = fetched.is_redirected or "<form" in text.lower()
        is_likely = not begun or (is_sent_back and (self._has_cookies or _has_token(task.call)))
        return is_likely and tried < 1 + fetched.is_redirected and self._needs_session(task)

    def _has_other_rows(self, task: Task, fetched: Fetched) -> bool:
        """A site that has lost the search may show all rows, or the last page once more."""
        begun, sets_cookie = self._begun.get(task.name), b"Set-Cookie" in fetched.headers
        if fetched.page is None or not self._needs_session(task):
            return False
        if sets_cookie and (not begun or (begun.has_sent_cookies and not fetched.cookies_sent)):
            return True
        try:
            listing = listing_of(self._reader().job, task, fetched)
        except ExtractionError:
            return False
        has_more_pages = (listing.page or 0) < (listing.last_page or 0)
        return (sets_cookie or has_more_pages) and self._reader().lists.is_repeat(task, listing)

    def _needs_session(self, task: Task) -> bool:
        return _has_token(task.call) or not self._names_its_search(task)

    def is_anothers(self, task: Task) -> bool:
        """Say whether the page may be that of another search, with which it shares a session."""
        is_doubtful = self._source.job.takes_turns and task.index and self._latest != task.name
        return bool(is_doubtful) and not (task.stands_for or self._names_its_search(task))

    async def call_anew(self, task: Task) -> Call | None:
        """Return the request that now leads to the task's page, if one does. Raises Stopped."""
        self._beginnings[task.name, task.index] += 1
        may_jump = self._beginnings[task.name, task.index] == 1
        job, referer = self._reader().job, ""
        step: Task | None = self._source.beginning_of(task)
        while step and (step.kind is Kind.FORM or step.index < task.index):
            if may_jump and step.index == 1 and (call := _jump(step.call, task.call)):
                return call
            fetched = await self._visitor.fetch(step, referer)
            if fetched.problem or fetched.page is None:
                return None
            try:
                if step.kind is Kind.FORM:
                    step = submitted(job, step, fetched)
                else:
                    listing = listing_of(job, step, fetched)
                    step = paginator_for(job, step, listing).after(fetched, listing)
            except ExtractionError:
                return None
            if step and self._source.is_offsite(step.call.url, task.home):
                return None
            referer = fetched.url
        return step.call if step else None

    def _names_its_search(self, task: Task) -> bool:
        """A request that repeats all that was searched for needs no session."""
        job, (columns, terms) = self._source.job, self._terms
        if columns != task.columns:
            template, columns = job.template, task.columns
            first = template.knowing(columns).fill(columns)
            terms = [value for _, value in _fields(first) if not value.isdecimal()]
            terms += [v for name, v in columns.items() if template.knowing([name]).uses(name)]
            self._terms = columns, terms
        asked = unquote_plus(f"{task.call.url} {task.call.body or ''}")
        return all(term in asked for term in terms) and bool(terms or not job.submit)


def _fields(call: Call) -> list[tuple[str, str]]:
    return parse_qsl(urlsplit(call.url).query) + fields_of(call.body or "")


def _has_token(call: Call) -> bool:
    return any(is_token(name) for name, _ in _fields(call))


def _jump(second: Call, wanted: Call) -> Call | None:
    """Return the wanted page's request with fresh tokens, if only a number tells it from page 2."""
    fresh, old = dict(_fields(second)), dict(_fields(wanted))
    tokens = {name for name in fresh if is_token(name)}
    if fresh.keys() != old.keys() or any("viewstate" in name.lower() for name in tokens):
        return None  # A view state holds the place in the list.
    paths = (call.url.partition("?")[0].split("/") for call in (second, wanted))
    pairs = [
        *zip_longest(*paths, fillvalue=""),
        *((fresh[n], old[n]) for n in fresh.keys() - tokens),
    ]
    differing = [new + former for new, former in pairs if new != former]
    if len(differing) != 1 or not differing[0].isdecimal():
        return None

    def renewed(text: str) -> str:
        for name in tokens:
            text = text.replace(quote_plus(old[name]), quote_plus(fresh[name]))
        return text

    return wanted._replace(url=renewed(wanted.url), body=wanted.body and renewed(wanted.body))
