"""An HTML page and a JSON response, behind the same few questions."""

from functools import cached_property
from typing import Any

from crawler.extraction.css import Part
from crawler.extraction.fields import Field
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.links import LinkBase
from crawler.extraction.remarks import Remarks, explain_json_miss
from crawler.extraction.selectors import Selector


class JsonDocument:
    def __init__(self, url: str, root: Any) -> None:
        self._base, self.root = LinkBase(url), root
        self.remarks = Remarks()

    def rows(self, selector: Selector) -> list[Any] | None:
        """None means that the list is absent, which is not the same as empty."""
        found = selector.in_json(self.root)
        if found is None or _is_only_an_error(found):
            return None if self.root else []
        if found is False or found in ("", {}):  # How some APIs write an empty list.
            return []
        return found if isinstance(found, list) else [found]

    def whole(self, row: Any) -> dict[str, Any]:
        return dict(row) if isinstance(row, dict) else {"value": row}

    def value(self, field: Field, row: Any) -> Any:
        found = field.selector.in_json(row)
        matches = found if field.options.all and isinstance(found, list) else [found]
        return field.value(matches, self.remarks.doubts[field.name])

    def column(self, field: Field, rows: list[Any]) -> list[Any]:
        return [self.value(field, row) for row in rows]

    def links(self, selector: Selector, row: Any) -> list[str]:
        found = selector.in_json(row)
        values = found if isinstance(found, list) else [found]
        return [self._base.resolve(value) for value in values if value and isinstance(value, str)]

    def labelled_links(self, selector: Selector) -> list[tuple[str, str]]:
        return [(link, link) for link in self.links(selector, self.root)]

    def shows(self, selector: Selector) -> bool:
        return True

    def next_link(self, selector: Selector | None) -> str | None:
        """Return the value as it stands, because it may be a cursor."""
        found = selector.in_json(self.root) if selector else None
        return None if found is None or found is False or found == "" else str(found)

    def explain_miss(self, selector: Selector, rows: list[Any] | None = None) -> str:
        if not rows and (error := self._error):
            return f"The answer says: {error!r:.300}"
        return explain_json_miss(selector, rows or [self.root])

    def warning_signs(self) -> list[str]:
        return ["an error"] if self._error else []

    @property
    def _error(self) -> Any:
        if not isinstance(self.root, dict):
            return None
        inner = next(filter(_is_only_an_error, self.root.values()), None)
        return self.root.get("errors") or self.root.get("error") or inner


class ScriptRowsDocument(HtmlDocument):
    """An HTML page whose rows are JSON in a script. Within a row, selectors are JMESPath."""

    @cached_property
    def _json(self) -> JsonDocument:
        document = JsonDocument(self._url, None)
        document.remarks = self.remarks
        return document

    def whole(self, row: Any) -> dict[str, Any]:
        return self._json.whole(row.value)

    def value(self, field: Field, row: Any) -> Any:
        is_json = isinstance(row, Part)
        return self._json.value(field, row.value) if is_json else super().value(field, row)

    def links(self, selector: Selector, row: Any) -> list[str]:
        is_json = isinstance(row, Part)
        return self._json.links(selector, row.value) if is_json else super().links(selector, row)

    def explain_miss(self, selector: Selector, rows: list[Any] | None = None) -> str:
        if rows:
            return explain_json_miss(selector, [row.value for row in rows])
        return super().explain_miss(selector)


def _is_only_an_error(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and bool(value.get("error") or value.get("errors"))
        and value.keys() <= {"error", "errors", "message", "code", "status"}
    )
