"""A paging style is one class and one line."""

from tests.support import shop
from tests.support.site import Reply

STYLE = """
from crawler.common.calls import Call
from crawler.listing import paging
from crawler.__main__ import main

class NextInHeader(paging.Paginator):
    def applies(self, listing):
        return self.job.finds_next

    def next_call(self, fetched, listing):
        link = fetched.headers.get("X-Next")
        return Call(link.decode()) if link else None

paging.STYLES = (NextInHeader, *paging.STYLES)
main()
"""


def test_a_new_style_works_in_a_crawl_and_in_extract(work, serve):
    def respond(hit):
        onward = {"X-Next": site.template.format(page=hit.page + 1)} if hit.page < 3 else {}
        return Reply(shop.list_page(hit.page), headers=onward)

    site, work.program = serve(respond), "styled"
    work.write("styled.py", [STYLE])
    work.crawl(url=site.template.format(page=1), next="auto", **shop.ROWS)
    work.extract(field__again="a")
    assert [item["again"] for item in work.lines("items")] == shop.names([1, 2, 3])
