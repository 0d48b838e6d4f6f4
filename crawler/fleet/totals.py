"""How a job tells `scrapy schedule` its result: scrapyd reports neither totals nor an exit code."""

import json
import logging
import os
from datetime import datetime
from pathlib import Path

import msgspec
from scrapy.utils.log import get_scrapy_root_handler

from crawler.common import exit_codes
from crawler.common.text import iso_time

logger = logging.getLogger(__name__)

TOTALS_MARK = "polite-crawler totals: "
# Under logs/<project>/. scrapyd serves this folder too, but prunes only those named for a spider.
TOTALS_FILE = "{spider}.totals/{job}"


class Totals(msgspec.Struct):
    """How a job ended. One that could not start has an `error` and no `folder`."""

    exit_code: int
    ok: int = 0
    failed: int = 0
    skipped: int = 0
    pending: int = 0
    items: int = 0
    complete: bool = True
    folder: str = ""
    error: str = ""
    finished_at: datetime | None = None

    @property
    def has_finished(self) -> bool:
        return self.exit_code in (exit_codes.DONE, exit_codes.BAD_END)

    @property
    def wants_retry(self) -> bool:
        return self.has_finished and bool(self.failed or not self.complete)


def log_totals(log_level: str | int, **totals: object) -> None:
    """Write the totals to the log, whatever its level, and to a file that outlasts the log."""
    level = logging.getLevelNamesMapping().get(str(log_level), logging.INFO)
    logger.log(max(level, logging.INFO), "%s", _line(totals))
    write_totals(None, **totals)


def write_totals(name: str | None, **totals: object) -> None:
    """Write the file only, under the job's id or another name."""
    log = Path(getattr(get_scrapy_root_handler(), "baseFilename", ""))
    project = log.parent.parent
    if project.name == os.environ.get("SCRAPY_PROJECT"):  # The log is where scrapyd puts them.
        path = project / TOTALS_FILE.format(spider=log.parent.name, job=name or log.stem)
        try:
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"{_line(totals)}\n")
        except OSError as error:
            logger.warning("Cannot write %s: %s.", path, error.strerror)


def _line(totals: dict[str, object]) -> str:
    return TOTALS_MARK + json.dumps({**totals, "finished_at": iso_time()})
