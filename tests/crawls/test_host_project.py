"""A project made by `scrapy startproject`, with the one ADDONS line."""

import shutil
import signal
from pathlib import Path

import pytest

from tests.support import host_spiders
from tests.support.processes import Workspace, finish, wait_until
from tests.support.site import Reply, keeps_to_on_average, redirect, status

FAST = {"DOWNLOAD_DELAY": 0, "RETRY_TIMES": 0}


@pytest.fixture(scope="session")
def fresh_project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("startproject")
    Workspace(folder / "project", folder / "home", "scrapy").run("startproject", "shop", ".")
    with (folder / "project/shop/settings.py").open("a") as settings:
        print('ADDONS = {"crawler.Addon": 0}', file=settings)
    shutil.copy(host_spiders.__file__, folder / "project/shop/spiders")
    return folder / "project"


@pytest.fixture
def project(work, fresh_project):
    shutil.copytree(fresh_project, work.folder, dirs_exist_ok=True)
    work.program = "scrapy"
    return work


def output(project, spider="plain"):
    return Workspace(project.folder / "output" / spider, project.home)


def add_commands(project):
    with (project.folder / "shop/settings.py").open("a") as settings:
        print('COMMANDS_MODULE = "crawler.commands"', file=settings)


def test_one_line_gives_rate_backoff_failures_and_retry(project, serve):
    trouble = {"/post": status(500), "/callback": "bad page", "/pipeline": "bad item"}

    def respond(hit):
        is_refused = (hit.path, hit.nth) == ("/busy", 1)
        return status(429, Retry_After=1) if is_refused else trouble.get(hit.path)

    site, files = serve(respond), output(project)
    values = {"site": site.url, "paths": "/busy,/same,/same,/callback,/pipeline", "posts": 2}
    limits = {"DOWNLOAD_DELAY": 0.2, "CONCURRENT_REQUESTS_PER_DOMAIN": 1, "RETRY_TIMES": 0}
    log = project.crawl("plain", "-O", "feed.jsonl", **values, **limits)
    assert "the ceiling is 5/s, from DOWNLOAD_DELAY" in log
    assert keeps_to_on_average(5, site.hits)
    assert site.pages[1].at - site.pages[0].answered_at >= 1
    reasons = {"/post": "http_error", "/callback": "parse_error", "/pipeline": "item_error"}
    assert (files.reasons("failed"), len(files.lines("failed"))) == (reasons, 4)
    paths = [item["path"] for item in files.lines("items")]
    assert paths == ["/same", "/same", "/callback", "/busy"]
    assert project.lines("feed") == files.lines("items")
    assert "s3cret" not in (files.folder / "failed.jsonl").read_text()

    trouble.clear()
    site.forget()
    project.crawl("retry", file="output/plain/failed.jsonl", **FAST)
    sent = sorted((hit.method, hit.path, hit.body, hit.headers["X-Custom"]) for hit in site.pages)
    assert sent == [
        ("GET", "/callback", b"", "yes"),
        ("GET", "/pipeline", b"", "yes"),
        ("POST", "/post", b"n=0", "yes"),
        ("POST", "/post", b"n=1", "yes"),
    ]
    assert {"number": 1, "mark": "é"} in files.lines("items")
    assert (len({line["id"] for line in files.lines("ok")}), files.lines("failed")) == (7, [])
    project.crawl("retry", file="output/plain/failed.jsonl")
    assert (files.summary()["spider"], files.summary()["ok"]) == ("plain", 7)


def test_requests_that_scrapy_drops_in_silence_have_an_outcome(project, serve):
    links = ["http://localhost:1/offsite", "/deep", "/deep", "/leaves", "/" + "x" * 9000]
    pages = {
        "/": "".join(f'<a href="{link}"></a>' for link in links),
        "/deep": '<a href="/deeper"></a>',
        "/leaves": redirect("http://localhost:1/"),
    }
    site, files = serve(lambda hit: pages[hit.path]), output(project)
    project.crawl("plain", site=site.url, paths="/", DEPTH_LIMIT=1, **FAST)
    assert files.reasons("skipped") == {
        "/offsite": "offsite",
        "/leaves": "offsite",
        "/deeper": "depth",
    }
    assert files.reasons("failed") == {links[-1]: "invalid_url"}
    assert sorted(site.targets) == sorted(pages)


def test_priority_then_order_of_arrival(project, serve):
    site = serve(robots=Reply("", 404, delay=1))
    project.crawl("plain", site=site.url, paths="/a,/b,/urgent1,/c,/urgent2", **FAST)
    assert site.targets == ["/urgent1", "/urgent2", "/a", "/b", "/c"]


def test_a_request_that_json_cannot_carry_keeps_its_parent_pending(project, serve):
    site, files = (
        serve(lambda hit: status(404) if hit.page == 59 else None),
        output(project, "unstorable"),
    )
    add_commands(project)
    crawl = project.start_crawl("unstorable", site=site.url, DOWNLOAD_DELAY=0.1)
    wait_until(lambda: len(site.pages) > 5)
    crawl.send_signal(signal.SIGINT)
    assert finish(crawl, code=3).count("cannot be stored") == 1
    project.crawl("unstorable", site=site.url, **FAST)
    pages = sorted(str(item["page"]) for item in files.lines("items"))
    assert pages == sorted(["from start", "parent", *map(str, range(59))])
    assert "JSON could not carry" in project.crawl("retry", file=files.folder / "failed.jsonl")
    assert files.lines("failed")[0]["replayable"] is False


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"SCHEDULER": "scrapy.core.scheduler.Scheduler"}, "SCHEDULER is the project's own"),
        ({"AUTOTHROTTLE_ENABLED": True, "AUTOTHROTTLE_START_DELAY": 0}, "AUTOTHROTTLE_ENABLED"),
        ({"TWISTED_REACTOR": "twisted.internet.selectreactor.SelectReactor"}, "SelectReactor"),
    ],
    ids=["scheduler", "autothrottle", "reactor"],
)
def test_the_projects_own_settings_win(project, serve, setting, message):
    replies = {("/busy", 1): status(429, Retry_After=1), ("/gone", 1): status(404)}
    site, files = serve(lambda hit: replies.get((hit.path, hit.nth))), output(project)
    assert message in project.crawl("plain", site=site.url, paths="/busy,/gone", **FAST, **setting)
    assert (files.reasons("failed"), len(files.lines("ok"))) == ({"/gone": "http_error"}, 1)
    project.crawl("retry", file=files.folder / "failed.jsonl", **FAST, **setting)
    assert (files.lines("failed"), files.summary()["ok"], files.summary()["failed"]) == ([], 2, 0)


@pytest.mark.parametrize("spider", ["watched", "watched_the_old_way"])
def test_the_projects_middlewares_and_signals_see_every_request(project, serve, spider):
    site = serve()
    project.crawl(spider, site=site.url, paths="/a,/local", **FAST)
    assert [(hit.target, hit.headers["X-Stamp"]) for hit in site.pages] == [("/a", "out")]
    items = {item["path"]: item for item in output(project, spider).lines("items")}
    assert items["/local"] == {"path": "/local", "flags": ["made up", "in"], "signals": []}
    assert items["/a"] == {"path": "/a", "flags": ["in"], "signals": host_spiders.SIGNALS}


def test_a_crash_in_start_exits_1(project):
    add_commands(project)
    assert "no start" in project.crawl("crashing", code=1)


def test_tools_are_paced_and_write_nothing(project, serve):
    site = serve(robots="User-agent: *\nDisallow: /private")
    quick = ["--nolog", "-s", "DOWNLOAD_DELAY=0"]
    assert "<title>Page" in project.run("fetch", site.url, *quick)
    project.run("fetch", f"{site.url}/private", *quick)
    assert "200" in project.run("shell", site.url, "-c", "response.status", *quick)
    assert site.targets == ["/", "/"]
    assert not list(Path(project.folder).rglob("*.jsonl"))
