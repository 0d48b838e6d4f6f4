"""Lists in a `<table>`."""

import pytest

from crawler.detection.tables import find_tables
from tests.detection.pages import NAMES, SITE, column, each, extract, html_page, rows_of

HEADER = "<tr><th>Name</th><th>Stock no.</th><th>Planted</th></tr>"
LINK = '<a href="/trees/{n}">{name}</a>'
ROW = f"<tr><td>{LINK}</td><td>T-10{{n}}</td><td>1/{{n}}/2024</td></tr>"
SIX = NAMES[:6]


def tree(n):
    link, number = f"{SITE}/trees/{n}", f"T-10{n}"
    return {"name": NAMES[n], "link": link, "stock_no": number, "planted": f"1/{n}/2024"}


@pytest.mark.parametrize(
    "content",
    [
        f"<table>{HEADER}{each(ROW)}</table>",
        f"<table><thead>{HEADER}</thead><tbody>{each(ROW)}</tbody>"
        "<tfoot><tr><td>Total</td><td>6</td><td></td></tr></tfoot></table>",
        f"<table>{HEADER.replace('th>', 'td>')}{each(ROW)}</table>",
        f"<table>{HEADER}{each(ROW, 3)}{HEADER}{each(ROW, 3, start=3)}</table>",
        f"<table>{HEADER}</table><div><table>{each(ROW)}</table></div>",
        each(f"<table>{HEADER}{ROW}</table>"),
        f"<table><tr><td>{each('<a href=/{n}>{name}</a><br>', 8)}</td>"
        f"<td><table>{HEADER}{each(ROW)}</table></td></tr></table>",
        f"<div><table>{HEADER}{each(ROW, 3)}</table></div>"
        f'<div style="display: none"><table>{HEADER}{each(ROW, 3, start=3)}</table></div>',
        f"<table>{HEADER}{each(ROW)}</table>".replace("<tr>", "<div class=line>")
        .replace("</tr>", "</div>")
        .replace("table>", "section>")
        .replace("th>", "div>")
        .replace("td>", "div>"),
    ],
    ids=[
        *("plain", "footer", "td header", "repeated header", "header apart", "a table each"),
        *("in a layout", "closed tab", "made of div"),
    ],
)
def test_header_cells_name_the_columns(content):
    assert rows_of(content) == [tree(n) for n in range(6)]


def test_one_row_under_a_header_is_a_list():
    assert rows_of(f"<table>{HEADER}{each(ROW, 1)}</table>") == [tree(0)]


@pytest.mark.parametrize(
    ("part", "whole"),
    [
        (f"<h2>{{}}</h2><table>{HEADER}{{}}</table>", "{}"),
        ("<tr><td colspan=3><b>{}</b></td></tr>{}", f"<table>{HEADER}{{}}</table>"),
    ],
)
def test_a_list_under_headings_is_one_list(part, whole):
    parts = [("Spring", 3, 0), ("Summer", 1, 3), ("Autumn", 2, 4)]
    content = whole.format("".join(part.format(name, each(ROW, *span)) for name, *span in parts))
    seasons = [name for name, count, _ in parts for _ in range(count)]
    assert rows_of(content) == [tree(n) | {"section": seasons[n]} for n in range(6)]


@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_cell_that_spans_rows_is_in_each(place):
    def row(n, name):
        cells = [f"<td>{name}</td>", f"<td>1{n}</td>"]
        cells.insert(place, f"<td rowspan=3>Bed {n}</td>" if n % 3 == 0 else "")
        return f"<tr>{''.join(cells)}</tr>"

    header = ["<th>Name", "<th>Age"]
    header.insert(place, "<th>Bed")
    rows = rows_of(f"<table><tr>{''.join(header)}</tr>{each(row)}</table>")
    assert rows == [{"name": SIX[n], "age": f"1{n}", "bed": f"Bed {n // 3 * 3}"} for n in range(6)]


def test_a_cell_that_spans_columns_shifts_nothing():
    def row(n, name):
        size = "<td colspan=2>unknown</td>" if n == 1 else f"<td>{n}</td><td>2{n}</td>"
        return f"<tr><td>{name}</td>{size}<td>9{n}</td></tr>"

    header = "<tr><th rowspan=2>Name<th colspan=2>Size<th rowspan=2>Age<tr><th>High<th>Wide</tr>"
    assert rows_of(f"<table>{header}{each(row)}</table>")[1:3] == [
        {"name": "Birch", "size_high": "unknown", "size_wide": None, "age": "91"},
        {"name": "Cedar", "size_high": "2", "size_wide": "22", "age": "92"},
    ]


def test_a_record_without_its_second_row_borrows_none():
    def record(n, name):
        return ROW.format(n=n, name=name) + f"<tr><td colspan=3>On {name}</td></tr>" * (n != 2)

    rows = rows_of(f"<table>{HEADER}{each(record)}</table>")
    assert rows == [tree(n) | {"info": None if n == 2 else f"On {SIX[n]}"} for n in range(6)]


@pytest.mark.parametrize(
    "record",
    [
        "<tr><td rowspan=2>T-{n}0<td>LINK<td>May {n}<tr><td colspan=2>On {name}</tr>",
        "<tr><td><b>T-{n}0</b><td>May {n}<tr><td>LINK<td>On {name}</tr>",
        "<tr><td colspan=2><b>T-{n}0</b><tr><td>LINK<td>May {n}<tr><td colspan=2>On {name}</tr>",
        "<tr><td>No:<td>T-{n}0<tr><td>Tree:<td>LINK<tr><td>Day:<td>May {n}"
        "<tr><td>Note:<td>On {name}</tr>",
    ],
)
def test_a_record_over_several_rows_is_one_row(record):
    rows = rows_of(f"<table>{each(record.replace('LINK', LINK))}</table>")
    assert [set(row.values()) for row in rows] == [
        {f"T-{n}0", name, f"{SITE}/trees/{n}", f"May {n}", f"On {name}"}
        for n, name in enumerate(SIX)
    ]


def test_a_cell_that_holds_a_list_gives_a_row_for_each_entry():
    days = [("May 1", 7, 0), ("May 2", 1, 7), ("May 3", 4, 8)]
    line = f"T-10{{n}} {LINK}<br>"
    body = "".join(f"<tr><td>{day}<td>{each(line, *span)}</tr>" for day, *span in days)
    rows = rows_of(f"<table><tr><th>Day<th>Planted</tr>{body}</table>")
    assert column(rows, "info") == [f"T-10{n}" for n in range(12)]
    assert column(rows, "section") == [day for day, count, _ in days for _ in range(count)]


def test_buttons_go_and_a_named_column_stays_even_if_constant():
    row = "<tr><td><input type=checkbox><td>{name}<td>Leeds<td><td><button>Edit</button></tr>"
    rows = rows_of(f"<table><tr><th><th>Name<th>Town<th>Note<th>Actions</tr>{each(row)}</table>")
    assert rows[0] == {"name": "Alder", "town": "Leeds", "note": ""}


def test_selectors_hold_on_a_page_with_other_rows():
    def page(count, start):
        table = (
            f'<table id="list-{start}483" class="trees">{HEADER}{each(ROW, count, start)}</table>'
        )
        return html_page(table)

    (table,) = find_tables(page(5, 0))
    assert table.items == "table.trees tr:has(td)"
    assert extract(table, page(1, 5)) == [tree(5)]
