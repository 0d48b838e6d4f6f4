"""A missing value never moves another, and a record that cannot be a row is never just left out."""

import pytest

from crawler.detection.choice import choose, revise
from crawler.extraction import ExtractionError
from crawler.extraction.page import Page
from tests.detection.pages import NAMES, SITE, column, each, html_page, rows_of
from tests.detection.test_revision import revised_rows

TITLE = '<h3><a href="/trees/{n}">{name}</a></h3>'
CARD = f'<div class="card">{TITLE}@</div>'
LINES = ["{name} {name}son", "{name} {name}s", "{name}ton"]
BUILDS = [  # A record, and each of its lines.
    (CARD, "<p>@</p>"),
    (CARD, '<div class="meta">@</div>'),
    (CARD, "<span>@</span> "),
    (CARD, "<div><i></i><p>@</p></div>"),
    (CARD, "@<br>"),
    (CARD, '<a href="/people/@">@</a><br>'),
    (CARD, "<div><p>@</p><p></p></div>"),
    (CARD.replace("@", "<p>@</p>"), "@<br>"),
    (CARD.replace("@", "@<p>${n}.50</p>"), "<p>@</p>"),
    (CARD.replace("@", "@<p>19{n}</p>"), "<p>@</p>"),
    (CARD.replace("@", "<p>Pages: 1{n}0</p>@"), "<p>@</p>"),
    (f"{TITLE}@", "<p>@</p>"),
    (f"{TITLE}@<p>${{n}}.50</p>", "<p>@</p>"),
    (f"{TITLE}@", "@<br>"),
]


def books(record, line, lacking=(), lines=LINES):
    """The rows with the numbers in `lacking` have no second line."""

    def book(n, name):
        own = lines[:1] + lines[2:] if n in lacking else lines
        inside = "".join(line.replace("@", text) for text in own)
        return record.replace("@", inside).format(n=n, name=name)

    return each(book, 8)


@pytest.mark.parametrize(("record", "line"), BUILDS)
def test_lines_of_which_a_row_lacks_one_share_a_column(record, line):
    rows = rows_of(books(record, line, [2]))
    assert rows[1]["info"] == ["Birch Birchson", "Birch Birchs", "Birchton"]
    assert rows[2]["info"] == ["Cedar Cedarson", "Cedarton"]


@pytest.mark.parametrize("lacking", [[2], range(8)])
@pytest.mark.parametrize(("record", "line"), BUILDS)
def test_a_later_row_that_lacks_a_line_has_the_others_apart(record, line, lacking):
    row = revised_rows(books(record, line), books(record, line, lacking))[2]
    assert row["unplaced"] == ["Cedar Cedarson", "Cedarton"]
    assert [row["info"], row["info_2"], row["info_3"]] == [None] * 3
    assert row["title"] == "Cedar"


@pytest.mark.parametrize(("record", "line"), BUILDS)
def test_a_later_row_with_a_line_more_fails_the_page(record, line):
    with pytest.raises(ExtractionError, match="which is which"):
        revised_rows(books(record, line, range(8)), books(record, line, range(1, 8)))


def test_many_lines_and_boxes_of_several_have_no_sure_place_either():
    lines = [f"{{name}}{letter} {letter}{{name}}" for letter in "abcdefghij"]
    assert len(rows_of(books(CARD, "<p>@</p>", [2], lines))[2]["info"]) == 9
    boxes = rows_of(books(CARD, "<div><p>@</p><p>@ too</p></div>", [2], LINES[::-1]))
    assert boxes[2]["info"] == ["Cedarton Cedarton too", "Cedar Cedarson Cedar Cedarson too"]


def test_a_passage_does_not_take_the_place_of_a_missing_line():
    passage = "The {name} grows by the road. " * 7
    rows = rows_of(books(CARD, "<p>@</p>", [2], ["", "{name}son", passage]).replace("<p></p>", ""))
    assert [list(row.values())[2][0][:9] for row in rows[1:3]] == ["Birchson", "The Cedar"]


def test_a_picture_between_the_lines_after_a_heading_fails_the_page():
    first = books(f"{TITLE}@", "<p>@</p>")
    later = first.replace("Cedarson</p>", 'Cedarson</p><img src="/cedar.jpg">')
    with pytest.raises(ExtractionError, match="which is which"):
        revised_rows(first, later)


@pytest.mark.parametrize("last", ['<a href="/{n}.pdf">Get {name}</a>', "The {name} grows. " * 12])
def test_a_link_or_a_passage_after_a_heading_takes_no_place_of_a_line(last):
    row = rows_of(books(f"{TITLE}@<p>{last}</p>", "<p>@</p>", [2]))[2]
    (lines,) = (value for value in row.values() if isinstance(value, list))
    assert lines[:-1] == ["Cedar Cedarson", "Cedarton"]
    assert (f"{SITE}/2.pdf" in row.values()) == ("href" in last)


def test_a_lone_line_that_gets_a_second_shares_its_column():
    choice, _ = choose(html_page(books(CARD, "<p>@</p>", lines=LINES[2:])))
    wider = revise(html_page(books(CARD, "<p>@</p>", lines=LINES[1:])), choice)
    assert wider.keys() == choice.keys()
    assert wider["field.info"].endswith("::all")


def test_lines_that_share_a_column_keep_their_links():
    lines = [
        '{name} <a href="/{n}/by">{name}son</a>',
        '{name}s <a href="/{n}/at">{name}y</a>',
        "X{name}",
    ]
    rows = rows_of(books(CARD, "<p>@</p>", [2], lines))
    assert [f"{SITE}/1/by", f"{SITE}/1/at"] in rows[1].values()


def test_links_go_by_their_folders():
    lines = [f'<a href="/{kind}/{{n}}">{{name}}{kind}</a>' for kind in ("son", "press", "ton")]
    whole, short = (books(CARD, "@<br>", lacking, lines) for lacking in ([], [2]))
    for rows in (rows_of(short), revised_rows(whole, short)):
        texts = [value for name, value in rows[2].items() if "link" not in name]
        assert texts == ["Cedar", "Cedarson", None, "Cedarton"]


def reports(unlinked=None):
    line = '<a href="/{n}.pdf">Report on the {name} wood</a><br>'
    bare = "Report on the {name} wood<br>"
    return each(lambda n, name: (bare if n == unlinked else line).format(n=n, name=name), 8)


@pytest.mark.parametrize("unlinked", [0, 2, 7])
@pytest.mark.parametrize("is_first_page", [True, False])
def test_a_line_without_a_link_fails_the_page(unlinked, is_first_page):
    first, later = (f"<p>{reports(n)}</p>" for n in (unlinked if is_first_page else None, unlinked))
    with pytest.raises(ExtractionError, match=f"without a link.*{NAMES[unlinked]}"):
        revised_rows(first, later)


@pytest.mark.parametrize(
    "around", ["Reports:<br>@", "<b>Reports</b><br>@", "Read these.<br>@", "@<br>Updated daily"]
)
def test_words_around_the_links_are_no_row(around):
    page = f"<p>{around.replace('@', reports())}</p>"
    assert column(revised_rows(page, page), "link") == [f"{SITE}/{n}.pdf" for n in range(8)]


@pytest.mark.parametrize("tag", ['div class="card"', 'span class="card"', "article"])
@pytest.mark.parametrize("unclosed", [[2], [4, 5], range(8)])
def test_cards_that_are_not_closed_give_no_table(tag, unclosed):
    def card(n, name):
        end = "" if n in unclosed else f"</{tag.split()[0]}>"
        return f'<{tag}>{TITLE}<b class="price">${n}</b>{end}'.format(n=n, name=name)

    assert not choose(html_page(each(card, 8)))[0]


def test_unclosed_cards_on_a_later_page_give_their_rows_or_fail_it():
    card = CARD.replace("@", '<b class="price">${n}</b>')
    first, later = each(card, 8), each(card.removesuffix("</div>"), 8)
    rows = revised_rows(first, Page(SITE, later, False))
    assert column(rows, "price") == [f"${n}" for n in range(8)]
    with pytest.raises(ExtractionError, match="not closed"):
        revised_rows(first, later)  # The last cards take in the pager and the footer.
