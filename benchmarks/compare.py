"""This project beside its peers, against real nginx."""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks.harness import hit_count, list_site, peak_memory, run_cases, scratch
from tests.support.processes import nginx_hits

ROUNDS = int(os.environ.get("ROUNDS", 3))
LONGEST = 240  # Seconds for any one run.
OURS, STOCK = "polite-crawler", "Scrapy"
PEERS = {
    STOCK: ["scrapy_peer.py"],
    "Scrapy + AutoThrottle": ["scrapy_peer.py", "autothrottle"],
    "Crawlee": ["crawlee_peer.py"],
    "httpx, 16 threads": ["httpx_peer.py"],
    "aiohttp, 16 workers": ["aiohttp_peer.py"],
}
CONTENDERS = [OURS, *PEERS]


def launch(name, workspace, template, pages, case):
    if name == OURS:
        return workspace.start_crawl(
            url=template,
            pages=f"1-{pages}",
            THROTTLE_RATE=100 if case == "limit" else 0,
            CONCURRENT_REQUESTS_PER_DOMAIN=16,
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
    """Count how often each URL is in items.jsonl."""
    urls = Counter()
    for line in (workspace.folder / "items.jsonl").read_text().splitlines():
        with suppress(ValueError):
            urls[json.loads(line)["url"]] += 1
    return urls


def watch(process, folder, until_hits):
    """Wait until nginx has had so many requests, or the process ends. Return its peak memory."""
    peak, deadline = 0, time.monotonic() + LONGEST
    while process.poll() is None and time.monotonic() < deadline:
        peak = max(peak, peak_memory(process))
        if hit_count(folder) >= until_hits:
            break
        time.sleep(0.05)
    return peak


def against_limit(name, refusal):
    with list_site(refusal=refusal) as (folder, template), scratch() as workspace:
        with suppress(subprocess.TimeoutExpired):
            launch(name, workspace, template, 600, "limit").wait(LONGEST)
        hits, kept = nginx_hits(folder), len(saved(workspace))
    refused = sum(status != 200 for _, status, _ in hits)
    return 1 - kept / 600, refused / len(hits), kept / (hits[-1][0] - hits[0][0]) / 20


def hidden_limit():
    """600 pages, a hidden 20/s (burst 5), a ceiling of 100/s. Lost, refused, share of the limit."""
    runs = [(name, refusal) for name in CONTENDERS for refusal in (429, 503)]
    rounds = [{run: against_limit(*run) for run in runs} for _ in range(ROUNDS)]
    for run in runs:
        lost, refused, used = map(median, zip(*(results[run] for results in rounds), strict=True))
        pace = f"{used:.0%}" if not lost else "-"
        print(f"  {run[0]:24} {run[1]}  lost {lost:.1%}  refused {refused:.1%}  limit used {pace}")


def throughput():
    """4,000 pages of 18 KB, title extracted, 16 in flight. Pages a second, first to last."""
    rates = {name: [] for name in CONTENDERS}
    for _ in range(ROUNDS):
        for name in CONTENDERS:
            with list_site() as (folder, template), scratch() as workspace:
                launch(name, workspace, template, 4000, "speed").wait(LONGEST)
                hits = nginx_hits(folder)
                assert len(saved(workspace)) == 4000, name
                rates[name].append(len(hits) / (hits[-1][0] - hits[0][0]))
    for name, own in rates.items():
        ratio = median(a / b for a, b in zip(own, rates[STOCK], strict=True))
        print(
            f"  {name:24} {ratio:.2f}× Scrapy  ({median(own):.0f}/s; {min(own):.0f}-{max(own):.0f})"
        )


def memory():
    """Peak MiB with 2,000 and with 200,000 URLs, up to the 2,000th request. One run each."""
    for name in CONTENDERS:
        peaks = []
        for pages in (2000, 200_000):
            with list_site() as (folder, template), scratch() as workspace:
                peaks.append(watch(launch(name, workspace, template, pages, "speed"), folder, 2000))
        print(f"  {name:24} {peaks[0]:.0f} -> {peaks[1]:.0f} MiB  ({peaks[1] / peaks[0]:.2f}×)")


def kill():
    """1,500 pages, killed with -9 after 400 and 800 requests, then run to the end. One run each."""
    for name in CONTENDERS:
        with list_site() as (folder, template), scratch() as workspace:
            for hits in (400, 800):
                process = launch(name, workspace, template, 1500, "kill")
                watch(process, folder, hits)
                process.kill()
                process.wait()
            with suppress(subprocess.TimeoutExpired):
                launch(name, workspace, template, 1500, "kill").wait(LONGEST)
            urls, requests = saved(workspace), len(nginx_hits(folder))
        print(
            f"  {name:24} lost {1 - len(urls) / 1500:.1%}  saved twice {urls.total() - len(urls)}"
            f"  requests {requests / 1500:.2f}× the pages"
        )


if __name__ == "__main__":
    run_cases([hidden_limit, throughput, memory, kill])
