"""A 2xx that asks us to wait."""

import pytest

from crawler.pacing.answers import Kind, read_answer, with_wait_asked

MAXLAG = b'{"error": {"code": "maxlag", "lag": 7}, "servedby": "mw1"}'
WAIT = {"retry-after": "5"}
QUOTA = {"x-ratelimit-remaining": "9", "x-ratelimit-reset": "5"}


@pytest.mark.parametrize(
    ("headers", "body", "has_content", "kind", "wait"),
    [
        (WAIT, MAXLAG, False, Kind.REFUSED, 5),
        (WAIT, MAXLAG, None, Kind.REFUSED, 5),
        ({"retry-after": "120"}, b'{"errors": [{"code": "maxlag"}]}', None, Kind.REFUSED, 120),
        (WAIT, b'<api><error code="maxlag"/></api>', False, Kind.SERVED, 5),
        ({}, b'{"items": [1], "backoff": 10}', True, Kind.SERVED, 10),
        ({}, b'{"items": [], "backoff": 2.5}', None, Kind.SERVED, 2.5),
        (WAIT, b'{"items": [1], "errors": ["one field"]}', True, Kind.SERVED, None),
        (WAIT, b'{"items": [1], "error": null}', None, Kind.SERVED, None),
        (WAIT | QUOTA, MAXLAG, False, Kind.SERVED, None),
        ({}, MAXLAG, False, Kind.SERVED, None),
        ({}, b'{"items": [{"backoff": 10}]}', True, Kind.SERVED, None),
        ({}, b'{"backoff": "linear"}', None, Kind.SERVED, None),
        ({}, b'{"backoff": 86400}', None, Kind.SERVED, None),
        ({}, b'<code>{"backoff": 10}</code>\xff', None, Kind.SERVED, None),
    ],
)
def test_a_wait_is_heeded_where_it_is_meant(headers, body, has_content, kind, wait):
    answer = read_answer(200, headers, 0)
    answer = with_wait_asked(answer, headers, body, 0, has_content=has_content)
    assert (answer.kind, answer.retry_after, answer.is_bare) == (kind, wait, False)
