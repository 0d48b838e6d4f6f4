"""robots.txt by RFC 9309. We choose the group and read the numbers; Protego matches the paths."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote

from protego import Protego

from crawler.budget.limits import Cap
from crawler.common.durations import SECONDS_IN

MOST_BYTES = 1 << 20  # The RFC asks for at least 500 KiB.

_LINE = re.compile(
    rb"\s*(user[- ]?agent|allow|d[a-z]{3,5}l+[oa]w|crawl[- ]delay|request[- ]rate)\s*[:\s]\s*(.*)",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"\*|[\w.-]+")
_NUMBER = r"(\d+(?:[.,]\d+)?(?:e[+-]?\d+)?|\.\d+)"
_DELAY = re.compile(rf"{_NUMBER}\s*(ms|[smhd]|$)")
_REQUEST_RATE = re.compile(rf"(\d{{1,9}})\s*/\s*{_NUMBER}?\s*([smhd]?)")
_LONGEST_DELAY = 1e9
_HIGH_BYTE = re.compile(r"%([89a-f][0-9a-f])", re.IGNORECASE)
_LEGACY_ENCODINGS = ("gb18030", "big5", "shift_jis", "euc_kr", "cp1251", "cp1252")
_ASCII = bytes(range(0x21, 0x7F))


def product_token(user_agent: str) -> str:
    """Return the name that robots.txt knows us by: `PoliteCrawler` of `PoliteCrawler/1.0 (+…)`."""
    match = _TOKEN.search(user_agent.partition("compatible;")[2] or user_agent)
    return match[0].lower() if match else "*"


class RobotsRules:
    def __init__(self, body: bytes, token: str) -> None:
        self.cap: Cap | None = None
        paths = []
        for field, value in _our_lines(body, token):
            if field in ("allow", "disallow"):
                paths += [f"{field}: {path}" for path in _spellings(value, field)]
            elif (cap := _cap(field, value)) and (not self.cap or cap.rate < self.cap.rate):
                self.cap = cap
        self._matcher = Protego.parse("\n".join(["user-agent: *", *paths])) if paths else None

    def allows(self, url: str) -> bool:
        return not self._matcher or self._matcher.can_fetch(_bytewise(url), "*")


def _our_lines(body: bytes, token: str) -> list[tuple[str, bytes]]:
    """Merge the groups that name our token; failing that, those for `*`."""
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = body[: 2 * MOST_BYTES].decode("utf-16", "replace").encode()
    if len(body) > MOST_BYTES:
        body = body[:MOST_BYTES].rpartition(b"\n")[0]  # Half a rule would say something else.
    groups: dict[str, list[tuple[str, bytes]]] = {}
    agents: set[str] = set()
    naming = False
    for line in body.removeprefix(b"\xef\xbb\xbf").splitlines():
        if not (match := _LINE.fullmatch(line.partition(b"#")[0])):
            continue
        field, value = match[1].lower().decode().replace(" ", "-"), match[2].strip()
        if field.startswith("user"):
            agents = agents if naming else set()
            naming = True
            name = _TOKEN.match(value.decode("latin-1").lower())
            if name and name[0] in (token, "*"):
                agents.add(name[0])
                groups.setdefault(name[0], [])
        else:
            naming = False
            for agent in agents:
                groups[agent].append(("disallow" if field.startswith("d") else field, value))
    return groups.get(token, groups.get("*", []))


def _spellings(path: bytes, field: str) -> Iterator[str]:
    if not path:
        return
    yield _bytewise(quote(path, safe=_ASCII))
    try:
        path.decode()
    except UnicodeDecodeError:
        # The file is in a legacy encoding, while links to the same page may be in UTF-8.
        for encoding in _LEGACY_ENCODINGS if field == "disallow" else ():
            with suppress(UnicodeDecodeError):
                yield _bytewise(quote(path.decode(encoding), safe=_ASCII))


def _bytewise(text: str) -> str:
    """Hide escaped non-ASCII bytes from Protego, which would read them all as UTF-8."""
    return _HIGH_BYTE.sub(lambda match: f"~{match[1].upper()}", text) if "%" in text else text


def _cap(field: str, value: bytes) -> Cap | None:
    text = value.decode("latin-1").lower()
    if field == "crawl-delay" and (match := _DELAY.match(text)):
        requests, number, unit = 1, match[1], match[2]
    elif field == "request-rate" and (match := _REQUEST_RATE.match(text)):
        requests, number, unit = int(match[1]), match[2] or "1", match[3]
    else:
        return None
    seconds = min(float(number.replace(",", ".")) * SECONDS_IN[unit], _LONGEST_DELAY)
    if not (requests and seconds):
        return None
    return Cap(requests / seconds, f"robots.txt ({field.capitalize()})", evenly=True)
