import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.pacing.answers import Kind, read_answer
from crawler.pacing.headers import LONGEST_WAIT, quotas, retry_after

OUR_CLOCK = 5e8  # Wrong on purpose: dates count from the response's own.
DATE_1994 = "Sun, 06 Nov 1994 08:49:07 GMT"
DATE_2026 = "Thu, 01 Jan 2026 12:04:30 GMT"  # 1767269070


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("120", 120),
        ("2.0", 2),
        (" 0.503 ", 0.503),
        ("5, 7", 7),
        ("9999999999", LONGEST_WAIT),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 30),
        ("Sunday, 06-Nov-94 08:49:37 GMT", 30),
        ("Sun Nov  6 08:49:37 1994", 30),
        *((junk, None) for junk in ("", "0", "-5", "soon", "nan", "Sun, 06 Nov 1994 08:00:00 GMT")),
    ],
)
def test_retry_after(value, seconds):
    assert retry_after({"retry-after": value, "date": DATE_1994}, OUR_CLOCK) == seconds


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"ratelimit": '"default";r=50;t=30'}, [(50, 30)]),
        ({"ratelimit": "default;a=50;w=30"}, [(50, 30)]),
        ({"ratelimit": "limit=100, remaining=50, reset=5"}, [(50, 5)]),
        ({"ratelimit": '"burst";r=5;t=1, "daily";r=900;t=3600'}, [(5, 1), (900, 3600)]),
        ({"ratelimit": '"a";r=5', "ratelimit-policy": '"a";q=100;w=20'}, [(5, 20)]),
        ({"ratelimit": '"a";r=5;t=9', "ratelimit-policy": '"a";q=9;qu="content-bytes";w=9'}, []),
        ({"ratelimit-policy": "100;w=10"}, [(99, 10)]),
        ({"ratelimit-remaining": "3.0", "ratelimit-reset": "50"}, [(3, 50)]),
        ({"x-ratelimit-remaining": "991, 98", "x-ratelimit-reset": "50"}, [(991, 50), (98, 50)]),
        ({"x-ratelimit-remaining": "1", "x-ratelimit-reset": "1767269100"}, [(1, 30)]),
        ({"x-rate-limit-remaining": "1", "x-rate-limit-reset": "1767269100.5"}, [(1, 30.5)]),
        ({"x-ratelimit-remaining": "1", "x-ratelimit-reset": "1767269100000"}, [(1, 30)]),
        ({"x-ratelimit-remaining": "1", "x-ratelimit-reset": "2026-01-01T12:05Z"}, [(1, 30)]),
        (
            {
                "x-ratelimit-remaining": "0",
                "x-ratelimit-reset": "9",
                "x-ratelimit-reset-after": "2",
            },
            [(0, 2)],
        ),
        ({"x-ratelimit-remaining": "many", "ratelimit": ";;;", "ratelimit-policy": "é"}, []),
    ],
)
def test_quotas(headers, expected):
    readings = quotas({**headers, "date": DATE_2026}, OUR_CLOCK)
    assert [(reading.remaining, reading.resets_in) for reading in readings] == expected


@pytest.mark.parametrize(
    ("status", "headers", "kind"),
    [
        (404, {}, Kind.SERVED),
        (429, {}, Kind.REFUSED),
        (503, {}, Kind.REFUSED),
        (500, {}, Kind.BROKEN),
        (403, {}, Kind.FORBIDDEN),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "5"}, Kind.REFUSED),
        (429, {"cf-mitigated": "challenge"}, Kind.CHALLENGE),
    ],
)
def test_kinds_of_answer(status, headers, kind):
    assert read_answer(status, headers, OUR_CLOCK).kind is kind


NAMES = ("retry-after", "date", "ratelimit", "ratelimit-policy", "x-ratelimit-remaining")
VALUES = st.one_of(
    st.text(st.characters(max_codepoint=255), max_size=30),
    st.text('0123456789.,;=-:" artwq(@)?', max_size=30),
    st.integers(0, 10**400).map(str),
    st.datetimes().map(lambda moment: moment.isoformat()),
)


@given(st.dictionaries(st.sampled_from((*NAMES, "x-ratelimit-reset")), VALUES))
def test_any_headers_give_sane_values(headers):
    answer = read_answer(429, headers, OUR_CLOCK)
    assert answer.retry_after is None or 0 < answer.retry_after <= LONGEST_WAIT
    assert all(q.remaining >= 0 and 0 <= q.resets_in <= LONGEST_WAIT for q in answer.quotas)
