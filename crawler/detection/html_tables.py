"""The lists among a page's elements."""

from collections.abc import Iterator

from crawler.detection.column_names import name_columns
from crawler.detection.columns import Column, columns_in, without_clutter
from crawler.detection.elements import Element, spread
from crawler.detection.featured import with_strays
from crawler.detection.groups import Group, find_groups
from crawler.detection.ranking import Regions, rank
from crawler.detection.selectors import ColumnSelectors, select_rows
from crawler.detection.slots import record_slots, section_slot
from crawler.detection.table import Table

_ROWS_READ = 300  # The columns are those of so many rows, from all over the list.
_LEAST_SCORE = 2.0
CLEAR_SCORE = 12.0  # About three cards, or a dozen dated links.


def html_tables(root: Element) -> Iterator[tuple[float, Table]]:
    """Yield each list with its score, the best first."""
    regions = Regions(root)
    ranked = [
        (score, group)
        for score, group in rank(find_groups(root), regions)
        if score >= (3 * CLEAR_SCORE if regions.is_in_menu(group.rows[0]) else _LEAST_SCORE)
    ]
    if all(_is_incidental(score, group, regions) for score, group in ranked):
        return
    taken: set[Element] = set()
    for score, found in ranked:
        group = with_strays(found.without_header().unwrapped(), root)
        if taken.isdisjoint(group.rows) and (table := _table_of(group, root)):
            taken.update(group.rows)
            yield score, table


def _is_incidental(score: float, group: Group, regions: Regions) -> bool:
    """Say whether the page is about something else: an article, or a form to log in."""
    is_slight = score < CLEAR_SCORE and not group.has_header
    if not (is_slight or regions.is_aside(group.rows[0])):
        return False
    is_outweighed = regions.prose_beside(group.rows) > max(1.5 * group.size, 250)
    return is_outweighed or regions.asks_for_password


def _table_of(group: Group, root: Element) -> Table | None:
    items, extracted = select_rows(root, group.rows)
    rows = spread([row for row in group.rows if row in extracted], _ROWS_READ)
    slots = record_slots(group, rows) if rows else []
    found = [column for slot in slots for column in columns_in(slot, len(rows))]
    if not (columns := without_clutter(found, len(rows))):
        return None
    name_columns(columns, rows[0])
    selectors = ColumnSelectors(rows)
    fields = {column.name: selectors.write(column) for column in columns}
    if section := section_slot(group):
        fields.setdefault("section", selectors.write(Column(section)))
    return Table(items, fields, len(extracted))
