"""How closely the crawl keeps to a rate, as the server sees it."""

import heapq
import signal
import time
from collections import Counter
from itertools import product
from statistics import mean
from types import SimpleNamespace

from benchmarks.growth import spread_over
from benchmarks.harness import alternating, cpu_seconds, scratch
from benchmarks.trials import run_side_by_side
from tests.support import shop
from tests.support.list_site import list_site
from tests.support.processes import finish, free_port, nginx_hits, redis_server, wait_until
from tests.support.site import Reply, Site, average_rate, busiest, redirect, status


def describe(label, hits):
    return f"{label:28} {average_rate(hits):.2f}/s, busiest second {busiest(hits)}"


def rate():
    """THROTTLE_RATE=20 in four situations."""
    situations = {
        "steady": lambda hit: None,
        "redirects": lambda hit: redirect(f"/to/{hit.page}") if hit.page % 2 else None,
        "slow, then fast": lambda hit: Reply(delay=2 * (20 < hit.page < 27)),
        "after a 2 s stall": lambda hit: None,
    }
    for label, respond in situations.items():
        with Site(respond) as site, scratch() as work:
            crawl = work.start_crawl(url=site.template, pages="1-120", THROTTLE_RATE=20)
            if "stall" in label:
                wait_until(lambda: len(site.hits) > 20)
                crawl.send_signal(signal.SIGSTOP)
                time.sleep(2)
                crawl.send_signal(signal.SIGCONT)
            finish(crawl)
            held_up = "stall" in label or "slow" in label
            after = site.hits[30:] if held_up else site.pages
            yield f"{label:28} {average_rate(after):.2f}/s, busiest second {busiest(site.hits)}"


def open_range():
    """pages=1- over 200 pages that take 0.3 s each, at THROTTLE_RATE=10, and over three pages."""
    for length, ending in product((200, 3), ("404", "no rows")):

        def respond(hit, length=length, ending=ending):
            is_past = hit.page > length
            page = shop.list_page(hit.page, rows=0 if is_past else 3)
            return Reply(page, 404 if is_past and ending == "404" else 200, delay=0.3)

        with Site(respond) as site, scratch() as work:
            work.crawl(url=site.template, pages="1-", THROTTLE_RATE=10, **shop.ROWS)
            assert len(work.lines("items")) == 3 * length
        past = sum(hit.page > length for hit in site.pages)
        rate = average_rate(site.pages[:length])
        whole = length / (site.pages[-1].at - site.pages[0].at)
        yield f"{length:3} pages, {ending:8} {rate:.2f}/s ({whole:.2f} in all), {past} past it"


def high_rate():
    """THROTTLE_RATE=200 against nginx, with 6 and with 16 in flight. Every run's average."""

    def run(places):
        with list_site() as (folder, template), scratch() as work:
            limits = {"THROTTLE_RATE": 200, "CONCURRENT_REQUESTS_PER_DOMAIN": places}
            work.crawl(url=template, pages="1-3000", **limits)
            hits = [SimpleNamespace(at=at) for at, _, _ in nginx_hits(folder)]
        return average_rate(hits), busiest(hits)

    for (places,), runs in alternating(run, [(6,), (16,)]).items():
        rates = ", ".join(f"{rate:.1f}/s" for rate, _ in sorted(runs))
        yield f"{places:2} in flight  {rates}; busiest second {max(most for _, most in runs)}"


def idle():
    """The share of a core that a paused crawl uses."""

    def measure(label, crawl, site, hosts):
        wait_until(lambda: len(site.pages) >= hosts)
        time.sleep(2)
        before = cpu_seconds(crawl)
        time.sleep(10)
        return f"{label:28} {(cpu_seconds(crawl) - before) / 10:.2%}"

    def refuse(hit):
        return status(429, Retry_After=600)

    with Site(refuse) as site, scratch() as work:
        yield measure(
            "one host", work.start_crawl(url=site.template, pages="1-1000000000"), site, 1
        )
    with Site(refuse) as site, scratch() as work:
        values = spread_over(3000, 3000)(work, site.template)
        yield measure("3,000 hosts", work.start_crawl(**values, ROBOTSTXT_OBEY=False), site, 3000)


def other_hosts():
    """The rate of a host at 20/s whose 60 URLs come after those of hosts that must wait."""
    waiting = {
        "200 URLs, paused": lambda: [Site(lambda hit: status(429, Retry_After=600))],
        "200 URLs, Crawl-delay: 10": lambda: [Site(robots="User-agent: *\nCrawl-delay: 10")],
        "40 paused hosts": lambda: [
            Site(lambda hit: status(429, Retry_After=600)) for _ in range(40)
        ],
    }
    for label, make in waiting.items():
        slow = make()
        with Site() as site, scratch() as work:
            urls = [s.template.format(page=n) for s in slow for n in range(200 // len(slow))]
            urls += [site.template.format(page=n) for n in range(60)]
            work.start_crawl(file=work.write("urls.txt", urls), THROTTLE_HOST_RATE=20)
            wait_until(lambda: len(site.pages) == 60)
            yield describe(label, site.pages)
        for other in slow:
            other.__exit__()


def quota():
    """A truthful quota of 30 every 2 s, with no ceiling."""
    used = Counter()

    def respond(hit):
        with site.lock:
            window = time.time() // 2
            used[window] += 1
            left = 30 - used[window]
        headers = {"X-RateLimit-Remaining": max(left, 0), "X-RateLimit-Reset": int(2 * window + 2)}
        return Reply(status=429 if left < 0 else 200, headers=headers, delay=0.03)

    with Site(respond) as site, scratch() as work:
        work.crawl(url=site.template, pages="1-240")
    whole = range(int(min(used)) + 1, int(max(used)))  # The run covers only part of the others.
    share = mean(used[window] for window in whole) / 30
    yield f"refused {sum(hit.status == 429 for hit in site.hits)}, quota used {share:.0%}"


def distress():
    """Four workers of 0.1 s behind an unbounded queue, with 32 allowed in flight."""
    free_at = [0.0] * 4

    def respond(hit):
        with site.lock:
            end = max(heapq.heappop(free_at), time.time()) + 0.1
            heapq.heappush(free_at, end)
        return Reply(delay=end - time.time())

    with Site(respond) as site, scratch() as work:
        limits = {"CONCURRENT_REQUESTS": 32, "CONCURRENT_REQUESTS_PER_DOMAIN": 32}
        work.crawl(url=site.template, pages="1-800", **limits)
    seconds = max(hit.answered_at for hit in site.pages) - site.pages[0].at
    latency = mean(hit.answered_at - hit.at for hit in site.pages)
    yield f"{800 / seconds / 40:.0%} of capacity, at {latency / 0.1:.2f}× idle latency"


def ban():
    """Requests to a site after it starts to answer 403 to everything, at default settings."""
    with Site(lambda hit: status(403) if len(site.pages) > 50 else None) as site, scratch() as work:
        work.crawl(url=site.template, pages="1-2000", code=4)
        yield f"{len(site.pages) - 50}"


def three_jobs():
    """Three processes at THROTTLE_RATE=20 against one host, while all three are running."""
    port = free_port()
    with redis_server(port):
        for label, store in {"SQLite": None, "Redis": f"redis://127.0.0.1:{port}"}.items():
            with Site(lambda hit: Reply(delay=0.1)) as site, scratch() as work:
                values = {"pages": "1-80", "THROTTLE_RATE": 20, "THROTTLE_STORE": store}
                urls = {name: f"{site.url}/{name}?page={{page}}" for name in "abc"}
                jobs = [work.another(name).start_crawl(url=u, **values) for name, u in urls.items()]
                for job in jobs:
                    finish(job)
            times = [[hit.at for hit in site.pages if hit.path == f"/{name}"] for name in "abc"]
            together = [
                h for h in site.hits if max(map(min, times)) <= h.at <= min(map(max, times))
            ]
            yield describe(label, together)
            shares = [count / len(together) for count in Counter(h.path for h in together).values()]
            each = " ".join(f"{share:.0%}" for share in shares)
            yield f"  peak in flight {site.peak_in_flight}, shares {each}"


def reporting(case):
    return lambda name: "\n      ".join([case.__doc__, *case()])


MOSTLY_WAITING = [ban, open_range, quota, distress]
FINELY_TIMED = [rate, high_rate, idle, other_hosts, three_jobs]
CASES = {case.__name__: reporting(case) for case in MOSTLY_WAITING + FINELY_TIMED}

if __name__ == "__main__":
    run_side_by_side(__doc__, CASES, alone=[case.__name__ for case in FINELY_TIMED])
