"""The page on which a researcher names the organisations that an environment concerns."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.http import Request
from accounts.refusals import refusals_on
from lifecycle.exposure.forms import PartiesForm
from scopes.access import access_environment, standing_grants
from scopes.conflicts.actions import add_parties, remove_party
from scopes.conflicts.models import EndedByConflict
from scopes.conflicts.ties import Ties, in_conflict
from scopes.models import Role
from scopes.people import researchers_of


def conflicts(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id)
    if "remove" in request.POST:
        remove_party(actor=request.user, environment=environment, name=request.POST["remove"].replace("\0", ""))
        messages.success(request, "Removed. Anyone whose access it ended can be assigned again.")
        return redirect("environment-conflicts", public_id)
    form = PartiesForm(request.POST if request.method == "POST" else None)
    would_end = {}
    if form.is_valid():
        would_end = in_conflict(standing_grants().filter(environment=environment), form.cleaned_data["names"])
        if {str(grant.public_id) for grant in would_end} <= set(request.POST.getlist("ends")):
            with refusals_on(form):
                add_parties(actor=request.user, environment=environment, **form.cleaned_data)
                messages.success(request, "Saved. People with a tie to these cannot be assigned here.")
                return redirect("environment-conflicts", public_id)
    parties, ties = list(environment.parties.values_list("name", flat=True)), Ties()
    researchers = researchers_of(environment)
    ended = EndedByConflict.objects.filter(grant__environment=environment).select_related("grant__user")
    context = {
        "environment": environment,
        "form": form,
        "parties": parties,
        "would_end": would_end,
        "ended": ended.order_by("-pk"),
        "researchers": [
            conflict
            for researcher in researchers.select_related("organisation")
            for conflict in ties.conflicts(researcher, Role.AUDITOR, parties)
        ],
    }
    return render(request, "lifecycle/exposure/conflicts.html", context)
