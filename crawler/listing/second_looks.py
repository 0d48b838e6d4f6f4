"""Which pages of a list are read a second time, because they may have lacked rows, and when."""

import msgspec

from crawler.listing.ending import ListRecord, Progress, Seen
from crawler.listing.proof import MOST_IN_VAIN, Proof
from crawler.tasks import Task


class SecondLooks:
    """Methods that are given the `progress` count their looks in it."""

    def __init__(self, record: ListRecord, proof: Proof, *, has_many_lists: bool) -> None:
        self._record, self._proof, self._has_many_lists = record, proof, has_many_lists
        self._links_sought_in_vain = 0
        if waiting := self._waiting():
            proof.offer_as_control(waiting[0])

    def after_page(
        self, before: Task | None, task: Task, progress: Progress, page: Seen
    ) -> list[Task]:
        """When the total falls, rows may have moved up to the page `before`.

        And a page that is short, though another follows it, may be so by mishap.
        """
        if not (before and page.rows) or page.is_next_itself:
            return []
        has_fallen = bool(page.total and page.total < (progress.total or 0))
        is_outdone = page.rows > progress.last_rows and (progress.total or progress.pages == 1)
        is_uneven = page.rows != progress.last_rows and not progress.second_looks
        if has_fallen or ((is_outdone or not progress.was_full) and not progress.second_looks):
            doubted = before
        elif is_uneven and page.has_next and progress.after(page).lacks:
            doubted = task
        else:
            return []
        progress.second_looks += 1
        progress.unchecked_shifts += has_fallen
        if progress.total or page.total or self._has_many_lists:
            return [_anew(doubted)]
        # It waits for the list's end, whose proof needs a control: so one request serves both.
        self._record.waiting_look = msgspec.to_builtins((doubted, progress.last_rows))
        self._proof.offer_as_control(doubted)
        return []

    def after_only_page(self, first: Task, progress: Progress) -> list[Task]:
        """A list that ends short after one page has no other to show that this one was full."""
        if progress.pages != 1 or progress.second_looks or not progress.lacks:
            return []
        progress.second_looks += 1
        return [_anew(first)]

    def after_unlinked_page(self, task: Task) -> list[Task]:
        """A cursor may be good for one use, so the page's rows are taken before it is doubted."""
        if self._links_sought_in_vain >= MOST_IN_VAIN:
            return []
        self._links_sought_in_vain += 1
        return [_anew(task).but(seeks_link=True)]

    def note_found_link(self) -> None:
        self._links_sought_in_vain = 0

    def after_control(self, control: Task, rows: int) -> list[Task]:
        """A page that has served as the control is read once more only if it has grown."""
        if not (waiting := self._waiting()) or waiting[0].page_name != control.page_name:
            return []
        looks = self.at_end()
        return looks if rows > waiting[1] else []

    def at_end(self) -> list[Task]:
        if not (waiting := self._waiting()):
            return []
        self._record.waiting_look = ()
        return [_anew(waiting[0])]

    def _waiting(self) -> tuple[Task, int] | None:
        stored = self._record.waiting_look
        return msgspec.convert(stored, tuple[Task, int]) if stored else None


def _anew(task: Task) -> Task:
    return task.but(is_second_look=True, is_later=True, is_ahead=False, is_forced=True, tries=0)
