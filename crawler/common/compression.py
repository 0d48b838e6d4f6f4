"""Unpacks an HTTP body, and says whether all of it was there. Scrapy's decoders do not."""

import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_CHUNK = 1 << 16


class Unpacked(NamedTuple):
    body: bytes
    is_whole: bool


def unpack(body: bytes, codings: Sequence[str], most: float) -> Unpacked:
    """Undo the known codings, as far as the data goes, or to a little over `most` bytes."""
    is_whole = True
    for decode in filter(None, map(DECODERS.get, reversed(codings))):
        output = io.BytesIO()
        try:
            for chunk in decode(body) if body else ():
                output.write(chunk)
                if output.tell() > most:
                    is_whole = False
                    break
        except (EOFError, OSError, zlib.error, brotli.error, zstd.ZstdError):
            is_whole = False
        body = output.getvalue()
    return Unpacked(body, is_whole)


def _gzip(data: bytes) -> Iterator[bytes]:
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        try:
            yield from iter(lambda: file.read1(_CHUNK), b"")
        except gzip.BadGzipFile as error:
            is_padding = data.startswith(b"\x1f\x8b") and "Not a gzipped file" in str(error)
            if not is_padding:
                raise


def _deflate(data: bytes) -> Iterator[bytes]:
    has_header = data[0] & 15 == zlib.DEFLATED and int.from_bytes(data[:2]) % 31 == 0
    stream = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    while not stream.eof and (chunk := stream.decompress(data, 16 * _CHUNK)):
        yield chunk
        data = stream.unconsumed_tail
    if not stream.eof:
        raise EOFError


def _brotli(data: bytes) -> Iterator[bytes]:
    stream = brotli.Decompressor()
    while not stream.is_finished() and (chunk := stream.process(data, output_buffer_limit=_CHUNK)):
        yield chunk
        data = b""
    if not stream.is_finished():
        raise EOFError


def _zstd(data: bytes) -> Iterator[bytes]:
    with zstd.ZstdFile(io.BytesIO(data)) as file:
        yield from iter(lambda: file.read1(_CHUNK), b"")


DECODERS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
