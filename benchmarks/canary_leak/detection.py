"""How well canaries can be told from real work. A rollout is served several times, so it is the unit of evidence."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from benchmarks.canary_leak.features import Features

FOLDS = 5
RESAMPLES = 2000
# Strict, since a run makes several such tests and should rarely raise a false alarm.
LEVEL = 0.995
RAREST = 5  # Servings. A feature seen on fewer can prove nothing.


@dataclass(frozen=True)
class Evidence:
    names: list[str]
    values: np.ndarray  # A row for each serving, and a column for each name.
    canary: np.ndarray
    rollout: np.ndarray  # Numbered from 0.

    @classmethod
    def of(cls, features: Sequence[Features], canary: Sequence[bool], rollouts: Sequence[str]) -> "Evidence":
        names = sorted(name for name, n in Counter(name for one in features for name in one).items() if n >= RAREST)
        values = np.array([[one.get(name, 0) for name in names] for one in features], dtype=float)
        _, varied = np.unique(values, axis=1, return_index=True)  # Many words only ever come together.
        varied = varied[np.ptp(values[:, varied], axis=0) > 0]
        numbers = np.unique(rollouts, return_inverse=True)[1]
        return cls([names[index] for index in varied], values[:, varied], np.array(canary, dtype=bool), numbers)


@dataclass(frozen=True)
class Auc:
    """The chance that a canary is ranked above a real item. Guessing gives 0.5."""

    value: float
    low: float
    high: float

    @property
    def beats_chance(self) -> bool:
        return self.low > 0.5


def auc_of(scores: np.ndarray, evidence: Evidence, rng: np.random.Generator) -> Auc:
    """With an interval from resampling whole rollouts."""
    canary, rollouts = evidence.canary, evidence.rollout.max() + 1
    wins = (1 + np.sign(scores[canary, None] - scores[~canary])) / 2
    weights = rng.multinomial(rollouts, np.full(rollouts, 1 / rollouts), RESAMPLES)[:, evidence.rollout]
    first, second = weights[:, canary], weights[:, ~canary]
    resampled = ((first @ wins) * second).sum(axis=1) / np.maximum(1, first.sum(axis=1) * second.sum(axis=1))
    # Two rollouts each help to score the other, so a chance likeness counts twice and doubles the variance.
    margin = stats.norm.ppf((1 + LEVEL) / 2) * np.sqrt(2 * resampled.var())
    return Auc(wins.mean(), max(0, wins.mean() - margin), min(1, wins.mean() + margin))


def held_out_scores(make_model: Callable[[], Any], evidence: Evidence, rng: np.random.Generator) -> np.ndarray:
    """Each serving's score from a model that never saw its rollout, as a rank within its fold."""
    folds = (rng.permutation(evidence.rollout.max() + 1) % FOLDS)[evidence.rollout]
    scores = np.empty(len(folds))
    for fold in range(FOLDS):
        held = folds == fold
        model = make_model().fit(evidence.values[~held], evidence.canary[~held])
        scores[held] = (stats.rankdata(model.predict_proba(evidence.values[held])[:, 1]) - 0.5) / held.sum()
    return scores


def boosted_trees() -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier(max_iter=40, max_depth=3, max_bins=32, min_samples_leaf=10, random_state=0)


def linear() -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=500))


@dataclass(frozen=True)
class Tell:
    name: str
    p: float  # Corrected for the number of features tried.

    @property
    def beats_chance(self) -> bool:
        return self.p < 1 - LEVEL


def strongest_tell(evidence: Evidence) -> Tell:
    """The one feature that differs most, by a rank test. It finds a lone tell that a model would lose in the noise."""
    if not evidence.names:
        return Tell("nothing varies", 1)
    ranks = stats.rankdata(evidence.values, axis=0)
    products = (ranks - ranks.mean(axis=0)) * (evidence.canary - evidence.canary.mean())[:, None]
    by_rollout = np.zeros((evidence.rollout.max() + 1, len(evidence.names)))
    np.add.at(by_rollout, evidence.rollout, products)
    z = np.abs(by_rollout.sum(axis=0)) / np.maximum(1e-9, np.sqrt((by_rollout**2).sum(axis=0)))
    return Tell(evidence.names[z.argmax()], min(1, 2 * stats.norm.sf(z.max()) * len(z)))
