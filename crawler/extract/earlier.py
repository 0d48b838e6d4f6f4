"""What the run that is to be replaced recorded: each request's outcome, and its kept page."""

import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from w3lib.url import safe_url_string

from crawler.items import FailedUrl, SkippedUrl
from crawler.ledger import failed_file, folder, schema
from crawler.ledger.database import State
from crawler.ledger.failed_file import Withheld
from crawler.ledger.plan import Place
from crawler.ledger.records import OtherLedger
from crawler.ledger.warc import PageNote
from crawler.listing.ending import End, ListRecord, Progress
from crawler.tasks import Task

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
