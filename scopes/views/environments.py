"""The list of environments, and each one's settings."""

from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from accounts.access import require
from accounts.actions import add_domain
from accounts.http import Request
from accounts.models import Domain, User
from accounts.refusals import refusals_on
from scopes import actions
from scopes.access import (
    DESIGN_READERS,
    access_environment,
    environments_for,
    live_grants,
    may_list_environments,
)
from scopes.forms.environments import EnvironmentForm
from scopes.holds import HoldCounter
from scopes.models import REVIEWING_ROLES, Environment, Role, ScopeVersion


def environments(request: Request) -> HttpResponse:
    user = request.user
    require(may_list_environments(user))
    newest = ScopeVersion.objects.filter(environment=OuterRef("pk")).order_by("-number")[:1]
    visible = environments_for(user, *DESIGN_READERS)
    listed = visible.select_related("tier", "domain").annotate(
        scope_number=Subquery(newest.values("number")), scope_is_template=Subquery(newest.values("is_template"))
    )
    # A researcher sees how many review each environment; anyone else, only their own roles.
    grants = live_grants().filter(environment__in=visible)
    grants = grants.filter(role__in=REVIEWING_ROLES) if user.is_researcher else grants.filter(user=user)
    holders: dict[int, set[int]] = {}
    roles: dict[int, list[Role]] = {}
    for environment_id, user_id, role in grants.order_by("role").values_list("environment", "user", "role"):
        holders.setdefault(environment_id, set()).add(user_id)
        roles.setdefault(environment_id, []).append(Role(role))
    rows = [
        {
            "environment": environment,
            "url": _front_page(environment, user.is_researcher or Role.LEAD in roles.get(environment.pk, [])),
            "reviewers": len(holders.get(environment.pk, ())),
            "roles": [role.label for role in roles.get(environment.pk, [])],
        }
        for environment in listed
    ]
    return render(request, "scopes/environments.html", {"rows": rows})


def new_environment(request: Request) -> HttpResponse:
    user = request.user
    require(user.is_researcher)
    form = EnvironmentForm(request.POST if request.method == "POST" else None, actor=user, initial={"tier": user.tier})
    if form.is_valid():
        answers = form.cleaned_data
        with refusals_on(form), transaction.atomic():
            environment = actions.create_environment(
                actor=user, name=answers["name"], tier=answers["tier"], domain=_chosen_domain(user, form)
            )
            actions.set_language(actor=user, environment=environment, language=answers["language"])
            messages.success(request, f"{environment} is created. Next, say what it should teach.")
            return redirect("edit-scope", environment.public_id)
    return render(request, "scopes/new_environment.html", {"form": form})


def environment_settings(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id)
    initial = {
        "name": environment.name,
        "tier": environment.tier,
        "domain": environment.domain,
        "language": environment.language,
    }
    form = EnvironmentForm(request.POST if request.method == "POST" else None, actor=request.user, initial=initial)
    if form.is_valid():
        answers = form.cleaned_data
        holds = HoldCounter(environment)
        with refusals_on(form), transaction.atomic():
            actions.update_environment(
                actor=request.user,
                environment=environment,
                name=answers["name"],
                tier=answers["tier"],
                domain=_chosen_domain(request.user, form),
            )
            actions.set_language(actor=request.user, environment=environment, language=answers["language"])
            if lost := holds.newly_held():
                messages.warning(
                    request, f"Saved. This put {lost} grant{pluralize(lost)} on hold; the reasons are below."
                )
                return redirect("grants", public_id)
            messages.success(request, "Saved.")
            return redirect("environment-settings", public_id)
    return render(request, "scopes/settings.html", {"environment": environment, "form": form})


def _chosen_domain(actor: User, form: EnvironmentForm) -> Domain | None:
    if name := " ".join(form.cleaned_data["new_domain"].split()):
        return Domain.objects.filter(name__iexact=name).first() or add_domain(actor=actor, name=name)
    domain: Domain | None = form.cleaned_data["domain"]
    return domain


def _front_page(environment: Environment, sees_overview: bool) -> str:
    return reverse("environment" if sees_overview else "scope", args=[environment.public_id])
