import gzip

import pytest

from crawler.sources.robots import MOST_BYTES
from tests.support.handlers import HANDLERS
from tests.support.site import Reply, keeps_to_on_average, redirect, status


def test_disallowed_pages_and_redirect_targets_are_never_requested(work, serve):
    rules = Reply("User-agent: *\nDisallow: /private", delay=0.3)
    site = serve(lambda hit: redirect("/private/x") if hit.path == "/door" else None, rules)
    urls = [*(f"{site.url}/private/{n}" for n in range(50)), f"{site.url}/door", f"{site.url}/open"]
    work.crawl(file=work.write("urls.txt", urls), CONTACT="me@example.com")
    assert sorted(hit.target for hit in site.hits) == ["/door", "/open", "/robots.txt"]
    assert work.summary()["skipped_by_reason"] == {"robots": 51}
    assert {hit.headers["User-Agent"].split(" ", 1)[1] for hit in site.hits} == {
        "(+me@example.com)"
    }


def test_each_kind_of_answer(work, serve):
    deny = "User-agent: *\nDisallow: /"
    elsewhere = serve(lambda hit: deny if hit.page == 5 else redirect(f"/r?page={hit.page + 1}"))
    sites = {
        None: serve(robots=Reply(deny, 404)),
        "robots": serve(robots=redirect(f"{elsewhere.url}/r?page=1")),
        "robots_unavailable": serve(robots=status(500)),
        "connection": serve(robots=Reply(fault="reset")),
    }
    later = serve(robots=lambda hit: status(429, Retry_After=1) if hit.nth == 1 else status(404))
    urls = [f"{site.url}/{why}" for why, site in sites.items()] + [f"{later.url}/None"]
    work.crawl(file=work.write("urls.txt", urls), RETRY_TIMES=1)
    assert work.reasons("skipped") == {"/robots": "robots"}
    assert work.reasons("failed") == {
        f"/{why}": why for why in ("robots_unavailable", "connection")
    }
    assert [len(site.pages) for site in sites.values()] == [1, 0, 0, 0]
    assert [hit.path for hit in later.hits] == ["/robots.txt", "/robots.txt", "/None"]
    assert later.hits[1].at - later.hits[0].answered_at >= 1


@pytest.mark.parametrize("line", ["Crawl-delay: 0.2", "Request-rate: 5/1s"])
def test_a_stated_rate_is_the_ceiling(work, serve, line):
    site = serve(robots=f"User-agent: *\n{line}")
    log = work.crawl(url=site.template, pages="1-12", THROTTLE_BURST=10)
    assert keeps_to_on_average(5, site.hits)
    assert f"the ceiling is 5/s, from robots.txt ({line.partition(':')[0]})" in log


@pytest.mark.parametrize("handler", HANDLERS)
def test_only_the_start_of_a_huge_file_is_read(work, serve, handler):
    line = b"#" * 63 + b"\n"
    start = b"User-agent: *\n" + line * (MOST_BYTES // 64 - 1) + b"Disallow: /no\n"
    huge = start + line + b"Disallow: /\n" + line * (40 << 14)
    packed, gzipped = gzip.compress(huge, 1), {"Content-Encoding": "gzip"}
    endless = {"Content-Length": 1 << 50}  # Whoever waits for the rest times out.
    replies = [
        Reply(huge),
        Reply(packed, headers=gzipped),
        Reply(huge[: 2 * MOST_BYTES], headers=endless),
        Reply(packed[:-100], headers=gzipped | endless),
    ]
    sites = [serve(robots=reply) for reply in replies]
    half = serve(robots=Reply(gzip.compress(start)[:-100], headers=gzipped))
    urls = [site.url + path for site in (*sites, half) for path in ("/no", "/yes")]
    work.crawl(file=work.write("urls.txt", urls), RETRY_TIMES=0, **HANDLERS[handler])
    assert [site.targets for site in sites] == [["/yes"]] * 4
    assert (len(work.lines("skipped")), half.targets) == (4, [])
    assert work.summary()["failed_by_reason"] == {"connection": 2}
