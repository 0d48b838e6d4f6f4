"""The arguments that shape a request: `{NAME}`, `each`, `json`, `form` and `header`."""

import codecs
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from scrapy.exceptions import UsageError

from crawler.common.calls import CURSOR, ENVIRONMENT, PAGE, Template, Unfit, with_dollars
from crawler.common.urls import host_of, url_problem, without_password

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SECRET_HOST = re.compile(r"\$\{|\w+://(?:[^/?#]*@)?+[^/?#]*\$\{")
_WITHOUT_BRACES = re.compile(r"\$([A-Z]\w+)")
_NOT_FOR_USERS = {
    "user-agent": "we do not disguise ourselves; -s CONTACT=… adds your address to it",
    **dict.fromkeys(("host", "content-length", "transfer-encoding"), "it is set for you"),
}


def table(values: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """Return the arguments `PREFIX.NAME`, by NAME."""
    names = (name for name in values if name.startswith(f"{prefix}."))
    return {name.partition(".")[2]: values[name] for name in names}


def each_values(name: str, given: Any) -> list[str]:
    """Read `a,b,c`, or an array: in a recipe, or as JSON for values that hold commas."""
    if isinstance(given, str) and given.lstrip().startswith("["):
        try:
            given = json.loads(given)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{name}: it starts with [ but is no JSON array ({error}).") from None
    elif isinstance(given, str):
        given = [value.strip() for value in given.split(",") if value.strip()]
    values = [as_text(name, value) for value in (given if isinstance(given, list) else [given])]
    if not values:
        raise UsageError(f"{name} has no values; write {name}=a,b,c.")
    return list(dict.fromkeys(values))


def as_text(name: str, value: Any) -> str:
    if isinstance(value, dict | list) or value is None:
        raise UsageError(f"{name} must be text.")
    return json.dumps(value) if isinstance(value, bool) else str(value)


def form_values(name: str, given: Any) -> str | list[str]:
    """Read a field's value, or several. Where only text will do, those are `{"values": […]}`."""
    if isinstance(given, str) and given.startswith('{"values": ['):
        with suppress(ValueError, RecursionError):
            given = parsed["values"] if len(parsed := json.loads(given)) == 1 else given
    if given == []:
        raise UsageError(f"{name} has no values.")
    return [as_text(name, v) for v in given] if isinstance(given, list) else as_text(name, given)


def read_hosts(given: list[str]) -> list[str]:
    """Return them as `host_of` spells them."""
    hosts = [host_of(text if "://" in text else f"http://{text}") for text in given]
    for text, host in zip(given, hosts, strict=True):
        if not host or "*" in host:
            raise UsageError(f"hosts: {text!r} is not a host, such as files.example.com.")
    return hosts


def read_template(values: Mapping[str, Any], variables: Collection[str] = ()) -> Template:
    def read(text: Any) -> Any:
        if isinstance(text, list):
            return list(map(read, text))
        return with_dollars(text) if isinstance(text, str) else text

    names = [*variables, PAGE, *[CURSOR] * ("next" in values)]
    texts = {name: read(value) for name, value in values.items()}
    form, headers = table(texts, "form"), table(texts, "header")
    encoding = _encoding_of_forms(str(values.get("encoding", "utf-8")))
    return Template(texts.get("url", ""), texts.get("json"), form, headers, names, encoding)


def _encoding_of_forms(stated: str) -> str:
    """As in a browser, a page in UTF-16 sends UTF-8. An unknown name is reported elsewhere."""
    try:
        "".encode(stated)
    except LookupError:
        return "utf-8"
    return "utf-8" if codecs.lookup(stated).name.startswith("utf") else stated


def check_template(template: Template, each: dict[str, list[str]]) -> None:
    """Raise UsageError for what would spoil every request, or every one with some `each` value."""
    if template.json is not None and template.form:
        raise UsageError("Give json or form.NAME, not both: a request has one body.")
    _check_headers(template)
    for name in each:
        if name in (PAGE, CURSOR):
            raise UsageError(f"each.{name}: {{{name}}} is for paging; choose another name.")
        if not template.uses(name):
            near = get_close_matches(name, template.mentions() - set(template.names), n=1)
            fix = f"did you mean each.{near[0]}?" if near else f"put {{{name}}} where it belongs."
            raise UsageError(f"each.{name} is used nowhere in the request; {fix}")
    usual: dict[str, Any] = {**dict.fromkeys(template.names, "1"), PAGE: 1}
    usual |= {name: values[0] for name, values in each.items()}
    try:
        call = template.fill(usual)
        for name, values in each.items():
            for value in values:
                template.fill(usual | {name: value})
    except Unfit as error:
        raise UsageError(f"{error}.") from None
    if _SECRET_HOST.match(template.url):
        raise UsageError("url: the host cannot be a ${VAR}; write it out.")
    is_whole_variable = template.url.startswith("{") and call.url != template.url
    if template.url and not is_whole_variable and (problem := url_problem(call.url)):
        raise UsageError(f"url: {without_password(template.url)!r} {problem}.")
    if template.json is not None:
        _check_json(ENVIRONMENT.sub("1", call.body or ""))


def doubtful_names(template: Template) -> Iterator[str]:
    """Yield a warning for each `{name}` that is sent as it stands. GraphQL has many such."""
    outside_json = Template(template.url, None, template.form, template.headers).mentions()
    for name in sorted(template.mentions() - set(template.names)):
        near = get_close_matches(name, template.names, n=1, cutoff=0.75)
        if near or name in outside_json or f'"{{{name}}}' in (template.json or ""):
            fix = f"Did you mean {{{near[0]}}}?" if near else f"To fill it, give each.{name}=a,b,c."
            if name == CURSOR:
                fix = "To fill it, give next=SELECTOR of the cursor."
            yield f"{{{name}}} is no variable, so it is sent as it stands. {fix}"
    for name in sorted(os.environ.keys() & _WITHOUT_BRACES.findall(" ".join(template.texts))):
        yield f"${name} is sent as it stands. For the environment variable, write ${{{name}}}."


def _check_headers(template: Template) -> None:
    for name, value in template.headers.items():
        if why := _NOT_FOR_USERS.get(name.lower().replace("_", "-")):
            raise UsageError(f"header.{name} cannot be set: {why}.")
        if not _HEADER_NAME.fullmatch(name):
            raise UsageError(f"header.{name!r} is not the name of a header.")
        if not (fixed := re.sub(r"\{[^{}]*\}", "", value)).isascii() or not fixed.isprintable():
            raise UsageError(f"header.{name} must be one line of plain ASCII.")


def _check_json(text: str) -> None:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 15, 0) : error.pos + 15]
        hint = "JSON takes double quotes, and no comma before } or ]"
        if name := re.match(r"\{?(\w+)\}", text[error.pos :]):
            hint = f"If {{{name[1]}}} is a variable, give each.{name[1]}=a,b,c"
        raise UsageError(f"json does not parse: {error.msg}, near {near!r}. {hint}.") from None
    except RecursionError:
        raise UsageError("json is nested too deeply.") from None
