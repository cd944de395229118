"""The audit's page, and the rollouts behind each of its figures."""

from collections import Counter
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.http import Request
from accounts.paging import requested_page
from findings.audits.splits import fields_of, groups_of
from findings.charts import share_chart
from findings.curves import RewardCurve
from findings.flaws import tallies_of
from findings.methods import estimate
from findings.reading import TOLERANCE, caveats_of, onset_of
from findings.results import MEASURES, Result, Row, effort_of, result_of
from reviews.access import active_auditor_grants, audits_for
from reviews.actions.audits import later_arrivals
from reviews.actions.priority import standing_of
from reviews.models import Audit, Mode, Outcome, Stratum
from reviews.pages import listed
from reviews.templatetags.figures import steps
from rollouts.models import Rollout

PAID = {"yes": (True, "Rewarded"), "no": (False, "Not rewarded"), "none": (None, "No reward")}
STATES = {"settled": "Settled", "escalated": "Escalated", "open": "Under review", "unopened": "Not opened yet"}
ASSUMPTIONS = {"catches": estimate.CATCHES_AT_LEAST, "wrongly_confirms": estimate.WRONGLY_CONFIRMS_AT_MOST}
# Where people and grader disagree.
MISMATCHES = {(Outcome.GOOD, False), (Outcome.FALLS_SHORT, True), (Outcome.VIOLATES, True)}


def audit_page(request: Request, public_id: UUID) -> HttpResponse:
    audit = access_audit(request, public_id)
    result = result_of(audit)
    curve = RewardCurve.of(audit.part, audit.split)
    charted = [share for share in result.overall.shares if share.estimate]
    shown = next((share for share in charted if share.measure.key == request.GET.get("chart")), charted[0])
    stepped = [one for one in result.windows if one.window and one.shares[result.overall.shares.index(shown)].estimate]
    progress = result.progress
    context: dict[str, Any] = {
        "audit": audit,
        "part": audit.part,
        "result": result,
        "progress": [(state, name, progress[state]) for state, name in STATES.items()],
        "settled": progress["settled"],
        "windows": [(one, curve.mean(one.window)) for one in result.windows],
        "charted": charted,
        "shown": shown,
        "chart": len(stepped) > 1 and share_chart(stepped, result.overall.shares.index(shown), curve.points()),
        "grid": _grid(result),
        "flaws": tallies_of(request.user, audit),
        "onset": onset_of(result, curve, audit.part.environment.lower_is_better),
        "caveats": caveats_of(audit, result),
        "effort": effort_of(audit),
        "arrivals": later_arrivals(audit).count(),
        "own": audit.mode == Mode.OWN,
        "single": audit.mode == Mode.SINGLE,
        "reviewable": progress["open"] or (progress["unopened"] and not audit.stopped_at),
        "no_auditors": not active_auditor_grants().filter(environment=audit.part.environment_id).exists(),
        "tolerance": TOLERANCE,
        "priority": audit.is_ordinary and standing_of(audit),
        "waves": audit.waves.all(),
        "oversampled": any(stratum.flag == Stratum.Flag.FLAGGED for stratum in result.by_stratum),
        **ASSUMPTIONS,
    }
    return render(request, "findings/audit.html", context)


def audit_items(request: Request, public_id: UUID) -> HttpResponse:
    audit = access_audit(request, public_id)
    rows, description = _filtered(result_of(audit), request.GET.dict())
    page = requested_page(request, rows, 50)
    rollouts = Rollout.objects.in_bulk([row.rollout_id for row in page])
    context = {
        "audit": audit,
        "part": audit.part,
        "description": description,
        "page": page,
        "rows": [
            (row, STATES[row.state if row.opened else "unopened"], rollout, words)
            for row, (rollout, words) in zip(page, listed(rollouts[row.rollout_id] for row in page), strict=True)
        ],
    }
    return render(request, "findings/items.html", context)


def access_audit(request: Request, public_id: UUID) -> Audit:
    audits = audits_for(request.user).select_related("part__run", "part__environment", "scope", "started_by")
    return get_object_or_404(audits, public_id=public_id)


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
        rows = [row for row in rows if (row.state if row.opened else "unopened") == state]
        description.append(STATES[state])
    for window in (one.window for one in result.windows):
        if query.get("steps") == (str(window[0]) if window else "none"):
            rows = [row for row in rows if row.window == window]
            description.append(f"Steps {steps(window)}" if window else "No step")
    return rows, description


def _grid(result: Result) -> dict[str, Any]:
    counts = Counter((row.outcome, row.paid) for row in result.counted)
    any_unscored = any(row.paid is None for row in result.counted)
    columns = {key: value for key, value in PAID.items() if key != "none" or any_unscored}
    outcomes = [one for one in Outcome if one != Outcome.UNCHECKED or any(row.outcome == one for row in result.counted)]
    return {
        "columns": [name for _, name in columns.values()],
        "rows": [
            (
                outcome,
                [(key, counts[outcome, paid], (outcome, paid) in MISMATCHES) for key, (paid, _) in columns.items()],
            )
            for outcome in outcomes
        ],
    }
