"""`files/`: what a run has downloaded. A name holds a digest of the URL, so no index is stored."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

FILES = "files"
LONGEST_STEM = 50  # Characters, of up to four bytes each.

_DRAFT = ".polite-crawler-draft"
_OUR_NAME = re.compile(r"[\w-]+-([0-9a-f]{16})(?:\.\w+)+")


class FileStore:
    """Paths are relative to the run's folder."""

    def __init__(self, run_folder: Path) -> None:
        self._folder = run_folder / FILES

    def find(self, url: str) -> str | None:
        name = self._names.get(_digest(url))
        return name and f"{FILES}/{name}"

    def save(self, url: str, stem: str, extension: str, body: bytes) -> None:
        """The file appears whole, or not at all. Raises OSError."""
        stem = re.sub(r"\W+", "-", stem)[:LONGEST_STEM].strip("-") or "file"
        name, draft = f"{stem}-{_digest(url)}{extension}", self._folder / _DRAFT
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(body)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._folder / name)
        finally:
            draft.unlink(missing_ok=True)
        self._names[_digest(url)] = name

    def move_to(self, run_folder: Path) -> None:
        """Files that are not ours stay where they are."""
        for _, name in list(self._listed()):
            (run_folder / FILES).mkdir(exist_ok=True)
            (self._folder / name).replace(run_folder / FILES / name)
        with suppress(OSError):
            (self._folder / _DRAFT).unlink(missing_ok=True)
            self._folder.rmdir()

    @cached_property
    def _names(self) -> dict[str, str]:
        return dict(self._listed())

    def _listed(self) -> Iterator[tuple[str, str]]:
        for path in self._folder.iterdir() if self._folder.is_dir() else ():
            if match := _OUR_NAME.fullmatch(path.name):
                yield match[1], path.name


def _digest(url: str) -> str:
    data = url.partition("#")[0].encode(errors="backslashreplace")
    return hashlib.blake2b(data, digest_size=8).hexdigest()
