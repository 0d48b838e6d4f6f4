"""What goes wrong on a site, and on which sites it is fair.

A mishap's `strike(site, view)` gives the reply in place of the page that `view` describes.
"""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from tests.sites import endings, paging
from tests.sites.layouts import CARDS, TABLE
from tests.sites.markup import answer, bare_page, framed


@dataclass(frozen=True)
class Mishap:
    name: str
    strike: Callable
    fits: Callable = lambda spell: True  # Whether it can happen there, and leaves evidence.
    kinds: tuple = ("passing", "lasting")  # Or "once", for one answer that does lasting harm.
    scopes: tuple = ("page", "onward")  # Or the whole "list", the "site" or some "details".
    weight: int = 1
    spares_rows: bool = False  # The page still has rows, so it may last from the very first.


@dataclass
class Spell:
    """Where a mishap strikes, and for how long after it first does."""

    mishap: Mishap
    plan: object
    kind: str
    scope: str
    search: str
    page: int
    requests: float = math.inf
    seconds: float = math.inf
    began_at: float | None = None
    strikes: int = 0

    @property
    def is_promised(self):
        """An earlier page said that this one has rows."""
        return self.page > 1 and self.plan.promises_pages

    @property
    def is_before_last(self):
        return self.page < self.plan.pages(self.search)

    def covers(self, search, number):
        if self.scope == "site" and self.began_at is not None:
            return True
        reaches = {"page": number == self.page, "list": True, "details": False}
        return search == self.search and reaches.get(self.scope, number >= self.page)

    def strikes_at(self, now):
        if self.began_at is None:
            self.began_at = now
        if self.strikes >= self.requests or now - self.began_at >= self.seconds:
            return False
        self.strikes += 1
        return True

    def __str__(self):
        length = "lasting" if self.kind == "lasting" else f"for {self.requests} request(s)"
        length = f"for {self.seconds} s" if self.seconds < math.inf else length
        place = f"page {self.page} {self.search}".strip()
        return f"{self.mishap.name}, {length}, at {place} (scope: {self.scope})"


# Another answer comes in the page's place.


def outage(site, view):
    text = site.plan.language.outage
    return answer(bare_page(text, f"<h1>{text}</h1>"))


def framed_outage(site, view):
    return answer(framed(site.plan, site.plan.language.outage, ""))


def shell(site, view):
    main = '<div id="app"><div class="spinner"></div></div><script src="/about/app.js"></script>'
    return answer(framed(site.plan, view.words.title, main))


def json_error(site, view):
    error = {"error": {"code": "busy", "info": view.words.outage}}
    return answer(json.dumps(error), "application/json")


def with_status(code):
    return lambda site, view: answer(bare_page(code, f"<h1>{code}</h1>"), status=code)


def asks_to_wait(strike):
    def with_header(site, view):
        reply = strike(site, view)
        reply.headers["Retry-After"] = "1"
        return reply

    return with_header


def sign_in(site, view=None):
    text = site.plan.language.sign_in
    fields = '<input name="user"><input type="password" name="password">'
    form = f'<form method="post" action="/login">{fields}<button>{text}</button></form>'
    return answer(framed(site.plan, text, form))


def sends_to(path):
    return lambda site, view: endings.redirect(path)


def no_body(site, view):
    return replace(site.write(view), body=b"")


def reset(site, view):
    return replace(answer(""), fault="reset")


def lost_answer(site, view):
    site.send(view)
    return with_status(502)(site, view)


# The page comes, but not as it should.


def cut_off(site, view):
    """The proxy in front states the length of what it got, so only the content shows the cut."""
    reply = site.show(view)
    middle = view.rows[len(view.rows) // 2]["id"].encode() if view.rows else b""
    return replace(reply, body=reply.body[: reply.body.index(middle) or len(reply.body) // 2])


def connection_lost(site, view):
    return replace(cut_off(site, view), fault="cut")


def earlier_page(site, view):
    return site.write(site.view(view.request, (site.spell.page - 2) * site.plan.size))


def first_page(site, view):
    return site.write(site.view(view.request, 0))


def later_page(site, view):
    return site.write(site.view(view.request, site.spell.page * site.plan.size))


def skeleton(site, view):
    """Blank rows wait for a script to fill them."""
    blanks = [dict.fromkeys(row, "") | {"id": "K0", "link": "#"} for row in view.rows]
    return site.show(replace(view, rows=blanks))


def changed(**changes):
    return lambda site, view: site.show(replace(view, **changes))


def new_layout(site, view):
    layout = CARDS if view.layout.tags[0] == "table" else TABLE
    return site.show(replace(view, layout=layout, row_class="entry"))


def new_key(site, view):
    reply, key = site.send(view), view.layout.items.rpartition(".")[2]
    return replace(reply, body=reply.body.replace(f'"{key}": ['.encode(), b'"entries": ['))


def capped_list(site, view):
    return site.send(site.view(view.request, view.start, (site.spell.page - 1) * site.plan.size))


def capped_size(site, view):
    return site.show(replace(view, rows=view.rows[: site.plan.size // 2]))


def some_rows_left_out(site, view):
    return site.send(replace(view, rows=view.rows[:1] + view.rows[3:]))


def unstable_order(site, view):
    """Rows that tie in the sort change places, so one comes twice and another never."""
    twice = site.lists[view.request.search][view.start - 1]
    return site.show(replace(view, rows=[twice, *view.rows[1:]]))


def row_added(site, view):
    site.lists[view.request.search].insert(0, site.newcomer)
    site.optional.append(site.newcomer)
    if site.plan.last_asked:  # The last row of a closed range may be pushed out of it.
        site.optional.append(site.truth[-1])
    return site.send(site.view(view.request, view.start))


def row_deleted(site, view):
    site.optional.append(site.lists[view.request.search].pop(1))
    return site.send(site.view(view.request, view.start))


# Where each is fair.


def every(*conditions):
    return lambda spell: all(condition(spell) for condition in conditions)


def is_html(spell):
    return spell.plan.layout.medium == "html"


def is_json(spell):
    return spell.plan.layout.medium == "json"


def is_promised(spell):
    return spell.is_promised


def looks_like_an_end(spell):
    """With no promise only a second look can tell, so it must be over by then."""
    return spell.is_promised or (spell.kind == "passing" and spell.requests != 2)


def is_later(spell):
    return spell.page > 1


def is_whole_document(spell):
    return not spell.plan.style.sends_fragments and spell.plan.layout.medium != "csv"


def states_total(spell):
    return spell.plan.states_total


def states_length(spell):
    return spell.plan.states_length


def has_three_rows(spell):
    return spell.plan.counts[spell.search] - (spell.page - 1) * spell.plan.size >= 3


def has_style(*styles):
    return lambda spell: isinstance(spell.plan.style, styles)


def goes_by_position(spell):
    by_id = paging.Cursor, paging.Continue, paging.StartingAfter, paging.SearchAfter
    return not isinstance(spell.plan.style, by_id)


def shows_its_number(spell):
    is_numbered = spell.plan.claim == "last page" and is_whole_document(spell)
    is_open = goes_by_position(spell) and not spell.plan.last_asked
    return is_numbered and is_open and is_later(spell) and spell.is_before_last


def has_pager(spell):
    style = spell.plan.style
    return style.shows_next and not style.is_range and spell.is_before_last


def shows_that_a_pager_is_missing(spell):
    """Only a second request can tell otherwise."""
    is_over_at_once = spell.kind == "passing" and spell.requests == 1
    return states_length(spell) or (is_later(spell) and is_over_at_once)


def has_address(spell):
    return spell.plan.style.address is not None


def has_details(spell):
    return bool(spell.plan.follow) and spell.plan.counts[spell.search] >= 6


def has_array_under_key(spell):
    layout = spell.plan.layout
    return is_json(spell) and layout.items != "@" and not layout.holds_html


ANYWHERE = "page", "onward", "site"
PASSING, LASTING, ONCE = ("passing",), ("lasting",), ("once",)
PAGE, ONWARD, LIST, DETAILS = ("page",), ("onward",), ("list",), ("details",)

MISHAPS = [
    Mishap("an outage page", outage, scopes=ANYWHERE, weight=3),
    Mishap(
        "an outage page in the site's frame",
        framed_outage,
        every(is_html, looks_like_an_end),
        weight=2,
    ),
    Mishap("a script's empty shell", shell, every(is_html, looks_like_an_end)),
    Mishap("an error in JSON", json_error, is_json, scopes=ANYWHERE),
    Mishap("an error that asks to wait", asks_to_wait(json_error), is_json, PASSING, ANYWHERE),
    Mishap("HTTP 500", with_status(500), scopes=ANYWHERE, weight=2),
    Mishap("HTTP 502", with_status(502)),
    Mishap("HTTP 429", asks_to_wait(with_status(429)), kinds=PASSING, scopes=ANYWHERE),
    Mishap("HTTP 404", endings.not_found, is_promised),
    Mishap("a reset connection", reset),
    Mishap("an empty body", no_body, is_whole_document),
    Mishap(
        "the empty list as a refusal",
        endings.nothing_found,
        looks_like_an_end,
        scopes=ANYWHERE,
        weight=4,
    ),
    Mishap("a sign-in form", sign_in, is_html, scopes=ONWARD),
    Mishap("a redirect to the sign-in form", sends_to("/login"), scopes=ONWARD),
    Mishap("a redirect to the home page", sends_to("/"), is_promised),
    Mishap("a redirect to the first page", endings.to_the_first, every(is_promised, has_address)),
    Mishap("a lost scroll answer", lost_answer, has_style(paging.Scroll), ONCE, PAGE),
    Mishap("a body that is cut off", cut_off, every(is_later, is_whole_document), scopes=PAGE),
    Mishap("a connection lost in the body", connection_lost, scopes=PAGE),
    Mishap("a cached copy of the page before", earlier_page, is_promised),
    Mishap("a cached copy of the first page", first_page, is_promised),
    Mishap("a cached copy of the next page", later_page, shows_its_number, scopes=PAGE),
    Mishap("blank rows", skeleton, every(is_html, is_later, has_three_rows), scopes=PAGE),
    Mishap(
        "a new row class",
        changed(row_class="entry"),
        every(is_html, is_later),
        LASTING,
        ONWARD,
        weight=2,
    ),
    Mishap("a new layout", new_layout, every(is_html, is_later, is_whole_document), LASTING),
    Mishap("a new key for the rows", new_key, every(has_array_under_key, is_later), LASTING),
    Mishap("a capped list", capped_list, every(states_length, is_later), LASTING, LIST, weight=3),
    Mishap(
        "a capped page size", capped_size, every(has_style(paging.Offset), is_later), LASTING, LIST
    ),
    Mishap(
        "a pager that needs a script",
        changed(pager="scripted"),
        has_pager,
        LASTING,
        ONWARD,
        weight=2,
        spares_rows=True,
    ),
    Mishap(
        "a missing pager",
        changed(pager="missing"),
        every(has_pager, shows_that_a_pager_is_missing),
        scopes=PAGE,
        spares_rows=True,
    ),
    Mishap(
        "some rows left out",
        some_rows_left_out,
        every(states_total, has_three_rows),
        scopes=PAGE,
        spares_rows=True,
    ),
    Mishap(
        "an unstable order",
        unstable_order,
        every(states_total, is_later, goes_by_position),
        LASTING,
        PAGE,
    ),
    Mishap("a row is added", row_added, every(is_later, goes_by_position), ONCE, ONWARD),
    Mishap(
        "a row is deleted",
        row_deleted,
        every(states_total, is_later, goes_by_position, has_three_rows, is_whole_document),
        ONCE,
        ONWARD,
    ),
    Mishap("an outage on detail pages", outage, has_details, scopes=DETAILS),
    Mishap("a framed outage on detail pages", framed_outage, has_details, scopes=DETAILS),
    Mishap("a sign-in form on detail pages", sign_in, has_details, scopes=DETAILS),
    Mishap("HTTP 500 on detail pages", with_status(500), has_details, scopes=DETAILS),
]
