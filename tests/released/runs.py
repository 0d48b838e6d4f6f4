"""The stored runs: their commands, the rows that they should give, and what went wrong in each."""

from dataclasses import dataclass, field
from pathlib import Path

from tests.released.shop import URL, products

HERE = Path(__file__).parent
FIELDS = {"items": ".product", "field.name": "h2", "field.price": ".price"}
DETAILS = {"follow": "h2 a", "detail.sku": ".sku"}
OPEN_RANGE = {"url": URL + "/list/tools?page={page}", "pages": "1-", **FIELDS, **DETAILS}
CURSOR = {"url": URL + "/api", "items": "results", "next": "cursor", "cursor": "after"}
CURSOR |= {"field.name": "name", "field.price": "price"}
SITEMAP = {"sitemap": URL + "/sitemap/index.xml", "field.name": "h1", "field.price": ".price"}


@dataclass
class Run:
    version: int
    name: str
    arguments: dict
    products: list
    trouble: list  # The requests that failed, or were never answered before the kill.
    retried: list = field(default_factory=list)  # As `trouble`, but after one answer of 500.
    name_column: str = "name"
    code_selector: str = "::attr(data-code)"  # For a column that the run did not take.

    def __str__(self):
        return f"{self.version}-{self.name}"

    def folder(self, state):
        return HERE / f"version-{self.version}" / self.name / state


RUNS = [
    Run(
        1,
        "open-range",
        OPEN_RANGE,
        products("tools"),
        trouble=["/list/tools?page=8", "/moved/tools-2-0"],
        retried=["/item/tools-4-2"],
    ),
    Run(
        1,
        "next",
        {"url": URL + "/list/tea", "next": "a.next", **FIELDS, **DETAILS},
        products("tea"),
        trouble=["/moved/tea-2-0"],
        retried=["/list/tea?page=4"],
    ),
    Run(1, "cursor", CURSOR, products("tea"), trouble=["/api?after=c3"]),
    Run(
        1, "sitemap", SITEMAP, products("tea", "coffee"), ["/sitemap/coffee.xml", "/moved/tea-2-0"]
    ),
    Run(
        2,
        "auto",
        {"url": URL + "/list/tea", "items": "auto", "next": "auto", "key": "link"},
        products("tea"),
        trouble=[],
        retried=["/list/tea?page=4"],
        name_column="title",
    ),
    Run(
        2,
        "open-range",
        OPEN_RANGE | {"field.manual": ".manual::attr(href)", "download": "manual", "key": "name"},
        products("tools"),
        trouble=["/list/tools?page=8", "/moved/tools-2-0", "/manual/tools-3-1.pdf"],
        retried=["/item/tools-4-2"],
    ),
    Run(2, "closed-range", {"recipe": "recipe.toml"}, products("tea"), ["/list/tea?page=4"]),
    Run(
        2,
        "searches",
        {"url": URL + "/search", "form.q": "{q}", "form.page": "{page}", "pages": "1-"}
        | {"each.q": "tea,cocoa,coffee", "key": "name", **FIELDS},
        products("tea", "coffee"),
        trouble=["/search q=tea&page=4"],
        retried=["/search q=coffee&page=1"],
    ),
    Run(
        2,
        "cursor",
        CURSOR
        | {"url": URL + "/private", "header.Authorization": "Bearer ${TOKEN}", "key": "name"},
        products("tea"),
        trouble=["/private?after=c3"],
        code_selector="code",
    ),
    Run(
        2,
        "lists",
        {"url": URL + "/", "lists": "nav a", "next": "a.next", "key": "name", **FIELDS, **DETAILS},
        products("tea", "coffee"),
        trouble=["/list/tea?page=4", "/moved/tea-2-0"],
        retried=["/list/coffee"],
    ),
    Run(
        2,
        "sitemap",
        SITEMAP | {"key": "name"},
        products("tea", "coffee"),
        trouble=["/sitemap/coffee.xml", "/moved/tea-2-0"],
        code_selector=".sku::attr(data-code)",
    ),
]
