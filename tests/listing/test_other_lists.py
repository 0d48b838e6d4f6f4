"""What stands beside a list, or in its place, is not taken for it. Crawls in virtual time."""

from collections import Counter

import pytest

from tests.listing.pages import TEMPLATE, next_link, page_of, rows_page, site
from tests.support.site import redirect
from tests.support.virtual import BASE, crawl

CARD = (
    '<article class=card><h4><a href="/p/{0}">Item {0}</a></h4><b class=price>{0}.50</b></article>'
)


def cards(numbers, name="grid"):
    return f"<div class={name}>{''.join(map(CARD.format, numbers))}</div>"


def shop_page(numbers, below=""):
    tips = "<p>Ei tuloksia</p><h3>Katso myös</h3>" + cards(range(90, 94), "suggest")
    return (
        f"<html><main><h1>Kauppa</h1>{cards(numbers)}{'' if numbers else tips}{below}</main></html>"
    )


def titles(result):
    return sorted(int(row["title"].split()[1]) for row in result.items)


@pytest.mark.parametrize("count", [47, 50])
def test_suggestions_past_the_end_are_no_rows_in_any_language(tmp_path, count):
    respond = site(lambda query, now: shop_page(page_of(count, query["page"])))
    result = crawl(respond, tmp_path, url=TEMPLATE, pages="1-", items="auto")
    assert (result.exit_code, titles(result)) == (0, list(range(count)))


@pytest.mark.parametrize(
    "paging", [{"url": TEMPLATE, "pages": "1-"}, {"url": BASE, "next": "auto"}]
)
def test_a_last_page_under_another_heading_has_true_rows(tmp_path, paging):
    def answer(query, now):
        name = "past" if query["page"] > 2 else "coming"
        rows = cards(page_of(24, query["page"]), name)
        return f"<html><main><h1>All</h1><h2>{name}</h2>{rows}{next_link(query, 3)}</main></html>"

    result = crawl(site(answer), tmp_path, items="auto", **paging)
    assert (result.exit_code, titles(result)) == (0, list(range(24)))


@pytest.mark.parametrize("times", [1, 99])
def test_suggestions_in_the_place_of_a_page_are_no_rows(tmp_path, times):
    asked = Counter()

    def answer(query, now):
        asked[page := query["page"]] += 1
        numbers = [] if page == 3 and asked[page] <= times else page_of(47, page)
        return shop_page(numbers, f'<a rel=next href="?page={page + 1}">Seuraava</a>' * (page < 5))

    result = crawl(site(answer), tmp_path, url=BASE, next="auto", items="auto")
    expected = (0, list(range(47))) if times == 1 else (4, list(range(20)))
    assert (result.exit_code, titles(result)) == expected


@pytest.mark.parametrize(
    ("path", "times", "expected"),
    [("/shop", 1, range(7)), ("/shop", 99, []), ("/index.php", 99, range(90, 94))],
)
def test_the_home_page_is_no_list_that_redirects_to_it(tmp_path, path, times, expected):
    asked = Counter()

    def answer(query, now):
        asked[url := query["url"]] += 1
        if url.endswith(path):
            return redirect("/") if asked[url] <= times else shop_page(range(7))
        return shop_page(range(90, 94))

    result = crawl(site(answer), tmp_path, url=BASE + path, next="auto", items="auto")
    assert (result.exit_code, titles(result)) == (0 if expected else 4, list(expected))


def test_a_carousel_is_no_pager(tmp_path):
    banner = "<div class=carousel><button>Previous</button>1 / 5<button>Next</button></div>"

    def answer(query, now):
        page = "abc".index(query.get("after", "a")) + 1
        link = f'<a href="?after={"abc"[page % 3]}">Next page</a>' * (page < 3)
        return rows_page(page_of(27, page), banner + link)

    result = crawl(site(answer), tmp_path, url=BASE, next="auto", items="auto")
    assert (result.exit_code, len(result.items)) == (0, 27)
