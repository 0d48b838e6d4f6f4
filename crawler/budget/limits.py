"""The ceilings that a user sets, and which of them applies to a host."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.common.urls import name_of_host
from crawler.pacing.bucket import Ceiling
from crawler.pacing.rates import UNLIMITED, Cap


class HostRule(NamedTuple):
    cap: Cap | None = None
    concurrency: float | None = None
    # What the user says means "too fast" on this host. The texts are case-folded.
    refusal_statuses: tuple[int, ...] = ()
    refusal_texts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Limits:
    rate: float = UNLIMITED
    burst: int = 1
    concurrency: float = UNLIMITED
    host_cap: Cap = Cap(UNLIMITED, "no limit")  # noqa: RUF009  A tuple.
    host_concurrency: float = UNLIMITED
    # By host or "*.domain". These replace host_cap and host_concurrency.
    hosts: Mapping[str, HostRule] = field(default_factory=dict)
    # By hostname, or "" for any other: Scrapy's delays and slots, which can only lower a ceiling.
    slots: Mapping[str, HostRule] = field(default_factory=dict)
    adaptive: bool = True
    max_wait: float = 900.0
    group: str | None = None

    def key_for(self, host: str) -> str:
        """Return the name of the pace that a host follows: its own, or a wildcard's."""
        if not self.hosts or host in self.hosts:
            return host
        for name in (host, name_of_host(host)):
            labels = name.split(".")
            for start in range(1, len(labels)):
                if (pattern := ".".join(["*", *labels[start:]])) in self.hosts:
                    return pattern
        return host

    def ceiling_for(self, key: str, robots: Cap | None = None) -> tuple[Ceiling, Cap]:
        """Return a pace's ceiling, and the strictest of the caps behind it."""
        rule = self.hosts.get(key, HostRule())
        slot = self.slots.get(name_of_host(key)) or self.slots.get("", HostRule())
        caps = [cap for cap in (rule.cap or self.host_cap, slot.cap, robots) if cap]
        strictest = min(caps, key=lambda cap: cap.rate)
        concurrency = min(
            filter(None, (rule.concurrency, slot.concurrency)), default=self.host_concurrency
        )
        burst = 1 if any(cap.evenly for cap in caps) else self.burst
        return Ceiling(strictest.rate, concurrency, burst, self.adaptive), strictest
