"""The last stop before the network: every request is admitted here, and every answer judged."""

import math

from scrapy import Request
from scrapy.http import Response

from crawler.budget.hosts import HostState, Permit
from crawler.core import meta
from crawler.core.component import Component
from crawler.core.failures import network_reason
from crawler.core.retries import RetryPolicy
from crawler.core.verdict import Judge
from crawler.extensions.pacer import Pacer
from crawler.middlewares.experiments import Experiments
from crawler.middlewares.slots import NamedSlots
from crawler.pacing.answers import Answer, Kind
from crawler.pacing.suspicion import DROPPED, NOT_FOUND, TIMED_OUT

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
    ) -> None:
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
        response = self._judge.readable(response)
        if (permit := self._permits.pop(request, None)) is None:
            return response
        latency = self._pacer.gate.clock() - permit.granted_at
        try:
            answer = await self._judge.weigh(request, response, permit.host)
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
        host, role = permit.host, request.meta.get(meta.ASIDE)
        is_repeat = (
            role == meta.TRIAL or meta.REFUSALS in request.meta or "retry_times" in request.meta
        )
        answer = answer._replace(repeat=is_repeat, aside=role == meta.ROBOTS)
        refusals, served_then = request.meta.get(meta.FOUND_REFUSALS, (0, math.inf))
        # Pages past a list's end come several at a time, and each refusal doubles the pause.
        is_last = refusals + 1 >= (2 if request.meta.get(meta.IS_AHEAD) else MOST_FOUND_REFUSALS)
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
        return page

    async def _watch(
        self, host: HostState, request: Request, answer: Answer, is_last: bool
    ) -> Answer | Response:
        host.suspicion.note(answer.form, request.url)
        is_about_credentials = answer.status == 401 and meta.HOME in request.meta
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
            self._pacer.count_refusal(host)
        return result
