"""Names the encoding of a file or page that does not declare one."""

import re
from collections.abc import Iterable

LEGACY_ENCODINGS = ("gb18030", "big5", "cp932", "euc-jp", "cp949", "cp1250", "cp1251", "cp1252")
_UNICODE_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)
_EXCERPT_BYTES = 1 << 16
_ASCII_LINES_OR_TAGS = re.compile(rb"(?:\A|[\r\n<])[\x01-\x7f]*(?:[\r\n<]|\Z)")


def guess_encoding(chunks: Iterable[bytes]) -> str:
    """Return the name of the Python codec that reads the bytes best."""
    import chardet  # A crawl of pages that declare their encoding never needs it.

    likely = _UNICODE_ENCODINGS + LEGACY_ENCODINGS
    return chardet.detect(_excerpt(chunks), include_encodings=likely)["encoding"] or "utf-8"


def _excerpt(chunks: Iterable[bytes]) -> bytes:
    """Return the bytes that tell encodings apart, since chardet weighs only the first 16 KiB."""
    excerpt = b""
    for chunk in chunks:
        excerpt = _ASCII_LINES_OR_TAGS.sub(_gap, excerpt + chunk)
        if len(excerpt) > _EXCERPT_BYTES:
            break
    # chardet rules UTF-8 out for one stray byte, and every other line would then be misread.
    lines = [line for line in excerpt.splitlines() if not line.isascii()]
    sound = [line for line in lines if "\ufffd" not in line.decode("utf-8", "replace")]
    is_damaged = len(lines) > len(sound) >= len(lines) / 2 and b"\0" not in excerpt
    return b"\n".join(sound) if is_damaged else excerpt


def _gap(cut: re.Match[bytes]) -> bytes:
    """Stand in for a part that is cut out, at a length that keeps UTF-16 and UTF-32 aligned."""
    return b"" if cut[0] == cut.string else b"\n" * (len(cut[0]) % 4 or 4)
