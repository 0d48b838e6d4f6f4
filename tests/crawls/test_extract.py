"""`scrapy extract`: other selectors over the kept pages."""

import gzip
import json
import shlex
import signal

import pytest

from crawler.ledger.claim import DRAFT, READY
from crawler.ledger.folder import FolderLock
from tests.support import shop
from tests.support.kills import check_archive, killed_at_random
from tests.support.processes import Workspace, disk_full_at, extract_words, finish, wait_until
from tests.support.site import Reply, redirect, status


def a_shop(hit, last=4):
    if not hit.page:
        return shop.detail_page(hit) + "<time>5 seconds ago</time>"
    next_url = f"?page={hit.page + 1}" if hit.page < last else None
    return shop.list_page(hit.page, 3 * (hit.page <= last), next_url)


def reproduces(work, site):
    names = ("items", "ok", "skipped", "failed")
    before, summary, hits = (
        {name: work.lines(name) for name in names},
        work.summary(),
        len(site.hits),
    )
    assert before["items"]
    work.extract(code=summary["exit_code"])
    assert work.lines("items") == before["items"]
    assert work.lines("ok") == before["ok"]
    for name in ("skipped", "failed"):
        outcomes = (
            sorted((x["id"], x["reason"]) for x in xs) for xs in (before[name], work.lines(name))
        )
        assert next(outcomes) == next(outcomes)
    for name in ("items", "repeated_rows", "list_ends", "table", "changes", "warnings", "hosts"):
        assert work.summary()[name] == summary[name]
    assert len(site.hits) == hits


def test_details_dates_and_a_key_come_out_the_same(work, serve):
    def respond(hit):
        if hit.path == "/item/2-1" or hit.page == 3:
            return status(400)
        if hit.path == "/item/1-1":
            return redirect("/item/1-2")
        return status(404) if (hit.page or 0) > 30 else a_shop(hit, 30)

    site = serve(respond)
    dated = {"detail__seen": "time", "type__seen": "date", "key": "title"}
    work.crawl(url=site.template, pages="1-", **shop.DETAILS, **dated, code=4)
    titles = work.values("title")
    assert len(titles) == len(set(titles)) + 1  # Two rows that differ share a key.
    reproduces(work, site)
    work.extract(field__link="a::attr(href)", code=4)
    assert all(item["link"].endswith(item["name"]) for item in work.lines("items"))
    site.respond = lambda hit: a_shop(hit, 30)
    work.crawl("retry")
    assert len(work.lines("items")) == 90
    assert all(item["link"] for item in work.lines("items"))
    reproduces(work, site)


def test_searches_by_post_come_out_the_same_without_their_file(work, serve):
    def respond(hit):
        asked = json.loads(hit.body)
        at = int(asked["after"] or 0)
        rows = [{"id": f"{asked['q']}{at}"}] * (asked["q"] != "none")
        return Reply(json.dumps({"rows": rows, "next": at + 1 if rows and at < 2 else None}))

    site = serve(respond)
    inputs = work.write("in.csv", ["q,note", "none,x", "a,y", "b,z"])
    command = {"url": site.url, "json": '{"q": "{q}", "after": "{cursor}"}', "next": "next"}
    work.environment["TOKEN"] = "a-s3cret-t0ken"
    work.crawl(inputs=inputs, items="wrong", header__X="${TOKEN}", **command, code=4)
    (work.folder / inputs).unlink()
    assert "2 list pages" in work.extract(items="rows", key="id", code=4)
    site.forget()
    work.crawl("retry")
    assert len(site.pages) == 4
    assert work.values("id") == ["a0", "a1", "a2", "b0", "b1", "b2"]
    del work.environment["TOKEN"]
    reproduces(work, site)


def test_categories_come_out_the_same(work, serve):
    def respond(hit):
        links = "".join(f'<a class="list" href="/{name}?page=1">{name}</a>' for name in "xy")
        return links if hit.path == "/" else a_shop(hit, 2)

    site = serve(respond)
    work.crawl(url=site.url, lists="a.list", next="a.next", keep="text", **shop.ROWS)
    assert len(work.lines("items")) == 12
    reproduces(work, site)


def test_a_file_with_columns_comes_out_the_same(work, serve):
    site = serve(lambda hit: "<title>café</title>".encode("cp1252"))
    secret = site.url.replace("//", "//me:s3cret@")
    work.write("in.csv", ["url,note", f"{secret}/a b,1", "nonsense,2", f"{site.url}/c,3"])
    work.crawl(file="in.csv", carry="note")
    (work.folder / "in.csv").unlink()
    reproduces(work, site)
    work.extract(encoding="cp1251")
    assert work.values("title") == ["cafй"] * 2
    for path, data in work.snapshot().items():
        if path.name != "ledger.sqlite3":
            assert b"s3cret" not in (gzip.decompress(data) if path.suffix == ".gz" else data)
    assert (work.folder / "ledger.sqlite3").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("source", "kept"), [({"pages": "1-"}, 3), ({"next": "a.next"}, 1), ({"pages": "1-4"}, 4)]
)
def test_the_advice_mends_a_run_and_retry_fetches_only_the_rest(work, serve, source, kept):
    site = serve(a_shop)
    url = site.template if "pages" in source else site.template.format(page=1)
    places = {"OUTPUT_DIR": "out", "JOBDIR": "job"}
    log = work.crawl(url=url, **source, items=".ro", field__name="a", key="name", **places, code=4)
    out = Workspace(work.folder / "out", work.home)
    advice = out.summary()["next_command"]
    assert advice == "crawler extract -a items=.ro -s OUTPUT_DIR=out -s JOBDIR=job"
    assert log.rstrip().endswith(advice)
    site.forget()
    log = work.run(*shlex.split(advice.replace(".ro", ".row"))[1:], code=4 * (kept < 4))
    assert out.values("name") == shop.names(range(1, kept + 1))
    summary = out.summary()
    assert (summary["ok"], summary["changes"]["new"]) == (kept, 3 * kept)
    assert (len(out.lines("ok")), len(out.lines("changes"))) == (kept, 3 * kept)
    assert "parse_error" not in (out.folder / "report.html").read_text()
    assert out.reasons("failed") == ({f"/list?page={kept + 1}": "unfetched"} if kept < 4 else {})
    if kept < 4:
        assert "short of 1 list page" in log
        work.run(*shlex.split(summary["next_command"])[1:])
    assert out.values("name") == shop.names(range(1, 5))
    assert {hit.page for hit in site.pages} == set(range(kept + 1, 5 + (kept == 3)))


def test_detail_pages_that_were_never_visited_wait_for_retry(work, serve):
    site = serve(a_shop)
    log = work.crawl(url=site.template, pages="1-2", items=".row", field__name="b")
    assert log.rstrip().endswith("crawler extract -a field.name=b")
    work.write("r.toml", ['follow = "a"', 'field.name = "a"', 'detail.title = "h1"'])
    assert "short of 6 detail pages" in work.extract(recipe="r.toml")
    site.forget()
    work.crawl("retry")
    assert (work.values("title"), len(site.pages)) == (shop.names([1, 2]), 6)
    log = work.extract(items=".row:first-child", field__name="")
    assert "no longer lead to 4 pages" in log
    assert (work.values("title"), len(work.lines("ok"))) == (["1-0", "2-0"], 4)
    work.extract(items=".row")
    assert (work.values("title"), work.lines("failed")) == (shop.names([1, 2]), [])
    work.crawl(url=site.template, pages="1-2", **shop.DETAILS)


def test_files_that_are_in_the_folder_are_not_asked_for_again(work, serve):
    def respond(hit):
        if hit.page:
            return shop.list_page(hit.page)
        kind = {"Content-Type": "application/pdf"}
        return status(400) if hit.path == "/item/1-1" else Reply(b"%PDF-1.4", headers=kind)

    site = serve(respond, robots="User-agent: *\nDisallow: /item/1-2")
    work.crawl(url=site.template, pages="1-2", **shop.ROWS, field__link="a::attr(href)")
    assert "short of 6 files" in work.extract(download="link")
    work.crawl("retry")
    before = sorted(map(str, work.lines("items")))
    work.extract()
    assert (sorted(map(str, work.lines("items"))), len(before)) == (before, 5)
    assert work.reasons("failed") == {"/item/1-1": "http_error"}
    assert (work.summary()["ok"], work.reasons("skipped")) == (6, {"/item/1-2": "robots"})


def test_items_auto_keeps_its_choice_and_can_mend_a_run(work, serve):
    row = '<li class="row"><a href="/item/{0}">Item {0}</a> <span class="price">{0}.99</span>'
    site = serve(lambda hit: "<ul>" + "".join(row.format(9 * hit.page + n) for n in range(6)))
    command = {"url": site.template, "pages": "1-3"}
    work.crawl(**command, items="auto")
    reproduces(work, site)
    mended = work.another("mended")
    mended.crawl(**command, items=".wrong", code=4)
    mended.extract(items="auto")
    assert sorted(map(str, mended.lines("items"))) == sorted(map(str, work.lines("items")))
    assert mended.summary()["chosen"] == work.summary()["chosen"] != {}


def test_a_refusal_says_what_to_do_and_changes_nothing(work, serve):
    site = serve(a_shop)
    assert "There is no run" in work.extract(code=2)
    work.crawl(url=site.template.format(page=1), next="a.next", **shop.ROWS)
    whole = work.snapshot()
    for arguments, message in [
        ({"items": ".ro"}, "give no item"),
        ({"field__name": "b"}, "field.name matches nothing"),
        ({"next": "a.more"}, "no second page"),
        ({"url": site.url}, "url would change what is fetched"),
        ({"itmes": "li"}, "did you mean 'items'"),
    ]:
        assert message in work.extract(**arguments, code=2)
    lock = FolderLock(work.folder)
    assert "Another run is using" in work.extract(code=2)
    lock.release()
    assert work.snapshot() == whole
    data = whole[pages := work.folder / "pages.warc.gz"]
    pages.write_bytes(data[:-60] + bytes(20) + data[-40:])
    assert "cannot be read" in work.extract(code=2)
    pages.unlink()
    assert "Put it back" in work.extract(code=2)
    assert work.snapshot() | {pages: data} == whole


def test_a_run_that_lacks_pages_is_refused(work, serve):
    site = serve(lambda hit: status(400) if hit.page == 2 else a_shop(hit))
    command = {"url": site.template, "pages": "1-3", **shop.ROWS}
    work.crawl(**command)
    site.respond = a_shop
    work.crawl("retry", KEEP_PAGES=False)
    assert "lacks 1 page" in work.extract(code=2)
    work.crawl(**command, KEEP_PAGES=False)
    assert "did not keep its pages" in work.extract(code=2)
    work.crawl(**command, CLOSESPIDER_PAGECOUNT=1, CONCURRENT_REQUESTS=1, THROTTLE_RATE=5, code=3)
    assert "Finish it first: crawler crawl" in work.extract(code=2)


def test_an_interruption_leaves_the_old_run_or_the_new(work, serve):
    site = serve(lambda hit: shop.list_page(hit.page, 200))
    work.crawl(url=site.template, pages="1-100", **shop.ROWS)
    old = work.snapshot()
    assert "Cannot write" in work.run("extract", code=2, preexec_fn=disk_full_at(500_000))
    assert work.snapshot() == old
    for number in (signal.SIGINT, signal.SIGKILL):
        process = work.start(*extract_words(field__link="a::attr(href)"))
        wait_until((work.folder / DRAFT / "items.jsonl").exists)
        process.send_signal(number)
        finish(process, 3 if number == signal.SIGINT else -number)
        assert {path: path.read_bytes() for path in old} == old
    work.extract(field__link="a::attr(href)")
    new = work.snapshot()
    assert new.keys() == old.keys()
    # As after a kill between the renames.
    (work.folder / READY).mkdir()
    for name in ("items.jsonl", "ledger.sqlite3"):
        (path := work.folder / name).rename(work.folder / READY / name)
        path.write_bytes(old[path])
    work.extract()
    assert path.with_name("items.jsonl").read_bytes() == new[work.folder / "items.jsonl"]


def test_the_archive_of_a_killed_crawl_gives_its_items(work):
    killed_at_random(work, seed=1, kills=3, pages=15, rows=10)
    check_archive(work)
