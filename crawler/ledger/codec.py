"""Requests and Python values as JSON, with a tag on the values that JSON would change.

Nothing read back is ever imported or unpickled: an item's class is found only if it is loaded.
"""

import base64
import inspect
import json
import math
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timezone
from decimal import Decimal
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Request, Spider, http

from crawler import meta
from crawler.tasks import Task, task_of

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


_PLAIN_FIELDS = {
    "method": "GET",
    "encoding": "utf-8",
    "priority": 0,
    "dont_filter": False,
    "cookies": {},
    "meta": {},
    "cb_kwargs": {},
    "flags": [],
}
_SUBCLASSES = ("FormRequest", "JsonRequest", "XmlRpcRequest")
_HEADERS_FROM_SETTINGS = {"User-Agent", "Accept", "Accept-Language"}


def encode(request: Request, spider: Spider) -> dict[str, Any]:
    """Return the fields that differ from a bare `Request(url)`. Raises Unstorable."""
    if not type(request).__module__.startswith("scrapy.http"):
        raise Unstorable(f"it is a {type(request).__name__}")
    fields: dict[str, Any] = {"url": request.url}
    if (kind := type(request).__name__) in _SUBCLASSES:  # A callback may call its `replace`.
        fields["class"] = kind
    if isinstance(request, http.JsonRequest) and request.dumps_kwargs != {"sort_keys": True}:
        with suppress(Unstorable):
            fields["dumps_kwargs"] = pack(request.dumps_kwargs)
    for name, default in _PLAIN_FIELDS.items():
        value = getattr(request, name)
        if name == "meta" and (task := task_of(request)):
            fields["task"] = task.stored()
            value = {key: part for key, part in value.items() if key != meta.TASK}
        if value != default:
            fields[name] = pack(value)
    for name in ("callback", "errback"):
        if method := getattr(request, name):
            fields[name] = getattr(method, "__name__", "")
            if getattr(spider, fields[name], None) != method:
                raise Unstorable(f"its {name} is not a method of the spider")
    if request.headers:
        fields["headers"] = {
            name.decode("latin-1"): [value.decode("latin-1") for value in values]
            for name, values in request.headers.items()
        }
    if request.body:
        try:
            fields["body"] = request.body.decode()
        except UnicodeDecodeError:
            fields["body_base64"] = base64.b64encode(request.body).decode()
    return fields


def decode(fields: dict[str, Any], spider: Spider) -> Request:
    """Raises ValueError if the fields are not those of a request to this spider."""
    try:
        if upgrade := getattr(spider, "upgrade_request", None):
            fields = upgrade(fields)
        plain = {name: unpack(fields[name]) for name in _PLAIN_FIELDS if name in fields}
        for name, value in plain.items():
            if type(value) is not type(_PLAIN_FIELDS[name]) and name != "cookies":
                raise ValueError(f"{name} has the wrong type")
        headers = {
            name.encode("latin-1"): [value.encode("latin-1") for value in _listed(values)]
            for name, values in (fields.get("headers") or {}).items()
        }
        body = (fields.get("body") or "").encode() or base64.b64decode(
            fields.get("body_base64", "")
        )
        kind = Request
        if fields.get("class") in _SUBCLASSES:
            kind = getattr(http, fields["class"])
            plain = {"method": "GET", "dont_filter": False} | plain  # It has other defaults.
            if "dumps_kwargs" in fields:
                plain["dumps_kwargs"] = unpack(fields["dumps_kwargs"])
        request = kind(
            fields["url"],
            callback=_method(spider, fields.get("callback")),
            errback=_method(spider, fields.get("errback")),
            headers=headers,
            body=body,
            **plain,
        )
        if "task" in fields:
            request.meta[meta.TASK] = Task.from_stored(fields["task"], fields["url"], request)
        return request
    except (TypeError, AttributeError, LookupError, RecursionError) as error:
        raise ValueError(f"the request is malformed ({error})") from None


def without_settings(stored_hop: str, stored_first: str) -> str:
    """Take out of a retry or a redirect what an earlier attempt's middlewares put in it.

    They will put it in again, from the present settings and environment.
    """
    hop, first = json.loads(stored_hop), json.loads(stored_first)
    own, headers = hop.get("meta", {}), hop.get("headers", {})
    if own.pop("_scheme_proxy", False):
        own.pop("proxy", None)
    if "download_timeout" not in first.get("meta", {}):
        own.pop("download_timeout", None)
    for name in _HEADERS_FROM_SETTINGS - first.get("headers", {}).keys():
        headers.pop(name, None)
    return json.dumps(hop)


def _listed(values: Any) -> Any:
    return [values] if isinstance(values, str) else values


def _method(spider: Spider, name: str | None) -> Callable[..., Any] | None:
    if name is None:
        return None
    method = getattr(spider, name, None)
    machinery = hasattr(Spider, name) and name not in ("parse", "_parse")
    if machinery or not inspect.isroutine(method):
        raise ValueError(f"the spider {spider.name} has no callback {name!r}")
    return method
