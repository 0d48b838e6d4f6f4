import json

import pytest

from crawler.extraction import ExtractionError
from crawler.extraction.documents import title_of
from crawler.extraction.extractor import Page
from crawler.extraction.fields import parse_number
from crawler.spiders.arguments import Arguments

HTML = """<head><base href="/shop/"></head><h1>Shop</h1>
<div class=row><h2> Big <b>red</b>dish<br>
  pot <script>x()</script></h2>
<a href="p/1?a=1&amp;b=2">more</a><i>£1,299.50</i><u>a</u><u>b</u></div>
<div class=row><h2>Cup</h2></div>"""


def rows(text, items, spec):
    extractor = Arguments({"url": "http://a.test", "items": items, "field.x": spec}).extractor
    listing = extractor.listing(Page("http://a.test/list", text, False), paging=False)
    return [row.values["x"] for row in listing.rows]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("h2", ["Big reddish pot", "Cup"]),
        ("h2::text", ["Big", "Cup"]),
        ("//h2/b", ["red", None]),
        ("/html//h1", ["Shop", "Shop"]),
        ("xpath:count(u)", [2, 0]),
        ("a::attr(href)", ["http://a.test/shop/p/1?a=1&b=2", None]),
        ("./a/@href", ["http://a.test/shop/p/1?a=1&b=2", None]),
        ({"selector": "u", "all": True}, [["a", "b"], []]),
        ({"selector": "i", "number": True}, [1299.5, None]),
        ({"selector": "a::attr(href)", "regex": r"p/(\d+)", "number": True}, [1, None]),
        ('{"selector": "u", "all": true}', [["a", "b"], []]),
    ],
)
def test_html_fields(spec, expected):
    assert rows(HTML, ".row", spec) == expected


def test_json_fields_keep_their_types():
    text = json.dumps({"data": [{"a": {"n": 0}}, {"a": {"n": [1]}}, {"a": {"n": False}}, {}]})
    assert rows(text, "data", "a.n") == [0, [1], False, None]


def test_a_required_field_must_be_there():
    with pytest.raises(ExtractionError, match="required field 'x'"):
        rows(HTML, ".row", {"selector": "i", "required": True})


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("$1,234", None, 1234),
        ("1.299,00 €", None, 1299),
        ("12,5 kg", None, 12.5),
        ("1\xa0299 Kč", None, 1299),
        ("1.234.567", None, 1234567),
        ("1.234", None, 1.234),
        ("1.234", ",", 1234),
        ("−3.5°", None, -3.5),
        ("SKU-12", None, 12),
        ("free", None, None),
    ],
)
def test_numbers(text, mark, number):
    assert parse_number(text, mark) == number


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<TITLE lang=en> A &amp;\n B < C </TITLE>", "A & B < C"),
        ("<!-- <title>no</title> --><script>'<title>no'</script><title>yes</title>", "yes"),
        ("<svg><title>icon</title></svg>", None),
    ],
)
def test_titles(html, title):
    assert title_of(html) == title
