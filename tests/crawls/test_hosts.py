"""Where a site may lead the crawl, with one server on 127.0.0.1 and one on 127.0.0.2."""

import pytest

from crawler.sessions.addresses import AddressGuard, is_private
from tests.support.site import redirect

HANDLERS = pytest.mark.parametrize("twisted", [False, True], ids=["aiohttp", "twisted"])


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.2", "10.1.2.3", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1"),
        *("0.0.0.0", "224.0.0.1", "::", "::1", "fe80::1%lo", "fd00::1", "fec0::1"),
        *("::ffff:10.0.0.1", "64:ff9b::7f00:1", "2002:a00:1::"),
    ],
)
def test_a_private_address(address):
    assert is_private(address)


@pytest.mark.parametrize("address", ["11.0.0.1", "172.32.0.1", "2a00::1", "64:ff9b::b00:1"])
def test_a_public_address(address):
    assert not is_private(address)


def test_a_name_that_was_public_cannot_turn_private():
    guard = AddressGuard([], list)
    guard.add("shop.test")
    guard.add("wiki.test:8080")
    assert guard.may_connect("shop.test", "11.0.0.1")
    assert not guard.may_connect("shop.test", "10.0.0.1")
    assert guard.may_connect("wiki.test", "10.0.0.2")
    assert guard.may_connect("www.wiki.test", "10.0.0.2")
    assert not guard.may_connect("www.wiki.test", "10.0.0.3")


@pytest.fixture
def sites(serve):
    inner = serve(lambda hit: "<li><b>inner</b></li>", address="127.0.0.2")

    def respond(hit):
        return {
            1: f"<li><b>outer</b><a href='{inner.url}/file'>file</a></li>",
            2: redirect(f"{inner.url}/moved"),
            3: f"<meta http-equiv=refresh content='0; url={inner.url}/refreshed'>",
        }[hit.page]

    return serve(respond, robots=redirect(f"{inner.url}/robots.txt")), inner


ROWS = {"pages": "1-3", "items": "li", "field__name": "b", "field__link": "a::attr(href)"}


@HANDLERS
def test_no_hop_reaches_an_address_that_was_not_named(work, sites, twisted):
    outer, inner = sites
    log = work.crawl(url=outer.template, **ROWS, download="link", TWISTED_REACTOR_ENABLED=twisted)
    assert inner.hits == []
    assert [item["name"] for item in work.lines("items")] == ["outer"]
    skipped = ["/list?page=2", "/list?page=3", "/file"]
    assert work.reasons("skipped") == dict.fromkeys(skipped, "private_address")
    assert "-a hosts=127.0.0.2" in log


def test_a_further_host_is_fetched_without_the_headers(work, sites):
    outer, inner = sites
    arguments = {"url": outer.template, "header__X-Mine": "1", "follow": "a"}
    work.crawl(**arguments, **ROWS, hosts="127.0.0.2")
    assert sorted(inner.targets) == ["/file", "/moved", "/refreshed"]
    assert not any(
        "X-Mine" in hit.headers or "page" in hit.headers.get("Referer", "") for hit in inner.hits
    )


@HANDLERS
def test_the_address_that_is_connected_to_decides(work, serve, twisted):
    """`localhost` is looked up in vain, and then leads to 127.0.0.1 all the same."""
    inner = serve()
    outer = serve(
        lambda hit: redirect(f"http://localhost:{inner.server_port}/"), address="127.0.0.2"
    )
    work.write(
        "unresolved.py",
        [
            "from crawler.sessions import addresses",
            "addresses.look_up = lambda name: frozenset()",
            "class Extension: pass",
        ],
    )
    work.warm = False
    settings = {"EXTENSIONS": '{"unresolved.Extension": 0}', "TWISTED_REACTOR_ENABLED": twisted}
    work.crawl(url=outer.url + "/a", **settings, ROBOTSTXT_OBEY=False)
    assert inner.hits == []
    assert work.reasons("skipped") == {"/a": "private_address"}


def test_a_proxy_is_not_asked_for_a_private_address_and_no_proxy_takes_a_port(work, serve):
    direct = serve()
    proxy = serve(lambda hit: redirect("http://127.0.0.2:9/b") if hit.path == "/a" else None)
    work.environment |= {"http_proxy": proxy.url, "NO_PROXY": direct.host}
    work.crawl(file=work.write("urls.txt", [f"{proxy.url}/a", f"{direct.url}/c"]))
    assert (proxy.targets, direct.targets) == ([f"{proxy.url}/a"], ["/c"])
    assert work.reasons("skipped") == {"/a": "private_address"}
