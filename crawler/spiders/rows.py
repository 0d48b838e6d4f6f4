"""The items that `list_pages` makes of responses."""

from collections.abc import Sequence
from typing import Any

from scrapy.http import Response, TextResponse

from crawler.common.urls import without_password
from crawler.core import meta
from crawler.core.arrival import arrival_of
from crawler.extraction.extractor import Row
from crawler.extraction.fields import Field
from crawler.extraction.page import Page
from crawler.extraction.titles import title_of


def text_page(response: Response) -> Page | None:
    if not isinstance(response, TextResponse):
        return None
    kind = (response.headers.get("Content-Type") or b"").partition(b";")[0].strip().lower()
    fetched_at = arrival_of(response)
    return Page(response.url, response.text, kind.endswith(b"json"), response.encoding, fetched_at)


def plain_fields(response: Response) -> dict[str, Any]:
    if not isinstance(response, TextResponse):
        return {"status": response.status, "len": len(response.body), "title": None}
    return {"status": response.status, "len": len(response.text), "title": title_of(response.text)}


def row_items(
    response: Response,
    rows: Sequence[Row],
    columns: dict[str, Any],
    details: Sequence[Field],
    *,
    keep: bool,
) -> list[dict[str, Any]]:
    url = without_password(response.meta.get(meta.INPUT_URL) or meta.first_url(response))
    items = []
    for values, link in rows:
        if columns:
            values = with_columns(values, columns, details)
        item = {"page_url" if "url" in values else "url": url, **values}
        items.append(_with_source(item, response) if keep and not link else item)
    return items


def with_columns(
    values: dict[str, Any], columns: dict[str, Any], details: Sequence[Field] = ()
) -> dict[str, Any]:
    """Add the search's columns. One that is named as a value or a detail becomes `input_NAME`."""
    taken = {*values, *(field.name for field in details)}
    return {f"input_{n}" if n in taken else n: v for n, v in columns.items()} | values


def without_details(
    item: dict[str, Any], link: str | None, details: Sequence[Field]
) -> dict[str, Any]:
    """For a row whose link is missing, or may not be followed."""
    blanks = {field.name: None for field in details if field.name not in item}
    return {**item, "detail_url": link, **blanks}


def with_details(
    item: dict[str, Any], response: Response, values: dict[str, Any], *, keep: bool
) -> dict[str, Any]:
    """A detail replaces the row's field of the same name, unless it is missing."""
    merged = {**item, "detail_url": without_password(meta.first_url(response))}
    merged |= {name: v for name, v in values.items() if v is not None or name not in merged}
    return _with_source(merged, response) if keep else merged


def has_any_value(values: dict[str, Any]) -> bool:
    return any(value not in (None, []) for value in values.values())


def _with_source(item: dict[str, Any], response: Response) -> dict[str, Any]:
    """A column that is named `text` makes way, and becomes `row_text`."""
    columns = {"row_text" if name == "text" else name: value for name, value in item.items()}
    return columns | {"text": response.text if isinstance(response, TextResponse) else None}
