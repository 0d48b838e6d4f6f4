"""A crawler that is told a site's style and layout. It shows that the truth can be reached."""

import csv
import json
import re
from dataclasses import dataclass, replace
from html import unescape
from itertools import count
from urllib.parse import quote, urlencode, urljoin

import jmespath
from parsel import Selector

BASE = "http://site.test"
FORM = "application/x-www-form-urlencoded"


@dataclass
class Ask:
    url: str
    body: str = ""
    media_type: str = "application/json"

    def plus(self, **query):
        return replace(self, url=self.url + "&?"["?" not in self.url] + urlencode(query))

    def with_json(self, **values):
        return replace(self, body=json.dumps(json.loads(self.body) | values))


class Page:
    def __init__(self, reply, first):
        self.reply, self.first, self.text = reply, first, reply.body.decode()
        self.html = Selector(f"<html>{self.text}")

    def pick(self, path):
        return jmespath.search(path, json.loads(self.text))

    def find(self, pattern, text=None):
        found = re.search(pattern, self.text if text is None else text)
        return found and unescape(found[1])

    def post(self, **fields):
        form = self.html.css("main form")
        hidden = {box.attrib["name"]: box.attrib["value"] for box in form.css("input")}
        return Ask(BASE + form.attrib["action"], urlencode(hidden | fields), FORM)


def link(href):
    return href and Ask(urljoin(BASE, href))


def by_cursor(page, name, value):
    return value and page.first.plus(**{name: value})


def postback(page):
    event = page.find(r"</span></td><td><a href=\"[^\"]*(Page\$\d+)")
    return event and page.post(__EVENTTARGET="ctl00$grid", __EVENTARGUMENT=event)


def form_button(page):
    number = page.html.css("main button::attr(value)").getall()
    is_on = len(number) == 2 or (number and page.is_first)
    return is_on and page.post(page=number[-1])


def next_url(page):
    is_xml = page.text.startswith("<")
    return link(
        page.find(r'rel="next" href="(.*?)"') if is_xml else page.pick("next || links.next")
    )


def data_tables(page):
    start = f"start={page.rows_so_far}"
    is_on = page.rows_so_far < page.pick("recordsFiltered")
    return is_on and Ask(page.first.url.replace("start=0", start))


def resumption(page):
    token = page.find(r">([^<>]+)</resumptionToken>")
    return token and Ask(f"{BASE}/list").plus(verb="ListRecords", resumptionToken=token)


def forward(page):
    return link(page.html.css("a.forward::attr(href)").get())


def htmx(page):
    return link(page.find(r'hx-get="(.*?)"'))


ONWARD = {
    "next link": forward,
    "pager with a window and a next link": forward,
    "pager with a window of numbers": lambda p: link(p.html.css(".current + a::attr(href)").get()),
    "rel=next": lambda p: link(p.html.css("a[rel=next]::attr(href)").get()),
    "Link header": lambda p: link(p.find("<(.*)>", p.reply.headers.get("Link", ""))),
    "next URL in the answer": next_url,
    "cursor": lambda p: by_cursor(p, "after", p.pick("next_cursor")),
    "cursor in a JSON body": lambda p: (
        p.pick("pageInfo.hasNextPage") and p.first.with_json(after=p.pick("pageInfo.endCursor"))
    ),
    "scroll": lambda p: by_cursor(p, "scroll_id", p.pick("scroll_id")),
    "postback": postback,
    "form button": form_button,
    "htmx button": htmx,
    "htmx on the last row": htmx,
    "continue": lambda p: p.pick("continue") and p.first.plus(**p.pick("continue")),
    "starting_after": lambda p: by_cursor(p, "starting_after", p.pick("has_more && data[-1].id")),
    "start and length": data_tables,
    "resumptionToken": resumption,
    "search_after": lambda p: p.first.with_json(search_after=p.pick("hits.hits[-1].sort")),
}


def records(layout, page):
    """The text of each row, with its markup."""
    if layout.medium == "csv":
        delimiter = ";" if ";" in page.text.splitlines()[0] else ","
        return [
            " ".join(row) for row in csv.reader(page.text.splitlines()[1:], delimiter=delimiter)
        ]
    if layout.medium == "xml":
        document = Selector(page.text, type="xml")
        document.remove_namespaces()
        return [unescape(text) for text in document.css(layout.items).getall()]
    if layout.medium == "json" and not layout.holds_html:
        return [json.dumps(row, ensure_ascii=False) for row in page.pick(layout.items)]
    html = page.pick("html") if layout.holds_html else page.text
    if "<html" not in html:
        html = f'<{"table" if "<td" in html else "div"} id="results">{html}'
    return [unescape(text) for text in Selector(html).css("#results .product").getall()]


class Crawler:
    def __init__(self, site, *, looks=1):
        """Each page is asked for `looks` times, two seconds apart, and the last answer counts."""
        self.site, self.looks, self.clock = site, looks, count(step=2)
        self.arguments = site.arguments(BASE)

    def fetch(self, ask):
        method, headers = "POST" if ask.body else "GET", {"Content-Type": ask.media_type}
        for _ in range(self.looks):
            reply = self.site.respond(method, ask.url, headers, ask.body.encode(), next(self.clock))
        return reply

    def filled(self, search, number=None):
        def fill(text, escaped=str):
            text = text.replace("{q}", escaped(search)).replace("{page}", str(number))
            return text.replace('"{cursor}"', "null")

        url = fill(self.arguments["url"], quote)
        form = {k[5:]: fill(v) for k, v in self.arguments.items() if k.startswith("form.")}
        return (
            Ask(url, urlencode(form), FORM)
            if form
            else Ask(url, fill(self.arguments.get("json", "")))
        )

    def numbers(self):
        first, last, step = re.fullmatch(r"(\d+)-(\d*):?(\d*)", self.arguments["pages"]).groups()
        return iter(range(int(first), int(last or 10**6) + 1, int(step or 1)))

    def read_list(self, search):
        style, found = self.site.plan.style, {}
        numbered = style.is_range and (self.filled(search, number) for number in self.numbers())
        first = ask = next(numbered) if numbered else self.filled(search)
        while ask:
            page = Page(self.fetch(ask), first)
            texts = records(self.site.plan.layout, page) if page.reply.status == 200 else []
            new = {re.search(r"/item/\w+", text)[0]: text for text in texts}
            if new.keys() <= found.keys():
                break
            found |= new
            page.is_first, page.rows_so_far = ask is first, len(found)
            ask = next(numbered, None) if numbered else ONWARD[style.name](page)
        return found

    def table(self):
        """A true row for each record, with only the values that the site really sent."""
        items = []
        for search in self.arguments.get("each.q", "").split(","):
            for path, text in self.read_list(search).items():
                if "follow" in self.arguments:
                    text += unescape(self.fetch(Ask(BASE + path)).body.decode())
                row = self.site.by_link[path]
                items.append({k: v for k, v in row.items() if str(v) in f"{text} {search}"})
        return items
