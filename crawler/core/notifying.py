"""NOTIFY: its Apprise URLs, checked, and sending to them."""

import json
import logging
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from scrapy.exceptions import UsageError
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from crawler.common.textfile import SourceError
from crawler.core.lifecycle import give_way
from crawler.ledger.plan import RunPlan
from crawler.ledger.schema import peek_at_note
from crawler.listing.template import ENVIRONMENT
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


def read_urls(settings: BaseSettings, plan: RunPlan, *, is_our_spider: bool) -> list[str]:
    """Raises UsageError, whose text never holds a URL."""
    value = settings["NOTIFY"]
    if value is None and plan.is_retry:
        value = _of_the_runs_recipe(plan)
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


async def send(urls: list[str], **message: str) -> list[bool]:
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
            await give_way(0.05)
        return [each.poll() == 0 for each in senders]


def _of_the_runs_recipe(plan: RunPlan) -> Any:
    """The run keeps its recipe's path, so that none of its files need hold the URLs."""
    if recipe := peek_at_note(plan.ledger, "notifying_recipe"):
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
        raise UsageError("NOTIFY needs the extra `notify`: pip install apprise") from None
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
