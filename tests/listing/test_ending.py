"""The end of a list, as a table: a page, what came before it, and the decision."""

import json

import pytest

from crawler.extraction.extractor import Extractor
from crawler.extraction.fields import Field
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector
from crawler.listing.ending import (
    LINKS_ON,
    MOST_EMPTY_IN_A_ROW,
    MOST_PAGES,
    End,
    Progress,
    Seen,
    decide,
)

GOES_ON, FAILS = "goes on", "fails"
HTML = Extractor(Selector.parse("items", "li"), next=Selector.parse("next", "a.next"))
JSON = Extractor(Selector.parse("items", "data"), next=Selector.parse("next", "cursor"))
NEXT = '<a class="next" href="?p=3">More</a>'


def shop(inside, footer="Report an error"):
    return f"<html><title>Shop</title><body><ul>{inside}</ul><p>{footer}</p></body></html>"


def read(extractor, body):
    text = body if isinstance(body, str) else json.dumps(body)
    return extractor.listing(Page("http://a.test/", text, False), paging=True)


def decision(extractor, usual, body, progress=None, **facts):
    listing = read(extractor, body)
    seen = Seen(
        listing.look,
        usual and read(extractor, usual).look,
        len(listing.rows),
        is_first=usual is None,
        has_next=bool(listing.next) or "number" in facts,
        is_list_absent=listing.is_list_absent,
    )
    step = decide(progress or Progress(), seen._replace(**facts))
    return (
        step.reason
        if step.reason == "incomplete"
        else FAILS
        if step.failure
        else step.end or GOES_ON
    )


@pytest.mark.parametrize(
    ("body", "facts", "expected"),
    [
        (shop("<li>b" + NEXT), {}, GOES_ON),
        (shop("<li>An error of judgement"), {}, End.NO_NEXT),
        (shop("<li>b"), {"number": 2}, GOES_ON),
        (shop("<li>b"), {"number": 2, "has_next": False}, End.LAST_NUMBER),
        (shop(""), {"number": 2}, End.NO_ROWS),
        (shop("<li>No results found on page 2"), {"number": 2}, End.NO_ROWS),
        (shop("<li>Keine Ergebnisse gefunden"), {"number": 2}, End.NO_ROWS),
        (shop("<li>No More Tears"), {"number": 2}, GOES_ON),
        (shop("", "404 error: page not found"), {"number": 2}, End.NO_ROWS),
        (shop("<li>b"), {"number": 2, "is_repeat": True}, End.REPEAT),
        (shop("<li>b" + NEXT), {"is_next_itself": True}, End.LINK_BACK),
        ("", {"number": 2}, FAILS),
        (" \n", {}, FAILS),
        ("Upstream timed out", {"number": 2}, FAILS),
        ("No more posts.", {"number": 2}, End.NO_ROWS),
        ("<p>Sorry, no results found.</p>", {"number": 2}, End.NO_ROWS),
        (shop("We were unable to find any products"), {"number": 2}, End.NO_ROWS),
        ("No results found. Try again later.", {"number": 2}, FAILS),
        ("No more results", {"number": 2, "redirected_to": "/home"}, FAILS),
        ("OK", {"number": 2}, FAILS),
        ({"a": 1}, {"number": 2}, FAILS),
        (shop("系统繁忙"), {"number": 2, "unlike": "It is unlike the list."}, FAILS),
        (shop("<input type=password>"), {"number": 2}, FAILS),
        (shop("<li>b").partition("</ul>")[0], {}, FAILS),
        (shop(NEXT), {}, FAILS),
        (shop("<li>b"), {"number": 2, "is_at_home": True}, FAILS),
        (shop("<li>b"), {"number": 2, "is_repeat": True, "more": True}, FAILS),
        (shop(""), {"number": 2, "redirected_to": "/home"}, FAILS),
        (shop("Something went wrong"), {"says_empty": True}, End.NOTHING_FOUND),
        (shop("<li>b" + NEXT), {"more": False}, End.NO_MORE),
        (shop("<li>b"), {"more": True}, "incomplete"),
    ],
)
def test_after_an_html_page(body, facts, expected):
    assert decision(HTML, shop("<li>a" + NEXT), body, **facts) == expected


@pytest.mark.parametrize(
    ("body", "facts", "expected"),
    [
        ({"data": [2], "cursor": "c"}, {}, GOES_ON),
        ({"data": [2], "cursor": None}, {}, End.NO_NEXT),
        ({"data": [], "cursor": "c"}, {}, GOES_ON),
        ({"data": []}, {}, End.NO_ROWS),
        ({"data": None}, {}, End.NO_ROWS),
        ({"data": False}, {"number": 2}, End.NO_ROWS),
        ({"data": {}}, {"number": 2}, End.NO_ROWS),
        ({"data": ""}, {"number": 2}, End.NO_ROWS),
        ({"data": {"error": "Busy"}}, {"number": 2}, FAILS),
        ({"kind": "list"}, {}, End.NO_ROWS),
        ({"data": [2], "cursor": "c"}, {"is_next_itself": True}, GOES_ON),
        ({"data": [], "cursor": "c"}, {"is_next_itself": True}, End.NO_ROWS),
        ({"data": []}, {"number": 2, "more": True}, GOES_ON),
        ({"data": None, "errors": [{"message": "x"}]}, {}, FAILS),
        ({"data": [], "success": False}, {}, FAILS),
        ({"data": [], "code": 503}, {}, FAILS),
        ({"detail": "Hm"}, {}, FAILS),
        ({"message": "No more results"}, {}, End.NO_ROWS),
        ({"data": [], "success": False, "message": "No records found"}, {}, End.NO_ROWS),
        ({"message": "No records found", "cause": "Database timeout"}, {}, FAILS),
        ({"data": [], "message": "No records found", "cursor": "c"}, {}, GOES_ON),
        ({"error": "No more requests"}, {}, FAILS),
        ("No more credits", {}, FAILS),
        ("null", {}, FAILS),
        ([], {}, FAILS),
        ("<p>Hello</p>", {}, FAILS),
    ],
)
def test_after_a_json_page(body, facts, expected):
    usual = {"kind": "list", "data": [1], "cursor": "b"}
    assert decision(JSON, usual, body, **facts) == expected


def test_null_ends_a_list_of_arrays():
    extractor = Extractor(Selector.parse("items", "[*]"))
    usual, null = (
        extractor.listing(Page("http://a.test/", text, True), paging=True)
        for text in ("[1]", "null")
    )
    seen = Seen(null.look, usual.look, len(null.rows), number=2, has_next=True)
    assert decide(Progress(), seen).end is End.NO_ROWS


@pytest.mark.parametrize(
    ("body", "facts", "expected"),
    [
        ({"data": [], "cursor": "c"}, {}, GOES_ON),
        ({"data": []}, {}, FAILS),
        ({"rows": [1], "cursor": "c"}, {}, FAILS),
        ({"data": []}, {"total": 0}, End.NOTHING_FOUND),
    ],
)
def test_a_first_page(body, facts, expected):
    assert decision(JSON, None, body, **facts) == expected


@pytest.mark.parametrize(
    ("progress", "body", "facts", "expected"),
    [
        ({"empty_in_a_row": MOST_EMPTY_IN_A_ROW - 1}, {"data": [], "cursor": 1}, {}, End.EMPTY_RUN),
        ({"pages": MOST_PAGES - 1}, {"data": [1], "cursor": 1}, {}, FAILS),
        ({"last_with_rows": 9}, {"data": []}, {"number": 4}, FAILS),
        ({"rows": 9, "total": 10, "most_rows": 2}, {"data": [1], "cursor": 1}, {}, End.TOTAL),
        ({"rows": 9, "total": 10, "most_rows": 1}, {"data": [1], "cursor": 1}, {}, GOES_ON),
        ({"rows": 10, "total": 10}, {"error": "No such cursor"}, {}, End.TOTAL),
        ({"rows": 9, "total": 10, "repeated_rows": 1}, {"data": [1]}, {"number": 4}, GOES_ON),
        ({"rows": 9, "total": 5}, {"data": [1], "cursor": 1}, {}, GOES_ON),
        ({"rows": 5, "total": 10}, {"data": [1]}, {}, "incomplete"),
        ({"rows": 5, "total": 10}, {"data": []}, {"number": 4}, "incomplete"),
        ({"rows": 5, "total": 10, "most_rows": 5}, {"data": [1]}, {"total": 6}, End.TOTAL),
        ({"page": 3, "last_page": 9}, {"data": [1]}, {}, "incomplete"),
        ({"page": 8, "last_page": 9}, {"data": [1]}, {}, End.NO_NEXT),
        ({"promise": LINKS_ON}, {"data": []}, {}, "incomplete"),
        ({}, {"data": [1]}, {"unfollowed": "a button"}, "incomplete"),
        ({"rows": 5, "total": 10, "is_whole": False}, {"data": [1]}, {}, End.NO_NEXT),
    ],
)
def test_with_what_came_before(progress, body, facts, expected):
    progress = Progress(**{"is_whole": True, **progress})
    assert decision(JSON, {"data": [0]}, body, progress, **facts) == expected


@pytest.mark.parametrize(
    ("first", "second", "is_repeat"),
    [
        ("<li><a href=/a>A</a><li><a href=/b>B</a>", "<li><a href=/b>B</a><li><a href=/a>A</a>", 1),
        ("<li><a href='/a;jsessionid=X1'>A</a>", "<li><a href='/a;jsessionid=Y2'>A</a>", 1),
        (
            "<li><a href='/a?u=5f3a9c01'>A</a><li><a>B",
            "<li><a href='/a?u=77e0b1d2'>A</a><li><a>B",
            1,
        ),
        ("<li><a href=/a>A</a> 1 s ago<li><a>B</a>", "<li><a href=/a>A</a> 2 s ago<li><a>B</a>", 1),
        ("<li><a href='/?id=10000001'>A</a>", "<li><a href='/?id=10000002'>A</a>", 0),
        ("<li><a>1</a>x<li><a>2</a>y", "<li><a>1</a>v<li><a>2</a>w", 0),
    ],
)
def test_rows_that_come_again(first, second, is_repeat):
    fields = Field.parse("field.name", "a"), Field.parse("field.link", "a::attr(href)")
    extractor = Extractor(Selector.parse("items", "li"), fields)
    shared = set(read(extractor, first).digests) & set(read(extractor, second).digests)
    assert bool(shared) == is_repeat


def test_a_notice_under_a_header_is_no_row():
    before, page = (read(HTML, shop(f"<li>Name<li>{row}")) for row in ("Anna", "No records found"))
    assert [row.values for row in page.rows] == [{"text": "Name"}]
    assert len(page.fingerprint.rows_also_on(before.fingerprint)) == 1


def people(*names, **columns):
    rows = [{"name": name} for name in names]
    for column, cells in columns.items():
        rows = [row | {column: cell} for row, cell in zip(rows, cells, strict=True)]
    return {"data": rows}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (people("Rules", "Anna", "Bert"), people("Rules", "Cleo", "Dora"), (1, False)),
        (people("Rules", "Anna"), people("Rules"), (1, True)),
        (people("Anna", "Bert", "Ad 1"), people("Anna", "Bert", "Ad 2"), (2, True)),
        (
            people("Anna", "Bert", at=[1001, 1002]),
            people("Anna", "Bert", at=[1003, 1004]),
            (0, True),
        ),
        (people("Anna", "Bert", rank=[1, 2]), people("Cleo", "Dora", rank=[1, 2]), (0, False)),
        (people("Anna", "Anna", "Bert"), people("Bert"), (0, False)),
    ],
)
def test_how_like_the_page_before_a_page_is(first, second, expected):
    before, page = (read(JSON, body).fingerprint for body in (first, second))
    assert (len(page.rows_also_on(before)), page.is_like(before)) == expected
