"""The spiders' budget, for plain scripts."""

import asyncio
import atexit
import math
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from crawler.budget.alarm import Timer
from crawler.budget.gate import Gate
from crawler.budget.hosts import HostState, Permit
from crawler.budget.limits import Limits
from crawler.budget.stores import open_store
from crawler.common.urls import host_of, url_problem
from crawler.errors import ThrottleError
from crawler.pacing.answers import Answer, Kind, read_answer
from crawler.pacing.breaker import FIRST_BACKOFF
from crawler.pacing.host import Why
from crawler.pacing.rates import Cap, parse_rate
from crawler.pacing.suspicion import DROPPED, NOT_FOUND

IN_A_ROW = 6
CURES_NEEDED = 2


@dataclass
class Observer:
    """A form is a refusal if asking again gets the page, or if pauses keep ending runs of it."""

    host: HostState
    in_a_row: int = IN_A_ROW  # So many cause a pause.
    paused_for: str = ""
    paused_at: float = math.inf
    cures: int = 0

    def judge(self, now: float, permit: Permit, url: str, answer: Answer) -> Answer:
        host, suspicion = self.host, self.host.suspicion
        answer = host.verdict_on(answer)
        if answer.kind in (Kind.REFUSED, Kind.CHALLENGE, Kind.UNKNOWN):
            return answer
        met = suspicion.form_met_by(url)
        if met and not answer.form and suspicion.is_aroused(met):
            host.add_refusal_form(met)
        suspicion.note(answer.form, url)
        if permit.granted_at > self.paused_at:
            self._weigh_pause(answer)
        elif suspicion.in_a_row >= self.in_a_row and answer.form not in (
            *NOT_FOUND,
            self.paused_for,
        ):
            self.paused_for, self.paused_at = answer.form, now
            if now + FIRST_BACKOFF > host.paused_until:
                host.paused_until, host.pause_cause = now + FIRST_BACKOFF, Why.BACKOFF
        return answer

    def _weigh_pause(self, answer: Answer) -> None:
        """Go by the first answers after a pause. A host that stays shut is the breaker's."""
        if answer.form == self.paused_for:
            self.in_a_row += 1  # The longer the run, the likelier it was a stretch of bad URLs.
            return
        self.cures = self.cures + 1 if self.in_a_row < 4 * IN_A_ROW else 0
        if self.cures >= CURES_NEEDED:
            self.host.add_refusal_form(self.paused_for)
        self.in_a_row, self.paused_for, self.paused_at = IN_A_ROW, "", math.inf


_LOST = Answer(Kind.LOST, form=DROPPED)


class Throttle:
    """Paces any HTTP client, from any thread or event loop. It does not read robots.txt."""

    def __init__(
        self,
        rate: float | str = 2,
        *,
        concurrency: int = 6,
        burst: int = 1,
        host_rate: float | str | None = None,
        adaptive: bool = True,
        max_wait: float = 900,
        store: str | Path | None = None,
        group: str | None = None,
    ) -> None:
        if concurrency < 1 or burst < 1 or max_wait < 0:
            raise ValueError("concurrency and burst must be at least 1, and max_wait at least 0")
        limits = Limits(
            rate=parse_rate(rate),
            burst=burst,
            host_cap=Cap(parse_rate(rate if host_rate is None else host_rate), "rate"),
            host_concurrency=concurrency,
            adaptive=adaptive,
            max_wait=max_wait,
            group=group,
        )
        opened = open_store(store)
        # The gate has a thread of its own, so leases are renewed while the caller's code blocks.
        self._thread = _LoopThread()
        self._gate = Gate(limits, opened, self._thread)
        self._observers: dict[HostState, Observer] = {}
        self._closed = False
        atexit.register(self.close)

    def turn(self, url: object) -> "Turn":
        """Return a context manager, plain or async, that waits until `url` may be requested."""
        if problem := url_problem(str(url)):
            raise ValueError(f"{url!r} {problem}")
        return Turn(self, str(url))

    def close(self) -> None:
        """Hand the last answers to the store. Happens at exit by itself."""
        if not self._closed:
            self._closed = True
            atexit.unregister(self.close)
            left = threading.Event()
            self._thread.submit(lambda: self._gate.leave(left.set))
            left.wait(10)
            self._thread.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _ask(self, key: str) -> Future[Permit]:
        if self._closed:
            raise ThrottleError("this Throttle is closed")
        future: Future[Permit] = Future()

        def resolve(result: Permit | ThrottleError | None) -> None:
            wanted = future.set_running_or_notify_cancel()
            if isinstance(result, Permit):
                if wanted:
                    future.set_result(result)
                else:
                    self._finish(result, Answer(Kind.UNKNOWN))
            elif wanted:
                future.set_exception(result)

        def ask() -> None:
            host = self._gate.host(key)
            host.reopen_if_due(self._gate.clock(), self._gate.limits.max_wait)
            self._gate.ask(host, resolve, math.inf)

        self._thread.submit(ask)
        return future

    def _finish(self, permit: Permit, answer: Answer, url: str = "") -> None:
        def finish() -> None:
            observer = self._observers.setdefault(permit.host, Observer(permit.host))
            self._gate.finish(permit, observer.judge(self._gate.clock(), permit, url, answer))

        if not self._closed:
            self._thread.submit(finish)


class Turn:
    """The permit for one request, which counts as in flight until the block ends."""

    def __init__(self, throttle: Throttle, url: str) -> None:
        self._throttle, self._url, self._host = throttle, url, host_of(url)
        self._answer: Answer | None = None
        self.refused = False  # Whether what was reported means "too fast", so is worth repeating.

    def report(self, status: int, headers: Mapping[str, str] | None = None) -> None:
        """Tell the throttle what the host answered, so that it can pause and learn."""
        joined: dict[str, str] = {}
        for name, value in (headers or {}).items():
            key = name.lower()
            joined[key] = f"{joined[key]}, {value}" if key in joined else value
        answer = self._answer = read_answer(status, joined, time.time())
        self.refused = answer.kind is Kind.REFUSED or answer.form in self._permit.host.refusal_forms

    def __enter__(self) -> Self:
        future = self._throttle._ask(self._host)
        try:
            self._permit = future.result()
        except BaseException:
            self._abandon(future)
            raise
        return self

    async def __aenter__(self) -> Self:
        future = self._throttle._ask(self._host)
        try:
            self._permit = await asyncio.wrap_future(future)
        except BaseException:
            self._abandon(future)
            raise
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        lost = isinstance(error, Exception) and not isinstance(error, ThrottleError)
        answer = self._answer or (_LOST if lost else Answer(Kind.UNKNOWN))
        self._answer = None
        self._throttle._finish(self._permit, answer, self._url)

    async def __aexit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        self.__exit__(kind, error, traceback)

    def _abandon(self, future: Future[Permit]) -> None:
        """Free a place that was granted just as the wait was interrupted."""

        def free(done: Future[Permit]) -> None:
            if not done.cancelled() and not done.exception():
                self._throttle._finish(done.result(), Answer(Kind.UNKNOWN))

        future.cancel()
        future.add_done_callback(free)


class _LoopThread:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="throttle", daemon=True)
        self._thread.start()

    def submit(self, callback: Callable[[], object]) -> None:
        self._loop.call_soon_threadsafe(callback)

    def call_later(self, delay: float, callback: Callable[[], object]) -> Timer:
        return self._loop.call_later(delay, callback)

    def call_in_thread(self, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        # This thread serves the gate alone, so it can afford to block. Going through the queue
        # lets answers that arrived meanwhile be seen first.
        result = work()
        self._loop.call_soon(then, result)

    def stop(self) -> None:
        self.submit(self._loop.stop)
        self._thread.join()
        self._loop.close()
