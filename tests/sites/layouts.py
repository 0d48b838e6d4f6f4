"""How a page of rows is written out, with what it claims about the whole list."""

import csv
import io
import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape

from tests.sites import markup
from tests.sites.markup import answer
from tests.sites.rows import shown_columns

FORMATS = frozenset({"formats"})
TAKEN = "name", "link", "id", "town", "price"  # By a user's own selectors.


@dataclass(kw_only=True)
class Layout:
    name: str
    items: str  # The selector of its rows.
    fields: dict = field(default_factory=dict)  # Without them, only items=auto reads it.
    claims: tuple = ()
    needs: frozenset = frozenset()
    fewest_for_auto: int = 3  # Fewer rows cannot be known for a list.
    holds_html: bool = False
    medium = ""

    def reply(self, view, signs):
        reply = self.write(view, signs)
        reply.headers |= signs.headers
        if view.plan.claim == "header":
            reply.headers["X-Total-Count"] = str(view.total)
        return reply


def figures(view):
    return {
        "total": view.total,
        "first": view.start + 1,
        "last": min(view.next_start, view.total),
        "number": view.number,
        "pages": max(1, math.ceil(view.total / view.plan.size)),
    }


@dataclass(kw_only=True)
class Html(Layout):
    tags: tuple  # Of the list and of a row.
    content: Callable
    claims: tuple = ("total", "range", "last page", "rounded", "nothing", "nothing")
    medium = "html"

    def write(self, view, signs):
        if signs.is_fragment:
            return answer(self.records(view, signs))
        listed = self.around(view, self.records(view, signs))
        if view.notice and not view.pinned:
            listed = ""
        main = signs.form.replace("{}", self.claim(view) + listed + view.notice + signs.below)
        title = f"{view.words.title} {view.request.search}".strip()
        return answer(markup.framed(view.plan, title, main, signs.head))

    def claim(self, view):
        words, numbers = view.words, figures(view)
        wordings = {"total": words.total}
        if view.rows:
            wordings |= {"range": words.range, "last page": words.last_page}
        if view.plan.claim == "rounded" and view.total > 20:
            wordings["rounded"], numbers["total"] = words.rounded, math.ceil(view.total / 10) * 10
        text = words.with_digits(wordings.get(view.plan.claim, "").format(**numbers))
        return text and f'<p class="summary">{text}</p>\n'

    def records(self, view, signs):
        tag, rows, records = self.tags[1], view.pinned + view.rows, []
        for row in rows:
            classes = view.row_class + " pinned" * (row in view.pinned)
            more = signs.on_last_row if row is rows[-1] else ""
            records.append(f'<{tag} class="{classes}"{more}>{self.content(view, row)}</{tag}>')
        if view.plan.oddity == "adverts" and len(records) > 2:
            advert = f'<a rel="sponsored" href="/about/ad-{view.number}">{view.words.advert}</a>'
            records.insert(2, self.filler(view, "advert", advert))
        if signs.last_in_list:
            records.append(self.filler(view, "paging", signs.last_in_list))
        return "\n".join(records)

    def filler(self, view, name, content):
        tag = self.tags[1]
        if tag == "tr":
            content = f'<td colspan="{len(shown_columns(view))}">{content}</td>'
        return f'<{tag} class="{name}">{content}</{tag}>'

    def around(self, view, records):
        tag = self.tags[0]
        if tag == "table":
            labels = "".join(f"<th>{view.words.label(name)}</th>" for name in shown_columns(view))
            records = f"<thead><tr>{labels}</tr></thead><tbody>\n{records}\n</tbody>"
        return f'<{tag} id="results">\n{records}\n</{tag}>'


def html_layout(name, tags, content, selector=None, **more):
    if selector:
        others = {column: selector(column) for column in TAKEN[2:]}
        more["fields"] = {"name": "a", "link": "a::attr(href)", **others}
    return Html(name=name, tags=tags, content=content, items=f"#results {tags[1]}.product", **more)


def by_class(column):
    return f".{column}"


def by_place(column):
    return f"td:nth-child({TAKEN.index(column)})"


TABLE = html_layout("table", ("table", "tr"), markup.classed_cells, by_class, fewest_for_auto=2)
PLAIN_TABLE = html_layout("plain table", ("table", "tr"), markup.plain_cells, by_place)
CARDS = html_layout("cards", ("div", "article"), markup.card, by_class)
LIST = html_layout("list", ("ul", "li"), markup.line, by_class)
LABELLED_CARDS = html_layout("labelled cards", ("section", "div"), markup.labelled_card)
BARE_CARDS = html_layout("bare cards", ("div", "div"), markup.bare_card)
WEB_PAGES = [TABLE, PLAIN_TABLE, CARDS, LIST, LABELLED_CARDS, BARE_CARDS]


def flat(view, row):
    values = {column: row.get(column) for column in shown_columns(view)}
    if view.plan.oddity == "a rare column" and not row["weight"]:
        del values["weight"]
    return values | {"link": view.request.base + row["link"]}


def with_attributes(view, row):
    values = flat(view, row)
    return {"type": "product", "id": values.pop("id"), "attributes": values}


def search_hit(view, row):
    return {"_index": "products", "_source": flat(view, row), "sort": [row["id"]]}


def html_rows(view):
    return "".join(f'<li class="product">{markup.line(view, row)}</li>' for row in view.rows)


@dataclass(kw_only=True)
class Json(Layout):
    """`envelope(view, rows, claims)` gives the answer. A style's own keys go at its top."""

    envelope: Callable
    record: Callable = flat
    total_key: str = "total"
    total: str = "total"  # Its selector.
    claims: tuple = ("total", "total", "range", "last page", "has_more", "header", "nothing")
    fewest_for_auto: int = 1
    medium = "json"

    def write(self, view, signs):
        rows = [self.record(view, row) for row in view.rows]
        body = self.envelope(view, rows, self.claim(view))
        body = body | signs.data if signs.data else body
        return answer(json.dumps(body, ensure_ascii=False), "application/json")

    def claim(self, view):
        numbers = figures(view)
        total = {self.total_key: view.total}
        return {
            "total": total,
            "range": total | {"from": numbers["first"], "to": numbers["last"]},
            "last page": {"page": view.number, "total_pages": numbers["pages"]},
            "has_more": {"has_more": view.next_start < view.total},
        }.get(view.plan.claim, {})


def json_layout(name, items, envelope, path="", **more):
    fields = {column: path + column for column in TAKEN} | more.pop("fields", {})
    return Json(name=name, items=items, envelope=envelope, fields=fields, **more)


ARRAY = json_layout(
    "JSON array",
    "@",
    lambda view, rows, claims: rows,
    claims=("header", "nothing"),
)
RESULTS = json_layout(
    "JSON results",
    "results",
    lambda view, rows, claims: {**claims, "results": rows},
    total_key="count",
    total="count",
)
NESTED = json_layout(
    "nested JSON",
    "data.products",
    lambda view, rows, claims: {
        "status": 200,
        "took": 731,
        "data": {"products": rows, "paging": {"per_page": view.plan.size, **claims}},
        "facets": {"town": {town: 412 + 87 * n for n, town in enumerate(view.words.towns)}},
    },
    total="data.paging.total",
)
JSON_API = json_layout(
    "JSON:API",
    "data",
    lambda view, rows, claims: {"data": rows, "meta": claims},
    path="attributes.",
    fields={"id": "id"},
    record=with_attributes,
    total="meta.total",
)
HTML_IN_JSON = Json(
    name="HTML in JSON",
    items="html",
    envelope=lambda view, rows, claims: {"success": True, "html": html_rows(view), **claims},
    needs=FORMATS,
    holds_html=True,
    fewest_for_auto=3,
)
JSON_ANSWERS = [RESULTS, RESULTS, NESTED, JSON_API, HTML_IN_JSON]

MEDIAWIKI = json_layout(
    "MediaWiki",
    "query.allpages",
    lambda view, rows, claims: {"batchcomplete": "", "query": {"allpages": rows}},
    claims=("nothing",),
)
STRIPE = json_layout(
    "Stripe",
    "data",
    lambda view, rows, claims: {"object": "list", "url": "/list", "data": rows, **claims},
    claims=("has_more",),
)
DATATABLES = json_layout(
    "DataTables",
    "data",
    lambda view, rows, claims: {
        "draw": int(view.request.query.get("draw", 1)),
        "recordsTotal": sum(view.plan.counts.values()) if view.request.search else view.total,
        "recordsFiltered": view.total,
        "data": rows,
    },
    claims=("total",),
    total="recordsFiltered",
)
ELASTICSEARCH = json_layout(
    "Elasticsearch",
    "hits.hits",
    lambda view, rows, claims: {
        "took": 731,
        "_shards": {"total": 5, "successful": 5, "failed": 0},
        "hits": {"total": {"value": view.total, "relation": "eq"}, "hits": rows},
    },
    path="_source.",
    record=search_hit,
    claims=("total",),
    total="hits.total.value",
)


def elements(view, row, prefix):
    present = [column for column in shown_columns(view)[1:] if row.get(column)]
    return "".join(f"<{prefix}{name}>{escape(row[name])}</{prefix}{name}>" for name in present)


def rss_item(view, row):
    title, link = f"<![CDATA[{row['name']}]]>", view.request.base + row["link"]
    return f"<item><title>{title}</title><link>{link}</link>{elements(view, row, 's:')}</item>"


def atom_entry(view, row):
    link = f'<link href="{view.request.base}{row["link"]}"/>'
    return f"<entry><title>{escape(row['name'])}</title>{link}{elements(view, row, 's:')}</entry>"


def xml_record(view, row):
    name = f"<s:name>{escape(row['name'])}</s:name>"
    link = f"<s:link>{view.request.base}{row['link']}</s:link>"
    return f"<record><metadata>{name}{link}{elements(view, row, 's:')}</metadata></record>"


@dataclass(kw_only=True)
class Xml(Layout):
    document: str  # With places for the namespaces and the content.
    record: Callable
    media_type: str = "application/xml"
    claims: tuple = ("total", "nothing")
    needs: frozenset = FORMATS
    medium = "xml"

    NAMESPACES = (
        'xmlns:s="urn:example:shop" xmlns:atom="http://www.w3.org/2005/Atom" '
        'xmlns:os="http://a9.com/-/spec/opensearch/1.1/"'
    )

    def write(self, view, signs):
        content = "\n".join(self.record(view, row) for row in view.rows) + signs.xml
        if view.plan.claim == "total" and self is not OAI_PMH:  # Its token has the total.
            content = f"<os:totalResults>{view.total}</os:totalResults>\n{content}"
        document = self.document.format(self.NAMESPACES, content)
        return answer(f'<?xml version="1.0" encoding="UTF-8"?>\n{document}', self.media_type)


RSS = Xml(
    name="RSS",
    items="item",
    document='<rss version="2.0" {}><channel><title>Acme</title><ttl>600</ttl>{}</channel></rss>',
    record=rss_item,
    media_type="application/rss+xml",
)
ATOM = Xml(
    name="Atom",
    items="entry",
    document='<feed xmlns="http://www.w3.org/2005/Atom" {}><title>Acme</title>{}</feed>',
    record=atom_entry,
    media_type="application/atom+xml",
)
XML = Xml(
    name="XML",
    items="record",
    document='<response xmlns="urn:example:api" {}><records>{}</records></response>',
    record=xml_record,
)
OAI_PMH = Xml(
    name="OAI-PMH",
    items="record",
    document='<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/" {}>'
    '<request verb="ListRecords"/><ListRecords>{}</ListRecords></OAI-PMH>',
    record=xml_record,
    media_type="text/xml; charset=utf-8",
)


class Csv(Layout):
    medium = "csv"

    def write(self, view, signs):
        text, columns = io.StringIO(), [*shown_columns(view), "link"]
        writer = csv.DictWriter(text, columns, delimiter=";" if "," in view.words.price else ",")
        writer.writeheader()
        writer.writerows(flat(view, row) for row in view.rows)
        return answer(text.getvalue(), "text/csv; charset=utf-8")


CSV = Csv(name="CSV", items="", claims=("header", "nothing"), needs=FORMATS)
