"""What becomes of a request: one of these three, once."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass(slots=True)
class FetchedUrl:
    final_url: str
    status: int
    len: int
    attempts: int
    latency: float | None


@dataclass(slots=True)
class FailedUrl:
    reason: str
    error: str
    status: int | None = None
    attempts: int = 0
    not_before: datetime | None = None
    # The request as first made, for `retry`; None if JSON cannot carry it.
    request: dict[str, Any] | None = field(default_factory=dict)


@dataclass(slots=True)
class SkippedUrl:
    reason: str


Outcome = FetchedUrl | FailedUrl | SkippedUrl
