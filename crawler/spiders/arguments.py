"""The arguments of `list_pages`, from the command line and a recipe, checked and compiled."""

import codecs
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scrapy.exceptions import UsageError

from crawler.common.text import did_you_mean
from crawler.common.textfile import SourceError
from crawler.common.urls import url_problem, without_password
from crawler.extraction import ExtractionError
from crawler.extraction.extractor import Extractor
from crawler.extraction.fields import Field
from crawler.extraction.selectors import Selector
from crawler.extraction.types import declared_types
from crawler.ledger.plan import SCRAPYD_ARGUMENTS, SOURCES
from crawler.listing.template import CURSOR, ENVIRONMENT, PAGE
from crawler.sources.pages import Pages, Shard, is_template
from crawler.sources.tomlfile import FIELD_TABLES, flatten_fields, read_toml
from crawler.spiders.usage import LIST_PAGES, names_in
from crawler.spiders.variables import as_text, check_template, each_values, read_template, table

RECIPE_VERSION = 1
NAMES = [name for name in names_in(LIST_PAGES) if "." not in name]
# An argument, or a table of them, and those of which it needs one.
_NEEDS = {
    **dict.fromkeys(("pages", "inputs", "each"), ("url",)),
    **dict.fromkeys(("column", "carry"), ("file",)),
    **dict.fromkeys(("sheet", "file_encoding"), ("file", "inputs")),
    "cursor": ("next",),
    "stop": ("key",),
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


class Arguments:
    """Raises UsageError for any fault. `values` holds the arguments as a run stores them."""

    def __init__(self, given: dict[str, Any]) -> None:
        values = {name: value for name, value in given.items() if name not in SCRAPYD_ARGUMENTS}
        _check_names(values, "argument")
        self.settings: dict[str, Any] = {}
        self.recipe = Path(values.pop("recipe")).expanduser() if "recipe" in values else None
        if self.recipe:
            values = self._with_recipe(self.recipe, values)
        self.values = normalised(values)
        self.each = {n: each_values(f"each.{n}", v) for n, v in table(self.values, "each").items()}
        self.carry = each_values("carry", self.values["carry"]) if "carry" in values else []
        self.template = read_template(self.values, [*self.each, *self.carry])
        # The names of the environment variables that hold secrets.
        texts = [*self.template.texts, self.values.get("sitemap", "")]
        self.environment = set(ENVIRONMENT.findall(" ".join(texts)))
        self._check_combination()
        get = self.values.get
        self.url: str = get("url", "")
        with as_usage_error():
            self.pages = Pages.parse(self.values["pages"]) if "pages" in values else None
            self.shard = Shard.parse(get("shard", "1/1"))
            items = self._selector("items")
            # Until items=auto has chosen, a type may be for any column.
            takes_whole = bool(items) and (
                get("items") == "auto" or not table(self.values, "field")
            )
            self._types = declared_types(self.values, items if takes_whole else None)
            self.extractor = Extractor(
                items=items,
                key_types=tuple(self._types.items()) if takes_whole else (),
                fields=self._fields("field."),
                follow=self._selector("follow"),
                details=self._fields("detail."),
                next=None if get("next") == "auto" else self._selector("next"),
                **{name: self._marker(name) for name in ("more", "total", "empty")},
                cursor=self._marker("next") if self._takes_cursor else None,
                lists=self._selector("lists"),
            )
        self.downloads = self._downloads()
        self._settle_paging()

    @property
    def has_searches(self) -> bool:
        return bool(self.each) or "inputs" in self.values

    @property
    def has_many_lists(self) -> bool:
        """Among many, one that finds nothing is no failure."""
        return self.has_searches or "lists" in self.values

    @property
    def has_sessions(self) -> bool:
        """A site may keep what a form asked for in the session, so each search gets its own."""
        return self.has_searches and bool(self.template.form) and "lists" not in self.values

    @property
    def _takes_cursor(self) -> bool:
        return self.template.uses(CURSOR)

    def _settle_paging(self) -> None:
        """Split `pages` into those that are all fetched, and those followed until the list ends."""
        values, pages = self.values, self.pages or Pages(())
        self.listed, self.numbered = Pages(pages.ranges), Pages((), pages.open_from)
        can_end = self.has_searches or {"more", "total", "empty", "stop"} & values.keys()
        is_sharded = self.shard.of > 1 and not self.has_searches
        if can_end and values.keys().isdisjoint(("next", "lists")) and not is_sharded:
            self.listed, self.numbered = Pages(()), pages
        clashes = {"next": "next" in values, "shard": is_sharded, "lists": "lists" in values}
        for name, is_given in clashes.items():
            if pages.open_from and is_given:
                raise UsageError(
                    f"An open range is followed page by page; it cannot go with {name}."
                )
        if self._takes_cursor and {"pages", "cursor", "lists"} & values.keys():
            raise UsageError(
                "{cursor} pages the list by itself; leave out pages, cursor and lists."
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
        for name in ("file", "inputs"):
            if isinstance(values.get(name), str) and values[name] != "-":
                values[name] = str(path.parent / Path(values[name]).expanduser())
        if source := next((name for name in SOURCES if name in command_line), None):
            given = {source, *({"inputs"} & values.keys() if source == "url" else ())}
            unused = {
                *SOURCES,
                *(
                    n
                    for n, owners in _NEEDS.items()
                    if {*owners} & {*SOURCES} and not given & {*owners}
                ),
            }
            request = read_template({**values, **command_line})
            if source == "url" and not any(map(is_template, map(str, request.texts))):
                unused.add("pages")
            values = {n: value for n, value in values.items() if n.partition(".")[0] not in unused}
        return values | command_line

    def _check_combination(self) -> None:
        values = self.values
        sources = [name for name in SOURCES if name in values]
        if len(sources) > 1:
            raise UsageError(f"Give one source, not both {sources[0]} and {sources[1]}.")
        for name in values:
            needed = _NEEDS.get(name.partition(".")[0], ())
            if needed and values.keys().isdisjoint(needed):
                raise UsageError(f"{name} needs {' or '.join(needed)} as well.")
        if "sitemap" in values and (problem := url_problem(values["sitemap"])):
            raise UsageError(f"sitemap: {without_password(values['sitemap'])!r} {problem}.")
        # Which names are columns of `inputs` shows only once the file is open.
        columns = self.template.mentions() - {PAGE, CURSOR} if "inputs" in values else ()
        check_template(self.template.knowing(columns), self.each)
        if self.template.uses(PAGE) != ("pages" in values):
            raise UsageError(
                "pages needs {page} in the url, json or form, where the number goes."
                if "pages" in values
                else "The request has {page}, so give pages too, such as -a pages=1-200."
            )
        if self._takes_cursor and "url" not in values:
            raise UsageError("{cursor} needs url as well; with a file, use cursor=NAME.")
        if values.get("keep", "text") != "text":
            raise UsageError(f"keep: {values['keep']!r} cannot be kept; write keep=text.")
        if values.get("next") == "auto" and ("cursor" in values or self._takes_cursor):
            raise UsageError("With cursor, next must select the cursor's value in the JSON.")
        for name in ("encoding", "file_encoding"):
            try:
                codecs.lookup(values.get(name, "utf-8"))
                "".encode(values.get(name, "utf-8"))
            except LookupError:
                raise UsageError(f"{name}: there is no encoding {values[name]!r}.") from None

    def _downloads(self) -> list[str]:
        extractor = self.extractor
        known = [*self.carry, *(field.name for field in (*extractor.fields, *extractor.details))]
        given = self.values.get("download", ())
        names = [name.removeprefix("field.").removeprefix("detail.") for name in given]
        for name in names:
            if name not in known and (extractor.fields or not extractor.items):
                hint = did_you_mean(name, known) if known else f"give field.{name}=SELECTOR too."
                raise UsageError(f"download: there is no field {name!r}; {hint}")
            if f"{name}_file" in known:
                raise UsageError(
                    f"download={name} fills {name}_file; give that field another name."
                )
        return names

    def _selector(self, name: str) -> Selector | None:
        return Selector.parse(name, self.values[name]) if name in self.values else None

    def _marker(self, name: str) -> Field | None:
        return Field.parse(f".{name}", self.values[name]) if self._selector(name) else None

    def _fields(self, prefix: str) -> tuple[Field, ...]:
        return tuple(
            Field.parse(name, spec, self._types.get(name.removeprefix(prefix)))
            for name, spec in self.values.items()
            if name.startswith(prefix)
        )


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
    if name.startswith(("form.", "header.")):
        return as_text(name, value)
    if name.startswith("each.") or name in ("carry", "key", "download"):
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
    return str(value).strip()
