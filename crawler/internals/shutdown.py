"""Scrapy takes any second signal as an order to stop at once, without a summary."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

ECHO = 0.1  # Seconds. Nobody presses Ctrl-C twice this fast.


def ignore_signal_echo(process: Any, clock: Callable[[], float] = time.monotonic) -> None:
    """`timeout` signals its child and then its whole group, which is one request to stop."""
    asked_at = -math.inf

    def on_first(stop: Callable[..., None], *signal: object) -> None:
        nonlocal asked_at
        asked_at = clock()
        stop(*signal)

    def on_second(force: Callable[..., None], *signal: object) -> None:
        if clock() > asked_at + ECHO:
            force(*signal)

    for name, wrapper in (("_signal_shutdown", on_first), ("_signal_kill", on_second)):
        for handler in (name, f"{name}_reactorless"):
            if hasattr(process, handler):
                setattr(process, handler, partial(wrapper, getattr(process, handler)))
