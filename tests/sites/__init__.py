"""Seeded sites whose rows are known. Nothing here imports the product.

`make_site(seed)` draws a Plan: a layout, a paging style, claims, an ending, a language and at most
one mishap. To add one, add a line to its table in layouts.py, paging.py, endings.py, languages.py
or mishaps.py. Every site is fair: a lasting mishap leaves evidence that HTTP alone can find, and a
passing one is overcome by asking again after a pause.
"""

from tests.sites.drawing import make_site
from tests.sites.site import Site

__all__ = ["Site", "make_site"]
