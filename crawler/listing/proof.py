"""Asks again, after a pause, before an absence is believed.

No rows proves nothing: an outage, a refusal and an expired session all look like that. So first a
page that has had rows is asked for, as a control. If that has none either, the site is out, and is
waited for. Then the doubted page is asked for again.

Many lists have many ends. Those wait until the run has nothing else to do, and a sample is asked
again. If one of them has rows after all, every one is asked again, each beside a control and more
slowly, until a round passes with no such lapse.
"""

from collections import Counter
from typing import NamedTuple

from crawler.extraction.looks import seems_cut_short
from crawler.fetched import Fetched
from crawler.listing.driver import Driver, topic_of
from crawler.tasks import Kind, Task

A_ROUND = "the next round of proof"  # A topic to wait for.
PAUSE = 0.75  # Seconds before the control, and again after it.
LONG_PAUSE = 3.0  # Before a page is asked for again with no control.
MOST_CONTROLS = 5  # With pauses that double, the site has some 25 seconds to come back.
FIRST_GAP, WIDEST_GAP = 0.1, 5.0  # Between the ends of a round. A round with a lapse doubles it.
FIRST_STREAK = (
    6  # So many ends in a row call for a control at once. If it is served, twice as many.
)
MOST_TRIES = 12
MOST_IN_VAIN = 3  # After so many failures that came again, further ones are believed at once.
# How many ends are asked for again: so many, or this share of the run's pages if that is more.
LEAST_SAMPLE, SAMPLE_SHARE = 24, 0.11
SITE_IS_OUT = "The page has no rows, and the site now gives none even for a page that had them."


class Again(NamedTuple):
    """Send this request in the place of the one that was read."""

    task: Task
    delay: float


class Proof:
    def __init__(self, driver: Driver, *, has_many_lists: bool) -> None:
        self._driver, self._works_in_rounds = driver, has_many_lists and driver.can_hold
        self._controls: dict[str, Task] = {}  # By host: the first page of a list with rows.
        self._volunteer: Task | None = None
        self._pages = self._sampled = self._in_vain = self._cut_short = 0
        self._truly_odd = Counter[Kind]()
        self._has_seen_content = False
        # It counts the proofs that the site leaves out rows. Each voids the answers before it.
        self._lapses = 0
        self._asked_at: dict[str, int] = {}  # For each end, the lapses when it was last decided on.
        self._undecided: set[str] = set()
        self._under_way: set[str] = set()
        self._forms: dict[str, str] = {}  # What a doubted page's first answer was, to the throttle.
        self._sampled_shapes: set[int] = set()
        self._credit, self._gap, self._lapses_before_round = 0.0, FIRST_GAP, 0
        self._streak, self._longest_streak = 0, FIRST_STREAK
        self._outages: set[str] = set()  # The hosts that did not come back.

    @property
    def is_asking(self) -> bool:
        return bool(self._under_way)

    def arrived(self, task: Task) -> None:
        self._under_way.discard(topic_of(task))

    def served(self, task: Task, *, is_control: bool = False) -> None:
        """Take note of a page that has what the selectors look for."""
        self._pages, self._has_seen_content = self._pages + 1, True
        self._streak = 0
        self._outages.discard(task.home)
        if is_control:
            self._controls[task.home] = task
        if task.tries and (form := self._forms.pop(topic := topic_of(task), None)) is not None:
            self._in_vain, self._lapses = 0, self._lapses + 1
            self._asked_at.pop(topic, None)
            if form:
                self._driver.was_refusal(task, form)

    def offer_as_control(self, task: Task) -> None:
        """A page that is to be seen anew in any case spares the request for the first one."""
        self._volunteer = task.but(is_ahead=False)

    def forget_control(self, task: Task) -> None:
        """A scroll's first page cannot serve: asking for it may start the scroll anew."""
        if (control := self._controls.get(task.home)) and control.name == task.name:
            del self._controls[task.home]

    def of_failure(
        self, task: Task, fetched: Fetched, may_wait: bool, *, hides_pages: bool
    ) -> Again | str | None:
        """Return the request that gives a page another chance, a topic to wait for, or None."""
        chances, topic = max(self._driver.retries, hides_pages), topic_of(task)
        if task.tries >= chances or not self._driver.can_ask:
            self._in_vain += self._forms.pop(topic, None) is not None
            return None
        # Where many fail alike, as on a wrong selector, a few try for all.
        if not (task.tries or (hides_pages and self._has_seen_content)):
            most = MOST_IN_VAIN if self._has_seen_content else 1
            if self._in_vain >= most:
                return None
            if len(self._under_way) >= most and may_wait:
                return A_ROUND
        self._under_way.add(topic)
        # One odd page among others that stand alone says nothing of the pace.
        self._forms.setdefault(topic_of(task), fetched.form if hides_pages else "")
        return Again(_again(task), min(3.0**task.tries, 30))

    def of_first_page(self, task: Task, fetched: Fetched) -> Again | None:
        """A first page has no other to be held against, so one that breaks off is asked again."""
        is_doubtful = task.is_first and not task.tries and not fetched.problem
        if is_doubtful and fetched.page and seems_cut_short(fetched.page.text):
            self._cut_short += 1
            if self._driver.can_ask and self._cut_short <= MOST_IN_VAIN:
                return Again(_again(task), LONG_PAUSE)
        return None

    def of_odd_page(self, task: Task) -> Again | None:
        """A page lacks what the others have: rows, a Next link, details, or its row's name.

        It may truly be so, or the site was out for a moment. A few pages tell which.
        """
        if task.tries:
            self._truly_odd[task.kind] += 1
        elif self._driver.can_ask and self._truly_odd[task.kind] < MOST_IN_VAIN:
            return Again(_again(task), LONG_PAUSE)
        return None

    def of_end(
        self, task: Task, fetched: Fetched, shape: int, may_wait: bool
    ) -> Again | str | None:
        """Return the request that tests an end, a topic to wait for, or None to believe it.

        Pages that are built alike have the same `shape`.
        """
        topic = topic_of(task)
        if not self._driver.can_ask or task.home in self._outages:
            return None
        if topic not in self._forms:
            self._pages, self._forms[topic] = self._pages + 1, fetched.form
            self._undecided.add(topic)
            self._streak += 1
            if self._streak >= self._longest_streak and (control := self._control_for(task)):
                self._streak, self._longest_streak = 0, 2 * self._longest_streak
                self._under_way.add(topic)
                return Again(control, 0)
        if self._works_in_rounds and may_wait:
            return A_ROUND
        if self._asked_at.get(topic) == self._lapses or task.tries >= MOST_TRIES:
            if self._works_in_rounds and self._under_way:
                return A_ROUND
            self._asked_at.pop(topic, None)
            del self._forms[topic]
            return None
        self._asked_at[topic] = self._lapses
        is_passed_over = (
            self._works_in_rounds and not self._lapses and not self._is_in_sample(shape)
        )
        self._undecided.discard(topic)
        if is_passed_over:
            return A_ROUND
        if not self._under_way:
            has_lapsed, self._lapses_before_round = (
                self._lapses > self._lapses_before_round,
                self._lapses,
            )
            self._gap = min(self._gap * (1 + has_lapsed), WIDEST_GAP)
        delay = PAUSE + self._gap * len(self._under_way)
        control = self._control_for(task) if self._lapses or not self._under_way else None
        self._under_way.add(topic)
        return Again(control, delay) if control else Again(_again(task), delay + PAUSE)

    def of_control(self, control: Task, fetched: Fetched, *, is_out: bool) -> Again:
        task = control.stands_for
        assert task
        if is_out and control.index and (usual := self._control_for(task)) and not usual.index:
            return Again(usual, 0)  # A link or a cursor may be good for one use only.
        self._lapses += is_out
        if is_out and fetched.form:
            self._longest_streak = FIRST_STREAK
            self._driver.was_refusal(control, fetched.form)
        if is_out and control.tries < MOST_CONTROLS:
            return Again(_again(control), PAUSE * 2**control.tries)
        if is_out:
            self._outages.add(task.home)
        self._asked_at[topic_of(task)] = self._lapses
        return Again(task, PAUSE)

    def is_out(self, task: Task) -> bool:
        return task.home in self._outages

    def _control_for(self, task: Task) -> Task | None:
        if task.is_scroll or not (control := self._controls.get(task.home)):
            return None
        control, self._volunteer = self._volunteer or control, None
        return control.but(stands_for=_again(task), tries=1, is_forced=True, may_be_empty=False)

    def _is_in_sample(self, shape: int) -> bool:
        """Spread the sample evenly, since an outage strikes ends that come one after another."""
        allowed = max(LEAST_SAMPLE, SAMPLE_SHARE * self._pages) - self._sampled
        self._credit += allowed / max(len(self._undecided), 1)
        is_chosen = self._credit >= 1 or shape not in self._sampled_shapes or not self._under_way
        if is_chosen:
            self._sampled, self._credit = self._sampled + 1, min(self._credit - 1, 1)
            self._sampled_shapes.add(shape)
        return is_chosen


def _again(task: Task) -> Task:
    return task.but(tries=task.tries + 1)
