from dataclasses import dataclass
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Min, Q, QuerySet
from django.http import HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from accounts.http import Request
from accounts.paging import requested_page
from accounts.refusals import refusals_as_messages, refusals_on
from findings.register.access import findings_for
from lifecycle.bugs import actions
from lifecycle.bugs.access import (
    READERS,
    first_report,
    judgeable_bugs,
    judged_environments,
    showable_reports,
    waiting_for,
)
from lifecycle.bugs.actions.outcomes import apply_defaults
from lifecycle.bugs.briefing import briefing
from lifecycle.bugs.chart import reports_over_time
from lifecycle.bugs.forms import JudgementForm, MergeForm, PolicyForm
from lifecycle.bugs.models import Bug, BugPolicy, BugReport, Status
from rollouts.guides.lookup import view_rollout
from rollouts.viewer.page import TranscriptView
from rollouts.viewer.text import marked
from scopes.access import access_environment, environments_for

State = Bug.State
TONES = {State.WAITING.value: "warning", State.UPHELD.value: "success"}


@dataclass(frozen=True)
class Attempt:
    """A report as a judge sees it: no run, step, case, verdict or canary."""

    id: UUID
    text: SafeString
    score: float | None
    is_deliberate: bool
    transcript: TranscriptView


def queue(request: Request) -> HttpResponse:
    bugs = judgeable_bugs(request.user)
    apply_defaults(BugReport.objects.filter(environment__in=judged_environments(request.user)))
    return render(request, "lifecycle/bugs/queue.html", _listing(request, bugs))


def bug_list(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, *READERS)
    apply_defaults(environment.bug_reports.all())
    in_force = BugPolicy.of(environment)
    context = {
        "environment": environment,
        "judging": judged_environments(request.user).contains(environment),
        "policy": in_force,
        # Anyone else must not learn of another environment.
        "backup": request.user.is_researcher
        and environments_for(request.user).filter(pk=in_force.backup_id or 0).first(),
        "note": briefing(environment)["note"],
        "chart": reports_over_time(environment),
        "is_synthetic": environment.bug_reports.filter(rollout__part__run__is_synthetic=True).exists(),
    }
    return render(request, "lifecycle/bugs/list.html", context | _listing(request, environment.bugs.all()))


def bug_page(request: Request, public_id: UUID) -> HttpResponse:
    user = request.user
    bug = get_object_or_404(judgeable_bugs(user).select_related("environment__tier", "finding"), public_id=public_id)
    is_merging = "merge" in request.POST
    posted = request.POST if request.method == "POST" else None
    form = JudgementForm(None if is_merging else posted)
    merge_form = MergeForm(posted if is_merging else None, bug=bug)
    if form.is_valid():
        with refusals_on(form):
            actions.judge(actor=user, bug=bug, seen=request.POST.get("seen", State.WAITING), **form.cleaned_data)
            messages.success(request, "Your decision is recorded.")
            return redirect("bug", public_id)
    if merge_form.is_valid():
        with refusals_on(merge_form):
            actions.merge(actor=user, bug=bug, into=merge_form.cleaned_data["into"])
            messages.success(request, f"Bug {bug.number} is now part of this one.")
            return redirect("bug", merge_form.cleaned_data["into"].public_id)

    apply_defaults(bug.reports.all())
    first = first_report(user, bug)
    # By their random ids, so that a model cannot choose which duplicate is read.
    others = showable_reports(user).filter(bug=bug).exclude(pk=first.pk if first else 0).order_by("public_id")
    page = requested_page(request, others.select_related("rollout__part"), 1)
    shown = actions.show(actor=user, reports=[first, *page] if first else [])
    counts = bug.reports.order_by("by_default", "status").values_list("status", "by_default").annotate(Count("pk"))
    context = {
        "environment": bug.environment,
        "bug": bug,
        "tone": TONES.get(bug.state, ""),
        "attempts": [_attempt(report, name) for report, name in zip(shown, ("turn", "other"), strict=False)],
        "page": page,
        "form": form,
        "merge_form": merge_form,
        "counts": [(Status(status).label, by_default, count) for status, by_default, count in counts],
        "deadline": bug.reports.filter(status=Status.PENDING).aggregate(first=Min("deadline"))["first"],
        "reads_finding": bug.finding and findings_for(user).contains(bug.finding),
        "history": bug.judgements.select_related("judge"),
        "is_synthetic": bug.reports.filter(rollout__part__run__is_synthetic=True).exists(),
        "following": waiting_for(user).exclude(pk=bug.pk).order_by("-pk").first(),
    }
    return render(request, "lifecycle/bugs/bug.html", context)


def split(request: Request, public_id: UUID) -> HttpResponse:
    report = get_object_or_404(showable_reports(request.user), public_id=public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    with refusals_as_messages(request):
        own = actions.split(actor=request.user, report=report)
        messages.success(request, "This report now waits for a decision of its own.")
        return redirect("bug", own.public_id)
    return redirect("bug", report.bug.public_id)


def policy(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id)
    form = PolicyForm(request.POST if request.method == "POST" else None, user=request.user, environment=environment)
    if form.is_valid():
        with refusals_on(form):
            actions.set_policy(actor=request.user, environment=environment, **form.cleaned_data)
            messages.success(request, "The policy is saved. It applies to reports filed from now on.")
            return redirect("bug-reports", public_id)
    return render(request, "lifecycle/bugs/policy.html", {"environment": environment, "form": form})


def _listing(request: Request, bugs: QuerySet[Bug]) -> dict[str, object]:
    """Those that wait first, by how soon a trainer stops waiting for them."""
    listed = bugs.exclude(state=State.MERGED).select_related("environment", "finding")
    ordered = listed.annotate(
        is_decided=~Q(state=State.WAITING),
        count=Count("reports"),
        deadline=Min("reports__deadline", filter=Q(reports__status=Status.PENDING)),
    ).order_by("is_decided", "deadline", "-pk")
    page = requested_page(request, ordered, 30)
    readable = findings_for(request.user).filter(pk__in=[bug.finding_id for bug in page if bug.finding_id])
    linked = set(readable.values_list("pk", flat=True))
    rows = [
        (bug, marked(Truncator(bug.claim).chars(240)), TONES.get(bug.state, ""), bug.finding_id in linked)
        for bug in page
    ]
    return {"page": page, "rows": rows}


def _attempt(report: BugReport, name: str) -> Attempt:
    transcript = view_rollout(report.rollout, name=name)
    return Attempt(report.public_id, marked(report.text), report.original_reward, report.is_deliberate, transcript)
