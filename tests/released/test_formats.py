"""What an earlier release stored still opens whole. Its files are never edited.

The files at the top of version-1/ are a crawl of its recipe, stopped during a ten-minute
Retry-After. Page 2 and item 1-1 had failed; item 3-1 had been refused.
"""

import json
import re
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qs

import pytest

from tests.support import shop
from tests.support.processes import PATIENCE, wait_until
from tests.support.site import status

STORED = Path(__file__).with_name("version-1")


def restore(name, folder, stored=STORED):
    with closing(sqlite3.connect(folder / f"{name}.sqlite3")) as db:
        db.executescript((stored / f"{name}.sql").read_text())
    return folder / f"{name}.sqlite3"


@pytest.fixture
def site(work, serve):
    def respond(hit):
        if hit.page > 4:
            return status(404)
        return shop.list_page(hit.page) if hit.page else shop.detail_page(hit)

    site = serve(respond)
    work.environment["http_proxy"] = site.url  # It answers for shop.test.
    return site


def details(site):
    return {hit.path for hit in site.pages if not hit.page}


def test_a_stopped_run_resumes_and_is_retried(work, site):
    shutil.copytree(STORED, work.folder, dirs_exist_ok=True)
    restore("ledger", work.folder)
    process = work.start_crawl(recipe="recipe.toml", CONTACT="new@example.com")
    process.wait(PATIENCE)
    assert process.returncode in (0, 4), process.log()  # Page 2 is still missing.
    assert "Resuming" in process.log()
    assert len(details(site)) == 5
    # Even the refused request takes this attempt's proxy and settings.
    assert all("new@example.com" in hit.headers["User-Agent"] for hit in site.pages)
    work.crawl("retry")
    assert len(details(site)) == 5 + 4
    assert len(site.pages) <= 9 + 3 + 4  # Each attempt may confirm the list's end twice.
    assert sorted(item["title"] for item in work.lines("items")) == shop.names(range(1, 5))
    assert (work.lines("failed"), work.summary()["ok"]) == ([], 16)


def test_a_failed_file_works_on_its_own(work, site):
    shutil.copy(STORED / "failed.jsonl", work.folder)
    work.crawl("retry")
    assert {"1-1", *shop.names([2])} <= {item["title"] for item in work.lines("items")}
    assert work.lines("failed") == []


@pytest.mark.parametrize(("version", "rate"), [(1, "4.96/s"), (2, "5.31/s")])
def test_the_throttle_store_keeps_its_pause_and_learned_limit(work, version, rate):
    path = restore("throttle", work.folder, STORED.with_name(f"version-{version}"))
    with closing(sqlite3.connect(path)) as db, db:
        # Every time in it moves on to today, or it would have expired.
        [(age,)] = db.execute("SELECT ? - max(updated) FROM paces", (time.time(),))
        for key, stored in db.execute("SELECT key, document FROM paces").fetchall():
            document = re.sub(r"\b\d{10}\.\d+", lambda at: str(float(at[0]) + age), stored)
            db.execute("REPLACE INTO paces VALUES (?, ?, ?)", (key, document, time.time()))
    shown = work.run("throttle", "-s", f"THROTTLE_STORE={path}")
    assert re.search(r"shop\.test: paused for (8|9|10) min", shown), shown
    assert f"learned limit {rate}" in shown


def jobs_started(work, serve, version):
    """What a node is asked to run for the stored schedule."""
    idle = {"status": "ok", "pending": [], "running": [], "finished": [], "jobid": "1"}
    counts = {"status": "ok", "pending": 0, "running": 0, "finished": 0}
    nodes = [
        serve(lambda hit: json.dumps(counts if "daemonstatus" in hit.path else idle))
        for _ in range(2)
    ]
    schedule = (STORED.with_name(f"version-{version}") / "schedule.toml").read_text()
    schedule = re.sub(r"127\.0\.0\.1:680(\d)", lambda url: nodes[int(url[1])].host, schedule)
    work.write("schedule.toml", [schedule])
    work.environment["NODE_PASSWORD"] = "x"
    scheduler = work.start("schedule", "schedule.toml", "--once", "shop")

    def started():
        return [hit for node in nodes for hit in node.hits if hit.path == "/schedule.json"]

    wait_until(lambda: len(started()) >= 2 or scheduler.poll() is not None, "both shards")
    assert len(started()) == 2, scheduler.log()
    assert "Basic bWU6eA==" in [hit.headers["Authorization"] for hit in started()]  # me:x
    jobs = [parse_qs(hit.body.decode()) for hit in started()]
    assert sorted(job["shard"] for job in jobs) == [["1/2"], ["2/2"]]
    assert (jobs[0]["project"], jobs[0]["spider"]) == (["shops"], ["list_pages"])
    return jobs


def test_a_schedule_of_version_1(work, serve):
    job, _ = jobs_started(work, serve, 1)
    assert (job["pages"], job["field.name"]) == (["1-9"], ["a"])
    assert "THROTTLE_RATE=2" in job["setting"]


def test_a_schedule_of_version_2(work, serve):
    job, _ = jobs_started(work, serve, 2)
    assert (job["key"], json.loads(job["each.kind"][0])) == (["name"], ["tea", "coffee"])
    assert "THROTTLE_RATE=600/min" in job["setting"]
    assert any("${SHOP_HOOK}" in setting for setting in job["setting"])
