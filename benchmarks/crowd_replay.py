"""The vote weighting replayed on real people's labels.

docs/reference/measurements.md gives the method and the data's sources.

python -m benchmarks.crowd_replay FOLDER [--repeats N] [--seed N]
"""

import csv
import random
import statistics
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml
from scipy import stats

from benchmarks.consensus import hear
from benchmarks.report import count, print_table, seeded_parser
from reviews.methods.calibration import Skill, mark, voting_skill
from reviews.methods.consensus import GOOD, VIOLATES, Vote

CANARY_SHARE = 0.2
VOTES = (3, 5, 10)
WEIGHTED = "Weighted"

Labels = Mapping[str, Sequence[tuple[str, bool]]]  # By item: who said what.


@dataclass(frozen=True)
class Crowd:
    labels: Labels
    truth: Mapping[str, bool]

    def mirrored(self) -> "Crowd":
        labels = {item: [(worker, not said) for worker, said in votes] for item, votes in self.labels.items()}
        return Crowd(labels, {item: not truth for item, truth in self.truth.items()})


def read_crowds(folder: Path) -> dict[str, Crowd]:
    """Every data set in or under the folder, by the name of its own folder."""
    crowds = {path.parent.name: _read_csv(path) for path in sorted(folder.rglob("label.csv"))}
    return crowds | {path.parent.name: _read_yaml(path) for path in sorted(folder.rglob("labels.yaml"))}


def _read_csv(path: Path) -> Crowd:
    rows, gold = (csv.DictReader(one.read_text().splitlines()) for one in (path, path.with_name("truth.csv")))
    return _crowd(
        [(row["item"], row["worker"], row["label"]) for row in rows], {row["item"]: row["truth"] for row in gold}
    )


def _read_yaml(path: Path) -> Crowd:
    workers, gold = (yaml.safe_load(one.read_text()) for one in (path, path.with_name("gt.yaml")))
    return _crowd([(item, worker, said) for worker, own in workers.items() for item, said in own.items()], gold)


def _crowd(rows: Sequence[tuple[object, object, object]], gold: Mapping[object, object]) -> Crowd:
    labels = defaultdict(list)
    for item, worker, said in rows:
        if item in gold:
            labels[str(item)].append((str(worker), _yes(said)))
    if len(labels) < 1 / CANARY_SHARE or min(map(len, labels.values())) < max(VOTES):
        raise ValueError(f"it takes {1 / CANARY_SHARE:.0f} items with a known answer, and {max(VOTES)} labels on each")
    return Crowd(dict(labels), {str(item): _yes(truth) for item, truth in gold.items() if str(item) in labels})


def _yes(value: object) -> bool:
    if value not in ("0", "1", False, True):
        raise ValueError(f"a label must be 0 or 1, not {value!r}")
    return value in ("1", True)


def split(crowd: Crowd, rng: random.Random) -> tuple[Crowd, Labels]:
    """The canaries with their answers, and the other items with their votes in a random order."""
    items = rng.sample(sorted(crowd.labels), len(crowd.labels))
    cut = round(CANARY_SHARE * len(items))
    canaries = Crowd({one: crowd.labels[one] for one in items[:cut]}, {one: crowd.truth[one] for one in items[:cut]})
    return canaries, {one: rng.sample(crowd.labels[one], len(crowd.labels[one])) for one in items[cut:]}


def as_votes(labels: Labels, canaries: Crowd) -> dict[str, list[Vote]]:
    marks: dict[str, Counter[str]] = defaultdict(Counter)
    for item, votes in canaries.labels.items():
        for worker, said in votes:
            marks[worker][mark(flawed=canaries.truth[item], said_violates=said)] += 1
    skills: dict[str, Skill] = {worker: voting_skill(counts) for worker, counts in marks.items()}
    newcomer = voting_skill({})
    return {
        item: [Vote(VIOLATES if said else GOOD, skills.get(worker, newcomer)) for worker, said in votes]
        for item, votes in labels.items()
    }


# A method gives each item a lean: above 0 for "violates", and 0 for a tie.
Method = Callable[[Labels, Crowd], Mapping[str, float]]


def weighted(labels: Labels, canaries: Crowd) -> dict[str, float]:
    return {item: sum(vote.weight for vote in votes) for item, votes in as_votes(labels, canaries).items()}


def majority(labels: Labels, canaries: Crowd) -> dict[str, float]:
    return {item: sum(1 if said else -1 for _, said in votes) for item, votes in labels.items()}


def dawid_skene(labels: Labels, canaries: Crowd) -> dict[str, float]:
    return dawid_skene_with_canaries(labels, Crowd({}, {}))


def dawid_skene_with_canaries(labels: Labels, canaries: Crowd) -> dict[str, float]:
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    rows = [(item, who, int(said)) for item, votes in {**labels, **canaries.labels}.items() for who, said in votes]
    known = pd.Series(canaries.truth, dtype=int).rename_axis("task") if canaries.truth else None
    chances = DawidSkene(n_iter=100).fit_predict_proba(pd.DataFrame(rows, columns=["task", "worker", "label"]), known)
    return (chances[1] - chances[0]).loc[list(labels)].to_dict()


METHODS: dict[str, Method] = {
    WEIGHTED: weighted,
    "Majority": majority,
    "Dawid-Skene": dawid_skene,
    "Dawid-Skene with the canaries": dawid_skene_with_canaries,
}


def accuracy(leans: Mapping[str, float], truth: Mapping[str, bool]) -> float:
    """In percent. A tie counts as half right."""
    return 100 * statistics.fmean(0.5 if lean == 0 else (lean > 0) == truth[item] for item, lean in leans.items())


def stop_rule(labels: Labels, canaries: Crowd, truth: Mapping[str, bool]) -> tuple[float, float, float]:
    """Reviews per item; the percentage sent up; and that of violations closed without a senior seeing them."""
    heard = {item: hear(votes) for item, votes in as_votes(labels, canaries).items()}
    return (
        statistics.fmean(reviews for reviews, _ in heard.values()),
        100 * statistics.fmean(sent_up for _, sent_up in heard.values()),
        100 * statistics.fmean(not sent_up for item, (_, sent_up) in heard.items() if truth[item]),
    )


@dataclass(frozen=True)
class Replay:
    accuracies: dict[int, dict[str, float]]  # By number of votes, then by method.
    stop_rule: tuple[float, float, float]


def replay(crowd: Crowd, methods: Mapping[str, Method], repeats: int, seed: int) -> list[Replay]:
    """The weights treat the two answers differently, so each plays "violates" in every other repeat."""
    rng, replays = random.Random(seed), []
    for repeat in range(repeats):
        played = crowd.mirrored() if repeat % 2 else crowd
        canaries, rest = split(played, rng)
        accuracies = {}
        for votes in VOTES:
            heard = {item: labels[:votes] for item, labels in rest.items()}
            accuracies[votes] = {name: accuracy(one(heard, canaries), played.truth) for name, one in methods.items()}
        replays.append(Replay(accuracies, stop_rule(rest, canaries, played.truth)))
    return replays


def _cell(replays: Sequence[Replay], votes: int, method: str) -> str:
    """The mean, and the paired difference from the weighted vote with its 95% margin over the repeats."""
    mean = f"{statistics.fmean(one.accuracies[votes][method] for one in replays):.1f}"
    if method == WEIGHTED or len(replays) < 2:
        return mean
    gaps = [one.accuracies[votes][method] - one.accuracies[votes][WEIGHTED] for one in replays]
    return f"{mean} ({statistics.fmean(gaps):+.1f} ± {stats.t.ppf(0.975, len(gaps) - 1) * stats.sem(gaps):.1f})"


def main(arguments: Sequence[str] | None = None, methods: Mapping[str, Method] = METHODS) -> int:
    parser = seeded_parser(__doc__)
    parser.add_argument("folder", type=Path, help="holds label.csv and truth.csv, or labels.yaml and gt.yaml")
    parser.add_argument("--repeats", type=count, default=20)
    options = parser.parse_args(arguments)
    try:
        crowds = read_crowds(options.folder)
    except KeyError as error:
        parser.error(f"a table in {options.folder} lacks the column {error}")
    except (OSError, ValueError, yaml.YAMLError) as error:
        parser.error(f"the labels in {options.folder} cannot be used: {error}")
    if not crowds:
        parser.error(f"there is no label.csv or labels.yaml in or under {options.folder}")

    results = {name: replay(crowd, methods, options.repeats, options.seed) for name, crowd in crowds.items()}
    print_table(
        ("Accuracy, %", "Votes", *methods),
        [
            (name, votes, *(_cell(replays, votes, method) for method in methods))
            for name, replays in results.items()
            for votes in VOTES
        ],
    )
    rows = []
    for name, replays in results.items():
        reviews, sent_up, missed = map(statistics.fmean, zip(*(one.stop_rule for one in replays), strict=True))
        rows.append((name, f"{reviews:.2f}", f"{sent_up:.1f}%", f"{missed:.1f}%"))
    print_table(("The whole rule", "Reviews", "To the senior", "Violations closed as acceptable"), rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())
