"""Finds a variable that the site ignores, as it does a misspelt parameter."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

FirstPage = tuple[Mapping[str, str], str]  # A search's variables, and the digest of its rows.


def makes_no_difference(names: Collection[str], pages: Iterable[FirstPage]) -> bool:
    """Say whether searches that differ only in these variables had rows, and always the same."""
    alike: dict[tuple[str, ...], dict[tuple[str, ...], str]] = defaultdict(dict)
    for variables, digest in pages:
        others = tuple(value for name, value in variables.items() if name not in names)
        alike[others][tuple(variables[name] for name in names)] = digest
    compared = [set(digests.values()) for digests in alike.values() if len(digests) > 1]
    return any(map(any, compared)) and all(len(digests) == 1 for digests in compared)
