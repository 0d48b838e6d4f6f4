"""`crawl`, `read_table` and `Run`: in this process, in a script and in a real Jupyter kernel."""

import asyncio
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

import crawler
from tests.support.processes import PATIENCE, wait_until
from tests.support.site import status

FAST = {"THROTTLE_RATE": 0}


def shop(hit):
    page = hit.page or 1
    rows = "".join(
        f"<tr><td>Tool {page}-{n}<td>00{page}{n}<td>${page}{n}.50<td>2024-0{page}-2{n}"
        for n in range(5)
    )
    link = f'<a rel="next" href="?page={page + 1}">Next</a>' * (page < 3)
    return f"<table><tr><th>name<th>code<th>price<th>added{rows}</table>{link}"


def held_at_page_2(serve):
    """Return a shop that answers page 2 only once the event is set."""
    released = threading.Event()
    site = serve(lambda hit: (hit.page != 2 or released.wait(PATIENCE)) and shop(hit))
    return site, released


@pytest.fixture
def here(work, monkeypatch):
    monkeypatch.chdir(work.folder)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


class Notebook:
    def __init__(self, client):
        self._client, self.shown, self.errors = client, "", []

    def start(self, code):
        self.shown, self.errors = "", []
        self._cell = self._client.execute(code, stop_on_error=False)

    def follow(self, until=None):
        """Take the cell's output until it has shown a text, or has ended."""
        while not (until and until in self.shown):
            message = self._client.get_iopub_msg(timeout=PATIENCE)
            content = message["content"]
            if message["parent_header"].get("msg_id") == self._cell:
                self.shown += content.get("text", "")
                self.errors += [content["ename"]] if "ename" in content else []
                if content.get("execution_state") == "idle":
                    assert not until, self.shown
                    return

    def run(self, code):
        self.start(code)
        self.follow()
        assert not self.errors, self.shown
        return self.shown


def test_a_notebook_reads_a_table_twice_and_resumes_after_an_interrupt(work, serve):
    site, released = held_at_page_2(serve)
    read = f"table = crawler.read_table('{site.url}/list', settings={FAST})"
    work.home.mkdir(exist_ok=True)
    manager, client = start_new_kernel(PATIENCE, cwd=work.folder, env=work.environment)
    try:
        notebook = Notebook(client)
        notebook.start(f"import crawler\n{read}")
        notebook.follow(until="\r1 done")
        manager.interrupt_kernel()
        notebook.follow(until="SIGTERM")
        released.set()
        notebook.follow()
        assert notebook.errors == ["KeyboardInterrupt"]

        assert "rows: 15" in notebook.run(f"{read}\nprint('rows:', len(table))")
        assert site.targets.count("/list") == 1
        shown = notebook.run(
            f"import asyncio\nawait asyncio.sleep(0)\nfirst = table\n{read}\n"
            "print(table.equals(first), table.code[0], table.price.sum(), table.added.max().date())"
        )
        assert "True 0010 337.5 2024-03-24" in shown
        assert site.targets.count("/list") == 2
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_short_table_raises_and_its_run_can_be_mended(here, serve):
    site = serve(lambda hit: status(400) if hit.page == 2 else shop(hit))

    async def read():
        return crawler.read_table(f"{site.url}/list", key="name", settings=FAST | {"CONTACT": "me"})

    with pytest.raises(crawler.IncompleteTable, match=r"page=2: .*400") as caught:
        asyncio.run(read())
    run = crawler.Run(caught.value.run.folder)
    assert (run.complete, len(run.to_pandas())) == (False, 5)
    assert [failure["status"] for failure in run.failures()] == [400]

    site.respond = shop
    assert run.retry().complete
    assert "(+me)" in site.pages[-1].headers["User-Agent"]  # It has the crawl's settings.
    assert next(run.rows())["name"] == "Tool 1-0"
    assert run.summary["items"] == len(list(run.changes())) == 15
    assert len(run.export("shop.csv").read_text().splitlines()) == 16


def test_a_list_that_is_shorter_than_it_claims_raises(here, serve):
    site = serve(lambda hit: f"<p class=count>40</p>{shop(hit)}")
    with pytest.raises(crawler.IncompleteTable, match="Incomplete, with 15 of 40 rows"):
        crawler.read_table(f"{site.url}/list", total=".count", settings=FAST)


def test_a_table_that_robots_txt_forbids_is_not_an_empty_one(here, serve):
    site = serve(shop, robots="User-agent: *\nDisallow: /")
    with pytest.raises(crawler.IncompleteTable, match=r"robots\.txt forbids 1 URL"):
        crawler.read_table(site.template, pages=1, settings=FAST)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"fields": {"name": "h2"}}, "Unknown argument 'fields'; did you mean"),
        ({"settings": {"THROTTLE_RATE": "fast"}}, "^THROTTLE_RATE: "),
        ({"settings": "fast"}, "settings must be a dict"),
        ({"settings": {"LEDGER_ENABLED": False}}, "would keep no rows"),
        ({"recipe": "nowhere.toml"}, "nowhere.toml"),
        ({"field": {"a=b": "h2"}}, "cannot be a name"),
    ],
)
def test_a_bad_argument_is_named(here, serve, arguments, message):
    site = serve()
    with pytest.raises(ValueError, match=message):
        crawler.crawl(site.url, **arguments)
    assert (site.hits, list(Path().iterdir())) == ([], [])


def test_a_folder_without_a_run_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match="holds no run"):
        crawler.Run(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_crawl_shows_no_secret_and_ends_with_its_script(work, serve, stop):
    site, released = held_at_page_2(serve)
    script = [
        "import asyncio, crawler",
        "async def main():",
        f"    crawler.crawl('{site.url}/list', items='auto', next='auto', folder='out',",
        "        header={'Authorization': 'Bearer t0ps3cret'}, settings={'DOWNLOAD_TIMEOUT': 3})",
        "asyncio.run(main())",
    ]
    command = [sys.executable, work.write("script.py", script)]
    parent = subprocess.Popen(command, cwd=work.folder, env=work.environment)
    work.children.append(parent)
    wait_until(lambda: len(site.pages) > 1)
    [child] = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()
    assert site.pages[0].headers["Authorization"] == "Bearer t0ps3cret"
    assert b"t0ps3cret" not in Path(f"/proc/{child}/cmdline").read_bytes()
    parent.send_signal(stop)
    wait_until((work.folder / "out/summary.json").exists)
    released.set()
    run = crawler.Run(work.folder / "out")
    assert (run.summary["verdict"], run.complete) == ("Unfinished", False)
    assert parent.wait(PATIENCE) == -stop


def test_a_retry_has_the_settings_of_a_command_line_in_each_spelling(here, work, serve):
    site = serve(lambda hit: status(400))
    options = ("--set=CONTACT=me", '-sDEFAULT_REQUEST_HEADERS={"From": "ann"}')
    work.crawl("list_pages", *options, url=site.url, code=4)
    crawler.Run(work.folder).retry()
    _, again = site.pages
    assert (again.headers["User-Agent"][-5:], again.headers["From"]) == ("(+me)", "ann")
