"""Quota headers against model servers, in virtual time."""

import json
import math
from dataclasses import dataclass
from email.utils import formatdate

import msgspec
import pytest

from crawler.budget.exchange import dump, load
from crawler.pacing.host import HostPace
from crawler.pacing.quota import Quotas
from tests.support.simulator import (
    EPOCH,
    FixedWindow,
    LeakyBucket,
    Server,
    SlidingCounter,
    simulate,
)


def legacy(left, reset, **more):
    return {"x-ratelimit-remaining": str(left), "x-ratelimit-reset": str(reset), **more}


@dataclass
class Stated(FixedWindow):
    """States its quota on every answer. Its windows open at a request, or follow the clock."""

    form: str = "epoch"
    follows_clock: bool = False
    skew: float = 0.3

    def wait(self, now):
        if now >= self.ends and not self.follows_clock:
            self.ends, self.used = now + self.window, 0
        return super().wait(now)

    def headers(self, now):
        size, clock = round(self.limit * self.window), EPOCH + self.skew
        left, seconds, end = (
            size - self.used,
            math.ceil(round(self.ends - now, 6)),
            clock + self.ends,
        )
        flask = {"retry-after": str(int(int(end) + 1 - clock - now))}
        forms = {
            "epoch": legacy(left, math.ceil(end)),
            "flask": legacy(left, int(end) + 1, **flask),
            "seconds": legacy(left, seconds),
            "milliseconds": legacy(left, math.ceil((self.ends - now) * 1000)),
            "draft": {
                "ratelimit": f'"q";r={left};t={seconds}',
                "ratelimit-policy": f'"q";q={size};w={self.window}',
            },
            "no reset": {"x-ratelimit-remaining": str(left)},
        }
        return {"date": formatdate(clock + now, usegmt=True), **forms[self.form]}


@dataclass
class Saying(Server):
    """Serves everything, with the headers that `say` gives for the nth answer."""

    say: object
    count: int = 0

    def headers(self, now):
        self.count += 1
        return self.say(self.count)


@pytest.mark.parametrize("follows_clock", [False, True], ids=["first request", "clock"])
@pytest.mark.parametrize("form", ["epoch", "flask", "seconds", "milliseconds", "draft"])
@pytest.mark.parametrize(
    ("limit", "window", "seconds"), [(5, 1, 120), (5, 5, 150), (3, 10, 300), (1, 60, 600)]
)
def test_a_rounded_reset_costs_little(limit, window, seconds, form, follows_clock):
    server = Stated(limit, window, form=form, follows_clock=follows_clock)
    result = simulate(server, seconds)
    assert result.refused == 0
    assert result.rate() >= 0.95 * server.limit


@pytest.mark.parametrize("skew", [0, 0.02, 0.5, 0.97, -40.4])
@pytest.mark.parametrize("follows_clock", [False, True], ids=["first request", "clock"])
@pytest.mark.parametrize(("size", "window"), [(1, 1), (2, 2), (9, 2.9), (10, 3)])
def test_no_clock_or_window_makes_us_overdraw(size, window, follows_clock, skew):
    server = Stated(size / window, window, follows_clock=follows_clock, skew=skew)
    assert simulate(server, 120).refused == 0


@pytest.mark.parametrize("skew", [0, 0.02, 0.5, 0.97])
def test_a_length_that_was_mistaken_is_dropped(skew):
    assert simulate(Stated(4, 1.5, follows_clock=True, skew=skew), 120).refused <= 2


def test_the_last_request_is_not_kept_from_a_crawl_that_fits_the_quota():
    assert simulate(Stated(2, 10), 60, pages=20).seconds < 1


@pytest.mark.parametrize("form", ["epoch", "seconds", "draft"])
@pytest.mark.parametrize("size", [2, 60])
def test_an_hourly_quota_that_counted_down_is_waited_for(size, form):
    result = simulate(Stated(size / 3600, 3600, form=form), 3 * 3600)
    assert (len(result.served), result.refused) == (3 * size, 0)


def test_an_hourly_quota_that_others_spent_is_checked_once():
    result = simulate(Stated(60 / 3600, 3600, ends=3000, used=59), 2900)
    assert (len(result.served), result.refused) == (1, 1)
    assert result.pace.quotas.ready_at(2900, 0) == pytest.approx(3000, abs=2)


@pytest.mark.parametrize(
    ("say", "seconds"),
    [
        (lambda n: legacy(0, 719977), 8),
        (lambda n: legacy(0, EPOCH + 86400), 8),
        (lambda n: legacy(0, 30), 38),
        (lambda n: legacy(0, 86400) if n == 9 else {}, 8),
        (lambda n: legacy(0 if n == 9 else 5000 - n, 3600), 8),
        (lambda n: legacy(3, 86400 if n == 9 else 1), 8),
        (lambda n: legacy(0, 86400) if n == 9 else legacy(3, 1), 12),
        (lambda n: legacy(5, 3600) if n == 1 else {}, 8),
        (lambda n: legacy(0, 3600, age="300"), 3),
    ],
)
def test_an_odd_header_does_not_stop_a_host_that_serves(say, seconds):
    assert simulate(Saying(say), 3600, pages=200).seconds < seconds


@pytest.mark.parametrize("kind", [LeakyBucket, SlidingCounter])
@pytest.mark.parametrize(("retry_after", "status"), [(True, 429), (False, 429), (False, 503)])
def test_a_header_that_is_ignored_does_not_hide_a_limit(kind, retry_after, status):
    class Stuck(kind):
        bare_status = status

        def serve(self, now, rng):
            code, headers, seconds = super().serve(now, rng)
            return code, headers | legacy(0, 86400), seconds

    result = simulate(Stuck(10, retry_after=retry_after), 300)
    assert result.rate() >= 0.85 * 10
    assert result.refused_share <= 0.01


@pytest.mark.parametrize(("window", "refusals"), [(1, 0), (10, 4), (60, 7)])
@pytest.mark.parametrize("retry_after", [True, False])
def test_a_reset_that_is_never_stated_is_found(window, refusals, retry_after):
    server = Stated(5, window, retry_after, form="no reset")
    result = simulate(server, max(200, 10 * window))
    assert result.refused <= refusals
    assert result.rate() >= 0.3 * server.limit  # The guess may be three times too long.


def test_what_was_found_survives_the_store():
    pace = simulate(Stated(5, 2), 20).pace
    assert load(HostPace, dump(pace)).quotas == pace.quotas


def test_windows_of_the_released_version_are_read():
    stored = '{"windows": {"x-ratelimit-0": [0, 3700.0, 100.0]}, "margin": 1.0, "newest": 7}'
    assert msgspec.convert(json.loads(stored), Quotas).ready_at(200, 0) == 3701
