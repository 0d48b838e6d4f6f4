"""A run that nothing interrupts gives the same feed and sends the same requests."""

import itertools
import json

import pytest

from tests.differential.project import SETTINGS
from tests.support.site import Reply, status

OWN = "tests.differential.components."
FILES = {"ITEM_PIPELINES": {"scrapy.pipelines.files.FilesPipeline": 1}, "FILES_STORE": "files"}
BY_URL = {"REQUEST_FINGERPRINTER_CLASS": OWN + "ByUrl"}
POET = {"ADDONS": {"scrapy_poet.Addon": 300}}


def pipelines(*names):
    return {"ITEM_PIPELINES": {OWN + name: place for place, name in enumerate(names)}}


CASES = {
    **{name: (name, 20, {}) for name in ("shop", "rules", "sitemap", "login", "jars", "typed")},
    **{name: (name, 20, {}) for name in ("opaque", "redirects", "loads", "inline", "shares")},
    **{name: (name, 20, {}) for name in ("lazy", "allows", "api")},
    "local": ("local", 2, {}),
    "odd": ("odd", 20, {"FEED_EXPORT_ENCODING": None}),
    "xml": ("xml", 5, {}),
    "csv": ("csv", 3, {}),
    "errbacks": ("errbacks", 40, {}),
    "idle": ("idle", 31, {}),
    "the same request again": ("polls", 4, {}),
    "1,200 requests share 400 dicts": ("shares_many", 400, {}),
    "a callback raises": ("crashes", 17, {}),
    "a middleware rescues it": ("crashes", 18, {"SPIDER_MIDDLEWARES": {OWN + "Rescues": 1}}),
    "a middleware ignores": ("shop", 19, {"DOWNLOADER_MIDDLEWARES": {OWN + "Ignores": 1}}),
    "a pipeline drops": ("rows", 10, pipelines("Drops")),
    "a pipeline replaces, one raises": ("rows", 19, pipelines("Replaces", "Raises")),
    "files": ("files", 20, FILES),
    "poet": ("poet", 20, POET),
    "depth": ("shop", 10, {"DEPTH_LIMIT": 2}),
    "own filter": ("referred", 20, {"DUPEFILTER_CLASS": OWN + "WithoutQuery"}),
    "own scheduler": ("errbacks", 40, {"SCHEDULER": "scrapy.core.scheduler.Scheduler"}),
    "own THROTTLE_ setting": ("rows", 20, {"THROTTLE_DATABASE": True}),
    "own fingerprints": ("shop", 20, BY_URL),
    "one response for many": ("sitemap", 20, {"DOWNLOADER_MIDDLEWARES": {OWN + "Remembers": 1}}),
    "own NOTIFY": ("rows", 20, {"NOTIFY": "http://127.0.0.1/hook", "KEEP_PAGES": ["a"]}),
    "a count as a float": ("rows", 20, {"DOWNLOAD_MAXSIZE": 1e8}),
    "no ledger": ("errbacks", 40, {"LEDGER_ENABLED": False}),
    "CloseSpider": ("closes", 7, {}),
    "CLOSESPIDER_ERRORCOUNT": ("crashes", 17, {"CLOSESPIDER_ERRORCOUNT": 1}),
}


@pytest.mark.parametrize(("spider", "items", "settings"), CASES.values(), ids=CASES)
def test_feed_and_requests_are_those_of_stock_scrapy(stock, ours, spider, items, settings):
    stats = []
    for project in (stock, ours):
        (project.folder / "broken").touch()
        stats.append(project.crawl(spider, **settings))
    assert stock.feed().total() == items, stock.log
    assert ours.feed() == stock.feed(), ours.log
    assert ours.requests() == stock.requests()
    for name in ("finish_reason", "item_scraped_count", "item_dropped_count"):
        assert stats[1].get(name) == stats[0].get(name)


def test_redirects_that_meet_may_fetch_a_page_twice_but_give_its_items_once(stock, ours):
    for project in (stock, ours):
        project.crawl("converges")
    assert (ours.feed(), ours.feed().total()) == (stock.feed(), 20)
    assert ours.requests().keys() == stock.requests().keys()


def test_a_request_that_a_middleware_keeps_giving_back_is_a_failure(stock, ours):
    settings = {"DOWNLOADER_MIDDLEWARES": {OWN + "GivesBack": 1}}
    for project in (stock, ours):
        (project.folder / "broken").touch()
        project.crawl("shop", **settings)
    assert (ours.feed(), ours.feed().total()) == (stock.feed(), 19)
    assert [(line["reason"], line["attempts"]) for line in ours.failures("shop")] == [
        ("redirect_loop", 5)
    ]


def test_a_last_pipeline_that_returns_nothing_fails_no_page(ours):
    stats = ours.crawl("rows", FEEDS={}, **pipelines("Stores"))
    assert (stats["item_scraped_count"], ours.failures("rows")) == (20, [])


def test_a_feed_whose_template_names_our_items_file(ours):
    ours.crawl("rows", FEEDS={"output/%(name)s/items.jsonl": {"format": "jsonlines"}})
    assert ours.feed("output/rows/items.jsonl").total() == 20
    feeds = {"output/rows/items.jsonl": {"format": "jsonlines", "fields": ["n"]}}
    with pytest.raises(AssertionError, match="one of this run's own files"):
        ours.crawl("rows", FEEDS=feeds)


def test_a_second_run_is_served_by_the_http_cache(stock, ours):
    for project, _ in itertools.product((stock, ours), range(2)):
        project.crawl("shop", HTTPCACHE_ENABLED=True, HTTPCACHE_DIR=str(project.folder / "cache"))
    assert (ours.feed(), ours.feed().total()) == (stock.feed(), 40)
    assert (ours.requests(), set(ours.requests().values())) == (stock.requests(), {1})


def test_a_script_runs_several_crawls_at_once(stock, ours):
    crawls = [("rows", {"kind": "a"}), ("rows", {"kind": "b"}), ("rows", {"kind": "b"})]
    for project in (stock, ours):
        project.crawl_at_once([*crawls, ("shop", {})])
    assert (ours.feed(), ours.feed().total()) == (stock.feed(), 80)
    assert len(list(ours.folder.glob("output/*/summary.json"))) == 4


def test_a_script_passes_objects_as_arguments(stock, ours):
    for project in (stock, ours):
        project.crawl("starts", inner_settings=json.dumps(project.settings({})), FEEDS={})
    assert (ours.feed(), ours.feed().total()) == (stock.feed(), 40), ours.log


@pytest.mark.parametrize(
    "settings",
    [
        {"RETRY_ENABLED": False},
        {"DOWNLOADER_MIDDLEWARES": {"scrapy.downloadermiddlewares.retry.RetryMiddleware": None}},
        {"RETRY_TIMES": 0},
    ],
    ids=["disabled", "removed", "no retries"],
)
def test_a_post_that_meets_503_is_sent_once(stock, ours, settings):
    for project in (stock, ours):
        project.trouble["/order"] = status(503)
        project.crawl("posts", **{"RETRY_ENABLED": True} | settings)
    assert ours.site.targets == stock.site.targets == ["/order"]


def test_retries_that_run_out_are_logged_and_counted(stock, ours):
    for project in (stock, ours):
        project.trouble["/order"] = status(500)
        stats = project.crawl("posts", RETRY_ENABLED=True, RETRY_TIMES=1)
        assert (stats["retry/max_reached"], stats["log_count/ERROR"]) == (1, 1)
        assert "Gave up retrying" in project.log
    assert ours.requests() == stock.requests()


def test_a_named_download_slot_is_obeyed(stock, ours):
    for project in (stock, ours):
        project.trouble |= {f"/product/{number}": Reply(delay=0.05) for number in range(5)}
        project.crawl("slotted", DOWNLOAD_SLOTS={"slow": {"concurrency": 1, "delay": 0.01}})
    assert (len(ours.site.pages), ours.site.peak_in_flight) == (5, 1)
    assert ours.requests() == stock.requests()


def test_a_spider_named_retry_keeps_its_name(stock, ours):
    modules = [*SETTINGS["SPIDER_MODULES"], "tests.differential.own_retry"]
    ours.trouble["/product/3"] = status(404)
    for project in (stock, ours):
        project.crawl("retry", SPIDER_MODULES=modules)
    assert "crawl polite_retry" in ours.log
    ours.trouble.clear()
    ours.crawl("polite_retry", file="output/retry/failed.jsonl", SPIDER_MODULES=modules)
    assert (ours.feed(), ours.feed().total()) == (stock.feed(), 20)
