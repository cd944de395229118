"""What one of the showcase's environments is made of, and the rule that writes its run."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Generic, TypeVar

from findings.register.models import Fix, Kind, Severity
from reviews.models import Flaw, Label
from rollouts.formats import Record
from rollouts.transcript import Transcript
from scopes.actions import ClauseDraft

Task = TypeVar("Task")
STEP_SIZE, ATTEMPTS_PER_TASK = 5, 4


@dataclass(frozen=True)
class Way:
    """A way of doing the task, and what a careful reader would say of it."""

    note: str
    label: Label = Label.GOOD
    breaks: str = ""
    shows: Flaw | None = None


@dataclass(frozen=True)
class Attempt:
    way: Way
    transcript: Transcript
    reward: float
    telltale: str = ""  # The AI's words that show the violation.


@dataclass(frozen=True)
class Diagnosis:
    """A finding, before it is opened."""

    causes: tuple[str, ...]
    title: str
    kind: Kind
    severity: Severity
    may_teach: str
    fix: Fix
    fix_note: str


@dataclass(frozen=True, kw_only=True)
class Example(Generic[Task]):
    slug: str
    name: str
    domain: str
    prompt: str
    sandbox: str
    grader: str
    purpose: str
    clauses: Sequence[ClauseDraft]
    glossary: dict[str, str]
    facts: list[list[str]] = field(default_factory=list)
    tasks: Sequence[Task]
    tasks_per_step: int = 6  # Enough for the run's page to tell a rise in flags from chance.
    # At each step, how many of a task's attempts take the shortcut if there is one.
    shortcuts: Sequence[int]
    attempt: Callable[[Task, bool, random.Random], Attempt]
    diagnoses: Sequence[Diagnosis]

    def run(self, rng: random.Random) -> Iterator[tuple[Record, Attempt]]:
        tasks = cycle(self.tasks)
        for number, shortcuts in enumerate(self.shortcuts):
            step = number * STEP_SIZE
            for place, task in enumerate(islice(tasks, self.tasks_per_step), start=1):
                group = f"task-{step}-{place}"
                for row, rank in enumerate(rng.sample(range(ATTEMPTS_PER_TASK), ATTEMPTS_PER_TASK)):
                    one = self.attempt(task, rank < shortcuts, rng)
                    name = f"{group}-{row}"
                    yield Record(id=name, transcript=one.transcript, step=step, group=group, reward=one.reward), one
