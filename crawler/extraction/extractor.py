"""What to take from a list page and from its detail pages."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple

from crawler.common.calls import Call
from crawler.extraction import ExtractionError, looks, markers, repeats
from crawler.extraction.documents import JsonDocument
from crawler.extraction.fields import Field
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.looks import Look
from crawler.extraction.non_records import count_masks, places_of_blanks, places_of_records
from crawler.extraction.page import Page
from crawler.extraction.remarks import Details, Doubt, Remarks
from crawler.extraction.repeats import Fingerprint
from crawler.extraction.selectors import Selector
from crawler.extraction.types import Type
from crawler.extraction.xml_document import XmlDocument
from crawler.pacing.suspicion import words_of


class Row(NamedTuple):
    values: dict[str, Any]
    link: str | None = None


@dataclass
class Listing:
    rows: list[Row]
    miss: str = ""  # If `items` matched nothing, a sentence on what came nearest.
    says_empty: bool = False
    had_rows: bool = False  # Beside that notice, so they are taken for suggestions.
    masks: int = 0  # Rows that are all the same, where each should lead to a page of its own.
    remarks: Remarks | None = None
    # Only when paging.
    next: str | None = None
    next_miss: str = ""
    next_step: str = ""  # In the browser.
    more: bool | None = None
    is_more_stated: bool = False
    total: int | None = None
    cursor: Any = None
    is_list_absent: bool = False
    # What detection adds: the request that `next` stands for, and the site's claims.
    next_call: Call | None = None
    first_row: int | None = None
    unshown: int = 0  # Of the rows that it says it has.
    page: int | None = None
    last_page: int | None = None
    link: str | None = None  # To the next page, whatever the job's own way on.
    links_on: bool = False
    unfollowed: str = ""
    is_later_address: bool = False  # Its URL names some page after the first.
    look: Look = Look()  # noqa: RUF009  A tuple.
    digests: Sequence[str] = ()  # To know the rows if they come again.
    fingerprint: Fingerprint = Fingerprint()  # noqa: RUF009


@dataclass(frozen=True)
class Extractor:
    items: Selector | None = None
    fields: tuple[Field, ...] = ()
    follow: Selector | None = None
    details: tuple[Field, ...] = ()
    next: Selector | None = None
    more: Field | None = None
    total: Field | None = None
    empty: Field | None = None
    cursor: Field | None = None  # `next`, where its value goes into a template.
    lists: Selector | None = None
    key_types: tuple[tuple[str, Type], ...] = ()  # For rows that are taken whole.
    takes_all: bool = False  # The fields leave no value over, so a row's text tells nothing more.

    def __post_init__(self) -> None:
        in_row = [self.follow, *(field.selector for field in self.fields)]
        if self.items and self.items.into_json:
            if wrong := [s.text for s in in_row if s and not s.is_jmespath]:
                raise ExtractionError(f"The rows are JSON, but {wrong[0]!r} is not JMESPath")
            in_row = []
        if self.items and self.items.text == "@":
            in_row = []  # The header of a CSV may look like CSS.
        # `next` and the like may differ from the rows: JSON may carry those as HTML.
        for group in ([self.items, *in_row], [field.selector for field in self.details]):
            only_html = [s.text for s in group if s and not s.is_jmespath]
            only_json = [s.text for s in group if s and not s.xpath]
            if only_html and only_json:
                raise ExtractionError(
                    f"{only_json[0]!r} is not valid CSS, and {only_html[0]!r} is not valid "
                    "JMESPath: they cannot both apply to one page"
                )

    @property
    def wants_rows(self) -> bool:
        return bool(self.items or self.fields or self.follow)

    @property
    def column_types(self) -> dict[str, str]:
        """Say which columns hold a "number" or a "date"."""
        kinds = {name: declared.kind for name, declared in self.key_types}
        for field in (*self.fields, *self.details):
            if field.date or field.options.number:
                kinds[field.name] = "date" if field.date else "number"
        return {name: kind for name, kind in kinds.items() if kind != "text"}

    def listing(self, page: Page, paging: bool) -> Listing:
        document = page.parse(self.items)
        if self.items and (flag := markers.partial_flag(document.root)):
            raise ExtractionError(f"The site says that this answer lacks rows: {flag} is true.")
        nodes = document.rows(self.items) if self.items else [document.root]
        rows = self._rows(document, nodes or [], paging)
        blanks: set[int] = set()
        if nodes and self.items:
            records = _records_of(rows)
            if blanks := places_of_blanks(records, nodes, document.whole):
                shown = [n for n in range(len(rows)) if n not in blanks]
                nodes, rows, records = _at(shown, nodes), _at(shown, rows), _at(shown, records)
            places = places_of_records(records, nodes, partial(_header, document))
            if len(places) < len(rows):
                nodes, rows = _at(places, nodes), _at(places, rows)
        listing = Listing(rows, remarks=_remarks(document, page, self.items, self.fields, rows))
        if self.items and not rows:
            listing.miss = document.explain_miss(self.items)
        if paging:
            self._read_for_paging(listing, document, nodes, page)
        elif self.items:
            cells = [
                [cell for cell in row.values() if cell is not None] for row in _records_of(rows)
            ]
            listing.digests = (repeats.digest(cells),)
            # With a link or an id in each row, only those that may be pinned need their text read.
            columns = _columns_of(rows)
            top = (nodes or [])[: repeats.MOST_PINNED if repeats.have_keys(columns) else None]
            self._note_marks(listing, columns, top, map(_text, map(document.whole, top)))
        if blanks:
            listing.look = listing.look._replace(has_blanks=True)
        self._read_markers(listing, document)
        # Last, because a repeated page is known by its text, and "an hour ago" moves.
        values = [row.values for row in listing.rows]
        _read_types(self.fields, self.key_types, values, page, document.remarks)
        if values:
            for name in dict(self.key_types).keys() - {field.name for field in self.details}:
                document.remarks.typed_keys[name] = any(name in row for row in values) or None
        return listing

    def detail(self, page: Page) -> Details:
        document = page.parse()
        values = Details({f.name: document.value(f, document.root) for f in self.details})
        values.remarks = _remarks(document, page, None, self.details, [Row(values)])
        _read_types(self.details, (), [values], page, values.remarks)
        return values

    def categories(self, page: Page) -> dict[str, str]:
        """Return the links that `lists` selects, each with its text."""
        assert self.lists
        document = page.parse()
        found: dict[str, str] = {}
        for link, text in document.labelled_links(self.lists):
            found[link] = found.get(link) or text  # A picture may lead there first.
        if not found:
            raise ExtractionError(f"lists matches no link. {document.explain_miss(self.lists)}")
        return found

    def _rows(
        self, document: HtmlDocument | JsonDocument, nodes: list[Any], paging: bool
    ) -> list[Row]:
        names = [field.name for field in self.fields]
        columns = [document.column(field, nodes) for field in self.fields]
        records = list(map(dict, map(zip, repeat(names), zip(*columns, strict=True))))
        if not self.items:
            values = records[0] if records else {}
            if self.follow:
                links = document.links(self.follow, nodes[0])
                return [Row(values, link) for link in dict.fromkeys(links)]
            is_blank = paging and all(value in (None, []) for value in values.values())
            return [] if is_blank else [Row(values)]
        records = records or [document.whole(node) for node in nodes]
        if not (follow := self.follow):
            return list(map(Row, records))
        firsts = (next(iter(document.links(follow, node)), None) for node in nodes)
        return list(map(Row, records, firsts))

    def _read_markers(self, listing: Listing, document: HtmlDocument | JsonDocument) -> None:
        more, empty = (field and _flag_in(document, field) for field in (self.more, self.empty))
        total, listing.cursor = (
            field and document.value(field, document.root) for field in (self.total, self.cursor)
        )
        listing.more = markers.is_true(more) if self.more else None
        listing.is_more_stated, listing.total = more is not None, markers.total_in(total)
        # Many a page has its notice all the time, and hides it while there are rows.
        if (
            self.empty
            and markers.is_true(empty)
            and (not listing.rows or document.shows(self.empty.selector))
        ):
            listing.had_rows = bool(self.items and listing.rows)
            listing.rows, listing.says_empty = [], True

    def _read_for_paging(
        self,
        listing: Listing,
        document: HtmlDocument | JsonDocument,
        nodes: list[Any] | None,
        page: Page,
    ) -> None:
        rows, signs = listing.rows, document.warning_signs()
        selected = (nodes or []) if self.items else []
        listing.next = document.next_link(self.next)
        if self.next and listing.next is None:
            listing.next_miss = document.explain_miss(self.next)
        if isinstance(document, JsonDocument):
            listing.look = looks.look_of_json(document.root, signs)
            key = re.split(r"[^\w-]", self.items.text.strip('"'))[0] if self.items else ""
            listing.is_list_absent = nodes is None and (key not in listing.look.keys or bool(signs))
        else:
            is_xml, found = isinstance(document, XmlDocument), nodes if self.items else None
            listing.look = looks.look_of_markup(page.text, found or (), signs, is_xml=is_xml)
            if self.items and len(selected) == 1 and not document.shows(self.items):
                listing.look = listing.look._replace(has_hidden_row_only=True)
            # A notice is the only row, or stands under a header.
            last = _text(document.whole(selected[-1])) if len(selected) in (1, 2) else ""
            if last and _is_notice(last, rows[-1].values):
                listing.rows = rows[:-1]
            elif len(self.fields) > 1 and len(selected) == 1 and looks.is_one_cell(selected[0]):
                listing.rows = []
            elif not self.wants_rows and len(page.text) < 100_000:
                listing.says_empty = _is_notice(words_of(page.text), {})
        if nodes and getattr(nodes[0], "tag", "") == "tr":
            listing.look = listing.look._replace(columns=_header(document))
        if self.wants_rows:
            self._note_digests(listing, rows, selected, map(document.whole, selected))
        else:
            listing.digests = repeats.digest(page.text), repeats.loose_digest([page.text], [])

    def _note_digests(
        self, listing: Listing, rows: list[Row], nodes: list[Any], wholes: Iterable[dict[str, Any]]
    ) -> None:
        columns, exact = _columns_of(rows), []
        texts: Iterable[str] = map(_text, wholes)
        if not self.takes_all:
            # Ledgers of version 1 have only this digest, and no choice of `auto`.
            wholes = list(wholes)
            exact = [repeats.digest((rows, wholes) if self.items else rows)]
            texts = list(map(_text, wholes))
        values = repeats.lines_of(list(columns.values()), " ")
        listing.digests = (*exact, repeats.loose_digest(values, texts))
        self._note_marks(listing, columns, nodes, texts)

    def _note_marks(
        self, listing: Listing, columns: repeats.Columns, nodes: list[Any], texts: Iterable[str]
    ) -> None:
        texts = [] if self.takes_all else list(texts)
        marks = Fingerprint.of(columns, texts, len(listing.rows))
        if marks.has_keys and self.items:
            marks = marks.with_verbatim([(*row.values.values(), row.link) for row in listing.rows])
        listing.fingerprint = marks = marks if self.items else marks._replace(has_keys=False)
        if len(set(marks.rows)) == len(marks.rows) > 1:
            filled = [name for name, cells in columns.items() if name and all(cells)]
            has_own_texts, has_one_text = repeats.variety_of(columns, texts)
            listing.look = listing.look._replace(
                filled=filled[: looks.MOST_FILLED],
                has_own_texts=has_own_texts,
                has_one_text=has_one_text,
            )
        elif nodes:
            listing.masks = count_masks(marks.rows, columns, nodes)


def _at(places: Sequence[int], things: list[Any]) -> list[Any]:
    return [things[place] for place in places]


def _header(document: HtmlDocument | JsonDocument) -> list[str]:
    html = document.html if isinstance(document, JsonDocument) else document
    return html.column_names() if html else []


def _columns_of(rows: list[Row]) -> repeats.Columns:
    return repeats.columns_of(_records_of(rows))


def _records_of(rows: list[Row]) -> list[dict[str, Any]]:
    return [values | {"": link} if link else values for values, link in rows]


def _text(whole: dict[str, Any]) -> str:
    return " ".join([str(value) for value in whole.values() if value is not None])


def _flag_in(document: HtmlDocument | JsonDocument, field: Field) -> Any:
    """An element without text still counts by being there, but JSON's "" means no."""
    value = document.value(field, document.root)
    if value == "" and isinstance(document, JsonDocument):
        return bool(document.html_for(field.selector, document.root))
    return value


def _is_notice(text: str, values: dict[str, Any]) -> bool:
    """A row that has all its values may go on to say "0 items available"."""
    is_full = len(values) > 1 and None not in values.values()
    said = text.partition(". ")[0] if is_full else text
    return len(text) <= looks.SHORT and looks.says_nothing_found(said)


def _read_types(
    fields: Sequence[Field],
    key_types: Sequence[tuple[str, Type]],
    rows: Sequence[dict[str, Any]],
    page: Page,
    remarks: Remarks,
) -> None:
    """Convert the cells in place. A field's numbers are read earlier, with their markup."""
    types = [*key_types, *((field.name, field.date) for field in fields if field.date)]
    if not types:
        return
    now, language = page.site_time, page.language
    required = {field.name for field in fields if field.options.required}
    for name, declared in types:
        doubts = remarks.doubts[name]
        # The rows of a page with `follow` and no `items` share their values.
        holders = list({id(values): values for values in rows if name in values}.values())
        cells = declared.read_column([values[name] for values in holders], now, language, doubts)
        for values, cell in zip(holders, cells, strict=True):
            if declared.kind == "date" and cell and not re.search(r"\d{4}", str(values[name])):
                remarks.ages.append((name, cell, values[name]))
            values[name] = cell
            if name in required and not cell:
                text = doubts[-1] if doubts else ""
                advice = f" {text.advice}" if isinstance(text, Doubt) else ""
                raise ExtractionError(
                    f"The required field {name!r} is not clearly a date: {text[:80]!r}.{advice}"
                )


def _remarks(
    document: HtmlDocument | JsonDocument,
    page: Page,
    items: Selector | None,
    fields: Sequence[Field],
    rows: list[Row],
) -> Remarks:
    for field in fields:
        if rows and all(row.values[field.name] in (None, []) for row in rows):
            document.remarks.misses[field.name] = partial(_explain_miss, page, items, field)
    return document.remarks


def _explain_miss(page: Page, items: Selector | None, field: Field) -> str:
    document = page.parse(items)
    rows = document.rows(items) if items else None
    bare = Field.parse(field.name, field.selector.text)
    for row in rows or [document.root]:
        if field.regex and (text := document.value(bare, row)):
            return f"The selector finds {text!r:.80}, but the regex does not match that."
    return document.explain_miss(field.selector, rows)
