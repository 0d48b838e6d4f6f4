"""pages.warc.gz, and second runs that ask only for changes."""

import gzip
import io
import subprocess
import sys
from pathlib import Path

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawler.ledger.warc import ArchiveError, read_page
from tests.support import shop
from tests.support.processes import nginx
from tests.support.site import Reply, status


def offsets(path):
    with path.open("rb") as file:
        records = ArchiveIterator(file)
        return [records.get_record_offset() for record in records if record.rec_type == "response"]


def kept(work):
    path = work.folder / "pages.warc.gz"
    subprocess.run([Path(sys.executable).with_name("warcio"), "check", path], check=True)
    with path.open("rb") as file:
        pages = [read_page(file, offset) for offset in offsets(path)]
    return {page.url.partition("=")[2]: page for page in pages}


def test_pages_are_kept_unpacked_and_without_credentials(work, serve):
    def respond(hit):
        headers = {"Set-Cookie": "id=s3cret", "X-Auth-Token": "s3cret", "Content-Encoding": "gzip"}
        body = shop.list_page(hit.page, 3 * (hit.page != 2))
        return (
            status(404) if hit.page == 3 else Reply(gzip.compress(body.encode()), headers=headers)
        )

    site = serve(respond)
    log = work.crawl(url=site.template.replace("//", "//me:s3cret@"), pages="1-3", **shop.ROWS)
    pages = kept(work)
    assert {number: page.request["ok"] for number, page in pages.items()} == {"1": True, "2": False}
    assert pages["1"].body.decode() == shop.list_page(1)
    data = (path := work.folder / "pages.warc.gz").read_bytes()
    assert b"s3cret" not in gzip.decompress(data)
    assert "KEEP_PAGES=False" in log
    assert work.summary()["kept_pages"]["size"] == len(data)
    with pytest.raises(ArchiveError):
        read_page(io.BytesIO(data[:-30]), offsets(path)[-1])


def test_searches_that_differ_in_a_header_do_not_get_each_others_kept_page(work, serve):
    def respond(hit):
        if hit.headers["If-Modified-Since"]:
            return status(304)
        page = f"<title>{hit.headers['Accept-Language']}</title>"
        return Reply(page, headers={"Last-Modified": "Mon, 02 Mar 2026 10:00:00 GMT"})

    site = serve(respond)
    for _ in range(2):
        work.crawl(url=site.url, each__lang="de,fr", **{"header__Accept-Language": "{lang}"})
    assert sorted((i["lang"], i["title"]) for i in work.lines("items")) == [
        ("de",) * 2,
        ("fr",) * 2,
    ]
    assert work.summary()["kept_pages"]["unchanged"] == 2


def test_another_programs_archive_is_left_alone(work, serve):
    site = serve()
    work.write("pages.warc.gz", ["mine"])
    assert "not written by polite-crawler" in work.crawl(url=site.url, code=2)
    for _ in range(2):
        work.crawl(url=site.url, KEEP_PAGES=False)
    assert (work.folder / "pages.warc.gz").read_text() == "mine\n"


@pytest.mark.parametrize(
    ("validator", "condition"), [("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")]
)
def test_a_second_run_asks_only_for_changes(work, serve, validator, condition):
    rows = dict.fromkeys(range(1, 6), 3)

    def respond(hit):
        version = f'"{rows[hit.page]}"'
        if hit.headers[condition] == version:
            return status(304)
        link = {"Link": f"<?page={hit.page + 1}>; rel=next"} if hit.page < 5 else {}
        return Reply(shop.list_page(hit.page, rows[hit.page]), headers={validator: version, **link})

    site = serve(respond)
    command = {"url": site.template.format(page=1), "next": "auto", **shop.ROWS}
    work.crawl(**command)
    first = work.lines("items")
    site.forget()
    assert "5 were unchanged" in work.crawl(**command)
    assert ([hit.status for hit in site.pages], work.lines("items")) == ([304] * 5, first)
    rows[2] = 4
    site.forget()
    later = work.another("later")
    later.crawl(**command, PREVIOUS_DIR=work.folder)
    assert [hit.status for hit in site.pages[:5]] == [304, 200, 304, 304, 304]
    assert [hit.page for hit in site.pages[5:]] == [1, 1]  # It now looks short.
    assert (len(later.lines("items")), len(kept(later))) == (16, 5)


@pytest.mark.usefixtures("needs_nginx")
def test_an_unchanged_site_costs_under_a_twentieth_of_the_bytes(work, tmp_path):
    (site := tmp_path / "site").mkdir()
    for page in range(1, 5):
        (site / f"{page}.html").write_text(shop.list_page(page, 350))
    sizes = "log_format sizes '$request_length $bytes_sent';"
    moved = []
    with nginx(site, "access_log sizes.log sizes;", sizes) as url:
        for _ in range(2):
            work.crawl(url=url + "/{page}.html", pages="1-4", key="name", **shop.ROWS)
            moved.append(sum(map(int, (site / "sizes.log").read_text().split())) - sum(moved))
    assert 0 < moved[1] < 0.05 * moved[0]
    assert (len(work.lines("items")), work.lines("changes")) == (1400, [])


@pytest.mark.parametrize(
    ("headers", "change"),
    [
        ({"Vary": "Cookie"}, {"form__q": "coffee"}),
        ({"Cache-Control": "no-store"}, {"form__q": "coffee"}),
        ({"Vary": "Authorization"}, {"header__Authorization": "Bearer second-account"}),
    ],
)
def test_a_kept_page_serves_only_the_request_that_it_answered(work, serve, headers, change):
    def respond(hit):
        if hit.body:
            return Reply("", 302, {"Location": "/results", "Set-Cookie": hit.body.decode()})
        if "If-Modified-Since" in hit.headers:
            return Reply("", 304)
        page = f"<title>{hit.headers['Cookie']} {len(hit.headers['Authorization'])}</title>"
        return Reply(page, headers={"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT", **headers})

    search = {"url": serve(respond).url, "form__q": "tea", "header__Authorization": "Bearer first"}
    work.crawl(**search)
    before = work.lines("items")
    work.crawl(**search | change)
    assert work.lines("items") != before
    assert work.summary()["kept_pages"]["unchanged"] == 0
