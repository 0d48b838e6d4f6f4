"""Loads a run's kept pages from its archive, as they were fetched."""

import json
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.http import Response, TextResponse

from crawler.common.calls import Call
from crawler.extract.earlier import Visit
from crawler.extraction.workers import attempt_each, start_pool
from crawler.fetched import Fetched, with_encoding
from crawler.job.job import Job
from crawler.ledger.backlog import Backlog
from crawler.ledger.warc import ArchiveError, read_page
from crawler.listing.reader import Reader
from crawler.listing.selecting import note_selected, work_for
from crawler.tasks import Kind, Task, task_of

BATCH_PAGES, BATCH_BYTES = 32, 1 << 19
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Kept(NamedTuple):
    visit: Visit
    request: Request | None  # As first made. None for a detail page: its row makes it anew.
    hop: Request  # The request that it answered, after any redirect.
    fetched: Fetched


class KeptPages:
    """While the reader is busy with some pages, other cores run the selectors over the next."""

    def __init__(self, path: Path, backlog: Backlog, reader: Reader, *, decodes_anew: bool) -> None:
        self._file, self._backlog, self._reader = path.open("rb"), backlog, reader
        self._decodes_anew = decodes_anew
        self._pool: ProcessPoolExecutor | None = None

    def load(self, visit: Visit) -> Kept:
        """Raises ArchiveError."""
        note = visit.kept
        assert note
        page = read_page(self._file, note.offset)
        if page.request.get("id") != visit.id:
            raise ArchiveError("a page is not where it was")
        headers = page.scrapy_headers()
        response = Response(note.url, page.status, headers, page.body)
        if encoding := page.request.get("encoding"):
            response = TextResponse(note.url, page.status, headers, page.body, encoding=encoding)
        if self._decodes_anew:
            response = with_encoding(response, self._reader.job.encoding)
        request = self._backlog.decode(json.loads(note.request)) if note.request else None
        hop = request or Request(note.url)
        if note.is_redirected:
            method, meta = page.request["method"], hop.meta | {"redirect_urls": [hop.url]}
            body = hop.body if method == hop.method else b""
            hop = hop.replace(url=note.url, method=method, body=body, meta=meta)
        fetched = Fetched.of(hop, response, datetime.fromisoformat(note.fetched_at))
        return Kept(visit, request, hop, fetched)

    def read_ahead(self, visits: Iterable[Visit]) -> Iterator[Kept]:
        """Yield the pages in order. Only a few batches are in memory at a time."""
        under_way: deque[tuple[list[Kept], Job, Future[list[Any]] | None]] = deque()
        for count, batch in enumerate(self._batches(visits)):
            job = self._reader.job
            under_way.append((batch, job, self._begin(batch, job) if count else None))
            if len(under_way) > 2 * CORES or job.finds_items:
                yield from _with_results(*under_way.popleft())
        while under_way:
            yield from _with_results(*under_way.popleft())

    def close(self) -> None:
        self._file.close()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _batches(self, visits: Iterable[Visit]) -> Iterator[list[Kept]]:
        batch, size = [], 0
        for page in map(self.load, visits):
            batch.append(page)
            size += len(page.fetched.body)
            if len(batch) >= BATCH_PAGES or size >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
        yield batch

    def _begin(self, batch: list[Kept], job: Job) -> Future[list[Any]] | None:
        detail = Task(Call(""), Kind.DETAIL)
        work = [work_for(job, task_of(page.hop) or detail, page.fetched) for page in batch]
        if CORES == 1 or not any(work):
            return None
        self._pool = self._pool or start_pool(CORES)
        return self._pool.submit(attempt_each, work)


def _with_results(batch: list[Kept], job: Job, results: Future[list[Any]] | None) -> list[Kept]:
    for page, result in zip(batch, results.result() if results else (), strict=False):
        if result is not None:
            note_selected(job, page.fetched, result)
    return batch
