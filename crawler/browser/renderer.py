"""The owner of a run's browser. It has one tab, in which the lists take turns."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from scrapy.http import TextResponse

from crawler.browser.installation import browser_path
from crawler.browser.relay import CHALLENGE, Memory, Relay, is_challenge
from crawler.browser.scout import Scout
from crawler.browser.view import View
from crawler.browser.walk import Walk
from crawler.common.text import printable
from crawler.common.urls import host_of
from crawler.compat.downloader import room_for_one_more
from crawler.fetched import Fetched
from crawler.items import PageError
from crawler.job.job import Job
from crawler.job.source import Source
from crawler.listing.behind import Behind
from crawler.signals import crawl_closing, warning_raised
from crawler.tasks import Task
from crawler.verdicts.failures import Stopped

if TYPE_CHECKING:
    from crawler.browser.chromium import Chromium
    from crawler.browser.tab import Tab

logger = logging.getLogger(__name__)

_KEPT_FOR = 10.0  # Seconds for which a list keeps the tab, while its next task is on its way.
_POLL = 0.05


class Rendered(NamedTuple):
    view: View
    bookmark: str = ""  # Set if the browser can go on to more rows.
    behind: Behind | None = None  # Set if a plain request can take over from the browser.


class Renderer:
    """Its methods raise PageError, or Stopped once the crawl is closing."""

    def __init__(self, crawler: Crawler, source: Source) -> None:
        self._crawler, self._source = crawler, source
        self._chromium: Chromium | None = None
        self._memory = Memory()
        self._walk: Walk | None = None
        self._awaited: tuple[object, ...] = ()  # The step that goes on with that walk.
        self._kept_until = 0.0
        self._in_use = asyncio.Lock()
        self._is_closing = False
        self._warned_of: set[str] = set()
        self.waiting = 0  # Pages that wait for their turn.
        crawler.signals.connect(self._stop, crawl_closing)
        crawler.signals.connect(self.close, signals.spider_closed)

    @property
    def is_open(self) -> bool:
        return self._chromium is not None

    def relay_for(self, task: Task, request: Request) -> Relay:
        return Relay(self._crawler, task, request, self._source.is_offsite, self._memory)

    async def next_step(self, task: Task) -> Rendered | None:
        """Take the task's step in the open tab. None if the tab is elsewhere, or the step fails."""
        if _step_of(task) != self._awaited:
            return None
        async with self._in_use:
            with suppress(PageError):
                if self._walk and _step_of(task) == self._awaited:
                    return await self._sheet(self._walk, task)
        return None

    async def render(
        self, job: Job, task: Task, request: Request, response: TextResponse, *, scouts: bool
    ) -> Rendered:
        """Load the page, and take it as far as the task's step."""
        if is_challenge(Fetched.of(request, response).page):
            raise PageError(CHALLENGE, "blocked")
        relay = self.relay_for(task, request)
        relay.exchanges = [] if scouts else None
        async with self._turn():
            self._walk, self._awaited = None, ()
            walk = self._walk = Walk(await self._new_tab(relay), job)
            with relay.opened():
                await walk.tab.load(request, response)
                await walk.begin()
                behind = await Scout(walk, job).find() if scouts else None
            relay.exchanges = None
            if behind is None:
                return await self._sheet(walk, task)
            await self.close()
            return Rendered(walk.sheets[0].view, behind=behind)

    async def close(self) -> None:
        chromium, self._chromium = self._chromium, None
        self._awaited, self._kept_until = (), 0
        if chromium:
            await chromium.close()

    async def _sheet(self, walk: Walk, task: Task) -> Rendered:
        self._awaited, self._kept_until = (), 0
        with walk.tab.relay.opened():
            sheet, goes_on = await walk.sheet_after(task.step)
        if not goes_on:
            self._warn_of_scripts(walk.tab.relay)
            return Rendered(sheet.view)
        self._awaited = _step_of(task.but(step=sheet.bookmark))
        self._kept_until = time.monotonic() + _KEPT_FOR
        return Rendered(sheet.view, sheet.bookmark)

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """A page that waits must leave room in the downloader for the steps of the list ahead."""
        self.waiting += 1
        try:
            with room_for_one_more(self._crawler.engine):
                while self._in_use.locked() or time.monotonic() < self._kept_until:
                    await asyncio.sleep(_POLL)
        finally:
            self.waiting -= 1
        async with self._in_use:
            yield

    async def _new_tab(self, relay: Relay) -> "Tab":
        settings = self._crawler.settings
        try:
            path = browser_path(settings["BROWSER_PATH"])
        except UsageError as error:
            raise PageError(str(error)) from None
        # A run whose request is known works without Playwright.
        from crawler.browser.chromium import Chromium
        from crawler.browser.tab import Tab

        if self._chromium and not await self._chromium.is_ready():
            await self.close()
        if not (self._chromium or self._is_closing):
            logger.info("Starting the browser, %s.", path)
            self._chromium = await Chromium.launch(path, settings["USER_AGENT"])
        if self._is_closing or not self._chromium:
            raise Stopped
        return Tab(self._chromium, relay, settings.getfloat("DOWNLOAD_TIMEOUT"))

    def _warn_of_scripts(self, relay: Relay) -> None:
        """Warn of scripts that the page did not get, since they might have brought more rows."""
        hosts = {host_of(trouble.url) for trouble in relay.code_missed}
        if not hosts <= self._warned_of:
            self._warned_of |= hosts
            last = relay.code_missed[-1]
            text = f"The page ran without {printable(last.url, 200)}. {last.why}"
            self._crawler.signals.send_catch_log(warning_raised, text=text)

    def _stop(self) -> None:
        self._is_closing, self._kept_until = True, 0
        if self._walk:
            self._walk.tab.relay.fatal = Stopped()


def _step_of(task: Task) -> tuple[object, ...]:
    return task.name, task.call.url, task.call.body, task.step
