"""Links, headers, cookies and bodies, as a browser would take them."""

import gzip
import json
import math
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy import Request
from scrapy.spidermiddlewares.referer import StrictOriginWhenCrossOriginPolicy
from scrapy.utils.request import fingerprint

from crawler.common.compression import DECODERS, unpack, zstd
from crawler.listing.requests import BrowserPolicy
from tests.support.handlers import HANDLERS
from tests.support.site import Reply, redirect, status

ROWS = "".join(f"<li>{n * 7919}</li>" for n in range(200)).encode()
PACKED = {
    "gzip": gzip.compress(ROWS),
    "deflate": zlib.compress(ROWS),
    "Deflate": zlib.compress(ROWS, wbits=-15),
    "br": brotli.compress(ROWS),
    "zstd": zstd.compress(ROWS),
    "br,gzip": gzip.compress(brotli.compress(ROWS)),
}
ROW = "<li>row</li>"


def crawl(work, site, paths, **values):
    urls = work.write("urls.txt", [site.url + path for path in paths])
    return work.crawl(file=urls, **{"items": "li", **values})


def texts(work, site):
    found = {}
    for item in work.lines("items"):
        found.setdefault(item["url"].removeprefix(site.url), []).append(item["text"])
    return found


@pytest.mark.parametrize("coding", PACKED)
def test_a_stream_is_whole_only_with_its_last_byte(coding):
    body, codings = PACKED[coding], coding.lower().split(",")
    assert unpack(body, codings, math.inf) == (ROWS, True)
    assert not any(unpack(body[:n], codings, math.inf).is_whole for n in range(1, len(body)))


def test_gzip_may_have_members_and_padding_but_no_wrong_checksum():
    one = PACKED["gzip"]
    assert unpack(one + one + b"\r\n", ["gzip"], math.inf) == (ROWS * 2, True)
    assert not unpack(one + one[:50], ["gzip"], math.inf).is_whole
    assert not unpack(one[:-8] + bytes(4) + one[-4:], ["gzip"], math.inf).is_whole


@given(st.binary(), st.lists(st.sampled_from(sorted(DECODERS)), max_size=2))
def test_any_bytes_unpack_to_a_bounded_size(data, codings):
    assert len(unpack(data, codings, 100).body) < 2 << 20


@pytest.mark.parametrize("handler", HANDLERS)
def test_a_body_that_is_cut_short_is_tried_again_and_then_fails(work, serve, handler):
    whole = {c: Reply(body, headers={"Content-Encoding": c}) for c, body in PACKED.items()}
    cut = {c: Reply(r.body[: len(r.body) // 2], headers=r.headers) for c, r in whole.items()}
    cut["length"] = Reply(ROWS, fault="cut")
    cut["range"] = Reply(ROWS[:900], 206, {"Content-Range": f"bytes 0-899/{len(ROWS)}"})

    def respond(hit):
        _, when, kind = hit.path.split("/")
        return cut[kind] if when == "always" or hit.nth == 1 else whole.get(kind, ROWS)

    once, always = serve(respond), serve(respond)
    urls = [f"{once.url}/once/{kind}" for kind in cut] + [f"{always.url}/always/{k}" for k in cut]
    settings = {"RETRY_TIMES": 1, "HTTPCACHE_DIR": work.home, "HTTPCACHE_ENABLED": True}
    work.crawl(file=work.write("urls.txt", urls), items="li", **settings, **HANDLERS[handler])
    assert work.reasons("failed") == {f"/always/{kind}": "connection" for kind in cut}
    assert all(always.seen[f"/always/{kind}"] >= 2 for kind in cut)
    assert [len(rows) for rows in texts(work, once).values()] == [200] * len(cut)


@pytest.mark.parametrize("handler", HANDLERS)
def test_odd_headers_spoil_nothing(work, serve, handler):
    headers = {
        "/cookie": {"Set-Cookie": "a=b\x07c", "set-cookie": "good=1"},
        "/long": {"Content-Security-Policy": "x" * 8200},
        "/longer": {"Content-Security-Policy": "x" * 16_000},
        "/many": {f"X-{n}": n for n in range(130)},
        "/escape": {"Content-Encoding": "\x1b[2J"},
        "/latin": {"X-Name": "café", "Set-Cookie": "late=1", "set-cookie": "later=2"},
        "/last": {},
    }
    site = serve(lambda hit: Reply(ROW, headers=headers[hit.path]))
    log = crawl(work, site, headers, CONCURRENT_REQUESTS=1, **HANDLERS[handler])
    assert texts(work, site) == {path: ["row"] for path in headers}, work.lines("failed")
    assert site.pages[1].headers["Cookie"] == "good=1"
    assert site.pages[-1].headers["Cookie"] == "good=1; late=1; later=2"
    assert "\x1b" not in log
    assert r"\x1b[2j" in log


@pytest.mark.parametrize("handler", HANDLERS)
def test_a_link_is_sent_as_written_and_keeps_its_id(work, serve, handler):
    link, moved = "/l/a%3Ab?sig=x%2Fy%40z", "/m/%7euser%2f?q=%41+%2B"

    def respond(hit):
        if hit.path == "/":
            return f'<li>1</li><a href="{link}">next</a>'
        if hit.target == link:
            return status(500) if hit.nth == 1 else redirect(moved)
        return "<li>2</li>"

    site = serve(respond)
    work.crawl(url=site.url, items="li", next="a::attr(href)", **HANDLERS[handler])
    assert list(dict.fromkeys(site.targets)) == ["/", link, moved]
    assert fingerprint(Request(site.url + link)).hex().startswith(work.lines("ok")[1]["id"])


def test_a_refresh_is_followed_only_from_a_page_that_is_not_there_to_be_read(work, serve):
    pages = {
        "/self": ("60;url=/self", ROW),
        "/at-once": ("0;url=/at-once#top", ROW),
        "/session": ("90;url=/logout", ROW),
        "/moved": ("0;url=/new?page=1", ROW),
        "/slow": ("30;url=/new?page=2", "Wait"),
        "/gate": ("0;url=/gate", "Wait"),
        "/empty": ("60;url=/empty", "Nothing"),
    }

    def respond(hit):
        if hit.path == "/new" or (hit.path == "/gate" and "Cookie" in hit.headers):
            return "<li>new</li>"
        refresh, body = pages[hit.path]
        headers = {"Set-Cookie": "a=1; Path=/gate"} if hit.path == "/gate" else {}
        return Reply(f'<meta http-equiv="refresh" content="{refresh}">{body}', headers=headers)

    crawl(work, site := serve(respond), pages)
    assert sorted(item["text"] for item in work.lines("items")) == ["new"] * 3 + ["row"] * 3
    assert work.reasons("failed") == {"/empty": "parse_error"}
    assert [site.seen[path] for path in ("/self", "/at-once", "/logout")] == [1, 1, 0]


def test_a_users_middlewares_keep_their_places_among_the_others(work, serve):
    site = serve(lambda hit: f"<li>row {hit.page}</li><a rel=next href=?page={hit.page + 1}>")
    early, late = (f"tests.support.own_middlewares.{name}" for name in ("Early", "Late"))
    work.crawl(
        url=site.template.format(page=1),
        items="li",
        next="a",
        DEPTH_LIMIT=1,
        DOWNLOADER_MIDDLEWARES=json.dumps({early: 450, late: 510}),
        SPIDER_MIDDLEWARES=json.dumps({early: 750, late: 650}),
    )
    _, second = site.pages
    seen = {name: value for name, value in second.headers.items() if name.startswith("X-")}
    assert seen == {
        "X-Early": "False",
        "X-Late": "True",
        "X-Early-Output": "False",
        "X-Late-Output": "True",
    }
    assert work.reasons("skipped") == {"/list?page=3": "depth"}


URLS = st.tuples(
    st.sampled_from(["http://", "https://", "http://me:word@", "HTTP://"]),
    st.sampled_from(["a.test", "a.test:80", "a.test:443", "a.test:080", "a.test:81", "a.test.b"]),
    st.text("/a?#;=&@", max_size=5).map("/".__add__) | st.just(""),
).map("".join)


@given(URLS, URLS)
def test_the_referer_is_the_one_that_scrapy_would_send(page, link):
    for onward in link, page, f"{page}/a":
        expected = StrictOriginWhenCrossOriginPolicy().referrer(page, onward)
        assert BrowserPolicy().referrer(page, onward) == expected
