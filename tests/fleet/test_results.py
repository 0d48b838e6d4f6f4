"""The place of results, and what the scheduler makes of it, with no process."""

import pytest
from scrapy.exceptions import UsageError

from crawler.fleet.job_id import JobId
from crawler.fleet.pruning import Keep, prune_results
from crawler.fleet.results import TOLD, Part, Results, ResultsError
from crawler.fleet.schedule_file import read_schedule
from crawler.fleet.totals import Totals


def name_of(second):
    return f"20270101T0000{second:02}000"


@pytest.fixture
def results(tmp_path):
    return Results(str(tmp_path / "results [1]/shop"))


@pytest.fixture
def publish(results, tmp_path):
    def publish(second, shard=1, number=0, text="rows", files=None, **totals):
        (path := tmp_path / "file").write_text(text)
        job = JobId("shop", name_of(second), shard, 2, number)
        part = Part(shard, number, "node", Totals(0, **totals))
        return results.publish(job, part, files or {"items.jsonl": path, "pages.warc.gz": path})

    return publish


def test_the_first_result_of_a_shard_counts_even_if_another_is_on_its_way(
    results, publish, tmp_path
):
    class Overtaken(dict):
        def items(self):
            publish(1, text="first")
            return super().items()

    results.begin(name_of(1), 2, 0)
    (late := tmp_path / "late").write_text("late")
    assert publish(1, files=Overtaken({"items.jsonl": late})) is None
    [run] = results.runs()
    assert not run.is_whole
    results.fetch(run.name, run.best(1), tmp_path / "copy")
    assert (tmp_path / "copy/items.jsonl").read_text() == "first"
    assert len(list(tmp_path.glob("results*/**/items.jsonl"))) == 1


def test_half_an_upload_is_no_result_and_an_earlier_run_is_closed(results, publish, tmp_path):
    results.begin(name_of(1), 2, 0)
    publish(1, shard=1)
    with pytest.raises(ResultsError):
        publish(1, shard=2, files={"a": tmp_path / "file", "b": tmp_path / "missing"})
    results.begin(name_of(2), 2, 0)
    assert publish(1, shard=2) is None
    assert list(results.whole_runs()) == []


def test_a_file_that_was_cut_short_is_not_taken(results, publish, tmp_path):
    results.begin(name_of(1), 2, 0)
    part = publish(1)
    next(tmp_path.glob("results*/**/items.jsonl")).write_text("r")
    with pytest.raises(ResultsError, match="has changed since it was published"):
        results.fetch(name_of(1), part, tmp_path / "copy")
    assert list(tmp_path.glob("*copy*")) == []


def test_a_second_crawl_that_fared_worse_does_not_replace_the_first(results, publish):
    results.begin(name_of(1), 2, 2)
    publish(1, shard=2)
    for number, items in enumerate([30, 10]):
        publish(1, number=number, items=items, complete=False)
    [run] = results.runs()
    assert (run.best(1).totals.items, run.is_whole, run.is_settled) == (30, True, False)
    publish(1, number=2, items=29)
    [run] = results.runs()
    assert (run.best(1).totals.items, run.is_settled) == (29, True)


def test_pruning_counts_whole_runs_and_spares_untold_ones(results, publish, tmp_path):
    for second in range(1, 7):
        results.begin(name_of(second), 2, 0)
        for shard in (1,) if second == 5 else (1, 2):
            publish(second, shard, items=1)
    latest = next(results.runs())
    results.mark(name_of(2), TOLD)
    prune_results(results, latest, Keep(runs=1, pages=2))
    assert results.names() == [name_of(second) for second in (6, 5, 4, 3)]
    assert not list(tmp_path.glob(f"results*/shop/{name_of(3)}/*/pages.warc.gz"))
    results.mark(name_of(6), TOLD)
    prune_results(results, latest, Keep(runs=1, pages=2))
    assert results.names() == [name_of(second) for second in (6, 5, 4)]
    assert len(list(tmp_path.glob(f"results*/shop/{name_of(4)}/*/pages.warc.gz"))) == 2


def schedule(tmp_path, lines, job=""):
    path = tmp_path / "schedule.toml"
    path.write_text(f"nodes = ['http://127.0.0.1:1']\n{lines}\n[jobs.a]\n{job}")
    return read_schedule(path)[1]["a"]


def test_a_folder_is_found_from_the_schedule(tmp_path):
    job = schedule(tmp_path, "results = 'out'", "keep_runs = 3")
    assert (job.results, job.takeover_after) == (str(tmp_path / "out"), 120)
    assert job.settings == {"KEEP_RUNS": "3"}


@pytest.mark.parametrize(
    ("lines", "job", "message"),
    [
        ("takeover_after = '1m'", "", "needs results"),
        ("results = 'x'\ntakeover_after = 'soon'", "", "in takeover_after is not a delay"),
        ("results = 'x'\ntakeover_after = 0", "", "a second or more"),
        ("results = ''", "", "results is empty"),
        ("results = 's3://key:s3cret@bucket'", "", "credentials in the environment"),
        ("results = 'x'", "settings.OUTPUT_DIR = 'y'", "cannot set OUTPUT_DIR"),
        ("", "keep_runs = -1", "keep_runs must be a whole number"),
    ],
)
def test_a_bad_schedule_is_explained(tmp_path, lines, job, message):
    with pytest.raises(UsageError, match=message) as caught:
        schedule(tmp_path, lines, job)
    assert "s3cret" not in str(caught.value)
