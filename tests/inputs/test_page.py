"""A page is parsed once, and no reader of it disturbs another."""

import pickle

from crawler.detection.choice import choose
from crawler.detection.paging.next_page import find_next_page
from crawler.extraction import trees
from crawler.extraction.page import Page
from tests.support.pages import URL, extractor

CARDS = "".join(f"<li class=c><a href=/{n}>Teapot {n}</a> <b>${n}.50</b></li>" for n in range(9))
HTML = f"<ul>{CARDS}<li class=c hidden><b>x</b></ul><a href=?page=2 rel=next>Next</a>"


def test_detection_and_selectors_share_one_tree(monkeypatch):
    parsed, parse = [], trees.LexborHTMLParser
    monkeypatch.setattr(trees, "LexborHTMLParser", lambda text: parsed.append(1) or parse(text))
    page = Page(URL, HTML, False)
    assert len(extractor(**choose(page)[0]).listing(page, True).rows) == 9
    assert find_next_page(page).url
    assert len(parsed) == 1


def test_remarks_do_not_pile_up_and_a_parsed_page_can_be_pickled():
    page = Page(URL, HTML, False)
    reader = extractor(items=".c", field__n="a", type__n="date")
    for _ in range(2):
        remarks = reader.listing(page, False).remarks
        assert (remarks.hidden_rows, len(remarks.doubts["n"])) == (1, 9)
    assert len(reader.listing(pickle.loads(pickle.dumps(page)), False).rows) == 9


def test_a_reader_changes_nothing_for_the_next():
    page = Page(URL, '[{"n": "1,5"}]', True)
    assert extractor(items="@", type__n="number").listing(page, False).rows[0].values == {"n": 1.5}
    assert page.parse().root == [{"n": "1,5"}]
    page = Page(URL, "<div class=r>a<div class=r>b", False)
    assert len(extractor(items=".r").listing(page, False).rows) == 2
    assert page.parse().root.css(".r .r")
