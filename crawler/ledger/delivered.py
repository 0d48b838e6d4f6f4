"""Which of a request's items have been delivered, so that making it again doubles none."""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, date, datetime

from crawler.ledger.database import Ledger


class Delivered:
    """An item is known by its line of JSON, with and without the times at which it was made."""

    def __init__(self, ledger: Ledger, id: str) -> None:
        self._ledger, self._id = ledger, id
        self._unsaved: list[bytes] = []
        earlier = ledger.delivered(id) if ledger.attempt > 1 else []
        self._is_stored = bool(earlier)
        self._timeless_of = dict(earlier)
        self._earlier = Counter(timeless for _, timeless in earlier)

    def is_repeat(self, line: bytes) -> bool:
        """Say whether an earlier attempt delivered this item. Each delivery counts once."""
        if not self._earlier:
            return False
        digest, timeless = _digests(line)
        timeless = self._timeless_of.get(digest, timeless)
        self._earlier[timeless] -= 1
        return self._earlier[timeless] >= 0

    def add(self, line: bytes) -> None:
        self._unsaved.append(line)

    def new_among(self, lines: Iterable[bytes]) -> list[bytes]:
        """Add the lines that are no repeats, and return them."""
        new = [line for line in lines if not self.is_repeat(line)] if self._earlier else list(lines)
        self._unsaved += new
        return new

    def save(self) -> None:
        for line in self._unsaved:
            self._ledger.add_delivered(self._id, *_digests(line))
            self._is_stored = True
        self._unsaved.clear()

    def forget(self) -> None:
        """The request is done, and will not be made again."""
        if self._is_stored:
            self._ledger.forget_delivered(self._id)


def _digests(line: bytes) -> tuple[str, str]:
    days = f"{date.today()}|{datetime.now(UTC).date()}"
    epoch = str(int(time.time()))[:5]  # The leading digits, which hold for about a day.
    now = rf"(?:{days})(?:[T ][\d:.+Z-]+)?|\b{epoch}\d{{5}}(?:\d{{3}})?(?:\.\d+)?\b"
    return _digest(line), _digest(re.sub(now.encode(), b"", line))


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=12).hexdigest()
