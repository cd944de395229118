"""Assigning an organisation's people at once."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from accounts.http import Request
from accounts.refusals import refusals_on
from scopes import actions
from scopes.access import STANDING, access_environment
from scopes.eligibility import Eligibility
from scopes.exposure.holdings import Exposure
from scopes.forms.grants import TeamGrantForm
from scopes.models import Environment, Role


def grant_team(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id)
    form = TeamGrantForm(request.POST if request.method == "POST" else None)
    context: dict[str, object] = {"environment": environment, "form": form}
    if form.is_valid():
        role, expires_at = form.cleaned_data["role"], form.cleaned_data["expires_at"]
        context["role"] = Role(role).label
        organisation = form.cleaned_data["organisation"]
        people = organisation.people.filter(is_active=True).select_related("tier", "organisation")
        eligibility = Eligibility(environment)
        refused = {person: found for person in people if (found := eligibility.obstacles(person, role))}
        ready = [person for person in people if person not in refused]
        if "confirm" in request.POST:
            ticked = request.POST.getlist("person")
            chosen = [person for person in ready if str(person.public_id) in ticked]
            with refusals_on(form):
                outcome = actions.grant_team(
                    actor=request.user, people=chosen, environment=environment, role=role, expires_at=expires_at
                )
                context["assigned"] = [
                    (person, done, eligibility.waits(person, role)) for person, done in outcome.assigned.items()
                ]
                context["refused"] = list((refused | outcome.refused).items())
                return render(request, "scopes/team_granted.html", context)
        doubts, exposure = _doubts(environment, role), Exposure(request.user)
        context["ready"] = [
            (
                person,
                eligibility.waits(person, role)
                + eligibility.notes(person)
                + eligibility.unmatched(person, request.user),
                ([doubts[person.pk]] if person.pk in doubts else [])
                + eligibility.doubts(person)
                + exposure.warnings_on_granting(environment, person),
            )
            for person in ready
        ]
        context["warnings"] = exposure.warnings_on_granting(environment, organisation)
        context |= {"refused": list(refused.items()), "previewed": True}
    return render(request, "scopes/grant_team.html", context)


def _doubts(environment: Environment, role: str) -> dict[int, str]:
    """Who starts unticked, and why: renewing a team must not quietly undo a revocation."""
    current = environment.grants.filter(STANDING)
    others = environment.grants.exclude(user__in=current.filter(role=role).values("user"))
    revoked = {grant.user_id: "A grant of theirs here was revoked." for grant in others.exclude(revoked_at=None)}
    return revoked | {
        grant.user_id: f"Already assigned as {grant.get_role_display().lower()}." for grant in others & current
    }
