"""A value arrives intact wherever it is put, or is refused by name."""

import json
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.exceptions import UsageError

from crawler.common.calls import Template, Unfit
from crawler.extraction.markers import total_in
from crawler.job.job import Job
from crawler.job.source import searches
from crawler.job.variables import doubtful_names

NAMES = ("q", "page", "cursor")
HARD = ["R&D", "C++ / C#", 'say "hi"', "茶", "a\nb", "100%", "{page}", "${HOME}", "\\", "01234"]


@given(st.sampled_from(HARD) | st.text(min_size=3))
def test_a_value_arrives_intact(value):
    url = "http://a.test/s/{q}/x?q={q}&n=1"
    call = Template(url, form={"q": "<{q}>"}, names=NAMES).fill({"q": value})
    parts = urlsplit(call.url)
    assert [unquote(part) for part in parts.path.split("/")] == ["", "s", value, "x"]
    assert parse_qs(parts.query) == {"q": [value], "n": ["1"]}
    assert parse_qs(call.body) == {"q": [f"<{value}>"]}
    text = r'{"a": "{q}", "b": "is {q}", "query": "{find(q: \"{q}\") {id}}"}'
    body = Template(url, text, names=NAMES).fill({"q": value}).body
    query = f"{{find(q: {json.dumps(value).replace('${', chr(92) + 'u0024{')}) {{id}}}}"
    assert json.loads(body) == {"a": value, "b": f"is {value}", "query": query}
    assert "${" not in call.url + call.body + body


@pytest.mark.parametrize(
    ("template", "value"),
    [
        (Template(headers={"X-Q": "{q}"}), "a\nb"),
        (Template(headers={"X-Q": "{q}"}), "茶"),
        (Template(headers={"X-Q": "{q}"}), "${HOME}"),
        (Template("http://a.test/{q}/x"), ".."),
        (Template("http://{q}.a.test/"), "evil.test/"),
    ],
)
def test_a_value_that_cannot_arrive_is_refused_by_name(template, value):
    with pytest.raises(Unfit, match=r"of \{q\}"):
        template.knowing(["q"]).fill({"q": value})


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"page": 2, "q": "7"}, [2, None, None, 7, "2"]),
        ({"page": 2, "q": "07", "cursor": "9"}, [2, "9", "9", "07", "2"]),
        ({"page": 2, "q": "x", "cursor": [1, "b"]}, [2, '[1, "b"]', [1, "b"], "x", "2"]),
    ],
)
def test_types_in_json(values, expected):
    template = Template(json='[{page}, "{cursor}", {cursor}, {q}, "{page}"]', names=NAMES)
    assert json.loads(template.fill(values).body) == expected


def test_a_missing_cursor_is_left_out_and_other_braces_stay():
    url, form = "http://a.test/{x}/{page:03d}?after={cursor}&k=${K}", {"c": "{cursor}", "k": "${K}"}
    call = Template(url, None, form, {"X-C": "{cursor}"}, NAMES).fill({"page": 7})
    assert (call.url, call.body, call.headers) == ("http://a.test/{x}/007?k=${K}", "k=${K}", {})


@pytest.mark.parametrize("skip", range(9))
def test_searches_go_on_from_any_point(skip):
    rows, each = [(2, {"a": "1"}), (3, {"a": "2"})], {"b": "xy", "c": "uv"}
    assert list(searches(rows, each, skip)) == list(searches(rows, each, 0))[skip:]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"url": "http://a.test/?q={city}", "each.cty": "a"}, "did you mean each.city"),
        ({"url": "http://a.test/", "json": "{'a': 1}"}, "double quotes"),
        ({"url": "http://a.test/", "json": '{"a": {n}}'}, "give each.n="),
        ({"url": "http://a.test/", "json": "{}", "form.a": "1"}, "not both"),
        ({"url": "http://a.test/", "header.user-agent": "Mozilla"}, "do not disguise"),
        ({"url": "http://a.test/", "header.X": "{q}", "each.q": "a,茶"}, "茶"),
        ({"url": "http://a.test/", "json": '{"p": {page}}'}, "give pages too"),
        ({"url": "http://a.test/", "more": "a"}, "more needs next or pages"),
        ({"url": "http://a.test/", "headers.X": "1"}, "did you mean 'header.X'"),
    ],
)
def test_mistakes_are_caught_with_their_fix(given, message):
    with pytest.raises(UsageError, match=message):
        Job.of(given)


def test_a_name_that_is_no_variable_is_a_warning_but_not_in_graphql():
    template = Template("http://a.test/{citty}", '{"query": "{a {id}}"}', names=["city"])
    [warning] = doubtful_names(template)
    assert "Did you mean {city}?" in warning


@pytest.mark.parametrize(
    ("text", "total"),
    [
        (52000, 52000),
        ("Showing 1–20 of 52,000 results", 52000),
        ("1.234 Treffer", 1234),
        ("Page 1 of 5 (98 results)", 98),
        ("Best for 2026: 1–10 of 12", 12),
        ("none", None),
    ],
)
def test_a_stated_total(text, total):
    assert total_in(text) == total


@pytest.mark.parametrize(
    "text",
    [
        '45 results for "Class of 20"',
        "45 dealers near 20095",
        "1-20 of 45 results for 2024 (in 120 ms)",
        "„Audi 100“: 45 Treffer",
        "1-20 in this city, of 45",
    ],
)
def test_the_numbers_of_the_search_are_no_total(text):
    assert total_in(text) == 45
