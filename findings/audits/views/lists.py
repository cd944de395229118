"""An audit's shares by a field, and the flagged rollouts that went first or were left."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from accounts.http import Request
from accounts.paging import requested_page
from findings.audits.splits import fields_of, groups_of, names_in, shares_of
from findings.audits.views.result import ASSUMPTIONS, access_audit
from findings.results import MEASURES, result_of
from reviews.actions.priority import left_behind
from reviews.pages import listed
from rollouts.models import Rollout


def audit_split(request: Request, public_id: UUID) -> HttpResponse:
    audit = access_audit(request, public_id)
    result = result_of(audit)
    fields = fields_of(result.counted)
    names = names_in(fields)
    name = request.GET.get("field") or next(iter(names), "")
    groups = groups_of(result.counted, fields, name) if name in names else []
    context = {
        "audit": audit,
        "part": audit.part,
        "result": result,
        "names": names,
        "field": name,
        "measures": MEASURES.values(),
        "groups": [(group, shares_of(group, result)) for group in groups],
        **ASSUMPTIONS,
    }
    return render(request, "findings/audits/split.html", context)


def audit_flagged(request: Request, public_id: UUID) -> HttpResponse:
    audit = access_audit(request, public_id)
    left = "left" in request.GET
    moved_up = Rollout.objects.filter(case__priorities__audit=audit).order_by("case__priorities__pk")
    rollouts = (left_behind(audit) if left else moved_up).select_related("case__decision")
    page = requested_page(request, rollouts, 50)
    context = {"audit": audit, "part": audit.part, "left": left, "page": page, "rows": listed(page)}
    return render(request, "findings/audits/flagged.html", context)
