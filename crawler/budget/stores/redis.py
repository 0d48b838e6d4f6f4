import os
from collections.abc import Sequence
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from crawler.budget.stores.base import KEEP_SECONDS, Change, Store, StoreBusy, StoreError, T

PREFIX = "polite-crawler:1:"  # The number is the format's version.
TIMEOUT = 2.0


class RedisStore(Store):
    """Shared across machines, on the server's clock. Valkey works too."""

    blocks = True

    def __init__(self, url: str) -> None:
        try:
            self._redis: Any = redis.Redis.from_url(
                url,
                password=os.environ.get("THROTTLE_STORE_PASSWORD"),  # One in the URL wins.
                decode_responses=True,
                socket_timeout=TIMEOUT,
                socket_connect_timeout=TIMEOUT,
                retry=Retry(NoBackoff(), 0),
            )
            self._pool = self._redis.connection_pool
            self._pool.connection_class(**self._pool.connection_kwargs)  # Checks the options.
        except (ValueError, TypeError, redis.RedisError):
            # The library's message may quote the password.
            raise ValueError(
                "the Redis URL is malformed; special characters in a password need %-escapes"
            ) from None
        options = self._pool.connection_kwargs
        place = options.get("path") or f"{options.get('host')}:{options.get('port', 6379)}"
        self.label = f"Redis at {place}"
        self._connection: Any = None

    def update(self, keys: Sequence[str], change: Change[T]) -> T:
        names = [PREFIX + key for key in keys]
        _, values, (seconds, micros) = self._ask(("WATCH", *names), ("MGET", *names), ("TIME",))
        before = {key: value for key, value in zip(keys, values, strict=True) if value is not None}
        documents = dict(before)
        result = change(documents, int(seconds) + int(micros) / 1e6)
        writes = [
            ("SET", name, documents[key], "EX", KEEP_SECONDS) if key in documents else ("DEL", name)
            for key, name in zip(keys, names, strict=True)
            if documents.get(key) != before.get(key)
        ]
        if self._ask(("MULTI",), *writes, ("EXEC",))[-1] is None:
            raise StoreBusy("other jobs keep changing it")
        return result

    def keys(self) -> list[str]:
        try:
            return sorted(name.removeprefix(PREFIX) for name in self._redis.scan_iter(PREFIX + "*"))
        except redis.RedisError as error:
            raise StoreError(str(error)) from error

    def close(self) -> None:
        if self._connection:
            self._connection.disconnect()
        self._redis.close()

    def _ask(self, *commands: tuple[Any, ...]) -> list[Any]:
        """Send commands in one round trip. redis-py's pipelines cannot do that after a WATCH."""
        connection = self._connection = self._connection or self._pool.make_connection()
        try:
            connection.send_packed_command(connection.pack_commands(commands))
            return [connection.read_response() for _ in commands]
        except (redis.RedisError, OSError) as error:
            connection.disconnect()
            raise StoreError(str(error)) from error
