"""What start-up, parsing, Redis and many hosts each cost."""

import math
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from itertools import pairwise
from statistics import quantiles

from benchmarks.compare import STOCK, launch
from benchmarks.growth import hosts, listed
from benchmarks.harness import alternating, medians, peak_memory, run_cases, scratch
from crawler.budget.exchange import Exchange, HostUpdate
from crawler.budget.stores import open_store
from crawler.budget.stores.base import StoreBusy
from crawler.pacing.answers import Answer, Kind, Ticket
from crawler.pacing.bucket import NEVER, Ceiling
from crawler.pacing.host import Why
from tests.support import shop
from tests.support.list_site import list_site
from tests.support.processes import finish, free_port, nginx_hits, redis_server, wait_until
from tests.support.site import Site


def start_up():
    """Seconds to the first request: from the launch of Python, and from the start of the run."""

    def run(kind, pages):
        if not pages:
            launched = time.time()
            subprocess.run([sys.executable, "-c", f"{kind}, os; os._exit(0)"], check=True)
            return (time.time() - launched,)
        with list_site(rows=1) as (folder, template), scratch() as work:
            values = {} if kind == STOCK else listed(kind, pages)(work, template)
            launched = time.time()
            crawl = (
                work.start_crawl(**values) if values else launch(kind, work, template, pages, "")
            )
            first = float(wait_until((folder / "access.log").read_text).split()[0])
            if kind == STOCK:
                return (first - launched,)
            crawl.terminate()
            finish(crawl, code=3)
            began = datetime.fromisoformat(work.summary()["started_at"]).timestamp()
            return first - launched, first - began

    sources = [(STOCK, 2000), ("range", 2000), ("range", 10**9), ("file", 200_000)]
    for (kind, pages), runs in alternating(run, [("import scrapy.cmdline", 0), *sources]).items():
        figures = (f"{seconds:.2f} s" for seconds in medians(runs))
        print(f"  {kind:21} {pages:13,}", *figures, sep="  ")


def searches():
    """Ten searches against a million: seconds to the first request, and MiB after 2,000 pages."""

    def run(*counts):
        each = {f"each__v{n}": ",".join(map(str, range(count))) for n, count in enumerate(counts)}
        with Site(lambda hit: shop.list_page(hit.page)) as site, scratch() as work:
            url = site.template + "".join(f"&v{n}={{v{n}}}" for n in range(len(counts)))
            launched = time.time()
            crawl = work.start_crawl(url=url, pages="1-", **shop.ROWS, **each)
            wait_until(lambda: len(site.hits) > 2000)
            return site.hits[0].at - launched, peak_memory(crawl)

    for counts, runs in alternating(run, [(10,), (100, 100, 100)]).items():
        seconds, memory = medians(runs)
        print(f"  {math.prod(counts):9,} searches  {seconds:.2f} s  {memory:.0f} MiB")


def parse_processes():
    """40 pages of 1 MB, at a rate too high for one process: seconds, and the 10-90% gaps."""
    fields = {"items": ".row", "field__name": "h2", "field__price": ".price"}
    results, rate = [], 0
    for processes in (0, 0, 2):  # The first, unthrottled, shows what one process can do.
        with list_site(rows=2700) as (folder, template), scratch() as work:
            values = {"THROTTLE_RATE": rate, "PARSE_PROCESSES": processes, **fields}
            work.crawl(url=template, pages="1-40", **values)
            gaps = quantiles((b[0] - a[0] for a, b in pairwise(nginx_hits(folder))), n=10)
            results.append(
                sorted((i["url"].partition("?")[2], i["name"]) for i in work.lines("items"))
            )
            seconds = work.summary()["seconds"]
        rate = rate or round(1.25 * 40 / seconds, 2)
        print(f"  {processes} processes  {seconds:.1f} s  gaps {gaps[0]:.3f}-{gaps[-1]:.3f} s")
    assert results[0] == results[1] == results[2]


def admit_for_three_seconds(url, key):
    store, count, until = open_store(url), 0, time.monotonic() + 3
    answers = [(Ticket(1, 0, 1, False), Answer(Kind.SERVED, 200, latency=0.1))]
    update = HostUpdate(key, Ceiling(), 0, 1, answers, 0, Why.BACKOFF, None)
    exchange = Exchange(f"job-{time.monotonic()}", [update], Ceiling(), 1, None, NEVER, 0)
    while time.monotonic() < until:
        try:
            count += len(store.update(exchange.keys, exchange).by_host[0].tickets)
        except StoreBusy:
            time.sleep(0.002)
    return count / 3


def redis_admissions():
    """Admissions a second through Redis on loopback, one admission and one answer per exchange."""
    port = free_port()
    with redis_server(port), ProcessPoolExecutor(4) as pool:
        for label, keys in {
            "1 job": "a",
            "4 jobs, one host": "bbbb",
            "4 jobs, 4 hosts": "cdef",
        }.items():
            rates = pool.map(
                admit_for_three_seconds, [f"redis://127.0.0.1:{port}"] * len(keys), keys
            )
            print(f"  {label:18} {sum(rates):.0f}/s")


if __name__ == "__main__":
    run_cases([start_up, searches, parse_processes, redis_admissions, hosts])
