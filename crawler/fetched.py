"""What came back for a task, as plain data: a page, or the reason why there is none."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.http import Headers, Response, TextResponse
from w3lib.encoding import html_to_unicode, http_content_type_encoding, read_bom

from crawler import meta
from crawler.common.calls import Call
from crawler.common.encoding import guess_encoding
from crawler.extraction.page import Page
from crawler.items import FailedUrl, SkippedUrl
from crawler.tasks import call_of

HELD_SECRET = "held_secret"  # The flag of a response whose body now has `${VAR}` for a value.
RENDERED = "rendered"  # The flag of a response that the browser has made.
BOOKMARK = "x-polite-next-step"  # A rendered page's header, if the browser can go on from it.
_BINARY_TYPES = ("application/pdf", "image/", "audio/", "video/")
_BINARY_STARTS = (b"%PDF-", b"\x1f\x8b")


@dataclass(eq=False, slots=True)
class Fetched:
    asked: Call  # The last request for it, after any redirect.
    problem: FailedUrl | SkippedUrl | None = None
    status: int | None = None
    headers: Headers = field(default_factory=Headers)
    body: bytes = b""
    page: Page | None = None  # Unless it is not text.
    at: datetime = field(default_factory=lambda: datetime.now().astimezone())
    is_redirected: bool = False
    first_url: str = ""  # Before any redirect.
    is_unchanged: bool = False  # The server answered 304, and this is the kept page.
    follows_a_loss: bool = False  # An earlier answer to the same request did not reach us.
    form: str = ""  # If the throttle found it odd, in what way.
    is_unsent: bool = False  # Its host has been given up.
    cookies_sent: bytes | None = None
    held_secret: bool = False
    found: dict[str, Any] = field(default_factory=dict)  # What was selected in it, by purpose.

    @property
    def url(self) -> str:
        return self.asked.url

    @classmethod
    def without_answer(cls, request: Request, problem: FailedUrl | SkippedUrl) -> "Fetched":
        return cls(call_of(request), problem, is_redirected=meta.is_redirected(request))

    @classmethod
    def of(cls, request: Request, response: Response, at: datetime | None = None) -> "Fetched":
        """Whoever asks gets the same one, so that a page is parsed once."""
        if fetched := _of_response.get(response):
            return fetched
        fetched = _of_response[response] = cls(
            call_of(request)._replace(url=response.url),
            status=response.status,
            headers=response.headers,
            body=response.body,
            is_redirected=meta.is_redirected(request),
            first_url=meta.first_url(request),
            cookies_sent=request.headers.get("Cookie"),
            is_unchanged="unchanged" in response.flags,
            held_secret=HELD_SECRET in response.flags,
        )
        fetched.at = at or fetched.at
        if isinstance(response, TextResponse):
            headers = {
                name.decode("latin-1").lower(): b", ".join(values).decode("latin-1")
                for name, values in dict.items(response.headers)
            }
            is_json = headers.get("content-type", "").split(";")[0].strip().lower().endswith("json")
            text, encoding = response.text, response.encoding
            fetched.page = Page(response.url, text, is_json, encoding, fetched.at, headers)
        return fetched


_of_response: WeakKeyDictionary[Response, Fetched] = WeakKeyDictionary()


def with_encoding(response: Response, encoding: str | None) -> Response:
    """Return the response in the given encoding, or else its own. A binary one has no text."""
    if not isinstance(response, TextResponse):
        return response
    body = response.body
    content_type = (response.headers.get("Content-Type") or b"").decode("latin-1").lower()
    if content_type.startswith(_BINARY_TYPES) or body.startswith(_BINARY_STARTS):
        return Response(response.url, response.status, response.headers, body, response.flags)
    if not encoding and http_content_type_encoding(content_type) == "utf-8":
        encoding = None if read_bom(body)[0] else "utf-8"  # The usual case needs no trial.
    if not encoding:
        # The detectors of Scrapy and w3lib often misread a page that has only a few words.
        encoding, _ = html_to_unicode(content_type, body, auto_detect_fun=guess_encoding)
    return response if response.encoding == encoding else response.replace(encoding=encoding)


def replaced(response: Response, kind: type[Response] | None = None, **changes: Any) -> Response:
    """`Response.replace` would guess an encoding, and state it as if the site had."""
    fields = {name: getattr(response, name) for name in Response.attributes}
    return (kind or type(response))(**fields | changes)
