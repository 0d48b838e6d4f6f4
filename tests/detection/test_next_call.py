import json
from urllib.parse import parse_qsl

import pytest

from crawler.common.calls import Call
from crawler.detection.paging.next_call import call_of, find_next_call
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector

URL = "https://shop.test/list"
FORM, JSON = "application/x-www-form-urlencoded", "application/json"
ITEMS = Selector.parse("items", "tr")
ROWS = "".join(f"<tr><td>Tea {n}</td></tr>" for n in range(10))
TABLE = f"<table>{ROWS}</table>"
TOKEN = '<input type="hidden" name="csrf" value="a+b">'


def after(markup, asked=None, encoding="utf-8", **headers):
    asked = asked or Call(URL)
    return find_next_call(Page(asked.url, markup, False, encoding, headers=headers), asked, ITEMS)


def test_links_keep_the_users_headers_and_drop_the_body():
    asked, expected = (
        Call(URL, "q=a", FORM, {"Key": "1"}),
        Call(f"{URL}?page=2", None, "", {"Key": "1"}),
    )
    assert after(f'{TABLE}<a href="?page=2">Next</a>', asked) == expected
    assert after(TABLE, asked, link="<?page=9>; rel=last, <?page=2>; rel=next") == expected
    assert after(f'<link rel="next" title="The second chapter" href="/two">{TABLE}').url.endswith(
        "/two"
    )


def grid(*cells):
    def cell(text, target=None):
        script = f"javascript:__doPostBack(&#39;a$grid&#39;,&#39;Page${target}&#39;)"
        return f'<td><a href="{script}">{text}</a>' if target else f"<td><span>{text}</span>"

    pager = f"<tr><td><table><tr>{''.join(cell(*one) for one in cells)}</table>"
    state = '<input type="hidden" name="__VIEWSTATE" value="/w==">'
    save = '<input type="submit" name="save" value="Save">'
    return f'<form method="post">{state}{save}<table>{ROWS}{pager}</table></form>'


@pytest.mark.parametrize(
    ("cells", "number"),
    [
        ([(1,), (2, 2), (3, 3), ("...", 4)], 2),
        ([(1, 1), (2, 2), (3,), ("...", 4)], 4),
        ([("...", 3), (4,), (5, 5)], 5),
        ([("...", 3), (4, 4), (5,)], None),
        ([("&lt;", "Prev"), ("&gt;", "Next")], "Next"),
        ([("&lt;", "Prev")], None),
    ],
)
def test_a_postback(cells, number):
    call = after(grid(*cells))
    expected = {
        "__VIEWSTATE": "/w==",
        "__EVENTTARGET": "a$grid",
        "__EVENTARGUMENT": f"Page${number}",
    }
    assert (call and dict(parse_qsl(call.body))) == (number and expected)


def buttons(*numbers):
    return "".join(f'<button name="page" value="{n}">{n}</button>' for n in numbers)


@pytest.mark.parametrize(
    ("controls", "sent"),
    [
        (
            '<button name="page" value="1">‹</button><button name="page" value="3">Next</button>',
            "page=3",
        ),
        (
            '<button name="page" value="1">Nôl</button><button name="page" value="3">Mwy</button>',
            "page=3",
        ),
        (buttons(1, 2, 3, 4), "page=3"),
        ('<input type="hidden" name="page" value="3"><button>Nesaf</button>', "page=3"),
        ('<input type="hidden" name="after" value="x"><button>Load more</button>', "after=x"),
        (
            '<input type="submit" name="go" value="Next"><input type="submit" value="Delete">',
            "go=Next",
        ),
        ('<input type="image" name="go" alt="Next page">', "go.x=1&go.y=1"),
        (buttons(1, 2), None),
        ('<button name="page" value="3" disabled>Next</button>', None),
    ],
)
def test_a_forms_button(controls, sent):
    call = after(f'{TABLE}<form method="post">{TOKEN}{controls}</form>', Call(URL, "page=2", FORM))
    assert (call and call.body) == (sent and f"csrf=a%2Bb&{sent}")


def test_a_form_is_sent_in_the_pages_encoding():
    markup = f'{TABLE}<form><input type="hidden" name="town" value="Köln">{buttons(2)}</form>'
    assert after(markup, encoding="cp1252") == Call(f"{URL}?town=K%F6ln&page=2")


@pytest.mark.parametrize(
    "markup",
    [
        f'<form method="post" action="/checkout/address">{TOKEN}<button>Next</button></form>',
        f'<form method="post" action="/other">{TOKEN}<button>Next</button></form>',
        '<form method="post"><input type="radio" name="a"><button>Next page</button></form>',
        '<form method="post"><input name="name" required><button>Next</button></form>',
        '<form method="post"><input type="hidden" name="wizard-step"><button>Next</button></form>',
        '<form method="post"><button name="save_and_next">Next</button></form>',
        '<form method="post"><button name="page" value="2">Save and go on</button></form>',
        '<form method="post" action="/delete"><button name="page" value="2">2</button></form>',
        '<button hx-post="/cart/add?page=2">Tea</button>',
        '<button hx-delete="?page=2">Load more</button>',
        '<button hx-get="/tea/2">Details</button>',
        '<button hx-get="?sort=name&page=1">By name</button>',
        '<div hx-get="/recommended" hx-trigger="revealed"></div>',
        '<div data-url="/track?token=abc"></div>',
        '<turbo-frame id="basket" src="/basket"></turbo-frame>',
    ],
)
def test_what_does_not_page_the_list_is_not_pressed(markup):
    assert after(TABLE + markup) is None


@pytest.mark.parametrize(
    ("markup", "link"),
    [
        (f'{TABLE}<button hx-get="/rows?page=2">Llwytho mwy</button>', "/rows?page=2"),
        (
            f'<table>{ROWS}<tr><td><button hx-get="?after=9">Load more agents…</button>',
            "/list?after=9",
        ),
        (f'<table>{ROWS}<tr hx-get="?offset=11" hx-trigger="revealed"><td>Tea', "/list?offset=11"),
        (f'{ROWS}<tr hx-get="/m/x" hx-trigger="revealed" hx-swap="afterend"><td>Tea', "/m/x"),
        (
            f'<input id="q" name="q" value="é">{TABLE}'
            """<button hx-get="/rows" hx-include="#q" hx-vals='{"page": 2}'>More</button>""",
            "/rows?q=%C3%A9&page=2",
        ),
    ],
)
def test_htmx(markup, link):
    assert after(markup) == Call(f"https://shop.test{link}", headers={"HX-Request": "true"})


def test_a_fragment_keeps_what_the_page_around_it_gave():
    def button(n):
        more = (
            f"""<button hx-post="/rows" hx-include="#f" hx-vals='{{"page": {n}}}'>More</button>"""
        )
        return f"{ROWS}<tr><td>{more}"

    first = """<body hx-headers='{"X-CSRFToken": "t", "X-Leak": "${KEY}"}'>"""
    second = after(f'{first}<form id="f"><input name="q" value="tea"></form><table>{button(2)}')
    third = after(button(3), second)
    assert (second.body, third.body) == ("q=tea&page=2", "q=tea&page=3")
    assert second.headers == third.headers == {"X-CSRFToken": "t", "HX-Request": "true"}


@pytest.mark.parametrize(
    ("markup", "headers"),
    [
        ('<button data-url="/more?offset=10">Load more</button>', {}),
        ('<div class="load-more" data-href="/more?offset=10">Mwy</div>', {}),
        ("""<button onclick="location.href='/more?offset=10'">Next</button>""", {}),
        (
            '<turbo-frame id="p2" src="/more?offset=10" loading="lazy">…</turbo-frame>',
            {"Turbo-Frame": "p2"},
        ),
    ],
)
def test_a_url_that_is_meant_for_a_script(markup, headers):
    assert after(TABLE + markup) == Call("https://shop.test/more?offset=10", headers=headers)


def test_a_resumption_token_replaces_the_arguments():
    asked = Call(URL + "?verb=ListRecords&metadataPrefix=oai_dc&set=a&key=${KEY}")
    text = '<OAI-PMH><resumptionToken cursor="0">{}</resumptionToken></OAI-PMH>'
    expected = URL + "?verb=ListRecords&key=${KEY}&resumptionToken=a%26b"
    assert after(text.format("a&amp;b"), asked).url == expected
    assert after(text.format(""), asked) is None
    page = Page(asked.url, text.format("a&amp;b"), False)
    assert call_of(page, asked, Selector.parse("next", "resumptionToken")).url == expected


DATA = [{"id": f"c{n}"} for n in range(10)]


def after_json(value, asked, **headers):
    return find_next_call(Page(asked.url, json.dumps(value), True, headers=headers), asked)


@pytest.mark.parametrize(
    ("query", "beside", "expected"),
    [
        ("", {"next": "/list?p=2"}, "p=2"),
        (
            "list=a",
            {"continue": {"apcontinue": "B", "continue": "-||"}},
            "list=a&apcontinue=B&continue=-%7C%7C",
        ),
        (
            "list=a&clcontinue=1&continue=x",
            {"continue": {"gapcontinue": "B", "continue": "y"}},
            "list=a&continue=y&gapcontinue=B",
        ),
        ("limit=10", {"has_more": True}, "limit=10&starting_after=c9"),
        ("starting_after=b", {"has_more": True}, "starting_after=c9"),
        ("starting_after=b", {"has_more": False}, None),
        ("", {"has_more": True, "last_id": "c9"}, "after=c9"),
        ("pagesize=10", {"has_more": True}, "pagesize=10&page=2"),
        ("page=2", {"has_more": True}, "page=3"),
        ("offset=10&limit=50", {"total": 21}, "offset=20&limit=50"),
        ("offset=10", {"total": 20}, None),
        ("startIndex=11", {"totalResults": 21}, "startIndex=21"),
        ("page%5Boffset%5D=0", {"meta": {"total": 21}}, "page%5Boffset%5D=10"),
        ("page=1&start=0", {"total": 21}, "page=2&start=10"),
        ("start=2020&page=1", {"total": 5000}, "start=2020&page=2"),
        ("from=2020", {"total": 50}, None),
        ("", {"total": 21, "startAt": 0}, "startAt=10"),
        ("", {"meta": {"current_page": 1, "last_page": 2}}, "page=2"),
        ("page=2", {"page": 2, "total_pages": 2}, None),
        ("", {"number": 0, "totalPages": 2, "totalElements": 11}, "page=1"),
        ("page=1", {"number": 1, "totalPages": 2, "totalElements": 20}, None),
        ("", {"recordsTotal": 50, "recordsFiltered": 21}, "start=10"),
        ("rows=10", {"count": 21}, "rows=10&start=10"),
        ("page=1", {}, "page=2"),
        ("page=1", {"next": None}, None),
        ("", {"total": 10}, None),
        ("", {}, None),
        ("", {"nextPageToken": "a/b"}, "pageToken=a%2Fb"),
        ("token=${KEY}", {"meta": {"next_token": "a"}}, "token=${KEY}&next_token=a"),
        ("", {"response_metadata": {"next_cursor": "a"}}, "cursor=a"),
        ("cursor=a", {"response_metadata": {"next_cursor": ""}}, None),
        ("start_cursor=a", {"next_cursor": "b"}, "start_cursor=b"),
        ("cursorMark=*", {"nextCursorMark": "b"}, "cursorMark=b"),
        ("cursor=a", {"cursor": "a"}, None),
        ("", {"after": "t3"}, "after=t3"),
        ("", {"offset": "itr/rec"}, "offset=itr%2Frec"),
        ("", {"next_page": 2}, "page=2"),
        ("p=2", {"next_page": 3}, "p=3"),
        ("", {"next_offset": 10}, "offset=10"),
        ("", {"next_cursor": "${KEY}"}, "cursor=%24%7BKEY%7D"),
    ],
)
def test_the_query_of_an_api(query, beside, expected):
    call = after_json({"data": DATA, **beside}, Call(f"{URL}?{query}"))
    assert call == (expected and Call(f"{URL}?{expected}"))


def test_a_total_in_a_header():
    assert after_json(DATA, Call(URL), **{"x-wp-totalpages": "2"}).url == f"{URL}?page=2"
    assert after_json(DATA, Call(f"{URL}?_start=10"), **{"x-total-count": "20"}) is None


def test_an_offset_in_a_form():
    asked = Call(URL, "draw=1&start=0&length=10&q=K%F6ln&key=${KEY}", FORM)
    call = after_json({"data": DATA, "recordsTotal": 21}, asked)
    assert call.body == "draw=1&start=10&length=10&q=K%F6ln&key=${KEY}"


def test_a_json_body_keeps_its_own_secrets_and_gains_none():
    asked = Call(URL, '{"id": ${ID}, "key": "a ${KEY}", "paging": {"cursor": null}}', JSON)
    call = after_json({"data": DATA, "next_cursor": "${KEY}"}, asked)
    assert call.body == '{"id": ${ID}, "key": "a ${KEY}", "paging": {"cursor": "\\u0024{KEY}"}}'


HITS = [{"_id": n, "sort": [n, "a"]} for n in range(10)]


@pytest.mark.parametrize(
    ("body", "added"),
    [
        ({"size": 10, "sort": ["n"]}, {"search_after": [9, "a"]}),
        ({"size": 10, "from": 10}, {"from": 20}),
        ({"size": 11, "sort": ["n"], "search_after": [0]}, None),
    ],
)
def test_elasticsearch(body, added):
    body["query"] = {"range": {"price": {"from": 0}}}
    hits = {"hits": {"total": {"value": 10000, "relation": "gte"}, "hits": HITS}}
    call = after_json(hits, Call(URL, json.dumps(body), JSON))
    assert (call and json.loads(call.body)) == (added and {**body, **added})


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("teas(first: 10, after: $from)", {"variables": {"from": "c9"}}),
        ("teas(first: 10, after: null)", {"query": '{ teas(first: 10 after: "c9") { id } }'}),
        ("teas(first: 10)", {"query": '{ teas(first: 10 after: "c9") { id } }'}),
    ],
)
def test_graphql(field, expected):
    body = {"query": f"{{ {field} {{ id }} }}"}

    def following(has_more):
        teas = {"edges": DATA, "pageInfo": {"hasNextPage": has_more, "endCursor": "c9"}}
        return after_json({"data": {"teas": teas}}, Call(URL, json.dumps(body), JSON))

    assert json.loads(following(True).body) == {**body, **expected}
    assert following(False) is None


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<form><button class="on" name="go" value="1">Ymlaen</button></form>', f"{URL}?go=1"),
        ('<p class="on"><button hx-get="/x">Ymlaen</button></p>', "https://shop.test/x"),
        (
            """<form><a class="on" href="javascript:__doPostBack('a','')">Y</a></form>""",
            f"{URL}?__EVENTTARGET=a&__EVENTARGUMENT=",
        ),
        ('<form><button class="on" disabled>Ymlaen</button></form>', None),
        ('<a class="on" href="/x">Ymlaen</a>', None),
        ("", None),
    ],
)
def test_a_control_stated_by_hand(markup, expected):
    call = call_of(Page(URL, markup, False), Call(URL), Selector.parse("next", ".on"))
    assert (call and call.url) == expected


def test_an_object_stated_by_hand():
    page = Page(URL, json.dumps({"go": {"from": "b"}, "next": "/x"}), True)
    assert call_of(page, Call(URL), Selector.parse("next", "go")) == Call(f"{URL}?from=b")
    assert call_of(page, Call(URL), Selector.parse("next", "next")) is None
