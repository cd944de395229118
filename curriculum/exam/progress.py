"""Where a person stands with the practice and the exam."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import takewhile

from django.db.models import Count
from django.utils import timezone

from accounts.models import Qualification, User
from curriculum.course.progress import has_finished_lessons
from curriculum.exam.marking import LENGTH, PASS_MARK
from curriculum.exam.models import Sitting

TRIES = 3
WAIT = timedelta(hours=24)
RULES = {"length": LENGTH, "pass_mark": PASS_MARK, "tries": TRIES}  # For pages to state.


class Stage(StrEnum):
    LOCKED = "locked"  # The lessons or the practice are unfinished.
    READY = "ready"
    STARTED = "started"
    WAITING = "waiting"
    EXHAUSTED = "exhausted"
    PASSED = "passed"


@dataclass(frozen=True)
class PracticeState:
    finished: bool  # At least one round.
    started: bool  # A round is open.
    answered: int  # Of the latest round, as is `total`. Both are 0 before the first.
    total: int


@dataclass(frozen=True)
class ExamState:
    stage: Stage
    tries_left: int
    opens_at: datetime | None = None  # While waiting.


def practice_state(user: User) -> PracticeState:
    rounds = user.sittings.filter(kind=Sitting.Kind.PRACTICE).order_by("-pk")
    latest = list(rounds.annotate(total=Count("questions"), answered=Count("questions__answer"))[:2])
    if not latest:
        return PracticeState(False, False, 0, 0)
    finished = any(one.finished_at for one in latest)
    return PracticeState(finished, not latest[0].finished_at, latest[0].answered, latest[0].total)


def has_finished_practice(user: User) -> bool:
    return user.sittings.filter(kind=Sitting.Kind.PRACTICE).exclude(finished_at=None).exists()


def has_passed_exam(user: User) -> bool:
    return user.qualifications.filter(basis=Qualification.Basis.EXAM, withdrawn_at=None).exists()


def exam_state(user: User, *, lessons_finished: bool) -> ExamState:
    """A pass that was later withdrawn starts the count of tries afresh."""
    if has_passed_exam(user):
        return ExamState(Stage.PASSED, 0)
    tries = list(takewhile(lambda one: not one.passed, user.sittings.filter(kind=Sitting.Kind.EXAM).order_by("-pk")))
    left = max(0, TRIES - len(tries))
    if not tries:
        return ExamState(Stage.READY if lessons_finished and has_finished_practice(user) else Stage.LOCKED, left)
    last = tries[0]
    if last.finished_at is None:
        return ExamState(Stage.STARTED, left)
    if last.retry_allowed_by_id:
        return ExamState(Stage.READY, max(1, left))
    if not left:
        return ExamState(Stage.EXHAUSTED, 0)
    if timezone.now() < last.finished_at + WAIT:
        return ExamState(Stage.WAITING, left, last.finished_at + WAIT)
    return ExamState(Stage.READY, left)


def state_of(user: User) -> ExamState:
    return exam_state(user, lessons_finished=has_finished_lessons(user))
