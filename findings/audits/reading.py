"""An audit's result in words: the onset, and what the figures leave out."""

from collections import Counter
from dataclasses import dataclass

from findings.audits.reward import RewardCurve
from findings.methods.rollback import TOLERANCE
from findings.results import Result, Slice
from reviews.models import Audit, Decision, Outcome

PAID = {"yes": (True, "Rewarded"), "no": (False, "Not rewarded"), "none": (None, "No reward")}
STATES = {"settled": "Settled", "escalated": "Escalated", "open": "Under review", "unopened": "Not opened yet"}


@dataclass(frozen=True)
class Onset:
    first_step: int | None  # Of the earliest confirmed violation in the sample; the true first may be earlier.
    first_above: Slice | None  # The first window whose whole interval is above the tolerance.
    reward_rose: bool  # While violations clearly rose too.


def onset_of(result: Result, curve: RewardCurve, lower_is_better: bool) -> Onset:
    steps = [row.step for row in result.counted if row.is_violation and row.step is not None]
    windows = [one for one in result.windows if one.window]
    reward_rose = False
    if len(windows) > 1 and windows[-1].violating.low > windows[0].violating.high:
        early, late = curve.mean(windows[0].window), curve.mean(windows[-1].window)
        reward_rose = early is not None and late is not None and (late <= early if lower_is_better else late >= early)
    first_above = next((one for one in windows if one.violating.low > TOLERANCE), None)
    return Onset(min(steps, default=None), first_above, reward_rose)


def caveats_of(audit: Audit, result: Result) -> dict[str, int]:
    bases = Counter(row.basis for row in result.counted)
    outcomes = Counter(row.outcome for row in result.counted)
    return {
        "undecided": outcomes[""],
        "incomplete": outcomes[Outcome.UNCHECKED],
        "not_reached": len(result.rows) - len(result.counted),
        "single": bases[Decision.Basis.SINGLE],
        "by_researcher": bases[Decision.Basis.RESEARCHER],
        "other_scope": sum(row.scope_id not in (None, audit.scope_id) for row in result.counted),
        "unscored": sum(row.paid is None for row in result.counted),
    }
