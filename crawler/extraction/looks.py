"""What a page looks like apart from its rows' values."""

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
MOST_KEYS, MOST_FILLED = 30, 5

_TAG = re.compile(r"<[a-z!?]", re.IGNORECASE)
_WHOLE_PAGE = re.compile(r"<(?:!doctype|html|head|title|body)\b", re.IGNORECASE)
_BLOCKS = ("div", "table", "ul", "ol", "main")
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
SUGGESTING_NAME = re.compile(
    r"(?<![a-z])(?:related|recommend|suggest|similar|up-?sell|cross-?sell)", re.I
)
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
    filled: Sequence[str] = ()  # Columns that each row fills, if no two rows are the same.
    has_own_texts: bool = False  # No two rows read the same.
    has_one_text: bool = False  # All do, whatever their links.
    has_blanks: bool = False  # Among its rows. They were left out.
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
    return any(source.rfind(tag) >= 0 for tag in ("</html", "</HTML", "</Html"))


def is_one_cell(row: Any) -> bool:
    """Say whether a row is one cell across its table, as a notice in any language is."""
    cells = list(row.iter()) if isinstance(row, LexborNode) and row.tag == "tr" else []
    return len(cells) == 1 and cells[0].attrs.get("colspan", "1") != "1"


def seems_cut_short(source: str) -> bool:
    """Old pages may lack their last tags, but do not break off within their blocks."""
    if "<html" not in source[:1000] or is_closed(source) or "</body" in source:
        return False
    return any(source.count(f"<{tag}") > source.count(f"</{tag}") for tag in _BLOCKS)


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
