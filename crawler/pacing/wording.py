"""What a short page says in so many words."""

import re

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
