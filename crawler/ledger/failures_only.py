"""A run with LEDGER_ENABLED=False: it keeps failed.jsonl, and nothing else."""

from contextlib import ExitStack, suppress

from crawler.ledger import folder
from crawler.ledger.claim import not_ours
from crawler.ledger.database import Ledger
from crawler.ledger.failed_file import drop_outdated, may_be_edited_copy
from crawler.ledger.journal import Journal
from crawler.ledger.run import WRITE_ERRORS, Run


class FailuresOnlyRun(Run):
    """Its ledger is temporary. Failures add up over runs, until their requests succeed."""

    keeps_ledger = False

    def close(self) -> None:
        self.journals[folder.FAILED].close()
        for path in filter(None, {self.plan.folder / folder.FAILED, self.plan.rewrites}):
            with suppress(*WRITE_ERRORS):  # An outdated line costs one request.
                drop_outdated(path, self.ledger.is_settled)
        super().close()

    def _open_ledger(self, held: ExitStack) -> Ledger:
        ledger = Ledger(None)
        held.callback(ledger.close)
        return ledger

    def _open_journals(self, held: ExitStack) -> None:
        path = self.plan.folder / folder.FAILED
        if path.exists() and not (path.is_file() and may_be_edited_copy(path)):
            raise not_ours(path)
        journal = self.journals[folder.FAILED] = Journal(path, None, 0o600)
        held.callback(journal.close)
