"""The totals line of a job's log: scrapyd itself reports neither totals nor an exit code."""

import json
import logging

from crawler.common.text import iso_time

logger = logging.getLogger(__name__)

TOTALS_MARK = "polite-crawler totals: "


def log_totals(log_level: str | int, **totals: object) -> None:
    """Write the line that `scrapy schedule` looks for, at a level that the log lets through."""
    level = logging.getLevelNamesMapping().get(str(log_level), logging.INFO)
    line = json.dumps({**totals, "finished_at": iso_time()})
    logger.log(max(level, logging.INFO), "%s%s", TOTALS_MARK, line)
