"""What a page looks like apart from its rows, to tell the end of a list from an error."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from crawler.pacing.suspicion import words_of

EMPTY_BODY, JSON_ARRAY, JSON_NULL = "an empty body", "a JSON array", "a JSON null"
SHORT = 300  # Characters of text.
MOST_KEYS = 30

_TAG = re.compile(r"<[a-z!?]", re.IGNORECASE)
_CONTENT_TAG = re.compile(r"<(?!/|!|(?:html|head|body|meta|title|script|link)\b)", re.IGNORECASE)
_TROUBLE = (
    *("error", "errors", "exception", "traceback", "fatal", "failed", "failure", "unavailable"),
    *("maintenance", "timeout", "time out", "timed out", "went wrong", "bad gateway", "overloaded"),
    *("try again later", "try again in", "try again soon", "try again shortly", "too busy"),
    *("is busy", "temporary", "temporarily", "technical difficulties", "technical problem"),
    *("technical issue", "be back", "be right back", "denied", "forbidden", "could not load"),
    *("could not be loaded", "could not connect", "couldn't load"),
    *("unable to", "session expired", "session has expired"),
    *("fehler", "wartung", "erreur", "indisponible", "errore", "erro", "fout", "błąd", "ошибка"),
    *("错误", "錯誤", "出错", "繁忙", "维护", "エラー", "メンテナンス", "오류"),
)
_HONEST_ERROR = re.compile(
    r"404\W+error|error\W+(?=404|page not found|no \w+ (?:were )?found)|unable to find any"
)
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
_LETTER = re.compile(r"[^\W\d_]")


class Look(NamedTuple):
    kind: str = ""  # In words. Empty if it is not known.
    signs: Sequence[str] = ()  # What makes it look like an error or a wall.
    keys: Sequence[str] = ()  # Of a JSON object.
    is_closed: bool = False  # It has its </html>.
    has_frame: bool = False  # It has text outside its rows.
    is_blank: bool = False
    has_hidden_row_only: bool = False
    is_notice: bool = False  # All it says is that there are no more rows.
    has_notice: bool = False  # It has "No results" or the like somewhere, shown or not.

    @property
    def is_json(self) -> bool:
        return "JSON" in self.kind


def look_of_json(root: Any, signs: Sequence[str]) -> Look:
    if root is None:
        return Look(JSON_NULL, signs)
    if not isinstance(root, dict):
        return Look(JSON_ARRAY if isinstance(root, list) else "a single JSON value", signs)
    texts = [value[:SHORT] for value in root.values() if isinstance(value, str)]
    trouble = _trouble_in(" ".join(texts))
    is_failed = any(root.get(key) is False for key in ("success", "ok")) or any(
        type(code := root.get(key)) is int and 400 <= code < 600 for key in ("status", "code")
    )
    signs = [*signs, *trouble, *["an error"] * is_failed]
    is_notice = not trouble and any(map(_NO_MORE.fullmatch, texts))
    return Look("a JSON object", signs, list(root)[:MOST_KEYS], is_notice=is_notice)


def look_of_html(source: str, rows: Sequence[str] | None, signs: Sequence[str]) -> Look:
    """`rows` are the rows' texts. Without selectors, only a short page is read for trouble."""
    if not source.strip():
        return Look(EMPTY_BODY)
    text, inside = words_of(source), " ".join(rows or ())
    is_read = rows is not None or len(text) <= SHORT
    return Look(
        "HTML" if _TAG.search(source) else "plain text",
        [*signs, *(_trouble_in(text, inside) if is_read else ())],
        is_closed="</html" in source.lower(),
        has_frame=_letters(text) > _letters(inside),
        is_blank=not (text or _CONTENT_TAG.search(source)),
        is_notice=bool(_NO_MORE.fullmatch(text)),
        has_notice=_has_notice(text),
    )


def says_nothing_found(text: str) -> bool:
    """For a notice that stands in the place of the rows, or is all that the page has."""
    return len(text) <= SHORT and _has_notice(text)


def digest(content: object) -> str:
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:32]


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


def _has_notice(text: str) -> bool:
    return any(map(_NOTHING_FOUND.match, text.split(". ")))


def _trouble_in(text: str, excepted: str = "") -> list[str]:
    text, excepted = text.lower(), excepted.lower()
    if not (present := [words for words in _TROUBLE if words in text]):
        return []
    text = _HONEST_ERROR.sub("", text)
    found = (words for words in present if _count(words, text) > _count(words, excepted))
    return [f"an error ({words!r})" for words in found]


def _count(words: str, text: str) -> int:
    return len(re.findall(rf"{words}(?![a-z])(?<![a-z]{words})", text))


def _letters(text: str) -> int:
    return len(text) - text.count(" ") - text.count(".")
