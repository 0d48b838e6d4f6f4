"""Finds the request behind a list, and checks that it works without the browser."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from scrapy.exceptions import UsageError

from crawler.browser.matching import Match, explains, match, records_in, tables_in
from crawler.browser.relay import Exchange, Relay, endpoint_of
from crawler.browser.templates import Arguments, arguments_of, leads_to, templates, without_noise
from crawler.browser.walk import Walk
from crawler.common.calls import Call
from crawler.detection.paging.claims import find_claims
from crawler.detection.paging.next_call import find_next_call
from crawler.extraction.selectors import Selector
from crawler.job.job import Job
from crawler.listing.behind import Behind, first_call
from crawler.secrets.lifting import Lifted

MOST_STEPS = 30  # A page may show one answer in many steps.
MOST_STEPS_UNEXPLAINED = 3
MOST_CHECKS = 3


class _Found(NamedTuple):
    exchange: Exchange
    match: Match


class _Guess(NamedTuple):
    arguments: Arguments | None
    check: Call | None  # The request that tests it, unless that is the list's first.
    start: int  # The row of the page at which the answer to that must begin.


class Scout:
    """Takes steps until the page's rows are explained by answers to its requests.

    The walk keeps the sheets of those steps, in case the list must be driven after all.
    """

    def __init__(self, walk: Walk, job: Job) -> None:
        self._walk, self._job, self._relay = walk, job, walk.tab.relay
        self._tables: list[list[tuple[dict[str, Any], list[Any]]]] = []  # Of each exchange.

    async def find(self) -> Behind | None:
        walk, chain = self._walk, self._chain()
        while len(chain) < 2 and not self._holds_all(chain):
            most = MOST_STEPS if chain else MOST_STEPS_UNEXPLAINED
            is_in_vain = len(walk.sheets) > most or (walk.sheets[-1].is_linked and not chain)
            if is_in_vain or not await walk.advance(follows_links=True):
                break
            chain = self._chain()
        if not (len(chain) > 1 or self._holds_all(chain)) or not self._is_all_there(chain):
            return None
        selectors = chain[0].match.selectors
        for arguments, check, start in islice(self._guesses(chain), MOST_CHECKS):
            behind = Behind(arguments or {}, selectors)
            if not (arguments and (job := _job_behind(self._job, behind))):
                continue
            if not (fetched := await self._relay.fetch(check or first_call(job), behind.headers)):
                return None
            records = records_in(fetched.page, selectors) if fetched.page else []
            found = match(selectors, records, self._rows)
            if found and found.start == start:
                return behind
        return None

    @property
    def _rows(self) -> list[tuple[str, ...]]:
        return [row for sheet in self._walk.sheets for row in sheet.view.rows]

    def _chain(self) -> list[_Found]:
        """Return the answers that follow one another up to the page's last row."""
        exchanges, rows = self._relay.exchanges or [], self._rows
        self._tables += [tables_in(each.page) for each in exchanges[len(self._tables) :]]
        chains: dict[tuple[str, str], list[_Found]] = {}
        for exchange, tables in zip(exchanges, self._tables, strict=True):
            for found in filter(None, (match(*table, rows) for table in tables)):
                kind = endpoint_of(exchange.call.url), found.selectors["items"]
                chain = chains.setdefault(kind, [])
                if not chain or (chain[-1].match.is_whole and chain[-1].match.end == found.start):
                    chain.append(_Found(exchange, found))
        whole = (chain for chain in chains.values() if chain[-1].match.end == len(rows))
        return max(whole, key=_worth, default=[])

    def _holds_all(self, chain: list[_Found]) -> bool:
        """Say whether one answer has the whole list, through which the page then leafs itself."""
        walk = self._walk
        if len(chain) != 1 or chain[0].match.start or len(walk.sheets) < 2 or walk.error:
            return False
        first, last = walk.sheets[0].view, walk.sheets[-1].view
        total = find_claims(first.page, first.items, len(first.rows)).total
        if total is not None:
            return total == len(chain[0].match.records)
        is_open = find_claims(last.page, last.items, len(last.rows)).unfollowed
        return walk.is_over and chain[0].match.is_whole and not is_open

    def _is_all_there(self, chain: list[_Found]) -> bool:
        own = [found.exchange.page for found in chain]
        others = [each.page for each in self._relay.exchanges or () if each.page not in own]
        return explains(chain[0].match, self._rows, others)

    def _guesses(self, chain: list[_Found]) -> Iterator[_Guess]:
        """`next=auto` comes first, since it also knows how such an answer tells its list's end."""
        (first, answer), found = chain[0]
        second = chain[1].exchange.call if chain[1:] else first
        plain = without_noise(first, second)
        as_it_is = (arguments := arguments_of(plain)) and arguments | {"next": "auto"}
        if len(chain) == 1:
            yield _Guess(as_it_is, None, 0)
            return
        guess = find_next_call(answer, plain, Selector.parse("items", found.selectors["items"]))
        if guess and not found.start and leads_to(plain, guess, second):
            yield _Guess(as_it_is, guess, found.end)
        for template in templates(first, answer, second, range(found.start, found.end)):
            yield _Guess(template, None, 0)


async def still_works(behind: Behind, job: Job, relay: Relay) -> bool:
    """Say whether a request that an earlier run found gives rows, and fills its columns."""
    turned = _job_behind(job, behind)
    fetched = await relay.fetch(first_call(turned), behind.headers) if turned else None
    records = records_in(fetched.page, behind.selectors) if fetched and fetched.page else []
    filled = {name for record in records for name, value in record.items() if value is not None}
    return bool(records) and 2 * len(filled) >= len(records[0])


def _job_behind(job: Job, behind: Behind) -> Job | None:
    """What a site has written must not name a secret, nor put an account's token in our files."""
    if job.is_signed_in and Lifted(behind.applied_to({})).secrets:
        return None
    try:
        turned = Job.of(behind.applied_to(job.values) | behind.selectors)
    except UsageError:
        return None
    is_another = first_call(turned) != first_call(job)
    return turned if is_another and turned.variables <= job.variables else None


def _worth(chain: list[_Found]) -> tuple[int, int]:
    """Prefer more rows, then more columns: a list of suggestions may have the same names."""
    return sum(found.match.shown for found in chain), len(chain[0].match.selectors)
