"""Every fault ends as one outcome, and `retry` fetches exactly what failed."""

import gzip
import json
import ssl
import stat

import pytest
import trustme

from tests.support.handlers import HANDLERS, UNRESOLVABLE, route
from tests.support.processes import free_port
from tests.support.site import Reply, redirect, status

FAULTS = {
    "/404": (status(404), "http_error"),
    "/500": (status(500), "http_error"),
    "/slow": (Reply(delay=30), "timeout"),
    "/reset": (Reply(fault="reset"), "connection"),
    "/cut": (Reply(fault="cut"), "connection"),
    "/big": (Reply("x" * 200_000), "too_large"),
    "/bomb": (
        Reply(gzip.compress(bytes(10**7)), headers={"Content-Encoding": "gzip"}),
        "too_large",
    ),
    "/garbled": (Reply("not gzip", headers={"Content-Encoding": "gzip"}), "connection"),
    "/loop": (redirect("/loop"), "redirect_loop"),
    "/no-rows": (Reply("<p>Nothing</p>"), "parse_error"),
}
LIMITS = {"DOWNLOAD_TIMEOUT": 2, "DOWNLOAD_MAXSIZE": 100_000, "RETRY_TIMES": 0}


@pytest.mark.parametrize("way", ["http", "https", "proxy"])
@pytest.mark.parametrize("handler", HANDLERS)
def test_every_fault_is_recorded_and_then_retried(work, serve, tls, handler, way):
    faults = dict(FAULTS)
    site, _ = route(work, serve, tls, way, lambda hit: faults.get(hit.path, [None])[0])
    stranger = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(stranger)
    lasting = {
        f"{UNRESOLVABLE}/dns": "dns",
        f"http://127.0.0.1:{free_port()}/refused": "connection",
        f"{serve(tls=stranger).url}/certificate": "tls",
        "htp://typo/invalid": "invalid_url",
    }
    urls = [f"{site.url}/fine", *(site.url + path for path in faults), *lasting]
    settings = LIMITS | HANDLERS[handler]
    work.crawl(file=work.write("urls.txt", [*urls, urls[0]]), items="title", **settings)
    expected = {site.url + path: reason for path, (_, reason) in faults.items()} | lasting
    assert {line["url"]: line["reason"] for line in work.lines("failed")} == expected
    assert [line["url"] for line in work.lines("ok") + work.lines("items")] == [urls[0]] * 2
    assert (work.summary()["failed"], work.summary()["duplicates"]) == (len(expected), 1)

    faults.clear()
    site.forget()
    work.crawl("retry", file="failed.jsonl", **settings)
    assert sorted(site.targets) == sorted(FAULTS)
    assert {line["url"] for line in work.lines("failed")} == set(lasting)
    assert len(work.lines("ok")) == len(work.lines("items")) == 1 + len(FAULTS)


@pytest.fixture
def failed_run(work, serve):
    """Pages 1 and 2 have failed with 404, 3 and 4 with 500, and the site has healed."""
    codes = {1: 404, 2: 404, 3: 500, 4: 500}
    site = serve(lambda hit: status(codes[hit.page]) if hit.page in codes else None)
    work.crawl(url=site.template, pages="1-5", RETRY_TIMES=0)
    codes.clear()
    site.forget()
    return site


def test_only_and_skip_leave_the_other_lines(work, failed_run):
    assert "has nothing to fetch" in work.crawl("retry", only="timeout")
    work.crawl("retry", "-O", "all.json", skip="404")
    assert sorted(hit.page for hit in failed_run.pages) == [3, 4]
    assert [line["status"] for line in work.lines("failed")] == [404, 404]
    assert len(json.loads((work.folder / "all.json").read_text())) == 3
    assert stat.S_IMODE((work.folder / "failed.jsonl").stat().st_mode) == 0o600
    work.crawl("retry", "-o", "new.jsonl", only="http_error")
    assert (len(work.lines("new")), len(work.lines("items")), work.lines("failed")) == (2, 5, [])
    assert (work.summary()["ok"], work.summary()["failed"]) == (5, 0)


def test_the_file_is_data_and_bad_lines_are_kept(work, failed_run):
    good, *others = work.lines("failed")
    changes = [
        {"url": "file:///etc/hostname"},
        {"spider": "os.system"},
        {"callback": "__init__"},
        {"meta": {"referrer_policy": "os.system"}},
        {"version": 99},
        {"headers": 5},
    ]
    bad = [json.dumps(others[0] | change | {"id": f"x{n}"}) for n, change in enumerate(changes)]
    bad.append(json.dumps(others[1])[:150])
    elsewhere = work.another("elsewhere")
    saved = "\r\n".join([*bad, "", json.dumps(good)]).encode("utf-16")
    (elsewhere.folder / "failed.jsonl").write_bytes(saved)
    log = elsewhere.crawl("retry")
    assert [failed_run.url + target for target in failed_run.targets] == [good["url"]]
    assert (elsewhere.folder / "failed.jsonl").read_text().splitlines() == bad
    assert all(f"line {number}, is kept" in log for number in range(1, 8))


def test_a_list_in_another_format_is_left_as_it_is(work, failed_run):
    urls = [failed_run.template.format(page=page) for page in (1, 5, 6)]
    work.write("errors.json", [json.dumps({"ok": [], "failed": dict.fromkeys(urls, "oops")})])
    before = (work.folder / "errors.json").read_bytes()
    work.crawl("retry", file="errors.json")
    assert sorted(hit.page for hit in failed_run.pages) == [1, 6]
    assert (work.folder / "errors.json").read_bytes() == before
    assert sorted(work.reasons("failed")) == [f"/list?page={page}" for page in (2, 3, 4)]


def test_a_deleted_line_is_not_offered_for_retry_again(work, failed_run):
    work.write("failed.jsonl", [json.dumps(work.lines("failed")[0])])
    assert "To fetch what failed" not in work.crawl("retry")
    assert (len(failed_run.pages), work.summary()["next_command"]) == (1, None)


def test_the_next_command_keeps_a_setting_however_it_was_spelt(work, serve):
    site = serve(lambda hit: status(404) if hit.page == 2 else None)
    options = ["--set=THROTTLE_BURST=2", "-sRETRY_TIMES=0", "--set=RESUME=False", "--output=a.csv"]
    work.crawl("list_pages", *options, url=site.template, pages="1-2")
    kept = "-s THROTTLE_BURST=2 -s RETRY_TIMES=0 -o a.csv -s THROTTLE_RATE=0"
    assert work.summary()["next_command"].endswith(f"file=failed.jsonl {kept}")


def test_exit_codes_of_a_bad_end(work, serve):
    site = serve(lambda hit: status(404) if hit.page < 3 else None)
    work.crawl(url=site.template, pages="1-2", code=4)
    work.crawl(url=site.template, pages="1-20", MAX_FAILED="10%")
    work.crawl(url=site.template, pages="1-20", MAX_FAILED=1, code=4)
    assert "2 failed URLs, so rows may be missing" in work.run("export", "short.csv")


def test_a_failure_quotes_what_an_api_objects_to(work, serve):
    kind = {"Content-Type": "application/json"}
    replies = {1: Reply('{"error":\n"no such sort"}', 400, kind), 2: Reply("<p>Oops", 400)}
    site = serve(lambda hit: replies[hit.page])
    work.crawl(url=site.template, pages="1-2", code=4)
    assert sorted(line["error"] for line in work.lines("failed")) == [
        "The server answered 400 Bad Request.",
        'The server answered 400 Bad Request: {"error": "no such sort"}.',
    ]


def test_redirects_to_a_known_page_and_to_the_same_one(work, serve):
    def respond(hit):
        if hit.path == "/gate" and "Cookie" not in hit.headers:
            return redirect("/gate", Set_Cookie="seen=1")
        return redirect("/page") if hit.path == "/alias" else None

    site = serve(respond)
    work.crawl(file=work.write("urls.txt", [site.url + p for p in ("/page", "/alias", "/gate")]))
    assert work.reasons("skipped") == {"/alias": "duplicate"}
    assert sorted(site.targets) == ["/alias", "/gate", "/gate", "/page"]
    assert [line["attempts"] for line in work.lines("ok")] == [1, 1]
