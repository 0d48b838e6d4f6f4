"""A Scrapy project with or without the add-on, and the shop that it crawls."""

import json
import re
from collections import Counter

from tests.support.processes import wait_until
from tests.support.site import Reply, redirect, status

SETTINGS = {
    "SPIDER_MODULES": ["tests.differential.spiders"],
    "FEEDS": {"feed.jsonl": {"format": "jsonlines"}},
    "ROBOTSTXT_OBEY": True,
    "RETRY_ENABLED": False,  # Or experiments would add requests to those compared.
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "LOG_LEVEL": "INFO",
    "THROTTLE_RATE": 0,
    "THROTTLE_STORE": "memory",
}
PAGES, PER_PAGE = 4, 5
PASSWORD, SESSION = "correct-horse", "session=0a1b2c3d4e"


def list_page(page):
    numbers = range(page * PER_PAGE, (page + 1) * PER_PAGE)
    links = "".join(f'<a class="product" href="/product/{n}">{n}</a>' for n in numbers)
    return links + f'<a class="next" href="/list?page={page + 1}"></a>' * (page + 1 < PAGES)


def shop(hit):
    root = f"http://{hit.headers['Host']}"
    if hit.path == "/list":
        return list_page(hit.page)
    if hit.path == "/sitemap.xml":
        urls = "".join(f"<url><loc>{root}/product/{n}</loc></url>" for n in range(20))
        return Reply(f"<urlset>{urls}</urlset>", headers={"Content-Type": "text/xml"})
    if hit.path == "/stock.xml":
        rows = "".join(f"<row><n>{n}</n></row>" for n in range(5))
        return Reply(f"<rows>{rows}</rows>", headers={"Content-Type": "text/xml"})
    if hit.path == "/stock.csv":
        return Reply("n,name\n1,é\n1,é\n2,b\n", headers={"Content-Type": "text/csv"})
    if hit.path == "/login" and PASSWORD.encode() in hit.body:
        return redirect("/list?page=0", Set_Cookie=SESSION)
    if hit.path.startswith("/private") and SESSION not in hit.headers.get("Cookie", ""):
        return "<title>Log in</title>"
    if hit.path.startswith("/moved"):
        return redirect(hit.path.replace("moved", "product"))
    return status(404) if hit.path == "/gone" else f"<title>{hit.path}</title>"


class Project:
    """`trouble` maps a target to the reply that the shop gives in place of its own."""

    def __init__(self, script, work, serve, *, has_addon):
        self._script, self._addons = script, {"crawler.Addon": 0} if has_addon else {}
        self.work, self.folder, self.trouble = work, work.folder, {}
        self.site = serve(lambda hit: self.trouble.get(hit.target) or shop(hit))

    def crawl(self, spider, **values):
        """Upper-case names are settings, the others arguments. Return the stats."""
        settings = {name: value for name, value in values.items() if name.isupper()}
        arguments = {name: value for name, value in values.items() if name not in settings}
        return self.crawl_at_once([(spider, arguments)], **settings)[0]

    def crawl_at_once(self, crawls, **settings):
        site = {"site": self.site.url}
        crawls = [(name, given if "file" in given else site | given) for name, given in crawls]
        job = {"folder": str(self.folder), "settings": self.settings(settings), "crawls": crawls}
        print(json.dumps(job), file=self._script.stdin, flush=True)
        answer = json.loads(self._script.stdout.readline())
        assert "error" not in answer, self.log
        return answer["stats"]

    def retry(self, spider, **values):
        self.trouble.clear()
        return self.crawl("retry", file=f"output/{spider}/failed.jsonl", **values)

    def start(self, spider, *words, **settings):
        """Start `scrapy crawl` in a process of its own."""
        lines = [f"{name} = {value!r}" for name, value in self.settings(settings).items()]
        self.work.write("shop_settings.py", lines)
        self.work.write("scrapy.cfg", ["[settings]", "default = shop_settings"])
        self.work.program = "scrapy"
        return self.work.start("crawl", spider, "-a", f"site={self.site.url}", *words)

    def interrupt(self, spider, number, after, **settings):
        """Send a signal once the shop has had so many requests."""
        process = self.start(spider, DOWNLOAD_DELAY=0.05, **settings)
        wait_until(lambda: len(self.site.pages) >= after or process.poll() is not None)
        assert process.poll() is None, process.log()
        process.send_signal(number)
        wait_until(lambda: process.poll() is not None)

    def settings(self, settings):
        return SETTINGS | settings | {"ADDONS": settings.get("ADDONS", {}) | self._addons}

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def feed(self, pattern="feed.jsonl"):
        """Count the lines of the files that match."""
        texts = (path.read_text() for path in self.folder.glob(pattern))
        lines = (line for text in texts for line in text.splitlines())
        # The shop's port is in URLs, and in the names of downloaded files.
        return Counter(re.sub(rf"{self.site.url}|full/\w+", "", line) for line in lines)

    def requests(self):
        return Counter(
            (hit.method, hit.target, hit.body, hit.headers["Cookie"]) for hit in self.site.hits
        )

    def failures(self, spider):
        return self.work.lines(f"output/{spider}/failed")
