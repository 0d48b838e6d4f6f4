"""Finding a limit that the host does not state, from its refusals.

A refusal brackets the limit: between the rate the host was seen to accept and the rate it
refused. The pace drops to the first and creeps back toward the second. Once the bracket is narrow
it stays put, and probes upward ever more rarely, so that a raised limit is still found.
"""

from dataclasses import dataclass, field

from crawler.pacing.answers import Answer, Ticket
from crawler.pacing.backoff import FIRST as FIRST_BACKOFF
from crawler.pacing.rates import UNLIMITED

HEADROOM = 0.99
SMALLEST_STEP = 0.01
LARGEST_STEP = 0.5
STEPS_ACROSS = 5  # A bracket is crossed in this many stages.
NARROW = 0.05
AGREEMENT = 0.003  # Two episodes that measure the limit this alike have found it.
FIRST_STAY = 15.0
LONGEST_STAY = 120.0
STAGE_REQUESTS = 3
SHORTEST_STAGE = 0.4
SECOND_STAGE = 1.3  # Outlasts a one-second window and its pause.
LONGEST_STAGE = 6.0
LONGEST_GUESSED_WINDOW = 20.0
SLOWEST = 1 / 600
MARKS_KEPT = 10
# A bare 503 after this many good answers is taken for an accident, unless it keeps time.
STRAY_AFTER = 20
BENEFIT_OF_DOUBT = 4  # Suspicious 503s in a row that a host with many accidents needs.

Span = tuple[float, float]  # Requests served, and in how many seconds, up to a refusal.


@dataclass
class Learner:
    rate: float = UNLIMITED
    places: float = UNLIMITED
    # An episode is the sending between two pauses, and a stage the part of it at one rate.
    # These are the (time, serial) at which the episode and its latest stages began.
    marks: list[list[float]] = field(default_factory=list)
    # The refusal that ended the episode, to be weighed once the host answers again:
    # (time, serial, depth if it was the deepest, whether a bare 503, time of the latest repeat).
    refusal: list[float] = field(default_factory=list)
    survived: float = 0.0  # The rate of the episode's latest whole stage.
    refused_rate: float = UNLIMITED
    safe_rate: float = UNLIMITED
    step: float = LARGEST_STEP
    stage: float = SHORTEST_STAGE
    stay: float = 0.0
    stay_until: float = 0.0
    window: float = 0.0  # How far back the host seems to remember.
    burst: float = UNLIMITED  # The most it can be allowing at once.
    suspect_depth: int = 0
    stray_gap: float = 0.0
    strays: int = 0
    best_rate: float = 0.0  # Up to this, a refusal is not to be expected.

    def sent(self, ticket: Ticket, ceiling: float) -> None:
        if self.refusal:
            return
        if not self.marks:
            self.marks = [[ticket.sent_at, ticket.serial]]
        began, first = self.marks[-1]
        elapsed, count = ticket.sent_at - began, ticket.serial - first
        if (
            count >= STAGE_REQUESTS
            and elapsed >= max(self.stage, self.window)
            and ticket.sent_at >= self.stay_until
        ):
            self._climb(count / elapsed, ceiling)
            if len(self.marks) == MARKS_KEPT:
                del self.marks[1]
            self.marks.append([ticket.sent_at, ticket.serial])

    def refused(self, ticket: Ticket, answer: Answer) -> None:
        if self.refusal:
            self.refusal[4] = ticket.sent_at
        elif self.marks:
            depth = ticket.depth if ticket.deepest else 0
            bare = answer.status == 503 and answer.retry_after is None
            self.refusal = [ticket.sent_at, ticket.serial, depth, bare, ticket.sent_at]

    def excused(self) -> None:
        """Start a new episode after a pause that says nothing about the limit."""
        if not self.refusal:
            self.marks = []

    def recovered(self, ticket: Ticket) -> None:
        """Weigh the episode, now that the host has served a request sent after the pause."""
        refused_at, serial, depth, bare, still_refused_at = self.refusal
        spans = [(serial - n, max(refused_at - at, 1e-3)) for at, n in self.marks if serial > n]
        now, lone = ticket.sent_at, still_refused_at == refused_at
        # Blind backoff overshoots: the host reopened somewhere between the last two tries.
        reopened_at = now if lone else (now + still_refused_at) / 2
        if spans and not (
            self._too_deep(int(depth), now) or self._stray(lone and bool(bare), spans[0])
        ):
            self._cut(spans, reopened_at - refused_at, now)
        self.refusal, self.survived = [], 0.0
        self.marks = [[now, ticket.serial]]

    def _climb(self, actual: float, ceiling: float) -> None:
        self.places += 1
        self.survived = min(actual, self.rate)
        if actual > 2 * self.refused_rate:  # The limit has been raised: start afresh.
            self.safe_rate = self.burst = UNLIMITED
            self.window, self.stage = 0.0, SHORTEST_STAGE
        if actual < 0.8 * self.rate:
            return  # A rate that was not used has not been tested.
        if self.rate > self.refused_rate:
            self.step = min(2 * self.step, LARGEST_STEP)
        self.rate *= 1 + self.step
        if self.rate >= ceiling:
            self.rate = UNLIMITED

    def _too_deep(self, depth: int, now: float) -> bool:
        """Twice refused just where the number in flight peaked: that is what the host limits."""
        if 0 <= depth - self.suspect_depth <= 1 < self.suspect_depth:
            self.places = self.suspect_depth - 1
            self.rate = UNLIMITED
            self._stay(now)
            return True
        self.places, self.suspect_depth = UNLIMITED, depth
        return False

    def _stray(self, bare: bool, span: Span) -> bool:
        """A limit refuses soon, or after the same count each time. Accidents do neither."""
        accepted, lasted = span
        keeps_time = abs(accepted - self.stray_gap) <= 0.1 * accepted
        self.stray_gap = accepted
        if keeps_time and not self.strays:
            self.best_rate = 0.0  # The limit may have been lowered; the cut will say to what.
        is_soon = accepted < (STRAY_AFTER / 4 if self.strays > 1 else STRAY_AFTER)
        untried = self.best_rate and UNLIMITED > self.rate > 1.02 * self.best_rate
        if bare and not (keeps_time or untried or is_soon):
            self.strays = min(self.strays + 1, BENEFIT_OF_DOUBT)
            self.best_rate = max(self.best_rate, accepted / (lasted + FIRST_BACKOFF))
            self.step, self.stage, self.stay, self.stay_until = LARGEST_STEP, SHORTEST_STAGE, 0, 0
            return True
        self.strays = max(self.strays - 1, 0) if bare else 0
        return self.strays > 0

    def _cut(self, spans: list[Span], pause: float, now: float) -> None:
        """Bracket the limit anew, drop to the lower edge, and plan the way back up."""
        sent, lasted = spans[0]
        safe_before, self.safe_rate = self.safe_rate, self._seen_to_accept(spans, pause)
        self.best_rate = max(self.best_rate, self.safe_rate)
        self.refused_rate = sent / lasted if self.rate == UNLIMITED else self.rate
        if sent <= self.burst + 1:
            self.survived = 0.0  # A burst alone would have got this far.
        self._guess_window(lasted, pause, is_first_cut=safe_before == UNLIMITED)
        accepted = self._narrow_bracket(safe_before, lasted, pause)
        self.rate = max(min(accepted, HEADROOM * self.refused_rate), SLOWEST)
        gap = self.refused_rate / self.rate - 1
        if abs(self.safe_rate / safe_before - 1) < AGREEMENT and sent > 2 * self.burst:
            self.rate, gap = self.safe_rate, 0.0
        if safe_before < UNLIMITED:
            self.stage = min(max(2 * self.stage, SECOND_STAGE), LONGEST_STAGE)
        self.step = min(max(gap / STEPS_ACROSS, SMALLEST_STEP), LARGEST_STEP)
        self.stay_until = 0.0
        if gap < NARROW:
            self._stay(now)

    def _guess_window(self, lasted: float, pause: float, *, is_first_cut: bool) -> None:
        if is_first_cut:
            self.window = min(lasted, pause) + pause if pause > 2 else 0.0
            self.stay = 0.0
        elif not self.survived:
            # Refused in the first stage at this rate: stages may be too short to tell.
            self.window = max(self.window, min(lasted + pause, LONGEST_GUESSED_WINDOW))

    def _narrow_bracket(self, safe_before: float, lasted: float, pause: float) -> float:
        """Lower `refused_rate` if the evidence allows. Return the highest rate known to pass."""
        accepted = self.safe_rate
        if self.rate > safe_before / HEADROOM:  # A refused probe does not disprove the old rate.
            accepted = max(accepted, safe_before)
        if self.burst < accepted * pause / 2:
            # So small a burst blurs the measurement little.
            self.refused_rate = min(self.refused_rate, accepted + self.burst / lasted)
        elif safe_before < UNLIMITED and max(self.stage, self.window) >= pause:
            accepted = max(accepted, HEADROOM * self.survived)
        return accepted

    def _seen_to_accept(self, spans: list[Span], pause: float) -> float:
        # A window gives out so many per cycle of sending and pausing; a leaky bucket gives out its
        # burst and then its rate. Either figure errs low for the other kind of host.
        per_cycle = max(count / (seconds + pause) for count, seconds in spans)
        past_burst = max((count - self.burst) / seconds for count, seconds in spans)
        self.burst = min(self.burst, spans[0][0] - 0.5)
        return HEADROOM * max(per_cycle, past_burst)

    def _stay(self, now: float) -> None:
        self.stay = min(max(2 * self.stay, FIRST_STAY), LONGEST_STAY)
        self.stay_until = now + self.stay
