"""Kept pages as responses, with the selectors run over them ahead of time, on every core."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from scrapy.http import Headers, Response, TextResponse

from crawler.core.arrival import note_arrival
from crawler.extraction.workers import attempt_each, start_pool
from crawler.ledger.archive import ArchiveError, read_page
from crawler.replay.earlier import Visit
from crawler.replay.spider import ReplaySpider

BATCH_PAGES, BATCH_BYTES = 32, 1 << 19
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Page(NamedTuple):
    visit: Visit
    response: Response
    method: str  # After any redirect.


class KeptPages:
    def __init__(self, path: Path, spider: ReplaySpider, *, decodes_anew: bool) -> None:
        self._file, self._spider, self._decodes_anew = path.open("rb"), spider, decodes_anew
        self._pool: ProcessPoolExecutor | None = None

    def load(self, visit: Visit) -> Page:
        """Raises ArchiveError."""
        note = visit.kept
        assert note
        kept = read_page(self._file, note.offset)
        if kept.request.get("id") != visit.id:
            raise ArchiveError("a page is not where it was")
        headers = Headers()
        for name, value in kept.headers:
            headers.appendlist(name, value)
        response: Response
        if encoding := kept.request.get("encoding"):
            response = TextResponse(note.url, kept.status, headers, kept.body, encoding=encoding)
        else:
            response = Response(note.url, kept.status, headers, kept.body)
        if self._decodes_anew:
            response = self._spider.decode(response)
        note_arrival(response, datetime.fromisoformat(note.fetched_at))
        return Page(visit, response, kept.request["method"])

    def read_ahead(self, visits: Iterable[Visit]) -> Iterator[Page]:
        """Yield the pages in order. Only a few batches are in memory at a time."""
        under_way: deque[tuple[list[Page], Future[list[Any]] | None]] = deque()
        for count, batch in enumerate(self._batches(visits)):
            under_way.append((batch, self._begin(batch) if count else None))  # One needs no help.
            if len(under_way) > 2 * CORES:
                yield from self._finish(*under_way.popleft())
        while under_way:
            yield from self._finish(*under_way.popleft())

    def list_pages(self, visits: Iterable[Visit]) -> Iterator[Response]:
        return (self.load(v).response for v in visits if v.kept and v.kept.callback == "parse")

    def close(self) -> None:
        self._file.close()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _batches(self, visits: Iterable[Visit]) -> Iterator[list[Page]]:
        batch, size = [], 0
        for page in map(self.load, visits):
            batch.append(page)
            size += len(page.response.body)
            if len(batch) >= BATCH_PAGES or size >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
        yield batch

    def _begin(self, batch: list[Page]) -> Future[list[Any]] | None:
        work = [p.visit.kept and self._spider.reading_of(p.visit.kept, p.response) for p in batch]
        if CORES == 1 or not any(work):
            return None
        self._pool = self._pool or start_pool(CORES)
        return self._pool.submit(attempt_each, work)

    def _finish(self, batch: list[Page], results: Future[list[Any]] | None) -> list[Page]:
        for page, result in zip(batch, results.result() if results else (), strict=False):
            if result is not None:
                self._spider.take_reading(page.response, result)
        return batch
