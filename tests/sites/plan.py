"""What a site is like, what it is asked, and what one page of it has to show."""

import json
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.sites.languages import Language

if TYPE_CHECKING:
    from tests.sites.layouts import Layout
    from tests.sites.paging import Style


@dataclass
class Plan:
    language: Language
    style: "Style"
    layout: "Layout"
    size: int  # Of a page.
    counts: dict  # The rows of each search. A site without searches has the one search "".
    claim: str  # "total", "range", "header", "last page", "has_more", "rounded" or "nothing"
    ending: str
    oddity: str | None  # A name in rows.ODDITIES.
    has_sidebar: bool
    is_auto: bool  # Otherwise the user gives selectors.
    follow: str | None  # "auto", or the selector of a row's link.
    last_asked: int | None  # The last page of a closed range.

    def pages(self, search):
        """How many pages with rows the user asks for."""
        return min(math.ceil(self.counts[search] / self.size), self.last_asked or math.inf)

    @property
    def is_empty(self):
        return not any(self.counts.values())

    @property
    def states_total(self):
        """A single missing row shows."""
        return self.claim in ("total", "range", "header") and not self.last_asked

    @property
    def states_length(self):
        """A missing page shows, whatever became of the link to it."""
        return self.states_total or (
            self.claim in ("last page", "has_more") and not self.last_asked
        )

    @property
    def promises_pages(self):
        """Each page tells whether another one with rows follows."""
        return self.states_length or self.style.shows_next


@dataclass
class Request:
    method: str
    base: str
    path: str
    query: dict
    posted: dict  # A form's fields, or a JSON object.
    headers: dict  # With names in lower case.

    @classmethod
    def parse(cls, method, url, headers, body):
        parts = urlsplit(url)
        headers = {name.lower(): value for name, value in headers.items()}
        text = body.decode() if isinstance(body, bytes) else body or ""
        is_json = "json" in headers.get("content-type", "") and text
        posted = json.loads(text) if is_json else dict(parse_qsl(text))
        base = f"{parts.scheme}://{parts.netloc}"
        return cls(method, base, parts.path, dict(parse_qsl(parts.query)), posted, headers)

    @property
    def search(self):
        return self.posted.get("q") or self.query.get("q", "")


@dataclass
class View:
    """One page of a list, before it is written out. A mishap may change any of it."""

    plan: Plan
    request: Request
    layout: "Layout"
    start: int
    rows: list
    total: int  # As the site states it.
    reachable: int  # The rows that paging leads to.
    pinned: list = field(default_factory=list)
    notice: str = ""  # HTML in place of rows.
    row_class: str = "product"
    pager: str = "works"  # Or "missing", or "scripted".

    @property
    def words(self):
        return self.plan.language

    @property
    def number(self):
        return self.start // self.plan.size + 1

    @property
    def last_number(self):
        return math.ceil(self.reachable / self.plan.size)

    @property
    def next_start(self):
        return self.start + self.plan.size

    @property
    def has_next(self):
        if self.plan.ending == "until empty":
            return bool(self.rows)
        if self.plan.ending == "endless":
            return self.total > 0
        return self.next_start < self.reachable

    def link(self, path="/list", **query):
        query = ({"q": self.request.search} if self.request.search else {}) | query
        return f"{path}?{urlencode(query)}" if query else path


@dataclass
class Signs:
    """How a page points to the others. Each layout uses the parts that it has a place for."""

    below: str = ""  # HTML after the list.
    head: str = ""
    last_in_list: str = ""  # HTML inside the list, after its rows.
    on_last_row: str = ""  # Attributes.
    form: str = "{}"  # HTML around the list.
    is_fragment: bool = False  # Only the rows are sent.
    data: dict = field(default_factory=dict)  # For JSON.
    xml: str = ""
    headers: dict = field(default_factory=dict)
