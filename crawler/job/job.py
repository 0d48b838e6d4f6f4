"""The arguments of `list_pages`, checked and compiled."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from scrapy.exceptions import UsageError

from crawler.common.calls import CURSOR, ENVIRONMENT, PAGE, Template, with_dollars
from crawler.common.text import did_you_mean
from crawler.common.urls import url_problem, without_password
from crawler.extraction.extractor import Extractor
from crawler.extraction.fields import Field
from crawler.extraction.selectors import Selector
from crawler.extraction.types import declared_types
from crawler.job.arguments import NEEDS, as_usage_error, gather
from crawler.job.variables import check_template, each_values, read_hosts, read_template, table
from crawler.ledger.plan import SOURCES
from crawler.secrets.lifting import Lifted
from crawler.sources.pages import Pages, Shard
from crawler.tasks import Kind

Values = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Job:
    values: dict[str, Any]  # The arguments as a run stores them.
    recipe: Path | None
    settings: dict[str, Any]  # The recipe's.
    # What to fetch.
    url: str
    file: str
    sitemap: str
    inputs: str
    template: Template
    each: dict[str, list[str]]
    variables: set[str]  # The names in `${VAR}`.
    secrets: dict[str, str] = field(repr=False)  # Those that were written out, by placeholder.
    hosts: list[str]  # Links may lead there, but they get no headers or secrets.
    submit: str  # Selects the form that `url` has, or is "auto".
    login_url: str
    login: dict[str, str]
    cookies: str  # A file.
    listed: Pages  # The numbers that are all fetched.
    numbered: Pages  # The numbers that are followed until the list ends.
    shard: Shard
    # What to make of it.
    extractor: Extractor
    finds_items: bool  # items=auto, which has yet to choose.
    finds_follow: bool  # follow=auto, which has yet to find the link.
    finds_types: bool
    finds_next: bool  # next=auto.
    finds_total: bool  # Neither a selector nor `total=none` is given.
    has_next: bool
    cursor_parameter: str
    render: str  # "auto", "always" or nothing.
    carry: list[str]
    downloads: list[str]
    key: list[str]
    ignore: list[str]
    stops_at_known: bool
    keeps_text: bool
    encoding: str | None
    column_names: Sequence[str] = ()  # The headers of the table that `auto` has chosen.

    @classmethod
    def of(cls, given: Values, *, lifts: bool = False) -> Self:
        """Read the command line's arguments, and the recipe that they name. Raises UsageError.

        If it `lifts`, a secret that is written out gives way to a placeholder.
        """
        values, recipe, settings = gather(given)
        if values.get("follow") == "auto":
            values.setdefault("items", "auto")
        lifted = Lifted(values if lifts else {})
        values |= lifted.arguments
        each = {name: each_values(f"each.{name}", v) for name, v in table(values, "each").items()}
        carry = values.get("carry", [])
        template = read_template(values, [*each, *carry])
        _check_combination(values, template, each)
        with as_usage_error():
            pages = Pages.parse(values["pages"]) if "pages" in values else Pages(())
            shard = Shard.parse(values.get("shard", "1/1"))
            extractor = _extractor(values, takes_cursor=template.uses(CURSOR))
            listed, numbered = _split_pages(values, pages, shard)
        downloads = _downloads(values, extractor)
        sitemap, login_url = values.get("sitemap", ""), values.get("login_url", "")
        login = table(values, "login")
        texts = [*template.texts, sitemap, login_url, *map(with_dollars, login.values())]
        return cls(
            values=values,
            recipe=recipe,
            settings=settings,
            url=template.url,
            file=values.get("file", ""),
            sitemap=sitemap,
            inputs=values.get("inputs", ""),
            template=template,
            each=each,
            variables=set(ENVIRONMENT.findall(" ".join(texts))),
            secrets=lifted.secrets,
            hosts=read_hosts(values.get("hosts", [])),
            submit=values.get("submit", ""),
            login_url=login_url,
            login=login,
            cookies=values.get("cookies", ""),
            listed=listed,
            numbered=numbered,
            shard=shard,
            extractor=extractor,
            finds_items=values.get("items") == "auto",
            finds_follow=values.get("follow") == "auto",
            finds_types="types" in values,
            finds_next=values.get("next") == "auto",
            finds_total="total" not in values,
            has_next="next" in values,
            cursor_parameter=values.get("cursor", ""),
            render=values.get("render", ""),
            carry=carry,
            downloads=downloads,
            key=values.get("key", []),
            ignore=values.get("ignore", []),
            stops_at_known="stop" in values,
            keeps_text="keep" in values,
            encoding=values.get("encoding"),
        )

    @property
    def has_pages(self) -> bool:
        return "pages" in self.values

    @property
    def has_searches(self) -> bool:
        return bool(self.each or self.inputs)

    @property
    def has_categories(self) -> bool:
        return self.extractor.lists is not None

    @property
    def has_many_lists(self) -> bool:
        """Among many, one that finds nothing is no failure."""
        return self.has_searches or self.has_categories

    @property
    def has_sessions(self) -> bool:
        """A site may keep a search in the session, so each search gets its own."""
        return self.has_searches and not (self.has_categories or self.is_signed_in)

    @property
    def is_signed_in(self) -> bool:
        return bool(self.login_url or self.cookies)

    @property
    def takes_turns(self) -> bool:
        """Searches that must share the user's session go one after another."""
        is_shared = self.is_signed_in or "cookie" in map(str.lower, self.template.headers)
        has_steps = self.has_next or self.submit or self.template.form
        return bool(is_shared and has_steps and self.has_searches and not self.has_categories)

    @property
    def first_kind(self) -> Kind:
        """What the source's own tasks are."""
        return Kind.FORM if self.submit else Kind.CATEGORIES if self.has_categories else Kind.LIST

    def list_name(self, url: str, number: int | None) -> str:
        """Name the list that begins at a URL, if the run has one for each of its start URLs."""
        return url if number is None and (self.has_pages or not self.url) else ""


def _check_combination(values: Values, template: Template, each: dict[str, list[str]]) -> None:
    sources = [name for name in SOURCES if name in values]
    if len(sources) > 1:
        raise UsageError(f"Give one source, not both {sources[0]} and {sources[1]}.")
    for name in values:
        needed = NEEDS.get(name.partition(".")[0], ())
        if needed and values.keys().isdisjoint(needed):
            raise UsageError(f"{name} needs {' or '.join(needed)} as well.")
    for name in values.keys() & {"sitemap", "login_url"}:
        if problem := url_problem(values[name]):
            raise UsageError(f"{name}: {without_password(values[name])!r} {problem}.")
    if "login_url" in values and not table(values, "login"):
        raise UsageError("login_url needs login.NAME=VALUE for its fields; `inspect` lists them.")
    if "submit" in values:
        _check_submit(values, template)
    # Which names are columns of `inputs` shows only once the file is open.
    columns = template.mentions() - {PAGE, CURSOR} if "inputs" in values else ()
    check_template(template.knowing(columns), each)
    if template.uses(PAGE) != ("pages" in values):
        raise UsageError(
            "pages needs {page} in the url, json or form, where the number goes."
            if "pages" in values
            else "The request has {page}, so give pages too, such as -a pages=1-200."
        )
    if template.uses(CURSOR) and "url" not in values:
        raise UsageError("{cursor} needs url as well; with a file, use cursor=NAME.")
    if template.uses(CURSOR) and {"pages", "cursor", "lists"} & values.keys():
        raise UsageError("{cursor} pages the list by itself; leave out pages, cursor and lists.")
    if values.get("next") == "auto" and ("cursor" in values or template.uses(CURSOR)):
        raise UsageError("With cursor, next must select the cursor's value in the JSON.")
    if values.get("keep", "text") != "text":
        raise UsageError(f"keep: {values['keep']!r} cannot be kept; write keep=text.")
    if values.get("types", "auto") != "auto":
        raise UsageError("types can only be auto. For one column, write type.NAME=number.")
    if values.get("render", "auto") not in ("auto", "always"):
        raise UsageError(f"render: {values['render']!r} is neither auto nor always.")
    if values.get("stop", "known") != "known":
        raise UsageError(f"stop: {values['stop']!r} is no way to stop; write stop=known.")
    for name in ("encoding", "file_encoding"):
        try:
            codecs.lookup(values.get(name, "utf-8"))
            "".encode(values.get(name, "utf-8"))
        except LookupError:
            raise UsageError(f"{name}: there is no encoding {values[name]!r}.") from None


def _check_submit(values: Values, template: Template) -> None:
    for name in sorted(values.keys() & {"json", "pages", "lists"} | {CURSOR} & template.mentions()):
        raise UsageError(f"submit sends a page's own form, and next pages it; leave out {name}.")
    if values["submit"] != "auto":
        with as_usage_error():
            Selector.parse("submit", values["submit"])


def _split_pages(values: Values, pages: Pages, shard: Shard) -> tuple[Pages, Pages]:
    """Return the numbers that are all fetched, and those followed until the list ends."""
    has_searches = bool(table(values, "each")) or "inputs" in values
    is_sharded = shard.of > 1 and not has_searches
    clashes = {"next": "next" in values, "shard": is_sharded, "lists": "lists" in values}
    for name, is_given in clashes.items():
        if pages.open_from and is_given:
            raise UsageError(f"An open range is followed page by page; it cannot go with {name}.")
    has_total = values.get("total", "none") != "none"
    can_end = has_searches or has_total or {"more", "empty", "stop"} & values.keys()
    if can_end and not any(clashes.values()):
        return Pages(()), pages.rising()
    return Pages((pages.rising() if pages.open_from else pages).ranges), Pages((), pages.open_from)


def _extractor(values: Values, *, takes_cursor: bool) -> Extractor:
    def selector(name: str) -> Selector | None:
        return Selector.parse(name, values[name]) if name in values else None

    def marker(name: str) -> Field | None:
        return Field.parse(f".{name}", values[name]) if selector(name) else None

    def fields(prefix: str) -> tuple[Field, ...]:
        specs = table(values, prefix).items()
        return tuple(Field.parse(f"{prefix}.{n}", spec, types.get(n)) for n, spec in specs)

    items = selector("items")
    # Until items=auto has chosen, a type may be for any column.
    takes_whole = bool(items) and (
        "auto" in (values["items"], values.get("follow")) or not table(values, "field")
    )
    types = declared_types(values, items if takes_whole else None)
    return Extractor(
        items=items,
        key_types=tuple(types.items()) if takes_whole else (),
        fields=fields("field"),
        follow=None if values.get("follow") == "auto" else selector("follow"),
        details=fields("detail"),
        next=None if values.get("next") == "auto" else selector("next"),
        more=marker("more"),
        total=None if values.get("total") == "none" else marker("total"),
        empty=marker("empty"),
        cursor=marker("next") if takes_cursor else None,
        lists=selector("lists"),
    )


def _downloads(values: Values, extractor: Extractor) -> list[str]:
    known = [*values.get("carry", ()), *(f.name for f in (*extractor.fields, *extractor.details))]
    given: Sequence[str] = values.get("download", ())
    names = [name.removeprefix("field.").removeprefix("detail.") for name in given]
    for name in names:
        if name not in known and (extractor.fields or not extractor.items):
            hint = did_you_mean(name, known) if known else f"give field.{name}=SELECTOR too."
            raise UsageError(f"download: there is no field {name!r}; {hint}")
        if f"{name}_file" in known:
            raise UsageError(f"download={name} fills {name}_file; give that field another name.")
    return names
