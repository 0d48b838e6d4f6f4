"""changes.jsonl over several runs, with each kind of source and of mishap."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.crawls.test_changes import ROWS, Shop, changes
from tests.support.processes import wait_until
from tests.support.site import Reply, as_json, status


def kill_on_last_page(work, site, *words, **command):
    """Page 3 hangs, and the crawl is killed once it has written the rows of the others."""
    respond, items = site.respond, work.folder / "items.jsonl"
    site.respond = lambda hit: Reply(delay=100) if hit.page == 3 else respond(hit)
    site.forget()
    crawl = work.start_crawl(*words, **command)
    wait_until(lambda: 3 in [hit.page for hit in site.pages] and items.read_text().count("\n") == 6)
    crawl.kill()
    crawl.wait()
    site.respond = respond


@pytest.mark.virtual
def test_searches_with_a_failed_detail_page(work, serve):
    found, prices, failing = {"a": "12", "b": "23", "c": "4"}, dict.fromkeys("12345", "1"), set()

    def respond(hit):
        if id := hit.query.get("id"):
            return status(400) if id in failing else f"<i>{prices[id]}</i>"
        rows = "".join(f"<li><a href='/?id={id}'><b>{id}</b></a>" for id in found[hit.query["q"]])
        return f"<title>Shop</title><ul>{rows}</ul>"

    site = serve(respond)
    command = {"url": site.url + "/?q={q}", "inputs": work.write("in.csv", "qabc"), **ROWS}
    command |= {"field__price": None, "follow": "a", "detail__price": "i"}
    work.crawl(**command)
    found |= {"a": "15", "c": ""}
    prices["3"], failing = "2", {"3", "5"}
    work.crawl(**command)
    assert changes(work) == [("gone", "4")]
    failing = set()
    work.crawl("retry")
    assert changes(work) == [("changed", "3"), ("gone", "4"), ("new", "5")]


@pytest.mark.virtual
def test_lists_that_are_lost_and_a_list_that_becomes_empty(work, serve):
    pages = {"/": "<nav><a href=/a>A</a><a href=/b>B</a></nav>"}
    pages |= {"/a": "<li><b>1</b>", "/b": "<li><b>2</b>"}
    site = serve(lambda hit: pages.get(hit.path) or status(400))
    command = {"url": site.url, "lists": "nav a", "empty": ".none", "keep": "text", **ROWS}
    work.crawl(**command)
    whole = dict(pages)
    for damage, code in (
        ({"/": "<p>Hello"}, 4),
        ({"/b": None}, 0),
        ({"/a": "<li><b>1</b><hr>"}, 0),
    ):
        pages.update(whole | damage)
        work.crawl(**command, code=code)
        assert changes(work) == [], damage
    pages.update(dict.fromkeys(("/a", "/b"), "<p class=none>Nothing"))
    work.crawl(**command)
    assert changes(work) == [("gone", "1"), ("gone", "2")]


@pytest.mark.virtual
def test_an_api_that_renames_its_cursor(work, serve):
    ids, name = list("abcdefg"), "next"

    def respond(hit):
        at = int(json.loads(hit.body)["after"] or 0)
        body = {
            "rows": [{"id": id} for id in ids[at : at + 2]],
            name: at + 2 if ids[at + 2 :] else None,
        }
        return as_json(body)

    site = serve(respond)
    command = {"url": site.url, "json": '{"after": "{cursor}"}', "items": "rows", "next": "next"}
    work.crawl(**command, key="id")
    name = "cursor"
    work.crawl(**command, key="id")
    assert changes(work) == []
    ids[:0] = "xyz"
    work.crawl(**command, key="id", stop="known")
    name = "next"
    work.crawl(**command, key="id", stop="known")
    assert changes(work) == [("new", "z")]


def test_a_site_that_begins_to_ignore_the_page_number(work, serve):
    site = serve(shop := Shop(8))
    work.crawl(url=site.template, pages="1-", **ROWS)
    first = shop(site.pages[0])
    site.respond = lambda hit: first
    webhook = serve()
    work.crawl(url=site.template, pages="1-", NOTIFY=f"json://{webhook.host}/", **ROWS, code=4)
    assert changes(work) == []
    assert re.search(rb"Incomplete, with 3 rows.*page=2.*Try: crawler", webhook.hits[0].body)


@pytest.mark.virtual
def test_a_key_that_no_row_has_gets_a_warning(work, serve):
    site = serve(lambda hit: as_json([{"id": 1}]))
    work.crawl(url=site.url, items="@", key="ID")
    assert work.summary()["warnings"] == [
        "key: no row has a value for ID, so none can be compared."
    ]


@pytest.mark.virtual
def test_a_key_that_stays_broken_in_some_rows(work, serve):
    site = serve(shop := Shop(3))
    work.crawl(url=site.template, pages="1", **ROWS)
    site.respond = lambda hit: shop(hit).replace("<b>1</b>", "<u>1</u>")
    for _ in range(2):
        work.crawl(url=site.template, pages="1", **ROWS)
        assert changes(work) == []


@pytest.mark.virtual
def test_a_redesign_is_noticed_after_a_run_with_no_rows_or_no_fill_rates(work, serve):
    site = serve(shop := Shop(3))
    command = {"url": site.template, "pages": "1", **ROWS}
    work.crawl(**command | {"key": None})
    summary = work.summary()
    del summary["table"]  # As the first release wrote it.
    work.write("summary.json", [json.dumps(summary)])
    shop.failing = {1}
    work.crawl(**command, code=4)
    shop.failing, shop.tags = set(), "bu"
    assert "a column is now empty (price)" in work.crawl(**command)
    assert changes(work) == []


@pytest.mark.virtual
def test_stop_known_sees_changes_on_the_pages_read_and_no_redesign_in_them(work, serve):
    site = serve(shop := Shop(12))
    shop.prices |= dict.fromkeys(("9", "10", "11"), "")
    command = {"url": site.template, "pages": "1-", "stop": "known", **ROWS}
    work.crawl(**command)
    assert "now empty" not in work.crawl(**command)
    shop.prices |= {"10": "5", "0": "5"}
    work.crawl(**command)
    assert changes(work) == [("changed", "10")]


def test_runs_that_are_killed(work, serve):
    site = serve(shop := Shop(9))
    command = {"url": site.template, "pages": "1-3", **ROWS}
    work.crawl(**command)
    shop.prices["8"] = "2"
    kill_on_last_page(work, site, **command)
    shop.failing = {3}
    work.crawl(**command)
    assert changes(work) == [("changed", "8")]
    shop.failing = {2, 3}
    work.crawl(**command)
    shop.prices = {id.replace("4", "x"): price for id, price in shop.prices.items()}
    shop.failing = set()
    kill_on_last_page(work, site, "retry")
    kill_on_last_page(work, site, **command)
    work.crawl(**command, RESUME=False)
    assert changes(work) == [("gone", "4"), ("new", "x")]


def test_a_run_without_key_or_that_died_before_comparing(work, serve):
    site = serve(shop := Shop(6))
    command = {"url": site.template, "pages": "1-2", **ROWS}
    work.crawl(**command)
    shop.failing = {2}
    work.crawl(**command | {"key": None})
    shop.prices["5"], shop.failing = "2", set()
    work.crawl(**command)
    assert changes(work) == [("changed", "5")]
    with closing(sqlite3.connect(work.folder / "ledger.sqlite3")) as db, db:
        db.execute("DELETE FROM notes WHERE key = 'is_compared'")
    work.crawl(**command)
    assert changes(work) == [("changed", "5")]


@pytest.mark.virtual
def test_a_page_that_was_given_up_or_is_another_shards_may_hold_any_row(work, serve):
    site = serve(shop := Shop(36))
    command = {"url": site.template, "pages": "1-12", **ROWS}
    work.crawl(**command)
    shop.failing = {2}
    work.crawl(**command)
    work.write("failed.jsonl", [])
    work.crawl("retry")
    assert changes(work) == []
    shop.failing = set()
    assert "no row is reported as gone" in work.crawl(**command, shard="1/2")
    assert changes(work) == []


@pytest.mark.virtual
def test_a_table_of_one_column_is_told_from_another_in_the_same_folder(work, serve):
    keys = {"/orders": "id", "/people": "name"}
    site = serve(lambda hit: as_json({"rows": [{keys[hit.path]: 1}]}))
    work.crawl(url=site.url + "/orders", items="rows")
    assert "now empty" not in work.crawl(url=site.url + "/people", items="rows")
    keys["/people"] = "full_name"
    assert "a column is now empty (name)" in work.crawl(url=site.url + "/people", items="rows")


def test_extract_keeps_a_row_that_the_second_look_found_and_adds_a_column_quietly(work, serve):
    site = serve(shop := Shop(11))
    command = {"url": site.template.format(page=1), "next": "a.next", **ROWS}
    work.crawl(**command)
    shop.prices["1"] = "7"

    def respond(hit):
        if hit.page == 2:
            shop.prices.pop("9", None)
        return shop(hit)

    site.respond = respond
    work.crawl(**command)
    items = work.lines("items")
    assert (len(items), changes(work)) == (11, [("changed", "1")])
    work.extract(field__again="i")
    assert (len(work.lines("items")), changes(work)) == (11, [("changed", "1")])
    assert work.summary()["warnings"] == []
