"""A feed that is appended to. Its bytes are held until the ledger has committed their items."""

import io
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple


class Tail(NamedTuple):
    """What a commit owes a feed. The ledger keeps it, in case the process dies before paying."""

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
