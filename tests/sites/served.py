"""A generated site against the real command line: python -m tests.sites.served SEED …"""

import sys
import tempfile
import threading
import time
from pathlib import Path

from tests.sites import make_site
from tests.support.processes import PATIENCE, Workspace
from tests.support.site import Site as Server

MOST_REQUESTS = 500  # The largest site has under a hundred pages.


def judge(site, items, exit_code, summary):
    """Say how a run breaks the property, or return None.

    The table equals the truth, or the run says that it is incomplete. With no mishap, or a passing
    one, the table is right and the exit code 0.
    """
    fault, verdict = site.check(items), summary.get("verdict", "")
    said = f"exit {exit_code}, {verdict!r}"
    is_flagged = summary.get("complete") is False
    if exit_code == 0 and not fault:
        return (
            f"false alarm: {said}, not complete" if site.must_be_complete and is_flagged else None
        )
    if exit_code == 4 and verdict.startswith("Incomplete"):
        is_honest = True
    elif exit_code == 0:
        is_listed = site.failures_hide_no_pages and is_flagged and summary.get("failed")
        is_honest = is_listed and not site.check(items, may_lack_rows=True)
    else:
        return f"bad end: {said}; {fault or 'the table is right'}"
    if not is_honest:
        return f"silent: {said}; {fault}"
    if site.must_be_complete:
        return f"gave up: {said}; {fault}" if fault else f"false alarm: {said}"
    return None


def serve(site):
    """A server on loopback for the site, to be used in a `with`."""
    lock = threading.Lock()

    def respond(hit):
        with lock:
            url = server.url + hit.target
            return site.respond(hit.method, url, hit.headers, hit.body, time.monotonic())

    server = Server(respond)
    return server


def crawl_and_judge(site, work, seconds=PATIENCE, **settings):
    """Crawl the site in the workspace. Return what is wrong, or None."""
    with serve(site) as server:
        process = work.start_crawl(**site.arguments(server.url), **settings)
        deadline = time.monotonic() + seconds
        while process.poll() is None:
            if len(server.hits) > MOST_REQUESTS or time.monotonic() > deadline:
                process.kill()
                process.wait()
                return f"no end: stopped after {len(server.hits)} requests"
            time.sleep(0.02)
    if not (work.folder / "summary.json").exists():
        return f"bad end: exit {process.returncode}; {process.log()}"
    return judge(site, work.lines("items"), process.returncode, work.summary())


def main(seeds):
    for site in map(make_site, seeds):
        with tempfile.TemporaryDirectory() as folder:
            work = Workspace(Path(folder, "run"), Path(folder, "home"), warm=True)
            try:
                fault = crawl_and_judge(site, work, seconds=30)
            finally:
                work.end_children()
        print(f"{site.describe()}\n    {fault or 'holds'}", flush=True)


if __name__ == "__main__":
    main(map(int, sys.argv[1:]))
