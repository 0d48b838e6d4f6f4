"""Checks chosen selectors against a later HTML page, and widens them to what they leave over."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import Any

from selectolax.lexbor import LexborNode

from crawler.detection.column_names import OLD_PRICE, unique
from crawler.detection.columns import kind_of
from crawler.detection.doubts import NEVER_CLOSED, are_never_closed, lines_without_link
from crawler.detection.edges import have_stray_edges, trimmed, untrimmed
from crawler.detection.elements import (
    LONGEST_LINE,
    TEXT,
    USUAL,
    Element,
    Root,
    as_built,
    read_elements,
    spread,
)
from crawler.detection.featured import lookalikes, says_no_results, suggesting_class, suggestions
from crawler.detection.groups import Grid, Group, cells_of, span_of
from crawler.detection.html_tables import fields_of, html_tables
from crawler.detection.line_order import (
    BY_PLACE,
    lines_of,
    moved,
    with_moved_lines,
    with_unplaced_lines,
)
from crawler.detection.ranking import Regions
from crawler.detection.selectors import select_rows
from crawler.extraction import ExtractionError
from crawler.extraction.css import ancestry
from crawler.extraction.fields import Field
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.selectors import Selector

Fields = dict[str, str]  # A selector for each column, by its name.
Cells = list[str]  # The values of one column, row by row.

_MARKUP = r'(\0|<[\w-]++| (?:class="[^"\d]*+|href|hidden)|>(?:\s*(?:{})|(?=\s*+[^\s<\0])))'
_REST_OF_TEXT = r"(?:(?<=>)[^<\0]*+|)"  # Passing over it at once is quicker.
_OTHER_TEXT = r">(?!\s*(?:{}))\s*+[^\s<\0][^<\0]*+"
_VALUE = re.compile(r'="(?<! class=")(?<! style=")[^"<\0]*+"')
_LABEL = re.compile(r'normalize-space\([^()]*\)(?:,| ?=) ?"([^"]+)"')
_FORM = re.compile(r're:test\(\., "([^"]+)"')
_WORD = re.compile(r"\w+")
_URLS = re.compile(r"https?://\S+(?: https?://\S+)*$")
_PLACE = re.compile(r"(?:xpath:normalize-space\()?(.*?)(?:\[|:nth-child\()(\d+)[\])]+")
_NAMES_A_THING = re.compile(r"(?<![.)])\.[A-Za-z_]|[@\[](?!href|src)[a-z-]+[=,]|\"")
_MEANINGLESS = re.compile(r"info|number|other_link|.*_\d+")
_COLUMN, _HEADER = "td:column(", re.compile(r'td:column\("(?:[^"\\]|\\.)*"(?:, \d+)?\)')
_KINDS = {"price", "date"}  # Names that say what a column holds.
_BY_CLEAR_FORM = re.compile(r'(?:xpath:normalize-space\()?(.*)\[(re:test\(\., "[^"]*"\))\]\)?')
_BY_ORDER = re.compile(rf"(?:\[|:nth-child\()\d|{BY_PLACE.pattern}")
_HAS_FORM = re.compile(r"(?:\[|and )re:test")
_CLASSES = re.compile(r"(?:[\w.-]+ )?[\w.-]+")
_NUMBER = re.compile(r"_\d\d?$")
_PAGERS = ":not(:has(> td[colspan]:only-child))"
_MOST_OUTLINES, _MOST_TEXTS, _LONGEST_TEXT = 5000, 100, 60


def accounted(
    document: HtmlDocument, items: str, fields: Fields, nodes: list[LexborNode], source: str
) -> tuple[str, Fields]:
    """Return selectors that leave nothing of the page's list over. `nodes` match `items`."""
    if nodes and not (nodes := as_built(document, parsed_items(items), nodes)):
        return items, fields  # Only the source has these rows, so detection did not choose them.
    known = _known_outlines(items, tuple(fields.values()), bool(_kinds_by_order(fields)))
    if nodes and known.covers(document, nodes):
        return items, fields
    root = read_elements(document)
    wider = _with_all_records(document, root, items, fields)
    if not (rows := elements_of(root, _rows(document, wider))):
        return wider, fields
    read = _Reader(document, wider)
    is_lone_text = len(rows) == 1 and not any(any(read(selector)) for selector in fields.values())
    if is_lone_text or len(_pager_rows(rows)) == len(rows):
        return wider, fields  # A notice in the place of the rows.
    if are_never_closed(rows, source):
        raise ExtractionError(NEVER_CLOSED)
    fresh = fields_of(_group_of(rows, fields), rows, root, least_rows=2)
    bare = _untrimmed(fields)
    more = _with_all_values(read, bare, _untrimmed(fresh))
    for name, selector in more.items():
        if bare.get(name) != fields.get(name) or have_stray_edges(read(selector)):
            more[name] = trimmed(selector)
    _check_lines(read, rows, more)
    if (wider, more) == (items, fields):
        known.add(document, nodes, _repeated_texts(rows))
    return wider, more


def _check_lines(read: "_Reader", rows: list[Element], fields: Fields) -> None:
    """Fail if a line among the rows is in no column. It has no element that could be a row."""
    lines = list(lines_without_link(rows))
    words = _words_by_row(map(read, fields.values())) if lines else []
    for before, line in lines:
        own = set(_WORD.findall(line))
        if not any(own <= row for row in words[max(before - 1, 0) : before + 1]):
            raise ExtractionError(
                f"The list has a line without a link, which may be a row: {line[:80]!r}. "
                "Give selectors of your own."
            )


def _untrimmed(fields: Fields) -> Fields:
    """Columns are compared by the form of their selectors, which trimming would hide."""
    return {name: untrimmed(selector) for name, selector in fields.items()}


class _Outlines:
    """The markup, without its values, of rows that one choice is known to take whole.

    Most pages have no other rows than such, and need no detection.
    """

    def __init__(self, labels: Iterable[str], forms: Iterable[str], goes_by_order: bool) -> None:
        self._goes_by_order = goes_by_order
        self._forms = [re.compile(form, re.MULTILINE) for form in forms]
        self._texts: set[str] = set()
        self._outlines: set[object] = set()
        self._keep(labels)

    def covers(self, document: HtmlDocument, rows: list[LexborNode]) -> bool:
        return bool(self._outlines) and self._of(document, rows) <= self._outlines

    def add(self, document: HtmlDocument, rows: list[LexborNode], repeated: set[str]) -> None:
        if not repeated <= self._texts and len(self._texts) < _MOST_TEXTS:
            self._keep(repeated)
        if len(self._outlines) < _MOST_OUTLINES:
            self._outlines |= self._of(document, rows)

    def _keep(self, texts: Iterable[str]) -> None:
        """Keep labels and constant texts in outlines: another in their place may be a value."""
        self._texts.update(texts)
        words = "|".join(map(re.escape, sorted(self._texts, key=len, reverse=True)))
        self._tokens = re.compile(_MARKUP.format(words or "(?!)") + _REST_OF_TEXT)
        self._other_texts = re.compile(_OTHER_TEXT.format(words or "(?!)"))
        self._outlines.clear()

    def _of(self, document: HtmlDocument, rows: list[LexborNode]) -> set[object]:
        """Return the outline of each row with what follows it, and of the rows' surroundings."""
        starts = {row.mem_id for row in rows}
        parents = {parent.mem_id: parent for row in rows if (parent := row.parent)}
        markup = "".join(
            [
                f"\0{part.html}" if part.mem_id in starts else part.html or ""
                for parent in parents.values()
                for part in parent.iter(include_text=True, skip_empty=True)
            ]
        )
        # Without their values most rows are equal, so few are left to take apart.
        blanks = _VALUE.sub("", self._other_texts.sub(">x", markup)).split("\0")
        distinct = dict.fromkeys(blanks)
        tokens = "".join(self._tokens.findall("\0".join(distinct)))
        outlines = dict(zip(distinct, tokens.split("\0"), strict=True))
        found: set[object] = {*outlines.values()}
        for blank, row in zip(blanks[1:], rows if self._forms else (), strict=False):
            lines = row.text(separator="\n\r")  # Bare lines go by where their forms are.
            # Only the separator has a "\r", and no form takes in the one after its line.
            cuts = [form.split(lines) for form in self._forms]
            found.add((outlines[blank], *[(len(cut), cut[-1].count("\r")) for cut in cuts]))
        if self._goes_by_order:  # Columns that move do so in every row, so one shows it.
            texts = rows[len(rows) // 2].text(separator="\r", strip=True).split("\r")
            kinds = [kind_of([text]) for text in texts if text]
            found.update((kind, kinds.index(kind)) for kind in _KINDS.intersection(kinds))
        outer = {node.mem_id: node for parent in parents.values() if (node := parent.parent)}
        beside = (child for node in outer.values() for child in node.iter())
        found.update((_name(child), child.mem_id in parents) for child in beside)
        found.update(tuple(map(_name, ancestry(row.parent))) for row in (rows[0], rows[-1]))
        if rows[0].tag == "tr":
            found.add(tuple(document.tree.columns.names(rows[0])))
        return found


@lru_cache(maxsize=16)
def _known_outlines(items: str, selectors: tuple[str, ...], goes_by_order: bool) -> _Outlines:
    written = " ".join((items, *selectors))
    return _Outlines(_LABEL.findall(written), set(_FORM.findall(written)), goes_by_order)


def _name(node: LexborNode) -> tuple[str | None, str | None]:
    return node.tag, node.attrs.get("class") if node.is_element_node else None


def _repeated_texts(rows: list[Element]) -> set[str]:
    """Return what every row says outside a table's cells, and so has no column."""
    sample = spread(rows, 20)
    counts = Counter(
        text
        for row in sample
        for text in {p.text for e in row.walk() for p in e.parts if p.tag == TEXT}
    )
    is_telling = len(sample) > 2 and rows[0].tag != "tr"
    repeated = (text for text, count in counts.items() if count == len(sample) and is_telling)
    return {text[:_LONGEST_TEXT] for text in repeated if text}


def _rows(document: HtmlDocument, items: str) -> list[LexborNode]:
    return as_built(document, parsed_items(items), document.rows(parsed_items(items)) or [])


@lru_cache(maxsize=64)
def parsed_items(items: str) -> Selector:
    return Selector.parse("items", items)


def elements_of(root: Root, nodes: list[LexborNode]) -> list[Element]:
    wanted = {node.mem_id for node in nodes}
    return [element for element in root.walk(hidden_too=True) if element.node.mem_id in wanted]


def _grids_of(rows: list[Element]) -> dict[Element, Grid]:
    tables = {row: next(islice(row.ancestors(), 1, None), row) for row in rows}
    if any(row.tag != "tr" or table.tag != "table" for row, table in tables.items()):
        return {}
    grids = {table: Grid(table) for table in dict.fromkeys(tables.values())}
    return {row: grids[table] for row, table in tables.items()}


def _group_of(rows: list[Element], fields: Fields) -> Group:
    group = Group(rows, _grids_of(rows))
    if not any("preceding-sibling::" in s for name, s in fields.items() if name != "section"):
        group.leads = {}  # What stands before a row on one page only, such as a date, is a heading.
    return group


def _with_all_records(document: HtmlDocument, root: Root, items: str, fields: Fields) -> str:
    """Return a selector for all the records of the list, and for no pager or suggestion."""
    if not (rows := elements_of(root, _rows(document, items))):
        return _for_renamed_rows(document, root, items, fields)
    if suggested := suggestions(rows):
        for mark in dict.fromkeys(suggested.values()):
            items = _where(items, _outside(mark))
    elif (pagers := _pager_rows(rows)) and len(pagers) < len(rows):
        tries = (_where(items, _PAGERS + inner) for inner in ("", ":not(td[colspan] tr)"))
        count = len(rows) - len(pagers)
        items = next((one for one in tries if len(_rows(document, one)) == count), items)
    if not (rows := elements_of(root, _rows(document, items))):
        return items
    group = _group_of(rows, fields)
    reaches_on = any("following-sibling::" in selector for selector in fields.values())
    taken = {part for row in rows for part in group.record(row)} if reaches_on else set(rows)
    if group.grids:
        data = (row for grid in dict.fromkeys(group.grids.values()) for row in grid.data_rows)
        others = [row for row in data if row not in taken and not reaches_on]
        others = others[1:] if others and Group(others).way_up else others
    else:
        others = lookalikes(rows, taken)
    suggested = suggestions(sorted(rows + others, key=attrgetter("number")))
    if not (others := [row for row in others if _is_shown(row) and row not in suggested]):
        return items
    for group_rows in (others, sorted(rows + others, key=attrgetter("number"))):
        wider = _or(items, select_rows(root, group_rows)[0])
        if set(elements_of(root, _rows(document, wider))) == {*rows, *others}:
            return wider
    raise ExtractionError(
        f"The list has a record that items=auto has no sure selector for: {others[0].text[:80]!r}."
    )


def _is_shown(row: Element) -> bool:
    return not any(element.is_hidden for element in (row, *row.ancestors()))


def _pager_rows(rows: list[Element]) -> list[Element]:
    """Return the rows that are one cell across a table, and those of a table within that cell."""
    cells = (cells_of(row) for row in rows)
    across = {found[0].parent for found in cells if len(found) == 1 < span_of(found[0], "colspan")}
    return [row for row in rows if across and not across.isdisjoint((row, *row.ancestors()))]


def _outside(mark: Element) -> str:
    """Return a condition, in CSS or in XPath's brackets, that shuts out a box of suggestions."""
    if name := suggesting_class(mark):
        return f":not(.{name} *)"
    words = max(re.split(r'["\xa0]', mark.start.text), key=len)
    heading = f'preceding-sibling::{mark.tag}[contains(normalize-space(), "{words}")]'
    return f"[not(ancestor-or-self::*/{heading})]"


def _for_renamed_rows(document: HtmlDocument, root: Root, items: str, fields: Fields) -> str:
    """Where nothing matches, take the page's main list only if it is plainly the same list."""
    _, table = next(html_tables(root), (0, None))
    if not table or not (rows := elements_of(root, _rows(document, table.items))):
        return items
    shared = set(fields.values()) & set(table.fields.values())
    if len(shared) < max(2, USUAL * len(fields)):
        return items
    scope = re.match(r"[\w.#-]+(?= )", items)
    holders = set(elements_of(root, root.node.css(scope[0]))) if scope else set()
    is_elsewhere = bool(scope) and holders.isdisjoint(rows[0].ancestors())
    if is_elsewhere or Regions(root).is_aside(rows[0]) or says_no_results(rows[0]):
        return items
    return _or(items, table.items)


class _Reader:
    """Reads columns as extraction will, and as texts."""

    def __init__(self, document: HtmlDocument, items: str) -> None:
        self._document, self._rows = document, document.rows(parsed_items(items)) or []
        self._read: dict[str, Cells] = {}

    def __call__(self, selector: str) -> Cells:
        if selector not in self._read:
            cells = self._document.column(Field.parse("field.", selector), self._rows)
            self._read[selector] = list(map(_as_text, cells))
        return self._read[selector]


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(str, value))
    return "" if value is None else " ".join(str(value).split())


def _with_all_values(read: _Reader, fields: Fields, fresh: Fields) -> Fields:
    """`fresh` is what detection makes of this page alone. Add what it reads and `fields` do not."""
    fields = dict(fields)
    headed = {name: selector for name, selector in fields.items() if selector.startswith(_COLUMN)}
    if headed and not any(any(read(selector)) for selector in headed.values()) and fresh:
        fields |= _under_other_headers(read, headed, fresh)
    fields = with_moved_lines(read, fields)
    fields = _without_new_forms(read, fields, fresh)
    fields = with_unplaced_lines(read, fields)
    for may_add in (False, True):  # A column that is mended may leave a value to a new one.
        words = _words_by_row(map(read, fields.values()))
        for name, selector in fresh.items():
            if selector in fields.values() or not (
                left := _left_over(read, selector, fields, words)
            ):
                continue
            if _lies_beyond(read, selector, fields) or _took_a_place(read, left[0], fields, fresh):
                raise moved(read(selector)[left[0]])
            if may_add:
                fields[unique([*fields, _NUMBER.sub("", name)])[-1]] = selector
            elif whole := _as_many(read, lines_of(selector) or selector, fields):
                fields |= whole
            elif twin := _twin(read, name, fresh, fields):
                fields[twin] = _mended(read, fields[twin], selector, left, fresh)
    _check_kinds(read, fields, fresh)
    return fields


def _kinds_by_order(fields: Fields) -> list[str]:
    return [name for name in _KINDS if _BY_ORDER.search(fields.get(name, ""))]


def _check_kinds(read: _Reader, fields: Fields, fresh: Fields) -> None:
    """Fail if a price or a date that goes by its place now stands at another."""
    for name in _kinds_by_order(fields):
        if name in fresh:
            pairs = list(filter(all, zip(read(fields[name]), read(fresh[name]), strict=True)))
            if kind_of([held for held, _ in pairs]) != name == kind_of([new for _, new in pairs]):
                raise moved(pairs[0][0])


def _without_new_forms(read: _Reader, fields: Fields, fresh: Fields) -> Fields:
    """Keep a new line with a clear form, such as a weight, out of the other lines' columns."""
    for found in filter(None, map(_BY_CLEAR_FORM.fullmatch, fresh.values())):
        lines, test = found.groups()
        if any(test in selector for selector in fields.values()):
            continue
        narrowed = {
            name: selector.replace(f"{lines}[", f"{lines}[not({test})][", 1)
            for name, selector in fields.items()
            if f"{lines}[" in selector and "re:test" in selector
        }
        if all(any(read(new)) or not any(read(fields[name])) for name, new in narrowed.items()):
            fields = fields | narrowed
    return fields


def _under_other_headers(read: _Reader, headed: Fields, fresh: Fields) -> Fields:
    """Where all headers changed, as into another language, the columns must be built alike."""
    renamed = [selector for selector in fresh.values() if selector.startswith(_COLUMN)]
    rests = [
        [_HEADER.sub("", s).split(",")[0] for s in some] for some in (headed.values(), renamed)
    ]
    pairs = dict(zip(headed, renamed, strict=False))
    kinds = {name: kind_of(list(filter(None, read(s)))) for name, s in pairs.items()}
    if rests[0] != rests[1] or any(kinds[name] != name for name in kinds.keys() & _KINDS):
        raise ExtractionError(
            "The table has none of the headers by which items=auto chose its columns."
        )
    return {name: f"{headed[name]}, {selector}" for name, selector in pairs.items()}


def _words_by_row(columns: Iterable[Cells]) -> list[set[str]]:
    """A link counts only as a whole: the 1 in its `?label=1` is no value that a column has."""
    rows = zip(*columns, strict=True)
    return [{*row, *(part for cell in row for part in _parts_of(cell))} for row in rows]


def _parts_of(cell: str) -> list[str]:
    return cell.split() + ([] if _URLS.match(cell) else _WORD.findall(cell))


def _left_over(read: _Reader, selector: str, fields: Fields, words: list[set[str]]) -> list[int]:
    """Return the rows in which a selector reads something that no column has."""
    cells, parsed = read(selector), Selector.parse("", selector)
    if parsed.column and not parsed.column.rest and not any(selector in s for s in fields.values()):
        # A new header is a new column, whatever it says, unless a known one reads just its cells.
        is_known = any(s.startswith(_COLUMN) and read(s) == cells for s in fields.values())
        return [] if is_known else [n for n, cell in enumerate(cells) if cell]
    parts = str.split if parsed.selects_links else _WORD.findall
    return [n for n, cell in enumerate(cells) if cell and not words[n].issuperset(parts(cell))]


def _is_in_headerless_table(selector: str) -> bool:
    return bool(re.fullmatch(r"(?:\./)?t[dh](?:\[|:nth-child\()\d+[\])]", selector))


def _lies_beyond(read: _Reader, selector: str, fields: Fields) -> bool:
    """Say whether cells or lines that go by their order alone have become more.

    The new one may be any of them, and has then moved the others.
    """
    if not (place := _PLACE.fullmatch(selector)):
        return False
    found = ((_PLACE.fullmatch(other), other) for other in fields.values())
    alike = {int(m[2]): other for m, other in found if m and _tag(m[1]) == _tag(place[1])}
    if not alike or int(place[2]) <= max(alike):
        return False
    if _is_in_headerless_table(selector):
        return True
    lines = [read(other) for other in (selector, *alike.values())]
    are_fields = all(all(cells) for cells in lines[1:]) and int(place[2]) == max(alike) + 1
    return are_fields and all(len(cell) < LONGEST_LINE for cells in lines for cell in cells)


def _took_a_place(read: _Reader, row: int, fields: Fields, fresh: Fields) -> bool:
    """Say whether a line with a form, as of a date, stands where earlier pages had one without."""
    formed = {read(selector)[row] for selector in fresh.values() if _HAS_FORM.search(selector)}
    by_order = (s for s in fields.values() if _PLACE.fullmatch(s) and "re:test" not in s)
    return any(read(s)[row] in formed - {""} for s in by_order if not s.endswith("[1]"))


def _tag(path: str) -> str:
    return path.removeprefix("xpath:").removeprefix("./")


def _as_many(read: _Reader, selector: str, fields: Fields) -> Fields:
    """Return the column that has only some of a row's tags, with a selector for them all."""
    new = Selector.parse("", selector)
    if not new.wants_all or new.names_columns:
        return {}
    for name, known in fields.items():
        old = Selector.parse("", known)
        paths = (old.xpath or "", new.xpath or "")
        are_paths = all(path.startswith((".", "(.", "descendant")) for path in paths)
        if old.names_columns or not are_paths:
            continue
        both = f"xpath:{' | '.join(dict.fromkeys(paths))}::all"
        if any(read(known)) and read(both) == read(selector):
            if BY_PLACE.search(known):  # The other lines have columns too.
                raise moved(max(read(selector), key=len))
            return {name: both}
    return {}


def _twin(read: _Reader, name: str, fresh: Fields, fields: Fields) -> str:
    """Return the column that holds the same thing: it agrees in most rows, or has the same name."""
    cells = read(fresh[name])
    agreeing = {
        other: {
            mine for mine, theirs in zip(cells, read(s), strict=True) if mine and mine == theirs
        }
        for other, s in fields.items()
    }
    best = max(agreeing, key=lambda other: len(agreeing[other]))
    if name in fields and not _MEANINGLESS.fullmatch(name):
        return name
    kind = _NUMBER.sub("", name)
    if kind in fields and kind in _KINDS and not any(map(min, cells, read(fields[kind]))):
        return kind  # No row has both.
    if OLD_PRICE in fresh.keys() - fields.keys() and kind_of([*filter(None, cells)]) == "price":
        struck = read(fresh[OLD_PRICE])  # If all is on sale, the price's column reads only these.
        if own := [other for other, s in fields.items() if read(s) == struck]:
            return own[0]
    return best if len(agreeing[best]) * 2 > len(set(cells)) else ""


def _mended(read: _Reader, old: str, new: str, left: list[int], fresh: Fields) -> str:
    """Let a column read its value also where these rows have it, or return it as it is."""
    before, wanted = read(old), read(new)
    is_displaced = any(before[n] for n in left)
    if is_displaced and (intruder := _intruder(read, old, new, left, fresh)):
        cells = zip(read(intruder), before, wanted, strict=True)
        right = [now if other else was for other, was, now in cells]
        if narrow := next((s for s in _without(old, intruder, new) if read(s) == right), ""):
            return narrow
    if is_displaced and _NAMES_A_THING.search(old) and "not(re:test" not in old:
        return old  # It reads what it names, so the other value is a second one.
    for both in _either(new, old) if is_displaced else _either(old, new):
        rows = zip(read(both), before, wanted, strict=True)
        if all(got == ((now or was) if is_displaced else (was or now)) for got, was, now in rows):
            return both
    return old


def _intruder(read: _Reader, old: str, new: str, left: list[int], fresh: Fields) -> str:
    """Return the selector of what a column reads in its value's place, as a new badge or price."""
    before = read(old)
    is_same_column = any(was == now != "" for was, now in zip(before, read(new), strict=True))
    for name, other in fresh.items():
        is_read = all(read(other)[n] == before[n] for n in left if before[n])
        if is_read and (name == OLD_PRICE or (is_same_column and read(other) != before)):
            return other
    return ""


def _without(old: str, intruder: str, new: str) -> Iterable[str]:
    """Yield ways to write: `old`, or in a row that has the intruder `new`."""
    if all(map(_CLASSES.fullmatch, (old, intruder))):
        yield f"{old}:not({intruder})"
    parsed = [Selector.parse("", text) for text in (old, intruder, new)]
    paths = [s.xpath or "" for s in parsed if not (s.names_columns or s.wants_all)]
    if len(paths) == 3 and all(path.startswith((".", "descendant", "(.")) for path in paths):
        # What stands in brackets cannot be a step, so each of its paths gets the test.
        steps = [path[1:-1].split(" | ") if path[0] == "(" else [path] for path in paths]
        ways = [f"self::*[not({paths[1]})]/{step}" for step in steps[0]]
        yield "xpath:" + " | ".join(ways + [f"self::*[{paths[1]}]/{step}" for step in steps[2]])


def _either(first: str, second: str) -> Iterable[str]:
    """Yield ways to write: `first`, or in a row that lacks it `second`."""
    one, other = Selector.parse("", first), Selector.parse("", second)
    if one.selects_links != other.selects_links or one.wants_all or other.wants_all:
        return
    if not (one.is_xpath or other.is_xpath):
        yield f"{first}, {second}"
    paths = [s.xpath or "" for s in (one, other) if not s.names_columns]
    if len(paths) == 2 and all(path.startswith((".", "descendant")) for path in paths):
        yield f"xpath:{paths[0]} | self::*[not({paths[0]})]/{paths[1]}"
    elif len(paths) == 2 and all(path.startswith((".", "descendant", "(")) for path in paths):
        yield f"xpath:{paths[0]} | {paths[1]}"


def _or(items: str, more: str) -> str:
    one, other = parsed_items(items), parsed_items(more)
    if one.is_xpath or other.is_xpath:
        return f"xpath:{one.xpath} | {other.xpath}"
    return f"{items}, {more}"


def _where(items: str, condition: str) -> str:
    selector = parsed_items(items)
    if condition[0] == ":" and not selector.is_xpath:
        return ", ".join(
            one.text.strip() + condition for one in selector.alternatives or [selector]
        )
    if condition[0] == ":":
        condition = f"[{parsed_items('*' + condition).xpath}]".replace(
            "descendant-or-self", "self", 1
        )
    return f"xpath:({selector.xpath}){condition}"
