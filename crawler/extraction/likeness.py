"""How much of a page's rows stood on the page before it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from crawler.extraction.looks import digest

SHORTEST_TELLING = 4  # Characters. Positions and weekdays are alike on pages that differ.


class Likeness(NamedTuple):
    repeated_rows: int = 0
    has_nothing_new: bool = False
    is_alike: bool = False  # As a last page is that comes again with a new advert or time stamp.


class Fingerprint(NamedTuple):
    """Short digests of each row of a page, and of each column that tells its rows apart."""

    rows: Sequence[str] = ()
    columns: Sequence[str] = ()

    @classmethod
    def of(cls, records: Sequence[dict[str, Any]], wholes: Sequence[str]) -> "Fingerprint":
        """`wholes` has all the text of each row, where there are rows to select."""
        rows = list(zip(records, wholes or [""] * len(records), strict=False))
        columns = [[str(record.get(name)) for record in records] for name in [*records, {}][0]]
        telling = [
            cells
            for cells in columns
            if len(set(cells)) == len(cells) > 1 and max(map(len, cells)) >= SHORTEST_TELLING
        ]
        if len(records) == 1:
            telling = [[str(records[0])]]
        return cls(*([digest(each)[:12] for each in part] for part in (rows, telling)))

    def likeness_to(self, before: "Fingerprint") -> Likeness:
        rows, earlier = set(self.rows), set(before.rows)
        # Rows that are equal within one page may be so across pages.
        if len(rows) < len(self.rows) or len(earlier) < len(before.rows):
            return Likeness()
        repeated, columns = len(rows & earlier), len(set(self.columns) & set(before.columns))
        is_alike = 2 * repeated > len(rows) or 2 * columns >= len(self.columns) > 0
        return Likeness(repeated, 0 < repeated == len(rows), is_alike)
