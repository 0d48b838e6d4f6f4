"""Shards with `results` as their nodes see them, started as the scheduler would start them."""

import json

import pytest

from crawler.fleet.results import Results
from crawler.sources.pages import Shard
from tests.crawls.test_changes import ROWS, Shop
from tests.fleet.test_results import name_of
from tests.support.site import status


def has_pages_for_both_shards(site):
    """Its port is part of what picks them."""
    return len({site.template.format(page=page) in Shard(1, 2) for page in range(1, 5)}) == 2


class Job:
    """Each run is on a new node, which has nothing of the earlier ones."""

    def __init__(self, work, serve):
        self.work, self.shop = work, Shop(12)
        sites = iter(lambda: serve(self.shop), None)
        self.site, self.webhook = next(filter(has_pages_for_both_shards, sites)), serve()
        self.results = Results(str(work.folder / "results/shop"))
        self.settings = {"NOTIFY": f"json://{self.webhook.host}/", "POLITE_NODE": "node"}
        self.settings["POLITE_RESULTS"] = work.folder / "results"
        self.arguments = {"url": self.site.template, "pages": "1-4", **ROWS}
        self.second = 0

    def begin(self, shards=1, retries=0, node=None):
        self.second, self.shards = self.second + 1, shards
        self.node = node or self.work.another(f"node-{self.second}")
        self.results.begin(name_of(self.second), shards, retries)

    def id(self, shard=1):
        return f"shop-{name_of(self.second)}-{shard}of{self.shards}"

    def crawl(self, shard=1, **more):
        share = f"{shard}/{self.shards}" if self.shards > 1 else None
        values = self.settings | self.arguments | more
        return self.node.crawl(_job=self.id(shard), shard=share, **values)

    def run(self, shards=1, node=None, **more):
        self.begin(shards, node=node)
        for shard in range(1, shards + 1):
            self.crawl(shard, **more)

    def export(self, *options, code=0):
        return self.work.run("export", "table.jsonl", "results/shop", *options, code=code)

    @property
    def messages(self):
        return [json.loads(hit.body)["message"] for hit in self.webhook.hits if hit.status == 200]


@pytest.fixture
def job(work, serve):
    return Job(work, serve)


def test_news_that_was_not_delivered_is_told_once_by_the_next_run(job):
    job.run()
    job.shop.prices["3"], job.webhook.respond = "5", lambda hit: status(400)
    job.run(KEEP_RUNS=0)
    job.shop.prices["7"], job.webhook.respond = "6", lambda hit: None
    job.run(KEEP_RUNS=0)
    job.run(KEEP_RUNS=0)
    assert [("1 → 5" in text, "1 → 6" in text) for text in job.messages] == [(1, 0), (0, 1)]
    assert job.results.names() == [name_of(4)]


def test_a_run_is_told_after_its_retry_and_holds_no_credentials(job):
    job.arguments["header__Authorization"] = "Bearer t0ps3cret"
    job.arguments["url"] = job.site.template.replace("//", "//me:t0ps3cret-2@")
    job.run()
    job.shop.prices |= {"0": "5", "11": "5"}
    job.shop.failing = {4}
    job.begin(retries=1)
    job.crawl()
    assert "Shard 1 has 1 failed URL" in job.export()
    files = [path for path in job.work.folder.glob("results/**/*") if path.is_file()]
    assert (job.messages, [path for path in files if b"t0ps3cret" in path.read_bytes()]) == ([], [])

    job.shop.failing = set()
    failed = f"output/default/list_pages/{job.id()}/failed.jsonl"
    job.node.crawl("retry", _job=f"{job.id()}-retry1", file=failed, **job.settings)
    assert [message.splitlines()[0] for message in job.messages] == ["Rows: 2 changed."]
    assert "Wrote 12 items" in job.export()


def test_a_run_that_lacks_a_shard_is_neither_exported_nor_compared_with(job):
    job.begin(2)
    job.crawl(1)
    assert "none of its runs has all its shards" in job.export(code=2)
    job.crawl(2)
    job.shop.prices = dict.fromkeys(job.shop.prices, "2")
    job.begin(2)
    job.crawl(1)
    job.crawl(2, code=3, CLOSESPIDER_TIMEOUT=0.01, THROTTLE_RATE=0.1)
    assert "A later one lacks shards" in job.export()
    assert [row["price"] for row in job.work.lines("table")] == ["1"] * 12
    job.run(2)
    assert [message.splitlines()[0] for message in job.messages] == [
        "Shard 2 of 2: Unfinished, so the run is not whole.",
        "Rows: 12 changed.",
    ]


def test_runs_from_before_results_go_on_and_are_pruned(job):
    node = job.work.another("node")
    node.crawl(_job=f"shop-{name_of(0)}-1of1", **job.arguments)
    job.shop.prices["3"] = "5"
    for _ in range(3):
        job.run(node=node, KEEP_RUNS=1)
    assert [message.splitlines()[0] for message in job.messages] == ["Rows: 1 changed."]
    kept = sorted(path.name for path in node.folder.glob("output/*/*/*"))
    assert kept == [f"shop-{name_of(second)}-1of1" for second in (2, 3)]


def test_the_export_says_that_a_shard_is_incomplete(job):
    job.shop.failing = {3}
    job.run(url=f"{job.site.url}/?page=1", pages=None, next="a.next", code=4)
    assert "Shard 1 is short. Incomplete" in job.export()
    assert [message[:10] for message in job.messages] == ["Incomplete"]


def test_types_are_found_before_a_shard_is_published(job):
    job.run(types="auto")
    job.shop.prices["3"] = "5"
    job.run(types="auto")
    job.export()
    assert sorted(row["price"] for row in job.work.lines("table")) == [1] * 11 + [5]
    assert [message.splitlines()[0] for message in job.messages] == ["Rows: 1 changed."]
    assert "Wrote 1 change to" in job.export("--changes")
    [change] = job.work.lines("table")
    assert (change["change"], change["price"], change["price_was"]) == ("changed", 5, 1)


def test_changes_are_exported_only_from_a_run_that_has_them(job):
    job.run(key=None)
    assert "Shard 1 has no changes.jsonl" in job.export("--changes", code=2)


def test_a_node_with_a_folder_of_its_own_says_so(job, tmp_path):
    job.begin()
    assert "All nodes must reach the same one" in job.crawl(code=2, POLITE_RESULTS=tmp_path)
    assert job.site.hits == []
