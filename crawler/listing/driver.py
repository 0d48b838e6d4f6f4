"""What reading needs of whoever drives it: a crawl, `extract` or `inspect`."""

import logging
from enum import Enum, auto

from crawler.tasks import Kind, Task

logger = logging.getLogger(__name__)


class Standing(Enum):
    UNKNOWN = auto()
    PENDING = auto()
    SKIPPED = auto()
    DONE = auto()


def topic_of(task: Task) -> str:
    """Name a page among all of the run's, for others to wait for."""
    is_in_a_list = task.kind is Kind.LIST and (task.name or task.listed is None)
    return f"{task.name} {task.page_name}" if is_in_a_list else f"{task.listed} {task.call.url}"


class Driver:
    """As it stands, it serves for pages that are read one at a time, in their order."""

    can_ask = False  # Whether a page can be asked for again.
    can_hold = False  # Whether its reading can say "not yet".
    retries = 0  # How often a page that failed is to be asked for again.

    def standing_of(self, task: Task) -> Standing:
        return Standing.UNKNOWN

    def rank_of(self, task: Task) -> int:
        """Return a task's place among the run's: an earlier one has a lower rank."""
        return 0

    def pending_before(self, rank: int) -> int:
        return 0

    def wake(self, topic: str) -> None:
        """Have the pages read again whose readings said that they wait for this."""

    def was_refusal(self, task: Task, form: str) -> None:
        """An answer of this form came first, and after a pause the page did."""

    def warn(self, text: str) -> None:
        logger.warning("%s", text)

    def hide(self, text: str) -> str:
        """Take the run's secrets out of a text for the log."""
        return text
