"""Finding a host's form of refusal for a script, whose requests we cannot repeat."""

import math
from dataclasses import dataclass

from crawler.budget.hosts import HostState, Permit
from crawler.pacing.answers import Answer, Kind
from crawler.pacing.backoff import FIRST as PAUSE
from crawler.pacing.host import Why
from crawler.pacing.suspicion import NOT_FOUND

IN_A_ROW = 6
CURES_NEEDED = 2


@dataclass
class Observer:
    """A form is a refusal if asking again gets the page, or if pauses keep ending runs of it."""

    host: HostState
    in_a_row: int = IN_A_ROW  # So many cause a pause.
    paused_for: str = ""
    paused_at: float = math.inf
    cures: int = 0

    def judge(self, now: float, permit: Permit, url: str, answer: Answer) -> Answer:
        host, suspicion = self.host, self.host.suspicion
        answer = host.verdict_on(answer)
        if answer.kind in (Kind.REFUSED, Kind.CHALLENGE, Kind.UNKNOWN):
            return answer
        met = suspicion.form_met_by(url)
        if met and not answer.form and suspicion.is_aroused(met):
            host.add_refusal_form(met)
        suspicion.note(answer.form, url)
        if permit.granted_at > self.paused_at:
            self._weigh_pause(answer)
        elif suspicion.in_a_row >= self.in_a_row and answer.form not in (
            *NOT_FOUND,
            self.paused_for,
        ):
            self.paused_for, self.paused_at = answer.form, now
            if now + PAUSE > host.paused_until:
                host.paused_until, host.pause_cause = now + PAUSE, Why.BACKOFF
        return answer

    def _weigh_pause(self, answer: Answer) -> None:
        """Go by the first answers after a pause. A host that stays shut is the breaker's."""
        if answer.form == self.paused_for:
            self.in_a_row += 1  # The longer the run, the likelier it was a stretch of bad URLs.
            return
        self.cures = self.cures + 1 if self.in_a_row < 4 * IN_A_ROW else 0
        if self.cures >= CURES_NEEDED:
            self.host.add_refusal_form(self.paused_for)
        self.in_a_row, self.paused_for, self.paused_at = IN_A_ROW, "", math.inf
