"""Follows generated sites from page to page, told only the selector of their rows."""

import pytest

from crawler.common.calls import Call
from crawler.detection.paging.claims import find_claims
from crawler.detection.paging.next_call import find_next_call
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector
from tests.sites.drawing import make_site
from tests.sites.reference import Crawler


def has_next_auto(site):
    return not site.spell and site.arguments("").get("next") == "auto"


def fetch(site, call):
    method, headers = "POST" if call.body else "GET", {"Content-Type": call.content_type}
    reply = site.respond(method, call.url, headers | call.headers, (call.body or "").encode(), 0)
    headers = {name.lower(): value for name, value in reply.headers.items()}
    return Page(call.url, reply.body.decode(), "json" in headers["content-type"], headers=headers)


@pytest.mark.parametrize("seed", [seed for seed in range(400) if has_next_auto(make_site(seed))])
def test_every_page_is_reached_and_every_claim_is_true(seed):
    site = make_site(seed)
    search, count = next(iter(site.plan.counts.items()))
    items, pages = Selector.parse("items", site.plan.layout.items or "@"), site.plan.pages(search)
    first = Crawler(site).filled(search)
    call = Call(first.url, first.body or None, first.media_type if first.body else "")
    for number in range(1, pages + 1):
        assert call, site.describe()
        page = fetch(site, call)
        claims = find_claims(page, items, len(page.parse(items).rows(items) or ()), call)
        assert claims.total in (None, count), site.describe()
        assert claims.page in (None, number), site.describe()
        assert claims.first_row in (None, (number - 1) * site.plan.size + 1), site.describe()
        assert (claims.last_page or 0) <= pages, site.describe()
        assert claims.unfollowed == "", site.describe()
        call = find_next_call(page, call, items)
