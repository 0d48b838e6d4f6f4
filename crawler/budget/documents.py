"""Pacing state as the JSON documents that stores keep."""

import json
from typing import Any, TypeVar

import msgspec

from crawler.pacing.rates import UNLIMITED
from crawler.pacing.sharing import SharedBucket

B = TypeVar("B", bound=SharedBucket)

HOST_PREFIX = "host:"
GROUP_PREFIX = "group:"
VERSION = 2  # Documents of version 1 state none.

# Not msgspec's encoder, which has no infinity.
_encode = json.JSONEncoder(default=vars, separators=(",", ":"), check_circular=False).encode


def dump(state: SharedBucket) -> str:
    return _encode({"version": VERSION, **vars(state)})


def load(kind: type[B], document: str | None) -> B:
    """Read a document. Fields that another version added or lacks are no obstacle."""
    if document is None:
        return kind()
    values = json.loads(document)
    if "version" not in values and "learner" in values:
        values["concurrency"] = _concurrency_of_version_1(values["learner"])
        values["learner"] = _learner_of_version_1(values["learner"])
    return msgspec.convert(values, kind)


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
