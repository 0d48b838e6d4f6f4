"""Exports and the report: text from sites stays text."""

import csv
import io
import json
import os
import re
import signal
import zipfile

import msgspec
import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from crawler.common.text import json_line, json_lines, printable
from crawler.export import ExportError
from crawler.export.spreadsheets import csv_cell, write_xlsx
from crawler.reporting.progress import MOST_SLICES, Timeline, rate_within
from crawler.reporting.report import render_report
from crawler.reporting.summary import RunSummary
from crawler.sources.saved import sheet_rows
from tests.support.processes import disk_full_at, finish, wait_until
from tests.support.site import Reply, status

ITEMS = [{"a": "=1+1", "n": -5}, {"a": "茶\x00", "@late": ["x"], "n": 2.5, "id": 10**18}]


def table(path, encoding="utf-8"):
    with path.open(encoding=encoding, newline="") as file:
        return list(csv.reader(file))


def test_feeds_and_exports(work, serve):
    site = serve(lambda hit: Reply(json.dumps(ITEMS)))
    work.crawl("list_pages", "-O", "feed.csv", url=site.url, items="@")
    expected = [
        ["url", "a", "n", "'@late", "id"],
        [site.url, "'=1+1", "-5", "", ""],
        [site.url, "茶\x00", "2.5", '["x"]', str(10**18)],
    ]
    *alike, last = table(work.folder / "feed.csv")
    assert (alike, last[3]) == (expected[:2], "x")  # Scrapy's feeds join a list with commas.
    for name in ("x.csv", "x.xlsx", "x.json"):
        assert "Wrote 2 items" in work.run("export", name)
    assert (work.folder / "x.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert table(work.folder / "x.csv", "utf-8-sig") == expected
    assert json.loads((work.folder / "x.json").read_bytes()) == work.lines("items")
    sheet = openpyxl.load_workbook(work.folder / "x.xlsx").active
    cells = [(sheet[name].value, sheet[name].data_type) for name in ("B2", "C2", "E3")]
    assert cells == [("=1+1", "s"), (-5, "n"), (str(10**18), "s")]
    assert "own files" in work.run("export", "items.jsonl", code=2)


def test_text_that_looks_like_an_xlsx_escape_stays_as_it_is(tmp_path):
    item = {"url": "http://a.example/img_x1200_y800.jpg", "_x0041_": "_x005F_x000d_", "n": "_x12_"}
    with (tmp_path / "x.xlsx").open("wb") as file:
        write_xlsx(lambda: iter([item]), file, {})
    with zipfile.ZipFile(tmp_path / "x.xlsx") as book:
        stored = re.findall("<t>(.*?)</t>", book.read("xl/worksheets/sheet1.xml").decode())
    assert list(map(unescape, stored)) == [*item, *item.values()]
    assert list(sheet_rows(tmp_path / "x.xlsx", "items"))[1][1][0] == item["url"]


@pytest.mark.parametrize(
    ("sign", "name"),
    [(signal.SIGINT, "x.xlsx"), (signal.SIGTERM, "x.csv"), (signal.SIGHUP, "x.json")],
)
def test_an_interrupted_export_leaves_nothing(work, sign, name):
    work.write("items.jsonl", ['{"a": 1}'] * 1_000_000)
    work.write(name, ["earlier"])
    before = work.snapshot()
    export = work.start("export", name)
    wait_until(lambda: list(work.folder.glob(f".{name}.*.tmp")))
    export.send_signal(sign)
    assert finish(export, code=3) == "The export was interrupted; run it again.\n"
    assert work.snapshot() == before


def test_an_export_removes_what_a_killed_one_left(work, tmp_path):
    work.write("items.jsonl", ['{"a": 1}'] * 30_000)
    (temporary := tmp_path / "tmp").mkdir()
    work.environment["TMPDIR"] = str(temporary)
    export = work.start("export", "x.xlsx")
    wait_until(lambda: list(work.folder.glob(".export.*/*")) or list(temporary.iterdir()))
    export.kill()
    export.wait()
    others = {work.write(name, []) for name in (".x.csv.mine.tmp", f".y.csv.{os.getpid()}.tmp")}
    work.run("export", "x.csv")
    assert {path.name for path in work.folder.glob(".*")} == others
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("name", ["x.xlsx", "x.csv", "x.sqlite", "x.parquet"])
def test_an_export_on_a_full_disk_is_one_line(work, name):
    work.write("items.jsonl", [json.dumps({"a": f"{n**5:x}"}) for n in range(5000)])
    [line] = work.run("export", name, code=2, preexec_fn=disk_full_at(10_000)).splitlines()
    assert line.startswith(f"Error: Cannot write {name}: ")
    assert "None" not in line
    assert [path.name for path in work.folder.iterdir()] == ["items.jsonl"]


def test_more_columns_than_a_sheet_holds_are_refused():
    with pytest.raises(ExportError, match="16,384 columns"):
        write_xlsx(lambda: ({str(n): n} for n in range(17_000)), io.BytesIO(), {})


def test_a_negative_number_is_no_formula():
    numbers = ["-3.5", "-1,234.50", "-.5", "-2e-3", "-7%"]
    formulas = ["-3+4", "-1-cmd|' /C x'!A0", "-3\n=1", "-", "-A1", "-e1", "+49301", "=-3"]
    assert list(map(csv_cell, numbers + formulas)) == numbers + [f"'{text}" for text in formulas]


def test_appending_to_a_new_csv_keeps_the_columns_of_later_rows(work, serve):
    site = serve(lambda hit: json.dumps([{"a": "茶"}, {"a": "-3.5", "@late": "=1"}]))
    work.crawl("list_pages", "-o", "new.csv", url=site.url, items="@")
    rows = [[site.url, "茶", ""], [site.url, "-3.5", "'=1"]]
    assert table(work.folder / "new.csv") == [["url", "a", "'@late"], *rows]
    work.crawl("list_pages", "-o", "new.csv", url=site.url, items="@")
    assert table(work.folder / "new.csv") == [["url", "a", "'@late"], *rows, *rows]


def test_appending_to_a_csv_keeps_its_header(work, serve):
    site = serve(lambda hit: "<title>+x</title>")
    work.write("feed.csv", ["title,status", "old,200"])
    log = work.crawl("list_pages", "-o", "feed.csv", url=site.url)
    assert re.search("header has no column for .*url", log)
    assert table(work.folder / "feed.csv") == [["title", "status"], ["old", "200"], ["'+x", "200"]]


def test_the_report_is_bounded_and_inert(work, serve):
    site = serve(lambda hit: status(404) if hit.page == 1 else None)
    log = work.crawl("list_pages", "-L", "INFO", url=site.template, pages="1-3")
    assert "'run/failed/http_error': 1" in log
    summary, timeline = work.summary(), Timeline()
    assert summary["hosts"] == {site.host: {"ok": 2, "failed": 1, "skipped": 0, "pending": 0}}
    assert site.host in (work.folder / "report.html").read_text()
    counts = summary["hosts"][site.host]
    summary["hosts"] = {f"<script>{n}": counts for n in range(10_000)}
    for second in range(0, 10**6, 50):
        timeline.answered(second, 0.1, refused=True)
        timeline.sampled(second, 5, paused=True)
    summary["next_command"] = "<img src=x>"
    page = render_report(msgspec.convert(summary, RunSummary), timeline)
    assert len(timeline.slices) <= MOST_SLICES
    assert sum(piece.requests for piece in timeline.slices) == 20_000
    assert len(page) < 60_000
    assert not any(tag in page for tag in ("<script", "<img", "<link"))
    assert timeline.latency_at(0.5) == pytest.approx(0.1, rel=0.05)


def test_a_short_run_reports_no_rate_above_its_ceiling(work, serve):
    site = serve(lambda hit: "<title>x</title>")
    log = work.crawl(url=site.url, THROTTLE_RATE=1)
    assert "1 item in" in log
    assert work.summary()["requests"] == 2
    assert 0 < work.summary()["requests_per_second"] < 1.1


@pytest.mark.parametrize(("requests", "rate"), [(0, 0), (20, 4), (26, 5), (31, 6)])
def test_the_live_rate_forgives_one_request_at_the_edge_and_no_more(requests, rate):
    assert rate_within(5, requests, allowed=5) == rate


@pytest.mark.parametrize("odd", ["é", "\u2028", "\ud800", float("nan"), 1e22, 10**30, [1], None])
def test_a_pages_rows_are_written_as_each_would_be_alone(odd):
    rows = [{"a": "plain", "b": 1}, {"a": odd}]
    assert json_lines(rows) == list(map(json_line, rows))


def test_text_cannot_steer_a_terminal_or_break_a_line():
    assert printable("a\x1b[2J\n\u202e") == r"a\x1b[2J\n\u202e"
    line = json_line({"a": "é\u2028\ud800", "b": float("nan")})
    assert len(line.decode().splitlines()) == 1
    assert json.loads(line) == {"a": "é\u2028\ud800", "b": None}
