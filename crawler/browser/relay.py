"""Answers a page's requests through Scrapy's engine, and remembers what they brought."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urldefrag, urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK, VerboseCookie

from crawler import meta
from crawler.common.calls import Call
from crawler.common.text import printable
from crawler.common.urls import host_of
from crawler.extraction.page import Page
from crawler.fetched import Fetched
from crawler.items import FailedUrl, PageError
from crawler.pacing.suspicion import words_of
from crawler.tasks import Kind, Task
from crawler.verdicts import failures

MOST_REQUESTS = 500  # In one step.
MOST_REPEATS = 5  # Of one request in one step. After that it is a poll, and sent once a step.
CHALLENGE = "The page is a challenge, which we never work around."
_CHALLENGERS = re.compile("captcha|challenge-platform|turnstile", re.IGNORECASE)
_LONGEST_NOTICE = 600
_MOST_CACHED = 64 << 20
_MOST_EXCHANGES = 200
_CODE, _DATA = ("Script", "Stylesheet"), ("XHR", "Fetch")
_NEEDED = (*_CODE, *_DATA, "Document", "Preflight", "Other")  # A worker's script is "Other".
_NEEDLESS_TYPES = ("image/", "audio/", "video/", "font/", "text/event-stream")
_SET_BY_SCRAPY = re.compile(
    "user-agent|cookie|host|connection|content-length|accept-encoding|sec-ch-.*|proxy-.*"
)
_OF_THE_WIRE = (b"Content-Length", b"Content-Encoding", b"Transfer-Encoding", b"Connection")
_GONE = (404, 410)
_HOUR = 3600


class Asked(NamedTuple):
    url: str
    method: str
    headers: dict[str, str]  # By their names in lower case.
    body: bytes
    kind: str  # Such as Document, Script or XHR.
    frame: str


class Answer(NamedTuple):
    status: int
    headers: Sequence[tuple[str, str]]
    body: bytes


class Exchange(NamedTuple):
    """A script's request for data, and the answer."""

    call: Call
    page: Page


class Trouble(NamedTuple):
    """A request that the page did not get an answer to."""

    url: str
    reason: str
    why: str
    is_data: bool
    is_gone: bool = False

    def as_error(self) -> PageError:
        url = printable(self.url, 200)
        return PageError(f"The page needs {url}, which it did not get. {self.why}", self.reason)


@dataclass
class Memory:
    """What the pages of a run share."""

    code: dict[str, asyncio.Future[Answer | Trouble]] = field(default_factory=dict)  # By URL.
    size: int = 0
    unneeded: set[str] = field(default_factory=set)  # Endpoints without which rows have shown.


class Relay:
    """Serves one page. Scrapy has fetched its `document` already, and keeps its cookies."""

    def __init__(
        self,
        crawler: Crawler,
        task: Task,
        document: Request,
        is_offsite: Callable[[str, str], bool],
        memory: Memory,
    ) -> None:
        self._crawler, self._task, self._is_offsite = crawler, task, is_offsite
        self._memory, self._unneeded = memory, memory.unneeded
        self._meta = {k: v for k, v in document.meta.items() if k in ("cookiejar", "proxy")}
        self.document: Answer | None = None
        self._loaded: Asked | None = None  # The browser's request for it.
        self._has_shown_rows = False
        self.before_answering: Callable[[], Awaitable[None]] | None = None
        self.code_missed: list[Trouble] = []
        self.known_cookies: set[str] = set()  # Each `name=value` that Scrapy has too.
        self.exchanges: list[Exchange] | None = None  # Given a list, they are recorded.
        self.latest: tuple[Asked, int] | None = None  # This step's largest data, and its size.
        self.under_way = 0
        self.fatal: Exception | None = None
        self._is_open = asyncio.Event()
        self._sent: Counter[str] = Counter()
        self._polls: set[str] = set()
        self._troubles: dict[str, Trouble] = {}
        self._served: set[str] = set()
        self._unnamed: dict[str, None] = {}  # The hosts that it has asked for in vain.

    @contextmanager
    def opened(self) -> Iterator[None]:
        """At other times nobody is reading the page, so what its workers ask for waits."""
        self._is_open.set()
        try:
            yield
        finally:
            self._is_open.clear()

    def begin_step(self) -> None:
        self._sent.clear()
        self.latest = None

    def note_rows(self) -> None:
        """The page has shown rows, so it does without whatever it has never had."""
        self._has_shown_rows = True
        for shape, trouble in list(self._troubles.items()):
            if (endpoint := endpoint_of(trouble.url)) not in self._served:
                self._unneeded.add(endpoint)
            if trouble.is_gone or endpoint in self._unneeded:
                del self._troubles[shape]

    def troubles(self) -> list[Trouble]:
        """Return what may be why the page shows no rows, or no more."""
        return [t for t in self._troubles.values() if endpoint_of(t.url) not in self._unneeded]

    async def answer(self, asked: Asked) -> Answer | None:
        if asked.kind == "Document" and (document := self.document):
            self.document, self._loaded = None, asked
            return document
        if self._is_reload(asked):
            self.fatal = PageError(CHALLENGE, "blocked")
        is_frame = asked.kind == "Document" and not self._is_main(asked)
        if not _is_needed(asked) or (is_frame and self._is_offsite(asked.url, self._task.home)):
            return None
        await self._is_open.wait()
        shape = _shape_of(asked)
        if self.fatal or not (asked.url in self._memory.code or self._may_send(shape)):
            return None
        self.under_way += 1
        try:
            result = await self._cached(asked)
            if self.before_answering:
                await self.before_answering()
        finally:
            self.under_way -= 1
        if isinstance(result, Trouble):
            self._troubles[shape] = result
            self.code_missed += [result] if asked.kind == "Script" else []
            return None
        return result

    async def fetch(self, call: Call, headers: Mapping[str, str]) -> Fetched | None:
        """Send a request as a crawl without a browser would. None unless it is served."""
        request = self._request(call.url, call.body).replace(headers=dict(headers))
        if call.body is not None:
            request.method, request.headers["Content-Type"] = "POST", call.content_type
        response = await self._download(request, is_data=True)
        if self.fatal:
            raise self.fatal
        if isinstance(response, Trouble) or not 200 <= response.status < 300:
            return None
        return Fetched.of(request, response)

    async def send(self, asked: Asked) -> Answer | Trouble:
        request = self._request(asked.url, asked.body).replace(
            method=asked.method,
            headers={n: v for n, v in asked.headers.items() if not _SET_BY_SCRAPY.fullmatch(n)},
            cookies=self._cookies_of_scripts(asked),
        )
        response = await self._download(request, is_data=self._is_data(asked))
        if isinstance(response, Trouble):
            return response
        self._note(asked, request, response)
        if asked.kind == "Document" and response.status >= 400:
            return self._troubles[_shape_of(asked)]
        if asked.kind == "Document" and is_challenge(Fetched.of(request, response).page):
            return Trouble(asked.url, "blocked", CHALLENGE, self._is_data(asked))
        return self.answer_from(response)

    def answer_from(self, response: Response) -> Answer:
        headers = [
            (name.decode("latin-1"), value.decode("latin-1"))
            for name, values in response.headers.items()
            for value in values
            if name not in _OF_THE_WIRE
        ]
        self.known_cookies |= {v.partition(";")[0].strip() for n, v in headers if n == "Set-Cookie"}
        return Answer(response.status, headers, response.body)

    def _is_data(self, asked: Asked) -> bool:
        """Say whether rows may come of it. A frame's are not read."""
        return self._is_main(asked) if asked.kind == "Document" else asked.kind in _DATA

    def _is_main(self, asked: Asked) -> bool:
        return bool(self._loaded and asked.kind == "Document" and asked.frame == self._loaded.frame)

    def _is_reload(self, asked: Asked) -> bool:
        """A page that asks for itself again before it shows anything has been testing us."""
        is_same = self._loaded and self._is_main(asked) and asked.url == self._loaded.url
        return bool(is_same) and not self._has_shown_rows

    def _may_send(self, shape: str) -> bool:
        if self._sent[shape] >= (1 if shape in self._polls else MOST_REPEATS):
            self._polls.add(shape)
            return False
        if shape in self._troubles and self._troubles[shape].reason == "timeout":
            return False
        self._sent[shape] += 1
        if self._sent.total() > MOST_REQUESTS:
            self.fatal = PageError(f"The page makes over {MOST_REQUESTS} requests in one step.")
        return not self.fatal

    async def _cached(self, asked: Asked) -> Answer | Trouble:
        memory, cache = self._memory, self._memory.code
        is_script = urlsplit(asked.url).path.endswith((".js", ".mjs"))
        if asked.method != "GET" or not (asked.kind in _CODE or is_script):
            return await self.send(asked)
        if asked.url in cache:
            return await asyncio.shield(cache[asked.url])
        sending = cache[asked.url] = asyncio.ensure_future(self.send(asked))
        result = await asyncio.shield(sending)
        if isinstance(result, Answer) and result.status < 400 and memory.size < _MOST_CACHED:
            memory.size += len(result.body)
        else:
            del cache[asked.url]
        return result

    def _request(self, url: str, body: str | bytes | None) -> Request:
        """The browser follows redirects itself, since a page must know where it has landed."""
        task = self._task
        call = Call(url, headers=task.call.headers)
        own = {meta.TASK: Task(call, Kind.PART, task.home, task.name, task.columns)}
        return Request(url, NO_CALLBACK, body=body, meta=self._meta | own | {"dont_redirect": True})

    async def _download(self, request: Request, *, is_data: bool) -> Response | Trouble:
        url = request.url
        if self._is_offsite(url, self._task.home):
            self._unnamed[host_of(url)] = None
            hosts = printable(",".join(self._unnamed), 500)
            why = f"Its host was not named. To allow the page's hosts, add -a hosts={hosts}"
            return Trouble(url, "parse_error", why, is_data)
        try:
            # A download that is cancelled would never hand back its permit.
            return await asyncio.shield(self._crawler.engine.download_async(request))
        except failures.Stopped as error:
            self.fatal = error
            return Trouble(url, "unfetched", str(error), is_data)
        except Exception as error:
            outcome = failures.download_outcome(request, error)
            if isinstance(outcome, FailedUrl):
                return Trouble(url, outcome.reason, outcome.error, is_data)
            why = "robots.txt forbids it." if outcome.reason == "robots" else f"{error}."
            return Trouble(url, "parse_error", why, is_data)

    def _note(self, asked: Asked, request: Request, response: Response) -> None:
        shape, is_data = _shape_of(asked), self._is_data(asked)
        if response.status >= 400:
            failure, is_gone = failures.status_failure(response), response.status in _GONE
            trouble = Trouble(asked.url, failure.reason, failure.error, is_data, is_gone)
            self._troubles[shape] = trouble
            if failure.reason == "blocked":
                self.fatal = trouble.as_error()
            return
        self._troubles.pop(shape, None)
        if asked.kind not in _DATA or asked.method not in ("GET", "POST"):
            return
        self._served.add(endpoint_of(asked.url))
        self._unneeded.discard(endpoint_of(asked.url))
        if shape not in self._polls and len(response.body) >= (self.latest or (asked, 0))[1]:
            self.latest = asked, len(response.body)
        if self.exchanges is None or len(self.exchanges) >= _MOST_EXCHANGES:
            return
        if response.status < 300 and (page := Fetched.of(request, response).page):
            self.exchanges.append(Exchange(_call_of(asked), page))

    def _cookies_of_scripts(self, asked: Asked) -> list[VerboseCookie]:
        pairs = {pair.strip() for pair in asked.headers.get("cookie", "").split(";") if "=" in pair}
        new, self.known_cookies = pairs - self.known_cookies, pairs | self.known_cookies
        return [
            {"name": name, "value": value, "path": "/"}
            for name, _, value in (pair.partition("=") for pair in new)
        ]


def is_challenge(page: Page | None) -> bool:
    """A browser might pass one, so it is never shown one. Only the words of a short page count."""
    words = words_of(page.text) if page else ""
    notice = Page("", f"<p>{words}", declared_json=False)
    return len(words) < _LONGEST_NOTICE and "a challenge" in notice.parse().warning_signs()


def endpoint_of(url: str) -> str:
    """Return what the requests for a list's pages have in common."""
    return host_of(url) + re.sub(r"\d+", "0", urlsplit(url).path)


def is_the_time(text: str) -> bool:
    """Say whether it is about now, in seconds or milliseconds."""
    return bool(re.fullmatch(r"\d{10}|\d{13}", text)) and abs(int(text[:10]) - time.time()) < _HOUR


def _is_needed(asked: Asked) -> bool:
    is_guess = "prefetch" in asked.headers.get("sec-purpose", "")
    is_needless = asked.headers.get("accept", "").startswith(_NEEDLESS_TYPES)
    is_test = asked.kind == "Script" and _CHALLENGERS.search(asked.url)
    is_wanted = asked.kind in _NEEDED and not (is_guess or is_needless or is_test)
    return is_wanted and bool(host_of(asked.url))


def _shape_of(asked: Asked) -> str:
    """Return a request without the time or the random number that it carries to get past caches."""
    text = f"{asked.method} {asked.url} {asked.body.decode('latin-1')}"
    text = re.sub(r"\b0\.\d{9,}", "", text)
    return re.sub(r"\d{10,}", lambda number: "" if is_the_time(number[0]) else number[0], text)


def _call_of(asked: Asked) -> Call:
    body = asked.body.decode(errors="replace") if asked.method == "POST" else None
    headers = {
        name: value
        for name, value in asked.headers.items()
        if not (_SET_BY_SCRAPY.fullmatch(name) or name.startswith(("sec-", "content-type")))
    }
    return Call(urldefrag(asked.url).url, body, asked.headers.get("content-type", ""), headers)
