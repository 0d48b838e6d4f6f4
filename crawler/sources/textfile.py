"""Opens a text file however it was saved: gzipped or not, in whatever encoding."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple, cast

from crawler.common.text import guess_encoding
from crawler.sources import SourceError

MOST_UNPACKED = 256 << 20
LONGEST_LINE = 1 << 20
_CHUNK = LONGEST_LINE // 4
_BOMS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class Survey(NamedTuple):
    encoding: str
    lines: int


def survey(path: Path, encoding: str | None = None) -> Survey:
    """Read the file once, quickly, so that a fault in it shows before the first request."""
    utf8 = codecs.getincrementaldecoder("utf-8")()
    lines = since_break = 0
    is_json = None
    for chunk in _chunks(path):
        if is_json is None:
            is_json = chunk.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] in (b"[", b"{")
            encoding = encoding or next(
                (name for bom, name in _BOMS if chunk.startswith(bom)), None
            )
        lines += chunk.count(b"\n")
        last_break = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        since_break = since_break + len(chunk) if last_break < 0 else len(chunk) - last_break
        if since_break > LONGEST_LINE and not is_json:
            raise SourceError(f"line {lines + 1} is longer than the limit of 1 MiB")
        if not encoding:
            try:
                utf8.decode(chunk)
                encoding = guess_encoding(chunk) if chunk.count(0) > len(chunk) / 4 else None
            except UnicodeDecodeError:
                encoding = _legacy_encoding(chunk)
    return Survey(encoding or "utf-8", lines)


def open_text(path: Path, encoding: str | None = None, errors: str = "replace") -> IO[str]:
    """Line ends are left as they are, as the csv module wants."""
    return io.TextIOWrapper(_open(path), encoding or survey(path).encoding, errors, newline="")


def _legacy_encoding(chunk: bytes) -> str:
    if chunk.count(0) > len(chunk) / 4:
        return guess_encoding(chunk)
    telling = [line for line in chunk.splitlines() if not line.isascii()]
    # A file cut off in the middle of a character, or with a stray byte, is still UTF-8.
    sound = [line for line in telling if "\ufffd" not in line.decode(errors="replace")]
    return "utf-8" if len(sound) >= len(telling) / 2 else guess_encoding(b"\n".join(telling))


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    return cast("IO[bytes]", gzip.open(path)) if packed else path.open("rb")


def _chunks(path: Path) -> Iterator[bytes]:
    try:
        with _open(path) as file:
            while chunk := file.read(_CHUNK):
                if isinstance(file, gzip.GzipFile) and file.tell() > MOST_UNPACKED:
                    raise SourceError("it unpacks to more than the limit of 256 MiB")
                yield chunk
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise SourceError(f"the gzip data is damaged ({error})") from None
