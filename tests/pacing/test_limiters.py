"""How much of a hidden limit is used, for each shape of limiter. In virtual time."""

from dataclasses import replace

import pytest

from crawler.pacing.answers import Answer, Kind
from crawler.pacing.bucket import Ceiling
from crawler.pacing.host import HostPace
from tests.support.simulator import (
    Blocking,
    FixedWindow,
    LeakyBucket,
    OpenedWindow,
    Server,
    SlidingCounter,
    SlidingWindow,
    simulate,
)

REFUSALS = {"Retry-After": (True, 429), "429": (False, 429), "bare 503": (False, 503)}


def refusing(shape, form, latency=0.02):
    retry_after, status = REFUSALS[form]
    server = replace(shape, retry_after=retry_after)
    server.bare_status, server.latency = status, latency
    if isinstance(server, SlidingWindow):
        server.log = server.log.copy()
    return server


def name(value):
    if isinstance(value, Server):
        size = value.burst if isinstance(value, LeakyBucket) else value.window
        return f"{type(value).__name__}({value.limit}, {size})"
    return None


@pytest.mark.parametrize("form", ["Retry-After", "bare 503"])
@pytest.mark.parametrize(
    ("shape", "share"),
    [
        (LeakyBucket(10, 0), 0.95),
        (LeakyBucket(8, 50), 0.95),
        (FixedWindow(10, 1), 0.95),
        (OpenedWindow(12, 1), 0.95),
        (OpenedWindow(10, 5), 0.95),
        (SlidingWindow(7, 3), 0.95),
        (SlidingCounter(10, 10), 0.95),
        (SlidingCounter(7, 3), 0.95),
        (Blocking(10, 1), 0.8),
        (Blocking(6, 5), 0.8),
    ],
    ids=name,
)
def test_ten_minutes(shape, share, form):
    result = simulate(refusing(shape, form), 600)
    assert result.rate() >= share * shape.limit
    assert result.refused_share <= 0.01


@pytest.mark.parametrize("form", ["Retry-After", "bare 503"])
def test_ten_minutes_of_nginx_with_a_small_burst(form):
    result = simulate(refusing(LeakyBucket(20, 5), form), 600)
    assert result.rate() >= 0.98 * 20
    assert result.refused_share <= 0.001


@pytest.mark.parametrize("form", ["Retry-After", "bare 503"])
@pytest.mark.parametrize("lag", [0, 0.003])
def test_six_hundred_pages_of_nginx_with_a_small_burst(form, lag):
    for seed in range(4):
        server = refusing(LeakyBucket(20, 5), form, latency=0.001)
        result = simulate(server, 600, pages=600, places=6, lag=lag, seed=seed)
        assert result.rate() >= 0.92 * 20
        assert result.refused_share <= 0.01


@pytest.mark.parametrize(
    ("shape", "form", "share"),
    [
        *[(LeakyBucket(limit, 0), form, 0.8) for limit in (7, 10) for form in REFUSALS],
        (SlidingCounter(10, 10), "429", 0.85),
        (SlidingCounter(10, 5), "429", 0.85),
        (Blocking(10, 1), "Retry-After", 0.45),
        (Blocking(7, 1), "Retry-After", 0.45),
        (Blocking(14, 1), "Retry-After", 0.45),
        (OpenedWindow(10, 1), "Retry-After", 0.85),
    ],
    ids=name,
)
def test_four_hundred_pages(shape, form, share):
    for seed in range(8):
        result = simulate(refusing(shape, form), 600, pages=400, seed=seed)
        assert result.rate() >= share * shape.limit
        assert result.refused_share <= 0.02


@pytest.mark.parametrize(("limit", "burst"), [(40, 5), (60, 10)])
def test_a_bucket_is_not_underrated_after_a_slow_start(limit, burst):
    assert simulate(LeakyBucket(limit, burst), 60).rate(since=30) >= 0.95 * limit


@pytest.mark.parametrize("latency", [0.02, 0.3])
def test_no_burst_on_a_busy_machine(latency):
    for seed in range(8):
        server = refusing(LeakyBucket(10, 0), "Retry-After", latency)
        assert simulate(server, 600, pages=400, lag=0.003, seed=seed).rate() >= 0.65 * 10


@pytest.mark.parametrize("ceiling", [10.3, 11, 14, 16])
@pytest.mark.parametrize("shape", [LeakyBucket(10, 5), FixedWindow(10, 1)], ids=name)
def test_a_limit_just_under_the_ceiling_is_not_taken_for_noise(shape, ceiling):
    result = simulate(refusing(shape, "bare 503"), 300, rate=ceiling)
    assert result.rate() >= 0.93 * shape.limit
    assert result.refused_share <= 0.005


@pytest.mark.parametrize("rtt", [0.065, 0.075, 0.085])
@pytest.mark.parametrize("burst", [1, 5])
def test_a_crawl_far_under_its_ceiling_eases_off_from_its_own_pace(burst, rtt):
    server = refusing(LeakyBucket(10, burst), "bare 503", latency=0.001)
    result = simulate(server, 600, pages=400, places=1, rtt=rtt)
    assert result.rate() >= 0.8 * 10
    assert result.refused_share <= 0.02


def test_robots_txt_is_no_part_of_the_burst():
    pace, mine = HostPace(), Ceiling(100, 16)
    page, refusal = Answer(Kind.SERVED, 200), Answer(Kind.REFUSED, 429, retry_after=1)
    answers = [page._replace(aside=True), *[page] * 6, refusal]
    for now, answer in [*((n / 100, answer) for n, answer in enumerate(answers)), (1.1, page)]:
        pace.attend(now, "job", mine, 0)
        pace.report(now, pace.admit(now, "job", mine), answer, 0)
    assert pace.learner.burst == 6


def test_a_host_that_was_closed_before_we_came_teaches_nothing():
    assert simulate(FixedWindow(50, 5, ends=3, used=250), 60, rate=20).rate(since=4) > 19.9
