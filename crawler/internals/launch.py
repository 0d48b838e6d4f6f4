"""What Scrapy knows while it starts, and does not keep."""

import inspect
from typing import Any


def spider_arguments() -> dict[str, Any]:
    """Return what the spider being started was given. Scrapy keeps no record of it."""
    return dict(_caller_variable("scrapy.crawler", ("crawl", "crawl_async"), "kwargs") or {})


def command_name() -> str | None:
    """Return the name of the `scrapy` command that is starting, if one is."""
    name: str | None = _caller_variable("scrapy.cmdline", ("execute",), "cmdname")
    return name


def _caller_variable(module: str, functions: tuple[str, ...], variable: str) -> Any:
    frame = inspect.currentframe()
    while frame:
        if frame.f_globals.get("__name__") == module and frame.f_code.co_name in functions:
            return frame.f_locals.get(variable)
        frame = frame.f_back
    return None
