"""Python values as JSON, with a tag on those that JSON would change.

Reading imports nothing: an item's class is found only if the project has loaded it.
"""

import base64
import math
import sys
from collections.abc import Callable
from datetime import date, datetime, timezone
from decimal import Decimal
from typing import Any

from itemadapter import ItemAdapter

TAG = "polite:type"
DEEPEST = 50

_COLLECTIONS = (dict, tuple, set, frozenset)
_BUILDERS: dict[str, Callable[[Any], object]] = {
    **{kind.__name__: kind for kind in _COLLECTIONS},
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "Decimal": Decimal,
    "float": float,
    "bytes": base64.b64decode,
}


class Unstorable(Exception):
    """A value would not come back from the ledger as it went in."""


def pack(value: Any, depth: int = 0) -> Any:
    """Return the value in JSON's types. Raises Unstorable."""
    kind = type(value)
    if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
        return value
    if isinstance(value, str) and kind.__module__ == "lxml.etree":  # CrawlSpider's `link_text`.
        return str(value)
    if (depth := depth + 1) > DEEPEST:
        raise Unstorable("it holds itself, or is nested too deeply")
    if kind is list:
        return [pack(part, depth) for part in value]
    if kind is dict and TAG not in value and all(type(key) is str for key in value):
        return {key: pack(part, depth) for key, part in value.items()}
    if kind in _COLLECTIONS:
        parts = map(list, value.items()) if kind is dict else value
        return {TAG: kind.__name__, "value": [pack(part, depth) for part in parts]}
    if kind is datetime and (value.fold or not isinstance(value.tzinfo, timezone | None)):
        raise Unstorable("it holds a datetime with a time zone's rules")
    if kind in (date, datetime, Decimal, float, bytes):
        text = base64.b64encode(value).decode() if kind is bytes else str(value)
        return {TAG: kind.__name__, "value": text}
    if ItemAdapter.is_item_class(kind) and not isinstance(value, dict):
        packed = tagged_item(kind, pack(dict(ItemAdapter(value)), depth))
        if _comes_back(packed, value):
            return packed
    raise Unstorable(f"it holds a {kind.__name__}")


def tagged_item(kind: type, fields: Any) -> dict[str, Any]:
    return {TAG: f"{kind.__module__}:{kind.__qualname__}", "value": fields}


def unpack(packed: Any) -> Any:
    """Raises ValueError if a tag names nothing that can be built."""
    if isinstance(packed, list):
        return [unpack(part) for part in packed]
    if not isinstance(packed, dict):
        return packed
    if (name := packed.get(TAG)) is None:
        return {key: unpack(part) for key, part in packed.items()}
    value = unpack(packed.get("value"))
    try:
        build = _BUILDERS.get(name)
        return build(value) if build else _item_class(name)(**value)
    except Exception as error:  # An item's constructor may raise anything.
        raise ValueError(f"a {name} cannot be built ({error})") from None


def is_plain(value: object) -> bool:
    """Say whether JSON alone can carry a value."""
    try:
        return bool(pack(value) == value)
    except Unstorable:
        return False


def _item_class(name: str) -> Any:
    module, _, path = name.partition(":")
    found: Any = sys.modules.get(module)
    for part in path.split("."):
        found = vars(found)[part]
    if not (isinstance(found, type) and ItemAdapter.is_item_class(found)):
        raise TypeError("it is not an item class")
    return found


def _comes_back(packed: Any, item: object) -> bool:
    try:
        return bool(unpack(packed) == item)
    except ValueError:
        return False
