"""Each thing in a card has one column, and each column one thing."""

import pytest

from tests.detection.pages import NAMES, SITE, column, each, rows_of

TITLE = '<h3><a href="/trees/{n}">{name}</a></h3>'
PRICE = "<p>$1{n}</p>"
TEXT = "The {name} grows by water, and its roots hold the bank together through the winter."


def cards(inside, count=6, start=0, title=TITLE):
    return each(f'<div class="card">{title}{inside}</div>', count, start)


@pytest.mark.parametrize(
    "again",
    [
        '<a href="/trees/{n}#more-{n}">Read on</a>',
        f'<a href="{SITE}/trees/{{n}}">Read on</a>',
        '<div><b class="label">Offer</b><a href="/trees/{n}"><i></i></a></div>',
        f"<cite>{SITE}/trees/{{n}}</cite>",
        '<meta itemprop="mainEntityOfPage" content="/trees/{n}">',
    ],
)
def test_a_page_that_is_named_twice_has_one_column(again):
    assert list(rows_of(cards(PRICE + again))[1].values()) == ["Birch", f"{SITE}/trees/1", "$11"]


@pytest.mark.parametrize("other", ["http://mirror.test/files/trees/", "/maps/"])
def test_another_page_with_the_same_name_keeps_its_column(other):
    assert len(rows_of(cards(f'{PRICE}<a href="{other}{{n}}">See</a>'))[1]) == 4


def test_of_a_value_that_is_said_twice_the_labelled_one_stays():
    twice = '<i class="x-size">{n} m</i><div><p>Height: {n} m</p><p>Bed: B{n}</p></div>'
    assert list(rows_of(cards(twice))[1].items())[2:] == [("height", "1 m"), ("bed", "B1")]


@pytest.mark.parametrize(
    ("pieces", "values"),
    [
        ("<span>1{n}</span><br>May<br>201{n}", ["11 May 2011"]),
        ('<div class="whole">{n}</div> <div class="part">,{n}</div>', ["1,1"]),
        ("<span>2024.05.1{n}</span> - <span>06.1{n}</span>", ["2024.05.11 - 06.11"]),
        (
            "The {name} grows by water, and its roots hold <b>bank {n}</b> up to {n} m.",
            ["The Birch grows by water, and its roots hold bank 1 up to 1 m."],
        ),
        (
            '<a rel=tag href="/t/{n}">Tall {n}</a>, <a rel=tag href="/t/u{n}">Useful {n}</a>',
            [["Tall 1", "Useful 1"]],
        ),
        ("<span>May 1{n}, 2024</span> <span>{n}00</span>", ["May 11, 2024", "100"]),
        ("<span>24-10{n}</span> - <span>{name}ton</span>", ["24-101", "Birchton"]),
    ],
)
def test_the_pieces_of_one_value_stay_together(pieces, values):
    assert list(rows_of(cards(f'<div class="fact">{pieces}</div>'))[1].values())[2:] == values


def test_a_reduced_price_stands_in_for_the_plain_one():
    plain = '<span class="regular">$2{n}</span>'
    reduced = '<p class="before">$2{n}</p><p class="special">$1{n}</p>'
    rows = rows_of(cards(plain, 4) + cards(reduced, 2, 4))
    assert column(rows, "price") == ["$20", "$21", "$22", "$23", "$14", "$15"]
    assert column(rows, "before") == [None] * 4 + ["$24", "$25"]


def test_a_row_of_another_build_shares_the_title_and_the_link():
    other = '<div class="lead"><h2><a href="/trees/{n}">{name}</a></h2></div>'
    rows = rows_of(cards(PRICE, 1, title=other) + cards(PRICE, 5, 1))
    assert rows == [
        {"title": NAMES[n], "link": f"{SITE}/trees/{n}", "price": f"$1{n}"} for n in range(6)
    ]


def test_what_an_editor_put_into_a_text_is_part_of_it():
    plain = f'<div class="body"><p>{TEXT}</p></div>'
    rich = (
        f'<div class="body"><h4>News</h4><p>{TEXT} <img src="/smile{{n}}.gif"></p>'
        '<ul><li>Ask <a href="/people/{n}">us</a></li></ul></div>'
    )
    rows = rows_of(cards(plain, 5) + cards(rich, 1, 5))
    assert list(rows[5]) == ["title", "link", "body"]
    assert rows[5]["body"] == f"News {TEXT.format(name='Fig')} Ask us"


@pytest.mark.parametrize(("title", "link"), [(TITLE, "/trees/1"), ("<h3>{name}</h3>", "/Birch/1")])
def test_a_link_in_a_passage_is_a_column_only_if_the_row_has_no_other(title, link):
    body = f'<div class="body"><p>{TEXT * 2} <a href="/{{name}}/{{n}}">See</a> {TEXT}</p></div>'
    row = rows_of(cards(PRICE + body, title=title))[1]
    assert [value for value in row.values() if SITE in value] == [SITE + link]


def test_the_chapters_of_a_long_post_are_no_rows():
    chapter = f'<h2>{{n}}. {{name}}</h2><p>{TEXT * 4}</p><p>See <a href="/on/{{n}}">it</a></p>'
    post = f"<article>{TITLE}<time>May 1{{n}}, 2024</time><div>@</div></article>"
    posts = each(post, 1).replace("@", each(chapter, 12)) + each(post.replace("@", TEXT * 9), 3, 1)
    assert column(rows_of(posts), "title") == NAMES[:4]
