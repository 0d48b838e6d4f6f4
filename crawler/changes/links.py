"""The *idle* parts of a link: they tell how it was fetched, not what it leads to."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from crawler.ledger.folder import Row

_LINK = re.compile(r"(?:https?://|\.{0,2}/|[\w./-]*[?;][\w.-]+=)\S*")
# A named part: of the query, the fragment or the path. `/page/2` is one too.
_PART = re.compile(
    r"(?P<lead>[?&;#/])(?P<name>[\w.%\[\]-]+|\(S)(?:=[^&#?]*|(?<=\(S)\(\w+\)\)|(?<=/page)[/-]\d+)"
)
_TRACKING = re.compile(
    r"(?:utm|pk|mtm|hsa|pf_rd|pd_rd)_\w+|\w{1,3}clid|[gw]braid|srsltid|igshid|mc_[ce]id|_g[al]"
    r"|_hs(?:enc|mi)|mkt_tok|spm|_trk\w+|trackingid|(?:j|php|asp)sess(?:ion)?id\w*|cfid|cftoken"
    r"|oscsid|zenid|\(s",
    re.IGNORECASE,
)
# These may also be a row's own id, so they are left out only where it does without them.
_SUSPECT = re.compile(
    r"(?:from_?)?(?:page|pg)(?:d|_?n(?:o|r|um|umber))?|pos(?:ition)?|rank|offset|ref_?(?:id|src)?"
    r"|sid|sess(?:ion)?_?(?:id)?|tracking_?id",
    re.IGNORECASE,
)
_PAGE = re.compile(r"[?&]page=\d+(?![^&#])")
MOST_ODD = 0.25  # Of the links. A list that shifts repeats a few, with another page's number.


def is_link(value: Any) -> bool:
    return (
        isinstance(value, str) and ("=" in value or "/" in value) and bool(_LINK.fullmatch(value))
    )


def plain(value: Any, idle: Collection[str] = ()) -> Any:
    """Return a link without tracking codes and `idle` parts, and any other value as it is."""
    if is_link(value):
        return _without(value, lambda name: name in idle or bool(_TRACKING.fullmatch(name)))
    if type(value) is list:
        return [plain(each, idle) for each in value]
    return {k: plain(v, idle) for k, v in value.items()} if type(value) is dict else value


def names_its_page(link: Any, page_url: str) -> bool:
    """Say whether a value is a link with the `page=` of the page that it stands on."""
    if not (isinstance(link, str) and (own := _PAGE.search(link))):
        return False
    pages = _PAGE.search(page_url)
    is_elsewhere = link.partition("?")[0] != page_url.partition("?")[0]
    return is_elsewhere and own[0][1:] == (pages[0][1:] if pages else "page=1")


def page_column(row: Row) -> str:
    """The page's own URL is in `url`, unless a field has taken that name."""
    return "page_url" if "page_url" in row else "url"


def page_of(row: Row) -> str:
    return str(row.get(page_column(row)))


def idle_parts(runs: Iterable[Iterable[Row]], before: dict[str, list[str]]) -> dict[str, list[str]]:
    """Return by column the names of the parts that say nothing about a row.

    Such a part is the same in the links of one page, and another on other pages or in another
    run, as a page's number or a session id is under any name. And the links are as distinct
    without it. Where the rows do not tell, what was idle `before` stays so.
    """
    tables, idle = [_links_by_page(rows) for rows in runs], dict(before)
    for column in {column for table in tables for column in table}:
        pages = [links for table in tables for links in table[column].values()]
        parts = [[_parts_of(link) for link in links] for links in pages]
        names = {name for page in parts for each in page for name in each}
        known = before.get(column, [])
        suspects = [
            n for n in names if _SUSPECT.fullmatch(n) or _goes_by_page(n, parts, n in known)
        ]
        each_run = [set[str]().union(*table[column].values()) for table in tables]
        idle[column] = [*_needless(suspects, each_run), *(n for n in known if n not in names)]
    return {column: names for column, names in idle.items() if names}


def bare(values: Sequence[Any]) -> list[Any]:
    """Return a column whose links have only the parts that it takes to tell them apart."""
    links = set(map(plain, filter(is_link, values)))
    idle = _needless({name for link in links for name in _parts_of(link)}, [links])
    return [plain(value, idle) for value in values]


def _links_by_page(rows: Iterable[Row]) -> dict[str, dict[str, set[str]]]:
    columns: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in rows:
        for column, value in row.items():
            if column != page_column(row):
                for link in filter(is_link, value if isinstance(value, list) else [value]):
                    columns[column][page_of(row)].add(plain(link))
    return columns


def _parts_of(link: str) -> dict[str, str]:
    return {part["name"]: part[0][1:] for part in _PART.finditer(link)}


def _goes_by_page(name: str, pages: list[list[dict[str, str]]], was_idle: bool) -> bool:
    """Say whether a part is the same in the links of each page, and differs between pages.

    A few may differ, since a page that was read twice has links of both readings.
    """
    pages = [page for page in pages if len(page) > 1]
    usual = [Counter(parts.get(name) for parts in page).most_common(1)[0] for page in pages]
    is_shared = sum(count for _, count in usual) >= (1 - MOST_ODD) * sum(map(len, pages))
    return is_shared and (was_idle or len({value for value, _ in usual}) > 1)


def _needless(names: Iterable[str], runs: list[set[str]]) -> list[str]:
    """Return the parts that the links can do without, all at once. Ids are tried last."""
    parts = [_parts_of(link) for links in runs for link in links]
    idle: list[str] = []
    for name in sorted(names, key=lambda name: (len({each.get(name) for each in parts}), name)):
        shorter = ({plain(link, [*idle, name]) for link in links} for links in runs)
        if all(len(a) >= (1 - MOST_ODD) * len(b) for a, b in zip(shorter, runs, strict=True)):
            idle.append(name)
    return idle


def _without(link: str, is_idle: Callable[[str], bool]) -> str:
    short = _PART.sub(lambda part: "" if is_idle(part["name"]) else part[0], link)
    return short if "?" in short or "?" not in link else short.replace("&", "?", 1)
