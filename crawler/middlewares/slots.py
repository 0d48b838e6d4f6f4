"""Scrapy's named download slots, kept to before a request gets its permit."""

import math
from contextlib import suppress
from dataclasses import dataclass

from scrapy import Request
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.httpobj import urlparse_cached

from crawler.budget.hosts import HostState
from crawler.extensions.lifecycle import Lifecycle
from crawler.extensions.pacer import Pacer
from crawler.verdicts.failures import Stopped

POLL = 0.01


@dataclass
class _Slot:
    delay: float
    concurrency: float
    in_use: int = 0
    next_at: float = -math.inf  # Infinity while a request that has the slot waits for its host.


class NamedSlots:
    """The entries of DOWNLOAD_SLOTS that requests name in `meta["download_slot"]`.

    Scrapy would queue a request after the throttle has admitted it, so the wait comes before.
    """

    def __init__(self, pacer: Pacer, lifecycle: Lifecycle) -> None:
        self._pacer, self._lifecycle, self._clock = pacer, lifecycle, pacer.gate.clock
        limits = pacer.gate.limits
        self._slots = {
            name: _Slot(
                1 / rule.cap.rate if rule.cap else 0, rule.concurrency or limits.host_concurrency
            )
            for name, rule in limits.slots.items()
            if name
        }
        self._held: dict[Request, _Slot] = {}

    async def enter(self, host: HostState, request: Request) -> bool:
        """Wait for the request's slot. False means that it should be put back."""
        name = str(request.meta.get("download_slot", "")).lower()
        if not (slot := self._slots.get(name)) or name == urlparse_cached(request).hostname:
            return True
        if request in self._pacer.scheduled and not self._is_free(slot):
            self._pacer.hold(host)
            deferred_from_coro(self._release_when_free(host, slot))
            return False
        if not await self._becomes_free(slot):
            return False
        slot.in_use, slot.next_at = slot.in_use + 1, math.inf
        self._held[request] = slot
        return True

    def left_gate(self, request: Request, *, was_sent: bool) -> None:
        if slot := self._held.get(request):
            slot.next_at = self._clock() + slot.delay * was_sent
        if not was_sent:
            self.leave(request)

    def leave(self, request: Request) -> None:
        if slot := self._held.pop(request, None):
            slot.in_use -= 1

    def _is_free(self, slot: _Slot) -> bool:
        return slot.in_use < slot.concurrency and self._clock() >= slot.next_at

    async def _becomes_free(self, slot: _Slot) -> bool:
        with suppress(Stopped):
            while not self._is_free(slot):
                wait = slot.next_at - self._clock()
                await self._lifecycle.sleep(wait if POLL < wait < math.inf else POLL)
        return self._is_free(slot)

    async def _release_when_free(self, host: HostState, slot: _Slot) -> None:
        await self._becomes_free(slot)
        self._pacer.release(host)
