"""Runs that a release left behind resume, retry, extract and serve as the previous run."""

import json
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from tests.released.runs import HERE, RUNS
from tests.released.shop import TOKEN, URL, Shop, label, manual, on_page, price
from tests.support.processes import PATIENCE

KEPT_PAGES = [run for run in RUNS if run.version >= 2]
CONFIRMATIONS = 2  # Requests that a list may spend on making sure of its end.
LIST_PAGES = "/list", "/search", "/api", "/private"
ASKED_AHEAD = "/list/tools?page=9", "/list/tools?page=10"  # Answered, but waiting for page 8.
EMPTY_PAGES = {
    f"/search q={kind}&page={page}"
    for kind in ("tea", "coffee", "cocoa")
    for page in range(1, 12)
    if not on_page(kind, page)
}


def each(runs):
    return pytest.mark.parametrize("run", runs, ids=str)


def named(*names):
    return [run for run in KEPT_PAGES if run.name in names]


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def site(work, serve, shop):
    site = serve(shop)
    work.environment |= {"http_proxy": site.url, "TOKEN": TOKEN}
    return site


def restore(run, state, folder):
    shutil.copytree(run.folder(state), folder, dirs_exist_ok=True)
    shutil.copy(HERE / "version-2" / "recipe.toml", folder)
    with closing(sqlite3.connect(folder / "ledger.sqlite3")) as db:
        db.executescript((folder / "ledger.sql").read_text(encoding="utf-8"))


def stored_items(run, state):
    lines = (run.folder(state) / "items.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def by_name(run, items):
    return sorted(items, key=lambda item: item[run.name_column])


def assert_whole(run, work):
    """Every row is there once, just as the release wrote it when nothing went wrong."""
    items = by_name(run, work.lines("items"))
    assert [item[run.name_column] for item in items] == sorted(run.products)
    assert items == by_name(run, stored_items(run, "finished"))
    assert_files(work, items)
    summary = work.summary()
    assert (summary["items"], summary["failed"], summary["pending"]) == (len(items), 0, 0)
    assert work.lines("failed") == []
    assert not any(TOKEN.encode() in content for content in work.snapshot().values())


def assert_files(work, items):
    for item in items:
        if item.get("manual"):
            assert (work.folder / item["manual_file"]).read_bytes() == manual(item["name"])


def assert_nothing_fetched_twice(run, state, site, but=()):
    asked = Counter(label(hit) for hit in site.pages if hit.status == 200)
    assert set(run.trouble + run.retried) <= set(asked)
    done = set((run.folder(state) / "answered.txt").read_text().splitlines()) - set(but)
    assert [request for request in done & set(asked) if not request.startswith(LIST_PAGES)] == []
    # To be sure of an end, a crawl may ask again for a page that is known to be there.
    again = list((asked + Counter(done) - Counter(done | set(asked))).elements())
    assert len([request for request in again if request not in EMPTY_PAGES]) <= CONFIRMATIONS, again


@each(RUNS)
def test_a_killed_run_resumes(run, work, site):
    restore(run, "killed", work.folder)
    assert "Resuming" in work.crawl(**run.arguments)
    assert_whole(run, work)
    assert_nothing_fetched_twice(run, "killed", site, but=ASKED_AHEAD)
    assert "/item/tools-2-0" not in map(label, site.pages)  # Its redirect had been stored.
    assert "/item/tea-2-0" not in map(label, site.pages)


@each(named("searches"))
def test_a_search_resumes_with_its_own_cookies(run, work, site):
    restore(run, "killed", work.folder)
    work.crawl(**run.arguments)
    cookies = {label(hit): hit.headers["Cookie"] for hit in reversed(site.pages)}
    assert cookies["/search q=tea&page=4"] == "search=tea"
    assert cookies["/search q=coffee&page=1"] is None


@each(RUNS)
def test_a_failed_run_is_retried(run, work, site):
    restore(run, "failed", work.folder)
    work.crawl("retry")
    assert_whole(run, work)
    assert_nothing_fetched_twice(run, "failed", site)


@each(RUNS)
def test_a_failed_file_is_retried_without_its_ledger(run, work, site):
    shutil.copy(run.folder("failed") / "failed.jsonl", work.folder)
    shutil.copy(HERE / "version-2" / "recipe.toml", work.folder)
    work.crawl("retry")
    items, whole = work.lines("items"), stored_items(run, "finished")
    had = stored_items(run, "failed")
    assert [item for item in whole if item not in had + items] == []
    assert [item for item in items if item not in whole or items.count(item) > 1] == []
    # With no ledger, nothing says that a range went on past its failed page.
    if "pages" not in run.arguments:
        assert [item for item in items if item in had] == []
    assert_files(work, items)
    assert work.lines("failed") == []


@each(KEPT_PAGES)
def test_a_finished_run_gains_a_column_with_no_request(run, work, site):
    restore(run, "finished", work.folder)
    work.extract(field__code=run.code_selector)
    expected = [
        item | {"code": f"#{item[run.name_column]}"} for item in stored_items(run, "finished")
    ]
    assert by_name(run, work.lines("items")) == by_name(run, expected)
    assert_files(work, work.lines("items"))
    assert site.hits == []


@each(named("auto", "open-range", "searches"))
def test_a_failed_run_gains_a_column_and_its_retry_has_it_too(run, work, site):
    restore(run, "failed", work.folder)
    process = work.start("extract", "-a", f"field.code={run.code_selector}")
    process.wait(PATIENCE)
    assert process.returncode in (0, 4), process.log()  # 4 for a list that broke off.
    assert len(work.lines("items")) == len(stored_items(run, "failed"))
    assert site.hits == []
    work.crawl("retry")
    codes = sorted(item["code"] for item in work.lines("items"))
    assert codes == sorted(f"#{product}" for product in run.products)


@each(named("open-range", "lists", "cursor"))
def test_pages_kept_before_and_after_a_kill_are_extracted_together(run, work, site):
    restore(run, "killed", work.folder)
    work.crawl(**run.arguments)
    site.forget()
    work.extract()
    assert_whole(run, work)
    assert site.hits == []


@each(KEPT_PAGES)
def test_a_finished_run_serves_as_the_previous_one(run, work, site, shop):
    restore(run, "finished", work.folder)
    changed = run.products[4]
    shop.new_prices[changed] = "7.25"
    work.crawl(**run.arguments)
    assert sorted(item[run.name_column] for item in work.lines("items")) == sorted(run.products)
    [change] = work.lines("changes")
    assert (change["change"], change["item"][run.name_column]) == ("changed", changed)
    assert (change["item"]["price"], change["was"]["price"]) == ("$7.25", f"${price(changed)}")
    # A POST is never conditional, and an earlier release did not note whose a private page was.
    if run.name not in ("searches", "cursor"):
        kept = [hit for hit in site.pages if not hit.path.startswith(("/manual", "/sitemap"))]
        sent_whole = [label(hit) for hit in kept if hit.status == 200]
        assert len(sent_whole) <= 2 + CONFIRMATIONS, sent_whole  # Its list page and its own.
        assert sum(hit.status == 304 for hit in kept) >= 3
    [earlier] = (work.folder / "history").iterdir()
    stored = run.folder("finished") / "items.jsonl"
    assert (earlier / "items.jsonl").read_bytes() == stored.read_bytes()


@each(named("auto"))
def test_the_columns_that_a_previous_run_chose_are_inherited(run, work, site):
    previous = work.folder.with_name("previous")
    restore(run, "finished", previous)
    work.crawl(**run.arguments, PREVIOUS_DIR=previous)
    assert_whole(run, work)
    assert work.lines("changes") == []
    chosen = json.loads((previous / "summary.json").read_text(encoding="utf-8"))["chosen"]
    assert work.summary()["chosen"] == chosen


@each(named("open-range", "searches"))
def test_rows_that_a_failed_previous_run_lacked_are_new(run, work, site):
    restore(run, "failed", work.folder)
    work.crawl(**run.arguments)
    had = {item["name"] for item in stored_items(run, "failed")}
    changes = [(change["change"], change["item"]["name"]) for change in work.lines("changes")]
    assert sorted(changes) == [("new", name) for name in sorted(set(run.products) - had)]


@each([run for run in RUNS if run.version == 1 and run.name == "next"])
def test_a_run_that_kept_no_pages_makes_way_for_a_new_one(run, work, site):
    restore(run, "finished", work.folder)
    work.crawl(**run.arguments, key="name")
    assert_whole(run, work)
    assert site.pages[0].target == f"{URL}/list/tea"
    assert len(list((work.folder / "history").iterdir())) == 1
