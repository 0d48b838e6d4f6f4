"""The run as it stands: its outcomes, and its kept pages as they were fetched."""

import json
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from scrapy import Request
from scrapy.http import Headers, Response, TextResponse
from w3lib.url import safe_url_string

from crawler.common.calls import Call
from crawler.extraction.workers import attempt_each, start_pool
from crawler.fetched import Fetched, with_encoding
from crawler.items import FailedUrl, SkippedUrl
from crawler.job.job import Job
from crawler.ledger import failed_file, folder, schema
from crawler.ledger.backlog import Backlog
from crawler.ledger.database import State
from crawler.ledger.failed_file import Withheld
from crawler.ledger.plan import Place
from crawler.ledger.records import OtherLedger
from crawler.ledger.warc import ArchiveError, PageNote, read_page
from crawler.listing.ending import End, ListRecord, Progress
from crawler.listing.reader import Reader
from crawler.listing.selecting import note_selected, work_for
from crawler.tasks import Kind, Task, task_of

_ABOUT = {"reason", "error", "status", "attempts", "not_before"}
# A page that an earlier extract left out has a note, but no request and so no `seq`.
_TABLES = f"""
CREATE TEMP TABLE visits (id TEXT PRIMARY KEY, url, state, reason, note, seq);
INSERT INTO visits SELECT id, url, state, reason, value, seq
    FROM requests LEFT JOIN notes ON key = 'page:' || id;
INSERT OR IGNORE INTO visits
    SELECT substr(key, instr(key, ':') + 1), '', {State.FAILED}, '', value, NULL
    FROM notes WHERE key GLOB 'page:*';
CREATE TEMP TABLE failures (id PRIMARY KEY, record);
"""


class Visit(NamedTuple):
    """What became of a request."""

    id: str
    url: str
    state: State
    reason: str
    kept: PageNote | None


class EarlierRun(OtherLedger):
    """Only reads the ledger, and holds little of it in memory."""

    def __init__(self, place: Place) -> None:
        self._db = schema.connect(place.ledger)
        self._db.rollback()  # Of its migration.
        self._db.executescript(_TABLES)
        if (path := place.folder / folder.FAILED).exists():
            lines = failed_file.read_lines(path)
            rows = ((line.record["id"], json.dumps(line.record)) for line in lines if line.record)
            self._db.executemany("REPLACE INTO failures VALUES (?, ?)", rows)
            self._db.commit()

    def visit(self, id: str) -> Visit | None:
        return next(self._visits("WHERE id = ?", id), None)

    def visit_to_page(self, page_id: str) -> Visit | None:
        """Return the best of a detail page's visits, of which each of its rows made one."""
        order = "ORDER BY note IS NULL, state LIMIT 1"
        return next(self._visits(f"WHERE id > ?1 AND id < ?1 || '.' {order}", page_id), None)

    def visits(self) -> Iterator[Visit]:
        return self._visits("WHERE seq IS NOT NULL ORDER BY seq")

    def kept(self) -> Iterator[Visit]:
        """In the order of the archive."""
        return self._visits("WHERE note IS NOT NULL ORDER BY json_extract(note, '$[0]')")

    def not_kept(self, state: State) -> Iterator[Visit]:
        return self._visits("WHERE note IS NULL AND state = ? ORDER BY seq", int(state))

    def failure(self, id: str) -> dict[str, Any]:
        """Return a request's line of failed.jsonl with its secrets; empty if it was taken out."""
        for (text,) in self._db.execute("SELECT record FROM failures WHERE id = ?", (id,)):
            return dict(json.loads(text)) | (Withheld(self).fields[id] or {})
        return {}

    def outcome_of(self, visit: Visit) -> FailedUrl | SkippedUrl | None:
        """None is success."""
        if visit.state is not State.FAILED:
            return SkippedUrl(visit.reason) if visit.state is State.SKIPPED else None
        line = self.failure(visit.id)
        try:
            return msgspec.convert({name: line[name] for name in _ABOUT & line.keys()}, FailedUrl)
        except msgspec.ValidationError:  # People edit the file.
            return FailedUrl(visit.reason, f"Its line of {folder.FAILED} was changed.")

    def has_page(self, visit: Visit) -> bool:
        """A detail page may be kept under the request of another row."""
        other = visit if visit.kept else self.visit_to_page(visit.id.partition("-")[0])
        return bool(other and other.kept)

    def stored_request(self, visit: Visit) -> dict[str, Any]:
        """Empty if neither a kept page nor a failure has it."""
        return json.loads(visit.kept.request or "{}") if visit.kept else self.failure(visit.id)

    def end_at(self, task: Task) -> End | None:
        """Say why a task's list ended, if it did so at that task's page."""
        progress = ListRecord(self).lists[task.name] or {}
        is_here = progress.get("end_url") in (task.call.url, safe_url_string(task.call.url))
        return End(progress["end"]) if is_here else None

    def has_lost_batch(self, task: Task) -> bool:
        """The kept pages of a scroll do not show that an answer between them was lost."""
        return Progress.of(ListRecord(self).lists[task.name]).has_lost_batch

    def columns(self) -> list[str]:
        """Those that each search gave its rows."""
        fields = next(map(self.stored_request, self.kept()), {})
        return list((fields.get("task") or fields.get("cb_kwargs", {})).get("columns", ()))

    def read_note(self, key: str) -> Any:
        rows = self._db.execute("SELECT value FROM notes WHERE key = ?", (key,))
        return next((json.loads(value) for (value,) in rows), None)

    def hosts(self) -> set[str]:
        """Those that links were allowed to lead to."""
        rows = self._db.execute("SELECT DISTINCT host FROM requests WHERE reason IS NOT 'offsite'")
        return {host for (host,) in rows}

    def copy_notes(self, path: Path) -> None:
        """Begin a ledger that has the same notes, and no requests."""
        with closing(schema.connect(path)) as db:
            db.executemany(
                "INSERT INTO notes VALUES (?, ?)", self._db.execute("SELECT * FROM notes")
            )
            db.commit()

    def close(self) -> None:
        self._db.close()

    def _visits(self, condition: str, *values: object) -> Iterator[Visit]:
        rows = self._db.execute(f"SELECT * FROM visits {condition}", values)
        for id, url, state, reason, note, _ in rows:
            kept = PageNote(*json.loads(note)) if note else None
            yield Visit(id, url, State(state), reason or "", kept)


BATCH_PAGES, BATCH_BYTES = 32, 1 << 19
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Kept(NamedTuple):
    visit: Visit
    request: Request | None  # As first made. None for a detail page: its row makes it anew.
    hop: Request  # The request that it answered, after any redirect.
    fetched: Fetched


class KeptPages:
    """Runs the selectors over them ahead of the reader, on every core."""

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
        headers = Headers()
        for name, value in page.headers:
            headers.appendlist(name, value)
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
