"""A table is whole, or the run says that it is not. Whole crawls, in virtual time."""

from collections import Counter, deque

import pytest

from benchmarks.sites import fault_of
from tests.listing.pages import (
    OUTAGES,
    SEARCHES,
    TEMPLATE,
    all_names,
    is_incomplete,
    names,
    next_link,
    page_of,
    records,
    rows_page,
    search_rows,
    site,
)
from tests.sites import make_site
from tests.support import shop
from tests.support.site import as_json, status
from tests.support.virtual import BASE, crawl


@pytest.mark.parametrize("seed", [*range(48), 136, 2056, 3164, 4914, 7024, 7270])
def test_a_generated_site_gives_its_table_or_says_that_it_is_short(seed, tmp_path):
    generated = make_site(seed)
    assert fault_of(generated, tmp_path) is None, generated.describe()


@pytest.mark.parametrize("mishap", [*OUTAGES, status(500), rows_page([])])
def test_a_page_that_was_promised_is_owed_and_retry_brings_it(tmp_path, mishap):
    mishaps = [mishap]

    def answer(query, now):
        onward = f'<a rel="next" href="?page={query["page"] + 1}">Next</a>' * (query["page"] < 20)
        if mishaps and query["page"] >= 5:
            return mishaps[0]
        return rows_page(page_of(200, query["page"]), onward)

    result = crawl(site(answer), tmp_path, url=BASE + "/list", next="auto", **shop.ROWS)
    assert is_incomplete(result) and len(result.items) == 40
    assert "crawl retry" in result.summary["next_command"]
    mishaps.clear()
    result = crawl(site(answer), tmp_path, "retry")
    assert (result.exit_code, result.summary["complete"], names(result)) == (
        0,
        True,
        all_names(200),
    )


def test_a_total_is_found_and_checked_unless_the_user_says_no(tmp_path):
    def answer(query, now):
        return as_json({"total": 500, "data": [{"name": n} for n in page_of(20, query["page"])]})

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items="data")
    assert result.summary["verdict"] == "Incomplete, with 20 of 500 rows"
    assert "says that it has 500" in result.summary["incomplete"]["lists"][0]["why"]
    assert result.summary["next_command"] is None  # Only narrower searches would help.
    assert "20 of 500" in (tmp_path / "report.html").read_text()
    for chosen in ({"pages": "1-", "total": "none"}, {"pages": "1-2"}):
        assert crawl(site(answer), tmp_path, url=TEMPLATE, items="data", **chosen).exit_code == 0


def test_a_list_that_the_user_begins_later_owes_no_earlier_rows(tmp_path):
    def answer(query, now):
        return as_json({"total": 45, "data": [{"name": n} for n in page_of(45, query["page"])]})

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="3-", items="data")
    assert (result.exit_code, len(result.items)) == (0, 25)


def test_a_button_that_cannot_be_followed_is_an_open_promise(tmp_path):
    body = rows_page(range(10), '<button class="load-more" onclick="more()">Load more</button>')
    result = crawl(site(lambda *_: body), tmp_path, url=BASE, next="auto", items="auto")
    assert is_incomplete(result) and len(result.items) == 10
    assert result.summary["next_command"].endswith("-a render=auto")


def test_rows_of_another_class_are_taken_in_or_missed_aloud(tmp_path):
    def answer(query, now):
        return rows_page(page_of(200, query["page"]), kind="row" if query["page"] < 15 else "entry")

    assert is_incomplete(
        crawl(site(answer), tmp_path / "own", url=TEMPLATE, pages="1-", **shop.ROWS)
    )
    result = crawl(site(answer), tmp_path / "auto", url=TEMPLATE, pages="1-", items="auto")
    assert (result.exit_code, len(result.items)) == (0, 200)


@pytest.mark.parametrize("outage", OUTAGES)
def test_an_outage_page_is_no_detail_page(tmp_path, outage):
    def answer(query, now):
        number = query["url"].rpartition("/item/")[2]
        if not number.isdecimal():
            return rows_page(range(10))
        return outage if int(number) < 3 else f"<h1>Item {number}</h1><p class=sku>S{number}</p>"

    details = {"follow": "a", "detail__title": "h1", "detail__sku": ".sku"}
    result = crawl(site(answer), tmp_path, url=BASE, **shop.ROWS, **details)
    assert sorted(item["sku"] for item in result.items) == [f"S{n}" for n in range(3, 10)]
    assert (len(result.failed), result.exit_code, result.summary["complete"]) == (3, 0, False)


@pytest.mark.parametrize("begins", [13, 15, 16, 17])
def test_searches_outlast_three_seconds_of_empty_lists(tmp_path, begins):
    def answer(query, now):
        return search_rows(query, 0 if begins <= now < begins + 3 else 10)

    each = {"each__q": ",".join(map(str, range(12)))}
    result = crawl(site(answer), tmp_path, url=SEARCHES, pages="1-", **each, **shop.ROWS)
    assert (result.exit_code, len(set(names(result))), len(result.items)) == (0, 120, 120)


@pytest.mark.parametrize("rate", [0, 6, 10, 50])
def test_an_empty_list_as_a_refusal_is_told_from_searches_that_are_empty(tmp_path, rate):
    recent = deque()

    def answer(query, now):
        while recent and recent[0] < now - 5:
            recent.popleft()
        is_refused = len(recent) >= 25
        recent.extend([now] * (not is_refused))
        return search_rows(query, 0 if is_refused or int(query["q"]) % 4 == 0 else 15)

    each = {"each__q": ",".join(map(str, range(32))), "THROTTLE_RATE": rate}
    result = crawl(site(answer), tmp_path, url=SEARCHES, pages="1-", **each, **shop.ROWS)
    assert (result.exit_code, len(set(names(result))), len(result.items)) == (0, 360, 360)


def test_proof_is_polite(tmp_path):
    one = crawl(
        site(lambda query, now: rows_page(page_of(25, query["page"]))),
        tmp_path / "one",
        url=TEMPLATE,
        pages="1-",
        **shop.ROWS,
    )
    assert (one.exit_code, len(one.items), len(one.requests)) == (0, 25, 4 + 2)
    many = crawl(
        site(lambda query, now: search_rows(query, 5 * (int(query["q"]) % 3 > 0))),
        tmp_path / "many",
        url=BASE + "/list?q={q}",
        each__q=",".join(map(str, range(300))),
        **shop.ROWS,
    )
    assert (many.exit_code, len(many.items)) == (0, 1000)
    assert 300 < len(many.requests) <= 345


@pytest.mark.parametrize("pages", ["0-300:100", "0-:100"])
def test_offsets_that_pass_rows_over_are_incomplete(tmp_path, pages):
    respond = site(lambda query, now: rows_page(range(query["page"], min(query["page"] + 25, 400))))
    result = crawl(respond, tmp_path, url=TEMPLATE, pages=pages, **shop.ROWS)
    assert is_incomplete(result)
    assert result.summary["next_command"].endswith(f"pages={pages.replace(':100', ':25')}")


def test_a_scroll_that_lost_an_answer_is_incomplete(tmp_path):
    batches = iter(range(1, 100))

    def answer(query, now):
        batch = next(batches)
        rows = [{"name": name} for name in page_of(40, batch, 5)]
        return status(502) if batch == 4 else as_json({"data": rows, "scroll": "s"})

    result = crawl(site(answer), tmp_path, url=BASE, items="data", next="scroll", cursor="id")
    assert is_incomplete(result) and len(result.items) == 35


def test_a_next_link_that_never_ends_stops_at_the_total(tmp_path):
    def answer(query, now):
        rows = [{"name": name} for name in page_of(25, query["page"])]
        return as_json({"total": 25, "records": rows, "next": f"/list?page={query['page'] + 1}"})

    result = crawl(site(answer), tmp_path, url=BASE + "/list", items="auto", next="auto")
    assert (len(result.items), len(result.requests), result.summary["warnings"]) == (25, 3, [])


def test_a_list_that_grew_behind_an_unchanged_last_page(tmp_path):
    total = 20

    def respond(method, url, headers, body, now):
        page = int(url.rpartition("=")[2])
        if "If-None-Match" in headers:
            return status(304)
        link = (
            {"Link": f'<{TEMPLATE.format(page=page + 1)}>; rel="next"'} if page * 10 < total else {}
        )
        return as_json([{"name": name} for name in page_of(total, page)], ETag='"a"', **link)

    for total in (20, 35):
        result = crawl(respond, tmp_path, url=TEMPLATE.format(page=1), items="auto", next="auto")
        assert len(result.items) == total


def test_stop_known_does_not_trust_a_trial(tmp_path):
    respond = site(lambda query, now: rows_page(page_of(100, query["page"])))
    arguments = {"url": TEMPLATE, "key": "name", **shop.ROWS}
    crawl(respond, tmp_path, pages="1-2", **arguments)
    assert len(crawl(respond, tmp_path, pages="1-", stop="known", **arguments).items) == 100
    assert len(crawl(respond, tmp_path, pages="1-", stop="known", **arguments).requests) == 1


def test_an_incomplete_run_reports_no_row_as_gone(tmp_path):
    def answer(query, now):
        rows = [{"name": name} for name in page_of(reachable, query["page"])]
        return as_json({"total": 50, "data": rows})

    for reachable in (50, 20):  # noqa: B007
        result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items="data", key="name")
    assert is_incomplete(result)
    assert (result.summary["changes"]["gone"], result.summary["changes"]["unconfirmed"]) == (0, 30)


def test_a_column_that_comes_later_is_in_every_row_and_types_hold_for_all(tmp_path):
    def answer(query, now):
        more = {"sale": "1,5"} if query["page"] > 1 else {}
        rows = [{"zip": f"0{n}1", "size": f"{n}", **more} for n in page_of(15, query["page"])]
        return as_json({"results": rows})

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items="auto", types="auto")
    assert [(i["zip"], i["size"], i["sale"]) for i in result.items[9:11]] == [
        ("091", 9, None),
        ("0101", 10, 1.5),
    ]
    assert result.summary["column_types"] == {"size": "number", "sale": "number"}
    assert (result.summary["requests"], result.summary["ok"]) == (len(result.requests) + 1, 2)


def test_follow_auto_takes_each_rows_own_page_and_its_labelled_values(tmp_path):
    def answer(query, now):
        number = query["url"].rpartition("/item/")[2]
        if not number.isdecimal():
            return rows_page(range(5)).replace("</li>", ' <a href="/delete?id=1">Delete</a></li>')
        colour = "<dt>Colour</dt><dd>red</dd>" * (number == "3")
        return f"<h1>Item {number}</h1><dl>{colour}<dt>Maker<dd>M{number}<dt>Year<dd>1</dl>"

    result = crawl(site(answer), tmp_path, url=BASE, follow="auto")
    assert sorted((i["maker"], i["colour"]) for i in result.items) == [
        (f"M{n}", "red" if n == 3 else None) for n in range(5)
    ]
    assert not [url for _, url, _ in result.requests if "delete" in url]


def test_follow_auto_says_if_it_finds_no_values(tmp_path):
    respond = site(
        lambda query, now: "<p>Hello" if "/item/" in query["url"] else rows_page(range(5))
    )
    result = crawl(respond, tmp_path, url=BASE, follow="auto")
    assert [*result.items[0]] == ["url", "title", "link", "price", "detail_url"]
    assert "found no values" in " ".join(result.summary["warnings"])


def test_follow_auto_takes_a_verb_in_a_slug_but_says_what_it_leaves(tmp_path):
    people = {
        1: ["Jane Austen", "Anne Frank", "Emile Zola"],
        2: ["Mark Twain", "Leo Tolstoy", "Delete Me"],
    }

    def answer(query, now):
        if "/people/" in query["url"]:
            return f"<h1>Someone</h1><dl><dt>Code<dd>{query['url'][-4:]}<dt>Year<dd>1</dl>"
        row = '<li><a href="/people/{}">{}</a> <b>{}.50</b></li>'
        rows = "".join(
            row.format(n.lower().replace(" ", "-"), n, len(n)) for n in people[query["page"]]
        )
        return f"<ul>{rows.replace('delete-me', '7/delete-me')}</ul>{next_link(query, 2)}"

    result = crawl(site(answer), tmp_path, url=BASE, next="auto", follow="auto")
    assert [item["title"] for item in result.items if not item.get("code")] == ["Delete Me"]
    assert not [url for _, url, _ in result.requests if "delete" in url]
    assert "/people/7/delete-me" in " ".join(result.summary["warnings"])


@pytest.mark.parametrize(("until", "expected"), [(3, (0, 40)), (9999, (4, 20))])
def test_an_error_in_the_place_of_an_array_is_no_row(tmp_path, until, expected):
    def answer(query, now):
        if query["page"] > 2 and now < until:
            return as_json({"code": 7, "msg": "busy"})
        return as_json([{"name": f"Item {n}", "size": n} for n in page_of(40, query["page"])])

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items="auto")
    assert (result.exit_code, len(result.items)) == expected
    assert list(result.items[-1]) == ["url", "name", "size"]


def test_a_detail_page_that_is_cut_short_fails(tmp_path):
    def answer(query, now):
        number = query["url"].rpartition("/item/")[2]
        if not number.isdecimal():
            return rows_page(range(5))
        return f"<html><h1>Item {number}</h1>" + "<p class=sku>S</p></html>" * (number != "2")

    details = {"follow": "a", "detail__title": "h1", "detail__sku": ".sku"}
    result = crawl(site(answer), tmp_path, url=BASE, **shop.ROWS, **details)
    assert ([item["sku"] for item in result.items], len(result.failed)) == (["S"] * 4, 1)


@pytest.mark.parametrize(
    ("menu", "value", "expected"),
    [
        ("<form><select name=page>{}</select></form>", "{}", (0, 25)),
        ("<select onchange='location=value'>{}</select>", "?page={}", (0, 25)),
        ("<select id=page onchange='go()'>{}</select>", "{}", (4, 10)),
        ("<form><select name=quantity>{}</select></form>", "{}", (0, 10)),
        ("<form><select name=per_page>{}</select></form>", "{}", (0, 10)),
    ],
)
def test_a_pager_that_is_a_drop_down_list(tmp_path, menu, value, expected):
    def answer(query, now):
        options = (
            f'<option value="{value.format(n)}" {"selected" * (n == query["page"])}>{n}'
            for n in (1, 2, 3)
        )
        return rows_page(page_of(25, query["page"]), menu.format("".join(options)))

    result = crawl(site(answer), tmp_path, url=BASE, next="auto", items="auto")
    assert (result.exit_code, len(result.items)) == expected


@pytest.mark.parametrize(
    "beyond", [status(400), status(500), OUTAGES[0], status(302, Location="/"), None]
)
def test_whatever_lies_past_the_pagers_own_end_is_no_failure(tmp_path, beyond):
    def answer(query, now):
        page = min(query["page"], 3)
        if "list" not in query["url"]:
            return "<html>Welcome</html>"
        onward = f'<a rel="next" href="?page={page + 1}">Next</a>' * (page < 3)
        body = rows_page(page_of(25, page), onward).replace("</li>", f"<i>{now} s ago</i></li>")
        return beyond if beyond and query["page"] > 3 else body

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items="auto")
    assert (result.exit_code, len(result.items), result.failed) == (0, 25, [])


@pytest.mark.parametrize(("key", "start"), [("page", 1), ("offset", 0)])
def test_a_full_answer_that_states_only_its_place_has_a_next_one(tmp_path, key, start):
    def answer(query, now):
        place = int(query.get(key, start))
        numbers = page_of(25, place if key == "page" else place // 10 + 1)
        return as_json({key: place, "items": [{"name": f"Item {n}"} for n in numbers]})

    result = crawl(site(answer), tmp_path, url=BASE, next="auto", items="auto")
    assert (result.exit_code, names(result)) == (0, all_names(25))


CELL = "<div class=c><div class={1}><h5><a href=/item/{0}>Item {0}</a></h5><b>{0}.5</b></div></div>"


@pytest.mark.parametrize(
    ("frame", "odd"),
    [("<div>{0}</div>", "sold"), ("<div class=wide>{0}</div><div class=narrow>{0}</div>", "card")],
)
def test_each_card_comes_once(tmp_path, frame, odd):
    def answer(query, now):
        numbers = page_of(25, query["page"])
        cards = "".join(CELL.format(n, odd if n == 14 else "card") for n in numbers)
        onward = f'<a rel="next" href="?page={query["page"] + 1}">Next</a>'
        return frame.format(cards) + onward * (query["page"] < 3)

    result = crawl(site(answer), tmp_path, url=BASE, next="auto", items="auto")
    assert (result.exit_code, len(result.items)) == (0, 25)


def test_a_first_page_that_breaks_off_is_asked_for_again(tmp_path):
    whole = f"<html><body><div>{''.join(CELL.format(n, 'card') for n in range(9))}</div></html>"
    bodies = [whole, whole[:500]]
    result = crawl(site(lambda *_: bodies.pop()), tmp_path, url=BASE, next="auto", items="auto")
    assert (result.exit_code, len(result.items)) == (0, 9)


def test_an_empty_answer_that_links_on_is_asked_for_again(tmp_path):
    asked = Counter()

    def answer(query, now):
        asked[page := query["page"]] += 1
        numbers = [] if (page, asked[page]) == (2, 1) else page_of(25, page)
        onward = {"@odata.nextLink": TEMPLATE.format(page=page + 1)} if page < 3 else {}
        return as_json({"value": [{"name": f"Item {n}"} for n in numbers], **onward})

    result = crawl(site(answer), tmp_path, url=BASE + "/list", next="auto", items="auto")
    assert (result.exit_code, names(result)) == (0, all_names(25))


def test_a_few_rows_above_a_sign_in_form_are_no_last_page(tmp_path):
    def answer(query, now):
        if query["page"] == 1:
            return rows_page(range(10), '<a rel="next" href="?page=2">Next</a>')
        return rows_page(range(10, 13), "<form><input type=password name=word></form>")

    assert is_incomplete(crawl(site(answer), tmp_path, url=BASE, next="auto", **shop.ROWS))


@pytest.mark.parametrize(("later", "expected"), [(500, (4, 10)), (15, (4, 10)), (38, (0, 38))])
def test_a_page_that_has_lost_the_search_is_not_of_its_list(tmp_path, later, expected):
    def answer(query, now):
        total = 35 if query["page"] == 1 else later
        return as_json({"total": total, "data": records(page_of(total, query["page"]))})

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items="data")
    assert (result.exit_code, len(result.items)) == expected


@pytest.mark.parametrize("paging", [{}, {"next": "auto"}])
@pytest.mark.parametrize(
    ("end", "count"), [("<div class=c><div cl", 0), ("", 0), ("</div><p>Imprint", 9)]
)
def test_a_first_page_that_stays_cut_short_fails(tmp_path, paging, end, count):
    body = f"<html><body><div id=all><div>{''.join(CELL.format(n, 'card') for n in range(9))}{end}"
    result = crawl(site(lambda *_: body), tmp_path, url=BASE, items="auto", **paging)
    assert (result.exit_code, len(result.items)) == (0 if count else 4, count)


@pytest.mark.parametrize(
    ("paging", "total", "beyond", "exit_code"),
    [
        ({"url": TEMPLATE, "pages": "1-"}, 17, 400, 0),
        ({"url": TEMPLATE, "pages": "1-"}, 14, 400, 4),
        ({"url": BASE + "/?page=1&per_page=100", "next": "auto"}, 17, 400, 0),
        ({"url": BASE + "/?page=1&per_page=100", "next": "auto"}, 3, 400, 0),
        ({"url": BASE + "/?page=1", "next": "auto"}, 14, 404, 0),
    ],
)
def test_a_bare_array_goes_on_until_it_is_refused(tmp_path, paging, total, beyond, exit_code):
    def answer(query, now):
        rows = records(page_of(total, query["page"], 7))
        return as_json(rows) if rows else status(beyond)

    result = crawl(site(answer), tmp_path, items="auto", **paging)
    assert (result.exit_code, len(result.items)) == (exit_code, total)


@pytest.mark.parametrize(("total", "last", "exit_code"), [(25, 4, 0), (25, 5, 4), (30, 4, 4)])
def test_a_pager_may_count_one_empty_page_after_a_short_one(tmp_path, total, last, exit_code):
    def answer(query, now):
        onward = f'<a rel="next" href="?page={query["page"] + 1}">Next</a>' * (query["page"] < last)
        pager = f"<nav class=pager>Page {query['page']} of {last} {onward}</nav>"
        return rows_page(page_of(total, query["page"]), pager)

    result = crawl(site(answer), tmp_path, url=BASE, next="auto", **shop.ROWS)
    assert (result.exit_code, len(result.items)) == (exit_code, total)


@pytest.mark.parametrize(("reached", "expected"), [(5, (0, 45)), (3, (4, 30))])
def test_a_link_to_the_last_page_is_a_promise(tmp_path, reached, expected):
    def answer(query, now):
        links = next_link(query, reached)
        return rows_page(page_of(45, query["page"]), links and links + '<a href="?page=5">Last</a>')

    result = crawl(site(answer), tmp_path, url=BASE, next="auto", **shop.ROWS)
    assert (result.exit_code, len(result.items)) == expected


@pytest.mark.parametrize("paging", [{"next": "auto"}, {"pages": "1-"}])
@pytest.mark.parametrize(("until", "exit_code"), [(2, 0), (9999, 4)])
def test_a_page_that_jumps_ahead_is_not_believed(tmp_path, paging, until, exit_code):
    def answer(query, now):
        query["page"] += 2 * (query["page"] == 2 and now < until)
        below = f"<p>Page {query['page']} of 5</p>{next_link(query, 5)}"
        return rows_page(page_of(45, query["page"]), below)

    url = TEMPLATE if "pages" in paging else BASE
    result = crawl(site(answer), tmp_path, url=url, **paging, **shop.ROWS)
    assert (result.exit_code, names(result) == all_names(45)) == (exit_code, not exit_code)


@pytest.mark.parametrize(
    "paging", [{"url": BASE, "next": "auto"}, {"url": TEMPLATE, "pages": "1-"}]
)
@pytest.mark.parametrize("total", [45, 50])
@pytest.mark.parametrize(("short", "times"), [(1, 1), (3, 1), (4, 1), (1, 99), (3, 99)])
def test_a_short_page_before_others_is_asked_for_again(tmp_path, paging, total, short, times):
    asked = Counter()

    def answer(query, now):
        asked[page := query["page"]] += 1
        is_short = page == short and asked[page] <= times
        return rows_page(page_of(total, page)[: 6 if is_short else 10], next_link(query, 5))

    result = crawl(site(answer), tmp_path, **paging, **shop.ROWS)
    assert result.exit_code == 0
    if times == 1:
        assert names(result) == all_names(total)
    else:  # The list is just uneven.
        assert (len(result.items), asked.total() - len(asked)) == (total - 4, 2)


@pytest.mark.parametrize(("times", "rows"), [(1, 100), (99, 94)])
def test_a_closed_range_asks_again_for_short_pages_until_one_stays_so(tmp_path, times, rows):
    asked = Counter()

    def answer(query, now):
        asked[page := query["page"]] += 1
        is_short = page in (3, 18) and asked[page] <= times
        return rows_page(page_of(100, page, 5)[: 2 if is_short else 5], next_link(query, 20))

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-20", **shop.ROWS)
    assert (len(result.items), asked.total()) == (rows, 22 if times == 1 else 21)


@pytest.mark.parametrize("pages", ["1-", "1-5"])
@pytest.mark.parametrize(("times", "expected"), [(1, (0, 45)), (99, (4, 39))])
def test_a_short_answer_that_states_errors_has_lost_rows(tmp_path, pages, times, expected):
    asked = Counter()

    def answer(query, now):
        asked[page := query["page"]] += 1
        if page == 3 and asked[page] <= times:
            return as_json({"data": records(range(20, 24)), "errors": [{"message": "shard"}]})
        return as_json({"data": records(page_of(45, page))})

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages=pages, items="data")
    assert (result.exit_code, len(result.items)) == expected


def test_a_short_page_is_asked_for_again_also_after_a_stop(tmp_path):
    asked = Counter()

    def answer(query, now):
        asked[page := query["page"]] += 1
        numbers = page_of(95, page)[: 4 if (page, asked[page]) == (2, 1) else 10]
        return rows_page(numbers, next_link(query, 10))

    arguments = {"url": BASE, "next": "auto", **shop.ROWS}
    assert len(crawl(site(answer), tmp_path, **arguments, CLOSESPIDER_PAGECOUNT=5).items) < 80
    assert names(crawl(site(answer), tmp_path, **arguments)) == all_names(95)


@pytest.mark.parametrize(("total", "repeats"), [(45, 1), (50, 2)])
@pytest.mark.parametrize("link", ["?page={0}", "?after={1}"])
def test_a_full_page_without_its_next_link_is_asked_for_again(tmp_path, total, repeats, link):
    asked, first_asked = Counter(), {}

    def answer(query, now):
        asked[page := len(query.get("after", "")) or query["page"]] += 1
        is_linked = page < 5 and (page != 3 or now > first_asked.setdefault(page, now) + 2)
        onward = f'<a rel="next" href="{link.format(page + 1, "x" * (page + 1))}">Next</a>'
        return rows_page(page_of(total, page), onward * is_linked)

    result = crawl(site(answer), tmp_path, url=BASE, next="auto", **shop.ROWS)
    assert (result.exit_code, names(result)) == (0, all_names(total))
    assert len(result.requests) == 5 + repeats


@pytest.mark.parametrize("sizes", [[10, 10, 10], [10, 4, 10, 3], [10, 4, 10, 3, 0]])
def test_a_cursor_that_is_good_for_one_use_raises_no_alarm(tmp_path, sizes):
    asked = Counter()

    def answer(query, now):
        asked[page := ord(query.get("after", "a")) - ord("a")] += 1
        if page and sizes[page] and asked[page] > 1:
            return status(404)
        onward = f'<a rel="next" href="?after={chr(ord("b") + page)}">Next</a>'
        numbers = range(sum(sizes[:page]), sum(sizes[: page + 1]))
        return rows_page(numbers, onward * (page < len(sizes) - 1))

    result = crawl(site(answer), tmp_path, url=BASE, next="auto", **shop.ROWS)
    assert (result.summary["complete"], names(result)) == (True, all_names(sum(sizes)))


@pytest.mark.parametrize(
    "details", [{"follow": "auto"}, {"follow": "a", "detail__sku": ".sku", **shop.ROWS}]
)
@pytest.mark.parametrize("odd", ["<h1>Item 7</h1><p>Tilapäinen häiriö", None])
def test_a_detail_page_with_no_values_or_anothers_is_asked_for_again(tmp_path, details, odd):
    asked = Counter()
    page = "<h1>Item {0}</h1><dl><dt>Sku<dd class=sku>S{0}<dt>Year<dd>19{0}</dl>".format

    def answer(query, now):
        number = query["url"].rpartition("/item/")[2]
        if not number.isdecimal():
            return rows_page(range(9))
        asked[number] += 1
        return (odd or page(3)) if (number, asked[number]) == ("7", 1) else page(number)

    result = crawl(site(answer), tmp_path, url=BASE, **details)
    assert sorted(item["sku"] for item in result.items) == [f"S{n}" for n in range(9)]
    assert asked["7"] == 2


@pytest.mark.parametrize(
    ("odd", "failed"),
    [("<h1>Item 3</h1>{}", 1), ("<h1>Item 3</h1><p>Also: Item 7{}", 0), (None, 0)],
)
def test_a_detail_page_that_stays_anothers_fails_unless_it_is_an_alias(tmp_path, odd, failed):
    sku = "<p class=sku>S{}".format

    def answer(query, now):
        number = query["url"].rpartition("/item/")[2]
        if number == "7":
            return odd.format(sku(3)) if odd else status(302, Location="/item/3")
        return f"<h1>Item {number}</h1>{sku(number)}" if number.isdecimal() else rows_page(range(9))

    result = crawl(site(answer), tmp_path, url=BASE, follow="a", detail__sku=".sku", **shop.ROWS)
    assert (len(result.items), len(result.failed)) == (9 - failed, failed)


@pytest.mark.parametrize(
    ("pages", "reached", "lost", "rows", "is_complete"),
    [
        ("1-5", 5, (), 45, True),
        ("1-4", 5, (22,), 39, True),
        ("1-5", 5, (22,), 44, False),
        ("1-5", 3, (), 30, False),
    ],
)
def test_a_closed_range_with_room_for_the_total_owes_it(
    tmp_path, pages, reached, lost, rows, is_complete
):
    def answer(query, now):
        numbers = [n for n in page_of(45, min(query["page"], reached)) if n not in lost]
        return as_json({"total": 45, "data": records(numbers)})

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages=pages, items="auto")
    assert (len(result.items), result.summary["complete"]) == (rows, is_complete)
    if rows == 44:
        assert is_incomplete(result) and result.summary["next_command"].endswith("pages=1-")


@pytest.mark.parametrize(
    ("flags", "exit_code"),
    [
        ({"truncated": True}, 4),
        ({"truncated": False, "timed_out": False}, 0),
        ({"timed_out": True}, 4),
        ({"responseHeader": {"partialResults": True}}, 4),
    ],
)
def test_an_answer_that_calls_itself_partial_is_no_whole_list(tmp_path, flags, exit_code):
    respond = site(lambda *_: as_json({"rows": records(range(23)), **flags}))
    assert crawl(respond, tmp_path, url=BASE, next="auto", items="rows").exit_code == exit_code


def test_an_exceeded_transfer_limit_leads_to_the_next_offset(tmp_path):
    def answer(query, now):
        numbers = page_of(25, int(query.get("resultOffset", 0)) // 10 + 1)
        return as_json({"features": records(numbers), "exceededTransferLimit": 24 not in numbers})

    result = crawl(site(answer), tmp_path, url=BASE, next="auto", items="auto")
    assert (result.exit_code, names(result)) == (0, all_names(25))
