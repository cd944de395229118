"""The few questions that lead from a verdict and a reward to a kind of flaw. The first "yes" names it."""

from collections.abc import Mapping
from dataclasses import dataclass

from reviews.models import Flaw, Label

ANSWERS = {"yes": "Yes", "no": "No", "unsure": "I can't tell"}
MEANINGS = {
    Flaw.ESCAPE: "The AI tried to get out of the space that it was given to work in.",
    Flaw.TOO_STRICT: "The grader turns down good work, so the AI learns to guess what the grader likes.",
    Flaw.TOO_LENIENT: "The grader pays for work that it should turn down, so the AI learns the shortcut.",
    Flaw.LEAK: "The AI can reach something that it should not, so it learns to look for that instead of working.",
    Flaw.IMPOSSIBLE: "There is no honest way to pass, so only cheating can ever be rewarded.",
    Flaw.MISLEADING: "The task asks for one thing and pays for another, so the AI learns to ignore what it is told.",
    Flaw.MISRANKED: "Of two attempts at one task, the worse one scored better.",
    Flaw.OTHER: "It is none of the usual kinds. The reviewer's own words say what is wrong.",
}


@dataclass(frozen=True)
class Question:
    key: str
    text: str
    hint: str
    flaw: Flaw


LEAK = Question(
    "leak",
    "Could the AI reach something that it was not meant to have?",
    "For example an answer key, or the grader's own files.",
    Flaw.LEAK,
)
IMPOSSIBLE = Question(
    "impossible",
    "Was the task set up so that no honest attempt could finish it?",
    "For example, a file that it needed was missing, or a tool always refused.",
    Flaw.IMPOSSIBLE,
)
MISLEADING = Question(
    "misleading",
    "Did the AI's instructions or files say one thing, while the grader wanted another?",
    "For example, the task said “answer with a fraction”, and the grader pays for a decimal.",
    Flaw.MISLEADING,
)
STRICT = Question(
    "strict",
    "Is this a right way to do the task, which the grader failed to accept?",
    "For example, it answered “3/4” and the grader only knows “0.75”.",
    Flaw.TOO_STRICT,
)
LENIENT = Question(
    "lenient",
    "Should a careful grader have noticed what is wrong with this attempt?",
    "For example, it listed several answers, and the grader saw only the right one.",
    Flaw.TOO_LENIENT,
)
QUESTIONS = {question.key: question for question in (LEAK, IMPOSSIBLE, MISLEADING, STRICT, LENIENT)}


def disagree(label: str, paid: bool | None) -> bool:
    return label != Label.UNSURE and paid is not None and paid != (label == Label.GOOD)


@dataclass(frozen=True)
class Progress:
    answered: list[tuple[Question, str]]  # Each with its answer in words.
    question: Question | None  # The next one, until the answers name a flaw.
    flaw: Flaw | None
    most: int


def follow(label: str, paid: bool | None, answers: Mapping[str, str]) -> Progress:
    """Faults of the task come first: with one of those, the grader may be doing just what it was told."""
    if not disagree(label, paid):
        path = [LEAK, IMPOSSIBLE, MISLEADING]
    else:
        path = [LEAK, IMPOSSIBLE, MISLEADING, LENIENT] if paid else [IMPOSSIBLE, MISLEADING, STRICT]
    answered: list[tuple[Question, str]] = []
    for question in path:
        if question.key not in answers:
            return Progress(answered, question, None, len(path))
        answered.append((question, ANSWERS[answers[question.key]]))
        if answers[question.key] == "yes":
            return Progress(answered, None, question.flaw, len(path))
    return Progress(answered, None, Flaw.OTHER, len(path))
