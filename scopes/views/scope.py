"""Reading a learning scope. Its editor is in `lifecycle.changes`, which knows when a change needs approval."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from accounts.http import Request
from scopes.access import AUTHORS, DESIGN_READERS, PROPOSERS, access_environment, live_grants, may
from scopes.models import REVIEWING_ROLES, Role
from scopes.views.versions import chosen_version


def scope(request: Request, public_id: UUID) -> HttpResponse:
    user = request.user
    environment = access_environment(user, public_id, *Role)
    versions = list(environment.scopes.select_related("author").order_by("-number"))
    # A change note may well mention the grader or a run, which auditors and seniors must not learn of.
    extras = ("author", "change_note") if may(user, environment, *DESIGN_READERS) else ()
    reviewers = live_grants().filter(environment=environment, role__in=REVIEWING_ROLES)
    context = {
        "environment": environment,
        "scope": chosen_version(request, versions),
        "versions": [{name: getattr(row, name) for name in ("number", "created_at", *extras)} for row in versions],
        "may_edit": may(user, environment, *AUTHORS),
        "may_propose": may(user, environment, *PROPOSERS),
        "needs_auditors": user.is_researcher and not reviewers.exists(),
    }
    return render(request, "scopes/scope.html", context)
