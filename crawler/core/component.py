from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured


class Component:
    """Scrapy builds components by their path. Ours ask the add-on, which has what they need."""

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **options: Any) -> Self:
        for addon in crawler.addons.addons:
            if build := getattr(addon, "build_polite_component", None):
                return build(cls, *args, **options)  # type: ignore[no-any-return]
        raise NotConfigured('it needs ADDONS = {"crawler.Addon": 0}')
