"""Names the encoding of a file or page that does not declare one."""

import re

# chardet weighs only the first 16 KiB, which in a page may be all markup.
_LONG_ASCII = re.compile(rb"([ -~\s]{16})[ -~\s]{32,}([ -~\s]{16})")


def guess_encoding(data: bytes) -> str:
    """Return the name of the Python codec that reads the bytes best."""
    import chardet  # A crawl of pages that declare their encoding never needs it.

    found = chardet.detect(
        _LONG_ASCII.sub(rb"\1\2", data),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"
