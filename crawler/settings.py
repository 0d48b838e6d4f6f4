"""The project's settings. The add-on holds the defaults that matter to any project."""

from importlib.util import find_spec

BOT_NAME = "polite-crawler"
ADDONS = {"crawler.Addon": 0}
COMMANDS_MODULE = "crawler.commands"
SPIDER_MODULES = ["crawler.spiders"]
NEWSPIDER_MODULE = "crawler.spiders"

FEED_EXPORT_ENCODING = "utf-8"

# Speed. TWISTED_REACTOR_ENABLED=True switches back to Scrapy's Twisted handler.
TWISTED_REACTOR_ENABLED = False
ASYNCIO_EVENT_LOOP = "uvloop.Loop" if find_spec("uvloop") else None
CONCURRENT_ITEMS = 1
