"""Lists of cards, terms and lines, and pages that have no list."""

import random

import pytest

from crawler.detection.tables import find_tables, why_no_table
from crawler.extraction.page import Page
from tests.detection.pages import NAMES, SITE, column, each, extract, html_page, rows_of

LINK = '<a href="/trees/{n}">{name}</a>'
SIX = NAMES[:6]
LINKS = [f"{SITE}/trees/{n}" for n in range(6)]
SENTENCES = "It grows by water, and its roots hold the bank together through the winter. " * 3
PARAGRAPH = f"<p>{SENTENCES} See {LINK} for more on this.</p>"


def test_a_badge_shifts_nothing_and_clutter_is_left_out():
    def card(n, name):
        return (
            f'<div class="tree css-1x2y3z">{"<span>New</span>" * (n == 4)}<img src="/{n}.png">'
            f"<h3>{LINK.format(n=n, name=name)}</h3><span>${n}.50</span><p></p>"
            f'<button>Add to cart</button><a href="/trees/{n}">Read more</a></div>'
        )

    page = html_page("".join(f'<div class="row">{each(card, 3, start)}</div>' for start in (0, 3)))
    assert rows_of(page) == [
        {"image": f"{SITE}/{n}.png", "title": SIX[n], "link": LINKS[n], "price": f"${n}.50"}
        for n in range(6)
    ]
    assert find_tables(page)[0].items == "div.tree"


def test_classes_and_microdata_name_columns_and_make_short_selectors():
    card = (
        '<li class="col-4"><article class="product post-{n}483">'
        '<img data-src="/{n}.png" src="/-.gif">'
        '<h3><a href="/trees/{n}" title="{name} and its kin">{name} and ...</a></h3>'
        '<p class="product__height sc-bdVaJa">{n} m</p><b itemprop="brand">{name} Ltd</b></article>'
    )
    (table,) = find_tables(html_page(f"<ol>{each(card)}</ol>"))
    assert table.items == "article.product"
    assert table.fields == {
        "image": "img::attr(src)",
        "title": "h3 a::attr(title)",
        "link": "h3 a::attr(href)",
        "height": ".product__height",
        "brand": '[itemprop="brand"]',
    }


@pytest.mark.parametrize(
    "pair",
    [
        "<dt>{}</dt><dd>{}</dd>",
        "<b>{}:</b> {}<br>",
        "{}: {}<br>",
        "<p><strong>{}:</strong> {}</p>",
        "<div><div>{}</div><div>{}</div></div>",
    ],
)
def test_labels_name_and_align_values(pair):
    def card(n, name):
        facts = pair.format("Height", f"{n} m") * (n != 1) + pair.format("Origin", f"Land {n}")
        return f'<div class="card"><h3>{LINK.format(n=n, name=name)}</h3><dl>{facts}</dl></div>'

    rows = rows_of(each(card))
    assert column(rows, "height") == ["0 m", None, "2 m", "3 m", "4 m", "5 m"]
    assert column(rows, "origin") == [f"Land {n}" for n in range(6)]


def test_a_term_without_a_definition_borrows_none():
    terms = each(lambda n, name: f"<dt>{name}</dt>" + f"<dd>Tree number {n}</dd>" * (n != 4))
    assert rows_of(f"<dl>{terms}</dl>")[3:] == [
        {"title": "Damson", "description": "Tree number 3"},
        {"title": "Elm", "description": None},
        {"title": "Fig", "description": "Tree number 5"},
    ]


@pytest.mark.parametrize(
    ("record", "around"),
    [
        ("<h3>LINK</h3><p>T-10{n}</p>", "div"),
        ("T-10{n} LINK<br>", "p"),
        ("<b>T-10{n}</b><br>LINK<br><br>", "div"),
        ("<p><b>T-10{n}</b></p><p>LINK</p><p>{name}: " + SENTENCES + "</p>", "div"),
        ("<p>LINK T-10{n}</p><blockquote>{name}: " + SENTENCES + "</blockquote>", "div"),
        ("<b>Tree:</b> LINK<br><b>Number:</b> T-10{n}<hr>", "div"),
        ("<dt>Tree</dt><dd>LINK</dd><dt>Number</dt><dd>T-10{n}</dd>", "dl"),
    ],
)
def test_records_that_no_element_holds(record, around):
    rows = rows_of(f"<{around}>{each(record.replace('LINK', LINK))}</{around}>")
    assert column(rows, "link") == LINKS
    assert all({SIX[n], f"T-10{n}"} <= set(row.values()) for n, row in enumerate(rows))


def test_sections_are_not_rows():
    entry = '<li><a href="/trees/{n}">Growing the {name}</a></li>'
    years = [(2024, 1, 0), (2023, 7, 1), (2022, 4, 8)]
    content = "".join(f"<div><h2>{y}</h2><ul>{each(entry, *span)}</ul></div>" for y, *span in years)
    assert column(rows_of(content), "section") == ["2024"] + ["2023"] * 7 + ["2022"] * 4


def test_a_marked_word_and_a_body_stay_whole():
    def post(n, name):
        title = f"<b>Tree</b> of {name}" if n % 2 else f"{name} <b>tree</b> care"
        body = each(f"<p>{{n}} {SENTENCES}</p>", n + 1)
        return f'<article><div class="title">{title}</div><div class="body">{body}</div></article>'

    rows = rows_of(each(post))
    assert column(rows, "title")[:2] == ["Alder tree care", "Tree of Birch"]
    assert [row["body"].count("winter") for row in rows] == [3, 6, 9, 12, 15, 18]


def test_a_longer_list_in_the_sidebar_comes_second():
    posts = each(f"<article><h2>{LINK}</h2><time>2024-05-0{{n}}</time>{PARAGRAPH}</article>", 3)
    months = each('<li><a href="/archive/{n}">May 20{n}</a> ({n})</li>', 40, start=10)
    tables = find_tables(html_page(f"{posts}<aside><ul>{months}</ul></aside>"))
    assert [table.row_count for table in tables] == [3, 40]


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (html_page(each(f"<h2>{{name}}</h2>{PARAGRAPH * 2}", 4)), "running text"),
        (html_page(each(f"<section><h2>{{name}}</h2>{PARAGRAPH}</section>", 4)), "running text"),
        (
            html_page(f"{each(PARAGRAPH)}<aside>{each(f'<p>{LINK} May {{n}}, 2024</p>')}</aside>"),
            "running text",
        ),
        (html_page("<p>No results.</p>"), "menus"),
        (
            html_page(
                f"<form>{each('<div><label>{name}</label><input type=password></div>', 3)}"
                f"<ul>{each('<li><a href=/{n}>Forgot your {name} word?</a></li>', 3)}</ul></form>"
            ),
            "a login page",
        ),
        (Page(SITE, '<div id="root"></div><script src="/app.js"></script>', False), "JavaScript"),
        (Page(SITE, '<frameset><frame src="/inner"></frameset>', False), "'/inner'"),
        (Page(SITE, "", False), "empty"),
    ],
)
def test_no_list_is_invented(page, reason):
    assert find_tables(page) == []
    assert reason in why_no_table(page)


def test_selectors_found_in_any_markup_run():
    pieces = [
        *("<tr>", "<td>", "<td rowspan=3>", "<th colspan=9999999>", "<table>", "<dt>", "<dd>"),
        *("<o:p>x{n}</o:p>", "<b>Key:</b>", "<br>", "<div hidden>", "</div>", "&nbsp;", "<h2>"),
        *('<p class="a:b 1x é">', LINK, "{name} {n}", '<x"y>', '<label>A "q":</label>', "<li>"),
    ]
    chance, found = random.Random(5), 0
    for _ in range(150):
        page = html_page(each("".join(chance.choices(pieces, k=6)), chance.randrange(2, 9)))
        for table in find_tables(page):
            found += 1
            assert any(any(row.values()) for row in extract(table, page))
    assert found > 5


def test_tags_that_nest_without_end_are_no_trouble():
    assert find_tables(html_page("<div>x" * 3000)) == []


def test_rows_that_an_editor_wrapped_differently_are_one_list():
    entry = f"<li>{LINK} - T-10{{n}}</li>"
    wrapped = f"<li><font>{LINK} - T-10{{n}}</font></li>"
    rows = rows_of(
        f"<ul>{each(entry, 3)}</ul><b><font><ul><font>{each(entry, 1, 3)}</font></ul></font></b>"
        f"<div><ul>{each(entry, 1, 4)}{each(wrapped, 1, 5)}</ul></div>"
    )
    assert rows == [{"title": SIX[n], "link": LINKS[n], "info": f"- T-10{n}"} for n in range(6)]


def test_paragraphs_after_the_fields_make_one_column():
    def card(n, name):
        body = each(f"<p>{name} {{n}} {SENTENCES}</p>", n + 1)
        return f'<div class="card"><h3>{LINK.format(n=n, name=name)}</h3>{body}</div>'

    rows = rows_of(each(card))
    assert list(rows[0]) == ["title", "link", "description"]
    assert [row["description"].count("winter") for row in rows] == [3, 6, 9, 12, 15, 18]
