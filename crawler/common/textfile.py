"""Opens a text file however it was saved: gzipped or not, in whatever encoding."""

import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import dropwhile, islice
from pathlib import Path
from typing import IO, NamedTuple, cast

from crawler.common.encoding import guess_encoding

MOST_UNPACKED = 256 << 20
LONGEST_LINE = 1 << 20
GZIP_START = b"\x1f\x8b"
_CHUNK = LONGEST_LINE // 4


class SourceError(ValueError):
    """An input cannot be read, for the reason given."""


class Survey(NamedTuple):
    encoding: str
    lines: int


def survey(path: Path, encoding: str | None = None) -> Survey:
    """Read the whole file, quickly, so that a fault in it shows before the first request."""
    encoding = encoding or guess_encoding(_sample(path))
    is_json = next(_chunks(path), b"").decode(encoding, "replace").lstrip().startswith(("[", "{"))
    lines = since_break = 0
    for chunk in _chunks(path):
        lines += chunk.count(b"\n")
        last_break = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        since_break = since_break + len(chunk) if last_break < 0 else len(chunk) - last_break
        if since_break > LONGEST_LINE and not is_json:
            raise SourceError(f"line {lines + 1} is longer than the limit of 1 MiB")
    return Survey(encoding, lines)


def open_text(path: Path, encoding: str | None = None, errors: str = "replace") -> IO[str]:
    """Open a file for reading. Line ends are left as they are, as the csv module wants."""
    return io.TextIOWrapper(_open(path), encoding or survey(path).encoding, errors, newline="")


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        packed = file.read(2) == GZIP_START
    return cast("IO[bytes]", gzip.open(path)) if packed else path.open("rb")


def _sample(path: Path) -> bytes:
    """A file may be too large for memory, so only a part is read: where plain ASCII ends."""
    rest = dropwhile(bytes.isascii, _chunks(path, 256))
    return b"".join(islice(rest, 1024)) or next(_chunks(path), b"")


def _chunks(path: Path, size: int = _CHUNK) -> Iterator[bytes]:
    try:
        with _open(path) as file:
            while chunk := file.read(size):
                if isinstance(file, gzip.GzipFile) and file.tell() > MOST_UNPACKED:
                    raise SourceError("it unpacks to more than the limit of 256 MiB")
                yield chunk
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise SourceError(f"the gzip data is damaged ({error})") from None
