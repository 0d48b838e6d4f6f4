"""What needs no browser: telling new rows, matching answers, and writing a request's arguments."""

import json

import pytest

from crawler.browser.matching import explains, match
from crawler.browser.templates import templates
from crawler.browser.view import new_places
from crawler.common.calls import Call
from crawler.extraction.page import Page
from tests.browser.shops import AUTO, Shop, product

API = "https://shop.example/api"
RECORDS = [product(number) for number in range(1, 11)]
ROWS = [(record["name"], f"${record['cents'] / 100:.2f}") for record in RECORDS]


def answer(**values):
    return Page(API, json.dumps(values), declared_json=True)


def posted(**values):
    return Call(API, json.dumps(values), "application/json")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (
            Call(f"{API}?n=1&v=2"),
            Call(f"{API}?n=2&v=2"),
            {"url": API + "?n={page}&v=2", "pages": "1-"},
        ),
        (Call(API), Call(f"{API}?n=1"), {"url": API + "?n={page}", "pages": "0-"}),
        (
            Call(f"{API}/1.json"),
            Call(f"{API}/2.json"),
            {"url": API + "/{page}.json", "pages": "1-"},
        ),
        (
            Call(f"{API}?draw=1&ab=0&_=1798528992754"),
            Call(f"{API}?draw=2&ab=10&_=1798528992755"),
            {"url": API + "?draw=2&ab={page}", "pages": "0-:10"},
        ),
        (
            posted(q={"ab": 1}),
            posted(q={"ab": 11}),
            {"url": API, "json": '{"q": {"ab": {page}}}', "pages": "1-:10"},
        ),
        (
            Call(API),
            Call(f"{API}?weiter=a%2Bb%3D"),
            {"url": API + "?weiter={cursor}", "next": 'meta."geht-weiter"'},
        ),
        (
            posted(nach=None),
            posted(nach=5070),
            {"url": API, "json": '{"nach": {cursor}}', "next": "rows[-1].id"},
        ),
        (
            Call(API, "action=more&seite=1", "application/x-www-form-urlencoded"),
            Call(API, "action=more&seite=2", "application/x-www-form-urlencoded"),
            {"url": API, "form.action": "more", "form.seite": "{page}", "pages": "1-"},
        ),
    ],
)
def test_what_changes_between_two_requests_becomes_a_variable(first, second, expected):
    page = answer(rows=RECORDS, meta={"geht-weiter": "a+b=", "count": 10})
    assert next(templates(first, page, second, range(10))) == expected


def test_a_list_whose_first_rows_came_with_its_page_is_asked_for_from_its_start():
    ways = templates(Call(f"{API}?ab=12"), answer(), Call(f"{API}?ab=36"), range(12, 36))
    assert next(ways)["pages"] == "0-:24"


def test_an_answer_matches_only_if_the_page_shows_its_records_one_for_one():
    found = match({}, RECORDS[4:], ROWS[:8])
    assert (found.start, found.shown, found.is_whole) == (4, 4, False)
    assert match({}, RECORDS, ROWS[:3] + ROWS[4:]) is None  # The page hides one.
    assert match({}, [product(number) for number in range(11, 21)], ROWS) is None


def test_an_answer_is_not_enough_if_another_has_one_of_the_columns():
    prices = answer(prices=[record["cents"] / 100 for record in RECORDS])
    assert explains(match({}, RECORDS, ROWS), ROWS, [prices])
    names = [{"name": record["name"]} for record in RECORDS]
    assert not explains(match({}, names, ROWS), ROWS, [prices])


def test_new_rows_are_told_from_those_that_stay_change_or_are_equal():
    assert new_places(ROWS[:4], ROWS[2:7]) == [2, 3, 4]
    assert new_places(ROWS[:2], [*ROWS[:2], ROWS[1]]) == [2]
    assert new_places(ROWS[:2], [(ROWS[0][0], "sold"), *ROWS[1:3]]) == [2]
    same_prices = [(f"Other {name}", price) for name, price in ROWS[:3]]
    assert new_places(ROWS[:3], same_prices, may_turn=True) == [0, 1, 2]
    assert new_places(ROWS[:3], [(name, "sold") for name, _ in ROWS[:3]]) == []


def test_render_without_a_browser_is_a_usage_error_that_touches_nothing(work, serve):
    log = work.crawl(url=serve().url, **AUTO, BROWSER_PATH="/no/browser", code=2)
    assert "apt install chromium" in log
    assert not work.snapshot()


def test_a_page_that_needs_the_browser_ends_with_that_advice(work, serve):
    shop = Shop()
    log = work.crawl(
        url=serve(shop).url + "/shop", items="auto", next="auto", RETRY_TIMES=0, code=4
    )
    assert "-a render=auto" in log.splitlines()[-1]


def test_a_plain_list_starts_no_browser(work, serve):
    def respond(hit):
        rows = "".join(f"<li><h2>{name}</h2><p>{price}</p>" for name, price in ROWS[hit.page :: 2])
        pager = '<a class="next" href="?page=1">Next page</a>' * (hit.page == 0)
        return f'<html><script src="/app.js"></script><ul>{rows}</ul>{pager}</html>'

    site = serve(respond)
    work.crawl(url=f"{site.url}/", **AUTO, BROWSER_PATH="false")
    assert site.targets == ["/", "/?page=1", "/?page=1"]  # A full last page is asked again.
    assert len(work.lines("items")) == len(ROWS)
