"""Several processes, one budget."""

import signal
import time

import pytest
import trustme

from tests.support.processes import finish, free_port, redis_server, wait_until
from tests.support.site import Reply, keeps_to, status


@pytest.fixture(params=["sqlite", "redis"])
def store(request):
    return request.getfixturevalue("redis_url") if request.param == "redis" else None


def test_three_jobs_share_rate_places_and_pauses(work, serve, store):
    def respond(hit):
        is_late = len({seen.path for seen in site.pages}) == 3 and len(site.pages) >= 25
        with site.lock:
            if is_late and not refusals:
                refusals.append(hit)
                return status(429, Retry_After=2)
        return Reply(delay=0.2 if len(site.pages) < 15 else 0)

    site, refusals = serve(respond), []
    settings = {"THROTTLE_RATE": 20, "CONCURRENT_REQUESTS_PER_DOMAIN": 3, "THROTTLE_STORE": store}
    jobs = [
        work.another(name).start_crawl(
            url=f"{site.url}/{name}?page={{page}}", pages="1-30", **settings
        )
        for name in "abc"
    ]
    logs = [finish(job) for job in jobs]
    assert len(site.pages) == 3 * 30 + 1
    assert keeps_to(20, site.hits, in_flight=3)
    assert site.peak_in_flight <= 3
    # Only the two other requests in flight can arrive during the pause.
    later = sorted(hit.at for hit in site.hits if hit.at >= refusals[0].at)
    assert max(after - before for before, after in zip(later, later[3:], strict=False)) >= 2
    assert "s3cret" not in "".join(logs)


def test_a_killed_jobs_places_are_not_taken_for_too_low_a_concurrency(work, serve):
    site = serve(lambda hit: Reply(delay=100 * (hit.nth == 1)))
    command = {"url": site.template, "pages": "1-6", "THROTTLE_RATE": 20}
    crawl = work.start_crawl(**command)
    wait_until(lambda: len(site.pages) == 6)
    crawl.kill()
    crawl.wait()
    assert "Concurrency, not the rate" not in work.crawl(**command)
    assert work.summary()["ok"] == 6


def test_the_next_run_obeys_the_last_runs_retry_after(work, serve):
    site = serve(lambda hit: status(429, Retry_After=600))
    for folder in (work, work.another("next")):
        crawl = folder.start_crawl(url=site.url)
        wait_until(lambda: f"Waiting: {site.host} asked for" in crawl.log())  # noqa: B023
        crawl.send_signal(signal.SIGINT)
        finish(crawl, code=3)
    assert len(site.hits) == 2  # robots.txt and the page, once.


@pytest.mark.usefixtures("needs_redis")
def test_redis_dies_and_comes_back(work, serve):
    site, port = serve(), free_port()
    command = {"url": site.template, "pages": "1-50", "THROTTLE_MAX_WAIT": 1}
    log = work.crawl(**command, THROTTLE_STORE=f"redis://:s3cret@127.0.0.1:{port}", code=3)
    assert ("Gave up after" in log, "leaves out a password" in log) == (True, True)
    assert "s3cret" not in log
    command |= {"THROTTLE_STORE": f"redis://127.0.0.1:{port}", "THROTTLE_MAX_WAIT": 900}
    assert not site.hits
    with redis_server(port) as redis:
        site.respond = lambda hit: site.wait_for(lambda: hit.page < 10 or redis.returncode)
        crawl = work.start_crawl(**command, THROTTLE_RATE=20)
        wait_until(lambda: len(site.hits) > 10)
        redis.kill()
        redis.wait()
        wait_until(lambda: "Nothing is sent until it answers" in crawl.log())
    sent = len(site.hits)
    time.sleep(1)
    assert len(site.hits) <= sent + 6  # Those that were on their way.
    with redis_server(port):
        finish(crawl)
    assert sorted(hit.page for hit in site.pages) == list(range(1, 51))
    assert keeps_to(20, site.hits, in_flight=6)


@pytest.mark.usefixtures("needs_redis")
def test_redis_over_tls(work, serve, tmp_path):
    authority, site, port, secure = trustme.CA(), serve(), free_port(), free_port()
    authority.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        key := tmp_path / "k"
    )
    tls = ["--tls-port", str(secure), "--tls-cert-file", key, "--tls-key-file", key]
    with redis_server(port, *tls, "--tls-auth-clients", "no"):
        work.crawl(url=site.url, THROTTLE_STORE=f"rediss://127.0.0.1:{secure}?ssl_ca_certs={ca}")
        assert site.host in work.run("throttle", "-s", f"THROTTLE_STORE=redis://127.0.0.1:{port}")
