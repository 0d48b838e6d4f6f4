"""The project's settings. The add-on holds the defaults that matter to any project."""

from scrapy import version_info as _scrapy_version

BOT_NAME = "polite-crawler"
ADDONS = {"crawler.Addon": 0}
COMMANDS_MODULE = "crawler.commands"
SPIDER_MODULES = ["crawler.spiders"]
NEWSPIDER_MODULE = "crawler.spiders"

FEED_EXPORT_ENCODING = "utf-8"
RETRY_GIVE_UP_LOG_LEVEL = "DEBUG"  # The failure is logged instead.

# Speed. TWISTED_REACTOR_ENABLED=True switches back to Scrapy's Twisted handler.
TWISTED_REACTOR_ENABLED = _scrapy_version < (2, 19)  # Which brought the aiohttp handler.
POLITE_UVLOOP = True
CONCURRENT_ITEMS = 1
