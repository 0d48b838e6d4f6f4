"""What grows with the size of a crawl, and what must not."""

import time
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from itertools import pairwise
from statistics import quantiles

from benchmarks.harness import cpu_seconds, hit_count, list_site, peak_memory, run_cases, scratch
from crawler.budget.exchange import Errand, Exchange
from crawler.budget.stores import open_store
from crawler.budget.stores.base import StoreBusy
from crawler.pacing.answers import Answer, Kind, Ticket
from crawler.pacing.bucket import NEVER
from crawler.pacing.host import Why
from crawler.pacing.sharing import Ceiling
from tests.support.kills import killed_five_times
from tests.support.processes import finish, free_port, nginx_hits, redis_server, wait_until

FAST = {"CONCURRENT_REQUESTS_PER_DOMAIN": 16}


def source(kind, work, template, pages):
    if kind == "range":
        return {"url": template, "pages": f"1-{pages}"}
    return {"file": work.write("urls.txt", (template.format(page=n) for n in range(pages)))}


def measure(crawl):
    """Return a crawl's peak MiB and CPU seconds."""
    peak = cpu = 0
    while crawl.poll() is None:
        peak, cpu = max(peak, peak_memory(crawl)), cpu_seconds(crawl)
        time.sleep(0.1)
    finish(crawl)
    return peak, cpu


def urls():
    """Whole runs: peak memory, and CPU time per page with start-up included."""
    for kind, sizes in {"range": (2000, 20_000, 200_000), "file": (2000, 200_000)}.items():
        for pages in sizes:
            with list_site(rows=1) as (_, template), scratch() as work:
                peak, cpu = measure(work.start_crawl(**source(kind, work, template, pages), **FAST))
                assert work.summary()["ok"] == pages
            print(f"  {kind:6} {pages:7,}  {peak:.0f} MiB  {1000 * cpu / pages:.2f} ms", flush=True)


def hosts():
    """15,000 URLs on 10,000 and on 10 hosts. CPU time per request: in all, and for known hosts."""
    for count in (10_000, 10):
        # nginx, as a proxy on loopback, answers for every name; none is ever looked up.
        with list_site(rows=1) as (folder, template), scratch() as work:
            work.environment["http_proxy"] = template.partition("/list")[0]
            lines = (f"http://host-{n % count}.test/{n}" for n in range(15_000))
            crawl = work.start_crawl(file=work.write("urls.txt", lines))
            requests, marks = 15_000 + count, []
            for left in (4500, 500):  # By then every host has had its first page.
                while (hits := hit_count(folder)) < requests - left and crawl.poll() is None:
                    time.sleep(0.2)
                marks.append((cpu_seconds(crawl), hits))
            peak, cpu = measure(crawl)
            assert work.summary()["ok"] == 15_000
        late = 1000 * (marks[1][0] - marks[0][0]) / (marks[1][1] - marks[0][1])
        overall = 1000 * cpu / requests
        print(f"  {count:6,} hosts  {overall:.2f} ms  {late:.2f} ms  {peak:.0f} MiB", flush=True)


def start_up():
    """Seconds to the first request: from the launch of Python, and from the start of the run."""
    for kind, pages in (("range", 2000), ("range", 10**9), ("file", 200_000)):
        with list_site(rows=1) as (folder, template), scratch() as work:
            values, log = source(kind, work, template, pages), folder / "access.log"
            launched = time.time()
            crawl = work.start_crawl(**values)
            wait_until(log.read_text)
            first = float(log.read_text().split()[0])
            crawl.terminate()
            finish(crawl, code=3)
            began = datetime.fromisoformat(work.summary()["started_at"]).timestamp()
            print(f"  {kind:6} {pages:13,}  {first - launched:.2f} s  {first - began:.2f} s")
    with scratch() as work:
        work.program, launched = "scrapy", time.time()
        work.run("version")
        print(f"  `scrapy version` alone takes {time.time() - launched:.2f} s")


def parse_processes():
    """40 pages of 1 MB, at a rate too high for one process: seconds, and the 10-90% gaps."""
    fields = {"items": ".row", "field__name": "a", "field__price": ".price"}
    results, rate = [], 0
    for processes in (0, 0, 2):  # The first, unthrottled, shows what one process can do.
        with list_site(rows=1000) as (folder, template), scratch() as work:
            page = folder / "page.html"
            page.write_text(page.read_text().replace("<p>", "<p>" + "<b>word</b> " * 72))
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


def kills():
    """20 seeded crawls of 2,100 pages, each killed five times. The work that is done twice."""
    worst = 0
    for seed in range(20):
        with scratch() as work:
            worst = max(worst, *killed_five_times(work, seed))
    print(f"  every item once in all 20; at most {worst:.2f} s of work repeated after a kill")


def admit_for_three_seconds(url, key):
    store, count, until = open_store(url), 0, time.monotonic() + 3
    answers = [(Ticket(1, 0, 1, False), Answer(Kind.SERVED, 200, latency=0.1))]
    errand = Errand(key, Ceiling(), 0, 1, answers, 0, Why.BACKOFF, None)
    exchange = Exchange(f"job-{time.monotonic()}", [errand], Ceiling(), 1, None, NEVER, 0)
    while time.monotonic() < until:
        try:
            count += len(store.update(exchange.keys, exchange).outlooks[0].tickets)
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
    run_cases([start_up, parse_processes, redis_admissions, hosts, urls, kills])
