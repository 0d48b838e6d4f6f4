"""With `key`, a row is written once in a run."""

from typing import Any

from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from crawler.core.component import Component
from crawler.core.signals import warning_raised
from crawler.extensions.recorder import Recorder
from crawler.ledger.notes import Topic
from crawler.ledger.rows import RowKey


class UniqueRowsPipeline(Component):
    def __init__(self, crawler: Crawler, recorder: Recorder, key: RowKey) -> None:
        self._signals, self._recorder, self._key = crawler.signals, recorder, key
        # A key goes into the ledger together with its row, which is recorded a moment later.
        self._passing: dict[str, str] = {}
        self._has_warned = False
        crawler.signals.connect(self._recorded, signals.item_scraped)

    def process_item(self, item: Any) -> Any:
        if (identity := self._key.of(row := dict(ItemAdapter(item)))) is None:
            return item
        name, digest = identity.hex(), self._key.digest(row).hex()
        first = self._passing.get(name) or self._recorder.ledger.notes.get(Topic.ROW_KEY, name)
        if first is None:
            self._passing[name] = digest
            return item
        self._recorder.tallies.repeated_rows += 1
        if first != digest and not self._has_warned:
            self._has_warned, key = True, {field: row.get(field) for field in self._key.fields}
            text = f"Rows that differ have the same key, such as {key}. Only the first is kept."
            self._signals.send_catch_log(warning_raised, text=text)
        raise DropItem("A row with this key has been written.", "DEBUG")

    def _recorded(self, item: Any) -> None:
        if identity := self._key.of(dict(ItemAdapter(item))):
            name = identity.hex()
            self._recorder.ledger.notes.set(Topic.ROW_KEY, name, self._passing.pop(name, ""))
