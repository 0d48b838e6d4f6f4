"""What `render` costs: a request that was found, and a list that must be driven."""

import time
from contextlib import suppress

import psutil

from benchmarks.harness import run_cases, scratch
from tests.browser.shops import AUTO, Signed, VueLoadMore, names_in
from tests.support.processes import finish
from tests.support.site import Site


def watch(process, until=lambda: False):
    """Return the CPU seconds and the peak MiB (proportional) of a crawl and all that it starts."""
    root, seconds, peak = psutil.Process(process.pid), {}, 0
    while process.poll() is None and not until():
        size = 0
        with suppress(psutil.Error):
            for each in (root, *root.children(recursive=True)):
                with suppress(psutil.Error):
                    seconds[each.pid] = sum(each.cpu_times()[:2])
                    size += each.memory_full_info().pss
        peak = max(peak, size)
        time.sleep(0.1)
    return sum(seconds.values()), peak / 2**20


def found():
    """200 pages behind a Vue list, against the same API crawled by hand."""
    shop = VueLoadMore(count=2000)

    def run(path, **arguments):
        with Site(shop) as site, scratch() as work:
            crawl = work.start_crawl(url=site.url + path, **arguments)
            seconds, _ = watch(crawl)
            finish(crawl)
            assert names_in(work) == shop.names
            return sum(hit.path == "/api" for hit in site.hits), seconds

    by_hand = {"items": "products", "next": "auto", "header.X-Shop-Token": shop.token}
    (own, own_cpu), (ours, our_cpu) = run("/api?page=1", **by_hand), run("/shop", **AUTO)
    print(f"  {ours} list requests against {own}; {our_cpu:.1f} s of CPU against {own_cpu:.1f} s")


def driven():
    """300 steps of Load more with signed requests, killed halfway and resumed."""
    shop = Signed(count=3000)
    with Site(shop) as site, scratch() as work:
        arguments = {"url": f"{site.url}/shop", **AUTO}
        crawl = work.start_crawl(**arguments)
        watch(crawl, until=lambda: site.hits and site.hits[-1].page >= 150)
        crawl.kill()
        crawl.wait()
        before, began = len(work.lines("items")), time.monotonic()
        seconds, peak = watch(crawl := work.start_crawl(**arguments))
        finish(crawl)
        assert 0 < before < len(shop.names)
        assert names_in(work) == shop.names
    print(f"  killed after {before:,} rows; then all {len(shop.names):,}, each once")
    took = time.monotonic() - began
    print(f"  the resume took all 300 steps: {took:.0f} s, {seconds:.0f} s of CPU, {peak:.0f} MiB")


if __name__ == "__main__":
    run_cases([found, driven])
