"""Claims, pagers and forms, on the pages of software that we did not write."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import pytest

from crawler.common.calls import Call
from crawler.detection.paging.claims import find_claims
from crawler.detection.paging.next_call import find_next_call
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector
from crawler.forms.filling import submit
from crawler.forms.sign_in import has_sign_in_form, login_form, needs_a_person
from tests.django_sites import django_site
from tests.support.processes import clean_environment, free_port, running


class Client:
    def __init__(self):
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def fetch(self, call):
        headers = {"Content-Type": call.content_type, **call.headers}
        with self._opener.open(Request(call.url, call.body and call.body.encode(), headers)) as got:
            headers = {name.lower(): value for name, value in got.headers.items()}
            is_json = "json" in headers["content-type"]
            return Page(got.url, got.read().decode(), is_json, headers=headers)

    def walk(self, call, selector):
        """Return the number of rows, and the claims of each page."""
        items, count, claims = Selector.parse("items", selector), 0, []
        while call and len(claims) < 20:
            page = self.fetch(call)
            count += (rows := len(page.parse().rows(items)))
            claims.append(find_claims(page, items, rows, call))
            call = find_next_call(page, call, items)
        assert not any(claim.unfollowed for claim in claims)
        return count, claims


def totals(claims):
    return {claim.total for claim in claims}


@pytest.fixture(scope="module")
def django(tmp_path_factory):
    with django_site("search_form", tmp_path_factory.mktemp("django")) as url:
        yield url


def test_a_django_search(django):
    client = Client()
    form = client.fetch(Call(f"{django}/search"))
    assert client.walk(submit(form, "auto", {"name": ["ü"], "town": ["Köln"]}), ".user")[0] == 137


def test_djangos_admin(django):
    client, users = Client(), Call(f"{django}/admin/auth/user/")
    form = client.fetch(users)
    assert has_sign_in_form(form)
    assert not needs_a_person(form)
    page = client.fetch(login_form(form, {"username": ["ann"], "password": ["a pass&word"]}))
    assert not has_sign_in_form(page)
    count, claims = client.walk(users, "#result_list tbody tr")
    assert (count, claims[0].total) == (275, 275)
    assert totals(claims) <= {275, None}
    assert [(claim.page, claim.last_page) for claim in claims] == [(1, 3), (2, 3), (3, 3)]
    count, claims = client.walk(submit(page, "auto", {"q": ["üser1"]}), "#result_list tbody tr")
    assert count == 111
    assert totals(claims) <= {111, None}


def test_django_rest_framework(tmp_path):
    with django_site("rest", tmp_path, key := "k" * 40) as url:
        for path, total in (("page?page=4", 23), ("offset?limit=20", 23), ("cursor", None)):
            call = Call(f"{url}/{path}", headers={"Authorization": f"Token {key}"})
            assert totals(Client().walk(call, "results")[1]) == {total}


def test_datasette(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database, database:
        database.execute("create table books (id integer primary key, shelf text)")
        database.executemany("insert into books values (?, ?)", enumerate("ab" * 137))
    port = free_port()
    command = [sys.executable, "-m", "datasette", "shop.db", "-p", str(port)]
    with running(command, port, cwd=tmp_path, env=clean_environment(tmp_path)):
        for ending, items in (("?", ".rows-and-columns tbody tr"), (".json?", "rows")):
            url = f"http://127.0.0.1:{port}/shop/books{ending}shelf=a&_facet=shelf"
            count, claims = Client().walk(Call(url), items)
            assert (count, totals(claims)) == (137, {137})


def test_pelican(tmp_path):
    (tmp_path / "content").mkdir()
    for day in range(1, 13):
        head = f"Post {day}\n#######\n\n:date: 2024-03-{day:02}\n\nSome 40 items.\n"
        (tmp_path / "content" / f"{day}.rst").write_text(head)
    command = [sys.executable, "-m", "pelican", "content", "-q", "-e", "DEFAULT_PAGINATION=5"]
    subprocess.run(command, cwd=tmp_path, check=True)
    items = Selector.parse("items", "article")
    for number, name in enumerate(["index", "index2", "index3"], 1):
        text = (tmp_path / "output" / f"{name}.html").read_text()
        page = Page(f"https://blog.test/{name}.html", text, False)
        claims = find_claims(page, items, len(page.parse().rows(items)))
        assert (claims.total, claims.page, claims.last_page) == (None, number, 3)
