"""One message for all the shards of a job. The node that completes a run sends it."""

import json
from contextlib import suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from crawler.changes.key import Comparison
from crawler.changes.message import Message, compose, inert
from crawler.changes.outbox import OUTBOX, Outbox
from crawler.extensions.lifecycle import give_way
from crawler.fleet.copies import fetch_table
from crawler.fleet.job_id import JobId
from crawler.fleet.results import TOLD, JobRun, Results, ResultsError
from crawler.ledger import folder
from crawler.ledger.folder import read_rows
from crawler.ledger.records import RunRecord
from crawler.listing.choice import ChoiceRecord
from crawler.reporting.summary import Shortfall, about_shortfall
from crawler.secrets.hiding import Secrets

_NEEDED = (folder.SUMMARY, folder.CHANGES, folder.LEDGER)
SHARDS_NAMED = 3


class JobMessage:
    def __init__(self, results: Results, job: JobId, urls: list[str], secrets: Secrets) -> None:
        self._results, self._job, self._urls, self._secrets = results, job, urls, secrets

    async def tell_news(self, run: JobRun) -> bool:
        """Tell of a whole run, unless a retry is to come, and of earlier ones that are untold.

        Return whether there was such a run, and this shard was the one to tell of it.
        """
        results, untold, waiting = self._results, [run] * run.is_settled, None
        for earlier in results.whole_runs(before=run.name):
            if (waiting := results.read(f"{earlier.name}/{TOLD}")) is not None:
                break
            untold.insert(0, earlier)
        # Two shards that end together may both have come this far.
        if not (untold and results.mark(run.name, f"telling-{untold[-1].name}")):
            return False
        with TemporaryDirectory() as name:
            file = (scratch := Path(name)) / OUTBOX
            file.write_bytes(waiting or b"")
            outbox = Outbox(scratch)
            for each in untold if self._urls else ():
                if message := self._about(each, fetch_table(results, each, scratch, _NEEDED)):
                    outbox.add(message)
            await outbox.deliver(self._urls, give_way)
            results.mark(untold[-1].name, TOLD, file.read_bytes() if file.exists() else b"")
        return True

    async def tell_trouble(self, trouble: str) -> None:
        """A run that lacks a shard has no other message. One trouble of a run is enough."""
        job = self._job
        with suppress(ResultsError):
            if not self._results.mark(job.run, "trouble"):
                return
        body = self._secrets.hide(f"Shard {job.shard} of {job.shards}: {trouble}")
        with TemporaryDirectory() as scratch:
            outbox = Outbox(Path(scratch))
            outbox.add(Message(inert(f"{job.name}-{job.run}"), inert(body), is_bad=True))
            await outbox.deliver(self._urls, give_way)

    def _about(self, run: JobRun, shards: dict[int, Path]) -> Message | None:
        summaries = {n: json.loads((p / folder.SUMMARY).read_bytes()) for n, p in shards.items()}
        shortfalls = [Shortfall(**s["incomplete"]) for s in summaries.values() if s["incomplete"]]
        # A first run has only rows that are new, and no news.
        compared = (place for place in shards.values() if RunRecord.of_run(place).previous)
        return compose(
            _added_up(summaries),
            chain.from_iterable(read_rows(place / folder.CHANGES) for place in compared),
            Comparison.of_run(shards[1]).key,
            name=f"{self._job.name}-{run.name}",
            place=self._results.place,
            is_redesigned=any(_is_redesigned(shards[n], s) for n, s in summaries.items()),
            details=[*about_shortfall(next(iter(shortfalls), None))],
            hide=self._secrets.hide,
        )


def _added_up(summaries: dict[int, dict[str, Any]]) -> dict[str, Any]:
    """Return what a message needs of one summary for all the shards."""
    verdicts = {shard: summary["verdict"] for shard, summary in summaries.items()}
    odd = [f"Shard {n}: {verdict}" for n, verdict in verdicts.items() if verdict != "Finished"]
    each = summaries.values()
    return {
        "verdict": verdicts[1] if len({*verdicts.values()}) == 1 else ". ".join(odd[:SHARDS_NAMED]),
        "exit_code": max(summary["exit_code"] for summary in each),
        "hosts": {host: None for summary in each for host in summary["hosts"]},
        **{name: sum(summary[name] for summary in each) for name in ("ok", "failed", "items")},
    }


def _is_redesigned(place: Path, summary: dict[str, Any]) -> bool:
    has_lost = summary["table"]["emptied"] or Comparison.of_run(place).has_lost_paging
    return bool(has_lost or ChoiceRecord.of_run(place).is_redesigned)
