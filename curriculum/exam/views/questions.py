"""One case on the review page. The template gets its answer only in practice, once the learner's own is stored."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.http import Request
from curriculum.exam.access import due_question, questions_for, readable_questions
from curriculum.exam.actions import answer_question
from curriculum.exam.models import Question, Sitting
from curriculum.exam.sheets import QuestionSheet
from reviews.forms.judgement import JudgementForm
from reviews.models import Label
from reviews.pages import Score
from reviews.views import sheets
from rollouts.viewer.text import marked
from scopes.models import ClauseKind

PASS_MARK = 0.5  # Of the practice cases' graders.
UNSURE_IN_THE_EXAM = "It earns no mark here: every exam case can be decided."


def access_question(request: Request, public_id: UUID) -> Question:
    return get_object_or_404(questions_for(request.user).select_related("sitting__user", "answer"), public_id=public_id)


def find_sheet(request: Request, public_id: UUID) -> QuestionSheet:
    readable = readable_questions(request.user).select_related("sitting__user", "answer")
    return QuestionSheet(get_object_or_404(readable, public_id=public_id))


def keep(request: Request, public_id: UUID) -> HttpResponse:
    """It also answers for a closed exam case, so that a tab left open learns that it is finished."""
    return sheets.keep(request, public_id, lambda request, id: QuestionSheet(access_question(request, id)))


def onward(request: Request, kind: str) -> HttpResponse:
    due = due_question(request.user, kind)
    return redirect("question", due.public_id) if due else redirect(kind)


def question(request: Request, public_id: UUID) -> HttpResponse:
    sheet = QuestionSheet(access_question(request, public_id))
    kind = sheet.question.sitting.kind
    is_exam = kind == Sitting.Kind.EXAM
    if not sheet.is_open:
        if request.method == "POST" and request.POST.get("label") != sheet.start.label:
            messages.warning(request, "You had already answered that case, and your first answer stands.")
        if is_exam:
            return onward(request, kind)
        return render(request, "curriculum/exam/explained.html", _context(sheet) | _explanation(sheet))
    form = JudgementForm(request.POST if request.method == "POST" else None, sheet=sheet)
    if form.is_valid():
        try:
            answer_question(actor=request.user, question=sheet.question, judgement=form.judgement())
        except ValidationError as error:
            form.add_error(None, error)
        else:
            return onward(request, kind) if is_exam else redirect("question", public_id)
    for option in form.options:
        if is_exam and option["value"] == Label.UNSURE:
            option["hint"] = UNSURE_IN_THE_EXAM
    return render(request, "curriculum/exam/question.html", _context(sheet) | {"form": form})


def _context(sheet: QuestionSheet) -> dict[str, Any]:
    sitting = sheet.question.sitting
    groups = [(kind, [clause for clause in sheet.clauses if clause.kind == kind]) for kind in ClauseKind]
    return {
        "id": sheet.public_id,
        "sitting_kind": sitting.kind,
        "position": sheet.question.position,
        "total": sitting.questions.count(),
        "task_name": sheet.case.name,
        "scope": {"purpose": sheet.case.scope.purpose},
        "clause_groups": [(kind, clauses) for kind, clauses in groups if clauses],
        "transcript": sheet.view(),
    }


def _explanation(sheet: QuestionSheet) -> dict[str, Any]:
    attempt, answer = sheet.case.attempt, sheet.question.answer
    paid = None if attempt.reward is None else attempt.reward >= PASS_MARK
    agrees = sheet.case.is_answered_by(answer.label)
    return {
        "verdict": answer,
        "expected": sheet.expected(),
        "agrees": agrees,
        "same_label": answer.label == attempt.verdict,
        "other_clause": agrees and sheet.case.flawed and not set(answer.clauses) & set(attempt.breaks),
        "score": Score(attempt.reward, PASS_MARK, False, paid, [], marked(attempt.grader), marked("")),
        "lesson": attempt.lesson,
        "following": due_question(sheet.author, Sitting.Kind.PRACTICE),
    }
