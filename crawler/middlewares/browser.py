"""Treats a link, a cookie and a refresh as a browser does, where Scrapy would not."""

import re
from urllib.parse import urldefrag

from scrapy import Request
from scrapy.downloadermiddlewares.redirect import MetaRefreshMiddleware
from scrapy.http import Response, TextResponse
from scrapy.utils.response import get_meta_refresh

from crawler.core.verdict import Reader

LONGEST_NOTICE = 10  # Seconds. A page that stays longer than this is there to be read.

_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_DOT_SEGMENT = re.compile(r"^[^?#]*/\.\.?(?:[/?#]|$)")


class BrowserMiddleware:
    """`verbatim_url` changes a request's fingerprint, so only the download handler may see it."""

    def process_request(self, request: Request) -> None:
        # Without it aiohttp undoes escapes; with it, it would not resolve `/../`.
        if "%" in request.url and not _DOT_SEGMENT.match(request.url):
            request.meta["verbatim_url"] = True

    def process_response(self, request: Request, response: Response) -> Response:
        request.meta.pop("verbatim_url", None)
        if cookies := response.headers.getlist("Set-Cookie"):
            response.headers["Set-Cookie"] = [c for c in cookies if not _CONTROL_BYTE.search(c)]
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        request.meta.pop("verbatim_url", None)


class RefreshMiddleware(MetaRefreshMiddleware):
    """Follows a refresh only from a page that is no more than a signpost."""

    async def process_response(  # type: ignore[override]
        self, request: Request, response: Response
    ) -> Request | Response:
        if not isinstance(response, TextResponse) or "refresh" not in response.text[:4096].lower():
            return response  # As far as Scrapy would look, and much sooner.
        onward = super().process_response(request, response)
        if not isinstance(onward, Request):
            return onward
        is_long = (get_meta_refresh(response)[0] or 0) > LONGEST_NOTICE
        is_reload = urldefrag(onward.url).url == urldefrag(request.url).url
        if not (is_long or is_reload):
            return onward
        assert isinstance(self.crawler.spider, Reader)
        has_content = await self.crawler.spider.finds_content(request, response)
        if not is_reload:
            return onward if has_content is False else response
        # Some sites set a cookie, and then reload to show the page.
        is_new = request.url not in request.meta.get("redirect_urls", ())
        is_gate = is_new and not is_long and bool(response.headers.getlist("Set-Cookie"))
        return onward if is_gate and not has_content else response
