"""Selectors that one page decides must hold on pages that differ from it."""

import pytest

from crawler.detection.tables import find_tables
from tests.detection.pages import SITE, column, each, extract, html_page, rows_of

LINK = '<a href="/files/{n}.pdf">{name} v. State</a>'
HEADER = "<tr><td><b>Docket</b></td><td><b>Case</b></td></tr>"


def later_rows(first, later):
    return extract(find_tables(html_page(first))[0], html_page(later))


@pytest.mark.parametrize(
    ("around", "row"),
    [
        (f"<table>{HEADER}@</table>", "<tr><td>24-10{n}</td><td>@</td></tr>"),
        ("<p>Posted every week.</p>@", "<p><b>24-10{n}</b> @</p>"),
    ],
)
def test_a_row_without_a_link_is_kept(around, row):
    linked, sealed = row.replace("@", LINK), row.replace("@", "Sealed")
    later = each(linked, 1) + each(sealed, 1, start=1) + each(linked, 1, start=2)
    rows = later_rows(around.replace("@", each(linked)), around.replace("@", later))
    assert column(rows, "link") == [f"{SITE}/files/0.pdf", None, f"{SITE}/files/2.pdf"]


@pytest.mark.parametrize(
    ("record", "line"),
    [
        (f"<h3>{LINK}</h3>@", "<p>%s: %s</p>"),
        (f"<h3>{LINK}</h3>@", "<p><b>%s:</b> %s</p>"),
        (f"<table><tr><th>Case:</th><td>{LINK}</td></tr>@</table>", "<tr><th>%s:</th><td>%s</td>"),
    ],
)
def test_a_missing_line_does_not_move_the_labelled_ones(record, line):
    judge, docket = line % ("Judge", "Ann {name}"), line % ("Docket", "24-10{n}")
    whole, short = record.replace("@", judge + docket), record.replace("@", docket)
    rows = later_rows(each(whole), each(short, 1) + each(whole, 1, start=1))
    assert column(rows, "judge") == [None, "Ann Birch"]
    assert column(rows, "docket") == ["24-100", "24-101"]


def test_a_few_lines_under_each_date_are_a_row_each():
    line = f"24-10{{n}} {LINK}<br>"
    days = (f"<p><b>May {day + 1}, 2024</b><br>{each(line, 3, 3 * day)}</p>" for day in range(3))
    rows = rows_of("".join(days))
    assert column(rows, "link") == [f"{SITE}/files/{n}.pdf" for n in range(9)]
    assert column(rows, "section") == [f"May {n // 3 + 1}, 2024" for n in range(9)]


def test_a_card_that_is_one_link_is_one_row():
    card = (
        '<a href="/{n}" class="flex p-4"><div><span>{name} v. State</span><span>24-10{n}</span>'
        "</div><div><span>March 1{n}, 2024</span><span>Judge {name}</span></div></a>"
    )
    assert column(rows_of(f"<div>{each(card)}</div>"), "link") == [f"{SITE}/{n}" for n in range(6)]


@pytest.mark.parametrize(
    ("day", "row"),
    [
        ("<section><h2>May %d</h2><ul>%s</ul></section>", "<li>@</li>"),
        ("<dt>May %d</dt>%s", "<dd>@</dd>"),
    ],
)
def test_two_rows_under_each_heading_are_not_one_record(day, row):
    row = row.replace("@", f"{LINK} 24-10{{n}}")
    days = "".join(day % (n + 1, each(row, 2, 2 * n)) for n in range(4))
    rows = rows_of(f"<dl>{days}</dl>" if "<dt>" in day else days)
    assert column(rows, "link") == [f"{SITE}/files/{n}.pdf" for n in range(8)]
    assert column(rows, "section") == [f"May {n // 2 + 1}" for n in range(8)]


@pytest.mark.parametrize(
    ("around", "line"),
    [
        ("div", f"<span>24-10{{n}}</span> <span>{LINK}</span> <span>May 1{{n}}, 2024</span><br>"),
        ("pre", f"{LINK}  24-10{{n}}\n"),
    ],
)
def test_a_line_keeps_its_own_number(around, line):
    rows = rows_of(f"<{around}>{each(line)}</{around}>")
    assert column(rows, "link") == [f"{SITE}/files/{n}.pdf" for n in range(6)]
    for n, row in enumerate(rows):
        assert [value for value in row.values() if "24-10" in (value or "")] == [f"24-10{n}"]


def test_a_short_list_beats_a_long_archive_of_years():
    years = each('<li><a href="/year/{n}">{n} Opinions</a></li>', 20, start=2005)
    cases = each('<li><a href="/files/{n}.pdf">24-10{n} {name} v. State</a></li>', 3)
    rows = rows_of(f'<div class="side"><ul>{years}</ul></div><ul>{cases}</ul>')
    assert column(rows, "link") == [f"{SITE}/files/{n}.pdf" for n in range(3)]
