import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.pacing.breaker import backoff
from crawler.pacing.bucket import NEVER, TIMER_SLACK, next_token_at, take_token
from crawler.pacing.rates import parse_rate


def send_times(rate, burst, lateness):
    last, now, times = NEVER, 0.0, []
    for late in lateness:
        now = max(now, next_token_at(last, rate, burst)) + late
        last = take_token(last, now, rate)
        times.append(now)
    return times


@given(
    st.floats(0.1, 500),
    st.integers(1, 10),
    st.lists(st.one_of(st.just(0), st.floats(0, 0.03), st.floats(0, 5)), max_size=50),
)
def test_any_span_holds_at_most_burst_plus_rate_times_span(rate, burst, lateness):
    times = send_times(rate, burst, lateness)
    for first, start in enumerate(times):
        for count, end in enumerate(times[first:], 1):
            assert count <= burst + rate * (end - start + TIMER_SLACK) + 1e-6


@pytest.mark.parametrize(
    ("burst", "lateness", "expected"),
    [
        (1, [0, 0, 0], [0, 0.1, 0.2]),
        (3, [0, 0, 0, 0], [0, 0, 0, 0.1]),
        (1, [0, 0.01, 0.01, 0], [0, 0.11, 0.21, 0.3]),  # Late timers keep the average.
        (1, [0, 5, 0, 0], [0, 5.1, 5.2, 5.3]),  # A stall is not made up for.
    ],
)
def test_timeline(burst, lateness, expected):
    assert send_times(10, burst, lateness) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "rate"),
    [(10, 10), (0.5, 0.5), ("10/s", 10), ("600/min", 10), ("7200 / H", 2), ("0", math.inf)],
)
def test_rates(text, rate):
    assert parse_rate(text) == rate


@pytest.mark.parametrize("text", ["", "-1", "fast", "10/week", "nan", "inf", None, True])
def test_what_is_not_a_rate(text):
    with pytest.raises(ValueError, match="not a rate"):
        parse_rate(text)


def test_backoff_doubles_from_one_second_and_jitter_only_adds():
    assert [backoff(failures, 0) for failures in (1, 2, 3, 10_000)] == [1, 2, 4, 300]
    assert 1 < backoff(1, 0.99) < 1.1
