"""Lists in JSON answers and in a page's scripts, and the `::json()` selectors that read those."""

import json
import re

import pytest

from crawler.detection.tables import find_tables, why_no_table
from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Extractor
from crawler.extraction.fields import Field
from crawler.extraction.selectors import Selector
from tests.detection.pages import NAMES, SITE, each, html_page, json_page, rows_of

TREES = [{"id": n, "name": name} for n, name in enumerate(NAMES)]
MENU = [{"label": name, "href": f"/{n}"} for n, name in enumerate(NAMES * 3)]
STATE = json.dumps({"menu": MENU, "shop": {"trees": TREES}})
CRUMBS = {"@type": "BreadcrumbList", "itemListElement": MENU}
PRODUCTS = [{"@type": "Product", **tree} for tree in TREES]
LISTED = {"@type": "ItemList", "itemListElement": [{"item": tree} for tree in PRODUCTS]}


def linked_data(*values):
    return "".join(f'<script type="application/ld+json">{json.dumps(v)}</script>' for v in values)


@pytest.mark.parametrize(
    ("answer", "items"),
    [
        (TREES, "@"),
        ({"facets": MENU, "data": {"all-trees": TREES}}, 'data."all-trees"'),
        ({"edges": [{"node": tree} for tree in TREES]}, "edges"),
        ({"columns": ["id", "name"], "rows": [list(tree.values()) for tree in TREES]}, "rows"),
        ({"trees": {str(tree["id"]): tree for tree in TREES}}, "trees.*"),
        ({"beds": [{"items": TREES[:5]}, {"items": TREES[5:]}]}, "beds[].items[]"),
    ],
)
def test_the_list_of_an_answer(answer, items):
    assert rows_of(json_page(answer)) == TREES
    assert find_tables(json_page(answer))[0].items == items


def test_objects_are_flattened_and_inner_lists_are_not_the_rows():
    results = [{"maker": {"id": 1}, "tags": MENU}, {"maker": None, "tags": MENU, "note": None}]
    assert rows_of(json_page({"results": results})) == [
        {"maker_id": 1, "tags": MENU, "note": None},
        {"maker_id": None, "tags": MENU, "note": None},
    ]


@pytest.mark.parametrize(
    "answer",
    [{"id": 1, "tags": ["a", "b"]}, {"errors": TREES}, {"results": [], "facets": MENU}, [], 3],
)
def test_an_answer_without_a_list(answer):
    assert find_tables(json_page(answer)) == []
    assert "no list" in why_no_table(json_page(answer))


@pytest.mark.parametrize(
    "scripts",
    [
        f'<script id="__NEXT_DATA__" type="application/json">{STATE}</script>',
        f"<script>var a = {{b: 1}}; window.__STATE__ = {STATE}; start();</script>",
        f"<script>window['state'] = JSON.parse({json.dumps(STATE)});</script>",
        f"<script>const state = JSON.parse('{STATE}');</script>",
        f'<script>state = {STATE[:-1]}, "user": undefined}}</script>',
        "<script>state = " + re.sub(r'"(\w+)":', r"\1:", STATE).replace('"', "'") + "</script>",
        linked_data(LISTED),
        linked_data(CRUMBS, LISTED),
        linked_data(*PRODUCTS, CRUMBS),
        linked_data({"@graph": [CRUMBS, {"@type": "WebSite", "name": "Trees"}, *PRODUCTS]}),
    ],
)
def test_the_list_in_a_script(scripts):
    assert rows_of(html_page("", head=scripts)) == TREES


def test_a_list_that_is_shown_comes_before_one_in_a_script():
    cards = each('<div class="tree"><h3><a href="/{n}">{name}</a></h3><b>${n}.50</b></div>')
    tables = find_tables(html_page(cards, head=f"<script>state = {STATE}</script>"))
    assert [table.items for table in tables] == ["div.tree", "script::json(state.shop.trees)"]


def test_rows_come_from_a_script_while_the_pager_is_html():
    state = json.dumps({"total": 30, "rows": [{"href": "/a"}, {"href": "/b"}]})
    page = html_page(f'<script>s = {state}</script><a class="next" href="?page=2">More</a>')
    listing = Extractor(
        Selector.parse("items", "script::json(s.rows)"),
        follow=Selector.parse("follow", "href"),
        next=Selector.parse("next", "a.next::attr(href)"),
        total=Field.parse(".total", "script::json(s.total)"),
    ).listing(page, paging=True)
    assert listing.rows == [({"href": "/a"}, f"{SITE}/a"), ({"href": "/b"}, f"{SITE}/b")]
    assert (listing.next, listing.total) == (f"{SITE}/list?page=2", 30)


def test_a_detail_may_come_from_json_in_an_attribute():
    field = Field.parse("detail.age", "#app::attr(data-page)::json(tree.age)")
    page = html_page("""<div id="app" data-page='{"tree": {"age": 60}}'></div>""")
    assert Extractor(details=(field,)).detail(page) == {"age": 60}


def test_mistakes_in_a_json_selector_are_explained():
    page = html_page(f"<script>state = {STATE}</script>")
    assert "state" in Extractor(Selector.parse("", "script::json(stat)")).listing(page, False).miss
    with pytest.raises(ExtractionError, match="not of the form"):
        Selector.parse("items", "script::json(div > p::text)")
    with pytest.raises(ExtractionError, match="rows are JSON"):
        Extractor(Selector.parse("", "script::json(a)"), (Field.parse("field.a", "a::text"),))
