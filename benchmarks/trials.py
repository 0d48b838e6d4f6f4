"""One crawl against one real server, judged by the server's log; and a runner for many.

PAGES    pages in each crawl, instead of the case's own number
LONGEST  seconds after which a crawl is stopped, instead of the case's own bound
THREADS  cases that run at a time (4)
KEEP     a folder that gets each case's server log, crawl log and output files
"""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import scratch

CEILING = 100
LIST = "/list?page="
ROWS = 20
START_UP = 2  # Seconds in which a case keeps a core busy, before it mostly waits.


class Hit(NamedTuple):
    at: float
    status: int
    uri: str
    refused: bool


def read_hits(folder):
    """A line of access.log has the time, the status, the URI, and perhaps REJECTED."""
    text = (folder / "access.log").read_text()
    # HAProxy writes its own notices among the hits.
    lines = (line.split() for line in text.splitlines() if line[:1].isdigit())
    hits = (
        Hit(float(at), int(status), uri, status in ("429", "503") or "REJECTED" in notes)
        for at, status, uri, *notes in lines
        if uri != "/robots.txt"
    )
    return sorted(hits, key=lambda hit: hit.at)


@dataclass(frozen=True)
class Content:
    """What the pages hold, and how the crawl reads them. Each item tells which page it is from."""

    as_json: bool = False
    with_items: bool = False
    alike: bool = False

    def title(self, page):
        return "A list" if self.alike else f"Page {page}"

    def body(self, page):
        title = self.title(page)
        if self.as_json:
            return json.dumps({"data": [{"id": row, "title": title} for row in range(ROWS)]})
        rows = "".join(
            f'<li class="row"><h2>{title}</h2><a href="/item/{row}">Item {row}</a>'
            "<p>Some words about it, as on any list page.</p></li>\n"
            for row in range(ROWS)
        )
        return f"<!doctype html><title>{title}</title><ul>{rows}</ul>"

    @property
    def arguments(self):
        if not self.with_items:
            return {}
        return {"items": "data"} if self.as_json else {"items": ".row", "field__title": "h2"}

    def is_whole(self, page, titles):
        return titles == [self.title(page)] * (ROWS if self.with_items else 1)


PLAIN = Content()


@dataclass(frozen=True)
class Trial:
    pages: int
    hits: list[Hit]
    real: int  # Served by the server, in ok.jsonl, and with exactly its own items.
    false: int  # In ok.jsonl or items.jsonl, but not real.
    failed: int
    skipped: int
    exit_code: int | None  # None if the crawl had to be stopped.

    @property
    def seconds(self):
        return self.hits[-1].at - self.hits[0].at

    @property
    def refused(self):
        return sum(hit.refused for hit in self.hits)

    def per_second(self, count):
        return count / self.seconds if self.seconds else 0

    def pace(self, limit):
        return (
            f"pages {self.real}/{self.pages}  false {self.false}"
            f"  used {self.per_second(self.real) / limit:.1%}"
            f"  refused {self.refused / len(self.hits):.2%}  {self.counts()}"
        )

    def counts(self):
        statuses = sorted(Counter(hit.status for hit in self.hits).items())
        ending = "STOPPED" if self.exit_code is None else f"exit {self.exit_code}"
        return (
            f"({len(self.hits)} requests in {self.seconds:.1f} s, {self.refused} refused;"
            f" {' '.join(f'{status}×{count}' for status, count in statuses)};"
            f" {self.failed} failed, {self.skipped} skipped; {ending})"
        )


def run_trial(name, server, *, content=PLAIN, pages=400, longest=240, meanwhile=None):
    """Crawl `server(folder)`, a context that serves pages/N there and yields its base URL.

    `meanwhile(folder)` is called again and again while the crawl runs.
    """
    pages = int(os.environ.get("PAGES", pages))
    longest = float(os.environ.get("LONGEST", longest))
    with scratch() as work:
        folder = work.folder.with_name("server")
        (folder / "pages").mkdir(parents=True)
        for page in range(1, pages + 1):
            (folder / "pages" / str(page)).write_text(content.body(page))
        try:
            with server(folder) as url:
                crawl = work.start_crawl(
                    url=url + LIST + "{page}",
                    pages=f"1-{pages}",
                    THROTTLE_RATE=CEILING,
                    **content.arguments,
                )
                deadline = time.monotonic() + longest
                while (exit_code := crawl.poll()) is None and time.monotonic() < deadline:
                    if meanwhile:
                        meanwhile(folder)
                    time.sleep(0.05)
                stop(crawl)
        finally:
            if kept := os.environ.get("KEEP"):
                keep(Path(kept, name), folder, work)
        if not (hits := read_hits(folder)):
            raise RuntimeError(f"the crawl sent no request:\n{crawl.log()}")
        return judge(work, hits, content, pages, exit_code)


def stop(crawl):
    crawl.terminate()
    with suppress(subprocess.TimeoutExpired):
        crawl.wait(15)
    crawl.kill()
    crawl.wait()


def keep(place, folder, work):
    place.mkdir(parents=True, exist_ok=True)
    for path in [*folder.glob("*.log"), *folder.glob("*.conf"), *work.folder.glob("*.json*")]:
        shutil.copy(path, place)
    for crawl in work.children:
        (place / "crawl.log").write_text(crawl.log())


def records(work, name):
    """A crawl that was killed may have left no file, or half a last line."""
    path = work.folder / f"{name}.jsonl"
    return [*map(json.loads, path.read_bytes().split(b"\n")[:-1])] if path.exists() else []


def judge(work, hits, content, pages, exit_code):
    def page_of(url):
        return url.partition(LIST)[2]

    served = {page_of(hit.uri) for hit in hits if hit.status == 200 and not hit.refused}
    ok = {page_of(record["url"]) for record in records(work, "ok")}
    titles = {}
    for item in records(work, "items"):
        titles.setdefault(page_of(item["url"]), []).append(item.get("title"))
    real = {page for page in ok & served if content.is_whole(page, titles.get(page))}
    return Trial(
        pages,
        hits,
        real=len(real),
        false=len((ok | set(titles)) - real),
        failed=len(records(work, "failed")),
        skipped=len(records(work, "skipped")),
        exit_code=exit_code,
    )


def run_side_by_side(heading, cases, alone=()):
    """Print `case(name)` for the cases that the command line names, or all of them.

    A word names a case, a family ("nginx" for every "nginx-…"), or is a pattern such as "*429*".
    The cases in `alone` are those where a busy CPU would show, so they go one by one.
    """

    def named_by(word):
        family = [name for name in cases if fnmatchcase(name, word) or name.startswith(f"{word}-")]
        if not family:
            sys.exit(f"No case {word!r}; choose from {', '.join(cases)}\n\n{__doc__}")
        return [word] if word in cases else family

    def run_in_turn(name):
        starting.acquire()
        threading.Timer(START_UP, starting.release).start()
        return run(name)

    def run(name):
        try:
            line, worked = cases[name](name), True
        except Exception as error:  # One missing server should not cost the other figures.
            line, worked = f"NOT MEASURED: {type(error).__name__}: {error}", False
        print(f"  {name:{max(map(len, names))}}  {line}\n", end="", flush=True)
        return worked

    names = dict.fromkeys(name for word in sys.argv[1:] or ["*"] for name in named_by(word))
    starting = threading.Lock()
    print(f"\n{heading}", flush=True)
    with ThreadPoolExecutor(int(os.environ.get("THREADS", 4))) as threads:
        worked = list(threads.map(run_in_turn, [name for name in names if name not in alone]))
    worked += [run(name) for name in names if name in alone]
    sys.exit(not all(worked))
