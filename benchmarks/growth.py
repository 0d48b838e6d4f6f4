"""What must not grow with the number of URLs or hosts."""

import math
import signal
import time
from contextlib import ExitStack

from benchmarks.harness import cpu_seconds, hit_count, peak_memory, scratch
from tests.support.list_site import list_site
from tests.support.processes import finish

TURN = 1.0  # Seconds.
MILLION = 1_000_000
ROW = {"items": ".row", "field__name": "h2", "field__price": ".price"}


class Crawl:
    """A crawl with its own nginx, which runs only while it is told to."""

    def __init__(self, stack, source, *, keep_alive=True):
        self.folder, template = stack.enter_context(list_site(rows=1, keep_alive=keep_alive))
        self.work = stack.enter_context(scratch())
        values = source(self.work, template)
        self.process = self.work.start_crawl(**values, CONCURRENT_REQUESTS_PER_DOMAIN=16)
        self.peak = self.cpu = self.requests = 0
        self.run_to(1)

    def take_a_turn(self, seconds=TURN):
        self.process.send_signal(signal.SIGCONT)
        until = time.monotonic() + seconds
        while self.process.poll() is None and time.monotonic() < until:
            self.peak = max(self.peak, peak_memory(self.process))
            self.cpu = cpu_seconds(self.process)
            time.sleep(0.05)
        self.process.send_signal(signal.SIGSTOP)
        self.requests = hit_count(self.folder)

    def run_to(self, requests, turn=TURN):
        while self.requests < requests and self.process.poll() is None:
            self.take_a_turn(turn)

    def end(self, pages):
        self.take_a_turn(math.inf)
        finish(self.process)
        assert self.work.summary()["ok"] == pages


def cost_in_turns(crawls, requests):
    """CPU milliseconds for each of the next `requests`. Turns make the machine's drift cancel."""
    before = {crawl: (crawl.cpu, crawl.requests) for crawl in crawls}
    while behind := [crawl for crawl in crawls if crawl.requests < before[crawl][1] + requests]:
        crawl = min(behind, key=lambda crawl: crawl.requests - before[crawl][1])
        assert crawl.process.poll() is None, crawl.process.log()
        crawl.take_a_turn()
    return [1000 * (c.cpu - cpu) / (c.requests - sent) for c, (cpu, sent) in before.items()]


def listed(kind, pages, **more):
    def source(work, template):
        if kind == "range":
            return {"url": template, "pages": f"1-{pages}", **more}
        urls = (template.format(page=n) for n in range(pages))
        return {"file": work.write("urls.txt", urls), **more}

    return source


def million_urls():
    """A whole run of a million URLs from a file, with a row on each page: memory, time and disk."""
    with ExitStack() as stack:
        few = Crawl(stack, listed("file", 2000, **ROW))
        few.end(2000)
        many = Crawl(stack, listed("file", MILLION, **ROW))
        for share in (0.1, 0.5, 0.95):
            many.run_to(share * MILLION, turn=10 * TURN)
            print(f"  {many.peak:.0f} MiB after {many.requests:,} pages", flush=True)
        some = Crawl(stack, listed("file", 30_000, **ROW))
        some.run_to(2000)
        early, late = cost_in_turns([some, many], 20_000)
        many.end(MILLION)
        assert many.work.summary()["items"] == MILLION
        sizes = {path.name: path.stat().st_size / MILLION for path in many.work.folder.iterdir()}
    print(f"  whole runs of 2,000 and of a million: {few.peak:.0f} -> {many.peak:.0f} MiB")
    print(f"  CPU for a page, early and late: {early:.2f} -> {late:.2f} ms ({late / early:.2f}×)")
    del sizes["urls.txt"]
    each = ", ".join(f"{name} {size:.0f}" for name, size in sorted(sizes.items()) if size >= 1)
    print(f"  bytes on disk for a URL: {sum(sizes.values()):.0f} ({each})")


def spread_over(hosts, pages):
    def source(work, template):
        # nginx, as a proxy on loopback, answers for every name; none is ever looked up.
        work.environment["http_proxy"] = template.partition("/list")[0]
        lines = (f"http://host-{n % hosts}.test/{n}" for n in range(pages))
        return {"file": work.write("urls.txt", lines)}

    return source


def hosts():
    """CPU per request: of the first 20,000, which meet every host, and of the next 10,000."""
    # No client keeps 10,000 connections, so each request opens its own.
    shapes = {
        "10 hosts": (10, 35_000),
        "10 hosts again, to show the noise": (10, 35_000),
        "10,000 hosts": (10_000, 25_000),
    }
    with ExitStack() as stack:
        crawls = [Crawl(stack, spread_over(*shape), keep_alive=False) for shape in shapes.values()]
        new, known = cost_in_turns(crawls, 20_000), cost_in_turns(crawls, 10_000)
    for label, crawl, first, later in zip(shapes, crawls, new, known, strict=True):
        ratios = f"{first / new[0]:.2f}× ({first:.2f} ms)  {later / known[0]:.2f}× ({later:.2f} ms)"
        print(f"  {label:34} {ratios}  {crawl.peak:.0f} MiB")
