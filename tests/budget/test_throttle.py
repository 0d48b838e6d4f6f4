"""`Throttle` in plain scripts."""

import asyncio
import random
import subprocess
import sys
import time

import httpx
import pytest

from crawler import HostUnavailable, Throttle
from tests.support.processes import PATIENCE, ROOT
from tests.support.site import Reply, keeps_to, status


def refusing_page_five(hit):
    return status(429, Retry_After=1) if hit.page == 5 and hit.nth == 1 else Reply(delay=0.05)


@pytest.mark.parametrize("example", ["threads_httpx.py", "aiohttp_workers.py"])
def test_the_examples_keep_the_rate_and_fetch_everything(work, serve, example):
    site = serve(refusing_page_five)
    urls = [site.template.format(page=page) for page in range(1, 31)]
    command = [sys.executable, ROOT / "examples" / example, "20/s", *urls]
    output = subprocess.check_output(command, env=work.environment, text=True, timeout=PATIENCE)
    assert sorted(output.splitlines()) == sorted(f"200 {url}" for url in urls)
    refusal, second_try = (hit for hit in site.hits if hit.page == 5)
    assert second_try.at >= refusal.answered_at + 1
    assert keeps_to(20, site.hits, in_flight=4)
    assert site.peak_in_flight <= 4


@pytest.mark.parametrize("code", [403, 420, 500])
def test_a_status_that_pauses_cure_is_learned_as_a_refusal(work, code):
    """The host serves five pages, then refuses until it is left alone. No URL is asked twice."""
    left, last_at, refused = 5, time.monotonic(), []
    with Throttle(50, concurrency=1) as throttle:
        while len(refused) < 40 and not any(refused):
            with throttle.turn(f"http://shop.test/{last_at}") as turn:
                left = 5 if left <= 0 and time.monotonic() - last_at > 0.9 else left
                turn.report(200 if left > 0 else code)
                left, last_at = left - 1, time.monotonic()
            if left < 0:
                refused.append(turn.refused)
    assert (refused[0], refused[-1]) == (False, True)
    with Throttle(50) as later, later.turn("http://shop.test/") as turn:
        turn.report(code)
    assert turn.refused


def test_a_status_that_belongs_to_its_urls_is_no_refusal():
    dice = random.Random(1)
    with Throttle(0, store="memory") as throttle:
        for page in range(300):
            with throttle.turn(f"http://shop.test/{page}") as turn:
                turn.report(403 if dice.random() < 0.3 else 200)
            assert not turn.refused


def test_httpx_async_client_and_a_cancelled_wait(serve):
    site = serve(lambda hit: Reply(delay=0.05))

    async def main(throttle):
        async def fetch():
            async with throttle.turn(site.url) as turn:
                response = await client.get(site.url)
                turn.report(response.status_code, response.headers)

        async with httpx.AsyncClient(trust_env=False) as client:
            tasks = [asyncio.create_task(fetch()) for _ in range(12)]
            await asyncio.sleep(0)
            for task in tasks[2:6]:
                task.cancel()
            await asyncio.wait_for(asyncio.gather(*tasks[:2], *tasks[6:]), PATIENCE)

    with Throttle(0, concurrency=2) as throttle:
        asyncio.run(main(throttle))
    assert len(site.hits) == 8
    assert site.peak_in_flight <= 2


def test_a_script_and_a_spider_draw_on_one_budget(work, serve):
    site = serve()
    with Throttle() as throttle, throttle.turn(site.url) as turn:
        turn.report(429, {"Retry-After": "7200"})
    with Throttle() as throttle, pytest.raises(HostUnavailable) as caught, throttle.turn(site.url):
        pytest.fail("the pause was not shared")
    assert (caught.value.reason, bool(caught.value.not_before)) == ("throttled", True)
    work.crawl(url=site.url, code=4)
    assert not site.hits
    assert f"{site.host}: paused for" in work.run("throttle")
    assert f"host's name: {site.host}" in work.run("throttle", "127.0.0.1", "--forget")
    assert "Forgot" in work.run("throttle", site.host, "--forget")
    work.crawl(url=site.url)
    assert site.targets == ["/"]


def test_hosts_with_nothing_to_tell_do_not_bury_a_pause(work):
    with Throttle(0) as throttle:
        for number in range(30):
            with throttle.turn(f"http://host-{number}.test/") as turn:
                turn.report(200 if number else 429, {"Retry-After": "600"})
    paused, others = work.run("throttle").splitlines()
    assert paused.startswith("host-0.test: paused for")
    assert others == "29 hosts: no pause, no learned limit"


def test_bad_input_is_a_value_error():
    with pytest.raises(ValueError, match="not a rate"):
        Throttle("fast")
    with Throttle(store="memory") as throttle, pytest.raises(ValueError, match="http://"):
        throttle.turn("example.com")
