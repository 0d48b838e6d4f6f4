"""The failed-URL pipeline: the one writer of failed.jsonl."""

import json
from typing import Any

from itemadapter import ItemAdapter
from scrapy.exceptions import DropItem

from crawler.common.secrets import HIDDEN
from crawler.common.text import iso_time, json_line
from crawler.core import meta
from crawler.core.component import Component
from crawler.items import FailedUrl
from crawler.ledger import failed_file, folder, values
from crawler.ledger.notes import Topic
from crawler.ledger.run import Run

# A replay can usually do without these, so they are left out even where no ledger has them.
_CREDENTIAL_HEADERS = ("cookie", "authorization", "proxy-authorization")
_CREDENTIAL_META = ("http_pass", "ftp_password")
_BARE_REQUEST: dict[str, Any] = {
    "callback": None,
    "errback": None,
    "method": "GET",
    "headers": {},
    "body": "",
    "cb_kwargs": {},
    "meta": {},
}


class FailedUrlPipeline(Component):
    """It comes first and drops what it writes, so no other pipeline or feed meets a failure."""

    def __init__(self, run: Run) -> None:
        self._run, self._plan, self._secrets = run, run.plan, run.plan.secrets

    def process_item(self, item: Any) -> Any:
        if not isinstance(item, FailedUrl):
            return item
        self._run.append(folder.FAILED, json_line(self._record(ItemAdapter(item))))
        raise DropItem("It is in failed.jsonl.", "DEBUG")

    def _record(self, failure: ItemAdapter) -> dict[str, Any]:
        record = {
            "url": self._secrets.hide(failure["url"]),
            "reason": failure["reason"],
            "error": self._secrets.hide_all(failure["error"]),
            "status": failure["status"],
            "attempts": failure["attempts"],
            "failed_at": iso_time(),
            **({"not_before": iso_time(failure["not_before"])} if failure["not_before"] else {}),
            "id": failure["id"],
            "version": 1,
            "spider": self._plan.spider,
            **({"chosen": self._plan.chosen} if self._plan.chosen else {}),
        }
        try:
            whole = self._replay_fields(failure)
        except values.Unstorable:
            arguments = self._secrets.hide_in(self._plan.arguments)
            return record | {"arguments": arguments, "replayable": False}
        record |= (shown := self._without_secrets(whole))
        if withheld := {name: whole[name] for name in whole if whole[name] != shown.get(name)}:
            self._run.ledger.notes.set(Topic.WITHHELD, failure["id"], withheld)
            record["withheld"] = list(withheld)
        if withheld or "shared" in record or values.TAG in json.dumps(shown):
            record["version"] = failed_file.VERSION
        return record

    def _replay_fields(self, failure: ItemAdapter) -> dict[str, Any]:
        if failure["request"] is None:
            raise values.Unstorable
        origin = {"arguments": values.pack(self._plan.arguments)}
        if self._plan.settings:
            origin["settings"] = self._plan.settings
        fields: dict[str, Any] = (
            origin | _BARE_REQUEST | failure["request"] | {"url": failure["url"]}
        )
        fields["meta"] = {k: v for k, v in fields["meta"].items() if k != meta.INPUT_URL}
        if isinstance(proxy := fields["meta"].get("proxy"), str) and "://" not in proxy:
            fields["meta"]["proxy"] = f"http://{proxy}"  # So that its password is seen.
        return fields

    def _without_secrets(self, whole: dict[str, Any]) -> dict[str, Any]:
        shown = {name: value for name, value in whole.items() if name != "cookies"}
        shown["headers"] = _without(whole["headers"], _CREDENTIAL_HEADERS)
        shown["meta"] = _without(whole["meta"], _CREDENTIAL_META)
        if "proxy" in shown["meta"]:
            shown["meta"]["proxy"] = self._secrets.hide_in(shown["meta"]["proxy"])
        if not self._run.keeps_ledger:  # This line is all that a replay will have.
            return shown | {"arguments": self._secrets.hide_in(whole["arguments"])}
        if self._secrets.are_in(whole["body"]):
            shown["body"] = HIDDEN
        return {name: self._secrets.hide_in(value) for name, value in shown.items()}


def _without(mapping: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in mapping.items() if name.lower() not in names}
