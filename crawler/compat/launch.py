"""How Scrapy starts and stops: what it knows then and tells nobody, and its signal handlers."""

import inspect
import signal
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from scrapy.utils.asyncio import call_later


def spider_arguments() -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Return the positional and named arguments of the spider that is being started."""
    variables = _variables_of("scrapy.crawler", "crawl", "crawl_async")
    return variables.get("args", ()), dict(variables.get("kwargs", {}))


def command_name() -> str | None:
    """Return the name of the `scrapy` command that is starting, if one is."""
    return _variables_of("scrapy.cmdline", "execute").get("cmdname")


def _variables_of(module: str, *functions: str) -> dict[str, Any]:
    frame = inspect.currentframe()
    while frame:
        if frame.f_globals.get("__name__") == module and frame.f_code.co_name in functions:
            return frame.f_locals
        frame = frame.f_back
    return {}


ECHO = 0.1  # Seconds. Nobody presses Ctrl-C twice this fast.
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def ignore_signal_echo() -> None:
    """`timeout` signals its child and then its whole group, which is one request to stop.

    Scrapy takes any second signal as an order to stop at once, without a summary.
    """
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
