"""A run's folder, as Python sees it."""

import json
import os
import shlex
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from crawler.common import exit_codes
from crawler.common.options import option_text
from crawler.export.lines import read_objects
from crawler.ledger import folder as files
from crawler.ledger.folder import Row
from crawler.ledger.records import RunRecord
from crawler.library.process import run_command
from crawler.secrets.hiding import HIDDEN

if TYPE_CHECKING:
    from pandas import DataFrame

PathLike = str | os.PathLike[str]


class Run:
    """The run in a folder, whether Python or the command line made it."""

    def __init__(self, folder: PathLike, *, settings: Mapping[str, Any] | None = None) -> None:
        """`settings` are for `retry`. By default it has the run's own, except for secrets."""
        self.folder = Path(folder).expanduser().resolve()
        self._settings = dict(settings or {})
        if not (self.folder / files.ITEMS).is_file():
            raise FileNotFoundError(f"{self.folder} holds no run: it has no {files.ITEMS}.")

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds. It is empty until the first attempt has ended."""
        try:
            return dict(json.loads((self.folder / files.SUMMARY).read_bytes()))
        except FileNotFoundError:
            return {}

    @property
    def complete(self) -> bool:
        """Whether no list is incomplete, and nothing is failed or pending."""
        summary = self.summary
        is_clean = summary.get("exit_code") == exit_codes.DONE and not summary["failed"]
        return bool(summary.get("complete", is_clean))

    def rows(self) -> Iterator[Row]:
        """Yield the items one by one, from disk."""
        return self._read(files.ITEMS)

    def failures(self) -> Iterator[Row]:
        """Yield each failed URL, with its `url`, `reason` and `error`."""
        return self._read(files.FAILED)

    def changes(self) -> Iterator[Row]:
        """Yield each row that is new, changed or gone since the previous run."""
        if not (self.folder / files.CHANGES).exists():
            raise ValueError(f"{self!r} has compared no rows: give it a key, and let it finish.")
        return self._read(files.CHANGES)

    def to_pandas(self) -> "DataFrame":
        """Return the rows that there are, with the types of their columns."""
        from crawler.library.frames import to_frame

        types = self.summary.get("column_types") or RunRecord.of_run(self.folder).column_types
        return to_frame(self.rows(), types)

    def export(self, path: PathLike) -> Path:
        """Write the rows in the format that the suffix names, as `scrapy export` does."""
        target = Path(path).expanduser().absolute()
        if run_command(["export", str(target), str(self.folder)]) == exit_codes.UNFINISHED:
            raise RuntimeError(f"The export to {target} was stopped.")
        return target

    def retry(self, *, settings: Mapping[str, Any] | None = None, **arguments: Any) -> Self:
        """Fetch what failed, into this run. `arguments` are those of `retry`, such as `only`."""
        settings = self._recorded_settings() | self._settings | dict(settings or {})
        arguments = {"file": self.folder / files.FAILED} | arguments
        run_spider("retry", arguments, settings | {"OUTPUT_DIR": self.folder, "RESUME": None})
        return self

    def _read(self, name: str) -> Iterator[Row]:
        path = self.folder / name
        return read_objects(path, path.stat().st_size)

    def _recorded_settings(self) -> dict[str, Any]:
        """Without them, a retry might go faster than the crawl was allowed to."""
        words = shlex.split(RunRecord.of_run(self.folder).command)
        parser = ArgumentParser(add_help=False)
        parser.add_argument("-s", "--set", action="append", default=[])
        given = parser.parse_known_args(words)[0].set
        pairs = (word.partition("=") for word in given if HIDDEN not in word)
        return {name: value for name, _, value in pairs}


def run_spider(name: str, arguments: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    """What is None is left out."""
    words = ["crawl", name]
    for option, values in (("-a", arguments), ("-s", settings)):
        for key, value in values.items():
            if "=" in key:
                raise ValueError(f"{key!r} cannot be a name, since it holds '='.")
            if value is not None:
                words += [option, f"{key}={option_text(value)}"]
    run_command(words)
