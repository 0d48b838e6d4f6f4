"""Headers, `${VAR}` secrets and refused credentials, judged by servers and by what is on disk."""

import gzip
import html
import json
from base64 import b64encode
from urllib.parse import parse_qsl, quote, unquote

import pytest

from crawler.common.options import argument_text
from crawler.job.job import Job
from tests.support.site import Reply, as_json, redirect, status

MARK = "Zq81xKw7"  # The part of the secret that every spelling keeps.
SECRET = f'{MARK}+/&"=<9'
BEARER = {"header__Authorization": "Bearer ${TOKEN}"}
LOUD = {"LOG_LEVEL": "DEBUG", "COOKIES_DEBUG": True, "DOWNLOAD_WARNSIZE": 1, "RETRY_TIMES": 0}


@pytest.fixture(autouse=True)
def token(work):
    work.environment["TOKEN"] = SECRET


def test_echoed_secrets_are_followed_and_written_nowhere(work, serve):
    work.environment["OTHER"] = "not-named-1234"
    other = serve(lambda hit: "<h1>elsewhere</h1><script></script>")

    def respond(hit):
        key = quote(SECRET, safe="")
        if hit.path == "/start":
            return redirect(f"/list?page=1&key={key}", Set_Cookie=f"echo={key}")
        if hit.path == "/away":
            return redirect(f"{other.url}/landed?key={key}")
        if hit.path == "/reset":
            return Reply(fault="reset")
        if hit.path != "/list":
            return f"<h1>{html.escape(SECRET)}</h1><script>{json.dumps(SECRET)}</script>"
        links = [f"/item{hit.page}?x=${{OTHER}}", "/away", f"/reset?key={key}"][: hit.page]
        body = "".join(f"<li><a href='{link}'>row</a></li>" for link in links)
        onward = (
            {"Link": f"</list?page={hit.page + 1}&key={key}>; rel=next"} if hit.page < 3 else {}
        )
        return Reply(gzip.compress(body.encode()), headers={"Content-Encoding": "gzip", **onward})

    site = serve(respond)
    work.crawl(
        url=site.url + "/start?key=${TOKEN}",
        items="li",
        follow="a",
        detail__password="h1",
        next="auto",
        **{"header__Accept": "text/x-mine", "header__Cookie": "mine=1", **BEARER, **LOUD},
        HTTPCACHE_ENABLED=True,
        MAX_FAILED=10,
    )
    # The first page is shorter than those after it, so it is asked for again.
    assert [hit.page for hit in site.pages if hit.path == "/list"] == [1, 2, 3, 1, 1]
    for hit in site.pages:
        assert hit.headers["Authorization"] == f"Bearer {SECRET}"
        assert hit.headers.get_all("Accept") == ["text/x-mine"]
        assert hit.query.get("key", SECRET) == SECRET
        assert hit.query.get("x", "${OTHER}") == "${OTHER}"
    assert unquote(site.pages[-1].headers["Cookie"]) == f"mine=1; echo={SECRET}"
    assert other.pages
    for hit in other.hits:
        assert MARK not in f"{hit.target} {hit.headers}"
        assert "mine" not in str(hit.headers)
    assert {item["password"] for item in work.lines("items")} == {"${TOKEN}", "elsewhere"}
    assert not work.files_holding(MARK)


def test_a_secret_is_escaped_for_its_place(work, serve):
    site = serve()
    url = site.url.replace("//", "//me:${TOKEN}@") + "/${TOKEN}/{q}?q={q}"
    body = '{"key": "${TOKEN}", "bare": ${TOKEN}, "q": "{q}"}'
    work.crawl(url=url, json=body, each__q="${TOKEN}", **{"header__Content-Type": "a/b+json"})
    work.another("form").crawl(url=site.url, form__key="${TOKEN}")
    first, second = site.pages
    assert [*map(unquote, first.path.split("/"))] == ["", SECRET, "${TOKEN}"]
    assert first.query == {"q": "${TOKEN}"}
    assert json.loads(first.body) == {"key": SECRET, "bare": SECRET, "q": "${TOKEN}"}
    assert first.headers["Content-Type"] == "a/b+json"
    assert first.headers["Authorization"] == "Basic " + b64encode(f"me:{SECRET}".encode()).decode()
    assert parse_qsl(second.body.decode()) == [("key", SECRET)]
    assert not work.files_holding(MARK)


def test_a_cursor_parameter_keeps_the_secret(work, serve):
    def respond(hit):
        page = {"rows": [{"n": hit.target[-1]}], "next": None if "after" in hit.query else "b"}
        return as_json(page)

    site = serve(respond)
    work.crawl(url=site.url + "/?key=${TOKEN}", items="rows", next="next", cursor="after")
    assert [hit.query for hit in site.pages] == [{"key": SECRET}, {"key": SECRET, "after": "b"}]


def test_a_failure_replays_on_its_own_and_needs_the_variable(work, serve):
    site = serve(lambda hit: status(410) if hit.nth == 1 else None)
    url = site.url.replace("//", "//me:${TOKEN}@") + "/?api_key=${TOKEN}"
    arguments = {"url": url, "form__password": "${TOKEN}", "field__token": "title", **BEARER}
    work.crawl(**arguments, code=4)
    [record] = work.lines("failed")
    assert "withheld" not in record
    assert record["arguments"]["header.Authorization"] == "Bearer ${TOKEN}"
    assert "***" not in json.dumps([record, work.summary()])
    elsewhere = work.another("elsewhere")
    elsewhere.write("failed.jsonl", [json.dumps(record)])
    before = work.snapshot(), elsewhere.snapshot()
    work.environment["TOKEN"] = ""
    assert "TOKEN is empty" in work.crawl(**arguments, code=2)
    del work.environment["TOKEN"]
    assert "TOKEN is not set" in elsewhere.crawl("retry", code=2)
    assert (work.snapshot(), elsewhere.snapshot()) == before
    work.environment["TOKEN"] = SECRET
    elsewhere.crawl("retry")
    first, second = site.pages
    assert (second.target, second.body) == (first.target, first.body)
    assert second.headers["Authorization"] == f"Bearer {SECRET}"
    assert elsewhere.lines("items")[0]["token"] == "Page"


def test_secrets_that_are_written_out_are_kept_only_until_the_retry(work, serve):
    def respond(hit):
        said = f"<title>{hit.query['api_key']} {hit.headers['Authorization'][6:]}</title>"
        return status(410) if hit.page == 2 and hit.nth == 1 else said

    site = serve(respond)
    url, header = f"{site.template}&api_key={MARK}a&pin=560001", f"Token {MARK}b"
    work.crawl(url=url, pages="1-2", header__Authorization=header, **LOUD, MAX_FAILED=5)
    names = ("summary.json", "report.html", "failed.jsonl", "items.jsonl")
    assert MARK not in "".join((work.folder / name).read_text() for name in names)
    elsewhere = work.another("elsewhere")
    elsewhere.write("failed.jsonl", map(json.dumps, work.lines("failed")))
    assert "written out" in elsewhere.crawl("retry", code=2)
    elsewhere.crawl("retry", url=url, header__Authorization=header)
    work.crawl("retry")
    assert [(hit.query["api_key"], hit.headers["Authorization"]) for hit in site.pages] == [
        (f"{MARK}a", header)
    ] * 4
    assert work.lines("items")[1]["url"].endswith("api_key=${HIDDEN_API_KEY}&pin=560001")
    assert not work.files_holding(MARK)


def test_a_part_of_a_secret_is_hidden_and_a_login_name_stays(work, serve):
    work.environment |= {"COOKIE": f"sid={MARK}c; tz=Europe/Amsterdam", "ME": "ann@example.com"}
    site = serve(lambda hit: f"<title>{MARK}c Europe/Amsterdam ann@example.com</title>")
    work.crawl(url=site.url, header__Cookie="${COOKIE}", form__user="${ME}")
    assert work.lines("items")[0]["title"] == "${COOKIE_PART1} Europe/Amsterdam ann@example.com"
    assert not work.files_holding(MARK)


def test_fields_with_a_dollar_several_values_and_the_stated_encoding(work, serve):
    site = serve()
    twice = ("-a", "form.kind=tea", "-a", "form.kind=Köln")
    url = site.url + "/?a={town}&b=ö&page={page}"
    arguments = {"form__arg": "Page$${page}", "each__town": "Köln", "encoding": "cp1252"}
    work.crawl("list_pages", *twice, url=url, pages="7", **arguments)
    [hit] = site.pages
    assert hit.target == "/?a=K%F6ln&b=%F6&page=7"
    assert hit.body == b"kind=tea&kind=K%F6ln&arg=Page%247"


@pytest.mark.parametrize("good_for", [0, 10])
@pytest.mark.parametrize("paging", [{"pages": "1-60"}, {"next": "a"}], ids=["range", "links"])
def test_refused_credentials_stop_the_run_and_lose_nothing(work, serve, good_for, paging):
    def respond(hit):
        if hit.headers["Authorization"] != "Bearer mended-12345" and len(site.pages) > good_for:
            return status(401)
        return f"<li>{hit.page}</li>" + f"<a href='?page={hit.page + 1}'>on</a>" * (hit.page < 60)

    site = serve(respond)
    url = site.template if "pages" in paging else site.template.format(page=1)
    arguments = {"url": url, "items": "li", "field__n": "::text", **paging, **BEARER}
    log = work.crawl(**arguments, CONCURRENT_REQUESTS=4, code=3)
    assert "credentials were refused" in log
    assert "'header.Authorization=Bearer ${TOKEN}'" in log  # In the command that resumes.
    assert len(site.pages) <= good_for + 20
    work.environment["TOKEN"] = "mended-12345"
    work.crawl(**arguments)
    assert sorted(int(item["n"]) for item in work.lines("items")) == [*range(1, 61)]
    assert work.lines("failed") == []


def test_a_few_401s_are_ordinary_failures(work, serve):
    closed = {1, *range(20, 27)}
    site = serve(lambda hit: status(401) if hit.page in closed else None)
    log = work.crawl(url=site.template, pages="1-40", **BEARER, MAX_FAILED=10)
    assert "credentials" not in log.replace("test_credentials", "")
    assert work.reasons("failed") == {f"/list?page={page}": "http_error" for page in closed}
    assert len(work.lines("ok")) == 32


def test_a_short_secret_leaves_the_rows_alone(work, serve):
    work.environment["TOKEN"] = "cat"
    onward = "<a rel=next href='?page=2&amp;key=cat'>on</a>"
    site = serve(lambda hit: f"<li>cat {hit.page}, monkey=cat</li>" + onward * (not hit.page))
    log = work.crawl(url=site.url + "/?key=${TOKEN}", items="li", next="auto")
    assert "short or plain" in log
    assert [item["text"] for item in work.lines("items")] == [
        f"cat {n}, monkey=cat" for n in (0, 2)
    ]
    assert [hit.query["key"] for hit in site.pages] == ["cat"] * 3
    assert not work.files_holding("&key=cat")


def test_a_sitemap_and_its_pages_get_the_headers(work, serve):
    site = serve(lambda hit: f"<urlset><url><loc>{site.url}/a</loc></url></urlset>")
    work.crawl(sitemap=site.url + "/map.xml?key=${TOKEN}", **BEARER)
    assert [hit.query for hit in site.pages] == [{"key": SECRET}, {}]
    assert [hit.headers["Authorization"] for hit in site.pages] == [f"Bearer {SECRET}"] * 2
    assert not work.files_holding(MARK)


def test_a_retry_with_refused_credentials_keeps_its_failures(work, serve):
    def respond(hit):
        if hit.headers["Authorization"] != f"Bearer {SECRET}":
            return status(401)
        return status(410) if hit.nth == 1 and hit.page < 3 else None

    site = serve(respond)
    work.crawl(url=site.template, pages="1-4", **BEARER, MAX_FAILED=5)
    work.environment["TOKEN"] = "expired-12345"
    assert "credentials were refused" in work.crawl("retry", code=3)
    assert work.summary()["finish_reason"] == "credentials_refused"
    work.environment["TOKEN"] = SECRET
    work.crawl("retry")
    assert (len(work.lines("items")), work.lines("failed")) == (4, [])


def test_a_login_is_hidden_in_base64_too_and_missing_braces_are_reported(work, serve):
    work.environment["PASSWORD"] = "correct-horse-9"
    site = serve(lambda hit: f"<title>{hit.headers['Authorization']}</title>")
    log = work.crawl(url=f"http://me:${{PASSWORD}}@{site.host}/?key=$PASSWORD")
    assert work.lines("items")[0]["title"] == "Basic ${LOGIN_IN_BASE64}"
    assert "For the environment variable, write ${PASSWORD}" in log


def test_several_values_travel_as_text_and_a_json_array_stays_one():
    texts = {"form.kind": argument_text("form.kind", ("a", 1)), "form.ids": '["a", "b"]'}
    assert Job.of(texts).template.fields == [("kind", "a"), ("kind", "1"), ("ids", '["a", "b"]')]


def test_a_random_key_is_a_secret_and_extract_takes_the_recipe_that_holds_it(work, serve):
    key = "b6907d289e10d714a6e88b30"
    site = serve(lambda hit: f"<li><b>{hit.query['key']}</b><i>{hit.headers['X-Key']}</i>")
    recipe = [f"url = '{site.url}/?key={key}'", f"header.X-Key = '{key[::-1]}'", "items = 'li'"]
    recipes = work.another("recipes")
    path = recipes.folder / recipes.write("shop.toml", [*recipe, "field.a = 'b'"])
    work.crawl(recipe=path, url=f"{site.url}/?key={key}", **LOUD)
    recipes.write("shop.toml", [*recipe, "field.b = 'i'"])
    work.extract(recipe=path)
    [item] = work.lines("items")
    assert (item["a"], item["b"]) == ("${HIDDEN_KEY}", "${HIDDEN_HEADER_X_KEY}")
    assert site.pages[0].query["key"] == key
    assert not work.files_holding(key)
