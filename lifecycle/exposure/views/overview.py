"""Who can see what, and when that is too much."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect, render

from accounts.access import require
from accounts.http import Request
from accounts.models import Organisation, User
from accounts.paging import requested_page
from accounts.refusals import refusals_as_messages, refusals_on
from lifecycle.exposure import actions
from lifecycle.exposure.access import may_set_limits
from lifecycle.exposure.forms import FilterForm, LimitsForm
from lifecycle.exposure.matrix import ROLES, cells, researchers_by_reach
from scopes.exposure.holdings import Exposure, Holding
from scopes.exposure.models import ExposureLimits

ROWS_A_PAGE = 40
WARNINGS_SHOWN = 4


def matrix(request: Request) -> HttpResponse:
    require(request.user.is_researcher)
    exposure = Exposure(request.user)
    form = FilterForm(
        request.GET,
        organisations=[holder for holder in exposure.holdings if isinstance(holder, Organisation)],
        domains=[each.domain for each in exposure.environments if each.domain],
    )
    form.is_valid()
    wanted = form.cleaned_data
    columns = exposure.environments
    if domain := wanted.get("domain"):
        columns = [each for each in columns if each.domain and str(each.domain.public_id) == domain]
    shown = {each.pk for each in columns}
    found = [each for each in exposure.holdings.values() if _fits(each, wanted) and shown & each.sights.keys()]
    found.sort(key=lambda holding: (holding.is_person, -holding.known, holding.holder.name, holding.holder.pk))
    if wanted.get("q") or wanted.get("organisation"):  # A few people's rows should need no scrolling.
        columns = [each for each in columns if any(each.pk in holding.sights for holding in found)]
    page = requested_page(request, found, ROWS_A_PAGE)
    warnings = [holding for holding in exposure.too_wide if holding.needs_attention]
    context = {
        "form": form,
        "exposure": exposure,
        "warnings": warnings[:WARNINGS_SHOWN],
        "more_warnings": warnings[WARNINGS_SHOWN:],
        "accepted": [holding for holding in exposure.too_wide if not holding.needs_attention],
        "columns": columns,
        "page": page,
        "rows": [{"holding": holding, "cells": cells(holding, columns)} for holding in page],
        "roles": ROLES.values(),
        "researchers": researchers_by_reach(exposure.environments),
    }
    return render(request, "lifecycle/exposure/matrix.html", context)


def accept(request: Request, public_id: UUID) -> HttpResponse:
    require(request.user.is_researcher)
    holder = next((each for each in Exposure(request.user).holdings if each.public_id == public_id), None)
    if holder is None:
        raise Http404
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    known = request.POST.get("known", "")
    with refusals_as_messages(request):
        actions.accept(
            actor=request.user, holder=holder, known=int(known) if known.isdecimal() and len(known) < 9 else 0
        )
        messages.success(request, f"Accepted. You will be warned again if {holder} is given another environment.")
    return redirect("exposure")


def limits(request: Request) -> HttpResponse:
    require(may_set_limits(request.user))
    form = LimitsForm(request.POST if request.method == "POST" else None, instance=ExposureLimits.load())
    if form.is_valid():
        with refusals_on(form):
            actions.set_limits(actor=request.user, **form.cleaned_data)
            messages.success(request, "The limits are saved.")
            return redirect("exposure" if request.user.is_researcher else "exposure-limits")
    return render(request, "lifecycle/exposure/limits.html", {"form": form})


def _fits(holding: Holding, wanted: dict[str, Any]) -> bool:
    holder = holding.holder
    organisation = holder.organisation if isinstance(holder, User) else holder
    if wanted.get("organisation") and not (organisation and str(organisation.public_id) == wanted["organisation"]):
        return False
    if wanted.get("warned") and not holding.is_too_wide:
        return False
    return wanted.get("q", "").casefold() in f"{holder.name} {getattr(holder, 'email', '')}".casefold()
