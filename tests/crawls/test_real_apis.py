"""Servers that we did not write: Datasette and Django REST framework."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.django_sites import django_site
from tests.support.processes import clean_environment, free_port, running

KEY = "9944b09199c62bcf9418ad846dd0e4bbdfc6ee4b"
TOKEN = {"header__Authorization": "Token ${API_TOKEN}"}
TOPICS = ["R&D", "C++ / C#", 'say "hi"', "茶", "two\nlines", "100%, ~ok"]
BOOKS = [(f"{topic}/{n}", topic, n) for topic in TOPICS for n in range(7)]


@pytest.fixture(scope="module")
def datasette(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("datasette"), free_port()
    with closing(sqlite3.connect(folder / "shop.db")) as database, database:
        database.execute("create table books (id text primary key, topic text, n integer)")
        database.executemany("insert into books values (?, ?, ?)", BOOKS)
    command = [sys.executable, "-m", "datasette", "shop.db", "-h", "127.0.0.1", "-p", str(port)]
    command += ["--setting", "default_page_size", "3", "--setting", "suggest_facets", "off"]
    with running(command, port, cwd=folder, env=clean_environment(folder)):
        yield f"http://127.0.0.1:{port}/shop/books"


@pytest.fixture(scope="module")
def rest(tmp_path_factory):
    with django_site("rest", tmp_path_factory.mktemp("rest"), KEY) as url:
        yield url


def found(work, *columns):
    assert (work.lines("failed"), work.summary()["warnings"]) == ([], [])
    return sorted(tuple(item[name] for name in columns) for item in work.lines("items"))


def test_datasettes_pages(work, datasette):
    work.crawl(
        url=datasette + "?topic={topic}",
        each__topic=json.dumps([*TOPICS, "none"]),
        items="table.rows-and-columns tbody tr",
        field__n="td.col-n",
        type__n="number",
        next="//a[.='Next page']",
        total="section.content h3",
    )
    assert found(work, "topic", "n") == sorted(book[1:] for book in BOOKS)


@pytest.mark.parametrize(
    ("query", "paging"),
    [
        ("", {"next": "next_url"}),
        ("", {"next": "next", "cursor": "_next"}),
        ("&_next={cursor}&_sort_desc=n", {"next": "next"}),
        ("", {"next": "auto"}),
    ],
    ids=["link", "cursor", "template", "header"],
)
def test_datasettes_api(work, datasette, query, paging):
    search = {"each__q": json.dumps([*TOPICS, "none"]), "total": "filtered_table_rows_count"}
    url = datasette + ".json?_shape=objects&topic={q}" + query
    work.crawl(url=url, items="rows", **search, **paging)
    assert found(work, "id", "q", "n") == sorted(BOOKS)


def test_rest_framework_by_its_next_links_and_under_its_throttle(work, rest):
    work.environment["API_TOKEN"] = KEY
    ways = ["cursor", "offset", "page"]
    search = {"url": rest + "/{way}", "each__way": ",".join(ways)}
    work.crawl(**search, items="results", next="next", **TOKEN)
    assert found(work, "way", "id") == [(way, n) for way in ways for n in range(1, 24)]


@pytest.mark.parametrize(
    ("target", "paging"),
    [
        ("/page?page={page}", {"pages": "1-"}),
        ("/offset?offset={page}", {"pages": "0-:5", "total": "count"}),
    ],
)
def test_rest_framework_by_numbers(work, rest, target, paging):
    work.environment["API_TOKEN"] = KEY
    work.crawl(url=rest + target, items="results", **paging, **TOKEN)
    assert found(work, "id") == [(n,) for n in range(1, 24)]


def test_rest_framework_refuses_a_wrong_token(work, rest):
    work.environment["API_TOKEN"] = KEY[::-1]
    search = {"url": rest + "/page?page={page}", "pages": "1-200", "items": "results"}
    assert "refused" in work.crawl(**search, **TOKEN, code=3)
    assert work.summary()["requests"] < 30


def test_an_api_that_shows_browsers_a_page_needs_no_selector(work, rest):
    arguments = {"items": "auto", "next": "auto", "header__Authorization": f"Token {KEY}"}
    work.crawl(url=f"{rest}/page", **arguments, THROTTLE_RATE=5)
    assert [item["id"] for item in work.lines("items")] == [*range(1, 24)]
