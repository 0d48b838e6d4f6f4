"""Stores of pacing state. Each offers one operation: change some keys atomically."""

import logging
import time
from pathlib import Path

from platformdirs import user_state_dir

from crawler.budget.stores.base import MemoryStore, Store
from crawler.budget.stores.sqlite import SqliteStore
from crawler.common.extras import needs_extra

logger = logging.getLogger(__name__)


def open_store(location: str | Path | None) -> Store:
    """Open what THROTTLE_STORE names. Raises ValueError if it cannot be a store."""
    location = str(location or "")
    if location == "memory":
        return MemoryStore(time.time)
    if location.startswith(("redis://", "rediss://", "unix://")):
        try:
            from crawler.budget.stores.redis import RedisStore
        except ImportError:
            raise ValueError(f"a Redis store {needs_extra('redis')}") from None
        return RedisStore(location)
    if "://" in location:
        scheme = location.partition("://")[0]
        raise ValueError(f"{scheme}:// is not a store; use a file path, redis://… or memory")
    if location:
        return SqliteStore(Path(location).expanduser())
    try:
        return SqliteStore(Path(user_state_dir("polite-crawler"), "throttle.sqlite3"), is_ours=True)
    except ValueError as error:
        logger.warning("%s. This job keeps its budget in memory, and shares it with none.", error)
        return MemoryStore(time.time)
