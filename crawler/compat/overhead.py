"""Work that Scrapy does for every request, and that nobody gains from."""

from typing import Any

from pydispatch import dispatcher
from scrapy.signalmanager import SignalManager
from scrapy.statscollectors import MemoryStatsCollector


class PlainStats(MemoryStatsCollector):
    """Scrapy's intercepts every attribute, only to warn of a deprecated argument."""

    __getattribute__ = object.__getattribute__


def skip_unheard_signals(signals: SignalManager) -> None:
    """Most signals have no receiver, and Scrapy takes long to find that out."""
    send, senders = signals.send_catch_log, (id(signals.sender), id(dispatcher.Any))

    def send_if_heard(signal: Any, **named: Any) -> list[tuple[Any, Any]]:
        for sender in senders:
            heard = dispatcher.connections.get(sender, ())
            if signal in heard or dispatcher.Any in heard or "sender" in named:
                return send(signal, **named)
        return []

    signals.send_catch_log = send_if_heard  # type: ignore[method-assign]
