"""An environment's Changes tab."""

from uuid import UUID

from django.db.models import F, OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import render

from accounts.http import Request
from accounts.paging import requested_page
from lifecycle.changes import access
from lifecycle.changes.impact import cases_behind
from lifecycle.changes.models import Revision
from scopes.access import DESIGN_READERS, PROPOSERS, access_environment, may

PAGE_SIZE = 25


def changes(request: Request, public_id: UUID) -> HttpResponse:
    user = request.user
    environment = access_environment(user, public_id, *PROPOSERS, *access.ASKERS)
    scope = environment.current_scope()
    latest = Revision.objects.filter(proposal=OuterRef("pk")).order_by("-pk")
    proposals = (
        access.proposals_for(user)
        .filter(environment=environment)
        .select_related("author")
        .annotate(note=Subquery(latest.values("note")[:1]))
        .order_by(F("closed_at").desc(nulls_first=True), "pk")
    )
    questions = (
        access.questions_for(user)
        .filter(environment=environment)
        .select_related("ruling__withdrawal")
        .order_by(F("ruling").desc(nulls_first=True), "pk")
    )
    context = {
        "environment": environment,
        "scope": scope,
        "proposals": requested_page(request, proposals, PAGE_SIZE, "proposals"),
        "questions": requested_page(request, questions, PAGE_SIZE, "questions"),
        "reads_proposals": may(user, environment, *DESIGN_READERS),
        "may_propose": may(user, environment, *PROPOSERS),
        "may_ask": may(user, environment, *access.ASKERS),
        "touched": cases_behind(scope).count() if scope and user.is_researcher else 0,
    }
    return render(request, "lifecycle/changes/changes.html", context)
