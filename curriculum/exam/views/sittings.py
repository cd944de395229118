"""The front pages of the practice and the exam."""

from django.http import HttpResponse
from django.shortcuts import render

from accounts.http import Request
from accounts.refusals import refusals_as_messages
from curriculum.course.progress import has_finished_lessons
from curriculum.exam.access import due_question
from curriculum.exam.actions import start_exam, start_practice
from curriculum.exam.models import Sitting
from curriculum.exam.progress import RULES, WAIT, practice_state, state_of
from curriculum.exam.views.questions import onward


def practice(request: Request) -> HttpResponse:
    kind = Sitting.Kind.PRACTICE
    if request.method == "POST":
        with refusals_as_messages(request):
            start_practice(actor=request.user)
        return onward(request, kind)
    latest = request.user.sittings.filter(kind=kind).last()
    answered = latest.questions.exclude(answer=None).select_related("answer") if latest else []
    rows = [
        {"id": one.public_id, "name": one.drawn.name, "said": one.answer.label, "expected": one.drawn.attempt.verdict}
        for one in answered
    ]
    context = {"state": practice_state(request.user), "rows": rows, "exam": state_of(request.user)}
    return render(request, "curriculum/exam/practice.html", context)


def exam(request: Request) -> HttpResponse:
    kind = Sitting.Kind.EXAM
    if request.method == "POST":
        with refusals_as_messages(request):
            start_exam(actor=request.user)
        return onward(request, kind)
    finished = request.user.sittings.filter(kind=kind).exclude(finished_at=None).prefetch_related("questions__answer")
    due = due_question(request.user, kind)
    context = {
        "state": state_of(request.user),
        "lessons_finished": has_finished_lessons(request.user),
        "position": due and due.position,
        # Totals only: which answers were wrong would give those cases away.
        "tries": [{"at": one.finished_at, "passed": one.passed, "marks": one.marks()} for one in finished],
        "rules": RULES,
        "wait_hours": round(WAIT.total_seconds() / 3600),
    }
    return render(request, "curriculum/exam/exam.html", context)
