"""Keeps every hop away from private addresses that the user did not name."""

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.asyncio import run_in_thread

from crawler import meta
from crawler.common.urls import host_of, name_of_host
from crawler.compat import downloader
from crawler.extensions.lifecycle import Component
from crawler.sessions.addresses import AddressGuard
from crawler.signals import warning_raised
from crawler.tasks import task_of
from crawler.verdicts.failures import Skip

PRIVATE = "private_address"


class HostsMiddleware(Component):
    """It comes before robots.txt is asked for. Behind a proxy, only its own look-up can judge."""

    def __init__(self, crawler: Crawler, guard: AddressGuard) -> None:
        self._crawler, self._guard = crawler, guard
        self._reported: set[str] = set()
        crawler.signals.connect(self._opened, signals.spider_opened)

    async def process_request(self, request: Request) -> Response | None:
        home = task.home if (task := task_of(request)) else ""
        self._guard.add(home)
        name = name_of_host(host_of(request.url))
        if self._guard.is_named(name) or await run_in_thread(self._guard.admits, name, home):
            return None
        if request.meta.get(meta.ASIDE) != meta.ROBOTS:
            raise self._refusal(name)
        self._warn(name, "robots.txt, which is read as if there were none,")
        return Response(request.url, status=404)

    def _opened(self) -> None:
        downloader.check_connections(self._crawler.engine, self._check)

    def _check(self, host: str, address: str) -> None:
        if not self._guard.may_connect(name := host.lower().strip("[]"), address):
            raise self._refusal(name)

    def _refusal(self, name: str) -> Skip:
        self._warn(name, "A link or a redirect")
        return Skip(PRIVATE)

    def _warn(self, name: str, what: str) -> None:
        if (text := f"{what} leads to {advice_on(name)}") not in self._reported:
            self._reported.add(text)
            self._crawler.signals.send_catch_log(warning_raised, text=text)


def advice_on(name: str) -> str:
    host = f"[{name}]" if ":" in name else name
    return f"{host}, a private address that you did not name. To fetch it, give -a hosts={host}."
