"""Item pipelines. The add-on puts them before and after those of the project."""

import json
from typing import Any

from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from crawler import meta
from crawler.changes.key import Comparison, UniqueRows
from crawler.common.text import iso_time, json_line
from crawler.extensions.delivery import Unfinished, yielded_item
from crawler.extensions.lifecycle import Component, Lifecycle
from crawler.extensions.recorder import Recorder
from crawler.items import FailedUrl
from crawler.ledger import codec, failed_file, folder
from crawler.ledger.run import Run
from crawler.listing.choice import ChoiceRecord
from crawler.secrets.hiding import HIDDEN
from crawler.signals import warning_raised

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
    """The one writer of failed.jsonl. It comes first and drops what it writes, so that no other
    pipeline or feed meets a failure.
    """

    def __init__(self, run: Run) -> None:
        self._run, self._work, self._secrets = run, run.work, run.command.secrets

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
            "spider": self._work.spider,
            **({"chosen": chosen} if (chosen := self._chosen()) else {}),
        }
        try:
            whole = self._replay_fields(failure)
        except codec.Unstorable:
            arguments = self._secrets.hide_in(self._work.arguments)
            return record | {"arguments": arguments, "replayable": False}
        record |= (shown := self._without_secrets(whole))
        if withheld := {name: whole[name] for name in whole if whole[name] != shown.get(name)}:
            failed_file.Withheld(self._run.ledger).fields[failure["id"]] = withheld
            record["withheld"] = list(withheld)
        if withheld or "shared" in record or codec.TAG in json.dumps(shown):
            record["version"] = failed_file.VERSION
        return record

    def _chosen(self) -> dict[str, Any]:
        is_auto = "auto" in map(self._work.arguments.get, ("items", "follow"))
        return ChoiceRecord(self._run.ledger).chosen if is_auto else {}

    def _replay_fields(self, failure: ItemAdapter) -> dict[str, Any]:
        if failure["request"] is None:
            raise codec.Unstorable
        origin = {"arguments": codec.pack(self._work.arguments)}
        if self._work.settings:
            origin["settings"] = self._work.settings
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


class UniqueRowsPipeline(Component):
    def __init__(self, crawler: Crawler, recorder: Recorder) -> None:
        def warn(text: str) -> None:
            crawler.signals.send_catch_log(warning_raised, text=text)

        self._recorder, self._rows = recorder, UniqueRows(Comparison(recorder.ledger), warn)
        crawler.signals.connect(self._recorded, signals.item_scraped)

    def process_item(self, item: Any) -> Any:
        if self._rows.admits(dict(ItemAdapter(item))):
            return item
        self._recorder.tallies.repeated_rows += 1
        raise DropItem("A row with this key has been written.", "DEBUG")

    def _recorded(self, item: Any) -> None:
        self._rows.note_written(dict(ItemAdapter(item)))
