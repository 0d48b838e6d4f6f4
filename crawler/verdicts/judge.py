"""The one verdict on each answer: served, refused, or odd in some form that may be either."""

import re
import time
from urllib.parse import parse_qsl, urljoin, urlsplit
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.http import Response, TextResponse

from crawler.budget.hosts import HostState
from crawler.budget.limits import HostRule
from crawler.common.text import printable
from crawler.pacing import suspicion
from crawler.pacing.answers import Answer, Kind, read_answer, with_wait_asked
from crawler.pacing.headers import matters
from crawler.pacing.suspicion import DROPPED, EMPTY, SAME_QUERY

# Flags on a response: its body is not all there; the spider's selectors match, or do not.
CUT_SHORT, HAS_CONTENT, NO_CONTENT = "cut_short", "has_content", "no_content"
# And: the session is over, with the account or with the search.
SIGNED_OUT, FORGOTTEN = "signed_out", "forgotten"
SLOW_DOWN = "a page that says to slow down"
REDIRECT = "a redirect to "
NO_ROWS = "a page with no rows"
_REDIRECTS = (301, 302, 303, 307, 308)
_SMALL = 1 << 14  # Compressed bytes. More than this is no short page.
_NUMBER = re.compile(r"\d{4,}")
_LONG_ID = re.compile(r"[0-9a-f-]{16,}")


class Judge:
    def __init__(self, crawler: Crawler) -> None:
        self._compression = HttpCompressionMiddleware(crawler=crawler)
        self._compression.stats = None  # The project's own middleware keeps them.
        self._verdicts: WeakKeyDictionary[Request, Answer] = WeakKeyDictionary()

    def weigh(self, request: Request, response: Response, host: HostState) -> Answer:
        """Judge a response by itself. Whether an odd form is a refusal is the host's to show."""
        answer = self._weigh(request, response, host.rule)
        if answer.kind is Kind.REFUSED or answer.form in host.refusal_forms:
            stated = answer_of(response, refused=True)  # Its headers are worth more belief.
            return answer._replace(retry_after=stated.retry_after, quotas=stated.quotas)
        is_expired = SIGNED_OUT in response.flags or FORGOTTEN in response.flags
        if is_expired and answer.kind is not Kind.CHALLENGE:  # That says nothing of the pace.
            return answer._replace(kind=Kind.UNKNOWN, form="")
        return answer

    def _weigh(self, request: Request, response: Response, rule: HostRule) -> Answer:
        if CUT_SHORT in response.flags:
            return Answer(Kind.LOST, form=DROPPED)
        answer = answer_of(response)
        if answer.kind is Kind.CHALLENGE:
            return answer
        if answer.status in rule.refusal_statuses:
            return answer._replace(form=f"HTTP {answer.status}").as_refusal(is_stated=True)
        if response.status in _REDIRECTS:
            return answer._replace(form=_redirect_form(request, response))
        has_content = content_in(response)
        body = (self._unpacked(request, response) or response).body
        headers = _headers_of(response)
        answer = with_wait_asked(answer, headers, body, time.time(), has_content=has_content)
        if answer.kind is Kind.REFUSED and response.status < 300:
            return answer
        if rule.refusal_texts and (text := self._text(request, response).casefold()):
            words = suspicion.words_of(text)
            if told := [said for said in rule.refusal_texts if said in text or said in words]:
                form = f"a page that says {told[0]!r}"
                return answer._replace(form=form).as_refusal(is_stated=True)
        return answer if has_content else self._by_its_words(request, response, answer, has_content)

    def record(self, request: Request, verdict: Answer) -> None:
        self._verdicts[request] = verdict

    def verdict_on(self, request: Request) -> Answer | None:
        """Return the verdict on a request's answer; None if it did not come from the network."""
        return self._verdicts.get(request)

    def _by_its_words(
        self, request: Request, response: Response, answer: Answer, has_content: bool | None
    ) -> Answer:
        is_packed = b"Content-Encoding" in response.headers
        is_short = (
            len(response.body) <= _SMALL if is_packed else suspicion.may_be_short(response.body)
        )
        if not (is_short or has_content is False):
            return answer
        words = suspicion.words_of(self._text(request, response)[: suspicion.MOST_BYTES])
        if suspicion.says_slow_down(words):
            return answer._replace(form=answer.form or SLOW_DOWN).as_refusal(is_stated=True)
        if answer.form:
            return answer
        if has_content is None and _is_empty(request, response):
            return answer._replace(form=f"{EMPTY} (HTTP {response.status})")
        if has_content is None and not suspicion.turns_us_away(words):
            return answer
        what = NO_ROWS if has_content is False else "a notice"
        gist = printable(suspicion.gist(words))
        return answer._replace(form=f"{what} ({gist!r})" if gist else what)

    def _text(self, request: Request, response: Response) -> str:
        page = self._unpacked(request, response)
        return page.text if isinstance(page, TextResponse) else ""

    def _unpacked(self, request: Request, response: Response) -> Response | None:
        if b"Content-Encoding" not in response.headers:
            return response
        try:
            page = self._compression.process_response(request, response.replace())
        except Exception:  # The project's own middleware will fail too, and say why.
            return None
        return page if isinstance(page, Response) else None


def content_in(response: Response) -> bool | None:
    """Say whether the selectors match; None if there are none to go by."""
    return (
        True if HAS_CONTENT in response.flags else False if NO_CONTENT in response.flags else None
    )


def answer_of(response: Response, *, refused: bool = False) -> Answer:
    """Judge a response by its status and headers alone."""
    return read_answer(response.status, _headers_of(response), time.time(), refused=refused)


def _headers_of(response: Response) -> dict[str, str]:
    headers = {}
    for name, values in dict.items(response.headers):
        if matters(key := name.decode("latin-1").lower()):
            headers[key] = b", ".join(values).decode("latin-1")
    return headers


def _is_empty(request: Request, response: Response) -> bool:
    """202 says that the page is not ready, whatever its body."""
    is_bare = response.status == 202 or (response.status < 300 and not response.body.strip())
    return is_bare and request.method == "GET"


def _redirect_form(request: Request, response: Response) -> str:
    """Name where a redirect leads, unless that is only another spelling of the same page."""
    location = (response.headers.get("Location") or b"").decode("latin-1")
    try:
        asked, target = urlsplit(request.url), urlsplit(urljoin(request.url, location))
    except ValueError:
        return ""
    is_same = asked._replace(query="") == target._replace(query="")
    has_more = set(parse_qsl(asked.query)) < set(parse_qsl(target.query))
    is_longer = has_more or target.query.startswith(f"{asked.query}&")
    if is_same and (asked == target or is_longer) and b"Set-Cookie" not in response.headers:
        return f"{REDIRECT}itself"
    place = _without_ids(target.path, f"{asked.path}?{asked.query}") or "/"
    if asked.path.rstrip("/") == target.path.rstrip("/"):
        if set(parse_qsl(asked.query)) <= set(parse_qsl(target.query)):
            return ""
        place += f"?{target.query}"
    host = target.hostname if target.hostname != asked.hostname else ""
    is_move = asked.query and asked.query == target.query
    return REDIRECT + printable(f"{host}{place}", 100) + (SAME_QUERY if is_move else "")


def _without_ids(path: str, asked: str) -> str:
    """Blank the parts of a path that differ from time to time, not those that name the page."""
    own = set(_NUMBER.findall(asked))

    def varies(part: str) -> bool:
        is_stray = not own.issuperset(_NUMBER.findall(part))
        return is_stray or bool(_LONG_ID.fullmatch(part))

    return "/".join("…" if varies(part) else part for part in path.split("/"))
