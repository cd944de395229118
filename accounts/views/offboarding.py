from dataclasses import replace
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.access import people_for
from accounts.actions import offboarding
from accounts.http import Request
from accounts.views.guards import admins_only


@admins_only
def offboard(request: Request, public_id: UUID) -> HttpResponse:
    """Says what it will do, and afterwards what it did."""
    person = get_object_or_404(people_for(request.user), public_id=public_id)
    refusals = []
    try:
        offboarding.check_may_offboard(request.user, person)
        if request.method == "POST":
            offboarding.offboard(actor=request.user, user=person)
            return redirect("offboard-person", public_id)
    except ValidationError as error:
        refusals = error.messages
    holdings, done = offboarding.holdings_of(person), offboarding.last_offboarding(person)
    if done:
        holdings = [replace(holding, count=done.details.get(holding.key, 0)) for holding in holdings]
    context = {"person": person, "done": done, "refusals": refusals, "holdings": [h for h in holdings if h.count]}
    return render(request, "accounts/offboard.html", context)
