"""Values with the same tag or class stay apart, also where only a later page has both."""

import pytest

from tests.detection.pages import column, each, rows_of
from tests.detection.test_revision import TITLE, revised_rows

AMOUNT = '<span class="amount">${}.50</span>'
FEATURES = [("bed", 1), ("bath", 20), ("car", 40)]


def cards(inside, start=0):
    def card(n, name):
        return f'<div class="card">{TITLE.format(n=n, name=name)}{inside(n)}</div>'

    return each(card, 6, start)


def priced(on_sale):
    def price(n):
        reduced = f"<del>{AMOUNT.format(n + 60)}</del> <ins>{AMOUNT.format(n + 20)}</ins>"
        return f'<span class="price">{reduced if n in on_sale else AMOUNT.format(n + 20)}</span>'

    return cards(price)


def test_a_struck_price_is_the_old_one():
    rows = rows_of(priced([1, 4]))
    assert column(rows, "amount") == [f"${n}.50" for n in range(20, 26)]
    assert column(rows, "old_price") == [None, "$61.50", None, None, "$64.50", None]


@pytest.mark.parametrize("on_sale", [[1], [1, 4], range(6)])
def test_a_sale_on_a_later_page_leaves_the_price_its_column(on_sale):
    rows = revised_rows(priced([]), priced(on_sale))
    assert column(rows, "price") == [f"${n}.50" for n in range(20, 26)]
    assert column(rows, "old_price") == [
        f"${n + 60}.50" if n in on_sale else None for n in range(6)
    ]


def test_a_later_badge_does_not_take_the_column_of_another():
    def badges(new):
        extra, usual = '<span class="badge bg-danger">New</span> ', '<span class="badge bg-info">'
        return cards(lambda n: f"{extra * (n == new)}{usual}Kind {n % 4}</span>")

    rows = revised_rows(badges(None), badges(2))
    assert column(rows, "badge") == [f"Kind {n % 4}" for n in range(6)]
    assert column(rows, "badge_2") == [None, None, "New", None, None, None]


def test_a_line_does_not_stand_in_for_one_that_has_its_class():
    def lines(lacking):
        text, by = (
            '<p class="text">Words on {} here.</p>',
            '<p class="text"><small>By {}</small></p>',
        )
        return cards(lambda n: text.format(n) * (n != lacking) + by.format("abcdef"[n] * 3))

    row = revised_rows(lines(None), lines(2))[2]
    assert (row["info"], row["info_2"]) == (None, "By ccc")


@pytest.mark.parametrize(
    "feature",
    [
        '<span><i class="fa fa-{0}"></i> {1}</span>',
        '<span>{1} <i class="fa-solid fa-{0} fa-fw"></i></span>',
        '<i class="bi bi-{0}"></i> {1} ',
    ],
)
@pytest.mark.parametrize("is_later", [False, True])
def test_icons_label_their_numbers(feature, is_later):
    def homes(lacking):
        def features(n):
            own = [feature.format(icon, first + n) for icon, first in FEATURES[n == lacking :]]
            return f"<div>{''.join(own)}</div>"

        return cards(features)

    rows = revised_rows(homes(None), homes(2)) if is_later else rows_of(homes(2))
    assert column(rows, "bed") == ["1", "2", None, "4", "5", "6"]
    assert column(rows, "bath") == [f"{n}" for n in range(20, 26)]


def test_a_name_in_another_colour_keeps_its_column():
    def poster(n):
        kind = "username-coloured" if n in (1, 4) else "username"
        name = f'<a class="{kind}" href="/user?u={n}">Member {n}{n}</a>'
        return f'<p>{name} <a href="/post/{n}">Last post of {n}</a></p>'

    names = [f"Member {n}{n}" for n in range(6)]
    rows = rows_of(cards(poster))
    assert [column(rows, name) for name in rows[0] if "Member" in str(column(rows, name))] == [
        names
    ]


def test_the_name_of_an_icon_is_no_part_of_a_cell():
    row = '<tr><td>{name}<td><span class="material-icons">attach_money</span>4{n}'
    rows = rows_of(f"<table><tr><th>Name<th>Cost{each(row)}</table>")
    assert column(rows, "cost") == [f"4{n}" for n in range(6)]
