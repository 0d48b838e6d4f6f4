"""Pacing state as the JSON documents that stores keep."""

import json
import math
from typing import Any, TypeVar

import msgspec

from crawler.pacing.rates import UNLIMITED
from crawler.pacing.sharing import SharedBucket

B = TypeVar("B", bound=SharedBucket)

HOST_PREFIX = "host:"
GROUP_PREFIX = "group:"
VERSION = 2  # Documents of version 1 state none.
_RENAMED = {"places": "concurrency", "truce": "cool_down"}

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
        for part in (*values.get("members", {}).values(), values.get("distress", {})):
            part.update({new: part[old] for old, new in _RENAMED.items() if old in part})
    if "version" not in values and "learner" in values:
        values["concurrency"] = _concurrency_of_version_1(values["learner"])
        values["learner"] = _learner_of_version_1(values["learner"])
    state = msgspec.convert(values, kind)
    if math.inf in vars(state).values():
        raise ValueError("it holds a time that never comes")
    return state


def _concurrency_of_version_1(old: dict[str, Any]) -> dict[str, Any]:
    if (limit := old.get("places", UNLIMITED)) == UNLIMITED:
        return {}
    hold_until = old.get("stay_until", 0)
    return {"limit": limit, "refused_at_peak": int(limit) + 1, "hold_until": hold_until}


def _learner_of_version_1(old: dict[str, Any]) -> dict[str, Any]:
    """Its rate is taken as safe, and the search goes on from there."""
    if (rate := old.get("rate", UNLIMITED)) == UNLIMITED:
        return {}
    burst = min(old.get("burst", UNLIMITED), 100)
    too_fast = max(old.get("refused_rate", UNLIMITED), rate)
    return {"rate": rate, "safe": rate, "too_fast": too_fast, "burst": burst, "pause": 1}
