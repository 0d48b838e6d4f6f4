"""A generated site: it answers requests, and knows what a table of it should hold."""

from tests.sites import endings
from tests.sites.markup import answer, bare_page, detail_page, framed
from tests.sites.mishaps import sign_in
from tests.sites.plan import Request, Signs, View
from tests.sites.rows import Checker, RowMaker


class Site:
    """It keeps counters, so use one for one crawl, and from one thread at a time."""

    def __init__(self, seed, plan, spell, rng):
        self.seed, self.plan, self.spell = seed, plan, spell
        maker = RowMaker(plan, rng)
        self.lists = {
            search: [maker.row(search, index) for index in range(count)]
            for search, count in plan.counts.items()
        }
        self.truth = [
            row
            for search, rows in self.lists.items()
            for row in rows[: plan.pages(search) * plan.size]
        ]
        self.strays = [maker.row("", index) for index in range(2)]  # In no list.
        self.newcomer = maker.row(spell.search if spell else "", 0)
        self.optional = []  # Rows that came or went during the crawl.
        self.scrolls = {}
        rows = [row for rows in self.lists.values() for row in rows]
        self.by_link = {row["link"]: row for row in [*rows, *self.strays, self.newcomer]}

    @property
    def mishap(self):
        return self.spell and self.spell.mishap.name

    @property
    def is_lasting(self):
        return bool(self.spell) and self.spell.kind != "passing"

    @property
    def must_be_complete(self):
        return not self.is_lasting

    @property
    def failures_hide_no_pages(self):
        """Its mishap strikes detail pages or a closed range."""
        return bool(self.spell and (self.spell.scope == "details" or self.plan.last_asked))

    @property
    def needs(self):
        """Some of "formats", "columns" and "forms": what it takes, beyond paging plain lists."""
        plan = self.plan
        is_odd = plan.oddity and (plan.is_auto or plan.oddity == "a pinned row")
        columns = {"columns"} if is_odd or plan.follow == "auto" else set()
        return columns | plan.layout.needs | plan.style.needs

    def arguments(self, base_url):
        """What a user would give `list_pages`."""
        plan, layout = self.plan, self.plan.layout
        arguments = plan.style.arguments(plan, base_url)
        arguments["items"] = "auto" if plan.is_auto else layout.items
        if not plan.is_auto:
            arguments |= {f"field.{name}": selector for name, selector in layout.fields.items()}
        if "" not in plan.counts:
            arguments["each.q"] = ",".join(plan.counts)
        if plan.follow:
            arguments["follow"] = plan.follow
        if plan.follow and plan.follow != "auto":
            arguments |= {"detail.heading": "h1", "detail.sku": ".sku", "detail.maker": ".maker"}
        if plan.is_empty:  # Otherwise nothing tells it from a wrong selector.
            arguments |= (
                {"empty": ".notice"} if layout.medium == "html" else {"total": layout.total}
            )
        return arguments

    def check(self, items, *, may_lack_rows=False):
        """Say what is wrong with the table, or return None."""
        optional = self.optional + (self.truth if may_lack_rows else [])
        needed = [] if may_lack_rows else [row for row in self.truth if row not in optional]
        return Checker(self.plan.language).fault(items, needed, optional)

    def describe(self):
        plan = self.plan
        counts = " + ".join(map(str, plan.counts.values()))
        parts = [
            f"{counts} rows by {plan.size}",
            f"{plan.layout.name} in {plan.language.code}",
            plan.oddity,
            plan.style.name,
            plan.last_asked and f"closed range of {plan.last_asked}",
            f"claims {plan.claim}",
            f"ending: {plan.ending}",
            "items=auto" if plan.is_auto else "own selectors",
            plan.follow and f"follow={plan.follow}",
            f"mishap: {self.spell or 'none'}",
        ]
        return f"seed {self.seed}: " + "; ".join(filter(None, parts))

    def respond(self, method, url, headers, body, now):
        """`url` is absolute, and `now` is in seconds on any clock. The reply's body is bytes.

        A reply with a `fault` never arrives whole: its connection is "reset" before the headers,
        or "cut" after the body that it has.
        """
        try:
            request = Request.parse(method, url, headers, body)
            is_list = request.path.startswith("/list")
            start = self.plan.style.locate(self, request) if is_list else None
            view = self.view(request, start) if is_list else None
        except (ValueError, LookupError):
            return answer(bare_page("400", "<h1>400</h1>"), status=400)
        if not view:
            return self.other_page(request.path, now)
        if (
            self.spell
            and self.spell.covers(request.search, view.number)
            and self.spell.strikes_at(now)
        ):
            return self.spell.mishap.strike(self, view)
        return self.send(view)

    def other_page(self, path, now):
        words, spell = self.plan.language, self.spell
        if self.plan.follow and (row := self.by_link.get(path)):
            if spell and row in self.troubled_details() and spell.strikes_at(now):
                return spell.mishap.strike(self, None)
            return answer(detail_page(self.plan, row))
        if path == "/login":
            return sign_in(self)
        if path == "/" or path.startswith("/about/"):
            return answer(framed(self.plan, "Acme", f"<p>{words.boast}</p>"))
        return answer(bare_page("404", "<h1>404</h1>"), status=404)

    def troubled_details(self):
        """At most a third, so that the others show what a detail page is like."""
        if self.spell.scope != "details":
            return []
        rows = [row for row in self.truth if row.get("q", "") == self.spell.search]
        return rows[-1:] if self.spell.page == 1 else rows[-(len(rows) // 3) :]

    def view(self, request, start, reachable=None):
        rows = self.lists[request.search]
        reachable = len(rows) if reachable is None else reachable
        shown = rows[:reachable][start : start + self.plan.size]
        view = View(self.plan, request, self.plan.layout, start, shown, len(rows), reachable)
        if self.plan.oddity == "a pinned row" and start:
            view.pinned = rows[:1]
        return view

    def send(self, view):
        self.plan.style.note_sent(self, view)
        return self.show(view)

    def show(self, view):
        if view.rows:
            return self.write(view)
        if not view.total and (not view.start or self.plan.ending != "404"):
            return endings.nothing_found(self, view)
        return endings.ENDINGS[self.plan.ending](self, view)

    def write(self, view):
        signs = self.plan.style.signs(view)
        if view.pager != "works":
            button = f'<button class="load-more" onclick="app.more()">{view.words.more}</button>'
            button *= view.pager == "scripted" and view.next_start < view.total
            inside = Signs(is_fragment=True, last_in_list=button)
            signs = inside if signs.is_fragment else Signs(below=button)
        return view.layout.reply(view, signs)
