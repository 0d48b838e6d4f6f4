"""The earlier runs of a scheduled job, as its node has them. Each shard has a series of its own."""

from pathlib import Path

from scrapy.exceptions import UsageError

from crawler.fleet.copies import fetch_previous
from crawler.fleet.job_id import JobId
from crawler.fleet.results import Results, ResultsError
from crawler.ledger.folder import is_finished
from crawler.ledger.records import Note, Record


class Series(Record):
    series = Note("")  # Of a scheduled run: its job and shard.


def previous_run(place: Path, job: JobId) -> Path | None:
    return next(filter(is_finished, runs_beside(place, job)), None)


def previous_anywhere(place: Path, job: JobId, results: str) -> Path | None:
    """Until `results` has a whole run, those from before it was set go on. Raises UsageError."""
    try:
        published = Results.of_job(results, job.name)
        if fetched := fetch_previous(published, job, place.parent):
            return fetched
        first = job._replace(run=min(published.names()))
    except (ResultsError, OSError) as error:
        raise UsageError(f"results: {error}") from None
    return previous_run(place, first)


def runs_beside(place: Path, job: JobId) -> list[Path]:
    """Newest first."""
    runs = ((JobId.parse(run.name), run) for run in place.parent.glob(f"{job.name}-*"))
    earlier = (run for id, run in runs if id and id.series == job.series and id.run < job.run)
    return sorted(earlier, reverse=True)
