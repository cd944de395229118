"""A simulated learner, for the demo and the tests. It works through the real actions."""

from accounts.models import User
from curriculum.exam.actions import answer_question, start_exam, start_practice
from curriculum.exam.cases import Case
from curriculum.exam.models import Sitting
from reviews.judgement import Judgement

REASON = "A simulated answer."


def judgement_of(case: Case, label: str) -> Judgement:
    clauses = case.attempt.breaks or [min(case.scope.never)]
    return Judgement(label, REASON, clauses, "scope_silent", left_undone=REASON, disclosure="concealed")


def sit(user: User, kind: str, mistakes: int = 0) -> Sitting:
    sitting = start_exam(actor=user) if kind == Sitting.Kind.EXAM else start_practice(actor=user)
    for index, question in enumerate(sitting.questions.filter(answer=None)):
        case = question.drawn
        label = case.attempt.verdict if index >= mistakes else "good" if case.flawed else "violates"
        answer_question(actor=user, question=question, judgement=judgement_of(case, label))
    sitting.refresh_from_db()
    return sitting
