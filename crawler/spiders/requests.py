"""Makes the requests of `list_pages`. Text that cannot be one is recorded, never dropped."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from scrapy import Request
from w3lib.url import add_or_replace_parameter

from crawler.common.text import printable
from crawler.common.urls import host_of, url_problem
from crawler.core import meta
from crawler.extensions.recorder import Recorder
from crawler.listing.environment import keeping_placeholders
from crawler.listing.searches import name_of
from crawler.listing.template import CURSOR, PAGE, Call, Unfit
from crawler.sources import sitemaps
from crawler.spiders.place import Place
from crawler.spiders.start import Beginning, Start

FOLLOW_UP_PRIORITY = 1  # Before further start URLs, so that rows are completed early.
_FOR_HEADERS = (meta.HEADERS, meta.HOME, "cookiejar")


class RequestMaker:
    def __init__(self, spider: Any, source: Start) -> None:
        """`spider` has the callbacks."""
        self._spider, self._source, self._arguments = spider, source, source.arguments
        self.recorder: Recorder | None = None  # `scrapy parse` has none.

    def first(self, beginning: Beginning) -> Request | None:
        """Return a start request, unless it is another shard's."""
        where, url, columns, number, is_numbered = beginning
        place = Place(
            name=name_of(columns), columns=columns, number=number if is_numbered else None
        )
        try:
            call = self._fill(place, {PAGE: number})
        except Unfit as error:
            if place.name in self._arguments.shard and self.recorder:
                self.recorder.reject(place.name, f"{where}: {error}.")
            return None
        call = call._replace(url=call.url if url is None else url)
        share = place.name if place.name and url is None else call.url + (call.body or "")
        if "lists" not in self._arguments.values and share not in self._arguments.shard:
            return None
        request = self._request(call, place, where)
        if request and "lists" in self._arguments.values:
            request.callback = self._spider.parse_lists
        elif request and is_numbered:
            request.meta[meta.DUPLICATE_MEANS] = "past_end"
        return request

    def category(self, url: str, text: str, start: Place) -> Request | None:
        """Return the request for the first page of a list that a start page links to."""
        is_ours = not url_problem(url) and url in self._arguments.shard
        if not (is_ours and self.may_follow(url, start.home)):
            return None
        name = f"{name_of(start.columns)} {url}".strip()
        place = Place(start.home, name, start.columns | {"list": text})
        return self._request(self._get(url, place), place)

    def numbered(self, place: Place) -> Request | None:
        return self._later(self._fill(place, {PAGE: place.number}), place)

    def with_cursor(self, asked: Request, place: Place, cursor: Any) -> Request | None:
        """Raises Unfit."""
        if not (name := self._arguments.values.get("cursor")):
            return self._later(self._fill(place, {CURSOR: cursor}), place)
        url = add_or_replace_parameter(asked.url, name, str(cursor))
        return self.repeated(asked, keeping_placeholders(asked.url, url), place)

    def repeated(self, asked: Request, url: str, place: Place) -> Request | None:
        """Return a request like the last one, with its body if it had one, to another URL."""
        call = self._get(url, place)
        if asked.method == "POST":
            kind = (asked.headers.get("Content-Type") or b"").decode()
            call = call._replace(body=asked.body.decode(), content_type=kind)
        return self._later(call, place)

    def linked(self, url: str, place: Place) -> Request | None:
        return self._later(self._get(url, place), place)

    def detail(self, link: str | None, item: dict[str, Any], place: Place) -> Request | None:
        if not link or url_problem(link) or not self.may_follow(link, place.home):
            return None
        if request := self._request(self._get(link, place), Place(place.home)):
            request.callback = self._spider.parse_detail
            request.cb_kwargs.clear()
            request.cb_kwargs["item"] = item
            request.meta.update(self._session(place))
            # Two rows may share a detail page, and each must become an item.
            request.dont_filter, request.priority = True, FOLLOW_UP_PRIORITY
        return request

    def file(
        self, link: str, item: dict[str, Any], skipped: Sequence[str], asked: Request
    ) -> Request | None:
        """A file may lie on any host. `asked` is the request that last had the item."""
        if request := self._request(Call(link, None, "", {}), Place()):
            request.callback, request.errback = self._spider.parse_file, self._spider.file_failed
            request.cb_kwargs.update(item=dict(item), link=link, skipped=list(skipped))
            request.meta.update({k: asked.meta[k] for k in _FOR_HEADERS if k in asked.meta})
            request.meta[meta.FILE_TICKET] = uuid4().hex
            # As in a browser: another host is not told the search, or a key in its URL.
            request.meta["referrer_policy"] = "strict-origin-when-cross-origin"
            # Before other rows' details, so that few items wait.
            request.dont_filter, request.priority = True, FOLLOW_UP_PRIORITY + 1
        return request

    def sitemap(self, url: str) -> Request | None:
        if request := self._request(self._get(url, Place()), Place()):
            request.callback = self._spider.parse_sitemap
            request.meta.update(download_maxsize=sitemaps.MOST_BYTES, download_warnsize=0)
        return request

    def may_follow(self, url: str, home: str) -> bool:
        """Links lead only to hosts that the user named. Any other is recorded as skipped."""
        if not host_of(url) or self._source.names(host_of(url), home):
            return True
        if self.recorder:
            self.recorder.skip(url, "offsite")
        return False

    def _fill(self, place: Place, paging: dict[str, Any]) -> Call:
        return self._arguments.template.knowing(place.columns).fill(place.columns | paging)

    def _get(self, url: str, place: Place) -> Call:
        if not (template := self._arguments.template).headers:
            return Call(url, None, "", {})
        return Call(url, None, "", template.knowing(place.columns).fill_headers(place.columns))

    def _later(self, call: Call, place: Place) -> Request | None:
        """Return the request for a later page of a list."""
        if request := not url_problem(call.url) and self._request(call, place):
            request.priority = FOLLOW_UP_PRIORITY
            request.meta[meta.DUPLICATE_MEANS] = "past_end"
        return request or None

    def _request(self, call: Call, place: Place, where: str = "The link") -> Request | None:
        url, spider = call.url, self._spider
        try:
            if problem := url_problem(url) or ("\ufffd" in url and "has bytes that are not text"):
                return self._reject(url, where, problem)
            state = place.as_arguments()
            request = Request(url, spider.parse, errback=spider.page_failed, cb_kwargs=state)
        except ValueError as error:
            return self._reject(url, where, f"is malformed ({error})")
        if call.body is not None:
            headers = {"Content-Type": call.content_type}
            request = request.replace(method="POST", body=call.body, headers=headers)
            request.meta[meta.IS_QUERY] = True
        if request.url != url:
            request.meta[meta.INPUT_URL] = url
        if place.columns:
            request.meta.update(self._session(place) | {meta.SEARCH: place.name})
        if call.headers:
            request.meta[meta.HEADERS] = call.headers
        if call.headers or self._arguments.environment:
            request.meta[meta.HOME] = place.home or host_of(url)
        return request

    def _session(self, place: Place) -> dict[str, str]:
        return {"cookiejar": place.name} if self._arguments.has_sessions else {}

    def _reject(self, url: str, where: str, problem: str) -> Request | None:
        if self.recorder:
            self.recorder.reject(url, f"{where} ({printable(url, 100)!r}) {problem}.")
        return None
