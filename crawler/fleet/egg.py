"""Packs this package as the egg that scrapyd runs."""

import io
import zipfile
from pathlib import Path

from crawler.version import VERSION

# A `crawler` that is installed on the node, or lies in the daemon's folder, would silently be
# imported instead of the egg's. This module exists only in the egg, and puts the egg first.
_SETTINGS = """\
import os, sys
sys.path.insert(0, os.path.dirname(__file__))
from crawler.settings import *
"""


def build_egg() -> bytes:
    package, egg = Path(__file__).parents[1], io.BytesIO()
    with zipfile.ZipFile(egg, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(package.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                archive.write(path, path.relative_to(package.parent))
        archive.writestr("polite_crawler_egg.py", _SETTINGS)
        archive.writestr("EGG-INFO/entry_points.txt", "[scrapy]\nsettings = polite_crawler_egg\n")
        archive.writestr(
            "EGG-INFO/PKG-INFO",
            f"Metadata-Version: 2.1\nName: polite-crawler-egg\nVersion: {VERSION}\n",
        )
    return egg.getvalue()
