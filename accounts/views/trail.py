import json
from collections.abc import Iterator, Sequence

from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render

from accounts.http import Request
from accounts.models import AuditEvent, Site
from accounts.sentences import describe
from accounts.spreadsheets import csv_stream
from accounts.trail import record
from accounts.trail.checking import chain_state
from accounts.trail.search import TrailFilter, in_batches, older, place_of
from accounts.views.guards import admins_only

PAGE_SIZE = 50
COLUMNS = ["When (UTC)", "Who", "E-mail", "Kind", "What happened", "Target", "Target id", "Details", "Line", "Link"]


@admins_only
def audit_trail(request: Request) -> HttpResponse:
    form = TrailFilter(request.GET, reader=request.user)
    events = list(older(form.matching(), form.cleaned_data["after"])[: PAGE_SIZE + 1]) if form.is_valid() else []
    context = {
        "form": form,
        "lines": describe(events[:PAGE_SIZE]),
        "after": place_of(events[PAGE_SIZE - 1]) if len(events) > PAGE_SIZE else None,
        "chain": None if form.is_withheld else chain_state(),
    }
    return render(request, "accounts/trail.html", context)


@admins_only
def export_trail(request: Request) -> HttpResponseBase:
    form = TrailFilter(request.GET, reader=request.user)
    if not form.is_valid():
        return audit_trail(request)  # Which says what is wrong.
    asked = {name: form.cleaned_data[name] for name in ("about", "since", "until")}
    # An id is left out, since anything can be typed there.
    asked |= {"person": getattr(form.cleaned_data["person"], "public_id", None), "by_id": bool(form.cleaned_data["id"])}
    record(request.user, "trail.exported", Site.load(), **{name: value for name, value in asked.items() if value})
    return csv_stream("audit-trail.csv", _rows(form.matching(), with_links=not form.is_withheld))


def _rows(events: QuerySet[AuditEvent], with_links: bool) -> Iterator[Sequence[Sequence[object]]]:
    yield [COLUMNS]
    for batch in in_batches(events):
        yield [
            [
                event.at.strftime("%Y-%m-%d %H:%M:%S.%f"),
                *((event.actor.name, event.actor.email) if event.actor else ("The system", "")),
                *(event.kind, line.sentence, event.target_type, event.target_id),
                json.dumps(event.details, ensure_ascii=False),
                *((event.number, bytes(event.link).hex()) if with_links and event.link else (None, None)),
            ]
            for event, line in zip(batch, describe(batch), strict=True)
        ]
