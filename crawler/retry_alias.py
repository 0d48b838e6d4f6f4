"""`retry` under another name, for a project that has a spider of its own called that."""

from crawler.spiders import retry


class PoliteRetrySpider(retry.RetrySpider):
    name = "polite_retry"
