"""Fetch pages as fast as a site allows, never faster, and lose no URL.

Only the names below are public.
"""

from typing import TYPE_CHECKING

from crawler.budget.throttle import Throttle
from crawler.errors import HostUnavailable, StoreUnavailable, ThrottleError

if TYPE_CHECKING:
    from crawler.addon import Addon

__all__ = ["Addon", "HostUnavailable", "StoreUnavailable", "Throttle", "ThrottleError"]


def __getattr__(name: str) -> object:
    # A script that wants only Throttle should not pay for importing Scrapy.
    if name == "Addon":
        from crawler.addon import Addon

        return Addon
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
