from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.access import require
from accounts.http import Request
from accounts.paging import requested_page
from findings.flaws import counted_reports
from reviews.access import audits_for
from reviews.models import Flaw
from reviews.pages import listed
from reviews.questions import MEANINGS
from rollouts.models import Rollout


def flawed_rollouts(request: Request, public_id: UUID, kind: str) -> HttpResponse:
    audits = audits_for(request.user).select_related("part__run", "part__environment")
    audit = get_object_or_404(audits, public_id=public_id)
    require(kind in Flaw.values)
    reports = counted_reports(request.user, audit).filter(kind=kind)
    rollouts = Rollout.objects.filter(pk__in=reports.values("rollout")).select_related("case__decision").order_by("pk")
    page = requested_page(request, rollouts, 50)
    said = list(reports.filter(rollout__in=list(page)).select_related("ranked_above"))
    context = {
        "audit": audit,
        "part": audit.part,
        "kind": Flaw(kind),
        "meaning": MEANINGS[Flaw(kind)],
        "page": page,
        "rows": [(one, words, [each for each in said if each.rollout_id == one.pk]) for one, words in listed(page)],
    }
    return render(request, "findings/flawed.html", context)
