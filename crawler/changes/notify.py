"""NOTIFY: its Apprise URLs, checked, and sending a message to them."""

import json
import logging
import os
import re
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from scrapy.exceptions import UsageError
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from crawler.common.calls import ENVIRONMENT
from crawler.common.extras import needs_extra
from crawler.common.textfile import SourceError
from crawler.ledger.records import Note, OtherLedger, Record, Topic
from crawler.sources.tomlfile import read_toml

logger = logging.getLogger(__name__)

PATIENCE = 20  # Seconds.
# A project's own NOTIFY may hold its webhook, to which nobody has asked us to write.
_FOR_APPRISE = re.compile(r"""[\s\[('"]*(?:\$\{|(?!https?:|smtps?:)\w+://)""")
# In a process of its own, a service that hangs can be ended, and no library logs its URL.
_SEND = """
import apprise, json, sys
url, message = json.load(sys.stdin)
sys.exit(not apprise.Apprise(url).notify(**message, body_format="text"))
"""


class Told(Record):
    news = Topic[int]("told")  # Digest of a change or an emptied column -> 1, once it is told.
    owes_news = Note(False)  # The run has NOTIFY, and has yet to put its changes into a message.
    notifying_recipe = Note("")  # Its path, so that none of the run's files need hold the URLs.


def read_urls(settings: BaseSettings, retried: Path | None, *, is_our_spider: bool) -> list[str]:
    """`retried` is the ledger of the run that a retry continues.

    Raises UsageError, whose text never holds a URL.
    """
    value = settings["NOTIFY"]
    if value is None and retried:
        value = _of_the_runs_recipe(retried)
    if not value:
        return []
    is_typed = settings.getpriority("NOTIFY") == SETTINGS_PRIORITIES["cmdline"]
    if not (is_our_spider or is_typed or _FOR_APPRISE.match(str(value))):
        logger.warning("NOTIFY holds no Apprise URL, so it is taken for this project's own.")
        return []
    if str(value).startswith('["'):  # A list, sent through scrapyd.
        with suppress(ValueError):
            value = json.loads(value)
    text = " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return _checked(ENVIRONMENT.sub(_from_environment, text))


async def send(
    urls: list[str], sleep: Callable[[float], Awaitable[None]], **message: str
) -> list[bool]:
    """Send to all at once, and return which of them took the message in time."""
    with ExitStack() as running:
        senders = []
        for url in urls:
            sender = subprocess.Popen(
                [sys.executable, "-P", "-c", _SEND],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            senders.append(running.enter_context(sender))
            running.callback(sender.kill)
            assert sender.stdin
            with sender.stdin as pipe:
                pipe.write(json.dumps([url, message]).encode())
        deadline = time.monotonic() + PATIENCE
        while any(each.poll() is None for each in senders) and time.monotonic() < deadline:
            await sleep(0.05)
        return [each.poll() == 0 for each in senders]


def _of_the_runs_recipe(ledger: Path) -> Any:
    if recipe := Told(OtherLedger(ledger)).notifying_recipe:
        try:
            return read_toml(Path(recipe), sys.maxsize)["settings"]["NOTIFY"]
        except (SourceError, OSError, KeyError, TypeError):
            logger.warning("NOTIFY can no longer be read from %s, so nobody is told.", recipe)
    return None


def _from_environment(variable: re.Match[str]) -> str:
    if not (value := os.environ.get(variable[1])):
        raise UsageError(f"NOTIFY: the environment variable {variable[1]} is not set.")
    return value


def _checked(text: str) -> list[str]:
    try:
        from apprise import Apprise
    except ImportError:
        raise UsageError(f"NOTIFY {needs_extra('notify')}") from None
    # A comma may also stand inside a URL, as between the recipients of a mail.
    urls = re.split(r"[\s,]*[\s,](?=\w+://)", text.strip(", \t\r\n"))
    quiet = logging.getLogger("apprise")
    was_disabled, quiet.disabled = quiet.disabled, True  # It would quote a bad URL.
    try:
        for number, url in enumerate(urls, 1):
            if not Apprise.instantiate(url):
                raise UsageError(
                    f"NOTIFY: Apprise cannot use URL {number} of {len(urls)}. A plain webhook is "
                    "written jsons://HOST/PATH, or json://HOST/PATH without TLS."
                )
    finally:
        quiet.disabled = was_disabled
    return list(dict.fromkeys(urls))
