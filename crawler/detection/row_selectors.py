"""Writes a short CSS selector for a group's rows: a scope, the row, and conditions if need be."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from crawler.detection.elements import Element, spread
from crawler.detection.labels import opening_label
from crawler.detection.markup_names import frailty

_TAG = re.compile(r"[a-z][a-z0-9-]*")
_VALUE = re.compile(r"[\w %#/:.-]{1,40}")
_NAMING_ATTRIBUTES = ("itemprop", "itemtype", "role", "data-testid", "data-test", "data-qa")
_LAYOUT_ATTRIBUTES = ("summary", "width", "border", "cellpadding", "align", "valign", "bgcolor")
_LANDMARKS = ("main", "article", "section", "table", "ul", "ol", "dl")
_ASKS_FOR_PART = re.compile(r"(.+):has\((?!td\b)[\w.-]+\)")
_MAX_TRIES = 60


def tag_selector(element: Element) -> str:
    return element.tag if _TAG.fullmatch(element.tag) else "*"


def attribute_tests(element: Element, names: Iterable[str] = _NAMING_ATTRIBUTES) -> list[str]:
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
        # Where the others lie says more than what this page's rows happen to hold.
        for start in (self._in_body(scope), self._by_holder(scope, row)) if count else ():
            if start and self._others(start + row) == 0:
                return start + row, 0
        found = self._narrowed(scope, row, count) if scope else self._narrowed("", row, 1)
        for widen in (self._two_scopes, self._by_holder, self._path):
            if not found[1]:
                break
            fallback = widen(scope, row)
            if fallback and (count_now := self._others(fallback + row)) is not None:
                found = min(found, self._narrowed(fallback, row, count_now), key=lambda f: f[1])
        return found

    def loosened(self, selector: str) -> str:
        """A later row may lack what all have here, such as a link. Give it a second way in."""
        if not (found := _ASKS_FOR_PART.fullmatch(selector)):
            return selector
        after, inner = f" ~ {tag_selector(self._rows[0])}", ":not(:first-child):not(:last-child)"
        places = (":not(:first-child)", after, ":not(:last-child)", inner)
        tries = (f"{selector}, {found[1]}{place}" for place in places)
        return next((wider for wider in tries if self._others(wider) == 0), selector)

    def _narrowed(self, scope: str, row: str, count: int) -> tuple[str, int]:
        selector = scope + row
        count = count and (self._others(selector) or 0)
        for _ in range(3):
            if not count:
                break
            tests = self._conditions(selector)
            narrower, fewer = self._best((selector + test, selector + test) for test in tests)
            if not narrower or fewer >= count:
                break
            selector, count = narrower, fewer
        return selector, count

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
        # Extraction reads `tbody` as one that the source has, so `*` stands for it.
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

    def _two_scopes(self, inner: str, row: str) -> str:
        names = (n for outer in self._rows[0].ancestors() for n in self._scope_names(outer))
        return self._best((f"{name} {inner}{row}", f"{name} {inner}") for name in names)[0]

    def _in_body(self, scope: str) -> str:
        """Extraction takes `tbody` for one in the source, which a table with a `thead` has."""
        table = next(islice(self._rows[0].ancestors(), 1, None), self._rows[0])
        has_parts = any(part.tag in ("thead", "tfoot") for part in table.children)
        return f"{scope.partition('> ')[0]}tbody " if has_parts else ""

    def _by_holder(self, scope: str, row: str) -> str:
        """Add the lists or tables that hold the rows, told from others by what they are not."""
        tries = []
        scope = scope.partition("> ")[0]
        for depth in (0, 1, 2):
            holders = [next(islice(r.ancestors(), depth, None), r) for r in self._sample]
            tag, joint = _step(holders[0]), " > " + "* > " * depth
            names = (n.attrs.get("class") or "" for n in self._root.css(f"{scope}{tag}[class]"))
            foreign = dict.fromkeys(n for found in names for n in found.split() if frailty(n) < 2)
            tests = [*(f":not(.{name})" for name in islice(foreign, 6)), ":not([class])"]
            if tag != "*":
                tries += [f"{scope}{tag}{test}{joint}" for test in tests]
                tries += [f"{scope}{tag}{test} " for test in tests[:3] if not depth]
                tries += [f"{scope}{before} + {tag}{joint}" for before in _tag_before(holders[0])]
        return self._best((start + row, start) for start in tries)[0]

    def _path(self, scope: str, row: str) -> str:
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
        nodes = [node for node in self._root.css(selector) if node.mem_id not in self._wanted]
        others = spread(nodes, 4)
        if first.tag == "tr":
            yield ":has(td)"
        own = {name for row in self._sample for name in row.classes}
        classes = (name for node in others for name in (node.attrs.get("class") or "").split())
        yield from (
            f":not(.{n})" for n in dict.fromkeys(classes) if n not in own and frailty(n) < 2
        )
        yield from (f".{name}" for name in first.classes if frailty(name) < 2)
        if first.tag == "tr":
            width = min(len(row.children) for row in self._rows)
            yield from (f":has(td:nth-child({n}))" for n in (2, width) if 1 < n <= width)
            yield from (":not(:has(th))", ":not(:has(td[colspan]))", ":not(:has(table))")
        shared = frozenset.intersection(*(row.shape for row in self._sample))
        shared |= {inner.tag for inner in islice(first.walk(), 1, 4)}
        kinds = sorted(kind for kind in shared if _TAG.fullmatch(kind.partition(".")[0]))
        yield from (f":has({kind})" for kind in kinds[:12])
        yield from (f"[{n}]" for n in first.attributes if _TAG.fullmatch(n) and n != "style")
        inner = (n.tag or "" for other in others for n in islice(other.traverse(), 1, 12))
        yield from (f":not(:has({tag}))" for tag in dict.fromkeys(inner) if _TAG.fullmatch(tag))
        yield from (":not(:first-child)", ":not(:last-child)", ":not(:nth-child(2))")
        if all(row.position % 2 == first.position % 2 for row in self._rows):
            yield ":nth-child(odd)" if first.position % 2 else ":nth-child(even)"
        yield from (f".{name}" for name in first.classes)


def _tag_before(element: Element) -> list[str]:
    siblings = element.parent.children if element.parent else []
    return [tag_selector(other) for other in siblings[: element.position - 1][-1:]]


def _step(element: Element) -> str:
    return "*" if element.tag == "tbody" else tag_selector(element)
