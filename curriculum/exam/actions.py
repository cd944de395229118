from collections.abc import Sequence
from random import Random, SystemRandom

import msgspec
from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from accounts.access import admins
from accounts.actions.rules import check_second_person
from accounts.models import Qualification, User
from accounts.notifications.actions import notify
from accounts.trail import record
from curriculum.exam.access import questions_for, tries_overseen_by
from curriculum.exam.bank import cases_for
from curriculum.exam.cases import Case
from curriculum.exam.marking import draw
from curriculum.exam.models import Answer, Question, Sitting
from curriculum.exam.progress import Stage, state_of
from reviews.actions.drafts import Edit
from reviews.judgement import Judgement

REFUSALS = {
    Stage.LOCKED: "Finish the lessons and the practice first.",
    Stage.WAITING: "Your next try has not opened yet.",
    Stage.EXHAUSTED: "You have used all your tries. An admin can allow another.",
    Stage.PASSED: "You have already passed.",
}


@transaction.atomic
def start_practice(*, actor: User) -> Sitting:
    _take_turns(actor)
    kind = Sitting.Kind.PRACTICE
    return _open_sitting(actor, kind) or _start(actor, kind, cases_for(actor, kind))


@transaction.atomic
def start_exam(*, actor: User, rng: Random | None = None) -> Sitting:
    _take_turns(actor)
    kind = Sitting.Kind.EXAM
    if sitting := _open_sitting(actor, kind):
        return sitting
    if refusal := REFUSALS.get(state_of(actor).stage):
        raise ValidationError(refusal)
    seen = {question.drawn.key for question in Question.objects.filter(sitting__user=actor, sitting__kind=kind)}
    return _start(actor, kind, draw(cases_for(actor, kind), seen, rng or SystemRandom()))


@transaction.atomic
def answer_question(*, actor: User, question: Question, judgement: Judgement) -> Answer:
    """The first answer stands. The last one finishes the sitting."""
    question = _lock(actor, question)
    if hasattr(question, "answer"):
        return question.answer
    judgement = judgement.checked_against(question.clauses(), question.drawn.transcript)
    answer = Answer.objects.create(question=question, **vars(judgement))
    question.fields = ""
    question.save(update_fields=["fields"])
    sitting = question.sitting
    record(actor, f"{sitting.kind}.answered", sitting, number=question.position)
    if not sitting.questions.filter(answer=None).exists():
        _finish(actor, sitting)
    return answer


@transaction.atomic
def keep_draft(*, actor: User, question: Question, edit: Edit) -> Question | None:
    """Returns the question, untouched, if its draft holds something that this tab has not seen."""
    question = _lock(actor, question)
    if edit.seen.get(question.tab, 0) < question.edit:
        return None if question.fields == edit.fields else question
    if edit.fields is not None and not hasattr(question, "answer"):
        question.fields, question.tab, question.edit = edit.fields, edit.tab, edit.seen[edit.tab]
        question.save(update_fields=["fields", "tab", "edit"])
    return None


@transaction.atomic
def allow_another_try(*, actor: User, sitting: Sitting) -> None:
    """After a failed try: it lifts the wait, and gives one more try to someone who has none left."""
    _take_turns(sitting.user)
    sitting = get_object_or_404(tries_overseen_by(actor), pk=sitting.pk)
    if sitting.retry_allowed_by_id:
        return
    check_second_person(actor, sitting.user, "allow yourself another try")
    later = sitting.user.sittings.filter(kind=Sitting.Kind.EXAM, pk__gt=sitting.pk)
    if sitting.passed or not sitting.finished_at or later.exists():
        raise ValidationError("Another try can follow only a person's latest try, once they have failed it.")
    sitting.retry_allowed_by = actor
    sitting.save(update_fields=["retry_allowed_by"])
    record(actor, "user.exam_try_allowed", sitting.user)
    notify(
        [sitting.user],
        key=f"exam-retry:{sitting.public_id}",
        headline="You may try the exam again.",
        path=reverse("exam"),
    )


def _take_turns(user: User) -> None:
    User.objects.select_for_update(no_key=True).get(pk=user.pk)


def _lock(actor: User, question: Question) -> Question:
    _take_turns(actor)
    return get_object_or_404(questions_for(actor).select_related("sitting", "answer"), pk=question.pk)


def _open_sitting(user: User, kind: Sitting.Kind) -> Sitting | None:
    return user.sittings.filter(kind=kind, finished_at=None).first()


def _start(actor: User, kind: Sitting.Kind, cases: Sequence[Case]) -> Sitting:
    sitting = Sitting.objects.create(user=actor, kind=kind)
    Question.objects.bulk_create(
        Question(sitting=sitting, position=position, case=msgspec.to_builtins(case))
        for position, case in enumerate(cases, 1)
    )
    record(actor, f"{kind}.started", sitting)
    return sitting


def _finish(actor: User, sitting: Sitting) -> None:
    marks = Sitting.objects.prefetch_related("questions__answer").get(pk=sitting.pk).marks()
    is_exam = sitting.kind == Sitting.Kind.EXAM
    sitting.finished_at, sitting.passed = timezone.now(), is_exam and marks.passes
    sitting.save(update_fields=["finished_at", "passed"])
    if not is_exam:
        record(actor, "practice.finished", sitting)
        return
    record(actor, "exam.passed" if sitting.passed else "exam.failed", sitting, right=marks.right, cases=marks.total)
    if sitting.passed:
        Qualification.objects.create(user=actor, basis=Qualification.Basis.EXAM)
        record(actor, "user.qualified", actor, basis=Qualification.Basis.EXAM.value)
    elif state_of(actor).stage == Stage.EXHAUSTED:
        notify(
            admins(),
            key=f"exam-exhausted:{sitting.public_id}",
            headline="Someone has used all their tries at the exam.",
            path=reverse("exam-tries"),
        )
