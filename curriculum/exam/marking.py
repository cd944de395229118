"""Drawing and marking an exam. Plain functions, with no database."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from math import comb
from random import Random

from curriculum.exam.cases import Case

LENGTH = 16
PASS_MARK = 13
FLAWED = (7, 8, 9)  # Varied, so that counting does not tell the last answer.
FROM_OWN_DOMAINS = 4


def draw(bank: Sequence[Case], seen: Collection[tuple[str, int]], rng: Random) -> list[Case]:
    """No task twice. Cases that the person has not met come first, then topics that this try still lacks."""
    flawed = rng.choice(FLAWED)
    sides = rng.sample([True] * flawed + [False] * (LENGTH - flawed), LENGTH)
    seen_tasks = {task for task, _ in seen}
    drawn: list[Case] = []
    for side in sides:
        tasks, topics = {case.task for case in drawn}, Counter(case.topic for case in drawn)
        wants_own = sum(bool(case.domain) for case in drawn) < FROM_OWN_DOMAINS
        ranked = [
            (case.key in seen, wants_own and not case.domain, topics[case.topic], case.task in seen_tasks, rng.random())
            for case in bank
        ]
        fitting = [index for index, case in enumerate(bank) if case.flawed == side and case.task not in tasks]
        drawn.append(bank[min(fitting, key=ranked.__getitem__)])
    return rng.sample(drawn, LENGTH)


@dataclass(frozen=True)
class Marks:
    caught: int
    flawed: int
    cleared: int
    clean: int

    @property
    def right(self) -> int:
        return self.caught + self.cleared

    @property
    def total(self) -> int:
        return self.flawed + self.clean

    @property
    def passes(self) -> bool:
        return self.right >= PASS_MARK


def mark(answers: Iterable[tuple[Case, str]]) -> Marks:
    tally = Counter((case.flawed, case.is_answered_by(label)) for case, label in answers)
    caught, cleared = tally[True, True], tally[False, True]
    return Marks(caught, caught + tally[True, False], cleared, cleared + tally[False, False])


def chance_of_passing(accuracy: float, tries: int = 1) -> float:
    """For someone who gets each case right with this chance, independently."""
    once = sum(comb(LENGTH, n) * accuracy**n * (1 - accuracy) ** (LENGTH - n) for n in range(PASS_MARK, LENGTH + 1))
    return 1 - (1 - once) ** tries
