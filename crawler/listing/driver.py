"""What reading needs of whoever drives it: a crawl, `extract` or `inspect`."""

import logging
from enum import Enum, auto

from crawler.tasks import Task

logger = logging.getLogger(__name__)


class Standing(Enum):
    UNKNOWN = auto()
    PENDING = auto()
    SKIPPED = auto()
    DONE = auto()


class Driver:
    """As it stands, it serves for pages that are read one at a time, in their order."""

    def standing_of(self, task: Task) -> Standing:
        return Standing.UNKNOWN

    def rank_of(self, task: Task) -> int:
        """Return a task's place among the run's: an earlier one has a lower rank."""
        return 0

    def pending_before(self, rank: int) -> int:
        return 0

    def wake(self, topic: str) -> None:
        """Have the pages read again whose readings said that they wait for this."""

    def warn(self, text: str) -> None:
        logger.warning("%s", text)

    def hide(self, text: str) -> str:
        """Take the run's secrets out of a text for the log."""
        return text
