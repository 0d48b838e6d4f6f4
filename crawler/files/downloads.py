"""`download`: an item travels with the task for each of its files in turn, then is written."""

import errno
from collections.abc import Iterator, Sequence
from typing import Any, TypeGuard
from uuid import uuid4

from crawler.common.urls import url_problem
from crawler.extraction.links import LinkBase
from crawler.fetched import Fetched
from crawler.files import kinds
from crawler.files.store import KEPT_HEADERS, FileStore
from crawler.items import FailedUrl, Outcome, PageError, SkippedUrl
from crawler.tasks import Kind, Task

Item = dict[str, Any]
_HOLDS_SECRET = (
    "The file holds the value of a ${VAR}, and hiding that would break it, so it is not saved. "
    "If the value may be stored, write it out in place of the ${VAR}."
)


class Downloads:
    def __init__(self, fields: Sequence[str], store: FileStore) -> None:
        self._fields, self.store = fields, store
        self._under_way: dict[str, str] = {}  # For each link, the ticket of its task.
        self._failed: dict[str, FailedUrl] = {}
        self._unfetchable: dict[str, str] = {}  # An example for each field.
        self._altered = ""  # The link of some file in which a secret was replaced.
        self._has_links: dict[str, bool] = {}
        self._held_back = 0

    def with_absolute_links(self, values: Item, page_url: str) -> Item:
        """JSON, and attributes such as `data-src`, may hold relative ones."""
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

    def complete(self, item: Item, last: Task, skipped: Sequence[str] = ()) -> Task | Item:
        """Return the task for the item's next file, or else the item with its files' paths.

        `last` is the task that has had the item. A file may lie on any host.
        """
        for link in self._links(item):
            if link not in skipped and not self.store.find(link):
                call = last.call._replace(url=link, body=None, content_type="")
                task = Task(call, Kind.FILE, last.home, last.name, item=dict(item), link=link)
                return task.but(skipped=tuple(skipped), ticket=uuid4().hex)
        return item | {f"{name}_file": self._path(item.get(name)) for name in self._fields}

    def is_settled(self, task: Task) -> bool:
        """Say whether another row's task has fetched the file, or has failed to."""
        return bool(self.store.find(task.link)) or task.link in self._failed

    def claim(self, task: Task) -> bool:
        """Of the tasks for one file, only the first may be sent."""
        return self._under_way.setdefault(task.link, task.ticket) == task.ticket

    def read(self, task: Task, fetched: Fetched) -> list[Task | Item]:
        """After a failure the item waits for `retry`. After a skip, nothing else would bring it."""
        assert task.item is not None
        if fetched.problem and (earlier := self._failed.get(task.link)):
            raise PageError(earlier.error, earlier.reason)
        if isinstance(fetched.problem, SkippedUrl):
            return [self.complete(task.item, task, [*task.skipped, task.link])]
        if fetched.problem:
            return []
        self._save(task.link, fetched)
        return [self.complete(task.item, task, task.skipped)]

    def settled(self, task: Task, outcome: Outcome) -> None:
        if self._under_way.get(task.link) == task.ticket:
            del self._under_way[task.link]
        if isinstance(outcome, FailedUrl):
            self._held_back += 1
            self._failed.setdefault(task.link, outcome)

    def warnings(self, *, has_seen_all: bool) -> Iterator[str]:
        for name, example in self._unfetchable.items():
            yield f"download: {name} is not always an http(s) link, as in {example}."
        for name, has_links in self._has_links.items():
            if has_seen_all and not has_links:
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

    def _save(self, link: str, fetched: Fetched) -> None:
        if problem := kinds.why_no_file(link, fetched):
            raise PageError(problem)
        if fetched.held_secret:
            if not kinds.is_plain_text(fetched):
                raise PageError(_HOLDS_SECRET)
            self._altered = link
        headers = {
            n: v.decode(errors="replace") for n in KEPT_HEADERS if (v := fetched.headers.get(n))
        }
        try:
            self.store.save(link, *kinds.name_of(link, fetched), fetched.body, fetched.url, headers)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise  # The next file would fare no better, so the run stops.
            raise PageError(f"The file cannot be saved: {error}.", "item_error") from None

    def _path(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._path(link) for link in value]
        return self.store.find(value) if isinstance(value, str) else None

    def _links(self, item: Item) -> Iterator[str]:
        for name in self._fields:
            value = item.get(name)
            self._has_links[name] = bool(value) or self._has_links.get(name, False)
            for link in value if isinstance(value, list) else [value]:
                if _is_link(link) and not url_problem(link):
                    yield link.partition("#")[0]
                elif link:
                    self._unfetchable.setdefault(name, f"{link!r:.60}")


def _is_link(value: Any) -> TypeGuard[str]:
    return isinstance(value, str) and bool(value.strip())
