"""From what went wrong to an outcome with a reason and a sentence."""

import re
import socket
import ssl
from collections.abc import Iterator
from http import HTTPStatus

from scrapy import Request
from scrapy import exceptions as scrapy_errors
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response, TextResponse
from scrapy.spidermiddlewares.httperror import HttpError

from crawler import meta
from crawler.common.text import moment_after, printable
from crawler.errors import HostUnavailable
from crawler.items import FailedUrl, PageError, SkippedUrl
from crawler.pacing.answers import Answer, Kind
from crawler.tasks import task_of
from crawler.verdicts.judge import answer_of

REASONS = (
    *("http_error", "timeout", "dns", "connection", "tls", "throttled", "blocked"),
    *("robots_unavailable", "too_large", "redirect_loop"),
    *("parse_error", "item_error", "invalid_url", "incomplete", "unfetched"),
)


class Skip(IgnoreRequest):
    """Raised by a middleware or a callback: the request is left out on purpose."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"Skipped: {reason}")
        self.reason = reason


class Unsent(IgnoreRequest):
    """We have given up on the request's host."""

    def __init__(self, cause: HostUnavailable) -> None:
        super().__init__(str(cause))
        self.cause = cause


class Stopped(IgnoreRequest):
    """The crawl is closing, and will not wait for this request's turn."""

    def __init__(self) -> None:
        super().__init__("The crawl is closing.")


EXPLAINED = (Skip, PageError, Stopped)  # A traceback would add nothing.


class Refused(IgnoreRequest):
    """The host goes on refusing, with an answer that must not pass for a page."""

    def __init__(self, answer: Answer) -> None:
        super().__init__(f"The server refused it with {answer.form}.")
        self.status = answer.status


class Closed(IgnoreRequest):
    """The site has answered, but not with the page, and no new session helps."""

    def __init__(self, why: str, status: int) -> None:
        super().__init__(why)
        self.status = status


_WORDS = {
    "timeout": "The request timed out",
    "dns": "The host's name could not be resolved",
    "tls": "No secure connection could be made",
    "too_large": "The response is larger than DOWNLOAD_MAXSIZE",
    "invalid_url": "The URL, or the one it redirects to, cannot be fetched",
    "connection": "The connection failed or the response was cut off",
}
_KINDS: list[tuple[str, tuple[type[BaseException], ...]]] = [
    ("timeout", (scrapy_errors.DownloadTimeoutError, TimeoutError)),
    ("dns", (scrapy_errors.CannotResolveHostError, socket.gaierror)),
    ("too_large", (scrapy_errors.DownloadCancelledError,)),
    ("invalid_url", (scrapy_errors.NotSupported, scrapy_errors.UnsupportedURLSchemeError)),
]
_BAD_REQUEST = (400, 405, 415, 422)
_ABOUT_TOKEN = re.compile(
    rb"[cx]srf[ _-]?(?:verif|token (?:is|mis)|fail|valid)|forgery|authenticityt", re.I
)
_TLS_MODULES = ("OpenSSL", "service_identity")
_OBJECT_ADDRESS = re.compile(r" ?ssl:<[^>]*>| at 0x[0-9a-f]+")


def attempts_of(request: Request) -> int:
    """How often the page was asked for; the hops of a redirect are one attempt."""
    sent: int = request.meta.get(meta.SENT, 0)
    return max(sent - request.meta.get("redirect_times", 0), min(sent, 1))


def download_outcome(request: Request, error: BaseException) -> FailedUrl | SkippedUrl:
    """Explain why a request never reached its callback."""
    if isinstance(error, Skip):
        return SkippedUrl(error.reason)
    if isinstance(error, PageError):
        return FailedUrl(error.reason, str(error))
    if isinstance(error, HttpError):
        return status_failure(error.response)
    if isinstance(error, Refused):
        return FailedUrl("throttled", str(error), error.status)
    if isinstance(error, Closed):
        return FailedUrl("http_error", str(error), error.status)
    if isinstance(error, Unsent):
        status, cause = request.meta.get(meta.LAST_STATUS), error.cause
        return FailedUrl(cause.reason, str(cause), status, not_before=cause.not_before)
    if isinstance(error, IgnoreRequest):
        # Scrapy's middlewares differ only in their words.
        if "max redirections" in str(error):
            return FailedUrl("redirect_loop", "The redirects do not end.")
        if "DOWNLOAD_MAXSIZE" in str(error):
            return FailedUrl("too_large", f"{_WORDS['too_large']} once it is decompressed.")
        return SkippedUrl("offsite" if "offsite" in str(error) else "ignored")
    return network_failure(error)


def network_failure(error: BaseException) -> FailedUrl:
    reason = network_reason(error)
    detail = _OBJECT_ADDRESS.sub("", str(error)) or type(error).__name__
    return FailedUrl(reason, _sentence(_WORDS[reason], detail))


def network_reason(error: BaseException) -> str:
    causes = list(_causes(error))
    for reason, kinds in _KINDS:
        if isinstance(error, kinds):
            return reason
    if any(
        (isinstance(cause, ssl.SSLError) or type(cause).__module__.startswith(_TLS_MODULES))
        and not isinstance(cause, ssl.SSLWantReadError | ssl.SSLEOFError)
        for cause in causes
    ):
        return "tls"
    return "invalid_url" if isinstance(error, ValueError) else "connection"


def status_failure(response: Response) -> FailedUrl:
    answer, status = answer_of(response), response.status
    try:
        said = f"The server answered {status} {HTTPStatus(status).phrase}"
    except ValueError:
        said = f"The server answered {status}"
    wait = answer.retry_after or answer.quota_reset
    not_before = moment_after(wait) if wait else None
    if answer.kind is Kind.CHALLENGE:
        return FailedUrl("blocked", f"{said} with a challenge page.", status)
    reason = "throttled" if answer.kind is Kind.REFUSED else "http_error"
    return FailedUrl(reason, _sentence(said, _objection(response)), status, not_before=not_before)


def _objection(response: Response) -> str:
    """Return what an API says is wrong with the request."""
    if _lacks_token(response):
        return "it wants the token of its form. Give the form's page as url, and -a submit=auto"
    kind = response.headers.get("Content-Type") or b""
    is_message = (b"json" in kind or b"text/plain" in kind) and len(response.body) < 10_000
    if response.status in _BAD_REQUEST and is_message and isinstance(response, TextResponse):
        return " ".join(response.text.split())
    return ""


def _lacks_token(response: Response) -> bool:
    """Say whether the user's own POST was taken for a forged one."""
    task = task_of(response.request) if response.request else None
    if task is None or task.call.body is None or task.is_submitted or task.index:
        return False
    is_named = response.status in (400, 403, 422) and _ABOUT_TOKEN.search(response.body[:20_000])
    return bool(is_named) or response.status == 419


def rejection(response: Response) -> FailedUrl:
    """Explain a response that a spider middleware kept from its callback."""
    if 200 <= response.status < 300:
        return FailedUrl("parse_error", "A spider middleware raised an error on the response.")
    return status_failure(response)


def code_failure(reason: str, where: str, error: BaseException) -> FailedUrl:
    if isinstance(error, PageError):
        return FailedUrl(error.reason, printable(str(error)))
    return FailedUrl(reason, _sentence(f"{where} raised {type(error).__name__}", str(error)))


def _sentence(what: str, detail: str) -> str:
    return f"{what}: {printable(detail, 300).rstrip('.')}." if detail else f"{what}."


def _causes(error: BaseException | None, depth: int = 0) -> Iterator[BaseException]:
    if error is not None and depth < 8:
        yield error
        for failure in getattr(error, "reasons", ()):  # Twisted's way of chaining.
            yield from _causes(failure.value, depth + 1)
        yield from _causes(error.__cause__ or error.__context__, depth + 1)
