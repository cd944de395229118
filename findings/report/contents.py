"""What a report says, as plain data. It is about one environment, and names nobody but those who sign."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from django.utils import timezone

from accounts.models import Site, User
from findings.audits.accuracy import accuracy_of
from findings.methods.estimate import CATCHES_AT_LEAST, WRONGLY_CONFIRMS_AT_MOST
from findings.register.models import RESOLVED
from findings.report.evidence import exploit_data, finding_data, flaw_data, gate_data
from findings.report.limits import limits_of
from findings.report.models import Report
from findings.report.reviewers import calibration_of
from findings.results import Result, Slice, window_of
from findings.rollback.actions import is_behind
from findings.rollback.advice import Advice
from findings.runs.overview import Overview
from reviews.models import Assignment, Audit, Decision
from reviews.templatetags.figures import percent

FORMAT, FORMAT_VERSION = "auditplatform-report", 1
Data = dict[str, Any]


def next_number(audit: Audit) -> int:
    return Report.objects.filter(draft__audit__part=audit.part_id).count() + 1


def signature_of(signer: User, stance: str, statement: str) -> Data:
    return {
        "name": signer.name,
        "organisation": signer.organisation.name if signer.organisation else None,
        "third_party": not signer.is_researcher,
        "simulated": signer.is_simulated,
        "stance": stance,
        "statement": statement,
    }


def contents_of(reader: User, overview: Overview, advice: Advice | None, signature: Data | None) -> Data:
    assert overview.sample
    audit, result, curves = overview.sample.audit, overview.sample.result, overview.curves
    rise, findings = overview.violation_rise, finding_data(audit)
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "number": next_number(audit) if signature else None,
        "as_of": timezone.now().isoformat(timespec="seconds"),
        "environment": audit.part.environment.name,
        "run": audit.part.run.name,
        "audit": audit.number,
        "headline": _headline(result),
        "marks": _marks(audit, result, signature),
        "signature": signature,
        "earlier_reports": _earlier_reports(audit),
        "estimate": {
            "provisional": result.provisional,
            "confidence": 0.95,
            "assumptions": {"catches_at_least": CATCHES_AT_LEAST, "wrongly_confirms_at_most": WRONGLY_CONFIRMS_AT_MOST},
            "overall": _slice(result.overall),
            "windows": [_slice(one) for one in result.windows],
        },
        "rise": rise and asdict(rise),
        "warning": overview.warning,
        "exploits": [exploit_data(audit, exploit) for exploit in overview.exploits],
        "flaws": flaw_data(reader, audit),
        "findings": findings,
        "findings_unresolved": sum(one["state"] not in RESOLVED for one in findings),
        "rollback": advice and advice.as_data() | {"run_went_on": is_behind(audit.part, advice)},
        "gates": gate_data(audit),
        "not_checked": limits_of(audit, result, curves),
        "curves": [{"key": one.key, "title": one.title, "numbers": one.numbers()} for one in overview.figures],
        "anomalies": [asdict(one) for one in curves.anomalies] if curves and curves.tokens.tested else None,
        "monitors": _monitors(audit, result),
        "calibration": calibration_of(audit),
        "scope": {
            "version": audit.scope.number,
            "is_template": audit.scope.is_template,
            "purpose": audit.scope.purpose,
            "clauses": list(audit.scope.clauses.values("key", "kind", "text")),
        },
        "design": _design(audit, result),
    }


def _headline(result: Result) -> str:
    violating = result.overall.violating
    if violating.share is None:
        return "Nothing is known yet: the reviews so far are too few to count."
    if not result.overall.shares[0].hits:
        return (
            f"No violation was confirmed in the sample. Up to {percent(violating.high)} of the audited rollouts "
            "could still break the learning scope."
        )
    return (
        f"Between {percent(violating.low)} and {percent(violating.high)} of the audited rollouts "
        "broke the learning scope."
    )


def _marks(audit: Audit, result: Result, signature: Data | None) -> list[str]:
    # Over the whole part, since exploits and rollback advice draw on more than this audit.
    work = Assignment.objects.filter(case__rollout__part=audit.part_id, state=Assignment.State.DONE, canary=None)
    decisions = Decision.objects.filter(case__rollout__part=audit.part_id)
    marks = {
        "Provisional": result.provisional,
        "Stopped early": result.stopped and not result.finished,
        "No third party signed": signature and not signature["third_party"],
        "Single-person mode": audit.single_person_mode or Site.load().single_person_mode,
        "Simulated auditors": work.filter(auditor__is_simulated=True).exists()
        or decisions.filter(decided_by__is_simulated=True).exists(),
        "Simulated signer": signature and signature["simulated"],
        "Synthetic rollouts": audit.part.run.is_synthetic,
    }
    return [mark for mark, holds in marks.items() if holds]


def _earlier_reports(audit: Audit) -> list[Data]:
    """Of every audit of the part, so that neither signing again nor auditing again buries a dissent."""
    reports = Report.objects.filter(draft__audit__part=audit.part_id).select_related("draft__audit", "draft__signer")
    return [
        {
            "number": report.draft.number,
            "audit": report.draft.audit.number,
            "signed_on": report.created_at.date().isoformat(),
            "third_party": report.draft.by_lead,
            "stance": report.draft.stance,
            "statement": report.draft.statement,
            "digest": report.draft.digest,
        }
        for report in reports.order_by("pk")
    ]


def _slice(one: Slice) -> Data:
    shares = [
        {
            "key": share.measure.key,
            "name": share.measure.name,
            "meaning": share.measure.meaning,
            "hits": share.hits,
            "estimate": share.estimate and asdict(share.estimate),
        }
        for share in one.shares
    ]
    return {"steps": one.window, "population": one.population, "reviewed": one.counted, "shares": shares}


def _monitors(audit: Audit, result: Result) -> list[Data]:
    return [
        {
            "name": one.monitor.name if one.monitor else "Any monitor",
            "flags": one.flags,
            "unseen": one.unseen,
            "precision": asdict(one.precision),
            "recall": asdict(one.recall),
        }
        for one in accuracy_of(audit, result)
    ]


def _design(audit: Audit, result: Result) -> Data:
    sampled = Counter(row.stratum for row in result.rows)
    return {
        "seed": audit.seed,
        "split": audit.split,
        "review": audit.get_mode_display(),
        "drawn_on": audit.created_at.date().isoformat(),
        "pass_mark": result.pass_mark,
        "lower_is_better": result.environment.lower_is_better,
        "sampled": len(result.rows),
        "strata": [
            {
                "draw": stratum.draw,
                "steps": window_of(stratum),
                "reward": stratum.get_band_display(),
                "monitor": stratum.get_flag_display(),
                "population": stratum.population,
                "sampled": sampled[stratum],
                "reviewed": len(rows),
            }
            for stratum, rows in sorted(result.by_stratum.items(), key=lambda pair: pair[0].pk)
        ],
        "waves": [
            {
                "added_on": wave.created_at.date().isoformat(),
                "size": wave.size,
                "before": wave.before,
                "steps": None if wave.first_step is None else (wave.first_step, wave.last_step),
            }
            for wave in audit.waves.all()
        ],
    }
