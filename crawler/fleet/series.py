"""The earlier runs of a scheduled job, as its node has them. Each shard has a series of its own."""

from contextlib import suppress
from pathlib import Path

from crawler.fleet.job_id import JobId
from crawler.ledger import folder
from crawler.ledger.folder import history_of, is_finished
from crawler.ledger.records import Note, Record


class Series(Record):
    series = Note("")  # Of a scheduled run: its job and shard.


def previous_run(place: Path, job: JobId) -> Path | None:
    return next(filter(is_finished, _beside(place, job)), None)


def prune_pages(place: Path, job: JobId, keep: int, spared: Path | None) -> None:
    """Leave the pages of the last `keep` finished runs, of which the one in `place` is one."""
    for run in [*_beside(place, job), *history_of(place)]:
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


def _beside(place: Path, job: JobId) -> list[Path]:
    """Newest first."""
    runs = ((JobId.parse(run.name), run) for run in place.parent.glob(f"{job.name}-*"))
    earlier = (run for id, run in runs if id and id.series == job.series and id.run < job.run)
    return sorted(earlier, reverse=True)
