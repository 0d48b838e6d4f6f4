"""What is on a page: its lists, the rows of one, and its next page."""

import shlex
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w

from crawler.common.calls import Call
from crawler.common.options import as_options, program
from crawler.common.urls import without_password
from crawler.detection.choice import selectors_of, why_no_list_page
from crawler.detection.paging.next_call import find_next_call
from crawler.detection.paging.next_page import NextPage, find_next_page
from crawler.detection.table import Table
from crawler.detection.tables import find_tables, why_no_table
from crawler.extraction import ExtractionError
from crawler.extraction.page import Page
from crawler.fetched import Fetched
from crawler.files.store import FileStore
from crawler.forms.form import Form, find_forms
from crawler.job.arguments import RECIPE_VERSION
from crawler.job.job import Job
from crawler.job.source import Source
from crawler.ledger.database import Ledger
from crawler.listing.driver import Driver
from crawler.listing.reader import Reader
from crawler.sources.pages import is_template
from crawler.tasks import Task


@dataclass
class Findings:
    url: str
    start_url: str  # For `url=`. Empty for a saved page whose address is unknown.
    tables: list[Table] = field(default_factory=list)
    table: Table | None = None
    rows: list[dict[str, Any]] = field(default_factory=list)
    why_no_list: str = ""
    next_page: NextPage = field(default_factory=NextPage)
    forms: list[dict[str, Any]] = field(default_factory=list)
    given: dict[str, Any] = field(default_factory=dict)  # Headers and the like, without secrets.
    request: dict[str, Any] = field(default_factory=dict)  # What `--render` found the list to need.

    @property
    def next_selector(self) -> str | None:
        return (self.next_page.selector or "auto") if self.next_page.url else None

    def as_json(self) -> dict[str, Any]:
        return {
            "url": self.url,
            "items": self.table.items if self.table else None,
            "fields": self.table.fields if self.table else {},
            "next": self.next_selector,
            "next_url": self.next_page.url and without_password(self.next_page.url),
            "rows": self.rows,
            "forms": self.forms,
            "notes": [note for note in (self.why_no_list, self.next_page.obstacle) if note],
            **({"arguments": self.arguments()} if self.request and self.table else {}),
        }

    def arguments(self) -> dict[str, str]:
        assert self.table
        paging = {"next": self.next_selector} if self.next_selector else {}
        if is_template(self.start_url):
            paging = {"pages": "1-"}
        start = (
            self.request if "url" in self.request else {"url": self.start_url or "URL", **paging}
        )
        selectors = {} if "items" in self.request else selectors_of(self.table)
        return {"url": start["url"], **self.given, **start, **self.request, **selectors}

    def command(self) -> str:
        return shlex.join([program(), "crawl", "list_pages", *as_options(self.arguments())])

    def recipe(self) -> str:
        assert self.table
        arguments = self.arguments().items()
        plain = {n: v for n, v in arguments if n != "url" or self.start_url}
        plain = {name: value for name, value in plain.items() if not name.startswith("field.")}
        fields = {} if "items" in self.request else {"field": self.table.fields}
        return tomli_w.dumps({"version": RECIPE_VERSION, **plain, **fields})


def inspect_page(fetched: Fetched, given_url: str | None, number: int | None) -> Findings:
    """`number` picks one of the page's lists, from 1. `given_url` is as the user wrote it."""
    url = without_password(fetched.url)
    # In an address that is not the user's own, braces must not become variables.
    literal = url.replace("{", "%7B").replace("}", "%7D") if url.startswith("http") else ""
    findings = Findings(url, without_password(given_url) if given_url else literal)
    if (page := fetched.page) is None:
        findings.why_no_list = "It is not text."
        return findings
    page.url = url
    try:
        findings.next_page = _next_page(page, fetched.asked)
        findings.forms = list(map(_described, find_forms(page)))
        findings.tables = tables = find_tables(page)
        if not tables:
            findings.why_no_list = why_no_table(page)
        elif number is None:
            findings.why_no_list = why_no_list_page(page, tables[0])
        elif number > len(tables):
            findings.why_no_list = f"There is no list {number}."
        if not findings.why_no_list:
            table = tables[(number or 1) - 1]
            findings.table, findings.rows = table, _rows_of(table, fetched)
    except ExtractionError as error:
        findings.why_no_list = str(error)
    return findings


def _next_page(page: Page, asked: Call) -> NextPage:
    """What is no link, such as a postback or a header, has no selector but `auto`."""
    link, call = find_next_page(page), find_next_call(page, asked, None)
    return NextPage(call.url) if call and (call.url != link.url or call.body) else link


def _described(form: Form) -> dict[str, Any]:
    """Hidden fields are sent as they are, and their values may be secrets."""
    fields = [
        {"name": f.name, "type": f.kind, "options": [option.value for option in f.options]}
        for f in form.fields.values()
        if f.kind != "hidden"
    ]
    action = without_password(form.action)
    return {"selector": form.selector, "method": form.method, "action": action, "fields": fields}


def _rows_of(table: Table, fetched: Fetched) -> list[dict[str, Any]]:
    """Read the page as a crawl with these selectors would, and leave out the page's own URL."""
    source = Source(Job.of(selectors_of(table)), {})
    with closing(Ledger(None)) as ledger:
        reader = Reader(source, ledger, FileStore(Path()), Driver())
        items = reader.read(Task(fetched.asked), fetched).outputs
    return [dict(list(item.items())[1:]) for item in items if isinstance(item, dict)]
