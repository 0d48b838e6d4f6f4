"""The egg, on real scrapyd daemons that cannot import the checkout."""

import signal
import subprocess
import sysconfig
import threading
import venv
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import pytest
from scrapy.exceptions import UsageError

from crawler.fleet.schedule_file import read_schedule
from tests.support.processes import ROOT, finish, free_port, running, wait_until
from tests.support.site import busiest, status


@pytest.fixture
def start_node(work, tmp_path):
    # It sees the installed libraries, but not the .pth files through which the checkout is found.
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    next(tmp_path.glob("venv/lib/*/site-packages")).joinpath("libraries.pth").write_text(
        sysconfig.get_path("purelib")
    )
    environment = {name: value for name, value in work.environment.items() if name != "PYTHONPATH"}
    check = subprocess.run(
        [python, "-c", "import crawler"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert b"No module named 'crawler'" in check.stderr

    def start(name):
        folder, port = tmp_path / name, free_port()
        folder.mkdir()
        options = f"http_port = {port}\npoll_interval = 0.2\nusername = me\npassword = s3cret\n"
        (folder / "scrapyd.conf").write_text(f"[scrapyd]\n{options}")
        daemons.enter_context(running([python, "-m", "scrapyd"], port, cwd=folder, env=environment))
        return folder, f'{{url = "http://127.0.0.1:{port}", username = "me", password = "s3cret"}}'

    with ExitStack() as daemons:
        yield start


def test_a_sharded_job_and_its_retry_on_two_nodes(work, serve, start_node, redis_url):
    site = serve(lambda hit: status(404) if hit.page % 10 == 0 and hit.nth == 1 else None)
    folders, nodes = zip(start_node("one"), start_node("two"), strict=True)
    (folders[0] / "crawler.py").write_text("raise ImportError('the egg is shadowed')")
    down = f'"http://127.0.0.1:{free_port()}"'
    schedule = [
        f"nodes = [{down}, {', '.join(nodes)}]",
        "[jobs.shop]\nshards = 2\nretry_after = ['1s']",
        f"arguments = {{url = '{site.template}', pages = '1-80', field.t.selector = 'title'}}",
        f"settings = {{THROTTLE_RATE = 20, THROTTLE_STORE = '{redis_url}'}}",
        "[jobs.typo]\narguments = {urll = 'x'}",
    ]
    log = work.run("deploy", work.write("schedule.toml", schedule), code=1)
    assert (log.count("deployed version"), log.count("the deploy failed")) == (2, 1)

    log = work.run("schedule", "schedule.toml", "--once", "shop")
    assert "shop: 80 ok, 0 failed, 0 skipped, 0 pending, 80 items; 2 of 2 shards; exit 0" in log
    assert (log.count("-retry1 on"), log.count("passed over")) == (2, 1)
    assert Counter(hit.page for hit in site.pages if hit.status == 200) == Counter(range(1, 81))
    assert len(site.pages) == 88
    assert busiest(site.hits) <= 24
    assert [len(list(folder.glob("output/*/list_pages/*/items.jsonl"))) for folder in folders] == [
        1,
        1,
    ]
    assert not any(
        "s3cret" in path.read_text() for f in folders for path in f.glob("logs/**/*.log")
    )
    assert "did you mean 'url'" in work.run("schedule", "schedule.toml", "--once", "typo", code=2)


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
    for _ in range(2):
        scheduler = work.start("schedule", "schedule.toml")
        wait_until(lambda: site.pages and "still running" in scheduler.log())  # noqa: B023
        scheduler.send_signal(signal.SIGINT)
        logs += finish(scheduler)
    released.set()
    assert logs.count("Started") == len(site.pages) == 1


def test_the_example_schedule_keeps_its_time_zone():
    _, jobs = read_schedule(ROOT / "examples/schedule.toml")
    starts = [jobs["shop"].next_start(datetime(2027, month, 1, tzinfo=UTC)) for month in (1, 7)]
    assert [(start.hour, start.minute) for start in starts] == [(1, 30), (0, 30)]
    assert jobs["shop"].retry_after == (600, 3600)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cron = '61 * * * *'", "not a cron line"),
        ("timezone = 'Mars/Olympus'", "no time zone"),
        ("shard = 2", "did you mean 'shards'"),
        ("shards = '2'", "whole number"),
        ("retry_after = ['soon']", "not a delay"),
    ],
)
def test_a_bad_schedule_is_explained(tmp_path, line, message):
    path = Path(tmp_path, "schedule.toml")
    path.write_text(f"nodes = ['http://127.0.0.1:1']\n[jobs.a]\n{line}")
    with pytest.raises(UsageError, match=message):
        read_schedule(path)
