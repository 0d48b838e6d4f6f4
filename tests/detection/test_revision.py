"""A later page is accounted for: `revise` widens the choice, or says why it cannot."""

import pytest

from crawler.detection.choice import choose, revise
from crawler.detection.table import Table
from crawler.extraction import ExtractionError
from crawler.extraction.page import Page
from tests.detection.pages import NAMES, SITE, column, each, extract, html_page, json_page

TITLE = '<h3><a href="/trees/{n}">{name}</a></h3>'
PRICE = '<span class="price">${n}.50</span>'


def cards(inside=PRICE, count=6, start=0, name="tree"):
    return each(f'<div class="{name}">{TITLE}{inside}</div>', count, start)


def table(header, row, more=""):
    rows = each(f"<tr>{row}</tr>")
    return f"<table id=trees>{header and f'<tr>{header}</tr>'}{rows}{more}</table>"


def rows_by(choice, page):
    fields = {name.removeprefix("field."): s for name, s in choice.items() if name != "items"}
    return extract(Table(choice["items"], fields, 0), page)


def revised_rows(first, later):
    """Return the rows of the later page, having checked that the first still gives its own."""
    first, later = (html_page(p) if isinstance(p, str) else p for p in (first, later))
    choice, _ = choose(first)
    assert revise(first, choice) is choice
    wider = revise(later, choice)
    assert revise(later, wider) is wider
    for old, new in zip(rows_by(choice, first), rows_by(wider, first), strict=True):
        assert old.items() <= new.items()
    return rows_by(wider, later)


@pytest.mark.parametrize(
    "later",
    [
        cards(start=6),
        cards(count=1),
        cards(count=3) + '<div class="ad"><a href="http://ads.test/">Buy seeds</a></div>' + cards(),
        "<p>We are down for maintenance.</p>",
        "<form><input name=user><input type=password></form>",
        "<p>No results found.</p><h2>Popular</h2>" + cards(name="tile"),
        "<aside>" + cards(name="tile") + "</aside>",
        each('<li><a href="/news/{n}">News of the {name}</a> <time>May {n}, 2024</time></li>'),
    ],
)
def test_a_page_that_leaves_nothing_over_changes_nothing(later):
    choice, _ = choose(html_page(cards()))
    assert revise(html_page(later), choice) is choice


@pytest.mark.parametrize(
    ("first", "extra", "name"),
    [
        (PRICE, '<span class="height">{n} m</span>', "height"),
        (PRICE + '<i class="height"></i>', '<i class="height">{n} m</i>', "height"),
        (PRICE + '<i class="delivery">Soon</i>', '<i class="delivery">{n} m</i>', "delivery"),
        ("<p>Age: {n}</p><p>Bed: {n}</p>", "<p>Age: {n}</p><p>Height: {n} m</p>", "height"),
    ],
)
def test_a_new_value_gets_a_column(first, extra, name):
    extra = extra if "Age" in extra else PRICE + extra
    rows = revised_rows(cards(first), cards(first, 4) + cards(extra, 2, 4))
    assert column(rows, name)[4:] == ["4 m", "5 m"]


@pytest.mark.parametrize(
    "later",
    [
        "<p>K10{n}</p><p>{n} kg</p><p>{name}ton</p><p>${n}</p>",
        "<p>K10{n}</p><p>{n} kg</p><p>{name}ton</p>",
        "<p>K10{n}</p><p>${n}</p><p>{name}ton</p><p>{n} kg</p>",
    ],
)
def test_a_new_bare_line_moves_no_other(later):
    rows = revised_rows(cards("<p>K10{n}</p><p>{name}ton</p><p>${n}</p>"), cards(later))
    price = "$1" if "$" in later else None
    assert list(rows[1].values())[2:] == ["K101", "Birchton", price, "1 kg"]


@pytest.mark.parametrize("in_order", [0, 5])
def test_bare_lines_that_change_places_keep_their_columns(in_order):
    lines, turned = (
        "<p>K200{n}</p><p>{name}ton</p><p>{n}.50</p>",
        "<p>K200{n}</p><p>{n}.50</p><p>{name}ton</p>",
    )
    rows = revised_rows(
        cards(lines), cards(lines, in_order) + cards(turned, 6 - in_order, in_order)
    )
    assert [list(row.values())[2:] for row in rows] == [
        [f"K200{n}", f"{NAMES[n]}ton", f"{n}.50"] for n in range(6)
    ]


def test_a_price_in_a_box_of_its_own_is_found_at_any_place():
    town, price = "<div><p>{name}ton</p></div>", "<div><p>${n}</p></div>"
    row = revised_rows(cards(town + price), cards(price + town))[1]
    assert list(row.values())[2:] == ["Birchton", "$1"]


def test_a_new_header_is_a_new_column():
    first = table("<th>Name<th>Price", "<td>{name}<td>${n}")
    rows = revised_rows(first, table("<th>Name<th>Stock<th>Price", "<td>{name}<td>{n}<td>${n}"))
    assert rows[1] == {"name": "Birch", "price": "$1", "stock": "1"}
    rows = revised_rows(first, table("<th>Name<th>Offer", "<td>{name}<td>${n}"))
    assert rows[1] == {"name": "Birch", "price": None, "offer": "$1"}


def test_columns_keep_their_names_when_all_headers_are_translated():
    first = table("<th>Name<th>Price", "<td>{name}<td>${n}")
    rows = revised_rows(first, table("<th>Baum<th>Preis", "<td>{name}<td>${n}"))
    assert rows[1] == {"name": "Birch", "price": "$1"}
    with pytest.raises(ExtractionError, match="none of the headers"):
        revised_rows(first, table("<th>Preis<th>Baum", "<td>${n}<td>{name}"))


@pytest.mark.parametrize(
    "later",
    [
        cards(count=2) + cards(count=1, start=2, name="promoted") + cards(count=3, start=3),
        cards(name="plant"),
    ],
)
def test_rows_with_another_class_are_taken_in(later):
    assert column(revised_rows(cards(), later), "title") == NAMES[:6]


def test_a_value_in_other_markup_stays_in_its_column():
    later = cards(count=4) + cards("<b>${n}.50</b>", 2, 4)
    assert column(revised_rows(cards(), later), "price") == [f"${n}.50" for n in range(6)]


def test_a_badge_that_takes_the_place_of_a_value_gives_it_back():
    bare = "<span>${n}.50</span>"
    rows = revised_rows(cards(bare), cards(bare, 4) + cards("<span>New</span>" + bare, 2, 4))
    assert column(rows, "price") == [f"${n}.50" for n in range(6)]
    assert "New" in rows[5].values()


def test_a_pager_that_comes_later_is_no_row():
    header, row = "<th>Name<th>Age", "<td>{name}<td>1{n}"
    pager = "<tr><td colspan=2><table><tr><td><span>1</span><td><a href=?p=2>2</a></table></tr>"
    assert column(revised_rows(table(header, row), table(header, row, pager)), "name") == NAMES[:6]


@pytest.mark.parametrize(
    "box", ["<h2>You may also like</h2><div>%s</div>", "<div class=related>%s</div>"]
)
@pytest.mark.parametrize(("before", "count"), [(cards(), 6), ("<p>No results found.</p>", 0)])
def test_suggestions_that_come_later_are_no_rows(box, before, count):
    assert len(revised_rows(cards(), before + box % cards(count=3, start=20))) == count


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (
            table("", "<td>{name}<td>${n}<td>1{n}"),
            table("", "<td>{name}<td>{n} kg<td>${n}<td>1{n}"),
        ),
        (table("", "<td>{name}<td>${n}<td>1{n}"), table("", "<td>{name}<td>1{n}<td>${n}")),
        (
            cards("<p>{name}ton</p><p>{name}s</p><p>1{n}</p>"),
            cards("<p>1{n}</p><p>{n} {name}s</p><p>{name}ton</p>"),
        ),
        (
            cards("<p>By {name}</p><p>By {name}s</p>"),
            cards("<p>By {name}</p>" * 2 + "<p>By X{name}</p>"),
        ),
        (
            cards("<p>By {name}</p><p>By {name}s</p>"),
            cards("<p>{name}</p><p>{n} m</p><p>X{name}</p>"),
        ),
    ],
)
def test_columns_that_move_with_nothing_to_name_them_fail_the_page(first, later):
    choice, _ = choose(html_page(first))
    assert revise(html_page(first), choice) is choice  # As in a crawl, its markup is then known.
    with pytest.raises(ExtractionError, match="no header or label says which is which"):
        revise(html_page(later), choice)


def test_new_keys_of_json_become_columns():
    first = [{"id": n, "maker": {"id": n}} for n in range(3)]
    later = [{"id": 7, "maker": {"id": 1, "town": "Leeds"}, "sale": True}]
    rows = revised_rows(json_page({"results": first}), json_page({"results": later}))
    assert rows == [{"id": 7, "maker_id": 1, "maker_town": "Leeds", "sale": True}]


def test_new_elements_of_a_feed_become_columns():
    def feed(more):
        entries = each(f"<item><title>{{name}}</title><guid>{{n}}</guid>{more}</item>", 3)
        return Page(SITE, f"<rss><channel>{entries}</channel></rss>", False)

    assert column(revised_rows(feed(""), feed("<bed>B{n}</bed>")), "bed") == ["B0", "B1", "B2"]


def test_a_page_like_the_last_needs_no_detection(monkeypatch):
    choice, _ = choose(html_page(cards()))
    revise(html_page(cards()), choice)
    monkeypatch.delattr("crawler.detection.accounting.read_elements")
    assert revise(html_page(cards(start=6)), choice) is choice
