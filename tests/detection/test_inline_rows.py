"""Rows that are one line of links and text, as wikis and code browsers write them."""

import pytest

from crawler.detection.choice import choose, revise
from crawler.detection.controls import may_change_something
from crawler.detection.details import own_page_link
from crawler.detection.edges import trimmed
from crawler.detection.table import Table
from tests.detection.pages import NAMES, SITE, column, each, extract, html_page, rows_of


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
    assert column(members(), "date") == [f"(Joined 1{n} May 2021)" for n in range(8)]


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


def table_of(*contents):
    """Return the rows of all pages, as the choice reads them once each page has widened it."""
    pages = [html_page(content) for content in contents]
    choice, _ = choose(pages[0])
    for page in pages:
        choice = revise(page, choice)
    assert revise(pages[-1], choice) is choice
    fields = {name[6:]: selector for name, selector in choice.items() if name != "items"}
    return [row for page in pages for row in extract(Table(choice["items"], fields, 0), page)]


def roll(groups, start=0, mark=' class="member"'):
    def row(n, name):
        links = [f'<a href="/groups/{group}">{group}</a>' for group in groups.get(n, ())]
        listed = f" ({', '.join(links)})" if links else ""
        return f'<li><a{mark} href="/u/{n}">{name} Smith</a>{listed} (Joined {n + 1} May 2021)</li>'

    return f"<ul>{each(row, 8, start)}</ul>"


@pytest.mark.parametrize("mark", ["", ' class="member"'])
@pytest.mark.parametrize(
    "groups",
    [
        {9: ["warden"]},
        {2: ["warden"], 11: ["ranger"]},
        {9: ["warden", "ranger", "guide"]},
        {1: ["warden"], 4: ["warden"], 9: ["guide", "ranger", "warden"]},
        {1: ["warden", "ranger"], 4: ["warden"], 9: ["guide"]},
    ],
)
def test_optional_links_in_brackets_fill_one_column_and_leave_the_next_whole(groups, mark):
    rows = table_of(roll(groups, 0, mark), roll(groups, 8, mark))
    assert column(rows, "date") == [f"(Joined {n + 1} May 2021)" for n in range(16)]
    texts = [name for name in rows[0] if "link" not in name and name != "date"]
    _, listed = texts
    found = [[cell] if isinstance(cell, str) else cell for cell in column(rows, listed)]
    assert found == [groups.get(n) for n in range(16)]


def test_a_comma_before_an_optional_link_is_no_part_of_the_text():
    def towns(start):
        def row(n, name):
            shire = ', <a class="shire" href="/shires/kent">Kent</a>' * (n > 9)
            return f'<li><a class="tree" href="/t/{n}">The old {name}</a> {name}ton{shire}</li>'

        return f"<ul>{each(row, 8, start)}</ul>"

    assert column(table_of(towns(0), towns(8)), "info") == [f"{name}ton" for name in NAMES * 2]


@pytest.mark.parametrize(
    ("selector", "value"),
    [("p::text", "Leeds"), ("./p/text()[2]", "Leeds"), ('./p[.//text()[. = "1"]]', "1 Leeds,")],
)
def test_only_a_bare_text_is_trimmed(selector, value):
    page = html_page('<div class="town"><p> <b>1</b> Leeds, </p></div>')
    assert extract(Table(".town", {"town": trimmed(selector)}, 1), page) == [{"town": value}]


def test_a_tag_that_one_row_has_keeps_its_words():
    def row(n, name):
        tag = '<span class="marks"><a class="release" href="/tag?h=v2">v2</a></span>' * (n == 3)
        return f'<tr><td><a href="/commit?id={n}">Plant the {name}</a>{tag}<td>1{n}</tr>'

    rows = rows_of(f"<table><tr><th>Message<th>Lines</tr>{each(row)}</table>")
    assert ["v2" in row.values() for row in rows] == [n == 3 for n in range(6)]


def history(*days):
    entry = (
        '<li><span class="tools"><a href="/w?diff=99&id={n}">cur</a> <a href="/w?diff={n}">prev</a>'
        '</span> <a class="when" href="/w?id={n}">09:{n}, 4 May 2021</a> <span class="who">{name}'
        '</span> <span class="size">{n}0 bytes</span> <span class="note">Cut {name}</span></li>'
    )
    return "".join(f"<h4>Day {n}</h4><ul>{each(entry, count, n)}</ul>" for n, count in days)


@pytest.mark.parametrize("count", [1, 2])
def test_days_that_mostly_have_one_entry_are_sections(count):
    first = history(*((n, 1) for n in range(10, 18)), (18, count))
    rows = table_of(first, history((20, 1), (21, 3), (24, 1)))
    numbers = [*range(10, 18 + count), *range(20, 25)]
    assert column(rows, "size") == [f"{n}0 bytes" for n in numbers]
    assert column(rows, "section")[-4:] == ["Day 21"] * 3 + ["Day 24"]


def test_a_rows_tools_are_not_its_own_link():
    page = html_page(history((10, 8)))
    assert column(rows_of(page), "link") == [f"{SITE}/w?id={n}" for n in range(10, 18)]
    assert own_page_link(page, choose(page)[0]) == ".when::attr(href)"
