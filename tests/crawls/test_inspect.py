import gzip
import json
import shlex
from io import BytesIO

import brotli
import pytest
from scrapy import Request
from scrapy.http import TextResponse
from warcio import StatusAndHeaders, WARCWriter

from crawler.common.compression import zstd
from crawler.common.textfile import SourceError
from crawler.fetched import Fetched
from crawler.inspection.findings import inspect_page
from crawler.inspection.pages import saved_pages
from tests.support.catalogue import paged, table_page, tools
from tests.support.site import status

FAST = ("-s", "THROTTLE_RATE=0")


def warc(*pages, packed=True):
    writer = WARCWriter(file := BytesIO(), gzip=packed)
    for url, code, headers, body in pages:
        head = StatusAndHeaders(f"{code} Status", list(headers.items()), "HTTP/1.1")
        record = writer.create_warc_record(url, "response", BytesIO(body), http_headers=head)
        writer.write_record(record)
    return file.getvalue()


def test_the_command_and_the_recipe_give_the_rows_shown(work, serve):
    site = serve(paged)
    url = f"{site.url}/list?q=it's&a=$HOME"
    shown = work.run("inspect", url, "--recipe", "tools.toml", *FAST)
    assert "Tool 1-2" in shown
    assert [path.name for path in work.folder.iterdir()] == ["tools.toml"]
    assert len(site.pages) == 1
    line = json.loads(work.run("inspect", url, "--json", *FAST))
    assert line["next_url"] == f"{site.url}/list?page=2"

    (command,) = (text for text in shown.splitlines() if "crawler crawl" in text)
    work.run(*shlex.split(command)[1:], *FAST)
    pasted = work.lines("items")
    assert [item["name"] for item in pasted] == [*tools(1), *tools(2), *tools(3)]
    assert [{"url": url, **row} for row in line["rows"]] == pasted[:3]
    work.crawl(recipe="tools.toml")
    assert work.lines("items") == pasted


def test_what_cannot_be_fetched_is_named_and_the_rest_is_shown(work, serve):
    robots = "User-agent: *\nDisallow: /private"
    site = serve(lambda hit: status(404) if hit.path == "/gone" else "<p>Hello</p>", robots)
    urls = (f"{site.url}/{path}" for path in ("private", "gone", "hello"))
    shown = work.run("inspect", *urls, "--recipe", "no.toml", *FAST, code=4)
    assert "/private: robots.txt disallows" in shown
    assert "/gone: HTTP 404" in shown
    assert "Found no list." in shown
    assert sorted(site.targets) == ["/gone", "/hello"]
    assert not work.snapshot()


def test_a_sites_text_stays_text_and_a_recipe_is_not_overwritten(work):
    names = ["[bold]One[/bold]", "Two \x1b[2J\u202e", ":smile: [/]"]
    (work.folder / "page.html").write_text(table_page(names), encoding="utf-8")
    work.write("mine.toml", ["# Mine"])
    shown = work.run("inspect", "page.html", "--recipe", "mine.toml", code=2)
    for text in (names[0], r"Two \x1b[2J\u202e", names[2], "-a url=URL", "mine.toml exists"):
        assert text in shown
    assert (work.folder / "mine.toml").read_text() == "# Mine\n"


def test_a_warc_file_gives_a_line_for_each_page_and_sends_nothing(work, serve):
    site, html = serve(), {"Content-Type": "text/html"}
    packed = gzip.compress(table_page(tools(1)).encode())
    archive = warc(
        (
            f"{site.url}/a",
            200,
            html | {"Content-Encoding": "gzip", "Link": "</b>; rel=next"},
            packed,
        ),
        (f"{site.url}/gone", 404, html, b"Not found"),
        (f"{site.url}/logo.png", 200, {"Content-Type": "image/png"}, b"\x89PNG"),
        (f"{site.url}/b", 200, {"Content-Type": "application/json"}, b"{broken"),
    )
    (work.folder / "pages.warc.gz").write_bytes(archive)
    first, second = map(json.loads, work.run("inspect", "pages.warc.gz", "--json").splitlines())
    assert [row["name"] for row in first["rows"]] == tools(1)
    assert (first["next"], first["next_url"]) == ("auto", f"{site.url}/b")
    assert (second["items"], second["rows"], second["next"]) == (None, [], None)
    assert "not valid JSON" in second["notes"][0]
    assert not site.hits


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize("share", [0.55, 0.7, 0.95])
def test_a_warc_file_that_is_cut_short_is_an_error(tmp_path, packed, share):
    page = ("http://shop.test/", 200, {}, table_page(tools(1, 9)).encode())
    whole = warc(page, page, packed=packed)
    (path := tmp_path / "pages").write_bytes(whole[: int(len(whole) * share)])
    with pytest.raises(SourceError):
        list(saved_pages(path, None, 1 << 20))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
def test_a_page_however_it_was_saved(tmp_path, encoding):
    names = ["Большой молоток", "Ручная пила", "Отвёртка для часов"]
    text = table_page(names, '<a href="page2.html">Следующая страница</a>')
    (path := tmp_path / "page.html").write_bytes(text.encode(encoding))
    (page,) = saved_pages(path, None, 1 << 20)
    findings = inspect_page(page, None, None)
    assert [row["name"] for row in findings.rows] == names
    assert findings.next_page.url == (tmp_path / "page2.html").as_uri()


def test_another_list_can_be_picked():
    cards = "".join(f'<li><a href="/{n}">Shop number {n}</a> <i>{n} km</i>' for n in range(4))
    body = table_page(tools(1, 20), f'<ul class="shops">{cards}</ul>')
    page = Fetched.of(Request(url := "http://shop.test/"), TextResponse(url, body=body.encode()))
    assert [len(inspect_page(page, None, n).rows) for n in (None, 1, 2, 9)] == [20, 20, 4, 0]


@pytest.mark.parametrize(("name", "pack"), [("br", brotli.compress), ("zstd", zstd.compress)])
def test_a_record_is_unpacked_as_the_site_packed_it(tmp_path, name, pack):
    page, path = table_page(tools(1)), tmp_path / "pages.warc.gz"
    headers = {"Content-Type": "text/html", "Content-Encoding": name}
    path.write_bytes(warc(("http://127.0.0.1/", 200, headers, pack(page.encode()))))
    assert [fetched.page.text for fetched in saved_pages(path, None, 1 << 20)] == [page]


@pytest.mark.parametrize("command", ["inspect", "probe"])
def test_headers_and_secrets_are_sent_as_by_the_crawl(work, serve, command):
    work.environment["KEY"] = "first-secret-1"
    site = serve(lambda hit: table_page(tools(1)))
    header = ("-a", "header.Authorization=Bearer second-secret-2")
    said = work.run(command, site.url + "/?key=${KEY}", *header, "-s", "THROTTLE_RATE=100")
    assert {(hit.query["key"], hit.headers["Authorization"]) for hit in site.pages} == {
        ("first-secret-1", "Bearer second-secret-2")
    }
    assert "header.Authorization=" in said
    assert "-secret-" not in said


def test_a_saved_page_is_read_in_the_encoding_that_is_given(work):
    rows = "".join(f"<tr><td>Чай {n}<td>{n}" for n in range(5))
    page = f"<meta charset=latin-1><table><tr><th>name<th>price{rows}</table>"
    (work.folder / "saved.html").write_bytes(page.encode("cp1251"))
    assert "Чай 4" in work.run("inspect", "saved.html", "-a", "encoding=cp1251")
    assert "no encoding" in work.run("inspect", "saved.html", "-a", "encoding=nope", code=2)
