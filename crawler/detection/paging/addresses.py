"""What a link's URL says: whether it is this list, further on."""

import re
from enum import Enum, auto
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit

_PAGE_WORD = r"(?:pages?|paged|pg|p|pagina|seite|strona|sayfa|start|offset|index|default|list)"
_PAGE_IN_PATH = re.compile(
    rf"(?:[/_,.-]+{_PAGE_WORD}[/_=:,-]?|/+(?=\d{{1,3}}/?$))(\d{{1,7}})(?!\w)"
)
_ENDING = re.compile(r"(?:/(?:index|default))?\.(?:[sx]?html?|php|aspx?|jsp)$")
_PAGE_KEY = re.compile(
    r"pag(?!.*(?:size|id$))|offset|start(?!.*date)|skip|seite|strona|sayfa"
    r"|^(?:p|pg|pn|pno|cp|st|from|first|index|begin)$"
)
_PAGE_NUMBER_KEY = re.compile(r"^(?:/|p|pg)$|pag(?!.*(?:offset|start|limit))|seite|strona|sayfa")
_SIZE_KEY = re.compile(r"per.?page|size")
_CURSOR_KEY = re.compile(r"cursor|after|next|token|continu|max.?id|updated.max|before|until|marker")
_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d[/-]?(?:0[1-9]|1[0-2])(?:[/-]?[0-3]\d)?/?$")
_NAMED_PAGE = re.compile(r"(?:pag[a-z_]*|seite|offset|start)(?:_\d)?[/=:_-]?\d", re.IGNORECASE)
_SLUG = re.compile(r"(?:[^\W\d_]+-){2}[^/]*$|\d{7}\?$")
_DIGITS = re.compile(r"(\d{1,18})")
_SMALLEST_ID = 1000


class Move(Enum):
    ONE_ON = auto()  # The page's number, plus one.
    ON = auto()  # A greater number or offset, or a cursor.
    NUMBERED = auto()  # It has a page's number, but is not much like this URL.
    BACK = auto()
    NOWHERE = auto()
    UNKNOWN = auto()


@lru_cache(maxsize=4096)
def names_a_page(link: str) -> bool:
    """Say whether a link has `page=7` or the like. `?p=7` and `/7/` may be an article."""
    return bool(_NAMED_PAGE.search(link))


def is_dated(link: str) -> bool:
    return bool(_DATE.search(_ENDING.sub("", link)))


class Address:
    """A URL, taken apart into the list that it names and the place in that list."""

    def __init__(self, url: str) -> None:
        parts, self.is_valid = urlsplit(url), bool(url)
        self.host = (parts.hostname or "").removeprefix("www.")
        path = _ENDING.sub("", unquote(parts.path).lower()).rstrip("/")
        query = dict(parse_qsl(parts.query))
        self._whole = path + "?" + "&".join(f"{k}={v}" for k, v in sorted(query.items()))
        # Page numbers and offsets by their parameters, of which a first page may have none.
        self.places = {"/": int(found[-1])} if (found := _PAGE_IN_PATH.findall(path)) else {}
        self._list = _PAGE_IN_PATH.sub("", path)
        self._cursors = {v for key, v in query.items() if _CURSOR_KEY.search(key.lower())}
        for key, value in query.items():
            is_place = _PAGE_KEY.search(key.lower()) and not _SIZE_KEY.search(key.lower())
            if is_place and value.isdecimal() and len(value) < 8:
                self.places[key] = int(value)

    @staticmethod
    @lru_cache(maxsize=1024)
    def of(url: str) -> "Address":
        """A malformed URL has no parts."""
        try:
            return Address(url)
        except ValueError:
            return Address("")

    @property
    def page(self) -> int | None:
        """The page's number, if it has one and not an offset."""
        numbers = (n for key, n in self.places.items() if _PAGE_NUMBER_KEY.search(key.lower()))
        return next(numbers, None)

    @property
    def names_a_page(self) -> bool:
        return names_a_page(self._whole)

    def is_before(self, other: "Address") -> bool:
        """Say whether another has a greater number or offset, or a new cursor, on any path."""
        # A number that ends a path is as often the id of a row.
        places = (p for p in other.places.items() if p[0] != "/" or other.names_a_page)
        is_further = any(number > self.places.get(key, 0) for key, number in places)
        return is_further or bool(other._cursors - self._cursors)

    @property
    def has_slug(self) -> bool:
        """Whether it ends in a headline or a long id, as an article's does."""
        return self._whole.endswith("?") and bool(_SLUG.search(self._whole[-200:]))

    def precedes(self, other: "Address") -> bool:
        """Say whether the two differ only in one number, and this has the smaller."""
        changes = self._changed_numbers(other)
        return len(changes) == 1 and changes[0][0] < changes[0][1]

    def move_to(self, other: "Address") -> Move:
        if (self._whole, self.host) == (other._whole, other.host):
            return Move.NOWHERE
        changes = [
            (self.places.get(key), number)
            for key, number in other.places.items()
            if number != self.places.get(key)
        ]
        if self._list != other._list:
            return Move.NUMBERED if changes else self._move_in_one_number(other)
        if any(new == (1 if old is None else old) + 1 for old, new in changes):
            return Move.ONE_ON
        if other._cursors - self._cursors or any(new > (old or 0) for old, new in changes):
            return Move.ON
        if changes or self.places.keys() - other.places.keys():
            return Move.BACK
        return self._move_in_one_number(other)

    def _move_in_one_number(self, other: "Address") -> Move:
        """Read a number under a name that we do not know, unless it looks like an article's id."""
        if self.precedes(other) and self._changed_numbers(other)[0][1] < _SMALLEST_ID:
            return Move.NUMBERED
        added = other._whole.removeprefix(self._whole.removesuffix("?"))
        return Move.NUMBERED if re.fullmatch(r"[\W_]*(?:\w+=)?2\??", added) else Move.UNKNOWN

    def _changed_numbers(self, other: "Address") -> list[tuple[int, int]]:
        ours, theirs = _DIGITS.split(self._whole), _DIGITS.split(other._whole)
        if ours[::2] != theirs[::2]:
            return []
        pairs = zip(ours[1::2], theirs[1::2], strict=True)
        return [(int(old), int(new)) for old, new in pairs if old != new]
