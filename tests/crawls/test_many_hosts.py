"""What a crawl keeps for each host must not add up."""

import resource
from functools import partial

import pytest

from crawler.middlewares.spider import AHEAD
from tests.support.handlers import HANDLERS
from tests.support.processes import crawl_words


@pytest.mark.parametrize("handler", HANDLERS)
def test_idle_connections_do_not_use_up_the_file_descriptors(work, serve, tls, authority, handler):
    authority.issue_cert("*.shop.test").configure_cert(tls)
    site, proxy = serve(tls=tls), serve()
    work.environment["https_proxy"] = proxy.url  # It leads every name to loopback.
    urls = [f"https://host-{n}.shop.test:{site.server_port}/" for n in range(170)]
    settings = {"ROBOTSTXT_OBEY": False, "RETRY_TIMES": 0, **HANDLERS[handler]}
    words = crawl_words("list_pages", file=work.write("urls.txt", urls), **settings)
    work.run(*words, preexec_fn=partial(resource.setrlimit, resource.RLIMIT_NOFILE, (160, 160)))
    assert (work.lines("failed"), len(site.hits)) == ([], 170)


def test_a_long_file_of_one_host_is_not_read_far_ahead(work, serve):
    site = serve()
    urls = work.write("urls.txt", (site.template.format(page=n) for n in range(2 * AHEAD)))
    work.crawl(file=urls, THROTTLE_HOST_RATE=5, CLOSESPIDER_PAGECOUNT=8, code=3)
    assert 0 < work.summary()["pending"] <= AHEAD + 1


def test_a_second_host_at_the_end_of_a_long_file_does_not_wait_for_the_first(work, serve):
    slow, other = serve(), serve()
    urls = [*(slow.template.format(page=n) for n in range(2 * AHEAD)), other.url]
    settings = {"THROTTLE_HOST_RATE": "1/h", "ROBOTSTXT_OBEY": False, "CLOSESPIDER_PAGECOUNT": 2}
    work.crawl(file=work.write("urls.txt", urls), **settings, code=3)
    assert (len(slow.pages), len(other.pages)) == (1, 1)
