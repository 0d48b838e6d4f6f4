"""The two ends of the project's own pipelines."""

from typing import Any

from crawler.core.component import Component
from crawler.core.lifecycle import Lifecycle
from crawler.extensions.delivery import Unfinished, yielded_item


class FirstPipeline:
    """Remembers the item as it was yielded, for as long as it is in the pipelines."""

    def process_item(self, item: Any) -> Any:
        yielded_item.set(item)
        return item


class LastPipeline(Component):
    """Drops an item that may lack a file, because the crawl was stopped during a long pause."""

    def __init__(self, lifecycle: Lifecycle) -> None:
        self._lifecycle = lifecycle

    def process_item(self, item: Any) -> Any:
        if self._lifecycle.has_cut_off_work:
            raise Unfinished("The crawl is closing; a resumed run makes this item again.", "INFO")
        return item
