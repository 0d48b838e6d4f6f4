"""Rows, text and links are what a person sees in a browser."""

import random

import pytest

from crawler.extraction import ExtractionError
from crawler.extraction.css import Part
from crawler.extraction.selectors import Selector
from crawler.extraction.text import text_of
from crawler.extraction.trees import Tree
from tests.support.pages import column, listing


def short(value):
    return str(value)[:40]


BARE_TABLE = "<table><tr><td>a</td></tr><tr><td>b</td></tr></table>"
NESTED_TABLES = "".join(f"<div class=r><table><tr><td>{x}</table></div>" for x in "ab")
TWO_KINDS = "<table><tr><td>menu</table><table><tbody><tr><td>a<tr><td>b</table>"
CARDS = (
    "<li><a class=card><div><a>link in a link</a><b>a</b></div></a>"
    "<li><a class=card><div><b>b</b></div></a>"
)
IN_FORMS = "".join(f"<form class=r><tr><td>{x}</td></tr></form>" for x in "ab")


@pytest.mark.parametrize(
    ("html", "items", "field"),
    [
        ("<html><body><p>a</p></body></html><p>b</p>", "p", None),
        ("<html><body><p>a</p></body></html><html><body><p>b", "//body/p", None),
        ("<table><tr><td>a</td></tr></body></html><tr><td>b", "table > tr", None),
        *(
            (BARE_TABLE, items, "td")
            for items in ("table > tbody > tr", "table > tr", "//table/tbody/tr", "//table/tr")
        ),
        *(
            (NESTED_TABLES, ".r", field)
            for field in ("tbody td", "table > tr > td", "xpath:string(table/tr)", "./table/tbody")
        ),
        (TWO_KINDS, "tbody > tr", None),
        ("<tr><td>a</td></tr><tr><td>b</td></tr>", "tr", "td"),
        (f"<table>{IN_FORMS}</table>", ".r", None),
        (f"<table>{IN_FORMS}</table>", "tr", "td"),
        ("<table><tr><td><font>a<tr><td><font>b</table>", "tr", None),
        ("<?xml version='1.0'?><list><e><id/>a</e><e><id/>b</e></list>", "e", "./text()"),
        ("<list><e><n/>no<n>a</n></e><e><n>b</n></e></list>", "e", "n"),
        ("<template><p>a</p><p>b</p></template>", "p", None),
        ("<p>a</p><p>b</p><template><p>{{name}}</p></template>", "p", None),
        ('<p>a</p><script src="x.js"/><iframe src="x" /><p>b</p>', "p", None),
        (CARDS, "li", "a > div > b"),
        (CARDS, ".card", "b"),
        ("<div class=r>a<div class=r>b</div>", ".r", None),
        ("<p class=r>a<p class=R>no<p class=r>b", ".r", None),
        ("<p @click=x {y}=1>a\x0c<o:p></o:p><!-- -- --><p>b", "//p", None),
        ("<dl><dt>1<dd>a<dt>2<dd>b</dl>", "dt", "dt + dd"),
        ("<ul><li><i>no</i><ul><i>a</i></ul><li><ul><i>b</i></ul></ul>", "li", "ul i"),
    ],
    ids=short,
)
def test_both_rows_are_found(html, items, field):
    assert column(html, items, field) == ["a", "b"]


def test_the_blank_in_a_template_is_no_row():
    assert column("<ul></ul><template><li>{{name}}</li></template>", "li") == []


@pytest.mark.parametrize(
    ("items", "field"), [(".r", "b"), (".r", None), ("//div[@class='r']", ".//b")]
)
def test_rows_that_are_never_closed(items, field):
    html = "".join(f"<div class=r><b>{n}</b>" for n in range(2500))
    assert column(html, items, field) == [str(n) for n in range(2500)]


@pytest.mark.parametrize(("row", "items"), [("<ul><li>", "li"), ("<table><tr><td>", "tr")])
def test_rows_whose_container_is_never_closed(row, items):
    assert column("".join(f"{row}{n}" for n in range(700)), items) == list(map(str, range(700)))


def test_an_unclosed_row_does_not_take_the_next_ones_value():
    html = "<div class=r><b>1</b><div class=r>2<div class=r><b>3</b>"
    assert column(html, ".r", "b") == ["1", None, "3"]


def test_rows_that_are_meant_to_nest_stay_nested():
    html = "<div class=r>a<div class=r>b<div class=r>c</div></div></div>"
    assert column(html, ".r") == ["a b c", "b c", "c"]


def test_text_under_thousands_of_unclosed_tags():
    assert column("<p>" + "<span>x" * 5000, "p") == ["x" * 5000]


@pytest.mark.parametrize("depth", [3000, 200_000])
def test_a_tree_that_is_cut_short_is_a_failure(depth):
    with pytest.raises(ExtractionError, match="too deeply"):
        column(BARE_TABLE + "<div>" * depth + BARE_TABLE, "table > tr")


def test_thousands_of_unclosed_fonts_are_not_copied_into_every_row():
    html = "".join(f"<p><font id={n}>x</p>" for n in range(2000))
    assert len(column(html, "font")) == 2000


def test_a_switch_reads_alike_however_it_is_written():
    html = "<p><input checked><p><input checked=checked><p><input>"
    assert column(html, "p", "input::attr(checked)") == ["checked", "checked", None]


@pytest.mark.parametrize(
    ("style", "cell"),
    [
        ("", '<span style="display:none">0042</span>42'),
        ("", '4<div style="color:red; DISPLAY : None !important">0</div>2'),
        ("", "<span hidden>0</span>42"),
        ("", '<span style="visibility:hidden">0<b style="visibility:visible">4</b></span>2'),
        ("", '<span style="display:none;display:inline">42</span>'),
        ("", '<span style="border:none;overflow:hidden" aria-hidden=true>42</span>'),
        ("", '<span hidden style="display:inline">42</span>'),
        ("/* a{} */ .x, td > .key{display:none}", "<span class=key>0</span>42"),
        (
            "#k{visibility:hidden}" + "".join(f".c{n}{{display:none}}" for n in range(30)),
            "<b id=k>0</b>42",
        ),
        (".k{display:none} b{display:inline}", "<b class=k>0</b>42"),
        (".k{display:none!important}", "<b class=k style=display:inline>0</b>42"),
        (".k{display:none}", "<b class=k style=display:inline>42</b>"),
        (".k{display:none} .k:first-child{display:inline}", "<b class=k>42</b>"),
        (".k{display:none} @media (min-width:9px){.k{display:inline}}", "<b class=k>42</b>"),
        ("@media print{.k{display:none}} .k::after{display:none}", "<b class=k>42</b>"),
        ('.j{content:"}"; color:red} .k{content:"}"; display:none}', "<b class=k>0</b>42"),
        ("}{ ::: {display:none} .k:hover{display:none}", "<b class=k>42</b>"),
    ],
    ids=short,
)
@pytest.mark.parametrize("field", ["td", "./td"])
def test_hidden_text_is_left_out(style, cell, field):
    assert column(f"<style>{style}</style><table><tr><td>{cell}</table>", "tr", field) == ["42"]


HIDDEN_ROWS = "<p>a</p><p hidden>b</p><div style='display:none'><p>c</p></div>"
DECOY = "<p><b hidden id=x>no</b><b id=y>yes</b></p>"


@pytest.mark.parametrize(
    ("html", "items", "field", "expected"),
    [
        (HIDDEN_ROWS, "p", None, ["a"]),
        (HIDDEN_ROWS, "//p", None, ["a"]),
        (HIDDEN_ROWS, "div p", None, ["c"]),
        (HIDDEN_ROWS, "p, p[hidden]", None, ["a", "b"]),
        (HIDDEN_ROWS, "xpath://p | //div/p", None, ["a", "c"]),
        (f"<body style='display:none'>{HIDDEN_ROWS}", "p", None, ["a"]),
        *((DECOY, "p", field, ["yes"]) for field in ("b", "b::text", "p ::text", ".//text()")),
        (DECOY, "p", "b::attr(id)", ["y"]),
        (DECOY, "p", "#x", ["no"]),
        (DECOY, "p", {"selector": "b", "all": True}, [["yes"]]),
        (DECOY, "p", {"selector": "b::attr(id)", "all": True}, [["x", "y"]]),
        ("<p><input type=hidden value=7>", "p", "input::attr(value)", ["7"]),
    ],
    ids=short,
)
def test_hidden_matches_count_only_when_they_are_named(html, items, field, expected):
    assert column(html, items, field) == expected


@pytest.mark.parametrize(
    ("html", "encoding", "url"),
    [
        ('<a href="?q=茶&page=2">', "gb18030", "/shop/list?q=%B2%E8&page=2"),
        ('<a href="/茶?q=é茶#é">', "cp1252", "/%E8%8C%B6?q=%E9%26%2333590%3B#%C3%A9"),
        ('<a href="?q=茶">', "utf-16-le", "/shop/list?q=%E8%8C%B6"),
        ('<a href=" /a\n/b\tc ">', "utf-8", "/a/bc"),
        ('<a href="\\a\\b?c\\d">', "utf-8", "/a/b?c\\d"),
        ('<a href="/l/a%3Ab?sig=x%2Fy%40z">', "utf-8", "/l/a%3Ab?sig=x%2Fy%40z"),
        ('<a href="a//b/%2e%2e/c d">', "utf-8", "/shop/a//c%20d"),
        ('<a href="/a/../b">', "utf-8", "/b"),
        ('<a href="//A.test:80">', "utf-8", "/"),
        ('<a href="?">', "utf-8", "/shop/list?"),
        ('<a href="?a=1&copy=2">', "utf-8", "/shop/list?a=1&copy=2"),
        ('<a href="x"></a><base target=_top><base href="/b/"><base href="/c/">', "utf-8", "/b/x"),
        ('<base href="javascript:0"><a href="x">', "utf-8", "/shop/x"),
        ('<a href="/trap" hidden></a><a href="/x">', "utf-8", "/x"),
        ('<a href="JavaScript:go()"></a><a href="/x">', "utf-8", "/x"),
    ],
    ids=short,
)
def test_links(html, encoding, url):
    assert listing(html, encoding, items="p", next="a").next == f"http://a.test{url}"


@pytest.mark.parametrize(
    ("href", "encoding", "url"),
    [("/café", "utf-8", "/café"), ("/?q=é", "cp1252", "/?q=%E9"), ("\\a", "utf-8", "/a")],
)
def test_a_link_in_a_field_stays_readable_where_it_can(href, encoding, url):
    rows = listing(f'<a href="{href}">', encoding, field__x="a::attr(href)").rows
    assert rows[0].values["x"] == f"http://a.test{url}"


def test_both_engines_find_the_same():
    def identities(matches):
        return [(m.value, m.element.mem_id) if isinstance(m, Part) else m.mem_id for m in matches]

    pick = random.Random(0).choice
    tags = ["div", "div", "p", "b", "li", "td", "table"]
    attributes = ["", " class=a", " class='a b'", " id=c", " x", " x='1 2'", " class=A"]
    tests = ["", "", "", ".a", ".b", "#c", "[x]", "[x~='2']", "[x^='1']", ":not(.a)"]
    tests += [":first-child", ":last-child", ":nth-child(2)", ":nth-of-type(odd)"]
    found = 0
    for _ in range(60):
        pieces = (
            pick([f"<{pick(tags)}{pick(attributes)}>", f"</{pick(tags)}>", "t", "<!---->"])
            for _ in range(200)
        )
        tree = Tree("".join(pieces))
        for _ in range(30):
            steps = [pick(tags) + pick(tests) for _ in range(pick([1, 1, 2, 3]))]
            text = steps[0] + "".join(pick([" ", " > "]) + step for step in steps[1:])
            selector = Selector.parse("x", text + pick(["", "", "::text", "::attr(x)"]))
            rows = tree.root.css(pick(["html", *tags]))
            for row, matches in zip(rows, selector.css.select(tree.root, rows, {}), strict=True):
                assert identities(matches) == identities(tree.lxml.select(selector, row)), text
                found += len(matches)
    assert found > 1000


def test_the_quick_way_to_a_rows_text_gives_the_same_text():
    pieces = [*"ab \n\xa0", "<b>", "</b>", "<div>", "</div>", "<br>", "<!--c-->", "<i hidden>h</i>"]
    pieces += ["<script> s </script>", "<select> <option> x <option> y </select>"]
    chance = random.Random(0)
    for _ in range(500):
        tree = Tree("<li>" + "".join(chance.choices(pieces, k=8)))
        row = tree.root.css_first("li")
        assert tree.styles.text_of(row) == text_of(row, tree.styles.hidden), row.html
