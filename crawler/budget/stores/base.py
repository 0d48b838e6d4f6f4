import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from threading import Lock
from typing import TypeVar

T = TypeVar("T")

KEEP_SECONDS = 24 * 3600

# Given the documents found and the store's clock, a change edits them in place and returns a
# result. It may be run more than once.
Change = Callable[[dict[str, str], float], T]


class StoreError(Exception):
    """The store did not answer. Trying again later may work."""


class StoreBusy(StoreError):
    """Another job has the store for the moment."""


class Store(ABC):
    # Whether calls can take long enough to need a thread.
    blocks = False
    # For messages; never holds a password.
    label: str

    @abstractmethod
    def update(self, keys: Sequence[str], change: Change[T]) -> T:
        """Apply `change` to the documents under `keys`, atomically."""

    @abstractmethod
    def keys(self) -> list[str]: ...

    def close(self) -> None:  # noqa: B027  Not every store has something to close.
        pass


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
