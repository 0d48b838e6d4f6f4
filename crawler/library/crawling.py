"""`list_pages` as a function."""

import importlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrapy.exceptions import UsageError

from crawler.common import exit_codes
from crawler.common.options import argument_text
from crawler.common.text import counted
from crawler.common.urls import host_of
from crawler.job.arguments import read_recipe
from crawler.ledger.plan import digest_of
from crawler.library.run import PathLike, Run, run_spider
from crawler.secrets.hiding import Secrets
from crawler.sources.tomlfile import flatten_fields

if TYPE_CHECKING:
    from pandas import DataFrame


class IncompleteTable(Exception):
    """Rows may be missing. `run` has those that were read, and what failed."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.run, self._message = run, _shortfall(run)

    def __str__(self) -> str:
        return self._message


def crawl(
    url: str | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    folder: PathLike | None = None,
    **arguments: Any,
) -> Run:
    """Crawl, with arguments as in a recipe, and return the run, complete or not.

    By default each set of arguments has a folder of its own under `output/`. After an interrupt,
    the same call resumes. Raises ValueError for a bad argument or setting.
    """
    if not isinstance(settings, Mapping | None):
        raise ValueError('settings must be a dict, such as {"THROTTLE_RATE": 5}.')
    settings = dict(settings or {})
    given = flatten_fields({"url": url, **arguments})
    texts = {name: argument_text(name, value) for name, value in given.items() if value is not None}
    all_settings = _recipe(texts)[1] | settings
    if str(all_settings.get("LEDGER_ENABLED")).lower() in ("false", "0"):
        raise ValueError("LEDGER_ENABLED must stay on, or the run would keep no rows.")
    place = Path(folder or all_settings.get("OUTPUT_DIR") or _default_folder(texts))
    place = place.expanduser().absolute()
    run_spider("list_pages", texts, settings | {"OUTPUT_DIR": place})
    return Run(place, settings=settings)


def read_table(
    url: str | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    folder: PathLike | None = None,
    **arguments: Any,
) -> "DataFrame":
    """Return the whole list at `url`, from all its pages, or raise IncompleteTable.

    It takes what `crawl` takes. `items`, `next` and `types` are "auto" unless given; None turns
    one off, and `pages` takes the place of `next`.
    """
    importlib.import_module("crawler.library.frames")  # Without pandas, fail before the crawl.
    given = _recipe(arguments)[0] | arguments
    automatic = {"items", "types"} if given.get("pages") else {"items", "next", "types"}
    arguments |= dict.fromkeys(sorted(automatic - given.keys()), "auto")
    run = crawl(url, settings=settings, folder=folder, **arguments)
    if not run.complete or "robots" in run.summary["skipped_by_reason"]:
        raise IncompleteTable(run)
    return run.to_pandas()


def _recipe(arguments: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the arguments and the settings of the recipe, if one is named."""
    try:
        name = arguments.get("recipe")
        return read_recipe(Path(name).expanduser()) if name else ({}, {})
    except UsageError as error:
        raise ValueError(str(error)) from None


def _default_folder(arguments: dict[str, str]) -> Path:
    host = host_of(arguments.get("url") or arguments.get("sitemap") or "")
    name = re.sub(r"[^\w.-]+", "-", host or "list_pages")[:60]
    return Path("output", f"{name}-{digest_of(Secrets(arguments).hide_in(arguments))[:8]}")


def _shortfall(run: Run) -> str:
    summary = run.summary
    lines = [f"{summary.get('verdict', 'Unfinished')}: {counted(summary.get('items', 0), 'row')}."]
    lines += [each["why"] for each in (summary.get("incomplete") or {}).get("lists", [])[:1]]
    if first := next(run.failures(), None):
        failed = counted(summary.get("failed", 1), "URL")
        lines.append(f"{failed} failed, such as {first['url']}: {first['error']}")
        lines.append("This error's .run.retry() fetches what failed.")
    if forbidden := summary.get("skipped_by_reason", {}).get("robots"):
        lines.append(f"robots.txt forbids {counted(forbidden, 'URL')}.")
    if summary.get("exit_code", exit_codes.UNFINISHED) == exit_codes.UNFINISHED:
        lines.append("The same call goes on from here.")
    return "\n".join([*lines, "For the rows so far, use this error's .run.to_pandas()."])
