"""A visit to the store: hand in answers, take out the turns that are due, save the state."""

import json
import logging
import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import msgspec

from crawler.common.text import printable
from crawler.pacing.answers import Answer, Ticket
from crawler.pacing.bucket import POLL, Ceiling, SharedBucket, next_token_at, take_token
from crawler.pacing.host import HostPace, Why
from crawler.pacing.rates import UNLIMITED

logger = logging.getLogger(__name__)

T = TypeVar("T")
B = TypeVar("B", bound=SharedBucket)

HOST_PREFIX = "host:"
GROUP_PREFIX = "group:"
VERSION = 2  # Documents of version 1 state none.
PAUSE_TOLERANCE = 0.25  # A job's idea of a pause differs from the store's by the latency.

# Not msgspec's encoder, which has no infinity.
_encode = json.JSONEncoder(default=vars, separators=(",", ":"), check_circular=False).encode
_decode = json.JSONDecoder(parse_constant={"Infinity": math.inf, "-Infinity": -math.inf}.get).decode
# What a bad document raises, as it is read or as its values are used.
UNREADABLE = (ValueError, TypeError, AttributeError, LookupError, ArithmeticError, RecursionError)


def dump(state: SharedBucket) -> str:
    return _encode({"version": VERSION, **vars(state)})


def load(kind: type[B], document: str | None) -> B:
    """Raises one of UNREADABLE. Fields that another version added or lacks are no obstacle."""
    if document is None:
        return kind()
    values = _decode(document)
    if "version" not in values:
        _upgrade_version_1(values)
    state = msgspec.convert(values, kind)
    if math.inf in vars(state).values():
        raise ValueError("it holds a time that never comes")
    return state


def _upgrade_version_1(values: dict[str, Any]) -> None:
    """Its learned rate is taken as safe, and the search goes on from there."""
    renamed = {"places": "concurrency", "truce": "cool_down"}
    for part in (*values.get("members", {}).values(), values.get("distress", {})):
        part.update({new: part[old] for old, new in renamed.items() if old in part})
    old = values.pop("learner", {})
    if (limit := old.get("places", UNLIMITED)) < UNLIMITED:
        peak, until = int(limit) + 1, old.get("stay_until", 0)
        values["concurrency"] = {"limit": limit, "refused_at_peak": peak, "hold_until": until}
    if (rate := old.get("rate", UNLIMITED)) < UNLIMITED:
        bounds = {"safe": rate, "too_fast": max(old.get("refused_rate", UNLIMITED), rate)}
        burst = min(old.get("burst", UNLIMITED), 100)
        values["learner"] = {"rate": rate, **bounds, "burst": burst, "pause": 1}


class HostUpdate(NamedTuple):
    """What a job brings to the store about one host."""

    key: str
    ceiling: Ceiling
    in_flight: int
    wanted: int
    answers: list[tuple[Ticket, Answer]]
    # What the job recalls, in case the store has lost its data or its clock has jumped.
    pause_left: float
    pause_cause: Why
    document: str | None
    refusal_forms: tuple[str, ...] = ()


class Decision(NamedTuple):
    """What the job may do about that host."""

    tickets: list[Ticket]
    wait: float  # Infinity: until one of this job's own requests has ended.
    why: Why
    pause_left: float
    pause_cause: Why
    rate: float
    concurrency: float
    document: str
    refusal_forms: list[str]


class Decisions(NamedTuple):
    by_host: list[Decision]
    job_wait: float  # Until the global bucket has a token.
    last_token: float


@dataclass
class Exchange:
    """A `Change` for a store. It alters nothing but its argument, so it can be run again."""

    job: str
    updates: list[HostUpdate]
    ceiling: Ceiling  # Of the global bucket.
    free_concurrency: float
    group: str | None
    # The global bucket of a job that shares it with none, on the job's own clock.
    last_token: float
    local_now: float
    leaving: bool = False

    @property
    def keys(self) -> list[str]:
        group = [GROUP_PREFIX + self.group] if self.group else []
        return [HOST_PREFIX + update.key for update in self.updates] + group

    def __call__(self, documents: dict[str, str], clock: float) -> Decisions:
        bucket = _GroupBucket(self, documents, clock) if self.group else _OwnBucket(self)
        decisions, free, waiting = [], self.free_concurrency, False
        for update in self.updates:
            key = HOST_PREFIX + update.key
            visit = partial(self._visit, update, clock, bucket, free)
            decision = _or_afresh(visit, key, documents.get(key, update.document))
            documents[key] = decision.document
            free -= len(decision.tickets)
            waiting |= len(decision.tickets) < update.wanted
            decisions.append(decision)
        return Decisions(decisions, bucket.wait(), bucket.leave(waiting))

    def _visit(
        self, update: HostUpdate, clock: float, bucket: "_OwnBucket", free: float, text: str | None
    ) -> Decision:
        pace = _last_saved.pop(text, None) or load(HostPace, text)
        job, mine = self.job, update.ceiling
        now = pace.clock(clock)
        pace.attend(now, job, mine, update.in_flight)
        stored_pause = pace.paused_until - now
        if update.pause_left > (stored_pause + PAUSE_TOLERANCE if stored_pause > 0 else 0):
            pace.pause(now + update.pause_left, update.pause_cause)
        for form in update.refusal_forms:
            pace.add_refusal_form(form)
        for ticket, answer in update.answers:
            pace.report(now, ticket, answer, random.random(), adaptive=mine.adaptive)
        tickets: list[Ticket] = []
        while True:
            ready_at, why = pace.ready_at(now, job, mine)
            if ready_at > now or len(tickets) >= min(update.wanted, free) or bucket.wait():
                break
            bucket.take()
            tickets.append(pace.admit(now, job, mine))
        # A job that the global bucket holds up must not keep others from the host's tokens.
        waiting = len(tickets) < update.wanted and ready_at - now >= bucket.wait()
        pace.expect(now, job, max(ready_at, now + bucket.wait()), waiting=waiting)
        rate, (concurrency, _) = pace.rate(mine), pace.allowed_concurrency(mine)
        wait = max(ready_at - now, 0)
        if wait == math.inf and (len(pace.members) > 1 or now < pace.scout_until):
            wait = POLL
        if self.leaving:
            del pace.members[job]
        pause_left = max(pace.paused_until - now, 0)
        cause, forms = Why(pace.pause_cause), list(pace.refusal_forms)
        return Decision(
            tickets, wait, why, pause_left, cause, rate, concurrency, _saved(pace), forms
        )


# A job mostly finds the document that it left, and need not read that. One visit may take it.
_last_saved: dict[str | None, HostPace] = {}


def _saved(pace: HostPace) -> str:
    document = dump(pace)
    _last_saved.clear()
    # `load` tidies quotas, and rejects what is no number or no time.
    if not (pace.quotas.findings or "NaN" in document or math.inf in vars(pace).values()):
        _last_saved[document] = pace
    return document


def _or_afresh(use: Callable[[str | None], T], key: str, document: str | None) -> T:
    """One bad document must not stop every host that shares a visit with it."""
    try:
        return use(document)
    except UNREADABLE as error:
        result, name, problem = use(None), key.partition(":")[2], printable(str(error), 100)
        logger.warning("%s: its stored pace is unreadable (%s); it starts afresh.", name, problem)
        return result


class _OwnBucket:
    """The bucket of THROTTLE_RATE, which covers all of a job's hosts."""

    def __init__(self, exchange: Exchange) -> None:
        self.mine, self.now, self.last = exchange.ceiling, exchange.local_now, exchange.last_token

    def wait(self) -> float:
        return max(next_token_at(self.last, self.mine.rate, self.mine.burst) - self.now, 0)

    def take(self) -> None:
        self.last = take_token(self.last, self.now, self.mine.rate)

    def leave(self, waiting: bool) -> float:
        return self.last


class _GroupBucket(_OwnBucket):
    def __init__(self, exchange: Exchange, documents: dict[str, str], clock: float) -> None:
        super().__init__(exchange)
        self.exchange, self.documents, self.job = exchange, documents, exchange.job
        self.key = exchange.keys[-1]
        _or_afresh(partial(self._join, clock), self.key, documents.get(self.key))

    def _join(self, clock: float, document: str | None) -> None:
        self.shared = load(SharedBucket, document)
        self.now = self.shared.clock(clock)
        self.shared.attend(self.now, self.job, self.mine, 0)
        self.wait()  # So that a bad value raises now, and is not blamed on a host's document.

    def wait(self) -> float:
        due = self.shared.turn_at(self.now, self.job, self.shared.ceiling, self.mine.burst)
        return max(due - self.now, 0)

    def take(self) -> None:
        self.shared.take(self.now, self.job, self.shared.ceiling)

    def leave(self, waiting: bool) -> float:
        self.shared.expect(self.now, self.job, self.now + self.wait(), waiting=waiting)
        if self.exchange.leaving:
            del self.shared.members[self.job]
        self.documents[self.key] = dump(self.shared)
        return self.last
