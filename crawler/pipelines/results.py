"""The writer of ok.jsonl, skipped.jsonl and items.jsonl."""

from typing import Any

from itemadapter import ItemAdapter
from scrapy.utils.serialize import ScrapyJSONEncoder

from crawler.common.text import iso_time, json_line
from crawler.common.urls import without_password
from crawler.items import FetchedUrl, SkippedUrl
from crawler.ledger import folder
from crawler.ledger.database import Entry
from crawler.ledger.run import Run

_ENCODER = ScrapyJSONEncoder()


class ResultsPipeline:
    def __init__(self, run: Run) -> None:
        self._journals = run.journals

    def fetched(self, page: FetchedUrl, entry: Entry) -> None:
        record = {
            "url": without_password(entry.url),
            "final_url": without_password(page.final_url),
            "status": page.status,
            "len": page.len,
            "attempts": page.attempts,
            "latency": page.latency,
            "fetched_at": iso_time(),
            "id": entry.id,
        }
        self._journals[folder.OK].append(json_line(record))

    def skipped(self, skip: SkippedUrl, entry: Entry) -> None:
        record = {"url": without_password(entry.url), "reason": skip.reason, "id": entry.id}
        self._journals[folder.SKIPPED].append(json_line(record))

    def scraped(self, line: bytes) -> None:
        self._journals[folder.ITEMS].append(line)


def item_line(item: Any) -> bytes:
    if type(item) is not dict:
        item = dict(ItemAdapter(item))
    return json_line(item, _as_json)


def _as_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    try:
        return _ENCODER.default(value)
    except TypeError:
        return str(value)
