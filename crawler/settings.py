"""The project's settings. The add-on holds the defaults that matter to any project."""

BOT_NAME = "polite-crawler"
ADDONS = {"crawler.Addon": 0}
COMMANDS_MODULE = "crawler.commands"
SPIDER_MODULES = ["crawler.spiders"]
NEWSPIDER_MODULE = "crawler.spiders"

FEED_EXPORT_ENCODING = "utf-8"

# Speed. TWISTED_REACTOR_ENABLED=True switches back to Scrapy's Twisted handler.
TWISTED_REACTOR_ENABLED = False
POLITE_UVLOOP = True
CONCURRENT_ITEMS = 1
