"""A schedule's `results`: the place where all nodes publish, and read what the others have.

    JOB/RUN/run.json        written by the scheduler, as the run starts
    JOB/RUN/2of4.0-TOKEN/   the files of shard 2 after its crawl; `2of4.1-…` after its first retry
    JOB/RUN/2of4.0.json     names that folder. It is written last, and only once

So files count only when they are all there, and of two nodes that ran a shard the first counts.
"""

import re
import secrets
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import TypeVar

import msgspec

from crawler.common.extras import needs_extra
from crawler.common.text import printable
from crawler.fleet.job_id import RUN_NAME, JobId
from crawler.fleet.totals import Totals
from crawler.ledger.folder import PAGES

T = TypeVar("T")

VERSION = 1
# The mark of a run whose news has been told, with that of all before it. It holds the messages
# that are still to be delivered.
TOLD = "told"
_START = "run.json"
_PART = re.compile(r"\d+of\d+\.\d+\.json")


class ResultsError(Exception):
    """The place cannot be read or written."""


class _Start(msgspec.Struct):
    version: int
    shards: int
    retries: int


class Part(msgspec.Struct):
    """What one shard has published, after its crawl or after a retry."""

    shard: int
    number: int  # 0 for the crawl, then 1, 2… for its retries.
    node: str
    totals: Totals
    upload: str = ""  # The folder of its files, in the run's.
    sizes: dict[str, int] = {}


@dataclass
class JobRun:
    name: str
    shards: int
    retries: int  # The most that a shard gets.
    parts: list[Part]

    def last(self, shard: int) -> Part | None:
        return max(self._of(shard), key=lambda part: part.number, default=None)

    def best(self, shard: int) -> Part | None:
        """A second crawl of an incomplete shard may have fared worse than the first."""
        return max(self._of(shard), key=_merit, default=None)

    @property
    def table(self) -> list[Part]:
        """The part that counts, of each shard that has one."""
        return list(filter(None, map(self.best, range(1, self.shards + 1))))

    @property
    def is_whole(self) -> bool:
        return len(self.table) == self.shards

    @property
    def is_settled(self) -> bool:
        """It is whole, and no retry is to come."""
        lasts = map(self.last, range(1, self.shards + 1))
        return all(p and (p.number >= self.retries or not p.totals.wants_retry) for p in lasts)

    def _of(self, shard: int) -> Iterator[Part]:
        return (part for part in self.parts if part.shard == shard)


def _merit(part: Part) -> tuple[int, int, int]:
    is_whole = not part.totals.wants_retry
    return is_whole, part.totals.items, part.number


class Results:
    """The runs of one job. Every method raises ResultsError."""

    def __init__(self, place: str) -> None:
        """`place` is RESULTS/JOB: a folder or an fsspec URL."""
        self.place = place
        with self._explained():
            from fsspec.core import url_to_fs  # It is slow to load.

            if place.startswith("s3://") and not find_spec("s3fs"):
                raise ImportError(f"it {needs_extra('s3')}")
            self._fs, root = url_to_fs(place, use_listings_cache=False)
        self._root, self._is_local = root.rstrip("/"), "file" in self._fs.protocol

    @classmethod
    def of_job(cls, results: str, job: str) -> "Results":
        return cls(f"{results.rstrip('/')}/{job}")

    def begin(self, run: str, shards: int, retries: int) -> None:
        """From now on, nothing more is published to earlier runs."""
        self._create(f"{run}/{_START}", msgspec.json.encode(_Start(VERSION, shards, retries)))

    def names(self) -> list[str]:
        """Return the names of the runs, newest first."""
        return sorted(filter(RUN_NAME.fullmatch, self._list("")), reverse=True)

    def runs(self, before: str | None = None) -> Iterator[JobRun]:
        """Newest first."""
        names = (name for name in self.names() if before is None or name < before)
        return filter(None, map(self._run, names))

    def whole_runs(self, before: str | None = None) -> Iterator[JobRun]:
        return (run for run in self.runs(before) if run.is_whole)

    def has_run(self, name: str) -> bool:
        return self.has(f"{name}/{_START}")

    def is_wanted(self, job: JobId) -> bool:
        """Say whether the job's run is the newest, and still lacks this result."""
        if not (run := next(self.runs(), None)) or run.name != job.run:
            return False
        return not (last := run.last(job.shard)) or last.number < job.retry

    def publish(self, job: JobId, part: Part, files: Mapping[str, Path]) -> Part | None:
        """Return the part as it was published, or None if it came too late."""
        if not self.is_wanted(job):
            return None
        slot = f"{job.shard}of{job.shards}.{job.retry}"
        upload = f"{slot}-{secrets.token_hex(4)}"
        with self._explained():
            for name, path in files.items():
                self._fs.put_file(str(path), self._writable(f"{job.run}/{upload}/{name}"))
            sizes = {name: path.stat().st_size for name, path in files.items()}
        part = msgspec.structs.replace(part, upload=upload, sizes=sizes)
        name = f"{job.run}/{slot}.json"
        if self.is_wanted(job):
            self._create(name, msgspec.json.encode(part))
        # A client that repeats a request whose answer was lost is told that the file exists.
        if (first := self._decoded(name, Part)) and first.upload == upload:
            return part
        self.remove(f"{job.run}/{upload}")
        return None

    def fetch(self, run: str, part: Part, target: Path, only: Collection[str] = ()) -> None:
        """Copy a part's files into a new folder, which appears whole or not at all."""
        draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
        try:
            with self._explained():
                draft.mkdir(parents=True)
                for name, size in part.sizes.items():
                    if not only or name in only:
                        self._get(f"{run}/{part.upload}", name, size, draft)
                draft.rename(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def mark(self, run: str, name: str, data: bytes = b"") -> bool:
        """Leave a mark on a run, and return whether this call was the first to."""
        return self._create(f"{run}/{name}", data)

    def read(self, path: str) -> bytes | None:
        with self._explained(), suppress(FileNotFoundError):
            return bytes(self._fs.cat_file(f"{self._root}/{path}"))
        return None

    def has(self, path: str) -> bool:
        with self._explained(), suppress(FileNotFoundError):
            return bool(self._fs.info(f"{self._root}/{path}"))
        return False

    def remove_run(self, run: str) -> None:
        self.remove(f"{run}/{_START}")  # First, so that nobody takes the rest for a run.
        self.remove(run)

    def remove(self, path: str) -> None:
        with self._explained(), suppress(FileNotFoundError):
            self._fs.rm(f"{self._root}/{path}", recursive=True)

    def _run(self, name: str) -> JobRun | None:
        if not (start := self._decoded(f"{name}/{_START}", _Start)):
            return None
        if start.version > VERSION:
            raise ResultsError(f"{self.place} was written by a newer version of polite-crawler.")
        files = filter(_PART.fullmatch, self._list(name))
        parts = (self._decoded(f"{name}/{file}", Part) for file in files)
        return JobRun(name, start.shards, start.retries, list(filter(None, parts)))

    def _get(self, upload: str, name: str, size: int, folder: Path) -> None:
        if not (path := folder / name).resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"{upload} names a file outside itself")
        if name == PAGES and not self.has(f"{upload}/{name}"):  # `keep_pages` has removed it.
            return
        path.parent.mkdir(exist_ok=True)
        self._fs.get_file(f"{self._root}/{upload}/{name}", str(path))
        if path.stat().st_size != size:
            raise ValueError(f"{upload}/{name} has changed since it was published")

    def _list(self, path: str) -> list[str]:
        with self._explained(), suppress(FileNotFoundError):
            found = self._fs.ls(f"{self._root}/{path}", detail=False)
            return [PurePosixPath(each).name for each in found]
        return []

    def _decoded(self, path: str, kind: type[T]) -> T | None:
        """In a folder, a file is empty for a moment while it is created."""
        with self._explained():
            return msgspec.json.decode(data, type=kind) if (data := self.read(path)) else None

    def _create(self, path: str, data: bytes) -> bool:
        """Write a file unless it exists, and return whether it did not."""
        with self._explained(), suppress(FileExistsError):
            if self._is_local:  # fsspec would look first, and then write.
                with Path(self._writable(path)).open("xb") as file:
                    file.write(data)
            else:
                self._fs.pipe_file(self._writable(path), data, mode="create")
            return True
        return False

    def _writable(self, path: str) -> str:
        """An object store has no folders to make, and its client would make the bucket."""
        whole = f"{self._root}/{path}"
        if not self._fs.async_impl:
            self._fs.makedirs(str(PurePosixPath(whole).parent), exist_ok=True)
        return whole

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ResultsError:
            raise
        except Exception as error:  # Each of fsspec's backends has errors of its own.
            cause = printable(str(getattr(error, "strerror", None) or error)).rstrip(".")
            raise ResultsError(f"Cannot use {self.place}: {cause}.") from None
