"""What a page looks like apart from its rows' values, and how to know rows that come again."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from selectolax.lexbor import LexborNode

from crawler.pacing.suspicion import words_of

EMPTY_BODY, JSON_ARRAY, JSON_NULL = "an empty body", "a JSON array", "a JSON null"
HTML, FRAGMENT, XML, TEXT = "HTML", "a piece of HTML", "XML", "plain text"
LOGIN_PAGE = "a login page"  # One of the signs.
HEADINGS = ("h2", "h3", "h4", "h5", "h6")
SHORT = 300  # Characters of text.
MOST_KEYS = 30
SHORTEST_TELLING = 4  # Characters. Positions and weekdays are alike on pages that differ.

_TAG = re.compile(r"<[a-z!?]", re.IGNORECASE)
_WHOLE_PAGE = re.compile(r"<(?:!doctype|html|head|title|body)\b", re.IGNORECASE)
_CLOSED = re.compile(r"</html", re.IGNORECASE)
# These words never prove an end. They keep a notice out of the table, and excuse a bare one.
_NOTHING_FOUND = re.compile(
    r"(?:sorry\W+|there (?:are|were) )?(?:nothing (?:was )?found|(?:no|0) (?:more |matching )?"
    r"(?:results?|records?|products?|items?|entries|rows|data|matches)"
    r"(?:\W*$| (?:were |was )?found| available| to (?:show|display)| for | on | match))"
    r"|keine (?:ergebnisse|treffer|einträge)|aucun résultat|no se encontraron|nessun risultato"
    r"|nenhum resultado|geen resultaten|ничего не найдено|暂无(?:数据|记录)",
    re.IGNORECASE,
)
_NO_MORE = re.compile(
    r"\W*(?:sorry\W+)?(?:there are )?no (?:more )?(?:results|records|items|products|posts)"
    r"(?: (?:were )?found| to (?:show|load|display))?\W*",
    re.IGNORECASE,
)
_SESSION = re.compile(
    r"[;?&](?:\w*sess\w*|sid|cfid|cftoken|_|ts|nonce|csrf\w*)=[^&#;?/'\"\s<>]*|/\(S\(\w+\)\)",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"[;?&]\w+=(?=[\w.%-]*\d)[\w.%-]{8,}")
_IS_LINK = re.compile(r"https?://")
_IS_ID = re.compile(r"_?id|uuid|pk|key|sku|slug", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")
_DIGITS = re.compile(r"\d+")


class Look(NamedTuple):
    kind: str = ""  # In words. Empty if it is not known.
    signs: Sequence[str] = ()  # What makes it look like an error or a wall.
    keys: Sequence[str] = ()  # Of a JSON object.
    is_closed: bool = False  # It has its </html>.
    has_hidden_row_only: bool = False
    is_notice: bool = False  # All it says is that there are no more rows.
    place: str = ""  # The elements around its rows.
    columns: Sequence[str] = ()  # The headers of its rows' table.
    names_next: bool = False  # An API's answer that gives the next page's URL.
    is_boxed: bool = False  # Its rows stand under a heading of their own, as suggestions do.

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "Look":
        return cls(**{name: stored[name] for name in cls._fields if name in stored})

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value}

    @property
    def is_json(self) -> bool:
        return "JSON" in self.kind


def look_of_json(root: Any, signs: Sequence[str]) -> Look:
    if root is None:
        return Look(JSON_NULL, signs)
    if not isinstance(root, dict):
        return Look(JSON_ARRAY if isinstance(root, list) else "a single JSON value", signs)
    texts = [value for value in root.values() if isinstance(value, str)]
    is_failed = any(root.get(key) is False for key in ("success", "ok")) or any(
        type(code := root.get(key)) is int and 400 <= code < 600 for key in ("status", "code")
    )
    is_notice = len(texts) == 1 and bool(_NO_MORE.fullmatch(texts[0][:SHORT]))
    signs = [*signs, *["an error"] * is_failed]
    return Look("a JSON object", signs, list(root)[:MOST_KEYS], is_notice=is_notice)


def look_of_markup(source: str, rows: Sequence[Any], signs: Sequence[str], *, is_xml: bool) -> Look:
    if not source or source.isspace():
        return Look(EMPTY_BODY)
    kind = HTML if _WHOLE_PAGE.search(source) else FRAGMENT if _TAG.search(source) else TEXT
    is_notice = not rows and len(source) < 10 * SHORT and _NO_MORE.fullmatch(words_of(source))
    kind = XML if is_xml else kind
    look = Look(kind, signs, is_closed=is_closed(source), is_notice=bool(is_notice))
    if not (rows and isinstance(rows[0], LexborNode)):
        return look
    around = list(islice(ancestors(rows[0]), 3))
    return look._replace(place=" ".join(map(name_of, around)), is_boxed=bool(box_of(rows[0])))


def is_closed(source: str) -> bool:
    return bool(_CLOSED.search(source, max(len(source) - 200, 0)) or _CLOSED.search(source))


def is_one_cell(row: Any) -> bool:
    """Say whether a row is one cell across its table, as a notice in any language is."""
    cells = list(row.iter()) if isinstance(row, LexborNode) and row.tag == "tr" else []
    return len(cells) == 1 and cells[0].attrs.get("colspan", "1") != "1"


def seems_cut_short(source: str) -> bool:
    """Old pages may lack their last tags, but do not break off within their blocks."""
    if is_closed(source) or "<html" not in source[:1000] or "</body" in source:
        return False
    return any(source.count(f"<{tag}") > source.count(f"</{tag}") for tag in ("div", "table"))


def box_of(row: LexborNode) -> LexborNode | None:
    """Return the element near a row that holds it after a heading of its own, if there is one."""
    for outer in islice(ancestors(row), 2):
        first = next(outer.iter(), None)
        if first is not None and first.tag in HEADINGS and first.mem_id != row.mem_id:
            return outer
    return None


def name_of(node: LexborNode) -> str:
    """Name an element by its tag and first class, which are alike from page to page."""
    return ".".join([node.tag or "", *_DIGITS.sub("", node.attrs.get("class") or "").split()[:1]])


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while (outer := node.parent) is not None and outer.tag not in ("body", "html"):
        yield (node := outer)


def says_nothing_found(text: str) -> bool:
    return any(map(_NOTHING_FOUND.match, text.split(". ")))


def digest(content: object) -> str:
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:32]


def _mark(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


def without_tracking(records: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return rows with only as much of each link as tells them apart.

    The rest may name the visit, the page or the row's position, and differ when a row comes again.
    """
    rows = [dict(record) for record in records]
    for name in rows[0] if rows else ():
        holders = [row for row in rows if _IS_LINK.match(str(row.get(name)))]
        parts = [re.split("[?&;#]", row[name]) for row in holders]
        are_paths_enough = len({path for path, *_ in parts}) == len(parts)
        shared = set.intersection(*map(set, parts)) if parts else set()
        for row, (path, *rest) in zip(holders, parts, strict=True) if len(parts) > 1 else ():
            own = () if are_paths_enough else (part for part in rest if part not in shared)
            row[name] = "&".join([path, *own])
    return rows


def have_keys(records: Sequence[dict[str, Any]]) -> bool:
    """Say whether each row has a link or an id of its own. Equal rows are then the same row."""
    for name, first in records[0].items() if records else ():
        may_be_key = _IS_ID.fullmatch(name) or _IS_LINK.match(str(first))
        if may_be_key and len({str(row.get(name)) for row in records}) == len(records):
            return True
    return False


def loose_digest(rows: Sequence[str], wholes: Sequence[str]) -> str:
    """Know rows again in another order, with other session ids, or beside a changing remark.

    `rows` is what was extracted from each, and `wholes` all of its text.
    """
    plain = [_SESSION.sub("", row) for row in rows]
    for keys in ([_TOKEN.sub("", row) for row in plain], plain):
        # Fields alone may be alike on pages that differ, such as a column of prices.
        if len(set(keys)) == len(keys) > 1 and all(map(_LETTER.search, keys)):
            return digest(sorted(keys))
    return digest([plain, [_SESSION.sub("", whole) for whole in wholes]])


class Fingerprint(NamedTuple):
    """Short digests of each row of a page, and of each column that tells its rows apart."""

    rows: Sequence[str] = ()
    columns: Sequence[str] = ()

    @classmethod
    def of(cls, records: Sequence[dict[str, Any]], wholes: Sequence[str]) -> "Fingerprint":
        """`wholes` has all the text of each row, where there are rows to select."""
        # Without the nulls, a row stays the same when `auto` adds a column.
        rows = ["\0".join([str(v) for v in row.values() if v is not None]) for row in records]
        if wholes:  # Sorted, since columns may change places.
            pairs = zip(rows, wholes, strict=False)
            rows = [row + "".join(sorted(whole.split())) for row, whole in pairs]
        columns = [[str(record.get(name)) for record in records] for name in [*records, {}][0]]
        telling = [
            "\0".join(cells)
            for cells in columns
            if len(set(cells)) == len(cells) > 1 and max(map(len, cells)) >= SHORTEST_TELLING
        ]
        if len(records) == 1:
            telling = [str(records[0])]
        return cls(list(map(_mark, rows)), list(map(_mark, telling)))

    def rows_also_on(self, other: "Fingerprint") -> set[str]:
        """Rows that are equal within one page, or that no column tells apart, may be so on two."""
        rows, others = set(self.rows), set(other.rows)
        are_distinct = len(rows) == len(self.rows) and len(others) == len(other.rows)
        is_telling = self.columns and other.columns and len(rows) + len(others) > 2
        return rows & others if are_distinct and is_telling else set()

    def is_like(self, other: "Fingerprint") -> bool:
        """As a last page is that comes again with a new advert or time stamp."""
        columns = len(set(self.columns) & set(other.columns))
        has_most_rows = 2 * len(self.rows_also_on(other)) > len(self.rows)
        return has_most_rows or 2 * columns >= len(self.columns) > 0
