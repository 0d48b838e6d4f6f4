"""Pagination, sitemaps, encodings and worker processes."""

import gzip
import os
import signal
import subprocess

import pytest

from tests.support import shop
from tests.support.processes import ROOT, finish, wait_until
from tests.support.site import Reply, as_json, redirect, status

LOGIN = '<title>Welcome</title><form><input type="password"></form>'


@pytest.mark.parametrize(
    "past_end",
    [
        status(404),
        status(410),
        shop.list_page(6, 0),
        shop.list_page(5),
        shop.list_page(1),
        redirect("/list?page=1"),
    ],
    ids=["404", "410", "no rows", "last again", "first again", "redirect back"],
)
@pytest.mark.virtual
def test_an_open_range_ends(work, serve, past_end):
    site = serve(lambda hit: shop.list_page(hit.page) if hit.page <= 5 else past_end)
    work.crawl(url=site.template, pages="1-", **shop.ROWS)
    assert work.values("name") == shop.names(range(1, 6))
    assert (work.reasons("skipped"), work.lines("failed")) == ({"/list?page=6": "past_end"}, [])
    assert site.targets[5:] == [f"/list?page={page}" for page in (6, 1, 6)]  # With a control.


@pytest.mark.virtual
def test_errors_logins_and_challenges_are_not_the_end(work, serve):
    trouble = {2: status(500), 4: redirect("/login"), 5: LOGIN, 6: "<p>Solve this captcha</p>"}

    def respond(hit):
        if hit.path == "/login":
            return "<p>Who are you?</p>"
        return trouble.get(hit.page) or shop.list_page(hit.page, 3 * (hit.page <= 8))

    site = serve(respond)
    work.crawl(url=site.template, pages="1-", RETRY_TIMES=0, **shop.ROWS, code=4)
    reasons = {2: "http_error", 4: "parse_error", 5: "parse_error", 6: "blocked"}
    assert work.reasons("failed") == {f"/list?page={page}": why for page, why in reasons.items()}
    trouble.clear()
    work.crawl("retry")
    assert (work.values("name"), work.lines("failed")) == (shop.names(range(1, 9)), [])


@pytest.mark.parametrize("next", ["a.next", "auto"])
@pytest.mark.virtual
def test_retry_mends_a_broken_chain(work, serve, next):
    broken = {4}

    def respond(hit):
        if not hit.page:
            return shop.detail_page(hit)
        more = f"?page={hit.page + 1}" if hit.page < 10 else None
        return status(500) if hit.page in broken else shop.list_page(hit.page, next_url=more)

    site = serve(respond)
    work.crawl(url=site.template.format(page=1), next=next, RETRY_TIMES=0, **shop.DETAILS, code=4)
    assert work.values("title") == shop.names(range(1, 4))
    broken.clear()
    site.forget()
    work.crawl("retry")
    lists = [f"/list?page={page}" for page in (*range(4, 11), 10)]  # The end is confirmed.
    assert sorted(site.targets) == sorted(lists + [f"/item/{n}" for n in shop.names(range(4, 11))])
    assert work.values("title") == work.values("name") == shop.names(range(1, 11))


@pytest.mark.virtual
def test_a_link_header(work, serve):
    def respond(hit):
        link = f'</list?page=9>; rel="last", </list?page={hit.page + 1}>; rel="next"'
        return as_json([{"n": hit.page}], **({"Link": link} if hit.page < 3 else {}))

    work.crawl(url=serve(respond).template.format(page=1), next="auto", items="@")
    assert work.values("n") == [1, 2, 3]


def test_links_are_followed_only_on_the_named_host(work, serve):
    other = serve()
    links = ["/item/a", "/item/a", f"{other.url}/x", "javascript:void(0)"]
    rows = "".join(f'<li class=row><a href="{link}">{n}</a>' for n, link in enumerate(links))
    site = serve(lambda hit: shop.detail_page(hit) if "item" in hit.path else rows)
    work.crawl(url=site.url, **shop.DETAILS)
    titles = {item["name"]: item["title"] for item in work.lines("items")}
    assert titles == {"0": "a", "1": "a", "2": None, "3": None}
    assert (other.hits, work.reasons("skipped")) == ([], {"/x": "offsite"})


def test_the_shop_recipe(work, serve):
    def respond(hit):
        if hit.path == "/p":
            return "<p class=sku>SKU: A-1 new</p><i class=tag>x</i><i class=tag>y</i>"
        row = '<div class=product><h2><a href="p"> Tea  pot</a></h2><b class=price>$1,299.50</b>'
        return row if hit.page == 1 else status(404)

    site = serve(respond)
    work.crawl(recipe=ROOT / "examples/shop.toml", url=site.template)
    assert work.lines("items") == [
        {"url": site.template.format(page=1), "name": "Tea pot", "price": 1299.5, "image": None}
        | {"detail_url": f"{site.url}/p", "sku": "A-1", "tags": ["x", "y"]}
    ]


def test_the_api_recipe(work, serve):
    cursors = {None: "a&b=c", "a&b=c": "z", "z": None}

    def respond(hit):
        after = hit.query.get("after")
        row = {"id": len(site.pages), "attributes": {"title": after}, "labels": [{"name": "n"}]}
        return as_json(
            {"data": [] if after == "z" else [row], "meta": {"next_cursor": cursors[after]}}
        )

    site = serve(respond)
    work.crawl(recipe=ROOT / "examples/api.toml", url=f"{site.url}/api?limit=1")
    rows = [(item["id"], item["title"], item["labels"]) for item in work.lines("items")]
    assert (rows, work.lines("failed")) == ([(1, None, ["n"]), (2, "a&b=c", ["n"])], [])
    assert {hit.query["limit"] for hit in site.pages} == {"1"}


def test_sitemaps(work, serve):
    def xml(root, tag, *paths):
        image = "<i:image><i:loc>http://127.0.0.1:1/photo</i:loc></i:image>"
        entries = "".join(f"<{tag}><loc> {site.url}{p} </loc>{image}</{tag}>" for p in paths)
        return f'\n<?xml version="1.0"?><{root} xmlns="urn:s" xmlns:i="urn:i">{entries}</{root}>'

    def respond(hit):
        return {
            "/index.xml": xml("sitemapindex", "sitemap", "/a.xml.gz", "/b.txt", "/index.xml"),
            "/a.xml.gz": gzip.compress(xml("urlset", "url", "/1", "/2?a=1&amp;b=2").encode()),
            "/b.txt": f"{site.url}/3\r\n{site.url}/1\n{other.url}/4\n",
        }.get(hit.path)

    site, other = serve(respond), serve()
    work.crawl(sitemap=f"{site.url}/index.xml")
    assert work.values("url") == [site.url + path for path in ("/1", "/2?a=1&b=2", "/3")]
    assert (len(site.pages), work.reasons("skipped")) == (6, {"/4": "offsite"})


def test_encodings_and_pages_that_are_not_text(work, serve):
    titles = {
        "gbk": "商品列表：苹果手机",
        "big5": "台灣新聞：今天天氣很好",
        "shift_jis": "りんごの電話",
    }

    def respond(hit):
        _, encoding, where = hit.path.split("/")
        if encoding not in titles:
            return Reply(b"%PDF-1.4 \xe9", headers={"Content-Type": f"{encoding}/{where}"})
        tag = f"<meta charset={encoding}>" * (where == "meta")
        kind = "text/html" + {"header": f"; charset={encoding}", "wrong": "; charset=latin1"}.get(
            where, ""
        )
        body = f"{tag}<title>{titles[encoding]}</title>".encode(encoding)
        return Reply(body, headers={"Content-Type": kind})

    site = serve(respond)
    expected = {
        f"{site.url}/{e}/{w}": t for e, t in titles.items() for w in ("header", "meta", "no")
    }
    expected |= {f"{site.url}/application/pdf": None, f"{site.url}/image/png": None}
    work.crawl(file=work.write("urls.txt", expected))
    assert {item["url"]: item["title"] for item in work.lines("items")} == expected
    assert titles["gbk"] in (work.folder / "items.jsonl").read_text(encoding="utf-8")
    work.crawl(url=f"{site.url}/gbk/wrong", encoding="gbk", keep="text")
    assert work.values("text") == [f"<title>{titles['gbk']}</title>"]


def test_a_worker_that_dies_costs_one_page(work, serve):
    # The selector takes minutes on page 3, and no time on the others.
    site = serve(lambda hit: shop.list_page(hit.page) + "<p/>" * 5000 * (hit.page == 3))
    slow = "xpath:count(/html//p[count(../p[count(../p) > 1]) > 1])"
    values = {"PARSE_PROCESSES": 2, "RETRY_TIMES": 0, "field__slow": slow, **shop.ROWS}
    crawl = work.start_crawl(url=site.template, pages="1-8", **values)
    wait_until(lambda: (work.folder / "ok.jsonl").exists() and len(work.lines("ok")) == 7)
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,command=", "-ww"], text=True)
    for pid, parent, command in (line.split(None, 2) for line in listing.splitlines()):
        if int(parent) == crawl.pid and "spawn_main" in command:
            os.kill(int(pid), signal.SIGKILL)
    finish(crawl)
    assert work.reasons("failed") == {"/list?page=3": "parse_error"}
    assert work.values("name") == shop.names([1, 2, 4, 5, 6, 7, 8])


def test_a_selector_that_never_matches_is_named(work, serve):
    site = serve(lambda hit: shop.list_page(1, next_url="?page=2"))
    log = work.crawl(url=site.url, next="a.nxt", field__price=".prize", **shop.ROWS, code=4)
    warned = [line.split()[3] for line in log.splitlines() if "matched nothing" in line]
    assert sorted(warned) == ["field.price", "next"]
    work.write("earlier.csv", ["kept"])
    assert "extract -a items=.rwo" in work.crawl(url=site.url, items=".rwo", code=4)
    assert "left as it is" in work.run("export", "earlier.csv", code=2)


@pytest.mark.virtual
def test_a_key_that_is_null_in_every_row_is_not_blamed_on_its_selector(work, serve):
    site = serve(lambda hit: as_json([{"id": 1, "note": None}, {"id": 2, "note": None}]))
    work.crawl(url=site.url, items="@", field__id="id", field__note="note")
    assert (work.summary()["warnings"], work.summary()["next_command"]) == ([], None)


@pytest.mark.virtual
def test_a_form_that_is_forbidden_is_pointed_to_submit(work, serve):
    site = serve(lambda hit: status(403))
    assert "-a submit=auto" in work.crawl(url=site.url, form__q="tea", **shop.ROWS, code=4)
