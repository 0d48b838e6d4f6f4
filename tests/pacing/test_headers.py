import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.pacing.answers import Kind, read_answer
from crawler.pacing.headers import LONGEST_WAIT, matters, quotas, retry_after, stated_limits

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
        (
            {
                "x-ratelimit-limit": "50, 0",
                "x-ratelimit-remaining": "49, 0",
                "x-ratelimit-reset": "1, 719977",
            },
            [(49, 1)],
        ),
        ({"ratelimit": '"a";r=0;t=900', "ratelimit-policy": '"a";q=0;w=900'}, []),
        ({"x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "6m0s"}, [(0, 360)]),
        (
            {"x-ratelimit-remaining-requests": "4", "x-ratelimit-reset-requests": "20ms"},
            [(4, 0.02)],
        ),
        ({"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "6m0s"}, []),
        ({"anthropic-ratelimit-input-tokens-remaining": "0"}, []),
        (
            {
                "anthropic-ratelimit-requests-remaining": "2",
                "anthropic-ratelimit-requests-reset": "2026-01-01T12:05:00Z",
            },
            [(2, 30)],
        ),
        ({"ratelimit-limit": "100;w=21600", "ratelimit-remaining": "0;w=21600"}, [(0, 21600)]),
        ({"x-shopify-shop-api-call-limit": "40/40"}, [(0, 1)]),
        ({"x-shopify-shop-api-call-limit": "32/40"}, [(8, 1)]),
        (
            {
                "x-ratelimit-remaining-minute": "0",
                "x-ratelimit-remaining-hour": "70",
                "ratelimit-remaining": "0",
                "ratelimit-reset": "12",
            },
            [(70, 3600), (0, 12)],
        ),
        ({"x-ratelimit-remaining": "many", "ratelimit": ";;;", "ratelimit-policy": "é"}, []),
    ],
)
def test_quotas(headers, expected):
    assert all(map(matters, headers))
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


@pytest.mark.parametrize(
    ("status", "wait", "remaining", "reset", "expected"),
    [
        (429, 1, 0, None, (1, [1])),
        (429, None, 0, None, (None, [0])),
        (429, 2, 0, 2000, (2, [2])),
        (429, 30, 5, 30, (30, [30])),
        (403, 3600, 0, 3600, (3600, [3600])),
        (503, 60, 5, None, (60, [60])),
        (503, 20, 999, 3600, (20, [3600])),
        *((status, 3599, 999, 3600, (None, [3600])) for status in (302, 403, 404, 500, 503)),
        (404, 9, 999, 10, (None, [10])),
        (404, 3600, None, None, (None, [])),
        (500, 3600, None, None, (None, [])),
        (302, 5, None, None, (5, [])),
    ],
)
def test_retry_after_beside_a_quota(status, wait, remaining, reset, expected):
    values = {"retry-after": wait, "x-ratelimit-remaining": remaining, "x-ratelimit-reset": reset}
    headers = {name: str(value) for name, value in values.items() if value is not None}
    stated = stated_limits(status, headers, OUR_CLOCK)
    assert (stated.retry_after, [quota.resets_in for quota in stated.quotas]) == expected


def test_any_answer_known_to_refuse_may_ask_for_a_long_wait():
    assert stated_limits(200, {"retry-after": "3600"}, OUR_CLOCK, refused=True).retry_after == 3600


@pytest.mark.parametrize(("age", "wait", "count"), [("0", 60, 1), ("20", 40, 0), ("300", None, 0)])
def test_a_cached_answer_is_out_of_date(age, wait, count):
    headers = {"age": age, "retry-after": "60", "ratelimit": "a;r=0;t=60"}
    stated = stated_limits(429, headers, OUR_CLOCK)
    assert (stated.retry_after, len(stated.quotas)) == (wait, count)


@pytest.mark.parametrize(("status", "limit", "reset"), [(200, 9, 10), (200, 500, 99), (429, 9, 99)])
def test_a_quota_resets_within_its_own_window_unless_we_are_refused(status, limit, reset):
    headers = {"ratelimit": f"limit={limit}, remaining=0, reset=99", "ratelimit-policy": "9;w=10"}
    assert stated_limits(status, headers, OUR_CLOCK).quotas[0].resets_in == reset


NAMES = (
    *("retry-after", "date", "ratelimit", "ratelimit-policy", "x-ratelimit-remaining"),
    *("age", "x-ratelimit-limit", "x-shopify-shop-api-call-limit"),
)
VALUES = st.one_of(
    st.text(st.characters(max_codepoint=255), max_size=30),
    st.text('0123456789.,;=-:" artwqms/(@)?', max_size=30),
    st.integers(0, 10**400).map(str),
    st.datetimes().map(lambda moment: moment.isoformat()),
)


@given(st.dictionaries(st.sampled_from((*NAMES, "x-ratelimit-reset")), VALUES))
def test_any_headers_give_sane_values(headers):
    answer = read_answer(429, headers, OUR_CLOCK)
    assert answer.retry_after is None or 0 < answer.retry_after <= LONGEST_WAIT
    assert all(q.remaining >= 0 and 0 <= q.resets_in <= LONGEST_WAIT for q in answer.quotas)
