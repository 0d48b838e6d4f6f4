"""Replaces a run's files all together.

They are written in a draft folder, and renaming that folder is the commit. If the files are not
all moved out of it then, the next command to claim the run moves the rest.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crawler.ledger import folder
from crawler.ledger.plan import RunPlan

DRAFT, READY = ".polite-crawler-draft", ".polite-crawler-ready"


@contextmanager
def swapping(plan: RunPlan) -> Iterator[Path]:
    """Yield the draft folder. After an exception, the run is as it was."""
    draft = plan.folder / DRAFT
    shutil.rmtree(draft, ignore_errors=True)  # A kill may have left it.
    try:
        draft.mkdir()
        yield draft
        for path in draft.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        if plan.job_folder:  # It may be on another disk, and that may be full.
            shutil.move(draft / folder.LEDGER, _next_ledger(plan))
        draft.rename(plan.folder / READY)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        complete_swap(plan)


def complete_swap(plan: RunPlan) -> None:
    if not (ready := plan.folder / READY).is_dir():
        return
    for name in (*folder.ALL_FILES, *folder.OPTIONAL_FILES):
        if (ready / name).exists():
            (ready / name).replace(plan.folder / name)
    for ledger in (ready / folder.LEDGER, _next_ledger(plan)):
        if ledger.exists():
            for suffix in ("-wal", "-shm"):
                Path(f"{plan.ledger}{suffix}").unlink(missing_ok=True)
            ledger.replace(plan.ledger)
            break
    shutil.rmtree(ready)


def _next_ledger(plan: RunPlan) -> Path:
    return plan.ledger.with_name(f".{folder.LEDGER}.next")
