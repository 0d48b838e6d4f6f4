"""`items=auto` and `next=auto`."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.catalogue import paged, table_page, tools
from tests.support.processes import finish, free_port, running, wait_until
from tests.support.site import Reply, as_json, status

RENAMED = ("Article", "Cost")
WITHOUT_NAMES = """
class Pipeline:
    def process_item(self, item):
        return {key: value for key, value in item.items() if key != "name"}
"""


@pytest.mark.virtual
def test_own_fields_types_and_details_go_with_the_chosen_columns(work, serve):
    site = serve(lambda hit: "<h1>In stock</h1>" if "tool" in hit.path else paged(hit, last=1))
    log = work.crawl(
        url=f"{site.url}/list",
        items="auto",
        field__name="a::attr(href)",
        field__id="::attr(data-id)",
        type__price="number",
        type__prise="number",
        follow="a",
        detail__stock="h1",
    )
    first = min(work.lines("items"), key=lambda item: item["id"])
    assert (first["name"], first["price"]) == (f"{site.url}/tool/0?of=8", 1.5)
    assert (first["id"], first["stock"]) == ("0", "In stock")
    summary = work.summary()
    assert summary["items"] == 3
    assert summary["chosen"]["items"] in log
    assert summary["warnings"] == ["type.prise: there is no such column; did you mean 'price'?"]


@pytest.mark.virtual
def test_a_key_that_only_later_rows_have_is_a_column(work, serve):
    def respond(hit):
        more = {"sale": 1, "maker": None} if hit.page > 1 else {"maker": {"id": 1}}
        rows = [{"id": 3 * hit.page + n, "text": "a", **more} for n in range(3)]
        return as_json({"results": rows})

    work.crawl(url=serve(respond).template, pages="1-2", items="auto", keep="text")
    assert work.summary()["warnings"] == []
    rows = {(row["row_text"], row["sale"], row["text"][:10]) for row in work.lines("items")}
    assert rows == {("a", None, '{"results"'), ("a", 1, '{"results"')}


@pytest.mark.parametrize("has_pipeline", [False, True])
def test_earlier_rows_gain_a_later_column_unless_a_pipeline_has_seen_them(
    work, serve, has_pipeline
):
    def respond(hit):
        more = {"sale": 1} if hit.page > 1 else {}
        return as_json([{"name": n, "size": 2, **more} for n in tools(hit.page) if hit.page < 3])

    work.write("own.py", [WITHOUT_NAMES])
    pipelines = {"ITEM_PIPELINES": '{"own.Pipeline": 1}'} if has_pipeline else {}
    work.crawl(url=serve(respond).template, pages="1-", items="auto", **pipelines)
    first, warnings = work.lines("items")[0], work.summary()["warnings"]
    assert ("name" in first, "sale" in first) == (not has_pipeline, not has_pipeline)
    assert len(warnings) == has_pipeline


def test_the_earliest_list_decides_and_a_failure_carries_the_choice(work, serve):
    is_healed = False

    def respond(hit):
        if hit.page == 1 and not is_healed:
            return status(404)
        if hit.page == 2:
            hints = table_page(["Wait a little", "Try again", "Write to us"], heads=("Hint", "No"))
            return hints.replace("Tools", "Error").replace("tools", "hints")
        if hit.page == 3:
            return table_page(tools(3, count=1))
        if hit.page == 4:
            return Reply(table_page(tools(4)), delay=0.7)
        return table_page(tools(hit.page), heads=RENAMED)

    site = serve(respond)
    work.crawl(url=site.template, pages="1-5", items="auto")
    assert work.values("name") == [*tools(3, count=1), *tools(4), *tools(5)]
    assert work.reasons("failed") == {"/list?page=1": "http_error", "/list?page=2": "parse_error"}

    is_healed, elsewhere = True, work.another("elsewhere")
    shutil.copy(work.folder / "failed.jsonl", elsewhere.folder)
    elsewhere.crawl("retry", only="404")
    assert elsewhere.values("name") == tools(1)


def test_a_resumed_run_keeps_its_columns(work, serve):
    def respond(hit):
        if hit.page == 2:
            return Reply(table_page(tools(2), heads=RENAMED), delay=60 * (hit.nth == 1))
        return paged(hit)

    site = serve(respond)
    arguments = {"url": f"{site.url}/list", "items": "auto", "next": "auto"}
    crawl = work.start_crawl(**arguments)
    wait_until(lambda: site.seen["/list?page=2"])
    crawl.send_signal(signal.SIGINT)
    wait_until(lambda: work.lines("items"))
    site.stopping.set()
    crawl.wait()
    work.crawl(**arguments)
    assert work.values("name") == [*tools(1), *tools(2)]


def test_later_runs_keep_the_columns_and_say_when_they_find_nothing(work, serve):
    body = table_page(tools(1))
    site = serve(lambda hit: body)
    work.crawl(url=site.url, items="auto")

    body, later = table_page(tools(2), heads=RENAMED), work.another("later")
    later.crawl(url=site.url, items="auto", PREVIOUS_DIR=work.folder)
    assert later.values("name") == tools(2)

    cards = (f'<li><a href="/{n}">{name}</a> <b>${n}</b>' for n, name in enumerate(tools(3, 6)))
    body = f"<main><ul>{''.join(cards)}</ul></main>"
    assert "previous run's selectors" in work.crawl(url=site.url, items="auto", code=4)

    work.crawl(url=f"{site.url}/other", items="auto")
    assert work.summary()["items"] == 6


@pytest.mark.virtual
def test_with_no_list_the_pages_fail_and_say_why(work, serve):
    site = serve(lambda hit: "<title>Hello</title><p>Just one paragraph.</p>")
    work.crawl(url=site.url + "/?q={q}", each__q="a,b", items="auto", code=4)
    assert ["rows of a list" in line["error"] for line in work.lines("failed")] == [True, True]


def test_each_page_may_name_the_next_in_its_own_way(work, serve):
    pagers = {
        1: '<a href="?page=2">下一页</a>',
        2: '<p><b>2</b> <a href="?page=3">3</a></p>',
        3: '<link rel="next" title="The fourth and last chapter" href="/list?page=4">',
        4: '<div class="pagination"><button>Next</button></div>',
    }
    site = serve(lambda hit: table_page(tools(hit.page), pagers[hit.page]))
    work.crawl(url=f"{site.url}/list?page=1", items="auto", next="auto", PARSE_PROCESSES=1, code=4)
    assert work.values("name") == [name for page in pagers for name in tools(page)]
    assert work.summary()["next_command"].endswith("-a render=auto")


def test_datasette(work, tmp_path):
    trees = [(n, f"Oak {n}", None if n % 7 == 0 else n * 3) for n in range(1, 251)]
    with closing(sqlite3.connect(tmp_path / "park.db")) as db, db:
        db.execute("CREATE TABLE trees (id INTEGER PRIMARY KEY, name TEXT, height INTEGER)")
        db.executemany("INSERT INTO trees VALUES (?, ?, ?)", trees)
    port, api = free_port(), work.another("api")
    with running([sys.executable, "-m", "datasette", tmp_path / "park.db", "-p", str(port)], port):
        url = f"http://127.0.0.1:{port}/park/trees"
        crawl = api.start_crawl(url=f"{url}.json?_shape=objects", items="auto", next="auto")
        work.crawl(url=url, items="auto", next="auto")
        finish(crawl)
    for place in (work, api):
        items = place.lines("items")
        assert [(int(i["id"]), i["name"], int(i["height"] or 0) or None) for i in items] == trees
        assert place.summary()["warnings"] == []


def test_a_blog_made_by_pelican(work, serve, tmp_path):
    titles = [f"On walking, part {n}" for n in range(1, 24)]
    (content := tmp_path / "content").mkdir()
    for day, title in enumerate(titles, 1):
        post = f"{title}\n{'#' * len(title)}\n\n:date: 2026-03-{day:02}\n\nWe went {day} miles.\n"
        (content / f"{day}.rst").write_text(post)
    settings = {"DEFAULT_PAGINATION": 5, "TIMEZONE": "UTC", "AUTHOR": "Editor"}
    options = [f"{name}={json.dumps(value)}" for name, value in settings.items()]
    command = [sys.executable, "-m", "pelican", content, "-o", tmp_path / "blog", "-q", "-e"]
    subprocess.run([*command, *options], check=True, cwd=tmp_path)
    site = serve(lambda hit: (tmp_path / "blog" / (hit.path[1:] or "index.html")).read_bytes())
    work.crawl(url=site.url, items="auto", next="auto")
    assert [item["title"] for item in work.lines("items")] == titles[::-1]
