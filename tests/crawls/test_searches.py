"""Many searches in one run, POST, totals and categories."""

import json
from types import SimpleNamespace
from urllib.parse import parse_qs

import pytest
from scrapy import Request

from crawler.middlewares.cookies import MOST_JARS, OldJarsMiddleware
from tests.support import shop
from tests.support.site import as_json, redirect, status

PAGES = {"nothing": 0, "R&D": 2, "茶": 8}


def found(work, *columns):
    return sorted(tuple(item[name] for name in columns) for item in work.lines("items"))


def test_each_search_pages_and_ends_on_its_own(work, serve):
    def respond(hit):
        query = {name: value for name, (value,) in parse_qs(hit.body.decode()).items()}
        page = int(query["p"])
        site.wait_for_crowd(2)
        return shop.list_page(page, 3 * (page <= PAGES[query["q"]]))

    site = serve(respond)
    search = {"form__q": "{q}", "form__p": "{page}", "each__q": ",".join(PAGES), "pages": "1-5"}
    log = work.crawl(url=site.url + "/{city}", each__city="A,B", **search, **shop.ROWS)
    assert found(work, "city", "q", "name") == sorted(
        (city, q, name)
        for city in "AB"
        for q, pages in PAGES.items()
        for name in shop.names(range(1, min(pages, 5) + 1))
    )
    assert (work.lines("failed"), site.peak_in_flight > 1) == ([], True)
    assert "2 at a page that found nothing" in log


@pytest.mark.virtual
def test_searches_that_all_find_nothing_fail_unless_the_site_says_so(work, serve):
    site = serve(lambda hit: "<p class=none>Sorry</p>")
    search = {"url": site.url + "/?q={q}", "each__q": "a,b", **shop.ROWS}
    work.crawl(**search, code=4)
    assert set(work.reasons("failed").values()) == {"parse_error"}
    work.crawl(**search, empty=".none")
    assert (len(work.lines("ok")), work.lines("items")) == (2, [])


def test_graphql_with_a_cursor(work, serve):
    def respond(hit):
        after = json.loads(hit.body)["variables"]["after"]
        page = 1 if after is None else int(after) + 1
        info = {"end": str(page), "more": page < 3}
        return as_json({"data": {"nodes": [{"n": page}], "info": info}})

    site = serve(respond)
    body = '{"query": "{nodes {n}}", "variables": {"after": "{cursor}"}}'
    work.crawl(
        url=site.url, json=body, items="data.nodes", next="data.info.end", more="data.info.more"
    )
    assert (found(work, "n"), len(site.pages)) == ([(1,), (2,), (3,)], 3)
    assert {hit.headers["Content-Type"] for hit in site.pages} == {"application/json"}


@pytest.mark.virtual
def test_a_site_that_caps_its_results_is_reported(work, serve):
    def respond(hit):
        way, total = hit.query["way"], 4 if hit.query["way"] == "whole" else 52_000
        if hit.page > 2 and way == "error":
            return status(400)
        rows = [{"n": hit.page}, {"n": -hit.page}] if hit.page <= 2 else []
        return as_json({"total": total, "rows": rows})

    site = serve(respond)
    search = {"each__way": "whole,error,empty", "pages": "1-", "items": "rows", "total": "total"}
    work.crawl(url=site.template + "&way={way}", **search, code=4)
    assert work.reasons("failed") == {
        f"/list?page=3&way={w}": "incomplete" for w in ("error", "empty")
    }
    failed = work.lines("failed")
    assert all("4 rows, but the site says that it has 52,000" in f["error"] for f in failed)
    assert (len(work.lines("items")), "/list?page=3&way=whole" in site.targets) == (12, False)


@pytest.mark.virtual
def test_categories_their_pages_and_their_details(work, serve):
    def respond(hit):
        if hit.path == "/":
            links = (
                f'<a href="/{c}?page=1"><img></a><a href="/{c}?page=1">{c}!</a>' for c in "abc"
            )
            return f"<title>Shop</title><nav>{''.join(links)}</nav>"
        if "item" in hit.path:
            return shop.detail_page(hit)
        more = "?page=2" if hit.page == 1 and hit.path == "/a" else None
        return shop.list_page(hit.page, 3 * (hit.path != "/c"), more)

    work.crawl(url=serve(respond).url, lists="nav a", next="auto", **shop.DETAILS)
    expected = [("a!", n) for n in shop.names([1, 2])] + [("b!", n) for n in shop.names([1])]
    assert (found(work, "list", "title"), work.lines("failed")) == (expected, [])


@pytest.mark.virtual
def test_inputs_and_carry_give_their_columns_to_the_items(work, serve):
    site = serve(lambda hit: shop.list_page(1, 1))
    work.write("in.csv", ["zip;shop", "01234;A", "01234;B"])
    work.crawl(url=site.url + "/?zip={zip}", inputs="in.csv", **shop.ROWS)
    assert found(work, "zip", "shop") == [("01234", "A"), ("01234", "B")]
    work.write("urls.csv", ["url,sku,note", f"{site.url},007,x", f"{site.url},008,y"])
    work.crawl(file="urls.csv", carry="sku")
    assert found(work, "sku") == [("007",), ("008",)]
    assert "note" not in work.lines("items")[0]


@pytest.mark.virtual
def test_urls_that_carry_the_same_values_are_lists_of_their_own(work, serve):
    def respond(hit):
        last = int(hit.query["last"])
        link = f"/?last={last}&page={hit.page + 1}" if hit.page < last else None
        return f"<p>{3 * last} results</p>" + shop.list_page(10 * last + hit.page, 3, link)

    site = serve(respond)
    work.write("urls.csv", ["url,brand", *(f"{site.url}/?last={n}&page=1,Acme" for n in (2, 4))])
    work.crawl(file="urls.csv", carry="brand", next="auto", **shop.ROWS)
    assert found(work, "name") == [(name,) for name in shop.names([21, 22, 41, 42, 43, 44])]
    assert sorted(end["rows"] for end in work.summary()["list_ends"]["lists"]) == [6, 12]


@pytest.mark.virtual
def test_shards_split_the_searches(work, serve):
    site, rows = serve(lambda hit: shop.list_page(hit.page, 3 * (hit.page < 3))), []
    search = {"url": site.template + "&q={q}", "each__q": "a,b,c,d,e,f", "pages": "1-"}
    for shard in ("1/2", "2/2"):
        work.crawl(**search, shard=shard, **shop.ROWS)
        rows.append(found(work, "q", "name"))
    assert all(rows)
    assert sorted(rows[0] + rows[1]) == [(q, n) for q in "abcdef" for n in shop.names([1, 2])]


@pytest.mark.virtual
def test_searches_that_may_share_a_session_are_reported(work, serve):
    results = redirect("/results", Set_Cookie="session=1")
    site = serve(lambda hit: results if hit.body or hit.query else shop.list_page(1))
    for search in ({"url": site.url, "form__q": "{q}"}, {"url": site.url + "/?q={q}"}):
        work.crawl(**search, each__q="a,b", **shop.ROWS)
        assert "keeps the search in a session" in str(work.summary()["warnings"])


def test_each_search_of_a_form_has_a_session_of_its_own(work, serve):
    def respond(hit):
        if hit.body:
            return redirect("/results", Set_Cookie=hit.body.decode())
        q, link = hit.headers["Cookie"], "" if hit.page else "<a id=next href=?page=2>Next</a>"
        return f"<li><b>{q} {hit.page}</b><a href=/row>More</a></li>{link}"

    rows = {"items": "li", "field__row": "b", "follow": "a", "detail__seen": "b", "next": "#next"}
    work.crawl(url=serve(respond).url, form__q="{q}", each__q="a,b,c", **rows)
    expected = [(q, f"q={q} {page}", f"q={q} 0") for q in "abc" for page in (0, 2)]
    assert found(work, "q", "row", "seen") == expected
    assert not work.summary()["warnings"]


def test_only_the_sessions_in_recent_use_are_kept():
    cookies = SimpleNamespace(jars={})
    sessions = OldJarsMiddleware(SimpleNamespace(get_downloader_middleware=lambda kind: cookies))
    for number in range(2 * MOST_JARS):
        for name in ("long", number):
            sessions.process_request(Request("http://127.0.0.1/", meta={"cookiejar": name}))
            cookies.jars.setdefault(name, number)
    assert cookies.jars["long"] == 0
    assert len(cookies.jars) <= MOST_JARS + 1


@pytest.mark.virtual
def test_rows_that_empty_leaves_out_are_reported(work, serve):
    site = serve(lambda hit: "<p class=count>1 result</p><li>Tea</li>")
    work.crawl(url=site.url, items="li", field__name="xpath:.", empty=".count")
    assert "empty matches on pages that have rows" in str(work.summary()["warnings"])


@pytest.mark.virtual
def test_the_errors_that_an_api_states_with_200_are_reported(work, serve):
    def respond(hit):
        data = {"nodes": [{"n": None}]} if hit.page == 1 else None
        return as_json({"data": data, "errors": [{"message": f"No access to page {hit.page}"}]})

    site = serve(respond)
    work.crawl(url=site.template + "&q={q}", each__q="a", pages="1-2", items="data.nodes", code=4)
    assert "states errors beside its rows" in str(work.summary()["warnings"])
    assert ["No access to page 2" in line["error"] for line in work.lines("failed")] == [True]


@pytest.mark.virtual
def test_a_field_or_detail_named_as_a_variable_stays_apart_from_it(work, serve):
    pages = {"/": "<li><a href=/job>1</a><b>Nurse</b></li>", "/job": "<p>Horsforth</p>"}
    site = serve(lambda hit: pages[hit.path])
    job = {"url": site.url + "/?q={q}&near={city}", "each__q": "care", "each__city": "Leeds"}
    job |= {"items": "li", "field__id": "a", "field__q": "b", "follow": "a", "detail__city": "p"}
    work.crawl(**job, key="input_city,id")
    assert found(work, "input_q", "q", "input_city", "city") == [
        ("care", "Nurse", "Leeds", "Horsforth")
    ]
    pages["/"] = pages["/"].replace("Nurse", "Matron")
    work.crawl(**job, key="input_city,id")
    assert [change["was"] for change in work.lines("changes")] == [{"q": "Nurse"}]


@pytest.mark.virtual
def test_a_variable_that_the_site_ignores_is_reported(work, serve):
    site = serve(lambda hit: f"<li><b>{hit.query['q']}</b></li>")
    search = {"url": site.url + "/?q={q}&ctiy={city}", "each__q": "a,b", "each__city": "x,y"}
    work.crawl(**search, items="li", field__name="b")
    [warning] = work.summary()["warnings"]
    assert "differ in city began with the same rows" in warning


@pytest.mark.virtual
def test_urls_that_carry_the_same_values_may_be_pages_of_one_list(work, serve):
    site = serve(
        lambda hit: shop.list_page(hit.page, 3, f"/?page={hit.page + 1}" if hit.page < 3 else None)
    )
    work.write("urls.csv", ["url,brand", *(f"{site.url}/?page={n},Acme" for n in (1, 2))])
    work.crawl(file="urls.csv", carry="brand", next="auto", **shop.ROWS)
    assert found(work, "name") == [(name,) for name in shop.names([1, 2, 3])]
