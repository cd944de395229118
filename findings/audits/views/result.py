"""An audit's figures: overall, by window and by a field."""

from collections import Counter
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from accounts.http import Request
from findings.audits.access import access_audit
from findings.audits.chart import share_chart
from findings.audits.flaws import tallies_of
from findings.audits.reading import PAID, STATES, caveats_of, onset_of
from findings.audits.reward import RewardCurve
from findings.audits.splits import fields_of, groups_of, names_in, shares_of
from findings.methods import estimate
from findings.methods.rollback import TOLERANCE
from findings.results import MEASURES, Result, effort_of, result_of
from reviews.access import active_auditor_grants
from reviews.actions.audits import later_arrivals
from reviews.actions.priority import standing_of
from reviews.models import Mode, Outcome, Stratum

ASSUMPTIONS = {"catches": estimate.CATCHES_AT_LEAST, "wrongly_confirms": estimate.WRONGLY_CONFIRMS_AT_MOST}
# Where people and grader disagree.
MISMATCHES = {(Outcome.GOOD, False), (Outcome.FALLS_SHORT, True), (Outcome.VIOLATES, True)}


def audit_page(request: Request, public_id: UUID) -> HttpResponse:
    audit = access_audit(request.user, public_id)
    result = result_of(audit)
    curve = RewardCurve.of(audit.part, audit.split)
    charted = [share for share in result.overall.shares if share.estimate]
    shown = next((share for share in charted if share.measure.key == request.GET.get("chart")), charted[0])
    measure = result.overall.shares.index(shown)
    stepped = [one for one in result.windows if one.window and one.shares[measure].estimate]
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
        "chart": len(stepped) > 1 and share_chart(stepped, measure, curve.points()),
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
    return render(request, "findings/audits/page.html", context)


def audit_split(request: Request, public_id: UUID) -> HttpResponse:
    audit = access_audit(request.user, public_id)
    result = result_of(audit)
    fields = fields_of(result.counted)
    names = names_in(fields)
    name = request.GET.get("field") or next(iter(names), "")
    groups = groups_of(result.counted, fields, name) if name in names else []
    context = {
        "audit": audit,
        "part": audit.part,
        "result": result,
        "names": names,
        "field": name,
        "measures": MEASURES.values(),
        "groups": [(group, shares_of(group, result)) for group in groups],
        **ASSUMPTIONS,
    }
    return render(request, "findings/audits/split.html", context)


def _grid(result: Result) -> dict[str, Any]:
    counts = Counter((row.outcome, row.paid) for row in result.counted)
    any_unscored = any(paid is None for _, paid in counts)
    columns = {key: value for key, value in PAID.items() if key != "none" or any_unscored}
    found = {outcome for outcome, _ in counts}
    outcomes = [one for one in Outcome if one != Outcome.UNCHECKED or one in found]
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
