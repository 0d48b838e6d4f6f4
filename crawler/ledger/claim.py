"""Whether a run may have a folder: it is not in use, and holds nobody else's files."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from scrapy.exceptions import UsageError

from crawler.ledger import folder
from crawler.ledger.database import Ledger
from crawler.ledger.failed_file import may_be_edited_copy
from crawler.ledger.journal import Mark
from crawler.ledger.plan import RunPlan, digest_of
from crawler.ledger.schema import peek_at_note
from crawler.ledger.swap import complete_swap


def claim_folder(plan: RunPlan, held: ExitStack) -> None:
    """Lock the plan's folder. If it may move, that becomes the first one that is free."""
    if plan.may_move:
        for place in _candidates(plan):
            with suppress(folder.InUse):
                held.callback(folder.FolderLock(place).release)
                plan.folder = place
                break
    else:
        held.callback(folder.FolderLock(plan.folder).release)
    if plan.job_folder and plan.job_folder.resolve() != plan.folder.resolve():
        held.callback(folder.FolderLock(plan.job_folder).release)
    complete_swap(plan)


def refuse_foreign_files(plan: RunPlan, ledger: Ledger | None) -> None:
    """Raise UsageError if a file of another program has one of our names."""
    place = plan.folder
    for path in (place / name for name in plan.file_names):
        is_given = plan.rewrites and path.resolve() == plan.rewrites.resolve()
        if not path.exists() or is_given or _is_ours(path, ledger):
            continue
        if not ledger and folder.looks_like_ours(place / folder.OK):
            raise UsageError(
                f"{place.resolve()} holds a run whose ledger is not at {plan.ledger}. "
                "Give the JOBDIR that it had, if any, or set OUTPUT_DIR."
            )
        if ledger and path.name == folder.ITEMS and ledger.notes.tallies.get("items"):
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


def _candidates(plan: RunPlan) -> Iterator[Path]:
    """A run resumes where it stopped, and leaves other unfinished runs where they are."""
    name = f"{plan.spider}-{digest_of(plan.secrets.hide_in(plan.arguments))[:8]}"
    is_default = plan.folder == plan.default_folder
    own = (plan.folder.parent if is_default else plan.folder) / name
    if _unfinished_in(own) == plan.identity:
        yield own
    others = (own.with_name(f"{name}-{number}") for number in itertools.count(2))
    for place in itertools.chain([plan.folder, own], others):
        is_chosen = place == plan.folder and not is_default
        if is_chosen or _unfinished_in(place) in (None, plan.identity):
            yield place


def _unfinished_in(place: Path) -> str | None:
    """Return the identity of the folder's run, if it has not reached its end."""
    ledger = place / folder.LEDGER
    return None if peek_at_note(ledger, "finished") else peek_at_note(ledger, "identity")


def _is_ours(path: Path, ledger: Ledger | None) -> bool:
    if folder.looks_like_ours(path):
        return True
    if not (path.is_file() and path.suffix == ".jsonl"):
        return False
    if ledger is None:
        is_empty_failures = path.name == folder.FAILED and not path.stat().st_size
        return is_empty_failures or folder.looks_like_ours(path.with_name(folder.SUMMARY))
    notes = ledger.notes
    mark = Mark(*notes.marks.get(path.name, ()))
    if not (path.stat().st_size and notes.finished) or mark.begins(path):
        return True  # If it was edited, a resume says so.
    is_as_retry_left_it = Mark.of(path)[:2] == Mark(*notes.failed_mark or ())[:2]
    return path.name == folder.FAILED and (is_as_retry_left_it or may_be_edited_copy(path))
