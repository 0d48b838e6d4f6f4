"""Each value lands in its own column, as a person reads it."""

import pytest

from crawler.detection.tables import find_tables
from tests.detection.pages import NAMES, SITE, column, each, extract, html_page, rows_of

LINK = '<a href="/trees/{n}">{name}</a>'
SIX = NAMES[:6]


def table(header, cell, count=6):
    def row(n, name):
        return f"<tr><td>{LINK.format(n=n, name=name)}<td>{cell(n)}</tr>"

    return f"<table><tr><th>Name<th>{header}</tr>{each(row, count)}</table>"


@pytest.mark.parametrize(
    ("row", "header"),
    [
        ("<td>{n} kg<td>{name}<td>${n}", "<th>Weight<th>Name<th>Price"),
        ("<td>${n}<td>{name}", "<th>Price<th>Name"),
    ],
)
@pytest.mark.parametrize("tags", [{}, {"table": "section", "tr": "p", "td": "b", "th": "b"}])
def test_columns_go_by_their_headers(row, header, tags):
    def page(header, row):
        text = f"<table class=trees><tr>{header}</tr>{each(f'<tr>{row}</tr>')}</table>"
        if tags:
            text = text.replace("<td>", "</div><div>").replace("<th>", "</div><div>")
            text = text.replace("<tr></div>", "<div class=line>").replace("</tr>", "</div></div>")
        return html_page(text.replace("table", tags.get("table", "table")))

    (found,) = find_tables(page("<th>Name<th>Price", "<td>{name}<td>${n}"))
    assert extract(found, page(header, row)) == [
        {"name": SIX[n], "price": f"${n}"} for n in range(6)
    ]


@pytest.mark.parametrize(
    ("yes", "no", "values"),
    [
        ('<img src="/y.png" alt="True">', '<img src="/n.png" alt="False">', ["False", "True"]),
        ('<i class="fa" title="Yes"></i>', '<i class="fa" title="No"></i>', ["No", "Yes"]),
        ("<input type=checkbox checked disabled>", "<input type=checkbox disabled>", [False, True]),
        ('<i class="fa fa-check"></i>', '<i class="fa fa-times-circle"></i>', [False, True]),
    ],
)
def test_icons_and_tick_boxes_are_values(yes, no, values):
    rows = rows_of(table("Hardy", lambda n: yes if n % 2 else no))
    assert list(rows[0]) == ["name", "link", "hardy"]
    assert [row["hardy"] for row in rows] == values * 3


def test_a_grid_of_divs_is_named_by_its_column_headers():
    head = "<div role=columnheader><b>Tree</b></div><div role=columnheader><b>Height</b></div>"
    row = "<div role=row class=r><div role=gridcell>{name}</div><div role=gridcell>{n}</div></div>"
    grid = f"<div role=grid><div><div role=row>{head}</div></div><div>{each(row)}</div></div>"
    assert rows_of(grid)[1] == {"tree": SIX[1], "height": "1"}


def test_linked_labels_stay_apart_and_a_linked_count_is_a_value():
    def card(n, name):
        labels = "".join(f"<a href=?l={w}><b class=label>{w}</b></a> " for w in "xy"[: n % 3])
        count = f"<div class=talk><a href=/trees/{n}>1</a></div>" * (n in (2, 3))
        title = f"<h3>{LINK.format(n=n, name=name)}</h3><i>${n}0.50</i>"
        return f"<div class=c>{title}<span class=labels>{labels}</span>{count}</div>"

    values = rows_of(each(card))[2].values()
    assert "1" in values
    assert "x, y" in values or ["x", "y"] in list(values)


def test_icons_that_act_on_a_row_are_no_columns():
    icons = '<a href="/edit/{0}"><i class="fa fa-pen"></i></a><a><i class="fa fa-x"></i></a>'
    assert list(rows_of(table("", icons.format))[0]) == ["name", "link"]


def test_a_picture_is_named_by_its_header_however_it_is_loaded():
    ways = ('src="/{}.png"', 'src="/blank.gif" data-lazy-src="/{}.png"', 'data-src="/{}.png"')
    rows = rows_of(table("Photo", lambda n: f'<img alt="{NAMES[n]}" {ways[n % 3].format(n)}>'))
    assert column(rows, "photo") == [f"{SITE}/{n}.png" for n in range(6)]


def papers(n):
    agenda, minutes = (f'<a href="/{kind}/{n}">{kind}</a> ' for kind in ("Agenda", "Minutes"))
    return agenda * (n != 1) + minutes * (n != 2)


@pytest.mark.parametrize(
    "content",
    [
        table("Papers", papers),
        each(
            lambda n, name: f"<div class=day><h3>{name} {n}0</h3><b>May 1{n}</b>{papers(n)}</div>"
        ),
    ],
)
def test_a_missing_link_moves_no_other(content):
    rows = rows_of(content)[:3]
    assert column(rows, "agenda_link") == [f"{SITE}/Agenda/0", None, f"{SITE}/Agenda/2"]
    assert column(rows, "minutes_link") == [f"{SITE}/Minutes/0", f"{SITE}/Minutes/1", None]


@pytest.mark.parametrize("line", ["<p>%s</p>", "<div>%s</div>", "%s<br>"])
@pytest.mark.parametrize("missing", range(4))
@pytest.mark.parametrize("is_later", [False, True])
def test_a_missing_line_moves_no_other(line, missing, is_later):
    lines = ["{n} Long Lane", "555-010{n}", "tree{n}@shop.test", "Keeper {name}"]

    def page(short):
        def card(n, name):
            kept = (text for place, text in enumerate(lines) if (n, place) != (short, missing))
            inside = f"<h3>{LINK}</h3>" + "".join(line % text for text in kept)
            return f"<div class=card>{inside}</div>".format(n=n, name=name)

        return html_page(each(card))

    whole, short = extract(find_tables(page(None if is_later else 1))[0], page(1))[:2]
    for place, text in enumerate(lines):
        (name,) = (name for name in whole if whole[name] == text.format(n=0, name="Alder"))
        assert (short[name] or None) == (
            None if place == missing else text.format(n=1, name="Birch")
        )


@pytest.mark.parametrize("count", [20, 700])
def test_a_field_that_few_rows_have_is_a_column(count):
    def card(n, name):
        note = f"<small>Ships in {n} days</small>" * (n == 1)
        return f"<div class=card><h3>{LINK.format(n=n, name=name)}</h3><p>${n}</p>{note}</div>"

    assert "Ships in 1 days" in rows_of(each(card, count))[1].values()


def test_rows_behind_show_all_count():
    card = f"<div class=card><h3>{LINK}</h3><p>${{n}}</p></div>"
    folded = f"<div hidden>{each(card, 25, 5)}</div><button>Show all</button>"
    assert len(rows_of(f"<div>{each(card, 5)}{folded}</div>")) == 30


def test_hidden_data_and_actions_are_no_values():
    row = (
        '<tr><th><label class="screen-reader-text">Select {name}</label><input type=checkbox>'
        f'<td><strong>{LINK}</strong><div class="hidden"><div class="day">1{{n}}</div></div>'
        '<div class="row-actions"><a href="/e/{n}">Muokkaa</a> | <a href="/t/{n}">Roskiin</a></div>'
        '<td><a href="/by/ann">Ann</a>'
        '<td><a href="/trees/{n}/edit">Edit</a> <a href="/x?id={n}&_wpnonce=1">Trash</a></tr>'
    )
    header = "<tr><th><input type=checkbox><th>Name<th>Author<th>Actions</tr>"
    assert rows_of(f"<table>{header}{each(row)}</table>") == [
        {"name": SIX[n], "link": f"{SITE}/trees/{n}", "author": "Ann"} for n in range(6)
    ]


def test_a_rows_only_link_stays_whatever_its_words():
    rows = rows_of(
        each('<div class=card><h3>{name}</h3>${n}0 <a href="/buy/{n}">Details</a></div>')
    )
    assert column(rows, "link") == [f"{SITE}/buy/{n}" for n in range(6)]


def test_tags_make_one_column():
    def card(n, name):
        tags = "".join(f'<a href="/tag/{t}">{t}</a>' for t in ["old", "tall", "rare"][: n % 3 + 1])
        return f"<div class=card><h3>{LINK.format(n=n, name=name)}</h3><b>${n}</b>{tags}</div>"

    assert list(rows_of(each(card))[1].values())[3:] == [["old", "tall"]]


def test_a_pager_in_the_table_costs_no_row_with_a_badge():
    pager = "<tr><td colspan=2><table><tr><td><span>1</span><td><a href=?p=2>2</a></table></tr>"

    def page(badge):
        rows = each(f"<tr><td>{{name}} {badge}<td>1{{n}}</tr>")
        return html_page(f"<table id=grid><tr><th>Name<th>Age</tr>{rows}{pager}</table>")

    rows = extract(find_tables(page(""))[0], page("<span>New</span>"))
    assert column(rows, "age") == [f"1{n}" for n in range(6)]


CARD = f"<div class=card><h3>{LINK}</h3><p>${{n}}</p></div>"


@pytest.mark.parametrize(
    "box", ["<div><h2>You may also like</h2>%s</div>", "<div class=suggestions>%s</div>"]
)
def test_suggestions_are_no_rows(box):
    assert len(rows_of(f"<div class=results>{each(CARD)}</div>{box % each(CARD, 4, 20)}")) == 6
    assert find_tables(html_page(f"<p>No results found.</p>{box % each(CARD, 4)}")) == []


def test_beside_an_emptied_table_its_filters_are_no_list():
    filters = each('<li><a href="?s={name}">{name} <b>(1{n})</b></a></li>', 3)
    emptied = "<table><thead><tr><th>Name<th>Age<tbody><tr><td colspan=2>Ei puita.</table>"
    assert find_tables(html_page(f"<ul>{filters}</ul>{emptied}")) == []
