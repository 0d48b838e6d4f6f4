"""Secrets going out and coming back, without a server."""

import html
import json
from urllib.parse import quote, quote_plus

import pytest
from scrapy import Request
from scrapy.exceptions import UsageError

from crawler import meta
from crawler.common.calls import Call
from crawler.job.job import Job
from crawler.secrets.credentials import Credentials, Environment
from crawler.secrets.hiding import Secrets
from crawler.tasks import Task


@pytest.mark.parametrize("value", ['a1 b2/c3+"d4"&<e5>', "茶-pass-1234", "50%25-off-2024"])
def test_every_spelling_is_hidden_and_a_url_is_filled_as_it_came(value):
    environment, once = Environment({"KEY": value}), quote(value, safe="")
    secrets = Secrets(variables={"KEY": value})
    spellings = [value, once, quote(value), quote_plus(value), html.escape(value)]
    for spelling in [*spellings, json.dumps(value)[1:-1].replace("/", "\\/")]:
        assert secrets.hide(f"[{spelling}]") in ("[${KEY}]", "[$%7BKEY%7D]")
    for spelling in (once, quote(once, safe="")):
        assert environment.fill_url(secrets.hide(spelling)) == spelling


@pytest.mark.parametrize("value", ["1", "12345678", "password", "Amsterdam", "New York City"])
def test_a_plain_value_is_hidden_only_after_its_name(value):
    secrets = Secrets(variables={"KEY": value}, texts=["https://a.test/?key=${KEY}"])
    page = f'{{"key": "{value}", "link": "?id={value}&key={value}0"}}'
    assert secrets.hide(page) == page
    assert secrets.hide(f"?key={value}&a=b") == "?key=${KEY}&a=b"


@pytest.mark.parametrize(
    ("given", "urls", "is_sent"),
    [
        ("https://a.test/", ["https://a.test/", "https://a.test/b"], True),
        ("https://a.test/", ["https://a.test/", "http://a.test/b"], False),
        ("https://a.test/", ["http://a.test/link"], False),
        ("https://a.test/", ["https://a.test:8443/"], False),
        ("http://a.test/", ["http://a.test/", "https://a.test/"], True),
        ("", ["https://a.test/", "http://a.test/"], False),
        ("", ["http://a.test/"], True),
    ],
)
def test_credentials_never_go_down_to_http(given, urls, is_sent):
    *before, url = urls
    request = Request(
        url,
        meta={meta.TASK: Task(Call(url), home="a.test")}
        | ({"redirect_urls": before} if before else {}),
    )
    assert Credentials({}, given, str.__eq__).go_with(request) is is_sent


@pytest.mark.parametrize("url", ["${BASE}/list", "https://${HOST}/", "https://me:x@${A}.test/"])
def test_the_host_cannot_be_a_secret(url):
    with pytest.raises(UsageError, match="the host cannot be"):
        Job.of({"url": url})
