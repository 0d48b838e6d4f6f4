"""Rate, concurrency and refusals, as the server saw them. benchmarks/ measures the averages."""

import json
import signal
import time
from email.utils import formatdate

import pytest

from crawler.inspection.probing import suggest_concurrency
from tests.support.handlers import HANDLERS, route
from tests.support.processes import finish, wait_until
from tests.support.site import Reply, keeps_to, keeps_to_on_average, redirect, status

NOON = 1_700_049_600  # On the server's clock, which need not be ours.

every_handler = pytest.mark.parametrize("handler", HANDLERS)
every_route = pytest.mark.parametrize("way", ["http", "https", "proxy"])


@every_handler
@every_route
def test_every_request_on_the_wire_pays_a_token(work, serve, tls, handler, way):
    def respond(hit):
        if hit.path == "/list" and hit.page % 2:
            return redirect(f"/moved?page={hit.page}")
        return Reply(fault="reset") if hit.page == 10 and hit.nth == 1 else None

    site, proxy = route(work, serve, tls, way, respond)
    work.crawl(url=site.template, pages="1-30", THROTTLE_RATE=20, **HANDLERS[handler])
    # Where redirects happen to bunch up, the throttle tests them by asking for a page again.
    assert len({hit.target for hit in site.hits}) == 1 + 30 + 15
    assert keeps_to_on_average(20, site.hits)
    assert keeps_to(20, site.hits, in_flight=6)
    reset, again, *_ = (hit for hit in site.hits if hit.page == 10)
    assert again.at - reset.at >= 1
    assert bool(proxy.seen) == (way == "proxy")
    assert work.summary()["ok"] == 30


@every_handler
@every_route
def test_a_place_is_held_until_the_body_is_read(work, serve, tls, handler, way):
    def respond(hit):
        site.wait_for_crowd(5)
        return Reply(body_delay=0.15)

    site, _ = route(work, serve, tls, way, respond)
    work.crawl(url=site.template, pages="1-16", CONCURRENT_REQUESTS=5, **HANDLERS[handler])
    assert site.peak_in_flight == 5
    assert len({hit.connection for hit in site.hits}) <= 6


def test_a_host_may_have_more_places_than_the_default(work, serve):
    site = serve(lambda hit: site.wait_for_crowd(9) or Reply(delay=0.1))
    hosts = json.dumps({site.host: {"concurrency": 9}})
    work.crawl(url=site.template, pages="1-15", THROTTLE_HOSTS=hosts)
    assert site.peak_in_flight == 9


def test_no_burst_after_a_stall_or_when_a_slow_server_turns_fast(work, serve):
    site = serve(lambda hit: Reply(delay=1.5 if 5 < hit.page < 12 else 0))
    crawl = work.start_crawl(url=site.template, pages="1-70", THROTTLE_RATE=20)
    wait_until(lambda: len(site.hits) > 35)
    crawl.send_signal(signal.SIGSTOP)
    time.sleep(1)
    crawl.send_signal(signal.SIGCONT)
    finish(crawl)
    assert keeps_to(20, site.hits, in_flight=6)


def test_the_global_bucket_covers_all_hosts(work, serve):
    sites = [serve() for _ in range(4)]
    urls = [site.template.format(page=page) for site in sites for page in range(12)]
    work.crawl(file=work.write("urls.txt", urls), THROTTLE_RATE=20, CONCURRENT_REQUESTS=4)
    assert keeps_to(20, [hit for site in sites for hit in site.hits], in_flight=4)
    assert work.summary()["ok"] == 48


def test_waiting_does_not_count_toward_the_time_out(work, serve):
    site = serve(lambda hit: Reply(delay=0.1))
    limits = {"CONCURRENT_REQUESTS_PER_DOMAIN": 10, "DOWNLOAD_TIMEOUT": 1}
    work.crawl(url=site.template, pages="1-200", **limits)
    assert work.summary()["ok"] == 200
    assert site.peak_in_flight <= 10


@pytest.mark.parametrize(
    ("code", "retry_after", "least"),
    [
        (429, "2", 2),
        (503, formatdate(NOON + 2, usegmt=True), 2),
        (429, "soon", 1),
    ],
    ids=["seconds", "date", "junk"],
)
def test_a_refusal_pauses_the_whole_host(work, serve, code, retry_after, least):
    reply = status(code, Retry_After=retry_after, Date=formatdate(NOON, usegmt=True))
    site = serve(lambda hit: reply if (hit.page, hit.nth) == (4, 1) else None)
    limits = {"CONCURRENT_REQUESTS_PER_DOMAIN": 1, "RETRY_TIMES": 0, "THROTTLE_RATE": 20}
    work.crawl(url=site.template, pages="1-10", **limits)
    refusal, following = site.pages[3:5]
    assert following.at - refusal.answered_at >= least
    assert work.summary()["ok"] == 10


@pytest.mark.virtual
def test_a_url_that_is_refused_five_times_fails(work, serve):
    site = serve(lambda hit: status(429, Retry_After=0.1) if hit.page == 2 else None)
    work.crawl(url=site.template, pages="1-3", THROTTLE_ADAPTIVE=False)
    [failure] = work.lines("failed")
    assert (failure["reason"], failure["status"], failure["attempts"]) == ("throttled", 429, 5)
    assert site.seen["/list?page=2"] == 5


def test_a_wait_past_the_maximum_is_not_cut_short(work, serve):
    site = serve(lambda hit: status(429, Retry_After=6) if len(site.pages) == 3 else None)
    limits = {"CONCURRENT_REQUESTS": 1, "THROTTLE_STORE": "memory"}
    work.crawl(url=site.template, pages="1-10", THROTTLE_MAX_WAIT=1, code=4, **limits)
    failures = work.lines("failed")
    assert (len(site.pages), len(failures)) == (3, 8)
    assert all(line["reason"] == "throttled" and line["not_before"] for line in failures)
    work.crawl("retry", **limits)
    assert site.pages[3].at - site.pages[2].answered_at >= 6
    assert work.summary()["ok"] == 10


def test_cache_hits_pay_nothing_and_refusals_are_not_cached(work, serve):
    site = serve(lambda hit: status(429, Retry_After=0.1) if hit.nth == 1 else None)
    cache = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": work.home / "cache"}
    work.crawl(url=site.template, pages="1-3", THROTTLE_ADAPTIVE=False, **cache)
    site.forget()
    work.crawl(url=site.template, pages="1-3", THROTTLE_RATE="1/h", **cache)
    assert not site.hits
    assert [line["status"] for line in work.lines("ok")] == [200] * 3


def test_a_quota_is_never_overdrawn(work, serve):
    window = {"ends": 0, "left": 0}

    def respond(hit):
        with site.lock:
            if time.time() >= window["ends"]:
                window.update(ends=time.time() + 1, left=8)
            window["left"] -= 1
            left = window["left"]
        headers = {"RateLimit": f'"default";r={max(left, 0)};t=1'}
        return Reply(status=200 if left >= 0 else 429, headers=headers, delay=0.02)

    site = serve(respond)
    work.crawl(url=site.template, pages="1-30")
    assert [hit.status for hit in site.pages] == [200] * 30


@pytest.mark.virtual
def test_a_site_that_bans_us_gets_few_more_requests(work, serve):
    site = serve(lambda hit: status(403) if len(site.pages) > 20 else None)
    log = work.crawl(url=site.template, pages="1-500", THROTTLE_MAX_WAIT=5, code=4)
    assert len(site.pages) <= 20 + 30
    assert work.summary()["ok"] + work.summary()["failed"] == 500
    assert work.summary()["failed_by_reason"]["blocked"] >= 450
    assert log.count("Nothing more is sent there") == 1


@pytest.mark.parametrize("private", [range(10, 40), range(1, 31)], ids=["middle", "start"])
@pytest.mark.virtual
def test_a_stretch_of_private_pages_fails_only_those(work, serve, private):
    site = serve(lambda hit: status(403) if hit.page in private else None)
    work.crawl(url=site.template, pages="1-50")
    assert work.reasons("failed") == {f"/list?page={page}": "http_error" for page in private}


def test_a_challenge_ends_the_requests_and_a_huge_range_stops_unfinished(work, serve):
    site = serve(lambda hit: status(403, cf_mitigated="challenge") if hit.page > 2 else None)
    work.crawl(url=site.template, pages="1-1000000000", CONCURRENT_REQUESTS=1, code=3)
    assert len(site.pages) == 3
    assert work.reasons("failed") == {"/list?page=3": "blocked"}


def test_paused_hosts_do_not_hold_up_another(work, serve):
    paused = [serve(lambda hit: status(429, Retry_After=600)) for _ in range(20)]
    slow, healthy = serve(robots="User-agent: *\nCrawl-delay: 600"), serve()
    counts = {slow: 700, **dict.fromkeys(paused, 5), healthy: 60}
    urls = [site.template.format(page=page) for site, n in counts.items() for page in range(n)]
    crawl = work.start_crawl(file=work.write("urls.txt", urls), CONCURRENT_REQUESTS=8)
    wait_until(lambda: len(healthy.pages) == 60, "the healthy host's pages")
    crawl.send_signal(signal.SIGINT)
    assert "To resume: crawler crawl list_pages" in finish(crawl, code=3)
    assert not slow.pages
    assert work.summary()["pending"] == 800


@pytest.mark.parametrize(
    ("rate", "latency", "suggested"), [(5, 0.2, 2), (10, 0.5, 6), (20, 0.5, 8)]
)
def test_suggested_concurrency(rate, latency, suggested):
    assert (
        suggest_concurrency(rate, latency) == suggest_concurrency(rate, latency + 0.01) == suggested
    )


def test_probe(work, serve):
    headers = {"X-RateLimit-Remaining": 90, "X-RateLimit-Reset": 60}
    site = serve(lambda hit: Reply(delay=0.1, headers=headers), "User-agent: *\nDisallow: /no")
    options = ["--rate", 100, "--pages", 200, "-s", "THROTTLE_RATE=100"]
    advice = json.loads(work.run("probe", site.template, "--json", *options))
    assert (len(site.pages), site.peak_in_flight) == (10, 1)
    assert min(advice["median"], advice["mean"]) >= 0.1
    assert (advice["suggested_concurrency"], advice["quotas"][0]["remaining"]) == (8, 90)
    assert "won't reach 100/s" in work.run("probe", site.template, *options)
    assert "robots.txt disallows" in work.run("probe", f"{site.url}/no", code=4)
    assert not work.snapshot()


def test_the_log_says_when_concurrency_is_the_limit(work, serve):
    site = serve(lambda hit: Reply(delay=0.5))
    limits = {"THROTTLE_RATE": 50, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    assert (
        work.crawl(url=site.template, pages="1-9", **limits).count("Concurrency, not the rate") == 1
    )
    assert work.summary()["limited_by"] == "concurrency"
