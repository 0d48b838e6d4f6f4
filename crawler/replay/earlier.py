"""The run as it stands: its outcomes, and which of its pages are kept."""

import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from crawler.items import FailedUrl, SkippedUrl
from crawler.ledger import failed_file, folder, schema
from crawler.ledger.archive import PageNote
from crawler.ledger.database import State
from crawler.ledger.notes import Topic
from crawler.ledger.plan import RunPlan

# What the selectors had a part in, and so is worked out again.
_OUTDATED_TOPICS = (Topic.LIST, Topic.ROWS, Topic.ROW_KEY, Topic.ITEM_TYPES, Topic.WITHHELD)
_OUTDATED_NOTES = ("warnings", "is_compared", "has_dropped_rows", "failed_mark", "row_key")
_ABOUT = {"reason", "error", "status", "attempts", "not_before"}
# A page that an earlier extract left out has a note, but no request and so no `seq`.
_TABLES = f"""
CREATE TEMP TABLE visits (id TEXT PRIMARY KEY, url, state, reason, note, seq);
INSERT INTO visits SELECT id, url, state, reason, value, seq
    FROM requests LEFT JOIN notes ON key = '{Topic.PAGE}:' || id;
INSERT OR IGNORE INTO visits
    SELECT substr(key, instr(key, ':') + 1), '', {State.FAILED}, '', value, NULL
    FROM notes WHERE key GLOB '{Topic.PAGE}:*';
CREATE TEMP TABLE failures (id PRIMARY KEY, record);
"""


class Visit(NamedTuple):
    """What became of a request."""

    id: str
    url: str
    state: State
    reason: str
    kept: PageNote | None


class EarlierRun:
    """Only reads the ledger, and holds little of it in memory."""

    def __init__(self, plan: RunPlan) -> None:
        self._db = schema.connect(plan.ledger)
        self._db.executescript(_TABLES)
        if (path := plan.folder / folder.FAILED).exists():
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
            return dict(json.loads(text)) | (self.note(Topic.WITHHELD, id) or {})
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

    def note(self, topic: Topic, key: str) -> Any:
        rows = self._db.execute("SELECT value FROM notes WHERE key = ?", (f"{topic}:{key}",))
        return next((json.loads(value) for (value,) in rows), None)

    def hosts(self) -> set[str]:
        """Those that links were allowed to lead to."""
        rows = self._db.execute("SELECT DISTINCT host FROM requests WHERE reason IS NOT 'offsite'")
        return {host for (host,) in rows}

    def copy_notes(self, path: Path) -> None:
        """Begin a ledger that has no requests, and the notes that other selectors leave true."""
        with closing(schema.connect(path)) as db:
            rows = self._db.execute("SELECT key, value FROM notes")
            lasting = (row for row in rows if _is_lasting(row[0]))
            db.executemany("INSERT INTO notes VALUES (?, ?)", lasting)
            db.commit()

    def close(self) -> None:
        self._db.close()

    def _visits(self, condition: str, *values: object) -> Iterator[Visit]:
        rows = self._db.execute(f"SELECT * FROM visits {condition}", values)
        for id, url, state, reason, note, _ in rows:
            kept = PageNote(*json.loads(note)) if note else None
            yield Visit(id, url, State(state), reason or "", kept)


def _is_lasting(key: str) -> bool:
    return key not in _OUTDATED_NOTES and key.partition(":")[0] not in _OUTDATED_TOPICS
