"""A run on disk: begun, resumed or continued by `retry`, and committed in batches."""

import json
import logging
import os
import sqlite3
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from scrapy.exceptions import UsageError

from crawler.common.text import iso_time
from crawler.ledger import folder
from crawler.ledger.claim import claim_folder, refuse_foreign_files
from crawler.ledger.database import Ledger
from crawler.ledger.failed_file import rewrite_failed
from crawler.ledger.held_file import HeldFile, Tail
from crawler.ledger.journal import Journal, Mark
from crawler.ledger.plan import RunPlan
from crawler.ledger.previous import find_previous
from crawler.ledger.rows import RowKey
from crawler.ledger.schema import LedgerError

logger = logging.getLogger(__name__)

WRITE_ERRORS = (OSError, sqlite3.Error)


class Run:
    """The ledger and the files of one folder, locked and kept in step."""

    keeps_ledger = True

    def __init__(self, plan: RunPlan, queue_for: Callable[[str], str]) -> None:
        """Raises UsageError, with nothing changed, if the folder cannot take this run."""
        self.plan = plan
        self.resumed = False
        self.journals: dict[str, Journal] = {}
        self.feeds: list[HeldFile] = []
        self._committed: dict[str, Mark] = {}
        try:
            with ExitStack() as held:
                claim_folder(plan, held)
                self.ledger = self._open_ledger(held)
                self._open_journals(held)
                self.ledger.begin_attempt(queue_for)
                for path, tail in self.ledger.notes.feed_tails.items():
                    Tail(*tail).complete(Path(path))
                self._note_the_run()
                self.commit()
                self._held = held.pop_all()
        except LedgerError as error:
            raise UsageError(
                f"{plan.ledger} {error}. It is left as it is; move it away or set OUTPUT_DIR."
            ) from None
        except WRITE_ERRORS as error:
            raise UsageError(self.explain(error)) from None

    @property
    def previous(self) -> Path | None:
        """The folder of the previous finished run, if there was one."""
        path = self.ledger.notes.previous
        return self.plan.folder / path if path else None

    @property
    def row_key(self) -> RowKey:
        """A retry has the key of the run that it continues."""
        return RowKey(*self.ledger.notes.row_key or [()])

    def explain(self, error: Exception) -> str:
        """Put one of WRITE_ERRORS into words."""
        place = self.plan.folder
        return f"Cannot write to the folder {place}: {folder.write_problem(place, error)}."

    def append(self, name: str, line: bytes) -> None:
        """Add a line to one of the run's files, at the next commit."""
        if journal := self.journals.get(name):
            journal.append(line)

    def commit(self) -> None:
        """Files first: whatever they hold past the ledger's marks is cut off on resume."""
        if self.ledger.error:
            raise self.ledger.error
        notes = self.ledger.notes
        marks = {journal.path.name: journal.flush() for journal in self.journals.values()}
        if marks != self._committed:
            notes.marks = notes.marks | marks
        tails = {str(Path(feed.name).resolve()): feed.tail() for feed in self.feeds if feed.held}
        if tails or notes.feed_tails:
            notes.feed_tails = tails
        self.ledger.commit()
        self._committed = marks

    def release_feeds(self) -> None:
        """Feeds last: other programs may write to them too, so they cannot be cut back."""
        self.feeds = [feed for feed in self.feeds if not feed.closed]
        for feed in self.feeds:
            feed.release()

    def roll_back(self) -> None:
        with suppress(*WRITE_ERRORS):
            for journal in self.journals.values():
                journal.cut_back(self._committed[journal.path.name])
            self.ledger.rollback()

    def finish(self) -> None:
        self.ledger.notes.finished = True
        self.commit()
        self._replace_failed(self.ledger)

    def close(self) -> None:
        self._held.close()

    def _open_ledger(self, held: ExitStack) -> Ledger:
        plan = self.plan
        earlier = Ledger(plan.ledger) if plan.ledger.exists() else None
        if earlier:
            held.callback(earlier.close)
        # With JOBDIR, the ledger may be that of a run in some other folder.
        ours = earlier if earlier and earlier.notes.folder in (None, self._far_folder()) else None
        refuse_foreign_files(plan, ours)
        if ours and ours.notes.identity:
            finished = ours.notes.finished
            if finished:
                self._replace_failed(ours)
            same = ours.notes.identity == plan.identity
            self.resumed = not finished and same and (plan.resumable or plan.is_retry)
            if plan.is_retry and not finished and not same:
                raise UsageError(
                    f"The run in {plan.folder.resolve()} is unfinished. Finish it first: "
                    + ours.notes.command
                )
            if self.resumed or plan.is_retry:
                return ours
        started_at, practice = self._earlier_run(ours)
        if started_at and plan.practice and not practice and not plan.is_retry:
            raise UsageError(
                f"{plan.folder.resolve()} holds a real run, which the practice crawl will not "
                "move. Give a source (-a url=… or -a file=…), or set OUTPUT_DIR."
            )
        if earlier:
            earlier.close()
        if (earlier or started_at) and not (plan.is_retry and not earlier):
            moved = folder.move_to_history(
                plan.folder, plan.ledger if earlier else None, started_at or iso_time()
            )
            logger.info("The earlier run's files are now in %s.", moved)
        ledger = Ledger(plan.ledger)
        held.callback(ledger.close)
        return ledger

    def _far_folder(self) -> str | None:
        """The folder's path if the ledger is elsewhere. Otherwise the folder is free to move."""
        place = self.plan.folder.resolve()
        return None if self.plan.ledger.parent.resolve() == place else str(place)

    def _earlier_run(self, ledger: Ledger | None) -> tuple[str | None, bool]:
        """Return when the folder's run began, and whether it was for practice."""
        if ledger:
            return ledger.notes.started_at, ledger.notes.practice
        with suppress(OSError, ValueError, KeyError):
            summary = json.loads((self.plan.folder / folder.SUMMARY).read_bytes())
            return summary["started_at"], summary["practice"]
        present = any((self.plan.folder / name).exists() for name in folder.ALL_FILES)
        return iso_time() if present else None, False

    def _open_journals(self, held: ExitStack) -> None:
        marks = {name: Mark(*mark) for name, mark in self.ledger.notes.marks.items()}
        names = {name: name for name in (folder.OK, folder.SKIPPED, folder.ITEMS)}
        names[folder.FAILED] = folder.STAGED if self.plan.is_retry else folder.FAILED
        if self.plan.keeps_pages:
            names[folder.PAGES] = folder.PAGES
            if not (self.plan.folder / folder.PAGES).exists():  # It may be deleted to save room.
                marks.pop(folder.PAGES, None)
        paths = {role: self.plan.folder / name for role, name in names.items()}
        for path in paths.values():
            if self.resumed and not marks.get(path.name, Mark()).fits(path):
                raise UsageError(
                    f"{path.resolve()} has changed since the run stopped, so it cannot resume. "
                    "Put the file back, or start afresh with -s RESUME=False."
                )
        for role, path in paths.items():
            mark = marks.get(path.name, Mark()) if self.resumed else None
            journal = Journal(path, mark, 0o600 if role == folder.FAILED else 0o666)
            self.journals[role] = journal
            held.callback(journal.close)

    def _note_the_run(self) -> None:
        ledger, plan = self.ledger, self.plan
        if not ledger.notes.started_at:
            ledger.notes.started_at = iso_time()
            ledger.notes.spider = plan.spider
            ledger.notes.source = plan.source
            ledger.notes.practice = plan.practice
            ledger.notes.column_types = plan.column_types
            ledger.notes.folder = self._far_folder()
            if previous := find_previous(plan.folder, plan.previous_folder):
                ledger.notes.previous = os.path.relpath(previous.resolve(), plan.folder.resolve())
            elif plan.previous_folder:
                logger.warning("PREVIOUS_DIR holds no finished run, so this is a first run.")
        if not self.resumed:
            ledger.notes.identity = plan.identity
            ledger.notes.finished = False
            ledger.notes.first_attempt = ledger.attempt
        if plan.row_key:
            ledger.notes.row_key = list(plan.row_key)
        ledger.notes.command = plan.shown(plan.command)
        if plan.rewrites:
            ledger.notes.rewrites = str(plan.rewrites.resolve())

    def _replace_failed(self, ledger: Ledger) -> None:
        """End a retry. If this is interrupted, the next command in the folder completes it."""
        staged = self.plan.folder / folder.STAGED
        if not staged.exists():
            return
        targets = {(self.plan.folder / folder.FAILED).resolve()}
        if (given := ledger.notes.rewrites) and Path(given).exists():
            targets.add(Path(given))
        for target in targets:
            rewrite_failed(target, staged, ledger.is_settled)
        # Only bad lines may be left, and nothing in them shows whose the file is.
        ledger.notes.failed_mark = Mark.of(self.plan.folder / folder.FAILED)
        ledger.notes.rewrites = None
        ledger.commit()
        if journal := self.journals.get(folder.FAILED):
            journal.close()
        staged.unlink()
