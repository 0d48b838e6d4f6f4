"""The egg, on real scrapyd daemons that cannot import the checkout."""

import io
import json
import re
import shutil
import signal
import threading
from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import partial
from importlib.util import MAGIC_NUMBER
from operator import attrgetter
from pathlib import Path
from zipfile import ZipFile
from zipimport import zipimporter

import pytest
from scrapy.exceptions import UsageError

from crawler.fleet.dispatch import Dispatcher
from crawler.fleet.egg import build_egg
from crawler.fleet.node import Node, NodeError
from crawler.fleet.schedule_file import Job, read_schedule
from crawler.fleet.totals import TOTALS_MARK
from crawler.sources.pages import Shard
from tests.crawls.test_changes import Shop
from tests.support.processes import ROOT, finish, free_port, wait_until
from tests.support.site import Reply, keeps_to, status


@pytest.fixture
def start_node(start_daemon):
    return lambda *given, **more: attrgetter("folder", "entry")(start_daemon(*given, **more))


def test_a_sharded_job_and_its_retry_on_two_nodes(work, serve, start_node, redis_url):
    # Too few of each status to be taken for refusals, which the crawl itself would ask for again.
    missing = {page: status(404 if page % 20 else 410) for page in range(10, 81, 10)}
    site = serve(lambda hit: missing.get(hit.page) if hit.nth == 1 else None)
    store, password = redis_url.replace(":s3cret@", ""), {"THROTTLE_STORE_PASSWORD": "s3cret"}
    folders, nodes = zip(*(start_node(name, **password) for name in "ab"), strict=True)
    (folders[0] / "crawler.py").write_text("raise ImportError('the egg is shadowed')")
    down = f'"http://127.0.0.1:{free_port()}"'
    schedule = [
        f"nodes = [{down}, {', '.join(nodes)}]",
        "[jobs.shop]\nshards = 2\nretry_after = ['1s']",
        f"arguments = {{url = '{site.template}', pages = '1-80', field.t.selector = 'title'}}",
        f"settings = {{THROTTLE_RATE = 20, THROTTLE_STORE = '{store}'}}",
        "[jobs.typo]\narguments = {urll = 'x'}",
    ]
    log = work.run("deploy", work.write("schedule.toml", schedule), code=1)
    assert (log.count("deployed version"), log.count("the deploy failed")) == (2, 1)

    log = work.run("schedule", "schedule.toml", "--once", "shop")
    assert "shop: 80 ok, 0 failed, 0 skipped, 0 pending, 80 items; 2 of 2 shards; exit 0" in log
    failing_shards = {site.template.format(page=page) in Shard(1, 2) for page in missing}
    assert (log.count("-retry1 on"), log.count("passed over")) == (len(failing_shards), 1)
    assert Counter(hit.page for hit in site.pages if hit.status == 200) == Counter(range(1, 81))
    assert len(site.pages) == 88
    assert keeps_to(20, site.hits, in_flight=6)
    assert [len(list(folder.glob("output/*/list_pages/*/items.jsonl"))) for folder in folders] == [
        1,
        1,
    ]
    assert not any("s3cret" in path.read_text() for f in folders for path in f.rglob("*.log"))
    assert "did you mean 'url'" in work.run("schedule", "schedule.toml", "--once", "typo", code=2)


def test_a_job_is_compared_with_its_previous_run(work, serve, start_node):
    site, webhook = serve(shop := Shop(5)), serve()
    options = ("jobs_dir = jobs", "finished_to_keep = 1")
    hook = f"json://{webhook.host}/t0ps3cret"
    folders, nodes = zip(*(start_node(name, *options, HOOK=hook) for name in "ab"), strict=True)
    job = [
        "[jobs.shop]\nkeep_pages = 1\nretry_after = [0]",
        "settings = {THROTTLE_RATE = 0, NOTIFY = ['${HOOK}']}",
        f"[jobs.shop.arguments]\nurl = '{site.template}'\npages = '1-2'",
        "items = 'li'\nfield = {id = 'b', price = 'i'}\nkey = 'id'",
    ]
    work.run("deploy", work.write("schedule.toml", [f"nodes = [{', '.join(nodes)}]", *job]))
    work.run("schedule", "schedule.toml", "--once", "shop")
    # The new row is on a page that only the retry gets, and the other node is now the first.
    shop.prices["teapot"] = "7"
    site.respond = lambda hit: status(400) if (hit.page, hit.nth) == (1, 2) else shop(hit)
    work.write("schedule.toml", [f"nodes = [{', '.join(nodes[::-1])}]", *job])
    assert "-retry1" in work.run("schedule", "schedule.toml", "--once", "shop")
    [message] = [json.loads(hit.body)["message"] for hit in webhook.hits]
    assert message.startswith("Rows: 1 new.\nNew: teapot; price: 7\n")
    runs = sorted(folders[0].glob("output/*/list_pages/*"))
    assert [(run / "pages.warc.gz").exists() for run in runs] == [False, True]
    files = [path for path in folders[0].rglob("*") if path.is_file()]
    assert not any(b"t0ps3cret" in path.read_bytes() for path in files)


@pytest.mark.parametrize("results", ["", "results = 'results'"])
def test_a_list_that_is_short_with_no_failure_is_crawled_again(work, serve, start_node, results):
    def respond(hit):
        rows = range(hit.page, min(hit.page + (10 if hit.nth > 1 else 5), 20))
        return "<title>Tools</title>" + "".join(f"<li>Tool {row}" for row in rows)

    site = serve(respond)
    schedule = [
        f"nodes = [{start_node('one')[1]}]\n{results}\n[jobs.shop]\nretry_after = [0, 0]",
        f"arguments = {{url = '{site.template}', items = 'li', pages = '0-:10'}}",
        "settings.THROTTLE_RATE = 0",
    ]
    work.run("deploy", work.write("schedule.toml", schedule))
    log = work.run("schedule", "schedule.toml", "--once", "shop")
    assert ("-retry1" in log, "-retry2" in log) == (True, False), log
    assert "20 items; 1 of 1 shards; exit 0" in log


def test_a_running_job_is_not_started_again_by_a_restarted_scheduler(work, serve, start_node):
    released = threading.Event()
    site = serve(lambda hit: status(200 if released.wait(100) else 500))
    schedule = [
        f"nodes = [{start_node('one')[1]}]",
        f"[jobs.slow]\ncron = '* * * * * *'\narguments = {{url = '{site.url}'}}",
        "settings = {DOWNLOAD_TIMEOUT = 200}",
    ]
    work.run("deploy", work.write("schedule.toml", schedule))
    logs = ""
    as_in_the_background = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    for stop in (signal.SIGINT, signal.SIGTERM):
        scheduler = work.start("schedule", "schedule.toml", preexec_fn=as_in_the_background)
        wait_until(lambda: site.pages and "still running" in scheduler.log())  # noqa: B023
        scheduler.send_signal(stop)
        logs += finish(scheduler)
    released.set()
    assert logs.count("Started") == len(site.pages) == 1


def test_a_job_whose_log_is_pruned_has_its_true_result(work, serve, start_node):
    released = threading.Event()
    site = serve(lambda hit: Reply(status=200 if released.wait(100) else 500))
    folder, entry = start_node("one", "jobs_to_keep = 1")
    schedule = [
        f"nodes = [{entry}]",
        f"[jobs.slow]\narguments = {{url = '{site.url}'}}",
        "settings = {DOWNLOAD_TIMEOUT = 200, LOG_LEVEL = 'ERROR'}",
    ]
    work.run("deploy", work.write("schedule.toml", schedule))
    [node], _ = read_schedule(work.folder / "schedule.toml")
    scheduler = work.start("schedule", "schedule.toml", "--once", "slow")
    wait_until(lambda: site.pages)
    [log] = folder.glob("logs/*/list_pages/slow-*.log")
    log.with_name("newer.log").touch()
    node.start("typo", "list_pages", {"urll": "x"}, {})  # scrapyd prunes when it starts a job.
    wait_until(lambda: not log.exists())
    released.set()
    assert "slow: 1 ok, 0 failed" in finish(scheduler)

    wait_until(lambda: all(state == "finished" for state, _ in node.jobs()))
    assert node.totals("list_pages", "typo").exit_code == 2
    shutil.rmtree(log.parent.with_suffix(".totals"))
    assert node.totals("list_pages", log.stem) is None


def test_a_job_that_was_not_deployed_says_so(work, start_node):
    work.write("schedule.toml", [f"nodes = [{start_node('one')[1]}]", "[jobs.a]"])
    assert "Run `deploy` first." in work.run("schedule", "schedule.toml", "--once", "a", code=1)


def test_deploy_says_when_another_version_would_run(work, start_node):
    folder, entry = start_node("one")
    other = folder / "eggs/polite-crawler/3f2a1bc-main.egg"
    other.parent.mkdir(parents=True)
    other.write_bytes(build_egg())
    work.write("schedule.toml", [f"nodes = [{entry}]", "[jobs.a]"])
    log = work.run("deploy", "schedule.toml", code=1)
    assert "sorts last, which is '3f2a1bc-main'" in log
    assert "deployed version" not in log
    other.unlink()
    assert "deployed version" in work.run("deploy", "schedule.toml")


@pytest.mark.parametrize(
    ("magic", "suffix"), [(MAGIC_NUMBER, ".pyc"), (b"\0\0\r\n", ".py")], ids=["ours", "another"]
)
def test_an_egg_is_compiled_only_by_another_python(tmp_path, magic, suffix):
    name = "crawler/common/exit_codes"
    with ZipFile(io.BytesIO(build_egg())) as built, ZipFile(tmp_path / "egg", "w") as egg:
        egg.writestr(f"{name}.py", built.read(f"{name}.py"))
        egg.writestr(f"{name}.pyc", built.read(f"{name}.pyc").replace(MAGIC_NUMBER, magic, 1))
    importer, names = zipimporter(str(tmp_path / "egg/crawler/common")), {}
    exec(importer.get_code("exit_codes"), names)
    assert (Path(importer.get_filename("exit_codes")).suffix, names["USAGE"]) == (suffix, 2)


def test_credentials_and_settings_go_only_to_the_named_node(serve):
    other = serve(lambda hit: '{"status": "ok", "finished": [], "running": [], "pending": []}')
    named = serve(lambda hit: status(307, Location=other.url))
    node = Node.at(named.url, credentials="mé:p:w")
    assert node.jobs() == []
    with pytest.raises(NodeError, match="HTTP 307"):
        node.start("id", "list_pages", {}, {"THROTTLE_STORE": "redis://:pw@127.0.0.1"})
    assert [hit.headers["Authorization"] for hit in named.hits] == ["Basic bcOpOnA6dw=="] * 2
    assert [(hit.method, hit.headers["Authorization"]) for hit in other.hits] == [("GET", None)]


def test_a_node_is_reached_through_the_environments_proxy(serve, monkeypatch):
    proxy, url = serve(lambda hit: status(401)), f"http://127.0.0.1:{free_port()}"
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "other.test")
    with pytest.raises(NodeError, match="unavailable"):
        Node.at(url).jobs()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with pytest.raises(NodeError, match="Connection refused"):
        Node.at(url).jobs()
    assert proxy.targets == [f"{url}/listjobs.json?project=polite-crawler"]


def test_the_example_schedule_keeps_its_time_zone():
    _, jobs = read_schedule(ROOT / "examples/schedule.toml")
    starts = [jobs["shop"].next_start(datetime(2027, month, 1, tzinfo=UTC)) for month in (1, 7)]
    assert [(start.hour, start.minute) for start in starts] == [(1, 30), (0, 30)]
    assert jobs["shop"].retry_after == (600, 3600)


@pytest.mark.parametrize("hour", [0, 1], ids=["first pass", "second pass"])
def test_a_job_starts_once_in_the_hour_that_repeats(hour):
    job = Job("a", "30 2 * * *", "Europe/Berlin")
    start = job.next_start(datetime(2027, 10, 31, hour, 20, tzinfo=UTC))
    assert start == datetime(2027, 10, 31, hour, 30, tzinfo=UTC)
    for late in (0, 0.1, 5):
        following = job.next_start(start + timedelta(seconds=late))
        assert following == datetime(2027, 11, 1, 1, 30, tzinfo=UTC)


def test_results_are_printed_while_a_node_is_down(work, serve):
    finished = [{"id": "a-20270101T000000000-1of1", "spider": "list_pages"}]
    jobs = json.dumps({"status": "ok", "finished": finished, "running": [], "pending": []})
    totals = TOTALS_MARK + json.dumps({"exit_code": 0, "ok": 3})
    node = serve(lambda hit: jobs if hit.path == "/listjobs.json" else totals)
    nodes = f"nodes = ['http://127.0.0.1:{free_port()}', '{node.url}']"
    scheduler = work.start("schedule", work.write("s.toml", [nodes, "jobs.a.cron = '0 0 29 2 *'"]))
    wait_until(lambda: "a: 3 ok, 0 failed" in scheduler.log())
    assert "It is passed over" in scheduler.log()


def test_a_password_that_scrapyd_would_log_is_pointed_out(caplog):
    [shown] = re.findall('THROTTLE_STORE = "(.*)"', (ROOT / "docs/scrapyd.md").read_text())
    Dispatcher([], Job("a", settings={"THROTTLE_STORE": shown}))
    assert not caplog.text
    Dispatcher([], Job("a", settings={"THROTTLE_STORE": "redis://:s3cret@127.0.0.1"}))
    assert ("THROTTLE_STORE_PASSWORD" in caplog.text, "s3cret" in caplog.text) == (True, False)
    Dispatcher([], Job("a", arguments={"url": "http://127.0.0.1/?api_key=s3cret"}))
    assert ("logs the arguments" in caplog.text, "s3cret" in caplog.text) == (True, False)


def test_delays(tmp_path):
    path = tmp_path / "schedule.toml"
    delays = "[5, 0.5, '7', '2 min', '1.5h', '1d', '1h30m']"
    path.write_text(f"nodes = ['http://127.0.0.1:1']\n[jobs.a]\nretry_after = {delays}")
    assert read_schedule(path)[1]["a"].retry_after == (5, 0.5, 7, 120, 5400, 86400, 5400)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cron = '61 * * * *'", "not a cron line"),
        ("timezone = 'Mars/Olympus'", "no time zone"),
        ("shard = 2", "did you mean 'shards'"),
        ("shards = '2'", "whole number"),
        ("shards = 65", "jobs.a: shards must be a whole number <= 64"),
        ("keep_pages = 0", "keep_pages must be a whole number >= 1"),
        ("name = 'b'", "unknown key 'name'"),
        ("arguments = 'x'", "arguments must be a table, not text"),
        ("arguments.jobid = 'x'", "keeps the argument name 'jobid'"),
        ("shards = 2\nsettings.JOBDIR = 'x'", "each shard gets its own"),
        ("retry_after = '1h'", "retry_after must be a list"),
        ("retry_after = [-1]", "not a delay"),
        ("retry_after = ['soon']", "not a delay"),
    ],
)
def test_a_bad_schedule_is_explained(tmp_path, line, message):
    path = Path(tmp_path, "schedule.toml")
    path.write_text(f"nodes = ['http://127.0.0.1:1']\n[jobs.a]\n{line}")
    with pytest.raises(UsageError, match=message):
        read_schedule(path)


def test_a_secret_is_read_on_the_node_and_is_in_none_of_its_files(work, serve, start_node):
    work.warm = False  # With scrapyd's own runner.
    site = serve(lambda hit: f"<title>{hit.query['key']}</title>")
    folder, entry = start_node("one", TOKEN="Zq81xKw7-on-the-node")
    schedule = [
        f"nodes = [{entry}]",
        f"[jobs.api]\narguments = {{url = '{site.url}/?key=${{TOKEN}}', field.t = 'title'}}",
        "settings = {LOG_LEVEL = 'DEBUG'}",
    ]
    work.run("deploy", work.write("schedule.toml", schedule))
    work.run("schedule", "schedule.toml", "--once", "api")
    assert site.targets == ["/?key=Zq81xKw7-on-the-node"]
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert any(path.suffix == ".log" and b"TOKEN" in data for path, data in files.items())
    assert [path for path, data in files.items() if b"Zq81xKw7" in data] == []


def test_searches_with_a_body_a_secret_and_files(work, serve, start_node):
    def respond(hit):
        if hit.headers["X-Key"] != "k3y-0f-the-n0de":
            return status(403)
        if not hit.body:
            return "%PDF-1.7"
        return json.dumps({"rows": [{"heard": json.loads(hit.body)["q"], "doc": "/a.pdf"}]})

    site, (folder, node) = serve(respond), start_node("one", KEY="k3y-0f-the-n0de")
    schedule = [
        f"nodes = [{node}]\n[jobs.api]\nsettings.THROTTLE_RATE = 0\n[jobs.api.arguments]",
        f"url = '{site.url}'\nitems = 'rows'\ndownload = ['doc']\nheader.X-Key = '${{KEY}}'",
        "json.q = '{q}'\neach.q = ['R&D, \"new\"', '茶']",
    ]
    work.run("deploy", work.write("schedule.toml", schedule))
    work.run("schedule", "schedule.toml", "--once", "api")
    [run] = folder.glob("output/*/list_pages/*")
    items = [json.loads(line) for line in (run / "items.jsonl").read_bytes().splitlines()]
    assert sorted(item["heard"] for item in items) == ['R&D, "new"', "茶"]
    assert [(run / item["doc_file"]).read_text() for item in items] == ["%PDF-1.7"] * 2
    assert not any(b"k3y-0f" in path.read_bytes() for path in folder.rglob("*") if path.is_file())
