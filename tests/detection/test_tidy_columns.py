"""Each thing in a card has one column, and each column one thing."""

import pytest

from crawler.detection.choice import choose, revise
from crawler.detection.tables import find_tables
from crawler.extraction.page import Page
from tests.detection.pages import NAMES, SITE, column, each, extract, html_page, rows_of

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


@pytest.mark.parametrize(
    ("inside", "values"),
    [
        ('<b class="floor">1{n}F</b><p class="anchor">#1{n}</p>', ["11F"]),
        ('<b class="floor">1{n}F</b><p class="anchor">#2{n}</p>', ["11F", "#21"]),
        ('<b class="height">1{n}m</b><p class="weight">1{n}g</p>', ["11m", "11g"]),
        ('<b class="price">$1{n}</b><p class="anchor">#1{n}</p>', ["$11", "#11"]),
    ],
)
def test_only_a_row_s_number_in_two_notations_has_one_column(inside, values):
    assert list(rows_of(cards(inside))[1].values())[2:] == values


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("Tree code: K{n}", "K1"),
        ("Opens: 1{n}:30", "11:30"),
        ("{name}: tall", "Birch: tall"),
        ('{name}ton, <span class="county">Shire {n}</span>', "Birchton"),
    ],
)
def test_a_value_comes_without_its_label_and_its_separator(line, value):
    assert list(rows_of(cards(f'<p class="fact">{line}</p>'))[1].values())[2] == value


def test_a_later_value_without_the_label_is_read_whole():
    table = find_tables(html_page(cards('<p class="fact">Stock: {n}</p>')))[0]
    later = html_page(cards('<p class="fact">Back at 1{n}:30</p>'))
    assert extract(table, later)[1]["stock"] == "Back at 11:30"


def test_links_that_few_rows_list_are_one_list_of_names_and_one_of_addresses():
    kinds = each('<li><a href="/kinds/{name}">{name} {n}</a>,</li>', 3)
    text = cards(PRICE, 5) + cards(f'{PRICE}<ul class="kinds">{kinds}</ul>', 1, 5)
    assert list(rows_of(text)[5].values())[3:] == [
        ["Alder 0", "Birch 1", "Cedar 2"],
        [f"{SITE}/kinds/{name}" for name in NAMES[:3]],
    ]
    choice, _ = choose(html_page(text))
    later = html_page(cards(PRICE, 6) + cards(f'{PRICE}<ul class="kinds">{kinds}</ul>', 2, 6))
    assert revise(later, choice) == choice


def test_a_post_with_quotations_and_several_lines_is_one_text():
    quote = f'<div class="quote"><div class="who">{{name}} said:</div><p>{TEXT * 2}</p></div>'
    short = f'<div class="message">{quote}{TEXT * 2}</div>'
    long = f'<div class="message">{quote}Yes, {{name}}.<br>And {{n}} more.</div>'
    rows = rows_of(cards(short, 4) + cards(long, 2, 4))
    assert list(rows[5]) == ["title", "link", "message"]
    assert rows[5]["message"] == f"Fig said: {TEXT.format(name='Fig') * 2} Yes, Fig. And 5 more."


def test_a_first_post_that_is_built_apart_has_the_columns_of_the_replies():
    post = (
        '<div class="post"><div class="who"><a href="/people/{n}">{name}</a></div>'
        '<div class="col-9 @"><time>May 1{n}, 2024</time><p>$1{n}</p></div></div>'
    )
    subject = post.replace('<div class="who">', '<div class="subject">Roots</div><div class="who">')
    replies = (post.replace("@", kind) for kind in ("reply", "answer"))
    text = each(subject.replace("@", "opening"), 1) + "".join(
        each(f"<div>{reply}</div>", 2, start) for reply, start in zip(replies, (1, 3), strict=True)
    )
    page = html_page(f"<section>{text}</section>")
    assert find_tables(page)[0].items == "div.post"
    assert [sum(map(bool, row.values())) for row in rows_of(page)] == [5, 4, 4, 4, 4]
    assert len(rows_of(page)[0]) == 5


def book(n, name):
    more = f' <nobr><a href="/more/{n}">Read on</a></nobr>' * (n > 1)
    rest = f'<p class="author">by <a href="/by/{n}">A. {name}</a></p><p>{name}. {TEXT}{more}</p>'
    title = f'<p class="title"><a href="/books/{n}">The {name}</a></p>'
    return f'<tr><td><img src="/{n}.jpg"></td><td>{title}{rest * (n != 3)}</td></tr>'


def test_the_lines_of_a_record_are_no_rows_and_its_summary_has_one_column():
    rows = rows_of(f"<table>{each(book, 5)}</table>")
    assert column(rows, "title") == [f"The {name}" for name in NAMES[:5]]
    assert [bool(text) for text in column(rows, "description")] == [True] * 3 + [False, True]


@pytest.mark.parametrize("is_closed", [True, False])
def test_a_nav_with_most_of_the_text_is_a_menu_unless_the_title_is_in_it(is_closed):
    section = f'<li class="section"><a href="/s/{{n}}">All {{n}}0</a><p>{TEXT * 4}</p></li>'
    menu = f"<ul>{each(section, 8)}</ul></nav>" if is_closed else ""
    text = f"<body><nav>{menu}<h1>Trees</h1><div>{cards(PRICE, 4)}</div></body>"
    assert column(rows_of(Page(f"{SITE}/list", text, False)), "title") == NAMES[:4]


@pytest.mark.parametrize(("words", "count"), [("Learn More", 3), ("Last one", 4)])
def test_the_caption_of_most_rows_is_no_value_in_an_odd_one(words, count):
    usual = cards(f'{PRICE}<a href="#terms">Learn more</a>', 5)
    rows = rows_of(usual + cards(f'{PRICE}<span class="offer">{words}</span>', 1, 5))
    assert len(rows[5]) == count


def test_an_odd_first_row_does_not_take_the_name_of_a_full_column():
    shop = '<section class="shop">@<p class="code">K{n}</p></section>'
    odd = cards(shop.replace("@", '<b class="price">Ask us for a quotation</b>'), 1)
    usual = cards(shop.replace("@", "") + '<div class="sale"><p>$1{n}</p><i>{n}0</i></div>', 6, 1)
    assert rows_of(odd + usual)[1]["price"] == "$11"
