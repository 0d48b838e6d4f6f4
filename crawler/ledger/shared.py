"""Objects that several requests share through `cb_kwargs` or `meta`.

A spider may count on three requests filling one dict. So such objects stay in memory while a
request holds them, and each is stored once, under a label that a resumed run finds it by.
"""

import itertools
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from types import FunctionType
from typing import Any

from scrapy import Request, Spider

from crawler.ledger.codec import Unstorable, pack, unpack
from crawler.ledger.records import Record, Storage, Topic
from crawler.tasks import Task

FIELDS = ("cb_kwargs", "meta")
_NOT_STATE = (str, bytes, int, float, type(None), type, Spider, Task)

Labels = dict[str, str]  # "cb_kwargs.NAME" or "meta.NAME" -> label


@dataclass(slots=True, eq=False)
class _Object:
    value: Any
    label: str
    holders: set[int] = field(default_factory=set)  # Entries, by `seq`.
    is_shared: bool = False
    is_needed_later: bool = False  # By a request that failed, or that an earlier attempt queued.


class SharedObjects(Record):
    _latest = Topic[Any]("shared")  # Label -> its value.

    def __init__(self, storage: Storage) -> None:
        super().__init__(storage)
        self._by_identity: dict[int, _Object] = {}
        self._by_label: dict[str, _Object] = {}
        self._held_by: dict[int, list[_Object]] = {}
        self._changed: set[_Object] = set()
        prefix = uuid.uuid4().hex[:8]
        self._labels = (f"{prefix}-{number}" for number in itertools.count())

    def find(self, request: Request, parent: int | None = None) -> dict[str, _Object]:
        """Return a request's objects. One that only its parent holds is handed on, not shared."""
        found = {}
        for place, value in _values_in(request):
            if not isinstance(value, _NOT_STATE):
                known = self._by_identity.get(id(value))
                is_new = known is None or (known.holders == {parent} and not known.is_shared)
                found[place] = known if known and not is_new else _Object(value, next(self._labels))
        return found

    def hold(self, seq: int, objects: dict[str, _Object]) -> None:
        for held in objects.values():
            if seq not in held.holders:
                held.holders.add(seq)
                self._held_by.setdefault(seq, []).append(held)
            self._by_identity[id(held.value)] = self._by_label[held.label] = held
            if len(held.holders) > 1:
                held.is_shared = True
                self._changed.add(held)

    def restore(self, request: Request, labels: Labels) -> None:
        """Give a request that was read from JSON the objects that it had."""
        for place, values, key in _places_in(request):
            if (label := labels.get(place)) is None:
                continue
            if label not in self._by_label:
                if (stored := self._latest[label]) is None:
                    continue
                held = _Object(unpack(stored), label, is_shared=True, is_needed_later=True)
                self._by_identity[id(held.value)] = self._by_label[label] = held
            values[key] = self._by_label[label].value

    def shared_labels(self, seq: int) -> set[str]:
        return {held.label for held in self._held_by.get(seq, ()) if held.is_shared}

    def release(self, seq: int, *, has_failed: bool) -> None:
        for held in self._held_by.pop(seq, ()):
            held.holders.remove(seq)
            held.is_needed_later |= has_failed
            if held.is_shared:
                self._changed.add(held)
            elif not held.holders:
                self._forget(held)

    def save(self) -> None:
        """Store what may have changed since the last commit."""
        while self._changed:
            held = self._changed.pop()
            with suppress(Unstorable):
                is_needed = held.holders or held.is_needed_later
                packed = pack(held.value) if is_needed else None
                self._latest[held.label] = packed
            if not (held.holders or held.is_needed_later):
                self._forget(held)

    def _forget(self, held: _Object) -> None:
        del self._by_label[held.label]
        if self._by_identity.get(id(held.value)) is held:
            del self._by_identity[id(held.value)]


def _places_in(request: Request) -> Iterator[tuple[str, dict[Any, Any], Any]]:
    """Yield the place, the dict and the key of each value, and of those one dict deeper."""
    for name in FIELDS:
        for key in (values := getattr(request, name)):
            yield f"{name}.{key}", values, key
            if type(inner := values[key]) is dict:
                yield from ((f"{name}.{key}.{part}", inner, part) for part in inner)


def _values_in(request: Request) -> Iterator[tuple[str, Any]]:
    for place, values, key in _places_in(request):
        yield place, values[key]
    bound: list[Any] = []
    if isinstance(callback := request.callback, partial):
        bound = [*callback.args, *callback.keywords.values()]
    elif isinstance(callback, FunctionType):
        with suppress(ValueError):  # A variable that has no value yet.
            bound = [cell.cell_contents for cell in callback.__closure__ or ()]
        bound += callback.__defaults__ or ()
    for number, value in enumerate(bound):
        yield f"callback.{number}", value
