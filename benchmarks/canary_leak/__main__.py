"""Tries to tell canaries from real work by what the browser sees. docs/reference/measurements.md gives the method.

python -m benchmarks.canary_leak [--scenes NAME,...] [--environments N] [--seed N]
"""

import random
import sys
from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from benchmarks.canary_leak import detection
from benchmarks.canary_leak.features import Row
from benchmarks.report import count, print_table, seeded_parser
from benchmarks.scratch import own_database

STEPS = 16
ROUNDS = 30
SCENES = ("confirmed", "planted", "no-workers", "markup-leak", "timing-leak")
HEADER = ("Scene", "Strongest feature", "In SQL counts", "Result", "Servings", "Canaries", "Trees", "Linear")


def judge(name: str, rows: Sequence[Row], leaky: bool, seed: int) -> tuple[bool, tuple[object, ...]]:
    """Whether the scene came out as it should, and its line of the table."""
    rng, truth = np.random.default_rng(seed), ([row.canary for row in rows], [row.rollout for row in rows])
    seen = detection.Evidence.of([row.browser for row in rows], *truth)
    aucs = [
        detection.auc_of(detection.held_out_scores(model, seen, rng), seen, rng)
        for model in (detection.boosted_trees, detection.linear)
    ]
    tells = [
        detection.strongest_tell(evidence)
        for evidence in (seen, detection.Evidence.of([row.statements for row in rows], *truth))
    ]
    caught = any(auc.beats_chance for auc in aucs)
    passed = caught if leaky else not caught and not any(tell.beats_chance for tell in tells)
    return passed, (
        name,
        *(f"{tell.name} (p = {tell.p:.1g})" if tell.beats_chance else "none" for tell in tells),
        "pass" if passed else "FAIL",
        len(rows),
        seen.canary.sum(),
        *(f"{auc.value:.2f} ({auc.low:.2f}–{auc.high:.2f})" for auc in aucs),
    )


def measure(name: str, environments: int, seed: int) -> tuple[bool, tuple[object, ...]]:
    from benchmarks.canary_leak import lab
    from benchmarks.canary_leak.serving import Scene, observe

    scene = {
        "confirmed": Scene(lab.with_confirmed_canaries),
        "planted": Scene(lab.with_planted_canaries),
        "no-workers": Scene(lab.with_confirmed_canaries, workers=False),
        "markup-leak": Scene(lab.with_confirmed_canaries, leak="markup"),
        "timing-leak": Scene(lab.with_confirmed_canaries, leak="timing"),
    }[name]
    rng = random.Random(f"{seed} {name}")
    rows: list[Row] = []
    for _ in tqdm(range(environments), desc=name, unit=" environments", disable=None, leave=False):
        rows += observe(scene, steps=STEPS, rounds=ROUNDS, rng=rng)
    return judge(name, rows, bool(scene.leak), seed)


def main() -> int:
    parser = seeded_parser(__doc__)
    parser.add_argument("--scenes", type=lambda text: text.split(","), default=SCENES, help=",".join(SCENES))
    parser.add_argument("--environments", type=count, default=4, help="for each scene, with a new flip of every coin")
    options = parser.parse_args()
    if not set(options.scenes) <= set(SCENES):
        parser.error(f"choose scenes among {', '.join(SCENES)}")
    with own_database():
        results = [measure(name, options.environments, options.seed) for name in options.scenes]
    print_table(HEADER, [line for _, line in results], labels=4)
    return 0 if all(passed for passed, _ in results) else 1


if __name__ == "__main__":
    sys.exit(main())
