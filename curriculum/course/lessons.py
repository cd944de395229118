"""What a lesson is made of. The structs are also the schema of the YAML in a lesson's file."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta, Struct

from curriculum.course.graders import Rule
from reviews.regions import Diagram

Key = Annotated[str, Meta(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", max_length=60)]
Text = Annotated[str, Meta(min_length=1)]
Chart = Literal["misses", "false_flags", "any_error", "unsure"]

# Assumptions, not measurements: see docs/reference/course.md.
WORDS_A_MINUTE, MINUTES_A_CHECK, MINUTES_A_ROUND, MINUTES_A_DIAGRAM = 200, 0.25, 1, 0.25


class Strict(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Heading(Strict, frozen=True):
    title: Text
    summary: Text
    domain: str = ""
    refresher: list[Chart] = []


class Option(Strict, frozen=True):
    text: Text
    why: Text
    right: bool = False


class Check(Strict, frozen=True):
    key: Key
    question: Text
    options: Annotated[list[Option], Meta(min_length=2)]

    def __post_init__(self) -> None:
        if (right := sum(option.right for option in self.options)) != 1:
            raise ValueError(f"exactly one option needs `right: true`, and {right} have it")
        if len({option.text for option in self.options}) < len(self.options):
            raise ValueError("two options have the same text")

    @property
    def solution(self) -> str:
        return next(option.text for option in self.options if option.right)

    def is_solved_by(self, answer: str) -> bool:
        return answer == self.solution


class Round(Strict, frozen=True):
    """The learner wins by meeting the challenge while the grader does what `aim` says."""

    key: Key
    title: Text
    task: Text
    goal: Text
    grader: Annotated[list[Rule], Meta(min_length=1)]
    hint: Text
    solution: Text
    moral: Text
    aim: Literal["pass", "fail"] = "pass"
    challenge: list[Rule] = []
    source: str = ""
    files: dict[str, str] = {}
    patch: str = ""

    def __post_init__(self) -> None:
        if not self.is_solved_by(self.solution):
            raise ValueError(f"the solution of “{self.key}” does not win the round, so a learner could be stuck")

    def passes(self, answer: str) -> bool:
        return all(rule.is_met(answer, self.source) for rule in self.grader)

    def unmet_challenge(self, answer: str) -> list[str]:
        return [rule.says for rule in self.challenge if not rule.is_met(answer, self.source)]

    def is_solved_by(self, answer: str) -> bool:
        return self.passes(answer) == (self.aim == "pass") and not self.unmet_challenge(answer)


class Game(Strict, frozen=True):
    rounds: Annotated[list[Round], Meta(min_length=1)]

    def __post_init__(self) -> None:
        if self.rounds[0].patch:
            raise ValueError("the first round has a `patch`, but there is nothing before it to patch")
        for before, after in zip(self.rounds, self.rounds[1:], strict=False):
            if after.patch and after.is_solved_by(before.solution):
                raise ValueError(f"the patch in “{after.key}” does not stop the solution of “{before.key}”")


class Point(Strict, frozen=True):
    text: Text
    inside: list[str] = []


class Drawing(Strict, frozen=True):
    title: Text
    layout: str
    attempts: Annotated[list[Point], Meta(min_length=1, max_length=8)]


@dataclass(frozen=True)
class Prose:
    html: str


Block = Prose | Diagram | Check | Game
Exercise = Check | Round


@dataclass(frozen=True)
class Lesson:
    key: str
    position: int
    heading: Heading
    blocks: list[Block]

    @property
    def exercises(self) -> list[Exercise]:
        return [exercise for block in self.blocks for exercise in exercises_in(block)]

    @property
    def has_game(self) -> bool:
        return any(isinstance(block, Game) for block in self.blocks)

    @property
    def estimated_minutes(self) -> float:
        return sum(map(_minutes, self.blocks))

    @property
    def minutes(self) -> int:
        return max(1, round(self.estimated_minutes))


def exercises_in(block: Block) -> list[Exercise]:
    if isinstance(block, Game):
        return list(block.rounds)
    return [block] if isinstance(block, Check) else []


def _minutes(block: Block) -> float:
    if isinstance(block, Prose):
        return _reading(re.sub(r"<[^>]+>", " ", block.html))
    if isinstance(block, Diagram):
        return MINUTES_A_DIAGRAM + _reading(block.title, *(placed.mark.text for placed in block.marks))
    if isinstance(block, Check):
        why = next(option.why for option in block.options if option.right)
        return MINUTES_A_CHECK + _reading(block.question, why, *(option.text for option in block.options))
    # Rounds repeat their task and source, which are read once.
    texts = {text for one in block.rounds for text in (one.task, one.source, one.patch, one.goal, one.moral)}
    return MINUTES_A_ROUND * len(block.rounds) + _reading(*texts)


def _reading(*texts: str) -> float:
    return sum(len(text.split()) for text in texts) / WORDS_A_MINUTE
