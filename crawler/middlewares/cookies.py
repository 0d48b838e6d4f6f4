"""Fills Scrapy's cookie jars from a file, and keeps their number bounded."""

from http.cookiejar import Cookie

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

from crawler.common.urls import name_of_host
from crawler.extensions.lifecycle import Component
from crawler.secrets.cookie_file import is_for
from crawler.tasks import task_of

MOST_JARS = 1000  # Far more than run side by side.


class OldJarsMiddleware(Component):
    """Forgets the cookies of searches that are long over."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    def process_request(self, request: Request) -> None:
        if cookies := self._crawler.get_downloader_middleware(CookiesMiddleware):
            jars, name = cookies.jars, request.meta.get("cookiejar")
            if name in jars:
                jars[name] = jars.pop(name)  # The first is the one unused for longest.
            if len(jars) > MOST_JARS:
                del jars[next(iter(jars))]


class SavedCookiesMiddleware(Component):
    """`cookies=FILE`. A browser saves those of all sites, so only named hosts get theirs."""

    def __init__(self, crawler: Crawler, cookies: list[Cookie]) -> None:
        self._crawler, self._cookies = crawler, cookies
        self._homes: set[str] = set()

    def process_request(self, request: Request) -> None:
        if (task := task_of(request)) is None or task.home in self._homes:
            return
        self._homes.add(task.home)
        if middleware := self._crawler.get_downloader_middleware(CookiesMiddleware):
            for cookie in self._cookies:
                if is_for(cookie, name_of_host(task.home)):
                    middleware.jars[None].set_cookie(cookie)
