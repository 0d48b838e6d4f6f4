"""The lists among a page's elements."""

from collections.abc import Iterator
from dataclasses import replace

from crawler.detection.clutter import without_clutter
from crawler.detection.column_names import name_columns
from crawler.detection.columns import Column, columns_in
from crawler.detection.controls import mute_controls
from crawler.detection.elements import Element, Root, spread
from crawler.detection.featured import suggestions, with_strays
from crawler.detection.groups import Group, find_groups
from crawler.detection.ranking import Regions, rank
from crawler.detection.selectors import select_columns, select_rows
from crawler.detection.slots import record_slots, section_slot
from crawler.detection.table import Table

_ROWS_READ = 300  # From all over the list, to find its columns.
_FILE_NAME = 'xpath:string(self::a[contains(., "..>")]/@href | self::a[not(contains(., "..>"))])'
_LEAST_SCORE = 2.0
CLEAR_SCORE = 12.0  # About three cards, or a dozen dated links.


def html_tables(root: Root) -> Iterator[tuple[float, Table]]:
    """Yield each list with its score, the best first."""
    regions, groups = Regions(root), find_groups(root)
    ranked = [
        (score, group)
        for score, group in rank(groups, regions)
        if score >= (3 * CLEAR_SCORE if regions.is_in_menu(group.rows[0]) else _LEAST_SCORE)
    ]
    ranked[:0] = [(CLEAR_SCORE, group) for group in groups if group.way_up][:1]
    if all(_is_incidental(score, group, regions) for score, group in ranked):
        return
    taken: set[Element] = set()
    for score, found in ranked:
        if not (group := found.without_header()).rows:
            return  # An empty folder.
        group = with_strays(group.without_sections().unwrapped(), root)
        if suggested := suggestions(group.rows):
            group = replace(group, rows=[row for row in group.rows if row not in suggested])
        if group.rows and taken.isdisjoint(group.rows) and (table := _table_of(group, root)):
            taken.update(group.rows)
            yield score, _as_files(table, group) if found.way_up else table


def _is_incidental(score: float, group: Group, regions: Regions) -> bool:
    """Say whether the page is about something else: an article, a login, an emptied table."""
    is_slight = score < CLEAR_SCORE and not group.has_header
    if not (is_slight or regions.is_aside(group.rows[0])):
        return False
    is_outweighed = regions.prose_beside(group.rows) > max(1.5 * group.size, 250)
    return is_outweighed or regions.asks_for_password or regions.has_emptied_table


def _table_of(group: Group, root: Root) -> Table | None:
    items, extracted = select_rows(root, group.rows)
    rows = [row for row in group.rows if row in extracted]
    fields = fields_of(group, rows, root) if rows else {}
    return Table(items, fields, len(extracted)) if fields else None


def fields_of(group: Group, rows: list[Element], root: Root, least_rows: int = 1) -> dict[str, str]:
    """Return the selectors for what some of a group's rows hold, by the names of their columns.

    With `least_rows` above 1, a lone row's words are taken for ones that every row would have.
    """
    if len(rows) > _ROWS_READ:
        read = {*spread(rows, _ROWS_READ), *{_build(row): row for row in rows}.values()}
        rows = [row for row in rows if row in read]
    section = section_slot(group)
    passed_over = root.tree.styles.out_of_sight if group.has_header else set()
    mute_controls([group.record(row) for row in rows], passed_over)
    slots = record_slots(group, rows, root.tree.columns)
    found = [column for slot in slots for column in columns_in(slot)]
    if not (columns := without_clutter(found, max(len(rows), least_rows))):
        return {}
    name_columns(columns, rows[0])
    if section and all(column.name != "section" for column in columns):
        columns.append(Column(section, name="section"))
    return select_columns(columns, rows)


def _build(row: Element) -> object:
    """Rows that differ in this may differ in their fields, so one of each kind is read."""
    return row.shape, tuple(part.has_content for part in row.parts)


def _as_files(table: Table, group: Group) -> Table:
    """In an index of fixed width a long name is cut short, and stands whole only in its link."""
    if group.rows[0].tag != "a":
        return table
    details = {name: selector for name, selector in table.fields.items() if "sibling::" in selector}
    return replace(table, fields={"name": _FILE_NAME, "link": "a::attr(href)", **details})
