"""Who is assigned to an environment."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from accounts.http import Request
from accounts.models import User
from accounts.refusals import refusals_on
from accounts.vetting.expiry import NOTICE
from scopes import actions
from scopes.access import access_environment, environments_for
from scopes.eligibility import Eligibility
from scopes.exposure.holdings import Exposure
from scopes.forms.grants import USUAL_TERM, EndDateForm, GrantForm
from scopes.models import Grant


def grants(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id)
    eligibility = Eligibility(environment)
    form = GrantForm(request.POST if request.method == "POST" else None, eligibility=eligibility)
    person = form.cleaned_data["user"] if form.is_valid() else None
    warnings = _warnings(request, eligibility, person, form.cleaned_data["role"]) if person else []
    if person and not warnings:
        with refusals_on(form):
            given = actions.grant(actor=request.user, environment=environment, **form.cleaned_data)
            messages.success(request, f"{given.user} is assigned as {given.get_role_display().lower()}.")
            return redirect("grants", public_id)
    now = timezone.now()
    current, ended = [], []
    for grant in environment.grants.select_related("user__tier", "user__organisation", "conflict").order_by(
        "user__name", "-id"
    ):
        if grant.revoked_at or grant.expires_at <= now:
            ended.append(grant)
        else:
            current.append(
                {
                    "grant": grant,
                    "obstacles": eligibility.obstacles(grant.user, grant.role),
                    "waits": eligibility.waits(grant.user, grant.role),
                    "doubts": eligibility.doubts(grant.user),
                    "notes": eligibility.notes(grant.user) + eligibility.unmatched(grant.user, request.user),
                    "ends_soon": grant.expires_at <= now + NOTICE,
                }
            )
    context = {"environment": environment, "form": form, "current": current, "ended": ended}
    context |= {"parties": eligibility.parties, "warnings": warnings, "warned_of": person}
    return render(request, "scopes/grants.html", context)


def extend_grant(request: Request, public_id: UUID) -> HttpResponse:
    grant = _access_grant(request, public_id)
    ends_at = grant.expires_at
    start = max(ends_at, timezone.now())
    # The cap keeps a grant that ends in the year 9999 from overflowing the calendar.
    suggestion = start + USUAL_TERM if start.year < 9999 else start
    form = EndDateForm(request.POST if request.method == "POST" else None, initial={"expires_at": suggestion.date()})
    has_ended = ends_at <= timezone.now() and not grant.revoked_at
    warnings = []
    if form.is_valid() and has_ended:  # While it stood, the People tab showed any doubt.
        warnings = _warnings(request, Eligibility(grant.environment), grant.user, grant.role)
    if form.is_valid() and not warnings:
        with refusals_on(form):
            actions.extend(actor=request.user, grant=grant, **form.cleaned_data)
            messages.success(request, f"The grant of {grant.user} has its new end date.")
            return redirect("grants", grant.environment.public_id)
    context = {"environment": grant.environment, "grant": grant, "ends_at": ends_at, "form": form}
    context |= {"warnings": warnings, "warned_of": grant.user}
    return render(request, "scopes/extend_grant.html", context)


def revoke_grant(request: Request, public_id: UUID) -> HttpResponse:
    grant = _access_grant(request, public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    actions.revoke(actor=request.user, grant=grant)
    messages.success(request, f"{grant.user} is no longer assigned as {grant.get_role_display().lower()}.")
    return redirect("grants", grant.environment.public_id)


def _warnings(request: Request, eligibility: Eligibility, person: User, role: str) -> list[str]:
    """What the researcher has yet to see before this grant. Nothing, if it will be refused anyway."""
    if request.POST.get("despite") == str(person.public_id) or eligibility.obstacles(person, role):
        return []
    wide = Exposure(request.user).warnings_on_granting(eligibility.environment, person, person.organisation)
    return eligibility.doubts(person) + eligibility.unmatched(person, request.user) + wide


def _access_grant(request: Request, public_id: UUID) -> Grant:
    return get_object_or_404(Grant, environment__in=environments_for(request.user), public_id=public_id)
