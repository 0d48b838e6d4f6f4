"""Whether a run can be made again from its pages. Each refusal says what to do instead."""

from scrapy.exceptions import UsageError

from crawler.common.text import counted
from crawler.ledger import folder
from crawler.ledger.database import State
from crawler.ledger.notes import Notes
from crawler.ledger.plan import RunPlan
from crawler.replay.earlier import EarlierRun

CRAWL_AGAIN = "Crawl again, without KEEP_PAGES=False; extract then works on that run."


def check_run(plan: RunPlan, notes: Notes) -> None:
    place = plan.folder.resolve()
    if notes.folder not in (None, str(place)):
        raise UsageError(f"{plan.ledger} is that of the run in {notes.folder}; set OUTPUT_DIR.")
    if notes.spider != plan.spider:
        raise UsageError(
            f"The run in {place} is of the spider {notes.spider!r}, and extract has only the "
            f"selectors of {plan.spider}. Run that spider again."
        )
    if not notes.finished or (place / folder.STAGED).exists():
        raise UsageError(f"The run in {place} is unfinished. Finish it first: {notes.command}")
    if not notes.arguments:
        raise UsageError(
            f"The run in {place} did not keep its pages: KEEP_PAGES was off, an earlier release "
            f"made it, or it is only a retry. {CRAWL_AGAIN}"
        )
    if not (place / folder.PAGES).is_file():
        raise UsageError(f"There is no {place / folder.PAGES}. Put it back, or crawl again.")


def check_pages(plan: RunPlan, notes: Notes, earlier: EarlierRun) -> None:
    """The table would be short of the rows of any page that is ok, and not kept."""
    lacking = (
        visit.url
        for visit in earlier.not_kept(State.OK)
        if not (earlier.has_page(visit) or (notes.has_files and "-" in visit.id))
    )
    if first := next(lacking, None):
        raise UsageError(
            f"{plan.folder / folder.PAGES} lacks {counted(1 + sum(1 for _ in lacking), 'page')} "
            f"of the run, such as {plan.secrets.hide_all(first)}: KEEP_PAGES was off for part of "
            f"it. {CRAWL_AGAIN}"
        )
