"""`scrapy export` to SQLite and Parquet, and from several folders."""

import json
import sqlite3
import sys
from contextlib import closing
from datetime import UTC, date, datetime

import pytest
from pyarrow import parquet

from crawler.export import ExportError
from crawler.export.databases import write_parquet

# A column's values in two folders; then its type and values in SQLite, and in Parquet.
JSON, SAME = "extension<arrow.json>", None
COLUMNS = {
    "zip": (["007", "=1\0"], "TEXT", SAME, "string", SAME),
    "n": ([1, -(2**63)], "INTEGER", SAME, "int64", SAME),
    "price": ([1, 2.5], "REAL", SAME, "double", SAME),
    "is": ([True, False], "BOOLEAN", SAME, "bool", SAME),
    "id": ([1, 10**30], "TEXT", ["1", str(10**30)], "decimal128(38, 0)", SAME),
    "huge": ([10**40, None], "TEXT", [str(10**40), None], JSON, [str(10**40), None]),
    "exact": ([2**53 + 1, 0.5], "", SAME, JSON, [str(2**53 + 1), "0.5"]),
    "mixed": ([5, "5"], "", SAME, JSON, ["5", '"5"']),
    "flag": ([1, True], "TEXT", ["1", "true"], JSON, ["1", "true"]),
    "tags": ([["é"], []], "TEXT", ['["é"]', "[]"], "list<element: string>", SAME),
    "deep": ([{"a": [1]}, "x"], "TEXT", ['{"a": [1]}', '"x"'], JSON, ['{"a": [1]}', '"x"']),
    "day": (["2027-01-02", None], "DATE", SAME, "date32[day]", [date(2027, 1, 2), None]),
    "at": (
        [None, "2027-01-02T03:00:00+02:00"],
        *("DATETIME", SAME, "timestamp[us, tz=UTC]"),
        [None, datetime(2027, 1, 2, 1, tzinfo=UTC)],
    ),
    "when": (["2027-01-02", "2027-01-02T03:00:00"], "TEXT", SAME, "string", SAME),
    'a"); --': (["\ud800", None], "TEXT", ["\\ud800", None], "string", ["\\ud800", None]),
    "": (["2027-01-02", None], "TEXT", SAME, "string", SAME),
}


def test_folders_become_one_table_with_real_types(work):
    for index, place in enumerate("ab"):
        (work.folder / place).mkdir()
        item = {name: case[0][index] for name, case in COLUMNS.items()}
        work.write(
            f"{place}/items.jsonl", [json.dumps({k: v for k, v in item.items() if v is not None})]
        )
    types = dict.fromkeys(("day", "at", "when"), "date")
    work.write("b/summary.json", [json.dumps({"column_types": types, "exit_code": 0})])
    for name in ("x.sqlite", "x.parquet"):
        log = work.run("export", name, "a", "b", "./a")
        assert log.startswith(f"Wrote 2 items to {name}\nThe run in {work.folder / 'a'} is unfin")
    table = parquet.read_table(work.folder / "x.parquet")
    with closing(sqlite3.connect(work.folder / "x.sqlite")) as db:
        declared = dict(db.execute("SELECT name, type FROM pragma_table_info('items')"))
        cells = dict(
            zip(declared, zip(*db.execute("SELECT * FROM items"), strict=True), strict=True)
        )
    for name, (values, sql_type, in_sql, arrow_type, in_arrow) in COLUMNS.items():
        assert (declared[name], list(cells[name])) == (sql_type, in_sql or values), name
        column = table[name]
        assert (str(column.type), column.to_pylist()) == (arrow_type, in_arrow or values), name


def test_names_that_clash_and_a_database_that_holds_more(work):
    work.write("items.jsonl", [json.dumps({"a": 1, "A": 2, "a_2": 3, "\0": 4})])
    for _ in range(2):
        work.run("export", "x.sqlite")
    with closing(sqlite3.connect(work.folder / "x.sqlite")) as db:
        rows = db.execute("SELECT * FROM items")
        assert [column[0] for column in rows.description] == ["a", "A_3", "a_2", "\\x00"]
        assert rows.fetchall() == [(1, 2, 3, 4)]
        db.execute("CREATE TABLE mine (a)")
    before = work.snapshot()
    assert "'mine', which would be lost" in work.run("export", "x.sqlite", code=2)
    assert "There is no" in work.run("export", "y.sqlite", ".", "elsewhere", code=2)
    assert work.snapshot() == before


@pytest.mark.parametrize(
    ("mark", "command"),
    [
        ("pyvenv.cfg", "pip install"),
        ("pipx_metadata.json", "pipx inject polite-crawler"),
        ("uv-receipt.toml", "uv pip install --python .+"),
    ],
)
def test_without_pyarrow_the_advice_suits_the_installation(monkeypatch, tmp_path, mark, command):
    (home := tmp_path / "polite-crawler").mkdir()
    (home / mark).touch()
    monkeypatch.setattr(sys, "prefix", str(home))
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ExportError, match=f": {command} pyarrow"):
        write_parquet(list, None, {})
