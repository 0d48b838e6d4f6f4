"""The scheduler's answer to a job that was killed, on a node that is a few lists in memory."""

from datetime import UTC, datetime

import pytest

from crawler.fleet import dispatch
from crawler.fleet.results import Results
from crawler.fleet.schedule_file import Job
from crawler.fleet.takeover import ResultsDispatcher
from crawler.fleet.totals import Totals

KILLED, DONE = None, Totals(0)
FAILED = Totals(0, failed=1, folder="/run", finished_at=datetime.now(UTC))


class InstantNode:
    """Each job ends as soon as it is started, with the next of the given totals."""

    url = "http://node.invalid"

    def __init__(self, *endings, log_url="/logs/x"):
        self._endings, self._log_url = iter(endings), log_url
        self.started, self._totals = [], {}

    def start(self, job_id, spider, arguments, settings):
        self.started.append((job_id, spider, arguments))
        self._totals[job_id] = next(self._endings)

    def jobs(self):
        about = ({"id": id, "spider": spider} for id, spider, _ in self.started)
        return [("finished", job | {"log_url": self._log_url}) for job in about]

    def totals(self, spider, job_id):
        return self._totals.get(job_id)


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr(dispatch, "POLL_ONCE", 0)


def run(node, **job):
    return dispatch.run_once(dispatch.Dispatcher([node], Job("shop", **job)))


def test_a_killed_crawl_or_retry_is_started_again_as_it_was():
    node = InstantNode(KILLED, FAILED, KILLED, DONE)
    assert run(node, retry_after=(0,)) == 0
    crawl, crawl_again, retry, retry_again = node.started
    assert (crawl_again, retry_again, retry[1]) == (crawl, retry, "retry")


def test_a_job_that_is_killed_every_time_is_given_up():
    node = InstantNode(*[KILLED] * 9)
    assert (run(node), len(node.started)) == (1, 3)


@pytest.mark.parametrize("node", [InstantNode(Totals(3)), InstantNode(None, log_url=None)])
def test_neither_a_cancelled_job_nor_one_on_a_node_without_logs_counts_as_killed(node):
    assert run(node) != 0
    assert len(node.started) == 1


def test_a_killed_shard_of_a_job_with_results_is_started_again(tmp_path):
    node = InstantNode(KILLED, DONE)
    dispatch.run_once(ResultsDispatcher([node], Job("shop", results=str(tmp_path))))
    first, second = node.started
    assert first == second
    assert len(Results.of_job(str(tmp_path), "shop").names()) == 1
