"""The errors that `crawler` raises on purpose."""

from datetime import datetime


class ThrottleError(Exception):
    """A turn cannot be given."""


class HostUnavailable(ThrottleError):
    """The host has throttled or blocked us for longer than we are willing to wait."""

    def __init__(self, message: str, *, reason: str, not_before: datetime | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.not_before = not_before


class StoreUnavailable(ThrottleError):
    """The shared budget cannot be reached, so nothing may be sent."""
