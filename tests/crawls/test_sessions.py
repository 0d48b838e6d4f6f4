"""Sessions that end: of searches, of postback grids, and of the user's own account."""

import itertools
import re
from base64 import b64decode, b64encode
from urllib.parse import parse_qsl

import pytest

from crawler.common.textfile import SourceError
from crawler.secrets.cookie_file import read_cookies
from tests.crawls.test_credentials import MARK
from tests.support.site import Reply, redirect, status

ROWS = {"items": "li", "field__row": "b", "next": "auto"}
SEARCH = "<title>Search</title><form action=/search><input name=q><button>Search</button></form>"
LOGIN = (
    "<form method=post><input name=user><input type=password name=pw>{}<button>Go</button></form>"
)


def session_of(hit):
    return (hit.headers["Cookie"] or "").removeprefix("sid=")


class Register:
    """Keeps a search in its session. Each has five pages."""

    def __init__(self, delay=0):
        self.searches, self.ids, self.delay = {}, itertools.count(), delay

    def __call__(self, hit):
        session = session_of(hit) or f"Session{next(self.ids)}Zq81xKw7"
        if "q" in hit.query:
            self.searches[session] = hit.query["q"]
        if hit.path == "/" or session not in self.searches:
            return SEARCH
        page = hit.page or 1
        onward = f"<a rel=next href='/results?page={page + 1}'>Next</a>" * (page < 5)
        body = f"<ul><li><b>{self.searches[session]}{page}</b></ul>{onward}"
        return Reply(body, headers={"Set-Cookie": f"sid={session}"}, delay=self.delay)


def assert_each_has_its_own(work, searches):
    found = sorted((item["q"], item["row"]) for item in work.lines("items"))
    assert found == [(q, f"{q}{page}") for q in searches for page in range(1, 6)]


def test_searches_by_get_have_their_own_cookies_and_begin_again(work, serve):
    register = Register(delay=0.02)

    def respond(hit):
        if hit.page == 3 and hit.nth == 1:
            register.searches.clear()
        return register(hit)

    work.crawl(url=serve(respond).url + "/search?q={q}", each__q="tea,rye,oat,fig", **ROWS)
    assert_each_has_its_own(work, ["fig", "oat", "rye", "tea"])
    assert not work.files_holding(MARK)


@pytest.mark.parametrize("shares_session", [False, True])
def test_a_retry_begins_each_search_again(work, serve, shares_session):
    register, broken = Register(), [4]
    site = serve(lambda hit: status(500) if hit.page in broken else register(hit))
    saved = ["127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tMineZq81xKw7"]
    cookies = work.write("cookies.txt", saved) if shares_session else None
    search = {"url": site.url, "submit": "auto", "form__q": "{q}", "each__q": "tea,rye"}
    work.crawl(**search, **ROWS, cookies=cookies, RETRY_TIMES=0, code=4)
    broken.clear()
    if not shares_session:
        register.searches.clear()
    work.crawl("retry")
    assert_each_has_its_own(work, ["rye", "tea"])
    assert work.summary()["complete"]


def test_a_search_is_not_begun_again_without_end(work, serve):
    register = Register()
    site = serve(lambda hit: "Your session has expired." if hit.page == 3 else register(hit))
    work.crawl(url=site.url + "/search?q=tea", **ROWS, RETRY_TIMES=0, code=4)
    assert work.values("row") == ["tea1", "tea2"]
    assert 2 <= site.seen["/search?q=tea"] <= 6


def grid(page, key):
    """As a GridView: ten numbers at a time, and the page in the view state."""
    first = (page - 1) // 10 * 10 + 1
    labels = {n: n for n in range(first, min(first + 10, 15))}
    labels = {first - 1: "..."} | labels if first > 1 else labels | {11: "..."}
    link = "<td><a href=\"javascript:__doPostBack('Grid','Page${}')\">{}</a>"
    pager = "".join(
        f"<td><span>{n}</span>" if n == page else link.format(n, text) for n, text in labels.items()
    )
    numbers = range(page * 10 - 9, min(page * 10, 137) + 1)
    rows = "".join(f"<tr><td>Firm {n}<td>Town {n % 7}<td>{1900 + n}" for n in numbers)
    state = b64encode(f"Zq81xKw7 {key} {page}".encode()).decode()
    return (
        f"<form method=post action=grid.aspx><input type=hidden name=__VIEWSTATE value='{state}'>"
        "<input type=hidden name=__EVENTTARGET><input type=hidden name=__EVENTARGUMENT>"
        f"<table id=Grid><tr><th>Name<th>Town<th>Year{rows}"
        f"<tr><td colspan=3><table><tr>{pager}</table></table></form>"
    )


@pytest.mark.parametrize("stays_put", [False, True], ids=["an error", "the same page"])
def test_a_postback_grid_whose_view_state_expires(work, serve, stays_put):
    def respond(hit):
        key, fields = int(len(site.pages) > 6), dict(parse_qsl(hit.body.decode()))
        if not fields:
            return grid(1, key)
        _, its_key, page = b64decode(fields["__VIEWSTATE"]).split()
        wanted = int(fields["__EVENTARGUMENT"].removeprefix("Page$"))
        is_valid = int(its_key) == key and wanted == int(page) + 1
        if stays_put and not is_valid:
            return grid(int(page), int(its_key))
        return grid(wanted, key) if is_valid else Reply("Validation of viewstate failed.", 500)

    site = serve(respond)
    work.crawl(url=site.url + "/grid.aspx", items="auto", next="auto")
    assert [item["name"] for item in work.lines("items")] == [f"Firm {n}" for n in range(1, 138)]
    assert not work.files_holding(b64encode(b"Zq81xK").decode())
    work.extract(type__year="number")
    assert [item["year"] for item in work.lines("items")] == [*range(1901, 2038)]


def test_a_buttons_token_in_a_header_is_sent_and_not_kept(work, serve):
    def respond(hit):
        if hit.page and hit.headers["X-CSRFToken"] != "Zq81xKw7Zq81xKw7":
            return status(403)
        page, headers = hit.page or 1, '{"X-CSRFToken": "Zq81xKw7Zq81xKw7"}'
        button = f"<button hx-get='/?page={page + 1}' hx-headers='{headers}'>Load more</button>"
        return f"<ul><li><b>row {page}</b></ul>" + button * (page < 3)

    work.crawl(url=serve(respond).url, **ROWS)
    assert not work.files_holding(MARK)
    work.extract(field__again="b")
    assert [item["again"] for item in work.lines("items")] == ["row 1", "row 2", "row 3"]


def test_pages_that_are_all_redirected_to_one_address(work, serve):
    place = [1]

    def respond(hit):
        if hit.body:
            place[0] = int(dict(parse_qsl(hit.body.decode()))["page"])
            return redirect("/results")
        button = f"<form method=post action=/turn><button name=page value={place[0] + 1}>Next"
        return f"<ul><li><b>row {place[0]}</b></ul>" + button * (place[0] < 4)

    work.crawl(url=serve(respond).url + "/results", **ROWS)
    assert work.values("row") == [f"row {n}" for n in range(1, 5)]


class Members:
    """A session is good for so many pages."""

    def __init__(self, pages, after_login=None, extra=""):
        self.pages, self.after_login, self.extra, self.left = pages, after_login, extra, {}

    def __call__(self, hit):
        if hit.path == "/login" and hit.body:
            self.left[session := f"Session{len(self.left)}"] = self.pages
            return self.after_login or redirect("/", Set_Cookie=f"sid={session}")
        if hit.path == "/login":
            return LOGIN.format(self.extra)
        if hit.path == "/":
            return "Welcome"
        if self.left.get(session_of(hit), 0) <= 0 or hit.page == 99:
            return redirect("/login?next=/list")
        self.left[session_of(hit)] -= 1
        return Reply(f"<li><b>{hit.page}</b></li>", delay=0.02)


def sign_in(work, site, pages="1-30", **more):
    login = {"login_url": site.url + "/login", "login__user": "ann", "login__pw": "Zq81xKw7"}
    return work.crawl(url=site.template, pages=pages, items="li", field__row="b", **login, **more)


def test_all_who_wait_share_one_sign_in_and_a_closed_page_fails_alone(work, serve):
    site = serve(members := Members(pages=12))
    sign_in(work, site, CONCURRENT_REQUESTS_PER_DOMAIN=6)
    assert work.values("row") == sorted(map(str, range(1, 31)))
    assert len(members.left) == 3
    assert not work.files_holding(MARK)
    sign_in(work, site, pages="95-100", MAX_FAILED=2)
    assert work.reasons("failed") == {"/list?page=99": "http_error"}


@pytest.mark.parametrize(
    ("members", "robots", "cause", "most_posts"),
    [
        (Members(9, extra="<div class=g-recaptcha></div>"), None, "a captcha.*cookies=FILE", 0),
        (Members(9, "<form method=post><input name=otp></form>"), None, "second.*cookies=FILE", 1),
        (Members(9), "User-agent: *\nDisallow: /login", "robots.txt disallows", 0),
        (Members(0), None, "still asks for one", 4),
    ],
)
def test_a_login_that_cannot_succeed_stops_the_run(work, serve, members, robots, cause, most_posts):
    site = serve(members, robots)
    assert re.search(cause, sign_in(work, site, code=3))
    assert sum(hit.method == "POST" for hit in site.hits) <= most_posts
    assert work.lines("failed") == work.lines("items") == []


def test_saved_cookies_serve_until_the_session_ends(work, serve):
    members, other = Members(0), serve(address="127.0.0.2")
    members.left |= {"First": 3, "Second": 9}
    site = serve(lambda hit: redirect(other.url) if hit.page == 6 else members(hit))

    def crawl(session, code):
        lines = [f"#HttpOnly_127.0.0.{n}\tFALSE\t/\tFALSE\t0\tsid\t{session}" for n in (1, 2)]
        file = work.write("cookies.txt", lines)
        return work.crawl(url=site.template, pages="1-6", cookies=file, hosts=other.host, code=code)

    log = crawl("First", 3)
    assert "no longer sign you in" in log
    assert "cookies=cookies.txt" in log
    crawl("Second", 0)
    assert len(work.lines("items")) == 6
    assert [hit.headers["Cookie"] for hit in other.pages] == [None]


def test_with_saved_cookies_a_closed_page_fails_alone_and_a_guests_rows_stop_the_run(work, serve):
    def respond(hit):
        is_over = any(earlier.page == 5 for earlier in site.pages)
        form = LOGIN.format("") * (is_over or hit.page == 2)
        return form + f"<li><b>{'guest' if is_over else hit.page}</b></li>" * (hit.page != 2)

    site = serve(respond)
    file = work.write("cookies.txt", ["127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tMine"])
    arguments = {"url": site.template, "items": "li", "field__row": "b", "cookies": file}
    work.crawl(**arguments, pages="1-3", CONCURRENT_REQUESTS=1, MAX_FAILED=1)
    assert work.reasons("failed") == {"/list?page=2": "http_error"}
    assert "no longer" in work.crawl(**arguments, pages="4-6", CONCURRENT_REQUESTS=1, code=3)
    assert work.values("row") == ["4"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_cookie_file_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "cookies.txt"
    text = "# Saved\r\n\r\n.a.test\tTRUE\t/\tTRUE\t0\tsid\t1 2\r\n"
    text += "a.test\tFALSE\t/\tFALSE\t9.5\tb\t\r\n"
    path.write_text(text, encoding=encoding, newline="")
    found = [(c.name, c.value, c.secure, c.expires) for c in read_cookies(path)]
    assert found == [("sid", "1 2", True, None), ("b", "", False, 9)]
    path.write_text('[{"name": "sid"}]')
    with pytest.raises(SourceError, match="line 1 is no cookie"):
        read_cookies(path)
