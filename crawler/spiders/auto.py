"""`items=auto`: one choice of selectors for a run, its retries and the runs after it."""

import logging
import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeGuard

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from scrapy.http import Response
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import Deferred

from crawler.common.text import counted, did_you_mean, printable
from crawler.common.urls import without_password
from crawler.core import signals
from crawler.core.failures import PageError, Stopped
from crawler.extensions.recorder import Recorder
from crawler.ledger import folder
from crawler.ledger.database import State
from crawler.ledger.schema import peek_at_note
from crawler.spiders.arguments import Arguments
from crawler.spiders.reading import PageReader
from crawler.spiders.rows import text_page
from crawler.spiders.start import Start

logger = logging.getLogger(__name__)

MOST_NAMED = 10
MOST_WAITING = 200  # Pages in memory. Then the earliest with a list decides, whatever is missing.


def is_choice(value: object) -> TypeGuard[dict[str, Any]]:
    """Check what a file gives as chosen: it may name selectors, and no other argument."""
    return (
        isinstance(value, dict)
        and "items" in value
        and all(name == "items" or name.startswith("field.") for name in value)
    )


def with_choice(arguments: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Put the chosen selectors in the place of `items=auto`. The user's own fields win."""
    return {**chosen, **arguments, "items": chosen["items"]} if chosen else dict(arguments)


def _as_options(arguments: Mapping[str, Any]) -> str:
    return shlex.join(word for name, s in arguments.items() for word in ("-a", f"{name}={s}"))


class _Waiting(NamedTuple):
    seq: int  # Its place in the ledger.
    url: str
    selectors: dict[str, Any]  # Empty if it has no list.
    turn: Deferred[None]


class AutoItems:
    """The earliest page that has a list decides, in whatever order the answers arrive.

    Until then pages wait, also those that failed or show no list: a page with a single row can be
    read only with another's selectors, and a line of failed.jsonl must carry them.
    """

    def __init__(self, crawler: Crawler, source: Start, reader: PageReader) -> None:
        self._signals, self._plan, self._reader = crawler.signals, source.plan, reader
        self._given = self.values = source.arguments.values  # Later with the chosen selectors.
        self.is_open = self._given.get("items") == "auto"
        self._recorder: Recorder | None = None
        self._waiting: list[_Waiting] = []
        self._left_out: dict[str, str] = {}
        self._can_wait = self._is_closing = self._is_inherited = False
        self._problem, self._passed_over = "", 0
        if self.is_open:
            crawler.signals.connect(self._run_opened, signals.run_opened)
            crawler.signals.connect(self._decide, signals.committing)
            crawler.signals.connect(self._closing, signals.crawl_closing)

    async def settle(self, response: Response) -> None:
        """Return once the selectors for a page are known, or none are to come."""
        if self.is_open:
            page = text_page(response)
            selectors, _ = await self._reader.choice(response, page) if page else ({}, "")
            assert response.request
            await self._wait(response.request, selectors)
            self._passed_over += self.is_open
        if self._problem:
            raise PageError(self._problem)
        if self._plan.chosen and (page := text_page(response)) and page.declared_json:
            from crawler.detection.choice import fields_beyond  # Slow to load.

            if len(self._left_out) < MOST_NAMED:
                self._left_out |= fields_beyond(page, self.values)

    async def settle_failed(self, request: Request) -> None:
        await self._wait(request, {})

    def closed(self) -> None:
        if self._left_out:
            self._warn(
                "Some rows have keys that are not among the columns that items=auto chose. To add "
                f"them: scrapy extract {_as_options(self._left_out)}"
            )
        if not (self._is_inherited and (recorder := self._recorder)):
            return
        if recorder.backlog.counts[State.FAILED] and not recorder.tallies.items:
            self._warn(
                "items=auto kept the previous run's selectors, and they gave no rows. If the site "
                "has changed, `scrapy inspect URL` finds new ones; so does a new OUTPUT_DIR."
            )

    async def _wait(self, request: Request, selectors: dict[str, Any]) -> None:
        if not self.is_open:
            return
        if self._can_wait and self._recorder and not self._is_closing:
            seq, turn = self._recorder.backlog.seq_of(request), Deferred[None]()
            self._waiting.append(_Waiting(seq, request.url, selectors, turn))
            self._decide()
            await maybe_deferred_to_future(turn)
        elif selectors and not self._is_closing:
            self._choose(selectors, request.url)
        if self._is_closing:
            raise Stopped

    def _decide(self) -> None:
        if not (self._waiting and (recorder := self._recorder)):
            return
        waiting = sorted(self._waiting, key=lambda page: page.seq)
        is_all = recorder.has_read_start and len(waiting) >= recorder.backlog.pending
        is_over = is_all or len(waiting) >= MOST_WAITING
        for before, page in enumerate(waiting):
            if page.selectors:
                if is_over or recorder.ledger.pending_before(page.seq) <= before:
                    self._choose(page.selectors, page.url)
                    self._release()
                return
        if is_over:
            self._release()

    def _release(self) -> None:
        self._can_wait, waiting, self._waiting = False, self._waiting, []
        for page in sorted(waiting, key=lambda page: page.seq):
            page.turn.callback(None)

    def _choose(self, selectors: dict[str, Any], url: str) -> None:
        self._use(selectors, f"found on {self._plan.secrets.hide(without_password(url))}")
        if self._passed_over:
            self._warn(
                f"items=auto found no list on the first {counted(self._passed_over, 'page')}, so a "
                "single row on one of them is missing. To be sure, crawl with the chosen selectors."
            )

    def _use(self, chosen: dict[str, Any], origin: str) -> None:
        self.is_open, self._plan.chosen = False, chosen
        options = printable(_as_options(chosen), 10_000)
        logger.info("items=auto, %s: %s", printable(origin), options)
        if self._recorder:
            notes = self._recorder.ledger.notes
            notes.chosen, notes.chosen_for = chosen, self._plan.source
        self.values = self._without_stray_types(with_choice(self._given, chosen))
        try:
            self._reader.extractor = Arguments(self.values).extractor
        except UsageError as error:
            self._problem = f"The arguments do not fit what items=auto found: {error}"

    def _without_stray_types(self, values: dict[str, Any]) -> dict[str, Any]:
        """A misspelt column shows only now, when it should not cost the crawl."""
        columns = [n.partition(".")[2] for n in values if n.startswith(("field.", "detail."))]
        for name in [name for name in values if name.startswith("type.")] if columns else ():
            if (column := name.removeprefix("type.")) not in columns:
                self._warn(f"{name}: there is no such column; {did_you_mean(column, columns)}")
                del values[name]
        return values

    def _run_opened(self, recorder: Recorder, has_our_scheduler: bool) -> None:
        self._recorder, self._can_wait = recorder, has_our_scheduler
        notes, source = recorder.ledger.notes, self._plan.source
        if chosen := self._plan.chosen or (notes.chosen_for == source and notes.chosen):
            self._use(chosen, "as chosen earlier")
        elif (previous := recorder.run.previous) and not self._plan.is_retry:
            ledger = previous / folder.LEDGER
            if peek_at_note(ledger, "chosen_for") == source:
                self._is_inherited = True
                self._use(peek_at_note(ledger, "chosen"), "as in the previous run")

    def _closing(self) -> None:
        self._is_closing = True
        self._release()

    def _warn(self, text: str) -> None:
        self._signals.send_catch_log(signals.warning_raised, text=text)
