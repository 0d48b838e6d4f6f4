"""What was learned survives the store. The files in version-1/ are as that version wrote them."""

from pathlib import Path

import pytest

from crawler.budget.exchange import Exchange, HostUpdate, dump, load
from crawler.pacing.answers import Answer, Kind
from crawler.pacing.bucket import Ceiling
from crawler.pacing.host import HostPace, Why
from tests.support.simulator import FixedWindow, LeakyBucket, Noisy, simulate

MINE = Ceiling(100, 16)


def released(name):
    return load(HostPace, (Path(__file__).with_name("version-1") / f"{name}.json").read_text())


def test_a_rate_of_version_1_is_kept_to():
    pace, now = released("rate"), 101.0
    for _ in range(200):
        pace.attend(now, "job", MINE, 0)
        now = max(now, pace.ready_at(now, "job", MINE)[0])
        pace.report(now, pace.admit(now, "job", MINE), Answer(Kind.SERVED, 200), 0)
    assert 199 / (now - 101) == pytest.approx(19.68, abs=0.05)


def test_a_concurrency_limit_of_version_1_is_kept_to():
    assert released("concurrency").allowed_concurrency(MINE) == (4, Why.LEARNED)


@pytest.mark.parametrize(
    ("server", "seconds"),
    [(LeakyBucket(20), 30), (FixedWindow(10, 5, False), 3), (Noisy(0.05), 5)],
    ids=["learned", "closed", "noise"],
)
def test_the_state_reads_back_as_it_was(server, seconds):
    pace = simulate(server, seconds).pace
    assert load(HostPace, dump(pace)) == pace


def test_a_visit_that_is_run_again_starts_from_the_document():
    update = HostUpdate("host", MINE, 0, 1, [], 0, Why.BACKOFF, None)
    visit, documents = Exchange("job", [update], MINE, 16, None, 0, 100), {}
    visit(documents, 100)
    first, again = visit(dict(documents), 200), visit(dict(documents), 200)
    assert first == again
    assert [ticket.serial for ticket in again.by_host[0].tickets] == [2]
