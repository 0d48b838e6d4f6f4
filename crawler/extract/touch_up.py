"""At a crawl's end, its rows are brought up to what `auto` has found by then."""

import logging

from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError

from crawler import signals
from crawler.common.options import program
from crawler.extensions.recorder import Recorder
from crawler.ledger.run import WRITE_ERRORS
from crawler.ledger.warc import KeptRecord
from crawler.listing.choice import ChoiceRecord

logger = logging.getLogger(__name__)


class TouchUp:
    def __init__(self, crawler: Crawler, recorder: Recorder) -> None:
        self._crawler, self._recorder, self._run = crawler, recorder, recorder.run
        crawler.signals.connect(self._finished, signals.run_finished)

    def _finished(self) -> None:
        run, arguments = self._run, KeptRecord(self._run.ledger).arguments
        is_wanted = ChoiceRecord(run.ledger).is_outdated or "types" in arguments
        if not (is_wanted and arguments and self._recorder.tallies.items):
            return
        from crawler.extract.extraction import bring_up_to_date  # Most crawls never need it.

        try:
            with run.lent():
                bring_up_to_date(run.place, self._crawler.settings)
        except UsageError as error:
            self._warn(f"The rows of the earlier pages could not be brought up to date. {error}")
        except WRITE_ERRORS as error:
            logger.error("%s", run.explain(error))
            raise
        self._recorder.reload()
        if self._crawler.settings.getdict("FEEDS"):
            self._warn(
                "The feeds have the rows as they were first read. items.jsonl has the columns and "
                f"types that were found later; write it with `{program()} export`."
            )

    def _warn(self, text: str) -> None:
        self._crawler.signals.send_catch_log(signals.warning_raised, text=text)
