"""Errors that do not depend on the pace must not lower it. In virtual time."""

from statistics import mean, median

import pytest

from tests.support.simulator import FixedWindow, LeakyBucket, Noisy, SlidingWindow, simulate


@pytest.mark.parametrize("share", [0.01, 0.05])
def test_random_503s_do_not_slow_a_short_crawl(share):
    rates = [simulate(Noisy(share), 600, pages=2000, seed=seed).rate() for seed in range(12)]
    assert min(rates) >= 70
    assert median(rates) >= 88


@pytest.mark.parametrize("share", [0.01, 0.05, 0.1])
def test_a_long_crawl_sends_at_its_ceiling(share):
    result = simulate(Noisy(share), 300, rate=20)
    assert len(result.served) + result.refused >= 0.93 * 20 * 300


def test_a_stated_limit_is_learned_through_noise():
    result = simulate(Noisy(0.05, LeakyBucket(20)), 600)
    assert result.rate() >= 0.93 * 20
    assert result.refused_share <= 0.06


@pytest.mark.parametrize(
    ("share", "kind", "size"),
    [(0.01, LeakyBucket, 5), (0.05, LeakyBucket, 5), (0.1, LeakyBucket, 5), (0.05, FixedWindow, 1)],
)
def test_a_limit_that_refuses_as_the_noise_does_adds_few_refusals(share, kind, size):
    servers = [Noisy(share, kind(20, size, retry_after=False)) for _ in range(3)]
    results = [simulate(server, 200, seed=seed) for seed, server in enumerate(servers)]
    assert median(result.refused_share for result in results) <= share + 0.03
    assert median(result.rate() for result in results) >= 0.75 * 20


@pytest.mark.parametrize(
    ("share", "kind", "limit", "size"),
    [(0.05, LeakyBucket, 8, 50), (0.1, FixedWindow, 10, 5), (0.1, SlidingWindow, 10, 5)],
)
def test_a_large_burst_does_not_hide_the_limit_in_the_noise(share, kind, limit, size):
    servers = [Noisy(share, kind(limit, size, retry_after=False)) for _ in range(4)]
    results = [simulate(server, 400, seed=seed) for seed, server in enumerate(servers)]
    assert mean(result.refused_share for result in results) <= share + 0.03
    assert mean(result.rate() for result in results) >= 0.55 * limit


@pytest.mark.parametrize("seed", [2, 3])
def test_rare_noise_does_not_wear_down_a_learned_limit(seed):
    server = Noisy(0.01, FixedWindow(20, 1, retry_after=False))
    assert simulate(server, 400, seed=seed).rate(since=200) >= 0.8 * 20


def test_a_limit_that_begins_later_is_not_taken_for_the_noise():
    server = Noisy(0.05)
    limit = LeakyBucket(10, retry_after=False)
    result = simulate(server, 300, at=[(20, lambda: setattr(server, "server", limit))])
    before = sum(at < 20 for at, _ in result.served) * 0.05
    assert result.rate(since=20) >= 0.7 * 10
    assert result.refused - before <= 0.3 * 10 * 280
