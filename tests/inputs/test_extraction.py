import json

import pytest

from crawler.extraction import ExtractionError
from crawler.extraction.numbers import parse_number
from crawler.extraction.page import Page
from crawler.extraction.titles import title_of
from crawler.job.job import Job
from tests.support.pages import next_in_link_header

HTML = """<head><base href="/shop/"></head><h1>Shop</h1>
<div class=row><h2> Big <b>red</b>dish<br>
  pot <script>x()</script></h2>
<a href="p/1?a=1&amp;b=2">more</a><i>£1,299.50</i><u>a</u><u>b</u></div>
<div class=row><h2>Cup</h2></div>"""


def rows(text, items, spec):
    extractor = Job.of({"url": "http://a.test", "items": items, "field.x": spec}).extractor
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
    text = json.dumps({"data": [{"a": {"n": 0}}, {"a": {"n": [1]}}, {"a": {"n": False}}, {"a": 1}]})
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
        ("1,234", ",", 1.234),
        ("1.299 €", ",", 1299),
        ("1.299 €", ".", 1.299),
        ("1.5", ",", None),
        ("12,5", ".", None),
        ("1,234.56", ",", None),
    ],
)
def test_numbers(text, mark, number):
    assert parse_number(text, mark) == number


READINGS = {
    -50: "-kr 50|kr -50|-$50|$-50|−50|− 50|–50|－50|-R$ 50|CHF-50|-₹50|-Rs. 50|50.00-|50 €-|($50)"
    "|(-50)|\u200e-\u200e50|-50%|Change: -50",
    -1200: "(1,200)|$(1,200)|(1.200,00 €)|(1,200) USD|Net: (1,200)|（1,200）|1.200,00-",
    50: "50,-|kr 50,–|Fr. 50.-|Rs.50/-|Price - $50|50-inch|50 m²|50m|50 km|50 Kč|50kg|50 MB|+50|50+"
    "|Reviews (50)|(50 reviews)|In stock (50 available)|...50|50.|٥٠|५०|５０|50 千克|50 miles"
    "|$50 (was $70)|Now $50, was $70|$50 + $5 shipping|$50$50|$50 20% off|$50/100g|50 €/100 g"
    "|50 reviews, 3 photos|50 of 200|50/100|$50 T-shirt|$50/mo for 12 months|50 ± 2",
    4.5: "4.5 out of 5|4,5 von 5|4.5/5|4.5 (120)|٤٫٥|４．５",
    0.5: ".5|$.50|,5|0,500",
    1299: "1 299|1\u2009299|1'299|1.299,-|1，299|١٬٢٩٩|$1,299.00",
    1234567.5: "12,34,567.50|1,234,567.5|1.234.567,5|1 234 567,5",
    3.499: "$3.499|3.499 kg",
    None: "10-20|10 – 20|$10 - $20|10 to 20|10kg-20kg|10%-20%|10~20|10 bis 20 €"  # Ranges.
    "|Was $20 now $15|$20 $15|2 for $5|Save 20% today: $80|19 99|19€99|10 x 20|3h 20m|5'11"
    "|1.2k|3M|$5m|1.2 M|3 million|2 Mio. €|5 lakh|1.2万|1/2|1 1/2|½|1½|1⁄2"
    "|1e3|1.5E-3|1e+3|10²|2^10|1.2×10³|12:30|2024-05-12|12/10/2024|12.05.2024|1.2.3|1,2,3"
    "|1,234,56|1.299 €|Rp 15.000|(12)|(4.5)|19.99 -|-\n5|₹1.5L|"
    "2019-|- 50|-Qty 5|" + "9" * 101,
}


@pytest.mark.parametrize(
    ("text", "number"), [(text, n) for n, texts in READINGS.items() for text in texts.split("|")]
)
def test_a_number_is_right_or_null(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize(
    ("header", "path"),
    [
        ('</9>; rel="last", </2>; rel="next"', "/2"),
        ("</2>;REL=Next,</9>;rel=last", "/2"),
        ('</2>; rel = "prefetch next"', "/2"),
        ("</2;jsessionid=x?ids=1,2>; rel=next", "/2;jsessionid=x?ids=1,2"),
        ('</2>; crossorigin; title="a=b, <c>; d"; rel=next', "/2"),
        ('</x>; rel=next; anchor="#part", </2>; rel=next', "/2"),
        ('</2>; rel=next; anchor="/1"', "/2"),
        ('</2>; anchor="/other"; rel=next', None),
        ("</2>; rel=next-archive", None),
        ('</2>; title="; rel=next"; rel=prev', None),
        ("next", None),
    ],
)
def test_the_link_header(header, path):
    assert next_in_link_header("http://a.test/1", [header.encode()]) == (
        path and f"http://a.test{path}"
    )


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


@pytest.mark.parametrize(("notice", "count", "more"), [("", 1, False), ("Nothing found", 0, True)])
def test_an_empty_text_in_json_says_neither_empty_nor_more(notice, count, more):
    job = Job.of({"url": "http://a.test", "items": "rows", "next": "n", "empty": "n", "more": "n"})
    page = Page("http://a.test", json.dumps({"rows": [{"id": 1}], "n": notice}), True)
    listing = job.extractor.listing(page, paging=True)
    assert (len(listing.rows), listing.more) == (count, more)


@pytest.mark.parametrize("text", ["1–20 of 1,23,456 results", "123 456 hits"])
def test_a_selected_total_in_any_grouping(text):
    extractor = Job.of({"url": "http://a.test", "items": "li", "total": "p"}).extractor
    assert extractor.listing(Page("http://a.test", f"<p>{text}</p>", False), True).total == 123456
