"""What an earlier release stored still opens whole. Its files are never edited.

version-1/ is a crawl of its recipe, stopped during a ten-minute Retry-After, with the ledger and
the throttle store dumped as SQL. Page 2 and item 1-1 had failed; item 3-1 had been refused.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from crawler.budget.documents import load
from crawler.budget.stores import open_store
from crawler.fleet.schedule_file import read_schedule
from crawler.pacing.host import HostPace
from tests.support import shop
from tests.support.site import status

STORED = Path(__file__).with_name("version-1")


def restore(name, folder):
    with closing(sqlite3.connect(folder / f"{name}.sqlite3")) as db:
        db.executescript((STORED / f"{name}.sql").read_text())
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


def test_a_stopped_run_resumes_and_is_retried(work, site):
    shutil.copytree(STORED, work.folder, dirs_exist_ok=True)
    restore("ledger", work.folder)
    assert "Resuming" in work.crawl(recipe="recipe.toml", CONTACT="new@example.com")
    assert len(site.pages) == 6 + 1  # The 404 that ends the list is confirmed.
    # Even the refused request takes this attempt's proxy and settings.
    assert all("new@example.com" in hit.headers["User-Agent"] for hit in site.pages)
    work.crawl("retry")
    assert len(site.pages) == 7 + 5
    assert sorted(item["title"] for item in work.lines("items")) == shop.names(range(1, 5))
    assert (work.lines("failed"), work.summary()["ok"]) == ([], 16)


def test_a_failed_file_works_on_its_own(work, site):
    shutil.copy(STORED / "failed.jsonl", work.folder)
    work.crawl("retry")
    assert {"1-1", *shop.names([2])} <= {item["title"] for item in work.lines("items")}
    assert work.lines("failed") == []


def test_the_throttle_store_keeps_its_pause_and_learned_limit(tmp_path):
    path = restore("throttle", tmp_path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE paces SET updated = strftime('%s')")  # Or it would have expired.
    with closing(open_store(path)) as store:
        document = store.update(["host:shop.test"], lambda found, _: found["host:shop.test"])
    pace = load(HostPace, document)
    assert pace.paused_until - pace.latest == pytest.approx(600, abs=1)
    assert pace.learner.rate == pytest.approx(4.96, abs=0.01)


def test_a_schedule():
    nodes, jobs = read_schedule(STORED / "schedule.toml")
    assert [(node.project, node.credentials) for node in nodes] == [
        ("shops", None),
        ("shops", "me:x"),
    ]
    job = jobs["shop"]
    assert (job.cron, job.shards, job.retry_after) == ("30 2 * * *", 2, (600, 3600))
    assert (job.arguments["field.name"], job.settings) == ("a", {"THROTTLE_RATE": "2"})
