"""Gates that share a store, in virtual time."""

import heapq
import itertools
import random
from collections import Counter
from types import SimpleNamespace

import pytest

from crawler.budget.gate import Gate
from crawler.budget.hosts import Permit
from crawler.budget.limits import HostRule, Limits
from crawler.budget.stores.base import MemoryStore, StoreBusy, StoreError
from crawler.errors import HostUnavailable, StoreUnavailable
from crawler.pacing.answers import read_answer
from crawler.pacing.rates import Cap
from tests.support.site import busiest


class World(MemoryStore):
    """The event loop, the store and the server of a few jobs."""

    def __init__(self):
        super().__init__(lambda: self.now + self.clock_error)
        self.now, self.clock_error, self.is_down = 0.0, 1.8e9, False
        self.latency, self.respond = 0.01, lambda hit: (200, {})
        self.hits, self.errors, self.dead, self.in_flight = [], [], set(), 0
        self.visits = 0
        self._events, self._order, self._dice = [], itertools.count(), random.Random(0)

    def update(self, keys, change):
        if self.is_down:
            raise StoreError("down")
        self.visits += len(keys)
        return super().update(keys, change)

    def lose_data(self):
        self._documents.clear()

    def later(self, delay, callback, job=None):
        event = [self.now + delay + self._dice.uniform(0, 0.001), next(self._order), callback, job]
        heapq.heappush(self._events, event)
        return SimpleNamespace(cancel=lambda: event.__setitem__(2, None))

    def run_until(self, end):
        while self._events and self._events[0][0] <= end:
            self.now, _, callback, job = heapq.heappop(self._events)
            if callback and job not in self.dead:
                callback()
        self.now = end

    def gate(self, name, rate=20, **options):
        limits = Limits(rate, host_cap=Cap(rate, ""), **{"host_concurrency": 6, **options})
        loop = SimpleNamespace(call_later=lambda delay, call: self.later(delay, call, name))
        return Gate(limits, self, loop, lambda: self.now)

    def fetch_one(self, gate, host, status=200, headers=None):
        def send(permit):
            self.later(self.latency, lambda: gate.finish(permit, answer))

        answer = read_answer(status, headers or {}, 0)
        gate.ask(gate.host(host), send)
        self.run_until(self.now + 0.1)

    def add_job(self, name, rate=20, host="a.test", **options):
        gate = self.gate(name, rate, **options)
        host = gate.host(gate.limits.key_for(host))

        def send(permit):
            if not isinstance(permit, Permit):
                self.errors.append((self.now, permit))
                return
            self.in_flight += 1
            self.hits.append(
                hit := SimpleNamespace(at=self.now, job=name, in_flight=self.in_flight)
            )
            self.later(self.latency, lambda: answer(permit, hit), name)

        def answer(permit, hit):
            self.in_flight -= 1
            gate.finish(permit, read_answer(*self.respond(hit), 0))
            gate.ask(host, send)

        for _ in range(8):
            gate.ask(host, send)
        return gate

    def between(self, start, end):
        return [hit for hit in self.hits if start <= hit.at < end]


@pytest.fixture
def world():
    return World()


@pytest.mark.parametrize(("latency", "total"), [(0.01, 600), (0.5, 350)], ids=["rate", "places"])
def test_three_jobs_share_one_host_fairly(world, latency, total):
    world.latency = latency
    for name in "abc":
        world.add_job(name)
    world.run_until(30)
    assert len(world.hits) == pytest.approx(total, rel=0.04)
    assert busiest(world.hits) <= 21
    assert max(hit.in_flight for hit in world.hits) <= 6
    assert min(Counter(hit.job for hit in world.hits).values()) >= 0.3 * total


def test_the_strictest_live_job_sets_the_ceiling(world):
    world.add_job("fast")
    slow = world.add_job("slow", rate=5)
    world.run_until(10)
    slow.leave(lambda: world.dead.add("slow"))
    world.run_until(20)
    assert len(world.between(1, 10)) == pytest.approx(45, abs=1)
    assert len(world.between(11, 20)) == pytest.approx(180, abs=1)


@pytest.mark.parametrize(("group", "total"), [(None, 400), ("night", 200)])
def test_a_group_shares_the_global_bucket(world, group, total):
    world.add_job("a", host="a.test", group=group)
    world.add_job("b", host="b.test", group=group)
    world.run_until(10)
    assert len(world.hits) == pytest.approx(total, rel=0.02)
    assert Counter(hit.job for hit in world.hits)["a"] == pytest.approx(total / 2, rel=0.05)


def test_hosts_under_one_wildcard_share_a_pace(world):
    hosts = {"*.shop.test": HostRule(Cap(2, ""))}
    world.add_job("a", host="a.shop.test", hosts=hosts)
    world.add_job("b", host="img.b.shop.test:8080", hosts=hosts)
    world.run_until(9.9)
    assert len(world.hits) == 20


def refuse_once_at(world, moment, seconds):
    refused = []

    def respond(hit):
        if hit.at < moment or refused:
            return 200, {}
        refused.append(hit)
        return 429, {"retry-after": str(seconds)}

    world.respond = respond


@pytest.mark.parametrize(
    "mishap",
    [
        lambda world: None,
        lambda world: setattr(world, "clock_error", world.clock_error + 3600),
        lambda world: setattr(world, "clock_error", world.clock_error - 3600),
        World.lose_data,
    ],
    ids=["none", "clock forward", "clock back", "store emptied"],
)
def test_one_refusal_pauses_all_jobs_whatever_the_store_does(world, mishap):
    refuse_once_at(world, 2, 10)
    for name in "abc":
        world.add_job(name)
    world.run_until(5)
    mishap(world)
    world.run_until(20)
    assert not world.between(2.1, 12)
    assert world.between(12, 13.5)
    assert busiest(world.hits) <= 21


def test_a_killed_jobs_places_are_free_within_five_seconds(world):
    world.latency = 100
    world.add_job("killed")
    world.run_until(10)
    world.add_job("next")
    world.run_until(20)
    assert Counter(hit.job for hit in world.hits) == {"killed": 6}
    world.dead.add("killed")
    world.run_until(25)
    assert Counter(hit.job for hit in world.hits) == {"killed": 6, "next": 6}


def test_nothing_is_sent_while_the_store_is_down(world):
    world.add_job("a", max_wait=30)
    for end, is_down in [(2, False), (10, True), (12, False), (45, True)]:
        world.is_down = is_down
        world.run_until(end)
    assert not world.between(2, 10) + world.between(12, 45)
    assert len(world.between(10, 12)) >= 30
    assert busiest(world.hits) <= 21
    assert {(round(at), type(error)) for at, error in world.errors} == {(42, StoreUnavailable)}


@pytest.mark.parametrize(
    ("status", "reason", "most"),
    [(403, "blocked", 20), (500, "http_error", 25), (503, "throttled", 20)],
)
def test_a_host_that_stays_closed_is_given_up(world, status, reason, most):
    world.latency, world.respond = 0.2, lambda hit: (200 if hit.at < 5 else status, {})
    world.add_job("a", rate=100)
    world.run_until(2000)
    assert len(world.between(5, 2000)) <= most
    assert {(type(error), error.reason) for _, error in world.errors} == {(HostUnavailable, reason)}


def test_a_host_that_comes_back_is_crawled_again(world):
    world.respond = lambda hit: (500 if 5 < hit.at < 60 else 200, {})
    world.add_job("a")
    world.run_until(200)
    assert len(world.between(5, 60)) <= 20
    assert len(world.between(190, 200)) >= 199


@pytest.mark.parametrize(
    ("status", "headers"),
    [(429, {"retry-after": "10"}), (200, {"ratelimit-remaining": "0", "ratelimit-reset": "10"})],
)
def test_another_job_hears_of_a_pause_at_once(world, status, headers):
    world.fetch_one(world.gate("a"), "a.test", status, headers)
    world.add_job("b")
    world.run_until(12)
    assert 10 < world.hits[0].at < 10.2


def test_an_answer_frees_its_place_for_another_job(world):
    world.fetch_one(world.gate("a"), "a.test")
    world.add_job("b", host_concurrency=1)
    world.run_until(1)
    assert world.hits[0].at < 0.2


def test_after_a_long_silence_one_request_goes_alone(world):
    gate, permits = world.gate("a"), []
    world.fetch_one(gate, "a.test")
    world.run_until(100)
    for _ in range(3):
        gate.ask(gate.host("a.test"), permits.append)
    world.run_until(100.9)
    assert len(permits) == 1


def test_a_job_whose_batches_always_lose_the_race_still_gets_on(world, monkeypatch, caplog):
    def only_one_host_wins(keys, change):
        if len(keys) > 1:
            raise StoreBusy
        return World.update(world, keys, change)

    monkeypatch.setattr(world, "update", only_one_host_wins)
    gate, permits = world.gate("a", rate=1000), []
    for number in range(10):
        gate.ask(gate.host(f"host-{number}.test"), permits.append)
    world.run_until(2)
    assert [type(permit) for permit in permits] == [Permit] * 10
    assert "unavailable" not in caplog.text
