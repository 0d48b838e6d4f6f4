"""A hidden limit, as real nginx enforces it. benchmarks/ measures how much of it is used."""

import pytest

from tests.support.processes import nginx, nginx_hits

ZONE = "limit_req_zone $server_port zone=all:1m rate=20r/s;"


@pytest.mark.usefixtures("needs_nginx")
@pytest.mark.parametrize(
    "refusal",
    ["limit_req_status 429; error_page 429 @wait;", ""],
    ids=["429 and Retry-After", "bare 503"],
)
def test_no_page_is_lost_and_few_requests_are_refused(work, tmp_path, refusal):
    (tmp_path / "page.html").write_text("<title>Page</title>")
    server = f"""
        location /list {{
            limit_req zone=all burst=5 nodelay; {refusal} try_files /page.html =404;
        }}
        location @wait {{ add_header Retry-After 1 always; return 429; }}
    """
    with nginx(tmp_path, server, ZONE) as url:
        work.crawl(url=url + "/list?page={page}", pages="1-100", THROTTLE_RATE=100)
    hits = nginx_hits(tmp_path)
    served = [uri for _, status, uri in hits if status == 200]
    assert len(served) == len(set(served)) == len(work.lines("items")) == 100
    assert len(hits) - len(served) == work.summary()["refusals"] <= 20
