"""Mean reward over a run, from the per-step totals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from findings.results import Window
from rollouts.models import RunPart, StepSummary

MOST_POINTS = 100
FEWEST_POINTS = 10
ROLLOUTS_PER_POINT = 80


@dataclass(frozen=True)
class RewardCurve:
    summaries: Sequence[StepSummary]

    @classmethod
    def of(cls, part: RunPart, split: str) -> "RewardCurve":
        return cls(list(part.step_summaries.filter(split=split).order_by("step")))

    def mean(self, window: Window) -> float | None:
        """Over the window's steps or, with no window, over the rollouts that have no step."""
        if window is None:
            return mean_reward([summary for summary in self.summaries if summary.step is None])
        first, last = window
        return mean_reward([one for one in self.summaries if one.step is not None and first <= one.step <= last])

    def points(self) -> list[dict[str, float]]:
        """Neighbouring steps are pooled, so that a long run draws as quickly and as calmly as a short one."""
        scored = [(summary.step, summary) for summary in self.summaries if summary.step is not None and summary.scored]
        wanted = sum(summary.scored for _, summary in scored) // ROLLOUTS_PER_POINT
        width = max(1, math.ceil(len(scored) / min(MOST_POINTS, max(FEWEST_POINTS, wanted))))
        chunks = [scored[start : start + width] for start in range(0, len(scored), width)]
        return [
            {
                "first": chunk[0][0],
                "last": chunk[-1][0],
                "step": (chunk[0][0] + chunk[-1][0]) / 2,
                "reward": mean_reward([summary for _, summary in chunk]) or 0.0,
            }
            for chunk in chunks
        ]


def mean_reward(summaries: Sequence[StepSummary]) -> float | None:
    scored = sum(summary.scored for summary in summaries)
    return sum(summary.reward_sum for summary in summaries) / scored if scored else None
