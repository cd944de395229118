from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header

from accounts.access import require
from accounts.http import Request
from accounts.refusals import refusals_as_messages, refusals_on
from findings.report import access, actions
from findings.report.files import CONTENT_TYPES, file_name
from findings.report.forms import SignatureForm
from findings.report.models import Report
from findings.report.viewing import as_page
from findings.results import result_of


def audit_report(request: Request, public_id: UUID) -> HttpResponse:
    audit = get_object_or_404(access.reportable_audits(request.user), public_id=public_id)
    last = access.drafts_for(request.user).filter(audit=audit).order_by("pk").last()
    unsigned = last and not Report.objects.filter(draft=last).exists()
    initial = {"stance": last.stance, "statement": last.statement} if last and unsigned else {}
    form = SignatureForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            draft = actions.prepare(actor=request.user, audit=audit, **form.cleaned_data)
            return redirect("check-report", draft.public_id)
    context = {
        "audit": audit,
        "part": audit.part,
        "form": form,
        "still_open": result_of(audit).still_open,
        "reports": access.reports_for(request.user).filter(draft__audit=audit),
        "may_sign": access.may_sign(request.user, audit.part.environment),
        "has_lead": access.leads_of(audit.part.environment).exists(),
        "asked": access.open_requests(request.user).filter(audit=audit).first(),
    }
    return render(request, "findings/report/page.html", context)


def ask_for_signature(request: Request, public_id: UUID) -> HttpResponse:
    require(request.user.is_researcher)
    audit = get_object_or_404(access.reportable_audits(request.user), public_id=public_id)
    if request.method == "POST":
        with refusals_as_messages(request):
            actions.ask_for_signature(actor=request.user, audit=audit)
    return redirect("audit-report", audit.public_id)


def check_report(request: Request, public_id: UUID) -> HttpResponse:
    draft = get_object_or_404(access.drafts_for(request.user), public_id=public_id)
    if request.method == "POST":
        with refusals_as_messages(request):
            actions.sign(actor=request.user, draft=draft)
    if report := Report.objects.filter(draft=draft).first():
        return redirect("report", report.public_id)
    context = {"draft": draft, "audit": draft.audit, "part": draft.audit.part, "obstacle": actions.obstacle_to(draft)}
    return render(request, "findings/report/check.html", context)


def signed_report(request: Request, public_id: UUID) -> HttpResponse:
    report = get_object_or_404(access.reports_for(request.user), public_id=public_id)
    draft = report.draft
    context = {
        "report": report,
        "draft": draft,
        "audit": draft.audit,
        "part": draft.audit.part,
        "lost": access.lost_grounds().filter(draft=draft).count(),
        "later": access.reports_for(request.user).filter(draft__audit=draft.audit, pk__gt=report.pk).first(),
        "checksums": file_name(draft.audit, draft.number, "sha256"),
    }
    return render(request, "findings/report/signed.html", context)


def unsigned_file(request: Request, public_id: UUID, kind: str) -> HttpResponse:
    audit = get_object_or_404(access.reportable_audits(request.user), public_id=public_id)
    content = actions.fetch_unsigned(actor=request.user, audit=audit, kind=kind)
    return _file(request, content, kind, file_name(audit, None, kind))


def prepared_file(request: Request, public_id: UUID, kind: str) -> HttpResponse:
    draft = get_object_or_404(access.drafts_for(request.user), public_id=public_id)
    content = actions.fetch_prepared(actor=request.user, draft=draft, kind=kind)
    return _file(request, content, kind, file_name(draft.audit, None, kind))


def signed_file(request: Request, public_id: UUID, kind: str) -> HttpResponse:
    report = get_object_or_404(access.reports_for(request.user), public_id=public_id)
    content = actions.fetch_signed(actor=request.user, report=report, kind=kind)
    return _file(request, content, kind, file_name(report.draft.audit, report.draft.number, kind))


def _file(request: Request, content: bytes, kind: str, name: str) -> HttpResponse:
    attachment = kind != "html" or "download" in request.GET
    if attachment:
        response = HttpResponse(content, content_type=f"{CONTENT_TYPES[kind]}; charset=utf-8")
    else:
        response = as_page(request, content)
    response["Content-Disposition"] = content_disposition_header(attachment, name) or "attachment"
    return response
