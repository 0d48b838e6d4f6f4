"""The one writer of failed.jsonl."""

from typing import Any

from crawler import meta
from crawler.common.text import iso_time, json_line
from crawler.common.urls import without_password
from crawler.items import FailedUrl
from crawler.ledger import codec, failed_file, folder
from crawler.ledger.database import Entry
from crawler.ledger.run import Run

_SECRET_HEADERS = ("cookie", "authorization", "proxy-authorization")
_SECRET_KEYS = ("http_pass", "ftp_password")
_BARE_REQUEST: dict[str, Any] = {
    "callback": None,
    "errback": None,
    "method": "GET",
    "headers": {},
    "body": "",
    "cb_kwargs": {},
    "meta": {},
}


class FailedUrlPipeline:
    """Gets its items straight from outcome tracking, so no other pipeline or feed sees them."""

    def __init__(self, run: Run) -> None:
        self._journal = run.journals[folder.FAILED]
        plan = run.plan
        self._origin = {"spider": plan.spider, "arguments": _without_secrets(plan.arguments)}
        if plan.settings:
            self._origin["settings"] = plan.settings
        self._replayable = codec.is_plain(self._origin)

    def process_item(self, item: FailedUrl, entry: Entry) -> None:
        record = {
            "url": without_password(entry.url),
            "reason": item.reason,
            "error": without_password(item.error),
            "status": item.status,
            "attempts": item.attempts,
            "failed_at": iso_time(),
        }
        if item.not_before:
            record["not_before"] = iso_time(item.not_before)
        record |= {"id": entry.id, "version": failed_file.VERSION, **self._origin}
        if item.request is None or not self._replayable:
            record["replayable"] = False
        else:
            record |= _replay_fields(item.request)
        self._journal.append(json_line(record))


def _replay_fields(request: dict[str, Any]) -> dict[str, Any]:
    fields = _BARE_REQUEST | request
    fields.pop("url", None)
    fields.pop("cookies", None)
    fields["meta"].pop(meta.INPUT_URL, None)
    fields["headers"] = {
        name: values
        for name, values in fields["headers"].items()
        if name.lower() not in _SECRET_HEADERS
    }
    if isinstance(proxy := fields["meta"].get("proxy"), str) and "://" not in proxy:
        fields["meta"]["proxy"] = f"http://{proxy}"
    return _without_secrets(fields) | {"body": fields["body"]}  # type: ignore[no-any-return]


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_secrets(v) for key, v in value.items() if key not in _SECRET_KEYS}
    if isinstance(value, list):
        return [_without_secrets(item) for item in value]
    return without_password(value) if isinstance(value, str) else value
