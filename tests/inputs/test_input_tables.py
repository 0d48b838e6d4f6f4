"""Tables of inputs, and columns carried from a list of URLs, as people save them."""

import csv
import gzip
import io
import json
from datetime import date, datetime

import openpyxl
import pytest

from crawler.common.textfile import SourceError
from crawler.sources.files import UrlFile
from crawler.sources.inputs import InputTable

WORDS = ["#1 seller", 'say "hi"', "C++ / C#", "R&D, 茶; a|b", "two\nlines", '"exact"', "<b>", "0"]
ROWS = [{"keyword": word, "zip": f"0123{number}"} for number, word in enumerate(WORDS)]
CELLS = [["keyword", "zip"], *(list(row.values()) for row in ROWS)]


def as_csv(rows=CELLS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_workbook(rows, formats=()):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes only"])
    sheet = book.create_sheet("Searches")
    for row in rows:
        sheet.append(row)
    for cell, number_format in dict(formats).items():
        sheet[cell].number_format = number_format
    book.save(saved)
    return saved.getvalue()


def save(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def values(tmp_path, name, content, wanted=("keyword", "zip", "no_column")):
    return [row for _, row in InputTable(save(tmp_path, name, content), wanted)]


SAVED = {
    "plain.csv": as_csv(),
    "bom.csv": as_csv().encode("utf-8-sig"),
    "utf16.txt": as_csv(delimiter="\t").encode("utf-16"),
    "windows.csv": as_csv(lineterminator="\n").replace("\n", "\r\n"),
    "stated.csv": "sep=;\n" + as_csv(delimiter=";"),
    "pipes.txt": as_csv(delimiter="|", quoting=csv.QUOTE_ALL),
    "title.csv": "Searches, by zip, for March\n\n" + as_csv(delimiter=";") + ";\n\n",
    "blank-columns.csv": as_csv([["", row[0], "", row[1], ""] for row in CELLS]),
    "trailing.csv": as_csv([[" Keyword ", "ZIP"], *([*row, ""] for row in CELLS[1:])]),
    "joined.csv": as_csv(CELLS[:3]) + "# more\n" + as_csv(CELLS[:1] + CELLS[3:]),
    "packed.csv.gz": gzip.compress(as_csv().encode()),
    "objects.json": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"count": 8, "rows": ROWS}),
    "arrays.json": json.dumps(CELLS),
    "lines.jsonl": "".join(json.dumps(row) + "\n" for row in ROWS),
    "book.xlsx": as_workbook([["Searches"], [], *([None, *row] for row in CELLS)]),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, name):
    assert values(tmp_path, name, SAVED[name]) == ROWS


def test_a_table_can_be_read_again_and_knows_its_lines(tmp_path):
    table = InputTable(save(tmp_path, "a.csv", 'Post code,Note\n\n1,"a\nb"\n2\n'), ["post_code"])
    assert (table.columns, table.rough_count) == (["post_code", "Note"], 2)
    rows = [(3, {"post_code": "1", "Note": "a\nb"}), (5, {"post_code": "2", "Note": ""})]
    assert list(table) == list(table) == rows


def test_one_column(tmp_path):
    typed = ["Paris, TX", "a, keyword", '"big" tea', "# of rooms", "keyword", '5" nail']
    for name, content, words in [
        ("typed.txt", "\n".join(["My list", "keyword", *typed]), typed),
        ("saved.csv", as_csv([row[:1] for row in CELLS]), WORDS),
        ("bare.json", json.dumps(WORDS), WORDS),
        ("one.jsonl", '{"keyword": 1.50}', ["1.50"]),
    ]:
        assert values(tmp_path, name, content, ["keyword"]) == [{"keyword": w} for w in words]


def test_a_workbook_gives_what_its_cells_show(tmp_path):
    cells = [1234, 12345678, 12.0, 0.1 + 0.2, 1e-7, date(2026, 3, 4), datetime(2026, 3, 4, 5, 6)]
    book = as_workbook([["zip"], *zip(cells)], {"A2": "00000", "A3": r"00000\-0000"})
    assert [row["zip"] for row in values(tmp_path, "a.xlsx", book)] == [
        *("01234", "01234-5678", "12", "0.3", "0.0000001", "2026-03-04", "2026-03-04T05:06:00")
    ]


REFUSED = {
    "line 302 has more cells": ("a.csv", "keyword,zip\n" + "a,1\n" * 300 + "Paris, TX,2\n"),
    "line 3 has more cells": ("a.csv", "keyword,zip\na,1\nParis, TX,\n"),
    "line 2 has a quote": ("a.csv", 'keyword,zip\n"open,1\nb,2\n'),
    "line 3 has a quote": ("a.csv", 'keyword\na\n"open\nb\n'),
    "did you mean 'keywords'": ("a.csv", "keywords,city\na,b\n"),
    "several columns are named 'zip'": ("a.csv", "zip,ZIP\n1,2\n"),
    "no rows": ("a.csv", "keyword,zip\n,\n"),
    "empty": ("a.csv", ""),
    "line 2 is not valid JSON": ("a.jsonl", '{"zip": 1}\n{"zip": \n'),
    "should be an object": ("a.json", '[{"zip": 1}, 2]'),
    "not a table": ("a.xls", "<html><table>"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_comes_at_once_and_names_its_cause(tmp_path, cause):
    with pytest.raises(SourceError, match=cause):
        InputTable(save(tmp_path, *REFUSED[cause]), ["keyword", "zip"])


LISTED = [["Keyword", "zip", "url"], *([*row, f"http://a.test/{row[1]}"] for row in CELLS[1:])]
LISTS = {
    "a.csv": as_csv(LISTED),
    "a.xlsx": as_workbook(LISTED),
    "a.json": json.dumps([dict(zip(LISTED[0], row, strict=True)) for row in LISTED[1:]]),
}


@pytest.mark.parametrize("name", LISTS)
def test_carried_columns_arrive_intact(tmp_path, name):
    path = save(tmp_path, name, LISTS[name])
    assert [listed.columns for listed in UrlFile(path, carry=["keyword", "zip"])] == ROWS
    assert [listed.columns for listed in UrlFile(path)] == [{}] * len(ROWS)
    with pytest.raises(SourceError, match="did you mean 'zip'"):
        UrlFile(path, carry=["zipp"])


def test_carrying_needs_a_header_that_every_row_fits(tmp_path):
    with pytest.raises(SourceError, match="no header"):
        UrlFile(save(tmp_path, "a.txt", "http://a.test/\n"), carry=["sku"])
    shifted = "url,name,sku\nhttp://a.test/1,tea,1\nhttp://a.test/2,tea, green,2\n"
    with pytest.raises(SourceError, match="line 3 has more cells"):
        UrlFile(save(tmp_path, "a.csv", shifted), carry=["sku"])
