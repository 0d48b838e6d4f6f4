import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, starmap
from pathlib import Path
from typing import Any

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from crawler.commands import exit_on_signals, one_line_errors
from crawler.common import exit_codes
from crawler.common.text import counted
from crawler.export import ExportError, databases, spreadsheets
from crawler.export.lines import read_objects, write_json, write_jsonl
from crawler.fleet.copies import is_published_job, latest_table
from crawler.fleet.results import ResultsError
from crawler.ledger import folder

WRITERS = {
    ".csv": spreadsheets.write_csv,
    ".xlsx": spreadsheets.write_xlsx,
    ".json": write_json,
    ".jsonl": write_jsonl,
    ".sqlite": databases.write_sqlite,
    ".parquet": databases.write_parquet,
}
_LEFTOVER = re.compile(rf"\.(?:export|.+(?:{'|'.join(WRITERS)}))\.(\d{{1,9}})\.tmp", re.IGNORECASE)


class Command(ScrapyCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[options] <file> [<folder> ...]"

    def short_desc(self) -> str:
        return f"Write the run's items as {', '.join(WRITERS)}"

    def long_desc(self) -> str:
        return (
            f"{self.short_desc()}. The run is the one in this folder, or in -s OUTPUT_DIR=… "
            "The runs of several folders become one table. RESULTS/JOB of a schedule stands for "
            "the shards of the job's latest whole run."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--changes", action="store_true", help="write what is new, changed or gone instead"
        )

    @one_line_errors
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings
        if not args or (target := Path(args[0])).suffix.lower() not in WRITERS:
            raise UsageError(f"Name one file to write, ending in {', '.join(WRITERS)}.")
        named = args[1:] or [self.settings["OUTPUT_DIR"] or "."]
        exit_on_signals("The export was interrupted; run it again.")
        try:
            with _scratch_beside(target) as scratch:
                self._export(target, _places(named, scratch), opts.changes)
        except ResultsError as error:
            raise UsageError(str(error)) from None
        except (ExportError, OSError) as error:
            sys.unraisablehook = lambda _: None  # A writer that failed complains again when freed.
            cause = getattr(error, "strerror", error)
            raise UsageError(f"Cannot write {target}: {cause}") from None

    def _export(self, target: Path, places: dict[Path, str], wants_changes: bool) -> None:
        from crawler.changes.differences import as_table_row  # Only an export should pay for it.

        # A crawl may still be adding to its file.
        sizes = {place / folder.ITEMS: _size_of_items(place) for place in places}
        if wants_changes:
            sizes = {p / folder.CHANGES: _size_of_changes(p, run) for p, run in places.items()}
        if _is_a_runs_file(target.resolve(), places):
            raise UsageError(f"{target} is one of the run's own files; choose another name.")
        if not (wants_changes or any(sizes.values())) and target.exists():
            raise UsageError(f"The run has no items, so {target} is left as it is.")
        summaries = {place: _summary(place) for place in places}

        def items() -> Iterator[dict[str, Any]]:
            lines = chain.from_iterable(starmap(read_objects, sizes.items()))
            return map(as_table_row, lines) if wants_changes else lines

        types = {k: v for s in summaries.values() for k, v in s.get("column_types", {}).items()}
        if wants_changes:
            types |= {f"{name}_was": kind for name, kind in types.items()}
        if (write := WRITERS[target.suffix.lower()]) is databases.write_sqlite:
            databases.check_replaceable(target)
        with folder.replacing(target) as file:
            write(items, file, types)
        written = counted(sum(1 for _ in items()), "change" if wants_changes else "item")
        print(f"Wrote {written} to {target}")
        for place, summary in summaries.items():
            if caveat := _caveat(summary):
                print(f"{places[place]} {caveat}")


def _places(named: list[str], scratch: Path) -> dict[Path, str]:
    """Return the folders of the runs, and what to call each."""
    places: dict[Path, str] = {}
    for name in dict.fromkeys(named):
        if is_published_job(name):
            shards, about = latest_table(name, Path(tempfile.mkdtemp(dir=scratch)))
            places |= {place: f"Shard {shard}" for shard, place in shards.items()}
            print(about)
        else:
            place = Path(name).expanduser().resolve()
            places[place] = f"The run in {place}" if len(named) > 1 else "The run"
    return places


def _caveat(summary: dict[str, Any]) -> str | None:
    if summary.get("exit_code") not in (exit_codes.DONE, exit_codes.BAD_END):
        return "is unfinished, so there may be more items to come."
    if summary.get("incomplete"):
        command = summary["next_command"]
        return f"is short. {summary['verdict']}." + (f" Try: {command}" if command else "")
    if failed := summary.get("failed"):
        return f"has {counted(failed, 'failed URL')}, so rows may be missing."
    return None


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    """Keep the writers' own temporary files where the next export finds them, if this is killed."""
    place = target.resolve().parent
    for path in place.glob(".*.tmp"):
        if (left := _LEFTOVER.fullmatch(path.name)) and not _is_running(int(left[1])):
            with suppress(OSError):
                (shutil.rmtree if path.is_dir() else os.unlink)(path)
    scratch = place / f".export.{os.getpid()}.tmp"
    scratch.mkdir(exist_ok=True)
    tempfile.tempdir = str(scratch)
    try:
        yield scratch
    finally:
        tempfile.tempdir = None
        shutil.rmtree(scratch, ignore_errors=True)


def _is_running(pid: int) -> bool:
    if os.name == "posix":  # On Windows, this signal would end the process.
        try:
            os.kill(pid, 0)
        except OSError as error:
            return not isinstance(error, ProcessLookupError)
    return True


def _size_of_items(place: Path) -> int:
    if not (source := place / folder.ITEMS).is_file():
        raise UsageError(f"There is no {source}; crawl first, or name the run's folder.")
    return source.stat().st_size


def _size_of_changes(place: Path, run: str) -> int:
    if not (source := place / folder.CHANGES).is_file():
        raise UsageError(f"{run} has no {folder.CHANGES}; it takes a finished crawl with -a key=…")
    return source.stat().st_size


def _is_a_runs_file(path: Path, places: Collection[Path]) -> bool:
    is_in_a_run = path.parent in places or path.with_name(folder.LEDGER).exists()
    is_optional = path.name in folder.OPTIONAL_FILES and folder.looks_like_ours(path)
    is_linked = any((p / name).resolve() == path for p in places for name in folder.ALL_FILES)
    return is_linked or (is_in_a_run and (path.name in folder.ALL_FILES or is_optional))


def _summary(place: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((place / folder.SUMMARY).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
