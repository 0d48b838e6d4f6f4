"""What Scrapy knows while it starts, and tells nobody."""

import inspect
from typing import Any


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
