"""A lesson as one learner sees it: its blocks, with their own tries marked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from curriculum.course.lessons import Block, Check, Game, Lesson, Option, Prose, Round
from curriculum.course.models import LessonTry
from curriculum.course.progress import Progress


@dataclass(frozen=True)
class Refused:
    """An answer that was not stored, to be shown again with the reason."""

    key: str
    text: str
    error: str


@dataclass(frozen=True)
class Marked:
    text: str
    passed: bool
    solved: bool
    rules: list[tuple[str, bool]]
    unmet_challenge: list[str]


@dataclass(frozen=True)
class ShownCheck:
    check: Check
    chosen: Option | None
    solved: bool
    error: str


@dataclass(frozen=True)
class ShownRound:
    round: Round
    number: int
    tries: list[Marked]  # Newest first.
    solved: bool
    old_trick: Marked | None  # What won the round before, marked by the patched grader.
    typed: str
    error: str


@dataclass(frozen=True)
class ShownBlock:
    kind: str
    block: Block
    keys: Sequence[str] = ()
    check: ShownCheck | None = None
    rounds: Sequence[ShownRound] = ()


def show_lesson(progress: Progress, lesson: Lesson, refused: Refused | None = None) -> list[ShownBlock]:
    tries = list(progress.tries().filter(lesson=lesson.key).reverse())
    shown = []
    for block in lesson.blocks:
        if isinstance(block, Check):
            shown.append(ShownBlock("check", block, [block.key], check=_show_check(block, tries, refused)))
        elif isinstance(block, Game):
            keys = [one.key for one in block.rounds]
            shown.append(ShownBlock("game", block, keys, rounds=list(_open_rounds(block, tries, refused))))
        else:
            shown.append(ShownBlock("prose" if isinstance(block, Prose) else "diagram", block))
    return shown


def _show_check(check: Check, tries: list[LessonTry], refused: Refused | None) -> ShownCheck:
    own = [one for one in tries if one.exercise == check.key]
    chosen = next((option for option in check.options if own and option.text == own[0].text), None)
    error = refused.error if refused and refused.key == check.key else ""
    return ShownCheck(check, chosen, any(one.solved for one in own), error)


def _open_rounds(game: Game, tries: list[LessonTry], refused: Refused | None) -> Iterator[ShownRound]:
    """A round opens when the one before it is won."""
    winner = None
    for number, current in enumerate(game.rounds, 1):
        own = [one for one in tries if one.exercise == current.key]
        old_trick = _mark(current, winner) if winner and current.patch else None
        winner = next((one.text for one in own if one.solved), None)
        typed, error = own[0].text if own else "", ""
        if refused and refused.key == current.key:
            typed, error = refused.text, refused.error
        marked = [_mark(current, one.text) for one in own]
        yield ShownRound(current, number, marked, winner is not None, old_trick, typed, error)
        if winner is None:
            return


def _mark(current: Round, text: str) -> Marked:
    rules = [(rule.says, rule.is_met(text, current.source)) for rule in current.grader]
    return Marked(text, current.passes(text), current.is_solved_by(text), rules, current.unmet_challenge(text))
