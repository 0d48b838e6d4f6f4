from types import SimpleNamespace

import pytest

from crawler.secrets.hiding import Secrets, is_secret
from crawler.secrets.lifting import Lifted
from crawler.secrets.tokens import hide_in_page

SECRET_NAMES = (
    "password PASSWORD db_pass pwd ZYTE_API_KEY apikey apiKey X-Api-Key AWS_SECRET_ACCESS_KEY "
    "SCRAPEOPS_KEY access_token Authorization Proxy-Authorization Cookie sessionid SENTRY_DSN "
    "user[password] client_secret"
)
PLAIN_NAMES = "url author keyword passenger compass page_token nextToken COOKIES_ENABLED sort_key"


@pytest.mark.parametrize("name", [*SECRET_NAMES.split(), *PLAIN_NAMES.split()])
def test_a_secret_is_known_by_its_name(name):
    assert is_secret(name, "some value") == (name in SECRET_NAMES.split())


@pytest.mark.parametrize("value", [None, "", True, "False", 0])
def test_a_switch_is_no_secret(value):
    assert not is_secret("USE_AUTH", value)


@pytest.mark.parametrize("spelling", ['a b/"é"', "a%20b%2F%22%C3%A9%22", 'a b/\\"\\u00e9\\"'])
def test_a_known_value_is_hidden_however_it_is_spelt(spelling):
    secrets = Secrets({"HEADERS": '{"Authorization": "Bearer a b/\\"é\\""}'})
    assert secrets.hide(f"<{spelling}>") == "<***>"


def test_a_scripts_arguments():
    arguments = {"logins": ({"password": "x"},), "config": SimpleNamespace(password="x"), 1: None}
    shown = {"logins": [{"password": "***"}], "config": "<SimpleNamespace>", "1": None}
    assert Secrets().hide_in(arguments) == shown


def test_a_short_value_is_hidden_only_beside_its_name():
    assert Secrets({"pin": "1234"}).hide_all("/1234?pin=1234&page=2") == "/1234?pin=***&page=2"


@pytest.mark.parametrize(
    ("word", "shown"),
    [
        ("password=a b", "password=***"),
        ("-apassword=x", "-apassword=***"),
        ("--set=API_KEY=x", "--set=API_KEY=***"),
        ("url=http://127.0.0.1/?token=x&q=y", "url=http://127.0.0.1/?token=***&q=y"),
        ("category=books", "category=books"),
    ],
)
def test_a_word_of_a_command_line(word, shown):
    assert Secrets().hide_in_option(word) == shown


@pytest.mark.parametrize(
    "word",
    ["DB=postgres://me:hunter2@127.0.0.1/db", 'login={"password": "hunter2"}', 'a={"pin": "r2"}'],
)
def test_a_secret_inside_an_ordinary_option(word):
    assert "r2" not in Secrets(dict([word.split("=")])).hide_in_option(word)


@pytest.mark.parametrize(
    ("body", "holds_one"),
    [
        ("user=me&password=x", True),
        ("user%5Bpassword%5D=x", True),
        ("user%5Bpass%5D=x", True),
        ("password=it's", True),
        ('{"login": {"password": "x"}}', True),
        (' {"pin": 1234}', True),
        ('Content-Disposition: form-data; name="password"\r\n\r\nx', True),
        ("q=password&page=2", False),
        ('{"query": "password"}', False),
    ],
)
def test_a_body(body, holds_one):
    assert Secrets().are_in(body) == holds_one


@pytest.mark.parametrize("field", ["p", "userpass", "user[kennwort]", "ctl00$Login$Pwd"])
def test_a_logins_password_may_have_any_name(field):
    given = {"login.user[email]": "ann@example.com", "login.keep": "on", f"login.{field}": "abc"}
    assert list(Lifted(given).secrets.values()) == ["abc"]
    assert Secrets().hide_in_option(f"login.{field}=abc") == f"login.{field}=***"


@pytest.mark.parametrize(
    ("url", "secrets"),
    [
        ("https://me:p%40ss@a.test/?apiKey=k+1&q=tea", ["p@ss", "k 1"]),
        ("https://sk_test_12345678:@a.test/", ["sk_test_12345678"]),
        ("https://a.test/?pin=560001&token=ETH&pageToken=a1b2c3d4e5&api_key={key}", []),
        ("https://a.test/?key=AIzaSyD4x9Qk-7Lm2Vb&q=tea", ["AIzaSyD4x9Qk-7Lm2Vb"]),
        ("https://a.test/?appid=b6907d289e10d714a6e88b", ["b6907d289e10d714a6e88b"]),
        ("https://a.test/?key=annual-report-2026-q3&sortKey=price&appid=440", []),
        ("https://a.test/?key=PROJECT-1234&nextKey=b6907d289e10d714a6e88b", []),
    ],
)
def test_what_is_lifted_out_of_a_url(url, secrets):
    assert list(Lifted({"url": url}).secrets.values()) == secrets


def test_a_kept_page_loses_its_tokens_and_none_of_its_rows():
    form = b"<input type=hidden name=_token value=Zq81xKw7aa><input name=token value=0xAb12cd34>"
    row = b"<td>0xEf56ab78<input type=hidden name=token value=0xEf56ab78>"
    kept = hide_in_page(form + row + b"<script>s='Zq81xKw7bb'</script>", [b"sid=Zq81xKw7bb"])
    assert b"Zq81" not in kept
    assert b"0xAb12cd34" in kept
    assert row in kept
    assert hide_in_page(kept, []) == kept
