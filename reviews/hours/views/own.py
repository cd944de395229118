"""A person's own hours. Whole days only: no line stands for one attempt, so none can give a canary away."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count, Q, Sum
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from accounts.http import Request
from accounts.paging import requested_page
from reviews.hours.actions import dispute_hours
from reviews.hours.forms import DisputeForm
from reviews.models.hours import Duty, HoursDispute, Stint


def own_hours(request: Request) -> HttpResponse:
    form = DisputeForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            dispute_hours(actor=request.user, **form.cleaned_data)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, "Your dispute is with the admins. You will be told when it has an answer.")
            return redirect("hours")
    stints, counted = Stint.objects.filter(user=request.user).exclude(seconds=0, concern=None), Q(dispute=None)
    sums = {
        "reviewing": Sum("seconds", filter=counted & ~Q(duty=Duty.TRAINING), default=0),
        "training": Sum("seconds", filter=counted & Q(duty=Duty.TRAINING), default=0),
        "adjusted": Sum("seconds", filter=~counted, default=0),
        "guessed": Sum("seconds", filter=Q(estimated=True), default=0),
        "total": Sum("seconds", default=0),
        "upheld": Count("concern"),
    }
    disputes = HoursDispute.objects.filter(author=request.user).select_related("adjustment")
    context = {
        "form": form,
        "month": stints.filter(day__gte=timezone.localdate().replace(day=1)).aggregate(**sums),
        "page": requested_page(request, stints.values("day").annotate(**sums).order_by("-day"), 31),
        "disputes": disputes.order_by("-pk")[:50],
    }
    return render(request, "reviews/hours/own.html", context)
