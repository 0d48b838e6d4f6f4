"""Messages stay in a file until every service has taken them, so a later run can send them."""

import hashlib
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from crawler.changes import notify
from crawler.changes.message import Message
from crawler.common.text import counted, iso_time
from crawler.ledger import folder

logger = logging.getLogger(__name__)

OUTBOX = ".polite-crawler-outbox.json"
MOST_WAITING, MOST_FAILURES = 200, 3


class _Letter(msgspec.Struct):
    message: Message
    written_at: str
    taken_by: list[str] = []  # Digests of URLs.
    is_late: bool = False

    def fields(self) -> dict[str, str]:
        title, body, is_bad = self.message
        late = f"Delayed; written at {self.written_at}.\n" * self.is_late
        return {"title": title, "body": late + body, "notify_type": "failure" if is_bad else "info"}


class Outbox:
    """Its methods may raise OSError."""

    def __init__(self, place: Path) -> None:
        self._path = place / OUTBOX
        self._letters: list[_Letter] = []
        with suppress(FileNotFoundError, msgspec.DecodeError):
            self._letters = msgspec.json.decode(self._path.read_bytes(), type=list[_Letter])

    def add(self, message: Message) -> None:
        """Even if it cannot be stored, it is sent."""
        self._letters.append(_Letter(message, iso_time()[:19] + "Z"))
        with suppress(OSError):
            self._save()

    def take_over(self, place: Path) -> None:
        """Move here what waits in another folder."""
        other = Outbox(place)
        if other._letters and other._path.resolve() != self._path.resolve():
            self._letters[:0] = other._letters
            self._save()
            other._path.unlink()

    async def deliver(self, urls: list[str], sleep: Callable[[float], Awaitable[None]]) -> None:
        """Send each service what it has not taken yet, the oldest first."""
        failures: Counter[str] = Counter()
        for letter in self._letters:
            # One message that a service will never take must not hold back the others.
            tried = [u for u in urls if failures[u] < MOST_FAILURES or letter is self._letters[-1]]
            due = [url for url in tried if _name(url) not in letter.taken_by]
            for url, is_taken in zip(
                due, await notify.send(due, sleep, **letter.fields()), strict=True
            ):
                failures[url] += not is_taken
                letter.taken_by += [_name(url)] * is_taken
            with suppress(OSError):  # Saving it once more, below, reports that.
                self._save()
        for number in (number for number, url in enumerate(urls, 1) if failures[url]):
            logger.warning(
                "NOTIFY: URL %d did not take the message; the next run sends it.", number
            )
        waiting = [each for each in self._letters if not {*map(_name, urls)} <= {*each.taken_by}]
        if lost := len(waiting[:-MOST_WAITING]):
            logger.warning("NOTIFY: gave up on the oldest %s.", counted(lost, "message"))
        self._letters = [msgspec.structs.replace(w, is_late=True) for w in waiting[-MOST_WAITING:]]
        self._save()

    def _save(self) -> None:
        if not self._letters:
            self._path.unlink(missing_ok=True)
            return
        with folder.replacing(self._path) as file:
            file.write(msgspec.json.encode(self._letters))


def _name(url: str) -> str:
    """Return a digest, which is too short to give the URL away."""
    return hashlib.sha256(url.encode(errors="replace")).hexdigest()[:8]
