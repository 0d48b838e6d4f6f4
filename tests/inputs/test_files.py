"""Lists of URLs, as people save them."""

import gzip
import json

import openpyxl
import pytest

from crawler.common import textfile
from crawler.common.textfile import SourceError
from crawler.ledger.failed_file import read_lines
from crawler.sources.files import UrlFile

URLS = ["http://a.test/1?x=1,2", "https://例え.test/商品/列表", "http://a.test/3"]
A, B, C = URLS
TEXT = f"{A}\n{B}\n{C}\n"
CSV = f'Name,URL\n甲,"{A}"\n"two\nlines",{B}\n丙,{C}\n'


def read(tmp_path, name, content, **options):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [(listed.line, listed.text) for listed in UrlFile(path, **options)]


SAVED = {
    "plain.txt": TEXT,
    "bom.txt": TEXT.encode("utf-8-sig"),
    "utf16.txt": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "utf16-no-bom.txt": TEXT.encode("utf-16-le"),
    "gbk.txt": TEXT.encode("gbk"),
    "mac.txt": TEXT.replace("\n", "\r"),
    "messy.txt": f"# mine\n\n  {A}\xa0\n'{B}'\n\n<{C}>  # last\n\x1a",
    "pasted.txt": f"```text\n{TEXT}```\n",
    "header.txt": f"My list, March\nurl\n{TEXT}",
    "packed.txt.gz": gzip.compress(TEXT.encode()),
    "one-column.csv": f"URL\n{TEXT}",
    "table.csv": CSV,
    "gbk.csv": CSV.encode("gbk"),
    "table.txt": CSV,
    "semicolons.csv": f"sep=;\nShops;\n\n#; Link \n1;{A}\n;\n2;{B}\n3;{C}\n",
    "no-header.tsv": f"{A}\tx\n{B}\ty\n{C}\tz",
    "hashes.csv": f'tag,url\n# note,{B}\n#{A},x\n#tea,"{A}"\n#N/A,{B}\n"# 3",{C}\n',
    "odd-header.csv": f'Report\nname,Product page\nx,"{A}"\ny,{B}\nz,{C}\n',
    "list.json": json.dumps(URLS, indent=2),
    "objects.json": json.dumps([{"id": 1, "Url": url} for url in URLS]).encode("utf-16"),
    "wrapped.json": json.dumps({"count": 3, "urls": URLS}),
    "counted.json": json.dumps({"failed": 3, "urls": URLS}),
    "errors.json": json.dumps(dict.fromkeys(URLS, "timeout")),
    "results.json": json.dumps({"ok": ["http://a.test/ok"], "failed": dict.fromkeys(URLS, "x")}),
    "lines.jsonl": "".join(json.dumps({"url": u, "final_url": "http://b"}) + "\r\n" for u in URLS),
    "strings.jsonl": "".join(json.dumps(url, ensure_ascii=False) + "\n" for url in URLS),
    "escaped.jsonl": "".join(json.dumps(url) + "\n" for url in URLS),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_urls(tmp_path, name):
    assert [text for _, text in read(tmp_path, name, SAVED[name])] == URLS


def test_bad_lines_keep_their_numbers(tmp_path):
    listed = read(tmp_path, "a.txt", f"example.com/x\n\n{A}\nnot a url\n")
    assert listed == [(1, "example.com/x"), (3, A), (4, "not a url")]
    assert read(tmp_path, "a.csv", f"n,url\n1,htp://x\n2,{C}\n3,\n") == [
        (2, "htp://x"),
        (3, C),
        (4, "3"),
    ]


def test_the_column_can_be_named_in_any_case_or_numbered(tmp_path):
    for column in ("photo", "2"):
        assert read(tmp_path, "a.csv", f"Page,Photo\n{B},{C}\n", column=column) == [(2, C)]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet("Shops")
    for row in [["Shops in March"], [], ["No.", " url "], *enumerate(URLS)]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert list(UrlFile(tmp_path / "a.xlsx")) == [(4, A, {}), (5, B, {}), (6, C, {})]
    book.active.append([C])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(SourceError, match="several sheets"):
        UrlFile(tmp_path / "a.xlsx")
    assert len(list(UrlFile(tmp_path / "a.xlsx", sheet="Shops"))) == 3


REFUSED = {
    "several columns hold URLs": ("a.csv", f"page,photo\n{B},{C}\n"),
    "empty": ("a.txt", "\n# nothing\n"),
    "no URL": ("a.txt", "example.com\n"),
    "never closed": ("a.csv", f'url,name\n{B},"open\n{C},x\n{C},y\n'),
    "not valid JSON": ("a.json", f'["{A}", '),
    "line 2 is longer": ("a.txt", f"{A}\n" + "x" * (2 << 20)),
    "gzip data is damaged": ("a.gz", gzip.compress(TEXT.encode())[:-12]),
    "old .xls": ("a.xls", b"\xd0\xcf\x11\xe0 and so on"),
    "not a readable": ("a.xlsx", b"PK\x03\x04 and so on"),
    "sitemap=URL": ("a.xml", "<?xml version='1.0'?><urlset/>"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause(tmp_path, cause):
    with pytest.raises(SourceError, match=cause):
        read(tmp_path, *REFUSED[cause])


def test_a_gzip_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(textfile, "MOST_UNPACKED", 1 << 20)
    with pytest.raises(SourceError, match="unpacks to more"):
        read(tmp_path, "a.gz", gzip.compress(f"{A}\n".encode() * 100_000))


RECORD = {"url": B, "id": "1", "version": 1, "spider": "list_pages"}


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(RECORD | {"version": 1.0}),
        json.dumps(RECORD | {"version": "1"}),
        json.dumps(RECORD) + ",\r\n\r\n",
        json.dumps([RECORD], indent=2),
    ],
    ids=["1.0", "text", "trailing comma", "array"],
)
def test_a_failure_record_that_another_tool_has_saved(tmp_path, saved):
    (tmp_path / "failed.jsonl").write_text(saved, encoding="utf-8-sig")
    assert [line.record for line in read_lines(tmp_path / "failed.jsonl")] == [RECORD]


def test_a_workbook_gives_the_links_behind_its_words(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Shops")
    rows = [["Sku", "Shop"], [1, "#1 seller"], [2, f'=HYPERLINK("{B}","Tea")'], [3, C], [4, "Shut"]]
    for row in rows:
        sheet.append(row)
    sheet["B2"].hyperlink, sheet["B4"].hyperlink = A, "http://a.test/stale"
    sheet["B2"].hyperlink.location = "top"
    sheet["A2"].hyperlink = "mailto:me@a.test"
    book.save(path := tmp_path / "a.xlsx")
    listed = list(UrlFile(path, carry=["Shop"]))
    assert [line.text for line in listed] == [f"{A}#top", B, C, "Shut"]
    assert listed[0].columns == {"Shop": "#1 seller"}
