"""Pacing state as the JSON documents that stores keep."""

import json
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

from crawler.pacing.distress import Distress
from crawler.pacing.host import HostPace
from crawler.pacing.learner import Learner
from crawler.pacing.quota import Quotas
from crawler.pacing.sharing import Member, SharedBucket

B = TypeVar("B", bound=SharedBucket)
T = TypeVar("T")

HOST_PREFIX = "host:"
GROUP_PREFIX = "group:"

_PARTS = {"learner": Learner, "distress": Distress, "quotas": Quotas}
_encode = json.JSONEncoder(default=vars, separators=(",", ":"), check_circular=False).encode


def dump(state: SharedBucket) -> str:
    return _encode(state)


def load(kind: type[B], document: str | None) -> B:
    """Read a document. Fields that another version added or lacks are no obstacle."""
    if document is None:
        return kind()
    values = json.loads(document)
    values["members"] = {job: _build(Member, data) for job, data in values["members"].items()}
    if kind is HostPace:
        values.update({name: _build(part, values.get(name, {})) for name, part in _PARTS.items()})
    return _build(kind, values)


def _build(kind: type[T], values: dict[str, Any]) -> T:
    try:
        return kind(**values)
    except TypeError:
        return kind(**{name: values[name] for name in _field_names(kind) & values.keys()})  # type: ignore[arg-type]


@cache
def _field_names(kind: Any) -> set[str]:
    return {field.name for field in fields(kind)}
