"""Cells by their headers, and as a person reads them."""

import pytest

from crawler.detection.tables import find_tables
from crawler.extraction import ExtractionError
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector, column_selector
from tests.support.pages import URL, column, listing

BODY = "<tr class=r><td>1<td><a href=/a>a</a><tr class=r><th>2<th><a href=/b>b</a><td>x"


def short(value):
    return str(value)[:50]


@pytest.mark.parametrize(
    "before",
    [
        "<table><tr><th>No<th>Name<th>Note",
        "<table><thead><tr><td>No<td>Name<td>Note</thead>",
        "<table><tr><td><b>No</b><td><b>Name</b><td>Note",
        "<table><tr><th colspan=3>Name<tr><th>No<th>Name<th>Note",
        "<table><tr><th>No<th> NAME ▲<th>Note",
        "<table><tr><th>No<th><a href=?o=1>Name</a> sorted ascending<th>Note",
        "<table><tr><th>No<th><span>2</span><a href=?o=1>Name</a><th>Note",
        "<table><tr><th>No<th>Name<select><option>all</select><th>Note",
        "<table><tr><th>No<th><img alt=Name><th>Note",
        "<table><tr><th rowspan=2>No<th colspan=2>Person<tr><th>Name<th>Note",
        "<table><tr><th>No<th>Name<th>Note</table><table>",
        "<table><tr><th>Name<th>No<th>Note</table><table><tr><td>No<td>Name<td>Note",
    ],
    ids=short,
)
def test_the_cell_under_a_header(before):
    assert column(before + BODY, ".r", 'td:column("Name")') == ["a", "b"]


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ('td:column("Name") a::attr(href)', ["http://a.test/a", "http://a.test/b"]),
        (":column('Name') > a::text", ["a", "b"]),
        ('td:column("Name") a:contains("b")', [None, "b"]),
        ('td:column("Name") ./a/@href', ["http://a.test/a", "http://a.test/b"]),
        ('td:column("Name") xpath:concat(a, "!")', ["a!", "b!"]),
        ('td:column("No")::text', ["1", "2"]),
        ('td:column("No") a', [None, None]),
        ('td:column("No", 2)', [None, "x"]),
        ('td:column("No", 3)', [None, None]),
        ('td:column("Price")', [None, None]),
        ('td:column("a")', [None, None]),
        ('td:column("No", 2), td:column("Name")', ["a", "x"]),
        ('td:column("Name") a::all', [["a"], ["b"]]),
    ],
)
def test_a_column_composes(selector, expected):
    assert column(f"<table><tr><th>No<th>Name<th>No{BODY}", ".r", selector) == expected


@pytest.mark.parametrize(
    ("cell", "rest", "value"),
    [
        ("<td><b><i><a>x</a></i></b>", " a", "x"),
        ("<th><b><a>x</a></b>", " b a", "x"),
        ("<td><table><tr><td><a>x</a></table>", " > a", None),
        ("<td><table><tr><th><a>x</a></table>", " a::all", ["x"]),
        ("<td><b>42</b><span class=screen-reader-text>42 posts</span>", "", "42"),
        ("<td><i class=icon></i><span class=sr-only>Paid</span>", "", "Paid"),
    ],
)
def test_what_lies_in_a_column(cell, rest, value):
    html = f"<table><tr><th>No<th>Name<tr class=r><td>1{cell}</table>"
    assert column(html, ".r", f'td:column("Name"){rest}') == [value]


def test_spans_and_stacked_headers():
    html = """<table><tr><th rowspan=2>Town<th colspan=2>2025<th colspan=2>2026
        <tr><th>In<th>Out<th>In<th>Out
        <tr class=r><td rowspan=2>Ely<td>1<td>2<td>3<td rowspan=3>4
        <tr class=r><td colspan=2>shut<td>5
        <tr class=r><td>Rye<td>6"""
    found = {
        name: column(html, ".r", column_selector(name))
        for name in ("Town", "2025 In", "2025 Out", "2026 In", "2026 Out")
    }
    assert found == {
        "Town": ["Ely", "Ely", "Rye"],
        "2025 In": ["1", "shut", "6"],
        "2025 Out": ["2", None, None],
        "2026 In": ["3", "5", None],
        "2026 Out": ["4", "4", "4"],
    }


@pytest.mark.parametrize("name", ['Size (") \\', "a, b | c", "x::json(y)", "it's [new]", "%"])
def test_any_header_can_be_named(name):
    html = f"<table><tr><th>No<th>{name}<th>Note{BODY}"
    assert column(html, ".r", column_selector(name) + " a") == ["a", "b"]


def test_a_table_does_not_borrow_a_column_that_it_lacks():
    html = f"<table><tr><th>No<th>Name<th>Note</table><table><tr><td>No<td>Town<td>Note{BODY}"
    assert column(html, ".r", 'td:column("Name")') == [None, None]


def test_links_and_misses_of_a_column():
    html = f"<table><tr><th>No<th>Name<th>Note{BODY}"
    rows = listing(html, follow='td:column("Name")').rows
    assert [row.link for row in rows] == ["http://a.test/a", "http://a.test/b"]
    misses = listing(html, items=".r", field__x='td:column("Nmae")').remarks.misses
    assert misses["x"]() == "The headers are 'No', 'Name', 'Note'."


@pytest.mark.parametrize("text", ["td:column(Name)", 'td:column("a", 0)', 'td:column("a") >'])
def test_a_bad_column_selector(text):
    with pytest.raises(ExtractionError, match=r"field\.x"):
        Selector.parse("field.x", text)


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ('<img src=no.svg alt="False">', "False"),
        ('<i class=icon title="Yes"></i>', "Yes"),
        ('<svg aria-label="Paid"></svg><b hidden title=no></b>', "Paid"),
        ("<img alt=Wifi><img alt=Pool>", "Wifi, Pool"),
        ("<img alt=icon> Tea", "Tea"),
        ("<input type=checkbox checked disabled>", True),
        ("<input type=hidden value=7><input type=checkbox title=Pick>", False),
        ("<input value=3><input type=password value=x>", "3"),
        ("<select><option>Open<option selected>Shut</select>", "Shut"),
        ("<img src=a.png>", ""),
        ("<span class=a>Health care</span><span class='a b'>legal</span>", "Health care, legal"),
        ("<a href=a>Agenda</a> <a href=m>Minutes</a>", "Agenda, Minutes"),
        ("<ul><li>Doe, Jo<li>Roe, Al</ul>", "Doe, Jo; Roe, Al"),
        ("<a href=a>Ann</a> and <a href=b>Bo</a>", "Ann and Bo"),
        ("<span>Ann</span> <span>May</span>", "Ann May"),
        ("<span class=d>4</span><span class=d>2</span>", "42"),
    ],
    ids=short,
)
def test_a_cell_as_a_person_reads_it(cell, value):
    assert column(f"<table><tr><td>{cell}</table>", "tr", "td") == [value]


def test_a_text_comes_before_a_pictures_label():
    assert column("<p><a><img alt=Photo></a><a>Teapot</a>", "p", "a") == ["Teapot"]


@pytest.mark.parametrize("selector", ["img::attr(src)", "./img/@src"])
@pytest.mark.parametrize(
    "attributes",
    [
        "src=/a.jpg",
        "src=/blank.gif data-lazy-src=/a.jpg",
        "data-src=/a.jpg",
        "src=/a.jpg data-src='' data-lazy=true",
        "src=/a.jpg srcset='/big.jpg 2x'",
        "src='data:image/gif;base64,R0' data-srcset='/s.jpg 90w,/a.jpg 800w, /m.jpg 200w'",
        "srcset=/a.jpg",
    ],
)
def test_a_lazy_picture(attributes, selector):
    assert column(f"<p><img {attributes}>", "p", selector) == ["http://a.test/a.jpg"]


def rows(numbers, attributes=""):
    return "".join(f"<tr {attributes}><td>Tea {n}<td>{n}.50" for n in numbers)


def cards(numbers, attributes=""):
    card = "<div class=card {}><h3><a href=/{n}>Tea {n}</a></h3><b>${n}.50</b></div>"
    return "".join(card.format(attributes, n=n) for n in numbers)


FIRST, REST, BUTTON = range(5), range(5, 30), "<button>Show all</button>"
TEMPLATE = "<tr hidden><td>{{name}}<td>0<tr hidden class=template><td>Name<td>0"


@pytest.mark.parametrize(
    ("html", "count"),
    [
        (f"<table>{rows(FIRST)}{rows(REST, 'hidden')}</table>{BUTTON}", 30),
        (f"<table>{rows(FIRST)}{rows(REST, 'hidden')}{TEMPLATE}</table>{BUTTON}", 30),
        (f"{BUTTON}<table><tbody>{rows(FIRST)}<tbody hidden>{rows(REST)}</table>", 30),
        (f"<table>{rows(FIRST)}{rows(REST, 'class=x')}<tr><td colspan=2>{BUTTON}</table>", 30),
        (f"<div>{cards(FIRST)}{cards(REST, 'hidden')}</div><a href=#>Näytä kaikki</a>", 30),
        (f"<div>{cards(FIRST)}<div hidden>{cards(REST)}</div>{BUTTON}</div>", 30),
        (f"<div>{cards(FIRST)}</div><div hidden>{cards(REST)}</div>{BUTTON}", 30),
        (f"<table>{rows(FIRST)}{TEMPLATE}</table>{BUTTON}", 5),
        (f"<table>{rows(FIRST)}{rows(REST, 'hidden')}</table>", 5),
        (f"<div>{cards(FIRST)}<div class=card hidden><h3>Oops</h3></div></div>{BUTTON}", 5),
        (f"<table>{rows([0, 1])}{rows(REST, 'hidden')}{rows([2, 3, 4])}</table>{BUTTON}", 5),
        (f"<div>{cards(FIRST)}</div><div hidden>{cards(FIRST)}</div>{BUTTON}", 5),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_folded_rows_are_rows_and_other_hidden_ones_are_not(html, count):
    html = "<style>.x{display:none}</style>" + html
    names = column(html, "tr:has(td + td), .card", "td, h3")
    assert names == [f"Tea {n}" for n in range(count)]


def test_detection_sees_folded_rows():
    html = f"<table>{rows(FIRST)}{rows(REST, 'hidden')}{TEMPLATE}</table>{BUTTON}"
    assert find_tables(Page(URL, html, False))[0].row_count == 30


@pytest.mark.parametrize(
    ("row", "count"),
    [("<b>Tea</b> <i>$2</i>. 0 items available", 1), ("<b>Oops. No results found</b>", 0)],
)
def test_a_lone_row_is_no_notice_if_it_has_its_values(row, count):
    assert len(listing(f"<li>{row}", items="li", field__name="b", field__price="i").rows) == count
