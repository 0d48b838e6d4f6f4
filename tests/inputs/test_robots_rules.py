import pytest

from crawler.sources.robots import RobotsRules, product_token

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
        *((f"Crawl-delay: {junk}", None) for junk in ("0", "-1", "soon")),
    ],
)
def test_rates(lines, rate):
    cap = RobotsRules(f"User-agent: *\n{lines}".encode(), TOKEN).cap
    assert (cap and cap.rate) == rate
