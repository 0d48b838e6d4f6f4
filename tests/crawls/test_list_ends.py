"""Where a list ends."""

import random
import re
from collections import Counter

import pytest

from tests.support import shop
from tests.support.site import Reply, as_json, redirect, status

API = {"items": "data", "field__name": "name", "next": "cursor", "cursor": "after"}


def batch(page, cursor, rows=3):
    return as_json({"data": [{"name": n} for n in shop.names([page], rows)], "cursor": cursor})


@pytest.mark.virtual
def test_cursor_chains(work, serve):
    """Each path is a list of its own, with one of the shapes that end early or never."""
    calls = Counter()

    def respond(hit):
        calls[hit.path] += "after" in hit.query
        page = int(hit.query.get("after", 1))
        call = 1 + calls[hit.path] * (page > 1)
        more = page + 1 if page < 3 else None
        return {
            "/timed-out": "Upstream timed out" if page == 2 else batch(page, more),
            "/starts-empty": batch(page, more, rows=3 * (page > 1)),
            "/ends-null": batch(page, page + 1) if more else as_json({"data": None}),
            "/scroll": batch(call, 7, rows=3 * (call <= 4)),
            "/endless": batch(page, page + 1, rows=3 * (page == 1)),
            "/cycle": batch(page, page + 1 if more else 2),
        }[hit.path]

    site = serve(respond)
    pages = {
        "/timed-out": [1],
        "/starts-empty": [2, 3],
        "/ends-null": [1, 2],
        "/scroll": [1, 2, 3, 4],
        "/endless": [1],
        "/cycle": [1, 2, 3],
    }
    work.crawl(file=work.write("urls.txt", [site.url + path for path in pages]), **API, code=4)
    for path, expected in pages.items():
        names = sorted(item["name"] for item in work.lines("items") if path in item["url"])
        assert names == shop.names(expected), path
    assert work.reasons("failed") == {"/timed-out?after=2": "parse_error"}
    ends = {
        e["list"].removeprefix(site.url): e["end"] for e in work.summary()["list_ends"]["lists"]
    }
    assert ends == {
        "/timed-out": "a failure",
        "/starts-empty": "a page with no next one",
        "/ends-null": "a page with no rows",
        "/scroll": "a page with no rows",
        "/endless": "30 empty pages in a row",
        "/cycle": "a link or redirect to an earlier page",
    }


@pytest.mark.virtual
def test_a_scroll_is_not_advanced_to_test_another_lists_odd_answer(work, serve):
    batches = iter(range(2, 100))

    def respond(hit):
        is_first = "after" not in hit.query
        if hit.path == "/odd":
            return batch(1, 2) if is_first else Reply("Upstream timed out", delay=0.5)
        page = 1 if is_first else next(batches)
        return batch(page, 7, rows=3 * (page <= 12))

    site = serve(respond)
    urls = work.write("urls.txt", [site.url + "/odd", site.url + "/scroll"])
    work.crawl(file=urls, **API, THROTTLE_RATE=10, code=4)
    names = sorted(item["name"] for item in work.lines("items") if "/scroll" in item["url"])
    assert names == shop.names(range(1, 13))


@pytest.mark.virtual
def test_a_last_page_that_repeats_under_new_session_ids_ends(work, serve):
    def respond(hit):
        page, token = min(hit.page, 3), random.Random(len(site.hits)).randbytes(8).hex()
        links = shop.list_page(page, next_url=f"/list;jsessionid={token}?page={hit.page + 1}")
        return re.sub(r'(/item/[\d-]+)"', rf'\1;jsessionid={token}"', links)

    site = serve(respond)
    link = {"field__link": "a::attr(href)"}
    log = work.crawl(url=site.template.format(page=1), next="auto", **shop.ROWS, **link)
    assert work.values("name") == shop.names([1, 2, 3])
    assert "The list ended at a page that repeats an earlier one" in log


@pytest.mark.virtual
def test_next_that_finds_nothing_on_the_first_page_is_reported(work, serve):
    log = work.crawl(url=serve(lambda hit: shop.list_page(1)).url, next="auto", **shop.ROWS)
    assert "only that page was read" in log
    assert len(work.summary()["warnings"]) == 1


@pytest.mark.parametrize(("length", "most_past_end"), [(3, 3), (30, 6)])
@pytest.mark.parametrize("ending", ["404", "no rows", "repeat"])
def test_an_open_range_looks_ahead_and_drops_what_is_past_the_end(
    work, serve, length, most_past_end, ending
):
    def respond(hit):
        if hit.page > length and ending == "404":
            return status(404)
        rows = 3 * (hit.page <= length or ending == "repeat")
        if hit.page == 12:
            site.wait_for_crowd(2)
        # Every third page is slow, so that later ones overtake it.
        return Reply(shop.list_page(min(hit.page, length), rows), delay=0.15 * (hit.page % 3 == 0))

    site = serve(respond)
    work.crawl(url=site.template, pages="1-", **shop.ROWS)
    assert [item["name"] for item in work.lines("items")] == [
        name for page in range(1, length + 1) for name in shop.names([page])
    ]
    assert (len(work.lines("ok")), work.lines("failed")) == (length, [])
    assert len(site.pages) - length <= most_past_end
    assert (site.peak_in_flight > 1) == (length > 3)


def test_rows_past_the_end_are_left_out_but_not_in_silence(work, serve):
    def respond(hit):
        if hit.page != 10:
            return shop.list_page(hit.page)
        site.wait_for(lambda: site.seen["/list?page=11"])
        return Reply(status=404, delay=0.2)

    site = serve(respond)
    log = work.crawl(url=site.template, pages="1-", **shop.ROWS, code=4)
    assert work.values("name") == shop.names(range(1, 10))
    assert log.rstrip().endswith("-a pages=11-")


FAULTS = [
    "",
    "Upstream timed out",
    "<html><body><h1>Something went wrong</h1></body></html>",
    "<html><body></body></html>",
    as_json({"message": "Internal error"}),
    status(500),
    Reply(fault="reset"),
    Reply(shop.list_page(0), fault="cut"),
]


class RandomList:
    """A list of some length, style and ending, on which some pages fail for a while."""

    def __init__(self, seed):
        dice = random.Random(seed)
        self.style = ("numbers", "links", "cursor", "json numbers")[seed % 4]
        self.length = dice.randint(1, 14)
        self.ending = dice.choice(["404", "no rows", "repeat", "back"])
        self.faults = {
            page: [dice.choice(FAULTS) for _ in range(dice.randint(1, 3))]
            for page in dice.sample(range(1, self.length + 2), 2)
        }

    def __call__(self, hit):
        page = int(hit.query.get("after", hit.page))
        if faults := self.faults.get(page):
            return faults.pop()
        if page > self.length and self.ending in ("404", "back") and "numbers" in self.style:
            return status(404) if self.ending == "404" else redirect("/list?page=1")
        rows = 3 * (page <= self.length or self.ending == "repeat")
        more = page + 1 if page < self.length or self.ending == "repeat" else None
        if page == self.length and self.ending == "no rows" and self.style != "links":
            more = page + 1  # A cursor, unlike a link, promises no rows.
        if self.style in ("cursor", "json numbers"):
            return batch(min(page, self.length), more, rows)
        html = shop.list_page(min(page, self.length), rows, more and f"?page={more}")
        return f"<html>{html}</html>"

    def arguments(self, site):
        first = {"url": site.template.format(page=1)}
        return {
            "numbers": {"url": site.template, "pages": "1-", **shop.ROWS},
            "json numbers": {"url": site.template, "pages": "1-", "items": "data"},
            "links": {**first, "next": "auto", **shop.ROWS},
            "cursor": {**first, **API},
        }[self.style]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.virtual
def test_a_random_list_gives_exactly_its_rows_after_its_retries(work, serve, seed):
    site = serve(listing := RandomList(seed))
    work.crawl(**listing.arguments(site), RETRY_TIMES=0, code=(0, 4))
    for _ in range(7):
        if not work.lines("failed"):
            break
        work.crawl("retry", RETRY_TIMES=0, code=(0, 4))
    assert (work.values("name"), work.lines("failed")) == (
        shop.names(range(1, listing.length + 1)),
        [],
    )
    assert work.summary()["complete"]


@pytest.mark.virtual
def test_a_hidden_blank_row_is_no_row_on_the_page_past_the_end(work, serve):
    blank = '<li class="row" hidden><a>{{name}}</a></li>'
    site = serve(lambda hit: shop.list_page(hit.page, 3 * (hit.page < 3)) + blank)
    work.crawl(url=site.template, pages="1-", **shop.ROWS)
    assert (work.values("name"), work.lines("failed")) == (shop.names([1, 2]), [])


def ends_of(work):
    return {each["list"]: each["end"] for each in work.summary()["list_ends"]["lists"]}


@pytest.mark.virtual
def test_open_ranges_of_real_sites(work, serve):
    """Each search is a list of its own, with three pages."""

    def respond(hit):
        kind, page = hit.query["kind"], hit.page
        if page == 0 and kind == "zero-redirects":
            return redirect(f"/list?kind={kind}&page=1")
        if page <= 3:
            return batch(max(page, 1), None)
        stamped = [{"name": name, "at": 1000 * page + n} for n, name in enumerate(["Anna", "Bert"])]
        return {
            "wordpress": Reply('{"code": "rest_post_invalid_page_number"}', 400),
            "416": status(416),
            "back": redirect(f"/list?kind={kind}&page=3"),
            "stamped": as_json({"data": stamped}),
        }.get(kind, status(404))

    ends = {
        "zero-redirects": "a page that was not found",
        "wordpress": "a page that was not found",
        "416": "a page that was not found",
        "back": "a link or redirect to an earlier page",
        "stamped": "a failure",
    }
    url = serve(respond).url + "/list?kind={kind}&page={page}"
    work.crawl(url=url, pages="0-", each__kind=",".join(ends), items="data", code=4)
    assert ends_of(work) == {f"kind={kind}": end for kind, end in ends.items()}
    rows = Counter(item["name"] for item in work.lines("items") if "at" not in item)
    assert rows == dict.fromkeys(shop.names([1, 2, 3]), len(ends))
    (failure,) = work.lines("failed")
    assert "nearly the same rows" in failure["error"]


@pytest.mark.parametrize("fault", [redirect("/login"), as_json({"data": [], "total": 45})])
@pytest.mark.virtual
def test_retry_goes_on_after_every_later_page_failed_alike(work, serve, fault):
    faults = [fault]

    def respond(hit):
        if hit.path == "/login":
            return "<input type=password>"
        rows = [{"name": name} for name in shop.names([hit.page])]
        return faults[0] if faults and hit.page > 8 else as_json({"data": rows, "total": 45})

    work.crawl(url=serve(respond).template, pages="1-", items="data", total="total", code=4)
    faults.clear()
    work.crawl("retry")
    assert (work.values("name"), work.lines("failed")) == (shop.names(range(1, 16)), [])


@pytest.mark.virtual
def test_a_pinned_row_comes_once_and_a_cursor_that_leads_back_leaves_the_list_short(work, serve):
    def respond(hit):
        page = {"b": 2, "c": 3}.get(hit.query.get("after"), 1)
        rows = [{"name": name} for name in ["Pinned", *shop.names([page])]]
        return as_json({"data": rows, "cursor": "bcd"[page - 1], "total": 20})

    work.crawl(url=serve(respond).url, **API, RETRY_TIMES=0, code=4)
    assert work.values("name") == [*shop.names([1, 2, 3]), "Pinned"]
    assert work.summary()["verdict"] == "Incomplete, with 10 of 20 rows"


@pytest.mark.parametrize(
    ("pages", "warning"),
    [("1-", "Only its first page was read"), ("1-2", "has the same rows as another page")],
)
@pytest.mark.virtual
def test_a_site_that_may_ignore_the_page_number_gets_a_warning(work, serve, pages, warning):
    work.crawl(url=serve(lambda hit: shop.list_page(1)).template, pages=pages, **shop.ROWS)
    (said,) = work.summary()["warnings"]
    assert warning in said
    assert work.values("name") == shop.names([1])


def test_a_page_that_is_read_again_does_not_take_its_next_link_for_one_back(work, serve):
    site = serve(lambda hit: shop.list_page(1, 1, "?page=2") if hit.page == 1 else status(400))
    work.write("picky.py", ["class Pipeline:", "    def process_item(self, item): 1 / 0"])
    pipelines = {"ITEM_PIPELINES": '{"picky.Pipeline": 1}'}
    work.crawl(url=site.template.format(page=1), next="a.next", **shop.ROWS, **pipelines, code=4)
    work.crawl("retry", only="item_error", code=4)
    assert work.values("name") == shop.names([1], 1)
    summary = work.summary()
    assert (summary["warnings"], summary["list_ends"]["by_cause"]) == ([], {"a failure": 1})
