"""After a redesign: which of a page's columns are the old ones, judged by their values alone."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from crawler.changes import links
from crawler.changes.ages import without_ages
from crawler.ledger.folder import Row, is_filled

FEWEST_ROWS = 3  # The page must have so many known rows, unless either side has fewer.
SHARED = 0.3  # So much of the page must be known rows. The others may be new.
AGREEING = 0.6  # So much of a column must be as before in those rows. The rest may have changed.
SAMPLED = 5

# An old column's name -> a candidate's name -> the values that it gives, read as that column is.
Offers = Mapping[str, Mapping[str, Sequence[Any]]]
_Column = list[Hashable]


def match_columns(
    known: Sequence[Row], offers: Offers, key: Collection[str], quiet: Collection[str] = ()
) -> dict[str, str] | None:
    """Return the candidate for each old column that is still there, or None in doubt.

    It is doubtful if the key or half of the columns are missing, if two candidates fit alike, or
    if a column that is not `quiet` is missing while one is left over, which may be its new form.
    """
    old = {name: _marks([row.get(name) for row in known]) for name in offers}
    new = {name: {c: _marks(v) for c, v in columns.items()} for name, columns in offers.items()}
    pairs = max(_alignments(old, new), key=len, default=[])
    matches: dict[str, str] = {}
    expected = {name for name in old if any(old[name][before] for before, _ in pairs)}
    for name in filter(expected.__contains__, old):
        shares = {c: _agreement(old[name], column, pairs) for c, column in new[name].items()}
        best = [c for c, share in shares.items() if share == max(shares.values()) >= AGREEING]
        if any(new[name][each] != new[name][best[0]] for each in best):
            return None
        if best:
            matches[name] = next((each for each in best if each not in matches.values()), best[0])
    missing = expected - matches.keys()
    has_spare = any(each not in matches.values() for columns in new.values() for each in columns)
    is_doubtful = (
        2 * len(matches) <= len(expected)
        or any(name in offers and name not in matches for name in key)
        or len(set(matches.values())) < len({tuple(old[name]) for name in matches})
        or (has_spare and not missing <= {*quiet})
    )
    return None if is_doubtful else matches


def _alignments(
    old: dict[str, _Column], new: dict[str, dict[str, _Column]]
) -> Iterator[list[tuple[int, int]]]:
    """Yield each way in which a column that tells rows apart pairs known rows with the page's."""
    for name, column in old.items():
        places = _unique(column)
        for candidate in new[name].values():
            pairs = [
                (places[mark], at) for mark, at in _unique(candidate).items() if mark in places
            ]
            rows = min(len(candidate), len(column))
            if len(pairs) >= max(min(FEWEST_ROWS, rows), SHARED * rows):
                yield pairs


def _unique(column: _Column) -> dict[Hashable, int]:
    counts = Counter(column)
    return {mark: at for at, mark in enumerate(column) if mark and counts[mark] == 1}


def _agreement(old: _Column, new: _Column, pairs: list[tuple[int, int]]) -> float:
    cells = [(old[before], new[after]) for before, after in pairs if old[before] or new[after]]
    return sum(before == after for before, after in cells) / len(cells)


def _marks(values: Sequence[Any]) -> _Column:
    """Return the values without what depends on the fetch."""
    texts = [str(value) if is_filled(value) else "" for value in links.bare(values)]
    # Looking for ages is slow, and a column that has any has them among its first values.
    has_ages = any(without_ages(text) != text for text in islice(filter(None, texts), SAMPLED))
    return [*map(_mark if has_ages else str, texts)]


_mark = lru_cache(maxsize=4096)(without_ages)
