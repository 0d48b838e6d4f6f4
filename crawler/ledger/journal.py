"""A file that grows with the ledger's commits, and can be cut back to the last one."""

import os
import zlib
from pathlib import Path
from typing import IO, NamedTuple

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
