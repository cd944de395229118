"""Where pages report their time: the script posts, and with no script an image is fetched."""

from uuid import UUID

from django.http import HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404

from accounts.http import Request
from reviews.access import escalations_for, overseen_environments
from reviews.hours import clock
from reviews.hours.access import is_paid_to_train
from reviews.views.review import access_assignment

BLANK_IMAGE = '<svg xmlns="http://www.w3.org/2000/svg"/>'


def training(request: Request) -> HttpResponse:
    return _tick(request, clock.TRAINING if is_paid_to_train(request.user) else None)


def review(request: Request, public_id: UUID) -> HttpResponse:
    return _tick(request, clock.work_on_assignment(access_assignment(request, public_id)))


def case(request: Request, public_id: UUID) -> HttpResponse:
    escalation = get_object_or_404(escalations_for(request.user).select_related("case"), public_id=public_id)
    return _tick(request, clock.work_on_case(request.user, escalation.case))


def canaries(request: Request, public_id: UUID) -> HttpResponse:
    environment = get_object_or_404(overseen_environments(request.user), public_id=public_id)
    return _tick(request, clock.work_on_canaries(request.user, environment.pk))


def _tick(request: Request, work: clock.Work | None) -> HttpResponse:
    if request.method != "POST":
        if work:
            clock.count_page_load(actor=request.user, work=work)
        return HttpResponse(BLANK_IMAGE, content_type="image/svg+xml")
    try:
        seconds = int(request.POST.get("seconds", "0"))
    except ValueError:
        return HttpResponseBadRequest("Send `seconds` as a whole number.")
    if work:
        clock.count_time(actor=request.user, work=work, seconds=seconds, judging="judging" in request.POST)
    return HttpResponse()
