"""Requests as JSON. Nothing read back is ever imported or unpickled."""

import base64
import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from scrapy import Request, Spider, http

from crawler.ledger.values import Unstorable, pack, unpack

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
        if (value := getattr(request, name)) != default:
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
        return kind(
            fields["url"],
            callback=_method(spider, fields.get("callback")),
            errback=_method(spider, fields.get("errback")),
            headers=headers,
            body=body,
            **plain,
        )
    except (TypeError, AttributeError, LookupError, RecursionError) as error:
        raise ValueError(f"the request is malformed ({error})") from None


def without_settings(stored_hop: str, stored_first: str) -> str:
    """Take out of a retry or a redirect what an earlier attempt's middlewares put in it.

    They will put it in again, from the present settings and environment.
    """
    hop, first = json.loads(stored_hop), json.loads(stored_first)
    meta, headers = hop.get("meta", {}), hop.get("headers", {})
    if meta.pop("_scheme_proxy", False):
        meta.pop("proxy", None)
    if "download_timeout" not in first.get("meta", {}):
        meta.pop("download_timeout", None)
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
