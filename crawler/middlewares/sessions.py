"""An answer that only says "your session is over" never reaches the reader.

One middleware flags it before the throttle can take it for a refusal. The other has the session
renewed, and sends the request again as a hop of the same entry.
"""

from scrapy import Request, Spider
from scrapy.http import Response

from crawler import meta
from crawler.common.calls import Call
from crawler.common.urls import host_of
from crawler.extensions.lifecycle import Component
from crawler.fetched import Fetched
from crawler.job.source import Source
from crawler.listing.requests import hop_for
from crawler.pacing import answers
from crawler.sessions.account import Account
from crawler.sessions.searches import Searches
from crawler.tasks import Kind, Task, task_of
from crawler.verdicts.failures import Closed
from crawler.verdicts.judge import FORGOTTEN, SIGNED_OUT, Judge, content_in


class ExpiryMiddleware(Component):
    def __init__(self, account: Account | None, searches: Searches) -> None:
        self._account, self._searches = account, searches

    def process_response(self, request: Request, response: Response) -> Response:
        if (task := task_of(request)) is None or task.kind is Kind.PART:
            return response
        fetched, has_content = Fetched.of(request, response), content_in(response)
        self._searches.note(task, fetched)
        if meta.ASIDE in request.meta:
            return response
        account = self._account if meta.SIGN_IN in request.meta else None
        if account and account.is_signed_out(fetched, has_content):
            response.flags.append(SIGNED_OUT)
        elif task.kind is Kind.LIST and self._searches.is_forgotten(task, fetched, has_content):
            response.flags.append(FORGOTTEN)
        elif account and response.status < 300:
            account.note_served(task, fetched)
        return response


class RenewalMiddleware(Component):
    """It sees a request before its cookies are added, and an answer before it is followed."""

    def __init__(
        self,
        spider: Spider,
        source: Source,
        judge: Judge,
        account: Account | None,
        searches: Searches,
    ) -> None:
        self._spider, self._source, self._judge = spider, source, judge
        self._account, self._searches = account, searches

    async def process_request(self, request: Request) -> None:
        if self._account and meta.ASIDE not in request.meta and (task := task_of(request)):
            request.meta.pop(meta.SIGN_IN, None)
            # Another host's login page, where a link may lead, says nothing of our session.
            if self._source.names(host_of(task.call.url), task.home):
                request.meta[meta.SIGN_IN] = await self._account.enter()

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        task, verdict = task_of(request), self._judge.verdict_on(request)
        is_held_off = verdict and verdict.kind in (answers.Kind.REFUSED, answers.Kind.CHALLENGE)
        if task is None or is_held_off or meta.ASIDE in request.meta:
            return response
        if FORGOTTEN in response.flags:
            return self._again(request, task, await self._searches.call_anew(task))
        if self._account and SIGNED_OUT in response.flags:
            is_a_page = response.status < 300 and bool(content_in(response))
            is_a_page &= not meta.is_redirected(request)
            session = request.meta[meta.SIGN_IN]
            if await self._account.return_for(task, session, is_a_page=is_a_page):
                return self._again(request, task, None)
            if not is_a_page:
                raise Closed("It asks for a login, though we are signed in.", response.status)
        elif response.status < 300 and task.kind is Kind.LIST and self._searches.is_anothers(task):
            raise Closed("Another search has taken over the session.", response.status)
        return response

    def _again(self, last: Request, task: Task, call: Call | None) -> Request:
        hop = hop_for(task.but(call=call or task.call), 0, last, self._spider, self._source.job)
        hop.priority += 1  # While the session lasts.
        return hop
