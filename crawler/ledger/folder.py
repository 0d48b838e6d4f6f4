"""The output folder: its lock, its files and their rows, its history and the previous run."""

import glob
import gzip
import itertools
import json
import os
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout
from scrapy.exceptions import UsageError

from crawler.common.text import parse_json
from crawler.files.store import FileStore
from crawler.ledger import records
from crawler.ledger.records import OtherLedger, RunRecord

OK, FAILED, SKIPPED, ITEMS = "ok.jsonl", "failed.jsonl", "skipped.jsonl", "items.jsonl"
SUMMARY, REPORT, LEDGER = "summary.json", "report.html", records.LEDGER
PAGES, CHANGES = "pages.warc.gz", "changes.jsonl"
UNCONFIRMED = ".polite-crawler-unconfirmed.jsonl"  # Known rows that a run could not confirm.
# A retry's failures gather here, so the file it was given stays whole until it is replaced.
STAGED = ".polite-crawler-failing.jsonl"
LOCK = ".polite-crawler.lock"
ALL_FILES = (OK, FAILED, SKIPPED, ITEMS, STAGED, SUMMARY, REPORT)
# Where a run has no use for one of these names, another program's file is left alone.
OPTIONAL_FILES = (PAGES, CHANGES, UNCONFIRMED)
SIGNATURE = "polite-crawler"  # Near the top of summary.json and report.html.
_HISTORY_NAME = re.compile(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\dZ(?:-\d+)?")


class InUse(UsageError):
    """Another run has the folder."""


class FolderLock:
    def __init__(self, folder: Path) -> None:
        self._lock = FileLock(folder / LOCK, thread_local=False)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InUse(
                f"Another run is using the folder {folder.resolve()}; set OUTPUT_DIR to another."
            ) from None

    def release(self) -> None:
        if self._lock.is_locked:
            with suppress(OSError):
                Path(self._lock.lock_file).unlink()
            self._lock.release()


def first_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(1 << 20)


def looks_like_ours(path: Path) -> bool:
    """Judge by content. items.jsonl has no shape of its own, so only a ledger can vouch for it."""
    if not path.is_file():
        return False
    if path.name == UNCONFIRMED:
        return True
    if path.name == CHANGES:
        return first_line(path)[:11] in (b"", b'{"change": ')
    if path.name == PAGES:
        with suppress(OSError, EOFError, zlib.error), gzip.open(path) as archive:
            return not path.stat().st_size or f"software: {SIGNATURE}".encode() in archive.read(300)
        return False
    if path.name in (SUMMARY, REPORT):
        with path.open("rb") as file:
            return SIGNATURE.encode() in file.read(300)
    try:
        record = json.loads(first_line(path))
    except ValueError:
        return False
    mark = {OK: "fetched_at", SKIPPED: "reason", FAILED: "failed_at", STAGED: "failed_at"}
    return isinstance(record, dict) and {"id", "url", mark.get(path.name)} <= record.keys()


def write_problem(place: Path, error: Exception) -> str:
    """SQLite reports a full disk in several ways, most of which do not say so."""
    with suppress(OSError):
        if shutil.disk_usage(place).free < 1 << 16:
            return "the disk is full"
    return f"{error}; see whether the disk is full" if "I/O error" in str(error) else str(error)


def move_to_history(folder: Path, ledger: Path | None, started_at: str) -> Path:
    """The ledger goes last: while it is in place, an interrupted move is simply made again."""
    files = [*ALL_FILES, *(name for name in OPTIONAL_FILES if looks_like_ours(folder / name))]
    name = started_at[:19].replace(":", "-") + "Z"
    # Of runs that began in one second, the first may have been deleted. Its name would sort wrong.
    numbers = (run.name.removeprefix(f"{name}-") for run in folder.glob(f"history/{name}-*"))
    for number in itertools.count(max(map(int, filter(str.isdecimal, numbers)), default=1)):
        target = folder / "history" / (name if number == 1 else f"{name}-{number}")
        clash = any((target / file).exists() and (folder / file).exists() for file in files)
        if not (clash or (target / LEDGER).exists()):
            break
    target.mkdir(parents=True, exist_ok=True)
    for file in files:
        if (folder / file).exists():
            (folder / file).replace(target / file)
    if ledger:
        if RunRecord(OtherLedger(ledger)).has_files:
            FileStore(folder).move_to(target)
        shutil.move(ledger, target / LEDGER)
    return target


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """Write a file that takes the place of `path` whole, or not at all."""
    path = path.resolve()
    for left_by_a_kill in path.parent.glob(f".{glob.escape(path.name)}.*.tmp"):
        if left_by_a_kill.stem.removeprefix(f".{path.name}.").isdigit():
            left_by_a_kill.unlink(missing_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def find_previous(own: Path, given: Path | None) -> Path | None:
    """Return the folder of the latest finished run: in PREVIOUS_DIR, or else in our history."""
    place = given or own
    history = history_of(place)
    candidates = history if place.resolve() == own.resolve() else [place, *history]
    return next(filter(is_finished, candidates), None)


def history_of(place: Path) -> list[Path]:
    """Newest first."""
    return sorted(place.glob("history/*"), key=_in_order, reverse=True)


def runs_in_history(place: Path) -> list[Path]:
    """Newest first, and without the folders that someone else has made or renamed."""
    return [
        run
        for run in history_of(place)
        if _HISTORY_NAME.fullmatch(run.name) and not run.is_symlink() and _holds_run(run)
    ]


def delete_run(run: Path) -> None:
    """Delete a run and its history, unless it is in use. Other files stay. Raises OSError."""
    if run.is_symlink() or not _holds_run(run):
        return
    with suppress(InUse):
        lock = FolderLock(run)
        try:
            for earlier in runs_in_history(run):
                delete_run(earlier)
            if RunRecord.of_run(run).has_files:
                FileStore(run).delete()
            optional = [name for name in OPTIONAL_FILES if looks_like_ours(run / name)]
            # The ledger goes last, so that the next run completes an interrupted deletion.
            for name in (*optional, *ALL_FILES, f"{LEDGER}-wal", f"{LEDGER}-shm", LEDGER):
                (run / name).unlink(missing_ok=True)
        finally:
            lock.release()
        for emptied in (run / "history", run):
            with suppress(OSError):
                emptied.rmdir()


def _holds_run(run: Path) -> bool:
    return bool(RunRecord.of_run(run).started_at) or looks_like_ours(run / SUMMARY)


def is_finished(run: Path) -> bool:
    """A run that has reported its changes counts, even if a retry of it was then cut short."""
    record = RunRecord.of_run(run)
    return record.finished or record.is_compared


def earlier_runs(run: Path | None) -> Iterator[Path]:
    """Yield a run, then the one that it was compared with, and so on."""
    met = set()  # Two folders may name each other as PREVIOUS_DIR.
    while run and (run := run.resolve()) not in met:
        met.add(run)
        yield run
        if not (earlier := RunRecord.of_run(run).previous):
            return
        beside = run.with_name(Path(earlier).name)  # If both are in history/ by now.
        run = beside if beside.is_dir() else run / earlier


def has_failures(run: Path) -> bool:
    failed = run / FAILED
    return failed.exists() and failed.stat().st_size > 0


def _in_order(run: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", run.name)]


Row = dict[str, Any]


def is_filled(value: Any) -> bool:
    return value is not None and value != "" and value != []


def read_rows(path: Path) -> Iterator[Row]:
    """Yield the objects of a JSON Lines file. It may be missing, or have been edited."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            try:
                row = parse_json(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(row, dict):
                yield row
