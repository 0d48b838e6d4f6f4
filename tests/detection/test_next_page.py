import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.detection.paging.next_page import NEEDS_SCRIPT, NextPage, find_next_page
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector

SITE = "https://shop.test"
MENU = '<nav><a href="/">Home</a> <a href="/about">About</a> <a href="/news">More</a></nav>'


def page(markup, path="/list?page=2"):
    return Page(SITE + path, f"<title>List</title>{MENU}{markup}", False)


def check(markup, path="/list?page=2", expected="/list?page=3"):
    found = find_next_page(page(markup, path))
    assert found.url == SITE + expected
    return found.selector


LABELS = (
    "Next|next ›|Next page|NEXT 20 »|Go to next page|Older posts|« Older Entries|Load more|Weiter|"
    "Nächste Seite|Page suivante|Siguiente|Próxima página|Avanti|Volgende|Nästa|Następna|Další|"
    "Sonraki|İleri|Selanjutnya|Trang sau|Вперёд|След.|Следующая страница|Показать ещё|Επόμενη|"
    "التالي|הבא|अगला|ถัดไป|다음|次へ|次のページ|次の20件|下一页|下一頁 >|>|›|»|>>|→|⟩|＞|[>]"
)


@pytest.mark.parametrize("label", LABELS.split("|"))
def test_a_word_or_an_arrow(label):
    markup = f'<p><a href="?page=1">‹</a> <a href="?page=3">{label}</a></p>'
    assert "3" not in check(markup)


# Each has {n} for this page's number, and {next} for the URL of the next.
PAGERS = {
    "a[rel~=next]": '<a rel="nofollow next" href="{next}"></a>',
    "link[rel~=next]": '<link rel="next" href="{next}">',
    "a.pager__next": '<a class="button pager__next" href="{next}"><svg></svg></a>',
    ".next a": '<ul><li class="next last"><a href="{next}">Ymlaen</a></li></ul>',
    'a[aria-label="Next page"]': '<a aria-label="Next page" href="{next}"></a>',
    'a[title="Suivant"]': '<a title="Suivant" href="{next}"><img src="a.gif"></a>',
    '//a[.//@alt="Next"]': '<a href="{next}"><img src="a.gif" alt="Next"></a>',
    '//a[.//img[contains(@src,"next.gif")]]': '<a href="{next}"><img src="/i/next.gif"></a>',
    '//a[.//*[contains(@class,"fa-angle-right")]]': (
        '<a href="{next}"><i class="fa fa-angle-right"></i></a>'
    ),
    '//a[contains(.,"Next")]': '<a href="{next}">Next {n}0 results</a>',
    ".pages li.active + * a": (
        '<ul class="pages"><li><a href="/list">1</a><li class="active"><a href="#">{n}</a>'
        '<li><a href="{next}">{after}</a></ul>'
    ),
    ".numbers b + a": '<p class="numbers"><b>{n}</b> <a href="{next}">{after}</a></p>',
    ".pager a.next": (
        '<div class="slider"><a class="next" href="/offers">›</a></div>'
        '<div class="pager"><a class="next" href="{next}">›</a></div>'
    ),
}


@pytest.mark.parametrize("selector", PAGERS)
def test_the_selector_holds_on_a_later_page(selector):
    def pager(n):
        return PAGERS[selector].format(n=n, after=n + 1, next=f"?page={n + 1}")

    assert check(pager(2)) == selector
    later = page(pager(7), "/list?page=7").parse()
    assert later.next_link(Selector.parse("next", selector)) == f"{SITE}/list?page=8"


def numbers(first, last, current, link="?page={}"):
    each = range(first, last + 1)
    return " ".join(f"{n}" if n == current else f'<a href="{link.format(n)}">{n}</a>' for n in each)


def plain_numbers(*args):
    return numbers(*args).replace("</a> ", "</a> | ").replace(" <a", " | <a")


@pytest.mark.parametrize(
    "markup",
    [
        f"<p>Pages: {plain_numbers(1, 5, 2)}</p>",
        f"<p>{numbers(1, 5, None)}</p>",
        f'<p>{numbers(1, 5, 2)} <a href="?page=90">»</a></p>',
        f'<p>{numbers(1, 10, 2)} <a class="next" href="?page=11">Next</a></p>',
        '<p><a href="?page=3">›</a> <a href="?page=90">»</a></p>',
        '<p class="pager"><a href="?page=90">»</a> <a href="?page=3">›</a></p>',
        '<p><a href="?page=1">1-10</a> <b>11-20</b> <a href="?page=3">21-30</a></p>',
        '<a href="?page=3" title="Next page - results 41 to 60 of 137"><img src="a.gif"></a>',
        '<p><span aria-current="page">２</span> <a href="?page=3">３</a></p>',
        '<a rel="next" href="/how-to-boil-eggs">How to boil an egg</a><a href="?page=3">Next</a>',
        '<div class="nav-previous"><a href="?page=3">Cofnodion hŷn</a></div>'
        '<div class="nav-next"><a href="?page=1">Cofnodion newydd</a></div>',
    ],
)
def test_one_page_on_and_no_further(markup):
    check(markup)


@pytest.mark.parametrize(
    ("path", "link"),
    [
        ("/", "/page/2/"),
        ("/index.html", "/index2.html"),
        ("/blog/", "/blog/2/"),
        ("/list?offset=20", "/list?offset=40"),
        ("/list", "/list?after=t3_x"),
        ("/list?pd=4", "/list?pd=5"),
    ],
)
def test_ways_to_name_a_page(path, link):
    check(f'<a href="{link}">Next</a>', path, link)


@pytest.mark.parametrize("step", [1, 20])
def test_numbers_whose_links_count_from_zero(step):
    links = " ".join(f'<a href="?page={n * step}">{n + 1}</a>' for n in range(4))
    check(f"<p>{links}</p>", "/list", f"/list?page={step}")
    check(f"<p>{links}</p>", f"/list?page={step}", f"/list?page={2 * step}")


def test_an_arrow_beside_a_count_of_pages():
    check('<p>Page 1 / 5 <a href="/all/2/">⟩</a> <a href="/all/5/">⟫</a>', "/", "/all/2/")


def test_an_article_whose_id_is_one_more():
    markup = '<link rel="next" title="How to boil an egg" href="/?p=8">'
    assert find_next_page(page(markup, "/?p=7")) == NextPage()


def test_links_are_resolved_against_the_base():
    check('<base href="/shop/"><a href="all?page=3">Next page</a>', expected="/shop/all?page=3")


@pytest.mark.parametrize(
    "markup",
    [
        "",
        f"<p class=pager>{numbers(1, 2, 2)}</p>",
        '<a href="?page=90">Last »</a>',
        "<table>"
        + "".join(f'<tr><td>{n}<td><a href="/list/{n + 1}">{n + 1}</a>' for n in range(5)),
        '<p>Replies <b>3</b>, views <a href="/thread/4">4</a></p>',
        '<a href="?page=90" title="Last page">»</a>',
        '<a href="?page=2">Next</a>',
        '<a href="?page=1" class="next">Newer posts →</a>',
        '<li class="disabled"><a href="?page=3">Next</a></li>',
        '<a aria-disabled="true" rel="next" href="?page=3">Next</a>',
        '<p class="pager"><button disabled>Next</button></p>',
        '<p class="pager"><a href="?page=1">Previous</a> <a href="#">Next</a></p>',
        '<a class="next" href="/eggs">Next article</a>',
        '<a rel="next" href="/eggs">下一篇</a>',
        '<link rel="next" title="How to boil an egg" href="/how-to-boil-eggs">',
        '<nav class="post-navigation"><a class="next" href="/boil-an-egg">Next</a></nav>',
        '<div class="carousel"><a class="next" href="/offers">›</a><button>Next</button></div>',
        '<p class="pager"><a href="/events?month=202604">Next</a></p>',
        '<p class="pager"><a href="https://webring.test/on">Next</a></p>',
        '<a href="/jobs">The next big thing</a> <a href="/eggs">Read more »</a>',
        '<a href="mailto:a@shop.test">Next page</a> <a href="http://[">Next page</a>',
        f"<table><tr><td>{numbers(1, 9, 2, '/2026/03/0{}')}</table>",
        f'<li>A long thread <span class="pager">{numbers(1, 3, None, "/thread-9?page={}")}</span>',
    ],
)
def test_no_next_page(markup):
    assert find_next_page(page(markup)) == NextPage()


@pytest.mark.parametrize(
    "markup",
    [
        '<div class="pagination"><button>Next</button></div>',
        "<p><a href=\"javascript:__doPostBack('grid','Page$3')\">Next page</a></p>",
        f"<div class=pager>{numbers(1, 5, 2, 'javascript:go({})')}</div>",
        "<button>Load more</button>",
    ],
)
def test_a_pager_that_needs_javascript(markup):
    assert find_next_page(page(markup)) == NextPage(obstacle=NEEDS_SCRIPT)


def answer(value):
    return Page(f"{SITE}/api", json.dumps({"rows": [{"next": "/other"}], **value}), True)


@pytest.mark.parametrize(
    "value",
    [
        {"next": "/api?p=2"},
        {"next": "100", "next_url": f"{SITE}/api?p=2"},
        {"@odata.nextLink": "?p=2"},
        {"meta": {"pagination": {"nextPageUrl": "api?p=2"}}},
        {"_links": {"next": {"href": "/api?p=2"}}},
        {"hydra:view": {"hydra:next": "/api?p=2"}},
        {"links": [{"rel": "self", "href": "/api"}, {"rel": "next", "href": "/api?p=2"}]},
    ],
)
def test_a_next_url_in_json(value):
    found = find_next_page(answer(value))
    assert found.url == f"{SITE}/api?p=2"
    assert answer(value).parse().next_link(Selector.parse("next", found.selector)).endswith("p=2")


def test_json_without_a_next_url():
    assert find_next_page(answer({"next": None, "has_next": False})) == NextPage()
    found = find_next_page(answer({"meta": {"next_cursor": "abc"}}))
    assert found.url is None
    assert "next=meta.next_cursor" in found.obstacle


@given(st.text(max_size=20), st.text(max_size=20), st.text(max_size=20))
def test_any_text_leaves_a_selector_that_gives_the_url(text, name, link):
    markup = f'<p class="{name}"><b>2</b> <a href="{link}">3</a> <a href="?page=3">Next {text}</a>'
    found = find_next_page(page(markup))
    if found.selector:
        assert page(markup).parse().next_link(Selector.parse("next", found.selector)) == found.url
