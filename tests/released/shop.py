"""The site that the stored runs crawled. It answers as a proxy for shop.test, on any port."""

import zlib
from collections import Counter
from urllib.parse import parse_qsl

from tests.support.site import Reply, as_json, redirect, status

URL = "http://shop.test"
TOKEN = "t0ken-5f2c9e71d4"
PAGES = {"tools": 10, "tea": 5, "coffee": 2, "cocoa": 0}  # Of each kind of product.
PER_PAGE = 3
MOVED = "tools-2-0", "tea-2-0"  # Their pages redirect.


def on_page(kind, page):
    return [f"{kind}-{page}-{n}" for n in range(PER_PAGE)] if page <= PAGES[kind] else []


def products(*kinds):
    pages = ((kind, page + 1) for kind in kinds for page in range(PAGES[kind]))
    return [product for kind, page in pages for product in on_page(kind, page)]


def price(product):
    return f"{zlib.crc32(product.encode()) % 90 + 10}.50"


def manual(product):
    return f"%PDF-1.4 The manual of {product}".encode()


def label(hit):
    """What tells a request from the others."""
    return f"{hit.target.removeprefix(URL)} {hit.body.decode()}".strip()


def html(title, body):
    return (
        f'<!doctype html><html lang="en"><title>{title}</title>'
        f"<main><h1>{title}</h1>{body}</main></html>"
    )


class Shop:
    def __init__(self):
        self.new_prices = {}
        self.card_class = "product"
        self.trouble = {}  # By label: replies that come in place of the page. The last one stays.
        self.asked = Counter()

    def __call__(self, hit):
        self.asked[label(hit)] += 1
        if replies := self.trouble.get(label(hit)):
            return replies[min(self.asked[label(hit)], len(replies)) - 1]
        _, section, *rest = hit.path.split("/")
        reply = getattr(self, section or "home")(hit, *rest)
        if reply.status == 200 and hit.method == "GET":
            reply.headers["ETag"] = f'"{zlib.crc32(repr(reply.body).encode())}"'
            if hit.headers.get("If-None-Match") == reply.headers["ETag"]:
                return status(304, ETag=reply.headers["ETag"])
        return reply

    def price(self, product):
        return self.new_prices.get(product, price(product))

    def cards(self, kind, page):
        cards = []
        for product in on_page(kind, page):
            link = f'<a class="manual" href="/manual/{product}.pdf">Manual</a>'
            has_manual = product in ("tools-1-1", "tools-3-1")
            cards.append(
                f'<li class="{self.card_class}" data-code="#{product}">'
                f'<h2><a href="/item/{product}">{product}</a></h2>'
                f'<span class="price">${self.price(product)}</span>{link * has_manual}</li>'
            )
        return f'<ul class="products">{"".join(cards)}</ul>'

    def home(self, hit):
        links = "".join(f'<a href="/list/{kind}">{kind}</a> ' for kind in ("tea", "coffee"))
        return Reply(html("Shop", f"<nav>{links}</nav>"))

    def list(self, hit, kind):
        page = hit.page or 1
        if page > PAGES[kind]:
            return status(404)
        link = f'<a class="next" href="/list/{kind}?page={page + 1}">Next</a>'
        return Reply(html("Products", self.cards(kind, page) + link * (page < PAGES[kind])))

    def search(self, hit):
        form = dict(parse_qsl(hit.body.decode()))
        body = html("Search", self.cards(form["q"], int(form["page"])))
        return Reply(body, headers={"Set-Cookie": f"search={form['q']}"})

    def private(self, hit):
        allowed = hit.headers.get("Authorization") == f"Bearer {TOKEN}"
        return self.api(hit) if allowed else status(401)

    def api(self, hit):
        page = int(hit.query.get("after", "c0")[1:]) + 1
        rows = [
            {"name": product, "price": f"${self.price(product)}", "code": f"#{product}"}
            for product in on_page("tea", page)
        ]
        body = {"results": rows, "cursor": f"c{page}" if page < PAGES["tea"] else None}
        return as_json(body)

    def item(self, hit, product):
        return redirect(f"/moved/{product}") if product in MOVED else self.moved(hit, product)

    def moved(self, hit, product):
        facts = (
            f'<p class="sku" data-code="#{product}">SKU {product}</p>'
            f'<p class="price">${self.price(product)}</p>'
        )
        return Reply(html(product, facts))

    def manual(self, hit, name):
        body = manual(name.removesuffix(".pdf"))
        return Reply(body, headers={"Content-Type": "application/pdf"})

    def sitemap(self, hit, name):
        if name == "index.xml":
            root, entry = "sitemapindex", "sitemap"
            paths = ["/sitemap/tea.xml", "/sitemap/coffee.xml"]
        else:
            root, entry = "urlset", "url"
            paths = [f"/item/{product}" for product in products(name.removesuffix(".xml"))]
        entries = "".join(f"<{entry}><loc>{URL}{path}</loc></{entry}>" for path in paths)
        body = f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
        return Reply(body, headers={"Content-Type": "application/xml"})
