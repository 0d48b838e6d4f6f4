"""What kept pages cost and save, and what comparing two runs takes."""

import json
import subprocess
import sys
import time
from statistics import median

from benchmarks.compare import LONGEST, OURS, launch
from benchmarks.harness import alternating, peak_memory, run_cases, scratch
from tests.support.kills import check_archive, killed_at_random
from tests.support.list_site import list_site
from tests.support.processes import finish, nginx_hits

PAGES = 3000
COMPARE = """
import sys, time
from contextlib import closing
from pathlib import Path
from crawler.changes.differences import write_changes
from crawler.changes.key import RowKey
from crawler.changes.known import KnownRows, RunRows

began, key, place = time.process_time(), RowKey(("id",)), Path(sys.argv[1])
with closing(KnownRows([RunRows(place / "before").items()], key)) as known:
    rows = RunRows(place).items()
    changes = write_changes(place, rows, known, {}, lambda row: False, lambda row: False)
print(time.process_time() - began, changes.new, changes.changed, changes.gone)
"""


def describe(label, ratios):
    print(f"  {label}: {median(ratios):.2f}× ({min(ratios):.2f}-{max(ratios):.2f})")


def cost():
    """The throughput crawl, with 3,000 pages: without its archive, and beside `extract`."""

    def run(keeps):
        with list_site() as (folder, template), scratch() as work:
            began = time.monotonic()
            launch(OURS, work, template, PAGES, "speed", KEEP_PAGES=keeps).wait(LONGEST)
            crawling, hits = time.monotonic() - began, nginx_hits(folder)
            crawled, began = (work.folder / "items.jsonl").read_bytes(), time.monotonic()
            if keeps:
                work.extract()
                assert (work.folder / "items.jsonl").read_bytes() == crawled
            return PAGES / (hits[-1][0] - hits[0][0]), crawling / (time.monotonic() - began)

    kept, bare = alternating(run, [(True,), (False,)]).values()
    describe(
        "with pages kept, against without", [a[0] / b[0] for a, b in zip(kept, bare, strict=True)]
    )
    describe("extract against the crawl, both from launch to exit", [run[1] for run in kept])


def second_run():
    """200 pages from nginx, which sends ETags, and the same again. Bytes with their headers."""
    with list_site() as (folder, template), scratch() as work:
        for _ in range(2):
            finish(launch(OURS, work, template, 200, "speed", key="url,name"))
        sizes = [int(line) for line in (folder / "bytes.log").read_text().split()]
        assert work.lines("changes") == []
    first, second = sum(sizes[: len(sizes) // 2]), sum(sizes[len(sizes) // 2 :])
    print(f"  {first:,} -> {second:,} bytes ({second / first:.1%})")


def kills():
    """A crawl of 2,100 pages that is killed 20 times; then `warcio check` and `extract`."""
    with scratch() as work:
        lost = killed_at_random(work, seed=0, kills=20, pages=100)
        check_archive(work)
    print(f"  the same items; at most {max(lost):.2f} s of work repeated after a kill")


def comparing():
    """Two runs, of whose rows 1% are new, 1% changed and 1% gone. CPU seconds and peak MiB."""

    def rows(count, first, dearer):
        for n in range(first, first + count):
            price = n % 500 + (dearer and n % 100 == 0)
            yield json.dumps({"url": f"/list?page={n // 40}", "id": f"A-{n}", "price": price})

    def run(count):
        with scratch() as work:
            (work.folder / "before").mkdir()
            work.write("before/items.jsonl", rows(count, 0, dearer=False))
            work.write("items.jsonl", rows(count, count // 100, dearer=True))
            command, peak = [sys.executable, "-c", COMPARE, work.folder], 0
            process = subprocess.Popen(command, env=work.environment, stdout=subprocess.PIPE)
            while process.poll() is None:
                peak = max(peak, peak_memory(process))
                time.sleep(0.05)
        seconds, *counts = map(float, process.communicate()[0].split())
        assert counts == [count / 100, count * 99 / 10_000, count / 100]
        return seconds, peak

    (short, small), (long, large) = run(100_000), run(1_000_000)
    print(f"  100,000 rows {short:.1f} s, {small:.0f} MiB", end="")
    print(f"; a million {long:.1f} s ({long / short:.1f}×), {large:.0f} MiB")


if __name__ == "__main__":
    run_cases([cost, second_run, kills, comparing])
