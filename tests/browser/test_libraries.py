"""Real libraries, through the real command line."""

import shlex

import pytest

from tests.browser.shops import (
    AUTO,
    DataTables,
    ReactScroll,
    Signed,
    VueLoadMore,
    names_in,
)
from tests.support.processes import find_program
from tests.support.site import status

pytestmark = pytest.mark.usefixtures("needs_browser")
STARTED = "Starting the browser"


def test_inspect_prints_a_command_that_needs_no_browser(work, serve):
    site = serve(shop := ReactScroll())
    printed = work.run("inspect", f"{site.url}/shop", "--render", "-s", "THROTTLE_RATE=0")
    assert shop.names[0] in printed
    command = printed.partition("To crawl it:")[2]
    assert "render" not in command
    work.run(*shlex.split(command)[1:], "-s", "THROTTLE_RATE=0")
    assert names_in(work) == shop.names


@pytest.mark.parametrize("kind", [DataTables, ReactScroll])
def test_the_request_behind_a_list_is_found_and_crawled(work, serve, kind):
    site = serve(shop := kind())
    as_installed = find_program("chromium") if kind is DataTables else None
    log = work.crawl(url=f"{site.url}/shop", **AUTO, BROWSER_PATH=as_installed)
    assert names_in(work) == shop.names
    assert "render=auto, found behind" in log
    assert work.lines("items")[0]["cents"] == 187  # As the answer has it.
    assert len([hit for hit in site.hits if hit.path.startswith("/api")]) <= 4 + 3


def test_a_found_request_needs_no_browser_until_it_stops_working(work, serve):
    site = serve(shop := VueLoadMore())
    url, no_browser = f"{site.url}/shop", {"BROWSER_PATH": "/no/browser"}
    shop.mishap = lambda hit: status(500) if hit.page == 3 else None
    work.crawl(url=url, **AUTO, RETRY_TIMES=0, code=4)
    assert names_in(work) == shop.names[:20]
    assert not [
        path.name
        for path, content in work.snapshot().items()
        if shop.token.encode() in content and "ledger" not in path.name
    ]

    shop.mishap = lambda hit: None
    work.crawl("retry", **no_browser)
    assert names_in(work) == shop.names
    work.crawl(url=url, **AUTO, **no_browser)
    assert names_in(work) == shop.names
    work.extract(field__again="name")
    assert [row["again"] for row in work.lines("items")] == shop.names

    def expire(hit):
        shop.token = "third-token" if hit.page == 4 else shop.token

    shop.token, shop.mishap = "second-token", expire
    assert work.crawl(url=url, **AUTO).count(STARTED) == 2
    assert names_in(work) == shop.names


def test_a_list_with_signed_requests_is_driven_and_its_pages_are_kept(work, serve):
    site = serve(shop := Signed())
    work.crawl(url=f"{site.url}/shop", **AUTO)
    assert names_in(work) == shop.names
    assert work.summary()["complete"]
    assert [hit.page for hit in site.hits if hit.page and hit.status == 200] == [1, 2, 3, 4]

    site.forget()
    work.extract(items=".card", field__name="h2")
    assert [row["name"] for row in work.lines("items")] == shop.names
    assert not site.hits
