"""Quota headers as real services send them, through the command line."""

import gzip
import time
from datetime import datetime

import pytest

from tests.support.site import Reply, redirect, status

# Any pause that the odd header would cause gives the host up, and so fails the test.
IMPATIENT = {"THROTTLE_MAX_WAIT": 20, "CONCURRENT_REQUESTS": 1}


def quota(remaining, reset=None, **more):
    stated = {"X-RateLimit-Remaining": remaining, "X-RateLimit-Reset": reset, **more}
    return {name.replace("_", "-"): value for name, value in stated.items() if value is not None}


@pytest.mark.parametrize(
    ("headers", "least"),
    [(quota(0, Retry_After=1), 1), (quota(0, 2000, Retry_After=2), 2), (quota(0), 1)],
    ids=["no reset", "milliseconds", "neither"],
)
def test_a_refusal_waits_as_long_as_it_asks(work, serve, headers, least):
    site = serve(lambda hit: Reply("", 429, headers) if len(site.pages) == 2 else None)
    work.crawl(url=site.template, pages="1-4", **IMPATIENT)
    assert site.pages[2].at - site.pages[1].answered_at >= least
    assert work.summary()["ok"] == 4


def test_a_retry_after_on_every_answer_is_no_pause(work, serve):
    def respond(hit):
        odd = {2: status(404), 3: redirect("/moved")}
        reply = odd.get(hit.page, Reply())
        reply.headers |= quota(999, int(time.time()) + 3601, Retry_After=3600)
        return reply

    site = serve(respond)
    work.crawl(file=work.write("urls.txt", [site.template.format(page=n) for n in range(1, 7)]))
    assert work.summary()["ok"] == 5
    assert "paused" not in work.run("throttle")


@pytest.mark.parametrize(
    "headers",
    [
        quota("49, 0", "1, 719977", X_RateLimit_Limit="50, 0"),
        quota(0, 3600, Age=300),
        {"x-ratelimit-remaining-tokens": 0, "x-ratelimit-reset-tokens": "6m0s"},
    ],
    ids=["limit of 0", "cached", "tokens"],
)
@pytest.mark.virtual
def test_what_is_no_quota_of_ours_is_no_pause(work, serve, headers):
    site = serve(lambda hit: Reply(headers=headers))
    work.crawl(url=site.template, pages="1-5", THROTTLE_MAX_WAIT=2)
    assert work.summary()["ok"] == 5


def test_a_host_that_serves_with_nothing_remaining_is_crawled(work, serve):
    site = serve(lambda hit: Reply(headers=quota(0, 719977)))
    work.crawl(url=site.template, pages="1-30", **IMPATIENT)
    assert work.summary()["ok"] == 30
    assert "quota" not in work.run("throttle")


@pytest.mark.parametrize(
    ("say", "seconds"),
    [
        (
            lambda n: {"x-ratelimit-remaining-requests": n, "x-ratelimit-reset-requests": "6m0s"},
            360,
        ),
        (lambda n: {"ratelimit-limit": "3;w=21600", "ratelimit-remaining": f"{n};w=21600"}, 21600),
        (lambda n: quota(n, 3600), 3600),
    ],
    ids=["OpenAI", "Docker", "hourly"],
)
def test_a_quota_that_counts_down_is_waited_for(work, serve, say, seconds):
    site = serve(lambda hit: Reply(headers=say(max(3 - len(site.pages), 0))))
    work.crawl(url=site.template, pages="1-6", code=4, **IMPATIENT)
    assert len(site.pages) == 3
    times = [datetime.fromisoformat(line["not_before"]) for line in work.lines("failed")]
    assert len(times) == 3
    assert all(moment.timestamp() >= site.pages[0].at + seconds - 1 for moment in times)
    assert "quota of 0 for the next" in work.run("throttle")


def test_a_full_shopify_bucket_is_waited_for(work, serve):
    site = serve(lambda hit: Reply(headers={"X-Shopify-Shop-Api-Call-Limit": "40/40"}))
    work.crawl(url=site.template, pages="1-2", **IMPATIENT)
    assert site.pages[1].at - site.pages[0].at >= 0.9


def test_a_200_that_asks_us_to_wait_is_heeded(work, serve):
    kind = {"Content-Type": "application/json"}
    maxlag = Reply('{"error": {"code": "maxlag"}}', headers=kind | {"Retry-After": 2})
    packed = gzip.compress(b'{"items": [{"n": 0}], "backoff": 2}')
    odd = {2: maxlag, 4: Reply(packed, headers=kind | {"Content-Encoding": "gzip"})}

    def respond(hit):
        return odd.get(len(site.pages)) or Reply(
            f'{{"items": [{{"n": {hit.page}}}]}}', headers=kind
        )

    site = serve(respond)
    work.crawl(url=site.template, pages="1-4", items="items", RETRY_TIMES=0, **IMPATIENT)
    assert (len(site.pages), len(work.lines("items"))) == (5, 4)
    assert all(site.pages[n].at - site.pages[n - 1].answered_at >= 2 for n in odd)
