"""Finds out whether an odd answer is a refusal: it is, if a pause gets the same URL served.

Until that is known the answer is held back, so that it never reaches the spider as a page or a
failure. See docs/pacing.md.
"""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from scrapy import Request
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import Deferred

from crawler import meta
from crawler.budget.hosts import LONGEST_BLOCK, HostState
from crawler.extensions.lifecycle import Lifecycle
from crawler.extensions.pacer import Pacer
from crawler.pacing.answers import Answer, Kind
from crawler.pacing.breaker import FIRST_BACKOFF as FULL_PAUSE
from crawler.pacing.breaker import Breaker
from crawler.pacing.suspicion import NOT_FOUND, memory_for
from crawler.tasks import Kind as TaskKind
from crawler.tasks import Task, may_repeat, task_of
from crawler.verdicts.failures import Stopped, Unsent
from crawler.verdicts.judge import NO_ROWS, REDIRECT, Judge

logger = logging.getLogger(__name__)

SHORT_PAUSE = 0.25  # Honest errors are common, so the first test of them is cheap.
LONGEST_HOLD = 10.0
READING_TIME = 1.0  # Seconds in which a page that is being read may still lead to more.
MOST_HELD = 1000
MOST_HONEST = 2  # After so many, redirects or pages with no rows are taken for the site's habit.
POLL = 0.02
_TELLING_TARGET = re.compile(r"block|limit|throttl|slow|busy|too.?many|429", re.IGNORECASE)


@dataclass(eq=False)
class _Suspect:
    request: Request
    answer: Answer
    held_at: float
    answers_then: int
    served_then: int
    released: Deferred[None] = field(default_factory=Deferred)
    page: Response | None = None  # What it was served when it was asked for again.

    @property
    def task(self) -> Task | None:
        return task_of(self.request)


class Experiments:
    def __init__(self, pacer: Pacer, judge: Judge, lifecycle: Lifecycle) -> None:
        self._lifecycle = lifecycle
        self._pacer, self._judge, self._clock = pacer, judge, pacer.gate.clock
        self._held: dict[HostState, list[_Suspect]] = {}
        self._running: set[HostState] = set()
        # The latest page that each host served, and when. If it fails too, the URLs are innocent.
        self._controls: dict[HostState, tuple[Request, float]] = {}

    def served(self, host: HostState, request: Request) -> None:
        if (task := task_of(request)) and task.kind is TaskKind.FILE and host in self._controls:
            request = self._controls[host][0]  # A file may be large.
        self._controls[host] = request, self._clock()

    async def decide(self, host: HostState, request: Request, answer: Answer) -> Answer | Response:
        """Hold an odd answer until its form is decided. Return it, or the page after all."""
        suspicion = host.suspicion
        suspect = _Suspect(request, answer, self._clock(), suspicion.answers, suspicion.served)
        if host not in self._running and not host.given_up and self._calls_for_test(host, suspect):
            self._running.add(host)
            self._pacer.hold(host)
            host.breaker.trial_at = self._clock() + FULL_PAUSE  # Sends back those at the gate.
            deferred_from_coro(self._run(host, suspect))
        if not self._has_waited_enough(host, suspect):
            if not self._held:
                deferred_from_coro(self._release_in_time())
            self._held.setdefault(host, []).append(suspect)
            with self._pacer.set_aside(host):
                await maybe_deferred_to_future(suspect.released)
            is_lone_404 = answer.form in NOT_FOUND and not self._calls_for_test(host, suspect)
            if self._lifecycle.is_closing and not (suspect.page or is_lone_404):
                return answer.as_refusal(is_stated=False)  # Undecided, so it stays pending.
        if host.given_up and not suspect.page and suspicion.served == suspect.served_then:
            raise Unsent(host.given_up)
        return suspect.page or answer

    def _calls_for_test(self, host: HostState, suspect: _Suspect) -> bool:
        answer, suspicion = suspect.answer, host.suspicion
        if host.breaker.is_open:
            return host in self._controls and not host.breaker.trials
        return suspicion.is_aroused(answer.form) or self._is_telling(host, suspect)

    def _is_telling(self, host: HostState, suspect: _Suspect) -> bool:
        """Say whether one answer is enough for a test."""
        answer, form = suspect.answer, suspect.answer.form
        if form in host.refusal_forms:  # This URL meets it again and again.
            return True
        if host.suspicion.is_cleared(form):
            return False
        if form.startswith(REDIRECT) and _TELLING_TARGET.search(form):
            return True
        if answer.kind is Kind.FORBIDDEN and answer.quotas:  # GitHub's secondary limit.
            return True
        if host not in self._controls or (task := suspect.task) is None:
            return False
        # A chain has one URL at a time, so no others will come to keep this one company.
        if task.is_in_chain:
            return self._may_cut_list_short(host, suspect.request, answer)
        # It would leave a row without its details or its file.
        is_habit = host.suspicion.count_cleared(NO_ROWS) >= MOST_HONEST
        return form.startswith(NO_ROWS) and task.item is not None and not is_habit

    def _may_cut_list_short(self, host: HostState, link: Request, answer: Answer) -> bool:
        if answer.kind in (Kind.BROKEN, Kind.LOST):  # A retry is as good a test, while one is left.
            retries: int = link.meta.get("retry_times", 0)
            return retries >= self._pacer.crawler.settings.getint("RETRY_TIMES")
        if answer.form.startswith(REDIRECT):
            is_habit = host.suspicion.count_cleared(REDIRECT) >= MOST_HONEST
            return not is_habit and "?" not in answer.form
        return True

    def _has_waited_enough(self, host: HostState, suspect: _Suspect) -> bool:
        suspicion, form = host.suspicion, suspect.answer.form
        if self._lifecycle.is_closing or host.given_up:
            return True
        if host in self._running:
            return False
        if form in host.refusal_forms:
            return True
        if self._pacer.is_idle(host):  # A page that is still being read may lead to more.
            slot = self._pacer.crawler.engine.scraper.slot
            return not slot or slot.is_idle() or self._clock() > suspect.held_at + READING_TIME
        if (
            self._clock() > suspect.held_at + LONGEST_HOLD
            or self._pacer.set_aside_count > MOST_HELD
        ):
            return True
        if suspicion.is_cleared(form):  # Only a run of them can raise the question again.
            return suspicion.served > suspect.served_then
        return suspicion.answers >= suspect.answers_then + memory_for(form)

    async def _release_in_time(self) -> None:
        while True:
            with suppress(Stopped):
                await self._lifecycle.sleep(POLL)
            for host in list(self._held):
                self._release(host, partial(self._has_waited_enough, host))
            if not self._held:
                return

    def _release(self, host: HostState, is_due: Callable[[_Suspect], bool]) -> None:
        due: list[_Suspect] = []
        for suspect in self._held.pop(host, []):
            (due if is_due(suspect) else self._held.setdefault(host, [])).append(suspect)
        for suspect in due:
            suspect.released.callback(None)

    async def _run(self, host: HostState, suspect: _Suspect | None) -> None:
        try:
            while suspect:
                await self._test(host, suspect)
                suspect = self._next_to_test(host)
        except (Stopped, Unsent):
            pass
        finally:
            self._running.remove(host)
            self._pacer.release(host)

    async def _test(self, host: HostState, suspect: _Suspect) -> None:
        form = suspect.answer.form
        while True:
            await self._lifecycle.sleep(POLL)
            if not host.in_flight:
                break
        host.breaker = Breaker()
        if await self._depends_on_pace(host, suspect):
            if form not in host.refusal_forms:
                # The test has used up the host's burst, which the learner is about to measure.
                await self._lifecycle.sleep(FULL_PAUSE)
            host.add_refusal_form(form)
        elif not host.breaker.is_open:
            host.suspicion.clear(form)
            self._release(host, lambda held: held.answer.form == form)

    def _next_to_test(self, host: HostState) -> _Suspect | None:
        """Return an answer of another form, which came while a test was under way."""
        if host.given_up or host.breaker.is_open:
            return None
        undecided = (s for s in self._held.get(host, []) if s.answer.form not in host.refusal_forms)
        return next((s for s in undecided if self._calls_for_test(host, s)), None)

    async def _depends_on_pace(self, host: HostState, suspect: _Suspect) -> bool:
        """Ask for the control, then for the suspect: the host may reopen between the two."""
        answer = suspect.answer
        is_known = answer.form in host.refusal_forms  # So it is this one URL that is in doubt.
        is_new = is_known or not host.suspicion.is_cleared(answer.form)
        is_likely = self._is_telling(host, suspect) and answer.form not in NOT_FOUND
        rate = min(host.rate, self._pacer.gate.limits.rate)
        pause = max(FULL_PAUSE if is_likely else SHORT_PAUSE, 2 / rate)
        control, served_at = self._controls.get(host, (None, 0.0))
        if control and may_repeat(control):  # Reading it may have shown that it is a scroll.
            host.breaker.trial_at = self._clock() + pause / 2
            if (await self._ask_again(control))[0] == answer.form:
                return await self._reopens(host, control, answer, pause)
            # The control may have taken the only token, so wait as long as that took to come.
            pause = min(self._clock() - served_at, 2 * pause, LONGEST_HOLD)
        alike = (held for held in self._held.get(host, []) if held.answer.form == answer.form)
        chosen = suspect if is_known else next(alike, suspect)
        return is_new and await self._is_served_after(pause, host, chosen)

    async def _reopens(
        self, host: HostState, control: Request, answer: Answer, pause: float
    ) -> bool:
        """Wait for a host that turns even its good page away."""
        logger.info("%s now gives %s for a page that it served. Pausing.", host.key, answer.form)
        max_wait, began = self._pacer.gate.limits.max_wait, self._clock()
        will_pass = answer.kind in (Kind.BROKEN, Kind.LOST) or answer.form in host.met_forms
        patience = max_wait if will_pass else min(max_wait, LONGEST_BLOCK)
        while (left := began + patience - self._clock()) > 0:
            pause = min(2 * pause, left)
            host.breaker.trial_at = self._clock() + pause
            if (await self._ask_again(control))[0] != answer.form:
                return True
        # The control may have been good only once, so some other page has the last word.
        del self._controls[host]
        host.breaker.open_for_last_trial(self._clock(), answer)
        if self._pacer.is_idle(host):
            host.close_for(self._clock(), answer)
        for suspect in self._held.get(host, []):
            suspect.held_at = self._clock()
        return False

    async def _is_served_after(self, pause: float, host: HostState, suspect: _Suspect) -> bool:
        host.breaker.trial_at = self._clock() + pause
        form, response = await self._ask_again(suspect.request)
        if response is not None and not form:
            suspect.page = response.replace(request=None)
        return suspect.page is not None

    async def _ask_again(self, request: Request) -> tuple[str, Response | None]:
        """Return the form of the answer, and the response if there was one."""
        self._pacer.crawler.stats.inc_value("throttle/trials")
        trial = request.replace(meta={**request.meta, "dont_cache": True})
        response = None
        try:
            response = await self._pacer.fetch_aside(trial, meta.TRIAL)
        except (Stopped, Unsent):
            raise
        except Exception:  # The verdict says what kind.
            pass
        verdict = self._judge.verdict_on(trial)
        if verdict is None or verdict.form:
            self._pacer.crawler.stats.inc_value("throttle/failed_trials")
        return verdict.form if verdict else "no answer", response
