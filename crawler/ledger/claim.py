"""Taking a folder: it is not in use, and holds nobody else's files. And replacing its files."""

import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from scrapy.exceptions import UsageError

from crawler.ledger import folder
from crawler.ledger.database import Ledger
from crawler.ledger.failed_file import may_be_edited_copy
from crawler.ledger.journal import Mark
from crawler.ledger.plan import Place, Work, digest_of
from crawler.ledger.records import RunRecord
from crawler.secrets.hiding import Secrets


def claim_folder(place: Place, held: ExitStack) -> None:
    held.callback(folder.FolderLock(place.folder).release)
    if place.job_folder and place.job_folder.resolve() != place.folder.resolve():
        held.callback(folder.FolderLock(place.job_folder).release)
    complete_swap(place)


def claim_free_folder(work: Work, place: Place, secrets: Secrets, held: ExitStack) -> Place:
    """Take the place's folder, or else the first one beside it that no other run has."""
    for path in _candidates(work, place, secrets):
        with suppress(folder.InUse):
            claim_folder(replace(place, folder=path, job_folder=None), held)
            break
    if place.job_folder and place.job_folder.resolve() != path.resolve():
        held.callback(folder.FolderLock(place.job_folder).release)
    return replace(place, folder=path)


def refuse_foreign_files(work: Work, place: Place, ledger: Ledger | None) -> None:
    """Raise UsageError if a file of another program has one of our names."""
    for path in (place.folder / name for name in place.file_names(work)):
        is_given = work.rewrites and path.resolve() == work.rewrites.resolve()
        if not path.exists() or is_given or _is_ours(path, ledger):
            continue
        if not ledger and folder.looks_like_ours(place.folder / folder.OK):
            raise UsageError(
                f"{place.folder.resolve()} holds a run whose ledger is not at {place.ledger}. "
                "Give the JOBDIR that it had, if any, or set OUTPUT_DIR."
            )
        if ledger and path.name == folder.ITEMS and ledger.run.tallies.get("items"):
            raise UsageError(
                f"{path.resolve()} has changed since the earlier run wrote it, or was not written "
                "by polite-crawler. Move it, or set OUTPUT_DIR."
            )
        raise not_ours(path)


def not_ours(path: Path) -> UsageError:
    return UsageError(
        f"{path.resolve()} was not written by polite-crawler, and this run needs the name. "
        "Move it, or set OUTPUT_DIR."
    )


def _candidates(work: Work, place: Place, secrets: Secrets) -> Iterator[Path]:
    """A run resumes where it stopped, and leaves other unfinished runs where they are."""
    name = f"{work.spider}-{digest_of(secrets.hide_in(work.arguments))[:8]}"
    is_default = place.folder == work.default_folder
    own = (place.folder.parent if is_default else place.folder) / name
    if _unfinished_in(own) == work.identity:
        yield own
    others = (own.with_name(f"{name}-{number}") for number in itertools.count(2))
    for path in itertools.chain([place.folder, own], others):
        is_chosen = path == place.folder and not is_default
        if is_chosen or _unfinished_in(path) in ("", work.identity):
            yield path


def _unfinished_in(path: Path) -> str:
    """Return the identity of the folder's run, if it has not reached its end."""
    return "" if (run := RunRecord.of_run(path)).finished else run.identity


def _is_ours(path: Path, ledger: Ledger | None) -> bool:
    if folder.looks_like_ours(path):
        return True
    if not (path.is_file() and path.suffix == ".jsonl"):
        return False
    if ledger is None:
        is_empty_failures = path.name == folder.FAILED and not path.stat().st_size
        return is_empty_failures or folder.looks_like_ours(path.with_name(folder.SUMMARY))
    run = ledger.run
    mark = Mark(*run.marks.get(path.name, ()))
    if not (path.stat().st_size and run.finished) or mark.begins(path):
        return True  # If it was edited, a resume says so.
    is_as_retry_left_it = Mark.of(path)[:2] == Mark(*run.failed_mark or ())[:2]
    return path.name == folder.FAILED and (is_as_retry_left_it or may_be_edited_copy(path))


DRAFT, READY = ".polite-crawler-draft", ".polite-crawler-ready"


@contextmanager
def swapping(place: Place) -> Iterator[Path]:
    """Yield a draft folder, whose files then replace the run's all together.

    Renaming that folder is the commit. If the files are not all moved out of it then, the next
    command to claim the run moves the rest. After an exception, the run is as it was.
    """
    draft = place.folder / DRAFT
    shutil.rmtree(draft, ignore_errors=True)  # A kill may have left it.
    try:
        draft.mkdir()
        yield draft
        for path in draft.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        if place.job_folder:  # It may be on another disk, and that may be full.
            shutil.move(draft / folder.LEDGER, _next_ledger(place))
        draft.rename(place.folder / READY)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        complete_swap(place)


def complete_swap(place: Place) -> None:
    if not (ready := place.folder / READY).is_dir():
        return
    for name in (*folder.ALL_FILES, *folder.OPTIONAL_FILES):
        if (ready / name).exists():
            (ready / name).replace(place.folder / name)
    for ledger in (ready / folder.LEDGER, _next_ledger(place)):
        if ledger.exists():
            for suffix in ("-wal", "-shm"):
                Path(f"{place.ledger}{suffix}").unlink(missing_ok=True)
            ledger.replace(place.ledger)
            break
    shutil.rmtree(ready)


def _next_ledger(place: Place) -> Path:
    return place.ledger.with_name(f".{folder.LEDGER}.next")
