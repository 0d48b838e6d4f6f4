"""The reference names everything that a user can give, or be told."""

import re

import pytest

from crawler.config import DEFAULTS
from crawler.job.usage import LIST_PAGES, RETRY, names_in
from crawler.reporting.summary import RunSummary
from crawler.sources.tomlfile import FIELD_TABLES
from crawler.verdicts.failures import REASONS
from tests.support.processes import ROOT

SOURCE = "".join(path.read_text() for path in (ROOT / "crawler").rglob("*.py"))
REASONS_IN_CODE = re.findall(r'(?:Skip|SkippedUrl|FailedUrl)\("(\w+)"', SOURCE)
COMMANDS = [f"scrapy {path.stem}" for path in (ROOT / "crawler/commands").glob("[a-z]*.py")]
NAMES = {
    "arguments": [*names_in(LIST_PAGES), *names_in(RETRY), *(f"{t}.NAME" for t in FIELD_TABLES)],
    "settings": DEFAULTS,
    "reasons": [*REASONS, *REASONS_IN_CODE],
    "summary": RunSummary.__dataclass_fields__,
    "commands": COMMANDS,
}


@pytest.mark.parametrize("kind", NAMES)
def test_nothing_is_missing(kind):
    reference = (ROOT / "docs/reference.md").read_text()
    assert [name for name in NAMES[kind] if not re.search(rf"`{name}\b", reference)] == []


def test_help_lists_the_arguments_with_examples(work):
    shown = work.run("crawl", "list_pages", "--help")
    assert "  -a pages=1-200 " in shown
    assert all(f"-a {table}.NAME=" in shown for table in FIELD_TABLES)


def test_the_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for name, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not section or section in sections_of(target), f"{page.name}: {name}#{section}"


def sections_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
