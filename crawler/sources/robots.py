"""robots.txt by RFC 9309: Protego reads it, after the repairs that it needs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, product
from urllib.parse import quote, unquote

from protego import Protego

from crawler.common.durations import SECONDS_IN
from crawler.pacing.rates import Cap

MOST_BYTES = 1 << 20  # The RFC asks for at least 500 KiB.

_AGENT = re.compile(r"user[- ]?agent[\s:]+(\*|[\w.-]*)", re.IGNORECASE)
_RULE = re.compile(r"(?:allow|(d[a-z]{3,5}l+[oa]w))(?=[\s:])\s*:?([^#]*)", re.IGNORECASE)
_NUMBER = r"(\d+(?:[.,]\d+)?(?:e[+-]?\d+)?|\.\d+)"
_DELAY = re.compile(rf"crawl[- ]delay[\s:]+{_NUMBER}\s*(ms|[smhd]|(?=#)|$)")
_REQUEST_RATE = re.compile(rf"request[- ]rate[\s:]+(\d{{1,9}})\s*/\s*{_NUMBER}?\s*([smhd]?)")
_LONGEST_DELAY = 1e9
_LEGACY_ENCODINGS = ("gb18030", "big5", "cp932", "euc-jp", "cp949", "cp1250", "cp1251", "cp1252")
_PRINTABLE = bytes(range(0x20, 0x7F)) + b"\t"
_ESCAPED_HIGH_BYTE = re.compile(r"%[89a-f][0-9a-f]", re.IGNORECASE)


def product_token(user_agent: str) -> str:
    """Return the name that robots.txt knows us by: `PoliteCrawler` of `PoliteCrawler/1.0 (+…)`."""
    match = re.search(r"\*|[\w.-]+", user_agent.partition("compatible;")[2] or user_agent)
    return match[0].lower() if match else "*"


class RobotsRules:
    """What one robots.txt allows the crawler of the given token, and how fast."""

    def __init__(self, body: bytes, token: str) -> None:
        lines = [_with_exact_agent(line, token) for line in _lines(body)]
        # Protego ends a group at any other line. By the RFC, only a rule does.
        rules = "\n".join(repaired for line in lines for repaired in _agent_or_rules(line))
        self._is_utf8 = "\ufffd" not in unquote(rules)
        self._protego = Protego.parse(self._for_protego(rules))
        self.cap = _slowest_cap(lines)

    def allows(self, url: str) -> bool:
        return self._protego.can_fetch(self._for_protego(url), "us")

    def _for_protego(self, text: str) -> str:
        """Protego takes all bytes that are not UTF-8 for the same one, so give each a letter."""
        if self._is_utf8:
            return text
        return _ESCAPED_HIGH_BYTE.sub(lambda byte: quote(unquote(byte[0], "latin-1")), text)


def _lines(body: bytes) -> list[str]:
    """Return the whole lines within the limit, one character for each byte."""
    is_cut, body = len(body) >= MOST_BYTES, body[:MOST_BYTES]
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = body.decode("utf-16", "replace").encode()
    lines = re.split(rb"[\r\n]+", body.lstrip(b"\xef\xbb\xbf"))  # A BOM, or part of one.
    whole = lines[:-1] if is_cut else lines  # Half a rule would say something else.
    return [line.strip().decode("latin-1") for line in whole]


def _with_exact_agent(line: str, token: str) -> str:
    """Protego takes `polite` for `politecrawler`, so leave it only three names to tell apart."""
    if match := _AGENT.match(line):
        return "user-agent: " + {token: "us", "*": "*"}.get(match[1].lower(), "others")
    return line


def _agent_or_rules(line: str) -> Iterator[str]:
    """Yield the line if it names an agent, each spelling of it if it is a rule, or nothing."""
    if _AGENT.match(line):
        yield line
    elif match := _RULE.match(line):
        field, path = "disallow" if match[1] else "allow", match[2].encode("latin-1").strip()
        yield f"{field}: {quote(path, _PRINTABLE)}"
        if field == "disallow" and "\ufffd" in path.decode(errors="replace"):
            # The file is in a legacy encoding, while links to the same page may be in UTF-8.
            for encoding in _LEGACY_ENCODINGS:
                with suppress(UnicodeDecodeError):
                    yield f"disallow: {quote(path.decode(encoding), _PRINTABLE)}"


def _slowest_cap(lines: list[str]) -> Cap | None:
    """Read the rates here: Protego drops `10s` and `1,5`, and keeps only the last of several."""
    caps: dict[str, list[Cap]] = {}
    known = (line for line in lines if _AGENT.match(line) or _RULE.match(line) or _cap(line))
    for names_agents, run in groupby(known, lambda line: bool(_AGENT.match(line))):
        if names_agents:
            group = [caps.setdefault(agent, []) for agent in set(run)]
        elif caps:
            for cap, stated in product(filter(None, map(_cap, run)), group):
                stated.append(cap)
    ours = caps.get("user-agent: us", caps.get("user-agent: *", []))
    return min(ours, key=lambda cap: cap.rate, default=None)


def _cap(line: str) -> Cap | None:
    if match := _DELAY.match(line.lower()):
        field, requests, number, unit = "Crawl-delay", 1, match[1], match[2]
    elif match := _REQUEST_RATE.match(line.lower()):
        field, requests, number, unit = "Request-rate", int(match[1]), match[2] or "1", match[3]
    else:
        return None
    seconds = min(float(number.replace(",", ".")) * SECONDS_IN[unit], _LONGEST_DELAY)
    if not (requests and seconds):
        return None
    return Cap(requests / seconds, f"robots.txt ({field})", evenly=True)
