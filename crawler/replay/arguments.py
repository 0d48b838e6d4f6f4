"""The run's arguments, with those given to `scrapy extract` laid over them."""

from pathlib import Path
from typing import Any

from scrapy.exceptions import UsageError

from crawler.sources.tomlfile import flatten_fields, read_toml
from crawler.spiders.arguments import RECIPE_VERSION, Arguments, as_usage_error, normalised

# The others say what is fetched.
CHANGEABLE = {
    *("items", "field", "detail", "type", "follow", "keep", "encoding", "key", "download"),
    *("next", "cursor", "more", "total", "empty", "lists"),
}
_PATHS = ("file", "inputs")


def revised(before: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """An empty value takes an argument away. Raises UsageError."""
    removed = {name for name, value in given.items() if not value.strip()}
    if unknown := removed - before.keys():
        raise UsageError(f"{min(unknown)} is empty, and the run has no such argument to take away.")
    changes = _with_recipe({name: given[name] for name in given if name not in removed})
    after = {name: value for name, value in (before | changes).items() if name not in removed}
    for name in sorted(changed(before, after)):
        if name.partition(".")[0] not in CHANGEABLE:
            raise _needs_a_crawl(f"{name} would change what is fetched")
    if ("lists" in before) != ("lists" in after):
        raise _needs_a_crawl("lists would change what is fetched")
    if Arguments(before).numbered.first != Arguments(after).numbered.first:
        names = {"next", "more", "total", "empty"} & (before.keys() ^ after.keys())
        raise _needs_a_crawl(f"{' and '.join(sorted(names))} would change where the pages end")
    return after


def changed(before: dict[str, Any], after: dict[str, Any]) -> set[str]:
    return {name for name in before | after if before.get(name) != after.get(name)}


def _with_recipe(given: dict[str, Any]) -> dict[str, Any]:
    values = dict(given)
    if "recipe" in values:
        path = Path(values.pop("recipe")).expanduser()
        with as_usage_error(path):
            recipe = flatten_fields(read_toml(path, RECIPE_VERSION))
        recipe.pop("settings", None)
        values = _with_full_paths(recipe, path.parent) | values
    return _with_full_paths(normalised(values), Path())


def _with_full_paths(values: dict[str, Any], base: Path) -> dict[str, Any]:
    """As a run stores them."""
    paths = {name: Path(str(values[name])) for name in _PATHS if values.get(name, "-") != "-"}
    return values | {name: str((base / at.expanduser()).resolve()) for name, at in paths.items()}


def _needs_a_crawl(why: str) -> UsageError:
    return UsageError(f"{why}, and extract only reads the kept pages. Crawl again with it.")
