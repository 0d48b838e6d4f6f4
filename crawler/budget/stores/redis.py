import os
from collections.abc import Sequence
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.exceptions import AskError, ClusterCrossSlotError, ClusterDownError
from redis.retry import Retry

from crawler.budget.stores.base import KEEP_SECONDS, Change, Store, StoreBusy, StoreError, T

PREFIX = "polite-crawler:1:"  # The number is the format's version.
TIMEOUT = 2.0
NO_CLUSTER = "Redis in cluster mode cannot be the store; use a single server"
NO_ENTRY = "Redis refuses the password, or needs one; check THROTTLE_STORE_PASSWORD"
_CLUSTER_ERRORS = (AskError, ClusterCrossSlotError, ClusterDownError)


class RedisStore(Store):
    """Shared across machines, on the server's clock. Valkey works too."""

    blocks = True

    def __init__(self, url: str) -> None:
        try:
            self._redis: Any = redis.Redis.from_url(
                url,
                password=os.environ.get("THROTTLE_STORE_PASSWORD"),  # One in the URL wins.
                decode_responses=True,
                encoding_errors="replace",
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
        if obstacle := self._lasting_obstacle():
            self.close()
            raise ValueError(obstacle)

    def update(self, keys: Sequence[str], change: Change[T]) -> T:
        names = [PREFIX + key for key in keys]
        _, values, (seconds, micros) = self._read(names)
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

    def _lasting_obstacle(self) -> str:
        """A cluster has no transaction across hosts. A server that is down is waited for later."""
        try:
            return NO_CLUSTER * ("cluster_enabled:1" in self._ask(("INFO", "cluster"))[0])
        except StoreError as error:
            return str(error) * (str(error) in (NO_CLUSTER, NO_ENTRY))

    def _read(self, names: list[str]) -> list[Any]:
        commands = ("WATCH", *names), ("MGET", *names), ("TIME",)
        try:
            return self._ask(*commands)
        except StoreError as error:
            if not isinstance(error.__cause__, redis.ConnectionError):
                raise
        return self._ask(*commands)  # Servers and proxies close idle connections.

    def _ask(self, *commands: tuple[Any, ...]) -> list[Any]:
        """Send commands in one round trip. redis-py's pipelines cannot do that after a WATCH."""
        connection = self._connection = self._connection or self._pool.make_connection()
        try:
            connection.send_packed_command(connection.pack_commands(commands))
            return [connection.read_response() for _ in commands]
        except (redis.RedisError, OSError) as error:
            connection.disconnect()
            if isinstance(error, redis.AuthenticationError):
                raise StoreError(NO_ENTRY) from error
            is_cluster = isinstance(error, _CLUSTER_ERRORS) or "in cluster mode" in str(error)
            raise StoreError(NO_CLUSTER if is_cluster else str(error)) from error
