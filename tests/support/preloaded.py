"""What the process that commands are forked from does once, so that none of them has to."""

import gc
import importlib.metadata
from contextlib import suppress
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

# Scrapy asks these at each start, and they read the files of every installed package.
importlib.metadata.entry_points = cache(importlib.metadata.entry_points)
importlib.metadata.version = cache(importlib.metadata.version)

MODULES = (
    *("scrapy.cmdline", "twisted.web.client", "aiohttp", "tldextract", "uvloop", "chardet"),
    "scrapy_poet.commands",  # Scrapy loads the commands of every installed plug-in.
    *("scrapy.core.downloader.handlers._aiohttp", "scrapy.extensions.telnet"),
    *("crawler.addon", "crawler.parts", "crawler.spiders.retry", "crawler.middlewares.wire"),
    *("crawler.detection.choice", "crawler.detection.paging.claims", "crawler.extract.extraction"),
    *("crawler.settings", "crawler.fleet.takeover", "crawler.forms.filling", "tests.support.warm"),
    *("scrapy.extensions.closespider", "scrapy.extensions.memusage", "scrapy.extensions.throttle"),
    *("warcio.archiveiterator", "dateparser"),
)
PACKAGES = (
    *("scrapy.commands", "scrapy.downloadermiddlewares", "scrapy.spidermiddlewares"),
    *("crawler.commands", "crawler.detection.paging", "crawler.middlewares"),
)


def load():
    from scrapy.utils.versions import get_versions

    for name in MODULES:
        with suppress(ModuleNotFoundError):  # The oldest Scrapy lacks some.
            import_module(name)
    for name in PACKAGES:
        for module in iter_modules(import_module(name).__path__, f"{name}."):
            import_module(module.name)
    import_module("apprise").Apprise("json://127.0.0.1")  # It loads all its plug-ins at first use.
    importlib.metadata.entry_points(group="scrapy.commands")
    get_versions()
    gc.freeze()  # A scan would write to every page, which each fork must then copy.


gc.disable()
load()
gc.enable()
