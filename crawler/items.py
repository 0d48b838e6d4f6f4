"""What becomes of a request: one of these three, once. And a spider's own items, as JSON."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from itemadapter import ItemAdapter, is_item
from scrapy.utils.serialize import ScrapyJSONEncoder

from crawler.common.text import json_line

_ENCODER = ScrapyJSONEncoder()


@dataclass(slots=True)
class FetchedUrl:
    final_url: str
    status: int
    len: int
    attempts: int
    latency: float | None
    fetched_at: datetime | None = None  # None is now.


@dataclass(slots=True)
class FailedUrl:
    """The item that the failed-URL pipeline takes."""

    reason: str
    error: str
    status: int | None = None
    attempts: int = 0
    not_before: datetime | None = None
    # From the ledger.
    url: str = ""
    id: str = ""
    request: dict[str, Any] | None = None  # As first made; None if it could not be stored.


@dataclass(slots=True)
class SkippedUrl:
    reason: str


Outcome = FetchedUrl | FailedUrl | SkippedUrl


class PageError(Exception):
    """The page is not what was expected, and no traceback would help."""

    def __init__(self, message: str, reason: str = "parse_error") -> None:
        super().__init__(message)
        self.reason = reason


class Rows(list[dict[str, Any]]):
    """A page's items in one piece, for when no pipeline or feed would see them one by one."""


def item_line(item: Any) -> bytes:
    """Return any kind of item as its line in items.jsonl."""
    fields = item if type(item) is dict else dict(ItemAdapter(item))
    try:
        return json_line(fields, _as_json)
    except TypeError:
        return json_line(_with_text_keys(fields), _as_json)


def _with_text_keys(value: Any) -> Any:
    """JSON has no form for a key such as a date or a tuple."""
    if is_item(value):
        return {str(key): _with_text_keys(part) for key, part in ItemAdapter(value).items()}
    return list(map(_with_text_keys, value)) if isinstance(value, list | tuple) else value


def _as_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    try:
        return _ENCODER.default(value)
    except TypeError:
        return str(value)
