"""Rows that are one line of links and text, as wikis and code browsers write them."""

import pytest

from crawler.detection.choice import choose, revise
from crawler.detection.controls import may_change_something
from tests.detection.pages import NAMES, SITE, column, each, html_page, rows_of


def test_a_list_in_a_box_that_is_named_after_its_pager_is_found():
    rows = each(
        '<li><a href="/rev/{n}">Revision {n} of the page on the {name}</a> '
        '<a href="/user/{n}">The keeper of the {name} in the north wood</a> '
        '<span class="size">1{n}0 bytes</span> <span class="note">Pruned {name}</span></li>',
        8,
    )
    legend = "<p>Choose two revisions and press the button to compare them.</p>" * 3
    found = rows_of(f'{legend}<section class="pager-body"><ul>{rows}</ul></section>')
    assert column(found, "size") == [f"1{n}0 bytes" for n in range(8)]


def members():
    def row(n, name):
        group = ' (<a href="/wardens">warden</a>)' * (n % 3 == 0)
        return f'<li><a href="/u/{n}">{name} Smith</a>{group} (Joined 1{n} May 2021)</li>'

    return rows_of(f"<ul>{each(row, 8)}</ul>")


def test_brackets_in_some_rows_do_not_split_a_column():
    dates = [date.lstrip(") ") for date in column(members(), "date")]
    assert dates == [f"(Joined 1{n} May 2021)" for n in range(8)]


def test_a_linked_group_that_some_rows_are_in_is_kept():
    assert ["warden" in row.values() for row in members()] == [n % 3 == 0 for n in range(8)]


def test_a_row_that_has_its_link_twice_does_not_turn_the_links_into_tags():
    def row(n, name):
        marks = '<a href="/commit?id=0">tip</a> <a href="/log">main</a>' * (n == 0)
        return f'<tr><td><a href="/commit?id={n}">Plant the {name}</a> {marks}<td>1{n}</tr>'

    rows = rows_of(f"<table><tr><th>Message<th>Lines</tr>{each(row)}</table>")
    assert column(rows, "link") == [f"{SITE}/commit?id={n}" for n in range(6)]


@pytest.mark.parametrize("hit", ['<span class="searchmatch">Oak</span>', "<mark>Oak</mark>"])
def test_the_word_that_a_search_found_stays_in_its_text(hit):
    row = '<li><h3><a href="/t/{n}">{name}</a></h3><div class="excerpt">HIT beside the {name}</div>'
    rows = rows_of(f"<ul>{each(row.replace('HIT', hit))}</ul>")
    assert column(rows, "excerpt") == [f"Oak beside the {name}" for name in NAMES[:6]]


def test_a_date_that_starts_with_its_time_is_kept_where_all_rows_have_the_same():
    row = '<li><span>09:30, 4 May 2021</span> <a href="/t/{n}">Planted the {name}</a> 1{n} m</li>'
    assert column(rows_of(f"<ul>{each(row)}</ul>"), "date") == ["09:30, 4 May 2021"] * 6


def test_a_title_excuses_a_verb_in_its_slug_but_not_one_that_stands_alone():
    assert not may_change_something("/people/mark-twain", "Mark Twain")
    assert may_change_something("/trees/7/delete", "Delete Alder")


def test_links_that_touch_in_a_cell_are_not_run_together():
    row = (
        '<tr><td>1{n}<td><a class="post" href="/p/{n}">{name}</a>'
        '<a class="preview" href="/v/{n}">View it</a></tr>'
    )
    rows = rows_of(f"<table><tr><th>Votes<th>Post</tr>{each(row)}</table>")
    assert column(rows, "post") == NAMES[:6]


@pytest.mark.parametrize(
    ("start", "row"),
    [
        ('<pre><a href="?C=N">Name</a> <a href="?C=S">Size</a><hr>', "{}  {}  {}\n"),
        ("<table><tr><th>Name<th>Changed<th>Size", "<tr><td>{}<td>{}<td>{}"),
        ("<ul>", "<li>{}</li>"),
    ],
)
def test_the_parent_folder_is_no_file_where_it_is_linked_from_the_root(start, row):
    way_up = row.format('<a href="/pub/">Parent Directory</a>', "", "-")
    files = each(row.format('<a href="{name}.txt">{name}.txt</a>', "2021-05-1{n} 09:30", "{n}K"))
    page = html_page(start + way_up + files + "</pre></table></ul>")
    assert column(rows_of(page), "link") == [f"{SITE}/{name}.txt" for name in NAMES[:6]]
    choice, _ = choose(page)
    assert revise(page, choice) == choice
