import argparse
import json
import signal
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from crawler.commands import one_line_errors
from crawler.common import exit_codes
from crawler.common.text import counted
from crawler.ledger import folder
from crawler.reporting.export import WRITERS, ExportError, write_xlsx


class Command(ScrapyCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[options] <file>"

    def short_desc(self) -> str:
        return "Write the run's items as .csv, .xlsx, .json or .jsonl"

    def long_desc(self) -> str:
        return f"{self.short_desc()}. The run is the one in this folder, or in -s OUTPUT_DIR=…"

    @one_line_errors
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings
        if len(args) != 1 or not (write := WRITERS.get(Path(args[0]).suffix.lower())):
            raise UsageError(f"Name one file to write, ending in {', '.join(WRITERS)}.")
        place, target = Path(self.settings["OUTPUT_DIR"] or ".").expanduser(), Path(args[0])
        source = place / folder.ITEMS
        if not source.is_file():
            raise UsageError(f"There is no {source.resolve()}; crawl first, or set OUTPUT_DIR.")
        if target.resolve() in {(place / name).resolve() for name in folder.ALL_FILES}:
            raise UsageError(f"{target} is one of the run's own files; choose another name.")
        size = source.stat().st_size  # A crawl may still be adding to it.
        if not size and target.exists():
            raise UsageError(f"The run has no items, so {target} is left as it is.")
        summary = _summary(place)
        if write is write_xlsx:
            types = summary.get("column_types", {})
            write = partial(write_xlsx, dates={name for name in types if types[name] == "date"})
        for name in {"SIGINT", "SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
            if signal.getsignal(signal.Signals[name]) != signal.SIG_IGN:  # As under nohup.
                signal.signal(signal.Signals[name], _stop)
        try:
            with folder.replacing(target) as file:
                write(lambda: _items(source, size), file)
        except (ExportError, OSError) as error:
            raise UsageError(
                f"Cannot write {target}: {getattr(error, 'strerror', error)}"
            ) from None
        print(f"Wrote {counted(sum(1 for _ in _items(source, size)), 'item')} to {target}")
        if summary.get("exit_code") not in (exit_codes.DONE, exit_codes.BAD_END):
            print("The run is unfinished, so there may be more items to come.")


def _stop(number: int, frame: object) -> None:
    """Leave by an exception, so that the half-written file is removed."""
    signal.signal(number, signal.SIG_IGN)
    sys.unraisablehook = lambda _: None  # A writer that is left midway complains as it is freed.
    print("The export was interrupted; run it again.", file=sys.stderr)
    sys.exit(exit_codes.UNFINISHED)


def _summary(place: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((place / folder.SUMMARY).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _items(path: Path, size: int) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if (size := size - len(line)) < 0:
                return
            if not line.strip():
                continue
            try:
                item = json.loads(line)
            except (ValueError, RecursionError):
                item = None
            if not isinstance(item, dict):
                raise ExportError(f"line {number} of {path} is not a JSON object")
            yield item
