"""A hidden limit, as real nginx enforces it. tests/pacing and benchmarks/ judge the learning."""

import pytest

from tests.support.list_site import list_site
from tests.support.processes import nginx_hits


@pytest.mark.usefixtures("needs_nginx")
@pytest.mark.parametrize("refusal", [429, 503], ids=["429 and Retry-After", "bare 503"])
def test_no_page_is_lost_and_every_refusal_is_counted(work, refusal):
    with list_site(rows=1, limit=refusal) as (folder, template):
        work.crawl(url=template, pages="1-60", THROTTLE_RATE=100)
        hits = nginx_hits(folder)
    served = [uri for _, status, uri in hits if status == 200]
    assert len(served) == len(set(served)) == len(work.lines("items")) == 60
    assert len(hits) - len(served) == work.summary()["refusals"]
