"""Store a release's runs: python -m tests.released.make VERSION CHECKOUT [NAME …]"""

import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.released.runs import HERE, RUNS
from tests.released.shop import TOKEN, Shop, label
from tests.support.processes import PATIENCE, Workspace, wait_until
from tests.support.site import Reply, Site, status

NO_ANSWER = Reply(delay=PATIENCE)
QUIET_SECONDS = 2  # With no request for so long, a crawl has stored all that it knows.


def dump(database, target):
    with closing(sqlite3.connect(database)) as db:
        pragmas = [
            f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("application_id", "user_version")
        ]
        target.write_text("\n".join([*pragmas, *db.iterdump(), ""]), encoding="utf-8")


def trouble(run, state):
    if state == "failed":
        return {request: [status(500)] for request in run.trouble + run.retried}
    if state == "killed":
        retried = {request: [status(500), NO_ANSWER] for request in run.retried}
        return {request: [NO_ANSWER] for request in run.trouble} | retried
    return {}


def make(run, state, checkout, scratch):
    work, shop = Workspace(scratch / "run", scratch / "home"), Shop()
    shop.trouble = trouble(run, state)
    if recipe := run.arguments.get("recipe"):
        shutil.copy(HERE / f"version-{run.version}" / recipe, work.folder)
    with Site(shop) as site:
        work.environment |= {"PYTHONPATH": checkout, "http_proxy": site.url, "TOKEN": TOKEN}
        process = work.start_crawl(**run.arguments)
        try:
            if state == "killed":
                wait_until(lambda: all(shop.asked[k] >= len(v) for k, v in shop.trouble.items()))
                wait_until(lambda: time.time() > site.hits[-1].at + QUIET_SECONDS)
            else:
                assert process.wait(PATIENCE) == 0, process.log()
        finally:
            work.end_children()
        answered = sorted({label(hit) for hit in site.pages if hit.status == 200})
    target = run.folder(state)
    left_out = shutil.ignore_patterns("ledger.sqlite3*", "report.html", "recipe.toml")
    shutil.copytree(work.folder, target, ignore=left_out)
    dump(work.folder / "ledger.sqlite3", target / "ledger.sql")
    (target / "answered.txt").write_text("".join(f"{request}\n" for request in answered))


def main(version, checkout, *names):
    for run in RUNS:
        for state in ("finished", "failed", "killed"):
            wanted = run.version == int(version) and (run.name in names or not names)
            if wanted and not run.folder(state).exists():
                with tempfile.TemporaryDirectory() as scratch:
                    make(run, state, checkout, Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
