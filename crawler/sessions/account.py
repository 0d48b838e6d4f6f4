"""The user's own account: signs in through the site's form, and again when the session ends."""

from collections import Counter
from typing import NoReturn
from urllib.parse import urljoin, urlsplit

from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import DeferredLock

from crawler.common.calls import ESCAPED_DOLLAR, Call
from crawler.common.text import printable
from crawler.common.urls import host_of, origin_of
from crawler.extensions.lifecycle import Lifecycle
from crawler.extraction import ExtractionError
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.text import text_of
from crawler.fetched import Fetched
from crawler.forms.sign_in import has_sign_in_form, login_form, needs_a_person
from crawler.job.source import Source
from crawler.secrets.credentials import Credentials
from crawler.sessions.visitor import Visitor
from crawler.tasks import Kind, Task
from crawler.verdicts.failures import Stopped

MOST_FOR_A_PAGE = 2  # Sign-ins. A page that asks for yet another is closed to this account.
MOST_IN_VAIN = 4  # Sign-ins in a row, with no page served between them.
_BY_HAND = "Sign in with your browser, save its cookies, and give -a cookies=FILE."
_GO_ON = "run the same command again: no page is lost."
_NOTICES = "[role=alert], [class*=error i], [id*=error i], [class*=alert i], [class*=invalid i]"


class Account:
    """With `cookies` alone it cannot sign in, and can only say that the session is over."""

    def __init__(
        self,
        source: Source,
        credentials: Credentials | None,
        visitor: Visitor,
        lifecycle: Lifecycle,
    ) -> None:
        self._source, self._job, self._credentials = source, source.job, credentials
        self._visitor, self._lifecycle = visitor, lifecycle
        self.session = 0 if self._job.login_url else 1  # Counts the sessions; 0 before the first.
        self._one_at_a_time = DeferredLock()
        self._served: Task | None = None  # The latest page that came with no sign-in form.
        self._in_vain = 0
        self._turned_away: Counter[str] = Counter()
        self._form_is_everywhere = False  # Some sites have it in every page, out of sight.

    def is_signed_out(self, fetched: Fetched, has_content: bool | None) -> bool:
        """Judge an answer to any request but the sign-in's own."""
        login_url, status = self._job.login_url, fetched.status or 0
        if 300 <= status < 400:
            location = (fetched.headers.get("Location") or b"").decode("latin-1")
            return bool(login_url and location) and _is_at(fetched.url, location, login_url)
        if status == 401:
            return bool(login_url)
        # With saved cookies, a form beside the rows means something only if it is new.
        is_harmless = self._form_is_everywhere or not (login_url or self._served)
        if is_harmless and has_content is not False and not fetched.is_redirected and status < 300:
            return False
        return _shows_form(fetched) and not (is_harmless and has_content)

    def note_served(self, task: Task, fetched: Fetched) -> None:
        self._in_vain = 0
        is_plain = task.kind is not Kind.FILE and task.may_be_repeated and not task.stands_for
        is_plain &= not fetched.is_redirected or host_of(fetched.url) == host_of(task.call.url)
        if is_plain and (self._served or self._job.login_url or not _shows_form(fetched)):
            self._served = task

    async def enter(self) -> int:
        """Wait until a request may leave, and return its session. Raises Stopped."""
        if not self.session or self._one_at_a_time.locked:
            await self._renew(0)
        return self.session

    async def return_for(self, task: Task, session: int, *, is_a_page: bool) -> bool:
        """Sign in for a request that was turned away. False if no sign-in opens its page.

        With `is_a_page` it was not turned away outright, but only shown the form. Raises Stopped.
        """
        key = f"{task.call.url} {task.name} {task.page_name}"
        if not self._job.login_url:
            self._turned_away[key] += 1
            if self._turned_away[key] == 1:  # It may have been sent to the login before a resume.
                return True
            if await self._is_still_served():
                self._form_is_everywhere |= is_a_page
                return False
            self._stop(f"The cookies no longer sign you in. Save them afresh, and {_GO_ON}")
        if session == self.session and not self._one_at_a_time.locked:
            self._turned_away[key] += 1
            if is_a_page and self._in_vain:
                self._form_is_everywhere = True
                return False
            is_closed = self._turned_away[key] > MOST_FOR_A_PAGE
            if is_closed and self._served:
                return False
            if is_closed or self._in_vain >= MOST_IN_VAIN:
                self._stop(
                    f"The site took the login, but {task.call.url} still asks for one. Check that "
                    f"the account may see it. If a script completes the login: {_BY_HAND}"
                )
        await self._renew(session)
        return True

    async def _is_still_served(self) -> bool:
        fetched = await self._visitor.fetch(self._served) if self._served else None
        return bool(fetched and not fetched.problem and not _shows_form(fetched))

    async def _renew(self, ended: int) -> None:
        """All who saw the same session end share one sign-in."""
        await maybe_deferred_to_future(self._one_at_a_time.acquire())
        try:
            if self.session == ended and not self._lifecycle.is_closing:
                await self._sign_in()
                self.session += 1
                self._in_vain += 1
        finally:
            self._one_at_a_time.release()
        if self._lifecycle.is_closing:
            raise Stopped

    async def _sign_in(self) -> None:
        form = await self._fetch(self._job.template.get(self._job.login_url, {}))
        if form.problem or form.page is None:
            self._stop(f"The login page could not be read: {_why(form)} Later, {_GO_ON}")
        has_form = has_sign_in_form(form.page)
        if not has_form and form.cookies_sent and (self.session or form.is_redirected):
            return  # The session is alive.
        self._refuse_a_challenge(form)
        answer = await self._fetch(self._filled(form), form.url)
        is_back = not answer.is_redirected or _is_at(answer.url, "", form.url)
        self._refuse_a_challenge(answer, is_login=is_back)
        is_rejected = answer.problem and (is_back or answer.status in (None, 401))
        if is_rejected or (is_back and _shows_form(answer)):
            why = _notice_on(answer) or (_why(answer) if answer.problem else "The form came back.")
            self._stop(f"The login was refused: {why} Mend it, and {_GO_ON}")

    async def _fetch(self, call: Call, referer: str = "") -> Fetched:
        return await self._visitor.fetch(Task(call, Kind.FORM, self._home, "login"), referer)

    @property
    def _home(self) -> str:
        return host_of(self._job.login_url)

    def _filled(self, form: Fetched) -> Call:
        """The request is never stored, so it may hold the password, in the form's encoding."""
        assert form.page
        try:
            call = login_form(form.page, {n: [self._value(v)] for n, v in self._job.login.items()})
        except ExtractionError as error:
            self._stop(f"The login cannot be sent. {error}")
        homes = {self._home, host_of(self._job.url or self._job.sitemap)}
        is_named = any(self._source.names(host_of(call.url), home) for home in homes)
        was_secure = any(url.startswith("https:") for url in (self._job.login_url, form.url))
        if not is_named or (was_secure and call.url.startswith("http:")):
            self._stop(
                f"The login form would send the password to {origin_of(call.url)}, which you did "
                f"not name. Give a login_url there. Or: {_BY_HAND}"
            )
        return call._replace(headers={**call.headers, **form.asked.headers})

    def _value(self, text: str) -> str:
        fill = self._credentials.fill if self._credentials else str
        return "$".join(map(fill, ESCAPED_DOLLAR.split(text)))

    def _refuse_a_challenge(self, fetched: Fetched, *, is_login: bool = True) -> None:
        what = needs_a_person(fetched.page) if fetched.page else ""
        # The page that a login leads to may have a captcha for some other form.
        if what and (is_login or what != "a captcha" or _shows_form(fetched)):
            self._stop(f"The login asks for {what}, which only you can answer. {_BY_HAND}")

    def _stop(self, message: str) -> NoReturn:
        self._lifecycle.stop("login_refused", printable(message, 2000))
        raise Stopped


def _shows_form(fetched: Fetched) -> bool:
    if fetched.page is None or "password" not in fetched.page.text.lower():
        return False
    try:
        return has_sign_in_form(fetched.page)
    except ExtractionError:
        return False


def _is_at(url: str, link: str, login_url: str) -> bool:
    """Say whether a link leads to the login page. Some sites name a page only in the query."""
    try:
        target, login = urlsplit(urljoin(url, link)), urlsplit(login_url)
    except ValueError:
        return False
    is_there = (target.netloc, target.path.rstrip("/")) == (login.netloc, login.path.rstrip("/"))
    needed = {pair for pair in login.query.split("&") if "/" not in pair and "%2F" not in pair}
    return is_there and needed - {""} <= set(target.query.split("&"))


def _notice_on(fetched: Fetched) -> str:
    document = fetched.page.parse() if fetched.page else None
    nodes = document.root.css(_NOTICES) if isinstance(document, HtmlDocument) else []
    texts = (text_of(node, set()) for node in nodes)
    return next((f"the site says {printable(text, 200)!r}." for text in texts if text), "")


def _why(fetched: Fetched) -> str:
    if fetched.problem and fetched.problem.reason == "robots":
        return "robots.txt disallows it."
    reason = fetched.problem.reason if fetched.problem else "it is not text"
    return getattr(fetched.problem, "error", f"{reason}.")
