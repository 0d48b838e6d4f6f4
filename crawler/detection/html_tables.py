"""The lists among a page's elements."""

from collections.abc import Iterator

from crawler.detection.column_names import name_columns
from crawler.detection.column_selectors import ColumnSelectors
from crawler.detection.columns import Column, find_columns
from crawler.detection.elements import Element, spread
from crawler.detection.groups import Group, find_groups
from crawler.detection.ranking import rank
from crawler.detection.records import record_slots, section_slot
from crawler.detection.regions import Regions
from crawler.detection.row_selectors import RowSelectors
from crawler.detection.table import Table

_ROWS_READ = 300  # The columns are those of so many rows, from all over the list.
_LEAST_SCORE = 3.0


def html_tables(root: Element) -> Iterator[tuple[float, Table]]:
    """Yield each list with its score, the best first."""
    for score, group in rank(find_groups(root), Regions(root)):
        if score < _LEAST_SCORE:
            return
        if table := _table_of(group, root):
            yield score, table


def _table_of(group: Group, root: Element) -> Table | None:
    rows = spread(group.rows, _ROWS_READ)
    columns = find_columns(record_slots(group, rows), len(rows))
    if not columns:
        return None
    name_columns(columns, rows[0])
    selectors = ColumnSelectors(rows)
    fields = {column.name: selectors.write(column) for column in columns}
    if section := section_slot(group):
        fields.setdefault("section", selectors.write(Column(section)))
    items, matched = RowSelectors(root).write(group.rows)
    return Table(items, fields, _count_shown(matched))


def _count_shown(rows: list[Element]) -> int:
    """Extraction leaves out hidden rows, unless all are hidden."""
    layers = [sum(element.is_hidden for element in (row, *row.ancestors())) for row in rows]
    return layers.count(min(layers))
