"""Scrapy's middlewares that drop requests without a signal, made to say so."""

from scrapy import Request
from scrapy.http import Response
from scrapy.spidermiddlewares import depth, urllength

from crawler.core.signals import request_turned_away
from crawler.items import FailedUrl, SkippedUrl


class DepthMiddleware(depth.DepthMiddleware):
    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        kept = super().get_processed_request(request, response)
        if kept is None:
            skip = SkippedUrl("depth")
            self.crawler.signals.send_catch_log(request_turned_away, request=request, outcome=skip)
        return kept


class UrlLengthMiddleware(urllength.UrlLengthMiddleware):
    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        kept = super().get_processed_request(request, response)
        if kept is None:
            error = f"The URL is longer than URLLENGTH_LIMIT ({self.maxlength} characters)."
            fail = FailedUrl("invalid_url", error)
            self.crawler.signals.send_catch_log(request_turned_away, request=request, outcome=fail)
        return kept
