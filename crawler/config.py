"""Reads our settings. A bad value is a usage error that names the setting."""

import logging
import math
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from scrapy.exceptions import UsageError
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from crawler.budget.limits import HostRule, Limits
from crawler.common.text import did_you_mean
from crawler.common.urls import host_of
from crawler.pacing.rates import UNLIMITED, Cap, parse_rate
from crawler.version import VERSION

logger = logging.getLogger(__name__)

T = TypeVar("T")

DEFAULTS: dict[str, Any] = {
    "THROTTLE_RATE": 2,
    "THROTTLE_BURST": 1,
    "THROTTLE_HOST_RATE": None,
    "THROTTLE_HOSTS": {},
    "THROTTLE_ADAPTIVE": True,
    "THROTTLE_MAX_WAIT": 900,
    "THROTTLE_STORE": None,
    "THROTTLE_GROUP": None,
    "OUTPUT_DIR": None,
    "LEDGER_ENABLED": True,
    "RESUME": True,
    "KEEP_PAGES": None,
    "KEEP_RUNS": None,
    "PREVIOUS_DIR": None,
    "NOTIFY": None,
    "MAX_FAILED": None,
    "PARSE_PROCESSES": 0,
    "CONTACT": None,
    "CONCURRENT_REQUESTS": 16,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 6,
    "DOWNLOAD_TIMEOUT": 30,
    "BROWSER_PATH": None,
    "DOWNLOAD_MAXSIZE": 32 * 1024 * 1024,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "URLLENGTH_LIMIT": 8192,
    "RETRY_TIMES": 2,
    "ROBOTSTXT_OBEY": True,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "USER_AGENT": f"PoliteCrawler/{VERSION}",
}
_COUNTS = ("RETRY_TIMES", "DOWNLOAD_MAXSIZE", "URLLENGTH_LIMIT", "PARSE_PROCESSES")


def is_ours(spider: object) -> bool:
    """A project's own spider may have settings whose names look like ours."""
    return type(spider).__module__.startswith("crawler.")


def check(settings: BaseSettings, *, is_our_spider: bool = True) -> None:
    """Refuse bad settings before any file is touched."""
    _check_names(settings, is_our_spider)
    read_limits(settings)
    runs_to_keep(settings, is_our_spider=is_our_spider)
    read(settings, "MAX_FAILED", failure_limit)
    read(settings, "DOWNLOAD_TIMEOUT", _seconds)
    for name in _COUNTS:
        read(settings, name, _count)
    for name in ("LEDGER_ENABLED", "RESUME", "ROBOTSTXT_OBEY"):
        _flag(settings, name)


def keeps_pages(settings: BaseSettings, *, is_our_spider: bool) -> bool:
    """A project may have a KEEP_PAGES of its own, such as a count."""
    is_our_setting = is_our_spider or str(settings["KEEP_PAGES"]) in ("True", "true", "1")
    return is_our_setting and _flag(settings, "KEEP_PAGES")


def runs_to_keep(settings: BaseSettings, *, is_our_spider: bool) -> int | None:
    """None keeps all. A project's settings may have a KEEP_RUNS of its own."""
    is_typed = settings.getpriority("KEEP_RUNS") == SETTINGS_PRIORITIES["cmdline"]
    if settings["KEEP_RUNS"] in (None, "") or not (is_our_spider or is_typed):
        return None
    return read(settings, "KEEP_RUNS", _count)


def read(settings: BaseSettings, name: str, parse: Callable[[Any], T]) -> T:
    try:
        return parse(settings[name])
    except (ValueError, TypeError) as error:
        raise UsageError(f"{name}: {error}") from None


def read_limits(settings: BaseSettings) -> Limits:
    host_source = (
        "THROTTLE_RATE" if settings["THROTTLE_HOST_RATE"] is None else "THROTTLE_HOST_RATE"
    )
    delay = _delay_cap(read(settings, "DOWNLOAD_DELAY", _seconds), "DOWNLOAD_DELAY")
    slots = read(settings, "DOWNLOAD_SLOTS", lambda _: _slots(settings, delay))
    return Limits(
        rate=read(settings, "THROTTLE_RATE", parse_rate),
        burst=read(settings, "THROTTLE_BURST", _positive),
        concurrency=read(settings, "CONCURRENT_REQUESTS", _count) or UNLIMITED,
        host_cap=Cap(read(settings, host_source, parse_rate), host_source),
        host_concurrency=read(settings, "CONCURRENT_REQUESTS_PER_DOMAIN", _count) or UNLIMITED,
        hosts=read(settings, "THROTTLE_HOSTS", lambda _: _hosts(settings)),
        slots={"": HostRule(delay), **slots},
        adaptive=_flag(settings, "THROTTLE_ADAPTIVE"),
        max_wait=read(settings, "THROTTLE_MAX_WAIT", _seconds),
        group=str(settings["THROTTLE_GROUP"] or "") or None,
    )


def failure_limit(value: object) -> Callable[[int, int], bool]:
    """Return a test of whether so many failures among so many requests are too many."""
    if value is None or value == "":
        return lambda failed, total: False
    text = str(value).strip()
    try:
        limit = _seconds(text[:-1]) if text.endswith("%") else _count(text)
    except ValueError:
        raise ValueError(f"{value!r} is neither a count nor a share such as 5%") from None
    if text.endswith("%"):
        return lambda failed, total: 100 * failed > limit * total
    return lambda failed, total: failed > limit


def user_agent(settings: BaseSettings) -> str:
    agent, contact = settings["USER_AGENT"] or "", str(settings["CONTACT"] or "").strip()
    if not (contact.isascii() and contact.isprintable()):
        raise UsageError("CONTACT: write a URL or an e-mail address, in plain ASCII on one line")
    return agent if contact in agent else f"{agent} (+{contact})"


def _check_names(settings: BaseSettings, is_our_spider: bool) -> None:
    """A misspelt limit is one that is silently not kept. But a project has settings of its own."""
    ours = [known for known in DEFAULTS if known.startswith("THROTTLE_")]
    for name in (name for name in settings if name.startswith("TH") and name not in ours):
        is_near = bool(get_close_matches(name, ours, cutoff=0.9))
        problem = f"Unknown setting {name}; {did_you_mean(name, ours)}"
        is_typed = settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"]
        if (is_near and is_typed) or (is_our_spider and (is_near or name.startswith("THROTTLE_"))):
            raise UsageError(problem)
        if is_near:
            logger.warning("%s", problem)


def _hosts(settings: BaseSettings) -> dict[str, HostRule]:
    rules = {}
    for name, rule in _tables(settings, "THROTTLE_HOSTS").items():
        bare = name.removeprefix("*.")
        if not (host := host_of(f"http://{bare}")) or "/" in bare or "*" in bare:
            raise ValueError(f"{name!r} is not a host, such as example.com or *.example.com")
        if unknown := set(rule) - {"rate", "concurrency", "refusal"}:
            raise ValueError(
                f"{name} has {min(unknown)!r}; the keys are rate, concurrency, refusal"
            )
        rules[name.removesuffix(bare) + host.removesuffix(":443")] = HostRule(
            Cap(parse_rate(rule["rate"]), "THROTTLE_HOSTS") if "rate" in rule else None,
            _positive(rule["concurrency"]) if "concurrency" in rule else None,
            *_refusals(rule.get("refusal", [])),
        )
    return rules


def _refusals(value: object) -> tuple[tuple[int, ...], tuple[str, ...]]:
    """Return the statuses and the texts."""
    statuses, texts = [], []
    for sign in value if isinstance(value, list | tuple) else [value]:
        text = " ".join(str(sign).split()) if type(sign) in (int, str) else ""
        if not text or (text.isdecimal() and not 200 < int(text) < 1000):
            raise ValueError(f"refusal {sign!r} is neither a status above 200 nor a text")
        if text.isdecimal():
            statuses.append(int(text))
        else:
            texts.append(text.casefold())
    return tuple(statuses), tuple(texts)


def _slots(settings: BaseSettings, delay: Cap | None) -> dict[str, HostRule]:
    return {
        name.lower(): HostRule(
            _delay_cap(_seconds(slot["delay"]), "DOWNLOAD_SLOTS") if "delay" in slot else delay,
            _positive(slot["concurrency"]) if "concurrency" in slot else None,
        )
        for name, slot in _tables(settings, "DOWNLOAD_SLOTS").items()
    }


def _tables(settings: BaseSettings, name: str) -> dict[str, Mapping[str, Any]]:
    try:
        tables = settings.getdict(name)
    except (ValueError, TypeError):
        tables = None
    if tables is None or not all(isinstance(table, Mapping) for table in tables.values()):
        raise ValueError('write JSON such as {"example.com": {"concurrency": 2}}')
    return tables


def _delay_cap(seconds: float, source: str) -> Cap | None:
    return Cap(1 / seconds, source, evenly=True) if seconds else None


def _flag(settings: BaseSettings, name: str) -> bool:
    try:
        return settings.getbool(name)
    except ValueError:
        raise UsageError(f"{name}: {settings[name]!r} is neither True nor False") from None


def _seconds(value: Any) -> float:
    try:
        if 0 <= (number := float(value)) < math.inf:
            return number
    except (ValueError, TypeError):
        pass
    raise ValueError(f"{value!r} is not a number of seconds")


def _count(value: object) -> int:
    if isinstance(value, float) and value.is_integer():  # Such as 1e8.
        value = int(value)
    if not str(value).strip().isdecimal():
        raise ValueError(f"{value!r} is not a whole number of 0 or more")
    return int(str(value))


def _positive(value: object) -> int:
    if not str(value).strip().isdecimal() or not int(str(value)):
        raise ValueError(f"{value!r} is not a whole number of 1 or more")
    return int(str(value))
