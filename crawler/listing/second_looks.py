"""Which pages of a list are read a second time, because they may have lacked rows, and when."""

from crawler.listing.ending import Progress, Seen
from crawler.listing.proof import Proof
from crawler.tasks import Task


class SecondLooks:
    """Its methods count each look in the `progress` that they are given."""

    def __init__(self, proof: Proof, *, has_many_lists: bool) -> None:
        self._proof, self._has_many_lists = proof, has_many_lists
        # A short page of a list with no total, and its rows. It waits for the list's end, whose
        # proof needs a control: so one request serves both.
        self._waiting: tuple[Task, int] | None = None

    def after_page(
        self, before: Task | None, task: Task, progress: Progress, page: Seen
    ) -> list[Task]:
        """When the total falls, rows may have moved up to the page `before`.

        And a page that is shorter than its neighbour may be so by mishap, if there is a total or
        it stands between full ones.
        """
        if not (before and page.rows) or page.is_next_itself:
            return []
        has_fallen = bool(page.total and page.total < (progress.total or 0))
        is_uneven = page.rows != progress.last_rows and not progress.second_looks
        was_short = page.rows > progress.last_rows and (progress.total or not progress.was_full)
        if has_fallen or (is_uneven and was_short):
            doubted = before
        elif is_uneven and page.has_next and progress.after(page).lacks:
            doubted = task
        else:
            return []
        progress.second_looks += 1
        progress.unchecked_shifts += has_fallen
        if progress.total or page.total or self._has_many_lists:
            return [_anew(doubted)]
        self._waiting = doubted, progress.last_rows
        self._proof.offer_as_control(doubted)
        return []

    def after_only_page(self, first: Task, progress: Progress) -> list[Task]:
        """A list that ends short after one page has no other to show that this one was full."""
        if progress.pages != 1 or progress.second_looks or not progress.lacks:
            return []
        progress.second_looks += 1
        return [_anew(first)]

    def after_control(self, control: Task, rows: int) -> list[Task]:
        """A page that has served as the control is read once more only if it has grown."""
        if not self._waiting or self._waiting[0].page_name != control.page_name:
            return []
        (task, rows_before), self._waiting = self._waiting, None
        return [_anew(task)] if rows > rows_before else []

    def at_end(self) -> list[Task]:
        waiting, self._waiting = self._waiting, None
        return [_anew(waiting[0])] if waiting else []


def _anew(task: Task) -> Task:
    return task.but(is_second_look=True, is_later=True, is_ahead=False, is_forced=True, tries=0)
