"""What a request of `list_pages` is for. Ledgers and failed.jsonl store it with the request."""

import hashlib
from enum import StrEnum
from typing import Any, NamedTuple, Self

import msgspec
from scrapy import Request
from scrapy.utils.request import RequestFingerprinter

from crawler import meta
from crawler.common.calls import Call

AT = " at "  # In a list's name, between the columns that a file carries and the URL.


class Kind(StrEnum):
    LIST = "list page"
    DETAIL = "detail page"
    FILE = "file"
    SITEMAP = "sitemap"
    CATEGORIES = "page of categories"
    PART = "part of a page"  # What a page in the browser asks for. It is never stored.
    FORM = "page with the form"


class Task(msgspec.Struct, frozen=True):
    call: Call  # As first made: a redirect does not change it.
    kind: Kind = Kind.LIST
    home: str = ""  # The host, named by the user, where its list began.
    name: str = ""  # Of its list, where a run has several.
    columns: dict[str, Any] = {}  # What its rows get beside their own: the search's variables.
    tries: int = 0  # How often it has been asked for again, because of what it showed.
    stands_for: "Task | None" = None  # The doubted task, if this one only checks on the site.
    # Of a list page.
    number: int | None = None  # If the list goes by numbers.
    listed: int | None = None  # Its number in a closed range, which is fetched in any order.
    index: int = 0  # Otherwise, how many pages led to it.
    step: str = ""  # In the browser: the place in the page's list after which its rows begin.
    usual: dict[str, Any] | None = None  # The Look of the list's latest good page.
    is_later: bool = False  # An earlier page of its list led to it.
    may_be_empty: bool = False  # It may truly have no rows: the site has not promised any.
    is_submitted: bool = False  # A page's form led to it.
    is_ahead: bool = False  # It was asked for before the page before it was read.
    is_scroll: bool = False  # Each time that it is sent, it brings other rows.
    is_forced: bool = False  # It is sent even if the run has asked for it before.
    is_second_look: bool = False  # It has been read, and may have gained rows since.
    seeks_link: bool = False  # That look is for the Next link that it lacked.
    seeks_rows: bool = False  # It is read again for known rows that the run has not found.
    may_be_known: bool = False  # The page that leads to it is being read a second time.
    # Of a detail page or a file.
    item: dict[str, Any] | None = None  # The row that it completes.
    link: str = ""  # The file, as the row names it.
    skipped: tuple[str, ...] = ()  # The row's files that may not be fetched.
    ticket: str = ""  # Tells it from other rows' requests for the same file.

    @property
    def is_first(self) -> bool:
        """Whether no page of its list has been good yet."""
        return self.usual is None

    @property
    def search(self) -> str:
        """Names its columns. Lists with the same ones ask only once for a page that both have."""
        return self.name.partition(AT)[0] if self.columns else ""

    @property
    def page_name(self) -> str:
        """Tells the pages of a list apart, where URLs may not: a POST has one for all."""
        return f"+{self.index}" if self.number is None else f"#{self.number}"

    @property
    def is_in_chain(self) -> bool:
        """Whether its list goes on only as far as its pages lead, so that it may be the end."""
        return self.is_later or self.number is not None

    @property
    def may_be_repeated(self) -> bool:
        """Our POSTs only ask, so they too may be sent again to see what happens."""
        return not self.is_scroll and self.kind is not Kind.PART

    @property
    def is_kept(self) -> bool:
        return self.kind is not Kind.FILE

    @property
    def is_deduplicated(self) -> bool:
        """Two rows may share a detail page or a file, and each must become an item."""
        return not (self.item is not None or self.is_scroll or self.is_forced)

    @property
    def priority(self) -> int:
        """Rows are completed before further lists begin, so that few of them wait."""
        is_under_way = self.is_later or self.is_submitted or self.item is not None
        return 2 if self.kind is Kind.FILE else int(is_under_way)

    def but(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)

    def stored(self) -> dict[str, Any]:
        """Return what the request's own URL and body do not say."""
        fields = msgspec.structs.asdict(self)
        fields["headers"] = dict(fields.pop("call").headers)
        stored: dict[str, Any] = msgspec.to_builtins(
            {name: value for name, value in fields.items() if value != _DEFAULTS[name]}
        )
        return stored

    @classmethod
    def from_stored(cls, fields: dict[str, Any], url: str, request: Request) -> Self:
        """Raises ValueError."""
        url = request.meta.get(meta.INPUT_URL) or request.meta.get("redirect_urls", [url])[0]
        call = call_of(request)._replace(url=url, headers=fields.get("headers", {}))
        return msgspec.convert(fields | {"call": call}, cls)


_DEFAULTS: dict[str, Any] = msgspec.structs.asdict(Task(Call(""))) | {"headers": {}}


class LeftOut(NamedTuple):
    """A link or an input that gets no request, and is recorded all the same."""

    url: str
    error: str = ""  # Why it is no URL. Without one, it leads to a host that was not named.


def task_of(request: Request) -> Task | None:
    """None for a request of another spider, or for robots.txt."""
    task: Task | None = request.meta.get(meta.TASK)
    return task


def may_repeat(request: Request) -> bool:
    return (task := task_of(request)) is None or task.may_be_repeated


def call_of(request: Request) -> Call:
    """Return a request as it stands, after any redirect."""
    headers = task.call.headers if (task := task_of(request)) else {}
    if request.method != "POST":
        return Call(request.url, headers=headers)
    kind = (request.headers.get("Content-Type") or b"").decode("latin-1")
    return Call(request.url, request.body.decode(errors="replace"), kind, headers)


class TaskFingerprinter(RequestFingerprinter):
    """Two searches may ask for the same page, and each must get its rows."""

    def fingerprint(self, request: Request) -> bytes:
        fingerprint, task = super().fingerprint(request), task_of(request)
        own = [task.search or None, task.call.headers or None] if task else []
        own += [task.step] if task and task.step else []
        return hashlib.sha1(fingerprint + ascii(own).encode()).digest() if any(own) else fingerprint
