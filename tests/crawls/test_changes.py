"""`key`, changes.jsonl, `stop=known`, and noticing a redesign."""

from csv import DictReader

import pytest

from tests.support.site import status

ROWS = {"items": "li", "field__id": "b", "field__price": "i", "key": "id", "RETRY_TIMES": 0}


class Shop:
    """Three rows a page, newest first."""

    def __init__(self, count):
        self.prices = {str(number): "1" for number in range(count)}
        self.failing, self.tags, self.next = set(), "bi", "next"

    def __call__(self, hit):
        if hit.page in self.failing:
            return status(400)
        rows, (b, i) = list(self.prices.items())[::-1][3 * hit.page - 3 :], self.tags
        html = "".join(f"<li><{b}>{id}</{b}><{i}>{price}</{i}>" for id, price in rows[:3])
        link = f'<a class="{self.next}" href="?page={hit.page + 1}">…</a>' * (len(rows) > 3)
        return f"<title>Shop</title><ul>{html}</ul>{link}"


def changes(work):
    return sorted((line["change"], line["item"]["id"]) for line in work.lines("changes"))


def test_new_changed_and_gone(work, serve):
    site = serve(shop := Shop(7))
    command = {"url": site.template, "pages": "1-", **ROWS}
    work.crawl(**command)
    assert changes(work) == [("new", str(number)) for number in range(7)]
    shop.prices |= {"7": "1", "2": "5"}
    del shop.prices["0"]
    assert "1 new, 1 changed, 1 gone" in work.crawl(**command)
    assert changes(work) == [("changed", "2"), ("gone", "0"), ("new", "7")]
    assert [line["was"] for line in work.lines("changes") if line["was"]] == [{"price": "1"}]
    assert "Wrote 3 changes" in work.run("export", "news.csv", "--changes")
    with (work.folder / "news.csv").open(encoding="utf-8-sig") as file:
        rows = [
            [row[n] for n in ("change", "id", "price", "price_was")] for row in DictReader(file)
        ]
    assert sorted(rows) == [
        ["changed", "2", "5", "1"],
        ["gone", "0", "1", ""],
        ["new", "7", "1", ""],
    ]
    work.crawl(**command)
    for name in ("news.csv", "news.xlsx", "news.sqlite", "news.parquet"):
        assert "Wrote 0 changes" in work.run("export", name, "--changes")
    work.crawl(**command | {"key": None})
    assert "changes.jsonl" in work.run("export", "news.csv", "--changes", code=2)


@pytest.mark.virtual
def test_a_failed_page_or_a_broken_selector_reports_nothing(work, serve):
    site = serve(shop := Shop(8))
    command = {"url": site.template.format(page=1), "next": "a.next", **ROWS}
    work.crawl(**command)
    for damage in ({"failing": {2}}, {"tags": "bu"}, {"tags": "ui"}, {"next": "on"}, {}):
        vars(shop).update({"failing": set(), "tags": "bi", "next": "next", **damage})
        log = work.crawl(**command, code=4 * ("failing" in damage))
        assert changes(work) == [], damage
        assert ("a column is now empty" in log) == ("tags" in damage), damage


@pytest.mark.virtual
def test_retry_brings_the_changes_up_to_date(work, serve):
    site = serve(shop := Shop(8))
    work.crawl(url=site.template, pages="1-3", **ROWS)
    del shop.prices["0"]
    shop.prices["3"], shop.failing = "9", {2}
    work.crawl(url=site.template, pages="1-3", **ROWS)
    assert changes(work) == []
    shop.failing = set()
    work.crawl("retry")
    assert changes(work) == [("changed", "3"), ("gone", "0")]


@pytest.mark.virtual
def test_stop_at_known_rows(work, serve):
    site = serve(shop := Shop(30))
    command = {"url": site.template, "pages": "1-", "stop": "known", **ROWS}
    work.crawl(**command)
    for new in ("a", "b"):
        shop.prices[new] = "1"
        site.forget()
        work.crawl(**command)
        assert (len(site.pages), changes(work)) == (2, [("new", new)])
    work.crawl(**command | {"stop": None})
    assert changes(work) == []


def test_a_row_is_written_once_and_rows_that_differ_are_all_kept(work, serve):
    site = serve(
        lambda hit: f"<li><b>a</b><i>{hit.page // 3}</i><li><i>no key {'abcd'[hit.page]}</i>"
    )
    command = {"url": site.template, "pages": "1-3", **ROWS}
    log = work.crawl("list_pages", "-O", "feed.jsonl", **command)
    assert sorted(item["price"] for item in work.lines("feed") if item["id"]) == ["0", "1"]
    assert (len(work.lines("items")), work.summary()["repeated_rows"]) == (5, 1)
    assert "Rows that differ have the same key" in log
    assert work.summary()["table"]["fill"] == {"url": 1, "id": 0.4, "price": 1}
    work.crawl(**command)
    assert changes(work) == []
