"""Publishes a finished shard to the schedule's `results`, without its credentials."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from crawler.changes.key import Comparison
from crawler.files.store import FILES, INDEX
from crawler.fleet.copies import PUBLISHED_AS
from crawler.fleet.job_id import JobId
from crawler.fleet.results import Part, Results
from crawler.fleet.series import Series
from crawler.fleet.totals import Totals
from crawler.ledger import folder, schema
from crawler.ledger.records import Note, RunRecord
from crawler.ledger.run import Run
from crawler.ledger.warc import OFFSETS, VARIANTS
from crawler.listing.behind import BehindRecord
from crawler.listing.choice import ChoiceRecord
from crawler.listing.watching import ShownDates
from crawler.reporting.summary import RunSummary

# What a later run reads of this one's ledger. The rest may hold cookies, headers and passwords.
_RECORDS = (RunRecord, Comparison, ChoiceRecord, ShownDates, Series)
_TOPICS = (OFFSETS, VARIANTS, "shown", "list")


def publish(results: Results, job: JobId, node: str, run: Run, summary: RunSummary) -> bool:
    """Return False if it came too late. Raises ResultsError, or one of WRITE_ERRORS."""
    place = run.place.folder
    names = [name for name in (*folder.ALL_FILES, *folder.OPTIONAL_FILES) if name != folder.STAGED]
    paths = [*(place / name for name in names), place / INDEX, *place.glob(f"{FILES}/[!.]*")]
    files = {path.relative_to(place).as_posix(): path for path in paths if path.is_file()}
    written = json.loads((place / folder.SUMMARY).read_bytes())
    if written["finished_at"] != summary.finished_at:
        raise OSError(f"{folder.SUMMARY} is not up to date")
    totals = msgspec.convert(written | {"folder": str(place.resolve())}, Totals)
    with TemporaryDirectory(prefix=".", dir=place) as scratch:
        _copy_notes(run, ledger := Path(scratch, folder.LEDGER))
        part = Part(job.shard, job.retry, node, totals)
        published = results.publish(job, part, files | {folder.LEDGER: ledger})
    if published:
        (place / PUBLISHED_AS).write_text(published.upload)
    return published is not None


def _copy_notes(run: Run, path: Path) -> None:
    keys = [n.key for record in _RECORDS for n in vars(record).values() if isinstance(n, Note)]
    shelves = (
        (f"{topic}:{key}", value)
        for topic in _TOPICS
        for key, value in run.ledger.read_notes(f"{topic}:")
    )
    behind = [("request_behind", _request_behind(run))]
    notes = chain(((key, run.ledger.read_note(key)) for key in keys), shelves, behind)
    hide = run.command.secrets.hide  # A list is named by its URL, which may hold a key.
    rows = (
        (hide(key), json.dumps(_hidden(value, hide))) for key, value in notes if value is not None
    )
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(schema.SCHEMA)
        db.executemany("INSERT OR IGNORE INTO notes VALUES (?, ?)", rows)


def _request_behind(run: Run) -> dict[str, Any] | None:
    """If it needs the tokens that are left out, the next run's browser finds it again."""
    found, secrets = BehindRecord(run.ledger).request_behind, run.command.secrets
    bare = {name: value for name, value in found.items() if not name.startswith("header.")}
    if isinstance(bare.get("json"), str) and secrets.are_in(bare["json"]):
        bare["json"] = "{}"
    return _hidden(secrets.hide_in(bare), secrets.hide_all) or None


def _hidden(value: Any, hide: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _hidden(part, hide) for name, part in value.items()}
    return hide(value) if isinstance(value, str) else value
