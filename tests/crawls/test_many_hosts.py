"""What a crawl keeps for each host must not add up."""

import resource

import pytest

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
    work.run(*words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (160, 160)))
    assert (work.lines("failed"), len(site.hits)) == ([], 170)
