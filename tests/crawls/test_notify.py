"""NOTIFY, judged by what a webhook on loopback received."""

import asyncio
import json
import sys

import pytest
from scrapy.exceptions import UsageError
from scrapy.settings import Settings

from crawler.changes import notify
from crawler.changes.key import RowKey
from crawler.changes.message import about_changes, inert
from tests.crawls.test_changes import ROWS, Shop
from tests.support.processes import wait_until
from tests.support.site import Reply, status

TOKEN = "t0ps3cret"


def messages(webhook):
    """Return those that came since the last call."""
    texts = [json.loads(hit.body)["message"].rpartition("\nIn ")[0] for hit in webhook.hits]
    webhook.forget()
    return texts


def test_a_recipe_tells_each_change_once(work, serve):
    site, webhook = serve(shop := Shop(8)), serve()
    work.write("shop.toml", ["[settings]", f"NOTIFY = 'json://{webhook.host}/{TOKEN}'"])
    command = {"recipe": "shop.toml", "url": site.template, "pages": "1-3", **ROWS}
    work.crawl(**command)
    assert messages(webhook) == []
    shop.prices |= {"7": "2", "3": "9"}
    del shop.prices["0"]
    shop.failing = {2}
    work.crawl(**command)
    assert messages(webhook) == [
        "Finished: 2 ok, 1 failed; 4 items.\nRows: 1 changed.\nChanged: 7; price: 1 → 2"
    ]
    work.crawl("retry")
    assert messages(webhook) == []
    shop.failing = set()
    work.crawl("retry")
    assert messages(webhook) == [
        "Rows: 1 changed, 1 gone.\nChanged: 3; price: 1 → 9\nGone: 0; price: 1"
    ]
    shop.tags = "bu"
    work.crawl(**command)
    assert messages(webhook) == [
        "Finished, but a column is now empty (price): 3 ok, 0 failed; 7 items."
    ]
    assert work.files_holding(TOKEN) == ["shop.toml"]


@pytest.mark.parametrize("ledger", [True, False])
def test_a_bad_end_of_any_spider_and_a_service_that_fails(work, serve, ledger):
    site, webhook, broken = serve(lambda hit: status(404)), serve(), serve(lambda hit: status(500))
    spider = ["import scrapy", "class Own(scrapy.Spider):", " name = 'own'"]
    work.write("own.py", [*spider, f" start_urls = ['{site.url}']"])
    work.environment["PYTHONPATH"] += f":{work.folder}"
    urls = f"json://{broken.host}/{TOKEN}, json://{webhook.host}/{TOKEN}"
    settings = {"SPIDER_MODULES": "own", "LOG_LEVEL": "DEBUG", "LEDGER_ENABLED": ledger}
    log = work.crawl("own", code=4, NOTIFY=urls, **settings)
    assert messages(webhook) == ["Finished without a single success: 0 ok, 1 failed; 0 items."]
    assert "URL 1 did not take the message" in log
    assert not work.files_holding(TOKEN)


def test_a_message_that_a_service_did_not_take_is_sent_to_it_by_the_next_run(work, serve):
    site, steady, flaky = serve(shop := Shop(2)), serve(), serve(lambda hit: status(500))
    urls = f"json://{steady.host}/{TOKEN} json://{flaky.host}/{TOKEN}"
    command = {"url": site.template, "pages": "1", "NOTIFY": urls, **ROWS}
    work.crawl(**command)
    shop.prices["1"] = "5"
    work.crawl(**command)
    assert not work.files_holding(TOKEN)
    flaky.respond, news = lambda hit: None, "Rows: 1 changed.\nChanged: 1; price: 1 → 5"
    flaky.forget()
    work.another("next").crawl(**command, PREVIOUS_DIR=work.folder)
    work.crawl(**command)
    assert messages(steady) == [news]
    assert [text.partition("\n")[2] for text in messages(flaky)] == [news]


def test_news_outlives_a_kill_while_it_is_sent(work, serve):
    site, webhook = serve(shop := Shop(2)), serve(lambda hit: Reply(delay=100))
    command = {"url": site.template, "pages": "1", "NOTIFY": f"json://{webhook.host}/", **ROWS}
    work.crawl(**command)
    shop.prices["1"] = "5"
    crawl = work.start_crawl(**command)
    wait_until(lambda: webhook.hits)
    crawl.kill()
    crawl.wait()
    webhook.respond = lambda hit: None
    webhook.forget()
    work.crawl(**command)
    assert messages(webhook) == ["Rows: 1 changed.\nChanged: 1; price: 1 → 5"]


def test_a_link_in_a_message_works():
    link = f"https://example.com/@ann/_my_{'long_' * 40}post?a=~1"
    item = {"link": link, "next": "https://example.com/@everyone?a[]=<b>"}
    line = about_changes([{"change": "new", "item": item, "was": {}}], RowKey(["link"]))[1]
    assert inert(line) == f"New: {link} ; next: https://example.com/%40everyone?a%5B%5D=%3Cb%3E"


def test_a_bad_url_stops_the_run_before_it_begins(work, serve):
    site = serve()
    assert "Error: NOTIFY" in work.crawl(url=site.url, NOTIFY=f"nosuch://{TOKEN}", code=2)
    assert not (site.hits or work.snapshot() or work.files_holding(TOKEN))


def test_a_service_that_hangs_is_left(serve, monkeypatch):
    slow = serve(lambda hit: Reply(delay=100))
    monkeypatch.setattr(notify, "PATIENCE", 1)
    sending = notify.send([f"json://{slow.host}/?rto=500"], asyncio.sleep, body="x")
    assert asyncio.run(sending) == [False]


def urls_of(value, is_our_spider=True):
    settings = Settings({"NOTIFY": value})
    return notify.read_urls(settings, None, is_our_spider=is_our_spider)


def test_ways_to_write_urls(monkeypatch):
    monkeypatch.setenv("HOOK", "json://127.0.0.1/b")
    urls = ["json://127.0.0.1/a?+to=x,y", "json://127.0.0.1/b"]
    for value in (urls, json.dumps(urls), ",".join(urls), f" {urls[0]} , ${{HOOK}}\n"):
        assert urls_of(value) == urls
    assert urls_of("") == urls_of(True, is_our_spider=False) == []


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        (f"json://127.0.0.1 nosuch://{TOKEN}", "URL 2 of 2"),
        (f"http://127.0.0.1/{TOKEN}", "jsons://HOST/PATH"),
        (f"tgram://{TOKEN}", "URL 1 of 1"),
        (TOKEN, "URL 1 of 1"),
        ("json://127.0.0.1/${NO_SUCH}", "NO_SUCH is not set"),
    ],
)
def test_a_bad_url_is_refused_and_not_shown(value, problem, caplog):
    caplog.set_level(1)
    with pytest.raises(UsageError, match=problem) as error:
        urls_of(value)
    assert TOKEN not in f"{error.value} {caplog.text}"


def test_without_apprise(monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(UsageError, match="pip install apprise"):
        urls_of("json://127.0.0.1")


def test_a_message_is_short_and_a_sites_text_stays_text():
    text = "@here <!all> [a](b) *c* _d_ e_f\r\nBcc: \ud800"
    changes = [{"change": "new", "item": {"id": text, "n": "x" * 10**5}, "was": {}}] * 1000
    changes.append({"change": "gone", "item": {"id": 0}, "was": {}})
    lines = [inert(line) for line in about_changes(changes, RowKey(["id"]))]
    new = f"New: ＠here ＜!all＞ ［a］(b) ＊c＊ ＿d＿ e_f Bcc: \\ud800; n: {'x' * 50}…"
    assert lines == ["Rows: 1,000 new, 1 gone.", *[new] * 4, "Gone: 0", "And 996 more rows."]
