"""`download`: an item travels with the request for each of its files in turn, then is written."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, TypeGuard

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.common.urls import url_problem
from crawler.core import failures, meta, signals
from crawler.core.credentials import HELD_SECRET
from crawler.core.failures import PageError, Skip
from crawler.extensions.recorder import Recorder
from crawler.extraction.links import LinkBase
from crawler.items import FailedUrl, Outcome
from crawler.ledger.files import FileStore
from crawler.ledger.plan import RunPlan
from crawler.spiders import file_kinds
from crawler.spiders.requests import RequestMaker

Item = dict[str, Any]
LOOK_AGAIN = 0.5  # Seconds, while another row's request is fetching the same file.
_HOLDS_SECRET = (
    "The file holds the value of a ${VAR}, and hiding that would break it, so it is not saved. "
    "If the value may be stored, write it out in place of the ${VAR}."
)


class Downloads:
    def __init__(
        self, crawler: Crawler, fields: Sequence[str], requests: RequestMaker, plan: RunPlan
    ) -> None:
        self._fields, self._requests, self._plan = fields, requests, plan
        self._under_way: dict[str, str] = {}  # For each link, the ticket of its request.
        self._failed: dict[str, FailedUrl] = {}
        self._unfetchable: dict[str, str] = {}  # An example for each field.
        self._altered = ""  # An example.
        self._has_links: dict[str, bool] = {}
        self._held_back, self._sees_all_rows = 0, True
        if fields:
            crawler.signals.connect(self._run_opened, signals.run_opened)
            crawler.signals.connect(self._settled, signals.request_settled)

    @cached_property
    def store(self) -> FileStore:
        return FileStore(self._plan.folder)

    def with_absolute_links(self, values: Item, page_url: str) -> Item:
        """JSON, and attributes such as `data-src`, may hold relative ones."""
        if not self._fields:
            return values
        base = LinkBase(page_url)

        def absolute(value: Any) -> Any:
            if isinstance(value, list):
                return [absolute(link) for link in value]
            if not _is_link(value):
                return value
            # That is what `src=""` and `href="#"` come to.
            is_page_itself = base.resolve(value).partition("#")[0] == base.resolve("")
            return None if is_page_itself else base.readable(value)

        return values | {name: absolute(values[name]) for name in self._fields if name in values}

    def begin(self, item: Item, page: Response) -> Request | Item:
        """Take an item that has all its fields, the last of them from this page."""
        assert page.request
        return self.complete(self.with_absolute_links(item, page.url), page.request)

    def complete(self, item: Item, asked: Request, skipped: Sequence[str] = ()) -> Request | Item:
        """Return the request for the item's next file, or else the item with its paths."""
        if not self._fields:
            return item
        for link in self._links(item):
            is_wanted = link not in skipped and not self.store.find(link)
            if is_wanted and (request := self._requests.file(link, item, skipped, asked)):
                return request
        return self.with_paths(item)

    def with_paths(self, item: Item) -> Item:
        """Add the paths of those files that are in the folder. It makes no request."""

        def path(value: Any) -> Any:
            if isinstance(value, list):
                return [path(link) for link in value]
            return self.store.find(value) if isinstance(value, str) else None

        return item | {f"{name}_file": path(item.get(name)) for name in self._fields}

    def admit(self, request: Request) -> Request | None:
        """As `process_request`: of the requests for one file, only the first is sent."""
        link, ticket = request.cb_kwargs["link"], request.meta[meta.FILE_TICKET]
        if self.store.find(link) or link in self._failed:
            raise Skip("duplicate")
        if self._under_way.setdefault(link, ticket) != ticket:
            return request.replace(meta=request.meta | {meta.DELAY: LOOK_AGAIN})
        return None

    def received(
        self, response: Response, item: Item, link: str, skipped: Sequence[str]
    ) -> Request | Item:
        if problem := file_kinds.why_no_file(link, response):
            raise PageError(problem)
        if HELD_SECRET in response.flags:
            if not file_kinds.is_plain_text(response):
                raise PageError(_HOLDS_SECRET)
            self._altered = link
        try:
            self.store.save(link, *file_kinds.name_of(link, response), response.body)
        except OSError as error:
            raise PageError(f"The file cannot be saved: {error}.", "item_error") from None
        assert response.request
        return self.complete(item, response.request, skipped)

    def not_received(self, request: Request, error: BaseException) -> Request | Item | None:
        """After a failure the item waits for `retry`. After a skip, nothing else would bring it."""
        item, link, skipped = (request.cb_kwargs[name] for name in ("item", "link", "skipped"))
        if earlier := self._failed.get(link):
            raise PageError(earlier.error, earlier.reason)
        if failures.is_skip(request, error):
            return self.complete(item, request, [*skipped, link])
        return None

    def warnings(self) -> Iterator[str]:
        for name, example in self._unfetchable.items():
            yield f"download: {name} is not always an http(s) link, as in {example}."
        for name, has_links in self._has_links.items():
            if self._sees_all_rows and not has_links:
                yield (
                    f"download: {name} held no link in any row. In HTML, end its selector with "
                    "::attr(href) or ::attr(src)."
                )
        if self._altered:
            yield (
                "download: a secret's value was replaced by its ${VAR} in text files, such as "
                f"{self.store.find(self._altered)}."
            )
        if self._held_back:
            yield (
                f"Rows left out of the items because a file of theirs failed: {self._held_back:,}. "
                "failed.jsonl holds them, and `retry` completes them."
            )

    def _links(self, item: Item) -> Iterator[str]:
        for name in self._fields:
            value = item.get(name)
            self._has_links[name] = bool(value) or self._has_links.get(name, False)
            for link in value if isinstance(value, list) else [value]:
                if _is_link(link) and not url_problem(link):
                    yield link.partition("#")[0]
                elif link:
                    self._unfetchable.setdefault(name, f"{link!r:.60}")

    def _run_opened(self, recorder: Recorder) -> None:
        recorder.ledger.notes.has_files = True
        self._sees_all_rows = not (self._plan.is_retry or recorder.run.resumed)

    def _settled(self, request: Request, outcome: Outcome) -> None:
        if meta.FILE_TICKET not in request.meta:
            return
        link = request.cb_kwargs["link"]
        if self._under_way.get(link) == request.meta[meta.FILE_TICKET]:
            del self._under_way[link]
        if isinstance(outcome, FailedUrl):
            self._held_back += 1
            self._failed.setdefault(link, outcome)


def _is_link(value: Any) -> TypeGuard[str]:
    return isinstance(value, str) and bool(value.strip())
