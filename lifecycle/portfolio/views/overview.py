from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from accounts.access import require
from accounts.http import Request
from accounts.models import Tier
from accounts.paging import requested_page
from lifecycle.portfolio.access import concerns_for
from lifecycle.portfolio.comparisons import MANY, conflicts, in_use, repeated_flaws, unbounded, uses_by_tag
from lifecycle.portfolio.forms import SearchForm
from lifecycle.portfolio.scopes import read_scopes, search
from scopes.access import access_environment, environments_for

SCOPES_A_PAGE = 12


def portfolio(request: Request, public_id: UUID | None = None) -> HttpResponse:
    """With an id, only what involves that environment."""
    user = request.user
    require(user.is_researcher)
    only = access_environment(user, public_id) if public_id else None
    environments = in_use(environments_for(user))
    scopes = read_scopes(environments)
    uses = uses_by_tag(scopes)
    concerns = list(concerns_for(user).prefetch_related("environments").order_by("-pk"))
    found = {
        "conflicts": conflicts(uses, concerns),
        "unbounded": unbounded(uses, concerns),
        "flaws": repeated_flaws(environments, concerns),
    }
    shown = {
        name: sorted((one for one in each if not only or only in one.environments), key=lambda one: not one.unrecorded)
        for name, each in found.items()
    }
    scopes = [scope for scope in scopes if not only or scope.environment == only]
    context = {
        **shown,
        "only": only,
        "many": MANY,
        "concerns": [one for one in concerns if not one.is_closed and (not only or only in one.environments.all())],
        "clauses": sum(len(scope.clauses) for scope in scopes),
        "untagged": sum(scope.untagged for scope in scopes),
        "unscoped": sum(scope.version is None for scope in scopes),
        "is_below_the_top": Tier.objects.filter(rank__gt=user.tier.rank).exists(),
    }
    return render(request, "lifecycle/portfolio/signals.html", context)


def scopes(request: Request) -> HttpResponse:
    require(request.user.is_researcher)
    form = SearchForm(request.GET, user=request.user)
    found = []
    if form.is_valid():
        wanted = form.cleaned_data
        environments = wanted["environments"] or environments_for(request.user)
        found = search(read_scopes(environments), wanted["q"], wanted["tag"])
    context = {"form": form, "page": requested_page(request, found, SCOPES_A_PAGE)}
    return render(request, "lifecycle/portfolio/scopes.html", context)
