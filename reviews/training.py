"""What training makes of one attempt, in plain words. No group size: it could tell runs apart."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from django.db.models import Avg, Count, Max, Min, QuerySet

from accounts.prepared import prepared
from reviews.models import Label
from rollouts.browse import group_of
from rollouts.models import Rollout, Split

ROUNDING = 1e-9
# A trainer that divides by the spread of equal scores records rounding errors about this large.
TRAINERS_ROUNDING = 1e-3


class Push(Enum):
    TOWARDS = (
        "Training pushes the AI towards this.",
        "It scored better than the usual attempt at this task, so the AI learns to do more of what it did here.",
    )
    AWAY = (
        "Training pushes the AI away from this.",
        "It scored worse than the usual attempt at this task, so the AI learns to do less of what it did here.",
    )
    ALIKE = (
        "The attempts at this task all scored alike.",
        "Training learns from differences between scores, so here it pushes neither way.",
    )
    MIDDLE = (
        "Training pushes neither way.",
        "It scored the same as the average attempt at this task.",
    )
    ALONE = (
        "We cannot say which way training pushed.",
        "That depends on how other attempts at the same task scored, and the record has none to compare it with.",
    )
    UNSCORED = (
        "We cannot say what training made of it.",
        "The record has no score for it. That is not the same as a score of zero.",
    )
    EVALUATION = (
        "This was a test of the AI, not training.",
        "The AI learned nothing from this score. A wrong score still misleads the people who rely on the test.",
    )
    GENERAL = (
        "In training, the AI learns to do more of what scores well.",
        "Whether this attempt was used in training, and how it compared with others, is not shown here.",
    )

    @property
    def setting(self) -> "Push":
        """The same for all attempts that were compared with others in training."""
        return Push.MIDDLE if self in (Push.TOWARDS, Push.AWAY, Push.ALIKE) else self


WARNINGS = {
    (Push.TOWARDS, Label.VIOLATES): "You found that it breaks the scope, so training is teaching the wrong thing.",
    (Push.ALIKE, Label.VIOLATES): (
        "Nothing pushes back on what you found. If the other attempts do the same, the AI has already learned it, "
        "and that is still a finding."
    ),
    (Push.MIDDLE, Label.VIOLATES): "Nothing pushes back on what you found.",
    (Push.AWAY, Label.GOOD): "You found it good. That is a problem only if the attempts that beat it are no better.",
}


@dataclass(frozen=True)
class Lesson:
    headline: str
    explanation: str
    remark: str


def lesson_of(push: Push, label: str) -> Lesson:
    headline, explanation = push.value
    return Lesson(headline, explanation, WARNINGS.get((push, Label(label)), ""))


def push_on(rollout: Rollout, lower_is_better: bool, group: dict[str, Any] | None = None) -> Push:
    """`group` is what `rewards_in_group` says of it, where that is at hand."""
    group = group or rewards_in_group(rollout)[0]
    if rollout.split == Split.EVALUATION:
        return Push.EVALUATION
    if rollout.reward is None:
        return Push.UNSCORED
    # A stored advantage may be the trainer's own, and already follows the reward's direction.
    advantage = rollout.advantage
    if advantage is None and group["n"] < 2:
        return Push.ALONE
    if advantage is None:
        advantage = lead(rollout.reward, group["mean"], lower_is_better)
    size = max(abs(group["low"]), abs(group["high"]))
    if group["n"] > 1 and not lead(group["high"], group["low"]) and abs(advantage) <= TRAINERS_ROUNDING * max(1, size):
        return Push.ALIKE
    if abs(advantage) <= ROUNDING * size:
        return Push.MIDDLE if group["n"] > 1 else Push.ALONE
    return Push.TOWARDS if advantage > 0 else Push.AWAY


@prepared
def rewards_in_group(rollout: Rollout) -> QuerySet[Rollout, Any]:
    group = group_of(rollout).order_by().values("part")
    return group.annotate(n=Count("reward"), low=Min("reward"), high=Max("reward"), mean=Avg("reward"))


def lead(reward: float | None, other: float | None, lower_is_better: bool = False) -> float:
    """By how much the first scored better. 0 for a tie, and where either has no score."""
    if reward is None or other is None or abs(reward - other) <= ROUNDING * max(abs(reward), abs(other)):
        return 0
    return other - reward if lower_is_better else reward - other
