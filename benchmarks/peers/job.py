"""The job that every crawler does: the same selectors, and the same items."""

from urllib.parse import urljoin

ITEMS = ".row"
FIELDS = {"name": "h2 a::text", "price": ".price::text", "link": "h2 a::attr(href)"}
NEXT = "a.next::attr(href)"


def first_urls(template, pages, case):
    """A chain starts from its first page. In the other cases all URLs are known."""
    last = 1 if case == "chain" else int(pages)
    return (template.format(page=page) for page in range(1, last + 1))


def items_by_parsel(url, page):
    for row in page.css(ITEMS):
        item = {"url": url, **{name: row.css(selector).get() for name, selector in FIELDS.items()}}
        yield item | {"link": urljoin(url, item["link"])}


def items_by_selectolax(url, text):
    from selectolax.lexbor import LexborHTMLParser

    for row in LexborHTMLParser(text).css(ITEMS):
        link, price = row.css_first("h2 a"), row.css_first(".price")
        address = urljoin(url, link.attributes["href"])
        yield {"url": url, "name": link.text(), "price": price.text(), "link": address}
