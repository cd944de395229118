from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from accounts.forms.admin import TrailFilter
from accounts.http import Request
from accounts.models import AuditEvent
from accounts.sentences import describe
from accounts.views.guards import admins_only

PAGE_SIZE = 50


@admins_only
def audit_trail(request: Request) -> HttpResponse:
    form = TrailFilter(request.GET)
    events = _matching(form.cleaned_data) if form.is_valid() else AuditEvent.objects.none()
    page = Paginator(events.select_related("actor").order_by("-id"), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "accounts/trail.html", {"form": form, "page": page, "lines": describe(list(page))})


def _matching(wanted: dict[str, Any]) -> QuerySet[AuditEvent]:
    events = AuditEvent.objects.all()
    if noun := wanted["about"]:
        events = events.filter(kind__startswith=f"{noun}.")
    if person := wanted["person"]:
        events = events.filter(Q(actor=person) | Q(target_type="user", target_id=str(person.public_id)))
    if since := wanted["since"]:
        events = events.filter(at__date__gte=since)
    if until := wanted["until"]:
        events = events.filter(at__date__lte=until)
    if start := wanted["id"].lower():
        events = events.filter(Q(target_id__startswith=start) | Q(details__environment__startswith=start))
    return events
