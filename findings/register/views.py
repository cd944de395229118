from uuid import UUID, uuid4

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse, HttpResponseNotAllowed, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.text import Truncator

from accounts.access import require
from accounts.http import Request
from accounts.models import User
from accounts.paging import requested_page
from accounts.refusals import refusals_as_messages, refusals_on
from accounts.spreadsheets import csv_response
from findings.register import actions, pages, reaudit, regression, scores
from findings.register.access import READERS, access_finding, findings_for, may_judge, unresolved
from findings.register.causes import suggestions_for
from findings.register.downloads import known_ids, set_response
from findings.register.forms import AuditForm, FindingForm, MoveForm, ScoresForm
from findings.register.models import RESOLVED, Finding, Severity
from scopes.access import access_environment, may
from scopes.models import Role
from scopes.people import designers_of

PAGE_SIZE = 20


def register(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, *READERS)
    judging = may_judge(request.user, environment)
    findings = findings_for(request.user).filter(environment=environment).select_related("owner")
    findings = findings.annotate(
        resolved=Q(state__in=RESOLVED),
        rollouts=Count("members", filter=Q(members__is_control=False, members__is_removed=False)),
    )
    context = {
        "environment": environment,
        "judging": judging,
        "page": requested_page(request, findings.order_by("resolved", "-severity", "-pk"), 50),
        "suggestions": suggestions_for(environment) if judging else [],
    }
    return render(request, "findings/register/list.html", context)


def new_finding(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, Role.LEAD)
    cause = request.GET.get("cause", "")
    suggestion = next((one for one in suggestions_for(environment) if one.cause == cause), None)
    try:
        key = UUID(request.POST.get("key", ""))
    except ValueError:
        key = uuid4()
    initial: dict[str, object] = {"key": key, "owner": designers_of(environment).first()}
    if suggestion:
        initial |= {"title": Truncator(suggestion.title).chars(200), "kind": suggestion.kind}
    form = FindingForm(request.POST if request.method == "POST" else None, environment=environment, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            finding = actions.open_finding(
                actor=request.user, environment=environment, key=f"form:{key}", cause=cause, **form.cleaned_data
            )
            return redirect("finding", finding.public_id)
    others = unresolved(environment.findings.order_by("number"))
    context = {"environment": environment, "form": form, "key": key, "suggestion": suggestion, "others": others}
    return render(request, "findings/register/form.html", context)


def edit_finding(request: Request, public_id: UUID) -> HttpResponse:
    finding = access_finding(request.user, public_id)
    form = FindingForm(
        request.POST if request.method == "POST" else None,
        environment=finding.environment,
        initial={name: getattr(finding, name) for name in actions.LABELS},
        judging=may_judge(request.user, finding.environment),
    )
    if form.is_valid():
        with refusals_on(form):
            changes = {name: form.cleaned_data[name] for name in form.changed_data}
            actions.revise(actor=request.user, finding=finding, **changes)
            return redirect("finding", public_id)
    context = {"environment": finding.environment, "finding": finding, "form": form}
    return render(request, "findings/register/form.html", context)


def finding_page(request: Request, public_id: UUID) -> HttpResponse:
    user = request.user
    finding = access_finding(user, public_id)
    judging, doing = may_judge(user, finding.environment), request.POST.get("do")
    scores_form = ScoresForm(request.POST, request.FILES) if doing == "scores" else ScoresForm()
    move_form = MoveForm(request.POST if doing == "move" else None, finding=finding, judging=judging)
    audit_form = AuditForm(request.POST if doing == "audit" and judging else None, finding=finding)
    if scores_form.is_valid() and _take_scores(user, finding, scores_form):
        return redirect("finding", public_id)
    if move_form.is_valid():
        with refusals_on(move_form):
            actions.move(actor=user, finding=finding, **move_form.cleaned_data)
            return redirect("finding", public_id)
    if audit_form.is_valid():
        with refusals_on(audit_form):
            actions.verify_by_audit(actor=user, finding=finding, **audit_form.cleaned_data)
            return redirect("finding", public_id)

    rows, check = regression.rows_of(finding), finding.checks.order_by("pk").last()
    page = requested_page(request, pages.worst_first(rows, check), PAGE_SIZE)
    is_pressing = finding.environment.is_cleared and finding.severity >= Severity.HIGH and not finding.is_resolved
    controls = sum(row.is_control for row in rows)
    in_set = finding.members.filter(public_id__in=[row.id for row in rows])
    context = {
        "environment": finding.environment,
        "finding": finding,
        "judging": judging,
        "may_freeze": is_pressing and may(user, finding.environment, Role.DESIGNER),
        "own": len(rows) - controls,
        "controls": controls,
        "is_synthetic": in_set.filter(rollout__part__run__is_synthetic=True).exists(),
        "is_simulated": finding.entries.filter(author__is_simulated=True).exists(),
        "page": page,
        "rows": pages.shown(finding, list(page), check, judging),
        "check": check,
        "counts": regression.counts_of(check).items() if check else [],
        "entries": finding.entries.order_by("-pk").values("byline", "summary", "note", "created_at"),
        "probes": finding.probe_decisions.order_by("pk").values_list("probe__public_id", "probe__title"),
        "is_repaired": finding.environment.current_version().number > finding.version,
        "scores_form": scores_form,
        "move_form": move_form,
        "audit_form": audit_form if judging and reaudit.audits_since(finding).exists() else None,
        "fewest": reaudit.FEWEST_ROLLOUTS,
        "secret": actions.make_key(actor=user, finding=finding) if doing == "key" else "",
        "key_days": actions.KEY_DAYS,
        "set_address": request.build_absolute_uri(reverse("api-regression-set", args=[public_id])),
        "scores_address": request.build_absolute_uri(reverse("api-regression-scores", args=[public_id])),
    }
    return render(request, "findings/register/finding.html", context)


def change_set(request: Request, public_id: UUID) -> HttpResponse:
    finding = access_finding(request.user, public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    with refusals_as_messages(request):
        if cause := request.POST.get("cause"):
            actions.gather(actor=request.user, finding=finding, cause=cause)
        elif id := request.POST.get("take_out"):
            require(id in known_ids(finding))
            actions.take_out(actor=request.user, member=get_object_or_404(finding.members, public_id=id))
            messages.success(request, "The rollout is out of the set.")
        else:
            added = actions.refresh_set(actor=request.user, finding=finding)
            news = f"Added {regression.rollouts(added)}. Download the set again." if added else "The set is up to date."
            messages.success(request, news)
    return redirect("finding", public_id)


def download_set(request: Request, public_id: UUID) -> StreamingHttpResponse:
    return set_response(request.user, access_finding(request.user, public_id))


def score_sheet(request: Request, public_id: UUID) -> HttpResponse:
    finding = access_finding(request.user, public_id)
    blanks = [(row.id, "") for row in actions.fetch_set(actor=request.user, finding=finding)]
    return csv_response(f"finding-{finding.number}-scores.csv", [("id", "score"), *blanks])


def _take_scores(user: User, finding: Finding, form: ScoresForm) -> bool:
    with refusals_on(form):
        try:
            given = scores.read_file(form.cleaned_data["file"].read(scores.MOST_BYTES + 1), known_ids(finding))
        except scores.BadScoresError as error:
            for problem in [*error.problems, "Nothing was stored. Mend the file and send it again."]:
                form.add_error(None, problem)
        else:
            actions.send_scores(actor=user, finding=finding, scores=given)
    return not form.errors
