"""Each job in examples/ is killed midway and resumed, and must give every row once."""

import json
import re
import threading
import tomllib
from itertools import product
from urllib.parse import parse_qsl, unquote

import pytest

from crawler.fleet.schedule_file import read_schedule
from crawler.job.job import Job
from tests.support.processes import PATIENCE, ROOT, finish, wait_until
from tests.support.site import Reply, status

TOKEN = "tok-5f3a9c71e2"
PAGES = 4
ROWS = [f"{page}-{row}" for page in range(1, PAGES + 1) for row in range(2)]


def page_of(number, kind, prefix="", cells="", last=PAGES):
    names = [f"{prefix}{number}-{row}" for row in range(2 * (number <= last))]
    rows = (f'<div class="{kind}"><h2>{n}</h2>{cells.format(n)}</div>' for n in names)
    return "<title>List</title>" + "".join(rows)


def with_next(hit, page, query=""):
    number = hit.page or 1
    return page + f'<a class="next" href="?page={number + 1}{query}">More</a>' * (number < PAGES)


def searches(hit):
    if hit.query["q"] == "nurse, nights":
        return '<p class="no-results">Nothing today</p>'
    return page_of(hit.page, "job", f"{hit.query['q']} {unquote(hit.path)} ".replace("&", "&amp;"))


def inputs(hit):
    near = hit.query["near"]
    return with_next(hit, page_of(hit.page or 1, "dealer", f"{near} "), f"&amp;near={near}")


def form(hit):
    sent = dict(parse_qsl(hit.body.decode()))
    if sent["status"] != "active & trading":
        return status(400)
    names = (name for name in ROWS if name.startswith(sent["page"]))
    rows = "".join(f'<tr class="company"><td>{sent["founded"]} {name}' for name in names)
    return f'<p class="count">8 results</p><table>{rows}</table>'


def graphql(hit):
    if hit.headers["Authorization"] != f"Bearer {TOKEN}":
        return status(401)
    at = int((json.loads(hit.body)["variables"]["after"] or 'c"0')[2:])
    orders = {
        "totalCount": 12,
        "nodes": [{"id": at, "customer": {"name": f"C{at}"}}],
        "pageInfo": {"endCursor": f'c"{at + 1}', "hasNextPage": at < 11},
    }
    return json.dumps({"data": {"orders": orders}})


def categories(hit):
    if hit.path == "/":
        return '<nav class="categories"><a href="/tea">Tea</a><a href="/cups">Cups</a></nav>'
    if hit.path.startswith("/p/"):
        return f'<p class="sku">{hit.path[3:]}</p>'
    return with_next(hit, page_of(hit.page or 1, "product", hit.path[1:], '<a href="/p/{}">x</a>'))


def downloads(hit):
    if hit.path == "/tenders":
        return page_of(hit.page, "tender", cells='<a href="/t/{}/"><img src="/logo.png"></a>')
    if hit.path.endswith("/"):
        return '<a class="document" href="a.pdf">A</a><a class="document" href="b.pdf">B</a>'
    return Reply(hit.path, headers={"Content-Type": "application/octet-stream"})


def types(hit):
    cells = "<p class=rent>1.250,50 €<p class=listed>4. März 2026<p class=free>01.04.2026"
    return page_of(hit.page, "flat", cells=cells, last=10)


# The site, how many requests it answers before the kill at most, the columns, and their values.
JOBS = {
    searches: (
        14,
        ("keyword", "city", "title"),
        [
            (keyword, city, f"{keyword} /jobs/{city} {row}")
            for keyword, city, row in product(["R&D", "C++ / C#"], ["Köln", "São Paulo"], ROWS)
        ],
    ),
    inputs: (
        8,
        ("branch", "name"),
        [
            (branch, f"{code} {row}")
            for branch, code in [("Dresden", "01067"), ("Leipzig", "04109"), ("Hamburg", "20095")]
            for row in ROWS
        ],
    ),
    form: (5, ("year", "name"), [(y, f"{y} {row}") for y in ("2024", "2025") for row in ROWS]),
    graphql: (8, ("id", "customer"), [(n, f"C{n}") for n in range(12)]),
    categories: (
        16,
        ("list", "name", "sku"),
        [(c, c.lower() + row, c.lower() + row) for c in ("Tea", "Cups") for row in ROWS],
    ),
    downloads: (
        20,
        ("title", "logo_file", "documents_file"),
        [(row, "/logo.png", [f"/t/{row}/a.pdf", f"/t/{row}/b.pdf"]) for row in ROWS],
    ),
    types: (
        7,
        ("title", "rent", "listed", "free_from"),
        [(f"{p}-{r}", 1250.5, "2026-03-04", "2026-04-01") for p in range(1, 11) for r in (0, 1)],
    ),
}


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.__name__)
def test_a_job_that_is_killed_gives_every_row_once(work, serve, job):
    (most, columns, expected), is_killed = JOBS[job], threading.Event()

    def respond(hit):
        if len(site.pages) > most:
            is_killed.wait(PATIENCE)
        return job(hit)

    def shown(value):
        if isinstance(value, list):
            return [shown(path) for path in value]
        return (work.folder / value).read_text() if str(value).startswith("files/") else value

    site, recipe = serve(respond), ROOT / f"examples/{job.__name__}.toml"
    url = tomllib.loads(recipe.read_text())["url"].replace("https://example.com", site.url)
    command, items = {"recipe": recipe, "url": url}, work.folder / "items.jsonl"
    work.environment["API_TOKEN"] = TOKEN
    crawl = work.start_crawl(**command, THROTTLE_RATE=25)
    wait_until(lambda: (items.exists() and items.stat().st_size) or crawl.poll() is not None)
    crawl.kill()
    finish(crawl, code=-9)
    is_killed.set()
    assert 0 < items.read_text().count("\n") < len(expected)

    assert "Resuming" in work.crawl(**command)
    rows = [tuple(shown(item[name]) for name in columns) for item in work.lines("items")]
    assert sorted(rows) == sorted(expected)
    assert (work.lines("failed"), work.summary()["warnings"]) == ([], [])
    assert not any(TOKEN.encode() in content for content in work.snapshot().values())
    files = [hit.path for hit in site.pages if hit.path.endswith(".png")]
    assert len(files) <= 2  # Once, and once more if the kill cut it off.


@pytest.mark.parametrize("job", [job.__name__ for job in JOBS] + ["shop", "api"])
def test_a_recipe_means_the_same_in_a_schedule(tmp_path, job):
    recipe = ROOT / f"examples/{job}.toml"
    text = recipe.read_text().partition("[settings]")[0]
    text = re.sub(r"(?m)^\[", "[jobs.a.arguments.", text)
    text = text.replace('"branches.csv"', json.dumps(str(ROOT / "examples/branches.csv")))
    schedule = tmp_path / "schedule.toml"
    schedule.write_text(f'nodes = ["http://127.0.0.1:6800"]\n[jobs.a.arguments]\n{text}')
    as_text = read_schedule(schedule)[1]["a"].arguments
    assert Job.of(as_text).values == Job.of({"recipe": str(recipe)}).values
