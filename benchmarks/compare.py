"""This project beside its peers, against real nginx."""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import product
from pathlib import Path
from statistics import median

from benchmarks.harness import (
    alternating,
    cpu_seconds,
    hit_count,
    medians,
    peak_memory,
    run_cases,
    scratch,
)
from benchmarks.peers import job
from tests.support.list_site import ROWS_IN_18_KB, list_site
from tests.support.processes import finish, nginx_hits

LONGEST = 240  # Seconds for any one run.
OURS, STOCK = "polite-crawler", "Scrapy"
PEERS = {
    STOCK: ["scrapy_peer.py"],
    "Scrapy + AutoThrottle": ["scrapy_peer.py", "autothrottle"],
    "Crawlee": ["crawlee_peer.py"],
    "Scrapling": ["scrapling_peer.py"],
    "aiohttp + selectolax": ["aiohttp_peer.py"],
}
CONTENDERS = [OURS, *PEERS]
WITHOUT_SHORTCUTS = """
from crawler.budget import alarm

class NoSnooze:
    def __init__(self):
        alarm.LONGEST_SNOOZE = 0

class Pipeline:
    def process_item(self, item):
        return item
"""


def launch(name, workspace, template, pages, case, **ours):
    if name not in PEERS and case == "chain":
        first = template.format(page=1)
        return workspace.start_crawl(url=first, items="auto", next="auto", THROTTLE_RATE=0, **ours)
    if name not in PEERS:
        return workspace.start_crawl(
            url=template,
            pages=f"1-{pages}",
            items=job.ITEMS,
            **{f"field__{name}": selector for name, selector in job.FIELDS.items()},
            CONCURRENT_REQUESTS_PER_DOMAIN=16,
            **{"THROTTLE_RATE": 100 if case == "limit" else 0, **ours},
        )
    script, *extras = PEERS[name]
    path = Path(__file__).with_name("peers") / script
    process = subprocess.Popen(
        [sys.executable, path, template, str(pages), case, *extras],
        cwd=workspace.folder,
        env=workspace.environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    workspace.children.append(process)
    return process


def saved(workspace):
    """Count how often each row is in items.jsonl."""
    rows = Counter()
    for line in (workspace.folder / "items.jsonl").read_text().splitlines():
        with suppress(ValueError):
            rows[tuple(json.loads(line).values())] += 1
    return rows


def watch(process, folder, until_hits):
    """Wait until nginx has had so many requests, or the process ends. Return its peak memory."""
    peak, deadline = 0, time.monotonic() + LONGEST
    while process.poll() is None and time.monotonic() < deadline:
        peak = max(peak, peak_memory(process))
        if hit_count(folder) >= until_hits:
            break
        time.sleep(0.05)
    return peak


def against(rates, others):
    """Compare each run with the other's in the same round: the median, and the range."""
    ratios = sorted(a / b for a, b in zip(rates, others, strict=True))
    return f"{median(ratios):.2f}× ({ratios[0]:.2f}-{ratios[-1]:.2f})  {median(rates):.0f}/s"


def hidden_limit():
    """600 pages, a hidden 20/s (burst 5), a ceiling of 100/s. Lost, refused, share of the limit."""

    def run(name, refusal):
        with list_site(limit=refusal) as (folder, template), scratch() as workspace:
            with suppress(subprocess.TimeoutExpired):
                launch(name, workspace, template, 600, "limit").wait(LONGEST)
            hits, kept = nginx_hits(folder), len(saved(workspace)) / ROWS_IN_18_KB
        refused = sum(status != 200 for _, status, _ in hits)
        return 1 - kept / 600, refused / len(hits), kept / (hits[-1][0] - hits[0][0]) / 20

    for (name, refusal), runs in alternating(run, product(CONTENDERS, (429, 503)), 1).items():
        lost, refused, used = medians(runs)
        pace = "-" if lost else f"{used:.0%}"
        print(f"  {name:24} {refusal}  lost {lost:.1%}  refused {refused:.1%}  limit used {pace}")


def first_command():
    """The README's command on a chain of 500 pages, beside spiders with selectors. CPU time."""

    def run(name):
        with list_site(last=500) as (folder, template), scratch() as workspace:
            process = launch(name, workspace, template, 500, "chain")
            watch(process, folder, 1)
            starting = cpu_seconds(process)
            _, status, usage = os.wait4(process.pid, 0)
            assert (status, len(saved(workspace))) == (0, 500 * ROWS_IN_18_KB), name
        seconds = usage.ru_utime + usage.ru_stime
        return 500 / (seconds - starting), 500 / seconds

    runs = alternating(run, product([OURS, STOCK, "Crawlee", "Scrapling"]), 9)
    for at, label in enumerate(["from the first request to the exit", "from the launch"]):
        print(f"  {label}")
        for (name,), own in runs.items():
            print(f"  {name:24} {against([r[at] for r in own], [r[at] for r in runs[STOCK,]])}")


def throughput():
    """2,000 pages of 18 KB, 40 rows of three fields, 16 in flight. Pages a second."""

    def run(name):
        with list_site() as (folder, template), scratch() as workspace:
            launch(name, workspace, template, 2000, "speed").wait(LONGEST)
            hits = nginx_hits(folder)
            rows = saved(workspace)
            last = template.format(page=2000), "Item number 2000-39", "39.99"
            assert (*last, template.replace("list?page={page}", "item/2000-39")) in rows, name
            assert len(rows) == 2000 * ROWS_IN_18_KB, name
        return len(hits) / (hits[-1][0] - hits[0][0])

    rates = alternating(run, product(name for name in CONTENDERS if "Auto" not in name), 5)
    for (name,), own in rates.items():
        print(f"  {name:24} {against(own, rates[STOCK,])}")


def shortcuts():
    """The throughput crawl without each of the two shortcuts that reorder work."""
    variants = {
        "with both": {},
        "the gate admits requests singly": {"EXTENSIONS": '{"own.NoSnooze": 1}'},
        "a pipeline sees the rows, so they go singly": {"ITEM_PIPELINES": '{"own.Pipeline": 1}'},
    }

    def run(label):
        with list_site() as (folder, template), scratch() as work:
            work.write("own.py", [WITHOUT_SHORTCUTS])
            finish(launch(OURS, work, template, 1500, "speed", **variants[label]))
            hits = nginx_hits(folder)
        return len(hits) / (hits[-1][0] - hits[0][0])

    rates = alternating(run, product(variants), 5)
    for (label,), own in rates.items():
        print(f"  {label:48} {against(own, rates['with both',])}")


def memory():
    """Peak MiB with 2,000 and with 200,000 URLs, up to the 1,000th request."""

    def peak(name, pages):
        with list_site(limit="queue") as (folder, template), scratch() as workspace:
            return watch(launch(name, workspace, template, pages, "speed"), folder, 1000)

    def run(name):
        return peak(name, 2000), peak(name, 200_000)

    for (name,), runs in alternating(run, product(CONTENDERS), 1).items():
        few, many = medians(runs)
        print(f"  {name:24} {few:.0f} -> {many:.0f} MiB  ({many / few:.2f}×)")


def kill():
    """1,200 pages, killed with -9 after 400 and 800 requests, then run to the end."""

    def run(name):
        with list_site(limit="queue") as (folder, template), scratch() as workspace:
            for hits in (400, 800):
                process = launch(name, workspace, template, 1200, "kill")
                watch(process, folder, hits)
                process.kill()
                process.wait()
            with suppress(subprocess.TimeoutExpired):
                launch(name, workspace, template, 1200, "kill").wait(LONGEST)
            rows, requests = saved(workspace), len(nginx_hits(folder))
        expected = 1200 * ROWS_IN_18_KB
        return 1 - len(rows) / expected, (rows.total() - len(rows)) / expected, requests / 1200

    for (name,), runs in alternating(run, product(CONTENDERS), 1).items():
        lost, twice, requests = medians(runs)
        print(f"  {name:24} lost {lost:.1%}  saved twice {twice:.1%}  requests {requests:.2f}×")


if __name__ == "__main__":
    run_cases([first_command, hidden_limit, throughput, shortcuts, memory, kill])
