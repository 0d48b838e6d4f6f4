"""Published runs as folders on this machine: for a shard's next run, and for `export`."""

import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from crawler.common.urls import without_password
from crawler.fleet.job_id import RUN_NAME, JobId
from crawler.fleet.results import JobRun, Part, Results, ResultsError
from crawler.ledger import folder

# In a run's folder. It names the upload, for as long as the folder holds just what that does.
PUBLISHED_AS = ".polite-crawler-published"


def fetch_previous(results: Results, job: JobId, beside: Path) -> Path | None:
    """Return the shard's folder of the job's latest whole run, having fetched it if need be.

    Only a whole run's changes are told, so only such a run is one to compare with.
    """
    if not results.has_run(job.run):
        raise ResultsError(
            f"{results.place} lacks this run, so it is not the place that the scheduler sees. "
            "All nodes must reach the same one."
        )
    folders = []
    for run in results.whole_runs(before=job.run):
        if run.shards != job.shards or not (part := run.best(job.shard)):
            break
        own = Path(part.totals.folder).name
        name = own if JobId.parse(own) else str(job._replace(run=run.name, retry=0))
        folders.append(_copy(results, run, part, beside / name))
        if part.totals.items:  # After an outage, the columns are known from the run before it.
            break
    return next(iter(folders), None)


def _copy(results: Results, run: JobRun, part: Part, place: Path) -> Path:
    with suppress(OSError):
        if (place / PUBLISHED_AS).read_text() == part.upload:
            return place
    if place.exists():  # This node ran the shard too, and came too late.
        shutil.rmtree(set_aside(place), ignore_errors=True)
        place.rename(set_aside(place))
    results.fetch(run.name, part, place)
    (place / PUBLISHED_AS).write_text(part.upload)
    return place


def set_aside(place: Path) -> Path:
    return place.with_name(f"{place.name}.unpublished")


def fetch_table(
    results: Results, run: JobRun, into: Path, names: Collection[str]
) -> dict[int, Path]:
    """Return a folder for each shard of a run, with only the named files."""
    folders = {part.shard: into / f"{run.name}-{part.shard}" for part in run.table}
    for part in run.table:
        results.fetch(run.name, part, folders[part.shard], names)
    return folders


def is_published_job(name: str) -> bool:
    """Tell RESULTS/JOB from the folder of a run."""
    place = Path(name).expanduser()
    has_runs = any(RUN_NAME.fullmatch(path.name) for path in place.glob("2*T*"))
    return "://" in name or (has_runs and not (place / folder.ITEMS).exists())


def latest_table(place: str, into: Path) -> tuple[dict[int, Path], str]:
    """Return the shards of a job's latest whole run, and a sentence on which run that is."""
    results = Results(place)
    if not (run := next(results.whole_runs(), None)):
        why = "it has no run yet, or is not the RESULTS/JOB of a schedule"
        if results.names():
            why = "none of its runs has all its shards"
        raise ResultsError(f"There is no whole run in {without_password(place)}: {why}.")
    later = " A later one lacks shards, so far." * (results.names()[0] != run.name)
    names = (folder.ITEMS, folder.CHANGES, folder.SUMMARY, folder.LEDGER)
    return fetch_table(results, run, into, names), f"The latest whole run is {run.name}.{later}"
