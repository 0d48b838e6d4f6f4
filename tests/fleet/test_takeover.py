"""A job with `results` on two real scrapyd nodes and one real Redis, while its machines fail."""

import json
import signal
import threading
from itertools import product

import pytest

from crawler.fleet.results import Results
from tests.support.fleet import s3_server
from tests.support.processes import PATIENCE, finish, wait_until
from tests.support.site import Reply, keeps_to, status

RATE, PAGES, IN_FLIGHT = 20, 24, 2
NAMES = sorted(f"tool-{page}-{row}" for page, row in product(range(1, PAGES + 1), range(2)))


def node_of(hit):
    return hit.headers["User-Agent"][-2]


class Fleet:
    """Each node sends its name as its CONTACT, so the shop can hold one of them in mid-run."""

    def __init__(self, work, serve, start_node, redis_url):
        self.work, self._redis_url = work, redis_url
        self._start_node, self.prices = start_node, {}
        self.site, self.webhook = serve(self._respond), serve()
        self.is_held, self.released = threading.Event(), threading.Event()

    def deploy(self, results):
        hook = f"json://{self.webhook.host}/"
        self.nodes = {n: self._start_node(n, HOOK=hook) for n in "ab"}
        for name, node in self.nodes.items():
            (node.folder / "node.toml").write_text(f"settings.CONTACT = 'node-{name}'")
        schedule = [
            f"nodes = [{', '.join(node.entry for node in self.nodes.values())}]",
            f"results = '{results}'\ntakeover_after = '2s'",
            "[jobs.shop]\nshards = 2\n[jobs.shop.arguments]",
            f"url = '{self.site.template}'\npages = '1-{PAGES}'\nitems = 'li'\nkey = 'name'",
            "field = {name = 'b', price = 'i'}",
            "header.Authorization = 'Bearer t0ps3cret'\nrecipe = 'node.toml'",
            f"[jobs.shop.settings]\nTHROTTLE_STORE = '{self._redis_url}'\nNOTIFY = '${{HOOK}}'",
            f"THROTTLE_RATE = {RATE}\nDOWNLOAD_TIMEOUT = {PATIENCE}",
            f"CONCURRENT_REQUESTS = {IN_FLIGHT}",
        ]
        self.work.run("deploy", self.work.write("schedule.toml", schedule))

    def start(self):
        return self.work.start("schedule", "schedule.toml", "--once", "shop")

    def start_and_hold(self):
        """Return the scheduler, once node b is in the middle of its shard."""
        scheduler = self.start()
        assert self.is_held.wait(PATIENCE), scheduler.log()
        return scheduler

    def check_table(self, scheduler, results):
        log = finish(scheduler)
        assert f"{PAGES} ok, 0 failed, 0 skipped, 0 pending, 48 items; 2 of 2 shards" in log
        self.work.run("export", "table.jsonl", f"{results}/shop")
        assert sorted(row["name"] for row in self.work.lines("table")) == NAMES

    def check_next_run(self, results):
        """Rows of both shards change. One message names just those, and no other page is sent."""
        self.prices |= {f"tool-{page}-0": 2 for page in range(1, 5)}
        before = len(self.site.pages)
        self.check_table(self.start(), results)
        assert [hit.status for hit in self.site.pages[before:]].count(200) == 4
        [message] = [json.loads(hit.body)["message"] for hit in self.webhook.hits]
        assert message.startswith("Rows: 4 changed.\n")
        assert keeps_to(RATE, self.site.hits, in_flight=3 * IN_FLIGHT)

    def _respond(self, hit):
        of_b = [each for each in self.site.pages if node_of(each) == "b"]
        if hit in of_b[1:]:  # The port is part of what picks the shards, so one may be small.
            self.is_held.set()
            self.released.wait(PATIENCE)
        rows = [f"tool-{hit.page}-{row}" for row in range(2)]
        tag = f'"{sum(self.prices.get(name, 1) for name in rows)}"'
        if hit.headers["If-None-Match"] == tag:
            return status(304)
        body = "".join(f"<li><b>{name}</b><i>{self.prices.get(name, 1)}</i>" for name in rows)
        return Reply(body, headers={"ETag": tag, "Set-Cookie": "session=c00kie-s3cret"})


@pytest.fixture
def fleet(work, serve, redis_url, start_daemon):
    yield (fleet := Fleet(work, serve, start_daemon, redis_url))
    fleet.released.set()


def test_a_node_is_killed(fleet, work):
    with s3_server("crawls") as environment:
        work.environment.update(environment)
        fleet.deploy(results := "s3://crawls/results")
        scheduler = fleet.start_and_hold()
        fleet.nodes["b"].signal(signal.SIGKILL)
        fleet.released.set()
        fleet.check_table(scheduler, results)
        assert "runs again" in scheduler.log()
        fleet.check_next_run(results)


def test_a_node_comes_back_after_the_takeover(fleet, work, tmp_path):
    fleet.deploy(results := tmp_path / "results")
    scheduler, late = fleet.start_and_hold(), fleet.nodes["b"]
    late.signal(signal.SIGSTOP)
    fleet.released.set()
    fleet.check_table(scheduler, results)

    def published():
        return {path: path.read_bytes() for path in results.rglob("*") if path.is_file()}

    before = published()
    late.signal(signal.SIGCONT)
    wait_until(lambda: "Process finished" in (late.folder / "daemon.log").read_text())
    assert published() == before
    assert [path for path, data in before.items() if b"s3cret" in data] == []
    fleet.check_next_run(results)
    assert set(map(node_of, fleet.site.pages[-PAGES:])) == {"a", "b"}


def test_a_restarted_scheduler_joins_the_run(fleet, tmp_path):
    fleet.deploy(results := tmp_path / "results")
    fleet.start_and_hold().kill()
    scheduler = fleet.start()
    wait_until(lambda: "still running" in scheduler.log() or scheduler.poll() is not None)
    fleet.released.set()
    fleet.check_table(scheduler, results)
    assert len(Results(f"{results}/shop").names()) == 1
    fleet.check_next_run(results)
