"""CSRF tokens, view states and session cookies: the secrets that a site hands out.

What is kept of a page has a digest in the place of each. A request's id goes by those digests, so
`scrapy extract` finds the next page from a kept one.
"""

import hashlib
import html
import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote_plus

from scrapy import Request

from crawler import meta
from crawler.secrets.hiding import is_distinctive, is_secret
from crawler.tasks import Kind, Task, TaskFingerprinter, task_of

_TOKEN = re.compile(
    r"csrf|xsrf|nonce|viewstate(?!gen|fieldcount|encrypted)|eventvalidation|form_?key"
    r"|(?:^|_|authenticity_?|verification|security|form)token$",
    re.IGNORECASE,
)
_PAGING = re.compile(r"page|next|cursor|continu|resum|scroll|sync", re.IGNORECASE)
_DIGEST = re.compile(r"hidden-[0-9a-f]{16}")
# These two run on a page in lower case: a pattern that ignores case is many times slower.
_TAG = re.compile(rb"<(?:input|meta)\b[^<>]*(?:srf|token|nonce|viewstate|eventval|key)[^<>]*>")
_IN_SCRIPT = re.compile(rb"""srf[\w-]{0,20}["']?\s*[:=]\s*["']([\w+/=.:-]{16,})["']""")
_ATTRIBUTE = re.compile(rb"""\s(name|type|value|content)\s*=\s*("[^"]*"|'[^']*'|[^\s"'>]+)""", re.I)
_FIELD = re.compile(
    r'(?:^|&)(?P<name>[^=&\s]+)=(?P<value>[^&\s]+)|; name="(?P<part>[^"]+)"\r\n\r\n(?P<text>[^\r]+)'
)
_SESSION_COOKIE = re.compile(r"sess|sid|auth|srf|token|login|remember", re.IGNORECASE)
_SHORTEST = 8


def is_token(name: str) -> bool:
    return bool(_TOKEN.search(name)) and not _PAGING.search(name)


def fields_of(body: str) -> list[tuple[str, str]]:
    """Return the fields of a form's body that have a value, multipart or not."""
    return [_name_and_value(field) for field in _FIELD.finditer(body)]


def hide_in_body(body: str) -> str:
    def hidden(field: re.Match[str]) -> str:
        name, value = _name_and_value(field)
        if not is_token(name) or len(value) < _SHORTEST or "${" in value:
            return field[0]
        return field[0].removesuffix(field["value"] or field["text"]) + _digest(value)

    return _FIELD.sub(hidden, body)


def hide_in_headers(headers: Mapping[str, str]) -> dict[str, str]:
    return {n: _digest(v) if is_token(n) and "${" not in v else v for n, v in headers.items()}


def hide_in_page(page: bytes, cookies: Iterable[bytes]) -> bytes:
    """`cookies` are the headers that were sent for it, and that it set."""
    # A session that the site also puts into its links is needed to follow those.
    sessions = (session for session in _sessions_in(cookies) if not _is_in_link(session, page))
    tokens = {*_tokens_in(page), *sessions}
    for token in sorted(tokens, key=len, reverse=True):
        text = html.unescape(token.decode("latin-1"))
        if len(text) >= _SHORTEST:
            page = page.replace(token, _digest(text).encode())
    return page


class FormFingerprinter(TaskFingerprinter):
    """For lists that go from form to form, where one URL stands for many pages."""

    def fingerprint(self, request: Request) -> bytes:
        task = task_of(request)
        fingerprint = super().fingerprint(_hidden(request, task) if task else request)
        if task and task.kind is Kind.FORM:
            return hashlib.sha1(fingerprint + b"form").digest()
        if task and task.index and meta.REDIRECTED_POST in request.meta:
            return hashlib.sha1(fingerprint + task.page_name.encode()).digest()
        return fingerprint


def _hidden(request: Request, task: Task) -> Request:
    address, mark, query = request.url.partition("?")
    url, body = address + mark + hide_in_body(query), hide_in_body(request.body.decode("latin-1"))
    call = task.call._replace(headers=hide_in_headers(task.call.headers))
    if (url, body.encode("latin-1"), call) == (request.url, request.body, task.call):
        return request
    own = {meta.TASK: task.but(call=call)}
    return request.replace(url=url, body=body.encode("latin-1"), meta=own)


def _name_and_value(field: re.Match[str]) -> tuple[str, str]:
    if field["part"]:
        return field["part"], field["text"]
    return unquote_plus(field["name"]), unquote_plus(field["value"])


def _tokens_in(page: bytes) -> Iterable[bytes]:
    lowered = page.lower()
    yield from (page[slice(*found.span(1))] for found in _IN_SCRIPT.finditer(lowered))
    for tag in (page[slice(*found.span())] for found in _TAG.finditer(lowered)):
        found = {name.lower(): value.strip(b"\"'") for name, value in _ATTRIBUTE.findall(tag)}
        name = found.get(b"name", b"").decode("latin-1")
        value = found.get(b"value") or found.get(b"content", b"")
        is_unseen = found.get(b"type", b"").lower() == b"hidden" or b"content" in found
        if is_unseen and is_token(name) and not name.endswith(("param", "header")):
            # What the page shows, or may show by chance, could be part of a row.
            is_a_word = value.isalpha() and len(value) < 2 * _SHORTEST
            if not (is_a_word or b">" + value in page):
                yield value


def _is_in_link(value: bytes, page: bytes) -> bool:
    return value in page and bool(re.search(rb"[?&;][\w-]{1,40}=" + re.escape(value), page))


def _sessions_in(cookies: Iterable[bytes]) -> Iterable[bytes]:
    for pair in b";".join(cookies).decode("latin-1").split(";"):
        name, _, value = pair.strip().partition("=")
        is_session = value and (_SESSION_COOKIE.search(name) or is_secret(name, value))
        if is_session and is_distinctive(value) and "@" not in value and "${" not in value:
            yield value.encode("latin-1")


def _digest(token: str) -> str:
    if _DIGEST.fullmatch(token):
        return token
    return f"hidden-{hashlib.sha256(token.encode(errors='replace')).hexdigest()[:16]}"
