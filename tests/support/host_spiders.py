"""Spiders as a host project would write them: no base class of ours, and no errbacks."""

import scrapy


class Picky:
    def process_item(self, item):
        if "reason" in item or item.get("text") == "bad item":
            raise RuntimeError(f"cannot take {item}")
        return item


class Plain(scrapy.Spider):
    """Fetches `paths`, posts twice, and follows every link."""

    name = "plain"
    allowed_domains = ("127.0.0.1",)
    custom_settings = {  # noqa: RUF012
        "ITEM_PIPELINES": {Picky: 1},
        "DEFAULT_REQUEST_HEADERS": {"X-Custom": "yes"},
    }
    posts = 0

    async def start(self):
        for path in self.paths.split(","):
            priority = 1 if "urgent" in path else 0
            yield scrapy.Request(self.site + path, dont_filter=True, priority=priority)
        for number in range(int(self.posts)):
            yield scrapy.FormRequest(
                f"{self.site}/post",
                self.posted,
                formdata={"n": str(number)},
                headers={"Authorization": "Bearer s3cret"},
                cookies={"session": "s3cret"},
                meta={"http_user": "me", "http_pass": "s3cret", "mark": "é"},
                cb_kwargs={"number": number},
            )

    def parse(self, response):
        yield {"path": response.url.removeprefix(self.site), "text": response.text[:20]}
        if response.text == "bad page":
            raise ValueError("cannot parse")
        yield from response.follow_all(css="a")

    def posted(self, response, number):
        return {"number": number, "mark": response.meta["mark"]}


SIGNALS = ["request_reached_downloader", "response_downloaded", "request_left_downloader"]


class Stamp:
    async def process_request(self, request):
        request.headers["X-Stamp"] = "out"
        if request.url.endswith("/local"):
            return scrapy.http.Response(request.url, flags=["made up"])
        return None

    def process_response(self, request, response):
        return response.replace(flags=[*response.flags, "in"])


class OldStamp(Stamp):
    def process_response(self, request, response, spider):
        return super().process_response(request, response)


class Watched(Plain):
    name = "watched"
    custom_settings = {"DOWNLOADER_MIDDLEWARES": {Stamp: 500}}  # noqa: RUF012

    async def start(self):
        for name in SIGNALS:

            def note(request, name=name):
                request.meta.setdefault("signals", []).append(name)

            self.crawler.signals.connect(note, getattr(scrapy.signals, name), weak=False)
        async for request in super().start():
            yield request

    def parse(self, response):
        path, signals = response.url.removeprefix(self.site), response.meta.get("signals", [])
        return {"path": path, "flags": response.flags, "signals": signals}


class WatchedTheOldWay(Watched):
    name = "watched_the_old_way"
    custom_settings = {"DOWNLOADER_MIDDLEWARES": {OldStamp: 500}}  # noqa: RUF012


class Unstorable(scrapy.Spider):
    name = "unstorable"

    async def start(self):
        yield {"page": "from start"}
        yield scrapy.Request(self.site)

    def parse(self, response):
        yield {"page": "parent"}
        for page in range(60):
            yield response.follow(f"/?page={page}", lambda _, page=page: {"page": page})


class Crashing(scrapy.Spider):
    name = "crashing"

    async def start(self):
        raise RuntimeError("no start")
        yield
