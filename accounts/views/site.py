"""The installation's settings: tiers, domains, organisations and single-person mode."""

from collections.abc import Callable
from typing import cast
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts import actions
from accounts.actions import second_factors
from accounts.forms.admin import NameForm, TierForm
from accounts.http import Request
from accounts.models import Domain, Organisation, Site, Tier, User
from accounts.refusals import refusals_as_messages, refusals_on
from accounts.signin.forms import RequirementForm
from accounts.views.guards import admins_only

Named = Tier | Domain | Organisation
LISTS: dict[str, tuple[type[NameForm], Callable[..., Named]]] = {
    "tier": (TierForm, actions.add_tier),
    "domain": (NameForm, actions.add_domain),
    "organisation": (NameForm, actions.add_organisation),
}


@admins_only
def site_settings(request: Request) -> HttpResponse:
    forms = {}
    for noun, (form_class, add) in LISTS.items():
        form = forms[noun] = form_class(request.POST if request.POST.get("add") == noun else None, prefix=noun)
        form.fields["name"].label = f"New {noun}"
        if form.is_valid():
            with refusals_on(form):
                added = add(actor=request.user, **form.cleaned_data)
                messages.success(request, f"Added the {noun} {added}.")
                return redirect("site-settings")
    lowest = Tier.objects.filter(requires_second_factor=True).first()
    without = User.objects.filter(is_active=True, is_simulated=False, tier__requires_second_factor=True)
    context = {
        "forms": forms,
        "requirement": RequirementForm(initial={"lowest": lowest}),
        "without_second_factor": without.exclude(pk__in=second_factors.apps().values("user")).count(),
        "tiers": Tier.objects.order_by("-rank"),
        "domains": Domain.objects.all(),
        "organisations": Organisation.objects.all(),
        "single_person_mode": Site.load().single_person_mode,
    }
    return render(request, "accounts/settings.html", context)


@admins_only
def rename(request: Request, public_id: UUID, model: type[Named]) -> HttpResponse:
    row = cast(Named, get_object_or_404(model, public_id=public_id))
    context = {"old_name": row.name, "noun": model._meta.verbose_name}
    form = NameForm(request.POST if request.method == "POST" else None, initial={"name": row.name})
    if form.is_valid():
        with refusals_on(form):
            actions.rename(actor=request.user, row=row, name=form.cleaned_data["name"])
            messages.success(request, f"Renamed to {row}.")
            return redirect("site-settings")
    return render(request, "accounts/rename.html", {"form": form, **context})


@admins_only
@require_POST
def second_factor_rule(request: Request) -> HttpResponse:
    form = RequirementForm(request.POST)
    if not form.is_valid():
        messages.error(request, "Choose one of the tiers in the list.")
        return redirect("site-settings")
    with refusals_as_messages(request):
        second_factors.require_second_factor(actor=request.user, lowest=(lowest := form.cleaned_data["lowest"]))
        whom = f"everyone cleared for {lowest} or higher" if lowest else "nobody"
        messages.success(request, f"Two-step sign-in is required of {whom}.")
    return redirect("site-settings")


@admins_only
@require_POST
def single_person_mode(request: Request) -> HttpResponse:
    on = request.POST.get("mode") == "on"
    actions.set_single_person_mode(actor=request.user, on=on)
    messages.success(request, f"Single-person mode is {'on' if on else 'off'}.")
    return redirect("site-settings")
