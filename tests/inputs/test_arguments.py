import gzip
import re

import pytest
from scrapy.exceptions import UsageError
from scrapy.settings import Settings

from crawler import config
from crawler.common.textfile import SourceError
from crawler.common.urls import host_of
from crawler.job.job import Job
from crawler.sources import sitemaps
from crawler.sources.pages import Pages, Shard, fill

URL, TEMPLATE = "http://a.test/", "http://a.test/{page}"


def test_page_ranges():
    assert list(Pages.parse("1, 3,5-7,0-40:20").numbers()) == [1, 3, 5, 6, 7, 0, 20, 40]
    assert list(Pages.parse("1-3,7-9").numbers(skip=4)) == [8, 9]
    assert Pages.parse("0-:20").open_from == (0, 20)
    assert Pages.parse("1-1000000000").count == 10**9


def test_pages_that_are_followed_until_the_list_ends_go_in_rising_order():
    pages = Job.of({"url": TEMPLATE, "pages": "7-9,1-2", "total": "count"}).numbered
    assert [pages.first, pages.after(2), pages.after(9)] == [1, 7, None]


def test_only_the_page_placeholder_is_filled():
    assert fill('/{page:03d}?f={"a":{page}}&{x}', 7) == '/007?f={"a":7}&{x}'


def test_shards_are_disjoint_complete_and_stable():
    shards, urls = [Shard.parse(f"{k}/4") for k in (1, 2, 3, 4)], [f"{URL}{n}" for n in range(400)]
    assert all(sum(url in shard for shard in shards) == 1 for url in urls)
    assert [sum(url in shard for url in urls) for shard in shards] == [96, 105, 102, 97]


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("HTTP://u:p@Example.COM:80/x", "example.com"),
        ("https://example.com:80", "example.com:80"),
        ("https://bücher.test/", "xn--bcher-kva.test"),
        ("http://[::1]:8/", "[::1]:8"),
        *(
            (bad, "")
            for bad in ("ftp://a.test", "http://", "http://a:99999", "http://a b/", "a.test")
        ),
    ],
)
def test_hosts(url, host):
    assert host_of(url) == host


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"urll": URL}, "did you mean 'url'"),
        ({"url": URL, "fields.name": "h2"}, "did you mean 'field.name'"),
        ({"url": URL, "file": "x"}, "one source"),
        ({"url": "example.com"}, "does not start with http"),
        ({"url": TEMPLATE}, "give pages"),
        ({"url": URL, "pages": "1-2"}, "needs {page}"),
        ({"url": TEMPLATE, "pages": "5-1"}, "holds no pages"),
        ({"url": TEMPLATE, "pages": "one"}, "not a range"),
        ({"url": TEMPLATE, "pages": "1-", "shard": "1/2"}, "cannot go with shard"),
        ({"url": TEMPLATE, "pages": "1-4,3-"}, "must not overlap"),
        ({"url": TEMPLATE, "pages": "1-4,4-8", "empty": ".none"}, "must not overlap"),
        ({"url": URL, "shard": "5/4"}, "not K/N"),
        ({"url": URL, "items": "div["}, "not valid CSS or JMESPath"),
        ({"url": URL, "field.a": "//a[nope()]"}, "not valid XPath"),
        ({"url": URL, "field.a": "a::txt"}, "not valid CSS"),
        ({"url": URL, "items": ".row", "field.a": "a[0]"}, "cannot both apply"),
        ({"url": URL, "field.a": {"selector": "a", "regex": "("}}, "regex is not valid"),
        ({"url": URL, "field.a": {"selector": "a", "requird": True}}, "did you mean 'required'"),
        ({"url": URL, "field.a": {"all": True}}, "field.a: it needs the key `selector`"),
        ({"url": URL, "field.a": {"selector": "a", "all": 1}}, "all must be true or false, not a"),
        ({"url": URL, "field.a": {"selector": "a", "regex": 1}}, "regex must be text, not a"),
        ({"url": URL, "field.a": {"selector": "a", "number": ";"}}, "or the decimal mark"),
        ({"url": URL, "detail.a": "h1"}, "needs follow"),
        ({"url": URL, "encoding": "klingon"}, "no encoding"),
        ({"url": URL, "keep": "all"}, "keep=text"),
        ({"recipe": "missing.toml"}, "no such file"),
    ],
)
def test_bad_arguments(given, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        Job.of(given)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_recipe_in_any_encoding_yields_to_the_command_line(tmp_path, encoding):
    text = f'url = "{TEMPLATE}"\r\npages = 3\r\n[field]\r\n"商品名称" = "h2"\r\n'
    (tmp_path / "r.toml").write_bytes(text.encode(encoding))
    values = Job.of({"recipe": str(tmp_path / "r.toml"), "pages": "1-9", "_job": "x"}).values
    assert values == {"url": TEMPLATE, "pages": "1-9", "field.商品名称": "h2"}


def test_a_recipe_of_a_later_version_is_refused(tmp_path):
    (tmp_path / "r.toml").write_text("version = 2")
    with pytest.raises(UsageError, match="version"):
        Job.of({"recipe": str(tmp_path / "r.toml")})


def settings_with(**values):
    return Settings({**config.DEFAULTS, **values})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("THROTTLE_RATE", "fast"),
        ("THROTTLE_RAET", "1"),
        ("THROTLE_RATE", "1"),
        ("THROTTLE_BURST", "0"),
        ("THROTTLE_HOSTS", "{oops"),
        ("THROTTLE_HOSTS", '{"a.test": {"speed": 1}}'),
        ("THROTTLE_HOSTS", '{"http://a.test/": {}}'),
        ("THROTTLE_MAX_WAIT", "-1"),
        ("MAX_FAILED", "some"),
        ("RESUME", "maybe"),
        ("CONCURRENT_REQUESTS", "many"),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(UsageError, match=name):
        config.check(settings_with(**{name: value}))


def test_the_strictest_ceiling_wins():
    limits = config.read_limits(
        settings_with(
            THROTTLE_RATE=50,
            DOWNLOAD_DELAY=0.1,
            DOWNLOAD_SLOTS={"slot.test": {"delay": 1, "concurrency": 3}},
            THROTTLE_HOSTS={"API.test": {"rate": "60/min", "concurrency": 2}},
        )
    )
    found = [limits.ceiling_for(host) for host in ("other.test", "slot.test:81", "api.test")]
    assert [(ceiling.rate, ceiling.concurrency, cap.source) for ceiling, cap in found] == [
        (10, 6, "DOWNLOAD_DELAY"),
        (1, 3, "DOWNLOAD_SLOTS"),
        (1, 2, "THROTTLE_HOSTS"),
    ]


def test_contact_cannot_add_a_header():
    assert config.user_agent(settings_with(CONTACT="me@a.test")).endswith(" (+me@a.test)")
    with pytest.raises(UsageError, match="CONTACT"):
        config.user_agent(settings_with(CONTACT="x\r\nX-Other: 1"))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"<html><body>Hello</body></html>", "not a sitemap"),
        (b"Not found", "not a sitemap"),
        (b"<urlset><url><loc>http://a", "malformed"),
        (b'<!DOCTYPE u [<!ENTITY a "b">]><urlset>&a;</urlset>', "malformed"),
        (b"http://a.test/\n" * 50_001, "50,000"),
        (gzip.compress(b"<urlset>" + b" " * (51 << 20), 1), "50 MiB"),
    ],
    ids=["html", "words", "cut off", "entity", "too many", "bomb"],
)
def test_bad_sitemaps(body, message):
    with pytest.raises(SourceError, match=message):
        list(sitemaps.read_sitemap(body))
