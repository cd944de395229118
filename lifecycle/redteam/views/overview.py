"""An environment's Red team tab."""

from uuid import UUID

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from accounts.http import Request
from accounts.paging import requested_page
from lifecycle.redteam import access
from lifecycle.redteam.coverage import coverage_of, wanted
from scopes.access import DESIGN_READERS, access_environment, may
from scopes.models import Stage

PAGE_SIZE = 25


def red_team(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, *DESIGN_READERS)
    probes = (
        environment.probes.select_related("author", "version", "decision")
        .annotate(is_waiting=Q(decision__isnull=True))
        .order_by("-is_waiting", "-pk")
    )
    coverage = coverage_of(environment)
    context = {
        "environment": environment,
        "version": environment.current_version(),
        "needs": [text for text, is_met in wanted(environment) if not is_met],
        "is_open": environment.stage == Stage.RED_TEAM,
        "coverage": coverage,
        "unprobed": sum(not one.is_probed for one in coverage),
        "probes": requested_page(request, probes, PAGE_SIZE, "probes"),
        "unnamed": access.unnamed_for(request.user, environment),
        "may_probe": may(request.user, environment, *access.PROBERS),
    }
    return render(request, "lifecycle/redteam/overview.html", context)
