"""A run on disk: begun, resumed or continued by `retry`, and committed in batches."""

import json
import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from scrapy.exceptions import UsageError

from crawler.common.text import iso_time
from crawler.ledger import folder
from crawler.ledger.claim import claim_folder, claim_free_folder, not_ours, refuse_foreign_files
from crawler.ledger.database import Ledger
from crawler.ledger.failed_file import drop_outdated, may_be_edited_copy, rewrite_failed
from crawler.ledger.folder import find_previous
from crawler.ledger.journal import HeldFile, Journal, Mark, Tail
from crawler.ledger.plan import Command, Place, Work
from crawler.ledger.schema import LedgerError

logger = logging.getLogger(__name__)

WRITE_ERRORS = (OSError, sqlite3.Error)


class Run:
    """The ledger and the files of one folder, locked and kept in step."""

    keeps_ledger = True

    def __init__(
        self, work: Work, place: Place, command: Command, queue_for: Callable[[str], str]
    ) -> None:
        """Raises UsageError, with nothing changed, if the folder cannot take this run."""
        self.work, self.place, self.command = work, place, command
        self.resumed = False
        self.journals: dict[str, Journal] = {}
        self.feeds: list[HeldFile] = []
        self._committed: dict[str, Mark] = {}
        try:
            with ExitStack() as held:
                if work.may_move:
                    self.place = claim_free_folder(work, place, command.secrets, held)
                else:
                    claim_folder(place, held)
                self.final_place = self.place  # Unless this run is a draft of another.
                self.ledger = self._open_ledger(held)
                self._open_journals(held)
                self.ledger.begin_attempt(queue_for)
                for path, tail in self.ledger.run.feed_tails.items():
                    Tail(*tail).complete(Path(path))
                self._note_the_run()
                self.commit()
                self._held = held.pop_all()
        except LedgerError as error:
            raise UsageError(
                f"{self.place.ledger} {error}. It is left as it is; move it away or set OUTPUT_DIR."
            ) from None
        except WRITE_ERRORS as error:
            raise UsageError(self.explain(error)) from None

    @property
    def previous(self) -> Path | None:
        """The folder of the previous finished run, if there was one."""
        path = self.ledger.run.previous
        return self.final_place.folder / path if path else None

    def explain(self, error: Exception) -> str:
        """Put one of WRITE_ERRORS into words."""
        path = self.place.folder
        return f"Cannot write to the folder {path}: {folder.write_problem(path, error)}."

    def append(self, name: str, line: bytes) -> None:
        """Add a line to one of the run's files, at the next commit."""
        if journal := self.journals.get(name):
            journal.append(line)

    def commit(self) -> None:
        """Files first: whatever they hold past the ledger's marks is cut off on resume."""
        if self.ledger.error:
            raise self.ledger.error
        run = self.ledger.run
        marks = {journal.path.name: journal.flush() for journal in self.journals.values()}
        if marks != self._committed:
            run.marks = run.marks | marks
        tails = {str(Path(feed.name).resolve()): feed.tail() for feed in self.feeds if feed.held}
        if tails or run.feed_tails:
            run.feed_tails = tails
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
        self.ledger.run.finished = True
        self.ledger.run.is_unreviewed = self.keeps_ledger
        self.commit()
        self._replace_failed(self.ledger)

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Let the files of the finished run be replaced. The folder stays locked."""
        self.ledger.commit()
        self.ledger.close()
        try:
            yield
        finally:
            self.ledger.reopen(self.place.ledger)
            self.journals = {name: j for name, j in self.journals.items() if name == folder.PAGES}

    def close(self) -> None:
        self._held.close()

    def _open_ledger(self, held: ExitStack) -> Ledger:
        work, place = self.work, self.place
        earlier = Ledger(place.ledger) if place.ledger.exists() else None
        if earlier:
            held.callback(earlier.close)
        # With JOBDIR, the ledger may be that of a run in some other folder.
        ours = earlier if earlier and earlier.run.folder in (None, self._far_folder()) else None
        refuse_foreign_files(work, place, ours)
        if ours and ours.run.identity:
            finished = ours.run.finished
            if finished:
                self._replace_failed(ours)
            same = ours.run.identity == work.identity
            finished &= not (same and ours.run.is_unreviewed)
            self.resumed = not finished and same and (work.is_resumable or work.is_retry)
            if work.is_retry and not finished and not same:
                raise UsageError(
                    f"The run in {place.folder.resolve()} is unfinished. Finish it first: "
                    + ours.run.command
                )
            if self.resumed or work.is_retry:
                return ours
        started_at, practice = self._earlier_run(ours)
        if started_at and work.is_practice and not practice and not work.is_retry:
            raise UsageError(
                f"{place.folder.resolve()} holds a real run, which the practice crawl will not "
                "move. Give a source (-a url=… or -a file=…), or set OUTPUT_DIR."
            )
        if earlier:
            earlier.close()
        if (earlier or started_at) and not (work.is_retry and not earlier):
            moved = folder.move_to_history(
                place.folder, place.ledger if earlier else None, started_at or iso_time()
            )
            logger.info("The earlier run's files are now in %s.", moved)
        ledger = Ledger(place.ledger)
        held.callback(ledger.close)
        return ledger

    def _far_folder(self) -> str | None:
        """The folder's path if the ledger is elsewhere. Otherwise the folder is free to move."""
        place = self.place.folder.resolve()
        return None if self.place.ledger.parent.resolve() == place else str(place)

    def _earlier_run(self, ledger: Ledger | None) -> tuple[str | None, bool]:
        """Return when the folder's run began, and whether it was for practice."""
        if ledger:
            return ledger.run.started_at, ledger.run.practice
        with suppress(OSError, ValueError, KeyError):
            summary = json.loads((self.place.folder / folder.SUMMARY).read_bytes())
            return summary["started_at"], summary["practice"]
        present = any((self.place.folder / name).exists() for name in folder.ALL_FILES)
        return iso_time() if present else None, False

    def _open_journals(self, held: ExitStack) -> None:
        marks = {name: Mark(*mark) for name, mark in self.ledger.run.marks.items()}
        names = {name: name for name in (folder.OK, folder.SKIPPED, folder.ITEMS)}
        names[folder.FAILED] = folder.STAGED if self.work.is_retry else folder.FAILED
        if self.place.keeps_pages:
            names[folder.PAGES] = folder.PAGES
            if not (self.place.folder / folder.PAGES).exists():  # It may be deleted to save room.
                marks.pop(folder.PAGES, None)
        paths = {role: self.place.folder / name for role, name in names.items()}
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
        run, work, place = self.ledger.run, self.work, self.place
        if not run.started_at:
            run.started_at = iso_time()
            run.spider = work.spider
            run.source = work.source
            run.practice = work.is_practice
            run.column_types = work.column_types
            run.folder = self._far_folder()
            if previous := find_previous(place.folder, place.previous_folder):
                run.previous = os.path.relpath(previous.resolve(), place.folder.resolve())
            elif place.previous_folder:
                logger.warning("PREVIOUS_DIR holds no finished run, so this is a first run.")
        if not self.resumed:
            run.identity = work.identity
            run.finished = False
            run.first_attempt = self.ledger.attempt
        run.has_files |= work.has_files
        run.command = self.command.shown(self.command.words)
        if work.rewrites:
            run.rewrites = str(work.rewrites.resolve())

    def _replace_failed(self, ledger: Ledger) -> None:
        """End a retry. If this is interrupted, the next command in the folder completes it."""
        staged = self.place.folder / folder.STAGED
        if not staged.exists():
            return
        targets = {(self.place.folder / folder.FAILED).resolve()}
        if (given := ledger.run.rewrites) and Path(given).exists():
            targets.add(Path(given))
        for target in targets:
            rewrite_failed(target, staged, ledger.is_settled)
        # Only bad lines may be left, and nothing in them shows whose the file is.
        ledger.run.failed_mark = Mark.of(self.place.folder / folder.FAILED)
        ledger.run.rewrites = None
        ledger.commit()
        if journal := self.journals.get(folder.FAILED):
            journal.close()
        staged.unlink()


class FailuresOnlyRun(Run):
    """With LEDGER_ENABLED=False. Failures add up over runs, until their requests succeed."""

    keeps_ledger = False

    def close(self) -> None:
        self.journals[folder.FAILED].close()
        for path in filter(None, {self.place.folder / folder.FAILED, self.work.rewrites}):
            with suppress(*WRITE_ERRORS):  # An outdated line costs one request.
                drop_outdated(path, self.ledger.is_settled)
        super().close()

    def _open_ledger(self, held: ExitStack) -> Ledger:
        ledger = Ledger(None)
        held.callback(ledger.close)
        return ledger

    def _open_journals(self, held: ExitStack) -> None:
        path = self.place.folder / folder.FAILED
        if path.exists() and not (path.is_file() and may_be_edited_copy(path)):
            raise not_ours(path)
        journal = self.journals[folder.FAILED] = Journal(path, None, 0o600)
        held.callback(journal.close)
