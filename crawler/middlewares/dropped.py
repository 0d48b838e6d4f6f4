"""Scrapy's middlewares that drop requests without a signal, made to leave an outcome."""

from scrapy import Request
from scrapy.http import Response
from scrapy.spidermiddlewares import depth, urllength

from crawler.extensions.outcomes import Outcomes
from crawler.items import FailedUrl, SkippedUrl


class DepthMiddleware(depth.DepthMiddleware):
    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        kept = super().get_processed_request(request, response)
        if kept is None:
            Outcomes.from_crawler(self.crawler).dropped(request, SkippedUrl("depth"))
        return kept


class UrlLengthMiddleware(urllength.UrlLengthMiddleware):
    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        kept = super().get_processed_request(request, response)
        if kept is None:
            error = f"The URL is longer than URLLENGTH_LIMIT ({self.maxlength} characters)."
            Outcomes.from_crawler(self.crawler).dropped(request, FailedUrl("invalid_url", error))
        return kept
