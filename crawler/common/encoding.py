"""Names the encoding of a file or page that does not declare one."""


def guess_encoding(data: bytes) -> str:
    """Return the name of the Python codec that reads the bytes best."""
    import chardet  # A crawl of pages that declare their encoding never needs it.

    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"
