"""Selectors over a page, without a crawl."""

from crawler.detection.paging.headers import linked
from crawler.extraction.page import Page
from crawler.job.job import Job

URL = "http://a.test/shop/list?page=1"


def extractor(**arguments):
    named = {name.replace("__", "."): value for name, value in arguments.items() if value}
    return Job.of({"url": URL, **named}).extractor


def listing(html, encoding="utf-8", **arguments):
    return extractor(**arguments).listing(Page(URL, html, False, encoding), paging=True)


def column(html, items, field=None):
    rows = listing(html, items=items, field__text=field).rows
    return [row.values["text"] for row in rows]


def next_in_link_header(url, lines):
    return linked(
        Page(url, "", False, headers={"link": b", ".join(lines).decode("latin-1")}), "next"
    )
