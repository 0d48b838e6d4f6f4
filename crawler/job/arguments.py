"""Gathers the arguments of `list_pages` from the command line and a recipe."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scrapy.exceptions import UsageError

from crawler.common.text import did_you_mean
from crawler.common.textfile import SourceError
from crawler.extraction import ExtractionError
from crawler.job.usage import LIST_PAGES, names_in
from crawler.job.variables import as_text, each_values, form_values, read_template
from crawler.ledger.plan import SCRAPYD_ARGUMENTS, SOURCES
from crawler.sources.pages import is_template
from crawler.sources.tomlfile import FIELD_TABLES, flatten_fields, read_toml

RECIPE_VERSION = 1
NAMES = [name for name in names_in(LIST_PAGES) if "." not in name]
PATHS = ("file", "inputs", "cookies")
# An argument, or a table of them, and those of which it needs one.
NEEDS = {
    **dict.fromkeys(("pages", "inputs", "each", "submit"), ("url",)),
    **dict.fromkeys(("column", "carry"), ("file",)),
    **dict.fromkeys(("sheet", "file_encoding"), ("file", "inputs")),
    "cursor": ("next",),
    "login": ("login_url",),
    **dict.fromkeys(("stop", "ignore"), ("key",)),
    "more": ("next", "pages"),
    "detail": ("follow",),
}


@contextmanager
def as_usage_error(about: object = None) -> Iterator[None]:
    """Report a bad file or selector as a usage error, led by what it is `about`."""
    try:
        yield
    except (SourceError, ExtractionError, OSError) as error:
        problem = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise UsageError(f"{about}: {problem}" if about else str(problem)) from None


def gather(given: Mapping[str, Any]) -> tuple[dict[str, Any], Path | None, dict[str, Any]]:
    """Return the arguments as a run stores them, the recipe's path, and its settings."""
    values = {name: value for name, value in given.items() if name not in SCRAPYD_ARGUMENTS}
    _check_names(values, "argument")
    if "recipe" not in values:
        return normalised(values), None, {}
    path = Path(values.pop("recipe")).expanduser()
    recipe, settings = read_recipe(path)
    return normalised(_still_used(recipe, values) | values), path, settings


def read_recipe(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return its arguments and its settings."""
    with as_usage_error(path):
        recipe = read_toml(path, RECIPE_VERSION)
    settings = recipe.pop("settings", {})
    if not isinstance(settings, dict) or "recipe" in recipe:
        raise UsageError(f"{path}: settings must be a table, and a recipe cannot name a recipe")
    values = flatten_fields(recipe)
    _check_names(values, f"key in {path}:")
    for name in PATHS:
        if isinstance(values.get(name), str) and values[name] != "-":
            values[name] = str(path.parent / Path(values[name]).expanduser())
    return values, settings


def _still_used(recipe: dict[str, Any], command_line: dict[str, Any]) -> dict[str, Any]:
    """A source on the command line replaces the recipe's, and what only served that."""
    source = next((name for name in SOURCES if name in command_line), None)
    if source is None:
        return recipe
    given = {source, *({"inputs"} & recipe.keys() if source == "url" else ())}
    of_a_source = {name: {*needs} for name, needs in NEEDS.items() if {*needs} & {*SOURCES}}
    unused = {*SOURCES, *(name for name, needs in of_a_source.items() if not needs & given)}
    request = read_template(recipe | command_line)
    if source == "url" and not any(map(is_template, map(str, request.texts))):
        unused.add("pages")
    return {name: value for name, value in recipe.items() if name.partition(".")[0] not in unused}


def normalised(values: dict[str, Any]) -> dict[str, Any]:
    """Return some arguments as a run would store them."""
    _check_names(values, "argument")
    return {name: _normal(name, value) for name, value in values.items()}


def _check_names(values: dict[str, Any], kind: str) -> None:
    for name in values:
        table, dot, field = name.partition(".")
        if not (table in FIELD_TABLES and field) and name not in NAMES:
            known = [
                *NAMES,
                *(f"{table}.{field if dot and field else 'NAME'}" for table in FIELD_TABLES),
            ]
            raise UsageError(f"Unknown {kind} {name!r}; {did_you_mean(name, known)}")


def _normal(name: str, value: Any) -> Any:
    """Return a field's selector or table, and any other argument as trimmed text."""
    if name == "json" and isinstance(value, dict | list):
        return json.dumps(value, default=str)
    if name.startswith("form."):
        return form_values(name, value)
    if name.startswith(("header.", "login.")):
        return as_text(name, value)
    if name.startswith("each.") or name in ("carry", "key", "ignore", "download", "hosts"):
        return each_values(name, value)
    if "." in name:
        if isinstance(value, str) and value.startswith('{"'):  # A table, sent through scrapyd.
            try:
                return spec if "selector" in (spec := json.loads(value)) else value
            except ValueError:
                pass
        return value
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise UsageError(f"{name} must be text.")
    if not str(value).strip():
        raise UsageError(f"{name} is empty.")
    if name == "cookies":  # `retry` may be run in another folder.
        return str(Path(str(value).strip()).expanduser().absolute())
    return str(value).strip()
