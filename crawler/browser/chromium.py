"""A Chromium that has no network of its own: each request is handed to us, to answer or refuse."""

import asyncio
import os
import socket
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import Any, Self

from playwright.async_api import Browser, CDPSession, Error, Page, async_playwright

from crawler.browser.relay import Answer, Asked
from crawler.common.text import printable
from crawler.items import PageError

_CLOSING_TIME = 10  # Seconds. Playwright kills a browser that is still there when it stops.
_FLAGS = (
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    "--enable-low-end-device-mode",  # It frees memory sooner.
    "--js-flags=--optimize-for-size",
    "--blink-settings=imagesEnabled=false",
)


Answerer = Callable[[Asked], Awaitable[Answer | None]]


class Chromium:
    """Playwright's own routes miss redirects and workers, so requests are caught browser-wide.

    What escapes even that, such as WebSockets and Chromium's calls home, meets a dead proxy.
    """

    def __init__(self, browser: Browser, session: CDPSession, parts: AsyncExitStack) -> None:
        self._browser, self._session, self._parts = browser, session, parts
        self._answerer: Answerer | None = None
        self._replies: set[asyncio.Task[None]] = set()

    @classmethod
    async def launch(cls, path: str, user_agent: str) -> Self:
        try:
            return await cls._launch(path, user_agent)
        except Error as error:
            said = printable(" ".join(error.message.split()), 300)
            raise PageError(f"The browser, {path}, did not start. {said}") from None

    @classmethod
    async def _launch(cls, path: str, user_agent: str) -> Self:
        """It talks to us through a pipe, and ends when that closes: after `kill -9` too."""
        async with AsyncExitStack() as parts:
            dead_end = parts.enter_context(socket.socket())
            dead_end.bind(("127.0.0.1", 0))  # Ours, and never listened on.
            proxy = f"--proxy-server=127.0.0.1:{dead_end.getsockname()[1]}"
            playwright = await parts.enter_async_context(async_playwright())
            browser = await playwright.chromium.launch(
                executable_path=path,
                args=[proxy, f"--user-agent={user_agent}", *_FLAGS],
                chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
                handle_sigint=False,
            )
            session = await browser.new_browser_cdp_session()
            await session.send("Fetch.enable", {"patterns": [{"urlPattern": "*"}]})
            chromium = cls(browser, session, parts.pop_all())
        session.on("Fetch.requestPaused", chromium._paused)
        return chromium

    async def is_ready(self) -> bool:
        """Close the last page. One that has hung or crashed may have left the browser unfit."""
        self._answerer = None
        with suppress(Error, TimeoutError):
            for earlier in self._browser.contexts:
                await asyncio.wait_for(earlier.close(), _CLOSING_TIME)
            return self._browser.is_connected()
        return False

    async def new_page(self, answerer: Answerer) -> Page:
        """Open a page with empty storage, or it might recall an earlier one's place in the list."""
        context = await self._browser.new_context(service_workers="block", accept_downloads=False)
        page = await context.new_page()
        context.on("page", _close_popup)
        self._answerer = answerer
        return page

    async def close(self) -> None:
        self._answerer = None
        for reply in self._replies:
            reply.cancel()
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(self._browser.close(), _CLOSING_TIME)
        await self._parts.aclose()

    def _paused(self, event: dict[str, Any]) -> None:
        reply = asyncio.ensure_future(self._reply(event))
        self._replies.add(reply)
        reply.add_done_callback(self._replies.discard)

    async def _reply(self, event: dict[str, Any]) -> None:
        answer = await self._answerer(_asked_in(event)) if self._answerer else None
        about = {"requestId": event["requestId"]}
        if answer:
            with suppress(Error):  # The page has gone, or a header is malformed.
                await self._session.send("Fetch.fulfillRequest", about | _fields_of(answer))
                return
        with suppress(Error):
            await self._session.send("Fetch.failRequest", about | {"errorReason": "Aborted"})


def _asked_in(event: dict[str, Any]) -> Asked:
    request = event["request"]
    headers = {name.lower(): value for name, value in request["headers"].items()}
    body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
    kind, frame = event["resourceType"], event.get("frameId", "")
    return Asked(request["url"], request["method"], headers, body, kind, frame)


def _fields_of(answer: Answer) -> dict[str, Any]:
    return {
        "responseCode": answer.status,
        "responsePhrase": "Relayed",  # Or Chromium refuses a status that it does not know.
        "responseHeaders": [{"name": name, "value": value} for name, value in answer.headers],
        "body": b64encode(answer.body).decode(),
    }


async def _close_popup(page: Page) -> None:
    with suppress(Error):
        await page.close()
