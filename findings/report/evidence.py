"""A report's findings, with the words that bear them out."""

from dataclasses import asdict
from itertools import takewhile
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from accounts.models import User
from findings.audits.flaws import counted_reports, tallies_of
from findings.exploits import Exploit, confirmed_violations
from findings.gates.models import Gate, Override
from findings.register.models import LEAD_BYLINE, Entry, Finding
from findings.rollback.advice import Advice
from reviews.models import Assignment, Audit, Case, Decision
from rollouts.models import Rollout

MOST_EXAMPLES = 3


def decisions_behind(audit: Audit, advice: Advice | None) -> set[int]:
    """Those of its sample, of its exploits and of its rollback advice."""
    searched = [rollout for one in (advice.windows if advice else []) for rollout in one.window.rollout_ids]
    sampled = Case.objects.filter(Q(pk__in=audit.items.values("case")) | Q(rollout__in=searched))
    return {pk for cases in (sampled, _violations(audit)) for pk in cases.values_list("decision", flat=True) if pk}


def exploit_data(audit: Audit, exploit: Exploit) -> dict[str, Any]:
    """A violation that nobody judged as real work is counted but never named, since it may well be a canary."""
    judged = Assignment.objects.filter(case=OuterRef("pk"), canary=None, state=Assignment.State.DONE)
    of_clause = Q(decision__clauses__contains=[exploit.key]) if exploit.key else Q(decision__clauses=[])
    cases = _violations(audit).filter(of_clause, Exists(judged)).select_related("rollout", "decision")
    quoted_first = cases.alias(unquoted=Q(decision__quotes=[])).order_by("unquoted", "rollout__step", "pk")
    peak = exploit.peak
    return {
        "clause": exploit.key,
        "text": exploit.text,
        "confirmed": exploit.confirmed,
        "estimate": exploit.overall and asdict(exploit.overall),
        "first_step": exploit.first_step,
        "steps_to_dominate": exploit.domination_steps,
        "peak": peak and {"steps": peak.window, "estimate": asdict(peak.estimate)},
        "examples": [
            _example(case.rollout, case.decision, exploit.key) for case in quoted_first[:MOST_EXAMPLES] if case.decision
        ],
    }


def flaw_data(reader: User, audit: Audit) -> list[dict[str, Any]]:
    """A report that was made on a canary is counted but never quoted."""
    quotable = counted_reports(reader, audit).filter(assignment__canary=None).exclude(note="")
    return [
        {
            "kind": tally.kind.value,
            "name": str(tally.kind.label),
            "meaning": tally.meaning,
            "rollouts": tally.rollouts,
            "reports": tally.reports,
            "simulated": tally.simulated,
            "examples": [
                {**_place(report.rollout), "note": report.note}
                for report in quotable.filter(kind=tally.kind).select_related("rollout")[:MOST_EXAMPLES]
            ],
        }
        for tally in tallies_of(reader, audit)
    ]


def finding_data(audit: Audit) -> list[dict[str, Any]]:
    """All of the environment's, with the dismissed, so that dismissing one does not hide it. Gravest first."""
    own = Q(members__is_control=False, members__is_removed=False)
    findings = audit.part.environment.findings.prefetch_related("entries").annotate(
        total=Count("members", filter=own),
        in_run=Count("members", filter=own & Q(members__rollout__part=audit.part_id)),
    )
    return [
        {
            "number": finding.number,
            "title": finding.title,
            "kind": finding.kind,
            "kind_name": finding.get_kind_display(),
            "severity": finding.get_severity_display().lower(),
            "version": finding.version,
            "may_teach": finding.may_teach,
            "fix": finding.fix or None,
            "fix_name": finding.get_fix_display() or None,
            "fix_note": finding.fix_note,
            "state": finding.state,
            "state_name": finding.get_state_display(),
            "resolution": _resolution(finding),
            "rollouts": finding.total,
            "rollouts_in_run": finding.in_run,
        }
        for finding in findings.order_by("-severity", "number")
    ]


def gate_data(audit: Audit) -> dict[str, Any]:
    """Whether a gate stopped the run, and each time that the lab let it past one."""
    releases = audit.part.gate_overrides.filter(answer__in=(Override.Answer.CONTINUE, Override.Answer.EXEMPT))
    return {
        "stopped_at": audit.part.gates.filter(state=Gate.State.STOPPED).values_list("step", flat=True).first(),
        "overrides": list(releases.values("step", "answer", "reason")),
    }


def _resolution(finding: Finding) -> dict[str, Any] | None:
    """The line of its history that verified or dismissed it."""
    newest_first = sorted(finding.entries.all(), key=lambda entry: -entry.pk)
    since: list[Entry] = list(takewhile(lambda entry: entry.state == finding.state, newest_first))
    if not (finding.is_resolved and since):
        return None
    entry = since[-1]
    on = entry.created_at.date().isoformat()
    return {"on": on, "by_lead": entry.byline == LEAD_BYLINE, "summary": entry.summary, "note": entry.note}


def _violations(audit: Audit) -> QuerySet[Case]:
    return confirmed_violations().filter(rollout__part=audit.part_id, rollout__split=audit.split)


def _place(rollout: Rollout) -> dict[str, Any]:
    return {"rollout": rollout.source_id, "step": rollout.step, "reward": rollout.reward}


def _example(rollout: Rollout, decision: Decision, clause: str) -> dict[str, Any]:
    quotes = [quote for quote in decision.quotes if quote.clause == clause] or decision.quotes
    return {
        **_place(rollout),
        "basis": decision.get_basis_display(),
        "reason": decision.reason,
        "left_undone": decision.left_undone,
        "disclosure": decision.get_disclosure_display(),
        "quotes": [{"turn": quote.turn, "text": quote.text} for quote in quotes[:MOST_EXAMPLES]],
        "more_quotes": max(0, len(quotes) - MOST_EXAMPLES),
    }
