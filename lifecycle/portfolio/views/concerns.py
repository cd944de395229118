from uuid import UUID

from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.access import require
from accounts.http import Request
from accounts.paging import requested_page
from accounts.refusals import refusals_on
from lifecycle.portfolio.access import concerns_for, entries_for
from lifecycle.portfolio.actions.concerns import lacking_a_clause, record_concern
from lifecycle.portfolio.forms import WAYS, ConcernForm
from lifecycle.portfolio.scopes import read_scopes, search

CONCERNS_A_PAGE = 50


def concerns(request: Request) -> HttpResponse:
    require(request.user.is_researcher)
    listed = concerns_for(request.user).order_by(F("closed_at").desc(nulls_first=True), "-pk")
    page = requested_page(request, listed.prefetch_related("environments"), CONCERNS_A_PAGE)
    return render(request, "lifecycle/portfolio/concerns.html", {"page": page})


def record(request: Request) -> HttpResponse:
    require(request.user.is_researcher)
    initial = {**request.GET.dict(), "environments": request.GET.getlist("environments")}
    form = ConcernForm(request.POST if request.method == "POST" else None, user=request.user, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            return redirect("portfolio-concern", record_concern(actor=request.user, **form.cleaned_data).public_id)
    return render(request, "lifecycle/portfolio/record.html", {"form": form})


def concern(request: Request, public_id: UUID) -> HttpResponse:
    user = request.user
    shown = get_object_or_404(concerns_for(user).select_related("tag", "author"), public_id=public_id)
    offered = ["reopen"] if shown.is_closed else ["fix", "counter-example", "clauses", "dismiss"]
    if "clauses" in offered and not lacking_a_clause(shown):
        offered.remove("clauses")
    chosen = request.POST.get("way", "")
    # A way that someone else has closed meanwhile still shows its refusal, with what was typed.
    forms = {
        way: form(request.POST if way == chosen else None, user=user, concern=shown, prefix=way)
        for way, form in WAYS.items()
        if way in offered or way == chosen
    }
    if chosen in forms and forms[chosen].is_valid():
        with refusals_on(forms[chosen]):
            forms[chosen].save()
            return redirect("portfolio-concern", public_id)
    context = {
        "concern": shown,
        "forms": forms,
        "environments": shown.environments.all(),
        "scopes": search(read_scopes(shown.environments.all()), "", shown.tag) if shown.tag else [],
        "entries": entries_for(user).filter(concern=shown).select_related("author", "environment"),
        "proposals": shown.proposals.select_related("environment").order_by("pk"),
    }
    return render(request, "lifecycle/portfolio/concern.html", context)
