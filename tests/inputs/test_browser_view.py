"""Rows, text, numbers and links are what a person sees in a browser."""

import pickle
import random

import pytest

from crawler.extraction import ExtractionError
from crawler.extraction.css import Part
from crawler.extraction.extractor import Page
from crawler.extraction.matches import Matches
from crawler.extraction.selectors import Selector
from crawler.extraction.trees import Tree
from crawler.spiders.arguments import Arguments

URL = "http://a.test/shop/list?page=1"


def extractor(**arguments):
    named = {name.replace("__", "."): value for name, value in arguments.items() if value}
    return Arguments({"url": URL, **named}).extractor


def listing(html, encoding="utf-8", **arguments):
    return extractor(**arguments).listing(Page(URL, html, False, encoding), paging=True)


def column(html, items, field=None):
    rows = listing(html, items=items, field__text=field).rows
    return [row.values["text"] for row in rows]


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
    html = "<div class=r><b>1</b><div class=r><div class=r><b>3</b>"
    assert column(html, ".r", "b") == ["1", None, "3"]


def test_rows_that_are_meant_to_nest_stay_nested():
    html = "<div class=r>a<div class=r>b<div class=r>c</div></div></div>"
    assert column(html, ".r") == ["a b c", "b c", "c"]


def test_text_under_thousands_of_unclosed_tags():
    assert column("<p>" + "<span>x" * 5000, "p") == ["x" * 5000]


def test_a_tree_that_is_cut_short_is_a_failure():
    with pytest.raises(ExtractionError, match="too deeply"):
        column(BARE_TABLE + "<div>" * 3000 + BARE_TABLE, "table > tr")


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


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("$19<sup>99</sup>", 19.99),
        ("<sup>$</sup>1,299<sup>00</sup>", 1299),
        ("1.299<sup>95</sup> €", 1299.95),
        ("19€<sup>99</sup>", 19.99),
        ("19<sup>.99</sup>", 19.99),
        ("19,<sup>99</sup>", 19.99),
        ("<b>19</b><span class=price-cents>99</span>", 19.99),
        ("<b>19<i>.</i></b><span>99</span>", 19.99),
        ("-$19<sup>99</sup>", -19.99),
        ("19<!-- -->99", 1999),
        ("19<sup>99</sup>", None),
        ("10<sup>3</sup>", None),
        ("10<sup>-3</sup>", None),
        ("$19<sup>1</sup>", None),
        ("19.<sup>1</sup>", None),
        ("$19.99<sup>12</sup>", None),
        ("<b>19</b><small>99</small>", None),
        ("$<span>19</span><span>99</span>", None),
        ("5<br>100", None),
        ("<sup>1</sup>/<sub>5</sub>", None),
        ("<sup>1</sup> Price 19", None),
        ("19 ⁹⁹", None),
        ("1,200<sup>[3]</sup>", 1200),
        ("$1,200<sup><a href=#n>12</a></sup>", 1200),
        ("$1,200<a href=#n><sup>12</sup></a>", 1200),
        ("<a href=/p>$19<sup>99</sup></a>", 19.99),
        ("19<sup>*</sup>", 19),
        ("50 m<sup>2</sup>", 50),
        ("<del>20</del><ins>15</ins>", 15),
        ("Was <s>$20</s> now $15<sup>50</sup>", 15.5),
        ("15 <span style='text-decoration: line-through'>20</span>", 15),
        ("<style>.old{text-decoration:line-through}</style><b class=old>20</b> 15", 15),
        ("<del>$20</del> -25%", None),
        ("<del>$20</del> Save $5", None),
        ("<del>$20</del>", 20),
        ("<del><u class=n>20</u></del><u class=n>15</u>", 15),
        ("<u class=n>10-20</u><u class=n>3</u>", None),
        ("<u class=n>from</u><u class=n>3</u>", 3),
    ],
)
def test_a_number_in_markup_is_right_or_null_and_counted(cell, number):
    field = {"selector": ".n" if "class=n>" in cell else "p", "number": True}
    found = listing(f"<p>{cell}</p>", items="p", field__x=field)
    assert found.rows[0].values["x"] == number
    assert len(found.remarks.doubts["x"]) == (number is None)


@pytest.mark.parametrize(
    ("cell", "regex", "number"),
    [
        ("19<sup>99</sup>", r"[\d.]+", None),
        ("$19<sup>99</sup>", r"[\d.]+", 19.99),
        ("19<sup>99</sup> for 3", r"for (\d+)", 3),
        ("<s>20</s> 15", r"\d+", 15),
        ("<s>Was 20</s> 15", r"Was (\d+)", 20),
    ],
)
def test_a_regex_does_not_make_another_number(cell, regex, number):
    field = {"selector": "p", "number": True, "regex": regex}
    assert column(f"<p>{cell}</p>", "p", field) == [number]


def test_the_warnings_of_a_run():
    price = {"selector": "b", "number": True}
    arguments = {
        "items": "p",
        "field.price": price,
        "field.name": ".nmae",
        "field.title": "h1",
        "field.code": {"selector": ".name", "regex": r"\d+"},
        "follow": "a",
        "detail.price": price,
    }
    html = "<h1>Shop</h1><p><b>1<sup>99</sup></b><i class=name>Cup</i><p><b>2</b><p><p hidden>"
    page, matches = Page(URL, html, False), Matches()
    for _ in range(2):  # As they come from a worker process.
        found = extractor(**arguments).listing(page, paging=False)
        matches.note_listing(pickle.loads(pickle.dumps(found)))
    matches.note("detail.", pickle.loads(pickle.dumps(extractor(**arguments).detail(page))))
    in_rows, in_details, hidden = matches.warnings()
    assert in_rows.startswith("field.price: 2 cells") and "'1 99'" in in_rows
    assert in_details.startswith("detail.price: 1 cell ")
    assert hidden.startswith("Left out 2 rows")
    assert {name: matches.hint(name) for name in matches.never_matched(arguments)} == {
        "field.name": "The page has no class 'nmae', but it has 'name'.",
        "field.title": "It matches on the page, but not inside a row.",
        "field.code": "The selector finds 'Cup', but the regex does not match that.",
        "follow": "Is the selector right?",
    }


def test_doubtful_cells_of_json_are_counted():
    found = listing('["1.2k", "3", 4, null]', items="@", field__x={"selector": "@", "number": True})
    assert [row.values["x"] for row in found.rows] == [None, 3, 4, None]
    assert found.remarks.doubts == {"x": ["1.2k"]}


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
            for row, matches in zip(rows, selector.css.select(tree.root, rows), strict=True):
                assert identities(matches) == identities(tree.lxml.select(selector, row)), text
                found += len(matches)
    assert found > 1000
