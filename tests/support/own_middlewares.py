"""A user's middlewares, which note what their neighbours have done by the time of their turn."""

from scrapy import Request


class Early:
    header = "X-Early"

    def process_request(self, request):
        request.headers[self.header] = str("User-Agent" in request.headers)

    async def process_spider_output(self, response, result):
        async for value in result:
            if isinstance(value, Request):
                value.headers[f"{self.header}-Output"] = str("Referer" in value.headers)
            yield value


class Late(Early):
    header = "X-Late"
