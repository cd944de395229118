"""The auditor's pages. Nothing here reads whether an assignment is a canary."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse, HttpResponseNotAllowed, JsonResponse, QueryDict
from django.shortcuts import redirect, render

from accounts.http import Request
from accounts.models import User
from accounts.paging import requested_page
from accounts.prepared import prepared
from accounts.trail.reads import name_as_assignment
from reviews.access import assignments_for
from reviews.actions import dispatch, verdicts
from reviews.debrief import after_verdict
from reviews.forms.judgement import JudgementForm
from reviews.forms.notes import NoteForm
from reviews.hours.clock import count_time, count_unclocked, work_on_assignment
from reviews.hours.length import words_to_read
from reviews.idle import why_idle
from reviews.models import Assignment, Draft, Verdict
from reviews.rulings import ruled_clauses
from reviews.sheets import Sheet, sheet_of_assignment
from reviews.views import sheets


def access_assignment(request: Request, public_id: UUID) -> Assignment:
    assignment = _assignment.or_404(request.user, public_id)
    name_as_assignment(assignment.public_id, assignment.case.environment.public_id)
    return assignment


@prepared
def _assignment(user: User, public_id: UUID) -> QuerySet[Assignment]:
    theirs = assignments_for(user).filter(public_id=public_id)
    return theirs.select_related("auditor", "scope__environment", "case__rollout", "case__environment")


def next_review(request: Request) -> HttpResponse:
    if assignment := dispatch.next_assignment(request.user):
        return redirect("review", assignment.public_id)
    return render(request, "reviews/idle.html", {"idle": why_idle(request.user)})


def review(request: Request, public_id: UUID) -> HttpResponse:
    assignment = access_assignment(request, public_id)
    if request.method != "POST":
        return _page(request, assignment)
    sheet = sheet_of_assignment(assignment)
    form = JudgementForm(request.POST, sheet=sheet)
    by_script = "tab" in request.POST  # It sends the form the ordinary way if this does not store it.
    is_clear = by_script and sheets.is_up_to_date(request, sheet)
    clocked = _count_last_seconds(request, assignment)
    if by_script:
        return JsonResponse({"stored": is_clear and _store(request, assignment, form, clocked)})
    if _store(request, assignment, form, clocked):
        return redirect("review", public_id)
    return _page(request, access_assignment(request, public_id), form=form)


def _store(request: Request, assignment: Assignment, form: JudgementForm, clocked: bool) -> bool:
    """If not, the form says why."""
    act = verdicts.change_verdict if "change" in request.POST else verdicts.submit_verdict
    if not form.is_valid():
        return False
    try:
        verdict = act(actor=request.user, assignment=assignment, judgement=form.judgement())
    except ValidationError as error:
        form.add_error(None, error)
        return False
    if verdict.revision:
        messages.success(request, "Your change is recorded. A different verdict goes up for a decision.")
    elif not clocked:
        count_unclocked(assignment)
    return True


def skip(request: Request, public_id: UUID) -> HttpResponse:
    assignment = access_assignment(request, public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    clocked = _count_last_seconds(request, assignment)
    form = _skip_form(request.POST)
    if form.is_valid():
        try:
            verdicts.skip(actor=request.user, assignment=assignment, reason=form.cleaned_data["note"])
        except ValidationError as error:
            form.add_error("note", error)
        else:
            if not clocked:
                count_unclocked(assignment)
            return redirect("next-review")
    return _page(request, assignment, skip_form=form)


def find_sheet(request: Request, public_id: UUID) -> Sheet:
    return _sheet(request, access_assignment(request, public_id))


def keep(request: Request, public_id: UUID) -> HttpResponse:
    """Saving a draft, or asking after it, also renews the lease."""
    assignment = access_assignment(request, public_id)
    if request.method == "POST":
        verdicts.keep_working(actor=request.user, assignment=assignment)
    return sheets.keep(request, public_id, lambda *_: _sheet(request, assignment))


def history(request: Request) -> HttpResponse:
    changed = Exists(Verdict.objects.filter(assignment=OuterRef("assignment"), revision__gt=OuterRef("revision")))
    latest = Verdict.objects.filter(~changed, assignment__in=assignments_for(request.user)).order_by("-pk")
    rows = latest.values(
        "created_at", "label", "reason", "revision", "assignment__public_id", "assignment__case__environment__name"
    )
    unsent = Draft.objects.filter(author=request.user, rollout=OuterRef("case__rollout")).exclude(fields="")
    drafts = assignments_for(request.user).filter(
        Q(Exists(unsent.filter(purpose=Draft.Purpose.VERDICT)), state=Assignment.State.LAPSED)
        | Q(Exists(unsent.filter(purpose=Draft.Purpose.CHANGE)))
    )
    context = {
        "page": requested_page(request, rows, 50),
        "drafts": drafts.order_by("-opened_at").values("public_id", "opened_at")[:20],
    }
    return render(request, "reviews/history.html", context)


def _sheet(request: Request, assignment: Assignment) -> Sheet:
    return sheet_of_assignment(assignment, "change" in request.POST if request.method == "POST" else None)


def _count_last_seconds(request: Request, assignment: Assignment) -> bool:
    """The page's script sends them along with the form. False if it did not, so that the time must be estimated."""
    try:
        seconds = int(request.POST.get("seconds", ""))
    except ValueError:
        return False
    if not assignment.finished_at:  # A form that is sent twice earns nothing more.
        count_time(actor=request.user, work=work_on_assignment(assignment), seconds=seconds, judging=True)
    return True


def _skip_form(data: QueryDict | None = None) -> NoteForm:
    return NoteForm(data, label="Why are you skipping it?", hint="It goes to someone else, and not to you again.")


def _page(
    request: Request, assignment: Assignment, form: JudgementForm | None = None, skip_form: NoteForm | None = None
) -> HttpResponse:
    environment = assignment.case.environment
    sheet = sheet_of_assignment(assignment)
    if assignment.words is None:
        verdicts.note_length(assignment, words_to_read(sheet.root))
    context: dict[str, Any] = {
        "id": assignment.public_id,
        "task_name": environment.name,
        "scope": assignment.scope,
        "clause_groups": ruled_clauses(assignment.scope, sheet.clauses),
        "transcript": sheet.view(),
        "skipped": assignment.state == Assignment.State.SKIPPED,
    }
    if verdict := sheet.verdict:
        context |= {
            "verdict": verdict,
            **after_verdict(assignment, verdict.label, sheet.transcript, sheet.guide()),
            "form": form or JudgementForm(sheet=sheet),
        }
        return render(request, "reviews/reviewed.html", context)
    context |= {
        "form": form or JudgementForm(sheet=sheet),
        "skip_form": skip_form or _skip_form(),
        "sends_at_once": True,
    }
    return render(request, "reviews/review.html", context)
