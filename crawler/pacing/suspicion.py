"""Signs of a refusal that is no 429: a short page's words, or many URLs that answer alike."""

import re
from collections import deque
from dataclasses import dataclass, field
from itertools import islice

MOST_TAGS, MOST_BYTES, MOST_CHARACTERS = 200, 1 << 17, 600

_UNSEEN = re.compile(r"<(script|style|svg)\b.*?(?:</\1|$)|<!--.*?(?:-->|$)|<[^<>]*>", re.I | re.S)
_SLOW_DOWN = re.compile(
    r"too[ _]?many[ _]?(?:requests|connections|hits|queries|calls)"
    r"|rate[ _-]?limit(?:ed|ing)?[ _](?:has been |was |is )?(?:exceeded|reached|hit)"
    r"|(?:being|been|are|is|re) (?:rate[ -]?limited|throttled)|[\"']rate_?limited[\"']"
    r'|"(?:error|message|code)": ?"(?:rate[ _-]?limit|throttled)\.?"'
    r"|(?:exceeded|reached|hit) (?:\w+ ){0,3}(?:rate|request) limit"
    r"|request limit (?:exceeded|reached)"
    r"|please,? slow down|(?:^|[.!,:\"] ?)slow down(?: please| and\b|[.!,\"]|$)"
    r"|(?:request|brows|go|click|search|load)\w* (?:\w+ ){0,2}too (?:fast|quickly|frequent|often)"
    r"|zu viele anfragen|trop de (?:requêtes|demandes)|demasiadas (?:solicitudes|peticiones)"
    r"|muitas (?:solicitações|requisições)|troppe richieste|te veel (?:verzoeken|aanvragen)"
    r"|zbyt wiele (?:żądań|zapytań)|слишком много запросов|çok fazla istek"
    r"|(?:请求|访问|操作|請求|訪問)(?:过于|過於|太|过|過)(?:频繁|頻繁|快|多)"
    r"|リクエストが多すぎ|요청이 너무 많",
    re.IGNORECASE,
)
_TURNED_AWAY = re.compile(
    r"captcha|are you (?:a )?(?:human|robot)|verify (?:that )?you are|unusual (?:traffic|activity)"
    r"|access denied|(?:been|are|is) (?:temporarily )?(?:blocked|banned)|try again (?:later|in)",
    re.IGNORECASE,
)
_VARYING = re.compile(r"\S*\d\S*")


def may_be_short(body: bytes) -> bool:
    """A quick test, so that ordinary pages are never read here."""
    return len(body) <= MOST_BYTES and body.count(b"<") <= MOST_TAGS


def words_of(source: str) -> str:
    """Return a page's text, with a full stop where an element ends."""
    parts = (" ".join(part.split()) for part in _UNSEEN.sub("\0", source).split("\0"))
    return ". ".join(filter(None, parts))


def says_slow_down(words: str) -> bool:
    return len(words) <= MOST_CHARACTERS and bool(_SLOW_DOWN.search(words))


def turns_us_away(words: str) -> bool:
    return len(words) <= MOST_CHARACTERS and bool(_TURNED_AWAY.search(words))


def gist(words: str) -> str:
    """Return the first few words, without the numbers and ids that differ from time to time."""
    return " ".join(_VARYING.sub("", words[:200]).split()[:4])[:40]


# So many answers are looked back over. A pace just above the limit is refused only now and then.
RECENT = 200
RECENT_OUTAGES = 20  # Rare server errors and resets are left to the retries.
ALIKE = 3
# These blame the URL, so it takes more of them to suspect the pace.
NOT_FOUND = ("HTTP 404", "HTTP 410")
ALIKE_NOT_FOUND = 5
DROPPED, TIMED_OUT = "a dropped connection", "a time-out"
_OUTAGES = ("HTTP 5", DROPPED, TIMED_OUT)
_SERVED = ("", "")
# Ends the form of a redirect that may well lead to the same page, at a new address.
SAME_QUERY = " with the same query"
ALIKE_MOVES = 20  # Unless they come in a row.
# Begins the form of a 2xx with no body. Some sites never send anything else.
EMPTY = "an empty answer"
# After an experiment has cleared a form, it takes so many in a row, or in all, to test it again.
IN_A_ROW, IN_ALL = 12, 150
MOST_CLEARED = 50


@dataclass(slots=True)
class _Cleared:
    in_a_row: int = IN_A_ROW
    in_all: int = IN_ALL
    seen: int = 0


@dataclass(slots=True)
class Suspicion:
    """One job's record of one host's latest answers."""

    answers: int = 0
    served: int = 0
    in_a_row: int = 0  # Of the latest form.
    _recent: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=RECENT))
    _cleared: dict[str, _Cleared] = field(default_factory=dict)

    def note(self, form: str, page: str) -> None:
        """Take in an answer; `form` is empty if the page was served."""
        self.answers += 1
        self.served += not form
        if not self._recent or self._recent[-1][0] != form:
            self.in_a_row = 0
        self.in_a_row += (form, page) not in self._recent if form else 0
        self._recent.append((form, page) if form else _SERVED)
        if cleared := self._cleared.get(form):
            cleared.seen += 1

    def is_aroused(self, form: str) -> bool:
        """Say whether the form has come often enough for an experiment."""
        if cleared := self._cleared.get(form):
            is_due = self.in_a_row >= cleared.in_a_row or cleared.seen >= cleared.in_all
            return is_due and self.served > 0
        if form in NOT_FOUND:
            return self.served > 0 and len(self._pages(form)) >= ALIKE_NOT_FOUND
        if form.endswith(SAME_QUERY):
            return self.in_a_row >= ALIKE or len(self._pages(form)) >= ALIKE_MOVES
        if form.startswith(EMPTY) and not self.served:
            return False
        return len(self._pages(form)) >= ALIKE

    def form_met_by(self, page: str) -> str | None:
        return next((form for form, other in self._recent if other == page), None)

    def is_cleared(self, form: str) -> bool:
        return form in self._cleared

    def count_cleared(self, prefix: str) -> int:
        return sum(form.startswith(prefix) for form in self._cleared)

    def clear(self, form: str) -> None:
        """The form was the URLs' own fault. Each time, it takes more to test it again."""
        if cleared := self._cleared.get(form):
            if self.in_a_row >= cleared.in_a_row:
                cleared.in_a_row *= 2
            else:
                cleared.in_all *= 4
        else:
            if len(self._cleared) >= MOST_CLEARED:
                del self._cleared[next(iter(self._cleared))]
            self._cleared[form] = _Cleared()
        self.in_a_row = 0

    def _pages(self, form: str) -> set[str]:
        latest = islice(reversed(self._recent), memory_for(form))
        return {page for other, page in latest if other == form}


def memory_for(form: str) -> int:
    """Return for how many answers one of this form counts towards a suspicion."""
    return RECENT_OUTAGES if form.startswith(_OUTAGES) else RECENT
