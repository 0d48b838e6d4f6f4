"""What the server receives from the browser, and what becomes of pages that misbehave."""

import psutil
import pytest

from tests.browser.shops import AUTO, Shop, Signed, names_in
from tests.support.processes import wait_until
from tests.support.site import Reply, as_json, keeps_to, redirect, status

pytestmark = pytest.mark.usefixtures("needs_browser")
SHOW = """const show = rows => app.insertAdjacentHTML('beforeend', rows.map(row =>
    `<div class="card"><h2>${row.name}</h2><p>${price(row)}</p></div>`).join(''));
  const load = (page, how) => fetch('/api?page=' + page, how).then(answer => answer.json())
    .then(answer => show(answer.products));"""
RATE = 8


class Busy(Shop):
    """It asks for things in every way, each time also for one that robots.txt forbids."""

    def __init__(self, elsewhere):
        super().__init__(count=10)
        self.body = f"""<div id="app"></div><img src="/never/picture">
          <video src="/never/film"></video>
          <style>@font-face {{font-family: f; src: url(/never/font)}} h1 {{font-family: f}}</style>
          <link rel="prefetch" href="/private/prefetch"><link rel="preconnect" href="{elsewhere}">
          <script type="speculationrules">{{"prefetch": [{{"urls": ["/private/guess"]}}],
            "prerender": [{{"urls": ["/private/prerender"]}}]}}</script>
          <iframe src="/frame"></iframe><iframe src="/private/frame"></iframe>
          <iframe src="{elsewhere}/frame"></iframe><script src="{elsewhere}/script.js"></script>
          <script src="/shared.js"></script>"""
        self.script = f"""{SHOW}
          new Worker('/worker.js'); new SharedWorker('/worker.js?shared');
          navigator.serviceWorker.register('/private/service.js');
          navigator.sendBeacon('/private/beacon'); new EventSource('/never/events');
          new WebSocket(`ws://${{location.host}}/never/socket`); open('/private/popup');
          fetch('/private/keepalive', {{keepalive: true}}); fetch('{elsewhere}/data');
          fetch('/moved/to/private'); fetch('/moved/to/public'); fetch('/moved/away');
          for (let n = 0; n < 6; n++) fetch('/burst?n=' + n);
          fetch('/first').then(() => load(1, {{signal: AbortSignal.timeout(1000)}}))"""
        script = {"Content-Type": "text/javascript"}
        self.replies = {
            "/frame": '<script src="/shared.js"></script><script>fetch("/from/frame")</script>',
            "/shared.js": Reply("", headers=script),
            "/worker.js": Reply("fetch('/from/worker'); fetch('/private/worker')", headers=script),
            "/moved/to/private": redirect("/private/target"),
            "/moved/to/public": redirect("/from/redirect"),
            "/moved/away": redirect(f"{elsewhere}/target"),
        }

    def __call__(self, hit):
        if hit.path == "/api" and hit.nth == 1:
            return status(429, Retry_After=2)
        is_own = hit.path in ("/shop", "/api")
        return super().__call__(hit) if is_own else self.replies.get(hit.path, as_json({}))


def test_all_that_the_browser_sends_keeps_to_our_rules(work, serve):
    elsewhere = serve(address="127.0.0.2")
    site = serve(shop := Busy(elsewhere.url), "User-agent: *\nDisallow: /private/")
    settings = {"THROTTLE_RATE": RATE, "CONCURRENT_REQUESTS": 1}
    log = work.crawl(
        url=f"{site.url}/shop", items=".card", field__name="h2", render="always", **settings
    )

    assert names_in(work) == shop.names  # The pause has not tripped the page's own time-out.
    paths = [hit.path for hit in site.hits]
    assert {"/from/frame", "/from/worker", "/from/redirect", "/burst"} <= set(paths)
    assert not [path for path in paths if path.startswith(("/private/", "/never/"))]
    assert paths.count("/shared.js") == 1
    assert not elsewhere.hits
    assert f"hosts={elsewhere.host}" in log
    assert keeps_to(RATE, site.hits, in_flight=1)
    refused = next(hit for hit in site.hits if hit.status == 429)
    assert not [hit.path for hit in site.hits if 0 < hit.at - refused.answered_at < 2]
    assert len({hit.headers["User-Agent"] for hit in site.hits}) == 1
    assert not any("Chrom" in str(hit.headers) for hit in site.hits)


MISBEHAVING = {
    "dialogs": "alert('a'); confirm('b'); prompt('c'); onbeforeunload = () => 'Stay'; load(1)",
    "polls": """setInterval(() => fetch('/api/news?_=' + Date.now()), 50);
        (function again() { fetch('/api/wait').finally(again) })();
        setTimeout(() => load(1), 800)""",
    "hangs": "while (true);",
    "gate": "document.cookie = 'passed=1'; location.reload()",
    "last": "load(1)",
}


def test_pages_that_misbehave_are_read_or_fail(work, serve):
    def respond(hit):
        shop = Shop(count=3)
        shop.script = SHOW + MISBEHAVING.get(hit.path[1:], "")
        if hit.path == "/challenge":
            return "<title>Just a moment</title><script>fetch('/api/solved')</script>"
        return shop(hit) if hit.path.startswith("/api") else shop.page()

    site = serve(respond)
    urls = work.write("urls.txt", [f"{site.url}/{name}" for name in [*MISBEHAVING, "challenge"]])
    options = {"DOWNLOAD_TIMEOUT": 6, "MAX_FAILED": 3}
    work.crawl(file=urls, items=".card", field__name="h2", render="auto", **options)
    read = [row["url"].rpartition("/")[2] for row in work.lines("items")]
    assert sorted(read) == sorted(["dialogs", "polls", "last"] * 3)
    assert work.reasons("failed") == {
        "/hangs": "timeout",
        "/gate": "blocked",
        "/challenge": "blocked",
    }
    assert not [hit for hit in site.hits if "Cookie" in hit.headers or "solved" in hit.path]
    assert len(site.hits) < 50


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_crashed_tab_and_a_kill_lose_no_row_and_leave_no_browser(work, serve):
    site = serve(shop := Signed(count=58))
    arguments = {"url": f"{site.url}/shop", **AUTO, "render": "always"}
    started = []

    def mishap(hit):
        if hit.page == 3 and not started:
            started.extend(psutil.Process(crawl.pid).children(recursive=True))
            for process in started:
                if "--type=renderer" in " ".join(process.cmdline()):
                    process.kill()
        if hit.page == 5:
            site.wait_for(lambda: crawl.poll() is not None)

    shop.mishap = mishap
    crawl = work.start_crawl(**arguments)
    wait_until(lambda: crawl.poll() is not None or any(hit.page == 5 for hit in site.hits))
    assert crawl.poll() is None, crawl.log()
    wait_until(lambda: len((work.folder / "ok.jsonl").read_text().splitlines()) >= 3, "a commit")
    started += psutil.Process(crawl.pid).children(recursive=True)
    assert len(started) > 3
    crawl.kill()
    crawl.wait()
    wait_until(lambda: not any(map(is_running, started)), "the browser to end")

    shop.mishap = lambda hit: None
    shop.rows.insert(0, {"name": "New model 0", "cents": 1})  # The others move down.
    work.crawl(**arguments)
    assert names_in(work) == shop.names
