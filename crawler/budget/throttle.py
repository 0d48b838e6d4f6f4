"""The spiders' budget, for plain scripts."""

import asyncio
import atexit
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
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
CURES_NEEDED = 2  # So many pauses must end a run of one form, before it counts as a refusal.


@dataclass
class Observer:
    """Finds a host's form of refusal by watching, as we cannot repeat a script's requests."""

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
        is_new = answer.form not in (*NOT_FOUND, self.paused_for)
        if permit.granted_at > self.paused_at:
            self._weigh_pause(answer)
        elif suspicion.in_a_row >= self.in_a_row and is_new:
            self.paused_for, self.paused_at = answer.form, now
            if now + FIRST_BACKOFF > host.paused_until:
                host.paused_until, host.pause_cause = now + FIRST_BACKOFF, Why.BACKOFF
        return answer

    def _weigh_pause(self, answer: Answer) -> None:
        """See whether a pause helped. The circuit breaker deals with a host that stays shut."""
        if answer.form == self.paused_for:
            self.in_a_row += 1  # The longer the run, the likelier it was a stretch of bad URLs.
            return
        self.cures = self.cures + 1 if self.in_a_row < 4 * IN_A_ROW else 0
        if self.cures >= CURES_NEEDED:
            self.host.add_refusal_form(self.paused_for)
        self.in_a_row, self.paused_for, self.paused_at = IN_A_ROW, "", math.inf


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

    @contextmanager
    def _asking(self, key: str) -> Iterator[Future[Permit]]:
        """If the wait is interrupted just as the permit is granted, that is given back."""
        if self._closed:
            raise ThrottleError("this Throttle is closed")
        future: Future[Permit] = Future()
        future.set_running_or_notify_cancel()  # So that asyncio cannot cancel it.

        def resolve(result: Permit | ThrottleError | None) -> None:
            if isinstance(result, Permit):
                future.set_result(result)
            else:
                future.set_exception(result)

        def give_back(_: object) -> None:
            if not future.exception():
                self._finish(future.result(), Answer(Kind.UNKNOWN))

        def ask() -> None:
            host = self._gate.host(key)
            host.reopen_if_due(self._gate.clock(), self._gate.limits.max_wait)
            self._gate.ask(host, resolve, math.inf)

        self._thread.submit(ask)
        try:
            yield future
        except BaseException:
            future.add_done_callback(give_back)
            raise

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
        with self._throttle._asking(self._host) as future:
            self._permit = future.result()
        return self

    async def __aenter__(self) -> Self:
        with self._throttle._asking(self._host) as future:
            self._permit = await asyncio.wrap_future(future)
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        lost = isinstance(error, Exception) and not isinstance(error, ThrottleError)
        answer = self._answer or (Answer(Kind.LOST, form=DROPPED) if lost else Answer(Kind.UNKNOWN))
        self._answer = None
        self._throttle._finish(self._permit, answer, self._url)

    async def __aexit__(self, *exception: object) -> None:
        self.__exit__(*exception)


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
        self._loop.call_soon(then, work())

    def stop(self) -> None:
        self.submit(self._loop.stop)
        self._thread.join()
        self._loop.close()
