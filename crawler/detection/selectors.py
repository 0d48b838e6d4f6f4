"""Writes short selectors for a list's rows and columns, of a kind that holds on later pages."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.detection.columns import DECIMAL, PIECE, Column
from crawler.detection.edges import have_stray_edges, trimmed
from crawler.detection.elements import (
    INLINE,
    LONGEST_LINE,
    TEXT,
    Element,
    is_prefix,
    lead_of,
    opening_label,
    spread,
)
from crawler.detection.groups import WAY_UP
from crawler.detection.markup_names import frailty, lasting_classes
from crawler.detection.slots import BY_CAPTION, NAMING_ATTRIBUTES, Slot, Test, name_test, written
from crawler.extraction.css import ancestry

_TAG = re.compile(r"[a-z][a-z0-9-]*")
_VALUE = re.compile(r"[\w %#/:.-]{1,40}")
_ROW_ATTRIBUTES = ("itemprop", "itemtype", "role", "data-testid", "data-test", "data-qa")
_LAYOUT_ATTRIBUTES = ("summary", "width", "border", "cellpadding", "align", "valign", "bgcolor")
_LANDMARKS = ("main", "article", "section", "table", "ul", "ol", "dl")
_ASKS_FOR_PART = re.compile(r"(.+):has\((?!td\b)[\w.-]+\)")
_MAX_TRIES = 60
_MOST_CONDITIONS = 4
_NEAR = 5  # Levels around an element in which a name for its place is sought.
_MAX_COLUMN_TRIES = 40
_PLAIN_LABEL = re.compile(r"[\w -]+[:：]")
_PLAIN_TAGS = ("div", "span", "p", "td", "li", "font", "b", "i", "*")


def tag_selector(element: Element) -> str:
    return element.tag if _TAG.fullmatch(element.tag) else "*"


def attribute_tests(element: Element, names: Iterable[str] = _ROW_ATTRIBUTES) -> list[str]:
    found = ((name, element.attributes.get(name) or "") for name in names)
    return [f'[{name}="{value}"]' for name, value in found if _VALUE.fullmatch(value)]


def select_rows(root: Element, rows: list[Element]) -> tuple[str, set[Element]]:
    """Return a selector and what it extracts: the rows, and other elements only if it must."""
    search = _Search(root.node, rows)
    selector, others = search.run()
    if others and (labelled := _by_label(root, rows)):
        selector, rows = labelled
    elif others:
        matched = {node.mem_id for node in root.node.css(selector)}
        rows = [e for e in root.walk(hidden_too=True) if e.node.mem_id in matched]
    # Extraction leaves out hidden rows, unless all are hidden or the selector names them.
    layers = {row: sum(e.is_hidden for e in (row, *row.ancestors())) for row in rows}
    fewest = min(layers.values())
    shown = {row for row in rows if layers[row] == fewest}
    folded = [row for row in rows if layers[row] == fewest + 1 and not row.is_hidden]
    if (
        folded
        and selector[0] != "/"
        and {row.text for row in shown}.isdisjoint(row.text for row in folded)
    ):
        for alternative in _in_folded_section(selector, folded[0]):
            if {n.mem_id for n in root.node.css(alternative)} == {r.node.mem_id for r in folded}:
                return f"{selector}, {alternative}", shown.union(folded)
    return selector if others else search.loosened(selector), shown


def _by_label(root: Element, rows: list[Element]) -> tuple[str, list[Element]] | None:
    """CSS cannot ask for a text, so rows that are known by their label get XPath."""
    label, tag = opening_label(rows[0]), rows[0].tag
    if not (label and _TAG.fullmatch(tag)) or any(opening_label(row) != label for row in rows):
        return None
    found = (e for e in root.walk(hidden_too=True) if e.tag == tag and opening_label(e) == label)
    first, name = ("*[1]", rows[0].children[0]) if tag == "tr" else (".", rows[0])
    if name.node.text().strip(" \t\r\n") != label:
        return None
    return f'//{tag}[normalize-space({first}) = "{label}"]', list(found)


def _in_folded_section(selector: str, row: Element) -> Iterator[str]:
    """Yield ways to name the rows in a closed tab or accordion."""
    section = next(outer for outer in row.ancestors() if outer.is_hidden)
    test = "[hidden]" if "hidden" in section.attributes else '[style*="none"]'
    scope, _, rest = selector.partition(" ")
    yield f"{test} {selector}"
    if rest and scope.count('"') % 2 == 0:
        yield from (f"{scope}{test} {rest}", f"{scope} {test} {rest.removeprefix('> ')}")


class _Search:
    """Tries selectors of the form scope, row, conditions, until one matches just the rows."""

    def __init__(self, root: LexborNode, rows: list[Element]) -> None:
        self._root, self._rows, self._sample = root, rows, spread(rows, 6)
        self._wanted = {row.node.mem_id for row in rows}
        self._counts: dict[str, int | None] = {}

    def run(self) -> tuple[str, int]:
        tag = tag_selector(self._rows[0])
        names = [name for name in self._names(self._rows[0]) if self._others(name) is not None]
        row = min(names[:4], key=lambda name: self._others(name) or 0, default=tag)
        is_telling = row != tag and frailty(row.partition(".")[2] or "attribute") == 0
        if is_telling and not self._others(row):
            return row, 0
        # A bare `li` gets a scope even if it needs none here, because other pages may have more.
        scope, count = self._best((f"{scope}{row}", scope) for scope in self._scopes())
        if count and (body := self._in_body(scope)) and self._others(body + row) == 0:
            return body + row, 0
        found = self._narrowed(scope + row)
        if found[1] and self._others(by_path := self._path() + row) is not None:
            found = min(found, self._narrowed(by_path), key=lambda one: one[1])
        if found[1]:
            found = self._narrowed(found[0], by_content=True)
        return found

    def loosened(self, selector: str) -> str:
        """A later row may lack what all have here, such as a link. Give it a second way in."""
        if not (found := _ASKS_FOR_PART.fullmatch(selector)):
            return selector
        after, inner = f" ~ {tag_selector(self._rows[0])}", ":not(:first-child):not(:last-child)"
        places = (":not(:first-child)", after, ":not(:last-child)", inner)
        tries = (f"{selector}, {found[1]}{place}" for place in places)
        return next((wider for wider in tries if self._others(wider) == 0), selector)

    def _narrowed(self, selector: str, by_content: bool = False) -> tuple[str, int]:
        count = self._others(selector) or 0
        for _ in range(_MOST_CONDITIONS):
            if not count:
                break
            tests = self._absences(selector) if by_content else self._conditions(selector)
            narrower, fewer = self._best((selector + test, selector + test) for test in tests)
            if not narrower or fewer >= count:
                break
            selector, count = narrower, fewer
        return selector, count

    def _strangers(self, selector: str) -> list[LexborNode]:
        return spread([n for n in self._root.css(selector) if n.mem_id not in self._wanted], 4)

    def _absences(self, selector: str) -> Iterator[str]:
        """Yield tests for what only the other matches hold. A later row may get such a badge."""
        inner = (n for other in self._strangers(selector) for n in islice(other.traverse(), 1, 12))
        tags = dict.fromkeys(node.tag or "" for node in inner)
        yield from (f":not(:has({tag}))" for tag in tags if _TAG.fullmatch(tag))

    def _best(self, tries: Iterable[tuple[str, str]]) -> tuple[str, int]:
        """Return the name of the first selector that matches all rows and the fewest others."""
        best, fewest = "", 0
        for selector, name in islice(tries, _MAX_TRIES):
            if (count := self._others(selector)) is not None and (not best or count < fewest):
                best, fewest = name, count
                if not count:
                    break
        return best, fewest

    def _others(self, selector: str) -> int | None:
        """Count the matches that are no rows. None if a row is not matched."""
        if selector not in self._counts:
            found = {node.mem_id for node in self._root.css(selector)}
            self._counts[selector] = len(found - self._wanted) if self._wanted <= found else None
        return self._counts[selector]

    def _names(self, element: Element) -> list[str]:
        tag = tag_selector(element)
        by_class = [f"{tag}.{name}" for name in element.classes if frailty(name) == 0]
        by_attribute = [tag + test for test in attribute_tests(element)]
        by_look = [f"{tag}.{name}" for name in element.classes if frailty(name) == 1]
        return (by_class + by_attribute) or by_look

    def _scopes(self) -> Iterator[str]:
        """Yield what all rows lie in: near before far, names before looks."""
        first = self._rows[0]
        ancestors = [outer for outer in first.ancestors() if outer.tag not in ("html", "body")]
        named = [(name, outer) for outer in ancestors for name in self._scope_names(outer)]
        for name, outer in named:
            yield f"{name} "
            if outer is first.parent:
                yield f"{name} > "
            elif first.parent and outer is first.parent.parent:
                yield f"{name} > {_step(first.parent)} > "
        yield from (f"{outer.tag} " for outer in ancestors if outer.tag in _LANDMARKS)
        for outer in ancestors[:3]:
            looks = [f".{name}" for name in outer.classes if frailty(name) == 1]
            for test in (*looks, *attribute_tests(outer, _LAYOUT_ATTRIBUTES)):
                yield f"{tag_selector(outer)}{test} {'> ' if outer is first.parent else ''}"
        if first.parent:
            yield f"{_step(first.parent)} > "

    def _scope_names(self, element: Element) -> list[str]:
        name = element.attributes.get("id") or ""
        by_id = [f"#{name}"] if frailty(name) == 0 and not re.search(r"\d", name) else []
        classes = [name for name in element.classes[:3] if frailty(name) == 0]
        tag = element.tag if element.tag in _LANDMARKS else ""
        return by_id + [f"{tag}.{name}" for name in classes] + attribute_tests(element)

    def _in_body(self, scope: str) -> str:
        """Add `tbody` where the source surely has one: beside a `thead` or a `tfoot`."""
        table = next(islice(self._rows[0].ancestors(), 1, None), self._rows[0])
        has_parts = any(part.tag in ("thead", "tfoot") for part in table.children)
        return f"{scope.partition('> ')[0]}tbody " if has_parts else ""

    def _path(self) -> str:
        """Return the steps down from the nearest named element, with positions where all agree."""
        steps = []
        for level in zip(*(row.ancestors() for row in self._sample), strict=False):
            outer, is_shared = level[0], len(set(level)) == 1
            names = self._scope_names(outer) if is_shared else []
            name = next((n for n in names if len(self._root.css(n)) == 1), None)
            if name or outer.tag == "body":
                steps.append(name or "body")
                break
            twins = [c for c in outer.parent.children if c.tag == outer.tag] if outer.parent else []
            place = f":nth-of-type({twins.index(outer) + 1})" if is_shared and twins[1:] else ""
            steps.append(tag_selector(outer) + place if place else _step(outer))
        return "".join(f"{step} > " for step in reversed(steps))

    def _conditions(self, selector: str) -> Iterator[str]:
        """Yield tests that may tell rows from the other matches, those likeliest to last first."""
        first = self._rows[0]
        others = self._strangers(selector)
        if first.tag == "tr":
            yield ":has(td)"
        own = {name for row in self._sample for name in row.classes}
        classes = (name for node in others for name in (node.attrs.get("class") or "").split())
        yield from (
            f":not(.{n})" for n in dict.fromkeys(classes) if n not in own and frailty(n) < 2
        )
        yield from (f".{name}" for name in first.classes if frailty(name) < 2)
        around = (name for other in others for name in _names_around(other))
        ours = {name for row in self._sample for name in _names_around(row.node, None)}
        yield from (f":not({name} *)" for name in dict.fromkeys(around) if name not in ours)
        links = (link.attrs.get("href") for other in others if (link := other.css_first("a")))
        tests = ['[href="../"]', '[href^="?"]'] if any(links) else []
        # In an index of files, only the link to the parent folder starts at the root.
        if any(WAY_UP.fullmatch(" ".join(other.text().split())) for other in others):
            tests.append('[href^="/"]')
        for test in tests:
            yield f":not({test})" if first.tag == "a" else f":not(:has({test}))"
        if first.tag == "tr":
            width = min(len(row.children) for row in self._rows)
            yield from (f":has(td:nth-child({n}))" for n in (2, width) if 1 < n <= width)
            yield from (":not(:has(th))", ":not(:has(td[colspan]))", ":not(:has(table))")
        shared = frozenset.intersection(*(row.shape for row in self._sample))
        shared |= {inner.tag for inner in islice(first.walk(), 1, 4)}
        kinds = sorted(kind for kind in shared if _TAG.fullmatch(kind.partition(".")[0]))
        yield from (f":has({kind})" for kind in kinds[:12])
        yield from (f"[{n}]" for n in first.attributes if _TAG.fullmatch(n) and n != "style")
        yield from (":not(:first-child)", ":not(:last-child)", ":not(:nth-child(2))")
        if all(row.position % 2 == first.position % 2 for row in self._rows):
            yield ":nth-child(odd)" if first.position % 2 else ":nth-child(even)"
        yield from (f".{name}" for name in first.classes)


def _names_around(node: LexborNode, levels: int | None = _NEAR) -> Iterator[str]:
    for outer in islice(ancestry(node.parent), levels):
        classes = lasting_classes(outer.attrs.sget("class")) if outer.is_element_node else ()
        yield from (f".{n}" for n in classes if not frailty(n))
        if outer.tag in ("nav", "aside", "header", "footer", "thead", "tfoot"):
            yield outer.tag


def _step(element: Element) -> str:
    """A `tbody` may be one that the browser added, so `*` stands for it."""
    return "*" if element.tag == "tbody" else tag_selector(element)


def select_columns(columns: list[Column], rows: list[Element]) -> dict[str, str]:
    """Return each column's selector by its name. Under a header, it starts from that."""
    writers: dict[str, _ColumnWriter] = {}
    fields = {}
    for column in columns:
        cell = column.slot.outermost
        if cell.column and column.slot is cell and not column.attribute:
            fields[column.name] = _whole(cell)
            continue
        if cell.column not in writers:
            scopes = cell.members if cell.column else dict(enumerate(rows))
            writers[cell.column] = _ColumnWriter(scopes, are_cells=bool(cell.column))
        selector = f"{cell.column} {writers[cell.column].write(column)}".lstrip()
        is_ragged = column.slot.first.tag == TEXT and have_stray_edges(column.values.values())
        fields[column.name] = trimmed(selector) if is_ragged else selector
    return fields


def _whole(cell: Slot) -> str:
    """Figures that are each worded for screen readers would run together, so read the first."""
    for member in cell.members.values():
        sizes = [e.size for e in member.walk() if e.size and "aria-hidden" in e.attributes]
        if len(sizes) > 1 and sum(sizes) == member.size:
            return f"{cell.column} [aria-hidden], {cell.column}"
    return cell.column


class _ColumnWriter:
    """Writes short CSS where that finds just a column's values, and else the slot's XPath."""

    def __init__(self, rows: dict[int, Element], are_cells: bool = False) -> None:
        self._names: dict[Element, list[str]] = {}
        self._named: dict[str, list[tuple[int, Element]]] = defaultdict(list)
        for number, row in rows.items():
            for element in islice(row.walk(hidden_too=True), are_cells, None):
                self._names[element] = names = _names_of(element)
                for name in names:
                    self._named[name].append((number, element))

    def write(self, column: Column) -> str:
        slot, attribute = column.slot, column.attribute
        if column.piece:
            return f'xpath:string(re:match({slot.xpath}, "{PIECE.pattern}", "g")[{column.piece}])'
        if slot.is_many:
            path = self._shortened(slot) + ("/@href" if attribute else "")
            return f"{'' if path.startswith('./') else 'xpath:'}{path}::all"
        if column.values and all(map(DECIMAL.fullmatch, column.values.values())):
            return f'xpath:translate(normalize-space({self._shortened(slot)}), " ", "")'
        if not (attribute or slot.label) and (frame := _frame(slot)):
            return f'xpath:re:replace(normalize-space({self._shortened(slot)}), "{frame}", "", "")'
        texts = (member.source_text.strip() for member in slot.members.values())
        is_untidy = any("\n" in text or "  " in text for text in texts)
        # A value that is known by its label keeps to it: other pages may order them differently.
        if not _relies_on_label(slot):
            if css := self._css(column):
                return css + (f"::attr({attribute})" if attribute else "")
            holder = slot.parent if not is_untidy and _is_first_text(slot) else None
            if holder and (css := self._css(Column(holder))):
                return f"{css}::text"
        path = self._shortened(slot) + (f"/@{attribute}" if attribute else "")
        if not attribute and is_prefix(slot.label) and slot.first.text.startswith(slot.label):
            return f'xpath:normalize-space(substring-after({path}, "{slot.label[-1]}"))'
        if is_untidy:
            return f"xpath:normalize-space({path})"
        return path if path.startswith("./") else f"xpath:{path}"

    def _css(self, column: Column) -> str:
        """Return a selector that has no other match in a row, or else one that has it first."""
        first_only = ""
        if column.slot.first in self._names:
            for outer, joint, name in islice(self._tries(column.slot), _MAX_COLUMN_TRIES):
                count = self._matches(column, outer, joint, name)
                if count == len(column.values):
                    return outer + joint + name
                if count and not first_only:
                    first_only = outer + joint + name
        has_form = column.slot.goes_by_content and not column.slot.is_named
        # Where a row lacks the value, the next match would be read as that.
        is_by_name = not column.attribute and "[not(" in column.slot.xpath
        is_guarded = column.slot.is_guarded or column.slot.goes_by_icon or is_by_name
        return "" if has_form or is_guarded else first_only

    def _shortened(self, slot: Slot) -> str:
        """Return the slot's XPath, starting at the nearest element that its class alone finds."""
        for outer in slot.outwards():
            if not (outer.parent and slot.xpath.startswith(outer.xpath)):
                break
            for name in () if outer.label else self._shared_names(outer):
                is_telling = name[0] == "." and frailty(name[1:]) == 0
                if is_telling and len(self._named[name]) == len(outer.members):
                    test = written(Test("class", name[1:], 0), self._names)
                    return f".//{name_test(outer.first)}[{test}]{slot.xpath[len(outer.xpath) :]}"
        return slot.xpath

    def _tries(self, slot: Slot) -> Iterator[tuple[str, str, str]]:
        """Yield an outer name, a combinator and a name, those likeliest to last first."""
        names = self._shared_names(slot)
        # Another page may have a second `span` or `a` in a row, but hardly a second `.price`.
        telling = [name for name in names if _rank(name) == 0]
        yield from (("", "", name) for name in telling)
        around = []
        for outer in islice(slot.outwards(), 1, None):
            if outer.first in self._names and outer.xpath != ".":
                around += [(name, outer is slot.parent) for name in self._shared_names(outer)]
        tries = [("", "", name) for name in names if name not in telling]
        for name in names[:4]:
            tries += [(outer_name, " ", name) for outer_name, _ in around]
            tries += [(outer_name, " > ", name) for outer_name, is_parent in around if is_parent]
        yield from sorted(tries, key=lambda one: _cost(one[0], one[2]))

    def _matches(self, column: Column, outer: str, joint: str, name: str) -> int:
        """Count the matches with a value. 0 unless the first in each row is the column's member."""
        members, rows, count = column.slot.members, set(), 0
        for number, element in self._named[name]:
            value = element.attributes.get(column.attribute) if column.attribute else element.size
            around = islice(element.ancestors(), 1 if joint == " > " else None)
            if value and (not outer or any(outer in self._names.get(e, ()) for e in around)):
                if number not in rows and members.get(number) is not element:
                    return 0
                rows.add(number)
                count += 1
        return count if len(rows) == len(column.values) else 0

    def _shared_names(self, slot: Slot) -> list[str]:
        members = [self._names.get(member, ()) for member in slot.members.values()]
        shared = [name for name in members[0] if all(name in names for names in members)]
        return sorted(shared, key=_rank)


def _names_of(element: Element) -> list[str]:
    """Return the simple selectors that match an element."""
    tag = tag_selector(element)
    names = [f".{name}" for name in element.classes if frailty(name) < 2]
    if element.attributes:
        names = attribute_tests(element, NAMING_ATTRIBUTES) + names
    if tag in ("td", "th"):
        names.append(f"{tag}:nth-child({element.position})")
    return [*names, tag] if tag != "*" and element.tag != TEXT else names


def _rank(name: str) -> int:
    if name[0] == ".":
        return 3 * frailty(name[1:])
    if name[0] == "[" or name[0] == "h" or name == "time":
        return 0
    return 1 if ":" in name else 4 if name in _PLAIN_TAGS else 2


def _cost(outer: str, name: str) -> float:
    """A named place beats a bare tag, so `h3 a` comes before `a`, and `a` before `div a`."""
    if not outer:
        return _rank(name) + 0.5
    return min(_rank(outer), _rank(name)) + 0.6 + (_rank(outer) + _rank(name)) / 10


def _frame(slot: Slot) -> str:
    """Return a pattern for the label before each value. One that lacks it is read whole."""
    members = [member for member in slot.members.values() if member.size]
    if not members or slot.is_in_heading or slot.outermost.is_cell or slot.is_row:
        return ""
    if slot.is_positional or slot.goes_by_content:
        return ""  # Later pages are checked by the form of such a selector.
    is_line = all(
        member.size < LONGEST_LINE
        and member.linked_size < member.size
        and all(
            e is member or (e.tag in INLINE and not e.is_hidden)
            for e in member.walk(hidden_too=True)
        )
        for member in members
    )
    leads = {lead_of(member) for member in members}
    if is_line and len(leads) == 1 and _PLAIN_LABEL.fullmatch(lead := leads.pop()):
        return rf"^{lead}\s*"
    return ""


def _relies_on_label(slot: Slot) -> bool:
    if BY_CAPTION in slot.xpath and not slot.is_named:
        return True
    for outer in slot.outwards():
        if outer.label and not outer.is_cell:
            return not outer.is_named or outer.first.tag in (TEXT, "dd", "td")
        if outer.is_named and not outer.is_positional:
            break
    return False


def _is_first_text(slot: Slot) -> bool:
    """Say whether the members are the first texts of their parents, as `::text` finds them."""
    if not slot.parent or slot.parent.xpath == "." or slot.goes_by_content or slot.is_guarded:
        return False
    return slot.members.keys() <= slot.parent.members.keys() and all(
        next((part for part in outer.parts if part.tag == TEXT and part.size), None)
        is slot.members.get(number)
        for number, outer in slot.parent.members.items()
    )
