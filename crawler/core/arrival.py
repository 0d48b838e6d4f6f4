"""When a response came: one moment for its relative dates and its record in the archive."""

from datetime import datetime
from weakref import WeakKeyDictionary

from scrapy.http import Response

_arrivals: WeakKeyDictionary[Response, datetime] = WeakKeyDictionary()


def arrival_of(response: Response) -> datetime:
    """Return the time that was noted, or else the time at which this was first asked."""
    if (moment := _arrivals.get(response)) is None:
        note_arrival(response, moment := datetime.now().astimezone())
    return moment


def note_arrival(response: Response, moment: datetime) -> None:
    _arrivals[response] = moment
