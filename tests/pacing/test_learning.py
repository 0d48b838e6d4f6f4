"""The real policy against model servers, in virtual time."""

import math
import random
from dataclasses import dataclass
from statistics import mean

import pytest

from tests.support.simulator import (
    EPOCH,
    ConcurrencyLimit,
    FixedWindow,
    LeakyBucket,
    Server,
    SlidingWindow,
    Workers,
    simulate,
)


@pytest.mark.parametrize("retry_after", [True, False], ids=["429", "bare 503"])
@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        (LeakyBucket, (20, 20)),
        (LeakyBucket, (5, 5)),
        (FixedWindow, (20, 5)),
        (FixedWindow, (10, 60)),
        (SlidingWindow, (20, 1)),
        (SlidingWindow, (20, 5)),
        (ConcurrencyLimit, (4, 0.2)),
    ],
)
def test_stays_just_under_a_hidden_limit(kind, shape, retry_after):
    server = kind(*shape, retry_after)
    result = simulate(server, max(300, 20 * getattr(server, "window", 30)), places=32)
    assert result.rate() >= 0.95 * server.limit
    assert result.refused_share <= 0.005


def test_finds_two_hundred_a_second():
    result = simulate(LeakyBucket(200, 20), 130, rate=500, places=32)
    assert result.rate() >= 0.95 * 200
    assert result.refused_share <= 0.005


@pytest.mark.parametrize("retry_after", [True, False], ids=["429", "bare 503"])
@pytest.mark.parametrize(
    ("kind", "size"), [(LeakyBucket, 5), (FixedWindow, 60), (SlidingWindow, 60)]
)
def test_finds_ten_a_minute(kind, size, retry_after):
    result = simulate(kind(10 / 60, size, retry_after), 20 * 60, places=32)
    assert result.rate() >= 0.95 * 10 / 60
    assert result.refused <= 2 * 20


@pytest.mark.parametrize("new_limit", [5, 60])
def test_follows_a_limit_that_changes(new_limit):
    server = LeakyBucket(20)
    result = simulate(server, 500, at=[(100, lambda: setattr(server, "limit", new_limit))])
    assert result.rate(since=400) >= 0.9 * new_limit
    assert result.refused_share <= 0.005


def test_never_goes_above_the_ceiling():
    server = LeakyBucket(5)
    result = simulate(server, 600, rate=10, at=[(100, lambda: setattr(server, "limit", 1000))])
    times = [at for at, _ in sorted(result.served)]
    assert min(late - early for early, late in zip(times, times[11:], strict=False)) > 1
    assert result.rate(since=500) > 9.9


@dataclass
class Flaky(Server):
    chance: float
    retry_after = False
    dice = None

    def wait(self, now):
        self.dice = self.dice or random.Random(1)
        return self.dice.random() < self.chance


@pytest.mark.parametrize("chance", [0.001, 0.01])
def test_stray_503s_cost_little_more_than_their_pauses(chance):
    result = simulate(Flaky(chance), 600, rate=20)
    assert result.refused > 5
    assert len(result.served) >= 0.85 * 20 * (600 - 1.05 * result.refused)


@dataclass
class Truthful(FixedWindow):
    form: str = "ietf"

    def headers(self, now):
        left, reset = round(self.limit * self.window) - self.used, math.ceil(self.ends - now)
        if self.form == "ietf":
            return {"ratelimit": f'"default";r={left};t={reset}'}
        return {"x-ratelimit-remaining": str(left), "x-ratelimit-reset": str(EPOCH + self.ends)}


@pytest.mark.parametrize("form", ["ietf", "epoch"])
@pytest.mark.parametrize(("limit", "window"), [(20, 1), (20, 5), (1, 2), (1 / 6, 60), (90, 2)])
def test_a_truthful_quota_is_used_and_never_overdrawn(limit, window, form):
    result = simulate(Truthful(limit, window, form=form), 20 * window, rate=200, places=32)
    assert result.refused == 0
    assert result.rate() >= 0.9 * limit


def test_a_quota_that_covers_the_work_causes_no_wait():
    assert simulate(Truthful(1, 3600), 3600, pages=1000).seconds < 10.5


@pytest.mark.parametrize("latency", [0.02, 0.1, 1])
def test_eases_off_a_server_that_queues(latency):
    server = Workers(4, latency)
    result = simulate(server, 1000 * latency, rate=math.inf, places=32)
    assert result.rate() >= 0.9 * server.limit
    assert mean(seconds for _, seconds in result.served) < 3 * latency


@dataclass
class Roomy(Server):
    cost: object

    def serve(self, now, rng):
        return 200, {}, self.cost(now, rng)


@pytest.mark.parametrize(
    "cost",
    [
        lambda now, rng: 2,
        lambda now, rng: rng.choice([0.05, 0.05, 1]),
        lambda now, rng: rng.lognormvariate(-1, 1),
        lambda now, rng: 0.01 if rng.random() < 0.02 else 0.5,
        lambda now, rng: 0.1 if now < 20 else 1,
    ],
    ids=["slow", "two kinds", "spread", "a few cheap", "cheap at first"],
)
def test_a_site_that_is_only_slow_is_not_slowed(cost):
    result = simulate(Roomy(cost), 200, rate=math.inf, places=32)
    assert sum(seconds for _, seconds in result.served) / 200 >= 0.95 * 32


def test_eases_off_when_time_outs_mount():
    class Overloaded(ConcurrencyLimit):
        def serve(self, now, rng):
            status, headers, seconds = super().serve(now, rng)
            return (status, headers, seconds) if status == 200 else (None, {}, 0.3)

    result = simulate(Overloaded(6), 300, rate=math.inf, places=32)
    assert result.lost < 0.15 * len(result.served)
    assert result.rate() > 0.6 * 6 / 0.2


@pytest.mark.parametrize("retry_after", [True, False], ids=["429", "bare 503"])
def test_a_quick_host_with_no_burst_gets_no_burst_at_the_start(retry_after):
    server = LeakyBucket(10, 0, retry_after)
    server.latency = 0.001
    result = simulate(server, 0.9, rate=1000, rtt=0.02)
    assert result.refused == (1 if retry_after else 3)
