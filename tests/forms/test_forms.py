from email import message_from_string

import pytest

from crawler.extraction.page import Page
from crawler.forms import FormError
from crawler.forms.filling import submit
from crawler.forms.form import FormField, Option, find_forms
from crawler.forms.sign_in import has_sign_in_form, login_form, needs_a_person

URL = "https://town.test/permits?old=1"
NEWSLETTER = """<form method="post" action="/newsletter"><input name="name">
<input type="email" name="email"><button>Subscribe</button></form>"""
SEARCH = """<form id="main" method="post" action="results#top">
<input type="hidden" name="csrf" value="${KEY}"> <input name="name">
<select name="ward"><option value="">Any<option value="7">Old Town<option>Docks</select>
<input type="checkbox" name="kind" value="a" id="a" checked><label for="a">Alter</label>
<label><input type="checkbox" name="kind" value="b"> Build</label>
<input type="checkbox" name="open"> <input name="off" value="1" disabled>
<input type="button" name="help" value="Help"> <button name="do" value="clear">Clear</button>
<button name="do" value="find">Find</button> <button id="csv" formaction="/csv">CSV</button>
</form>"""
SIGN_IN = """<form method="post"><input type="hidden" name="csrf" value="t"><input name="user">
<input type="password" name="pass">{}<button>Log in</button></form>"""


def page(markup, encoding="utf-8"):
    return Page(URL, markup, False, encoding)


def sent(markup=NEWSLETTER + SEARCH, which="auto", encoding="utf-8", **values):
    lists = {name: [v] if isinstance(v, str) else v for name, v in values.items()}
    return submit(page(markup, encoding), which, lists)


def test_a_pages_forms():
    first, second = find_forms(page(NEWSLETTER + SEARCH))
    assert (first.selector, second.selector) == ("xpath:(//form)[1]", "form#main")
    assert (second.action, second.method) == ("https://town.test/results#top", "POST")
    assert list(second.fields) == ["csrf", "name", "ward", "kind", "open"]
    options = (Option("a", "Alter"), Option("b", "Build"))
    assert second.fields["kind"] == FormField("kind", "checkbox", ("a",), options)


def test_the_search_form_is_sent_with_its_defaults():
    call = sent(name="a&b")
    assert call.url == "https://town.test/results"
    assert call.body == "csrf=%24%7BKEY%7D&name=a%26b&ward=&kind=a&do=find"
    assert call.headers == {"Origin": "https://town.test"}


@pytest.mark.parametrize(
    ("values", "part"),
    [
        ({"ward": "7"}, "&ward=7&"),
        ({"ward": "old town"}, "&ward=7&"),
        ({"ward": "Docks"}, "&ward=Docks&"),
        ({"kind": ["Build", "a"]}, "&kind=b&kind=a&do"),
        ({"kind": []}, "&ward=&do"),
        ({"open": "yes"}, "&open=on&"),
        ({"do": "clear"}, "&do=clear"),
        ({"name": "a ${NAME}&"}, "&name=a+${NAME}%26&"),
        ({"name": "a\nb"}, "&name=a%0D%0Ab&"),
        ({"name": "Köln茶", "encoding": "cp1252"}, "&name=K%F6ln%26%2333590%3B&"),
    ],
)
def test_values(values, part):
    assert part in sent(**values).body


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"nmae": "a", "ward": "7"},
            "no field 'nmae'. It has 'name', 'ward', 'kind', 'open', 'csrf'",
        ),
        ({"ward": "9"}, r"no option '9'. It has ' \(Any\)', '7 \(Old Town\)', 'Docks'"),
        ({"ward": ["7", "Docks"]}, "takes one value"),
        ({"do": "x"}, "There is 'clear', 'find'"),
        ({"which": "#none"}, "selects no form.*form#main"),
        ({"markup": "<p>"}, "no form"),
        ({"email": "a@town.test"}, "does not look like a search"),
        ({"markup": '<form action="javascript:go()"></form>'}, "sent by a script"),
    ],
)
def test_errors_say_what_there_is(arguments, message):
    with pytest.raises(FormError, match=message):
        sent(**arguments)


def test_a_selector_names_the_form_or_its_button():
    assert sent(which="xpath:(//form)[1]", name="a").url == "https://town.test/newsletter"
    assert sent(which="#csv").url == "https://town.test/csv"


@pytest.mark.parametrize(
    "markup",
    [
        '<form><input name="q"></form>',
        '<form id="f"></form><input name="q" form="f">',
        '<table><form><tr><td><input name="q"></td></tr></form></table><input name="other">',
        '<form><input name="q"><fieldset disabled><input name="x"></fieldset>',
    ],
)
def test_a_get_replaces_the_query(markup):
    assert sent(markup, q="é")[:2] == ("https://town.test/permits?q=%C3%A9", None)


def test_one_form_around_the_whole_page():
    markup = """<form method="post"><input name="user"><input type="password" name="pass">
    <input type="submit" name="login" value="Log in"><input name="q">
    <a href="javascript:__doPostBack('find','')">Search</a></form>"""
    assert sent(markup, q="a").body == "user=&pass=&q=a&__EVENTTARGET=find&__EVENTARGUMENT="
    call = login_form(page(markup), {"user": ["a"], "pass": ["b"]})
    assert call.body == "user=a&pass=b&q=&login=Log+in"


def test_a_multipart_form():
    call = sent(
        '<form method="post" enctype="multipart/form-data"><input name="q"></form>', q="a b"
    )
    (part,) = message_from_string(f"Content-Type: {call.content_type}\n\n{call.body}").get_payload()
    assert (part.get_param("name", header="content-disposition"), part.get_payload()) == (
        "q",
        "a b",
    )


def test_signing_in():
    register = SIGN_IN.format('<input type="password" name="again">').replace('"t"', '"new"')
    values = {"user": ["ann"], "pass": ["${PASSWORD}"]}
    call = login_form(page(SEARCH + register + SIGN_IN.format("")), values)
    assert call[:2] == (URL, "csrf=t&user=ann&pass=${PASSWORD}")
    assert has_sign_in_form(page(SIGN_IN.format("")))
    assert not has_sign_in_form(page(SEARCH + register))
    with pytest.raises(FormError, match="password in a URL"):
        login_form(page(SIGN_IN.format("").replace("post", "get")), values)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (SIGN_IN.format('<div class="g-recaptcha"></div>'), "a captcha"),
        ('<h1>One moment</h1><div class="cf-turnstile"></div>', "a captcha"),
        ('<form><input name="otp_token"></form>', "a second factor"),
        ('<form><input name="c" autocomplete="one-time-code"></form>', "a second factor"),
        (SIGN_IN.format("") + '<form><div class="g-recaptcha"></div></form>', ""),
        ('<form><input name="post_code"><input name="hotpot"></form>', ""),
    ],
)
def test_what_only_a_person_can_answer(markup, expected):
    assert needs_a_person(page(markup)) == expected
