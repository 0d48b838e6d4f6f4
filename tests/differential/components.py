"""A project's own items, pipelines, middlewares and filters. None knows of the add-on."""

from dataclasses import dataclass
from pathlib import Path

import scrapy
from scrapy.dupefilters import RFPDupeFilter
from scrapy.exceptions import DropItem, IgnoreRequest
from scrapy.http import HtmlResponse


class Product(scrapy.Item):
    name = scrapy.Field(serializer=str.upper)
    seen = scrapy.Field()


@dataclass
class Listing:
    page: str


def is_broken():
    """A bug that a test can mend between two crawls."""
    return Path("broken").exists()


class Drops:
    def process_item(self, item):
        if item["n"] % 2:
            raise DropItem("odd")
        return item


class Replaces:
    async def process_item(self, item):
        return {"n": item["n"], "double": item["n"] * 2}


class Raises:
    def process_item(self, item):
        if item["n"] == 2 and is_broken():
            raise ValueError("a bug")
        return item


class RaisesAlways:
    def process_item(self, item):
        raise ValueError("a bug")


class Ignores:
    def process_request(self, request):
        if request.url.endswith("/3"):
            raise IgnoreRequest


class Rescues:
    def process_spider_exception(self, response, exception):
        return [{"rescued": response.url}, response.follow("/product/99")]


class WithoutQuery(RFPDupeFilter):
    def request_seen(self, request):
        return super().request_seen(request.replace(url=request.url.partition("?ref")[0]))


class ByUrl:
    def fingerprint(self, request):
        return request.url.encode()


class Remembers:
    """It answers for every product with one object."""

    page = None

    def process_request(self, request):
        if "product" in request.url:
            self.page = self.page or HtmlResponse(request.url, body=b"<title>Same</title>")
            return self.page
        return None


class GivesBack:
    def process_response(self, request, response):
        return request if request.url.endswith("/3") and is_broken() else response


class Stores:
    def process_item(self, item):
        """It returns nothing."""
