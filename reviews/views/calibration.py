"""The board: by auditor and domain, with no environment's name on it."""

from collections import Counter
from dataclasses import dataclass
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.access import current_vettings, people_for, require
from accounts.http import Request
from accounts.models import Domain, User
from reviews.calibration.actions import lift_pause
from reviews.forms import NoteForm
from reviews.methods.calibration import WATCH_AT, Answer, Rate, rate
from reviews.models import Assignment, Calibration, Pause


@dataclass(frozen=True)
class Standing:
    auditor: User
    domain: Domain
    reviews: int
    canaries: int
    unsure: int
    catch: Rate | None
    false_alarm: Rate | None
    watched: bool
    pause: Pause | None


def standings(people: QuerySet[User]) -> list[Standing]:
    """Everyone who has reviewed as an auditor, or is vetted to; the paused first."""
    done = Assignment.objects.filter(
        auditor__in=people, decisive=False, state=Assignment.State.DONE, domain__isnull=False
    )
    reviews = {
        (auditor, domain): n for auditor, domain, n in done.values_list("auditor", "domain").annotate(Count("pk"))
    }
    calibrations = {(one.auditor_id, one.domain_id): one for one in Calibration.objects.filter(auditor__in=people)}
    pauses = {(one.auditor_id, one.domain_id): one for one in Pause.objects.filter(auditor__in=people, lifted_at=None)}
    vetted = current_vettings().filter(user__in=people, user__is_active=True, user__grants__role="auditor")
    auditors, domains = people.select_related("organisation").in_bulk(), Domain.objects.in_bulk()

    rows = []
    for key in {*reviews, *calibrations, *vetted.values_list("user", "domain")}:
        calibration = calibrations.get(key) or Calibration()
        counts = Counter(calibration.counts)
        rows.append(
            Standing(
                auditor=auditors[key[0]],
                domain=domains[key[1]],
                reviews=reviews.get(key, 0),
                canaries=counts.total(),
                unsure=counts[Answer.UNSURE],
                catch=rate(counts[Answer.CAUGHT], counts[Answer.MISSED]),
                false_alarm=rate(counts[Answer.FALSE_ALARM], counts[Answer.PASSED]),
                watched=any(total >= WATCH_AT for total in calibration.charts.values()),
                pause=pauses.get(key),
            )
        )
    return sorted(rows, key=lambda row: (row.pause is None, row.domain.name, row.auditor.name))


def board(request: Request) -> HttpResponse:
    user = request.user
    require(user.is_admin or user.is_vendor_manager)
    # A manager who also reviews could spot each canary by watching their own count.
    people = people_for(user) if user.is_admin else people_for(user).exclude(pk=user.pk)
    return render(request, "reviews/calibration.html", {"standings": standings(people)})


def pause(request: Request, public_id: UUID) -> HttpResponse:
    require(request.user.is_admin)
    current = get_object_or_404(Pause.objects.select_related("auditor", "domain", "lifted_by"), public_id=public_id)
    form = NoteForm(request.POST if request.method == "POST" else None, label="Why can they go back to work?")
    if form.is_valid():
        try:
            lift_pause(actor=request.user, pause=current, reason=form.cleaned_data["note"])
        except ValidationError as error:
            form.add_error("note", error)
        else:
            messages.success(request, f"{current.auditor} can review again.")
            return redirect("calibration")
    rows = standings(User.objects.filter(pk=current.auditor_id))
    context = {
        "pause": current,
        "standing": next(row for row in rows if row.domain == current.domain),
        "voided": current.voided.aggregate(n=Count("pk", filter=Q(state=Assignment.State.DONE)))["n"],
        "form": form,
    }
    return render(request, "reviews/pause.html", context)
