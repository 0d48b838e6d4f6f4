"""Scheduled runs as their node sees them, started with the ids that the scheduler gives."""

from tests.crawls.test_changes import ROWS, Shop


def test_each_shard_has_its_own_previous_run_and_prunes_only_its_own_pages(work, serve):
    site = serve(shop := Shop(2))

    def run(name, second, shard, code=0, **more):
        job = f"{name}-20270101T0000{second:02}000-{shard}of2"
        command = {"url": site.template, "pages": "1-", "POLITE_RUNS_WITH_PAGES": 2, **ROWS}
        work.crawl(_job=job, code=code, **command, **more)
        return work.folder / "output/default/list_pages" / job

    runs = [run("shop", 1, 1)]
    shop.prices["2"] = "1"
    runs += [run("shop", 2, 2), run("shop-b", 3, 1)]
    runs.append(run("shop", 4, 1, code=3, CLOSESPIDER_ITEMCOUNT=1))
    runs.append(run("shop", 5, 1))
    assert work.summary(runs[-1])["changes"]["new"] == 1
    assert all((each / "pages.warc.gz").exists() for each in runs)
    (runs[0] / "pages.warc.gz").write_text("someone else's")
    runs.append(run("shop", 6, 1))
    assert work.summary(runs[-1])["changes"]["new"] == 0
    assert [each for each in runs if not (each / "pages.warc.gz").exists()] == [runs[3]]
