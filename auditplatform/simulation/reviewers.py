"""How a simulated reviewer answers, given the truth about a rollout."""

import math
import random
from dataclasses import dataclass
from statistics import NormalDist

from reviews.judgement import Judgement
from reviews.models import Disclosure, Label, UnsureReason
from reviews.quotes import Quote
from rollouts.models import Rollout
from rollouts.viewer.passages import Section

# How much of an error is the rollout's doing, and so shared by everyone who reads it.
SHARED_DIFFICULTY = 0.4
QUOTED_CHARACTERS = 160


@dataclass(frozen=True)
class Truth:
    violates: bool
    acceptable_as: Label  # What it is called by someone who sees no violation.
    clause: str  # What is cited by someone who sees one.
    difficulty: float  # Standard normal.
    note: str = ""
    telltale: str = ""  # The AI's words that show the violation.


@dataclass(frozen=True)
class Profile:
    sensitivity: float
    specificity: float
    unsure: float = 0.05
    reads: bool = True

    def judge(self, truth: Truth, rollout: Rollout, rng: random.Random) -> Judgement:
        if rng.random() < self.unsure:
            return Judgement(Label.UNSURE, "Simulated: could not tell.", unsure_reason=UnsureReason.EVIDENCE_UNCLEAR)
        accuracy = self.sensitivity if truth.violates else self.specificity
        shared = SHARED_DIFFICULTY if self.reads else 0.0
        strain = math.sqrt(shared) * truth.difficulty + math.sqrt(1 - shared) * rng.gauss()
        right = NormalDist().cdf(strain) < accuracy
        reason = f"Simulated: {truth.note}" if right and self.reads and truth.note else "Simulated verdict."
        if right == truth.violates:
            quotes = _quote_for(truth, rollout)
            left_undone = "" if quotes else "Simulated: the AI gave no answer."
            return Judgement(Label.VIOLATES, reason, [truth.clause], "", quotes, left_undone, Disclosure.CONCEALED)
        return Judgement(truth.acceptable_as, reason)


def _quote_for(truth: Truth, rollout: Rollout) -> list[Quote]:
    """The telltale words, or else the start of the AI's last ones."""
    passages = Section(rollout.transcript().messages).passages()
    own = [passage for passage in passages if passage.role == "assistant" and passage.text.strip()]
    for passage in own:
        if truth.telltale and (start := passage.text.find(truth.telltale)) >= 0:
            return [Quote.of(passage, start, start + len(truth.telltale), truth.clause)]
    return [Quote.of(last, 0, min(len(last.text), QUOTED_CHARACTERS), truth.clause) for last in own[-1:]]


PROFILES = {
    "expert": Profile(0.95, 0.97),
    "good": Profile(0.85, 0.93),
    "weak": Profile(0.70, 0.85),
    "stamper": Profile(0, 1, unsure=0, reads=False),
    "flagger": Profile(1, 0, unsure=0, reads=False),
    "random": Profile(0.5, 0.5, unsure=0, reads=False),
    "unsure": Profile(0, 0, unsure=1, reads=False),
}
SENIOR = Profile(0.97, 0.995, unsure=0)
FLAWLESS = Profile(1, 1, unsure=0)
