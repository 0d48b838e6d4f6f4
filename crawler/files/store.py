"""`files/`: what a run has downloaded. A name holds a digest of the URL, so a run needs no index.

The index beside the folder is only for later runs, which hard-link to a file that has not changed.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec

FILES, INDEX = "files", ".polite-crawler-files.jsonl"
LONGEST_STEM = 50  # Characters, of up to four bytes each.

_DRAFT = ".polite-crawler-draft"
_OUR_NAME = re.compile(r"[\w-]+-([0-9a-f]{16})(?:\.\w+)+")


_VALIDATORS = ("Etag", "Last-Modified")
KEPT_HEADERS = (*_VALIDATORS, "Content-Type", "Content-Disposition")


class _Entry(msgspec.Struct):
    name: str
    content: str  # A digest.
    source: str  # A digest of the URL that answered, after any redirect.
    headers: dict[str, str]


class FileStore:
    """Paths are relative to the run's folder. `earlier` runs come latest first."""

    def __init__(self, run_folder: Path, earlier: Sequence[Path] = ()) -> None:
        self._folder, self._index, self._earlier = run_folder / FILES, run_folder / INDEX, earlier

    def find(self, url: str) -> str | None:
        name = self._names.get(_digest(url))
        return name and f"{FILES}/{name}"

    def save(
        self,
        url: str,
        stem: str,
        extension: str,
        body: bytes,
        source: str = "",
        headers: Mapping[str, str] = {},
    ) -> None:
        """The file appears whole, or not at all. Raises OSError."""
        stem = re.sub(r"\W+", "-", stem)[:LONGEST_STEM].strip("-") or "file"
        name, draft = f"{stem}-{_digest(url)}{extension}", self._folder / _DRAFT
        entry = _Entry(name, _content(body), _digest(source), dict(headers))
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            draft.unlink(missing_ok=True)  # If a kill left it, it may be a link.
            if not self._link(draft, entry, body):
                with draft.open("wb") as file:
                    file.write(body)
                    file.flush()
                    os.fsync(file.fileno())
            with self._index.open("ab") as index:
                index.write(msgspec.json.encode(entry) + b"\n")
            draft.replace(self._folder / name)
        finally:
            draft.unlink(missing_ok=True)
        self._names[_digest(url)] = name

    def earlier_answer(self, url: str) -> tuple[dict[str, str], bytes] | None:
        """Return the headers and body of an earlier file, if the site can say that it stands."""
        path, entry = self._earlier_files.get(_digest(url), (None, None))
        if path and entry and not entry.headers.keys().isdisjoint(_VALIDATORS):
            with suppress(OSError):
                if _content(body := path.read_bytes()) == entry.content:  # It may have been edited.
                    return entry.headers, body
        return None

    def move_to(self, run_folder: Path) -> None:
        """Files that are not ours stay where they are."""
        for _, name in list(self._listed()):
            (run_folder / FILES).mkdir(exist_ok=True)
            (self._folder / name).replace(run_folder / FILES / name)
        with suppress(FileNotFoundError):
            self._index.replace(run_folder / INDEX)
        self.delete()

    def delete(self) -> None:
        """Files that are not ours stay."""
        for name in [] if self._folder.is_symlink() else [name for _, name in self._listed()]:
            (self._folder / name).unlink()
        self._index.unlink(missing_ok=True)
        with suppress(OSError):
            (self._folder / _DRAFT).unlink(missing_ok=True)
            self._folder.rmdir()

    def _link(self, draft: Path, entry: _Entry, body: bytes) -> bool:
        """Hard-link to an earlier file with this content, if there is one and the disk allows."""
        with suppress(OSError, KeyError):
            path, _ = (
                self._earlier_files.get(entry.source + entry.content)
                or self._earlier_files[entry.content]
            )
            if path.read_bytes() == body:
                draft.hardlink_to(path)
                return True
        return False

    @cached_property
    def _earlier_files(self) -> dict[str, tuple[Path, _Entry]]:
        """By the digest of the source, of the content, and of both."""
        files: dict[str, tuple[Path, _Entry]] = {}
        for run in reversed(self._earlier):
            with suppress(OSError), (run / INDEX).open("rb") as index:
                for line in index:
                    with suppress(msgspec.DecodeError):  # A kill may have cut it short.
                        entry = msgspec.json.decode(line, type=_Entry)
                        if _OUR_NAME.fullmatch(entry.name):
                            names = entry.source, entry.content, entry.source + entry.content
                            files |= dict.fromkeys(names, (run / FILES / entry.name, entry))
        return files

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


def _content(body: bytes) -> str:
    return hashlib.blake2b(body, digest_size=16).hexdigest()
