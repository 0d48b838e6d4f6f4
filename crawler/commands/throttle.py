import argparse
import math
import time
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from crawler import config
from crawler.budget.exchange import HOST_PREFIX, UNREADABLE, load
from crawler.budget.stores import open_store
from crawler.budget.stores.base import StoreBusy, StoreError
from crawler.commands import one_line_errors
from crawler.common.text import counted, printable
from crawler.common.urls import host_of
from crawler.pacing.bucket import LEASE
from crawler.pacing.host import HostPace
from crawler.pacing.rates import format_duration, format_rate

T = TypeVar("T")

NOTHING = "no pause, no learned limit"
MOST_DULL_LINES = 20


class Command(ScrapyCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[HOST] [--forget]"

    def short_desc(self) -> str:
        return "Show, or clear, the stored pauses and learned limits"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--forget", action="store_true", help="clear what is stored")

    @one_line_errors
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        if len(args) > 1:
            raise UsageError("Name one host at most.")
        wanted = args and (host_of(args[0] if "://" in args[0] else f"http://{args[0]}") or args[0])

        def visit(documents: dict[str, str], clock: float) -> dict[str, str]:
            facts = {
                key.removeprefix(HOST_PREFIX): _describe_stored(document, clock)
                for key, document in documents.items()
            }
            if opts.forget:
                documents.clear()
            return facts

        with closing(config.read(self.settings, "THROTTLE_STORE", open_store)) as store:
            try:
                stored = _patiently(store.keys)
                keys = [key for key in stored if _matches(key, wanted or "")]
                facts = _patiently(lambda: store.update(keys, visit)) if keys else {}
            except StoreError as error:
                problem = f"The throttle store ({store.label}) is unavailable: {error}"
                raise UsageError(problem) from None
        for line in _lines(facts):
            print(printable(f"Forgot {line}" if opts.forget else line))
        if not facts:
            print(f"Nothing is stored{f' about {wanted}' if wanted else ''} in {store.label}.")
            ports = [key for key in stored if key.startswith(f"{HOST_PREFIX}{wanted}:")]
            if names := ", ".join(key.removeprefix(HOST_PREFIX) for key in ports):
                print(printable(f"A port is part of a host's name: {names}"))


def _lines(facts: dict[str, str]) -> list[str]:
    """Hosts with nothing to tell are summed up, where they would bury the others."""
    dull = sum(text == NOTHING for text in facts.values())
    if dull <= MOST_DULL_LINES:
        return [f"{host}: {text}" for host, text in facts.items()]
    lines = [f"{host}: {text}" for host, text in facts.items() if text != NOTHING]
    return [*lines, f"{dull:,} hosts: {NOTHING}"]


def _matches(key: str, host: str) -> bool:
    name = key.removeprefix(HOST_PREFIX)
    covers = name.startswith("*.") and host.endswith(name[1:])
    return name != key and (not host or host == name or covers)


def _describe_stored(document: str, clock: float) -> str:
    try:
        return _describe(load(HostPace, document), clock)
    except UNREADABLE:
        return "unreadable; the next job starts afresh"


def _describe(pace: HostPace, clock: float) -> str:
    now, learner, facts = pace.clock(clock), pace.learner, []
    if pace.paused_until > now:
        cause = pace.pause_cause.replace("retry_after", "Retry-After")
        facts.append(f"paused for {format_duration(pace.paused_until - now)} ({cause})")
    if learner.rate < math.inf:
        facts.append(f"learned limit {format_rate(learner.rate)}")
    if pace.refusal_forms:
        facts.append(f"refuses with {' or '.join(pace.refusal_forms)}")
    if (concurrency := min(pace.concurrency.limit, pace.distress.concurrency)) < math.inf:
        facts.append(f"at most {concurrency:.0f} at once")
    for remaining, resets_at, _ in pace.quotas.in_force(now):
        facts.append(f"quota of {remaining} for the next {format_duration(resets_at - now)}")
    if live := [m for m in pace.members.values() if now < max(m.seen_at, m.due_at) + LEASE]:
        facts.append(f"{counted(len(live), 'job')} with {sum(m.in_flight for m in live)} in flight")
    return "; ".join(facts) or NOTHING


def _patiently(operation: Callable[[], T]) -> T:
    for _ in range(500):
        try:
            return operation()
        except StoreBusy:
            time.sleep(0.01)
    return operation()
