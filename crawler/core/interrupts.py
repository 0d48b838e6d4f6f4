"""Scrapy takes any second signal as an order to stop at once, without a summary."""

import signal
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from scrapy.utils.asyncio import call_later

ECHO = 0.1  # Seconds. Nobody presses Ctrl-C twice this fast.
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def ignore_signal_echo() -> None:
    """`timeout` signals its child and then its whole group, which is one request to stop."""
    call_later(0, guard_handlers)  # A reactor installs Scrapy's handlers only as it starts.


def guard_handlers(clock: Callable[[], float] = time.monotonic) -> None:
    def on_first(stop: Any, *arguments: object) -> None:
        _wrap_handlers(lambda *_: None)
        stop(*arguments)  # It installs the handlers that force a stop.
        _wrap_handlers(partial(on_second, clock() + ECHO))

    def on_second(echo_ends: float, force: Any, *arguments: object) -> None:
        if clock() > echo_ends:
            force(*arguments)

    _wrap_handlers(on_first)


def _wrap_handlers(wrapper: Callable[..., None]) -> None:
    for number in _SIGNALS:
        if callable(handler := signal.getsignal(number)):
            signal.signal(number, partial(wrapper, handler))
