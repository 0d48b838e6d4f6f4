"""Errors that do not depend on the pace must not lower it. In virtual time."""

from statistics import median

import pytest

from tests.support.simulator import LeakyBucket, Noisy, simulate


@pytest.mark.parametrize("share", [0.01, 0.05])
def test_random_503s_do_not_slow_a_short_crawl(share):
    rates = [simulate(Noisy(share), 600, pages=2000, seed=seed).rate() for seed in range(12)]
    assert min(rates) >= 70
    assert median(rates) >= 88


@pytest.mark.parametrize("share", [0.01, 0.05, 0.1])
def test_a_long_crawl_sends_at_its_ceiling(share):
    result = simulate(Noisy(share), 600, rate=20)
    assert len(result.served) + result.refused >= 0.93 * 20 * 600


def test_a_stated_limit_is_learned_through_noise():
    result = simulate(Noisy(0.05, LeakyBucket(20)), 600)
    assert result.rate() >= 0.93 * 20
    assert result.refused_share <= 0.06


def test_a_limit_that_begins_later_is_not_taken_for_the_noise():
    server = Noisy(0.05)
    limit = LeakyBucket(10, retry_after=False)
    result = simulate(server, 300, at=[(20, lambda: setattr(server, "server", limit))])
    before = sum(at < 20 for at, _ in result.served) * 0.05
    assert result.rate(since=20) >= 0.7 * 10
    assert result.refused - before <= 0.3 * 10 * 280
