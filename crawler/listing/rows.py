"""The items that rows become: with their page's URL, their search and their details."""

from collections.abc import Sequence
from typing import Any

from crawler.common.calls import with_columns
from crawler.common.urls import without_password
from crawler.extraction.extractor import Row
from crawler.extraction.fields import Field
from crawler.extraction.titles import title_of
from crawler.fetched import Fetched
from crawler.tasks import Task

Item = dict[str, Any]


def plain_fields(fetched: Fetched) -> Item:
    if (page := fetched.page) is None:
        return {"status": fetched.status, "len": len(fetched.body), "title": None}
    return {"status": fetched.status, "len": len(page.text), "title": title_of(page.text)}


def row_items(
    task: Task, fetched: Fetched, rows: Sequence[Row], details: Sequence[Field], *, keep: bool
) -> list[Item]:
    url, columns, items = without_password(task.call.url), task.columns, []
    for values, link in rows:
        if columns:
            values = with_columns(values, columns, [field.name for field in details])
        item = {"page_url" if "url" in values else "url": url, **values}
        items.append(_with_source(item, fetched) if keep and not link else item)
    return items


def without_details(item: Item, link: str | None, details: Sequence[Field]) -> Item:
    """For a row whose link is missing, or may not be followed."""
    blanks = {field.name: None for field in details if field.name not in item}
    return {**item, "detail_url": link, **blanks}


def with_details(item: Item, url: str, fetched: Fetched, values: Item, *, keep: bool) -> Item:
    """A detail replaces the row's field of the same name, unless it is missing."""
    merged = {**item, "detail_url": url}
    merged |= {name: v for name, v in values.items() if v is not None or name not in merged}
    return _with_source(merged, fetched) if keep else merged


def _with_source(item: Item, fetched: Fetched) -> Item:
    """A column that is named `text` makes way, and becomes `row_text`."""
    columns = {"row_text" if name == "text" else name: value for name, value in item.items()}
    return columns | {"text": fetched.page.text if fetched.page else None}
