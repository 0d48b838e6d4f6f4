"""Packs this package as the egg that scrapyd runs."""

import io
import marshal
import zipfile
from importlib.util import MAGIC_NUMBER, source_hash
from pathlib import Path

from crawler.version import VERSION

# A `crawler` that is installed on the node, or lies in the daemon's folder, would silently be
# imported instead of the egg's. This module exists only in the egg, and puts the egg first.
_SETTINGS = """\
import os, sys
sys.path.insert(0, os.path.dirname(__file__))
from crawler.settings import *
"""
_UNCHECKED_HASH = b"\1\0\0\0"


def _bytecode(source: bytes, name: str) -> bytes:
    """A .pyc (PEP 552), or every job would compile the package. Another Python takes the source."""
    code = compile(source, name, "exec", dont_inherit=True, optimize=0)
    return MAGIC_NUMBER + _UNCHECKED_HASH + source_hash(source) + marshal.dumps(code)


def build_egg() -> bytes:
    package, egg = Path(__file__).parents[1], io.BytesIO()
    with zipfile.ZipFile(egg, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(package.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                archive.write(path, name := path.relative_to(package.parent).as_posix())
                if path.suffix == ".py":
                    archive.writestr(f"{name}c", _bytecode(path.read_bytes(), name))
        archive.writestr("polite_crawler_egg.py", _SETTINGS)
        archive.writestr("EGG-INFO/entry_points.txt", "[scrapy]\nsettings = polite_crawler_egg\n")
        archive.writestr(
            "EGG-INFO/PKG-INFO",
            f"Metadata-Version: 2.1\nName: polite-crawler-egg\nVersion: {VERSION}\n",
        )
    return egg.getvalue()
