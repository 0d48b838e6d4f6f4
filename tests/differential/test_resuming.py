"""A run that is stopped and resumed, or retried, ends with the feed of one whole stock run."""

import gzip
import json
import signal
import time
from collections import Counter

import pytest

from tests.differential.project import list_page
from tests.differential.test_whole_runs import BY_URL, FILES, OWN, POET, pipelines
from tests.support.processes import finish
from tests.support.site import Reply, status

ANEW = {"format": "jsonlines", "overwrite": True}
SLOWLY = {"CONCURRENT_REQUESTS": 2, "THROTTLE_RATE": 40}  # So that a stop leaves pages to fetch.
CASES = {
    **{name: (name, {}) for name in ("rules", "sitemap", "login", "jars", "typed", "opaque")},
    **{name: (name, {}) for name in ("errbacks", "redirects", "loads", "inline", "idle")},
    **{name: (name, {}) for name in ("shares_many", "shares_nested")},
    **{name: (name, {}) for name in ("lazy", "converges", "api")},
    "dates as keys": ("calendar", {"FEEDS": {"feed.jsonl": ANEW | {"fields": ["n"]}}}),
    "own fingerprints": ("opaque", BY_URL),
    "odd": ("odd", {"FEED_EXPORT_ENCODING": None, "FEEDS": {"feed.jsonl": ANEW}}),
    "files": ("files", FILES),
    "poet": ("poet", POET),
    "replaced items": ("opaque", pipelines("Replaces")),
    "own filter": ("referred", {"DUPEFILTER_CLASS": OWN + "WithoutQuery"}),
    "own filter, JOBDIR": ("loads", {"DUPEFILTER_CLASS": OWN + "WithoutQuery", "JOBDIR": "job"}),
    "JOBDIR": ("counts", {"JOBDIR": "job"}),
    "JOBDIR, no ledger": ("sitemap", {"JOBDIR": "job", "LEDGER_ENABLED": False}),
}


@pytest.mark.parametrize(("spider", "settings"), CASES.values(), ids=CASES)
def test_a_stop_and_a_resume(stock, ours, spider, settings):
    stock.crawl(spider, **settings)
    stats = ours.crawl(spider, CLOSESPIDER_ITEMCOUNT=4, **SLOWLY, **settings)
    assert 4 <= ours.feed().total() == stats["item_scraped_count"] < stock.feed().total()
    assert ours.crawl(spider, **settings)["run/exit_code"] == 0
    assert ours.feed() == stock.feed()
    assert {sent for sent in ours.requests() if sent[1] != "/robots.txt"} == {
        sent for sent in stock.requests() if sent[1] != "/robots.txt"
    }


@pytest.mark.parametrize("spider", ["typed", "opaque"])
@pytest.mark.parametrize("limit", [{"CLOSESPIDER_ITEMCOUNT": 7}, {"CLOSESPIDER_PAGECOUNT": 3}])
def test_a_stopped_run_has_the_items_of_the_pages_that_it_fetched(ours, spider, limit):
    ours.crawl(spider, **limit)
    assert 10 <= ours.feed().total() == 5 * len(ours.site.pages)


@pytest.mark.parametrize(("spider", "settings"), [("files", FILES), ("inline", {})])
def test_a_stop_waits_for_the_downloads_of_pipelines_and_callbacks(stock, ours, spider, settings):
    stock.crawl(spider, **settings)
    ours.crawl(spider, THROTTLE_RATE=40, CLOSESPIDER_ITEMCOUNT=2, **settings)
    products = [target for target in ours.site.targets if target.count("/") == 2]
    assert 2 <= ours.feed().total() == len(products) < 20
    ours.crawl(spider, **settings)
    assert ours.feed() == stock.feed()


@pytest.mark.parametrize(("spider", "settings"), [("files", FILES), ("inline", {})])
def test_a_stop_during_a_long_pause_leaves_no_item_incomplete(stock, ours, spider, settings):
    stock.crawl(spider, **settings)
    refusal = status(429, Retry_After=600)
    ours.trouble |= {"/product/1/manual.txt": refusal, "/product/1/price": refusal}
    ours.crawl(spider, CLOSESPIDER_TIMEOUT=1, RETRY_ENABLED=True, **settings)
    ours.trouble.clear()
    ours.crawl(spider, THROTTLE_STORE="other.sqlite3", **settings)
    assert without_status(ours.feed()) == stock.feed()


def without_status(feed):
    return Counter(line.replace("uptodate", "downloaded") for line in feed.elements())


def test_the_page_that_raised_close_spider_is_parsed_again(stock, ours):
    stock.crawl("closes")
    (ours.folder / "broken").touch()
    assert ours.crawl("closes")["run/pending"] == 1
    (ours.folder / "broken").unlink()
    ours.crawl("closes")
    assert ours.feed() == stock.feed()


@pytest.mark.parametrize(
    ("spider", "number"),
    [
        ("opaque", signal.SIGINT),
        ("login", signal.SIGINT),
        *((spider, signal.SIGKILL) for spider in ("login", "shares", "loads", "errbacks")),
    ],
)
def test_a_signal_and_a_resume(stock, ours, spider, number):
    feeds = {"feed.jsonl": {"format": "jl"}, "anew.jsonl": {"format": "jl", "overwrite": True}}
    stock.crawl(spider)
    ours.trouble["/list?page=3"] = Reply(list_page(3), delay=1)  # So it cannot finish first.
    ours.interrupt(spider, number, after=2 if spider == "opaque" else 12, FEEDS=feeds)
    ours.trouble.clear()
    ours.crawl(spider, FEEDS=feeds)
    assert "Resuming" in ours.log
    assert ours.feed() == ours.feed("anew.jsonl") == stock.feed()


@pytest.mark.parametrize(
    ("spider", "target", "settings"),
    [
        ("rules", "/list?page=1", {}),
        ("rules", "/product/3", {}),
        ("sitemap", "/sitemap.xml", {}),
        ("xml", "/stock.xml", {}),
        ("login", "/private/product/3", {}),
        ("login", "/login", {}),
        ("login", "/list?page=0", {}),
        ("typed", "/list?page=2", {}),
        ("api", "/api", {}),
        ("shares", "/product/3/b", {}),
        ("shares_nested", "/product/3/b", {}),
        ("hands", "/list?page=2", {}),
        ("redirects", "/product/3", {}),
        ("poet", "/product/3", POET),
        ("crashes", None, {}),
        ("rows", None, pipelines("Replaces", "Raises")),
        ("shop", "/list?page=1", {"JOBDIR": "job"}),
        ("shop", "/list?page=1", {"LEDGER_ENABLED": False}),
        ("shop", "/list?page=1", {"LEDGER_ENABLED": False, "JOBDIR": "job"}),
        ("login", "/login", {"LEDGER_ENABLED": False}),
    ],
)
def test_a_failure_and_a_retry(stock, ours, spider, target, settings):
    stock.crawl(spider, **settings)
    ours.trouble[target] = status(404)
    (ours.folder / "broken").touch()
    ours.crawl(spider, **settings)
    assert len(ours.failures(spider)) == 1
    (ours.folder / "broken").unlink()
    ours.retry(spider, **settings)
    assert (ours.feed(), ours.failures(spider)) == (stock.feed(), []), ours.log


def test_a_failure_that_cannot_be_recorded_stops_the_run(stock, ours):
    stock.crawl("xml")
    ours.trouble["/stock.xml"] = status(404)
    stats = ours.crawl("xml", ITEM_PIPELINES={OWN + "RaisesAlways": -100_000})
    assert (stats["finish_reason"], stats["run/pending"]) == ("write_error", 1)
    ours.trouble.clear()
    ours.crawl("xml")
    assert ours.feed() == stock.feed()


def test_an_item_with_a_timestamp_is_not_delivered_twice(ours):
    (ours.folder / "broken").touch()
    ours.crawl("stamped", **pipelines("Raises"))
    (ours.folder / "broken").unlink()
    ours.retry("stamped", **pipelines("Raises"))
    assert sorted(item["n"] for item in ours.work.lines("feed")) == list(range(20))


def test_every_kind_of_feed_over_a_stop_a_resume_and_a_retry(stock, ours):
    lines, anew = {"format": "jsonlines"}, {"format": "jsonlines", "overwrite": True}
    products = {"item_classes": [OWN + "Product"]}
    feeds = {
        "added.jl": lines,
        "anew.jl": anew,
        "products.jl": anew | products,
        "listings.jl": anew | {"item_classes": [OWN + "Listing"]},
        "added.csv": {"format": "csv"} | products,
        "anew.csv": {"format": "csv", "overwrite": True} | products,
        "anew.xml": {"format": "xml", "overwrite": True, "indent": 1},
        "batch-added-%(batch_id)d": lines | {"batch_item_count": 5},
        "batch-anew-%(batch_id)d": anew | {"batch_item_count": 5},
        "time-added-%(time)s": lines,
        "time-anew-%(time)s": anew,
        "whole.json": {"format": "json", "overwrite": True} | products,
    }
    stock.crawl("classes", FEEDS=feeds)
    ours.trouble["/product/12"] = status(404)
    ours.crawl("classes", FEEDS=feeds, CLOSESPIDER_ITEMCOUNT=4, **SLOWLY)
    time.sleep(1)  # Names have whole seconds.
    ours.crawl("classes", FEEDS=feeds)
    time.sleep(1)
    ours.retry("classes", FEEDS=feeds)
    for pattern in [name.partition("%")[0] + "*" for name in feeds][:-1]:
        assert ours.feed(pattern) == stock.feed(pattern) != Counter(), pattern
    assert len(json.loads((ours.folder / "whole.json").read_text())) == 20


@pytest.mark.parametrize("overwrite", [True, False])
def test_a_compressed_feed(stock, ours, overwrite):
    zipped = {"postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"]}
    feeds = {"feed.gz": ANEW | zipped | {"overwrite": overwrite}}
    stock.crawl("rows")
    ours.crawl("rows", FEEDS=feeds, CLOSESPIDER_ITEMCOUNT=4)
    ours.crawl("rows", FEEDS=feeds)
    lines = gzip.decompress((ours.folder / "feed.gz").read_bytes()).decode().splitlines()
    assert Counter(lines) == stock.feed()


def test_under_another_reactor_a_replaced_item_is_not_delivered_twice(stock, ours):
    settings = {"TWISTED_REACTOR": "twisted.internet.selectreactor.SelectReactor"}
    stock.crawl("opaque", **pipelines("Replaces"))
    finish(ours.start("opaque", CLOSESPIDER_ITEMCOUNT=4, **settings, **pipelines("Replaces")))
    finish(ours.start("opaque", **settings, **pipelines("Replaces")))
    assert ours.feed() == stock.feed()


def test_an_unfinished_run_waits_while_one_with_other_arguments_runs(stock, ours):
    stock.crawl("shop")
    feeds = {"FEEDS": {"%(kind)s.jsonl": {"format": "jsonlines"}}}
    ours.crawl("shop", kind="a", CLOSESPIDER_ITEMCOUNT=4, **SLOWLY, **feeds)
    ours.crawl("shop", kind="b", **feeds)
    ours.crawl("shop", kind="a", **feeds)
    assert ours.feed("a.jsonl") == ours.feed("b.jsonl") == stock.feed()


def test_without_the_ledger_only_failures_are_written(ours):
    ours.trouble["/product/3"] = status(404)
    ours.crawl("shop", LEDGER_ENABLED=False)
    assert [path.name for path in ours.folder.glob("output/shop/[!.]*")] == ["failed.jsonl"]
