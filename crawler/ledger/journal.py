"""A JSON Lines file that grows with the ledger's commits, and can be cut back to the last one."""

import os
import zlib
from pathlib import Path
from typing import NamedTuple

_HEAD = 256


class Mark(NamedTuple):
    """How much of a file was committed, and enough to know the file again."""

    size: int = 0
    checksum: int = 0

    @classmethod
    def of(cls, path: Path) -> "Mark":
        size = path.stat().st_size
        return cls(size, _checksum(path, size))

    def fits(self, path: Path) -> bool:
        if not path.is_file():
            return not self.size
        return path.stat().st_size >= self.size and _checksum(path, self.size) == self.checksum


class Journal:
    def __init__(self, path: Path, mark: Mark | None, mode: int = 0o666) -> None:
        """Cut the file back to `mark`; without one, go on after what it holds."""
        self.path = path
        self._file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, mode), "r+b", buffering=0)
        self._unwritten = bytearray()
        self.mark = Mark(mark.size, _checksum(path, mark.size)) if mark else Mark.of(path)
        self.cut_back(self.mark)
        if self.mark.size and not mark:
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
            size = self._file.tell()
            known = self.mark.size >= _HEAD
            self.mark = Mark(size, self.mark.checksum if known else _checksum(self.path, size))
        return self.mark

    def cut_back(self, mark: Mark) -> None:
        self._file.truncate(mark.size)
        self._file.seek(mark.size)

    def close(self) -> None:
        self._file.close()


def _checksum(path: Path, size: int) -> int:
    with path.open("rb") as file:
        return zlib.crc32(file.read(min(size, _HEAD)))
