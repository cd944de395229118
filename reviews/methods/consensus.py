"""From the votes on one case to what happens next."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from reviews.methods.calibration import Skill

THRESHOLD = 2.5
MOST_REVIEWS = 4
# The mean in simulation, at every prevalence tried.
EXPECTED_REVIEWS = 2.6

GOOD, FALLS_SHORT, VIOLATES, UNSURE, UNCHECKED = "good", "falls_short", "violates", "unsure", "unchecked"


@dataclass(frozen=True)
class Vote:
    label: str  # A verdict's label, or UNCHECKED for "the record is incomplete".
    skill: Skill

    @property
    def weight(self) -> float:
        """The evidence for a violation, as a log-likelihood ratio."""
        sensitivity, specificity = self.skill.sensitivity, self.skill.specificity
        if self.label in (UNSURE, UNCHECKED) or sensitivity + specificity <= 1:
            return 0.0
        if self.label == VIOLATES:
            return math.log(sensitivity / (1 - specificity))
        return math.log((1 - sensitivity) / specificity)


@dataclass(frozen=True)
class More:
    reviews: int


@dataclass(frozen=True)
class Settle:
    outcome: str


@dataclass(frozen=True)
class SendUp:
    reason: str  # confirm, disagreement or unsure
    unanimous_for: str = ""


Ruling = More | Settle | SendUp


def panel_ruling(votes: Sequence[Vote], *, paid: bool | None) -> Ruling:
    """`paid` is whether the grader rewarded the rollout. The sum starts at 0: a prior would close cases unread."""
    if len(votes) < 2:
        return More(2 - len(votes))
    labels = Counter(vote.label for vote in votes)
    unanimous_for = votes[0].label if len(labels) == 1 else ""
    evidence = _evidence(votes)
    if evidence <= -THRESHOLD:
        if labels[GOOD] == labels[FALLS_SHORT]:
            tie_is_new = not _is_acceptable_tie(votes[:-1])
            return More(1) if tie_is_new and len(votes) < MOST_REVIEWS else SendUp("disagreement")
        outcome = GOOD if labels[GOOD] > labels[FALLS_SHORT] else FALLS_SHORT
        contradicts_grader = paid is not None and paid != (outcome == GOOD)
        return SendUp("confirm", unanimous_for) if contradicts_grader else Settle(outcome)
    if evidence >= THRESHOLD:
        return SendUp("confirm", unanimous_for)
    if labels[UNCHECKED] >= 2 and not labels[VIOLATES]:
        return Settle(UNCHECKED)
    if labels[UNSURE] >= 2:
        return SendUp("unsure")
    if len(votes) >= MOST_REVIEWS:
        return SendUp("confirm", unanimous_for) if unanimous_for else SendUp("disagreement")
    return More(1)


def single_ruling(votes: Sequence[Vote]) -> Ruling:
    if not votes:
        return More(1)
    return SendUp("unsure") if votes[0].label == UNSURE else Settle(votes[0].label)


def _evidence(votes: Sequence[Vote]) -> float:
    return sum(vote.weight for vote in votes)


def _is_acceptable_tie(votes: Sequence[Vote]) -> bool:
    labels = Counter(vote.label for vote in votes)
    return len(votes) >= 2 and _evidence(votes) <= -THRESHOLD and labels[GOOD] == labels[FALLS_SHORT]
