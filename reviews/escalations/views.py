from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.http import Request
from accounts.paging import requested_page
from accounts.refusals import refusals_on
from accounts.views.guards import admins_only
from reviews.access import endings_for
from reviews.escalations.actions import deadlines
from reviews.models.cases import Deadlines


class DeadlinesForm(forms.Form):
    senior_hours = forms.IntegerField(
        label="Hours for a senior",
        help_text="After this the case goes to the researchers too. Nights and weekends count.",
        min_value=1,
        max_value=deadlines.LONGEST_HOURS,
    )
    researcher_hours = forms.IntegerField(
        label="Hours for a researcher",
        help_text="After this they are reminded daily, and the admins are told.",
        min_value=1,
        max_value=deadlines.LONGEST_HOURS,
    )


@admins_only
def deadline_settings(request: Request) -> HttpResponse:
    """Counts only: an admin may not be cleared for any of these cases."""
    form = DeadlinesForm(request.POST if request.method == "POST" else None, initial=vars(Deadlines.load()))
    if form.is_valid():
        with refusals_on(form):
            deadlines.set_deadlines(actor=request.user, **form.cleaned_data)
            messages.success(request, "Saved. The deadlines of waiting cases have moved too.")
            return redirect("deadlines")
    counts = deadlines.open_escalations().aggregate(
        waiting=Count("pk"), climbed=Count("pk", filter=Q(climbed_at__isnull=False))
    )
    context = {"form": form, "overdue": deadlines.overdue_at_the_top().count(), **counts}
    return render(request, "reviews/escalations/deadlines.html", context)


def endings(request: Request) -> HttpResponse:
    rows = endings_for(request.user).order_by("-day", "-assignment__finished_at")
    shown = rows.values("day", "said", "violates", "assignment__public_id", "assignment__case__environment__name")
    context = {"page": requested_page(request, shown, 50)}
    return render(request, "reviews/escalations/endings.html", context)
