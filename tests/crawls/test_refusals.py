"""A refusal is found out however it is put, and an honest error is not taken for one."""

import gzip
import json
import random
import threading
from itertools import pairwise

import pytest

from tests.support import shop
from tests.support.site import Reply, redirect, status

PAGES = 24
PACE = {"THROTTLE_HOST_RATE": 40, "CONCURRENT_REQUESTS": 100}
JSON = {"Content-Type": "application/json"}
WORDS = "<title>Sorry</title><h1>Too many requests</h1>"


def page(hit):
    return shop.list_page(hit.page, rows=1, next_url=None)


def json_page(hit):
    return Reply(json.dumps({"data": [{"name": f"{hit.page}-0"}]}), headers=JSON)


class Limiter:
    """Shuts for a second after every ten pages. So that a slow machine meets it as a fast one
    does, it stays shut the first time until it has refused `least` requests."""

    def __init__(self, refusal, served=page, least=5):
        self.refusal, self.served, self.least = refusal, served, least
        self.left, self.refused, self.opens_at, self.lock = 10, 0, None, threading.Lock()

    def __call__(self, hit):
        if hit.path != "/list":
            return "<title>Elsewhere</title><p>Not what you asked for.</p>"
        with self.lock:
            if self.opens_at and hit.at >= self.opens_at and self.refused >= self.least:
                self.left, self.opens_at = 10, None
            if self.left:
                self.left -= 1
                return self.served(hit)
            self.refused, self.opens_at = self.refused + 1, self.opens_at or hit.at + 1
        return self.refusal(hit) if callable(self.refusal) else self.refusal


def crawl(work, sites, pages=PAGES, **values):
    urls = [site.template.format(page=n) for n in range(1, pages + 1) for site in sites]
    return work.crawl(file=work.write("urls.txt", urls), **PACE | values)


def items_of(work, site):
    return [item for item in work.lines("items") if item["url"].startswith(f"{site.url}/")]


def by_status(*codes):
    return {f"HTTP {code}": status(code) for code in codes}


ANY_CRAWL = {
    **by_status(400, 401, 403, 404, 418, 420, 500, 502, 509),
    "a dropped connection": Reply(fault="reset"),
    "a redirect to /blocked": redirect("/blocked"),
    "a redirect to /": redirect("/"),
    "a redirect to /wait": lambda hit: status(307, Location=f"/wait?from={hit.page}&t={hit.at}"),
    "a redirect to /sorry with the same query": lambda hit: redirect(f"/sorry?page={hit.page}"),
    "a redirect to /queue/…": lambda hit: redirect(f"/queue/{hit.at}"),
    "a redirect to itself": lambda hit: redirect(hit.target),
    "an empty answer (HTTP 200)": Reply(""),
    "an empty answer (HTTP 202)": status(202),
    "an empty answer (HTTP 204)": status(204),
}
WITH_SELECTORS = {
    "a page with no rows ('Shop')": Reply("<title>Shop</title><ul></ul>"),
    "a page with no rows ('Ray')": lambda hit: f"<p>Ray {random.getrandbits(64):x}0</p>",
    "a page with no rows": status(204),
    "a dropped connection": Reply(shop.list_page(0), fault="cut"),
    "a time-out": Reply(delay=30),
    "a redirect to /blocked": redirect("/blocked"),
}
IN_JSON = {
    """a page with no rows ('{"data": []}')""": Reply('{"data": []}', headers=JSON),
    """a page with no rows ('{"error": "E_BUSY"}')""": Reply('{"error": "E_BUSY"}', headers=JSON),
}


@pytest.mark.parametrize(
    ("forms", "served", "arguments"),
    [
        (ANY_CRAWL, page, {}),
        (WITH_SELECTORS, page, {**shop.ROWS, "DOWNLOAD_TIMEOUT": 2}),
        (IN_JSON, json_page, {"items": "data", "field__name": "name"}),
    ],
    ids=["no selectors", "html", "json"],
)
def test_each_form_is_found_and_no_page_is_lost(work, serve, forms, served, arguments):
    sites = {form: serve(Limiter(refusal, served)) for form, refusal in forms.items()}
    log = crawl(work, sites.values(), RETRY_TIMES=0, **arguments)
    found = work.summary()["refusals_found"]
    assert {form: found.get(site.host) for form, site in sites.items()} == {f: [f] for f in forms}
    assert work.lines("failed") == work.lines("skipped") == []
    for form, site in sites.items():
        items = items_of(work, site)
        if arguments:
            assert sorted(item["name"] for item in items) == shop.names(range(1, PAGES + 1), 1)
        else:
            assert [item["title"] for item in items] == ["Shop"] * PAGES, form
        assert log.count(f"{site.host} refuses with {form}:") == 1
    assert "Found by experiment: on 127.0.0.1:" in log


@pytest.mark.virtual
def test_a_host_is_left_to_rest_after_an_experiment(work, serve):
    site = serve(lambda hit: status(420) if hit.page in (3, 4, 5) and hit.nth == 1 else None)
    crawl(work, [site], pages=12, CONCURRENT_REQUESTS=1)
    assert work.summary()["refusals_found"] == {site.host: ["HTTP 420"]}
    proof, following = next(
        (hit, after) for hit, after in pairwise(site.pages) if hit.page in (3, 4, 5) and hit.nth > 1
    )
    assert following.at - proof.at > 0.9


def test_a_refusal_that_says_so_needs_no_experiment(work, serve):
    stated = [
        status(430),
        Reply(WORDS),
        Reply(gzip.compress(WORDS.encode()), headers={"Content-Encoding": "gzip"}),
        Reply('{"error": "Rate limit exceeded"}', headers=JSON),
        Reply('{"error": "rate limit"}', headers=JSON),
        Reply('{"errors": [{"message": "Throttled"}]}', headers=JSON),
        Reply('{"message": "You have exceeded a secondary rate limit."}', 403, JSON),
    ]
    named = {418: status(418), "Come back SOON": Reply("<p>Come\n back soon</p>" + "<br>" * 300)}
    sites = [serve(Limiter(refusal, least=1)) for refusal in [*stated, *named.values()]]
    rules = {site.host: {"refusal": sign} for site, sign in zip(sites[-2:], named, strict=True)}
    crawl(work, sites, pages=12, THROTTLE_HOSTS=json.dumps(rules), RETRY_TIMES=0)
    assert [item["title"] for item in work.lines("items")] == ["Shop"] * 12 * len(sites)
    assert work.summary()["refusals"] == sum(site.respond.refused for site in sites)
    assert work.summary()["refusals_found"] == {}


@pytest.mark.parametrize("closed_for", [(3,), (3, 4)], ids=["one request", "two"])
@pytest.mark.virtual
def test_a_host_that_reopens_in_the_middle_of_an_experiment_is_found_out(work, serve, closed_for):
    site = serve(lambda hit: redirect("/blocked") if len(site.pages) in closed_for else None)
    crawl(work, [site], pages=3, CONCURRENT_REQUESTS=1)
    assert work.summary()["refusals_found"] == {site.host: ["a redirect to /blocked"]}
    assert "/blocked" not in site.targets


@pytest.mark.virtual
def test_one_403_with_quota_left_is_enough_for_an_experiment(work, serve):
    quota = {"X-RateLimit-Limit": 5000, "X-RateLimit-Remaining": 4000, "X-RateLimit-Reset": 60}
    site = serve(lambda hit: Reply("", 403, quota) if (hit.page, hit.nth) == (3, 1) else None)
    crawl(work, [site], pages=5)
    assert len(work.lines("ok")) == 5
    assert work.summary()["refusals_found"] == {site.host: ["HTTP 403"]}


@pytest.mark.parametrize(
    "refusal",
    [status(403), status(404), status(500), redirect("/"), Reply("<p>One moment</p>")],
    ids=["403", "404", "500", "redirect", "no rows"],
)
@pytest.mark.virtual
def test_a_chain_of_next_links_goes_on_past_a_refusal(work, serve, refusal):
    def linked(hit):
        return shop.list_page(hit.page, 1, f"/list?page={hit.page + 1}" if hit.page < 13 else None)

    site = serve(Limiter(refusal, linked, least=1))
    work.crawl(url=site.template.format(page=1), next="a.next", RETRY_TIMES=0, **shop.ROWS, **PACE)
    assert sorted(item["name"] for item in work.lines("items")) == shop.names(range(1, 14), 1)
    assert work.lines("failed") == []


@pytest.mark.virtual
def test_an_open_range_tells_an_empty_refusal_from_its_empty_end(work, serve):
    def listed(hit):
        return shop.list_page(hit.page, rows=int(hit.page <= 13))

    site = serve(Limiter(shop.list_page(0, rows=0), listed, least=1))
    work.crawl(url=site.template, pages="1-", **shop.ROWS, **PACE)
    assert sorted(item["name"] for item in work.lines("items")) == shop.names(range(1, 14), 1)
    assert (work.reasons("skipped")["/list?page=14"], work.lines("failed")) == ("past_end", [])


@pytest.mark.parametrize(
    ("form", "refusal"),
    [("HTTP 404", status(404)), ("a redirect to itself", redirect("/list?page=3&again=1"))],
)
@pytest.mark.virtual
def test_a_short_open_range_goes_on_past_one_refusal(work, serve, form, refusal):
    def respond(hit):
        is_refused = hit.target == "/list?page=3" and hit.nth == 1
        return refusal if is_refused else shop.list_page(hit.page, int(hit.page <= 4))

    site = serve(respond)
    work.crawl(url=site.template, pages="1-", **shop.ROWS)
    assert sorted(item["name"] for item in work.lines("items")) == shop.names(range(1, 5), 1)
    assert work.summary()["refusals_found"] == {site.host: [form]}


@pytest.mark.virtual
def test_a_refusal_takes_the_place_of_no_detail_page_and_no_file(work, serve):
    refusals = {
        "/item": Reply("<p>Hetki</p>"),
        "/a.png": Reply('<meta http-equiv="refresh" content="2">'),
        "/b.csv": Reply('{"error": "E_BUSY"}', headers=JSON),
        "/c.txt": Reply("Too many requests", headers={"Content-Type": "text/plain"}),
    }
    links = "".join(f'<a href="{path}">.</a>' for path in refusals if "." in path)
    pages = {"/": '<li><a href="/item">Item</a></li>', "/item": f"<h1>Whole</h1>{links}"}
    file = Reply(b"\0whole", headers={"Content-Type": "application/octet-stream"})
    site = serve(lambda hit: (hit.nth == 1 and refusals.get(hit.path)) or pages.get(hit.path, file))
    files = {f"detail__{kind}": f"a[href$={kind}]::attr(href)" for kind in ("png", "csv", "txt")}
    work.crawl(
        url=site.url, items="li", follow="a", detail__name="h1", download="png,csv,txt", **files
    )
    assert [item["name"] for item in work.lines("items")] == ["Whole"]
    assert [path.read_bytes() for path in (work.folder / "files").iterdir()] == [file.body] * 3


@pytest.mark.virtual
def test_a_chain_whose_every_link_redirects_is_soon_believed(work, serve):
    def respond(hit):
        if hit.page:
            return redirect(f"/pages/{hit.page}")
        number = int(hit.path.removeprefix("/pages/"))
        return shop.list_page(number, 1, f"/list?page={number + 1}" if number < 12 else None)

    site = serve(respond)
    work.crawl(url=site.template.format(page=1), next="a.next", **shop.ROWS)
    assert len(work.lines("items")) == 12
    assert len(site.pages) <= 2 * 12 + 6


@pytest.mark.virtual
def test_refusals_that_come_apart_are_found(work, serve):
    def refusing(pages, to):
        def respond(hit):
            is_found_out = max(site.seen.values()) > 1
            return redirect(to.format(hit.page)) if hit.page in pages and not is_found_out else None

        site = serve(respond)
        return site

    seldom, moved = refusing((5, 35, 65), "/"), refusing(range(2, 42, 2), "/sorry?page={}")
    crawl(work, [seldom, moved], pages=70, THROTTLE_HOST_RATE=200)
    assert work.summary()["refusals_found"] == {
        seldom.host: ["a redirect to /"],
        moved.host: ["a redirect to /sorry with the same query"],
    }
    assert len(work.lines("ok")) == 140
    assert {hit.path for hit in seldom.pages + moved.pages} == {"/list"}


def test_urls_that_always_give_the_found_form_fail_without_stalling_the_host(work, serve):
    bad = range(15, 25)
    site = serve(Limiter(status(403), lambda hit: status(403) if hit.page in bad else page(hit)))
    crawl(work, [site], pages=13)
    site.respond.left = 1000
    later = work.another("later")
    crawl(later, [site], pages=28, THROTTLE_MAX_WAIT=3.9)
    assert later.reasons("failed") == {f"/list?page={n}": "http_error" for n in bad}
    assert len(later.lines("ok")) == 28 - len(bad)


def test_a_later_job_on_the_store_knows_the_form(work, serve):
    site = serve(Limiter(status(418)))
    crawl(work, [site], pages=18)
    site.respond = lambda hit: status(418) if hit.nth == 1 else None
    later = work.another("later")
    later.crawl(url=f"{site.url}/only", RETRY_TIMES=0)
    assert [hit.status for hit in site.hits if hit.path == "/only"] == [418, 200]
    assert (later.summary()["ok"], later.summary()["refusals"]) == (1, 1)


@pytest.mark.virtual
def test_honest_errors_and_alike_pages_stay_cheap(work, serve):
    pages = 200
    bad = set(random.Random(1).sample(range(1, pages + 1), 60))
    errors = [status(404), status(403), redirect("/")]
    sites = [serve(lambda hit, e=error: e if hit.page in bad else None) for error in errors]
    alike = serve()
    crawl(work, [*sites, alike], pages=pages, THROTTLE_HOST_RATE=200)
    assert (work.summary()["refusals"], work.summary()["refusals_found"]) == (0, {})
    assert len(alike.pages) == pages
    for site in sites:
        asked = [hit.page for hit in site.hits if hit.page]
        assert len(set(asked)) == pages
        assert len(asked) <= 1.05 * pages
    assert len(work.lines("failed")) == 2 * len(bad)


@pytest.mark.virtual
def test_a_ban_stops_us_and_loses_no_url(work, serve):
    bans = [redirect("/blocked"), redirect("/login"), Reply("<h1>Access denied</h1>"), status(401)]
    limiters = [Limiter(ban, least=1000) for ban in bans]
    sites = [serve(limiter) for limiter in limiters]
    crawl(work, sites, pages=100, THROTTLE_MAX_WAIT=3, code=4)
    assert [item["title"] for item in work.lines("items")] == ["Shop"] * 10 * len(sites)
    assert [line["reason"] for line in work.lines("failed")] == ["blocked"] * 90 * len(sites)
    assert max(len(site.pages) for site in sites) <= 10 + 30
    assert work.summary()["refusals_found"] == {}
