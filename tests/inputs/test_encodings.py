"""Files and pages that do not say how they are encoded."""

import pytest
from scrapy.http import HtmlResponse

from crawler.common.textfile import open_text
from crawler.fetched import with_encoding

WORDS = {
    "cp1250": "příliš žluťoučký kůň",
    "cp1251": "товары для дома",
    "cp1252": "crème brûlée",
    "cp1253": "Καλημέρα κόσμε, προϊόντα",
    "cp1254": "Şanlıurfa, İstanbul, Muğla",
    "gbk": "商品列表",
    "big5": "台灣新聞",
    "shift_jis": "りんごの電話",
    "euc-jp": "りんごの電話",
    "euc-kr": "상품 목록",
    "utf-8": "é",
    "utf-8-sig": "é",
    **{f"utf-{bits}{order}": "мама上上" for bits in (16, 32) for order in ("", "-le", "-be")},
}
PLAIN = "".join(f"http://a.test/item/{number}\n" for number in range(15_000))
MARKUP = '<div class="row"><a href="/item">item</a></div>' * 6000
STRAY_BYTES = [
    pytest.param(damage, marks=pytest.mark.xfail(strict=True, reason="chardet rules UTF-8 out"))
    for damage in (b"\xff\n", b"\xe9x\n")
]


def read(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    with open_text(tmp_path / "file") as file:
        return file.read()


def page_text(body):
    return with_encoding(HtmlResponse("http://a.test/", body=body), None).text


@pytest.mark.parametrize("encoding", WORDS)
@pytest.mark.parametrize("before", ["", PLAIN], ids=["short", "at the end of a long file"])
def test_a_file(tmp_path, encoding, before):
    text = f"{before}http://a.test/{WORDS[encoding]}"
    assert read(tmp_path, text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", [name for name in WORDS if "32" not in name])
@pytest.mark.parametrize("markup", ["", MARKUP], ids=["short", "much markup"])
def test_a_page_with_few_words(encoding, markup):
    text = f"{markup}<h1>{WORDS[encoding]}</h1>"
    assert page_text(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["cp1253", "cp1254"])
def test_a_list_page_and_a_table(tmp_path, encoding):
    rows = [(f"http://a.test/item/{number}", WORDS[encoding]) for number in range(500)]
    page = "".join(f'<div class="row"><a href="{url}">{name}</a></div>' for url, name in rows)
    table = "\r\n".join(f'{url},"{name}"' for url, name in rows)
    assert page_text(page.encode(encoding)) == page
    assert read(tmp_path, table.encode(encoding)) == table


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("damage", [*STRAY_BYTES, b"\xe5\x95"])
def test_a_bad_byte_in_utf8_spoils_only_itself(tmp_path, encoding, damage):
    content = "<p>café</p>\n<p>".encode(encoding) + damage
    assert read(tmp_path, content) == page_text(content) == content.decode(encoding, "replace")


@pytest.mark.parametrize("word", ["tea", "商品"])
@pytest.mark.parametrize("zeros", [1, 30, 4096])
def test_zeros_left_by_a_power_cut_do_not_make_a_file_utf16(tmp_path, word, zeros):
    text = PLAIN + "\0" * zeros + f"\nhttp://a.test/{word}\n"
    assert read(tmp_path, text.encode()) == text


@pytest.mark.parametrize("text", ["", "http://a.test/?q=+ZeVnLIqe-", "http://a.test/~{<:Ky~}\x1a"])
def test_ascii_is_not_taken_for_an_escaped_encoding(tmp_path, text):
    assert read(tmp_path, text.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_byte_order_mark_overrules_the_header(encoding):
    headers = {"Content-Type": "text/html; charset=UTF-8"}
    response = HtmlResponse("http://a.test/", headers=headers, body="<p>茶".encode(encoding))
    assert with_encoding(response, None).text == "<p>茶"
