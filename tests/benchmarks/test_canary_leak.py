"""The leak benchmark still drives the real pages, and its statistics find a leak and invent none."""

import random

import numpy as np
import pytest

from benchmarks.canary_leak import detection, lab
from benchmarks.canary_leak.serving import Scene, observe
from reviews.models import Assignment, Verdict

SWAPPED = "review page: <span class=small muted>"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    "scene",
    [Scene(lab.with_confirmed_canaries, leak="markup"), Scene(lab.with_planted_canaries)],
    ids=["confirmed, with the markup leak", "planted"],
)
def test_both_sorts_go_through_the_real_pages_and_only_an_added_leak_marks_canaries(scene):
    rows = observe(scene, steps=2, rounds=2, rng=random.Random(1))

    assert len(rows) == Verdict.objects.count() == 2 * lab.AUDITORS
    assert 0 < sum(row.canary for row in rows) < len(rows)
    assert sum(row.canary for row in rows) == Assignment.objects.exclude(canary=None).exclude(verdicts=None).count()
    assert [SWAPPED in row.browser for row in rows] == [row.canary and bool(scene.leak) for row in rows]
    assert len({tuple(sorted(name for name in row.browser if ": header " in name)) for row in rows}) == 1


class NearestNeighbour:
    """Remembers every serving, so it would score perfectly on a rollout that it had met."""

    def fit(self, values, canary):
        self.values, self.canary = values, canary
        return self

    def predict_proba(self, values):
        chance = self.canary[((values[:, None] - self.values) ** 2).sum(axis=2).argmin(axis=1)].astype(float)
        return np.column_stack([1 - chance, chance])


@pytest.mark.parametrize("shift", [0, 3])
def test_a_leak_is_found_and_rollouts_that_repeat_are_not_taken_for_one(shift):
    rng = np.random.default_rng(1)
    canary = rng.random(120) < 0.5
    features = [{"size": rng.normal(), "time": rng.normal() + shift * one} for one in canary]
    evidence = detection.Evidence.of(features * 4, list(canary) * 4, [str(number) for number in range(120)] * 4)

    auc = detection.auc_of(detection.held_out_scores(NearestNeighbour, evidence, rng), evidence, rng)
    tell = detection.strongest_tell(evidence)

    assert (auc.beats_chance, tell.beats_chance) == (bool(shift), bool(shift))
    assert tell.name == "time" or not shift
