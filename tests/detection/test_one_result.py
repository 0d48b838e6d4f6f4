"""A lone card shows no pattern, and nothing else on its page may pass for the list."""

import pytest

from crawler.detection.choice import choose
from crawler.extraction.page import Page
from tests.detection.pages import SITE, each

CARD = '<div class="card"><h3><a href="/trees/{n}">{name}</a></h3><p>$1{n}</p></div>'
FILTER = '<li><a href="?kind={n}">Kinds of {name} tree</a> <span>({n}2)</span></li>'
FILTERS = f'<ul class="refine">{each(FILTER, 8)}</ul>'


def page(content):
    return Page(f"{SITE}/search", f"<html><body><h1>Trees</h1>{content}</body></html>", False)


@pytest.mark.parametrize(
    "around",
    [
        "",
        FILTERS,
        *(f"<p>{count}</p>{FILTERS}" for count in ("1 result", "1 Treffer", "Showing 1-1 of 1")),
    ],
)
def test_a_lone_card_gives_no_table_and_says_what_to_do(around):
    choice, why = choose(page(around + each(CARD, 1)))
    assert not choice
    assert "crawl a search with several results too" in why


@pytest.mark.parametrize(
    "content",
    [
        f"<p>1 item in your cart</p>{each(CARD)}",
        f"<p>6 results</p><p>Oak: 1 result</p>{each(CARD)}",
        f'<a href="?kind=oak">Oak (1 result)</a>{each(CARD)}',
        each(CARD.replace("</h3>", "</h3><span>1 result</span>")),
    ],
)
def test_a_count_of_something_else_leaves_the_list_alone(content):
    assert choose(page(content))[0]["items"] == "div.card"


@pytest.mark.parametrize("content", [FILTERS, FILTERS.replace("?kind=", "/kinds/") + each(CARD, 1)])
def test_an_index_of_categories_with_their_counts_is_a_list(content):
    assert choose(page(content))[0]["items"] == "ul.refine li"


@pytest.mark.parametrize(
    "choice",
    [
        '<a href="?kind={n}">Kinds of {name} tree</a>',
        '<a href="/search?q=oak&kind={n}">Kinds of {name} tree</a> {n}2',
        '<a href="/kinds/{name}">Kinds of {name} tree</a>',
        '<label><input type="checkbox"> Kinds of {name} tree</label> <span>({n}2)</span>',
    ],
)
@pytest.mark.parametrize("results", [each(CARD, 1), "<p>No results found.</p>"])
def test_the_filters_or_the_menu_beside_a_search_are_no_list(choice, results):
    text = f'<h1>Trees</h1>{results}<ul class="refine">{each(f"<li>{choice}</li>", 8)}</ul>'
    assert not choose(Page(f"{SITE}/search?q=oak", text, False))[0]
