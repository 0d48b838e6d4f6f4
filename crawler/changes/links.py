"""The parts of a link that tell how it was fetched, not what it leads to."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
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
MOST_MERGED = 0.25  # A shifting list repeats a few rows, each with another page's number.


def is_link(value: Any) -> bool:
    return (
        isinstance(value, str) and ("=" in value or "/" in value) and bool(_LINK.fullmatch(value))
    )


def plain(value: Any, idle: Collection[str] = ()) -> Any:
    """Return a link without tracking codes and `idle` parts, and any other value as it is."""
    if isinstance(value, list):
        return [plain(each, idle) for each in value]
    if isinstance(value, dict):
        return {name: plain(each, idle) for name, each in value.items()}
    if not is_link(value):
        return value
    return _without(value, lambda name: name in idle or bool(_TRACKING.fullmatch(name)))


def names_its_page(link: Any, page_url: str) -> bool:
    """Say whether a value is a link with the `page=` of the page that it stands on."""
    if not (isinstance(link, str) and (own := _PAGE.search(link))):
        return False
    pages = _PAGE.search(page_url)
    is_elsewhere = link.partition("?")[0] != page_url.partition("?")[0]
    return is_elsewhere and own[0][1:] == (pages[0][1:] if pages else "page=1")


def page_of(row: Row) -> str:
    return str(row.get("page_url", row.get("url")))


def idle_parts(runs: Iterable[Iterable[Row]], before: dict[str, list[str]]) -> dict[str, list[str]]:
    """Return by column the names of the parts that say nothing about a row.

    Such a part is the same in all the links of a page, as a session id or a page's number is
    under any name, and the links are as distinct without it. No run's rows may speak against it.
    Where they do not tell, what was idle `before` stays so.
    """
    verdicts: dict[tuple[str, str], list[bool]] = defaultdict(list)
    verdicts |= {(column, name): [] for column, names in before.items() for name in names}
    for rows in runs:
        for column, pages in _links_by_page(rows).items():
            for name, is_idle in _judge(pages).items():
                verdicts[column, name].append(is_idle)
    idle = defaultdict(list)
    for (column, name), each in verdicts.items():
        if all(each):
            idle[column].append(name)
    return dict(idle)


def _links_by_page(rows: Iterable[Row]) -> dict[str, dict[str, set[str]]]:
    columns: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in rows:
        for column, value in row.items():
            for link in filter(is_link, value if isinstance(value, list) else [value]):
                columns[column][page_of(row)].add(plain(link))
    return columns


def _judge(pages: dict[str, set[str]]) -> dict[str, bool]:
    """A part is left out of the answer if the links do not tell."""
    links = set[str]().union(*pages.values())
    parts = {link: {m["name"]: m[0][1:] for m in _PART.finditer(link)} for link in links}
    has_evidence = any(len(page) > 1 for page in pages.values())
    verdicts, idle = {}, set[str]()
    names = {name for each in parts.values() for name in each}
    for name in sorted(names, key=lambda name: (not _SUSPECT.fullmatch(name), name)):
        is_pages = all(len({parts[k].get(name) for k in page}) == 1 for page in pages.values())
        if is_pages and not (has_evidence or _SUSPECT.fullmatch(name)):
            continue
        verdicts[name] = bool(is_pages or _SUSPECT.fullmatch(name)) and (
            len({plain(link, idle | {name}) for link in links}) >= (1 - MOST_MERGED) * len(links)
        )
        if verdicts[name]:
            idle.add(name)
    return verdicts


def _without(link: str, is_idle: Callable[[str], bool]) -> str:
    short = _PART.sub(lambda part: "" if is_idle(part["name"]) else part[0], link)
    return short if "?" in short or "?" not in link else short.replace("&", "?", 1)
