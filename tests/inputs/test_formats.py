"""XML, CSV, HTML in JSON and bare fragments are lists like any other."""

import json
import subprocess
import sys

import pytest

from crawler.detection.paging.next_page import find_next_page
from crawler.detection.tables import find_tables, why_no_table
from crawler.extraction import ExtractionError
from crawler.extraction.page import Page
from tests.support.pages import URL, extractor
from tests.support.site import Reply

RSS = """<?xml version="1.0" encoding="ISO-8859-1"?>
<rss xmlns:dc="urn:dc" xmlns:atom="http://www.w3.org/2005/Atom" xmlns:os="urn:os" xmlns:m="urn:m">
<channel><title>Café</title><os:totalResults>52</os:totalResults>
<atom:link rel="self" href="/feed"/><atom:link rel="next" href="?page=2&amp;q=1"/>
<item><m:title>Photo</m:title><title><![CDATA[Tea & cake]]></title><link>http://a.test/1</link>
 <dc:creator>Zoë</dc:creator><pubDate>Wed, 04 Mar 2026 10:00:00 GMT</pubDate>
 <description>&lt;p&gt;Hot&lt;/p&gt;&lt;p&gt;&amp;amp; sweet</description>
 <category>a</category><category>b</category></item>
<item><title>R&D&nbsp;day</title><link>http://a.test/2</link><category>c</category></item>
</channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><updated>2026-03-04</updated>
<link rel="next" href="/p2"/><category term="x"/><category term="y"/>{}</feed>"""
ENTRY = '<entry><title>One</title><link rel="edit" href="/e"/><link href="/1"/></entry>'


def page(text, kind="", **more):
    return Page(URL, text, kind.endswith("json"), headers={"content-type": kind}, **more)


def read(answer, **arguments):
    return extractor(**arguments).listing(answer, paging=True)


def values(answer, **arguments):
    return [row.values for row in read(answer, **arguments).rows]


def detected(answer):
    table = find_tables(answer)[0]
    fields = {f"field.{name}": selector for name, selector in table.fields.items()}
    rows = values(answer, items=table.items, **fields)
    assert len(rows) == table.row_count
    return rows


@pytest.mark.parametrize("items", ["item", "channel > item", "//item", "//rss/channel/item"])
@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        *((s, ["Tea & cake", "R&D day"]) for s in ("title", "./title")),
        *((s, ["http://a.test/1", "http://a.test/2"]) for s in ("link", "link::text")),
        *(
            (s, ["Zoë", None])
            for s in ("creator", "dc|creator", "dc:creator", r"dc\:creator", "./dc:creator")
        ),
        ("./*[local-name() = 'creator']", ["Zoë", None]),
        ("./m:title", ["Photo", None]),
        ("./m:link", [None, None]),
        *((s, ["Wed, 04 Mar 2026 10:00:00 GMT", None]) for s in ("pubDate", "./pubdate")),
        ("category::all", [["a", "b"], ["c"]]),
        ("xpath:count(category)", [2, 1]),
    ],
)
def test_selectors_on_a_feed(items, selector, expected):
    assert [row["x"] for row in values(page(RSS), items=items, field__x=selector)] == expected


def test_a_feed_with_no_selector():
    first, second = detected(page(RSS))
    assert first == {
        "m_title": "Photo",
        "title": "Tea & cake",
        "link": "http://a.test/1",
        "creator": "Zoë",
        "pubDate": "Wed, 04 Mar 2026 10:00:00 GMT",
        "description": "<p>Hot</p><p>&amp; sweet",
        "category": ["a", "b"],
    }
    assert (second["creator"], second["category"]) == (None, ["c"])
    assert detected(page(ATOM.format(ENTRY))) == [
        {"title": "One", "link_edit": "http://a.test/e", "link": "http://a.test/1"}
    ]
    assert find_tables(page(ATOM.format(""))) == []
    assert why_no_table(page(ATOM.format(""))) == "The XML holds no list of records."


def test_a_feeds_paging_links_and_types():
    arguments = {"field.text": "description", "type.text": "text", "total": "totalResults"}
    found = read(page(RSS), items="item", follow="link", **arguments)
    assert found.rows[0] == ({"text": "Hot & sweet"}, "http://a.test/1")
    assert (found.total, found.next) == (52, "http://a.test/shop/list?page=2&q=1")
    atom = page(ATOM.format(ENTRY))
    assert find_next_page(atom).url == "http://a.test/p2"
    assert read(atom, items="//atom:entry", next="link[rel=next]").next == "http://a.test/p2"
    assert "Did you mean 'entry'" in read(atom, items="entri").miss


@pytest.mark.parametrize("count", [1, 3])
def test_an_api_with_namespaces(count):
    tags = "".join(f"<p:tag>t{n}</p:tag>" for n in range(5))
    row = f'<p:part id="7"><p:Price unit="EUR">1.250</p:Price><p:tags>{tags}</p:tags>'
    row += '<p:field name="size">L</p:field></p:part>'
    answer = page(
        '<s:Envelope xmlns:s="urn:s" xmlns:p="urn:p"><s:Body><p:next>/more?c=2</p:next>'
        f"<p:parts>{row * count}</p:parts></s:Body></s:Envelope>"
    )
    expected = {"id": "7", "Price": "1.250", "Price_unit": "EUR", "size": "L"}
    assert detected(answer) == [expected | {"tags_tag": [f"t{n}" for n in range(5)]}] * count
    assert find_next_page(answer).url == "http://a.test/more?c=2"
    assert values(answer, items="part", field__p="price", type__p="number")[0] == {"p": 1.25}


def test_entities_are_neither_loaded_nor_expanded_without_bound(tmp_path, serve):
    def feed(declarations):
        return page(f"<!DOCTYPE rss [{declarations}]><rss><item>&e9;</item></rss>", "text/xml")

    site = serve(lambda hit: "private")
    (tmp_path / "file").write_text("private")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    outside = (f'<!ENTITY e9 SYSTEM "{url}">' for url in (site.url, (tmp_path / "file").as_uri()))
    for declarations in (f'<!ENTITY e0 "ha">{laughs}', *outside):
        with pytest.raises(ExtractionError, match="not valid XML"):
            read(feed(declarations), items="item")
    assert not site.hits
    assert values(feed('<!ENTITY e9 "tea">'), items="item") == [{"text": "tea"}]


def test_xml_that_is_cut_short_fails_and_xhtml_is_html():
    with pytest.raises(ExtractionError, match="not valid XML"):
        read(page(RSS[:-60]), items="item")
    xhtml = '<?xml version="1.0"?><html xmlns="urn:x"><p>a<b hidden="">b</b><br></p></html>'
    assert values(page(xhtml, "application/xml"), items="p") == [{"text": "a"}]


def test_pelicans_feeds_with_no_selector(work, serve, tmp_path):
    (content := tmp_path / "posts").mkdir()
    for n in range(1, 4):
        head = f"Title: Tea & cake {n}\nDate: 2026-03-0{n} 10:00\nTags: hot, t{n}\nAuthor: Zoë"
        meta = "".join(
            '<meta name="{}" content="{}">'.format(*line.split(": ")) for line in head.split("\n")
        )
        text = f'<head>{meta}<meta name="slug" content="p{n}"></head><body><p>Cup {n}</p></body>'
        (content / f"{n}.html").write_text(text, encoding="utf-8")
    site = serve(
        lambda hit: Reply(
            (tmp_path / "out" / hit.path[1:]).read_bytes(), headers={"Content-Type": "text/xml"}
        )
    )
    settings = {"SITEURL": site.url, "TIMEZONE": "UTC", "FEED_ALL_RSS": "rss.xml"}
    settings |= {"FEED_ALL_ATOM": "atom.xml", "DEFAULT_CATEGORY": "misc", "THEME": "simple"}
    overrides = [f"{name}={json.dumps(value)}" for name, value in settings.items()]
    command = [sys.executable, "-m", "pelican", content, "-o", tmp_path / "out", "-e", *overrides]
    subprocess.run(command, check=True, capture_output=True, cwd=tmp_path)

    def post(n):
        return {
            "title": f"Tea & cake {n}",
            "link": f"{site.url}/p{n}.html",
            "category": ["misc", "hot", f"t{n}"],
        }

    ids = {n: f"tag:127.0.0.1,2026-03-0{n}:/p{n}.html" for n in (3, 2, 1)}
    work.crawl(url=f"{site.url}/atom.xml", items="auto")
    assert work.lines("items") == [
        post(n)
        | dict.fromkeys(("published", "updated"), f"2026-03-0{n}T10:00:00+00:00")
        | {"url": f"{site.url}/atom.xml", "id": ids[n], "author_name": "Zoë"}
        | {"content": f"<p>Cup {n}</p>"}
        for n in ids
    ]
    assert detected(page((tmp_path / "out/rss.xml").read_text("utf-8"))) == [
        post(n)
        | {"description": f"<p>Cup {n}</p>", "creator": "Zoë", "guid": ids[n]}
        | {"pubDate": f"{day}, 0{n} Mar 2026 10:00:00 +0000"}
        for n, day in zip(ids, ("Tue", "Mon", "Sun"), strict=True)
    ]


TEAS = [{"name": 'Earl "Grey", tin', "Unit price": "1"}, {"name": "Two\nlines", "Unit price": ""}]


@pytest.mark.parametrize("kind", ["text/csv", "text/plain", "text/html", ""])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_table_of_text(kind, delimiter):
    text = '\ufeffname|Unit price\r\n"Earl ""Grey"", tin"|1\r\n\r\n"Two\nlines"|\r\n'
    answer = page(text.replace("|", delimiter), kind)
    assert detected(answer) == values(answer, items="@") == TEAS
    for selector in ("Unit price", '"Unit price"', 'td:column("Unit price")'):
        assert values(answer, items="@", field__p=selector) == [{"p": "1"}, {"p": ""}]
    assert values(page(f"name{delimiter}Unit price\n", kind), items="@") == []


def test_no_cell_of_a_csv_is_lost():
    assert values(page("a,a,\n1,2,3,4\n5", "text/csv"), items="@") == [
        {"a": "1", "a_2": "2", "column_3": "3", "column_4": "4"},
        {"a": "5", "a_2": None, "column_3": None, "column_4": None},
    ]
    assert len(values(page("tea,1.5\ncup,2", "text/csv"), items="@")) == 2
    wide = "\n".join(",".join(f"c{n}" for n in range(400)) for _ in range(3))
    assert len(detected(page(wide, "text/csv"))[0]) == 400
    with pytest.raises(ExtractionError, match="never closed"):
        read(page('a,b\n1,"2\n3,4\n', "text/csv"), items="@")
    with pytest.raises(ExtractionError, match="not JSON"):
        read(page("Sorry, try later", "text/plain"), items="@")


CARDS = [f'<li class="tea"><a href="/{n}">Tea number {n}</a> <b>${n}.50</b></li>' for n in range(6)]


@pytest.mark.parametrize(
    "answer",
    [
        {"html": "".join(CARDS), "tags": ["a", "b", "c", "d", "e"]},
        {"data": {"items": CARDS}},
        {"commands": [{"do": "settings"}, {"do": "insert", "data": "".join(CARDS)}]},
    ],
)
def test_html_in_json(answer):
    answer = page(json.dumps(answer | {"pages": [{"next": "/2"}], "total": 9}), "application/json")
    assert [row["price"] for row in detected(answer)] == [f"${n}.50" for n in range(6)]
    for items in ("li.tea", ".tea", "body > li", "ul#teas > li", "//ul[@id='teas']/li"):
        found = read(
            answer, items=items, field__n="a", follow="a", next="pages[0].next", total="total"
        )
        assert found.rows[5] == ({"n": "Tea number 5"}, "http://a.test/5")
        assert (len(found.rows), found.next, found.total) == (6, "/2", 9)


def test_the_end_of_html_in_json_is_told_from_an_error():
    found = read(page('{"html": "", "more": false}'), items="li.tea", next="a.next")
    assert (found.rows, found.is_list_absent, found.next) == ([], False, None)
    assert len(values(page('{"html": "<aside>a</aside>"}'), items="aside")) == 1
    assert read(page('{"html": "", "error": "busy"}'), items="li.tea").is_list_absent


def test_a_next_link_beside_rows_of_html_is_followed():
    answer = page(json.dumps({"html": "".join(CARDS) + "<a rel=next href=/2>More</a>", "ids": [1]}))
    assert read(answer, items="li.tea").next == "http://a.test/2"
    assert read(answer, items="ids").next is None


def test_markup_in_each_record_is_a_value():
    posts = [{"id": n, "body": f"<ul>{''.join(CARDS)}</ul>"} for n in range(2)]
    assert detected(page(json.dumps(posts))) == posts
    assert values(page('[{"a": "<b>x</b> &amp; y"}]'), items="@", type__a="text") == [
        {"a": "x & y"}
    ]


ROWS = "".join(f"<tr><td>Tea {n}</td><td>{n}.50</td></tr>" for n in range(3))


@pytest.mark.parametrize("text", [ROWS, json.dumps({"pager": "<a>2</a>", "rows": ROWS})])
@pytest.mark.parametrize(
    "items", ["#teas tbody > tr", "//table[@id='teas']/tbody/tr[td]", "#teas tr.x, #teas tr"]
)
def test_bare_rows_match_the_selectors_of_the_first_page(text, items):
    first = page(f"<table id=teas><thead><tr><th>Name<th>Price<tbody>{ROWS}</table>").parse()
    first.rows(extractor(items=items).items)
    expected = [{"p": f"{n}.50"} for n in range(3)]
    assert values(page(text), items=items, field__p="td:nth-child(2)") == expected
    later = page(text, column_names=first.column_names())
    assert values(later, items=items, field__p='td:column("Price")') == expected
    with pytest.raises(ExtractionError, match="without their table"):
        read(page(text), items=items, field__p='td:column("Price")')


@pytest.mark.parametrize(
    "text",
    [
        "<div>Nothing here</div>",
        "<aside><div>a</div><div>b</div></aside>",
        "<body><div>a</div><div>",
    ],
)
def test_other_elements_do_not_pass_for_rows_without_their_list(text):
    assert values(page(text), items="#teas > div") == []
