"""The arguments of `list_pages`, from the command line and a recipe, checked and compiled."""

import codecs
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scrapy.exceptions import UsageError

from crawler.common.text import did_you_mean
from crawler.common.urls import url_problem, without_password
from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Extractor
from crawler.extraction.fields import Field
from crawler.extraction.selectors import Selector
from crawler.ledger.plan import SCRAPYD_ARGUMENTS
from crawler.sources import SourceError
from crawler.sources.pages import Pages, Shard, fill, is_template
from crawler.sources.tomlfile import FIELD_TABLES, flatten_fields, read_toml

RECIPE_VERSION = 1
SOURCES = ("url", "file", "sitemap")
FILE_OPTIONS = ("column", "sheet", "file_encoding")
NAMES = (
    *SOURCES,
    *FILE_OPTIONS,
    *("pages", "next", "cursor", "items", "follow", "keep", "encoding", "shard", "recipe"),
)
_NEEDS = {"pages": "url", "cursor": "next", **dict.fromkeys(FILE_OPTIONS, "file")}


@contextmanager
def as_usage_error(about: object = None) -> Iterator[None]:
    """Report a bad file or selector as a usage error, led by what it is `about`."""
    try:
        yield
    except (SourceError, ExtractionError, OSError) as error:
        problem = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise UsageError(f"{about}: {problem}" if about else str(problem)) from None


class Arguments:
    """Raises UsageError for any fault. `values` holds the arguments as a run stores them."""

    def __init__(self, given: dict[str, Any]) -> None:
        values = {name: value for name, value in given.items() if name not in SCRAPYD_ARGUMENTS}
        _check_names(values, "argument")
        self.settings: dict[str, Any] = {}
        self.recipe = Path(values.pop("recipe")).expanduser() if "recipe" in values else None
        if self.recipe:
            values = self._with_recipe(self.recipe, values)
        self.values = {name: _normal(name, value) for name, value in values.items()}
        self._check_combination()
        get = self.values.get
        self.url: str = get("url", "")
        with as_usage_error():
            self.pages = Pages.parse(self.values["pages"]) if "pages" in values else None
            self.shard = Shard.parse(get("shard", "1/1"))
            self.extractor = Extractor(
                items=self._selector("items"),
                fields=self._fields("field."),
                follow=self._selector("follow"),
                details=self._fields("detail."),
                next=None if get("next") == "auto" else self._selector("next"),
            )
        # The pages that are followed one after another, until the list ends.
        self.numbered = Pages((), self.pages.open_from if self.pages else None)
        self.has_many_lists = False
        if self.pages and self.pages.open_from:
            for name in ("next", "shard"):
                if get(name, "1/1") != "1/1":
                    raise UsageError(
                        f"An open range is followed page by page; it cannot go with {name}."
                    )

    def _with_recipe(self, path: Path, command_line: dict[str, Any]) -> dict[str, Any]:
        """Lay the command line over the recipe. A source given there replaces the recipe's."""
        with as_usage_error(path):
            recipe = read_toml(path, RECIPE_VERSION)
        self.settings = recipe.pop("settings", {})
        if not isinstance(self.settings, dict) or "recipe" in recipe:
            raise UsageError(f"{path}: settings must be a table, and a recipe cannot name a recipe")
        values = flatten_fields(recipe)
        _check_names(values, f"key in {path}:")
        if isinstance(values.get("file"), str) and values["file"] != "-":
            values["file"] = str(path.parent / Path(values["file"]).expanduser())
        if source := next((name for name in SOURCES if name in command_line), None):
            unused = {
                *SOURCES,
                *(name for name, owner in _NEEDS.items() if owner in SOURCES and owner != source),
            }
            if source == "url" and not is_template(command_line["url"]):
                unused.add("pages")
            values = {name: value for name, value in values.items() if name not in unused}
        return values | command_line

    def _check_combination(self) -> None:
        values = self.values
        sources = [name for name in SOURCES if name in values]
        if len(sources) > 1:
            raise UsageError(f"Give one source, not both {sources[0]} and {sources[1]}.")
        for name in values:
            needed = "follow" if name.startswith("detail.") else _NEEDS.get(name)
            if needed and needed not in values:
                raise UsageError(f"{name} needs {needed} as well.")
        for name in ("url", "sitemap"):
            if name in values and (problem := url_problem(fill(values[name], 1))):
                raise UsageError(f"{name}: {without_password(values[name])!r} {problem}.")
        if "url" in values and is_template(values["url"]) != ("pages" in values):
            raise UsageError(
                "pages needs {page} in the url, where the number goes."
                if "pages" in values
                else "The url has {page}, so give pages too, such as -a pages=1-200."
            )
        if values.get("keep", "text") != "text":
            raise UsageError(f"keep: {values['keep']!r} cannot be kept; write keep=text.")
        if values.get("next") == "auto" and "cursor" in values:
            raise UsageError("With cursor, next must select the cursor's value in the JSON.")
        for name in ("encoding", "file_encoding"):
            try:
                codecs.lookup(values.get(name, "utf-8"))
                "".encode(values.get(name, "utf-8"))
            except LookupError:
                raise UsageError(f"{name}: there is no encoding {values[name]!r}.") from None

    def _selector(self, name: str) -> Selector | None:
        return Selector.parse(name, self.values[name]) if name in self.values else None

    def _fields(self, prefix: str) -> tuple[Field, ...]:
        named = ((name, spec) for name, spec in self.values.items() if name.startswith(prefix))
        return tuple(Field.parse(name, spec) for name, spec in named)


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
    if "." in name:
        if isinstance(value, str) and value.startswith('{"'):  # A table, sent through scrapyd.
            try:
                return table if "selector" in (table := json.loads(value)) else value
            except ValueError:
                pass
        return value
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise UsageError(f"{name} must be text.")
    if not str(value).strip():
        raise UsageError(f"{name} is empty.")
    return str(value).strip()
