"""Fetch pages as fast as a site allows, never faster, and lose no URL.

Only the names below are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from crawler.budget.throttle import Throttle
from crawler.errors import HostUnavailable, StoreUnavailable, ThrottleError

if TYPE_CHECKING:
    from crawler.addon import Addon
    from crawler.library.crawling import IncompleteTable, crawl, read_table
    from crawler.library.run import Run

__all__ = [
    "Addon",
    "HostUnavailable",
    "IncompleteTable",
    "Run",
    "StoreUnavailable",
    "Throttle",
    "ThrottleError",
    "crawl",
    "read_table",
]

# A script that wants only Throttle should not pay for importing Scrapy.
_LAZY = {
    "Addon": "addon",
    "Run": "library.run",
    "crawl": "library.crawling",
    "read_table": "library.crawling",
    "IncompleteTable": "library.crawling",
}


def __getattr__(name: str) -> object:
    if name in _LAZY:
        return getattr(import_module(f"crawler.{_LAZY[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
