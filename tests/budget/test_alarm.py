"""When the gate's timer rings, on an event loop whose turns take a known time."""

from types import SimpleNamespace

import pytest

from crawler.budget.alarm import LONGEST_SNOOZE, Alarm

BUSY, IDLE = 0.004, 0.0


@pytest.mark.parametrize(
    ("turns", "may_snooze", "rings_at"),
    [
        ([IDLE], True, 0),
        ([BUSY] * 100, False, BUSY),
        ([BUSY, BUSY, IDLE, BUSY, IDLE, IDLE, IDLE, BUSY], True, 3 * BUSY),
        ([BUSY] * 100, True, pytest.approx(LONGEST_SNOOZE, abs=BUSY)),
    ],
    ids=["idle", "a token is at stake", "busy for a while", "busy for good"],
)
def test_it_waits_for_a_busy_loop_only_if_it_may(turns, may_snooze, rings_at):
    now, calls, rings = 0.0, [], []

    def call_later(delay, callback):
        calls.append(callback)
        return SimpleNamespace(cancel=lambda: calls.remove(callback))

    alarm = Alarm(call_later, lambda: now, lambda: rings.append(now), lambda: may_snooze)
    alarm.ring_by(10)
    alarm.ring_by(0)
    for seconds in turns:
        now += seconds
        if calls:
            calls.pop()()
    assert (rings, calls, alarm.is_set) == ([rings_at], [], False)
