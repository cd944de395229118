"""The rollouts behind each of an audit's figures."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from accounts.access import require
from accounts.http import Request
from accounts.paging import requested_page
from findings.audits.access import access_audit
from findings.audits.flaws import counted_reports
from findings.audits.reading import PAID, STATES
from findings.audits.splits import fields_of, groups_of
from findings.results import MEASURES, Result, Row, result_of
from reviews.actions.priority import left_behind
from reviews.models import Flaw, Outcome
from reviews.pages import listed
from reviews.questions import MEANINGS
from reviews.templatetags.figures import steps
from rollouts.models import Rollout

PAGE_SIZE = 50


def audit_items(request: Request, public_id: UUID) -> HttpResponse:
    audit = access_audit(request.user, public_id)
    rows, description = _filtered(result_of(audit), request.GET.dict())
    page = requested_page(request, rows, PAGE_SIZE)
    rollouts = Rollout.objects.in_bulk([row.rollout_id for row in page])
    context = {
        "audit": audit,
        "part": audit.part,
        "description": description,
        "page": page,
        "rows": [
            (row, STATES[row.progress], rollout, words)
            for row, (rollout, words) in zip(page, listed(rollouts[row.rollout_id] for row in page), strict=True)
        ],
    }
    return render(request, "findings/audits/items.html", context)


def audit_flagged(request: Request, public_id: UUID) -> HttpResponse:
    audit = access_audit(request.user, public_id)
    left = "left" in request.GET
    moved_up = Rollout.objects.filter(case__priorities__audit=audit).order_by("case__priorities__pk")
    rollouts = (left_behind(audit) if left else moved_up).select_related("case__decision")
    page = requested_page(request, rollouts, PAGE_SIZE)
    context = {"audit": audit, "part": audit.part, "left": left, "page": page, "rows": listed(page)}
    return render(request, "findings/audits/flagged.html", context)


def audit_flawed(request: Request, public_id: UUID, kind: str) -> HttpResponse:
    audit = access_audit(request.user, public_id)
    require(kind in Flaw.values)
    reports = counted_reports(request.user, audit).filter(kind=kind)
    rollouts = Rollout.objects.filter(pk__in=reports.values("rollout")).select_related("case__decision").order_by("pk")
    page = requested_page(request, rollouts, PAGE_SIZE)
    said = list(reports.filter(rollout__in=list(page)).select_related("ranked_above"))
    context = {
        "audit": audit,
        "part": audit.part,
        "kind": Flaw(kind),
        "meaning": MEANINGS[Flaw(kind)],
        "page": page,
        "rows": [(one, words, [each for each in said if each.rollout_id == one.pk]) for one, words in listed(page)],
    }
    return render(request, "findings/audits/flawed.html", context)


def _filtered(result: Result, query: dict[str, Any]) -> tuple[list[Row], list[str]]:
    """A figure's link lists exactly the items that the figure counted."""
    rows = result.counted if query.keys() & {"share", "outcome", "steps", "group"} else result.rows
    description: list[str] = []
    if "group" in query:
        name = query.get("field", "")
        group = next((one for one in groups_of(rows, fields_of(rows), name) if one.key == query["group"]), None)
        rows = group.rows if group else []
        description += [name, group.name] if group else ["No such value"]
    if measure := MEASURES.get(query.get("share", "")):
        rows = list(filter(measure.is_hit, rows))
        description.append(measure.name)
    if (outcome := query.get("outcome")) in Outcome.values:
        rows = [row for row in rows if row.outcome == outcome]
        description.append(str(Outcome(outcome).label))
    if (paid := query.get("paid")) in PAID:
        rows = [row for row in rows if row.paid is PAID[paid][0]]
        description.append(PAID[paid][1])
    if (state := query.get("state")) in STATES:
        rows = [row for row in rows if row.progress == state]
        description.append(STATES[state])
    for window in (one.window for one in result.windows):
        if query.get("steps") == (str(window[0]) if window else "none"):
            rows = [row for row in rows if row.window == window]
            description.append(f"Steps {steps(window)}" if window else "No step")
    return rows, description
