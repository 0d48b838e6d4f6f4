"""JSON and CSV, behind the same few questions as an HTML page."""

import csv
import io
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.extraction import ExtractionError
from crawler.extraction.css import Part
from crawler.extraction.fields import Field
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.links import LinkBase
from crawler.extraction.numbers import DATA, Notation
from crawler.extraction.remarks import Remarks, explain_json_miss
from crawler.extraction.selectors import Selector
from crawler.extraction.trees import Markup

_MARKUP = re.compile(r"\s*<[a-zA-Z!]")
# `li.item` is JMESPath too. These names are far more often tags than keys.
_TAG_FIRST = re.compile(
    r"(?:a|article|button|d[dlt]|div|figure|h\d|img|[ou]l|li|main|nav|p|section|span|t[dr]|table"
    r"|tbody)(?![\w-])"
)
_DELIMITERS = ",;\t|"
_NO_HEADER = re.compile(r"https?://.*|(?!(?:19|20)\d\d$)-?\d[\d.,]*|\d{4}-\d\d-\d\d.*")


class Json:
    """A parsed answer, shared by all its readers."""

    notation = DATA

    def __init__(self, value: Any) -> None:
        self.value = value

    @cached_property
    def markup(self) -> Markup | None:
        """The HTML that it carries for a script to insert. After the last rows that is empty."""
        pieces, waiting, has_room = [], [self.value], False
        while waiting:
            if isinstance(value := waiting.pop(), str):
                pieces += [value] if _MARKUP.match(value) else []
                has_room = has_room or not value.strip()
            elif isinstance(value, dict):
                waiting += reversed(value.values())
                has_room = has_room or "html" in value
            elif isinstance(value, list):
                waiting += reversed(value)
        if not (pieces or has_room):
            return None
        if rows := [piece for piece in pieces if Markup(piece).is_bare_rows]:
            # They come first, where they are given a table.
            others = [piece for piece in pieces if not Markup(piece).is_bare_rows]
            pieces = [*rows, "</table>", *others]
        return Markup("\n".join(pieces))


class Csv(Json):
    """A table of text, as a list with an object for each line."""

    def __init__(self, text: str, delimiter: str) -> None:
        self._text, self._delimiter = text, delimiter
        # Semicolons are the choice of languages whose decimal mark is the comma.
        self.notation = Notation() if delimiter == ";" else DATA

    @cached_property
    def value(self) -> list[dict[str, str | None]]:
        lines = _lines(self._text, self._delimiter)
        has_header = bool(lines) and not any(map(_NO_HEADER.fullmatch, lines[0]))
        header = lines.pop(0) if has_header else []
        _check_widths(lines, len(header))
        names: dict[str, None] = {}
        for column in range(max([len(header), *map(len, lines)])):
            name = " ".join("".join(header[column : column + 1]).split()) or f"column_{column + 1}"
            names[name if name not in names else f"{name}_{column + 1}"] = None
        return [dict(zip_longest(names, map(str.strip, line))) for line in lines]


def read_csv(text: str, media_type: str, url: str) -> Csv | None:
    """Return a text as a table, if it is said to be one or has as many cells on every line."""
    text = text.removeprefix("\ufeff")
    is_named = url.partition("?")[0].lower().endswith((".csv", ".tsv"))
    is_said = media_type.endswith(("csv", "separated-values"))
    if _MARKUP.match(text) or (not (is_said or is_named) and "html" in media_type and "</" in text):
        return None
    if stated := re.match(r"sep=(.)\r?\n", text):  # Excel's hint.
        return Csv(text[stated.end() :], stated[1])
    fits = {}
    for delimiter in _DELIMITERS:
        sample = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=delimiter)
        lines = list(islice(filter(None, sample), 50))
        if not lines or (width := len(lines[0])) < 2:
            continue
        alike = sum(len(line) == width for line in lines)
        # One line is a header with no rows, or a sentence such as "Sorry, try later".
        is_regular = alike > max(1, 0.8 * len(lines)) or (len(lines) == 1 and ", " not in text)
        if is_said or is_named or is_regular:
            fits[delimiter] = alike, width
    is_one_column = is_said or (is_named and "\n" in text.strip())
    best = max(fits, key=fits.__getitem__, default="," if is_one_column else None)
    return Csv(text, best) if best else None


def _lines(text: str, delimiter: str) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 9))
    # A quote that is never closed would swallow all later lines, and this last one with them.
    source = io.StringIO(f"{text}\nend", newline="")
    *lines, last = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    if last != ["end"]:
        raise ExtractionError("The response is not valid CSV: a quote is never closed.")
    lines = [line for line in lines if any(line)]
    is_unended = len(lines) > 2 and not text.endswith(("\n", "\r"))
    if is_unended and 1 < len(lines[-1]) < min(map(len, lines[:-1])):
        raise ExtractionError("The response is cut short: it ends in the middle of a line of CSV.")
    return lines


def _check_widths(lines: list[list[str]], width: int) -> None:
    """Among lines that fit the header, a longer one has a delimiter in a value with no quotes."""
    if 2 * sum(len(line) == width for line in lines) > len(lines):
        for number, line in enumerate(lines, 1):
            if any(line[width:]):
                raise ExtractionError(
                    f"The response is not valid CSV: row {number} has {len(line)} cells, and the "
                    f"header {width}, so its values have no certain columns."
                )


class JsonDocument:
    """Selectors are JMESPath. CSS and XPath apply to the HTML that the JSON carries, if any."""

    def __init__(self, url: str, content: Json, column_names: Sequence[str] = ()) -> None:
        self._url, self._content, self._column_names = url, content, column_names
        self.root, self.remarks = content.value, Remarks()
        self._holder_of_rows: HtmlDocument | None = None

    @cached_property
    def html(self) -> HtmlDocument | None:
        if self._error or not (markup := self._content.markup):
            return None
        document = HtmlDocument(self._url, markup, column_names=self._column_names)
        document.remarks = self.remarks
        return document

    def rows(self, selector: Selector) -> list[Any] | None:
        """None means that the list is absent, which is not the same as empty."""
        if html := self.html_for(selector, self.root):
            self._holder_of_rows = html
            return html.rows(selector)
        found = selector.in_json(self.root)
        if found is None and selector.xpath and self.html and (rows := self.html.rows(selector)):
            self._holder_of_rows = self.html
            return rows
        if found is None or _is_only_an_error(found):
            return None if self.root else []
        if found is False or found in ("", {}):  # How some APIs write an empty list.
            return []
        return found if isinstance(found, list) else [found]

    def whole(self, row: Any) -> dict[str, Any]:
        if isinstance(row, LexborNode | Part) and self.html:
            return self.html.whole(row)
        return dict(row) if isinstance(row, dict) else {"value": row}

    def value(self, field: Field, row: Any) -> Any:
        return self.column(field, [row])[0]

    def column(self, field: Field, rows: list[Any]) -> list[Any]:
        if rows and (html := self.html_for(field.selector, rows[0])):
            return html.column(field, [html.root if row is self.root else row for row in rows])
        found = [self._find(field.selector, row) for row in rows]
        cells = [one if field.options.all and isinstance(one, list) else [one] for one in found]
        return field.values(cells, self.remarks.doubts[field.name], self._content.notation)

    def links(self, selector: Selector, row: Any) -> list[str]:
        if html := self.html_for(selector, row):
            return html.links(selector, html.root if row is self.root else row)
        found = self._find(selector, row)
        values = found if isinstance(found, list) else [found]
        return [self._base.resolve(value) for value in values if value and isinstance(value, str)]

    def labelled_links(self, selector: Selector) -> list[tuple[str, str]]:
        if html := self.html_for(selector, self.root):
            return html.labelled_links(selector)
        return [(link, link) for link in self.links(selector, self.root)]

    def shows(self, selector: Selector) -> bool:
        html = self.html_for(selector, self.root)
        return html.shows(selector) if html else True

    def next_link(self, selector: Selector | None) -> str | None:
        """Return the value as it stands, because it may be a cursor."""
        if html := self.html_for(selector, self.root) if selector else self._holder_of_rows:
            return html.next_link(selector)
        found = selector.in_json(self.root) if selector else None
        return None if found is None or found is False or found == "" else str(found)

    def explain_miss(self, selector: Selector, rows: list[Any] | None = None) -> str:
        if not rows and (error := self._error):
            return f"The answer says: {error!r:.300}"
        if html := self.html_for(selector, rows[0] if rows else self.root):
            return html.explain_miss(selector, rows)
        return explain_json_miss(selector, rows or [self.root])

    def warning_signs(self) -> list[str]:
        return ["an error"] if self._error else []

    def _find(self, selector: Selector, row: Any) -> Any:
        return selector.in_json(row)

    def html_for(self, selector: Selector, row: Any) -> HtmlDocument | None:
        """Return the HTML, if that is where a selector is meant to look in a row or the answer."""
        if isinstance(row, LexborNode | Part):
            return self.html
        if row is not self.root or not selector.xpath:
            return None
        if not selector.is_jmespath or ">" in selector.text:  # In JMESPath that would compare.
            return self.html
        tag = _TAG_FIRST.match(selector.text)
        return self.html if tag and not (isinstance(row, dict) and tag[0] in row) else None

    @cached_property
    def _base(self) -> LinkBase:
        return LinkBase(self._url)

    @property
    def _error(self) -> Any:
        if not isinstance(self.root, dict):
            return None
        inner = next(filter(_is_only_an_error, self.root.values()), None)
        return self.root.get("errors") or self.root.get("error") or inner


class CsvDocument(JsonDocument):
    """`items=@` gives the lines. In a line, a selector is a header, or JMESPath."""

    html = None

    def _find(self, selector: Selector, row: Any) -> Any:
        name = selector.column.header if selector.column else selector.text
        if isinstance(row, dict) and (name in row or not selector.is_jmespath):
            return row.get(name)
        return selector.in_json(row)


class ScriptRowsDocument(HtmlDocument):
    """An HTML page whose rows are JSON in a script. Within a row, selectors are JMESPath."""

    @cached_property
    def _json(self) -> JsonDocument:
        document = JsonDocument(self._url, Json({}))
        document.remarks = self.remarks
        return document

    def whole(self, row: Any) -> dict[str, Any]:
        return self._json.whole(row.value)

    def column(self, field: Field, rows: list[Any]) -> list[Any]:
        if rows and isinstance(rows[0], Part):
            return self._json.column(field, [row.value for row in rows])
        return super().column(field, rows)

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
