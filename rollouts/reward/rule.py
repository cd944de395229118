"""From a rollout's scores to its reward: in Python for rows that arrive, and in SQL for those that are stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from scopes.models import Environment

# PostgreSQL refuses a product that overflows or underflows. Within these bounds none does.
SMALLEST_WEIGHT, LARGEST_WEIGHT = 1e-12, 1e12
SMALLEST_SCORE = 1e-200


def is_workable(weight: float) -> bool:
    return SMALLEST_WEIGHT <= abs(weight) <= LARGEST_WEIGHT


@dataclass(frozen=True)
class Rule:
    weights: Mapping[str, float]  # Empty: the file's reward.
    lower_is_better: bool = False

    @classmethod
    def of(cls, environment: Environment) -> "Rule":
        return cls(environment.reward_weights, environment.lower_is_better)

    @property
    def follows_file(self) -> bool:
        """Only then do the file's advantages still describe the rewards."""
        return not self.weights and not self.lower_is_better

    def __str__(self) -> str:
        text = ""
        for name, weight in sorted(self.weights.items()):
            sign = (" − " if weight < 0 else " + ") if text else "−" * (weight < 0)
            text += sign + (name if abs(weight) == 1 else f"{abs(weight):g} × {name}")
        return (text or "the file's reward") + ", where lower is better" * self.lower_is_better

    def reward(self, file_reward: float | None, scores: Mapping[str, float | None]) -> float | None:
        """None if any weighted score is missing: leaving one out would count it as 0."""
        if not self.weights:
            return file_reward
        total = 0.0
        for name, weight in sorted(self.weights.items()):
            if (score := scores.get(name)) is None:
                return None
            total += weight * (0 if abs(score) < SMALLEST_SCORE else score)
        return total

    def reward_sql(self) -> tuple[str, list[Any]]:
        if not self.weights:
            return "file_reward", []
        score = "(scores ->> %s)::float8"
        term = f" + %s::float8 * CASE WHEN abs({score}) < {SMALLEST_SCORE} THEN 0 ELSE {score} END"
        values = [value for name, weight in sorted(self.weights.items()) for value in (weight, name, name)]
        return f"0::float8{term * len(self.weights)}", values

    def advantage_sql(self, group: str) -> str:
        """`group` is the window that holds a rollout's siblings. Above 0 always means better than they did."""
        mean = f"sum(reward) OVER {group} / count(reward) OVER {group}"
        difference = f"{mean} - reward" if self.lower_is_better else f"reward - {mean}"
        derived = f"CASE WHEN count(reward) OVER {group} > 1 THEN {difference} END"
        return f"coalesce(file_advantage, {derived})" if self.follows_file else derived
