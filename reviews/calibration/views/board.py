"""The figures by auditor, vendor and domain, with no environment's name among them."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.access import require
from accounts.http import Request
from accounts.refusals import refusals_on
from accounts.views.guards import managers_only
from reviews.actions.pauses import pause_auditor
from reviews.calibration.access import pauses_to_decide, with_progress
from reviews.calibration.board import Board, Seat, reviews_in
from reviews.calibration.charts import rates_chart
from reviews.calibration.evidence import BLOCK
from reviews.calibration.forms import PauseForm
from reviews.calibration.scores import by_kind, over_time
from reviews.methods.pace import FASTEST_WORDS_A_MINUTE

TERMS = {"block": BLOCK, "fastest": FASTEST_WORDS_A_MINUTE}


@managers_only
def board(request: Request) -> HttpResponse:
    seen, by = Board(request.user), request.GET.get("by")
    if by == "vendor":
        rows = seen.grouped(lambda seat: seat.auditor.organisation)
    elif by == "domain":
        rows = seen.grouped(lambda seat: seat.domain)
    else:
        by, rows = "auditor", seen.rows(seen.seats)
    live = pauses_to_decide(request.user).filter(lifted_at=None).select_related("auditor", "domain")
    context = {"by": by, "rows": rows, "pauses": with_progress(live).order_by("pk"), "terms": TERMS}
    return render(request, "reviews/calibration/board.html", context)


@managers_only
def vendor(request: Request, public_id: UUID) -> HttpResponse:
    seen = Board(request.user)
    seats = [seat for seat in seen.seats if (firm := seat.auditor.organisation) and firm.public_id == public_id]
    require(bool(seats))
    return _detail(request, seen, seats, subject=seats[0].auditor.organisation, by="vendor")


@managers_only
def domain(request: Request, public_id: UUID) -> HttpResponse:
    seen = Board(request.user)
    seats = [seat for seat in seen.seats if seat.domain.public_id == public_id]
    require(bool(seats))
    return _detail(request, seen, seats, subject=seats[0].domain, by="domain")


@managers_only
def auditor(request: Request, public_id: UUID) -> HttpResponse:
    seen = Board(request.user)
    seats = [seat for seat in seen.seats if seat.auditor.public_id == public_id]
    require(bool(seats))
    person = seats[0].auditor
    form = PauseForm(request.POST if request.method == "POST" else None, domains=[seat.domain for seat in seats])
    if form.is_valid():
        chosen, reason = form.cleaned_data["domain"], form.cleaned_data["note"]
        with refusals_on(form, "note"):
            pause = pause_auditor(actor=request.user, auditor=person, domain=chosen, reason=reason)
            messages.success(request, f"{person} is paused in {chosen}, and has been told why.")
            return redirect("pause", pause.public_id)
    may_pause = request.user.is_admin and (form.is_bound or not all(seat.pause for seat in seats))
    pauses = pauses_to_decide(request.user).filter(auditor=person).select_related("auditor", "domain")
    return _detail(
        request,
        seen,
        seats,
        subject=person,
        by="auditor",
        form=form if may_pause else None,
        pauses=with_progress(pauses).order_by("-pk"),
    )


def _detail(request: Request, seen: Board, seats: list[Seat], **context: Any) -> HttpResponse:
    timeline = over_time(reviews_in(seats))
    context |= {
        "scores": seen.total(seats).scores,
        "rows": seen.rows(seats),
        "timeline": timeline,
        "chart": rates_chart(timeline),
        "kinds": by_kind(reviews_in(seats)),
        "terms": TERMS,
    }
    return render(request, "reviews/calibration/detail.html", context)
