"""Spiders as people write them. None knows of the add-on."""

import json
import time
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import scrapy
from scrapy import FormRequest, Request, signals
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.exceptions import CloseSpider, DontCloseSpider
from scrapy.http import JsonRequest
from scrapy.linkextractors import LinkExtractor
from scrapy.loader import ItemLoader
from scrapy.spiders import CrawlSpider, CSVFeedSpider, Rule, SitemapSpider, XMLFeedSpider
from web_poet import WebPage

from tests.differential.components import Listing, Product, is_broken


class Shop(scrapy.Spider):
    name, first = "shop", "/list?page=0"

    async def start(self):
        yield Request(self.site + self.first, dont_filter=True)

    def parse(self, response, **kwargs):
        for link in response.css(".product::attr(href)").getall():
            yield from self.visit(response, link)
        yield from response.follow_all(css=".next")

    def visit(self, response, link):
        yield response.follow(link, self.product)

    def product(self, response, **kwargs):
        yield {"title": response.css("title::text").get(), "depth": response.meta["depth"]}


class Rules(CrawlSpider):
    name, first, start, product = "rules", Shop.first, Shop.start, Shop.product
    rules = (Rule(LinkExtractor("list")), Rule(LinkExtractor("product"), "product"))


class Sitemap(SitemapSpider):
    name, parse = "sitemap", Shop.product

    def __init__(self, site):
        super().__init__(sitemap_urls=[f"{site}/sitemap.xml"])


class Xml(XMLFeedSpider):
    name, first, start, itertag = "xml", "/stock.xml", Shop.start, "row"

    def parse_node(self, response, node):
        return {"n": node.xpath("n/text()").get()}


class Csv(CSVFeedSpider):
    name, first, start = "csv", "/stock.csv", Shop.start

    def parse_row(self, response, row):
        return row


class Login(Shop):
    name, password = "login", "correct-horse"

    async def start(self):
        yield FormRequest(f"{self.site}/login", formdata={"user": "me", "password": self.password})

    def visit(self, response, link):
        yield response.follow(f"/private{link}", self.product)


class Jars(Login):
    name = "jars"

    async def start(self):
        async for request in super().start():
            yield request.replace(meta={"cookiejar": ("account", 1)})

    def parse(self, response):
        for request in super().parse(response):
            yield request.replace(meta={"cookiejar": response.meta["cookiejar"]})


class Keyed(Shop):
    name = "keyed"

    def visit(self, response, link):
        headers = {"Authorization": "Bearer made-in-code", "X-Key": self.settings["SHOP_API_KEY"]}
        url = f"{link}?access={self.api_token}"
        yield response.follow(url, self.product, headers=headers, cookies={"id": "own-cookie"})


class Rows(Shop):
    """Its items come from the lists. `extra` is what it pages on with."""

    name, extra = "rows", None

    def parse(self, response, extra=None):
        for number in response.css(".product::text").getall():
            yield self.row(int(number)) | {"extra": type(extra).__name__}
        yield from response.follow_all(css=".next", cb_kwargs={"extra": self.extra})

    def row(self, number):
        return {"n": number}


class Typed(Rows):
    name, extra = "typed", (date(2020, 1, 2), {1})


class Opaque(Rows):
    name, extra = "opaque", object()


class Stamped(Rows):
    name = "stamped"

    def row(self, number):
        return {"n": number, "at": [datetime.now(UTC).isoformat(), time.time(), datetime.now()]}


class Crashes(Rows):
    name = "crashes"

    def row(self, number):
        if number == 17 and is_broken():
            raise ValueError("a bug")
        return {"n": number}


class Closes(Rows):
    name = "closes"

    def row(self, number):
        if number == 7 and is_broken():
            raise CloseSpider("enough")
        return {"n": number}


class Errbacks(Shop):
    name = "errbacks"

    def visit(self, response, link):
        yield response.follow("/gone", errback=self.failed, dont_filter=True, meta={"of": link})

    def failed(self, failure):
        yield {"missing": failure.request.meta["of"]}
        yield Request(self.site + failure.request.meta["of"], self.found)

    def found(self, response):
        return {"found": response.url}


class Redirects(Shop):
    name = "redirects"

    def visit(self, response, link):
        yield response.follow(link.replace("product", "moved"), self.product)


class Referred(Shop):
    name = "referred"

    def visit(self, response, link):
        for source in "ab":
            yield response.follow(f"{link}?ref={source}", self.product)


class Shares(Shop):
    """Three requests fill one dict, and the last yields it."""

    name = "shares"

    def visit(self, response, link):
        item = {"link": link}
        for part in "abc":
            yield response.follow(f"{link}/{part}", self.part, cb_kwargs={"item": item})

    def part(self, response, item):
        item[response.url[-1]] = True
        if len(item) == 4:
            yield dict(sorted(item.items()))


class SharesMany(Shares):
    name, products = "shares_many", 400
    custom_settings = {"CONCURRENT_ITEMS": 1}  # noqa: RUF012 (A hundred tasks a page are slow.)

    def parse(self, response):
        for number in range(self.products):
            yield from self.visit(response, f"/product/{number}")


class SharesNested(SharesMany):
    name, products = "shares_nested", 20

    def visit(self, response, link):
        item = {"link": link}
        for part in "abc":
            yield response.follow(f"{link}/{part}", self.nested, meta={"job": {"item": item}})

    def nested(self, response):
        return self.part(response, response.meta["job"]["item"])


class Loads(Shop):
    name = "loads"

    def visit(self, response, link):
        loader = ItemLoader(Product())
        loader.add_value("seen", link)
        yield response.follow(link, lambda page: loader.load_item())


class Classes(Shop):
    name = "classes"

    def parse(self, response):
        yield Listing(response.url)
        yield from super().parse(response)

    def product(self, response):
        yield Product(name=response.css("title::text").get(), seen=date(2020, 1, 2))


class Files(Shop):
    name = "files"

    def product(self, response):
        yield {"file_urls": [f"{response.url}/manual.txt"]}


class Inline(Shop):
    name = "inline"

    async def product(self, response):
        price = await self.crawler.engine.download_async(Request(f"{response.url}/price"))
        yield {"price": price.css("title::text").get()}


class Idle(Shop):
    name = "idle"

    async def start(self):
        self.batches = [range(20, 25), range(25, 30)]
        self.crawler.signals.connect(self.refill, signals.spider_idle)
        yield {"from": "start"}
        yield Request(self.site + self.first)

    def refill(self):
        if self.batches:
            for number in self.batches.pop():
                self.crawler.engine.crawl(Request(f"{self.site}/product/{number}", self.product))
            raise DontCloseSpider


class Polls(Shop):
    name, polls = "polls", 0

    def parse(self, response):
        self.polls += 1
        yield {"poll": self.polls}
        if self.polls < 4:
            yield response.request


class Posts(Shop):
    name = "posts"

    async def start(self):
        yield Request(f"{self.site}/order", method="POST", body="n=1")


class Slotted(Shop):
    name = "slotted"

    async def start(self):
        for number in range(5):
            yield Request(f"{self.site}/product/{number}", meta={"download_slot": "slow"})


class Counts(Shop):
    """It keeps a count in the `state` that JOBDIR saves."""

    name = "counts"

    def product(self, response):
        self.state["count"] = self.state.get("count", 0) + 1
        yield {"count": self.state["count"]}


class ProductPage(WebPage):
    def to_item(self):
        return {"title": self.css("title::text").get()}


class Poet(Shop):
    name = "poet"

    def product(self, response, page: ProductPage):
        yield page.to_item()


class Lazy(Shop):
    """The way to read start requests slowly that Scrapy's manual shows."""

    name = "lazy"

    async def start(self):
        for number in range(20):
            yield Request(f"{self.site}/product/{number}", self.product)
            await self.crawler.signals.wait_for(signals.scheduler_empty)


class Local(Shop):
    name = "local"

    async def start(self):
        yield Request("data:text/html,<title>Data</title>", self.product)
        yield Request(Path(__file__).as_uri(), self.product)


class Odd(Rows):
    """Its items have values and keys that JSON has no word for."""

    name = "odd"

    def row(self, number):
        odd = [{1: 2}, {None: 1}, {3}, 2**70, float("nan"), "\ud800", Decimal("1.10"), (1, 2)]
        return {"n": number, "odd": odd[number % len(odd)]}


class Table:
    """Like a DataFrame, it is neither true nor false."""

    def __bool__(self):
        raise ValueError("The truth value is ambiguous.")


class Starts(Shop):
    """Like a script, it starts a crawl whose arguments are objects."""

    name = "starts"

    async def start(self):
        runner = AsyncCrawlerRunner(json.loads(self.inner_settings))
        arguments = {"table": Table(), "prices": {("a", 1): 2, 3: 4}, "results": []}
        await runner.crawl(Errbacks, site=self.site, **arguments)
        yield Request(f"{self.site}/done")


class Allows(Shop):
    name = "allows"
    custom_settings = {  # noqa: RUF012
        "HTTPERROR_ALLOW_ALL": True,
        "ITEM_PIPELINES": {},
        "SPIDER_MIDDLEWARES": {},
        "EXTENSIONS": {},
    }

    def visit(self, response, link):
        yield response.follow(f"/gone?from={link}", self.product)


class Converges(Shop):
    """Redirects lead to pages that are linked as well, or that other redirects lead to."""

    name = "converges"

    def visit(self, response, link):
        moved = link.replace("product", "moved")
        for target in (moved, f"{moved}?again", link)[: 2 + int(link[-1]) % 2]:
            yield response.follow(target, self.product)


class Hands(Shop):
    """It hands a growing list from page to page, in a copy of the response's meta."""

    name = "hands"

    def parse(self, response):
        links = response.meta.setdefault("links", [])
        links += response.css(".product::attr(href)").getall()
        yield {"so far": len(links)}
        yield from response.follow_all(css=".next", meta={"links": links})


class Api(Shop):
    """It pages on with the request that it has."""

    name = "api"

    async def start(self):
        options = {"dumps_kwargs": {"indent": 1}, "meta": {"page": 0}}
        yield JsonRequest(f"{self.site}/api", data={"page": 0}, **options)

    def parse(self, response):
        yield {key: value for key, value in response.meta.items() if "download_" not in key}
        if (page := response.meta["page"] + 1) < 20:
            yield response.request.replace(data={"page": page}, meta={"page": page})


class Calendar(Rows):
    name = "calendar"

    def row(self, number):
        return {"n": number, "prices": [{date(2020, 1, 2): 3}]}
