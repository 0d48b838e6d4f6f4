"""`download`: the files that fields link to."""

import json
import re

import pytest
from scrapy.http import Response

from crawler.files.kinds import name_of, why_no_file
from crawler.files.store import FileStore
from tests.support.processes import crawl_words, disk_full_at
from tests.support.site import Reply, redirect, status

LINKS = {"items": "li", "field__name": "b", "field__doc": "a::attr(href)", "download": "doc"}


def pdf(hit, **options):
    return Reply(f"%PDF-{hit.target}", headers={"Content-Type": "application/pdf"}, **options)


def listing(*links):
    return "".join(f'<li><b>{n}</b><a href="{link}">x</a></li>' for n, link in enumerate(links))


def contents(folder, path):
    if isinstance(path, list):
        return [contents(folder, each) for each in path]
    return path and (folder / path).read_text().removeprefix("%PDF-")


def by_name(work, column="doc_file"):
    items = sorted(work.lines("items"), key=lambda item: int(item["name"]))
    return [contents(work.folder, item[column]) for item in items]


@pytest.mark.parametrize(
    ("path", "headers", "expected"),
    [
        ("/a/Report 2026.PDF?x=1", {}, "Report-2026-#.PDF"),
        ("/..%2F..%2Fetc%2Fx.png", {}, "etc-x-#.png"),
        ("/..%5C..%5Cx%00%0A.png", {}, "x-#.png"),
        ("/%E8%8C%B6.tar.gz", {}, "茶-#.tar.gz"),
        ("/" + "%F0%A0%80%80" * 300 + ".docx", {}, "𠀀" * 50 + "-#.docx"),
        ("/.bashrc", {}, "file-#.bashrc"),
        ("/-rf", {"Content-Type": "image/webp"}, "rf-#.webp"),
        ("/pdf/2301.00001", {"Content-Type": "application/pdf"}, "2301-00001-#.pdf"),
        ("/get.php?id=1", {"Content-Type": "image/jpeg"}, "get-#.jpg"),
        ("/get", {"Content-Disposition": 'attachment; filename="../../b c.xlsx"'}, "b-c-#.xlsx"),
        ("/get", {"Content-Disposition": "attachment; filename*=UTF-8''%C3%A9.csv"}, "é-#.csv"),
        ("/", {"Content-Type": "application/octet-stream"}, "file-#.bin"),
    ],
)
def test_names_are_safe_and_found_again_from_the_link_alone(tmp_path, path, headers, expected):
    link = f"http://example.com{path}"
    FileStore(tmp_path).save(link, *name_of(link, Response(link, headers=headers)), b"x")
    [saved] = (tmp_path / "files").iterdir()
    assert re.sub("[0-9a-f]{16}", "#", saved.name) == expected
    assert FileStore(tmp_path).find(link + "#page=2") == f"files/{saved.name}"


@pytest.mark.parametrize(
    ("kind", "extension"), [("application/octet-stream", ".pdf"), ("image/png", ".png")]
)
def test_a_file_of_no_stated_kind_is_named_by_where_its_link_led(kind, extension):
    answer = Response("http://example.com/2026/report.pdf?v=1", headers={"Content-Type": kind})
    assert name_of("http://example.com/get?id=1", answer) == ("get", extension)


@pytest.mark.parametrize(
    ("name", "kind", "body", "is_file"),
    [
        ("a.pdf", "text/html", b"%PDF-1.7", True),
        ("a.png", "text/plain", b"\x89PNG\r\n\x1a\n\0", True),
        ("a.svg", "text/xml", b"<?xml version='1.0'?><svg/>", True),
        ("a.csv", "text/html", b"a,b\n1,2", True),
        ("a.html", "text/html", b"<!DOCTYPE html>", True),
        ("a.xls", "application/vnd.ms-excel", b"<html><table>", True),
        ("a.xls", "text/html", b"<html><body>Sign in", False),
        ("a.pdf", "application/pdf", b"\n<!-- x --><!DOCTYPE html><p>Sorry", False),
        ("a.csv", "text/html", b"<h1>Not found</h1>", False),
        ("get?id=1", "text/html", b"<html lang=en>Sign in", False),
        ("get?id=1", "text/html", b"Session expired", False),
        ("a.jpg", "application/json", b'{"error": "expired"}', False),
        ("a.csv", "application/json", b'{"error": "expired"}', False),
        ("a.json", "application/json", b'{"a": 1}', True),
        ("a.zip", "application/xml", b"<Error>NoSuchKey</Error>", False),
        ("a.pdf", "application/pdf", b"", False),
    ],
)
def test_an_error_page_is_no_file(name, kind, body, is_file):
    link = f"http://example.com/{name}"
    response = Response(link, headers={"Content-Type": kind}, body=body)
    assert (why_no_file(link, response) is None) == is_file


def test_every_row_is_written_and_each_file_fetched_once(work, serve):
    def respond(hit):
        if hit.path == "/":
            return listing(*["/logo.pdf"] * 30, "/logo.pdf#2", "/x/logo.pdf", "/moved", *others)
        return redirect("/there") if hit.path == "/moved" else pdf(hit, delay=0.1)

    cdn = serve(pdf, address="127.0.0.2")
    others = [cdn.url + "/logo.pdf", "/private/a.pdf", "data:image/gif;base64,AAAA", ""]
    site = serve(respond, robots="User-agent: *\nDisallow: /private")
    work.crawl(
        url=site.url + "/?q=1", header__Authorization="Token abcdef", hosts=cdn.host, **LINKS
    )
    assert by_name(work) == [
        *["/logo.pdf"] * 31,
        *("/x/logo.pdf", "/there", "/logo.pdf", None, None, None),
    ]
    assert sorted(site.targets) == ["/?q=1", "/logo.pdf", "/moved", "/there", "/x/logo.pdf"]
    assert [hit.headers["Authorization"] for hit in cdn.hits] == [None, None]
    assert cdn.pages[0].headers["Referer"] == site.url + "/"
    assert len(list((work.folder / "files").iterdir())) == 4
    assert work.reasons("skipped")["/private/a.pdf"] == "robots"
    assert "data:image/gif" in str(work.summary()["warnings"])


def test_retry_completes_the_rows_of_failed_files(work, serve):
    broken = {
        "/gone.pdf": status(404),
        "/login.pdf": "<html>Please sign in",
        "/big.pdf": Reply("%PDF-" * 1000),
        "/cut.pdf": Reply("%PDF-", fault="cut"),
    }
    links = ["/fine.pdf", "/gone.pdf", *broken]
    site = serve(lambda hit: listing(*links) if hit.path == "/" else broken.get(hit.path, pdf(hit)))
    work.crawl(url=site.url, DOWNLOAD_MAXSIZE=2000, RETRY_TIMES=0, **LINKS)
    reasons = ["http_error", "parse_error", "too_large", "connection"]
    assert work.reasons("failed") == dict(zip(broken, reasons, strict=True))
    assert (by_name(work), site.seen["/gone.pdf"]) == (["/fine.pdf"], 1)
    assert len(list((work.folder / "files").iterdir())) == 1
    assert "a file of theirs failed: 5" in str(work.summary()["warnings"])
    broken.clear()
    work.crawl("retry")
    assert (by_name(work), work.lines("failed"), site.seen["/fine.pdf"]) == (links, [], 1)


def test_several_fields_of_a_row_and_its_detail_page(work, serve):
    def respond(hit):
        if hit.path == "/api/":
            rows = [{"n": n, "cover": f"c{n}.pdf", "to": f"/{'ab'[n]}/page"} for n in range(2)]
            return json.dumps(rows)
        return '<i data-src="1.pdf"></i><i data-src="2.pdf">' if "page" in hit.path else pdf(hit)

    site = serve(respond, robots="User-agent: *\nDisallow: /b/")
    gallery = '{"selector": "i::attr(data-src)", "all": true}'
    fields = {"field__name": "n", "field__cover": "cover", "detail__gallery": gallery}
    work.crawl(url=site.url + "/api/", items="@", follow="to", download="cover,gallery", **fields)
    assert by_name(work, "cover_file") == ["/api/c0.pdf", "/api/c1.pdf"]
    # robots.txt forbids the second row's detail page. The row stays.
    assert by_name(work, "gallery_file") == [["/a/1.pdf", "/a/2.pdf"], None]


def test_files_go_to_history_with_their_run_and_the_users_stay(work, serve):
    site = serve(lambda hit: listing("/a.pdf") if hit.path == "/" else f"%PDF-{hit.nth}")
    (work.folder / "files").mkdir()
    work.write("files/mine.txt", ["mine"])
    for _ in range(2):
        work.crawl(url=site.url, **LINKS)
    [earlier], [item] = (work.folder / "history").iterdir(), work.lines("items")
    assert [contents(place, item["doc_file"]) for place in (earlier, work.folder)] == ["1", "2"]
    assert (work.folder / "files/mine.txt").exists()
    assert "did you mean" in work.crawl(url=site.url, **LINKS | {"download": "docs"}, code=2)


def test_an_unchanged_file_is_neither_fetched_nor_stored_again(work, serve):
    versions = dict.fromkeys(("/same.pdf", "/new.pdf", "/edited.pdf", "/there", "/plain.pdf"), "1")

    def respond(hit):
        if hit.path in ("/", "/moved"):
            links = [path.replace("there", "moved") for path in versions]
            return listing(*links) if hit.path == "/" else redirect("/there")
        tag = {} if "plain" in hit.path else {"ETag": versions[hit.path]}
        if hit.headers["If-None-Match"] == versions[hit.path]:
            return status(304)
        body = f"%PDF-{hit.path} {versions[hit.path]}"
        return Reply(body, headers={"Content-Type": "application/pdf", **tag})

    site = serve(respond)
    work.crawl(url=site.url, **LINKS)
    next(work.folder.glob("files/edited*")).write_text("mine")
    versions["/new.pdf"] = "2"
    site.forget()
    work.crawl(url=site.url, **LINKS)
    sent = {hit.path for hit in site.pages if hit.status == 200}
    assert sent == {"/", "/new.pdf", "/edited.pdf", "/plain.pdf"}
    assert by_name(work) == [f"{path} {version}" for path, version in versions.items()]
    shared = [path for path in work.folder.glob("files/*.pdf") if path.stat().st_nlink == 2]
    assert sorted(path.name.partition("-")[0] for path in shared) == ["moved", "plain", "same"]


def test_keep_runs_deletes_only_what_is_ours_and_no_longer_needed(work, serve):
    site = serve(lambda hit: listing("/a.pdf") if hit.path == "/" else pdf(hit))
    command, history = {"url": site.url, "key": "name", **LINKS}, work.folder / "history"
    for _ in range(4):
        work.crawl(**command)
    first, second, _ = sorted(history.iterdir())
    first.rename(history / "saved")
    (second / "files/notes.txt").write_text("mine")
    assert "KEEP_RUNS" in work.crawl(**command, KEEP_RUNS=-1, code=2)
    work.crawl(**command, KEEP_RUNS=0)
    mine, previous, saved = sorted(history.iterdir())
    assert [path.name for path in mine.rglob("*")] == ["files", "notes.txt"]
    assert all((run / "items.jsonl").exists() for run in (previous, saved))
    work.extract(field__again="b")
    assert (work.lines("changes"), by_name(work)) == ([], ["/a.pdf"])


def test_a_field_that_never_holds_a_link_is_reported(work, serve):
    site = serve(lambda hit: '<li><img src="/a.png">')
    work.crawl(url=site.url, items="li", field__photo="img", download="photo")
    assert "photo held no link in any row" in str(work.summary()["warnings"])


def test_a_file_that_holds_a_secret_is_never_altered_in_silence(work, serve):
    work.environment["TOKEN"] = token = "tok-4f9a8b7c6d"
    bodies = {"/": listing("/a.csv", "/b.pdf"), "/a.csv": f"key,{token}", "/b.pdf": f"%PDF {token}"}
    site = serve(lambda hit: bodies[hit.path])
    work.crawl(url=site.url, header__Key="${TOKEN}", key="doc_file", **LINKS)
    assert by_name(work) == ["key,${TOKEN}"]
    assert "replaced by its ${VAR}" in str(work.summary()["warnings"])
    assert ["would break it" in line["error"] for line in work.lines("failed")] == [True]
    assert not any(token.encode() in data for data in work.snapshot().values())


def test_a_full_disk_stops_the_run_and_a_resume_mends_it(work, serve):
    large = Reply("%PDF-" + "x" * 2_000_000, headers={"Content-Type": "application/pdf"})
    site = serve(lambda hit: large if hit.path == "/a.pdf" else listing("/a.pdf"))
    words = crawl_words("list_pages", url=site.url, THROTTLE_STORE="memory", **LINKS)
    assert "Cannot write to" in work.run(*words, preexec_fn=disk_full_at(1_000_000), code=3)
    assert work.lines("failed") == []
    work.run(*words)
    assert by_name(work) == ["x" * 2_000_000]
