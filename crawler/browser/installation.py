"""Finds Playwright and a browser, or says how to install them."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings
from scrapy.utils.asyncio import is_asyncio_available

from crawler.common.extras import needs_extra
from crawler.ledger.plan import Place
from crawler.ledger.records import OtherLedger
from crawler.listing.behind import BehindRecord

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_GET_A_BROWSER = (
    "Install Chromium (`apt install chromium`, or `playwright install chromium`), or name a "
    "Chromium or Chrome with -s BROWSER_PATH=…"
)


def check(settings: BaseSettings, place: Place | None) -> None:
    """Raise UsageError before any file is touched, unless the run may well need no browser."""
    if not is_asyncio_available():
        raise UsageError("render needs asyncio; leave TWISTED_REACTOR at Scrapy's default.")
    records = [BehindRecord(OtherLedger(place.ledger))] if place else []
    if place and place.previous_folder:
        records.append(BehindRecord.of_run(place.previous_folder))
    if not any(record.request_behind for record in records):
        browser_path(settings["BROWSER_PATH"])


def browser_path(setting: str | None) -> str:
    """Return the program to start. Raises UsageError."""
    if not find_spec("playwright"):
        raise UsageError(f"render {needs_extra('browser')}. {_GET_A_BROWSER}")
    if setting:
        if path := shutil.which(Path(setting).expanduser()):
            return path
        raise UsageError(f"BROWSER_PATH: {setting} is not a program. {_GET_A_BROWSER}")
    if path := next(filter(None, map(shutil.which, _PROGRAMS)), None):
        return path
    with ThreadPoolExecutor(1) as thread:  # Playwright cannot be asked beside an event loop.
        if path := shutil.which(thread.submit(_playwrights_own).result()):
            return path
    raise UsageError(f"render needs a browser, and none was found. {_GET_A_BROWSER}")


def _playwrights_own() -> str:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        return playwright.chromium.executable_path
