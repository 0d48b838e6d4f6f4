import time
from collections.abc import Callable, Sequence
from threading import Lock

from crawler.budget.stores.base import Change, Store, T


class MemoryStore(Store):
    """Shares nothing."""

    label = "memory"

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._documents: dict[str, str] = {}
        self._lock = Lock()

    def update(self, keys: Sequence[str], change: Change[T]) -> T:
        with self._lock:
            documents = {key: self._documents[key] for key in keys if key in self._documents}
            result = change(documents, self._clock())
            for key in keys:
                self._documents.pop(key, None)
            self._documents.update(documents)
            return result

    def keys(self) -> list[str]:
        with self._lock:
            return sorted(self._documents)
