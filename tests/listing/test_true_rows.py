"""Each true row comes once, and nothing else does. Whole crawls, in virtual time."""

from collections import Counter
from random import Random

import pytest

from tests.listing.pages import (
    TEMPLATE,
    all_names,
    is_incomplete,
    names,
    next_link,
    page_of,
    rows_page,
    search_rows,
    site,
    table,
)
from tests.support import shop
from tests.support.site import Reply, as_json, status
from tests.support.virtual import BASE, crawl


@pytest.mark.parametrize(
    "arguments",
    [
        {"url": BASE, "form__page": "{page}", "pages": "1-"},
        {"url": TEMPLATE, "pages": "1-12"},
        {"url": TEMPLATE, "pages": "1-12", "THROTTLE_RATE": 0},
    ],
)
def test_a_last_page_that_repeats_gives_its_rows_once(tmp_path, arguments):
    respond = site(lambda query, now: rows_page(page_of(61, min(query["page"], 7))))
    result = crawl(respond, tmp_path, **arguments, **shop.ROWS)
    assert (result.exit_code, names(result), result.failed) == (0, all_names(61), [])
    assert len(result.requests) <= 14


@pytest.mark.parametrize("notice", ["No results found", "Ei tuloksia"])
def test_suggestions_are_no_rows(tmp_path, notice):
    box = rows_page([7, 8]).replace("<ul class=list>", f"<p>{notice}</p><div class=tips><h2>?</h2>")
    respond = site(lambda query, now: box if query["q"] == "0" else search_rows(query, 5))
    result = crawl(respond, tmp_path, url=BASE + "/?q={q}", each__q="0,1,2", **shop.ROWS)
    assert (result.exit_code, Counter(item["q"] for item in result.items)) == (0, {"1": 5, "2": 5})


@pytest.mark.parametrize("link", ["/item/{0}?pos={1}&from={2}", "/item?id={0}&from={2}"])
def test_a_row_comes_once_whatever_its_link_tracks(tmp_path, link):
    def answer(query, now):
        numbers = page_of(25, min(query["page"], 3))
        numbers = [0, *numbers] if query["page"] == 2 else numbers
        body = rows_page(numbers)
        for place, n in enumerate(numbers):
            body = body.replace(f'"/item/{n}"', f'"{link.format(n, place, query["page"])}"')
        return body

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items="auto")
    assert (result.exit_code, len(result.items)) == (0, 25)


def test_a_row_that_comes_twice_does_not_make_up_the_total(tmp_path):
    def answer(query, now):
        numbers = [12 if n == 35 else n for n in page_of(47, query["page"])]
        return as_json({"total": 47, "data": [{"id": n, "name": f"Item {n}"} for n in numbers]})

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items="auto")
    assert (result.summary["verdict"], len(result.items)) == ("Incomplete, with 46 of 47 rows", 46)


def test_a_box_beside_the_list_is_not_taken_for_it_past_the_end(tmp_path):
    card = "<div class=card><h5><a href=/item/{0}>Item {0}</a></h5><b class=price>{0}.50</b></div>"

    def answer(query, now):
        box, rows = (
            "".join(map(card.format, n)) for n in ((3, 14, 21), page_of(25, query["page"]))
        )
        return f"<main><section class=featured><h2>Top</h2>{box}</section><div>{rows}</div></main>"

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items="auto")
    assert (result.exit_code, len(result.items)) == (0, 25)


def test_a_notice_across_a_table_is_no_row(tmp_path):
    def answer(query, now):
        rows = "".join(f"<tr><td>Item {n}<td>{n}.50" for n in page_of(25, query["page"]))
        notice = "<tr><td colspan=2>Ei tuloksia."
        return f"<table><thead><tr><th>Name<th>Price<tbody>{rows or notice}</table>"

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items="auto")
    assert (result.exit_code, names(result)) == (0, all_names(25))


@pytest.mark.parametrize(
    ("scores", "last", "count"),
    [
        (["1,200.50", "3.25", "1.00"], ["", "Summe", "1,204.75"], 3),
        ([9, 4, 7, 2, 8], ["–", "Yhteensä", 30], 5),
        ([900, 400, 700, 200, 800], [6, "Summe", 3000], 5),
        ([9, 4, 7], [4, "<b>Summe</b>", 20], 3),
        ([9, 4, 7, 2, 8], [6, "Item 5", 30], 6),
        ([10, 20], [3, "", 30], 3),
        ([9, 4, 1], [4, "Item 3", 14], 4),
        ([1, 1, 1, 1, 1], [6, "Item 5", 5], 6),
        ([9, 4, 7, 2, 8], ["", "Item 5", 31], 6),
    ],
)
def test_a_row_of_sums_is_no_row(tmp_path, scores, last, count):
    body = table([*([n + 1, f"Item {n}", score] for n, score in enumerate(scores)), last])
    assert len(crawl(site(lambda *_: body), tmp_path, url=BASE, items="auto").items) == count


@pytest.mark.parametrize(
    ("name", "last", "count"),
    [
        ("t{1}", ("", "7 in total"), 7),
        ("t{1}", (3, "Apollo 7"), 8),
        ("t{1}", ("", "Top 9"), 8),
        ("t{0}", ("", "t7"), 8),
    ],
)
def test_a_row_that_counts_the_others_is_no_row(tmp_path, name, last, count):
    link = f"<a href=/table/{{0}}>{name}</a>"
    rows = [(n * 7 % 10, link.format(n, chr(97 + n)), "InnoDB") for n in range(7)]
    body = table([*rows, (*last, "InnoDB")])
    assert len(crawl(site(lambda *_: body), tmp_path, url=BASE, items="auto").items) == count


@pytest.mark.parametrize(("label", "count"), [("<b>Summe</b>", 9), ("Item 99", 12)])
def test_subtotals_are_no_rows(tmp_path, label, count):
    rows = []
    for group in ([(1, 9)], [(2, 4), (3, 7), (4, 2), (5, 8)], [(6, 1), (7, 5), (8, 3)]):
        rows += [(n, f"Item {n}", score) for n, score in group]
        rows.append(("", label, sum(score for _, score in group)))
    body = table([*rows, (9, "Item 9", 6)])
    assert len(crawl(site(lambda *_: body), tmp_path, url=BASE, items="auto").items) == count


@pytest.mark.parametrize(
    ("name", "stated", "added"),
    [("<a href=/item/{0}>Item {0}</a>", 0, 1), ("Item {0}", 1, 1), ("Item {0}", 0, 2)],
)
def test_a_row_that_is_pushed_over_comes_once_whatever_its_rank(tmp_path, name, stated, added):
    def answer(query, now):
        listed = [*[98, 99][: added * (query["page"] > 1)], *range(25)]
        places = page_of(len(listed), query["page"])
        rows = [(f"{p + 1}.", name.format(listed[p]), listed[p] * 7 % 10) for p in places]
        return table(rows, f"<p>{len(listed)} results</p>" * stated)

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items="auto")
    assert (result.exit_code, len(result.items)) == (0, 25)


@pytest.mark.parametrize("name", ["<a href=/item/{0}>Item {0}</a>", "Item {0}"])
@pytest.mark.parametrize("pages", ["1-3", "3,2,1"])
@pytest.mark.parametrize("pinned", [[], [77]])
def test_a_closed_range_that_shifts_has_each_row_once(tmp_path, name, pages, pinned):
    def answer(query, now):
        listed = [99] * (query["page"] > 1) + [*range(59)]
        shown = pinned + [listed[place] for place in page_of(60, query["page"], 20)]
        return table([(n * 13 % 60, name.format(n), n * 7 % 10) for n in shown])

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages=pages, items="auto")
    assert names(result) == sorted(f"Item {n}" for n in [*range(59), *pinned])


def test_rows_that_are_equal_only_in_what_was_selected_all_count(tmp_path):
    def answer(query, now):
        quote = '<li class=row><a href="/by/{0}">Author {0}</a> <q>Saying {1} of many</q>'
        return "".join(quote.format(n * (n % 10 > 0), n) for n in page_of(29, query["page"]))

    fields = {"field__name": "a", "field__link": "a::attr(href)"}
    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-3", items="li", **fields)
    assert names(result).count("Author 0") == 3


PAGINGS = [
    {"url": BASE, "next": "auto"},
    {"url": TEMPLATE, "pages": "1-"},
    {"url": TEMPLATE, "pages": "1-5"},
]
STAND_INS = [
    "<li class=row><a></a> <b class=price></b></li>" * 10,
    '<li class=row><a href="/join">Members only</a> <b class=price>***</b></li>' * 10,
    "".join(
        f'<li class=row><a href="/join?{n}">Join</a> <b class=price>*</b></li>' for n in range(10)
    ),
    '<li class=row><a href="{{url}}">{{name}}</a> <b class=price>{{price}}</b></li>',
    "<li class=row>Virhe: tietokanta ei vastaa</li>",
]


@pytest.mark.parametrize("paging", PAGINGS)
@pytest.mark.parametrize("stand_ins", STAND_INS)
def test_stand_ins_fail_their_page_and_add_no_column(tmp_path, paging, stand_ins):
    def answer(query, now):
        if query["page"] == 3:
            return rows_page([], next_link(query, 5)).replace("</ul>", stand_ins + "</ul>")
        return rows_page(page_of(45, query["page"]), next_link(query, 5))

    result = crawl(site(answer), tmp_path, items="auto", **paging)
    assert [line["url"][-6:] for line in result.failed] == ["page=3"]
    assert all(item["title"].startswith("Item") and len(item) == 4 for item in result.items)


@pytest.mark.parametrize("paging", PAGINGS)
@pytest.mark.parametrize("fields", [{"items": "auto"}, shop.ROWS])
@pytest.mark.parametrize(("shown", "times"), [(6, 1), (6, 99), (10, 99)])
def test_masks_in_the_place_of_some_rows_are_a_shortfall(tmp_path, paging, fields, shown, times):
    asked, mask = Counter(), '<li class=row><a href="/join">Join</a> <b class=price>*</b></li>'

    def answer(query, now):
        asked[page := query["page"]] += 1
        if page == 4 and asked[page] <= times:
            body = rows_page(page_of(45, page)[:shown], next_link(query, 5))
            return body.replace("</ul>", mask * 4 + "</ul>")
        return rows_page(page_of(45, page), next_link(query, 5))

    result = crawl(site(answer), tmp_path, **paging, **fields)
    lost = 10 - shown if times > 1 else 0
    assert (is_incomplete(result), str(result.items).count("Item ")) == (lost > 0, 45 - lost)


@pytest.mark.parametrize("paging", PAGINGS)
@pytest.mark.parametrize("fields", [{"items": "auto"}, shop.ROWS])
@pytest.mark.parametrize("times", [1, 99])
def test_a_blank_in_the_place_of_a_row_is_a_shortfall(tmp_path, paging, fields, times):
    asked = Counter()

    def answer(query, now):
        asked[page := query["page"]] += 1
        body = rows_page(page_of(45, page), next_link(query, 5))
        if page == 4 and asked[page] <= times:
            body = rows_page(page_of(45, page)[:-1], next_link(query, 5))
            return body.replace("</ul>", "<li class=row><a></a> <b class=price></b></li></ul>")
        return body

    result = crawl(site(answer), tmp_path, **paging, **fields)
    assert (result.exit_code, len(result.items)) == ((4, 44) if times > 1 else (0, 45))


@pytest.mark.parametrize("paging", PAGINGS)
@pytest.mark.parametrize("padded", [[5], [1, 2, 3, 4, 5]])
def test_blanks_that_pad_a_grid_are_no_rows(tmp_path, paging, padded):
    def answer(query, now):
        padding = "<li class=row></li>" * 3 * (query["page"] in padded)
        body = rows_page(page_of(45, query["page"]), next_link(query, 5))
        return body.replace("</ul>", padding + "</ul>")

    result = crawl(site(answer), tmp_path, items="auto", **paging)
    assert (result.exit_code, sorted(row["title"] for row in result.items)) == (0, all_names(45))


@pytest.mark.parametrize("total", [{}, {"total": 45}])
@pytest.mark.parametrize(("hole", "items"), [(None, "auto"), (None, "data"), ({}, "auto")])
@pytest.mark.parametrize("times", [1, 99])
def test_a_null_among_objects_is_a_missing_row(tmp_path, total, hole, items, times):
    asked = Counter()

    def answer(query, now):
        asked[page := query["page"]] += 1
        rows = [{"id": n, "name": f"Item {n}"} for n in page_of(45, page)]
        if page == 3 and asked[page] <= times:
            rows[4] = hole
        return as_json({"data": rows, **total})

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items=items)
    assert (result.exit_code, len(result.items)) == ((4, 44) if times > 1 else (0, 45))


def test_a_null_in_a_series_keeps_its_place(tmp_path):
    respond = site(lambda *_: as_json({"readings": [3, None, 0, 5]}))
    result = crawl(respond, tmp_path, url=BASE, items="readings")
    assert [item["value"] for item in result.items] == [3, None, 0, 5]


@pytest.mark.parametrize("paging", PAGINGS)
@pytest.mark.parametrize("total", ["many", "1,000+"])
@pytest.mark.parametrize("times", [0, 1, 99])
def test_a_page_owes_the_rows_of_its_own_range(tmp_path, paging, total, times):
    asked = Counter()

    def answer(query, now):
        asked[page := query["page"]] += 1
        numbers = page_of(47, page)[: 8 if page == 2 and asked[page] <= times else 10]
        below = f"<p>Showing {page * 10 - 9}–{page * 10} of {total}</p>{next_link(query, 5)}"
        return rows_page(numbers, below if numbers else "")

    result = crawl(site(answer), tmp_path, **paging, **shop.ROWS)
    assert (result.exit_code, len(result.items)) == ((4, 45) if times > 1 else (0, 47))


@pytest.mark.parametrize("paging", [*PAGINGS, {"url": BASE}])
@pytest.mark.parametrize(
    "rows",
    [STAND_INS[0], '<li class=row><a href="#">Loading</a>' * 9, "<li class=row><a>{{name}}</a>"],
)
def test_a_skeleton_is_no_table(tmp_path, paging, rows):
    body = rows_page([]).replace("</ul>", rows + "</ul>")
    result = crawl(site(lambda *_: body), tmp_path, **paging, **shop.ROWS)
    assert (result.exit_code, result.items) == (4, [])


def test_a_notice_in_a_rows_markup_ends_the_list(tmp_path):
    def answer(query, now):
        body = rows_page(numbers := page_of(30, query["page"]))
        return body if numbers else body.replace("</ul>", "<li class=row>Siinä kaikki</ul>")

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", **shop.ROWS)
    assert (result.exit_code, names(result)) == (0, all_names(30))


@pytest.mark.parametrize("paging", PAGINGS)
def test_a_repeated_header_and_a_grand_total_are_no_rows(tmp_path, paging):
    def answer(query, now):
        rows = [(n + 1, f"Item {n}", n * 37 % 90) for n in page_of(45, query["page"])]
        body = table([*rows, ("", "<b>Gesamt</b>", 2000)] if rows else [], next_link(query, 5))
        return body.replace("<tr><td>16<", "<tr><th>No<th>Name<th>Score<tr><td>16<")

    assert names(crawl(site(answer), tmp_path, items="auto", **paging)) == all_names(45)


@pytest.mark.parametrize("link", [{}, {"field__link": "a::attr(href)"}])
def test_a_list_that_is_written_twice_counts_once(tmp_path, link):
    respond = site(lambda *_: rows_page(range(6)) * 2)
    result = crawl(respond, tmp_path, url=BASE, **shop.ROWS, **link)
    assert names(result) == all_names(6)


@pytest.mark.parametrize("paging", PAGINGS)
@pytest.mark.parametrize("fields", [{"items": "auto"}, shop.ROWS])
def test_an_unsteady_order_is_incomplete(tmp_path, paging, fields):
    def answer(query, now):
        numbers = Random(query["page"]).sample(range(50), 10) if query["page"] < 6 else []
        return rows_page(numbers, next_link(query, 5))

    result = crawl(site(answer), tmp_path, **fields, **paging)
    assert is_incomplete(result) and "unsteady" in result.summary["incomplete"]["lists"][0]["why"]


@pytest.mark.parametrize("paging", PAGINGS)
@pytest.mark.parametrize("turn", [2, 3, 4])
def test_an_order_that_turns_round_is_incomplete(tmp_path, paging, turn):
    def answer(query, now):
        numbers = page_of(45, query["page"])
        return rows_page(
            [44 - n if query["page"] >= turn else n for n in numbers], next_link(query, 5)
        )

    assert is_incomplete(crawl(site(answer), tmp_path, items="auto", **paging))


@pytest.mark.parametrize("paging", PAGINGS)
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_rows_that_are_pinned_below_are_no_unsteady_order(tmp_path, paging, is_shuffled):
    def answer(query, now):
        pinned = Random(query["page"] * is_shuffled).sample(range(45, 49), 4)
        numbers = page_of(45, query["page"])
        return rows_page(numbers and [*numbers, *pinned], next_link(query, 5))

    result = crawl(site(answer), tmp_path, items="auto", **paging)
    assert (result.exit_code, len(result.items)) == (0, 49)


def test_a_list_that_grew_by_pages_before_its_retry_has_each_row_once(tmp_path):
    def answer(query, now):
        if query["page"] > 4 and not newcomers:
            return status(500)
        listed = [*newcomers, *range(60)]
        return rows_page(
            [listed[p] for p in page_of(len(listed), query["page"])], next_link(query, 9)
        )

    newcomers = []
    fields = {**shop.ROWS, "field__link": "a::attr(href)"}
    assert is_incomplete(crawl(site(answer), tmp_path, url=BASE, next="auto", **fields))
    newcomers += range(100, 125)
    result = crawl(site(answer), tmp_path, "retry")
    assert (result.exit_code, names(result)) == (0, all_names(60))


@pytest.mark.parametrize(
    ("odd", "count"),
    [
        ("<tr><td>No<td>Name<td>Score", 9),
        ("<tr><td><td> <td>", 9),
        ("<tr><th>9<th>Item 9<th>2", 10),
    ],
)
def test_a_filler_is_told_from_a_row_by_what_it_says(tmp_path, odd, count):
    body = table([(n, f"Item {n}", n * 7 % 10) for n in range(9)]).replace(
        "<tr><td>4", odd + "<tr><td>4"
    )
    fields = {"items": "tbody tr", "field__name": "./*[2]"}
    assert names(crawl(site(lambda *_: body), tmp_path, url=BASE, **fields)) == all_names(count)


@pytest.mark.parametrize("odd", ["Hull", {"place": "Hull"}, {"place": [{"town": "Hull"}]}])
@pytest.mark.parametrize("place", [2, 12])
def test_a_json_value_of_another_shape_gets_a_column(tmp_path, odd, place):
    def answer(query, now):
        usual = [{"name": f"Item {n}", "place": {"town": "York"}} for n in range(15)]
        usual[place] = usual[place] | odd if isinstance(odd, dict) else odd
        return as_json({"data": [usual[n] for n in page_of(15, query["page"])]})

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items="auto")
    assert [n for n, item in enumerate(result.items) if "Hull" in str(item)] == [place]


def test_an_arrow_on_a_header_makes_no_second_column(tmp_path):
    def answer(query, now):
        body = table([(n, f"Item {n}", n * 7 % 10) for n in page_of(15, query["page"])])
        return body.replace("<th>Name", "<th>Name ▲") if query["page"] > 1 else body

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items="auto")
    assert [*result.items[-1]] == ["url", "no", "name", "score"]


@pytest.mark.parametrize(
    ("end", "exit_code"),
    [("Cleo,Yo", 4), ("Cleo,York,3", 0), ("Cleo, Jr,York,3", 4), ("Cleo,York,3,", 0)],
)
def test_a_csv_with_a_line_that_does_not_fit_fails(tmp_path, end, exit_code):
    reply = Reply(
        f"name,town,size\nAnna,Bath,1\nBert,Hull,2\n{end}", headers={"Content-Type": "text/csv"}
    )
    assert crawl(site(lambda *_: reply), tmp_path, url=BASE, items="@").exit_code == exit_code


def test_lists_under_ids_keep_the_rows_that_they_share(tmp_path):
    def answer(query, now):
        return rows_page([1, 2, 10 * int(query["film"]), 3, 4])

    fields = {**shop.ROWS, "field__link": "a::attr(href)"}
    result = crawl(site(answer), tmp_path, url=BASE + "/cast?film={page}", pages="1-4", **fields)
    assert (result.exit_code, len(result.items)) == (0, 20)


@pytest.mark.parametrize("pages", ["1-", "1-3"])
def test_a_last_page_of_one_pushed_row_adds_nothing(tmp_path, pages):
    def answer(query, now):
        listed = [*[99] * (query["page"] > 2), *range(20)]
        numbers = [listed[place] for place in page_of(len(listed), query["page"])]
        body = rows_page(numbers, f"<p>Page {query['page']} of 3</p>")
        return body.replace("/item/", "/item?view=full&id=")

    result = crawl(site(answer), tmp_path, url=TEMPLATE, pages=pages, items="auto")
    assert (result.exit_code, len(result.items)) == (0, 20)


def test_a_pinned_row_comes_once_also_in_its_own_place(tmp_path):
    respond = site(
        lambda query, now: rows_page(
            [55] * (query["page"] == 1) + [*page_of(60, query["page"], 20)]
        )
    )
    result = crawl(
        respond, tmp_path, url=TEMPLATE, pages="1-3", **shop.ROWS, field__link="a::attr(href)"
    )
    assert names(result) == all_names(60)
