"""Work that Scrapy does for every request, and that nobody gains from."""

import logging
from inspect import CO_VARKEYWORDS
from types import MethodType
from typing import Any

from pydispatch import dispatcher
from pydispatch.robustapply import robustApply
from scrapy.exceptions import StopDownload
from scrapy.signalmanager import SignalManager
from scrapy.statscollectors import MemoryStatsCollector
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

logger = logging.getLogger("scrapy.utils.signal")


class PlainStats(MemoryStatsCollector):
    """Scrapy's intercepts every attribute, only to warn of a deprecated argument."""

    __getattribute__ = object.__getattribute__


def send_signals_directly(signals: SignalManager) -> None:
    """Scrapy takes long to find a signal's receivers, if it has any, and what they want of it."""
    send, sender, connections = signals.send_catch_log, signals.sender, dispatcher.connections

    def send_directly(signal: Any, **named: Any) -> list[tuple[Any, Any]]:
        heard = connections.get(id(sender), {})
        has_wildcards = dispatcher.Any in heard or id(dispatcher.Any) in connections
        if has_wildcards or "sender" in named or "dont_log" in named:
            return send(signal, **named)
        if signal not in heard:
            return []
        named["signal"], named["sender"] = signal, sender
        return [(each, _call(each, named)) for each in dispatcher.liveReceivers(heard[signal])]

    signals.send_catch_log = send_directly  # type: ignore[method-assign]


def _call(receiver: Any, named: dict[str, Any]) -> Any:
    """Treat a receiver's answer and its errors as `send_catch_log` does."""
    try:
        code = getattr(receiver, "__code__", None) if type(receiver) is MethodType else None
        if code is None or code.co_flags & CO_VARKEYWORDS:
            answer = robustApply(receiver, **named)
        else:
            wanted = code.co_varnames[1 : code.co_argcount]
            answer = receiver(**{name: named[name] for name in wanted if name in named})
    except Exception as error:
        if not isinstance(error, StopDownload):
            about = {"spider": named.get("spider")}
            logger.exception("Error caught on signal handler: %s", receiver, extra=about)
        return Failure()  # type: ignore[no-untyped-call]
    if isinstance(answer, Deferred):
        logger.error("Cannot return deferreds from signal handler: %s", receiver)
    return answer
