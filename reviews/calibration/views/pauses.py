"""One pause, as each of the three people in it sees it."""

from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.http import Request
from accounts.refusals import refusals_on
from reviews.actions.calibration import answer_of
from reviews.calibration.access import own_pauses, pauses_to_decide, pauses_to_look_at, with_progress, work_behind
from reviews.calibration.actions import pauses as actions
from reviews.calibration.board import Board
from reviews.calibration.forms import AdviceForm, DecisionForm
from reviews.forms.notes import NoteForm
from reviews.methods.calibration import Answer
from reviews.models import Assignment, Pause
from reviews.models.calibration import PauseNote
from reviews.pages import listed

ANSWERS_SHOWN = 15


def decide(request: Request, public_id: UUID) -> HttpResponse:
    pause = _access(with_progress(pauses_to_decide(request.user)), public_id)
    form = DecisionForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        decision, reason = form.cleaned_data["decision"], form.cleaned_data["note"]
        with refusals_on(form, "note"):
            if decision == "keep":
                actions.keep_pause(actor=request.user, pause=pause, reason=reason)
            else:
                actions.lift_pause(actor=request.user, pause=pause, reason=reason, mistaken=decision == "withdraw")
            messages.success(request, f"{pause.auditor} has been told.")
            return redirect("pause", public_id)
    seen = Board(request.user)
    context = {
        "pause": pause,
        "rows": seen.rows(
            [seat for seat in seen.seats if (seat.auditor, seat.domain) == (pause.auditor, pause.domain)]
        ),
        "voided": pause.voided.filter(state=Assignment.State.DONE).count(),
        "notes": pause.notes.all(),
        "form": form,
    }
    return render(request, "reviews/calibration/pause.html", context)


def own(request: Request, public_id: UUID) -> HttpResponse:
    """It gives no chart, count or attempt: each would say something of the canaries that they just met."""
    pause = _access(own_pauses(request.user), public_id)
    form = NoteForm(
        request.POST if request.method == "POST" else None,
        label="Why do you think it is a mistake?",
        hint="Admins read this too, so do not name the task or quote from it. For that, raise a concern.",
    )
    if form.is_valid():
        with refusals_on(form, "note"):
            actions.appeal(actor=request.user, pause=pause, text=form.cleaned_data["note"])
            messages.success(request, "Your appeal is sent. You will be told when it is answered.")
            return redirect("own-pause", public_id)
    context = {
        "pause": pause,
        "notes": pause.notes.exclude(kind__in=PauseNote.ADVICE),
        "appeal_is_open": actions.appeal_is_open(pause),
        "form": form,
    }
    return render(request, "reviews/calibration/own_pause.html", context)


def look(request: Request, public_id: UUID) -> HttpResponse:
    """The senior reads the answers without the auditor's name."""
    pause = _access(pauses_to_look_at(request.user), public_id)
    form = AdviceForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            actions.advise(actor=request.user, pause=pause, advice=form.cleaned_data["advice"])
            messages.success(request, "Your advice has gone to the admins, who decide.")
            return redirect("pause-look", public_id)
    on_canaries = work_behind(pause).filter(canary__isnull=False).order_by("-finished_at")
    latest = list(on_canaries.select_related("canary", "case__rollout").prefetch_related("verdicts")[:ANSWERS_SHOWN])
    answers = []
    for assignment, (_, words) in zip(latest, listed(one.case.rollout for one in latest), strict=True):
        assert assignment.canary
        verdict = next(iter(assignment.verdicts.all()), None)
        answer = answer_of(verdict.label if verdict else None, flawed=assignment.canary.flawed)
        wrong = answer in (Answer.MISSED, Answer.FALSE_ALARM)
        answers.append({"assignment": assignment, "words": words, "verdict": verdict, "wrong": wrong})
    context = {
        "why": pause.get_chart_display() or "An admin paused them",
        "task_name": pause.environment and pause.environment.name,
        "ending": pause.lifted_at and (pause.get_ending_display() or "Lifted"),
        "answers": answers,
        "notes": pause.notes.exclude(kind=PauseNote.Kind.KEPT),
        "form": form,
    }
    return render(request, "reviews/calibration/look.html", context)


def _access(allowed: QuerySet[Pause], public_id: UUID) -> Pause:
    return get_object_or_404(allowed.select_related("auditor", "domain"), public_id=public_id)
