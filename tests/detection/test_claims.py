import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.detection.paging.claims import Claims, find_claims
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector

ITEMS = Selector.parse("items", "li.row")
NEXT = '<a href="?page=3">Next</a>'
PROSE = "<p>" + "Some words about the shop. " * 20 + "</p>"


def claims(above="", below="", rows=20, query="?page=2", row="Tea, 500 items sold"):
    body = "".join(f'<li class="row"><a href="/t/{n}">{row}</a></li>' for n in range(rows))
    page = Page(f"https://shop.test/list{query}", f"{above}<ul>{body}</ul>{below}", False)
    return find_claims(page, ITEMS, rows)


def pager(*numbers, current=2):
    links = (f"<b>{n}</b>" if n == current else f'<a href="?page={n}">{n}</a>' for n in numbers)
    return f"<div>{' '.join(links)}</div>"


@pytest.mark.parametrize(
    "line",
    [
        "21–40 of 1,370",
        "Showing <b>21</b> to <b>40</b> of <b>1,370</b> entries (filtered from 5,000 total)",
        "Ergebnisse 21 - 40 von 1.370",
        "21 à 40 sur 1\u202f370",
        "Mostrando 21 a 40 de un total de 1370",
        "Показано 21—40 из 1 370",
        "1,370件中 21～40件を表示",
        "显示第 21 至 40 条，共 1370 条",
        "1.370 sonuçtan 21-40 arası",
        "٢١-٤٠ من ١٣٧٠",
        "Yn dangos 21 i 40 o 1370",
        "21-40 / 1370",
        "1370 results for “iphone 15”, showing 21-40",
    ],
)
def test_a_range_in_any_language(line):
    assert claims(f"<p>{line}</p>") == Claims(total=1370, first_row=21)


def test_a_range_that_the_selectors_fall_short_of():
    assert claims("<p>21–40 of 137</p>", rows=18).total == 137
    assert claims("<p>21–40 of 137</p>", rows=0).total == 137


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("<h2>137 results</h2>", ""),
        ("<p>Found <b>137</b> matching records.</p>", ""),
        ("<p>Treffer: 137</p>", ""),
        ("<p>共137条</p>", ""),
        ("", "<p>Showing 40 of 137 products</p>"),
        ("", "<p>20 of 137</p>"),
        ("<p>137 llyfr</p>", NEXT),
        ("<p>Books: 137</p>", NEXT),
        ("", pager(1, 2, 3, 7) + "<p>Tudalen 2 o 7 (137 llyfr)</p>"),
        ("<header>Basket: 30 items</header><h2>137 products</h2>", ""),
        ("<p>137 homes for sale</p>", NEXT),
        ("<p>Znaleziono 137 ogłoszeń</p>", NEXT),
    ],
)
def test_a_count_beside_the_list(above, below):
    assert claims(above, below).total == 137


@pytest.mark.parametrize(
    "above",
    [
        "<p>About 1,200 results</p>",
        "<p>21–40 of about 1,234</p>",
        "<p>21–40 von schätzungsweise 1.200</p>",
        "<p>21–40 o tua 1,200</p>",
        "<p>21-40 of 10,000+</p>",
        "<p>More than 500 results</p>",
        "<p>約 1,200 件</p>",
        "<p>1.2k results</p>",
        "<p>Top 100 products</p>",
        "<p>50 results per page</p>",
        "<p>20 results</p>",
        '<div class="minicart">137 items</div>',
        "<aside><p>137 items</p></aside>",
        '<a href="?colour=red">137 products</a>',
        '<ul class="facets"><li>Red (137)</li></ul>',
        "<p>Total: $137</p>",
        "<p>137 €</p>",
        "<p>Total 137.50</p>",
        "<h2>2024 archive</h2>",
        "<p>1–20 March 2024</p>",
        "<p>Form 12-137 records</p>",
        "<p>Call 555 0137</p>",
        '<h1>Results for "500 items"</h1>',
        "<p hidden>137 results</p>",
        f"<p>137 products</p>{PROSE}",
        "<p>137 products</p><p>250 products</p>",
    ],
)
def test_a_number_that_is_no_total(above):
    assert claims(above, NEXT).total is None


def test_a_count_that_the_pager_contradicts():
    assert claims("<p>50 items</p>", pager(1, 2, 3, 7)).total is None


def test_the_count_of_a_single_page_and_of_none():
    assert claims("<p>7 results</p>", rows=7, query="").total == 7
    assert claims("<p>0 results</p>", rows=0, query="").total == 0
    assert claims("<p>0 items</p>", rows=0, query="").total is None


@pytest.mark.parametrize(
    ("below", "last"),
    [
        ("<p>Page 2 of 14</p>", 14),
        ("<p>Seite 2 von 14</p>", 14),
        ("<p>第2页 共14页</p>", 14),
        ("<p>14ページ中2ページ</p>", 14),
        (f"<p>2 / 14 {NEXT}</p>", 14),
        (f'<p class="pager">Tudalen 2 o 14 {NEXT}</p>', 14),
        (pager(1, 2, 3, 4, 5), 5),
        (pager(1, 2, 3, 14), 14),
        (pager(1, 2, 3)[:-6] + ' <a href="?page=2&size=50">50</a></div>', 3),
    ],
)
def test_the_pagers_numbers(below, last):
    assert claims("", below) == Claims(page=2, last_page=last)


@pytest.mark.parametrize(
    ("below", "named"),
    [
        ("<button>Load more</button>", '"Load more"'),
        ("<button>Mehr anzeigen</button>", '"Mehr anzeigen"'),
        ('<button class="load-more">Llwytho mwy</button>', '"Llwytho mwy"'),
        ('<button onclick="go()">Next</button>', '"Next"'),
        (
            '<p><b>1</b> <a href="javascript:go(2)">2</a> <a href="javascript:go(3)">3</a>',
            "numbers",
        ),
        ('<p class="pager"><button>1</button> <button>2</button></p>', "numbers"),
        ('<button hx-get="/more" hx-vals="js:{page: n}">Load more</button>', '"Load more"'),
        ('<button data-url="/more" data-page="2">Load more</button>', '"Load more"'),
    ],
)
def test_a_control_that_cannot_be_followed(below, named):
    assert named in claims("", below, query="").unfollowed


@pytest.mark.parametrize(
    "below",
    [
        '<a href="?page=2">Next</a> <button>Load more</button>',
        '<button hx-get="?page=2">Load more</button>',
        "<button disabled>Load more</button>",
        '<button style="display: none">Load more</button>',
        "<button>Read more</button>",
        f"{PROSE}<button>Show more</button>",
        '<button aria-expanded="false">More</button>',
        "<footer><button>More</button></footer>",
        "<aside><button>Load more</button></aside>",
        '<div class="carousel"><button>Next</button></div>',
        '<p class="pager"><a class="aspNetDisabled">Next</a></p>',
        '<p class="pager">Page 1 of 1 <button>Next</button></p>',
        "<p>1–20 of 20</p><button>Load more</button>",
        '<p class="rating">' + "".join(f"<button>{n}</button>" for n in range(1, 6)),
    ],
)
def test_no_open_promise(below):
    assert claims("", below, query="").unfollowed == ""


@pytest.mark.parametrize("rows", [2, 20])
def test_what_a_row_holds_is_no_claim(rows):
    row = "1-20 of 99</a> <button>Show more</button><a>"
    assert claims(rows=rows, row=row, query="") == Claims()


ROWS = [{"id": n, "price": 10} for n in range(20)]


def answer(value, items="rows", headers=None):
    text = value if isinstance(value, str) else json.dumps(value)
    page = Page("https://shop.test/api", text, value is not text, headers=headers or {})
    return find_claims(page, Selector.parse("items", items), 20)


@pytest.mark.parametrize(
    ("beside", "expected"),
    [
        ({"count": 137, "next": "/api?page=2"}, Claims(137)),
        ({"count": 20, "next": None, "previous": None}, Claims(20)),
        ({"count": 20}, Claims()),
        ({"count": 20, "total": "137", "offset": 40}, Claims(137, 41)),
        ({"meta": {"pagination": {"totalCount": 137}}}, Claims(137)),
        ({"meta": {"current_page": 2, "last_page": 7}}, Claims(page=2, last_page=7)),
        ({"totalElements": 137, "number": 1, "totalPages": 7}, Claims(137, None, 2, 7)),
        ({"recordsTotal": 500, "recordsFiltered": 137}, Claims(137)),
        ({"has_more": True}, Claims(has_more=True)),
        ({"pageInfo": {"hasNextPage": False}}, Claims(has_more=False)),
        ({"is_last": False}, Claims(has_more=True)),
        ({"total": {"value": 137, "relation": "eq"}}, Claims(137)),
        ({"total": {"value": 10000, "relation": "gte"}}, Claims()),
        ({"numFound": 1000, "numFoundExact": False}, Claims()),
        ({"estimatedTotalHits": 1000}, Claims()),
        ({"cart": {"total": 137}, "facets": {"count": 50}}, Claims()),
        ({"total": 200}, Claims()),
        ({"total": 5990, "currency": "EUR"}, Claims()),
        ({"total": 59.9}, Claims()),
        ({"total": -1}, Claims()),
        ({"next": "abc"}, Claims(unfollowed="the cursor next")),
    ],
)
def test_what_stands_beside_a_json_array(beside, expected):
    assert answer({"rows": ROWS, **beside}) == expected


def test_a_total_of_other_things_than_the_rows():
    nested = {"total": 137, "rows": [{"lines": ROWS[:10]}, {"lines": ROWS[10:]}]}
    assert answer(nested, "rows[].lines[]").total is None
    assert answer({"total": 137, "rows": ROWS}, "rows[?price]").total is None
    assert answer({"hits": {"total": 137, "hits": ROWS}}, "hits.hits[].id").total == 137


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"x-total-count": "137"}, Claims(137)),
        ({"x-wp-total": "137", "x-wp-totalpages": "7"}, Claims(137, last_page=7)),
        ({"content-range": "items 20-39/137"}, Claims(137, 21)),
        ({"content-range": "0-19/*"}, Claims(first_row=1)),
        ({"content-range": "bytes 0-19/137"}, Claims()),
        ({"link": '</api?page=7&per_page=20>; rel="last"'}, Claims(last_page=7)),
        ({"link": '</api?page[offset]=120>; rel="last"'}, Claims()),
    ],
)
def test_headers(headers, expected):
    assert answer(ROWS, "@", headers) == expected


@pytest.mark.parametrize(
    "text",
    [
        '<OAI-PMH><resumptionToken completeListSize="137" cursor="20"/></OAI-PMH>',
        '<?xml version="1.0"?><feed xmlns:os="os"><os:totalResults>137</os:totalResults>'
        "<os:startIndex>21</os:startIndex></feed>",
    ],
)
def test_xml(text):
    assert answer(text, "record") == Claims(137, 21)


@given(st.text("0123456789 ,./-–+²٣ofpage<b>中", max_size=40), st.integers(0, 3))
def test_any_text_gives_a_possible_claim(text, rows):
    found = claims(f"<p>{text}</p>", f'<p class="pager"><a href="{text}">2</a>{text}</p>', rows)
    assert found.page is None or found.page <= found.last_page
