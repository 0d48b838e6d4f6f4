import pytest

from crawler.sources.robots import MOST_BYTES, RobotsRules, product_token

TOKEN = product_token("PoliteCrawler/0.1 (+http://example.com/bot)")


@pytest.mark.parametrize(
    ("body", "path", "allowed"),
    [
        *((f"User-agent: {name}\nDisallow: /", "/a", True) for name in ("bot", "http", "polite")),
        ("User-agent: POLITECRAWLER/2\nDisallow: /a\nUser-agent: *\nDisallow: /", "/b", True),
        ("User-agent: politecrawler\nDisallow:\nUser-agent: *\nDisallow: /", "/b", True),
        (
            "User-agent: *\nDisallow: /a\nUser-agent: x\nAllow: /\nUser-agent: *\nDisallow: /b",
            "/b",
            False,
        ),
        ("\ufeffUser-agent: *\rDisallow: /a", "/a", False),
        ("User-agent: *\nNoindex: x\nUser-agent: other\nDisallow: /a", "/a", False),
        ("User-agent: *\nDisallow: /\nAllow: /a*.html$ # pages", "/a/b.html", True),
        ("User-agent: *\nDisallow: /管理", "/%E7%AE%A1%E7%90%86/x", False),
        ("User-agent: *\nDisallow: /*~", "/a~", False),
        *((f"User-agent: *\nDisallow: /*{sign}", "/caf%C3%A9", True) for sign in "~2_"),
        ("User-agent: PoliteCrawler\nCrawl-delay: 1\nUser-agent: *\nDisallow: /p", "/p", False),
        ("User-agent: *\nRequest-rate: 1/2\nUser-agent: x\nDisallow: /p", "/p", False),
        ("User-agent: *\nDisallow: /a\nUser-agent:\nDisallow: /b", "/b", True),
        ("User-agent: *\nDisallow: /%B9%DC", "/%E7%AE%A1", True),
        ("User-agent: us\nDisallow: /", "/a", True),
        (" useragent *\r\n\tDissalow /a # no colons", "/a", False),
        ("#" * 500 * 1024 + "\nUser-agent: *\nDisallow: /a", "/a", False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_rules(body, path, allowed):
    assert RobotsRules(body.encode(), TOKEN).allows(f"http://a.test{path}") is allowed


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("/", True),
        ("/%C9%CC%C6%B7", True),
        ("/%b9%dc%c0%ed", False),
        ("/%E7%AE%A1%E7%90%86", False),
    ],
)
def test_a_file_saved_as_gbk(path, allowed):
    rules = RobotsRules("User-agent: *\nDisallow: /管理".encode("gbk"), TOKEN)
    assert rules.allows(f"http://a.test{path}") is allowed


@pytest.mark.parametrize(
    ("lines", "rate"),
    [
        ("Crawl-delay: 10s", 0.1),
        ("Crawl-delay: 1,5", 1 / 1.5),
        ("Crawl-delay: 1e308", 1e-9),
        ("Request-rate: 30/1m 0600-0800", 0.5),
        ("Crawl-delay: 1\nRequest-rate: 1/5", 0.2),
        ("Crawl-delay: 2 # seconds", 0.5),
        ("Crawl-delay: 10\nDisallow: /a\nUser-agent: *\nCrawl-delay: 1", 0.1),
        ("Crawl-delay: 1\nUser-agent: other\nCrawl-delay: 10", 1),
        ("Crawl-delay: 10\nUser-agent: PoliteCrawler\nCrawl-delay: 1", 1),
        ("Sitemap: /s.xml\nNoindex: /\nUser-agent: other\nCrawl-delay: 2", 0.5),
        ("Disallow:\nUser-agent: other\nCrawl-delay: 2", None),
        *((f"Crawl-delay: {junk}", None) for junk in ("0", "-1", "soon")),
    ],
)
def test_rates(lines, rate):
    cap = RobotsRules(f"User-agent: *\n{lines}".encode(), TOKEN).cap
    assert (cap and cap.rate) == rate


@pytest.mark.parametrize("start", [b"\xef", b"\xef\xbb", b"\xef\xbb\xbf"])
def test_part_of_a_bom(start):
    assert not RobotsRules(start + b"User-agent: *\nDisallow: /a", TOKEN).allows("http://a.test/a")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r"])
@pytest.mark.parametrize("rest", ["", "public\nDisallow: /"], ids=["cut", "whole"])
def test_the_rule_that_the_limit_cuts_is_left_out(encoding, line_end, rest):
    text = "User-agent: *\nDisallow: /a\n#{}\nAllow: /a".replace("\n", line_end)
    room = (MOST_BYTES - len(text.format("").encode(encoding))) // (1 + (encoding == "utf-16"))
    rules = RobotsRules((text.format("x" * room) + rest).encode(encoding), TOKEN)
    assert [rules.allows(f"http://a.test/{path}") for path in "ab"] == [False, True]
