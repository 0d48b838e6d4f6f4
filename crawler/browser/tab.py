"""One page in the browser, on a clock that stands still while the page waits for the throttle."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urljoin

from playwright.async_api import CDPSession, Error, Page
from scrapy import Request
from scrapy.http import TextResponse

from crawler.browser.chromium import Chromium
from crawler.browser.in_page import SCRIPT
from crawler.browser.relay import Relay
from crawler.common.text import printable
from crawler.items import PageError

T = TypeVar("T")
_FRAMES = 0.04  # Seconds. Scrolling and observers go by frames, which are drawn in real time.
_TICK = 0.1
# Chromium draws no frame while the page's clock is behind the real one, and without frames a page
# never learns that it was scrolled. So its clock runs this far before it loads, to last any pause.
_HEAD_START = 3 * 24 * 3600
_SLOWEST_FRAME = 5.0
_STALL = 1.0  # With nothing under way for so long, the page's clock is waiting in vain.
_MOST_BEHIND = 2
_OPENING_TIME = 60  # For an empty tab.
_IS_LEAVING = ("Execution context was destroyed", "politeCrawler is not defined")


class Tab:
    """Its methods raise PageError once the page has hung or crashed."""

    _page: Page
    _session: CDPSession

    def __init__(self, chromium: Chromium, relay: Relay, timeout: float) -> None:
        self._chromium, self.relay, self._timeout = chromium, relay, timeout
        self._time_is_up = asyncio.Event()
        self._set_at = time.time()  # When the page's date was last put right.

    async def load(self, request: Request, response: TextResponse) -> None:
        relay = self.relay
        answer = relay.answer_from(response)
        content_type = ("Content-Type", f"text/html; charset={response.encoding}")
        headers = [header for header in answer.headers if header[0] != "Content-Type"]
        relay.document = answer._replace(headers=[*headers, content_type])
        cookies = (request.headers.get("Cookie") or b"").decode("latin-1").split(";")
        fragment = "".join(request.url.partition("#")[1:])
        url = response.url.partition("#")[0] + fragment
        await self._guarded(self._open(url, [pair.strip() for pair in cookies]), _OPENING_TIME)
        await self._guarded(self._session.send("Page.navigate", {"url": url}))

    async def begin_step(self) -> None:
        self.relay.begin_step()
        self._set_at = time.time()
        await self.call("setClock", self._set_at * 1000)

    async def run(self, seconds: float) -> str:
        """Let so much of the page's time pass. Return a text that changes when the page does."""
        await self._guarded(self._run(seconds))
        return str(await self.call("changes"))

    async def call(self, name: str, argument: object = None) -> Any:
        """Call a function of `in_page`."""
        return await self._guarded(self._call(name, argument))

    async def scroll(self, how: str, rows: list[int]) -> bool:
        """Return whether anything has moved, once the page has been told so."""
        if has_moved := bool(await self.call(how, rows)):
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(self._call("drawn", None), _SLOWEST_FRAME)
        return has_moved

    async def set_height(self, height: int) -> None:
        await self._guarded(self._page.set_viewport_size({"width": 1280, "height": height}))

    async def _open(self, url: str, cookies: list[str]) -> None:
        self._page = page = await self._chromium.new_page(self.relay.answer)
        page.on("crash", self._crashed)
        for name, _, value in (pair.partition("=") for pair in cookies if pair):
            self.relay.known_cookies.add(f"{name}={value}")
            with suppress(Error):  # Scrapy still sends it.
                cookie: Any = {"name": name, "value": value, "url": urljoin(url, "/")}
                await page.context.add_cookies([cookie])
        await page.add_init_script(SCRIPT)
        self._session = await page.context.new_cdp_session(page)
        self._session.on("Emulation.virtualTimeBudgetExpired", lambda _: self._time_is_up.set())
        start = {"policy": "pause", "initialVirtualTime": time.time() - _HEAD_START}
        await self._session.send("Emulation.setVirtualTimePolicy", start)
        await self._run(_HEAD_START)
        self._set_at, self.relay.before_answering = time.time(), self._mend_date

    async def _mend_date(self) -> None:
        """Set the page's date, which falls behind while it waits. A blocked page may not answer."""
        if time.time() > self._set_at + _MOST_BEHIND:
            self._set_at = time.time()
            script = {"expression": f"politeCrawler.setClock({self._set_at * 1000})"}
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(self._session.send("Runtime.evaluate", script), _STALL)

    async def _set_policy(self, policy: str, seconds: float = 0) -> None:
        # Without a limit on its tasks, a busy page would stop its own clock.
        budget = {"budget": seconds * 1000, "maxVirtualTimeTaskStarvationCount": 1000}
        options = {"policy": policy, **(budget if seconds else {})}
        await self._session.send("Emulation.setVirtualTimePolicy", options)

    async def _run(self, seconds: float) -> None:
        await asyncio.sleep(_FRAMES)
        self._time_is_up.clear()
        await self._set_policy("pauseIfNetworkFetchesPending", seconds)
        idle = 0.0
        while not self._time_is_up.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._time_is_up.wait(), _TICK)
            idle = 0 if self.relay.under_way else idle + _TICK
            if idle > _STALL and not self._time_is_up.is_set():
                idle = 0
                await self._set_policy("advance")  # A second budget would outlast this wait.
        while self.relay.under_way:  # The page's clock does not wait for its workers and frames.
            await asyncio.sleep(_FRAMES)

    async def _call(self, name: str, argument: object) -> Any:
        while True:
            try:
                return await self._page.evaluate(f"given => politeCrawler.{name}(given)", argument)
            except Error as error:
                if not any(words in error.message for words in _IS_LEAVING):
                    raise
                if name == "press":
                    return None
                await self._run(_TICK)

    def _crashed(self, _: object) -> None:
        self.relay.fatal = PageError("The page crashed the browser's tab.")

    async def _guarded(self, work: Awaitable[T], timeout: float = 0) -> T:
        """Only the time counts in which the page is not waiting for a request of its own."""
        relay, doing, spent = self.relay, asyncio.ensure_future(work), 0.0
        timeout = timeout or self._timeout
        try:
            while not (doing.done() or relay.fatal):
                await asyncio.wait([doing], timeout=_TICK)
                spent += 0 if relay.under_way else _TICK
                if spent > timeout:
                    problem = f"The page kept the browser busy for over {timeout:g} s."
                    relay.fatal = PageError(problem, "timeout")
            if doing.done() and isinstance(error := doing.exception(), Error) and not relay.fatal:
                said = printable(error.message.partition("\n")[0], 200)
                relay.fatal = PageError(f"The browser failed on the page: {said}.")
            if relay.fatal:
                raise relay.fatal
            return doing.result()
        finally:
            doing.cancel()
