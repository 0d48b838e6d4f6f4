"""A job's `keep_runs` and `keep_pages`: on each node, and in `results`."""

from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from crawler.fleet.copies import PUBLISHED_AS, set_aside
from crawler.fleet.job_id import JobId
from crawler.fleet.results import TOLD, JobRun, Results
from crawler.fleet.series import Series, runs_beside
from crawler.ledger import folder
from crawler.ledger.folder import history_of, is_finished


class Keep(NamedTuple):
    """None keeps all."""

    runs: int | None  # Earlier ones.
    pages: int | None  # Of so many runs, the latest among them.


def prune_pages(place: Path, job: JobId, keep: int, spared: Path | None) -> None:
    """Leave the pages of the last `keep` finished runs, of which the one in `place` is one."""
    for run in [*runs_beside(place, job), *history_of(place)]:
        pages = run / folder.PAGES
        if not pages.exists() or Series.of_run(run).series != job.series:
            continue
        if keep > 1:
            keep -= is_finished(run)
        elif folder.looks_like_ours(pages) and not (spared and spared.resolve() == run.resolve()):
            with suppress(folder.InUse):
                lock = folder.FolderLock(run)
                try:
                    pages.unlink()
                finally:
                    lock.release()


def prune_runs(place: Path, job: JobId, keep: int, needed: Collection[Path]) -> None:
    """Leave `keep` earlier runs, and those that are `needed` to compare with."""
    for run in runs_beside(place, job)[keep:]:
        if run.resolve() not in needed:
            (run / PUBLISHED_AS).unlink(missing_ok=True)
            folder.delete_run(run)
            folder.delete_run(set_aside(run))


def prune_results(results: Results, latest: JobRun, keep: Keep) -> None:
    """`latest` is whole. A run stays for as long as its news is untold."""
    if keep.pages:
        for run in islice(results.whole_runs(before=latest.name), keep.pages - 1, None):
            pages = (f"{run.name}/{part.upload}/{folder.PAGES}" for part in run.parts)
            if not (found := list(filter(results.has, pages))):
                break
            for path in found:
                results.remove(path)
    if keep.runs is not None:
        earlier = results.whole_runs(before=latest.name)
        kept = [latest, *islice(earlier, max(keep.runs, not latest.is_settled))]
        if not _has_rows(kept):  # After an outage, the next run needs the columns from before it.
            kept += islice((run for run in earlier if _has_rows([run])), 1)
        names = results.names()
        told = next((name for name in names if results.has(f"{name}/{TOLD}")), "")
        for name in names:
            if name < kept[-1].name and name <= told:
                results.remove_run(name)


def _has_rows(runs: list[JobRun]) -> bool:
    return any(part.totals.items for run in runs for part in run.table)
