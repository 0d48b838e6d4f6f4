"""Files that keep in step with the ledger's commits."""

import io
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

_HEAD, _TAIL = 256, 1 << 14  # Bytes. Lines often end alike, so the tail takes in several.


class Mark(NamedTuple):
    """How much of a file was committed, and checksums of that part's two ends.

    An edit that adds or removes anything moves the second end, so the file is never cut mid-line.
    """

    size: int = 0
    head: int = 0
    tail: int | None = None  # Ledgers of version 1 have none.

    @classmethod
    def of(cls, path: Path) -> "Mark":
        with path.open("rb") as file:
            return _mark(file, path.stat().st_size)

    def fits(self, path: Path) -> bool:
        if not (self.size and path.is_file()):
            return not self.size
        with path.open("rb") as file:
            found = _mark(file, self.size)
            file.seek(self.size - 1)
            last = file.read(1)
        ends_well = last == b"\n" if self.tail is None else bool(last) and found.tail == self.tail
        return ends_well and found.head == self.head

    def begins(self, path: Path) -> bool:
        """Say whether the file starts as the marked one did, whatever became of the rest."""
        with path.open("rb") as file:
            return bool(self.size) and _mark(file, self.size).head == self.head


class Journal:
    """A file that only this run appends to, so it can be cut back to the last commit."""

    def __init__(self, path: Path, mark: Mark | None, mode: int = 0o666) -> None:
        """Cut the file back to `mark`; without one, go on after what it holds."""
        self.path = path
        self._file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, mode), "r+b", buffering=0)
        self._unwritten = bytearray()
        self.mark = _mark(self._file, mark.size) if mark else Mark.of(path)
        self.cut_back(self.mark)
        if self.mark.size and not mark and path.suffix == ".jsonl":
            self._file.seek(self.mark.size - 1)
            if self._file.read(1) != b"\n":
                self.append(b"\n")

    def append(self, line: bytes) -> None:
        self._unwritten += line

    @property
    def size(self) -> int:
        """With the lines that are not written yet."""
        return self.mark.size + len(self._unwritten)

    def flush(self) -> Mark:
        if self._unwritten:
            data, self._unwritten = memoryview(self._unwritten), bytearray()
            while data:
                data = data[self._file.write(data) :]
            self.mark = _mark(self._file, self._file.tell())
        return self.mark

    def cut_back(self, mark: Mark) -> None:
        self._file.truncate(mark.size)
        self._file.seek(mark.size)

    def close(self) -> None:
        self._file.close()


def _mark(file: IO[bytes], size: int) -> Mark:
    """Leaves the file's position at `size`."""
    file.seek(0)
    head = file.read(min(size, _HEAD))
    start = file.seek(max(size - _TAIL, 0))
    return Mark(size, zlib.crc32(head), zlib.crc32(file.read(size - start)))


class Tail(NamedTuple):
    """A feed's bytes that are committed but not yet written, in case the process dies then."""

    offset: int
    text: str  # The bytes, as Latin-1.

    def complete(self, path: Path) -> None:
        """Write what is missing, unless something else has changed the file."""
        data = self.text.encode("latin-1")
        with suppress(FileNotFoundError), path.open("r+b") as file:
            if file.seek(0, io.SEEK_END) >= self.offset:
                file.seek(self.offset)
                if data.startswith(written := file.read(len(data))):
                    file.write(data[len(written) :])


class HeldFile(io.RawIOBase):
    """A feed that is appended to. Its bytes are held until the ledger has their items."""

    mode = "ab"

    def __init__(self, file: IO[bytes], commit: Callable[[], None]) -> None:
        self.name, self._file, self._commit = file.name, file, commit
        self.held = bytearray()

    def writable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True  # Or a text encoder would not ask `tell` whether to write a byte order mark.

    def tell(self) -> int:
        return self._file.tell() + len(self.held)

    def write(self, data: Any) -> int:
        self.held += data
        return len(data)

    def tail(self) -> Tail:
        return Tail(self._file.seek(0, io.SEEK_END), self.held.decode("latin-1"))

    def release(self) -> None:
        data, self.held = self.held, bytearray()
        self._file.write(data)
        self._file.flush()

    def close(self) -> None:
        if not self.closed:
            self._commit()
            super().close()
            self._file.close()
