"""The last stop before the network: every request is admitted here, and every answer judged."""

import math

from scrapy import Request
from scrapy.exceptions import ResponseDataLossError
from scrapy.http import Response

from crawler import meta
from crawler.budget.hosts import HostState, Permit
from crawler.extensions.lifecycle import Component
from crawler.extensions.pacer import Pacer
from crawler.middlewares.experiments import Experiments
from crawler.middlewares.slots import NamedSlots
from crawler.pacing.answers import Answer, Kind
from crawler.pacing.suspicion import DROPPED, NOT_FOUND, TIMED_OUT
from crawler.tasks import Task, task_of
from crawler.verdicts.failures import Refused, network_reason
from crawler.verdicts.judge import CUT_SHORT, NO_ROWS, Judge, answer_of
from crawler.verdicts.retries import RetryPolicy

_TRANSIENT_STATUSES = (408, 425)
_LOSSES = {"timeout": TIMED_OUT, "connection": DROPPED}
# A URL that meets a found refusal this often fails, unless an experiment gets it served.
MOST_FOUND_REFUSALS = 3


class ThrottleMiddleware(Component):
    def __init__(
        self,
        pacer: Pacer,
        judge: Judge,
        retries: RetryPolicy,
        experiments: Experiments,
        slots: NamedSlots,
        has_credentials: bool,
    ) -> None:
        self._has_credentials = has_credentials
        self._pacer, self._judge, self._retries = pacer, judge, retries
        self._experiments, self._slots = experiments, slots
        self._permits: dict[Request, Permit] = {}

    async def process_request(self, request: Request) -> Request | None:
        if not (host := self._pacer.host_for(request.url)).key:
            return None
        permit = None
        if await self._slots.enter(host, request):
            try:
                permit = await self._pacer.admit(host, request)
            finally:
                self._slots.left_gate(request, was_sent=permit is not None)
        if permit is None:
            return self._pacer.put_back(request)
        self._permits[request] = permit
        request.meta[meta.SENT] = request.meta.get(meta.SENT, 0) + 1
        return None

    async def process_response(self, request: Request, response: Response) -> Response:
        self._slots.leave(request)
        selecting_time = request.meta.pop(meta.SELECTING_TIME, 0)
        if (permit := self._permits.pop(request, None)) is None:
            return response
        latency = max(self._pacer.gate.clock() - permit.granted_at - selecting_time, 0)
        try:
            answer = self._judge.weigh(request, response, permit.host)
        except Exception:
            self._pacer.report(permit, Answer(Kind.UNKNOWN))
            raise
        return await self._settle(permit, request, answer._replace(latency=latency)) or response

    async def process_exception(self, request: Request, exception: Exception) -> Response | None:
        self._slots.leave(request)
        if (permit := self._permits.pop(request, None)) is None:
            return None
        form = _LOSSES.get(network_reason(exception), "")
        answer = Answer(Kind.LOST if form else Kind.UNKNOWN, form=form)
        return await self._settle(permit, request, answer)

    async def _settle(self, permit: Permit, request: Request, answer: Answer) -> Response | None:
        """Report an answer and record the verdict. Return a page that an experiment brought."""
        host, role, task = permit.host, request.meta.get(meta.ASIDE), task_of(request)
        is_repeat = (
            role == meta.TRIAL or meta.REFUSALS in request.meta or "retry_times" in request.meta
        )
        answer = answer._replace(repeat=is_repeat, aside=role == meta.ROBOTS)
        if task and _is_for_the_reader(task, answer, host):
            self._pacer.report(permit, answer)
            self._judge.record(request, answer)
            request.meta[meta.FORM] = answer.form
            return None
        refusals, served_then = request.meta.get(meta.FOUND_REFUSALS, (0, math.inf))
        # Pages past a list's end come several at a time, and each refusal doubles the pause.
        is_last = refusals + 1 >= (2 if task and task.is_ahead else MOST_FOUND_REFUSALS)
        # The fault may be this URL's own, so the host is not paused before an experiment.
        is_doubted = answer.form in host.refusal_forms and (
            is_last or host.suspicion.served > served_then
        )
        if not (is_doubted or role == meta.TRIAL or (role and answer.form in NOT_FOUND)):
            answer = host.verdict_on(answer)
        self._pacer.report(permit, answer)
        page = None
        if not role and answer.kind in (Kind.SERVED, Kind.FORBIDDEN, Kind.BROKEN, Kind.LOST):
            result = await self._watch(host, request, answer, is_doubted and is_last)
            page, answer = (
                (result, Answer(Kind.SERVED)) if isinstance(result, Response) else (None, result)
            )
        if answer.kind is Kind.REFUSED and answer.form in host.refusal_forms:
            request.meta[meta.FOUND_REFUSALS] = [refusals + 1, host.suspicion.served]
        is_passing = answer.kind is not Kind.SERVED or answer.status in _TRANSIENT_STATUSES
        if is_passing and not request.meta.get("dont_cache"):
            request.meta["dont_cache"] = request.meta[meta.UNCACHED] = True
        self._judge.record(request, answer)
        if task:
            request.meta[meta.FORM] = answer.form
        return page

    async def _watch(
        self, host: HostState, request: Request, answer: Answer, is_last: bool
    ) -> Answer | Response:
        host.suspicion.note(answer.form, request.url)
        is_about_credentials = answer.status == 401 and self._has_credentials
        if is_about_credentials or not self._retries.may_test(request):
            return answer
        if not answer.form:
            if answer.status == 200:
                self._experiments.served(host, request)
            return answer
        result = await self._experiments.decide(host, request, answer)
        if isinstance(result, Response) or (is_last and host.suspicion.is_cleared(answer.form)):
            return result
        if (
            result.kind is not Kind.REFUSED
            and (result := host.verdict_on(result)).kind is Kind.REFUSED
        ):
            self._pacer.count_refusal()
        return result


def _is_for_the_reader(task: Task, answer: Answer, host: HostState) -> bool:
    """Say whether an answer may be a list's end, which the reader tests in its own way."""
    is_absence = answer.kind is Kind.SERVED and answer.form.startswith((NO_ROWS, *NOT_FOUND))
    is_untested = task.is_in_chain and answer.form not in host.refusal_forms
    return is_absence and (task.may_be_empty or is_untested)


class BackoffMiddleware(Component):
    """Takes the place of Scrapy's RetryMiddleware."""

    def __init__(self, judge: Judge, retries: RetryPolicy, *, has_our_scheduler: bool) -> None:
        self._judge, self._retries, self._has_our_scheduler = judge, retries, has_our_scheduler

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if CUT_SHORT in response.flags:
            error = ResponseDataLossError("its body is incomplete or damaged")
            if again := self.process_exception(request, error):
                return again
            raise error
        if meta.ASIDE in request.meta:
            return response
        verdict = self._judge.verdict_on(request) or answer_of(response)
        if 300 <= response.status < 400 and request.method != "GET":
            request.meta[meta.REDIRECTED_POST] = True
        if response.status >= 400 or verdict.kind is Kind.REFUSED:
            request.meta[meta.LAST_STATUS] = response.status
        if again := self._next_try(request, response, verdict):
            return again
        if verdict.kind is Kind.REFUSED and answer_of(response).kind is not Kind.REFUSED:
            raise Refused(verdict)
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if meta.ASIDE in request.meta:
            return None
        return self._next_try(request, exception, self._judge.verdict_on(request))

    def _next_try(
        self, request: Request, result: Response | Exception, verdict: Answer | None
    ) -> Request | None:
        if again := self._retries.next_try(request, result, verdict):
            if not isinstance(result, Response) or result.status in (502, 504):
                again.meta.update({meta.WAS_LOST: True} if task_of(request) else {})
            if self._has_our_scheduler:  # It knows a retry when it sees one.
                again.dont_filter = request.dont_filter
            if again.meta.pop(meta.UNCACHED, False):
                del again.meta["dont_cache"]
        return again
