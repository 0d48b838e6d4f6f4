"""Paging styles: what the user gives, which rows a request means, and how a page points on.

`locate` returns the index of the page's first row. It raises ValueError or LookupError for a
request that a real site of the kind would refuse.
"""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from html import escape

from tests.sites import layouts
from tests.sites.layouts import ARRAY, ATOM, CSV, JSON_ANSWERS, RSS, WEB_PAGES, XML
from tests.sites.plan import Signs

FORMS = frozenset({"forms"})
PAST_THE_END = "empty", "notice", "suggestions", "404", "repeats"
REDIRECTS = "to the first", "to the last"


def token(start):
    return urlsafe_b64encode(f"row:{start:05}".encode()).decode()


def start_of(token):
    return int(urlsafe_b64decode(token).removeprefix(b"row:"))


def start_of_page(plan, number):
    if int(number) < 1:
        raise ValueError(number)
    return (int(number) - 1) * plan.size


def start_after(rows, row_id):
    return [row["id"] for row in rows].index(row_id) + 1


def list_url(plan, base, query="", path="/list"):
    query = "&".join(filter(None, ["" if "" in plan.counts else "q={q}", query]))
    return f"{base}{path}?{query}".removesuffix("?")


def anchor(href, text, more=""):
    return f'<a href="{escape(href)}"{more}>{text}</a>'


class Style:
    name = ""
    layouts = WEB_PAGES
    endings = ("no link",)
    needs = frozenset()
    is_range = False  # The user gives `pages`, and the pages need not point on.
    shows_next = False  # A link that a person would click, and only where rows follow.
    sends_fragments = False
    takes_searches = True

    def arguments(self, plan, base):
        return {"url": list_url(plan, base), "next": "auto"}

    def locate(self, site, request):
        return start_of_page(site.plan, request.query.get("page", 1))

    def address(self, view, number):
        return view.link(page=number)

    def signs(self, view):
        return self.onward(view) if view.has_next else Signs()

    def onward(self, view):
        return Signs()

    def note_sent(self, site, view):
        """For a style in which the server keeps the position."""


def numbers_around(style, view, reach=2):
    numbers = range(max(1, view.number - reach), min(view.last_number, view.number + reach) + 1)
    return [
        f'<span class="current">{n}</span>'
        if n == view.number
        else anchor(style.address(view, n), n)
        for n in numbers
    ]


def pager(parts):
    return Signs(below=f'<div class="pages">{" ".join(parts)}</div>')


# The user numbers the pages.


class Numbered(Style):
    name = "numbered query"
    layouts = (*WEB_PAGES, *JSON_ANSWERS, ARRAY, RSS, XML, CSV)
    endings = PAST_THE_END + REDIRECTS
    is_range = True

    def pages(self, plan):
        return f"1-{plan.last_asked or ''}"

    def arguments(self, plan, base):
        return {"url": list_url(plan, base, "page={page}"), "pages": self.pages(plan)}


class NumberedFromZero(Numbered):
    name = "numbered from 0"

    def pages(self, plan):
        return f"0-{plan.last_asked - 1 if plan.last_asked else ''}"

    def locate(self, site, request):
        return start_of_page(site.plan, int(request.query.get("page", 0)) + 1)

    def address(self, view, number):
        return view.link(page=number - 1)


class NumberedPath(Numbered):
    name = "numbered path with a pager"
    layouts = WEB_PAGES
    shows_next = True

    def arguments(self, plan, base):
        return {"url": list_url(plan, base, path="/list/page/{page}/"), "pages": self.pages(plan)}

    def locate(self, site, request):
        return start_of_page(site.plan, request.path.removeprefix("/list/page/").strip("/"))

    def address(self, view, number):
        return view.link(f"/list/page/{number}/")

    def signs(self, view):
        return pager(numbers_around(self, view)) if view.rows else Signs()


class Offset(Numbered):
    name = "offset"
    endings = "empty", "notice", "404"

    def arguments(self, plan, base):
        last = (plan.last_asked - 1) * plan.size if plan.last_asked else ""
        url = list_url(plan, base, f"limit={plan.size}&offset={{page}}")
        return {"url": url, "pages": f"0-{last}:{plan.size}"}

    def locate(self, site, request):
        return max(0, int(request.query.get("offset", 0)))

    def address(self, view, number):
        return view.link(limit=view.plan.size, offset=(number - 1) * view.plan.size)


class PostedForm(Numbered):
    name = "numbered form"
    layouts = (*WEB_PAGES, layouts.RESULTS, layouts.HTML_IN_JSON)
    endings = PAST_THE_END
    address = None

    def arguments(self, plan, base):
        form = {"form.page": "{page}"} | ({} if "" in plan.counts else {"form.q": "{q}"})
        return {"url": f"{base}/list", **form, "pages": self.pages(plan)}

    def locate(self, site, request):
        return start_of_page(site.plan, request.posted["page"])


class PostedJson(PostedForm):
    name = "numbered JSON body"
    layouts = (*JSON_ANSWERS, ARRAY)

    def arguments(self, plan, base):
        body = '{"page": {page}}' if "" in plan.counts else '{"q": "{q}", "page": {page}}'
        return {"url": f"{base}/list", "json": body, "pages": self.pages(plan)}


# Each page links to the next.


class NextLink(Style):
    name = "next link"
    endings = "no link", "disabled link", "endless"
    shows_next = True

    def arguments(self, plan, base):
        return {"url": list_url(plan, base), "next": "auto" if plan.is_auto else "a.forward"}

    def signs(self, view):
        return pager(self.back(view) + self.forward(view))

    def back(self, view):
        return [anchor(self.address(view, view.number - 1), view.words.previous)] * (view.start > 0)

    def forward(self, view):
        if view.has_next:
            return [
                anchor(self.address(view, view.number + 1), view.words.next, ' class="forward"')
            ]
        disabled = f'<a class="disabled" aria-disabled="true">{view.words.next}</a>'
        return [disabled] * (view.plan.ending == "disabled link")


class WindowAndNext(NextLink):
    name = "pager with a window and a next link"
    endings = "no link", "disabled link"

    def signs(self, view):
        numbers = numbers_around(self, view)
        if view.plan.claim == "last page" and view.number + 2 < view.last_number:
            numbers += ["…", anchor(self.address(view, view.last_number), view.last_number)]
        return pager(self.back(view) + numbers + self.forward(view))


class Window(Style):
    name = "pager with a window of numbers"
    shows_next = True

    def signs(self, view):
        return pager(numbers_around(self, view))


class RelNext(Style):
    name = "rel=next"
    endings = "no link", "endless"
    shows_next = True

    def locate(self, site, request):
        return start_of(request.query.get("from", token(0)))

    def address(self, view, number):
        return view.link(**{"from": token((number - 1) * view.plan.size)})

    def onward(self, view):
        href = self.address(view, view.number + 1)
        head = f'<link rel="next" href="{escape(href)}">'
        return Signs(head=head, below=anchor(href, "→", ' rel="next"'))


class LinkHeader(Style):
    name = "Link header"
    layouts = (ARRAY, ARRAY, layouts.RESULTS, CSV)
    endings = "no link", "endless"

    def onward(self, view):
        url = view.request.base + self.address(view, view.number + 1)
        return Signs(headers={"Link": f'<{url}>; rel="next"'})


class NextUrl(Style):
    name = "next URL in the answer"
    layouts = (*JSON_ANSWERS, RSS, ATOM)
    endings = "no link", "no link", "endless"

    def signs(self, view):
        url = view.request.base + self.address(view, view.number + 1) if view.has_next else None
        data = {"links": {"next": url}} if view.layout is layouts.JSON_API else {"next": url}
        return Signs(data=data, xml=f'<atom:link rel="next" href="{escape(url)}"/>' if url else "")


# The answer holds a cursor.


class Cursor(Style):
    name = "cursor"
    layouts = JSON_ANSWERS
    endings = "no link", "until empty"
    address = None

    def arguments(self, plan, base):
        return {"url": list_url(plan, base), "next": "next_cursor", "cursor": "after"}

    def locate(self, site, request):
        return start_of(request.query.get("after", token(0)))

    def signs(self, view):
        return Signs(data={"next_cursor": token(view.next_start) if view.has_next else None})


class PostedCursor(Cursor):
    name = "cursor in a JSON body"
    endings = ("no link",)

    def arguments(self, plan, base):
        selectors = {"next": "pageInfo.endCursor", "more": "pageInfo.hasNextPage"}
        return {"url": list_url(plan, base), "json": '{"after": "{cursor}"}', **selectors}

    def locate(self, site, request):
        return start_of(request.posted["after"] or token(0))

    def signs(self, view):
        info = {"endCursor": token(view.next_start), "hasNextPage": view.has_next}
        return Signs(data={"pageInfo": info})


class Scroll(Cursor):
    """The cursor stays the same, and the server counts. A request without one begins anew."""

    name = "scroll"
    endings = ("until empty",)

    def arguments(self, plan, base):
        return {"url": list_url(plan, base), "next": "scroll_id", "cursor": "scroll_id"}

    def locate(self, site, request):
        if "scroll_id" not in request.query:
            request.query["scroll_id"] = token(len(site.scrolls))
            site.scrolls[request.query["scroll_id"]] = 0
        return site.scrolls[request.query["scroll_id"]]

    def signs(self, view):
        return Signs(data={"scroll_id": view.request.query["scroll_id"]})

    def note_sent(self, site, view):
        site.scrolls[view.request.query["scroll_id"]] = view.next_start


# The way on is no link.


def hidden(fields):
    return "".join(
        f'<input type="hidden" name="{name}" value="{escape(value)}">'
        for name, value in fields.items()
    )


class Postback(Style):
    """An ASP.NET GridView. It accepts only the events that the page it sent could raise."""

    name = "postback"
    layouts = (layouts.TABLE, layouts.PLAIN_TABLE)
    needs = FORMS
    shows_next = True
    address = None
    BLOCK = 5

    def offered(self, number):
        first = (number - 1) // self.BLOCK * self.BLOCK + 1
        return range(first - 1, first + self.BLOCK + 1)

    def locate(self, site, request):
        if request.method == "GET":
            return 0
        number = int(request.posted["__EVENTARGUMENT"].removeprefix("Page$"))
        shown = start_of(request.posted["__VIEWSTATE"]) // site.plan.size + 1
        if request.posted["__EVENTTARGET"] != "ctl00$grid" or number not in self.offered(shown):
            raise ValueError(number)
        return start_of_page(site.plan, number)

    def signs(self, view):
        offered, cells = self.offered(view.number), ""
        for number in (n for n in offered if 1 <= n <= view.last_number):
            script = f"javascript:__doPostBack('ctl00$grid','Page${number}')"
            link = anchor(script, "..." if number in (offered[0], offered[-1]) else number)
            cells += f"<td>{f'<span>{number}</span>' if number == view.number else link}</td>"
        fields = hidden(
            {"__EVENTTARGET": "", "__EVENTARGUMENT": "", "__VIEWSTATE": token(view.start)}
        )
        return Signs(
            form=f'<form method="post" action="{escape(view.link())}">{fields}{{}}</form>',
            last_in_list=f"<table><tr>{cells}</tr></table>" * (view.last_number > 1),
        )


class FormButton(Style):
    name = "form button"
    CSRF = "d41f9a07c3b2e865"
    needs = FORMS
    shows_next = True
    address = None

    def locate(self, site, request):
        if request.method == "GET":
            return 0
        if request.posted["csrf"] != self.CSRF:
            raise ValueError(request.posted)
        return start_of_page(site.plan, request.posted["page"])

    def signs(self, view):
        buttons = [(view.number - 1, view.words.previous)] * (view.start > 0)
        buttons += [(view.number + 1, view.words.next)] * view.has_next
        controls = hidden({"csrf": self.CSRF, "q": view.request.search}) + "".join(
            f'<button name="page" value="{number}">{text}</button>' for number, text in buttons
        )
        return Signs(below=f'<form method="post" action="/list">{controls}</form>')


class HtmxButton(Style):
    name = "htmx button"
    needs = FORMS
    shows_next = True
    sends_fragments = True

    def signs(self, view):
        signs = super().signs(view)
        signs.is_fragment = view.start > 0
        return signs

    def onward(self, view):
        url = escape(self.address(view, view.number + 1))
        swap = 'hx-target="closest .paging" hx-swap="outerHTML"'
        return Signs(last_in_list=f'<button hx-get="{url}" {swap}>{view.words.more}</button>')


class HtmxRow(HtmxButton):
    name = "htmx on the last row"

    def onward(self, view):
        url = escape(self.address(view, view.number + 1))
        return Signs(on_last_row=f' hx-get="{url}" hx-trigger="revealed" hx-swap="afterend"')


class Continue(Style):
    """MediaWiki. The keys change, and a key left over from an earlier answer is refused."""

    name = "continue"
    layouts = (layouts.MEDIAWIKI,)
    needs = FORMS
    address = None

    def arguments(self, plan, base):
        return {"url": list_url(plan, base, "action=query&format=json"), "next": "auto"}

    def locate(self, site, request):
        tokens = [
            request.query[key] for key in ("apcontinue", "clcontinue") if key in request.query
        ]
        if len(tokens) != ("continue" in request.query) or request.query["action"] != "query":
            raise ValueError(tokens)
        return start_of(tokens[0]) if tokens else 0

    def onward(self, view):
        key = "apcontinue" if view.number % 2 else "clcontinue"
        return Signs(data={"continue": {key: token(view.next_start), "continue": "-||"}})


class StartingAfter(Style):
    name = "starting_after"
    layouts = (layouts.STRIPE,)
    needs = FORMS
    address = None

    def arguments(self, plan, base):
        return {"url": list_url(plan, base, f"limit={plan.size}"), "next": "auto"}

    def locate(self, site, request):
        last = request.query.get("starting_after")
        return start_after(site.lists[request.search], last) if last else 0


class DataTables(Style):
    name = "start and length"
    layouts = (layouts.DATATABLES,)
    needs = FORMS
    address = None

    def arguments(self, plan, base):
        return {"url": list_url(plan, base, f"draw=1&start=0&length={plan.size}"), "next": "auto"}

    def locate(self, site, request):
        return max(0, int(request.query["start"]))


class ResumptionToken(Style):
    """OAI-PMH. The token replaces every parameter but the verb."""

    name = "resumptionToken"
    layouts = (layouts.OAI_PMH,)
    needs = FORMS
    address = None
    takes_searches = False

    def arguments(self, plan, base):
        return {"url": f"{base}/list?verb=ListRecords&metadataPrefix=shop", "next": "auto"}

    def locate(self, site, request):
        if set(request.query) == {"verb", "metadataPrefix"}:
            return 0
        if set(request.query) != {"verb", "resumptionToken"}:
            raise ValueError(request.query)
        return start_of(request.query["resumptionToken"])

    def signs(self, view):
        size = f' completeListSize="{view.total}"' * (view.plan.claim == "total")
        text = token(view.next_start) * view.has_next
        return Signs(xml=f'<resumptionToken cursor="{view.start}"{size}>{text}</resumptionToken>')


class SearchAfter(Style):
    """Elasticsearch, which refuses a `search_after` that is null."""

    name = "search_after"
    layouts = (layouts.ELASTICSEARCH,)
    endings = ("until empty",)
    needs = FORMS
    address = None

    def arguments(self, plan, base):
        body = json.dumps({"size": plan.size, "sort": ["id"]})
        return {"url": list_url(plan, base), "json": body, "next": "auto"}

    def locate(self, site, request):
        if "search_after" not in request.posted:
            return 0
        [last] = request.posted["search_after"] or []
        return start_after(site.lists[request.search], last)


STYLES = {  # With how often each is drawn.
    Numbered(): 8,
    NumberedFromZero(): 1,
    NumberedPath(): 4,
    Offset(): 3,
    PostedForm(): 3,
    PostedJson(): 2,
    NextLink(): 6,
    WindowAndNext(): 4,
    Window(): 3,
    RelNext(): 2,
    LinkHeader(): 2,
    NextUrl(): 4,
    Cursor(): 2,
    PostedCursor(): 1,
    Scroll(): 1,
    Postback(): 2,
    FormButton(): 2,
    HtmxButton(): 1,
    HtmxRow(): 1,
    Continue(): 1,
    StartingAfter(): 1,
    DataTables(): 1,
    ResumptionToken(): 1,
    SearchAfter(): 1,
}
