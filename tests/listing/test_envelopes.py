"""What an API writes around its rows, in JSON and in XML. Whole crawls, in virtual time."""

import pytest

from tests.listing.pages import TEMPLATE, is_incomplete, page_of, records, site
from tests.support.site import Reply, as_json, status
from tests.support.virtual import BASE, crawl

AUTO = {"items": "auto", "next": "auto"}


@pytest.mark.parametrize("users", [5, 70])
def test_records_that_a_paged_list_refers_to_are_not_the_list(tmp_path, users):
    def answer(query, now):
        page, people = query["page"], [{"id": n, "login": f"u{n}", "x": 1} for n in range(users)]
        topics = [{"id": n, "title": f"Item {n}", "views": n} for n in page_of(80, page, 30)]
        more = {"more_topics_url": f"/latest?page={page + 1}"} if page < 3 else {}
        return as_json({"users": people, "topic_list": {"per_page": 30, "topics": topics, **more}})

    result = crawl(site(answer), tmp_path, url=BASE + "/latest", **AUTO)
    assert (result.exit_code, [row["views"] for row in result.items]) == (0, list(range(80)))


@pytest.mark.parametrize(
    ("key", "first", "said"), [("page", 1, 0), ("page", 0, 0), ("number", 1, -1)]
)
@pytest.mark.parametrize("pages", [{}, {"totalPages": 5}])
def test_an_api_may_count_its_pages_from_either_number(tmp_path, key, first, said, pages):
    def answer(query, now):
        rows = records(page_of(47, query["page"] + 1 - first))
        return as_json({"data": rows, key: query["page"] + said, "totalElements": 47, **pages})

    result = crawl(site(answer), tmp_path, url=f"{BASE}/?page={first}", **AUTO)
    assert (result.exit_code, len(result.items)) == (0, 47)


def xml(numbers, tag="product", head="", cell="price"):
    rows = "".join(
        f"<{tag}><name>Item {n}</name><{cell}>{n + 60}</{cell}></{tag}>" for n in numbers
    )
    body = f'<?xml version="1.0"?><answer><name>Shop</name>{head}<rows>{rows}</rows></answer>'
    return Reply(body, headers={"Content-Type": "application/xml"})


@pytest.mark.parametrize(
    "total", ["<total>47</total>", "<count>47</count>", '<paging total_entries="47"/>']
)
@pytest.mark.parametrize("shown", [20, 47])
def test_xml_is_held_to_its_total(tmp_path, total, shown):
    respond = site(lambda query, now: xml(page_of(shown, query["page"]), head=total))
    result = crawl(respond, tmp_path, url=TEMPLATE, pages="1-", items="auto")
    assert (is_incomplete(result), len(result.items)) == (shown < 47, shown)


@pytest.mark.parametrize("count", [21, 27])
def test_the_total_of_a_row_is_not_the_lists(tmp_path, count):
    respond = site(lambda query, now: xml(page_of(count, query["page"]), cell="total"))
    result = crawl(respond, tmp_path, url=TEMPLATE, pages="1-", items="auto")
    assert (result.exit_code, len(result.items)) == (0, count)


def test_xml_rows_under_another_name_are_no_end(tmp_path):
    def answer(query, now):
        return xml(page_of(47, query["page"]), "entry" if query["page"] > 2 else "product")

    assert crawl(site(answer), tmp_path, url=TEMPLATE, pages="1-", items="auto").exit_code == 4


@pytest.mark.parametrize(
    ("name", "envelope"),
    [
        (
            "page",
            lambda rows, page: {"data": rows, "pagy": {"count": 47, "page": page, "pages": 5}},
        ),
        ("page", lambda rows, page: [{"page": page, "pages": 5, "total": 47}, rows]),
        ("page", lambda rows, page: [rows, 47]),
        ("page", lambda rows, page: {"data": rows, "total_count": 500, "filter_count": 47}),
        ("page", lambda rows, page: {"result": rows, "hitCount": 47}),
        ("pagination[page]", lambda rows, page: {"data": rows, "meta": {"total": 47}}),
    ],
)
@pytest.mark.parametrize("shown", [30, 47])
def test_an_envelope_leads_on_and_is_held_to_its_total(tmp_path, name, envelope, shown):
    def answer(query, now):
        page = int(query[name])
        return as_json(envelope(records(page_of(shown, page)), page))

    result = crawl(site(answer), tmp_path, url=f"{BASE}/?{name}=1", **AUTO)
    assert (is_incomplete(result), len(result.items)) == (shown < 47, shown)


@pytest.mark.parametrize(
    ("size", "offset", "count", "expected"),
    [
        ("limit", "offset", 47, (0, 47)),
        ("limit", "offset", 20, (0, 20)),
        ("$limit", "$offset", 60, (0, 60)),
        ("limit", "unheard_of", 47, (4, 20)),
    ],
)
def test_an_answer_that_fills_its_limit_is_not_the_end(tmp_path, size, offset, count, expected):
    def answer(query, now):
        return as_json(records(range(count))[int(query.get(offset, 0)) :][: int(query[size])])

    result = crawl(site(answer), tmp_path, url=f"{BASE}/?{size}=20", **AUTO)
    assert (result.exit_code, len(result.items)) == expected


@pytest.mark.parametrize("start", ["", "/wiki"])
def test_a_link_goes_from_the_base_that_is_stated(tmp_path, start):
    def answer(query, now):
        page = query["page"]
        links = {"base": f"{BASE}/wiki", "next": f"{start}/api?page={page + 1}" * (page < 3)}
        body = as_json({"results": records(page_of(27, page)), "_links": links})
        return body if query["url"].startswith(f"{BASE}/wiki/api") else status(404)

    result = crawl(site(answer), tmp_path, url=f"{BASE}/wiki/api", **AUTO)
    assert (result.exit_code, len(result.items)) == (0, 27)


@pytest.mark.parametrize(
    ("query", "head"),
    [
        ("", "<paging total_count='47' offset='{offset}' limit='10'/>"),
        ("?offset=0", "<totalResults>47</totalResults>"),
        ("", "<has_more>{more}</has_more><next_cursor>c{next}</next_cursor>"),
    ],
)
def test_xml_is_paged_as_json_is(tmp_path, query, head):
    def answer(asked, now):
        offset = int(asked.get("offset") or asked.get("cursor", "c0")[1:])
        facts = head.format(offset=offset, more=str(offset < 40).lower(), next=offset + 10)
        return xml(range(47)[offset : offset + 10], head=facts)

    result = crawl(site(answer), tmp_path, url=f"{BASE}/{query}", **AUTO)
    assert (result.exit_code, len(result.items)) == (0, 47)
